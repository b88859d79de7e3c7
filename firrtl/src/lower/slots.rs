//! The slot table, which maps each FIRRTL operation to the HW values and sinks of its leaves.
//!
//! The leaves of an aggregate occupy contiguous slots, so a static access is an offset. A dynamic index is deferred until
//! its use: a read becomes an array access, and a write becomes one guarded write for each element.

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use fircone_hw::{ICmpPredicate, Node, Value};
use smallvec::SmallVec;

use super::last_connect::{Driver, LastConnectResolver, SinkId};
use super::raw_builder::RawBuilder;
use super::when_tree::WhenBlockId;
use crate::ir::{OpId, Type, TypeTable};

/// The start index of an operation in a region that produces no hardware.
const SKIPPED_SLOT_INDEX: u32 = u32::MAX;

/// One leaf of an operation.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The value that a read returns.
    pub(super) value: Value,
    /// The sink that a write drives, unless the leaf is read-only or has zero width.
    pub(super) sink: PackedOption<SinkId>,
}

/// A reference to the slots from `start_index`, further offset by the dynamic indices of `access`.
#[derive(Clone, Copy, Default)]
pub(super) struct SlotRef {
    pub(super) start_index: u32,
    access: PackedOption<DeferredAccessId>,
}

impl SlotRef {
    pub(super) fn offset_by_leaves(self, leaf_count: u32) -> SlotRef {
        SlotRef { start_index: self.start_index + leaf_count, ..self }
    }

