//! Finds the registers that either hold their value or are written with one constant.
//!
//! Such a register takes that constant as its undefined initial value, whatever its write conditions are. firtool makes
//! the same choice, and Rocket relies on it: the register would otherwise be X after reset.

use rustc_hash::FxHashMap;

use crate::{Module, Node, Value};

/// The leaves of a tree of muxes that selects between at most one register and at most one constant.
#[derive(Clone, Copy)]
struct MuxLeaves {
    register: Option<Value>,
    constant: Option<Value>,
}

impl MuxLeaves {
    /// Returns the leaves of a mux between `self` and `other`, or `None` if it has two registers or two constants.
    fn merge_with(self, other: MuxLeaves) -> Option<MuxLeaves> {
        let merge_leaf = |first: Option<Value>, second: Option<Value>| match (first, second) {
            (Some(first), Some(second)) if first != second => None,
            _ => Some(first.or(second)),
        };
        Some(MuxLeaves {
            register: merge_leaf(self.register, other.register)?,
            constant: merge_leaf(self.constant, other.constant)?,
        })
    }
}

/// Returns the value of each such register in the canonical `module`, paired with the value of its constant.
pub fn find_single_constant_registers(module: &Module) -> Vec<(Value, Value)> {
    if module.registers.is_empty() {
        return Vec::new();
    }
    let mut mux_leaves = FxHashMap::default();
    let get_leaves = |mux_leaves: &FxHashMap<Value, MuxLeaves>, value: Value| match module.nodes[value] {
        Node::Constant(_) | Node::WideConstant(_) => Some(MuxLeaves { register: None, constant: Some(value) }),
        Node::Register(_) => Some(MuxLeaves { register: Some(value), constant: None }),
        Node::Mux(..) => mux_leaves.get(&value).copied(),
        _ => None,
    };
    for (value, &node) in &module.nodes {
        if let Node::Mux(_, true_value, false_value) = node
            && let Some(true_leaves) = get_leaves(&mux_leaves, true_value)
            && let Some(false_leaves) = get_leaves(&mux_leaves, false_value)
            && let Some(leaves) = true_leaves.merge_with(false_leaves)
        {
            mux_leaves.insert(value, leaves);
        }
    }

    let mut constant_registers = Vec::new();
    for register in module.registers.values() {
        let own_leaves =
            MuxLeaves { register: Some(register.value), constant: register.reset.map(|reset| reset.value) };
        if !register.keep
            && let Some(next_leaves) = get_leaves(&mux_leaves, register.next)
            && let Some(constant) = next_leaves.constant
            && next_leaves.merge_with(own_leaves).is_some()
        {
            constant_registers.push((register.value, constant));
        }
    }
    constant_registers
}
