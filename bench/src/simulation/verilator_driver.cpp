// Drives the clock and reset of a Verilator model as `fircone sim` does, and prints how the run ended on stdout.
// Usage: model RESET_CYCLE_COUNT MAX_CYCLE_COUNT
#include <cstdint>
#include <iostream>
#include <string>

#include "VTop.h"
#include "verilated.h"

int main(int, char **argv) {
    const uint64_t reset_cycle_count = std::stoull(argv[1]);
    const uint64_t max_cycle_count = std::stoull(argv[2]);
    VerilatedContext context;
    VTop top{&context};

    uint64_t cycle_count = 0;
    while (cycle_count < max_cycle_count && !context.gotFinish()) {
        top.reset = cycle_count++ < reset_cycle_count;
        for (const bool level : {false, true}) {
            top.clock = level;
            top.eval();
        }
    }

    if (context.gotFinish()) {
        std::cout << "finished in cycle " << cycle_count - 1 << "\n";
    } else {
        std::cout << "the design did not stop within " << cycle_count << " cycles\n";
    }
}
