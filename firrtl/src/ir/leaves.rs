//! Views an aggregate type as a sequence of leaves, indexed depth first in declaration order.

use fircone_hw::LayerId;

use super::{RecursiveTypeProperties, Type, TypeData, TypeTable};

/// One leaf of a type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeLeaf {
    /// The leaf's index within the aggregate.
    pub index: u32,
    /// The leaf's type: a ground type, an enumeration, a property or a domain.
    pub ty: Type,
    /// Whether the leaf is below an odd number of flips.
    pub is_flipped: bool,
    /// The layer of the enclosing probe, or `None` if the leaf is not in a probe.
    pub probe_layer: Option<Option<LayerId>>,
}

impl TypeLeaf {
    fn from_type(ty: Type) -> TypeLeaf {
        TypeLeaf { index: 0, ty, is_flipped: false, probe_layer: None }
    }
}

/// One step of an access path from an aggregate to a member.
#[derive(Clone, Copy, Debug)]
pub(crate) enum AccessStep<'a> {
    /// A field, with its name, its index and whether it is flipped.
    Field(&'a str, usize, bool),
    /// An element.
    Element(u32),
}

impl TypeTable {
    /// Calls `visit` on each leaf of `ty`, in order.
    pub(crate) fn visit_leaves(&self, ty: Type, mut visit: impl FnMut(TypeLeaf)) {
        let root = TypeLeaf::from_type(ty);
        if ty.ground_kind().is_some() {
            visit(root)
        } else {
            self.walk_leaves(root, &mut None, &mut |leaf, _| visit(leaf))
        }
    }

    /// Calls `visit` on each leaf of `ty` and its flattened name: `name`, followed by `_field` or `_index` for each
    /// access step. `name_buffer` is scratch space for the names.
    pub(crate) fn visit_named_leaves(
        &self,
        ty: Type,
        name: Option<&str>,
        name_buffer: &mut String,
        mut visit: impl FnMut(TypeLeaf, &str),
    ) {
        if ty.ground_kind().is_some() {
            return visit(TypeLeaf::from_type(ty), name.unwrap_or_default());
        }
        name.unwrap_or_default().clone_into(name_buffer);
        self.walk_leaves(TypeLeaf::from_type(ty), &mut name.map(|_| name_buffer), &mut visit);
    }

    fn walk_leaves(&self, parent: TypeLeaf, name: &mut Option<&mut String>, visit: &mut impl FnMut(TypeLeaf, &str)) {
        let mut visit_member = |member: TypeLeaf, suffix: &str| {
            let length = name.as_ref().map_or(0, |name| name.len());
            if let Some(name) = name {
                name.push('_');
                name.push_str(suffix);
            }
            if member.ty.ground_kind().is_some() {
                visit(member, name.as_ref().map_or("", |name| name));
            } else if self.get_leaf_count(member.ty) > 0 {
                self.walk_leaves(member, name, visit);
            }
            if let Some(name) = name {
                name.truncate(length);
            }
        };
        match self.get_type_data(parent.ty) {
            Some(TypeData::Bundle(fields)) => {
                for (suffix, field) in fields {
                    let is_flipped = parent.is_flipped != field.is_flipped;
                    visit_member(
                        TypeLeaf { index: parent.index + field.first_leaf_index, ty: field.ty, is_flipped, ..parent },
                        suffix,
                    );
                }
            }
            Some(&TypeData::Vector { element, length }) => {
                let stride = self.get_leaf_count(element);
                if stride == 0 {
                    return;
                }
                let mut digits = itoa::Buffer::new();
                for element_index in 0..length {
                    visit_member(
                        TypeLeaf { index: parent.index + element_index * stride, ty: element, ..parent },
                        digits.format(element_index),
                    );
                }
            }
            Some(&TypeData::Probe { target, layer, .. }) => {
                self.walk_leaves(TypeLeaf { ty: target, probe_layer: Some(layer), ..parent }, name, visit)
            }
            _ => visit(parent, name.as_ref().map_or("", |name| name)),
        }
    }

