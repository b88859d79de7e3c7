//! A custom pass over the HW IR: each register without a reset gets a synchronous reset to all ones.
//!
//! `cargo run --example reset_to_ones -- FILE.fir` prints the Verilog.

use fircone::hw::{Bits, Direction, Module, Node, Reset, Value};
use fircone::{Compilation, Error, Input, Options};

/// Returns the value of the one-bit input port `reset` of `module`. An unused input has no node, so this adds one.
fn get_or_add_reset_input(module: &mut Module) -> Option<Value> {
    let index = module.ports.iter().position(|port| {
        &module.texts[port.origin.name] == "reset" && port.direction == Direction::Input && port.width == 1
    })?;
    if module.ports[index].value.is_none() {
        let value = module.push_node(Node::Input(index as u32), 1, module.ports[index].origin);
        module.ports[index].value = value.into();
    }
    module.ports[index].value.expand()
}

/// Resets the registers of `module` that have no reset by its `reset` port, if it has one.
fn reset_to_ones(module: &mut Module) {
    if module.registers.is_empty() {
        return;
    }
    let Some(signal) = get_or_add_reset_input(module) else { return };
    for id in module.registers.keys() {
        let ones = Bits::ones(module.width(module.registers[id].value));
        let value = module.push_constant(&ones);
        module.registers[id].reset.get_or_insert(Reset { signal, value, asynchronous: false });
    }
}

fn compile_input(input: &Input<'_>) -> Result<String, Error> {
    let options = Options::default();
    let mut compilation = Compilation::new(input, &options);
    // The pass runs before optimization, which would remove a `reset` port that nothing reads yet.
    let mut design = compilation.lower()?;
    for module in design.modules.values_mut() {
        reset_to_ones(module);
    }
    compilation.optimize(&mut design)?;
    compilation.verilog(&design)
}

fn main() -> Result<(), Error> {
    let input = std::env::args_os().nth(1).map_or_else(Input::stdin, |path| Input::file(path.as_ref()))?;
    print!("{}", compile_input(&input)?);
    Ok(())
}

#[test]
fn resets_only_the_register_that_had_no_reset() {
    let source = "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input in : UInt<4>
    output out : UInt<4>
    reg first : UInt<4>, clock
    regreset second : UInt<4>, clock, reset, UInt<4>(5)
    connect first, in
    connect second, first
    connect out, second
";
    let verilog = compile_input(&Input::text("top.fir", source)).unwrap();
    assert!(verilog.contains("first <= 4'hF;") && verilog.contains("second <= 4'h5;"), "{verilog}");
}

#[test]
fn resets_a_child_whose_reset_port_is_otherwise_unused() {
    let source = "FIRRTL version 4.0.0
circuit Top :
  module Child :
    input clock : Clock
    input reset : UInt<1>
    input in : UInt<4>
    output out : UInt<4>
    reg state : UInt<4>, clock
    connect state, in
    connect out, state
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input in : UInt<4>
    output out : UInt<4>
    inst child of Child
    connect child.clock, clock
    connect child.reset, reset
    connect child.in, in
    connect out, child.out
";
    let verilog = compile_input(&Input::text("top.fir", source)).unwrap();
    assert!(verilog.contains("state <= 4'hF;") && verilog.contains(".reset(reset)"), "{verilog}");
}
