//! Exports HW IR as MLIR. Modules are printed in parallel and written in order.
//!
//! A module body has its instances, memories and intrinsics first, then one operation per node in order, then its
//! statements.

mod cells;
mod statement;

use cranelift_entity::EntityRef;
use fircone_base::map_parallel_ordered;
use fircone_base::mlir::{self, AttributeKey, OpPrinter, Print, PrintedValue, SymbolRef, is_bare_identifier};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::{AggregatePortAttr, AsyncResetAttr, CoreType, IntegerType, ParameterList, ProbePortAttr};
use super::op_formats::{CoreBodyOp, CoreTopLevelOp, FILE_PACKAGE, GUARD_MACROS, format_guard_definition};
use super::requests::print_requests;
use crate::{
    Design, Direction, ExternalModule, IrStage, LayerId, Module, ModuleAttributes, ModuleId, Node, Origin, Register,
    StatementKind, StringId, UNBOUNDED, Value, ValueAttribute, format_layer_path,
};

/// Prints `design` and passes the text to `sink` in chunks. `stage` is recorded so that the importer knows whether the
/// design has been optimized.
///
/// # Errors
/// Returns the first error from `sink`.
pub fn export_design<E: Send>(
    design: &Design,
    stage: IrStage,
    mut sink: impl FnMut(&str) -> Result<(), E> + Send,
) -> Result<(), E> {
    let Design { name, modules, layers, .. } = design;
    let mut printer = OpPrinter::default();
    printer.add_dictionary_entry("fircone.name", name);
    printer.add_dictionary_entry("fircone.optimised", &(stage == IrStage::Canonical));
    printer.add_dictionary_entry("fircone.layers", layers.values().as_slice());
    print_requests(design, &mut printer);
    printer.write_str("module").print_dictionary(" attributes ").open_region();
    export_preamble(design, &mut printer);
    sink(&printer.text)?;
    let kept_signals: Vec<Vec<Value>> = modules.values().as_slice().par_iter().map(collect_kept_signals).collect();
    let export_module = |index| CoreExporter::new(design, &kept_signals, ModuleId::new(index)).export_module();
    map_parallel_ordered(modules.len(), export_module, |text| sink(&text))?;
    sink("}\n")
}

/// Prints the macro declarations and verbatim Verilog that the statements of `design` depend on.
fn export_preamble(design: &Design, printer: &mut OpPrinter) {
    let mut statements = design.modules.values().flat_map(|module| &module.statements).peekable();
    if statements.peek().is_none() {
        return;
    }
    for name in GUARD_MACROS {
        printer.add_attribute(&SymbolRef(name)).print_operation(CoreTopLevelOp::Macro, "");
    }
    for guard in &GUARD_MACROS[1..] {
        printer.add_attribute(&format_guard_definition(guard)).print_operation(CoreTopLevelOp::Verbatim, "");
    }
    let uses_files = statements.any(|statement| {
        matches!(statement.kind, StatementKind::Print { file: Some(_), .. } | StatementKind::Flush { file: Some(_) })
    });
    if uses_files {
        printer.add_attribute(FILE_PACKAGE).print_operation(CoreTopLevelOp::Verbatim, "");
    }
}

/// Returns the wires and registers of `module` that need an inner symbol so that they can be forced, in ascending
/// order.
fn collect_kept_signals(module: &Module) -> Vec<Value> {
    let is_kept = |node: &Node| match *node {
        Node::Register(id) => module.registers[id].keep,
        _ => matches!(node, Node::KeptWire(_)),
    };
    module.nodes.iter().filter(|(_, node)| is_kept(node)).map(|(value, _)| value).collect()
}

/// The state for printing one module.
struct CoreExporter<'a> {
    design: &'a Design,
    kept_signals: &'a [Vec<Value>],
    id: ModuleId,
    module: &'a Module,
    printer: OpPrinter,
    /// The top-level operations that the module refers to, which follow it in the output.
    top_level_printer: OpPrinter,
    values: Vec<PrintedValue>,
    /// The result of an instance, memory or intrinsic, by the node that reads it.
    results: FxHashMap<Node, PrintedValue>,
    types: FxHashMap<CoreType, StringId>,
    used_names: FxHashSet<[&'a str; 2]>,
    value_attributes: FxHashMap<Value, Vec<&'a ValueAttribute>>,
    path_count: u32,
    /// See [`cells::find_forwarded_probes`].
    forwarded_probes: FxHashSet<Value>,
}

