//! `prove`: proves our Verilog equivalent to the official firtool's, module by module, with Yosys.

mod equivalence;
mod extract_module;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

use clap::Parser;
use tempfile::TempDir;

use equivalence::{GateNetlist, ProofResult};
use extract_module::ExtractedModule;

/// Proves two firtools' Verilog equivalent, and prints one line for each distinct module of the files.
#[derive(Parser)]
struct Arguments {
    /// The official firtool. If several releases are named, each module gets the first that accepts it
    #[arg(long, required = true)]
    official: Vec<PathBuf>,
    /// Our firtool
    #[arg(long, default_value = "target/release/firtool")]
    ours: PathBuf,
    /// Prove only the modules of this name
    #[arg(long)]
    module: Option<String>,
    /// The timeout for each tool on one module
    #[arg(long, default_value_t = 10)]
    seconds: u32,
    /// Work in this directory, and leave the last module's files there
    #[arg(long)]
    keep: Option<PathBuf>,
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

const DIFFERENT: &str = "DIFFERENT";
const OURS_FAILS: &str = "OURS FAILS";

/// The category of a result, and its details.
type Verdict = (&'static str, String);

impl Arguments {
    /// Compiles `Top.fir`, and returns the error if that fails.
    fn compile_module(
        &self,
        program: &Path,
        extracted: &ExtractedModule,
        directory: &Path,
        output: &str,
        lowering_options: &str,
    ) -> io::Result<Option<String>> {
        let mut command = Command::new(std::path::absolute(program)?);
        command.args(["Top.fir", "-o", output, "--disable-all-randomization", "--strip-debug-info"]);
        command.arg(format!("--lowering-options={lowering_options}"));
        command.args(extracted.has_layers.then_some("--default-layer-specialization=disable"));
        Ok(equivalence::run_with_timeout(&command, directory, self.seconds)?.err())
    }

    /// Writes a `Top.fir` that an official firtool compiles, or returns the first error if none does.
    fn compile_official(&self, extracted: &ExtractedModule, directory: &Path) -> io::Result<Option<String>> {
        let mut first_error = None;
        for program in &self.official {
            for reset in ["UInt<1>", "AsyncReset"] {
                fs::write(directory.join("Top.fir"), extracted.with_concrete_port_types(reset))?;
                let lowering_options = "disallowPackedArrays,disallowLocalVariables";
                let Some(error) =
                    self.compile_module(program, extracted, directory, "official.sv", lowering_options)?
                else {
                    return Ok(None);
                };
                first_error.get_or_insert(error);
            }
        }
        Ok(first_error)
    }

    fn prove_module(&self, extracted: &ExtractedModule, directory: &Path) -> io::Result<Verdict> {
        if let Some(error) = self.compile_official(extracted, directory)? {
            return Ok(("firtool rejects the module on its own", error));
        }
        if let Some(error) =
            self.compile_module(&self.ours, extracted, directory, "ours.sv", "disallowLocalVariables")?
        {
            return Ok((OURS_FAILS, error));
        }
        let official = match GateNetlist::read_verilog(directory, "official.sv", self.seconds)? {
            Ok(gates) => gates,
            Err(error) => return Ok(("Yosys fails on firtool's Verilog", error)),
        };
        let ours = match GateNetlist::read_verilog(directory, "ours.sv", self.seconds)? {
            Ok(gates) => gates,
            Err(error) => return Ok(("Yosys fails on our Verilog", error)),
        };
        if let Some(port) = official.find_unmatched_bit(&ours, false) {
            return Ok((DIFFERENT, format!("only one side has the port {port}")));
        }
        Ok(
            match (official.compare_outputs(&ours, directory, self.seconds)?, official.find_unmatched_bit(&ours, true))
            {
                (ProofResult::Equivalent, _) if official.has_state() => ("proved, sequential", String::new()),
                (ProofResult::Equivalent, _) => ("proved, combinational", String::new()),
                (ProofResult::NoOutputs, _) => ("no outputs to compare", String::new()),
                (ProofResult::TimedOut, _) => ("the prover times out", String::new()),
                (ProofResult::Different, Some(bit)) => {
                    ("registers do not match by name", format!("only one side has {bit}"))
                }
                (ProofResult::Different, None) => (DIFFERENT, String::new()),
            },
        )
    }
}

fn main() -> io::Result<ExitCode> {
    let arguments = Arguments::parse();
    let temporary_directory = TempDir::new()?;
    let directory = arguments.keep.as_deref().unwrap_or(temporary_directory.path());
    fs::create_dir_all(directory)?;
    let mut seen = HashSet::new();
    let mut counts = BTreeMap::<_, usize>::new();
    for file in &arguments.files {
        for extracted in extract_module::extract_modules(&fs::read_to_string(file)?) {
            if arguments.module.as_ref().is_none_or(|name| *name == extracted.name)
                && seen.insert(extracted.text.clone())
            {
                let (verdict, details) = arguments.prove_module(&extracted, directory)?;
                println!("{}\t{}\t{verdict}\t{details}", file.display(), extracted.name);
                *counts.entry(verdict).or_default() += 1;
            }
        }
    }
    for (verdict, count) in &counts {
        println!("{count:6} {verdict}");
    }
    if counts.is_empty() {
        return Err(io::Error::other("no module was found"));
    }
    Ok(if counts.contains_key(DIFFERENT) || counts.contains_key(OURS_FAILS) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
