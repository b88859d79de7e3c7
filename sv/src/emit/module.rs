//! Emits a module's header, declarations and continuous assignments, and orders the sections of its body.

use cranelift_entity::EntityRef;
use fircone_hw::{Direction, Node, StringId, Value};
use rustc_hash::FxHashMap;

use super::expression::ExpressionContext;
use super::{ModuleEmitter, lint_waiver};
use crate::line_writer::{BreakKind, emit_line};
use crate::macros::format_layer_macro;
use crate::prepare::design::ports::format_packed_type;
use crate::prepare::module::WireDeclaration;
use crate::prepare::module::layer_sink::LayerScope;

/// The SystemVerilog attributes of each value that has any.
type SvAttributeMap<'a> = FxHashMap<Value, Vec<&'a str>>;

/// The expected size of the text for one node, used to reserve capacity.
const ESTIMATED_BYTES_PER_NODE: usize = 32;

impl<'a> ModuleEmitter<'a> {
    pub(super) fn emit_module(&mut self) {
        if self.bound_layer.is_none() {
            self.out.text.reserve(self.module.nodes.len() * ESTIMATED_BYTES_PER_NODE);
        }
        self.emit_header();
        let body_start = self.out.increase_indent().text.len();
        let needs_waiver = self.prepared.needs_lint_waiver;
        if needs_waiver {
            self.out.write_line(lint_waiver::ALLOW_CONSTANT_COMPARISONS);
        }
        self.emit_scope(self.bound_layer);
        self.emit_clocked_assertions();
        if needs_waiver {
            self.out.write_line(lint_waiver::RESTORE_LINT);
        }
        if self.out.text.len() == body_start && self.lowering.fill_empty_modules {
            self.out.write_line("wire _fill_empty_module = 1'h0;");
        }
        self.out.decrease_indent().write_line("endmodule");
    }

    fn emit_header(&mut self) {
        let module = self.module;
        let design = &self.emitter.design;
        if let Some(layer) = self.bound_layer {
            emit_line!(self.out, "module {}();", self.emitter.file_table.layer_modules[&(self.id, layer)]);
            return;
        }
        let ports = &design.port_names[self.id.index()].ports;
        for attribute in &module.attributes.sv_attributes {
            self.out.write_attribute(attribute);
        }
        self.out
            .begin_line()
            .write_str("module ")
            .write_str(design.get_module_name(self.id))
            .write_str(if ports.is_empty() { "();" } else { "(" });
        self.out.end_line_with_location(&module.texts[module.location]).increase_indent();
        for (index, declared) in ports.iter().enumerate() {
            let port = &module.ports[declared.first_port as usize];
            match declared.aggregate_index {
                Some(aggregate_index) => {
                    let packed_type = format_packed_type(&module.aggregate_ports[aggregate_index as usize].ty, "logic");
                    self.out
                        .begin_line()
                        .write_str(self.lowering.get_direction_keyword(port.direction))
                        .write_str(" ")
                        .write_str(&packed_type)
                }
                None => self.out.begin_declaration(self.lowering.get_direction_keyword(port.direction), port.width),
            };
            self.out.write_str(self.get_name(declared.name)).write_str(if index + 1 < ports.len() { "," } else { "" });
            self.out.end_line_with_location(&module.texts[port.origin.location]);
        }
        self.out.decrease_indent();
        if !ports.is_empty() {
            self.out.write_line(");");
        }
    }

    /// Emits the members of `scope`, followed by its inline layers.
    fn emit_scope(&mut self, scope: LayerScope) {
        let members = self.prepared.members.get(scope);
        let mut attributes = SvAttributeMap::default();
        for &(value, text) in &members.attributes {
            attributes.entry(value).or_default().push(&self.module.texts[text]);
        }
        self.emit_state_declarations(scope, &attributes);
        self.emit_wires(scope, &attributes);
        self.emit_always_blocks(scope);
        self.emit_intrinsics(scope);
        self.emit_initial_block(scope);
        self.emit_instances(scope);
        if scope.is_none() {
            self.emit_output_assignments();
        }
        self.emit_inline_layers(scope, Self::emit_scope);
    }

    /// Calls `emit_body` for each inline layer of `scope`, under the layer's `` `ifdef ``. Omits an empty `` `ifdef ``.
    pub(super) fn emit_inline_layers(&mut self, scope: LayerScope, emit_body: impl Fn(&mut Self, LayerScope)) {
        let layers = &self.emitter.design.ir.layers;
        for &layer in &self.prepared.members.get(scope).inline_layers {
            let guard_start = self.out.text.len();
            emit_line!(self.out, "`ifdef {}", format_layer_macro(layers, layer)).increase_indent();
            let body_start = self.out.text.len();
            emit_body(self, Some(layer));
            if self.out.decrease_indent().text.len() == body_start {
                self.out.text.truncate(guard_start);
            } else {
                self.out.write_endif();
            }
        }
    }

    fn emit_attributes(&mut self, value: Value, attributes: &SvAttributeMap<'a>) {
        for attribute in attributes.get(&value).into_iter().flatten() {
            self.out.write_attribute(attribute);
        }
    }

