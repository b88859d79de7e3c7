//! Prepares the compiler's output for one circuit to be simulated beside other circuits.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Failure, FailureKind};
use crate::model::Trace;

/// The line before the results of trace annotations, which follow the Verilog in a single stream.
const TRACE_SEPARATOR: &str = r#"// ----- 8< ----- FILE "Top.anno.json" ----- 8< -----"#;

/// One circuit of a simulator's batch.
pub struct CompiledCircuit<'a> {
    /// Distinguishes its file, modules and macros from those of the other circuits.
    pub id: usize,
    pub verilog: String,
    /// The hierarchical name, from the top module, of each probe and then of each traced leaf of `trace`.
    pub internal_paths: Vec<String>,
    pub trace: &'a Trace,
}

impl<'a> CompiledCircuit<'a> {
    /// Splits the compiler's single-stream `output`. Fails if a traced leaf of `trace` has no reported target.
    pub fn new(id: usize, output: &str, trace: &'a Trace) -> Result<Self, Failure> {
        let (verilog, trace_json) = output.split_once(TRACE_SEPARATOR).unwrap_or((output, "[]"));
        let annotations: Vec<Value> =
            serde_json::from_str(trace_json).map_err(|error| Failure::new(FailureKind::Mismatch, error))?;
        let mut internal_paths: Vec<_> =
            trace.probes.iter().map(|probe| format!("`ref_Top_{}_c{id}", probe.name)).collect();
        for leaf in &trace.traced_leaves {
            let answers = annotations.iter().filter(|annotation| annotation["chiselTarget"] == leaf.name);
            let paths: Vec<_> =
                answers.filter_map(|answer| convert_target_to_path(answer["target"].as_str()?)).collect();
            let [path] = &paths[..] else {
                let detail = format!("expected 1 target for `{}`, found {}", leaf.name, paths.len());
                return Err(Failure::new(FailureKind::Mismatch, detail));
            };
            internal_paths.push(path.clone());
        }
        Ok(Self { id, verilog: uniquify_global_names(verilog, id), internal_paths, trace })
    }

    /// Returns the name of the file that holds its Verilog.
    pub fn get_file_name(&self) -> String {
        format!("circuit{}.sv", self.id)
    }
}

/// Converts a `target` such as `~Top|Top/a:A/b:B>x` into the hierarchical name `a.b.x`.
fn convert_target_to_path(target: &str) -> Option<String> {
    let (instance_path, signal) = target.split_once('>')?;
    let mut names = Vec::new();
    for step in instance_path.split('/').skip(1) {
        names.push(step.split_once(':')?.0);
    }
    names.push(signal);
    Some(names.join("."))
}

/// Appends `_c` and `id` to each module name and each macro of the ABI in `verilog`, and enables its inline layers.
fn uniquify_global_names(verilog: &str, id: usize) -> String {
    let is_separator = |character: char| !(character.is_ascii_alphanumeric() || matches!(character, '_' | '$'));
    let declarations = verilog.lines().filter_map(|line| line.strip_prefix("module ")?.split(is_separator).next());
    let module_names: BTreeSet<&str> = declarations.collect();
    let mut layer_macros = BTreeSet::new();
    let mut renamed = String::new();
    for segment in verilog.split_inclusive(is_separator) {
        let token = segment.trim_end_matches(is_separator);
        if token.starts_with("layer$") {
            layer_macros.insert(token);
        }
        if module_names.contains(token) || ["layer$", "layers_", "ref_"].iter().any(|prefix| token.starts_with(prefix))
        {
            renamed += &format!("{token}_c{id}{}", &segment[token.len()..]);
        } else {
            renamed += segment;
        }
    }
    layer_macros.iter().map(|name| format!("`define {name}_c{id}\n")).collect::<String>() + &renamed
}
