//! Parses what Chisel asks of Verilator: its arguments, and the generated test bench. Anything unknown is an error.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Result, read_text};

/// The module that Chisel generates around the design.
pub(super) const TEST_BENCH_MODULE: &str = "svsimTestbench";

/// The flags without a value that cannot change the behavior of Fircone's Verilog.
const IGNORED_FLAGS: [&str; 11] = [
    "--cc",
    "--exe",
    "--build",
    "--assert",
    "--no-timing",
    "--timing",
    "-O1",
    "-O3",
    "--trace-underscore",
    "--trace-structs",
    "--trace-params",
];

/// The flags with a value that only affect the C++ build.
const IGNORED_OPTIONS: [&str; 9] = [
    "--top-module",
    "--Mdir",
    "-j",
    "--build-jobs",
    "--verilate-jobs",
    "--output-split",
    "--output-split-cfuncs",
    "-MAKEFLAGS",
    "-CFLAGS",
];

/// The arguments of one call of Verilator.
#[derive(Default)]
pub(super) struct Request {
    pub sources: Vec<PathBuf>,
    pub include_directories: Vec<PathBuf>,
    pub dpi_libraries: Vec<PathBuf>,
    /// The value of each macro, which may be empty.
    pub macros: BTreeMap<String, String>,
    pub timescale: Option<String>,
    pub supports_vcd: bool,
}

impl Request {
    /// Parses `arguments`, whose paths are relative to `directory`.
    pub fn parse_arguments(arguments: &[String], directory: &Path) -> Result<Request> {
        let mut request = Request::default();
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let mut take_value = || arguments.next().ok_or_else(|| format!("the flag `{argument}` has no value"));
            match argument {
                "--trace" => request.supports_vcd = true,
                "--timescale" => request.timescale = Some(take_value()?.into()),
                "-o" if take_value()? == "../simulation" => {}
                "--x-assign" | "--x-initial" if take_value()? == "fast" => {}
                "-F" => {
                    let list_path = directory.join(take_value()?);
                    for line in read_text(&list_path)?.lines().filter(|line| !line.is_empty()) {
                        request.sources.push(list_path.with_file_name(line));
                    }
                }
                _ if IGNORED_OPTIONS.contains(&argument) => _ = take_value()?,
                _ if IGNORED_FLAGS.contains(&argument) || argument.starts_with("-Wno-") => {}
                _ => request.add_operand(argument, directory)?,
            }
        }
        Ok(request)
    }

    fn add_operand(&mut self, argument: &str, directory: &Path) -> Result<()> {
        if let Some(definition) = argument.strip_prefix("+define+") {
            let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
            self.macros.insert(name.into(), value.into());
        } else if let Some(path) = argument.strip_prefix("+incdir+") {
            self.include_directories.push(directory.join(path));
        } else if argument.starts_with(['-', '+']) {
            return Err(format!("the flag `{argument}` is not supported natively").into());
        } else if argument.ends_with(".so") || argument.ends_with(".dylib") {
            self.dpi_libraries.push(directory.join(argument));
        } else {
            self.sources.push(directory.join(argument));
        }
        Ok(())
    }
}

/// The facts in Chisel's `testbench.sv`.
pub(super) struct TestBench {
    pub top_name: String,
    /// The port names, by the index that commands use.
    pub port_names: Vec<String>,
    /// Whether `$finish` ends the simulation and a request for an unsupported trace fails. Chisel 6 ignores both.
    pub is_chisel7: bool,
}

impl TestBench {
    pub fn parse_verilog(text: &str) -> Result<TestBench> {
        let top_name = text.lines().find_map(|line| line.strip_suffix(" dut ("));
        let top_name = top_name.ok_or("the test bench has no instance `dut`")?.to_owned();
        let mut port_names = Vec::new();
        for comment in text.lines().filter_map(|line| line.strip_prefix("  // Port ")) {
            let name = comment.strip_prefix(&format!("{:x}: ", port_names.len()));
            port_names.push(name.ok_or("the ports of the test bench are not numbered in order")?.to_owned());
        }
        Ok(TestBench { top_name, port_names, is_chisel7: text.contains("task simulation_final") })
    }
}
