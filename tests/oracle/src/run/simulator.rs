//! Builds and runs a batch of circuits in Verilator, Icarus or Yosys.

use std::process::Command;
use std::{fs, io};

use tempfile::TempDir;

use super::verilog::CompiledCircuit;
use super::{Failure, FailureKind, testbench};
use crate::Case;
use crate::circuit::{LayerSpecialization, PLUSARG_VALUE};

/// A Verilog simulator.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Simulator {
    /// Registers and `x` start as random bits, and a lint warning in a circuit is a failure.
    Verilator,
    /// Registers start as `x`, which must not reach a defined output. Failed assertions are compared too.
    Icarus,
    /// Verilator runs the netlist that Yosys makes of the circuits, which checks their synthesis semantics.
    Yosys,
}

const VERILATOR_MAIN: &str = r#"#include "VBench.h"
int main(int argc, char** argv) {
  Verilated::commandArgs(argc, argv);
  Verilated::randReset(2);
  Verilated::randSeed(1);
  VBench bench;
  for (bench.tick = 0; !Verilated::gotFinish(); bench.tick ^= 1) bench.eval();
}
"#;

const ICARUS_MAIN: &str = "module Main; reg tick = 0; always #1 tick = ~tick; Bench bench(tick); endmodule\n";

/// The cell that `circt_clock_gate` instantiates.
const CLOCK_GATE: &str = "module EICG_wrapper(input in, input en, input test_en, output out);
  reg is_enabled;
  always_latch if (!in) is_enabled = en | test_en;
  assign out = in & is_enabled;
endmodule
";

/// A directory in which batches are built one after another, so that Verilator's runtime library is compiled once.
pub struct BuildDirectory {
    simulator: Simulator,
    directory: TempDir,
}

/// The output of a program, as an error if it failed.
type CommandOutput = Result<String, String>;

impl BuildDirectory {
    /// Creates a temporary directory for `simulator`.
    pub fn new(simulator: Simulator) -> io::Result<Self> {
        let build_directory = Self { simulator, directory: TempDir::new()? };
        build_directory.write_file("main.cpp", VERILATOR_MAIN)?;
        build_directory.write_file("main.sv", ICARUS_MAIN)?;
        build_directory.write_file("clock_gate.sv", CLOCK_GATE)?;
        Ok(build_directory)
    }

    fn write_file(&self, name: &str, contents: &str) -> io::Result<()> {
        fs::write(self.directory.path().join(name), contents)
    }

    /// Returns `case` without the constructs that the simulator cannot read, or `None` if it needs them.
    pub fn adapt_case(&self, mut case: Case) -> Option<Case> {
        match self.simulator {
            // Yosys has no hierarchical names, no packed arrays of vectors and no plusargs.
            Simulator::Yosys => {
                case.options.retain(|option| !option.starts_with("--preserve-aggregate"));
                let has_probe = case.circuit.to_string().contains("probe(");
                return (!has_probe && case.trace.traced_leaves.is_empty()).then_some(case);
            }
            // Icarus 11 can give 0 for a continuous division by 1 of more than 64 bits.
            Simulator::Icarus if case.trace.max_division_width >= 64 => return None,
            // Icarus has no `bind` and no concurrent assertions.
            Simulator::Icarus => {
                for layer in &mut case.circuit.layers {
                    if !layer.is_inline && layer.specialization == LayerSpecialization::Optional {
                        layer.specialization = LayerSpecialization::Enabled;
                    }
                }
                let flavors = ["--verification-flavor=immediate", "--verification-flavor=if-else-fatal"];
                case.options.push(flavors[(case.seed % 2) as usize]);
            }
            Simulator::Verilator => {}
        }
        case.has_plusargs = true;
        Some(case.with_circuit(case.circuit.clone()).expect("plusargs do not affect legality"))
    }

