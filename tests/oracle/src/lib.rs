//! An independent oracle for the compiler: random FIRRTL circuits, and their expected outputs.
//!
//! [`generate`] generates a circuit, [`model`] computes its outputs from the specification, [`run`] compares the
//! compiler's results with them, and [`shrink`] reduces a failing circuit.

pub mod circuit;
pub mod generate;
pub mod model;
mod random;
pub mod run;
pub mod shrink;

use std::fmt;

use fastrand::Rng;

use circuit::{Circuit, LayerSpecialization};
use model::{ModelError, Trace};

/// A legal circuit, its compiler options, and the expected trace.
pub struct Case {
    pub seed: u64,
    pub circuit: Circuit,
    /// Arguments for `firtool`.
    pub options: Vec<&'static str>,
    /// Whether the simulator is given plusargs. The interpreter has none.
    pub has_plusargs: bool,
    pub trace: Trace,
}

impl Case {
    /// Returns the case of `seed`: the first generated circuit that is legal and has a defined output.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let options = run::choose_options(&mut rng);
        loop {
            let circuit = generate::generate_circuit(rng.u64(..));
            if let Some(trace) =
                model::run_circuit(&circuit, seed, false).ok().filter(|trace| trace.count_defined_values() > 0)
            {
                return Self { seed, circuit, options, has_plusargs: false, trace };
            }
        }
    }

    /// Returns a case for `circuit` with the same options and stimulus, or the model's error.
    pub fn with_circuit(&self, circuit: Circuit) -> Result<Self, ModelError> {
        let trace = model::run_circuit(&circuit, self.seed, self.has_plusargs)?;
        Ok(Self { seed: self.seed, circuit, options: self.options.clone(), has_plusargs: self.has_plusargs, trace })
    }

    /// Returns the arguments for `firtool`: the options, and the flags that specialize the circuit's layers.
    pub fn collect_arguments(&self) -> Vec<String> {
        let mut arguments: Vec<String> = self.options.iter().map(|&option| option.into()).collect();
        for layer in &self.circuit.layers {
            match layer.specialization {
                LayerSpecialization::Optional => {}
                LayerSpecialization::Enabled => arguments.push(format!("--enable-layers={}", layer.id.get_path())),
                LayerSpecialization::Disabled => arguments.push(format!("--disable-layers={}", layer.id.get_path())),
            }
        }
        arguments
    }
}

/// Formats the circuit's text, and a comment with its seed and its command-line arguments.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; seed {}, options: {}", self.circuit, self.seed, self.collect_arguments().join(" "))
    }
}
