//! Exports a circuit as MLIR text. Modules are printed in parallel.
//!
//! Each large type is printed once, as an alias. Only statements have a location, which also applies to the expressions
//! that precede them.

mod connect;
mod declaration;
mod expression;
mod module;
mod statement;

use cranelift_entity::EntityRef;
use fircone_base::mlir::{OpPrinter, SymbolRef};
use fircone_base::{ModuleId, map_parallel_ordered};
use fircone_hw::LayerId;
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use self::module::FirrtlModuleExporter;
use super::annotations::JsonAttr;
use super::op_formats::{
    CircuitOpcode, DomainFieldAttr, LayerConventionAttr, OutputDirectoryAttr, TestParametersAttr, UnparsedType,
};
use crate::ir::{Circuit, CircuitDeclarations, Module, OpKind, PropertyType, RecursiveTypeProperties, Type, TypeData};

/// The types that have an alias. The alias of the type at index `n` is `!tn`.
type TypeAliasSet = IndexSet<Type, FxBuildHasher>;

/// Prints `circuit` and its `annotations` as MLIR, and passes the text to `sink` in chunks.
///
/// # Errors
/// Returns the first error of `sink`.
pub fn export_circuit<E: Send>(
    circuit: &Circuit,
    annotations: &[serde_json::Value],
    mut sink: impl FnMut(&str) -> Result<(), E> + Send,
) -> Result<(), E> {
    let declarations = &circuit.declarations;
    let modules = circuit.modules.values().as_slice();
    let module_aliases: Vec<TypeAliasSet> =
        modules.par_iter().map(|module| collect_aliased_types(declarations, module)).collect();
    let aliases: TypeAliasSet = module_aliases.into_iter().flatten().collect();
    let print_alias_batch = |batch: usize| {
        let mut printer = OpPrinter::default();
        for (alias_index, &ty) in (0u32..).zip(&aliases).skip(batch * ALIASES_PER_BATCH).take(ALIASES_PER_BATCH) {
            printer.write_str("!t").print_attribute(&alias_index).write_str(" = ");
            declarations.print_mlir_type(ty, &mut printer.text);
            printer.write_str("\n");
        }
        printer.text
    };
    map_parallel_ordered(aliases.len().div_ceil(ALIASES_PER_BATCH), print_alias_batch, |text| sink(&text))?;

    let mut printer = OpPrinter::default();
    let mut annotation_list = OpPrinter::default();
    annotation_list.print_delimited_list(["[", "\n]"], annotations, |printer, annotation| {
        printer.write_str("\n  ").print_attribute(&JsonAttr(annotation));
    });
    printer.add_dictionary_entry("fircone.version", &declarations.version);
    if !annotations.is_empty() {
        printer.add_dictionary_entry("rawAnnotations", &format_args!("{}", annotation_list.text));
    }
    printer.write_str("firrtl.circuit ").print_attribute(&circuit.name).print_dictionary(" attributes ").open_region();
    export_declarations(declarations, &mut printer);
    sink(&std::mem::take(&mut printer.text))?;
    map_parallel_ordered(
        modules.len(),
        |index| FirrtlModuleExporter::new(circuit, &aliases, ModuleId::new(index)).export_module(),
        |text| sink(&text),
    )?;
    for test in &circuit.tests {
        printer
            .add_attribute(&SymbolRef(&test.name))
            .add_attribute(&SymbolRef(declarations.get_module_name(test.module)));
        printer.add_attribute(&TestParametersAttr(&test.parameters));
        printer.print_operation(if test.is_formal { CircuitOpcode::Formal } else { CircuitOpcode::Simulation }, "");
    }
    sink(&printer.close_region().print_location(&circuit.location).write_str("\n").text)
}

/// The number of alias definitions that one parallel task prints.
const ALIASES_PER_BATCH: usize = 256;

