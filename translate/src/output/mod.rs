//! Writes output, so that a failed run changes no file and an unchanged file keeps its modification time.
//!
//! A [`Transaction`] stages each file in a temporary file, and commits them all once nothing else can fail.

mod destination;
mod file_id;
mod file_writer;
mod input_files;
mod staged_file;
mod temporary_paths;
mod time_stamps;
mod transaction;

use std::io::{self, BufWriter, Write};

pub(crate) use input_files::InputFiles;
pub(crate) use temporary_paths::TemporaryPaths;
pub(crate) use transaction::Transaction;

use crate::Error;

/// Receives a text in consecutive chunks.
pub(crate) type OutputSink<'a> = dyn FnMut(&str) -> Result<(), Error> + Send + 'a;

const BUFFER_SIZE: usize = 1 << 16;

/// Writes the text from `produce` to standard output.
pub(crate) fn write_stdout(produce: impl FnOnce(&mut OutputSink<'_>) -> Result<(), Error>) -> Result<(), Error> {
    let convert_error = |source| Error::Io { action: "write", target: "standard output".into(), source };
    write_buffered(io::stdout(), convert_error, produce)
}

/// Returns the text from `produce` as one string.
pub(crate) fn collect_to_string(
    produce: impl FnOnce(&mut OutputSink<'_>) -> Result<(), Error>,
) -> Result<String, Error> {
    let mut output = String::new();
    produce(&mut |text| {
        output.push_str(text);
        Ok(())
    })?;
    Ok(output)
}

/// Writes the text from `produce` to `writer`, and reports the errors of `writer` through `convert_error`.
fn write_buffered(
    writer: impl Write + Send,
    convert_error: impl Fn(io::Error) -> Error + Sync,
    produce: impl FnOnce(&mut OutputSink<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut writer = BufWriter::with_capacity(BUFFER_SIZE, writer);
    produce(&mut |text| writer.write_all(text.as_bytes()).map_err(&convert_error))?;
    writer.flush().map_err(convert_error)
}
