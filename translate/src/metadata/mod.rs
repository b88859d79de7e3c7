//! Generates the metadata files that describe the Verilog to other tools, using the emitted names.

mod hierarchy;
mod memories;
mod traces;

use fircone_base::Diagnostic;
use fircone_hw::Design;
use fircone_sv::Emitter;

use crate::Options;
use hierarchy::InstanceTree;

/// Returns the path and text of each file that `options` and the design's output requests call for.
pub(crate) fn generate_metadata_files(
    design: &Design,
    emitter: &Emitter<'_>,
    options: &Options,
) -> Result<Vec<(String, String)>, Diagnostic> {
    let requests = &design.requests;
    let main = requests.main_module;
    let dut = requests.dut.or(main);
    let tree = InstanceTree::new(design, emitter);
    let mut files = Vec::new();

    for (root, paths) in [(dut, &requests.dut_hierarchy_files), (main, &requests.harness_hierarchy_files)] {
        if options.export_module_hierarchy
            && let Some(root) = root
        {
            for path in paths {
                files.push((path.clone(), tree.format_json(root)?));
            }
        }
    }
    if options.verilog.replace_sequential_memories {
        let directory = requests.metadata_directory.as_deref().unwrap_or("metadata");
        let path = std::path::Path::new(directory).join("seq_mems.json");
        files.push((path.display().to_string(), memories::format_memory_json(emitter, &tree, dut)?));
        if let Some(path) = &options.memory_config_file {
            files.push((path.clone(), memories::format_memory_config(emitter)));
        }
    }
    if !requests.traces.is_empty() {
        let path = options.trace_file.clone().unwrap_or_else(|| format!("{}.anno.json", design.name));
        files.push((path, traces::format_trace_annotations(design, emitter)?));
    }
    Ok(files)
}
