//! The files that a run reads. No output may replace one, and `make` compares their modification times with the outputs'.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::file_id::FileId;

/// The set of input files. Clones share one set.
#[derive(Clone, Default)]
pub(crate) struct InputFiles(Arc<RwLock<State>>);

#[derive(Default)]
struct State {
    paths: FxHashMap<FileId, PathBuf>,
    latest_modification_time: Option<SystemTime>,
}

impl InputFiles {
    /// Adds the file at `path`, if it exists. The code that reads the file reports a missing one.
    pub fn add_path(&self, path: &Path) {
        if let Ok(metadata) = fs::metadata(path) {
            self.add_file(path, &metadata);
        }
    }

    /// Adds standard input, which may be redirected from a file.
    pub fn add_stdin(&self) {
        self.add_path(Path::new("/dev/stdin"));
    }

    fn add_file(&self, path: &Path, metadata: &Metadata) {
        let mut state = self.0.write();
        let modification_time = if metadata.is_file() {
            state.paths.entry(FileId::new(path, metadata)).or_insert_with(|| path.into());
            metadata.modified().ok()
        } else {
            // The file that feeds a pipe is unknown, and may have changed just now.
            Some(SystemTime::now())
        };
        state.latest_modification_time = state.latest_modification_time.max(modification_time);
    }

    /// Returns the path by which the file `id` was added, if it is an input.
    pub(super) fn find_path(&self, id: &FileId) -> Option<PathBuf> {
        self.0.read().paths.get(id).cloned()
    }

    /// Returns the modification time of the newest input, or `None` if the set is empty.
    pub(super) fn get_latest_modification_time(&self) -> Option<SystemTime> {
        self.0.read().latest_modification_time
    }
}
