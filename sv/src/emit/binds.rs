//! Emits the ABI files that contain no module: the `bind` statements of layers, and the macros for probes.

use fircone_hw::{LayerId, ModuleId, iter_enclosing_layers};

use crate::Emitter;
use crate::line_writer::{LineWriter, emit_line};
use crate::macros::format_layer_macro;
use crate::prepare::module::name_queries::{format_probe_macro, format_probe_path};

/// Emits the bind file of `layer` in module `id`.
///
/// The file includes another only if that file's guard is undefined, so files listed in order need no include path.
pub fn emit_bind_file(out: &mut LineWriter, emitter: &Emitter<'_>, id: ModuleId, layer: LayerId) {
    let ir = emitter.design.ir;
    let file_table = &emitter.file_table;
    let guard = &file_table.bind_files[&(id, layer)].guard;
    emit_line!(out, "`ifndef {guard}");
    emit_line!(out, "`define {guard}");
    let mut enclosing_keys = iter_enclosing_layers(&ir.layers, Some(layer)).skip(1).map(|outer| (id, outer));
    let parent = enclosing_keys.find(|key| file_table.bind_files.contains_key(key));
    let children = file_table.bind_files[&(id, layer)].included_children.iter().map(|&child| (child, layer));
    for file in parent.into_iter().chain(children).map(|key| &file_table.bind_files[&key]) {
        if file.is_guard_ambiguous {
            emit_line!(out, "`include \"{}\"", file.name);
        } else {
            emit_line!(out, "`ifndef {}", file.guard);
            emit_line!(out, "  `include \"{}\"", file.name).write_endif();
        }
    }
    if let Some((name, prepared)) = file_table.layer_modules.get(&(id, layer)).zip(emitter.modules.get_cached(id)) {
        // The declarations of an enclosing inline layer exist only while that layer is enabled.
        let inline_layers = || iter_enclosing_layers(&ir.layers, Some(layer)).filter(|&outer| ir.layers[outer].inline);
        for outer in inline_layers() {
            emit_line!(out, "`ifdef {}", format_layer_macro(&ir.layers, outer));
        }
        emit_line!(
            out,
            "bind {} {name} {} ();",
            emitter.design.get_module_name(id),
            prepared.names.get_layer_instance_name(layer)
        );
        for _ in inline_layers() {
            out.write_endif();
        }
    }
    out.write_endif();
}

/// Emits a macro with the hierarchical path of each probe of module `id`.
pub fn emit_probe_macros(out: &mut LineWriter, emitter: &Emitter<'_>, id: ModuleId) {
    for probe in 0..emitter.design.ir.modules[id].probes.len() {
        let path = format_probe_path(&emitter.design, &emitter.modules, id, probe);
        emit_line!(out, "`define {} {path}", format_probe_macro(&emitter.design, id, probe));
    }
}
