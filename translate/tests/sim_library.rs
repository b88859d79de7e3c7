//! Tests of `fircone::sim::load_simulator`: which source names are visible, and the errors of the library.

use fircone::sim::{Bits, Simulator, SimulatorOptions, load_simulator};
use fircone::{Error, Input, Options};

/// A circuit whose state the optimizer would remove: no output depends on it, and nothing writes it.
const UNOBSERVED_STATE: &str = "FIRRTL version 4.0.0
circuit Top :
  module Core :
    input clock : Clock
    input io : {step : UInt<8>, flip next : UInt<8>}
    reg base : UInt<8>, clock
    reg pair : {low : UInt<4>, high : UInt<4>}[2], clock
    node total = tail(add(base, io.step), 1)
    wire alias : UInt<8>
    connect alias, total
    connect io.next, alias
    cmem unused : UInt<8>[4]
    cmem single : UInt<8>[1]
    read mport word = single[UInt(0)], clock
    node loaded = not(word)
  public module Top :
    input clock : Clock
    inst first of Core
    inst second of Core
    connect first.clock, clock
    connect second.clock, clock
    connect first.io.step, UInt(3)
    connect second.io.step, first.io.next
";

fn load_module(top: Option<&str>) -> Simulator {
    let input = Input::text("Top.fir", UNOBSERVED_STATE);
    load_simulator(&input, top, &Options::default(), SimulatorOptions::default()).unwrap()
}

fn poke_number(simulator: &mut Simulator, name: &str, number: u64) {
    simulator.poke(&simulator.find_writable_signal(name).unwrap(), &Bits::new(64, number));
}

fn peek_number(simulator: &mut Simulator, name: &str) -> u64 {
    simulator.peek(simulator.find_signal(name).unwrap()).to_u64().unwrap()
}

#[test]
fn registers_wires_and_nodes_are_visible_per_instance() {
    let mut simulator = load_module(None);
    poke_number(&mut simulator, "first.base", 10);
    poke_number(&mut simulator, "second.base", 100);
    poke_number(&mut simulator, "second.pair_1_high", 9);
    simulator.step_cycles(&simulator.find_writable_signal("clock").unwrap(), 2);
    let names = ["first.total", "first.alias", "second.total", "first.pair_1_high", "second.pair_1_high"];
    assert_eq!(names.map(|name| peek_number(&mut simulator, name)), [13, 13, 113, 0, 9]);
}

#[test]
fn instance_ports_are_visible() {
    let mut simulator = load_module(None);
    poke_number(&mut simulator, "second.base", 100);
    let names = ["first.io_step", "second.io_step", "second.io_next"];
    assert_eq!(names.map(|name| peek_number(&mut simulator, name)), [3, 3, 103]);
}

#[test]
fn unused_and_single_word_memories_are_preserved() {
    let mut simulator = load_module(None);
    simulator.write_memory("first.unused", 3, &Bits::new(8, 42)).unwrap();
    assert_eq!(simulator.read_memory("first.unused", 3).unwrap(), Bits::new(8, 42));
    assert_eq!(simulator.read_memory("second.unused", 3).unwrap(), Bits::zero(8));
    simulator.write_memory("second.single", 0, &Bits::new(8, 0x0f)).unwrap();
    assert_eq!(peek_number(&mut simulator, "second.loaded"), 0xf0);
}

#[test]
fn private_module_can_be_the_top() {
    let mut simulator = load_module(Some("Core"));
    poke_number(&mut simulator, "io_step", 20);
    assert_eq!(peek_number(&mut simulator, "io_next"), 20);
}

#[test]
fn simulator_errors_convert_to_diagnostics() {
    let simulator = load_module(None);
    let errors = [
        simulator.find_signal("first.missing").unwrap_err(),
        simulator.find_writable_signal("first.total").unwrap_err(),
        simulator.read_memory("first.unused", 4).unwrap_err(),
    ];
    let codes = errors.map(|error| Error::from(error).into_reports().shown[0].code);
    assert_eq!(codes, ["unknown-name", "usage", "index-range"]);
}
