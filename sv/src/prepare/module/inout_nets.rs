//! Merges attached inout nets by giving them one name, which is portable. Only attached ports need an alias.

use cranelift_entity::EntityRef;
use fircone_hw::{Module, Node, StatementKind, Value};
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::ModuleNames;

/// Groups the attached nets of `module` by union-find, and sets their names, `names.nets` and `names.shorted_ports`.
pub fn merge_attached_nets(module: &Module, names: &mut ModuleNames) {
    names.nets =
        module.nodes.iter().filter(|(_, node)| matches!(node, Node::InOutNet(_))).map(|(net, _)| net).collect();
    let attaches = || {
        module
            .statements
            .iter()
            .filter(|statement| statement.kind == StatementKind::Attach)
            .map(|statement| &statement.arguments)
    };
    if attaches().next().is_none() {
        return;
    }
    let mut sets = UnionFind::<usize>::new(module.nodes.len());
    for pair in attaches().flat_map(|members| members.windows(2)) {
        sets.union(pair[0].index(), pair[1].index());
    }
    let mut members: Vec<Value> = attaches().flatten().chain(&names.nets).copied().collect();
    members.sort();
    members.dedup();
    let mut groups: IndexMap<usize, Vec<Value>> = IndexMap::new();
    for member in members {
        groups.entry(sets.find_mut(member.index())).or_default().push(member);
    }

    names.nets.clear();
    for group in groups.into_values() {
        let (mut ports, nets): (Vec<Value>, Vec<Value>) =
            group.into_iter().partition(|&member| matches!(module.nodes[member], Node::Input(_)));
        ports.sort_by_key(|port| names.values[port.index()].index());
        let representative = ports.first().copied().unwrap_or_else(|| nets[0]);
        for net in nets {
            names.values[net.index()] = names.values[representative.index()];
        }
        match ports.len() {
            0 => names.nets.push(representative),
            1 => {}
            _ => names.shorted_ports.push(ports),
        }
    }
}
