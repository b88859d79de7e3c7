//! Connects the compiler to the simulator: selects the top module, and maps the compiler's options to the simulator's.

mod dpi_library;
mod errors;
mod test_bench;

use fircone_base::{Code, Diagnostic};
use fircone_firrtl::PreserveValues;
use fircone_hw::{Design, ModuleId};
use fircone_sim::{Simulator, SimulatorOptions};
use fircone_sv::ClockGateCell;

pub use dpi_library::DpiLibrary;
pub(crate) use dpi_library::flush_c_streams;
pub(crate) use errors::convert_outcome;
pub(crate) use test_bench::{TestBench, TestBenchOptions};

use crate::pipeline::get_clock_gate_names;
use crate::{Compilation, Error, Input, Options};

/// Compiles `input`, and loads the module `top`, or else the main module, with its signals visible by source name.
///
/// Named wires and nodes, registers and memories are preserved, whatever `options` say about optimization. Their names are
/// dotted paths from the top module, such as `core.pc`.
///
/// # Errors
/// The circuit has errors or no module `top`, or it needs a model, a DPI function or a memory file that is missing.
pub fn load_simulator(
    input: &Input<'_>,
    top: Option<&str>,
    options: &Options,
    mut simulator_options: SimulatorOptions,
) -> Result<Simulator, Error> {
    let mut options = options.clone();
    if options.lower.preserve_values != PreserveValues::All {
        options.lower.preserve_values = PreserveValues::Named;
    }
    options.lower.preserve_memories = true;
    // Constant propagation would remove registers that only a poke changes. The simulator optimizes the flat design itself.
    options.lower.simplify.optimize = false;
    simulator_options.flatten.exposes_signals = true;
    let mut compilation = Compilation::new(input, &options);
    let (design, top) = compile_top_module(&mut compilation, top)?;
    create_simulator(&compilation, design, top, simulator_options)
}

/// Returns the optimized design of `compilation` and its module `name`, or its main module if there is no name.
pub(crate) fn compile_top_module(
    compilation: &mut Compilation<'_>,
    name: Option<&str>,
) -> Result<(Design, ModuleId), Error> {
    let design = match name {
        Some(name) => compilation.compile_with_public_module(name)?,
        None => compilation.design()?,
    };
    let top = match name {
        Some(name) => design.find_module(name),
        None => design.requests.main_module.or_else(|| find_only_public_module(&design)),
    };
    let top = top.ok_or_else(|| {
        Diagnostic::new(Code::Usage, format!("circuit `{}` has no main module", design.name))
            .with_help("select the top module with `--top`")
    })?;
    Ok((design, top))
}

fn find_only_public_module(design: &Design) -> Option<ModuleId> {
    let mut ids =
        design.modules.keys().filter(|&id| design.modules[id].public && design.modules[id].external.is_none());
    let first = ids.next();
    if ids.next().is_none() { first } else { None }
}

/// Loads the module `top` of `design`, which is the result of `compilation`.
fn create_simulator(
    compilation: &Compilation<'_>,
    mut design: Design,
    top: ModuleId,
    mut options: SimulatorOptions,
) -> Result<Simulator, Error> {
    compilation.timer.begin_phase("load");
    let verilog = &compilation.options.verilog;
    options.ignore_read_enable |= verilog.ignore_read_enable;
    // The simulator knows the clock gate cell by its default names.
    let default_cell = ClockGateCell::default();
    if verilog.clock_gate != default_cell && !options.models.contains_key(&verilog.clock_gate.module) {
        let names = get_clock_gate_names(&verilog.clock_gate);
        fircone_hw::transform::rename_clock_gates(&mut design, names, get_clock_gate_names(&default_cell))
            .map_err(|error| error.with_help("name the ports of the clock gate cell with the `--ckg-*` flags"))?;
    }
    Simulator::new(&design, top, &options)
        .map_err(|error| compilation.make_diagnostics_error(vec![errors::convert_simulator_error(error)]))
}