    /// Returns the type of the leaf `index` of `ty`, and its *canonical index*: the index of the leaf that results from
    /// setting every vector index to zero. Leaves with one canonical index share one inferred width.
    pub(crate) fn get_leaf(&self, mut ty: Type, mut index: u32) -> (Type, u32) {
        let mut canonical_index = 0;
        loop {
            match self.get_type_data(ty) {
                Some(TypeData::Bundle(fields)) => {
                    let field = fields[fields.partition_point(|_, field| field.first_leaf_index <= index) - 1];
                    ty = field.ty;
                    index -= field.first_leaf_index;
                    canonical_index += field.first_leaf_index;
                }
                Some(&TypeData::Vector { element, .. }) => {
                    ty = element;
                    index %= self.get_leaf_count(element);
                }
                Some(&TypeData::Probe { target, .. }) => ty = target,
                _ => return (ty, canonical_index),
            }
        }
    }

    /// Returns the index and type of each leaf of `ty`, most significant first. As in a SystemVerilog packed type, the
    /// first field and the last element are the most significant.
    pub(crate) fn get_packed_leaf_order(&self, ty: Type) -> Vec<(u32, Type)> {
        let mut leaves = Vec::new();
        let mut stack = vec![(0, ty)];
        while let Some((first_leaf_index, ty)) = stack.pop() {
            match self.get_type_data(ty) {
                _ if self.get_leaf_count(ty) == 0 => {}
                Some(TypeData::Bundle(fields)) => stack
                    .extend(fields.values().rev().map(|field| (first_leaf_index + field.first_leaf_index, field.ty))),
                Some(&TypeData::Vector { element, length }) => {
                    stack.extend((0..length).map(|element_index| {
                        (first_leaf_index + element_index * self.get_leaf_count(element), element)
                    }));
                }
                _ => leaves.push((first_leaf_index, ty)),
            }
        }
        leaves
    }

    /// Returns `true` if the leaf `index` of `aggregate`, or any type that contains that leaf, is `const`.
    pub(crate) fn is_const_leaf(&self, aggregate: Type, index: u32) -> bool {
        let has_const_step =
            || self.get_access_steps(aggregate, index, None).iter().any(|(_, member_type)| member_type.is_const());
        aggregate.is_const()
            || (self.get_recursive_properties(aggregate).has_any(RecursiveTypeProperties::CONST) && has_const_step())
    }

    /// Returns `true` if the leaf `index` of `aggregate` is below an odd number of flips.
    pub(crate) fn is_flipped_leaf(&self, aggregate: Type, index: u32) -> bool {
        let steps = self.get_access_steps(aggregate, index, None);
        steps.iter().filter(|(step, _)| matches!(step, AccessStep::Field(_, _, true))).count() % 2 == 1
    }

    /// Returns the access path from `aggregate` to the member of type `member_type` that starts at the leaf `index`, or to
    /// that leaf if `member_type` is `None`.
    pub(crate) fn get_access_steps(
        &self,
        aggregate: Type,
        index: u32,
        member_type: Option<Type>,
    ) -> Vec<(AccessStep<'_>, Type)> {
        let mut steps = Vec::new();
        self.find_access_steps(
            aggregate,
            index,
            member_type.map(|member_type| self.strip_probe(member_type)),
            &mut steps,
        );
        steps
    }

    /// Returns the target type of a probe, or else `ty`, without its `const` qualifier.
    fn strip_probe(&self, ty: Type) -> Type {
        if let Some(&TypeData::Probe { target, .. }) = self.get_type_data(ty) { target } else { ty }.with_const(false)
    }

