//! Writes the new contents of one regular file, without changing that file.
//!
//! The contents are compared with the old file as they arrive. A temporary file is created only at the first difference.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use super::BUFFER_SIZE;
use super::destination::get_directory;
use super::file_id::FileId;
use super::staged_file::{Change, StagedFile};
use super::temporary_paths::TemporaryPaths;

/// Takes the contents of one file, and yields a [`StagedFile`].
pub(super) struct FileWriter<'a> {
    path: PathBuf,
    old_metadata: Option<Metadata>,
    /// The old file, as long as the new contents match it.
    old_file: Option<File>,
    matched_length: u64,
    comparison_buffer: Vec<u8>,
    /// The temporary file, from the first difference on.
    new_file: Option<File>,
    change: Change,
    temporary_paths: &'a TemporaryPaths,
}

impl<'a> FileWriter<'a> {
    /// Starts the new contents of `path`, which is not a symbolic link. `old_metadata` is `None` for a new file.
    pub fn new(path: PathBuf, old_metadata: Option<Metadata>, temporary_paths: &'a TemporaryPaths) -> FileWriter<'a> {
        // A file that cannot be read counts as different.
        let old_file = old_metadata.as_ref().and_then(|_| File::open(&path).ok());
        FileWriter {
            path,
            old_metadata,
            old_file,
            matched_length: 0,
            comparison_buffer: Vec::new(),
            new_file: None,
            change: Change::None,
            temporary_paths,
        }
    }

    /// Completes the contents, and returns the file ready to commit.
    pub fn into_staged_file(mut self) -> io::Result<StagedFile> {
        let old_length = self.old_metadata.as_ref().map(Metadata::len);
        if self.old_file.is_none() || old_length != Some(self.matched_length) {
            self.get_or_create_new_file()?;
        }
        let old_id = self.old_metadata.map(|metadata| FileId::new(&self.path, &metadata));
        Ok(StagedFile { path: self.path, old_id, change: self.change })
    }

    /// Reads the next bytes of the old file, and returns `true` if they equal `bytes`.
    fn match_old_file(&mut self, bytes: &[u8]) -> bool {
        let Some(old_file) = &mut self.old_file else { return false };
        self.comparison_buffer.resize(bytes.len(), 0);
        old_file.read_exact(&mut self.comparison_buffer).is_ok() && self.comparison_buffer == bytes
    }

    /// Returns the temporary file, which starts with the prefix of the old file that matched.
    fn get_or_create_new_file(&mut self) -> io::Result<&mut File> {
        if let Some(ref mut file) = self.new_file {
            return Ok(file);
        }
        let (mut file, change) = self.create_temporary_file()?;
        if let Some(mut old_file) = self.old_file.take() {
            old_file.rewind()?;
            io::copy(&mut old_file.take(self.matched_length), &mut file)?;
        }
        self.change = change;
        Ok(self.new_file.insert(file))
    }

    /// Returns an empty temporary file, and the change that commits it.
    fn create_temporary_file(&self) -> io::Result<(File, Change)> {
        let directory = get_directory(&self.path);
        let Some(old_metadata) = &self.old_metadata else {
            let (file, path) = self.temporary_paths.create_file(directory)?;
            return Ok((file, Change::Create(path)));
        };
        // A rename would bypass the permissions of a read-only file.
        File::options().write(true).open(&self.path)?;
        let (file, change) = match self.temporary_paths.create_file(directory) {
            Ok((file, path)) if prepare_replacement(&file, old_metadata) => (file, Change::Replace(path)),
            Ok((file, path)) => (file, Change::Overwrite(path)),
            // The file is writable, but its directory is not.
            Err(error)
                if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) =>
            {
                let (file, path) = self.temporary_paths.create_file(&std::env::temp_dir())?;
                (file, Change::Overwrite(path))
            }
            Err(error) => return Err(error),
        };
        file.set_permissions(old_metadata.permissions())?;
        Ok((file, change))
    }
}

/// Gives `new_file` the owner and group in `old_metadata`. Returns `false` if that is not permitted, or if the old file
/// has other hard links, which a rename would leave stale.
#[cfg(unix)]
fn prepare_replacement(new_file: &File, old_metadata: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    old_metadata.nlink() == 1 && fchown(new_file, Some(old_metadata.uid()), Some(old_metadata.gid())).is_ok()
}

/// Returns `false`, since only overwriting the old file is known to keep its owner and hard links.
#[cfg(not(unix))]
fn prepare_replacement(_new_file: &File, _old_metadata: &Metadata) -> bool {
    false
}

impl Write for FileWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(BUFFER_SIZE)];
        if self.match_old_file(chunk) {
            self.matched_length += chunk.len() as u64;
            return Ok(chunk.len());
        }
        self.get_or_create_new_file()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
