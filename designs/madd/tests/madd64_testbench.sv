// Drives Madd64 with the instruction and two operands on each line of cases.txt, and prints its outputs.
module Testbench;
  logic [31:0] instruction;
  logic [63:0] rs1_value, rs2_value, result;
  logic decoded_valid, decoded_narrow;
  logic [4:0] decoded_rd, decoded_rs1, decoded_rs2;
  int cases_file;

  Madd64 dut (.*);

  initial begin
    cases_file = $fopen("cases.txt", "r");
    while ($fscanf(cases_file, "%h %h %h", instruction, rs1_value, rs2_value) == 3) begin
      #1;
      if (decoded_valid === 0) $display("other");
      else $display("%0d %0d %0d %h", decoded_rd, decoded_rs1, decoded_rs2, result);
    end
  end
endmodule
