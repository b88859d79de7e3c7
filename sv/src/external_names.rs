//! Rejects conflicts between external names: those that other Verilog, C code or a build script refers to.
//!
//! The compiler cannot change such a name. Every other name is made unique instead, by a `Namespace`.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::path::{Component, Path, PathBuf};

use cranelift_entity::EntityRef;
use fircone_base::{Code, Diagnostic};
use fircone_hw::external::{ModuleDeclaration, PortDeclaration, ZeroWidthPorts, verify_declarations};
use fircone_hw::{
    AggregateType, Direction, DpiArgument, DpiCall, IntrinsicKind, Module, ModuleId, format_layer_path,
    iter_enclosing_layers,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::macros::{format_case_macro, format_layer_macro};
use crate::namespace::escape_identifier;
use crate::prepare::design::PreparedDesign;
use crate::prepare::module::PreparedModules;
use crate::prepare::module::name_queries::format_probe_macro;
use crate::prepare::output_files::{FileContent, OutputFileTable};

/// Checks the external module names, macros, C functions and file names of the output.
///
/// # Errors
/// Two entities have the same name, or a name cannot be written in Verilog.
pub fn verify_external_names(
    design: &PreparedDesign<'_>,
    prepared_modules: &PreparedModules,
    file_table: &OutputFileTable,
) -> Result<(), Diagnostic> {
    verify_external_identifiers(design)?;
    verify_module_names(design)?;
    verify_function_signatures(design)?;
    verify_probe_paths(design)?;
    verify_probe_macros(design)?;
    verify_layer_macros(design, prepared_modules)?;
    verify_case_macros(design)?;
    verify_bind_file_names(design, file_table)?;
    verify_file_paths(design, file_table)
}

/// Adds to `error` a label on the declaration of `module`, if the input has one.
pub fn label_module(error: Diagnostic, module: &Module) -> Diagnostic {
    match module.declaration {
        Some(span) => error.with_label(span, format!("module `{}`", module.name)),
        None => error,
    }
}

/// Records `owner` under `name` in `owners`. Returns the earlier owner if that is a different one.
fn insert_owner<N: Hash + Eq, T: Copy + PartialEq>(owners: &mut FxHashMap<N, T>, name: N, owner: T) -> Option<T> {
    let earlier = *owners.entry(name).or_insert(owner);
    (earlier != owner).then_some(earlier)
}

fn iter_live_modules<'a>(design: &PreparedDesign<'a>) -> impl Iterator<Item = (ModuleId, &'a Module)> {
    design.source_order.iter().map(|&id| (id, &design.ir.modules[id]))
}

fn iter_dpi_calls(module: &Module) -> impl Iterator<Item = &DpiCall> {
    module.intrinsics.values().filter_map(|intrinsic| match &intrinsic.kind {
        IntrinsicKind::DpiCall(call) => Some(&**call),
        _ => None,
    })
}

/// Checks that an escaped identifier can represent each name that is defined elsewhere, and that no parameter repeats.
fn verify_external_identifiers(design: &PreparedDesign<'_>) -> Result<(), Diagnostic> {
    for (_, module) in iter_live_modules(design) {
        let mut names: Vec<(&str, &str)> = iter_dpi_calls(module).map(|call| ("C function", &*call.function)).collect();
        if let Some(external) = &module.external {
            names.push(("external module", &external.defname));
            names.extend(module.ports.iter().map(|port| ("external port", &module.texts[port.origin.name])));
            let mut parameter_names = FxHashSet::default();
            for (name, _) in &external.parameters {
                if !parameter_names.insert(name) {
                    let message = format!("external module `{}` has two parameters named `{name}`", module.name);
                    return Err(label_module(Diagnostic::new(Code::DuplicateName, message), module)
                        .with_help("remove one of the parameters"));
                }
                names.push(("parameter", name));
            }
        }
        for (kind, name) in names {
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_graphic()) {
                let error = Diagnostic::new(
                    Code::Unsupported,
                    format!("the {kind} name {name:?} is not a legal Verilog identifier"),
                );
                return Err(
                    label_module(error, module).with_help("use printable ASCII characters other than the space")
                );
            }
        }
    }
    Ok(())
}

