//! Emits instances of modules, of the cases of an instance choice, and of memory modules.

use cranelift_entity::EntityRef;
use fircone_hw::{Direction, InstanceChoice, InstanceId, MemoryId, ModuleId, Node, Parameter, StringId, Value};
use num_bigint::{BigInt, Sign};

use super::ModuleEmitter;
use super::expression::{ExpressionContext, Precedence};
use crate::line_writer::{LineWriter, emit_line};
use crate::macros::format_case_macro;
use crate::namespace::escape_identifier;
use crate::prepare::design::memories::MemoryPortSignal;
use crate::prepare::module::layer_sink::LayerScope;

/// The macro that holds, within one instance choice, the name of the first case macro that is defined.
const CASE_SELECTED: &str = "INSTANCE_CHOICE_SELECTED_";

impl ModuleEmitter<'_> {
    pub(super) fn emit_instances(&mut self, scope: LayerScope) {
        let members = self.prepared.members.get(scope);
        for &id in &members.instances {
            let instance = &self.module.instances[id];
            match &instance.choice {
                Some(choice) => self.emit_instance_choice(id, choice),
                None => self.emit_instance(id, self.names.instances[id].name, instance.module),
            }
        }
        for &id in &members.memories {
            self.emit_memory_instance(id);
        }
    }

    /// Emits an instance for each case. Elaboration fails unless the macro of exactly one case is defined.
    fn emit_instance_choice(&mut self, id: InstanceId, choice: &InstanceChoice) {
        let instance = &self.module.instances[id];
        let case_macros: Vec<String> =
            choice.cases.iter().map(|(case, _)| format_case_macro(&choice.option, case)).collect();
        if case_macros.is_empty() {
            return self.emit_instance(id, self.names.instances[id].name, instance.module);
        }
        for (index, (name, child)) in self.names.instances[id].collect_variants(instance).into_iter().enumerate() {
            let case_macro = &case_macros[index];
            emit_line!(self.out, "`ifdef {case_macro}");
            if index > 0 {
                emit_line!(self.out, "`ifdef {CASE_SELECTED}");
                self.emit_multiple_cases_error(&choice.option, case_macro);
                self.out.write_line("`else");
            }
            self.out
                .begin_line()
                .write_str("`define ")
                .write_str(CASE_SELECTED)
                .write_str(" ")
                .write_quoted(case_macro)
                .end_line();
            if index > 0 {
                self.out.write_endif();
            }
            self.emit_instance(id, name, child);
            self.out.write_endif();
        }
        emit_line!(self.out, "`ifdef {CASE_SELECTED}");
        emit_line!(self.out, "`undef {CASE_SELECTED}").write_line("`else");
        self.emit_missing_case_error(&choice.option, &case_macros);
        self.out.write_endif();
    }

    /// Emits the error for `case_macro` as a second case of `option`. Test suites match on firtool's wording.
    fn emit_multiple_cases_error(&mut self, option: &str, case_macro: &str) {
        self.out.begin_line().write_str("$error(\"Multiple instance choice options defined for option '");
        self.out.write_escaped(option, true).write_str("': '%s' and '").write_escaped(case_macro, true);
        self.out.write_str("'\", `").write_str(CASE_SELECTED).write_str(");").end_line();
    }

    /// Emits the error that none of the `case_macros` of `option` is defined. Test suites match on firtool's wording.
    fn emit_missing_case_error(&mut self, option: &str, case_macros: &[String]) {
        let names = case_macros.join("', '");
        let message = format!("Required instance choice option '{option}' not selected, must define one of: '{names}'");
        self.out.begin_line().write_str("$error(\"").write_escaped(&message, true).write_str("\");").end_line();
    }

    fn emit_instance(&mut self, id: InstanceId, name: StringId, child_id: ModuleId) {
        let design = &self.emitter.design;
        let instance = &self.module.instances[id];
        let child = &design.ir.modules[child_id];
        let port_names = &design.port_names[child_id.index()];
        self.out.begin_line().write_str(design.get_module_name(child_id));
        emit_parameters(self.out, child.external.as_ref().map_or(&[], |external| &external.parameters));
        self.out.write_str(" ").write_str(&self.names.texts[name]);
        let mut connections = ConnectionList::begin_list(self.out, &self.module.texts[instance.origin.location]);
        for port in &port_names.ports {
            connections.begin_connection(self.out, &port_names.namespace[port.name]);
            if port.aggregate_index.is_none() {
                self.emit_connection(id, child_id, port.first_port as usize);
                continue;
            }
            self.out.open_bracket("{");
            for (index, leaf) in port.collect_leaves(child).into_iter().enumerate() {
                if index > 0 {
                    self.out.write_comma();
                }
                self.emit_connection(id, child_id, leaf.port);
            }
            self.out.close_bracket("}");
        }
        connections.end_list(self.out);
    }

    fn emit_connection(&mut self, id: InstanceId, child: ModuleId, port_index: usize) {
        let declared = &self.emitter.design.ir.modules[child].ports[port_index];
        match self.module.instances[id].connections[port_index].expand() {
            Some(value) => self.emit_operand(value, ExpressionContext::List),
            None if declared.direction == Direction::Input => _ = self.out.write_constant(declared.width, 0),
            None => _ = self.out.write_str(&self.names.texts[self.names.instances[id].outputs[port_index]]),
        }
    }

    fn emit_memory_instance(&mut self, id: MemoryId) {
        let memory = &self.module.memories[id];
        let memory_module = self.emitter.design.memories.get_module(self.id, id);
        let names = &self.names.memories[id];
        self.out.begin_line().write_str(&memory_module.name).write_str(" ").write_str(&self.names.texts[names.name]);
        let mut connections = ConnectionList::begin_list(self.out, &self.module.texts[memory.origin.location]);
        for (index, &port_config) in memory_module.sort_ports(memory).into_iter().zip(&memory_module.config.ports) {
            let port = &memory.ports[index];
            let (data, mask) = port.write.map(|write| (write.data, write.mask)).unzip();
            // A one-bit mask has no port, so it is ANDed into the write enable or the write mode.
            let single_bit_mask = mask.filter(|&mask| {
                memory_module.config.get_mask_width() == 1 && self.module.nodes[mask] != Node::Constant(1)
            });
            for (signal, _) in memory_module.config.iter_port_signals(port_config) {
                connections.begin_connection(self.out, &port_config.format_signal_name(signal));
                match signal {
                    MemoryPortSignal::Address => self.emit_operand(port.address, ExpressionContext::List),
                    MemoryPortSignal::Enable if port.write_mode.is_some() => {
                        self.emit_operand(port.enable, ExpressionContext::List)
                    }
                    MemoryPortSignal::Enable => self.emit_conjunction([Some(port.enable), single_bit_mask]),
                    MemoryPortSignal::Clock => self.emit_operand(port.clock, ExpressionContext::List),
                    MemoryPortSignal::WriteMode => self.emit_conjunction([port.write_mode, single_bit_mask]),
                    MemoryPortSignal::WriteData => self.emit_operand_list(data.into_iter()),
                    MemoryPortSignal::Mask => self.emit_operand_list(mask.into_iter()),
                    MemoryPortSignal::ReadData => _ = self.out.write_str(&self.names.texts[names.outputs[index]]),
                }
            }
        }
        connections.end_list(self.out);
    }

    /// Emits the logical AND of those `values` that are present.
    fn emit_conjunction(&mut self, values: [Option<Value>; 2]) {
        if let [Some(lhs), Some(rhs)] = values {
            self.emit_operand(lhs, ExpressionContext::Chain(Precedence::And));
            self.out.write_str(" && ");
            self.emit_operand(rhs, ExpressionContext::Chain(Precedence::And));
        } else {
            self.emit_operand_list(values.into_iter().flatten());
        }
    }
}

