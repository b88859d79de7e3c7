//! Resolves last-connect semantics: `connect x, a` then `when c : connect x, b` becomes `mux(c, b, a)`.
//!
//! Each sink has a stack of frames that hold its driver in successively deeper blocks. Closing a block touches no sink:
//! the frames of closed blocks are merged lazily, at the sink's next connect or at the end of the module. So the cost of
//! a connect is independent of the nesting depth.

#[cfg(test)]
mod tests;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use fircone_hw::{Node, StringId, Value};

use super::raw_builder::RawBuilder;
use super::when_tree::{ROOT_BLOCK, WhenBlockId, WhenTree};
use crate::ir::OpId;

/// The maximum number of blocks in a relative path condition. The condition of a longer path starts from the sink's
/// declaring block, so that all sinks of that block share it.
const MAX_LOCAL_BLOCKS: u32 = 8;

/// The maximum depth of the nodes that a connect builds to resize its source: concatenate, replicate, extract.
const MAX_RESIZE_DEPTH: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SinkId(u32);
entity_impl!(SinkId);

#[derive(Clone, Copy, PartialEq, Eq)]
struct DriverFrameId(u32);
entity_impl!(DriverFrameId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct UndrivenConditionId(u32);
entity_impl!(UndrivenConditionId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Driver {
    Value(Value),
    /// The sink is invalidated, so it may take any value.
    Invalid,
    /// The sink has no driver when all conditions in this linked list hold. The list is empty if it never has one.
    Undriven(PackedOption<UndrivenConditionId>),
}

impl Driver {
    pub(super) fn new_undriven() -> Driver {
        Driver::Undriven(None.into())
    }
}

/// One conjunct of a condition under which a sink is undriven.
#[derive(Clone, Copy)]
pub(super) enum UndrivenCondition {
    /// Control flows from `outer` to the parent of `inner`, and enters `inner` if and only if `is_taken` is set.
    BlockPath { outer: WhenBlockId, inner: WhenBlockId, is_taken: bool },
    /// The dynamic index in this connect selects another element.
    DynamicIndex(OpId),
}

/// An element of a linked list of [`UndrivenCondition`]s.
struct UndrivenConditionLink {
    condition: UndrivenCondition,
    next: PackedOption<UndrivenConditionId>,
}

/// The driver of a sink within one block.
#[derive(Clone, Copy)]
struct DriverFrame {
    block: WhenBlockId,
    driver: Driver,
    /// If `block` is an `else`, the sink's driver at the end of the corresponding `when`.
    then_driver: Option<Driver>,
    outer_frame: PackedOption<DriverFrameId>,
}

/// A leaf that can be driven.
pub(super) struct SinkState {
    /// The placeholder or register that receives the resolved driver.
    pub(super) target: Value,
    /// The last statement that drove the sink, or its declaration if there is none.
    pub(super) last_connect: OpId,
    /// The index of the `mport`, if the sink is the write data of one.
    pub(super) memory_port_index: Option<u32>,
    declaring_block: WhenBlockId,
    /// The location of `last_connect`, which the sink's muxes get.
    location: StringId,
    top_frame: DriverFrame,
}

/// The sinks of one module, and their drivers so far.
pub(super) struct LastConnectResolver {
    pub(super) when_tree: WhenTree,
    pub(super) sinks: PrimaryMap<SinkId, SinkState>,
    frames: PrimaryMap<DriverFrameId, DriverFrame>,
    undriven_conditions: PrimaryMap<UndrivenConditionId, UndrivenConditionLink>,
}

impl LastConnectResolver {
    pub(super) fn new(builder: &mut RawBuilder) -> LastConnectResolver {
        LastConnectResolver {
            when_tree: WhenTree::new(builder),
            sinks: PrimaryMap::new(),
            frames: PrimaryMap::new(),
            undriven_conditions: PrimaryMap::new(),
        }
    }

    /// Adds a sink for `target`, whose initial driver in `declaring_block` is `driver`.
    pub(super) fn add_sink(
        &mut self,
        target: Value,
        declaring_block: WhenBlockId,
        driver: Driver,
        declaration: OpId,
    ) -> SinkId {
        self.sinks.push(SinkState {
            target,
            last_connect: declaration,
            memory_port_index: None,
            declaring_block,
            location: StringId::EMPTY,
            top_frame: DriverFrame { block: declaring_block, driver, then_driver: None, outer_frame: None.into() },
        })
    }

    /// Records that `connect` drives `sink` with `driver` in the current block, and only while `guard` is one, if given.
    pub(super) fn drive_sink(
        &mut self,
        sink: SinkId,
        mut driver: Driver,
        guard: Option<Value>,
        connect: OpId,
        builder: &mut RawBuilder,
    ) {
        let mut block = self.when_tree.get_current_block();
        if !self.when_tree.is_open(self.sinks[sink].top_frame.block) {
            if self.when_tree.is_open(self.sinks[sink].declaring_block) {
                self.merge_closed_frames(sink, builder);
            } else {
                driver = self.mux_out_of_scope_driver(sink, driver, builder);
                block = self.sinks[sink].declaring_block;
            }
        }
        let top_frame = self.sinks[sink].top_frame;
        if let Some(guard) = guard {
            let describe_undriven = |_| UndrivenCondition::DynamicIndex(connect);
            driver = self.mux_drivers(|_, _| guard, driver, top_frame.driver, describe_undriven, builder);
        }
        let state = &mut self.sinks[sink];
        state.last_connect = connect;
        state.location = builder.location;
        if top_frame.block == block {
            state.top_frame.driver = driver;
        } else {
            let outer_frame = self.frames.push(top_frame).into();
            state.top_frame = DriverFrame { block, driver, then_driver: None, outer_frame };
        }
    }

    /// Drives the probe `sink` with `value` unconditionally. Returns `false`, with no effect, if it already has a driver.
    pub(super) fn define_probe(&mut self, sink: SinkId, value: Value, define: OpId) -> bool {
        let state = &mut self.sinks[sink];
        let is_first = state.top_frame.driver == Driver::new_undriven();
        if is_first {
            state.top_frame.driver = Driver::Value(value);
            state.last_connect = define;
        }
        is_first
    }

    /// Merges all frames of `sink`, and returns its driver at the end of its declaring block.
    pub(super) fn resolve_driver(&mut self, sink: SinkId, builder: &mut RawBuilder) -> Driver {
        let SinkState { top_frame: mut frame, declaring_block, location, .. } = self.sinks[sink];
        builder.location = location;
        while let Some(outer_frame) = frame.outer_frame.expand() {
            frame = match frame.then_driver {
                Some(then_driver) => self.merge_branches(frame, then_driver, builder),
                None => {
                    let outer_frame = self.frames[outer_frame];
                    let driver =
                        self.hoist_driver(frame, outer_frame.block, outer_frame.driver, declaring_block, builder);
                    DriverFrame { driver, ..outer_frame }
                }
            };
        }
        self.sinks[sink].top_frame = frame;
        frame.driver
    }

    /// Sets the source of each placeholder and the next value of each register to its resolved driver.
    ///
    /// An invalid or undriven sink gets a distinct zero, which is added to `invalid_values`. Returns `true` if no sink
    /// is undriven.
    pub(super) fn install_drivers(&mut self, builder: &mut RawBuilder, invalid_values: &mut EntitySet<Value>) -> bool {
        let mut is_fully_driven = true;
        for sink in self.sinks.keys() {
            let target = self.sinks[sink].target;
            let value = match self.resolve_driver(sink, builder) {
                Driver::Value(value) => value,
                driver => {
                    is_fully_driven &= driver == Driver::Invalid;
                    let zero = builder.push_node(Node::Constant(0), builder.get_width(target));
                    invalid_values.insert(zero);
                    zero
                }
            };
            builder.set_driver(target, value);
        }
        is_fully_driven
    }

    /// Iterates over the list of conditions that starts at `head`, outermost first.
    pub(super) fn iter_undriven_conditions(
        &self,
        head: PackedOption<UndrivenConditionId>,
    ) -> impl Iterator<Item = UndrivenCondition> {
        std::iter::successors(head.expand(), |&link| self.undriven_conditions[link].next.expand())
            .map(|link| self.undriven_conditions[link].condition)
    }

    /// Returns the driver of `sink` that is `driver` when the current block is reached, and otherwise unchanged.
    ///
    /// Wiring annotations and `mport`s can drive a sink after its declaring block has closed. The sink is then reduced
    /// to a single frame.
    fn mux_out_of_scope_driver(&mut self, sink: SinkId, driver: Driver, builder: &mut RawBuilder) -> Driver {
        let location = builder.location;
        let old_driver = self.resolve_driver(sink, builder);
        builder.location = location;
        let inner = self.when_tree.get_current_block();
        if inner == ROOT_BLOCK {
            return driver;
        }
        self.mux_drivers(
            |when_tree, builder| when_tree.get_path_condition(ROOT_BLOCK, inner, builder),
            driver,
            old_driver,
            |is_taken| UndrivenCondition::BlockPath { outer: ROOT_BLOCK, inner, is_taken },
            builder,
        )
    }

    /// Merges the frames of `sink` until its top frame belongs to an open block.
    fn merge_closed_frames(&mut self, sink: SinkId, builder: &mut RawBuilder) {
        let SinkState { top_frame: mut frame, declaring_block, location, .. } = self.sinks[sink];
        let current_location = std::mem::replace(&mut builder.location, location);
        while let Some(outer_frame) = frame.outer_frame.expand()
            && !self.when_tree.is_open(frame.block)
        {
            if let Some(then_driver) = frame.then_driver {
                frame = self.merge_branches(frame, then_driver, builder);
                continue;
            }
            let outer_frame = self.frames[outer_frame];
            let (open_ancestor, open_else) = self.when_tree.find_open_ancestor(frame.block);
            frame = if let Some(else_block) = open_else
                && outer_frame.block <= open_ancestor
            {
                // The frame lies in the `when` of an open `else`: save its driver until the `else` closes.
                let then_block = self.when_tree[else_block].then_block.unwrap();
                let then_driver = self.hoist_driver(frame, then_block, outer_frame.driver, declaring_block, builder);
                DriverFrame { block: else_block, driver: outer_frame.driver, then_driver: Some(then_driver), ..frame }
            } else if outer_frame.block >= open_ancestor {
                let driver = self.hoist_driver(frame, outer_frame.block, outer_frame.driver, declaring_block, builder);
                DriverFrame { driver, ..outer_frame }
            } else {
                let driver = self.hoist_driver(frame, open_ancestor, outer_frame.driver, declaring_block, builder);
                DriverFrame { block: open_ancestor, driver, ..frame }
            };
        }
        self.sinks[sink].top_frame = frame;
        builder.location = current_location;
    }

    /// Merges `else_frame` with the `then_driver` of its `when`, and returns the frame for their parent block.
    fn merge_branches(
        &mut self,
        else_frame: DriverFrame,
        then_driver: Driver,
        builder: &mut RawBuilder,
    ) -> DriverFrame {
        let block = self.when_tree[else_frame.block];
        let describe_undriven =
            |is_taken| UndrivenCondition::BlockPath { outer: block.parent, inner: block.then_block.unwrap(), is_taken };
        let driver =
            self.mux_drivers(|_, _| block.condition, then_driver, else_frame.driver, describe_undriven, builder);
        let outer_frame = self.frames[else_frame.outer_frame.unwrap()];
        if outer_frame.block == block.parent {
            DriverFrame { driver, ..outer_frame }
        } else {
            DriverFrame { block: block.parent, driver, then_driver: None, outer_frame: else_frame.outer_frame }
        }
    }

    /// Returns the driver in `outer` of a sink that has `frame` in a descendant block, and `default_driver` elsewhere.
    fn hoist_driver(
        &mut self,
        frame: DriverFrame,
        outer: WhenBlockId,
        default_driver: Driver,
        declaring_block: WhenBlockId,
        builder: &mut RawBuilder,
    ) -> Driver {
        let inner = frame.block;
        if inner == outer {
            return frame.driver;
        }
        let path_length = self.when_tree[inner].depth - self.when_tree[outer].depth;
        let path_start = if path_length > MAX_LOCAL_BLOCKS { declaring_block } else { outer };
        self.mux_drivers(
            |when_tree, builder| when_tree.get_path_condition(path_start, inner, builder),
            frame.driver,
            default_driver,
            |is_taken| UndrivenCondition::BlockPath { outer, inner, is_taken },
            builder,
        )
    }

    /// Returns the driver that selects between `true_driver` and `false_driver`.
    ///
    /// `build_condition` is called only if a mux is needed. If one side is undriven, `describe_undriven` receives the
    /// value of the condition that selects that side.
    fn mux_drivers(
        &mut self,
        build_condition: impl FnOnce(&mut WhenTree, &mut RawBuilder) -> Value,
        true_driver: Driver,
        false_driver: Driver,
        describe_undriven: impl FnOnce(bool) -> UndrivenCondition,
        builder: &mut RawBuilder,
    ) -> Driver {
        match (true_driver, false_driver) {
            _ if true_driver == false_driver => true_driver,
            (Driver::Value(true_value), Driver::Value(false_value)) => {
                // A redundant mux would make the sink depend on the condition, which could create a combinational loop.
                if builder.is_same_value(true_value, false_value, MAX_RESIZE_DEPTH) {
                    return false_driver;
                }
                let condition = build_condition(&mut self.when_tree, builder);
                Driver::Value(builder.build_mux(condition, true_value, false_value))
            }
            (_, Driver::Undriven(next)) => self.prepend_undriven_condition(describe_undriven(false), next),
            (Driver::Undriven(next), _) => self.prepend_undriven_condition(describe_undriven(true), next),
            (Driver::Invalid, other) | (other, Driver::Invalid) => other,
        }
    }

    fn prepend_undriven_condition(
        &mut self,
        condition: UndrivenCondition,
        next: PackedOption<UndrivenConditionId>,
    ) -> Driver {
        Driver::Undriven(self.undriven_conditions.push(UndrivenConditionLink { condition, next }).into())
    }
}
