//! The tree of `when` and `else` blocks, with memoized path conditions from a block to its descendants.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use fircone_hw::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::raw_builder::RawBuilder;
use crate::ir::OpId;

/// The id of a block. Blocks are numbered in pre-order, so an ancestor has a lower id than its descendants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct WhenBlockId(u32);
entity_impl!(WhenBlockId);

/// The module's body.
pub(super) const ROOT_BLOCK: WhenBlockId = WhenBlockId(0);

#[derive(Clone, Copy)]
pub(super) struct WhenBlock {
    pub(super) parent: WhenBlockId,
    pub(super) depth: u32,
    /// The condition of the `when`. An `else` block is entered when it is zero.
    pub(super) condition: Value,
    /// The `when` or `match` arm that `condition` comes from.
    pub(super) region_op: OpId,
    /// The corresponding `when` block, if this is an `else` block.
    pub(super) then_block: PackedOption<WhenBlockId>,
    is_open: bool,
}

impl WhenBlock {
    fn new(parent: WhenBlockId, depth: u32, condition: Value, region_op: OpId) -> WhenBlock {
        WhenBlock { parent, depth, condition, region_op, then_block: None.into(), is_open: true }
    }
}

pub(super) struct WhenTree {
    blocks: PrimaryMap<WhenBlockId, WhenBlock>,
    /// The path from the root to the current block.
    open_blocks: Vec<WhenBlockId>,
    /// The path conditions built so far, keyed by ancestor and descendant.
    path_conditions: FxHashMap<(WhenBlockId, WhenBlockId), Value>,
}

impl std::ops::Index<WhenBlockId> for WhenTree {
    type Output = WhenBlock;

    fn index(&self, block: WhenBlockId) -> &WhenBlock {
        &self.blocks[block]
    }
}

impl WhenTree {
    pub(super) fn new(builder: &mut RawBuilder) -> WhenTree {
        let root = WhenBlock::new(ROOT_BLOCK, 0, builder.build_true(), OpId::from_u32(0));
        WhenTree {
            blocks: [root].into_iter().collect(),
            open_blocks: vec![ROOT_BLOCK],
            path_conditions: FxHashMap::default(),
        }
    }

    pub(super) fn get_current_block(&self) -> WhenBlockId {
        self.open_blocks[self.open_blocks.len() - 1]
    }

    pub(super) fn is_open(&self, block: WhenBlockId) -> bool {
        self.blocks[block].is_open
    }

    pub(super) fn begin_when(&mut self, condition: Value, region_op: OpId) {
        let block = WhenBlock::new(self.get_current_block(), self.open_blocks.len() as u32, condition, region_op);
        self.open_blocks.push(self.blocks.push(block));
    }

    /// Closes the current block, and opens its `else` block.
    pub(super) fn begin_else(&mut self) {
        let then_block = self.get_current_block();
        let else_block = WhenBlock { then_block: then_block.into(), ..self.blocks[then_block] };
        self.end_block();
        self.open_blocks.push(self.blocks.push(else_block));
    }

    pub(super) fn end_block(&mut self) {
        let block = self.open_blocks.pop().expect("a block is open");
        self.blocks[block].is_open = false;
    }

    /// Returns the innermost open ancestor of `closed_block`, and that ancestor's open `else` child if `closed_block`
    /// lies in the corresponding `when` block.
    pub(super) fn find_open_ancestor(&self, closed_block: WhenBlockId) -> (WhenBlockId, Option<WhenBlockId>) {
        let ancestor_count = self.open_blocks.partition_point(|&open_block| open_block < closed_block);
        let open_else = self.open_blocks.get(ancestor_count).copied().filter(|&child| {
            self.blocks[child].then_block.expand().is_some_and(|then_block| then_block <= closed_block)
        });
        (self.open_blocks[ancestor_count - 1], open_else)
    }

    /// Iterates over `inner` and its ancestors, up to but excluding `outer`.
    pub(super) fn iter_blocks_between(
        &self,
        outer: WhenBlockId,
        inner: WhenBlockId,
    ) -> impl Iterator<Item = WhenBlockId> {
        std::iter::successors(Some(inner), |&block| Some(self.blocks[block].parent))
            .take_while(move |&block| block > outer)
    }

    /// Returns the condition that the current block is reached and that `enable`, if given, is one.
    pub(super) fn build_enable(&mut self, enable: Option<Value>, builder: &mut RawBuilder) -> Value {
        let is_reached = self.get_path_condition(ROOT_BLOCK, self.get_current_block(), builder);
        enable.map_or(is_reached, |enable| builder.build_and(is_reached, enable))
    }

    /// Returns the condition that `inner` is reached, given that `outer` is reached.
    pub(super) fn get_path_condition(
        &mut self,
        outer: WhenBlockId,
        inner: WhenBlockId,
        builder: &mut RawBuilder,
    ) -> Value {
        let block = self.blocks[inner];
        if block.parent == outer && inner != ROOT_BLOCK && block.then_block.is_none() {
            return block.condition;
        }
        match self.path_conditions.get(&(outer, inner)) {
            Some(&condition) => condition,
            None => self.build_path_condition(outer, inner, builder),
        }
    }

    /// Extends the longest memoized prefix of the path from `outer` to `inner`, and memoizes each new prefix.
    fn build_path_condition(&mut self, outer: WhenBlockId, inner: WhenBlockId, builder: &mut RawBuilder) -> Value {
        let mut uncached_blocks = SmallVec::<[WhenBlockId; 8]>::new();
        let mut path_condition = self.blocks[ROOT_BLOCK].condition;
        for block in self.iter_blocks_between(outer, inner) {
            if let Some(&cached) = self.path_conditions.get(&(outer, block)) {
                path_condition = cached;
                break;
            }
            uncached_blocks.push(block);
        }
        for block in uncached_blocks.into_iter().rev() {
            let WhenBlock { condition, then_block, .. } = self.blocks[block];
            let is_entered = if then_block.is_some() { builder.build_not(condition) } else { condition };
            path_condition = builder.build_and(path_condition, is_entered);
            self.path_conditions.insert((outer, block), path_condition);
        }
        path_condition
    }
}
