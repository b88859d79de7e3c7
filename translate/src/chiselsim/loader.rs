//! Loads the simulator that behaves as the requested Verilator build would. Each error is a reason to use Verilator.

use std::fs;
use std::path::Path;

use fircone_hw::{Design, Direction, FormatSegment, LayerId, StatementKind, format_layer_path, iter_enclosing_layers};
use fircone_sim::{SignalId, Simulator, SimulatorOptions, WritableSignal};

use super::record::{OUTPUT_DIRECTORY, Record, collect_files, compute_fingerprint};
use super::request::{Request, TEST_BENCH_MODULE, TestBench};
use super::{Result, read_text};
use crate::simulation::DpiLibrary;

/// The files that Chisel generates beside the design.
const GENERATED_FILES: [&str; 3] = ["testbench.sv", "simulation-driver.cpp", "c-dpi-bridge.cpp"];

/// The seed of random initial values. It is fixed, so that `make replay` reproduces a run.
const RANDOM_SEED: u64 = 1;

/// A simulator, and how the test bench connects to it.
pub(super) struct LoadedDesign {
    pub simulator: Simulator,
    pub test_bench: TestBench,
    /// The ports, by the index that commands use.
    pub ports: Vec<Port>,
    /// `PRINTF_COND`, if it is defined.
    pub print_guard: Option<Guard>,
    /// `STOP_COND` and `ASSERT_VERBOSE_COND`, which are equal, if they are defined.
    pub stop_guard: Option<Guard>,
    /// The picoseconds in one timestep, if the build supports a VCD.
    pub vcd_timestep: Option<u32>,
}

pub(super) struct Port {
    pub signal: SignalId,
    pub width: u32,
    /// `None` for an output.
    pub input: Option<WritableSignal>,
}

/// A condition on a one-bit input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Guard {
    pub signal: SignalId,
    pub is_negated: bool,
}

/// Loads the design that Verilator would build from `arguments` in `directory`.
pub(super) fn load_design(directory: &Path, arguments: &[String], plusargs: Vec<String>) -> Result<LoadedDesign> {
    let workspace = directory.parent().ok_or("the working directory is not in a workspace")?;
    let mut request = Request::parse_arguments(arguments, directory)?;
    let record = Record::read_from(workspace)?;
    let design = &record.design;
    check_sources(&request, &record, workspace).map_err(|error| add_external_modules(&*error, design))?;
    check_statements(design)?;
    let test_bench = TestBench::parse_verilog(&read_text(&workspace.join("generated-sources/testbench.sv"))?)?;
    let top_name = &test_bench.top_name;
    let top = design.find_module(top_name).ok_or_else(|| format!("the design has no module `{top_name}`"))?;

    // Each of these steps removes the macros that it implements.
    let mut options = SimulatorOptions { plusargs, ..SimulatorOptions::default() };
    options.ignore_read_enable = record.ignore_read_enable;
    options.guards_only_fatal_assertions = true;
    options.seed = take_seed(&mut request, &record)?;
    options.flatten.disabled_layers = take_disabled_layers(&mut request, &record, top_name)?;
    options.flatten.selected_cases = take_selected_cases(&mut request, design)?;
    options.flatten.exposes_signals = request.supports_vcd;
    let vcd_timestep = take_vcd_timestep(&mut request)?;
    for path in &request.dpi_libraries {
        options.dpi_providers.push(Box::new(DpiLibrary::open_for_user(path)?));
    }
    let simulator = Simulator::new(design, top, &options)?;
    let ports = test_bench.port_names.iter().map(|name| find_port(&simulator, name)).collect::<Result<Vec<_>>>()?;
    let mut take_guard =
        |name| request.macros.remove(name).map(|value| parse_guard(name, &value, &test_bench, &ports)).transpose();
    let print_guard = take_guard("PRINTF_COND")?;
    let stop_guard = take_guard("STOP_COND")?;
    if take_guard("ASSERT_VERBOSE_COND")? != stop_guard {
        return Err("the macros `ASSERT_VERBOSE_COND` and `STOP_COND` differ".into());
    }
    if let Some(name) = request.macros.keys().next() {
        return Err(format!("the macro `{name}` is not supported natively").into());
    }
    Ok(LoadedDesign { simulator, test_bench, ports, print_guard, stop_guard, vcd_timestep })
}

