//! Emits Fircone's HW IR as SystemVerilog.
//!
//! This crate is independent of FIRRTL and the file system. [`Emitter::new`] computes what must be known across
//! modules, such as names and files. The text of a file is generated only when it is passed to the caller.
//!
//! Data flows from `prepare::design` (across modules) through `prepare::module` (within one module) and
//! `prepare::output_files` to `emit`.

mod emit;
mod external_names;
mod forced_names;
mod line_writer;
mod macros;
mod namespace;
mod nested_binds;
mod options;
mod prepare;

use fircone_base::{Diagnostic, map_parallel_ordered};
use fircone_hw::{Design, InstanceId, ModuleId, ReadUnderWrite, Signal};
use rayon::prelude::*;

use emit::black_box::IncludeTable;
use macros::MacroSet;
use namespace::Namespace;
pub use options::*;
use prepare::design::PreparedDesign;
pub use prepare::design::memory_modules::MacroInstance;
use prepare::module::PreparedModules;
use prepare::output_files::{FileContent, OutputFileTable};

/// One file of the output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInfo {
    /// The path, relative to the output directory unless an annotation specified an absolute directory.
    pub path: String,
    /// The kind of content.
    pub kind: FileKind,
}

/// The kind of content of a [`FileInfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// One module of the design, of a bound layer or of a memory. These files belong in `filelist.f`.
    Module,
    /// The `bind` statements of a layer.
    Binds,
    /// The macros for the probes of a public module.
    ProbeMacros,
    /// The module that loads a memory, with its `bind` statement.
    MemoryLoader,
    /// The source of external modules.
    BlackBox,
    /// The header that every module's file includes.
    Header,
}

/// An instance in the Verilog that is outside every bound layer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChildInstance {
    /// The instance's name.
    pub instance: String,
    /// The name of the instantiated module.
    pub module: String,
    /// The kind of the instantiated module.
    pub kind: ChildInstanceKind,
}

/// The kind of module that a [`ChildInstance`] instantiates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChildInstanceKind {
    /// A module of the design, which may be external.
    Module(ModuleId),
    /// A module without instances: a memory or a clock gate.
    Leaf,
    /// The wrapper of a replaced memory, with its only child.
    ReplacedMemory(MacroInstance),
}

/// An external module, such as an SRAM macro, that replaces a sequential memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct ReplacedMemory {
    /// The module's name, which ends in `_ext`.
    pub name: String,
    pub depth: u64,
    pub width: u32,
    /// The number of data bits per mask bit, if there are two or more mask bits.
    pub mask_granularity: Option<u32>,
    pub read_port_count: u32,
    pub write_port_count: u32,
    pub read_write_port_count: u32,
    pub read_under_write: ReadUnderWrite,
    pub conventions: fircone_hw::MacroConventions,
}

/// Emits an HW design in canonical form as SystemVerilog.
pub struct Emitter<'a> {
    design: PreparedDesign<'a>,
    modules: PreparedModules,
    file_table: OutputFileTable,
    includes: IncludeTable<'a>,
}

