//! Compares the simulator with the reference interpreter on random designs, for long enough to complete a profile.
//!
//! The stimulus is nearly idle at first, and changes in each later phase, so every schedule also runs on activity that it was
//! not chosen for. The variable `DESIGNS` sets the number of designs, and `DESIGN_SEED` the seed of the first.

mod expressions;
mod generator;
#[path = "../common/print_buffer.rs"]
mod print_buffer;

use fastrand::Rng;
use fircone_hw::interpreter::Interpreter;
use fircone_hw::{Bits, Design, Direction, ModuleId};
use fircone_sim::{ExecutionMode, Simulator, SimulatorOptions};
use generator::{CLOCK_NAMES, generate_design, generate_value};
use print_buffer::PrintBuffer;

/// The number of clock edges in which a profile gets all of its samples.
const PROFILE_EDGE_COUNT: u64 = 1100;
/// The number of cycles in the first phase, which covers the first profile.
const IDLE_CYCLE_COUNT: usize = 700;
const PHASE_COUNT: usize = 12;
const PHASE_CYCLE_COUNT: usize = 60;

/// A simulator, and what it has printed.
struct Candidate {
    mode: ExecutionMode,
    simulator: Simulator,
    prints: PrintBuffer,
}

/// The interpreter and several simulators of one design, which get the same stimulus.
struct Lockstep<'a> {
    seed: u64,
    reference: Interpreter<'a>,
    candidates: Vec<Candidate>,
    output_names: Vec<&'a str>,
    step_count: usize,
}

/// An input, and how it behaves in the current phase.
struct InputStimulus<'a> {
    name: &'a str,
    width: u32,
    /// The value in the cycles without activity, or `None` to hold the previous value.
    idle_value: Option<Bits>,
    active_probability: f32,
}

impl<'a> Lockstep<'a> {
    fn new(seed: u64, design: &'a Design, top: ModuleId, modes: &[ExecutionMode]) -> Lockstep<'a> {
        let mut candidates = Vec::new();
        for &mode in modes {
            let options = SimulatorOptions { execution_mode: mode, ..SimulatorOptions::default() };
            let mut simulator = Simulator::new(design, top, &options).unwrap();
            let prints = PrintBuffer::attach_to(&mut simulator);
            candidates.push(Candidate { mode, simulator, prints });
        }
        let module = &design.modules[top];
        let outputs = module.ports.iter().filter(|port| port.direction == Direction::Output);
        let output_names = outputs.map(|port| &module.texts[port.origin.name]).collect();
        Lockstep { seed, reference: Interpreter::new(design, top).unwrap(), candidates, output_names, step_count: 0 }
    }

    fn poke_input(&mut self, name: &str, value: &Bits) {
        assert!(self.reference.poke(name, value));
        for Candidate { simulator, .. } in &mut self.candidates {
            simulator.poke(&simulator.find_writable_signal(name).unwrap(), value);
        }
    }

    /// Settles the logic, and compares every output.
    fn compare_outputs(&mut self) {
        let Lockstep { seed, reference, candidates, output_names, step_count } = self;
        reference.settle_logic();
        for Candidate { mode, simulator, .. } in candidates {
            for name in &*output_names {
                let actual = simulator.peek(simulator.find_signal(name).unwrap());
                assert_eq!(Some(&actual), reference.peek(name), "seed {seed}, {mode:?}: `{name}` in step {step_count}");
            }
        }
        *step_count += 1;
    }

    fn run_cycle(&mut self, inputs: &[InputStimulus], rng: &mut Rng) {
        for input in inputs {
            if rng.f32() < input.active_probability {
                self.poke_input(input.name, &generate_value(rng, input.width));
            } else if let Some(value) = &input.idle_value {
                self.poke_input(input.name, value);
            }
        }
        // Otherwise the inputs change in the same delta cycle as the clocks.
        if rng.bool() {
            self.compare_outputs();
        }
        self.poke_input(CLOCK_NAMES[0], &true.into());
        self.poke_input(CLOCK_NAMES[1], &rng.bool().into());
        self.compare_outputs();
        self.poke_input(CLOCK_NAMES[0], &false.into());
        self.compare_outputs();
    }

    /// Compares the prints of the whole run, and asserts that each simulator has executed the code of its mode.
    fn compare_prints(&self) {
        let expected = self.reference.printed();
        for Candidate { mode, simulator, prints } in &self.candidates {
            let actual = prints.get_text();
            let mismatch = actual.lines().zip(expected.lines()).find(|(actual, expected)| actual != expected);
            assert!(actual == expected, "seed {}, {mode:?}: the prints differ at {mismatch:?}", self.seed);
            assert_eq!(simulator.get_outcome(), None);
            assert_eq!(simulator.get_statistics().code_byte_count > 0, *mode != ExecutionMode::Interpret);
        }
    }
}

/// Returns the stimulus of each data input of `top`, with its activity drawn from `probabilities`.
///
/// A one-bit input returns to `idle_level` whenever it is not active.
fn choose_stimulus<'a>(
    design: &'a Design,
    top: ModuleId,
    probabilities: &[f32],
    idle_level: Option<bool>,
    rng: &mut Rng,
) -> Vec<InputStimulus<'a>> {
    let module = &design.modules[top];
    let mut inputs = Vec::new();
    for port in &module.ports {
        let name = &module.texts[port.origin.name];
        if port.direction != Direction::Input || CLOCK_NAMES.contains(&name) {
            continue;
        }
        let active_probability = *rng.choice(probabilities).unwrap();
        inputs.push(match port.width {
            // A frequent reset would hide all other activity.
            _ if name.ends_with("reset") => InputStimulus {
                name,
                width: 1,
                idle_value: Some(false.into()),
                active_probability: active_probability / 20.0,
            },
            1 => InputStimulus { name, width: 1, idle_value: idle_level.map(Bits::from), active_probability },
            width => InputStimulus { name, width, idle_value: None, active_probability },
        });
    }
    inputs
}

fn check_design(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let (design, top) = generate_design(&mut rng);
    let modes = [
        ExecutionMode::CompileAfter { edge_count: PROFILE_EDGE_COUNT },
        // The second profile of this mode is sampled while machine code is running.
        ExecutionMode::CompileAfter { edge_count: rng.u64(400..800) },
        ExecutionMode::Interpret,
    ];
    let mut lockstep = Lockstep::new(seed, &design, top, &modes);
    let inputs = choose_stimulus(&design, top, &[0.0, 0.01, 0.1, 1.0], Some(false), &mut rng);
    for _ in 0..IDLE_CYCLE_COUNT {
        lockstep.run_cycle(&inputs, &mut rng);
    }
    for _ in 0..PHASE_COUNT {
        let probabilities = rng.choice([&[1.0][..], &[0.0, 0.3, 1.0], &[0.0, 0.0, 0.05]]).unwrap();
        let idle_level = rng.choice([None, Some(false), Some(true)]).unwrap();
        let inputs = choose_stimulus(&design, top, probabilities, idle_level, &mut rng);
        for _ in 0..PHASE_CYCLE_COUNT {
            lockstep.run_cycle(&inputs, &mut rng);
        }
    }
    lockstep.compare_prints();
}

#[test]
fn profiled_schedules_match_interpreter() {
    let get_setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first_seed = get_setting("DESIGN_SEED", 0);
    for seed in first_seed..first_seed + get_setting("DESIGNS", 12) {
        check_design(seed);
    }
}
