//! Hashing and comparison of module bodies, ignoring the names of bundle fields.
//!
//! Operations address fields by leaf index, so field names do not affect behavior. The type of an instance is the bundle
//! of its ports, so port names are ignored too. As in firtool, names inside a vector's element type remain significant.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::ir::{Memory, ModuleBody, Op, Type, TypeTable};

/// Maps each bundle type to one representative of the bundles that differ from it only in field names.
pub(super) struct StructuralTypes(FxHashMap<Type, Type>);

impl StructuralTypes {
    pub fn new(types: &TypeTable) -> StructuralTypes {
        let mut structural_types = StructuralTypes(FxHashMap::default());
        let mut representatives: FxHashMap<Vec<(bool, Type)>, Type> = FxHashMap::default();
        for ty in types.iter_compound_types() {
            let Some(fields) = types.get_fields(ty) else { continue };
            let structure = fields.values().map(|field| (field.is_flipped, structural_types.normalize_type(field.ty)));
            let representative = *representatives.entry(structure.collect()).or_insert(ty);
            if representative != ty {
                structural_types.0.insert(ty, representative);
            }
        }
        structural_types
    }

    /// Hashes `body` into `hasher`, without its instance targets.
    pub fn hash_body(&self, body: &ModuleBody, hasher: &mut impl Hasher) {
        for op in self.iter_ops(body) {
            op.hash(hasher);
        }
        for memory in self.iter_memories(body) {
            memory.hash(hasher);
        }
        get_untyped_tables(body).hash(hasher);
    }

    /// Returns `true` if `lhs` and `rhs` differ at most in field names.
    pub fn are_bodies_equivalent(&self, lhs: &ModuleBody, rhs: &ModuleBody) -> bool {
        lhs.instances == rhs.instances
            && self.iter_ops(lhs).eq(self.iter_ops(rhs))
            && self.iter_memories(lhs).eq(self.iter_memories(rhs))
            && get_untyped_tables(lhs) == get_untyped_tables(rhs)
    }

    fn normalize_type(&self, ty: Type) -> Type {
        if ty.ground_kind().is_some() {
            return ty;
        }
        self.0.get(&ty.with_const(false)).map_or(ty, |representative| representative.with_const(ty.is_const()))
    }

    fn iter_ops(&self, body: &ModuleBody) -> impl Iterator<Item = Op> {
        body.ops.values().map(|&op| Op { ty: self.normalize_type(op.ty), ..op })
    }

    fn iter_memories(&self, body: &ModuleBody) -> impl Iterator<Item = Memory> {
        body.memories
            .iter()
            .map(|memory| Memory { element_type: self.normalize_type(memory.element_type), ..memory.clone() })
    }
}

/// Returns the side tables of `body` that hold neither types nor instance targets.
fn get_untyped_tables(body: &ModuleBody) -> impl Hash + Eq {
    let ModuleBody {
        ops: _,
        instances: _,
        memories: _,
        wide_literals,
        memory_ports,
        commands,
        intrinsics,
        format_strings,
        rwprobe_targets,
    } = body;
    (wide_literals, memory_ports, commands, intrinsics, format_strings, rwprobe_targets)
}
