// Verilator driver: toggles the clock of Machine until `done` is set. +vcd=FILE writes waveforms to FILE.
#include <cstring>
#include <string>

#include "VMachine.h"
#include "verilated.h"
#include "verilated_vcd_c.h"

int main(int argc, char **argv) {
    VerilatedContext context;
    context.commandArgs(argc, argv);
    const std::string vcd_plusarg = context.commandArgsPlusMatch("vcd=");
    context.traceEverOn(!vcd_plusarg.empty());

    VMachine machine{&context};
    VerilatedVcdC vcd_writer;
    if (!vcd_plusarg.empty()) {
        machine.trace(&vcd_writer, 99);
        vcd_writer.open(vcd_plusarg.c_str() + std::strlen("+vcd="));
    }

    machine.clock = 1;
    do {
        machine.clock = !machine.clock;
        machine.eval();
        if (!vcd_plusarg.empty()) vcd_writer.dump(context.time());
        context.timeInc(1);
    } while (!machine.done);

    machine.final();
    return machine.status;
}
