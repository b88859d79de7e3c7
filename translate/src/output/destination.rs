//! Finds what an output path refers to: a regular file, which can be replaced, or a stream, which cannot.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// The limit of Linux on a chain of symbolic links.
const MAX_SYMLINK_DEPTH: usize = 40;

/// The end of an output path's chain of symbolic links.
pub(super) enum Destination {
    /// A regular file. `metadata` is `None` if it does not exist.
    File { path: PathBuf, metadata: Option<Metadata> },
    /// A destination that is written directly.
    Stream(Stream),
}

/// A destination that cannot be compared or replaced.
pub(super) enum Stream {
    /// This process's standard output.
    Stdout,
    /// This process's standard error.
    Stderr,
    /// Another open file descriptor, such as `/dev/fd/3`.
    Descriptor(PathBuf),
    /// A device or a FIFO.
    Special(PathBuf),
}

impl Destination {
    /// Follows the symbolic links at `path`, dangling ones included.
    ///
    /// # Errors
    /// `path` is a directory, or the file system rejects it, as it does a name that is too long.
    pub fn resolve(path: &Path) -> io::Result<Destination> {
        let mut path = path.to_owned();
        for _ in 0..=MAX_SYMLINK_DEPTH {
            if let Some(stream) = Stream::from_descriptor_path(&path) {
                return Ok(Destination::Stream(stream));
            }
            match fs::symlink_metadata(&path) {
                Ok(metadata) if metadata.is_symlink() => path = get_directory(&path).join(fs::read_link(&path)?),
                Ok(metadata) if metadata.is_file() => return Ok(Destination::File { path, metadata: Some(metadata) }),
                Ok(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Ok(_) => return Ok(Destination::Stream(Stream::Special(path))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Ok(Destination::File { path, metadata: None });
                }
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

impl Stream {
    /// Returns the stream for `path` if that is an entry of `/dev/fd` or `/proc/<pid>/fd`.
    ///
    /// Such an entry looks like a symbolic link, but replacing its target would detach the descriptor from the output.
    fn from_descriptor_path(path: &Path) -> Option<Stream> {
        let descriptor: u32 = path.file_name()?.to_str()?.parse().ok()?;
        let directory = get_directory(path).canonicalize().ok()?;
        let is_own = Path::new("/dev/fd").canonicalize().is_ok_and(|own_directory| own_directory == directory);
        match descriptor {
            1 if is_own => Some(Stream::Stdout),
            2 if is_own => Some(Stream::Stderr),
            _ if is_own || (directory.starts_with("/proc") && directory.ends_with("fd")) => {
                Some(Stream::Descriptor(path.into()))
            }
            _ => None,
        }
    }

    /// Opens the stream for writing, and keeps what was written to it before. Blocks until a FIFO has a reader.
    pub fn open(&self) -> io::Result<Box<dyn io::Write + Send>> {
        Ok(match self {
            Stream::Stdout => Box::new(io::stdout()),
            Stream::Stderr => Box::new(io::stderr()),
            Stream::Descriptor(path) => Box::new(File::options().append(true).open(path)?),
            Stream::Special(path) => Box::new(File::options().write(true).open(path)?),
        })
    }
}

/// Returns the directory that contains `path`, which is `.` for a bare file name.
pub(super) fn get_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
