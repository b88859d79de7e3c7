//! Compares the names that other tools depend on between the split output of Fircone and of the official firtool.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::measure::get_sibling_executable;
use crate::verilog_scan::{ModuleSummaries, scan_verilog};

#[derive(clap::Args)]
pub struct NameOptions {
    /// Path of the official firtool, or of a directory that holds its split output for the same file and flags
    #[arg(long)]
    official: PathBuf,
    /// Path of Fircone's firtool [default: the one beside `bench`]
    #[arg(long)]
    compiler: Option<PathBuf>,
    /// Print each name that only one compiler has
    #[arg(long)]
    list: bool,
    /// FIRRTL file of the design
    file: PathBuf,
    /// Flags for both compilers, without `--split-verilog` and `-o`. `--repl-seq-mem-file` must be a relative `.conf` path
    #[arg(last = true)]
    flags: Vec<String>,
}

/// The contents of one output directory.
#[derive(Default)]
struct SplitOutput {
    modules: ModuleSummaries,
    conf_lines: BTreeSet<String>,
    layer_files: BTreeSet<String>,
}

/// Compiles `options.file` with both compilers, and prints the counts of equal and differing names as a Markdown table.
pub fn print_table(options: &NameOptions) -> io::Result<()> {
    let compiler = options.compiler.clone().map_or_else(|| get_sibling_executable("firtool"), Ok)?;
    let fircone = compile_design(&compiler, options)?;
    let official = if options.official.is_dir() {
        SplitOutput::read_directory(&options.official)?
    } else {
        compile_design(&options.official, options)?
    };
    let mut differences = Vec::new();
    println!("| Names | Equal | Only firtool | Only Fircone |\n|---|--:|--:|--:|");
    for ((kind, expected), (_, actual)) in official.collect_names().into_iter().zip(fircone.collect_names()) {
        let equal_count = expected.intersection(&actual).count();
        println!("| {kind} | {equal_count} | {} | {} |", expected.len() - equal_count, actual.len() - equal_count);
        differences.extend(expected.difference(&actual).map(|name| format!("{kind}: only firtool: {name}")));
        differences.extend(actual.difference(&expected).map(|name| format!("{kind}: only Fircone: {name}")));
    }
    if options.list {
        println!("\n{}", differences.join("\n"));
    }
    Ok(())
}

/// Runs `program` on the file and flags in `options`, and reads its split output.
fn compile_design(program: &Path, options: &NameOptions) -> io::Result<SplitOutput> {
    let directory = tempfile::tempdir()?;
    let mut command = Command::new(program);
    let output = command
        .arg(&options.file)
        .args(&options.flags)
        .args(["--split-verilog", "-o"])
        .arg(directory.path())
        .output()?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!("`{}` failed with {}: {stderr}", program.display(), output.status)));
    }
    SplitOutput::read_directory(directory.path())
}

impl SplitOutput {
    /// Reads the files in `root` and its subdirectories.
    fn read_directory(root: &Path) -> io::Result<SplitOutput> {
        let mut output = SplitOutput::default();
        let mut worklist = vec![root.to_owned()];
        while let Some(path) = worklist.pop() {
            if path.is_dir() {
                for entry in fs::read_dir(&path)? {
                    worklist.push(entry?.path());
                }
            } else if path.extension().is_some_and(|extension| extension == "conf") {
                output.conf_lines.extend(fs::read_to_string(&path)?.lines().map(|line| line.trim_end().to_owned()));
            } else if path.extension().is_some_and(|extension| extension == "sv") {
                scan_verilog(&fs::read_to_string(&path)?, &mut output.modules);
                if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("layers-")) {
                    output.layer_files.insert(path.strip_prefix(root).map_err(io::Error::other)?.display().to_string());
                }
            }
        }
        Ok(output)
    }

    /// Returns each kind of name, with the names of that kind.
    fn collect_names(self) -> [(&'static str, BTreeSet<String>); 5] {
        let mut registers = BTreeSet::new();
        for (module, summary) in &self.modules {
            registers.extend(summary.registers.iter().map(|register| format!("{module}.{register}")));
        }
        let instance_paths = self.collect_instance_paths();
        [
            ("Modules", self.modules.into_keys().collect()),
            ("Instance paths", instance_paths),
            ("`.conf` lines", self.conf_lines),
            ("Layer files", self.layer_files),
            ("Registers", registers),
        ]
    }

    /// Returns `path : module` for each instance below the modules that are not instantiated.
    fn collect_instance_paths(&self) -> BTreeSet<String> {
        let children: BTreeSet<&String> = self.modules.values().flat_map(|module| module.instances.values()).collect();
        let roots = self.modules.keys().filter(|name| !children.contains(name));
        let mut worklist: Vec<(String, &String)> = roots.map(|name| (name.clone(), name)).collect();
        let mut paths = BTreeSet::new();
        while let Some((parent_path, parent)) = worklist.pop() {
            let Some(summary) = self.modules.get(parent) else { continue };
            for (instance, module) in &summary.instances {
                let path = format!("{parent_path}.{instance}");
                paths.insert(format!("{path} : {module}"));
                worklist.push((path, module));
            }
        }
        paths
    }
}
