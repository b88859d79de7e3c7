//! Initial values, pokes, `force` and `release`.

use fircone_hw::transform::FlattenOptions;
use fircone_sim::{Outcome, SimulatorError, SimulatorOptions};

use crate::{Testbench, compile_design, create_simulators};

const COUNTER: &str = "
  module Counter :
    input clock : Clock
    output value : UInt<40>
    reg count : UInt<40>, clock
    connect count, add(count, UInt(1))
    connect value, count
  public module Top :
    input clock : Clock
    output value : UInt<64>
    inst counter of Counter
    connect counter.clock, clock
    connect value, pad(counter.value, 64)";

#[test]
fn seed_gives_reproducible_registers() {
    let design = compile_design(COUNTER);
    let mut values = Vec::new();
    for seed in [None, Some(1), Some(2)] {
        for mut simulator in create_simulators(&design, SimulatorOptions { seed, ..Default::default() }) {
            simulator.run_cycles(5);
            values.push(simulator.get_signal("value"));
        }
    }
    values.dedup();
    assert!(matches!(values[..], [5, _, _]), "expected one value for each seed: {values:?}");
    assert!(values.iter().all(|value| value >> 40 == 0));
}

#[test]
fn only_inputs_and_registers_can_be_poked() {
    let flatten = FlattenOptions { exposes_signals: true, ..FlattenOptions::default() };
    let mut design = compile_design(COUNTER);
    // A zero extension has the words of its register, but a wider range. The optimizer would narrow a named node.
    let top = design.find_module("Top").unwrap();
    let module = &mut design.modules[top];
    let padded = module.ports[1].value.unwrap();
    module.origins[padded.as_u32() as usize].name = module.texts.add_string("padded");
    for mut simulator in create_simulators(&design, SimulatorOptions { flatten, ..Default::default() }) {
        for _ in 0..3 {
            simulator.set_signals(&[("counter.count", u64::MAX - 1)]);
            assert_eq!(simulator.get_signal("padded"), (1 << 40) - 2);
            simulator.run_cycles(1);
            assert_eq!(simulator.get_signal("value"), (1 << 40) - 1);
        }
        for name in ["value", "padded"] {
            let result = simulator.find_writable_signal(name);
            assert!(matches!(result, Err(SimulatorError::NotWritable { .. })), "`{name}`: {result:?}");
        }
        assert!(matches!(simulator.find_signal("count"), Err(SimulatorError::UnknownSignal { .. })));
    }
}

#[test]
fn forced_signals_follow_their_source_until_released() {
    let design = compile_design(
        "
  public module Top :
    input clock : Clock
    input is_force : UInt<1>
    input is_release : UInt<1>
    input source : UInt<8>
    output count_value : UInt<8>
    output wire_value : UInt<8>
    reg count : UInt<8>, clock
    connect count, add(count, UInt(1))
    wire through : UInt<8>
    connect through, UInt(3)
    force(clock, is_force, rwprobe(count), source)
    force(clock, is_force, rwprobe(through), source)
    release(clock, is_release, rwprobe(count))
    release(clock, is_release, rwprobe(through))
    connect count_value, count
    connect wire_value, through",
    );
    for mut simulator in create_simulators(&design, SimulatorOptions::default()) {
        for (is_force, is_release, source, expected) in [
            (0, 0, 10, [1, 3]),
            (1, 0, 20, [20, 20]),
            (0, 0, 30, [30, 30]),
            // The release precedes the nonblocking assignment of the same edge.
            (0, 1, 40, [41, 3]),
            (1, 1, 50, [42, 3]),
        ] {
            simulator.set_signals(&[("is_force", is_force), ("is_release", is_release), ("source", source)]);
            simulator.run_cycles(1);
            assert_eq!(["count_value", "wire_value"].map(|name| simulator.get_signal(name)), expected);
        }
    }
}

#[test]
fn registers_that_clock_each_other_oscillate() {
    let design = compile_design(
        "
  public module Top :
    input enable : UInt<1>
    output phase : UInt<1>
    wire differs : UInt<1>
    reg leader : UInt<1>, asClock(and(enable, not(differs)))
    reg follower : UInt<1>, asClock(differs)
    connect leader, not(leader)
    connect follower, leader
    connect differs, xor(leader, follower)
    connect phase, leader",
    );
    for mut simulator in create_simulators(&design, SimulatorOptions::default()) {
        simulator.settle_logic();
        assert_eq!(simulator.get_outcome(), None);
        simulator.set_signals(&[("enable", 1)]);
        simulator.settle_logic();
        assert!(matches!(simulator.get_outcome(), Some(Outcome::Oscillation { .. })));
    }
}
