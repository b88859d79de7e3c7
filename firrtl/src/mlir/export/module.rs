//! The state of the export of one module, and the export of its header.

use cranelift_entity::{EntityRef, PrimaryMap};
use fircone_base::mlir::{AttributeKey, OpPrinter, Print, PrintedValue, SymbolRef, is_bare_identifier};
use fircone_base::{ModuleId, StringId};
use fircone_hw::mlir::ParameterList;
use fircone_hw::{ExternalModule, LayerId};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::TypeAliasSet;
use crate::ir::{Circuit, CircuitDeclarations, Module, ModuleKind, OpId, OpKind, Type, TypeTable};
use crate::mlir::op_formats::CircuitOpcode;

/// An SSA value in the exported text.
#[derive(Clone, Copy)]
pub struct ExportedValue {
    pub printed: PrintedValue,
    /// The type that CIRCT infers for the value, which is `const` wherever possible.
    pub ty: Type,
    /// Whether this is an instance or a `mem`, which MLIR represents only as one result per port.
    pub is_multi_result: bool,
}

impl ExportedValue {
    /// The placeholder for an operation that has no result or has not been printed yet.
    pub const NONE: ExportedValue = ExportedValue {
        printed: PrintedValue { name: StringId::EMPTY, ty: StringId::EMPTY },
        ty: Type::UNIT,
        is_multi_result: false,
    };
}

/// The index under which `subfield_cache` holds the `!chirrtl.cmemoryport` result that belongs to an `mport`'s data.
pub const PORT_HANDLE_INDEX: u32 = u32::MAX;

/// A region whose closing brace has not been printed yet.
pub struct ExportedRegion {
    /// The operation that opened the region.
    pub op: OpId,
    /// The length of the subfield cache at the start of the region.
    pub cache_checkpoint: usize,
}

/// Returns the `mport`s of each memory of `module`, and the `rwprobe` targets within each of its declarations.
fn collect_dependents(types: &TypeTable, module: &Module) -> FxHashMap<OpId, Vec<OpId>> {
    let body = &module.body;
    let mut dependents: FxHashMap<OpId, Vec<OpId>> = FxHashMap::default();
    if body.memory_ports.is_empty() && body.rwprobe_targets.is_empty() {
        return dependents;
    }
    for (id, op) in &body.ops {
        match op.kind {
            OpKind::MemoryPort(index) => {
                dependents.entry(body.memory_ports[index as usize].memory).or_default().push(id);
            }
            OpKind::Probe(target) if types.as_probe(op.ty).is_some_and(|(_, is_forceable, _)| is_forceable) => {
                dependents.entry(module.get_root_op(target).0).or_default().push(target);
            }
            _ => {}
        }
    }
    dependents
}

/// Prints the names of the domains of `port` of `module`, if it has any.
pub fn print_domain_names(printer: &mut OpPrinter, module: &Module, port: OpId) {
    let domains = module.get_domain_associations(port);
    if !domains.is_empty() {
        printer.print_delimited_list([" domains [", "]"], domains, |printer, &domain| {
            printer.print_attribute(&AttributeKey(module.get_name(domain)));
        });
    }
}

/// Prints one module as MLIR.
pub struct FirrtlModuleExporter<'a> {
    pub declarations: &'a CircuitDeclarations,
    pub types: &'a TypeTable,
    pub modules: &'a PrimaryMap<ModuleId, Module>,
    type_aliases: &'a TypeAliasSet,
    pub module_id: ModuleId,
    pub module: &'a Module,
    pub printer: OpPrinter,
    /// The result of each operation, indexed by [`OpId`].
    pub values: Vec<ExportedValue>,
    type_strings: FxHashMap<Type, StringId>,
    /// The subfield values in scope, keyed by the name of the parent value and the field or element index.
    pub subfield_cache: IndexMap<(StringId, u32), ExportedValue, FxBuildHasher>,
    /// The stack of open regions.
    pub open_regions: Vec<ExportedRegion>,
    /// The `mport`s of each memory, and the `rwprobe` targets within each declaration.
    pub dependents: FxHashMap<OpId, Vec<OpId>>,
}