fn verify_module_names(design: &PreparedDesign<'_>) -> Result<(), Diagnostic> {
    let mut declarations = Vec::new();
    let mut has_clock_gate = false;
    for (id, module) in iter_live_modules(design) {
        has_clock_gate |= module.intrinsics.values().any(|intrinsic| intrinsic.kind == IntrinsicKind::ClockGate);
        if let Some(external) = &module.external {
            declarations.push(ModuleDeclaration {
                description: format!("external module `{}`", module.name),
                verilog_name: &external.defname,
                span: module.declaration,
                external_ports: Some(list_declared_ports(design, id)),
                has_parameters: !external.parameters.is_empty(),
            });
        } else if module.public {
            declarations.push(ModuleDeclaration {
                description: format!("public module `{}`", module.name),
                verilog_name: &module.name,
                span: module.declaration,
                external_ports: None,
                has_parameters: false,
            });
        }
    }
    if has_clock_gate {
        declarations.push(declare_clock_gate(design));
    }
    verify_declarations(&declarations, ZeroWidthPorts::Omitted).into_iter().next().map_or(Ok(()), Err)
}

/// Returns the ports that instances of module `id` connect, where a preserved aggregate is one port.
fn list_declared_ports(design: &PreparedDesign<'_>, id: ModuleId) -> Vec<PortDeclaration> {
    let module = &design.ir.modules[id];
    let port_names = &design.port_names[id.index()];
    let mut ports = Vec::new();
    for declared in &port_names.ports {
        let first = &module.ports[declared.first_port as usize];
        let width = match declared.aggregate_index {
            Some(_) => declared
                .collect_leaves(module)
                .iter()
                .map(|leaf| module.ports[leaf.port].width)
                .fold(0, u32::saturating_add),
            None => first.width,
        };
        let name = port_names.namespace[declared.name].into();
        ports.push(PortDeclaration { name, direction: first.direction, width: Some(width) });
    }
    ports
}

fn declare_clock_gate<'a>(design: &PreparedDesign<'a>) -> ModuleDeclaration<'a> {
    let gate = &design.options.clock_gate;
    let ports = [
        (&gate.input, Direction::Input, Some(1)),
        (&gate.enable, Direction::Input, Some(1)),
        // An external module may leave the test enable unconnected.
        (&gate.test_enable, Direction::Input, None),
        (&gate.output, Direction::Output, Some(1)),
    ];
    let named_ports = ports.into_iter().filter(|(name, ..)| !name.is_empty());
    let declare = |(name, direction, width): (&String, _, _)| PortDeclaration {
        name: escape_identifier(name).into(),
        direction,
        width,
    };
    ModuleDeclaration {
        description: "the clock gate cell".into(),
        verilog_name: &gate.module,
        span: None,
        external_ports: Some(named_ports.map(declare).collect()),
        has_parameters: false,
    }
}

/// Checks that all imports of one C function have one signature, as IEEE 1800, 35.5.4, requires.
fn verify_function_signatures(design: &PreparedDesign<'_>) -> Result<(), Diagnostic> {
    let mut signatures: FxHashMap<&str, (String, &Module)> = FxHashMap::default();
    for (_, module) in iter_live_modules(design) {
        for call in iter_dpi_calls(module) {
            let signature = format_signature(call);
            let (expected, first_caller) = match signatures.entry(&call.function) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert((signature.clone(), module)),
            };
            if signature != *expected {
                let message = format!(
                    "the C function `{}` has the signature `{expected}` in module `{}`, and `{signature}` in module `{}`",
                    call.function, first_caller.name, module.name
                );
                let error = label_module(Diagnostic::new(Code::DuplicateName, message), module);
                return Err(error.with_help("pass the same types in every call, or call two functions"));
            }
        }
    }
    Ok(())
}

