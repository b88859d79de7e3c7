//! Emits imports and calls of C functions through the Direct Programming Interface (DPI).

use fircone_hw::{AggregateType, DpiArgument, DpiCall, IntrinsicId, IntrinsicKind, Value};
use indexmap::IndexMap;

use super::ModuleEmitter;
use super::expression::ExpressionContext;
use crate::line_writer::emit_line;
use crate::namespace::{Namespace, escape_identifier};
use crate::prepare::design::ports::format_packed_type;
use crate::prepare::module::always_blocks::EventControl;
use crate::prepare::module::layer_sink::LayerScope;
use crate::prepare::module::{AuxiliaryNames, DpiCallNames};

/// Identifies the `always` block that contains a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CallGroup {
    /// The calls on this clock and its aliases.
    Clocked(Value),
    /// One unclocked call.
    Unclocked(IntrinsicId),
}

impl<'a> ModuleEmitter<'a> {
    /// Emits the DPI calls of `scope`. Calls on one clock share an `always` block, which preserves their order.
    pub(super) fn emit_dpi_calls(&mut self, scope: LayerScope) {
        let mut blocks: IndexMap<CallGroup, Vec<(IntrinsicId, &DpiCall)>> = IndexMap::new();
        let aliases = &self.prepared.always_blocks.clock_aliases;
        for (id, intrinsic) in self.iter_intrinsics(scope) {
            if let IntrinsicKind::DpiCall(call) = &intrinsic.kind {
                let group = if call.clocked {
                    CallGroup::Clocked(aliases.get_source(intrinsic.operands[0]))
                } else {
                    CallGroup::Unclocked(id)
                };
                blocks.entry(group).or_default().push((id, call));
            }
        }
        for (group, calls) in blocks {
            self.out.begin_simulation_only();
            for &(id, call) in &calls {
                self.emit_dpi_import(id, call);
            }
            let (first_id, _) = calls[0];
            if let Some(&trigger) = self.names.call_triggers.get(&first_id) {
                self.begin_triggered_process(trigger);
            } else {
                match group {
                    CallGroup::Clocked(_) => {
                        self.emit_event_control(EventControl::Clock(self.module.intrinsics[first_id].operands[0]))
                    }
                    CallGroup::Unclocked(_) => {
                        _ = self.out.begin_line().write_str(self.lowering.get_always_comb_keyword())
                    }
                }
                self.out.write_str(" begin").end_line().increase_indent();
            }
            for &(id, call) in &calls {
                self.emit_dpi_call(id, call);
            }
            self.out.decrease_indent().write_line("end").write_endif();
        }
    }

