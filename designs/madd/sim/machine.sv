// Testbench for Verilator and Icarus: the core, its RAM, and a handler for host requests written to tohost.
// src/machine.rs is the same testbench for Fircone's simulator.
//
// Plusargs: +image=FILE (for $readmemh), +entry=HEX, +max_cycles=N, and optionally +tohost=HEX, +fromhost=HEX, +trace.
// With +trace, retired instructions and console bytes are printed as records for trace.awk.
module Machine (
    input logic clock,
    output logic done,
    output logic [7:0] status
);
  localparam bit [31:0] RamBase = 32'h8000_0000;
  localparam bit [31:0] RamBytes = 32'h0100_0000;
  localparam int Stdout = 32'h8000_0001;
  localparam int Stderr = 32'h8000_0002;
  localparam int SysWrite = 64;
  localparam bit [7:0] CycleLimitStatus = 124;
  localparam bit [7:0] FaultStatus = 125;

  logic reset = 1;
  logic [31:0] entry, code_address, code_read_data;
  logic data_valid;
  logic [3:0] data_write_mask;
  logic [31:0] data_address, data_write_data, data_read_data;
  logic retire_valid, retire_op_trap_valid;
  logic [3:0] retire_op_trap_cause;
  logic [4:0] retire_op_rd_register;
  logic [31:0] retire_op_pc, retire_op_instruction, retire_op_rd_value, retire_op_trap_value;

  Core core (.boot_address(entry), .*);

  bit [7:0] ram[RamBytes];
  bit [31:0] tohost, fromhost;
  bit [63:0] max_cycles, cycle_count, instruction_count;
  bit tracing, tohost_written, needs_newline;

  // The address and trap state of the most recent instruction to retire or trap.
  bit [31:0] last_pc, trap_value;
  bit [3:0] trap_cause;
  bit trapped;

  initial begin : load_program
    string image;
    done = 0;
    status = 0;
    if (!$value$plusargs("image=%s", image)) $fatal(1, "+image is missing");
    if (!$value$plusargs("entry=%h", entry)) $fatal(1, "+entry is missing");
    if (!$value$plusargs("max_cycles=%d", max_cycles)) $fatal(1, "+max_cycles is missing");
    if (!$value$plusargs("tohost=%h", tohost)) tohost = 0;
    if (!$value$plusargs("fromhost=%h", fromhost)) fromhost = 0;
    tracing = $test$plusargs("trace") != 0;
    $readmemh(image, ram, 0, RamBytes - 1);
  end

  function automatic bit is_in_ram(input bit [31:0] address);
    return address - RamBase < RamBytes;
  endfunction

  function automatic bit [31:0] read_word(input bit [31:0] address);
    bit [23:0] offset;
    offset = address[23:0];
    return is_in_ram(address) ? {ram[offset+3], ram[offset+2], ram[offset+1], ram[offset]} : 0;
  endfunction

  task automatic write_word(input bit [31:0] address, input bit [31:0] word, input bit [3:0] mask);
    for (int lane = 0; lane < 4; lane++)
      if (mask[lane] && is_in_ram(address)) ram[address[23:0]+24'(lane)] = word[8*lane+:8];
  endtask

  // Prints the cycle and instruction counts without a newline, and ends the simulation with `exit_status`.
  task automatic finish_simulation(input bit [7:0] exit_status);
    if (needs_newline) $fwrite(Stdout, "\n");
    $fwrite(Stdout, "%0d cycles, %0d instructions", cycle_count, instruction_count);
    status = exit_status;
    done = 1;
  endtask

  // Ends the simulation with `exit_status`, and prints the prefix of an error message that the caller completes.
  task automatic fail_simulation(input bit [7:0] exit_status);
    finish_simulation(exit_status);
    $fwrite(Stdout, "\n");
    $fflush(Stdout);
    $fwrite(Stderr, "error: ");
  endtask

  // Prints the `length` bytes of RAM at `address`.
  task automatic print_console(input bit [31:0] address, input bit [31:0] length);
    bit [7:0] character;
    for (bit [31:0] i = 0; i < length; i++) begin
      character = 8'(read_word(address + i));
      if (tracing) $fwrite(Stdout, "console %0d\n", character);
      else $fwrite(Stdout, "%c", character);
      needs_newline = !tracing && character != "\n";
    end
    $fflush(Stdout);
  endtask

  // Handles the request in tohost. An odd value is 2 * exit status + 1. An even value is the address of four 64-bit
  // words: a system call number and its arguments.
  task automatic handle_tohost_request;
    bit [31:0] request, length;
    request = read_word(tohost);
    length = read_word(request + 24);
    if (read_word(tohost + 4) == 0 && request[0]) begin
      finish_simulation(request[31:1] > 255 ? 255 : request[8:1]);
      if (request != 1) $fwrite(Stdout, ", exit status %0d", $signed(request) >>> 1);
      $fwrite(Stdout, "\n");
    end else if (read_word(tohost + 4) == 0 && read_word(request) == SysWrite && length <= RamBytes) begin
      print_console(read_word(request + 16), length);
      write_word(request, length, '1);
      write_word(tohost, 0, '1);
      write_word(fromhost, 1, '1);
    end else if (request != 0) begin
      fail_simulation(FaultStatus);
      $fdisplay(Stderr, "expected an exit or write request in tohost, found 0x%h%h", read_word(tohost + 4), request);
    end
  endtask

  task automatic report_unhandled_trap;
    fail_simulation(FaultStatus);
    case (trap_cause)
      0: $fwrite(Stderr, "jump to the misaligned address 0x%h", trap_value);
      2: $fwrite(Stderr, "illegal instruction 0x%h", trap_value);
      3: $fwrite(Stderr, "ebreak");
      default: $fwrite(Stderr, "ecall");
    endcase
    $fdisplay(Stderr, " at 0x%h, and mtvec points to no handler", last_pc);
  endtask

  task automatic record_retirement;
    if (is_in_ram(retire_op_pc)) begin
      last_pc = retire_op_pc;
      trapped = retire_op_trap_valid;
      trap_cause = retire_op_trap_cause;
      trap_value = retire_op_trap_value;
      if (!trapped) instruction_count++;
      if (tracing && trapped)
        $fdisplay(Stdout, "trap %0d %h %h %0d", cycle_count, last_pc, retire_op_instruction, trap_cause);
      else if (tracing)
        $fdisplay(Stdout, "retire %0d %h %h %0d %h", cycle_count, last_pc, retire_op_instruction, retire_op_rd_register,
                  retire_op_rd_value);
    end else if (trapped) begin
      report_unhandled_trap();
    end else begin
      fail_simulation(FaultStatus);
      $fdisplay(Stderr, "the instruction at 0x%h transfers control to 0x%h, outside RAM", last_pc, retire_op_pc);
    end
  endtask

  always @(posedge clock) begin
    reset <= 0;
    if (!reset) begin
      cycle_count++;
      if (retire_valid) record_retirement();
      // Handle the request one cycle after the store to tohost, so that the store has retired.
      if (!done && tohost_written) handle_tohost_request();
      if (!done && data_valid && !is_in_ram(data_address)) begin
        fail_simulation(FaultStatus);
        $fdisplay(Stderr, "load or store address 0x%h is outside RAM; the last completed instruction was at 0x%h",
                  data_address, last_pc);
      end
      if (!done && cycle_count >= max_cycles) begin
        fail_simulation(CycleLimitStatus);
        $fdisplay(Stderr, "cycle limit of %0d reached at 0x%h; increase it with --max-cycles", cycle_count, last_pc);
        if (tohost == 0) $fdisplay(Stderr, "note: the program has no `tohost` symbol, so it cannot exit");
      end

      code_read_data <= read_word(code_address);
      if (data_valid) data_read_data <= read_word(data_address);
      if (data_write_mask != 0) write_word(data_address, data_write_data, data_write_mask);
      tohost_written = data_write_mask[0] && data_address == tohost;
    end
  end
endmodule