    /// Returns `true` if the reference involves no dynamic index or `mport`.
    pub(super) fn is_static(self) -> bool {
        self.access.is_none()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct DeferredAccessId(u32);
entity_impl!(DeferredAccessId);

/// An access that is lowered only when it is read or written.
#[derive(Clone, Copy)]
enum DeferredAccess {
    DynamicIndex(DynamicIndex),
    /// The `mport` with this index, whose direction is inferred from its uses.
    MemoryPort(u32),
}

/// Selects one of `length` elements of `stride` leaves each, in the vector that `outer` selects.
#[derive(Clone, Copy)]
struct DynamicIndex {
    outer: PackedOption<DeferredAccessId>,
    index: Value,
    stride: u32,
    length: u32,
    /// The first of `length` consecutive nodes that compare `index` with 0, 1, and so on. The first write builds them.
    first_compare: PackedOption<Value>,
}

/// How an `mport` has been used.
#[derive(Clone, Copy)]
pub(super) struct MemoryPortUse {
    /// A 1-bit sink that is one wherever the port is written.
    pub(super) write_mode: SinkId,
    pub(super) is_read: bool,
    pub(super) is_written: bool,
}

/// The right-hand side of a write.
#[derive(Clone, Copy)]
pub(super) enum WriteSource {
    Value { value: Value, is_signed: bool },
    Invalid,
}

/// The slots of one module, and the drivers of those that are sinks.
pub(super) struct SlotTable {
    pub(super) drivers: LastConnectResolver,
    /// The uses of each `mport`, in order of declaration.
    pub(super) memory_port_uses: Vec<MemoryPortUse>,
    slots: Vec<Slot>,
    /// The slots of each operation, indexed by [`OpId`].
    op_refs: Vec<SlotRef>,
    deferred_accesses: PrimaryMap<DeferredAccessId, DeferredAccess>,
}

impl Index<u32> for SlotTable {
    type Output = Slot;

    fn index(&self, slot_index: u32) -> &Slot {
        &self.slots[slot_index as usize]
    }
}

impl IndexMut<u32> for SlotTable {
    fn index_mut(&mut self, slot_index: u32) -> &mut Slot {
        &mut self.slots[slot_index as usize]
    }
}

impl SlotTable {
    pub(super) fn new(op_count: usize, builder: &mut RawBuilder) -> SlotTable {
        SlotTable {
            drivers: LastConnectResolver::new(builder),
            memory_port_uses: Vec::new(),
            slots: Vec::with_capacity(op_count),
            op_refs: vec![SlotRef::default(); op_count],
            deferred_accesses: PrimaryMap::new(),
        }
    }

    pub(super) fn get_current_block(&self) -> WhenBlockId {
        self.drivers.when_tree.get_current_block()
    }

    pub(super) fn get_ref(&self, op: OpId) -> SlotRef {
        self.op_refs[op.index()]
    }

    pub(super) fn set_ref(&mut self, op: OpId, slot_ref: SlotRef) {
        self.op_refs[op.index()] = slot_ref;
    }

    pub(super) fn get_leaf_ref(&self, op: OpId, leaf_index: u32) -> SlotRef {
        self.get_ref(op).offset_by_leaves(leaf_index)
    }

    /// Returns the slot of one leaf of `op`, ignoring any dynamic index.
    pub(super) fn get_slot(&self, op: OpId, leaf_index: u32) -> Slot {
        self[self.get_ref(op).start_index + leaf_index]
    }

    /// Returns the index of the next slot to be added.
    pub(super) fn get_next_index(&self) -> u32 {
        self.slots.len() as u32
    }

    /// Returns a reference to the next slots to be added.
    pub(super) fn get_next_ref(&self) -> SlotRef {
        SlotRef { start_index: self.get_next_index(), access: None.into() }
    }

    /// Records that the operations in `start..end` are not lowered.
    pub(super) fn mark_skipped(&mut self, start: OpId, end: OpId) {
        self.op_refs[start.index()..end.index()].fill(SlotRef { start_index: SKIPPED_SLOT_INDEX, access: None.into() });
    }

    pub(super) fn is_skipped(&self, op: OpId) -> bool {
        self.get_ref(op).start_index == SKIPPED_SLOT_INDEX
    }

    /// Adds a read-only slot.
    pub(super) fn add_source(&mut self, value: Value) {
        self.slots.push(Slot { value, sink: None.into() });
    }

    /// Adds a read-only slot that is zero for each leaf of `ty`.
    pub(super) fn add_zeros(&mut self, types: &TypeTable, ty: Type, builder: &mut RawBuilder) -> SlotRef {
        let slot_ref = self.get_next_ref();
        types.visit_leaves(ty, |leaf| self.add_source(builder.build_zero(types.packed_width(leaf.ty) as u32)));
        slot_ref
    }

    /// Adds a slot for the placeholder or register `target`, a sink of the current block with the initial `driver`.
    pub(super) fn add_sink(&mut self, declaration: OpId, target: Value, driver: Driver) {
        let sink = self.drivers.add_sink(target, self.get_current_block(), driver, declaration);
        self.slots.push(Slot { value: target, sink: sink.into() });
    }

    /// Adds an undriven slot that reads as `value`, which is a placeholder or a wire that copies one.
    pub(super) fn add_placeholder_sink(&mut self, declaration: OpId, value: Value, builder: &RawBuilder) {
        let (Node::KeptWire(target) | Node::Wire(target)) = builder.get_node(value) else {
            unreachable!("`value` is a placeholder or a copy of one")
        };
        let sink = self.drivers.add_sink(target, self.get_current_block(), Driver::new_undriven(), declaration);
        self.slots.push(Slot { value, sink: sink.into() });
    }

    /// Returns a reference to the element `index` of `vector`, which has `length` elements of `stride` leaves.
    pub(super) fn add_dynamic_index(&mut self, vector: SlotRef, index: Value, stride: u32, length: u32) -> SlotRef {
        let access = DynamicIndex { outer: vector.access, index, stride, length, first_compare: None.into() };
        SlotRef { access: self.deferred_accesses.push(DeferredAccess::DynamicIndex(access)).into(), ..vector }
    }

    /// Adds an `mport` whose leaves are `data`, and returns a reference that records its uses.
    pub(super) fn add_memory_port(&mut self, data: SlotRef, write_mode: SinkId) -> SlotRef {
        let access = DeferredAccess::MemoryPort(self.memory_port_uses.len() as u32);
        self.memory_port_uses.push(MemoryPortUse { write_mode, is_read: false, is_written: false });
        SlotRef { access: self.deferred_accesses.push(access).into(), ..data }
    }

    /// Returns the value of one leaf of `op`.
    pub(super) fn read_leaf(&mut self, op: OpId, leaf_index: u32, builder: &mut RawBuilder) -> Value {
        self.read_slot(self.get_leaf_ref(op, leaf_index), builder)
    }

    /// Returns the value of the first leaf of `slot_ref`.
    pub(super) fn read_slot(&mut self, slot_ref: SlotRef, builder: &mut RawBuilder) -> Value {
        match slot_ref.access.expand() {
            None => self[slot_ref.start_index].value,
            Some(access) => self.read_deferred_access(slot_ref.start_index, access, builder),
        }
    }

    #[inline(never)]
    fn read_deferred_access(&mut self, start_index: u32, access: DeferredAccessId, builder: &mut RawBuilder) -> Value {
        match self.deferred_accesses[access] {
            DeferredAccess::MemoryPort(port_index) => {
                self.memory_port_uses[port_index as usize].is_read = true;
                self[start_index].value
            }
            DeferredAccess::DynamicIndex(DynamicIndex { outer, index, stride, length, .. }) => {
                let vector = SlotRef { start_index, access: outer };
                let elements: SmallVec<[Value; 32]> = (0..length)
                    .map(|element_index| self.read_slot(vector.offset_by_leaves(element_index * stride), builder))
                    .collect();
                builder.build_array_get(index, &elements)
            }
        }
    }

    /// Drives the first leaf of `slot_ref` with `source` in the current block, and only while `guard` is one, if given.
    pub(super) fn write_slot(
        &mut self,
        op: OpId,
        slot_ref: SlotRef,
        source: WriteSource,
        guard: Option<Value>,
        builder: &mut RawBuilder,
    ) {
        if let Some(access) = slot_ref.access.expand()
            && let DeferredAccess::DynamicIndex(_) = self.deferred_accesses[access]
        {
            return self.write_elements(op, slot_ref.start_index, access, source, guard, builder);
        }
        let Some(sink) = self[slot_ref.start_index].sink.expand() else { return };
        let driver = match source {
            WriteSource::Value { value, is_signed } => {
                let width = builder.get_width(self.drivers.sinks[sink].target);
                Driver::Value(builder.extend_or_truncate(value, width, is_signed))
            }
            WriteSource::Invalid => Driver::Invalid,
        };
        self.drivers.drive_sink(sink, driver, guard, op, builder);
        if let Some(port_index) = self.drivers.sinks[sink].memory_port_index {
            let port_use = &mut self.memory_port_uses[port_index as usize];
            port_use.is_written = true;
            // The sink of a mask bit directly follows the sink of its data.
            let mask_sink = SinkId::new(sink.index() + 1);
            let one = Driver::Value(builder.build_true());
            self.drivers.drive_sink(mask_sink, one, guard, op, builder);
            self.drivers.drive_sink(port_use.write_mode, one, None, op, builder);
        }
    }

    /// Writes `source` to each element that the dynamic index `access` can select, guarded by a comparison of the index.
    #[inline(never)]
    fn write_elements(
        &mut self,
        op: OpId,
        start_index: u32,
        access: DeferredAccessId,
        source: WriteSource,
        guard: Option<Value>,
        builder: &mut RawBuilder,
    ) {
        let DeferredAccess::DynamicIndex(dynamic_index) = &mut self.deferred_accesses[access] else {
            unreachable!("`access` is a dynamic index")
        };
        let DynamicIndex { outer, index, stride, length, first_compare } = *dynamic_index;
        let first_compare = first_compare.expand().unwrap_or_else(|| build_index_compares(builder, index, length));
        dynamic_index.first_compare = first_compare.into();
        let vector = SlotRef { start_index, access: outer };
        for element_index in 0..length {
            let is_selected = Value::from_u32(first_compare.as_u32() + element_index);
            let guard = guard.map_or(is_selected, |guard| builder.build_and(is_selected, guard));
            self.write_slot(op, vector.offset_by_leaves(element_index * stride), source, Some(guard), builder);
        }
    }
}

/// Builds consecutive nodes that compare `index` with each integer in `0..length`, and returns the first.
fn build_index_compares(builder: &mut RawBuilder, index: Value, length: u32) -> Value {
    let index = builder.extend_zero_width(index);
    let width = builder.get_width(index);
    let constants: Vec<Value> = (0..length).map(|number| builder.build_integer(width, number.into())).collect();
    let first_compare = builder.module.nodes.next_key();
    for constant in constants {
        builder.build_compare(index, constant, ICmpPredicate::Equal, false);
    }
    first_compare
}