/// Returns an error unless every file that Verilator could read is as `firtool` or Chisel generated it.
fn check_sources(request: &Request, record: &Record, workspace: &Path) -> Result<()> {
    if let Some(black_box) = record.design.black_boxes.first() {
        return Err(format!("`{}` is the source of a black box", black_box.name).into());
    }
    let generated_paths = GENERATED_FILES.map(|name| workspace.join("generated-sources").join(name));
    let mut paths = request.sources.clone();
    paths.retain(|path| !GENERATED_FILES.iter().any(|name| path.ends_with(format!("generated-sources/{name}"))));
    paths.extend(collect_files(&workspace.join("primary-sources"))?);
    for directory in &request.include_directories {
        if directory.is_dir() && !directory.starts_with(workspace.join("primary-sources")) {
            paths.extend(collect_files(directory)?);
        }
    }
    for path in paths {
        if !compute_fingerprint(&path).is_ok_and(|fingerprint| record.fingerprints.contains(&fingerprint)) {
            let name = path.file_name().unwrap_or_default().display();
            return Err(format!("`{name}` was edited or added after `firtool` ran").into());
        }
    }

    // Chisel writes these after `firtool` has run, so the first build records them.
    let fingerprints = generated_paths.iter().map(|path| compute_fingerprint(path));
    let fingerprints = fingerprints.collect::<std::io::Result<Vec<_>>>()?.join("\n");
    let record_path = workspace.join(OUTPUT_DIRECTORY).join("fircone-test-bench.txt");
    if !record_path.exists() {
        fs::write(record_path, fingerprints)?;
    } else if read_text(&record_path)? != fingerprints {
        return Err("a file in `generated-sources` was edited".into());
    }
    Ok(())
}

/// Returns the text of `error`, followed by the names of the external modules of `design`.
fn add_external_modules(error: &dyn std::error::Error, design: &Design) -> String {
    let externals = design.modules.values().filter_map(|module| module.external.as_ref());
    let names: std::collections::BTreeSet<_> = externals.map(|external| format!("`{}`", external.defname)).collect();
    if names.is_empty() {
        return error.to_string();
    }
    format!("{error} (external modules: {})", Vec::from_iter(names).join(", "))
}

/// Returns an error if `design` has a statement whose effect differs between the native simulator and Verilator.
fn check_statements(design: &Design) -> Result<()> {
    let has_time = |format: &Vec<FormatSegment>| format.contains(&FormatSegment::Time);
    for module in design.modules.values() {
        for statement in &module.statements {
            let feature = match &statement.kind {
                StatementKind::Print { file, message } if file.iter().chain([message]).any(has_time) => {
                    "prints the time"
                }
                StatementKind::Assertion { message, .. } if has_time(message) => "prints the time",
                StatementKind::Force => "forces a signal",
                _ => continue,
            };
            return Err(format!("module `{}` {feature}", module.name).into());
        }
    }
    Ok(())
}

fn take_seed(request: &mut Request, record: &Record) -> Result<Option<u64>> {
    let randomizes_registers = request.macros.remove("RANDOMIZE_REG_INIT").is_some() && record.randomizes_registers;
    let randomizes_memories = request.macros.remove("RANDOMIZE_MEM_INIT").is_some() && record.randomizes_memories;
    // The Verilog does not use the delay under Verilator.
    request.macros.remove("RANDOMIZE_DELAY");
    if let Some(value) = request.macros.remove("RANDOM").filter(|value| value != "$urandom" && value != "$random") {
        return Err(format!("the macro `RANDOM` is `{value}`, expected `$urandom` or `$random`").into());
    }
    if randomizes_registers != randomizes_memories {
        return Err("only one of registers and memories is randomized".into());
    }
    Ok(randomizes_registers.then_some(RANDOM_SEED))
}

