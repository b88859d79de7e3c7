//! Exports declarations, and the inner symbols that `rwprobe` refers to.

use cranelift_entity::EntityRef;
use fircone_base::StringId;
use fircone_base::mlir::{AttributeKey, OpPrinter, Print, PrintedValue, SymbolRef, is_bare_identifier};

use super::module::{ExportedValue, FirrtlModuleExporter, PORT_HANDLE_INDEX, print_domain_names};
use crate::ir::{Memory, OpId, OpKind, Type};
use crate::mlir::op_formats::{BodyOpcode, MemoryPortKindAttr, ReadUnderWriteAttr};

impl FirrtlModuleExporter<'_> {
    /// Prints the declaration `op` from the operands and attributes added to the printer, and returns its result.
    pub fn emit_declaration(&mut self, op: OpId, opcode: BodyOpcode, ty: Type) -> ExportedValue {
        let name = self.module.get_name(op);
        let location = self.get_location(op);
        let value = self.create_value(&[name], ty);
        let symbols = self.format_inner_symbols(op);
        self.printer
            .add_attribute_with(|out| out.extend(symbols))
            .add_dictionary_entry("name", if is_bare_identifier(name) { "" } else { name });
        self.printer.add_result(value.printed).print_operation(opcode, location);
        value
    }

    /// Returns the inner symbol of the `rwprobe` target `target`, and its field ID within its declaration.
    pub fn get_inner_symbol(&self, target: OpId) -> (SymbolRef, u64) {
        let (root, _) = self.module.get_root_op(target);
        let field_id = self
            .declarations
            .get_field_id(self.module.get_type(root), self.iter_access_steps(target).map(|step| step.0));
        (SymbolRef(format!("{}.{field_id}", self.module.get_name(root))), field_id)
    }

    /// Returns the inner symbol attribute of `declaration`, or `None` if it contains no `rwprobe` target.
    pub fn format_inner_symbols(&self, declaration: OpId) -> Option<String> {
        let mut symbols: Vec<_> =
            self.dependents.get(&declaration)?.iter().map(|&target| self.get_inner_symbol(target)).collect();
        symbols.sort_by_key(|symbol| symbol.1);
        symbols.dedup_by_key(|symbol| symbol.1);
        let mut printer = OpPrinter::default();
        printer.print_delimited_list(["[", "]"], symbols, |printer, (name, field_id)| {
            printer
                .write_str("<")
                .print_attribute(&name)
                .write_str(",")
                .print_attribute(&field_id)
                .write_str(",public>");
        });
        Some(printer.text)
    }

    /// Adds one result per port of the instance or `mem` `op` to the next operation.
    ///
    /// Returns the multi-result value that represents `op`, and the results.
    fn add_port_results(&mut self, op: OpId) -> (ExportedValue, Vec<PrintedValue>) {
        let name = self.module.get_name(op);
        let ty = self.module.get_type(op);
        let aggregate = ExportedValue {
            printed: PrintedValue { name: self.printer.add_string(|out| out.push('%')), ty: StringId::EMPTY },
            ty,
            is_multi_result: true,
        };
        let mut ports = Vec::new();
        for (index, (port, field)) in (0..).zip(self.types.get_fields(ty).into_iter().flatten()) {
            let value = self.create_value(&[name, port], field.ty);
            self.subfield_cache.insert((aggregate.printed.name, index), value);
            self.printer.add_result(value.printed);
            ports.push(value.printed);
        }
        (aggregate, ports)
    }

    pub fn export_instance(&mut self, op: OpId, index: u32) -> ExportedValue {
        let declarations = self.declarations;
        let instance = &self.module.body.instances[index as usize];
        let (aggregate, ports) = self.add_port_results(op);
        let location = self.get_location(op);
        self.add_layers_attribute("layers", &declarations[instance.module].enabled_layers);
        self.printer
            .add_attribute(&AttributeKey(self.module.get_name(op)))
            .add_attribute(&SymbolRef(declarations.get_module_name(instance.module)));
        match &instance.choice {
            None => self.printer.begin_operation(BodyOpcode::Instance),
            Some(choice) => self
                .printer
                .add_attribute(&SymbolRef(&choice.option))
                .begin_operation(BodyOpcode::InstanceChoice)
                .print_delimited_list([" { ", " } "], &choice.cases, |printer, case| {
                    printer
                        .print_attribute(&SymbolRef(&case.0))
                        .write_str(" -> ")
                        .print_attribute(&SymbolRef(declarations.get_module_name(case.1)));
                }),
        };
        self.printer.print_delimited_list(
            ["(", ")"],
            self.types.get_fields(aggregate.ty).into_iter().flatten().zip(ports).enumerate(),
            |printer, (index, ((name, field), port))| {
                printer
                    .write_str(if field.is_flipped { "in " } else { "out " })
                    .print_attribute(&AttributeKey(name))
                    .write_str(": ")
                    .write_pooled_str(port.ty);
                print_domain_names(printer, &self.modules[instance.module], OpId::new(index));
            },
        );
        self.printer.print_location(location).write_str("\n");
        aggregate
    }

    /// Prints `memory` as a `firrtl.mem`, or as a CHIRRTL memory if it is a `cmem` or `smem`.
    pub fn export_memory(&mut self, op: OpId, memory: &Memory) -> ExportedValue {
        let module = self.module;
        let name = self.module.get_name(op);
        let location = self.get_location(op);
        self.printer.add_attribute(&ReadUnderWriteAttr(memory.read_under_write));
        if memory.port_kinds.is_some()
            && let Some(ports) = self.types.get_fields(module.get_type(op))
            && !ports.is_empty()
        {
            self.printer
                .add_dictionary_entry("depth", &memory.depth)
                .add_dictionary_entry("name", name)
                .add_dictionary_entry("portNames", &ports.keys().map(|name| &**name).collect::<Vec<_>>());
            self.printer.add_dictionary_entry("readLatency", &format_args!("{} : i32", memory.read_latency));
            self.printer.add_dictionary_entry("writeLatency", &format_args!("{} : i32", memory.write_latency));
            let (value, _) = self.add_port_results(op);
            self.printer.print_operation(BodyOpcode::Memory, location);
            return value;
        }
        let mut value = self.create_value(&[name], memory.element_type);
        value.printed.ty = self.printer.add_string(|out| {
            let mut element = String::new();
            self.declarations.print_mlir_type(memory.element_type, &mut element);
            format_args!("!chirrtl.cmemory<{}, {}>", element.trim_start_matches("!firrtl."), memory.depth).print(out);
        });
        let opcode =
            if memory.read_latency == 0 { BodyOpcode::CombinationalMemory } else { BodyOpcode::SequentialMemory };
        self.printer
            .add_dictionary_entry("name", if is_bare_identifier(name) { "" } else { name })
            .add_result(value.printed)
            .print_operation(opcode, location);
        // An `mport` is declared next to its memory, since it may be used outside the block that contains it.
        for port in self.dependents.remove(&op).into_iter().flatten() {
            let OpKind::MemoryPort(index) = module.get_op_kind(port) else { continue };
            let data = self.create_value(&[module.get_name(port)], memory.element_type);
            let ty = self.printer.add_string(|out| out.push_str("!chirrtl.cmemoryport"));
            let handle = self.printer.create_numbered_value("%", ty);
            self.values[port.index()] = data;
            self.subfield_cache
                .insert((data.printed.name, PORT_HANDLE_INDEX), ExportedValue { printed: handle, ..data });
            self.printer
                .add_result(data.printed)
                .add_result(handle)
                .add_operands([value.printed])
                .add_dictionary_entry("name", module.get_name(port));
            self.printer
                .add_attribute(&MemoryPortKindAttr(module.body.memory_ports[index as usize].declared_kind))
                .print_operation(BodyOpcode::MemoryPort, "");
        }
        value
    }
}
