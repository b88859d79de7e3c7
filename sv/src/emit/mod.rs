//! Emits the text of each output file from the results of [`crate::prepare`], which it only reads.
//!
//! Names, scopes, wires and `always` blocks are fixed by then. The emitter chooses syntax: parentheses, line breaks,
//! preprocessor guards and the workarounds for individual tools.

mod always_block;
mod array_index;
mod binds;
pub mod black_box;
mod dpi;
mod expression;
mod initial;
mod instance;
mod intrinsic;
mod lint_waiver;
mod memory;
mod module;
mod statement;
mod sva;

use fircone_hw::{Module, ModuleId, StringId, Value};
use rustc_hash::FxHashSet;

use crate::Emitter;
use crate::line_writer::LineWriter;
use crate::options::LoweringOptions;
use crate::prepare::module::layer_sink::{LayerScope, find_bound_layer};
use crate::prepare::module::{ModuleNames, PreparedModule};
use crate::prepare::output_files::{FileContent, OutputFile};

/// Returns the text of `file`, without the definitions of the macros that it uses.
///
/// If `in_stream` is set, every bound layer is enabled, so `SYNTHESIS` excludes them unless the output is for formal
/// tools.
pub fn emit_file(emitter: &Emitter<'_>, file: &OutputFile, in_stream: bool) -> LineWriter {
    let design = &emitter.design;
    let mut out = LineWriter::new(design.options);
    let is_simulation_layer = file.is_layer_only && !design.options.has_formal_flavor();
    let is_simulation_only = in_stream && (is_simulation_layer || matches!(file.content, FileContent::MemoryLoader(_)));
    if is_simulation_only {
        out.begin_simulation_only();
    }
    match file.content {
        FileContent::Module(id, bound_layer) => emitter.modules.with_module(design, id, |prepared| {
            ModuleEmitter {
                emitter,
                lowering: &design.options.lowering,
                id,
                module: &design.ir.modules[id],
                prepared,
                names: &prepared.names,
                bound_layer,
                properties: FxHashSet::default(),
                out: &mut out,
            }
            .emit_module();
        }),
        FileContent::Memory(index) => memory::emit_memory_module(&mut out, design, &design.memories.modules[index]),
        FileContent::MemoryLoader(index) => {
            memory::emit_memory_loader(&mut out, design, &design.memories.modules[index])
        }
        FileContent::Binds(id, layer) => binds::emit_bind_file(&mut out, emitter, id, layer),
        FileContent::ProbeMacros(id) => binds::emit_probe_macros(&mut out, emitter, id),
        FileContent::BlackBox(index) if in_stream => emitter.includes.emit_stream_section(&mut out, index),
        FileContent::BlackBox(index) => black_box::emit_verbatim_text(&mut out, &design.ir.black_boxes[index].text),
        FileContent::Header => {}
    }
    if is_simulation_only {
        out.write_endif();
    }
    out
}

/// Emits one Verilog module: an HW module, or the part of it that is in one bound layer.
struct ModuleEmitter<'a> {
    emitter: &'a Emitter<'a>,
    lowering: &'a LoweringOptions,
    id: ModuleId,
    module: &'a Module,
    prepared: &'a PreparedModule,
    names: &'a ModuleNames,
    /// The bound layer being emitted, or `None` for the module itself.
    bound_layer: LayerScope,
    /// The temporal values that were declared as properties rather than sequences.
    properties: FxHashSet<Value>,
    out: &'a mut LineWriter,
}

impl<'a> ModuleEmitter<'a> {
    fn get_name(&self, name: StringId) -> &'a str {
        &self.names.texts[name]
    }

    fn get_location(&self, value: Value) -> &'a str {
        &self.module.texts[self.module.get_origin(value).location]
    }

    /// Emits the hierarchical prefix through which the current Verilog module refers to a name in `scope`.
    fn emit_scope_prefix(&mut self, scope: LayerScope) {
        if scope.is_none() && self.bound_layer.is_none() {
            return;
        }
        let declaring_layer = find_bound_layer(&self.emitter.design.ir.layers, scope);
        if declaring_layer == self.bound_layer {
            return;
        }
        if self.bound_layer.is_some() {
            self.out.write_str(self.emitter.design.get_module_name(self.id)).write_str(".");
        }
        if let Some(layer) = declaring_layer {
            self.out.write_str(self.names.get_layer_instance_name(layer)).write_str(".");
        }
    }
}
