//! Creates the private directory of stand-ins, and the environment variables that select it.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, iter};

use super::{INTERNAL_SUBCOMMAND, Mode, Result};

/// The file that identifies a directory of stand-ins.
const MARKER_FILE: &str = ".fircone-stand-ins";

/// Writes the stand-ins for `mode`, and returns the variables to set.
///
/// The directory outlives the process, because the Makefile of each test names it for `make replay`.
pub(crate) fn build_environment(mode: Mode) -> Result<[(&'static str, OsString); 2]> {
    let cache_directory = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache_directory = cache_directory.or_else(|| Some(env::home_dir()?.join(".cache")));
    let mut hasher = DefaultHasher::new();
    env::current_exe()?.hash(&mut hasher);
    let name = format!("fircone/{}-{:016x}", mode.get_name(), hasher.finish());
    let directory = cache_directory.ok_or("there is no home directory: set `XDG_CACHE_HOME`")?.join(name);
    let is_literal = |character: char| character.is_alphanumeric() || "/._-+@,".contains(character);
    if !directory.to_string_lossy().chars().all(is_literal) {
        let path = directory.display();
        return Err(format!("Chisel's Makefile cannot quote `{path}`: set `XDG_CACHE_HOME` to a simpler path").into());
    }
    fs::create_dir_all(&directory)
        .and_then(|()| fs::write(directory.join(MARKER_FILE), ""))
        .map_err(|error| format!("cannot write to `{}`: {error}", directory.display()))?;
    write_launcher(&directory.join("firtool"), &["firtool"])?;
    write_launcher(&directory.join("verilator"), &["verilator", mode.get_name()])?;
    let search_path = env::join_paths(iter::once(directory.clone()).chain(collect_search_path()))?;
    Ok([("CHISEL_FIRTOOL_PATH", directory.into()), ("PATH", search_path)])
}

/// Returns the directories of `PATH`, except those of stand-ins.
fn collect_search_path() -> Vec<PathBuf> {
    let Some(search_path) = env::var_os("PATH") else { return Vec::new() };
    env::split_paths(&search_path).filter(|directory| !directory.join(MARKER_FILE).exists()).collect()
}

/// Returns the path of the real Verilator, if it is on `PATH`.
pub(super) fn find_verilator() -> Option<PathBuf> {
    let is_executable = |metadata: fs::Metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0;
    let mut candidates = collect_search_path().into_iter().map(|directory| directory.join("verilator"));
    candidates.find(|path| path.metadata().is_ok_and(is_executable))
}

/// Returns `word` quoted for a POSIX shell.
pub(crate) fn quote_word(word: impl AsRef<std::ffi::OsStr>) -> Result<String> {
    let word = word.as_ref();
    let text = word.to_str().ok_or_else(|| format!("`{}` is not valid UTF-8", word.display()))?;
    Ok(shlex::try_quote(text)?.into_owned())
}

/// Writes a script at `path` that runs this program's internal subcommand with `arguments`, and then its own.
pub(super) fn write_launcher(path: &Path, arguments: &[&str]) -> Result<()> {
    let program = quote_word(env::current_exe()?)?;
    let arguments = shlex::try_join(arguments.iter().copied())?;
    write_script(path, &format!("exec {program} {INTERNAL_SUBCOMMAND} {arguments} \"$@\""))
}

/// Writes an executable shell script at `path`. The rename is atomic, so a concurrent test never runs a partial script.
pub(super) fn write_script(path: &Path, body: &str) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().expect("a script is in a directory"))?;
    writeln!(file, "#!/bin/sh\n{body}")?;
    file.as_file().set_permissions(Permissions::from_mode(0o755))?;
    Ok(file.into_temp_path().persist(path)?)
}
