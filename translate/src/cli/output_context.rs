//! The state that all output files of one program run share.

use std::path::Path;
use std::sync::Arc;

use fircone_hw::Design;

use super::flags::CommandLineFlags;
use crate::output::{self, InputFiles, OutputSink, TemporaryPaths, Transaction};
use crate::{Compilation, Error};

/// Saves a design beside its split Verilog, which is in the given directory.
type DesignRecorder = fn(&Compilation<'_>, &Design, &Path) -> Result<(), Error>;

/// The inputs that no output may replace, and the paths that a signal must remove.
#[derive(Default)]
pub(super) struct OutputContext {
    pub input_files: InputFiles,
    pub temporary_paths: Arc<TemporaryPaths>,
    /// Set only under `fircone exec`.
    pub record_design: Option<DesignRecorder>,
}

impl OutputContext {
    /// Protects the inputs that `flags` name, even those that the run fails before reading.
    pub fn protect_inputs(&self, flags: &CommandLineFlags) {
        match flags.get_input_path() {
            Some(path) => self.input_files.add_path(path),
            None => self.input_files.add_stdin(),
        }
        for path in &flags.annotations.annotation_file {
            self.input_files.add_path(path);
        }
    }

    /// Protects the inputs that `flags` name. If they name an output file, also installs the signal handler.
    pub fn prepare(&self, flags: &CommandLineFlags) -> Result<(), Error> {
        self.protect_inputs(flags);
        #[cfg(unix)]
        if flags.get_output_path().is_some() || flags.diagnostics.output_error_diagnostics.is_some() {
            super::signals::install_cleanup_handler(Arc::clone(&self.temporary_paths))?;
        }
        Ok(())
    }

    /// Writes the text from `produce` to the file at `path`, or to standard output if `path` is `None`.
    pub fn write_text(
        &self,
        path: Option<&Path>,
        produce: impl FnOnce(&mut OutputSink<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match path {
            Some(path) => Transaction::new(&self.input_files, &self.temporary_paths).write_single_file(path, produce),
            None => output::write_stdout(produce),
        }
    }
}