    /// Appends the access path to `steps`, and returns `true` if there is one. The search backtracks, because an empty
    /// aggregate has the same leaf index as the member that follows it.
    fn find_access_steps<'a>(
        &'a self,
        aggregate: Type,
        index: u32,
        member_type: Option<Type>,
        steps: &mut Vec<(AccessStep<'a>, Type)>,
    ) -> bool {
        let aggregate = self.strip_probe(aggregate);
        if index == 0 && Some(aggregate) == member_type {
            return true;
        }
        let mut try_step = |step, ty, first_leaf_index| {
            steps.push((step, ty));
            let is_found = self.find_access_steps(ty, index - first_leaf_index, member_type, steps);
            if !is_found {
                steps.pop();
            }
            is_found
        };
        match self.get_type_data(aggregate) {
            Some(TypeData::Bundle(fields)) => {
                let preceding_fields =
                    fields[..fields.partition_point(|_, field| field.first_leaf_index <= index)].iter().enumerate();
                let mut candidates = preceding_fields
                    .rev()
                    .take_while(|(_, (_, field))| field.first_leaf_index + self.get_leaf_count(field.ty) >= index);
                candidates.any(|(field_index, (name, field))| {
                    try_step(AccessStep::Field(name, field_index, field.is_flipped), field.ty, field.first_leaf_index)
                })
            }
            Some(&TypeData::Vector { element, length }) if length > 0 => {
                let stride = self.get_leaf_count(element);
                let element_index = index.checked_div(stride).unwrap_or(0).min(length - 1);
                try_step(AccessStep::Element(element_index), element, element_index * stride)
                    || (element_index > 0
                        && try_step(AccessStep::Element(element_index - 1), element, (element_index - 1) * stride))
            }
            Some(TypeData::Vector { .. }) => false,
            _ => index == 0 && member_type.is_none(),
        }
    }

    /// Returns `ty` with all flips removed.
    pub(crate) fn get_passive_type(&self, ty: Type) -> Type {
        if self.get_recursive_properties(ty).has_any(RecursiveTypeProperties::FLIP) {
            self.rebuild_type(ty, 0, false, &|leaf, _| leaf)
        } else {
            ty
        }
    }

    /// Returns the type of a write mask for `ty`: the same shape, with a `UInt<1>` for each leaf.
    pub(crate) fn get_mask_type(&self, ty: Type) -> Type {
        self.rebuild_type(ty, 0, false, &|_, _| Type::BIT).with_const(false)
    }

    /// Returns `ty` with each leaf type replaced by `map_leaf(leaf_type, canonical_index)`. See [`TypeTable::get_leaf`].
    pub(crate) fn map_leaves(&self, ty: Type, map_leaf: &dyn Fn(Type, u32) -> Type) -> Type {
        self.rebuild_type(ty, 0, true, map_leaf)
    }

    fn rebuild_type(
        &self,
        ty: Type,
        first_leaf_index: u32,
        keep_flips: bool,
        map_leaf: &dyn Fn(Type, u32) -> Type,
    ) -> Type {
        let rebuilt = match self.get_type_data(ty) {
            Some(TypeData::Bundle(fields)) => {
                let fields = fields.iter().map(|(name, field)| {
                    (
                        &**name,
                        keep_flips && field.is_flipped,
                        self.rebuild_type(field.ty, first_leaf_index + field.first_leaf_index, keep_flips, map_leaf),
                    )
                });
                self.intern_bundle(&fields.collect::<Vec<_>>())
            }
            Some(&TypeData::Vector { element, length }) => {
                self.intern_vector(self.rebuild_type(element, first_leaf_index, keep_flips, map_leaf), length)
            }
            Some(&TypeData::Probe { target, is_forceable, layer }) => self.intern_probe(
                self.rebuild_type(target, first_leaf_index, keep_flips, map_leaf),
                is_forceable,
                layer,
            ),
            _ => return map_leaf(ty, first_leaf_index),
        };
        rebuilt.expect("a type with the shape of an interned type is within the limits").with_const(ty.is_const())
    }
}