/// Returns the argument types of `call`. An array is an open array, so its length is not part of them.
fn format_signature(call: &DpiCall) -> String {
    let format_type = |argument: &DpiArgument| {
        let width = argument.get_element_width();
        let element = match argument.element {
            AggregateType::Bits(_) => format!("i{width}"),
            _ => format!("struct<i{width}>"),
        };
        element + &"[]".repeat(argument.lengths.len())
    };
    let inputs: Vec<String> = call.inputs.iter().map(format_type).collect();
    let output = call.output.as_ref().map(|output| format!(" -> {}", format_type(output)));
    format!("({}){}", inputs.join(", "), output.unwrap_or_default())
}

/// Verifies that each probe path of an external module is a hierarchical name, since it is emitted verbatim.
fn verify_probe_paths(design: &PreparedDesign<'_>) -> Result<(), Diagnostic> {
    let is_path_character = |character: char| character.is_ascii_alphanumeric() || "_$[]".contains(character);
    let is_segment = |segment: &str| {
        segment.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && segment.chars().all(is_path_character)
    };
    for (_, module) in iter_live_modules(design) {
        for (port, path) in module.external.iter().flat_map(|external| &external.probe_paths) {
            if !path.split('.').all(is_segment) {
                let message = format!("expected a hierarchical name as the path of probe `{port}`, found {path:?}");
                let error = label_module(Diagnostic::new(Code::Unsupported, message), module);
                return Err(error.with_help("write identifiers and indices, such as `inner.lanes[0].valid`"));
            }
        }
    }
    Ok(())
}

fn verify_probe_macros(design: &PreparedDesign<'_>) -> Result<(), Diagnostic> {
    let mut owners: FxHashMap<String, (ModuleId, usize)> = FxHashMap::default();
    let get_probe_name = |(id, probe): (ModuleId, usize)| {
        let module = &design.ir.modules[id];
        &module.texts[module.probes[probe].name]
    };
    for (id, module) in iter_live_modules(design).filter(|(_, module)| module.public || module.external.is_some()) {
        for probe in 0..module.probes.len() {
            let name = format_probe_macro(design, id, probe);
            let Some(earlier @ (earlier_id, _)) = owners.insert(name.clone(), (id, probe)) else { continue };
            // External modules with one Verilog name share their macros.
            if earlier_id != id
                && design.get_module_name(earlier_id) == design.get_module_name(id)
                && get_probe_name(earlier) == get_probe_name((id, probe))
            {
                continue;
            }
            let message = format!(
                "probe `{}` of module `{}` and probe `{}` of module `{}` both have the macro `{name}`",
                get_probe_name(earlier),
                design.ir.modules[earlier_id].name,
                get_probe_name((id, probe)),
                module.name
            );
            let error = label_module(Diagnostic::new(Code::DuplicateName, message), module);
            return Err(error.with_help("rename a port: a macro joins the module, port and field names with `_`"));
        }
    }
    Ok(())
}

fn verify_layer_macros(design: &PreparedDesign<'_>, prepared_modules: &PreparedModules) -> Result<(), Diagnostic> {
    let layers = &design.ir.layers;
    let mut is_used = vec![false; layers.len()];
    for prepared in design.source_order.iter().filter_map(|&id| prepared_modules.get_cached(id)) {
        for layer in prepared.occupied_scopes.iter().flat_map(|&scope| iter_enclosing_layers(layers, scope)) {
            is_used[layer.index()] = true;
        }
    }
    let mut owners = FxHashMap::default();
    for layer in layers.keys().filter(|&layer| is_used[layer.index()] && layers[layer].inline) {
        let name = format_layer_macro(layers, layer);
        if let Some(earlier) = insert_owner(&mut owners, name.clone(), layer) {
            let [first, second] = [earlier, layer].map(|layer| format_layer_path(layers, layer, "."));
            let message = format!("the layers `{first}` and `{second}` both have the macro `{name}`");
            return Err(Diagnostic::new(Code::DuplicateName, message).with_help("rename one of the layers"));
        }
    }
    Ok(())
}