/// Emits a list of named port connections, one per line.
pub struct ConnectionList {
    is_empty: bool,
}

impl ConnectionList {
    /// Opens the list after the instance name, with `location` as the line's comment.
    pub fn begin_list(out: &mut LineWriter, location: &str) -> ConnectionList {
        out.write_str(" (").end_line_with_location(location).increase_indent();
        ConnectionList { is_empty: true }
    }

    /// Begins the connection of `port`, up to its expression.
    pub fn begin_connection(&mut self, out: &mut LineWriter, port: &str) {
        if !std::mem::take(&mut self.is_empty) {
            out.write_str("),").end_line();
        }
        out.begin_line().write_str(".").write_str(port).write_str("(");
    }

    pub fn end_list(self, out: &mut LineWriter) {
        if !self.is_empty {
            out.write_str(")").end_line();
        }
        out.decrease_indent().write_line(");");
    }
}

/// Emits one parameter per line. Post-processing scripts find an instance by the `#(` that ends its first line.
fn emit_parameters(out: &mut LineWriter, parameters: &[(String, Parameter)]) {
    if parameters.is_empty() {
        return;
    }
    out.write_str(" #(").end_line().increase_indent();
    for (index, (name, value)) in parameters.iter().enumerate() {
        if index > 0 {
            out.write_str(",").end_line();
        }
        out.begin_line().write_str(".").write_str(&escape_identifier(name)).write_str("(");
        match value {
            Parameter::Integer(number) => out.write_str(&format_integer_parameter(number)),
            Parameter::Real(text) | Parameter::Verbatim(text) => out.write_str(text),
            Parameter::String(text) => out.write_quoted(text),
        };
        out.write_str(")");
    }
    out.end_line().decrease_indent().begin_line().write_str(")");
}

/// Returns the literal for `number`. An unsized literal is a signed 32-bit integer, so a larger number gets a size.
fn format_integer_parameter(number: &BigInt) -> String {
    let width = (number.bits() + 1).next_multiple_of(8);
    match number.sign() {
        _ if number.bits() < 32 => number.to_string(),
        Sign::Minus => format!("-{width}'sd{}", number.magnitude()),
        _ => format!("{width}'d{number}"),
    }
}
