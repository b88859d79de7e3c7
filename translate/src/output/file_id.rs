//! The identity of a file, which is the same for every path that leads to it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// Identifies one file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FileId {
    /// An existing file.
    #[cfg(unix)]
    Inode { device: u64, inode: u64 },
    /// The canonical path of a file that has no inode number.
    Path(PathBuf),
}

impl FileId {
    /// Returns the identity of the existing file that has `metadata`.
    #[cfg(unix)]
    pub fn new(_path: &Path, metadata: &Metadata) -> FileId {
        use std::os::unix::fs::MetadataExt;
        FileId::Inode { device: metadata.dev(), inode: metadata.ino() }
    }

    /// Returns the identity of the existing file at `path`.
    #[cfg(not(unix))]
    pub fn new(path: &Path, _metadata: &Metadata) -> FileId {
        FileId::Path(path.canonicalize().unwrap_or_else(|_| path.into()))
    }
}