    /// Declares the registers and inout nets of `scope`, and the outputs of its instances, memories and intrinsics.
    fn emit_state_declarations(&mut self, scope: LayerScope, attributes: &SvAttributeMap<'a>) {
        let module = self.module;
        let names = self.names;
        let members = self.prepared.members.get(scope);
        let registers = members.registers.iter().map(|&id| ("reg", module.registers[id].value));
        let nets = members.nets.iter().map(|&net| ("wire", net));
        for (keyword, value) in registers.chain(nets) {
            self.emit_attributes(value, attributes);
            let location = self.get_location(value);
            self.out
                .begin_declaration(keyword, module.width(value))
                .write_str(names.get_value_name(value))
                .write_str(";")
                .end_line_with_location(location);
        }
        for &id in &members.instances {
            let ports = &self.emitter.design.ir.modules[module.instances[id].module].ports;
            for (&name, port) in names.instances[id].outputs.iter().zip(ports) {
                self.emit_output_wire(name, port.width);
            }
        }
        for &id in &members.memories {
            for &name in &names.memories[id].outputs {
                self.emit_output_wire(name, module.memories[id].width);
            }
        }
        self.emit_intrinsic_results(scope);
    }

    /// Declares the wire `name`, unless `name` is empty or a port.
    fn emit_output_wire(&mut self, name: StringId, width: u32) {
        if !name.is_empty() && !self.names.is_port(name) {
            self.out.begin_declaration("wire", width).write_str(&self.names.texts[name]).write_str(";").end_line();
        }
    }

    fn emit_wires(&mut self, scope: LayerScope, attributes: &SvAttributeMap<'a>) {
        let module = self.module;
        let prepared = self.prepared;
        let names = self.names;
        for declaration in prepared.iter_declarations(scope) {
            match declaration {
                WireDeclaration::Wire(value) => match module.nodes[value] {
                    Node::LtlPast(source, clock, cycles) => self.emit_past_register(value, source, clock, cycles),
                    node if node.is_temporal() => self.emit_temporal_item(|this| this.emit_temporal_declaration(value)),
                    _ => {
                        self.emit_attributes(value, attributes);
                        self.begin_wire_assignment(names.values[value.index()], module.width(value));
                        self.emit_expression(value, ExpressionContext::Assignment);
                        self.end_statement(value);
                    }
                },
                WireDeclaration::LookupArray(index) => self.emit_lookup_array(index),
                WireDeclaration::KeptIndex(value) => {
                    let Node::ArrayGet(index, _) = module.nodes[value] else { continue };
                    self.out.write_attribute("keep = \"true\"");
                    self.begin_wire_assignment(names.kept_indices[&value], module.width(index));
                    self.emit_operand(index, ExpressionContext::Assignment);
                    self.end_statement(value);
                }
            }
        }
    }

    /// Begins the continuous assignment to `name`, up to its right-hand side, and declares the wire if necessary.
    pub(super) fn begin_wire_assignment(&mut self, name: StringId, width: u32) {
        if self.names.is_port(name) || self.lowering.no_declaration_assignments {
            self.emit_output_wire(name, width);
            self.out.begin_line().write_str("assign ");
        } else {
            self.out.begin_declaration("wire", width);
        }
        self.out.write_str(&self.names.texts[name]).write_str(" =").write_break(BreakKind::Clause);
    }

    /// Ends a statement with the location of `value`.
    pub(super) fn end_statement(&mut self, value: Value) {
        let location = self.get_location(value);
        self.out.write_str(";").end_line_with_location(location);
    }

    fn emit_output_assignments(&mut self) {
        let module = self.module;
        let names = self.names;
        for (port, &name) in module.ports.iter().zip(&names.ports) {
            if port.direction == Direction::Output
                && let Some(driver) = port.value.expand()
                && names.values[driver.index()] != name
            {
                self.out
                    .begin_line()
                    .write_str("assign ")
                    .write_str(&names.texts[name])
                    .write_str(" =")
                    .write_break(BreakKind::Clause);
                self.emit_operand(driver, ExpressionContext::Assignment);
                let location = self.get_use_location(driver);
                self.out.write_str(";").end_line_with_location(location);
            }
        }
        for ports in &names.shorted_ports {
            self.emit_port_alias(ports);
        }
        if self.lowering.bind_comments {
            self.emit_bind_comments();
        }
    }

    fn emit_bind_comments(&mut self) {
        let names = self.names;
        for layer in self.prepared.collect_bound_layers(&self.emitter.design) {
            let name = &self.emitter.file_table.layer_modules[&(self.id, layer)];
            emit_line!(self.out, "// Bound in from elsewhere: {name} {}();", names.get_layer_instance_name(layer));
        }
    }

    /// Returns the location for a line that uses `value`. It is empty for a named value, whose declaration has it.
    pub(super) fn get_use_location(&self, value: Value) -> &'a str {
        if self.get_inline_node(value).is_some() { self.get_location(value) } else { "" }
    }

    /// Connects the inout `ports` to each other, with one construct per tool because none is portable.
    fn emit_port_alias(&mut self, ports: &[Value]) {
        let first = self.names.get_value_name(ports[0]);
        let width = self.module.width(ports[0]);
        for other in ports[1..].iter().map(|&port| self.names.get_value_name(port)) {
            self.out.write_line("`ifdef SYNTHESIS");
            emit_line!(self.out, "assign {first} = {other};");
            emit_line!(self.out, "assign {other} = {first};").write_line("`elsif __ICARUS__");
            for bit in 0..width {
                let bit = if width == 1 { String::new() } else { format!("[{bit}]") };
                emit_line!(self.out, "tran ({first}{bit}, {other}{bit});");
            }
            self.out.write_line("`else");
            emit_line!(self.out, "alias {first} = {other};").write_endif();
        }
    }
}
