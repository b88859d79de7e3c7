//! Creates tests from the input files in the sibling directories of `runner/`.
//!
//! A comment `; KEY: VALUE` in an input is a directive. The directive `; flags: ...` gives the compiler flags.

mod block_ram;
mod explanations;
mod folding;
mod formal;
mod icarus;
mod input_fuzzing;
mod native;
#[path = "../../sim/tests/common/print_buffer.rs"]
mod print_buffer;
mod round_trip;
mod simulation;
mod snapshots;

use std::fs;
use std::path::{Path, PathBuf};

use fircone::{Compilation, Error, Explanation, Input, Options, hw::Design};
use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let mut trials = Vec::new();
    for case in Case::load_circuits("snapshots") {
        trials.push(case.create_trial("snapshot", snapshots::check_snapshot));
        if !case.name.starts_with("errors/") {
            trials.push(case.create_trial("slang", snapshots::elaborate_with_slang).with_ignored_flag(true));
        }
    }
    for case in Case::load_circuits("simulation") {
        trials.push(case.create_trial("interpreter", simulation::simulate_with_interpreter));
        trials.push(case.create_trial("native", native::simulate_natively));
        // These tests are ignored by default: they need simulators, which `tests/run` installs.
        trials.push(case.create_trial("verilator", simulation::simulate_with_verilator).with_ignored_flag(true));
        trials.push(case.create_trial("icarus", icarus::simulate_randomized).with_ignored_flag(true));
    }
    for case in Case::load_circuits("four_state") {
        trials.push(case.create_trial("four_state", icarus::simulate_four_state).with_ignored_flag(true));
    }
    for case in Case::load_circuits("formal") {
        trials.push(case.create_trial("formal", formal::check_assertions).with_ignored_flag(true));
    }
    for case in Case::load_circuits("snapshots").into_iter().chain(Case::load_circuits("simulation")) {
        trials.push(case.create_trial("mutation", input_fuzzing::compile_mutated_inputs));
        if !case.name.starts_with("errors/") {
            trials.push(case.create_trial("round_trip", round_trip::check_round_trip));
            trials.push(case.create_trial("spacing", round_trip::check_whitespace_variants));
        }
    }
    for table in Case::load_files("folding", "txt") {
        trials.push(table.create_trial("folding", folding::check_folding_table));
    }
    for case in Case::load_circuits("block_ram") {
        trials.push(case.create_trial("block_ram", block_ram::check_block_ram_inference).with_ignored_flag(true));
    }
    for (code, example) in
        Explanation::iter_all().filter_map(|explanation| Some((explanation.code, explanation.example?)))
    {
        trials.push(create_trial(format!("explanation::{code}"), move || explanations::check_example(code, example)));
    }
    trials.push(create_trial("explanation::list".into(), explanations::check_all_codes_explained));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn create_trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

/// A test input file.
#[derive(Clone)]
struct Case {
    path: PathBuf,
    /// The path relative to the directory of its test suite.
    name: String,
    text: String,
}

impl Case {
    /// Loads each `.fir` file under `directory`.
    fn load_circuits(directory: &str) -> Vec<Case> {
        Case::load_files(directory, "fir")
    }

    /// Loads each file with `extension` under `directory`, in path order. Panics if there is none.
    fn load_files(directory: &str, extension: &str) -> Vec<Case> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
        let paths =
            walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
        let inputs = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
        let cases = Vec::from_iter(inputs.map(|path| {
            let name = path.strip_prefix(&root).unwrap().display().to_string().replace('\\', "/");
            Case { name, text: fs::read_to_string(&path).unwrap(), path }
        }));
        assert!(!cases.is_empty(), "no `.{extension}` files in {}", root.display());
        cases
    }

    fn create_trial(&self, kind: &str, test: fn(&Case)) -> Trial {
        let case = self.clone();
        create_trial(format!("{kind}::{}", self.name), move || test(&case))
    }

    /// Returns the value of each directive `; KEY: VALUE` whose key is `key`.
    fn get_directives(&self, key: &str) -> impl Iterator<Item = &str> {
        let comments = self.text.lines().filter_map(|line| line.trim_start().strip_prefix("; "));
        comments.filter_map(move |comment| Some(comment.strip_prefix(key)?.strip_prefix(':')?.trim()))
    }

    /// Parses the `flags` directives, followed by `extra_flags`.
    fn parse_options(&self, extra_flags: &str) -> Options {
        let flags = self.get_directives("flags").chain([extra_flags]).flat_map(str::split_whitespace);
        fircone::cli::options(flags).unwrap_or_else(|error| panic!("{error}"))
    }

    fn compile(&self, options: &Options) -> Result<(Design, String), Error> {
        let input = Input::text(&self.name, &self.text);
        let mut compilation = Compilation::new(&input, options);
        let design = compilation.design()?;
        compilation.verilog(&design).map(|verilog| (design, verilog))
    }
}