    /// Simulates `circuits`, and compares each with its trace. An I/O error means that a tool did not run.
    pub(super) fn check_circuits(&self, circuits: &[CompiledCircuit<'_>]) -> io::Result<Vec<Result<(), Failure>>> {
        for circuit in circuits {
            self.write_file(&circuit.get_file_name(), &circuit.verilog)?;
            for file in &circuit.trace.memory_files {
                self.write_file(&file.get_name(), &file.format_contents())?;
            }
        }
        self.check_batch(circuits)
    }

    /// Simulates `circuits` in one testbench. A batch that does not build or run is split to isolate the cause.
    fn check_batch(&self, circuits: &[CompiledCircuit<'_>]) -> io::Result<Vec<Result<(), Failure>>> {
        if circuits.is_empty() {
            return Ok(Vec::new());
        }
        let log = match self.simulate_batch(circuits)? {
            Ok(log) => log,
            Err(log) if circuits.len() == 1 => return Ok(vec![Err(Failure::new(FailureKind::SimulatorError, log))]),
            Err(log) => {
                let is_mentioned = |circuit: &CompiledCircuit<'_>| log.contains(&circuit.get_file_name());
                let batches: Vec<_> = if circuits.iter().any(is_mentioned) {
                    circuits.chunk_by(|a, b| !is_mentioned(a) && !is_mentioned(b)).collect()
                } else {
                    circuits.chunks(circuits.len().div_ceil(2)).collect()
                };
                let results = batches.into_iter().map(|batch| self.check_batch(batch));
                return Ok(results.collect::<io::Result<Vec<_>>>()?.concat());
            }
        };
        let mut circuit_logs = testbench::parse_log(&log);
        let warnings: Vec<_> = log.lines().filter(|line| line.starts_with("%Warning")).collect();
        let check_circuit = |circuit: &CompiledCircuit<'_>| {
            let circuit_log = circuit_logs.remove(&circuit.id).unwrap_or_default();
            circuit_log.check_values(circuit.trace)?;
            if self.simulator == Simulator::Icarus {
                circuit_log.check_assertions(circuit.trace)?;
            }
            let location = format!(" {}:", circuit.get_file_name());
            let warning = warnings.iter().find(|warning| warning.contains(&location));
            warning.map_or(Ok(()), |warning| Err(Failure::new(FailureKind::Lint, warning)))
        };
        Ok(circuits.iter().map(check_circuit).collect())
    }

    fn simulate_batch(&self, circuits: &[CompiledCircuit<'_>]) -> io::Result<CommandOutput> {
        let mut testbench = String::new();
        testbench::write_testbench(&mut testbench, circuits).map_err(io::Error::other)?;
        self.write_file("bench.sv", &testbench)?;
        self.write_file("stimulus.bin", &testbench::format_stimulus(circuits))?;
        let files: String = circuits.iter().map(|circuit| circuit.get_file_name() + " ").collect();
        self.write_file("netlist.ys", &format!("read_verilog -sv {files}; proc; opt_clean; write_verilog netlist.v"))?;
        self.write_file("files", &files.replace(' ', "\n"))?;

        // A failed assertion must not end the simulation of the other circuits.
        let verilate = "verilator --cc --exe -Wno-fatal --output-split 0 --top-module Bench -DSTOP_COND=0 \
                        -DASSERT_VERBOSE_COND=0";
        let make = "make -s -C obj_dir -f VBench.mk OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0";
        let run_verilated = format!("timeout 60 obj_dir/VBench +present={PLUSARG_VALUE}");
        let commands: &[&str] = match self.simulator {
            Simulator::Verilator => {
                &[&format!("{verilate} -f files clock_gate.sv bench.sv main.cpp"), make, &run_verilated]
            }
            Simulator::Yosys => &[
                "yosys -q -s netlist.ys",
                &format!("{verilate} netlist.v clock_gate.sv bench.sv main.cpp"),
                make,
                &run_verilated,
            ],
            Simulator::Icarus => &[
                "iverilog -g2012 -s Main -o bench -DSTOP_COND=0 -f files clock_gate.sv bench.sv main.sv",
                &format!("timeout 10 vvp -n bench +present={PLUSARG_VALUE}"),
            ],
        };
        let mut log = String::new();
        for command in commands {
            match self.execute_command(command)? {
                Ok(output) => log += &output,
                failed => return Ok(failed),
            }
        }
        Ok(Ok(log))
    }

    /// Runs `command`, whose arguments are separated by spaces, in the directory.
    fn execute_command(&self, command: &str) -> io::Result<CommandOutput> {
        let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
        let output = Command::new(program).args(arguments.split(' ')).current_dir(self.directory.path()).output();
        let output =
            output.map_err(|error| io::Error::new(error.kind(), format!("cannot run `{program}`: {error}")))?;
        let log = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        if output.status.success() {
            return Ok(Ok(log));
        }
        let errors: Vec<_> =
            log.lines().filter(|line| !line.starts_with(['=', ' ']) && !line.starts_with("%Warning")).collect();
        Ok(Err(format!("{}\n`{command}` ended with {}", errors.join("\n"), output.status).trim().into()))
    }
}
