//! Moves new contents from temporary files to their destinations.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::file_id::FileId;
use super::temporary_paths::TemporaryPaths;
use crate::Error;

/// An output file whose contents are complete, but not yet committed.
pub(super) struct StagedFile {
    /// The destination, which is not a symbolic link.
    pub path: PathBuf,
    /// The file that is at `path` before the commit.
    pub old_id: Option<FileId>,
    pub change: Change,
}

/// How a file gets its new contents. Each path is that of the temporary file that holds them.
pub(super) enum Change {
    /// The file has these contents already.
    None,
    /// The temporary file is renamed to a path that is free.
    Create(PathBuf),
    /// The temporary file is renamed over the old file.
    Replace(PathBuf),
    /// The contents are copied into the old file, which keeps its owner and hard links.
    Overwrite(PathBuf),
}

impl StagedFile {
    /// Returns the new contents.
    pub fn read_contents(&self) -> Result<Vec<u8>, Error> {
        let path = match &self.change {
            Change::None => &self.path,
            Change::Create(path) | Change::Replace(path) | Change::Overwrite(path) => path,
        };
        fs::read(path).map_err(Error::map_read_error(&self.path))
    }
}

/// Gives each of `files` its new contents.
///
/// The steps that need disk space or a free name come first, and can be undone. No old contents are lost before those
/// have all succeeded.
pub(super) fn commit_files(files: &[StagedFile], temporary_paths: &TemporaryPaths) -> Result<(), Error> {
    for file in files {
        if let Change::Create(source) = &file.change {
            fs::rename(source, &file.path).map_err(Error::map_write_error(&file.path))?;
            temporary_paths.add_file(&file.path);
        }
    }
    reserve_space(files)?;
    for file in files {
        let result = match &file.change {
            Change::None | Change::Create(_) => Ok(()),
            Change::Replace(source) => replace_file(source, &file.path),
            Change::Overwrite(source) => overwrite_file(source, &file.path),
        };
        result.map_err(Error::map_write_error(&file.path))?;
    }
    Ok(())
}

/// Extends the `files` that will be overwritten to their new lengths. If one cannot be extended, restores them all.
fn reserve_space(files: &[StagedFile]) -> Result<(), Error> {
    let mut originals = Vec::new();
    for file in files {
        let Change::Overwrite(source) = &file.change else { continue };
        let result = fs::metadata(&file.path).and_then(|metadata| {
            let old_length = metadata.len();
            originals.push((&file.path, metadata));
            copy_from_offset(source, &file.path, old_length)
        });
        if let Err(error) = result {
            for (path, metadata) in originals.iter().rev() {
                // The first error is the one to report.
                let _ = restore_length_and_time(path, metadata);
            }
            return Err(Error::map_write_error(&file.path)(error));
        }
    }
    Ok(())
}

fn restore_length_and_time(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    file.set_len(metadata.len())?;
    file.set_modified(metadata.modified()?)
}

fn replace_file(source: &Path, destination: &Path) -> io::Result<()> {
    match fs::rename(source, destination) {
        // `destination` is a mount point, as a single file that is shared with a container is.
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => overwrite_file(source, destination),
        result => result,
    }
}

fn overwrite_file(source: &Path, destination: &Path) -> io::Result<()> {
    let file = copy_from_offset(source, destination, 0)?;
    file.set_len(fs::metadata(source)?.len())?;
    fs::remove_file(source)
}

/// Copies the bytes of `source` from `offset` on to the same offset in `destination`, and returns the open destination.
fn copy_from_offset(source: &Path, destination: &Path, offset: u64) -> io::Result<File> {
    let mut source = File::open(source)?;
    let mut destination = File::options().write(true).open(destination)?;
    source.seek(SeekFrom::Start(offset))?;
    destination.seek(SeekFrom::Start(offset))?;
    io::copy(&mut source, &mut destination)?;
    Ok(destination)
}
