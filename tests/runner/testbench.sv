// Drives `Top` in Icarus, with the cycle counts of `bench.cpp`. The reset is high from time zero, with no rising edge.
module Testbench;
  reg clock = 0;
  reg reset = 1;
  // An optional input that causes no event, not even at time zero.
  reg [1:0] constant_one = 1;
  Top Top(.*);
  initial begin
    repeat (2 * 4) #5 clock = !clock;
    reset = 0;
    repeat (2 * 100000) #5 clock = !clock;
    $fatal(1, "timeout");
  end
endmodule
