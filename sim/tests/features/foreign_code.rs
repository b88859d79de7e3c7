//! Models of external modules, and DPI functions.

use std::cell::RefCell;
use std::rc::Rc;

use fircone_hw::{Bits, DpiCall, Parameter};
use fircone_sim::{DpiFunction, DpiProvider, ExternalInstance, ExternalModel, SimulatorError, SimulatorOptions};

use crate::{Testbench, compile_design, create_simulators, get_load_error};

/// Returns a model of a register that adds its parameter `STEP` to its input.
fn create_stage_model(instance: &ExternalInstance) -> Box<dyn ExternalModel> {
    assert_eq!(instance.inputs, [("clock".into(), 1), ("d".into(), 8)]);
    let [(_, Parameter::Integer(step))] = &instance.parameters[..] else { panic!("{instance:?}") };
    let step = Bits::new(8, step.try_into().unwrap());
    let mut was_high = false;
    Box::new(move |inputs: &[Bits], outputs: &mut [Bits]| {
        if !was_high && inputs[0].is_ones() {
            outputs[0] = &inputs[1] + &step;
        }
        was_high = inputs[0].is_ones();
    })
}

#[test]
fn model_outputs_change_like_nonblocking_assignments() {
    let design = compile_design(
        "
  extmodule Stage :
    input clock : Clock
    input d : UInt<8>
    output q : UInt<8>
    defname = VendorStage
    parameter STEP = 10
  public module Top :
    input clock : Clock
    input d : UInt<8>
    output q : UInt<8>
    inst first of Stage
    inst last of Stage
    reg middle : UInt<8>, clock
    connect first.clock, clock
    connect last.clock, clock
    connect first.d, d
    connect middle, first.q
    connect last.d, middle
    connect q, last.q",
    );
    let mut options = SimulatorOptions::default();
    assert_eq!(get_load_error(&design, &options), "external module `VendorStage` of instance `first` has no model");
    options.models.insert("VendorStage".into(), Box::new(create_stage_model));
    for mut simulator in create_simulators(&design, options) {
        for (input, expected) in [(1, 10), (2, 10), (3, 21), (4, 22), (5, 23)] {
            simulator.set_signals(&[("d", input)]);
            simulator.run_cycles(1);
            assert_eq!(simulator.get_signal("q"), expected);
        }
    }
}

/// Provides functions that log their first argument, and return the length of the log.
#[derive(Clone, Default)]
struct LoggingProvider(Rc<RefCell<Vec<u64>>>);

impl DpiProvider for LoggingProvider {
    fn find_function(&self, _: &DpiCall) -> Result<Option<DpiFunction>, SimulatorError> {
        let log = self.0.clone();
        Ok(Some(Box::new(move |arguments| {
            log.borrow_mut().extend(arguments[0].to_u64());
            Some(Bits::new(32, log.borrow().len() as u64))
        })))
    }
}

#[test]
fn unclocked_function_is_called_once_for_each_change() {
    let design = compile_design(
        r#"
  public module Top :
    input clock : Clock
    output call_count : UInt<32>
    reg count : UInt<10>, clock
    connect count, add(count, UInt(1))
    connect call_count, intrinsic(circt_dpi_call<functionName = "log", isClocked = 0> : UInt<32>, UInt<1>(1), shr(count, 2))"#,
    );
    assert_eq!(get_load_error(&design, &SimulatorOptions::default()), "no DPI library defines the function `log`");
    let provider = LoggingProvider::default();
    let options = SimulatorOptions { dpi_providers: vec![Box::new(provider.clone())], ..Default::default() };
    for mut simulator in create_simulators(&design, options) {
        simulator.run_cycles(9);
        assert_eq!(simulator.get_signal("call_count"), 3);
        assert_eq!(provider.0.take(), [0, 1, 2]);
    }
}