fn take_disabled_layers(request: &mut Request, record: &Record, top_name: &str) -> Result<Vec<LayerId>> {
    let layers = &record.design.layers;
    let source_names = request.sources.iter().filter_map(|path| path.file_name()?.to_str());
    let mut bind_files: Vec<&str> = source_names.filter(|name| name.starts_with("layers-")).collect();
    let mut enabled_layers = Vec::new();
    for (id, layer) in layers {
        if layer.inline {
            if request.macros.remove(&format!("layer${}", format_layer_path(layers, id, "$"))).is_some() {
                enabled_layers.push(id);
            }
            continue;
        }
        let file_name = format!("layers-{top_name}-{}.sv", format_layer_path(layers, id, "-"));
        if !record.has_file(&file_name) {
            return Err(format!("layer `{}` has no bind file `{file_name}`", layer.name).into());
        }
        if bind_files.contains(&file_name.as_str()) {
            bind_files.retain(|name| *name != file_name);
            // A bind file includes those of the enclosing layers.
            enabled_layers.extend(iter_enclosing_layers(layers, Some(id)).filter(|&id| !layers[id].inline));
        }
    }
    if let Some(name) = bind_files.first() {
        return Err(format!("`{name}` enables a layer in only a part of the design").into());
    }
    // The Verilog does not test the macro of a layer that the design lacks.
    request.macros.retain(|name, _| !name.starts_with("layer$"));
    Ok(layers.keys().filter(|id| !enabled_layers.contains(id)).collect())
}

fn take_selected_cases(request: &mut Request, design: &Design) -> Result<Vec<(String, String)>> {
    let macros = request.macros.extract_if(.., |name, _| name.starts_with("targets$"));
    let names: Vec<String> = macros.map(|(name, _)| name).collect();
    let mut selected_cases = Vec::new();
    let instances = design.modules.values().flat_map(|module| module.instances.values());
    for choice in instances.filter_map(|instance| instance.choice.as_ref()) {
        let prefix = format!("targets${}$", choice.option);
        let cases: Vec<&str> = names.iter().filter_map(|name| name.strip_prefix(&prefix)).collect();
        match cases[..] {
            [case] if choice.cases.iter().any(|(name, _)| name == case) => {
                selected_cases.push((choice.option.clone(), case.to_owned()));
            }
            _ => return Err(format!("the macros do not select one case of option `{}`", choice.option).into()),
        }
    }
    Ok(selected_cases)
}

fn take_vcd_timestep(request: &mut Request) -> Result<Option<u32>> {
    if !request.supports_vcd || request.macros.remove("SVSIM_ENABLE_VCD_TRACING_SUPPORT").is_none() {
        return Ok(None);
    }
    let timescale = request.timescale.as_deref().unwrap_or("1ps/1ps");
    match timescale.split_once('/') {
        Some((_, "1ps")) => Ok(Some(1)),
        Some((_, "10ps")) => Ok(Some(10)),
        Some((_, "100ps")) => Ok(Some(100)),
        Some((_, "1ns")) => Ok(Some(1000)),
        _ => Err(format!("the timescale `{timescale}` is not supported natively in a VCD").into()),
    }
}

fn find_port(simulator: &Simulator, name: &str) -> Result<Port> {
    let signal = simulator.find_signal(name)?;
    let info = simulator.get_signal_info(signal);
    let input = match info.direction {
        Some(Direction::Input) => Some(simulator.find_writable_signal(name)?),
        Some(Direction::Output) => None,
        _ => return Err(format!("`{name}` is neither an input nor an output").into()),
    };
    Ok(Port { signal, width: info.width, input })
}

/// Parses the `value` of the macro `name`.
fn parse_guard(name: &str, value: &str, test_bench: &TestBench, ports: &[Port]) -> Result<Guard> {
    let path = value.strip_prefix('!').unwrap_or(value);
    let index = test_bench.port_names.iter().position(|port| path == format!("{TEST_BENCH_MODULE}.{port}"));
    match index.map(|index| &ports[index]) {
        Some(&Port { signal, width: 1, input: Some(_) }) => Ok(Guard { signal, is_negated: path != value }),
        _ => Err(format!("the macro `{name}` is `{value}`, expected a one-bit input or its negation").into()),
    }
}
