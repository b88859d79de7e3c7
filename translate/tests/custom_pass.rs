//! The library's interface for custom passes.

use fircone::hw::{self, Bits, Design, Direction, Layer, LayerId, Module, ModuleId, Node, Origin, Reset, Value};
use fircone::{Compilation, Error, Input, Options};

const CIRCUIT: &str = "FIRRTL version 4.0.0
circuit Top :
  module Child :
    input in : UInt<4>
    output out : UInt<4>
    connect out, not(in)
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input in : UInt<4>
    output out : UInt<4>
    inst child of Child
    reg state : UInt<4>, clock
    regreset delayed : UInt<4>, clock, reset, UInt<4>(5)
    connect child.in, in
    connect state, child.out
    connect delayed, state
    connect out, delayed
";

fn get_top_module(design: &mut Design) -> &mut Module {
    let id = design.find_module("Top").unwrap();
    &mut design.modules[id]
}

fn get_first_code(error: Error) -> &'static str {
    error.into_reports().shown[0].code
}

/// Asserts that each step that takes a design rejects the result of `pass` with `expected_code`.
#[track_caller]
fn assert_rejected(expected_code: &str, pass: impl Fn(&mut Design)) {
    let input = Input::text("top.fir", CIRCUIT);
    let options = Options::default();
    let mut compilation = Compilation::new(&input, &options);
    let mut design = compilation.lower().unwrap();
    pass(&mut design);
    assert_eq!(get_first_code(compilation.optimize(&mut design).unwrap_err()), expected_code);

    let mut design = compilation.design().unwrap();
    pass(&mut design);
    assert_eq!(get_first_code(compilation.verilog(&design).unwrap_err()), expected_code);
    let directory = tempfile::tempdir().unwrap();
    assert_eq!(get_first_code(compilation.split_verilog(&design, directory.path()).unwrap_err()), expected_code);
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

/// Uses only the names that the first release documented, which must keep compiling.
#[test]
fn runs_a_pass_written_with_the_released_names() -> Result<(), Error> {
    let input = Input::text("top.fir", CIRCUIT);
    let options = Options::default();
    let mut compilation = Compilation::new(&input, &options);
    let mut design = compilation.design()?;
    for module in design.modules.values_mut() {
        let port = module.ports.iter().find(|port| &module.texts[port.origin.name] == "reset");
        let Some(signal) = port.and_then(|port| port.value.expand()) else { continue };
        for id in module.registers.keys() {
            let ones = Bits::ones(module.width(module.registers[id].value));
            let value = module.push_constant(&ones);
            module.registers[id].reset.get_or_insert(Reset { signal, value, asynchronous: false });
        }
        hw::opt::simplify(module, &hw::opt::Options::default());
    }
    assert!(compilation.verilog(&design)?.contains("state <= 4'hF;"));
    Ok(())
}

#[test]
fn compiles_in_separate_steps() -> Result<(), Error> {
    let input = Input::text("top.fir", CIRCUIT);
    let options = Options::default();
    let mut compilation = Compilation::new(&input, &options);
    let mut design = compilation.lower()?;
    compilation.optimize(&mut design)?;
    assert_eq!(compilation.verilog(&design)?, fircone::compile(CIRCUIT, &options)?);
    Ok(())
}

#[test]
fn rejects_a_width_mismatch() {
    assert_rejected("operand-type", |design| {
        let top = get_top_module(design);
        let narrow = top.push_constant(&Bits::ones(3));
        top.registers.values_mut().next().unwrap().next = narrow;
    });
}

#[test]
fn rejects_undefined_ids() {
    assert_rejected("operand-type", |design| {
        get_top_module(design).push_node(Node::Wire(Value::from_u32(999)), 4, Origin::default());
    });
    assert_rejected("unknown-name", |design| {
        get_top_module(design).instances.values_mut().next().unwrap().module = ModuleId::from_u32(9);
    });
    assert_rejected("unknown-name", |design| design.requests.dut = Some(ModuleId::from_u32(9)));
    assert_rejected("unknown-name", |design| {
        let top = get_top_module(design);
        top.ports[0].origin.name = top.texts.clone().add_string("in_another_pool");
    });
}

#[test]
fn rejects_a_combinational_loop_through_an_instance() {
    assert_rejected("combinational-loop", |design| {
        let top = get_top_module(design);
        let output = top.nodes.iter().find(|(_, node)| matches!(node, Node::InstanceOutput(..))).unwrap().0;
        top.instances.values_mut().next().unwrap().connections[0] = output.into();
    });
}

#[test]
fn rejects_a_recursive_instance() {
    assert_rejected("recursive-instance", |design| {
        let mut instance = get_top_module(design).instances.values().next().unwrap().clone();
        let child = &mut design.modules[instance.module];
        instance.connections[0] = child.ports.iter().find(|port| port.direction == Direction::Input).unwrap().value;
        instance.origin = Origin::default();
        child.instances.push(instance);
    });
}

#[test]
fn rejects_illegal_declarations() {
    assert_rejected("duplicate-name", |design| get_top_module(design).name = "Child".into());
    assert_rejected("layer", |design| {
        let parent = Some(LayerId::from_u32(0));
        design.layers.push(Layer { name: "Cycle".into(), parent, inline: true, directory: None });
    });
    assert_rejected("not-constant", |design| {
        let top = get_top_module(design);
        let register = top.registers.values_mut().next().unwrap();
        register.reset = Some(Reset { signal: top.ports[1].value.unwrap(), value: register.value, asynchronous: true });
    });
}
