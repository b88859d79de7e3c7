// Top module for Icarus: toggles the clock of Machine until `done` is set. +vcd=FILE writes waveforms to FILE.
module Icarus;
  logic clock = 0;
  logic done;
  logic [7:0] status;
  string vcd_path;

  Machine machine (.*);

  initial begin
    if ($value$plusargs("vcd=%s", vcd_path)) begin
      $dumpfile(vcd_path);
      $dumpvars(0, machine);
    end
    do #1 clock = !clock; while (!done);
    $finish_and_return(status);
  end
endmodule
