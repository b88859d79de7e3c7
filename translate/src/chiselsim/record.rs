//! The record that `firtool` leaves in a ChiselSim workspace: the HW IR, and what ties it to the Verilog.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use fircone_hw::{Design, IrStage};
use serde_json::json;

use super::{Result, read_text};
use crate::{Compilation, Error};

/// The directory of a workspace into which Chisel has `firtool` write.
pub(super) const OUTPUT_DIRECTORY: &str = "support-artifacts";
const DESIGN_FILE: &str = "fircone-design.mlir";
const MANIFEST_FILE: &str = "fircone-manifest.json";

/// A design, and the facts about its Verilog that the HW IR lacks.
pub(super) struct Record {
    pub design: Design,
    /// The [`compute_fingerprint`] of each file that `firtool` wrote.
    pub fingerprints: BTreeSet<String>,
    pub ignore_read_enable: bool,
    /// Whether the Verilog has code to randomize registers.
    pub randomizes_registers: bool,
    /// Whether the Verilog has code to randomize memories.
    pub randomizes_memories: bool,
}

/// Saves the record of `design`, whose Verilog is in `directory`, if that is part of a ChiselSim workspace.
pub(crate) fn record_design(
    compilation: &Compilation<'_>,
    design: &Design,
    directory: &Path,
) -> std::result::Result<(), Error> {
    if !directory.ends_with(OUTPUT_DIRECTORY) {
        return Ok(());
    }
    let options = &compilation.options.verilog;
    let write_files = || -> io::Result<()> {
        let paths = collect_files(directory)?;
        let manifest = json!({
            "fingerprints": paths.iter().map(|path| compute_fingerprint(path)).collect::<io::Result<Vec<_>>>()?,
            "ignore_read_enable": options.ignore_read_enable,
            "randomizes_registers": options.randomize_registers,
            "randomizes_memories": options.randomize_memories,
            "is_supported": options.verification_flavor.is_none() && !options.replace_sequential_memories,
        });
        let mut design_file = fs::File::create(directory.join(DESIGN_FILE))?;
        fircone_hw::mlir::export_design(design, IrStage::Canonical, |text| design_file.write_all(text.as_bytes()))?;
        fs::write(directory.join(MANIFEST_FILE), manifest.to_string())
    };
    write_files().map_err(Error::map_write_error(directory))
}

impl Record {
    /// Reads the record of `workspace`, or of the workspace that it is an inline test of.
    pub fn read_from(workspace: &Path) -> Result<Record> {
        let parent = workspace.parent().filter(|directory| directory.ends_with("tests")).and_then(Path::parent);
        let directory = (std::iter::once(workspace).chain(parent).map(|path| path.join(OUTPUT_DIRECTORY)))
            .find(|directory| directory.join(MANIFEST_FILE).exists())
            .ok_or("the Verilog was not compiled by the `firtool` of `fircone exec`")?;
        let manifest: serde_json::Value = serde_json::from_str(&read_text(&directory.join(MANIFEST_FILE))?)?;
        if manifest["is_supported"] != true {
            return Err("`firtool` ran with `--verification-flavor` or `--repl-seq-mem`".into());
        }
        let (design, _) = fircone_hw::mlir::import_design(&read_text(&directory.join(DESIGN_FILE))?)
            .map_err(|_| format!("`{DESIGN_FILE}` is not valid HW IR"))?;
        Ok(Record {
            design,
            fingerprints: serde_json::from_value(manifest["fingerprints"].clone())?,
            ignore_read_enable: manifest["ignore_read_enable"] == true,
            randomizes_registers: manifest["randomizes_registers"] == true,
            randomizes_memories: manifest["randomizes_memories"] == true,
        })
    }

    /// Returns `true` if `firtool` wrote a file called `name`.
    pub fn has_file(&self, name: &str) -> bool {
        self.fingerprints.iter().any(|fingerprint| fingerprint.split_once(' ').is_some_and(|parts| parts.1 == name))
    }
}

/// Returns a hash of the contents of the file at `path`, and its name. Chisel moves files, so the directory is omitted.
pub(super) fn compute_fingerprint(path: &Path) -> io::Result<String> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(path)?);
    Ok(format!("{:016x} {}", hasher.finish(), path.file_name().unwrap_or_default().display()))
}

/// Returns the sorted paths of all files under `directory`.
pub(super) fn collect_files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            paths.extend(collect_files(&entry.path())?);
        } else {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
