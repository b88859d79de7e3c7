//! A set of output files that change together or not at all.

use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use fircone_base::{Code, Diagnostic};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::destination::{Destination, Stream, get_directory};
use super::file_id::FileId;
use super::file_writer::FileWriter;
use super::staged_file::{StagedFile, commit_files};
use super::time_stamps::ensure_newer_than;
use super::{InputFiles, OutputSink, TemporaryPaths, write_buffered};
use crate::Error;

/// Stages output files until [`Transaction::commit`]. Dropping it removes whatever was not committed.
pub(crate) struct Transaction<'a> {
    input_files: &'a InputFiles,
    temporary_paths: &'a TemporaryPaths,
    files: Mutex<Vec<StagedFile>>,
    streams: Mutex<Vec<StagedStream>>,
    make_targets: Vec<PathBuf>,
}

/// Text for a device, FIFO or file descriptor. Writing it cannot be undone, so it is deferred until the commit.
struct StagedStream {
    path: PathBuf,
    stream: Stream,
    text: String,
}

impl<'a> Transaction<'a> {
    /// Returns an empty transaction that protects `input_files` and records what it creates in `temporary_paths`.
    pub fn new(input_files: &'a InputFiles, temporary_paths: &'a TemporaryPaths) -> Transaction<'a> {
        Transaction {
            input_files,
            temporary_paths,
            files: Mutex::default(),
            streams: Mutex::default(),
            make_targets: Vec::new(),
        }
    }

    /// Stages `text` for the file at `path`, and creates the missing directories. Any thread may call it.
    pub fn stage_file(&self, path: &Path, text: &str) -> Result<(), Error> {
        let directory = get_directory(path);
        self.temporary_paths.create_directories(directory).map_err(Error::map_write_error(directory))?;
        match Destination::resolve(path).map_err(Error::map_write_error(path))? {
            Destination::Stream(stream) => {
                self.check_path_is_not_input(path)?;
                self.streams.lock().push(StagedStream { path: path.into(), stream, text: text.into() });
            }
            Destination::File { path: resolved_path, metadata } => {
                if let Some(metadata) = &metadata
                    && let Err(error) = self.check_is_not_input(path, &FileId::new(path, metadata))
                {
                    // The source of a black box may be in the output directory already, where it needs no copy.
                    let contents = fs::read(path).map_err(Error::map_read_error(path))?;
                    let is_copy = contents.trim_ascii_end() == text.as_bytes().trim_ascii_end();
                    return if is_copy { Ok(()) } else { Err(error) };
                }
                let mut writer = FileWriter::new(resolved_path, metadata, self.temporary_paths);
                let file = writer.write_all(text.as_bytes()).and_then(|()| writer.into_staged_file());
                self.files.lock().push(file.map_err(Error::map_write_error(path))?);
            }
        }
        Ok(())
    }

    /// Writes the text from `produce` to `path` as the only output, and commits it. The text is never held whole.
    pub fn write_single_file(
        mut self,
        path: &Path,
        produce: impl FnOnce(&mut OutputSink<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.check_path_is_not_input(path)?;
        match Destination::resolve(path).map_err(Error::map_write_error(path))? {
            Destination::Stream(stream) => write_buffered(
                stream.open().map_err(Error::map_write_error(path))?,
                Error::map_write_error(path),
                produce,
            ),
            Destination::File { path: resolved_path, metadata } => {
                let mut writer = FileWriter::new(resolved_path, metadata, self.temporary_paths);
                write_buffered(&mut writer, Error::map_write_error(path), produce)?;
                // `produce` has read further inputs: the sources of black boxes.
                self.check_path_is_not_input(path)?;
                self.files.get_mut().push(writer.into_staged_file().map_err(Error::map_write_error(path))?);
                self.add_make_target(path.into());
                self.commit()
            }
        }
    }

    /// Makes the commit leave the file or directory at `path` newer than the inputs, even if it does not change.
    pub fn add_make_target(&mut self, path: PathBuf) {
        self.make_targets.push(path);
    }

    /// Writes everything that was staged.
    pub fn commit(mut self) -> Result<(), Error> {
        let mut files = std::mem::take(self.files.get_mut());
        // The order of staging depends on the threads, and the first error must not.
        files.sort_unstable_by(|lhs, rhs| lhs.path.as_os_str().cmp(rhs.path.as_os_str()));
        check_conflicts(&files)?;

        let streams = self.streams.get_mut();
        streams.sort_by(|lhs, rhs| lhs.path.cmp(&rhs.path));
        for StagedStream { path, stream, text } in streams.iter() {
            write_buffered(
                stream.open().map_err(Error::map_write_error(path))?,
                Error::map_write_error(path),
                |sink| sink(text),
            )?;
        }

        self.temporary_paths.commit(|| {
            commit_files(&files, self.temporary_paths)?;
            self.update_make_targets();
            Ok(())
        })
    }

    fn update_make_targets(&self) {
        let Some(input_time) = self.input_files.get_latest_modification_time() else { return };
        for path in &self.make_targets {
            let is_stream = matches!(Destination::resolve(path), Ok(Destination::Stream(_)));
            if !is_stream && self.check_path_is_not_input(path).is_ok() {
                // The output is complete and correct by now. A time that cannot be set only makes `make` run again.
                let _ = ensure_newer_than(path, input_time);
            }
        }
    }

    fn check_path_is_not_input(&self, path: &Path) -> Result<(), Error> {
        match fs::metadata(path) {
            Ok(metadata) => self.check_is_not_input(path, &FileId::new(path, &metadata)),
            Err(_) => Ok(()),
        }
    }

    /// Returns an error if the file `id`, which is at the output path `path`, is an input.
    fn check_is_not_input(&self, path: &Path, id: &FileId) -> Result<(), Error> {
        let Some(input_path) = self.input_files.find_path(id) else { return Ok(()) };
        let message = format!("the output `{}` is the input `{}`", path.display(), input_path.display());
        Err(Diagnostic::new(Code::Usage, message).with_help("give the output another path").into())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.temporary_paths.remove_all();
    }
}

/// Returns an error if two of `files` have one destination, by any path or link, and different contents.
///
/// Paths that differ only in letter case count as one, since some file systems treat them so.
fn check_conflicts(files: &[StagedFile]) -> Result<(), Error> {
    let mut canonical_directories = FxHashMap::default();
    let mut files_by_id = FxHashMap::default();
    let mut files_by_folded_path = FxHashMap::default();
    for file in files {
        let id = match &file.old_id {
            Some(id) => id.clone(),
            None => {
                let directory = get_directory(&file.path);
                let canonical_directory = match canonical_directories.entry(directory) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        entry.insert(directory.canonicalize().map_err(Error::map_write_error(directory))?)
                    }
                };
                FileId::Path(canonical_directory.join(file.path.file_name().unwrap_or_default()))
            }
        };
        let folded_path: PathBuf = file.path.iter().map(OsStr::to_ascii_lowercase).collect();
        let earlier_files = [files_by_id.insert(id, file), files_by_folded_path.insert(folded_path, file)];
        for other in earlier_files.into_iter().flatten() {
            if other.read_contents()? == file.read_contents()? {
                continue;
            }
            let message = format!(
                "the outputs `{}` and `{}` have different text, but are the same file or differ only in letter case",
                other.path.display(),
                file.path.display()
            );
            return Err(Diagnostic::new(Code::OutputClash, message).with_help("give one of them another name").into());
        }
    }
    Ok(())
}
