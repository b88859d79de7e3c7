//! Emits intrinsics: clock gates and dividers, mux cells, plusargs, `has_been_reset` and views.

use fircone_hw::{DpiArgument, Intrinsic, IntrinsicId, IntrinsicKind, Value};

use super::ModuleEmitter;
use super::expression::ExpressionContext;
use super::instance::ConnectionList;
use crate::line_writer::emit_line;
use crate::namespace::{Namespace, escape_identifier};
use crate::prepare::module::AuxiliaryNames;
use crate::prepare::module::always_blocks::EventControl;
use crate::prepare::module::layer_sink::LayerScope;

/// A signal of a view.
#[derive(Clone, Copy)]
struct ViewLeaf<'a> {
    /// The member names that lead from the current block to the signal.
    path: &'a [String],
    /// The offset of the signal in the wire that concatenates all signals of the view.
    low_bit: u32,
    width: u32,
}

impl<'a> ModuleEmitter<'a> {
    pub(super) fn iter_intrinsics(
        &self,
        scope: LayerScope,
    ) -> impl Iterator<Item = (IntrinsicId, &'a Intrinsic)> + use<'a> {
        let module = self.module;
        self.prepared.members.get(scope).intrinsics.iter().map(move |&id| (id, &module.intrinsics[id]))
    }

    fn get_result_width(&self, id: IntrinsicId) -> u32 {
        match &self.module.intrinsics[id].kind {
            IntrinsicKind::View(_) => 0,
            IntrinsicKind::MuxCell => self.module.width(self.module.intrinsics[id].operands[1]),
            IntrinsicKind::DpiCall(call) => call.output.as_ref().map_or(0, DpiArgument::get_total_width),
            _ => self.names.intrinsic_results.get(&id).map_or(1, |&result| self.module.width(result)),
        }
    }

    pub(super) fn emit_intrinsic_results(&mut self, scope: LayerScope) {
        for (id, intrinsic) in self.iter_intrinsics(scope) {
            let keyword = match intrinsic.kind {
                IntrinsicKind::DpiCall(_) | IntrinsicKind::ClockDivider => "reg",
                _ => "wire",
            };
            let name = self.get_name(self.names.intrinsics[id].result);
            let width = self.get_result_width(id);
            if width > 0 {
                self.out
                    .begin_declaration(keyword, width)
                    .write_str(name)
                    .write_str(";")
                    .end_line_with_location(&self.module.texts[intrinsic.origin.location]);
            }
        }
    }

    pub(super) fn emit_intrinsics(&mut self, scope: LayerScope) {
        for (id, Intrinsic { kind, operands, .. }) in self.iter_intrinsics(scope) {
            let names = &self.names.intrinsics[id];
            let result = self.get_name(names.result);
            match (kind, &names.auxiliary) {
                (IntrinsicKind::ClockGate, &AuxiliaryNames::ClockGate { instance }) => {
                    self.emit_clock_gate(result, self.get_name(instance), operands)
                }
                (IntrinsicKind::ClockDivider, _) => self.emit_clock_divider(result, operands[0]),
                (&IntrinsicKind::HasBeenReset { asynchronous }, &AuxiliaryNames::HasBeenReset { seen }) => {
                    self.emit_has_been_reset(result, self.get_name(seen), operands, asynchronous)
                }
                (IntrinsicKind::PlusargTest(format), &AuxiliaryNames::PlusargTest { found }) => {
                    self.emit_plusarg(result, self.get_name(found), format, None)
                }
                (IntrinsicKind::PlusargValue(format), &AuxiliaryNames::PlusargValue { found, value }) => {
                    let variable = (self.get_name(value), self.get_result_width(id) - 1);
                    self.emit_plusarg(result, self.get_name(found), format, Some(variable));
                }
                (IntrinsicKind::MuxCell, _) => self.emit_mux_cell(result, operands[0], &operands[1..]),
                (IntrinsicKind::View(paths), &AuxiliaryNames::View { signals }) => {
                    self.emit_view(result, self.get_name(signals), paths, operands)
                }
                (IntrinsicKind::DpiCall(_), _) => {}
                _ => unreachable!("the auxiliary names of an intrinsic must match its kind"),
            }
        }
        self.emit_dpi_calls(scope);
    }

    /// Emits the view `name` as named blocks, which give the hierarchical names of an interface and are portable.
    fn emit_view(&mut self, name: &str, signals: &str, paths: &[Vec<String>], operands: &[Value]) {
        let mut total_width = 0;
        let mut leaves = Vec::new();
        for (path, &value) in paths.iter().zip(operands) {
            let width = self.module.width(value);
            leaves.push(ViewLeaf { path: &path[1..], low_bit: total_width, width });
            total_width += width;
        }
        if total_width > 0 {
            // The members read the wire `signals`, because their names may shadow those of the operands.
            self.out.begin_line().write_formatted(format_args!("wire [{}:0] {signals} = ", total_width - 1));
            self.emit_concat(operands.iter().rev().copied());
            self.out.write_str(";").end_line();
            self.emit_view_member(name, signals, &leaves);
        }
    }

    /// Emits the member `name`, which contains `leaves`, as a wire or a named block that reads the wire `source`.
    fn emit_view_member(&mut self, name: &str, source: &str, leaves: &[ViewLeaf<'_>]) {
        if let [ViewLeaf { path: [], low_bit, width }] = *leaves {
            self.out
                .begin_declaration("wire", width)
                .write_str(name)
                .write_str(" = ")
                .write_str(source)
                .write_bit_range(low_bit, width)
                .write_str(";")
                .end_line();
            return;
        }
        emit_line!(self.out, "if (1) begin : {name}").increase_indent();
        let mut namespace = Namespace::new(false);
        namespace.try_allocate_name(source);
        for member in leaves.chunk_by(|lhs, rhs| lhs.path.len() > 1 && rhs.path.len() > 1 && lhs.path[0] == rhs.path[0])
        {
            let member_name = namespace.allocate_owned_name(member[0].path.first().map_or("value", String::as_str));
            let member_leaves: Vec<_> =
                member.iter().map(|&leaf| ViewLeaf { path: leaf.path.get(1..).unwrap_or_default(), ..leaf }).collect();
            self.emit_view_member(&member_name, source, &member_leaves);
        }
        self.out.decrease_indent().write_line("end");
    }

    fn emit_clock_gate(&mut self, result: &str, instance: &str, operands: &[Value]) {
        let cell = &self.emitter.design.options.clock_gate;
        self.out.begin_line().write_str(&escape_identifier(&cell.module)).write_str(" ").write_str(instance);
        let mut connections = ConnectionList::begin_list(self.out, "");
        for (index, port) in [&cell.input, &cell.enable, &cell.test_enable].into_iter().enumerate() {
            if !port.is_empty() {
                connections.begin_connection(self.out, &escape_identifier(port));
                match operands.get(index) {
                    Some(&value) => self.emit_operand(value, ExpressionContext::List),
                    None => _ = self.out.write_constant(1, 0),
                }
            }
        }
        connections.begin_connection(self.out, &escape_identifier(&cell.output));
        connections.end_list(self.out.write_str(result));
    }

    /// Emits the logic that toggles `result` on each rising edge of `clock`.
    ///
    /// The assignment is blocking, so the edge of `result` precedes the nonblocking updates of registers on `clock`.
    fn emit_clock_divider(&mut self, result: &str, clock: Value) {
        emit_line!(self.out, "initial {result} = 1'h0;");
        self.emit_event_control(EventControl::Clock(clock));
        self.out.write_formatted(format_args!(" {result} = !{result};")).end_line();
    }

    /// Emits `has_been_reset`. `seen` starts at zero rather than X, which a two-state simulator may read as one.
    fn emit_has_been_reset(&mut self, result: &str, seen: &str, operands: &[Value], asynchronous: bool) {
        let clock = operands[0];
        let reset = operands[1];
        emit_line!(self.out, "reg {seen};");
        self.emit_event_control(if asynchronous {
            EventControl::ClockOrReset(clock, reset)
        } else {
            EventControl::Clock(clock)
        });
        self.emit_call(" if (", reset);
        self.out.write_formatted(format_args!(" {seen} <= 1'h1;")).end_line();
        if asynchronous {
            // A reset that is high from time zero has no rising edge. Synthesis accepts only a constant initial value.
            self.out.write_line("initial begin").increase_indent();
            emit_line!(self.out, "{seen} = 1'h0;").begin_simulation_only().begin_line();
            self.emit_call("if (", reset);
            self.out
                .write_formatted(format_args!(" {seen} = 1'h1;"))
                .end_line()
                .write_endif()
                .decrease_indent()
                .write_line("end");
        } else {
            emit_line!(self.out, "initial {seen} = 1'h0;");
        }
        self.out.begin_line().write_formatted(format_args!("assign {result} = {seen} && "));
        self.emit_reference(reset);
        self.out.write_str(" === 1'h0;").end_line();
    }

    /// Emits `$value$plusargs` into `variable`, given as a name and a width, or `$test$plusargs` if there is none.
    fn emit_plusarg(&mut self, result: &str, found: &str, format: &str, variable: Option<(&str, u32)>) {
        let result_width = variable.map_or(1, |(_, width)| width + 1);
        self.out.write_line("`ifdef SYNTHESIS").begin_line().write_str("assign ").write_str(result).write_str(" = ");
        self.out.write_constant(result_width, 0).write_str(";").end_line().write_line("`else");
        emit_line!(self.out, "reg {found};");
        if let Some((name, width)) = variable {
            self.out.begin_declaration("reg", width).write_str(name).write_str(";").end_line();
            self.out
                .begin_line()
                .write_formatted(format_args!("initial {found} = $value$plusargs("))
                .write_quoted(format);
            self.out.write_str(", ").write_str(name);
        } else {
            self.out
                .begin_line()
                .write_formatted(format_args!("initial {found} = $test$plusargs("))
                .write_quoted(format);
        }
        self.out.write_str(") != 0;").end_line();
        match variable {
            Some((name, 1..)) => emit_line!(self.out, "assign {result} = {{{found}, {name}}};").write_endif(),
            _ => emit_line!(self.out, "assign {result} = {found};").write_endif(),
        };
    }

    fn emit_mux_cell(&mut self, result: &str, index: Value, inputs: &[Value]) {
        self.out
            .write_line("/* synopsys infer_mux_override */")
            .begin_line()
            .write_str("assign ")
            .write_str(result)
            .write_str(" = ");
        self.emit_mux_cell_level(index, inputs);
        self.out.write_str(";").end_line();
    }

    fn emit_mux_cell_level(&mut self, index: Value, inputs: &[Value]) {
        if let [input] = *inputs {
            return self.emit_reference(input);
        }
        let (low, high) = inputs.split_at(inputs.len() / 2);
        self.out.open_bracket("(");
        self.emit_reference(index);
        if self.module.width(index) > 1 {
            self.out.write_bit_range(low.len().ilog2(), 1);
        }
        self.out.write_str(" ? /* cadence map_to_mux */ ");
        self.emit_mux_cell_level(index, high);
        self.out.write_str(" : ");
        self.emit_mux_cell_level(index, low);
        self.out.close_bracket(")");
    }
}
