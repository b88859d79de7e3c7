//! Writes one Verilog testbench around many circuits, and parses its output.
//!
//! The testbench has one input, `tick`. Four ticks make a cycle: the inputs change, the outputs are printed, the clocks
//! rise, and the clocks fall. Each circuit prints one line per cycle.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use ethnum::U256;

use super::verilog::CompiledCircuit;
use super::{Failure, compare_assertions, compare_output};
use crate::circuit::{ASYNC_RESET, CLOCK, RESET, SLOW_CLOCK, get_port_name};
use crate::model::{CYCLE_COUNT, Trace, get_control_pattern};

fn get_input_width(trace: &Trace) -> u32 {
    trace.inputs.iter().map(|input| input.width).sum::<u32>().max(1)
}

/// Returns the contents of `stimulus.bin`: for each cycle and circuit, a word of all inputs, the first one lowest.
pub fn format_stimulus(circuits: &[CompiledCircuit<'_>]) -> String {
    let mut contents = String::new();
    for cycle in 0..CYCLE_COUNT {
        for circuit in circuits {
            if circuit.trace.inputs.is_empty() {
                contents.push('0');
            }
            for input in circuit.trace.inputs.iter().rev() {
                contents += &format!("{:0width$b}", input.values[cycle], width = input.width as usize);
            }
            contents.push('\n');
        }
    }
    contents
}

/// Appends the module `Bench`, which instantiates `circuits`, to `output`.
pub fn write_testbench(output: &mut String, circuits: &[CompiledCircuit<'_>]) -> fmt::Result {
    let circuit_count = circuits.len();
    let max_width = circuits.iter().map(|circuit| get_input_width(circuit.trace)).max().unwrap_or(1);
    writeln!(output, "module Bench(input tick);")?;
    writeln!(output, "  reg [{}:0] stimulus [0:{}];", max_width - 1, circuit_count * CYCLE_COUNT - 1)?;
    writeln!(output, "  initial $readmemb(\"stimulus.bin\", stimulus);")?;
    writeln!(output, "  reg [1:0] phase = 0;\n  integer cycle = 0;")?;
    let mut phases: [String; 4] = Default::default();
    for port in [CLOCK, SLOW_CLOCK, RESET, ASYNC_RESET] {
        let name = get_port_name(port);
        let is_clock = port < RESET;
        writeln!(output, "  reg {name} = 0;\n  wire [15:0] {name}_pattern = {};", get_control_pattern(port))?;
        writeln!(phases[if is_clock { 2 } else { 0 }], "      {name} <= {name}_pattern[cycle];")?;
        if is_clock {
            writeln!(phases[3], "      {name} <= 0;")?;
        }
    }
    for (row_index, CompiledCircuit { id, trace, internal_paths, .. }) in circuits.iter().enumerate() {
        let msb = get_input_width(trace) - 1;
        writeln!(output, "  reg [{msb}:0] in{id};")?;
        writeln!(phases[0], "      in{id} <= stimulus[cycle * {circuit_count} + {row_index}][{msb}:0];")?;
        let controls = trace.clocks.iter().chain(&trace.resets);
        let mut connections: Vec<_> = controls.map(|control| format!(".{0}({0})", control.name)).collect();
        let mut lsb = 0;
        for input in &trace.inputs {
            connections.push(format!(".{}(in{id}[{}:{lsb}])", input.name, lsb + input.width - 1));
            lsb += input.width;
        }
        let mut arguments = String::new();
        for port in &trace.outputs {
            writeln!(output, "  wire [{}:0] out{id}_{};", port.width - 1, port.name)?;
            connections.push(format!(".{0}(out{id}_{0})", port.name));
            write!(arguments, ", out{id}_{}", port.name)?;
        }
        for path in internal_paths {
            write!(arguments, ", circuit{id}.{path}")?;
        }
        writeln!(output, "  Top_c{id} circuit{id}({});", connections.join(", "))?;
        let format = " %h".repeat(trace.outputs.len() + internal_paths.len());
        writeln!(phases[1], "      $display(\"={id}{format}\"{arguments});")?;
    }
    writeln!(phases[3], "      cycle <= cycle + 1;\n      if (cycle == {}) $finish;", CYCLE_COUNT - 1)?;
    writeln!(output, "  always @(posedge tick) begin\n    phase <= phase + 1;")?;
    for (phase, statements) in phases.iter().enumerate() {
        writeln!(output, "    if (phase == {phase}) begin\n{statements}    end")?;
    }
    writeln!(output, "  end\nendmodule")
}

/// One circuit's part of a simulator's log.
#[derive(Default)]
pub struct CircuitLog<'a> {
    /// The hexadecimal values of each cycle.
    lines: Vec<&'a str>,
    /// The number of `lines` before Icarus first reported a failed assertion.
    line_count_at_failure: Option<usize>,
}

/// Splits a simulator's `log` by circuit id.
pub fn parse_log(log: &str) -> BTreeMap<usize, CircuitLog<'_>> {
    let mut logs = BTreeMap::<usize, CircuitLog<'_>>::new();
    for line in log.lines() {
        if let Some((id, values)) = parse_circuit_id(line, "=", " ") {
            logs.entry(id).or_default().lines.push(values);
        } else if let Some((id, _)) = parse_circuit_id(line, "ERROR: circuit", ".sv:") {
            let log = logs.entry(id).or_default();
            log.line_count_at_failure.get_or_insert(log.lines.len());
        }
    }
    logs
}

/// Returns the number between `prefix` and `delimiter` at the start of `line`, and the rest of the line.
fn parse_circuit_id<'a>(line: &'a str, prefix: &str, delimiter: &str) -> Option<(usize, &'a str)> {
    let (id, rest) = line.strip_prefix(prefix)?.split_once(delimiter)?;
    Some((id.parse().ok()?, rest))
}

impl CircuitLog<'_> {
    /// Compares the printed values with `trace`. An `x`, or a missing line, differs from every defined value.
    pub fn check_values(&self, trace: &Trace) -> Result<(), Failure> {
        for cycle in 0..CYCLE_COUNT {
            let mut fields = self.lines.get(cycle).unwrap_or(&"").split(' ');
            for expected in trace.outputs.iter().chain(&trace.probes).chain(&trace.traced_leaves) {
                let actual = fields.next().and_then(|field| U256::from_str_radix(field, 16).ok());
                compare_output(expected, cycle, actual.map(U256::as_i256))?;
            }
        }
        Ok(())
    }

    /// Compares the cycle of the first failed assertion with `trace`.
    pub fn check_assertions(&self, trace: &Trace) -> Result<(), Failure> {
        let has_failed_by = |cycle| self.line_count_at_failure.is_some_and(|line_count| line_count <= cycle + 1);
        compare_assertions(&trace.has_assertion_failed, &(0..CYCLE_COUNT).map(has_failed_by).collect::<Vec<_>>())
    }
}
