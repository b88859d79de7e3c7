//! Names the wires and lookup arrays that have no source name.
//!
//! A temporary is named after the signal that it derives from and its operation, such as `_count_add`, so its name is
//! independent of its users and of its position in the module.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use fircone_hw::{ICmpPredicate, Module, Node, StringId, Value};

use super::NameLegalizer;
use crate::namespace::{Namespace, hash_str, hash_u64, strip_indices};
use crate::prepare::module::WireDeclaration;
use crate::prepare::module::wire_spilling::EmissionKind;

/// The number of expression levels that determine the suffix of a colliding name.
const HASH_DEPTH: u32 = 3;

impl NameLegalizer<'_> {
    pub(super) fn name_temporaries(&mut self) {
        let module = self.module;
        let prepared = self.prepared;
        let sources = self.find_name_sources();
        for &(_, declaration) in &prepared.declarations {
            match declaration {
                WireDeclaration::Wire(value) => {
                    if self.names.values[value.index()].is_empty() {
                        self.names.values[value.index()] =
                            self.name_temporary(value, &sources, get_name_suffix(module.nodes[value]));
                    }
                    if let Node::LtlPast(..) = module.nodes[value] {
                        let history = self.allocate_suffixed_name(self.names.values[value.index()], "history");
                        self.names.past_registers.insert(value, history);
                    }
                }
                WireDeclaration::LookupArray(index) => {
                    self.names.lookup_arrays[index] =
                        self.name_temporary(prepared.spilling.lookup_arrays[index].first_user, &sources, "table");
                    if prepared.spilling.lookup_arrays[index].is_case && self.design.options.lowering.no_always_comb {
                        let function = self.allocate_suffixed_name(self.names.lookup_arrays[index], "lookup");
                        self.names.lookup_functions.insert(index, function);
                    }
                }
                WireDeclaration::KeptIndex(value) => {
                    let name = self.name_temporary(value, &sources, "index");
                    self.names.kept_indices.insert(value, name);
                }
            }
        }
    }

    fn name_temporary(&mut self, value: Value, sources: &[PackedOption<Value>], suffix: &str) -> StringId {
        let module = self.module;
        let stem = sources[value.index()].expand().map_or("", |source| match module.get_origin(source).name {
            _ if matches!(module.nodes[source], Node::InstanceProbe(..)) => "probe",
            source_name
                if source_name.is_empty() || self.prepared.get_emission_kind(source) == EmissionKind::Declared =>
            {
                &self.namespace[self.names.values[source.index()]]
            }
            source_name => &module.texts[source_name],
        });
        self.name_buffer.clear();
        self.name_buffer.push('_');
        match module.nodes[value] {
            Node::ArrayGet(..) => self.name_buffer.push_str(&strip_indices(stem.trim_start_matches('_'))),
            _ => self.name_buffer.push_str(stem.trim_start_matches('_')),
        }
        self.name_buffer.extend([if stem.is_empty() { "" } else { "_" }, suffix]);
        let values = &self.names.values;
        self.namespace.allocate_hashed_name(&mut self.name_buffer, |namespace| {
            hash_expression(module, namespace, values, value, HASH_DEPTH)
        })
    }

    /// Returns, for each value, the nearest value with a source name that it derives from. The last operand wins.
    fn find_name_sources(&self) -> Vec<PackedOption<Value>> {
        let module = self.module;
        let mut sources: Vec<PackedOption<Value>> = Vec::with_capacity(module.nodes.len());
        for (value, node) in module.nodes.iter() {
            let mut source = None;
            let mut visit_operand = |operand: Value| source = sources[operand.index()].expand().or(source);
            match *node {
                Node::Constant(_) => {}
                Node::ArrayGet(index, elements) => {
                    visit_operand(index);
                    for &element in module.get_list(elements) {
                        visit_operand(element);
                    }
                }
                _ if self.prepared.get_emission_kind(value) == EmissionKind::Declared
                    || !module.get_origin(value).name.is_empty() =>
                {
                    source = Some(value);
                }
                Node::ShiftLeft(operand, amount) | Node::ShiftRight(operand, amount) => {
                    visit_operand(amount);
                    visit_operand(operand);
                }
                _ => module.visit_operands(value, visit_operand),
            }
            sources.push(source.into());
        }
        sources
    }
}

/// Returns a digest of the top `depth` levels of the expression for `value`, independent of node numbering.
fn hash_expression(module: &Module, namespace: &Namespace, names: &[StringId], value: Value, depth: u32) -> u64 {
    let node = module.nodes[value];
    let mut digest = hash_str(module.width(value).into(), get_name_suffix(node));
    match node {
        Node::Constant(number) => return hash_u64(digest, number),
        _ if !names[value.index()].is_empty() => return hash_str(0, &namespace[names[value.index()]]),
        Node::Extract(source, low) => {
            return hash_u64(hash_expression(module, namespace, names, source, 0), hash_u64(digest, low.into()));
        }
        _ if depth == 0 => {}
        // The order of commutative operands may depend on their numbering.
        Node::And(lhs, rhs) | Node::Or(lhs, rhs) | Node::Xor(lhs, rhs) | Node::Add(lhs, rhs) => {
            let [lhs, rhs] = [lhs, rhs].map(|operand| hash_expression(module, namespace, names, operand, depth - 1));
            digest = hash_u64(digest, lhs.wrapping_add(rhs));
        }
        _ => module.visit_operands(value, |operand| {
            digest = hash_u64(digest, hash_expression(module, namespace, names, operand, depth - 1))
        }),
    }
    digest
}

/// Returns the suffix that describes the operation of `node` in the name of a temporary.
fn get_name_suffix(node: Node) -> &'static str {
    match node {
        Node::Constant(_) | Node::WideConstant(_) => "constant",
        Node::Add(..) => "add",
        Node::Sub(..) => "sub",
        Node::Mul(..) => "mul",
        Node::Div(..) | Node::SignedDiv(..) => "div",
        Node::Rem(..) | Node::SignedRem(..) => "rem",
        Node::And(..) => "and",
        Node::Or(..) => "or",
        Node::Xor(..) | Node::Parity(_) => "xor",
        Node::Not(_) => "not",
        Node::ShiftLeft(..) => "shl",
        Node::ShiftRight(..) | Node::SignedShiftRight(..) => "shr",
        Node::Compare(_, _, ICmpPredicate::Equal) => "eq",
        Node::Compare(_, _, ICmpPredicate::NotEqual) => "ne",
        Node::Compare(..) => "cmp",
        Node::Mux(..) => "mux",
        Node::ArrayGet(..) => "sel",
        Node::Extract(..) => "bits",
        Node::Concat(_) | Node::Replicate(_) => "cat",
        Node::LtlPast(..) => "past",
        _ if node.is_temporal() => "temporal",
        _ => "value",
    }
}