impl<'a> FirrtlModuleExporter<'a> {
    pub fn new(circuit: &'a Circuit, type_aliases: &'a TypeAliasSet, module_id: ModuleId) -> FirrtlModuleExporter<'a> {
        let declarations = &circuit.declarations;
        let module = &circuit.modules[module_id];
        FirrtlModuleExporter {
            declarations,
            types: &declarations.types,
            modules: &circuit.modules,
            type_aliases,
            module_id,
            module,
            printer: OpPrinter::new(1),
            values: vec![ExportedValue::NONE; module.body.ops.len()],
            type_strings: FxHashMap::default(),
            subfield_cache: IndexMap::default(),
            open_regions: Vec::new(),
            dependents: collect_dependents(&declarations.types, module),
        }
    }

    /// Returns the MLIR text of the module.
    pub fn export_module(mut self) -> String {
        let module = self.module;
        if self.export_header() {
            self.printer.text.reserve(module.body.ops.len() * 64);
            self.printer.open_region();
            for op in module.body.ops.keys().skip(module.iter_ports().count()) {
                self.export_op(op);
            }
            self.printer.close_region();
        }
        self.printer.print_location(&module.strings[module.location]).write_str("\n");
        self.printer.text
    }

    /// Returns the pooled text of `ty`, which is its alias if it has one.
    pub fn intern_type_string(&mut self, ty: Type) -> StringId {
        let print_type = |out: &mut String| match self.type_aliases.get_index_of(&ty) {
            Some(alias_index) => format_args!("!t{alias_index}").print(out),
            None => self.declarations.print_mlir_type(ty, out),
        };
        *self.type_strings.entry(ty).or_insert_with(|| self.printer.add_string(print_type))
    }

    /// Creates a value of type `ty`, named after `name_parts` if all are bare identifiers, and numbered otherwise.
    pub fn create_value(&mut self, name_parts: &[&str], ty: Type) -> ExportedValue {
        let type_string = self.intern_type_string(ty);
        let is_named = !name_parts.is_empty() && name_parts.iter().all(|part| is_bare_identifier(part));
        ExportedValue {
            printed: if is_named {
                self.printer.create_named_value(name_parts, type_string)
            } else {
                self.printer.create_numbered_value("%", type_string)
            },
            ty,
            is_multi_result: false,
        }
    }

    /// Prints an operation from the operands and attributes added to the printer, and returns its result of type `ty`.
    pub fn emit_expression(
        &mut self,
        format: impl Into<fircone_base::mlir::AssemblyFormat>,
        ty: Type,
    ) -> ExportedValue {
        let value = self.create_value(&[], ty);
        self.printer.add_result(value.printed).print_operation(format, "");
        value
    }

    /// Returns the locator of the statement that contains `op`.
    pub fn get_location(&self, op: OpId) -> &'a str {
        &self.module.strings[self.module.get_statement_info(op).location]
    }

    /// Prints the name, ports and attributes of the module. Returns `true` if a body follows.
    fn export_header(&mut self) -> bool {
        let module = self.module;
        let declarations = self.declarations;
        let signature = &declarations[self.module_id];
        let (opcode, parameters) = match &signature.kind {
            ModuleKind::Module => (CircuitOpcode::Module, &[][..]),
            ModuleKind::External(external, _) => (CircuitOpcode::ExternalModule, &external.parameters[..]),
            ModuleKind::Intrinsic(_, parameters) => (CircuitOpcode::IntrinsicModule, &parameters[..]),
            ModuleKind::Class => (CircuitOpcode::Class, &[][..]),
            ModuleKind::ExternalClass => (CircuitOpcode::ExternalClass, &[][..]),
        };
        let has_body = matches!(opcode, CircuitOpcode::Module | CircuitOpcode::Class);
        self.printer.add_optional_attribute(if signature.is_public { None } else { Some(format_args!("private")) });
        self.printer
            .add_attribute(&SymbolRef(declarations.get_module_name(self.module_id)))
            .begin_operation(opcode)
            .print_attribute(&ParameterList(parameters))
            .write_str("(");
        // A port may be associated with a later port.
        for port in module.iter_ports() {
            self.values[port.index()] = self.create_value(&[module.get_name(port)], module.get_type(port));
        }
        for port in module.iter_ports() {
            self.export_port(port, has_body);
        }
        if has_body && !module.iter_ports().all(|port| is_bare_identifier(module.get_name(port))) {
            self.printer.add_dictionary_entry(
                "portNames",
                &module.iter_ports().map(|port| module.get_name(port)).collect::<Vec<_>>(),
            );
        }
        if opcode == CircuitOpcode::ExternalModule || (opcode == CircuitOpcode::Module && signature.is_public) {
            self.printer.add_dictionary_entry("convention", &format_args!("#firrtl<convention scalarized>"));
        }
        match &signature.kind {
            ModuleKind::External(
                ExternalModule { defname, parameters: _, known_layers, probe_paths },
                requirements,
            ) => {
                self.add_layers_attribute("knownLayers", known_layers).add_dictionary_entry("defname", defname);
                self.printer.add_dictionary_entry("externalRequirements", requirements);
                self.printer.add_dictionary_entry("fircone.probe_paths", &Vec::from_iter(probe_paths));
            }
            ModuleKind::Intrinsic(name, _) => {
                self.printer.add_dictionary_entry("intrinsic", name);
            }
            _ => {}
        }
        self.add_layers_attribute("layers", &signature.enabled_layers).write_str(")").print_dictionary(" attributes ");
        has_body
    }

    /// Prints `port`, as a block argument if the module `has_body`, and otherwise by name.
    fn export_port(&mut self, port: OpId, has_body: bool) {
        let module = self.module;
        let name = module.get_name(port);
        let is_input = module.get_op_kind(port) == OpKind::Port { is_input: true };
        let value = self.values[port.index()];
        if port.index() > 0 {
            self.printer.write_str(", ");
        }
        self.printer.write_str(if is_input { "in " } else { "out " });
        if has_body {
            self.printer.write_pooled_str(value.printed.name);
        } else {
            self.printer.print_attribute(&AttributeKey(name));
        }
        self.printer.write_str(": ").write_pooled_str(value.printed.ty);
        if let Some(symbols) = self.format_inner_symbols(port) {
            self.printer.write_str(" sym ").write_str(&symbols);
        }
        let domains = module.get_domain_associations(port);
        if !has_body {
            print_domain_names(&mut self.printer, module, port);
        } else if !domains.is_empty() {
            self.printer.print_delimited_list([" domains [", "]"], domains, |printer, domain| {
                printer.write_pooled_str(self.values[domain.index()].printed.name);
            });
        }
        self.printer.print_location(&module.strings[module.get_statement_info(port).location]);
    }

    /// Adds the paths of `layers` to the attribute dictionary under `key`.
    pub fn add_layers_attribute(&mut self, key: &str, layers: &[LayerId]) -> &mut OpPrinter {
        self.printer.add_dictionary_entry(
            key,
            &layers.iter().map(|&layer| self.declarations.get_layer_path(layer)).collect::<Vec<_>>(),
        )
    }
}