impl<'a> CoreExporter<'a> {
    fn new(design: &'a Design, kept_signals: &'a [Vec<Value>], id: ModuleId) -> CoreExporter<'a> {
        let module = &design.modules[id];
        let mut value_attributes = FxHashMap::<Value, Vec<_>>::default();
        for (value, attribute) in &module.value_attributes {
            value_attributes.entry(*value).or_default().push(attribute);
        }
        CoreExporter {
            design,
            kept_signals,
            id,
            module,
            printer: OpPrinter::new(1),
            top_level_printer: OpPrinter::new(1),
            values: Vec::new(),
            results: FxHashMap::default(),
            types: FxHashMap::default(),
            used_names: FxHashSet::default(),
            value_attributes,
            path_count: 0,
            forwarded_probes: cells::find_forwarded_probes(module),
        }
    }

    fn export_module(mut self) -> String {
        let module = self.module;
        let ports = self.name_values();
        self.export_header(&ports);
        if module.external.is_none() {
            self.printer.open_region();
            self.export_cells();
            let registers_in_order = module.registers.values().is_sorted_by_key(|register| register.value);
            for value in module.nodes.keys() {
                self.export_node(value, registers_in_order);
            }
            for statement in &module.statements {
                self.export_statement(statement);
            }
            self.export_probed_signals();
            let outputs = module.ports.iter().filter(|port| port.direction == Direction::Output);
            let drivers = outputs.filter_map(|port| port.value.expand()).map(|value| self.values[value.index()]);
            self.printer.add_operand_list(drivers).print_operation(CoreBodyOp::Output, "");
            self.printer.close_region();
        }
        self.printer
            .print_location(&module.texts[module.location])
            .write_str("\n")
            .write_str(&self.top_level_printer.text);
        self.printer.text
    }

    fn intern_type(&mut self, ty: CoreType) -> StringId {
        *self.types.entry(ty).or_insert_with(|| self.printer.add_string(|out| ty.print(out)))
    }

    /// Creates a value named `parts` joined by dots, or a numbered value if that name is invalid or already in use.
    fn allocate_value(&mut self, parts: &[&'a str], ty: CoreType) -> PrintedValue {
        let ty = self.intern_type(ty);
        let key = [parts[0], parts.get(1).unwrap_or(&"")];
        let is_available = parts.iter().all(|part| is_bare_identifier(part)) && self.used_names.insert(key);
        if is_available {
            self.printer.create_named_value(parts, ty)
        } else {
            self.printer.create_numbered_value("%", ty)
        }
    }

    /// Returns the string `name`, unless it is empty or equals the SSA name of `value`.
    fn get_explicit_name(&self, value: PrintedValue, name: StringId) -> Option<&'a str> {
        let name = &self.module.texts[name];
        (!name.is_empty() && self.printer.strings[value.name][1..] != *name).then_some(name)
    }

    /// Names every node in advance, because registers and instances have forward references. Returns the port values.
    fn name_values(&mut self) -> Vec<PrintedValue> {
        let module = self.module;
        let name_port = |port: &'a crate::Port| match (port.direction, &module.texts[port.origin.name]) {
            (Direction::Input, name) => self.allocate_value(&[name], CoreType::from_width(port.width)),
            (Direction::InOut, name) => self.allocate_value(&[name], CoreType::Net(IntegerType(port.width))),
            (Direction::Output, _) => PrintedValue::default(),
        };
        let ports: Vec<PrintedValue> = module.ports.iter().map(name_port).collect();
        let temporal_types = [CoreType::Sequence, CoreType::Property].map(|ty| self.intern_type(ty));
        for (value, &node) in &module.nodes {
            let name = &module.texts[module.get_origin(value).name];
            let width = module.width(value);
            let printed = match node {
                Node::Input(port) => ports[port as usize],
                Node::InOutNet(_) => self.allocate_value(&[name], CoreType::Net(IntegerType(width))),
                Node::Wire(_) | Node::KeptWire(_) | Node::Register(_) => {
                    self.allocate_value(&[name], CoreType::from_width(width))
                }
                _ => {
                    let ty = self
                        .get_temporal_type(node, temporal_types)
                        .unwrap_or_else(|| self.intern_type(CoreType::from_width(width)));
                    self.printer.create_numbered_value("%", ty)
                }
            };
            self.values.push(printed);
        }
        ports
    }

    /// Returns CIRCT's type for `node` if it is `sequence` or `property`.
    fn get_temporal_type(&self, node: Node, [sequence, property]: [StringId; 2]) -> Option<StringId> {
        let has_operand_of_type = |ty, operands: &[Value]| {
            operands.iter().filter_map(|operand| self.values.get(operand.index())).any(|operand| operand.ty == ty)
        };
        match node {
            Node::LtlAnd(lhs, rhs) | Node::LtlOr(lhs, rhs) | Node::LtlIntersect(lhs, rhs) => {
                [property, sequence].into_iter().find(|&ty| has_operand_of_type(ty, &[lhs, rhs]))
            }
            Node::LtlClock(input, ..) if has_operand_of_type(property, &[input]) => Some(property),
            Node::LtlUntil(..) | Node::LtlImplication(..) | Node::LtlNot(_) | Node::LtlEventually(_) => Some(property),
            Node::LtlDisable(..) => Some(property),
            _ => node.is_temporal().then_some(sequence),
        }
    }

    fn format_layer_name(&self, layer: Option<LayerId>) -> String {
        layer.map(|layer| format_layer_path(&self.design.layers, layer, ".")).unwrap_or_default()
    }

    /// Adds the `fircone.layer` attribute to the pending operation.
    fn add_layer_attribute(&mut self, layer: Option<LayerId>) -> &mut OpPrinter {
        let name = self.format_layer_name(layer);
        self.printer.add_dictionary_entry("fircone.layer", &name)
    }

    /// Prints the module's name, parameters, ports and attributes. `ports` has the SSA value of each port.
    fn export_header(&mut self, ports: &[PrintedValue]) {
        let module = self.module;
        let texts = &module.texts;
        let no_parameters = Vec::new();
        let parameters = module.external.as_ref().map_or(&no_parameters, |external| &external.parameters);
        let kind = if module.external.is_some() { CoreTopLevelOp::External } else { CoreTopLevelOp::Module };
        self.printer
            .add_optional_attribute((!module.public).then_some(format_args!("private")))
            .add_attribute(&SymbolRef(&module.name));
        ParameterList(parameters).print_parameters(&mut self.printer.begin_operation(kind).text, false);
        self.printer.print_delimited_list(["(", ")"], module.ports.iter().zip(ports), |printer, (port, value)| {
            let name = &texts[port.origin.name];
            printer.print_attribute(&port.direction).write_str(" ").write_pooled_str(value.name);
            if printer.strings[value.name].get(1..) != Some(name) {
                printer.write_str(if value.name.is_empty() { "" } else { " " }).print_attribute(&AttributeKey(name));
            }
            printer
                .write_str(" : ")
                .print_attribute(&IntegerType(port.width))
                .add_dictionary_entry("fircone.keep", &port.keep)
                .add_dictionary_entry("fircone.keep_declaration", &port.keep_declaration);
            printer.add_dictionary_entry("fircone.symbol", &port.symbol.expand()).print_dictionary(" ");
            printer.print_location(&texts[port.origin.location]);
        });

        self.export_module_attributes();
    }

    fn export_module_attributes(&mut self) {
        let module = self.module;
        let convert_port = |port: &crate::AggregatePort| AggregatePortAttr {
            name: module.texts[port.name].into(),
            ports: port.ports.clone(),
            ty: port.ty.clone(),
        };
        let aggregate_ports: Vec<AggregatePortAttr> = module.aggregate_ports.iter().map(convert_port).collect();
        let get_value_name = |value: Value| self.printer.strings[self.values[value.index()].name].into();
        let convert_probe = |probe: &crate::ProbePort| ProbePortAttr {
            name: module.texts[probe.name].into(),
            width: probe.width,
            layer: self.format_layer_name(probe.layer),
            value: probe.value.map(get_value_name).unwrap_or_default(),
        };
        let probes: Vec<ProbePortAttr> = module.probes.iter().map(convert_probe).collect();
        if let Some(ExternalModule { defname, parameters, known_layers, probe_paths }) = &module.external {
            let layer_names: Vec<String> =
                known_layers.iter().map(|&layer| self.format_layer_name(Some(layer))).collect();
            self.printer
                .add_dictionary_entry("verilogName", defname)
                .add_dictionary_entry("fircone.parameters", parameters);
            self.printer.add_dictionary_entry("fircone.known_layers", &layer_names);
            self.printer.add_dictionary_entry("fircone.probe_paths", &Vec::from_iter(probe_paths));
        }
        let ModuleAttributes { inline, flatten, output_directory, sv_attributes: attributes } = &module.attributes;
        self.printer.add_dictionary_entry("fircone.inline", inline).add_dictionary_entry("fircone.flatten", flatten);
        self.printer
            .add_dictionary_entry("fircone.directory", output_directory)
            .add_dictionary_entry("fircone.attributes", attributes);
        self.printer.add_dictionary_entry("fircone.groups", &aggregate_ports);
        self.printer.add_dictionary_entry("fircone.probes", &probes).print_dictionary(" attributes ");
    }

    fn export_node(&mut self, value: Value, registers_in_order: bool) {
        let module = self.module;
        let node = module.nodes[value];
        let result = self.values[value.index()];
        let Origin { name, location } = module.get_origin(value);
        let format: mlir::AssemblyFormat = match node {
            Node::Input(_) => return,
            Node::Wire(_) | Node::KeptWire(_) | Node::InOutNet(_) | Node::Register(_) => {
                self.export_declaration(value, registers_in_order).into()
            }
            _ => {
                self.printer.add_dictionary_entry("sv.namehint", &module.texts[name]);
                self.export_expression(value)
            }
        };
        let result = if let Node::InstanceProbe(..) = node { self.get_net_value(value) } else { result };
        self.printer.add_result(result).print_operation(format, &module.texts[location]);
    }

    /// Returns `value` with the inout type of its width.
    fn get_net_value(&mut self, value: Value) -> PrintedValue {
        PrintedValue {
            ty: self.intern_type(CoreType::Net(IntegerType(self.module.width(value)))),
            ..self.values[value.index()]
        }
    }

    /// Adds the fields of the wire, net or register `value` to the pending operation, and returns its opcode.
    fn export_declaration(&mut self, value: Value, registers_in_order: bool) -> CoreBodyOp {
        let module = self.module;
        let values = &self.values;
        let name = self.get_explicit_name(values[value.index()], module.get_origin(value).name);
        self.printer.add_optional_attribute(self.get_inner_symbol(self.id, value).map(SymbolRef));
        let mut layer = None;
        let mut attributes = Vec::new();
        let mut symbols = Vec::new();
        let mut is_output_port = false;
        for attribute in self.value_attributes.get(&value).into_iter().flatten() {
            match **attribute {
                ValueAttribute::Layer(id) => layer = Some(id),
                ValueAttribute::SvAttribute(text) => attributes.push(&module.texts[text]),
                ValueAttribute::Symbol(symbol) => symbols.push(symbol),
                ValueAttribute::OutputPort => is_output_port = true,
            }
        }
        let opcode = match module.nodes[value] {
            Node::Register(id) => {
                let Register { value: _, clock, next, reset, layer: register_layer, keep: _, keep_declaration } =
                    module.registers[id];
                let get_printed = |operand: Value| values[operand.index()];
                self.printer.add_operands([next, clock].map(get_printed)).add_dictionary_entry("name", &name);
                self.printer.add_optional_attribute(reset.map(|reset| AsyncResetAttr(reset.asynchronous)));
                self.printer
                    .add_operand_list(reset.iter().flat_map(|reset| [reset.signal, reset.value]).map(get_printed));
                self.printer.add_dictionary_entry("fircone.index", &(!registers_in_order).then_some(id));
                self.printer.add_dictionary_entry("fircone.keep_declaration", &keep_declaration);
                layer = register_layer;
                CoreBodyOp::Register
            }
            Node::Wire(source) | Node::KeptWire(source) => {
                self.printer.add_operands([values[source.index()]]).add_optional_attribute(name);
                CoreBodyOp::Wire
            }
            _ => {
                self.printer.add_optional_attribute(name);
                CoreBodyOp::Net
            }
        };
        self.add_layer_attribute(layer).add_dictionary_entry("fircone.attributes", &attributes);
        self.printer
            .add_dictionary_entry("fircone.symbols", &symbols)
            .add_dictionary_entry("fircone.output_port", &is_output_port);
        opcode
    }

    /// Adds the fields of the expression `value` to the pending operation, and returns its assembly format.
    fn export_expression(&mut self, value: Value) -> mlir::AssemblyFormat {
        let module = self.module;
        let node = module.nodes[value];
        let get_printed = |value: Value| self.values[value.index()];
        let opcode = match node {
            Node::Constant(number) => {
                self.printer.add_attribute(&number);
                CoreBodyOp::Constant
            }
            Node::WideConstant(id) => {
                self.printer.add_attribute(&format_args!("{:#x}", module.wide_constants[id].to_big()));
                CoreBodyOp::Constant
            }
            Node::InstanceOutput(..) | Node::ReadData(..) | Node::Intrinsic(_) => {
                self.printer.add_operands([self.results[&node]]);
                CoreBodyOp::Bitcast
            }
            Node::InstanceProbe(instance, probe) => {
                self.export_hierarchical_path(value).add_attribute(&(instance, probe));
                CoreBodyOp::Probe
            }
            Node::ArrayGet(index, elements) => {
                self.export_array_get(index, module.get_list(elements));
                CoreBodyOp::ArrayGet
            }
            Node::ShiftLeft(lhs, amount) | Node::ShiftRight(lhs, amount) | Node::SignedShiftRight(lhs, amount)
                if module.width(lhs) != module.width(amount) =>
            {
                let padding_width = module.width(lhs).checked_sub(module.width(amount));
                node.add_to_printer(&mut self.printer, get_printed).add_attribute(&format_args!("{}", node.mnemonic()));
                if let Some(padding_width) = padding_width {
                    self.printer.add_attribute(&IntegerType(padding_width));
                    CoreBodyOp::NarrowShift
                } else {
                    self.printer.add_attribute(&module.width(lhs));
                    CoreBodyOp::WideShift
                }
            }
            Node::LtlDelay(input, min_count, UNBOUNDED) | Node::LtlRepeat(input, min_count, UNBOUNDED) => {
                self.printer.add_operands([get_printed(input)]).add_attribute(&min_count);
                return node.get_format().expect("a delay or repetition has an assembly format");
            }
            _ => {
                let list = node.get_operand_list().map_or(&[][..], |list| module.get_list(list));
                node.add_to_printer(&mut self.printer, get_printed)
                    .add_operand_list(list.iter().copied().map(get_printed));
                return node.get_format().expect("every remaining node has an assembly format");
            }
        };
        opcode.into()
    }

    /// Adds the fields of an `hw.array_get`. CIRCT leaves an out-of-range index undefined, so the array is padded to a
    /// power of two with its first element.
    fn export_array_get(&mut self, index: Value, elements: &[Value]) {
        let length = elements.len().next_power_of_two();
        let width = self.module.width(elements[0]);
        let padded = (0..length).rev().map(|offset| elements.get(offset).unwrap_or(&elements[0]));
        self.printer.add_operands([self.values[index.index()]]);
        self.printer.add_operand_list(padded.map(|element| self.values[element.index()]));
        self.printer.add_attribute(&format_args!("!hw.array<{length}xi{width}>"));
        self.printer
            .add_dictionary_entry("fircone.length", &(length > elements.len()).then_some(elements.len() as u32));
    }
}