    fn get_call_names(&self, id: IntrinsicId) -> &'a DpiCallNames {
        match &self.names.intrinsics[id].auxiliary {
            AuxiliaryNames::DpiCall(names) => names,
            _ => unreachable!("a DPI call must have `DpiCallNames`"),
        }
    }

    /// Imports the function of `call`, and declares the variables for its array inputs and its output.
    fn emit_dpi_import(&mut self, id: IntrinsicId, call: &DpiCall) {
        let call_names = self.get_call_names(id);
        let function = self.get_name(call_names.function);
        self.out.begin_line().write_str("import \"DPI-C\" context ");
        if function != call.function {
            self.out.write_str(&escape_identifier(&call.function)).write_str(" = ");
        }
        self.out.write_str("function void ").write_str(function).open_bracket("(");
        let mut namespace = Namespace::new(false);
        let inputs = call.inputs.iter().map(|input| ("input", input));
        let arguments = inputs.chain(call.output.iter().map(|output| ("output", output)));
        for (index, (direction, argument)) in arguments.enumerate() {
            if index > 0 {
                self.out.write_comma();
            }
            let name = namespace.allocate_owned_name(&argument.name);
            let dimensions = "[]".repeat(argument.lengths.len());
            self.out.write_formatted(format_args!("{direction} {} {name}{dimensions}", format_dpi_type(argument)));
        }
        self.out.close_bracket(");").end_line();
        let arrays = call.inputs.iter().zip(&call_names.inputs).filter(|(input, _)| input.is_array());
        for (argument, &name) in arrays.chain(call.output.iter().zip([&call_names.output])) {
            let name = self.get_name(name);
            let dimensions: String = argument.lengths.iter().map(|length| format!("[{length}]")).collect();
            emit_line!(self.out, "{} {name}{dimensions};", format_dpi_type(argument));
        }
    }

    fn emit_dpi_call(&mut self, id: IntrinsicId, call: &DpiCall) {
        let call_names = self.get_call_names(id);
        let result = self.get_name(self.names.intrinsics[id].result);
        let function = self.get_name(call_names.function);
        let output = self.get_name(call_names.output);
        let operands = &self.module.intrinsics[id].operands[call.clocked.into()..];
        let enable = operands[0];
        let mut remaining_leaves = &operands[1..];
        // The leaves of each input, and the variable that passes them if the input is an array.
        let mut arguments: Vec<(&[Value], Option<&str>)> = Vec::new();
        for (input, &array) in call.inputs.iter().zip(&call_names.inputs) {
            let leaves = remaining_leaves.split_off(..input.get_element_count() as usize).unwrap_or_default();
            arguments.push((leaves, input.is_array().then(|| self.get_name(array))));
        }

        // A combinational block assigns each of its variables on every path, so that it infers no latch.
        if let Some(argument) = &call.output
            && !call.clocked
        {
            emit_line!(self.out, "{result} = 'x;");
            emit_line!(self.out, "{output} = {};", format_zero(&argument.lengths));
        }
        for (input, &(leaves, array)) in call.inputs.iter().zip(&arguments) {
            let Some(array) = array else { continue };
            for (index, &leaf) in (0..).zip(leaves) {
                self.out.begin_line().write_str(&format_element(array, input, index)).write_str(" = ");
                self.emit_operand(leaf, ExpressionContext::Assignment);
                self.out.write_str(";").end_line();
            }
        }
        self.out.begin_line();
        self.emit_call("if (", enable);
        self.out.write_str(" begin").end_line().increase_indent();
        self.out.begin_line().write_str(function).open_bracket("(");
        if call.output.is_some() {
            arguments.push((&[], Some(output)));
        }
        for (index, (leaves, array)) in arguments.into_iter().enumerate() {
            if index > 0 {
                self.out.write_comma();
            }
            match array {
                Some(variable) => _ = self.out.write_str(variable),
                None => self.emit_operand(leaves[0], ExpressionContext::List),
            }
        }
        self.out.close_bracket(");").end_line();
        if let Some(argument) = &call.output {
            let indices = (0..argument.get_element_count()).rev();
            let elements: Vec<String> = indices.map(|index| format_element(output, argument, index)).collect();
            let packed = if argument.is_array() { format!("{{{}}}", elements.join(", ")) } else { output.into() };
            emit_line!(self.out, "{result} {} {packed};", if call.clocked { "<=" } else { "=" });
        }
        self.out.decrease_indent().write_line("end");
    }
}

/// Returns the element of `array`, a variable for `argument`, that is at `flat_index` in row-major order.
fn format_element(array: &str, argument: &DpiArgument, mut flat_index: u32) -> String {
    let mut subscripts = String::new();
    for length in argument.lengths.iter().rev() {
        subscripts.insert_str(0, &format!("[{}]", flat_index % length));
        flat_index /= length;
    }
    format!("{array}{subscripts}")
}

/// Returns the two-state type of `argument`, or of its elements.
fn format_dpi_type(argument: &DpiArgument) -> String {
    let AggregateType::Bits(width) = argument.element else {
        return format_packed_type(&argument.element, "bit").trim_end().into();
    };
    match width {
        1 => "bit".into(),
        8 => "byte".into(),
        16 => "shortint".into(),
        32 => "int".into(),
        64 => "longint".into(),
        width => format!("bit [{}:0]", width - 1),
    }
}

/// Returns a zero for an unpacked array with `lengths`, outermost first, or for a packed value if there are none.
///
/// Verilator 5.006 needs one assignment pattern for each dimension, and slang rejects nested `default` patterns.
fn format_zero(lengths: &[u32]) -> String {
    match lengths {
        [] => "'0".into(),
        [_] => "'{default: '0}".into(),
        [length, inner_lengths @ ..] => format!("'{{{length}{{{}}}}}", format_zero(inner_lengths)),
    }
}
