//! Drives a circuit from Rust: registers a model, writes a memory, pokes, steps and peeks.

use fircone::sim::{Bits, SimulatorOptions, load_simulator};
use fircone::{Error, Input, Options};

/// Adds the square of one memory word to `sum` in each cycle. The multiplier is an external module.
const SOURCE: &str = "FIRRTL version 4.0.0
circuit Top :
  extmodule Square :
    input in : UInt<8>
    output out : UInt<16>
  public module Top :
    input clock : Clock
    input address : UInt<2>
    cmem table : UInt<8>[4]
    read mport word = table[address], clock
    inst square of Square
    connect square.in, word
    reg sum : UInt<16>, clock
    connect sum, tail(add(sum, square.out), 1)
";

/// Returns the value of `sum` after it has started at 100 and gained the square of 7 three times.
fn simulate_sum() -> Result<Bits, Error> {
    let square = |inputs: &[Bits], outputs: &mut [Bits]| outputs[0] = Bits::from_big(16, inputs[0].to_big().pow(2));
    let mut options = SimulatorOptions::default();
    options.models.insert("Square".into(), Box::new(move |_instance| Box::new(square)));
    let mut simulator = load_simulator(&Input::text("Top.fir", SOURCE), None, &Options::default(), options)?;

    simulator.write_memory("table", 2, &Bits::new(8, 7))?;
    simulator.poke(&simulator.find_writable_signal("address")?, &Bits::new(2, 2));
    simulator.poke(&simulator.find_writable_signal("sum")?, &Bits::new(16, 100));
    simulator.step_cycles(&simulator.find_writable_signal("clock")?, 3);
    Ok(simulator.peek(simulator.find_signal("sum")?))
}

fn main() -> Result<(), Error> {
    println!("sum = {}", simulate_sum()?.to_big());
    Ok(())
}

#[test]
fn sum_gains_three_squares() {
    assert_eq!(simulate_sum().unwrap(), Bits::new(16, 100 + 3 * 49));
}
