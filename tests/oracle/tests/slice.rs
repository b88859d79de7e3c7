//! Fixed ranges of seeds of the random circuits. `oracle` runs any other range, and shrinks the failing circuits.

use std::io;
use std::ops::Range;

use fircone_oracle::Case;
use fircone_oracle::run::{BuildDirectory, Property, Runner, Simulator};

fn assert_no_failure(runner: &Runner, seeds: Range<u64>) -> io::Result<()> {
    let statistics =
        runner.check_seeds(seeds, |case, failure| panic!("{case}\n{:?}: {}", failure.kind, failure.detail))?;
    let is_mostly_defined = statistics.defined_value_count * 4 > statistics.value_count * 3;
    assert!(is_mostly_defined, "expected over 75% of the output values to be defined: {statistics:?}");
    Ok(())
}

fn assert_property_holds(property: Property, seeds: Range<u64>) -> io::Result<()> {
    assert_no_failure(&Runner::Interpreter(vec![property]), seeds)
}

fn assert_verilog_matches_model(simulator: Simulator, seeds: Range<u64>) -> io::Result<()> {
    assert_no_failure(&Runner::Verilog(BuildDirectory::new(simulator)?, None), seeds)
}

/// A construct that the model always rejected would drop out of every other test unnoticed.
#[test]
fn generator_covers_every_construct() {
    let sources: Vec<String> = (0..2000).map(|seed| Case::new(seed).to_string()).collect();
    let constructs = "DontTouchAnnotation InlineAnnotation FlattenAnnotation \"sync\" \"async\" >full_reset \
        ExcludeFromFullResetAnnotation TraceAnnotation SourceAnnotation SinkAnnotation MemoryFileInlineAnnotation \
        mux2cell mux4cell sizeof isX has_been_reset clock_gate clock_inv clock_div plusargs_test plusargs_value assert( \
        chisel_assert chisel_ifelsefatal layerblock --enable-layers --disable-layers read(";
    for construct in constructs.split(' ') {
        let circuit_count = sources.iter().filter(|source| source.contains(construct)).count();
        assert!(circuit_count >= 10, "expected at least 10 circuits with `{construct}`, found {circuit_count}");
    }
}

#[test]
fn hw_ir_matches_model() -> io::Result<()> {
    assert_property_holds(Property::Model, 0..5000)
}

/// In the first circuit, a layer block connects to an empty vector. In the second, a clock gate has an undefined clock.
#[test]
fn model_handles_rare_constructs() -> io::Result<()> {
    for seed in [1_032_936, 1_147_049] {
        Runner::Interpreter(vec![Property::Model])
            .check_seeds(seed..seed + 1, |case, failure| panic!("{case}\n{:?}: {}", failure.kind, failure.detail))?;
    }
    Ok(())
}

#[test]
fn native_simulator_matches_model_and_interpreter() -> io::Result<()> {
    assert_no_failure(&Runner::Native(tempfile::tempdir()?), 0..1000)
}

#[test]
fn deduplication_preserves_behavior() -> io::Result<()> {
    assert_property_holds(Property::Deduplication, 0..6000)
}

#[test]
fn renaming_preserves_behavior() -> io::Result<()> {
    assert_property_holds(Property::Renaming, 0..1000)
}

#[test]
fn emit_fir_preserves_behavior() -> io::Result<()> {
    assert_property_holds(Property::EmitFir, 0..1000)
}

#[test]
fn uninstantiated_module_removes_no_error() -> io::Result<()> {
    assert_property_holds(Property::ErrorPreservation, 0..1000)
}

#[test]
#[ignore = "needs Verilator"]
fn verilog_matches_model_in_verilator() -> io::Result<()> {
    assert_verilog_matches_model(Simulator::Verilator, 0..500)
}

#[test]
#[ignore = "needs Icarus"]
fn verilog_matches_model_in_icarus() -> io::Result<()> {
    assert_verilog_matches_model(Simulator::Icarus, 500..2500)
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn yosys_netlist_matches_model() -> io::Result<()> {
    assert_verilog_matches_model(Simulator::Yosys, 2500..2750)
}
