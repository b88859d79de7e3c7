//! Exports instances, memories, intrinsics, and hierarchical paths to signals.

use cranelift_entity::{EntityRef, SecondaryMap};
use fircone_base::mlir::{AttributeKey, OpPrinter, Print, PrintedValue, SymbolRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::CoreExporter;
use crate::analysis::visit_root_operands;
use crate::mlir::attributes::{AsyncResetAttr, CoreType, IntegerType, MemoryType, ParameterList};
use crate::mlir::op_formats::{CoreBodyOp, CoreTopLevelOp};
use crate::{
    Direction, DpiArgument, DpiCall, Instance, InstanceId, Intrinsic, IntrinsicId, IntrinsicKind, Memory, MemoryId,
    Module, ModuleId, Node, Value,
};

/// Returns the [`Node::InstanceProbe`] values of `module` whose only uses are its own probe ports.
///
/// CIRCT never resolves their paths, which would be quadratic in the depth of the hierarchy if written in full.
pub(super) fn find_forwarded_probes(module: &Module) -> FxHashSet<Value> {
    // For each candidate, its uses minus those by probe ports.
    let mut use_counts = FxHashMap::<Value, i64>::default();
    for value in module.probes.iter().filter_map(|probe| probe.value.expand()) {
        if matches!(module.nodes[value], Node::InstanceProbe(..)) {
            *use_counts.entry(value).or_default() -= 1;
        }
    }
    if use_counts.is_empty() {
        return FxHashSet::default();
    }
    let mut count_use = |value: Value| _ = use_counts.entry(value).and_modify(|count| *count += 1);
    for user in module.nodes.keys() {
        module.visit_operands(user, &mut count_use);
    }
    visit_root_operands(module, |_, value| count_use(value));
    use_counts.into_iter().filter(|&(_, count)| count == 0).map(|(value, _)| value).collect()
}

fn get_dpi_argument_type(argument: &DpiArgument) -> CoreType {
    let element = IntegerType(argument.get_element_width());
    if argument.is_array() { CoreType::OpenArray(element) } else { CoreType::Bits(element) }
}

impl<'a> CoreExporter<'a> {
    pub(super) fn export_cells(&mut self) {
        let module = self.module;
        for (id, instance) in &module.instances {
            self.export_instance(id, instance);
        }
        for (id, memory) in &module.memories {
            self.export_memory(id, memory);
        }
        if module.intrinsics.is_empty() {
            return;
        }
        // An intrinsic that no node reads gets the smallest width that is valid for a plusarg value and its found bit.
        let mut widths = SecondaryMap::with_default(2);
        for (value, &node) in &module.nodes {
            if let Node::Intrinsic(id) = node {
                widths[id] = module.width(value);
            }
        }
        for (id, intrinsic) in &module.intrinsics {
            self.export_intrinsic(id, intrinsic, widths[id]);
        }
    }

    /// Creates a temporary: a value that CIRCT's operations require, but that corresponds to no node.
    pub(super) fn create_temporary(&mut self, ty: CoreType) -> PrintedValue {
        let ty = self.intern_type(ty);
        self.printer.create_numbered_value("%.", ty)
    }

    /// Adds `result` to the pending operation, and records it as the value that `node` reads.
    fn register_result(&mut self, node: Node, result: PrintedValue) {
        self.results.insert(node, result);
        self.printer.add_result(result);
    }

    fn export_instance(&mut self, id: InstanceId, instance: &'a Instance) {
        let Instance { origin, module: child, connections, choice, layer, keep, symbol: inner_symbol } = instance;
        let design = self.design;
        let name = &self.module.texts[origin.name];
        let child = &design.modules[*child];
        let ports = || (0..).zip(child.ports.iter().map(|port| (&child.texts[port.origin.name], port)));
        let mut inputs = Vec::new();
        for (index, (name, port)) in ports().filter(|(_, (_, port))| port.direction != Direction::Output) {
            let value = connections[index as usize].map(|value| self.values[value.index()]).unwrap_or_else(|| {
                let net = self.create_temporary(CoreType::Net(IntegerType(port.width)));
                self.printer.add_result(net).print_operation(CoreBodyOp::Unconnected, "");
                net
            });
            inputs.push((name, value));
        }
        let outputs = || ports().filter(|(_, (_, port))| port.direction == Direction::Output);
        for (index, (port_name, port)) in outputs() {
            let result = self.allocate_value(&[name, port_name], CoreType::from_width(port.width));
            self.register_result(Node::InstanceOutput(id, index), result);
        }
        let symbol = (*keep || !child.probes.is_empty()).then(|| SymbolRef(format!("i{}", id.index())));
        self.printer
            .add_attribute(name)
            .add_optional_attribute(symbol)
            .add_attribute(&SymbolRef(&child.name))
            .begin_operation(CoreBodyOp::Instance);
        if let Some(external) = &child.external {
            self.printer.print_attribute(&ParameterList(&external.parameters));
        }
        self.printer.print_delimited_list(["(", ") -> "], inputs, |printer, (name, value)| {
            printer
                .print_attribute(&AttributeKey(name))
                .write_str(": ")
                .write_pooled_str(value.name)
                .write_str(": ")
                .write_pooled_str(value.ty);
        });
        self.printer.print_delimited_list(["(", ")"], outputs(), |printer, (_, (name, port))| {
            printer.print_attribute(&AttributeKey(name)).write_str(": ").print_attribute(&IntegerType(port.width));
        });
        let choice = choice.as_ref().map(|choice| {
            let cases = choice.cases.iter().map(|(case, module)| (case, SymbolRef(&design.modules[*module].name)));
            (&choice.option, cases.collect::<Vec<_>>())
        });
        let location = &self.module.texts[origin.location];
        self.printer.add_dictionary_entry("fircone.symbol", &inner_symbol.expand());
        self.add_layer_attribute(*layer)
            .add_dictionary_entry("fircone.keep", keep)
            .add_dictionary_entry("fircone.choice", &choice)
            .print_dictionary(" ");
        self.printer.print_location(location).write_str("\n");
    }

    fn export_memory(&mut self, id: MemoryId, memory: &'a Memory) {
        let Memory { origin, depth, width, mask_granularity, ports, init_file, prefix, layer, keep, .. } = memory;
        let texts = &self.module.texts;
        let ty = MemoryType { depth: *depth, width: *width, mask_width: width / mask_granularity };
        let ty = self.printer.add_string(|out| ty.print(out));
        let memory_value =
            PrintedValue { ty, ..self.allocate_value(&[&texts[origin.name]], CoreType::from_width(*width)) };
        let name = self.get_explicit_name(memory_value, origin.name);
        self.add_layer_attribute(*layer)
            .add_dictionary_entry("init", init_file)
            .add_dictionary_entry("prefix", prefix)
            .add_dictionary_entry("fircone.keep", keep);
        self.printer.add_dictionary_entry("fircone.symbol", &memory.symbol.expand());
        let conventions = &memory.macro_conventions;
        self.printer
            .add_dictionary_entry("fircone.names_instance_after_macro", &conventions.names_instance_after_macro);
        self.printer.add_dictionary_entry("fircone.omits_read_under_write", &conventions.omits_read_under_write);
        self.printer.add_dictionary_entry("fircone.requires_unit_latency", &conventions.requires_unit_latency);
        self.printer.add_dictionary_entry("fircone.shares_only_in_dut", &conventions.shares_only_in_dut);
        self.printer
            .add_result(memory_value)
            .add_optional_attribute(None::<u32>)
            .add_optional_attribute(name)
            .add_attribute(&memory.read_latency);
        self.printer.add_attribute(&memory.write_latency).add_attribute(&memory.read_under_write);
        self.printer.print_operation(CoreBodyOp::Memory, &texts[origin.location]);
        for (index, port) in (0..).zip(ports) {
            if port.has_read_data() {
                let data = self.create_temporary(CoreType::from_width(*width));
                self.register_result(Node::ReadData(id, index), data);
            }
            let operands = [port.address, port.enable, port.clock].into_iter().chain(port.iter_operands().skip(3));
            let opcode = match (port.write, port.write_mode) {
                (None, _) => CoreBodyOp::ReadPort,
                (_, None) => CoreBodyOp::WritePort,
                _ => CoreBodyOp::ReadWritePort,
            };
            self.printer
                .add_operands([memory_value])
                .add_operands(operands.map(|value| self.values[value.index()]))
                .print_operation(opcode, "");
        }
    }

    fn export_intrinsic(&mut self, id: IntrinsicId, intrinsic: &Intrinsic, width: u32) {
        let Intrinsic { kind, operands, layer, origin } = intrinsic;
        let texts = &self.module.texts;
        let values = operands.iter().map(|value| self.values[value.index()]);
        match kind {
            IntrinsicKind::MuxCell | IntrinsicKind::DpiCall(_) => {}
            IntrinsicKind::View(_) => _ = self.printer.add_operand_list(values),
            _ => _ = self.printer.add_operands(values),
        }
        let opcode = match kind {
            IntrinsicKind::ClockGate => CoreBodyOp::ClockGate,
            IntrinsicKind::ClockDivider => CoreBodyOp::ClockDivider,
            IntrinsicKind::HasBeenReset { asynchronous } => {
                self.printer.add_attribute(&AsyncResetAttr(*asynchronous));
                CoreBodyOp::HasBeenReset
            }
            IntrinsicKind::PlusargTest(format) => {
                self.printer.add_attribute(format);
                CoreBodyOp::PlusargTest
            }
            IntrinsicKind::PlusargValue(format) => {
                self.printer.add_attribute(format).add_attribute(&IntegerType(width - 1));
                CoreBodyOp::PlusargValue
            }
            IntrinsicKind::MuxCell => {
                self.export_array_get(operands[0], &operands[1..]);
                self.printer.add_dictionary_entry("fircone.cell", &true);
                CoreBodyOp::ArrayGet
            }
            IntrinsicKind::View(paths) => {
                self.printer.add_dictionary_entry("fircone.view", paths);
                CoreBodyOp::View
            }
            IntrinsicKind::DpiCall(call) => self.export_dpi_call(id, call, operands),
        };
        let has_result = match kind {
            IntrinsicKind::DpiCall(call) => call.output.is_some(),
            IntrinsicKind::View(_) => false,
            _ => true,
        };
        if has_result {
            let result = self.create_temporary(CoreType::from_width(width));
            self.register_result(Node::Intrinsic(id), result);
        }
        self.add_layer_attribute(*layer)
            .add_dictionary_entry("sv.namehint", &texts[origin.name])
            .print_operation(opcode, &texts[origin.location]);
    }

    /// Declares the function of `call`, adds the fields of the call to the pending operation, and returns its opcode.
    fn export_dpi_call(&mut self, id: IntrinsicId, call: &DpiCall, operands: &[Value]) -> CoreBodyOp {
        let symbol = SymbolRef(format!("{}/function{}", self.module.name, id.index()));
        self.export_dpi_declaration(&symbol, call);
        let (controls, mut leaves) = operands.split_at(1 + usize::from(call.clocked));
        let mut arguments = Vec::new();
        for input in &call.inputs {
            let length = input.get_element_count();
            let elements = leaves.split_off(..length as usize).unwrap_or_default();
            if !input.is_array() {
                arguments.push(self.values[elements[0].index()]);
                continue;
            }
            let array = self.create_temporary(get_dpi_argument_type(input));
            arguments.push(array);
            self.printer.add_result(array);
            self.printer.add_operand_list(elements.iter().rev().map(|value| self.values[value.index()]));
            self.printer.add_attribute(&format_args!("!hw.uarray<{length}xi{}>", input.get_element_width()));
            self.printer.print_operation(CoreBodyOp::Array, "");
        }
        self.printer.add_operands(controls.iter().rev().map(|value| self.values[value.index()]));
        self.printer.add_operand_list(arguments).add_attribute(&symbol);
        self.printer.add_optional_attribute(call.output.as_ref().map(get_dpi_argument_type));
        self.printer.add_dictionary_entry("fircone.call", call);
        if call.clocked { CoreBodyOp::ClockedCall } else { CoreBodyOp::Call }
    }

    /// Prints a top-level `sim.func.dpi` named `symbol` with the signature of `call`.
    fn export_dpi_declaration(&mut self, symbol: &SymbolRef, call: &DpiCall) {
        let inputs = call.inputs.iter().map(|input| ("in %", input));
        let outputs = call.output.iter().map(|output| ("out ", output));
        let printer = self.top_level_printer.add_attribute(symbol).begin_operation(CoreTopLevelOp::Function);
        printer.print_delimited_list(["(", ")"], inputs.chain(outputs), |printer, (prefix, argument)| {
            printer.write_str(prefix).write_str(&argument.name).write_str(" : ");
            printer.print_attribute(&get_dpi_argument_type(argument));
        });
        printer.add_dictionary_entry("verilogName", &call.function).print_dictionary(" attributes ").write_str("\n");
    }

    /// Returns the inner symbol of `value` in `module`, if it is a kept signal.
    pub(super) fn get_inner_symbol(&self, module: ModuleId, value: Value) -> Option<String> {
        self.kept_signals[module.index()].binary_search(&value).ok().map(|index| format!("s{index}"))
    }

    /// Prints a wire with an inner symbol for each signal that a probe port exports and that has no symbol.
    pub(super) fn export_probed_signals(&mut self) {
        for (index, probe) in self.module.probes.iter().enumerate() {
            let needs_symbol = |&value: &Value| {
                !matches!(self.module.nodes[value], Node::InstanceProbe(..))
                    && self.get_inner_symbol(self.id, value).is_none()
            };
            if let Some(value) = probe.value.expand().filter(needs_symbol) {
                let wire = self.create_temporary(CoreType::from_width(probe.width));
                self.printer
                    .add_result(wire)
                    .add_operands([self.values[value.index()]])
                    .add_attribute(&SymbolRef(format!("p{index}")));
                self.printer.add_dictionary_entry("fircone.probed", &true).print_operation(CoreBodyOp::Wire, "");
            }
        }
    }

    /// Declares an `hw.hierpath` to the signal that `value` is or refers to, and adds it to the pending `sv.xmr.ref`.
    /// The path of a forwarded probe ends at its instance.
    pub(super) fn export_hierarchical_path(&mut self, mut value: Value) -> &mut OpPrinter {
        let mut id = self.id;
        let mut segments = Vec::new();
        let mut suffix = None;
        let mut port_symbol = String::new();
        let is_forwarded = self.forwarded_probes.contains(&value);
        while let Node::InstanceProbe(instance, probe) = self.design.modules[id].nodes[value] {
            segments.push((id, format!("i{}", instance.index())));
            if is_forwarded {
                break;
            }
            id = self.design.modules[id].instances[instance].module;
            let child = &self.design.modules[id];
            let port = &child.probes[probe as usize];
            port_symbol = format!("p{probe}");
            if let Some(external) = &child.external {
                let name = &child.texts[port.name];
                suffix = Some(match external.probe_paths.get(name) {
                    Some(path) => format!(".{path}"),
                    None => format!(".`ref_{}_{name}", external.defname),
                });
            }
            let Some(next) = port.value.expand() else { break };
            value = next;
        }
        if suffix.is_none() && !is_forwarded {
            segments.push((id, self.get_inner_symbol(id, value).unwrap_or(port_symbol)));
        }
        let symbol = SymbolRef(format!("{}/path{}", self.module.name, self.path_count));
        self.path_count += 1;
        self.top_level_printer
            .add_attribute(&symbol)
            .add_optional_attribute(None::<u32>)
            .begin_operation(CoreTopLevelOp::Path);
        self.top_level_printer.print_delimited_list([" [", "]\n"], segments, |printer, (module, segment)| {
            printer.print_attribute(&SymbolRef(&self.design.modules[module].name)).write_str("::@").write_str(&segment);
        });
        self.printer.add_attribute(&symbol).add_optional_attribute(suffix)
    }
}
