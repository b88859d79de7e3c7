// Verilator testbench: resets `Top`, then toggles its clock until `$finish` or CYCLE_LIMIT.
#include <cstdio>

#include "VTop.h"
#include "verilated.h"

constexpr int RESET_CYCLES = 4, CYCLE_LIMIT = 100000;

int main(int argc, char **argv) {
  VerilatedContext context;
  context.commandArgs(argc, argv);
  context.fatalOnError(false);
  VTop top(&context);
  for (int step = 0; step < 2 * CYCLE_LIMIT && !context.gotFinish(); step++) {
    top.reset = step < 2 * RESET_CYCLES;
    top.clock = step % 2;
    top.eval();
    context.timeInc(1);
  }
  top.final();
  if (!context.gotFinish()) std::puts("timeout: no $finish within CYCLE_LIMIT cycles");
  return !context.gotFinish() || context.gotError();
}
