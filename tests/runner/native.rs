//! Runs self-checking circuits on the native simulator.

use fircone_hw::Design;
use fircone_sim::{ExecutionMode, Outcome, Simulator, SimulatorOptions, StatementMask};

use crate::Case;
use crate::print_buffer::PrintBuffer;
use crate::simulation::{CYCLE_LIMIT, OPTIMIZATION_FLAGS, RESET_CYCLES, assert_expected_outcome};

/// Simulates `case` at each optimization level: as bytecode, as machine code, and with a switch after reset.
pub fn simulate_natively(case: &Case) {
    for flags in OPTIMIZATION_FLAGS {
        let (design, _) = case.compile(&case.parse_options(flags)).unwrap_or_else(|error| panic!("{error}"));
        for (execution_mode, seed) in [
            (ExecutionMode::Interpret, None),
            (ExecutionMode::CompileAfter { edge_count: 0 }, None),
            (ExecutionMode::CompileAfter { edge_count: RESET_CYCLES + 1 }, Some(1)),
        ] {
            let (outcome, prints) =
                run_until_stop(&design, &SimulatorOptions { execution_mode, seed, ..Default::default() });
            let log = format!("{prints}\n{outcome:?} in {execution_mode:?} with seed {seed:?} and flags `{flags}`");
            let outcome = outcome.unwrap_or_else(|| panic!("no `stop` within {CYCLE_LIMIT} cycles:\n{log}"));
            assert_expected_outcome(case, outcome.is_success(), &log);
        }
    }
}

/// Resets and runs the module `Top` of `design`. Returns its outcome and its prints.
fn run_until_stop(design: &Design, options: &SimulatorOptions) -> (Option<Outcome>, String) {
    let mut simulator = Simulator::new(design, design.find_module("Top").unwrap(), options).unwrap();
    let prints = PrintBuffer::attach_to(&mut simulator);
    let [clock, reset] = ["clock", "reset"].map(|name| simulator.find_writable_signal(name).unwrap());
    for (is_reset, mask, cycle_count) in
        [(true, StatementMask::NONE, RESET_CYCLES), (false, StatementMask::ALL, CYCLE_LIMIT)]
    {
        simulator.set_statement_mask(mask);
        simulator.poke(&reset, &is_reset.into());
        simulator.step_cycles(&clock, cycle_count);
    }
    (simulator.take_outcome(), prints.get_text())
}