impl<'a> Emitter<'a> {
    /// Computes the module and port names, the memory modules and the output files of `design`.
    ///
    /// # Errors
    /// Returns an error if a construct cannot be expressed in Verilog, or if two external names conflict.
    pub fn new(ir: &'a Design, options: &'a EmitOptions) -> Result<Emitter<'a>, Diagnostic> {
        let mut module_names = Namespace::new(options.lowering.case_insensitive_keywords);
        let design = PreparedDesign::new(ir, options, &mut module_names)?;
        let prepared_modules = PreparedModules::new(&design);
        let file_table = OutputFileTable::new(&design, &prepared_modules, &mut module_names);
        nested_binds::verify_bind_nesting(&design, &prepared_modules)?;
        external_names::verify_external_names(&design, &prepared_modules, &file_table)?;
        forced_names::verify_forced_names(&design, &prepared_modules)?;
        Ok(Emitter { design, modules: prepared_modules, file_table, includes: IncludeTable::new(&ir.black_boxes) })
    }

    /// Passes the single-file output to `sink` in order, in chunks. Files are emitted in parallel, a few at a time.
    ///
    /// A caller may append its own files, each after a [`format_file_separator`] line.
    pub fn emit_stream<E: Send>(&self, mut sink: impl FnMut(&str) -> Result<(), E> + Send) -> Result<(), E> {
        sink(self.get_version_comment())?;
        let mut defined_macros = MacroSet::empty();
        let mut preamble = String::new();
        let files = &self.file_table.files;
        let emit_indexed_file = |index: usize| (&files[index], emit::emit_file(self, &files[index], true));
        map_parallel_ordered(files.len(), emit_indexed_file, |(file, output)| {
            preamble.clear();
            if !file.in_main_section {
                defined_macros = MacroSet::empty();
                preamble += &format_file_separator(&file.info.path);
            } else {
                preamble.push('\n');
            }
            output.used_macros.difference(defined_macros).emit_definitions(&mut preamble);
            defined_macros |= output.used_macros;
            sink(&preamble)?;
            sink(&output.text)
        })
    }

    /// Passes each of [`Emitter::iter_files`] to `sink` with its text, from multiple threads and in any order.
    pub fn emit_files<E: Send>(&self, sink: impl Fn(&FileInfo, &str) -> Result<(), E> + Sync) -> Result<(), E> {
        self.file_table.files.par_iter().with_max_len(1).try_for_each(|file| {
            let mut output = emit::emit_file(self, file, false);
            if !matches!(file.content, FileContent::BlackBox(_)) {
                let mut preamble = self.get_version_comment().to_owned();
                if file.info.kind == FileKind::Module && self.design.options.lowering.shared_header {
                    preamble += &format!("`include \"{}\"\n", prepare::output_files::SHARED_HEADER_NAME);
                }
                output.used_macros.emit_definitions(&mut preamble);
                output.text.insert_str(0, &preamble);
            }
            sink(&file.info, &output.text)
        })
    }

    /// Returns the files of a split output, in file list order. Their paths are distinct.
    pub fn iter_files(&self) -> impl Iterator<Item = &FileInfo> {
        self.file_table.files.iter().map(|file| &file.info)
    }

    /// Returns the Verilog name of `module`.
    pub fn get_module_name(&self, module: ModuleId) -> &str {
        self.design.get_module_name(module)
    }

    /// Returns the instances in `module` that are outside every bound layer, in order.
    pub fn collect_child_instances(&self, module: ModuleId) -> Vec<ChildInstance> {
        prepare::module::name_queries::collect_child_instances(&self.design, &self.modules, module)
    }

    /// Returns the memories that [`EmitOptions::replace_sequential_memories`] replaced with external modules.
    pub fn get_replaced_memories(&self) -> &[ReplacedMemory] {
        &self.design.memories.replaced
    }

    /// Returns the path within `module` of each of `signals` that has a name. A call costs about as much as emitting
    /// `module`.
    pub fn get_signal_names(&self, module: ModuleId, signals: &[Signal]) -> Vec<Option<String>> {
        let get_name =
            |prepared: &_, &signal| prepare::module::name_queries::get_signal_name(&self.design, prepared, signal);
        self.modules.with_module(&self.design, module, |prepared| {
            signals.iter().map(|signal| get_name(prepared, signal)).collect()
        })
    }

    /// Returns the path within `module`, and the module, of each case of the instance choice `instance`.
    pub fn list_choice_cases(&self, module: ModuleId, instance: InstanceId) -> Vec<(String, ModuleId)> {
        prepare::module::name_queries::list_choice_cases(&self.design, &self.modules, module, instance)
    }

    fn get_version_comment(&self) -> &'static str {
        let banner = concat!("// Generated by Fircone ", env!("CARGO_PKG_VERSION"), "\n");
        if self.design.options.lowering.no_version_comment { "" } else { banner }
    }
}

/// Returns the separator line, with surrounding blank lines, that starts the file at `path` in single-file output.
pub fn format_file_separator(path: &str) -> String {
    format!("\n// ----- 8< ----- FILE \"{}\" ----- 8< -----\n\n", path.replace(is_control_or_line_separator, " "))
}

/// Returns `true` if `character` is a control character, or one of the others that end a line in Unicode.
pub fn is_control_or_line_separator(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
}