fn verify_case_macros(design: &PreparedDesign<'_>) -> Result<(), Diagnostic> {
    let mut owners = FxHashMap::default();
    for (_, module) in iter_live_modules(design) {
        for choice in module.instances.values().filter_map(|instance| instance.choice.as_deref()) {
            for (case, _) in &choice.cases {
                let name = format_case_macro(&choice.option, case);
                let Some((earlier_option, earlier_case)) =
                    insert_owner(&mut owners, name.clone(), (&choice.option, case))
                else {
                    continue;
                };
                let message = format!(
                    "case `{earlier_case}` of option `{earlier_option}` and case `{case}` of option `{}` both have the macro `{name}`",
                    choice.option
                );
                let error = label_module(Diagnostic::new(Code::DuplicateName, message), module);
                return Err(error.with_help("rename one of the options or cases"));
            }
        }
    }
    Ok(())
}

/// Checks the generated and external bind files by name alone, because their `include` lines have no directory.
fn verify_bind_file_names(design: &PreparedDesign<'_>, file_table: &OutputFileTable) -> Result<(), Diagnostic> {
    let mut owners = FxHashMap::default();
    for (&(id, layer), file) in &file_table.bind_files {
        let key = fold_file_name(design, &file.name);
        let Some((earlier_id, earlier_layer)) = insert_owner(&mut owners, key, (id, layer)) else { continue };
        // External modules with one Verilog name share their files.
        if earlier_layer != layer || design.get_module_name(earlier_id) != design.get_module_name(id) {
            let earlier_name = &file_table.bind_files[&(earlier_id, earlier_layer)].name;
            let earlier = (FileContent::Binds(earlier_id, earlier_layer), earlier_name.as_str());
            return Err(report_file_conflict(design, earlier, (FileContent::Binds(id, layer), &file.name)));
        }
    }
    Ok(())
}

fn verify_file_paths(design: &PreparedDesign<'_>, file_table: &OutputFileTable) -> Result<(), Diagnostic> {
    let mut owners = FxHashMap::default();
    for file in file_table.files.iter().filter(|file| design.options.split || !file.in_main_section) {
        let path = fold_file_name(design, &file.info.path);
        let key: PathBuf = Path::new(&path).components().filter(|&part| part != Component::CurDir).collect();
        let file = (file.content, file.info.path.as_str());
        if let Some(earlier) = owners.insert(key, file) {
            return Err(report_file_conflict(design, earlier, file));
        }
    }
    Ok(())
}

/// Returns `name` as a case-insensitive file system compares it. The sections of a single stream are not files.
fn fold_file_name(design: &PreparedDesign<'_>, name: &str) -> String {
    if design.options.split { name.to_lowercase() } else { name.to_owned() }
}

/// Returns the error for two files, each given with its path.
fn report_file_conflict(
    design: &PreparedDesign<'_>,
    (first_content, first_path): (FileContent, &str),
    (second_content, second_path): (FileContent, &str),
) -> Diagnostic {
    let path = if first_path == second_path {
        format!("`{first_path}`")
    } else {
        format!("`{first_path}` and `{second_path}`, which a file system can treat as one file")
    };
    let first = describe_content(design, first_content);
    let second = describe_content(design, second_content);
    let message = format!("{first} and {second} would be written to {path}");
    Diagnostic::new(Code::OutputClash, message)
        .with_help("rename one of them; file names must differ in more than letter case")
}

fn describe_content(design: &PreparedDesign<'_>, content: FileContent) -> String {
    let ir = design.ir;
    match content {
        FileContent::Module(id, _) => format!("module `{}`", ir.modules[id].name),
        FileContent::Memory(index) | FileContent::MemoryLoader(index) => {
            format!("memory module `{}`", design.memories.modules[index].name)
        }
        FileContent::Binds(id, layer) => {
            let path = format_layer_path(&ir.layers, layer, ".");
            format!("the bind file of layer `{path}` in module `{}`", ir.modules[id].name)
        }
        FileContent::ProbeMacros(id) => format!("the probe macros of module `{}`", ir.modules[id].name),
        FileContent::BlackBox(index) => format!("the black box `{}`", ir.black_boxes[index].name),
        FileContent::Header => "the shared header".into(),
    }
}