/// The maximum number of enumeration variants or class ports in a type that is printed without an alias.
const MAX_INLINE_MEMBERS: usize = 16;

/// Returns the types in `module` that get an alias, in post-order: those that contain a bundle, a large enumeration or
/// a large class.
fn collect_aliased_types(declarations: &CircuitDeclarations, module: &Module) -> TypeAliasSet {
    /// Adds the large subtypes of `ty` to `aliases`, and `ty` too if `can_alias` is set. Returns `true` if `ty` is large.
    fn visit_type(declarations: &CircuitDeclarations, ty: Type, can_alias: bool, aliases: &mut TypeAliasSet) -> bool {
        let types = &declarations.types;
        let is_large = match types.get_type_data(ty) {
            None => false,
            Some(_) if aliases.contains(&ty) => return true,
            Some(TypeData::Bundle(fields)) => {
                for field in fields.values() {
                    visit_type(declarations, field.ty, true, aliases);
                }
                true
            }
            Some(&(TypeData::Vector { element: inner, .. } | TypeData::Probe { target: inner, .. })) => visit_type(
                declarations,
                inner,
                !types.get_recursive_properties(ty).has_any(RecursiveTypeProperties::PROBE),
                aliases,
            ),
            Some(TypeData::Enum(variants)) => variants.len() > MAX_INLINE_MEMBERS,
            Some(&TypeData::Property(PropertyType::Object(class))) => {
                types.get_fields(declarations[class].ports_type).is_some_and(|ports| ports.len() > MAX_INLINE_MEMBERS)
            }
            Some(_) => false,
        };
        is_large && (!can_alias || aliases.insert(ty))
    }
    let mut aliases = TypeAliasSet::default();
    for op in module.body.ops.values() {
        if op.ty.ground_kind().is_some() || matches!(op.kind, OpKind::StaticAccess { .. }) {
            continue;
        }
        let is_multi_result = match op.kind {
            OpKind::Memory(index) => module.body.memories[index as usize].port_kinds.is_some(),
            kind => matches!(kind, OpKind::Instance(_)),
        };
        visit_type(declarations, op.ty, !is_multi_result, &mut aliases);
    }
    aliases
}

/// Prints the layers, instance choice options and domain kinds of a circuit.
fn export_declarations(declarations: &CircuitDeclarations, printer: &mut OpPrinter) {
    let mut open_layers: Vec<LayerId> = Vec::new();
    for (id, layer) in &declarations.layers {
        while open_layers.pop_if(|outer| Some(*outer) != layer.parent).is_some() {
            printer.close_region().write_str("\n");
        }
        printer
            .add_attribute(&SymbolRef(&layer.name))
            .add_attribute(&LayerConventionAttr(layer.inline))
            .begin_operation(CircuitOpcode::Layer);
        printer.add_dictionary_entry(
            "output_file",
            &layer.directory.as_ref().map(|path| OutputDirectoryAttr(format!("{path}/"))),
        );
        printer.print_dictionary(" attributes ").open_region();
        open_layers.push(id);
    }
    for _ in open_layers {
        printer.close_region().write_str("\n");
    }
    for (name, cases) in &declarations.choice_options {
        printer.add_attribute(&SymbolRef(name)).begin_operation(CircuitOpcode::Option).open_region();
        for case in cases {
            printer.add_attribute(&SymbolRef(case)).print_operation(CircuitOpcode::OptionCase, "");
        }

        printer.close_region().write_str("\n");
    }
    for (name, fields) in &declarations.domain_kinds {
        let to_field_attr = |(name, &ty): (&String, _)| {
            let mut text = String::new();
            declarations.print_mlir_type(ty, &mut text);
            DomainFieldAttr(name.clone(), UnparsedType(text))
        };
        printer.add_attribute(&SymbolRef(name)).add_attribute(&fields.iter().map(to_field_attr).collect::<Vec<_>>());
        printer.print_operation(CircuitOpcode::Domain, "");
    }
}
