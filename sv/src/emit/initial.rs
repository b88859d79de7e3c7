//! Emits the initial values of registers: random bits if enabled, and the reset value under an asynchronous reset.

use super::ModuleEmitter;
use super::expression::ExpressionContext;
use crate::line_writer::{LineWriter, emit_line};
use crate::macros::MacroSet;
use crate::prepare::module::layer_sink::LayerScope;

impl ModuleEmitter<'_> {
    pub(super) fn emit_initial_block(&mut self, scope: LayerScope) {
        let module = self.module;
        let names = self.names;
        let register_ids = &self.prepared.members.get(scope).registers;
        let registers = || register_ids.iter().map(|&id| &module.registers[id]);
        let resets = || {
            registers()
                .filter_map(|register| Some((register.value, register.reset.filter(|reset| reset.asynchronous)?)))
        };
        let randomize = self.emitter.design.options.randomize_registers && registers().next().is_some();
        if !randomize && resets().next().is_none() {
            return;
        }
        if randomize {
            self.out.used_macros |= MacroSet::REGISTERS;
            self.out.write_line("`ifdef ENABLE_INITIAL_REG_");
        } else {
            self.out.begin_simulation_only();
        }
        self.out
            .write_line("`ifdef FIRRTL_BEFORE_INITIAL `FIRRTL_BEFORE_INITIAL `endif")
            .write_line("initial begin")
            .increase_indent();
        if randomize {
            self.out.write_line("`INIT_RANDOM_PROLOG_").write_line("`ifdef RANDOMIZE_REG_INIT");
            for register in registers() {
                emit_random_assignment(self.out, names.get_value_name(register.value), module.width(register.value));
            }
            self.out.write_endif();
        }
        for (register, reset) in resets() {
            self.out.begin_line();
            self.emit_call("if (", reset.signal);
            self.out.write_str(" ").write_str(names.get_value_name(register)).write_str(" = ");
            self.emit_operand(reset.value, ExpressionContext::Assignment);
            self.out.write_str(";").end_line();
        }
        self.out
            .decrease_indent()
            .write_line("end")
            .write_line("`ifdef FIRRTL_AFTER_INITIAL `FIRRTL_AFTER_INITIAL `endif")
            .write_endif();
    }
}

/// Emits an assignment of `width` random bits to `target`. It shares no random word with other targets.
pub fn emit_random_assignment(out: &mut LineWriter, target: &str, width: u32) {
    match width.div_ceil(32) {
        1 => {
            out.begin_line().write_str(target).write_str(" = ").write_number(width).write_str("'(`RANDOM);").end_line()
        }
        // Verilator warns about an unsized macro in a concatenation, even inside a cast.
        word_count => {
            emit_line!(out, "repeat ({word_count}) begin {target} <<= 32; {target}[31:0] = 32'(`RANDOM); end")
        }
    };
}
