//! Synthesizes Verilog to gates with Yosys, and checks two gate netlists for equivalence with ABC.
//!
//! Each register bit and memory bit is a cut point: its value becomes an input, and its next value, clock and
//! asynchronous reset become outputs. If the ports and all the state that both sides have agree for every value of
//! every input, then by induction the modules agree in every cycle.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

/// Exposes the registers before any optimization, while they have their declared names. `x` becomes 0.
const SYNTHESIS_SCRIPT: &str = "hierarchy -top Top; proc -norom; flatten; memory_collect; memory_map; \
    setattr -set state 1 t:$dff t:$adff %u %co:+[Q] w:* %i; \
    expose -evert-dff a:state t:$dff t:$adff; opt_expr -keepdc; opt_clean; techmap; aigmap; setundef -zero -undriven; opt_clean -purge";

/// One module as a BLIF netlist without state.
pub struct GateNetlist {
    inputs: BTreeSet<String>,
    outputs: BTreeSet<String>,
    body: String,
}

/// The result of an equivalence check.
#[derive(PartialEq, Debug)]
pub enum ProofResult {
    Equivalent,
    Different,
    /// The module has no outputs, as when it contains only assertions.
    NoOutputs,
    TimedOut,
}

/// Runs `command` in `directory` with a timeout of `seconds`. Returns its output, or its first error.
pub fn run_with_timeout(command: &Command, directory: &Path, seconds: u32) -> io::Result<Result<String, String>> {
    let mut timed = Command::new("timeout");
    let output = timed.arg(seconds.to_string()).arg(command.get_program()).args(command.get_args());
    let output = output.current_dir(directory).output()?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let error = log.lines().find(|line| line.to_lowercase().contains("error")).unwrap_or_default().to_owned();
    match output.status.code() {
        Some(0) => Ok(Ok(log)),
        Some(124) => Ok(Err(format!("timeout after {seconds} s"))),
        Some(126 | 127) => Err(io::Error::other(log)),
        _ => Ok(Err(error)),
    }
}

impl GateNetlist {
    /// Reads the module `Top` from the Verilog `file` in `directory`.
    pub fn read_verilog(directory: &Path, file: &str, seconds: u32) -> io::Result<Result<Self, String>> {
        let script = format!(
            "read_verilog -sv -noblackbox -noassert -noassume {file}; {SYNTHESIS_SCRIPT}; write_blif gates.blif"
        );
        if let Err(error) = run_with_timeout(Command::new("yosys").args(["-q", "-p", &script]), directory, seconds)? {
            return Ok(Err(error));
        }
        let mut gates = Self { inputs: BTreeSet::new(), outputs: BTreeSet::new(), body: String::new() };
        for line in fs::read_to_string(directory.join("gates.blif"))?.lines() {
            // A register that one side has narrowed to a single bit has no index there.
            let mut tokens = line.split(' ').map(|token| token.strip_suffix("[0]").unwrap_or(token).to_owned());
            match tokens.next().as_deref() {
                Some(".inputs") => gates.inputs.extend(tokens),
                Some(".outputs") => gates.outputs.extend(tokens),
                Some(".latch" | ".subckt") => return Ok(Err(format!("state that cannot become a cut point: {line}"))),
                Some(".model" | "#") | None => {}
                Some(first) => gates.body += &tokens.fold(first.to_owned(), |line, token| line + " " + &token),
            }
            gates.body.push('\n');
        }
        Ok(Ok(gates))
    }

    /// Returns `true` if the module has registers or memories.
    pub fn has_state(&self) -> bool {
        self.inputs.iter().any(|name| is_state(name))
    }

    /// Returns a bit that only one of the two netlists has: a state bit if `state`, and otherwise a port bit.
    pub fn find_unmatched_bit<'a>(&'a self, other: &'a Self, state: bool) -> Option<&'a String> {
        let inputs = self.inputs.symmetric_difference(&other.inputs);
        inputs.chain(self.outputs.symmetric_difference(&other.outputs)).find(|name| is_state(name) == state)
    }

    /// Compares the outputs that both have. State that only one side has may hold any value.
    pub fn compare_outputs(&self, other: &Self, directory: &Path, seconds: u32) -> io::Result<ProofResult> {
        let is_compared = |name: &&String| match name.rsplit_once('.') {
            // A register must have its asynchronous reset on both sides or on neither.
            Some((register, "r")) => [self, other].iter().all(|side| side.outputs.contains(&format!("{register}.c"))),
            _ => false,
        };
        if self.outputs.symmetric_difference(&other.outputs).any(|name| is_compared(&name)) {
            return Ok(ProofResult::Different);
        }
        let list = |names: Vec<&String>| names.into_iter().map(|name| format!(" {name}")).collect::<String>();
        let inputs = list(self.inputs.union(&other.inputs).collect());
        let outputs = list(self.outputs.intersection(&other.outputs).collect());
        if outputs.is_empty() {
            return Ok(ProofResult::NoOutputs);
        }
        for (file, gates) in [("a.blif", self), ("b.blif", other)] {
            fs::write(directory.join(file), format!(".model Top\n.inputs{inputs}\n.outputs{outputs}\n{}", gates.body))?;
        }
        Ok(match run_with_timeout(Command::new("yosys-abc").args(["-c", "cec a.blif b.blif"]), directory, seconds)? {
            Ok(log) if log.contains("Networks are equivalent") => ProofResult::Equivalent,
            Ok(log) if log.contains("NOT EQUIVALENT") => ProofResult::Different,
            _ => ProofResult::TimedOut,
        })
    }
}

/// Returns `true` if `name` is a cut point. Yosys names those `register.q`, `register.d` and so on, and no port has a
/// dot.
fn is_state(name: &str) -> bool {
    name.contains('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs Yosys"]
    fn only_equivalent_modules_are_proved() -> io::Result<()> {
        let temporary_directory = tempfile::TempDir::new()?;
        let gates = |body: &str| {
            let ports = "input clock, slow, reset, input [7:0] a, output [7:0] o";
            let text = format!("module Top({ports}); reg [7:0] r; assign o = r; always {body}; endmodule");
            fs::write(temporary_directory.path().join("top.sv"), text)?;
            GateNetlist::read_verilog(temporary_directory.path(), "top.sv", 60)?.map_err(io::Error::other)
        };
        let original = gates("@(posedge clock) if (reset) r <= 0; else r <= r - a")?;
        for (body, outcome) in [
            ("@(posedge clock) r <= reset ? 8'd0 : r + ~a + 8'd1", ProofResult::Equivalent),
            ("@(posedge clock) if (reset || {r, a} == 16'hbeef) r <= 0; else r <= r - a", ProofResult::Different),
            ("@(posedge slow) if (reset) r <= 0; else r <= r - a", ProofResult::Different),
            ("@(posedge clock or posedge reset) if (reset) r <= 0; else r <= r - a", ProofResult::Different),
        ] {
            assert_eq!(original.compare_outputs(&gates(body)?, temporary_directory.path(), 60)?, outcome, "{body}");
        }
        Ok(())
    }
}
