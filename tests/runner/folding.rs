//! Records which folds apply. Each line of a table in `folding/` triggers one fold, or must stay unfolded.
//! The oracle checks that the folds are correct.
//!
//! The items of a line are separated by `;`. `name = value` declares a node, and any other item drives an output.

use std::fmt::Write;

use crate::{Case, snapshots};

/// The input ports that a line may use, as space-separated names and their type.
const INPUTS: [(&str, &str); 7] = [
    ("a b c", "UInt<8>"),
    ("s t u", "UInt<1>"),
    ("x y", "SInt<8>"),
    ("i", "UInt<2>"),
    ("n m", "UInt<4>"),
    ("w", "UInt<70>"),
    ("v", "UInt<8>[4]"),
];

/// Compiles each line of `table`, and compares the module bodies with the snapshot.
pub fn check_folding_table(table: &Case) {
    let mut snapshot = String::new();
    for line in table.text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let circuit = Case { text: build_circuit(line), ..table.clone() };
        let (_, verilog) = circuit.compile(&circuit.parse_options("")).unwrap_or_else(|error| panic!("{error}"));
        let body = verilog.split_once("\n);\n").unwrap().1.trim_end_matches("endmodule\n");
        write!(snapshot, "{line}\n{body}").unwrap();
    }
    snapshots::assert_snapshot(
        table.path.parent().unwrap(),
        &table.path.file_stem().unwrap().to_string_lossy(),
        &snapshot,
    );
}

fn build_circuit(line: &str) -> String {
    let mut ports = String::new();
    let mut body = String::new();
    for (names, ty) in INPUTS {
        for name in names.split(' ') {
            writeln!(ports, "    input {name} : {ty}").unwrap();
        }
    }
    let (nodes, outputs): (Vec<_>, Vec<_>) = line.split(';').map(str::trim).partition(|item| item.contains(" = "));
    for node in nodes {
        writeln!(body, "    node {node}").unwrap();
    }
    for (name, value) in ('o'..).zip(outputs) {
        writeln!(ports, "    output {name} : UInt").unwrap();
        writeln!(body, "    connect {name}, asUInt({value})").unwrap();
    }
    format!("FIRRTL version 3.3.0\ncircuit Top :\n  module Top :\n{ports}{body}")
}
