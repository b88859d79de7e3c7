//! Tracks the files and directories that uncommitted output has created, so that an error or a signal can remove them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{mem, thread};

use parking_lot::{Mutex, RwLock};

use super::destination::get_directory;

/// The paths that must be removed unless the output is committed.
#[derive(Default)]
pub(crate) struct TemporaryPaths {
    /// Whether a commit has succeeded. Creating a path holds the read lock. Committing and removing hold the write lock.
    is_committed: RwLock<bool>,
    files: Mutex<Vec<PathBuf>>,
    /// Each comes after its parent.
    directories: Mutex<Vec<PathBuf>>,
}

impl TemporaryPaths {
    /// Creates a hidden file in `directory`, and returns it with its path.
    pub(super) fn create_file(&self, directory: &Path) -> io::Result<(File, PathBuf)> {
        let _guard = self.is_committed.read();
        // `File::create_new` applies the umask, whereas `tempfile_in` would make the file private.
        let file = tempfile::Builder::new().prefix(".fircone").make_in(directory, |path| File::create_new(path))?;
        let (file, path) = file.keep()?;
        self.add_file(&path);
        Ok((file, path))
    }

    /// Tracks the file at `path`, which the caller has created.
    pub(super) fn add_file(&self, path: &Path) {
        self.files.lock().push(path.into());
    }

    /// Creates `directory` and its missing ancestors.
    pub(super) fn create_directories(&self, directory: &Path) -> io::Result<()> {
        if directory.is_dir() {
            return Ok(());
        }
        let _guard = self.is_committed.read();
        create_missing_directories(directory, &mut self.directories.lock())
    }

    /// Calls `move_files`, which no removal can interrupt. If it succeeds, the tracked paths are no longer temporary.
    pub(super) fn commit<E>(&self, move_files: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        let mut is_committed = self.is_committed.write();
        move_files()?;
        self.files.lock().clear();
        self.directories.lock().clear();
        *is_committed = true;
        Ok(())
    }

    /// Removes every tracked path.
    pub(super) fn remove_all(&self) {
        let _guard = self.is_committed.write();
        self.remove_tracked_paths();
    }

    /// Removes every tracked path and calls `terminate`, while other threads can neither create a path nor commit.
    /// Does nothing if the output is already committed.
    #[cfg(unix)]
    pub fn abort_unless_committed(&self, terminate: impl FnOnce()) {
        let is_committed = self.is_committed.write();
        if !*is_committed {
            self.remove_tracked_paths();
            terminate();
        }
    }

    /// Removes every tracked path, and blocks other threads from creating more. The caller must then exit.
    ///
    /// It is called from a failed allocation, whose thread may hold any of the locks, so it waits for a limited time.
    pub fn remove_all_before_exit(&self) {
        const LOCK_TIMEOUT: Duration = Duration::from_secs(1);
        let start = Instant::now();
        // `try_write_for` would allocate.
        while self.is_committed.try_write().map(mem::forget).is_none() {
            if start.elapsed() > LOCK_TIMEOUT {
                // In an interrupted commit, a tracked file may be the only copy of an earlier output.
                if self.is_committed.is_locked_exclusive() {
                    return;
                }
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        if !self.files.is_locked() && !self.directories.is_locked() {
            self.remove_tracked_paths();
        }
    }

    /// Ignores errors: a file may have been renamed, and a directory may hold another program's files.
    fn remove_tracked_paths(&self) {
        for file in self.files.lock().drain(..) {
            let _ = fs::remove_file(file);
        }
        for directory in self.directories.lock().drain(..).rev() {
            let _ = fs::remove_dir(directory);
        }
    }
}

/// Creates `directory` and its missing ancestors, and appends those that it creates to `created`.
fn create_missing_directories(directory: &Path, created: &mut Vec<PathBuf>) -> io::Result<()> {
    let is_missing =
        |path: &&Path| !path.as_os_str().is_empty() && path.try_exists().is_ok_and(|is_present| !is_present);
    let missing: Vec<&Path> = directory.ancestors().take_while(is_missing).collect();
    for path in missing.into_iter().rev() {
        if let Ok(target) = fs::read_link(path.components().as_path()) {
            create_missing_directories(&get_directory(path).join(target), created)?;
            continue;
        }
        match fs::create_dir(path) {
            Ok(()) => created.push(path.into()),
            Err(_) if path.is_dir() => {}
            Err(error) => return Err(error),
        }
    }
    if fs::metadata(directory)?.is_dir() { Ok(()) } else { Err(io::ErrorKind::NotADirectory.into()) }
}
