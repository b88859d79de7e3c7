//! Describes the sequential memories that were replaced with external modules.

use fircone_base::Diagnostic;
use fircone_hw::{ModuleId, ReadUnderWrite};
use fircone_sv::{Emitter, ReplacedMemory};
use serde_json::{Value, json};

use super::hierarchy::{InstanceTree, Selection};

/// Returns the configuration file for memory compilers, with one line per replaced memory, such as
/// `name tag_ext depth 64 width 88 ports mwrite,read mask_gran 22`.
pub(super) fn format_memory_config(emitter: &Emitter<'_>) -> String {
    let format_line = |memory: &ReplacedMemory| {
        let ReplacedMemory { name, depth, width, mask_granularity, .. } = memory;
        let (write, read_write) = if mask_granularity.is_some() { ("mwrite", "mrw") } else { ("write", "rw") };
        let ports = [
            (write, memory.write_port_count),
            ("read", memory.read_port_count),
            (read_write, memory.read_write_port_count),
        ];
        let ports = ports.map(|(keyword, count)| vec![keyword; count as usize]).concat().join(",");
        let mask = mask_granularity.map_or(String::new(), |bits| format!(" mask_gran {bits}"));
        let ruw = match memory.read_under_write {
            ReadUnderWrite::Undefined => String::new(),
            _ if memory.conventions.omits_read_under_write => String::new(),
            defined => format!(" ruw {}", get_read_under_write_name(defined)),
        };
        format!("name {name} depth {depth} width {width} ports {ports}{mask}{ruw}\n")
    };
    emitter.get_replaced_memories().iter().map(format_line).collect()
}

/// Returns `seq_mems.json`: each replaced memory below `dut`, with the paths of its instances.
pub(super) fn format_memory_json(
    emitter: &Emitter<'_>,
    tree: &InstanceTree<'_>,
    dut: Option<ModuleId>,
) -> Result<String, Diagnostic> {
    let memories = emitter.get_replaced_memories();
    let mut paths = vec![Vec::new(); memories.len()];
    if !memories.is_empty()
        && let Some(dut) = dut
    {
        tree.visit_instances(dut, Selection::ReplacedMemories, |node| {
            if let Some(index) = node.memory_index {
                paths[index].push(node.instance_path.join("."));
            }
        })?;
    }
    let entries = memories.iter().zip(paths).filter(|(_, paths)| !paths.is_empty()).map(|(memory, paths)| {
        let mut entry = json!({
            "module_name": memory.name,
            "depth": memory.depth,
            "width": memory.width,
            "masked": memory.mask_granularity.is_some(),
            "read": memory.read_port_count,
            "write": memory.write_port_count,
            "readwrite": memory.read_write_port_count,
            "ruw_behavior": get_read_under_write_name(memory.read_under_write),
        });
        if let Some(bits) = memory.mask_granularity {
            entry["mask_granularity"] = bits.into();
        }
        entry["extra_ports"] = json!([]);
        entry["hierarchy"] = paths.into();
        entry
    });
    Ok(format!("{:#}\n", Value::from_iter(entries)))
}

fn get_read_under_write_name(read_under_write: ReadUnderWrite) -> &'static str {
    match read_under_write {
        ReadUnderWrite::Undefined => "Undefined",
        ReadUnderWrite::Old => "Old",
        ReadUnderWrite::New => "New",
    }
}
