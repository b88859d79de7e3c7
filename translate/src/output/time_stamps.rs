//! Keeps the targets of a Makefile newer than the inputs. Otherwise `make` would rerun the compiler on every build.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Updates the modification time of the regular file or directory at `path`, unless it is later than `input_time`.
pub(super) fn ensure_newer_than(path: &Path, input_time: SystemTime) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.modified()? > input_time {
        return Ok(());
    }
    // The clock that stamped the input, such as a file server's, may be ahead of this one.
    let time = SystemTime::now().max(input_time + Duration::from_millis(1));
    match File::open(path).and_then(|file| file.set_modified(time)) {
        // Only the owner may set a time, but any writer updates it by setting the length.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            File::options().write(true).open(path)?.set_len(metadata.len())
        }
        result => result,
    }
}
