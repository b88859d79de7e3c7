//! Emits a design as Verilog, in one stream or as a directory of files.

use std::path::Path;

use fircone_hw::{Design, IrStage};
use fircone_sv::{self as sv, Emitter, FileKind};

use crate::file_list::build_file_lists;
use crate::output::{self, OutputSink, TemporaryPaths, Transaction};
use crate::{Compilation, Error, metadata};

impl Compilation<'_> {
    /// Returns the Verilog of `design` as one string.
    ///
    /// # Errors
    /// `design` is malformed, is not simplified, has a combinational loop, or cannot be expressed in Verilog.
    pub fn verilog(&self, design: &Design) -> Result<String, Error> {
        self.validate_design(design, IrStage::Canonical)?;
        output::collect_to_string(|sink| self.stream_verilog(design, sink))
    }

    /// Writes each module of `design` to a file of its own below `directory`, and lists the files in `filelist.f`.
    ///
    /// # Errors
    /// [`Compilation::verilog`] would fail, or an output file cannot be written or is an input. No file has changed
    /// then.
    pub fn split_verilog(&self, design: &Design, directory: &Path) -> Result<(), Error> {
        self.validate_design(design, IrStage::Canonical)?;
        self.write_split_verilog(design, directory, &TemporaryPaths::default())
    }

    /// Returns the emitter for `design`, or its error with the source position resolved.
    fn create_emitter<'a>(&self, design: &'a Design, options: &'a sv::EmitOptions) -> Result<Emitter<'a>, Error> {
        Emitter::new(design, options).map_err(|error| self.make_diagnostics_error(vec![error]))
    }

    /// Writes the Verilog of `design` to `sink`, followed by the metadata files.
    pub(crate) fn stream_verilog(&self, design: &Design, sink: &mut OutputSink<'_>) -> Result<(), Error> {
        self.timer.begin_phase("print");
        let options = sv::EmitOptions { split: false, ..self.options.verilog.clone() };
        let emitter = self.create_emitter(design, &options)?;
        let metadata = metadata::generate_metadata_files(design, &emitter, self.options)?;
        self.run_and_leak(emitter, |emitter| emitter.emit_stream(&mut *sink))?;
        for (path, text) in &metadata {
            sink(&sv::format_file_separator(path))?;
            sink(text)?;
        }
        Ok(())
    }

    /// Writes the files of [`Compilation::split_verilog`] for a valid `design`, and records uncommitted files in `temporary_paths`.
    pub(crate) fn write_split_verilog(
        &self,
        design: &Design,
        directory: &Path,
        temporary_paths: &TemporaryPaths,
    ) -> Result<(), Error> {
        self.timer.begin_phase("print");
        let options = sv::EmitOptions { split: true, ..self.options.verilog.clone() };
        let emitter = self.create_emitter(design, &options)?;
        let file_lists = build_file_lists(&emitter)?;
        let metadata = metadata::generate_metadata_files(design, &emitter, self.options)?;

        let mut transaction = Transaction::new(&self.input.files, temporary_paths);
        emitter.emit_files(|file, text| transaction.stage_file(&directory.join(&file.path), text))?;
        for (path, text) in metadata.iter().chain(&file_lists) {
            transaction.stage_file(&directory.join(path), text)?;
            transaction.add_make_target(directory.join(path));
        }
        for file in find_make_targets(design, &emitter) {
            transaction.add_make_target(directory.join(&file.path));
        }
        transaction.add_make_target(directory.into());
        transaction.commit()
    }
}

/// Returns the files of `emitter` that a Makefile can name: the top module's, and the black boxes that annotations name.
fn find_make_targets<'a>(design: &Design, emitter: &'a Emitter<'_>) -> impl Iterator<Item = &'a sv::FileInfo> {
    let top_file_name = design.requests.main_module.map(|id| format!("{}.sv", emitter.get_module_name(id)));
    emitter
        .iter_files()
        .filter(move |file| file.kind == FileKind::BlackBox || file.path.rsplit('/').next() == top_file_name.as_deref())
}
