//! Dead code elimination (DCE) within one module, by mark and sweep. The sweep compacts and renumbers each table.

use std::mem::take;

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, PrimaryMap};

use crate::analysis::live_set::LiveSet;
use crate::analysis::{RootUser, visit_root_operands, visit_root_operands_mut};
use crate::{Direction, Intrinsic, IntrinsicId, MemoryId, Module, Node, RegisterId, Value};

/// The new index of an item that [`retain_and_renumber`] has removed.
pub const REMOVED: u32 = u32::MAX;

/// Removes the dead nodes, registers, memories, read ports and intrinsics of `module`. Ports, probes and instances are
/// preserved, and so is the order of the nodes.
pub fn eliminate_dead_code(module: &mut Module) {
    let live_set = compute_live_set(module);

    let mut is_intrinsic_live: Vec<bool> = module.intrinsics.values().map(Intrinsic::has_side_effect).collect();
    let mut is_port_read: Vec<Vec<bool>> =
        module.memories.values().map(|memory| vec![memory.keep; memory.ports.len()]).collect();
    if !module.memories.is_empty() || !module.intrinsics.is_empty() {
        for (_, node) in module.nodes.iter().filter(|&(value, _)| live_set.is_live(value)) {
            match *node {
                Node::ReadData(memory, port_index) => is_port_read[memory.index()][port_index as usize] = true,
                Node::Intrinsic(intrinsic) => is_intrinsic_live[intrinsic.index()] = true,
                _ => {}
            }
        }
    }

    let mut port_indices = Vec::with_capacity(module.memories.len());
    for (memory, is_read) in module.memories.values_mut().zip(is_port_read) {
        port_indices.push(retain_and_renumber(&mut memory.ports, |index, port| is_read[index] || port.write.is_some()));
    }
    let memory_indices = retain_entities(&mut module.memories, |memory, _| live_set.is_memory_live(memory));
    let intrinsic_indices =
        retain_entities(&mut module.intrinsics, |intrinsic, _| is_intrinsic_live[intrinsic.index()]);
    // Constant propagation removes a register by overwriting its node, which may still be live.
    let register_indices = retain_entities(&mut module.registers, |id, register| {
        live_set.is_live(register.value) && module.nodes[register.value] == Node::Register(id)
    });
    module.value_attributes.retain(|&(value, _)| live_set.is_live(value));

    let mut live_values = Vec::with_capacity(module.nodes.len());
    live_values.extend(module.nodes.keys().filter(|&value| live_set.is_live(value)));
    module.retain_nodes(&live_values, |node| match node {
        Node::Register(register) => Node::Register(RegisterId::from_u32(register_indices[register.index()])),
        Node::Intrinsic(intrinsic) => Node::Intrinsic(IntrinsicId::from_u32(intrinsic_indices[intrinsic.index()])),
        Node::ReadData(memory, port_index) => Node::ReadData(
            MemoryId::from_u32(memory_indices[memory.index()]),
            port_indices[memory.index()][port_index as usize],
        ),
        _ => node,
    });
}

/// Returns the live nodes and memories of `module`, assuming that all its ports, probes and instances are live.
fn compute_live_set(module: &Module) -> LiveSet {
    let mut live_set = LiveSet::new(module);
    visit_root_operands(module, |user, value| match user {
        RootUser::OutputPort | RootUser::Probe | RootUser::Instance => live_set.mark_value(value),
        // `LiveSet` marks these operands if their user is live.
        RootUser::Register | RootUser::MemoryPort | RootUser::Intrinsic | RootUser::Statement => {}
        RootUser::ValueAttribute => {}
    });
    while live_set.propagate_to_boundary(module).is_some() {}
    live_set
}

impl Module {
    /// Moves the nodes of `retained_values`, in that order, into tables of exactly their size, and drops the others.
    ///
    /// Operands are remapped. `renumber` updates the references from a node to the module's other tables.
    pub(crate) fn retain_nodes(&mut self, retained_values: &[Value], renumber: impl Fn(Node) -> Node) {
        let mut value_map = vec![Value::reserved_value(); self.nodes.len()];
        for (new_index, old_value) in retained_values.iter().enumerate() {
            value_map[old_value.index()] = Value::new(new_index);
        }
        self.widths = retained_values.iter().map(|&old_value| self.width(old_value)).collect();
        self.origins = retained_values.iter().map(|&old_value| self.get_origin(old_value)).collect();
        let old_nodes = take(&mut self.nodes);
        let old_list_pool = take(&mut self.list_pool);
        let old_wide_constants = take(&mut self.wide_constants);
        for port in &mut self.ports {
            if port.direction != Direction::Output {
                port.value = None.into();
            }
        }

        self.list_pool.reserve_exact(old_list_pool.len());
        let move_node = |(new_index, &old_value): (usize, &Value)| {
            let mut node = renumber(old_nodes[old_value]).map_operands(|operand| value_map[operand.index()]);
            match &mut node {
                Node::Concat(list) | Node::ArrayGet(_, list) => {
                    let operands = &old_list_pool[list.start as usize..][..list.length as usize];
                    *list = self.push_list(operands.iter().map(|operand| value_map[operand.index()]));
                }
                Node::WideConstant(id) => *id = self.wide_constants.push(old_wide_constants[*id].clone()),
                Node::Input(port_index) => self.ports[*port_index as usize].value = Value::new(new_index).into(),
                _ => {}
            }
            node
        };
        self.nodes = retained_values.iter().enumerate().map(move_node).collect();
        self.list_pool.shrink_to_fit();
        visit_root_operands_mut(self, |value| *value = value_map[value.index()]);
    }
}

/// Retains the `items` for which `is_retained(index, item)` returns `true`. Returns the new index of each item, or
/// [`REMOVED`].
pub fn retain_and_renumber<T>(items: &mut Vec<T>, mut is_retained: impl FnMut(usize, &T) -> bool) -> Vec<u32> {
    let mut new_indices = Vec::with_capacity(items.len());
    let mut retained_count = 0;
    items.retain(|item| {
        let retain_item = is_retained(new_indices.len(), item);
        new_indices.push(if retain_item { retained_count } else { REMOVED });
        retained_count += u32::from(retain_item);
        retain_item
    });
    items.shrink_to_fit();
    new_indices
}

/// Retains the entries of `table` for which `is_retained(id, entry)` returns `true`. Returns the new index of each
/// entry, or [`REMOVED`].
pub fn retain_entities<Id: EntityRef, T>(
    table: &mut PrimaryMap<Id, T>,
    mut is_retained: impl FnMut(Id, &T) -> bool,
) -> Vec<u32> {
    let mut entries: Vec<T> = take(table).into();
    let new_indices = retain_and_renumber(&mut entries, |index, entry| is_retained(Id::new(index), entry));
    *table = entries.into();
    new_indices
}
