//! The table that interns compound types and caches their sizes. Threads share it without locking on reads.

use std::hash::{Hash, Hasher};
use std::sync::{Mutex, OnceLock};

use fircone_hw::{LayerId, get_index_width};
use hashbrown::HashTable;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use super::types::{
    BundleField, COMPOUND_BIT, EnumVariant, FieldDeclaration, GroundKind, MAX_LEAF_COUNT, MAX_TYPE_DEPTH,
    MAX_TYPE_MEMBERS, PropertyType, RecursiveTypeProperties, Type, TypeData, TypeError, UNINFERRED_BIT,
};

struct TypeTableEntry {
    data: TypeData,
    leaf_count: u32,
    depth: u32,
    properties: RecursiveTypeProperties,
    /// The number of fields and variants at any depth. See [`MAX_TYPE_MEMBERS`].
    member_count: u32,
    packed_width: u64,
    enum_layout: Option<Box<EnumLayout>>,
    /// The cached result of [`TypeTable::get_field_offsets`].
    field_offsets: OnceLock<Box<[u64]>>,
}

/// The properties of an enumeration that depend on all of its variants.
struct EnumLayout {
    tag_width: u32,
    variant_indices: FxHashMap<Box<str>, u32>,
}

impl EnumLayout {
    fn new(variants: &[EnumVariant]) -> EnumLayout {
        let tag_count = variants.iter().map(|variant| variant.tag.saturating_add(1)).max().unwrap_or(0);
        let variant_indices = variants.iter().map(|variant| variant.name.clone()).zip(0..).collect();
        EnumLayout { tag_width: get_index_width(tag_count), variant_indices }
    }
}

/// The compound types of one circuit.
#[derive(Default)]
pub(crate) struct TypeTable {
    entries: boxcar::Vec<TypeTableEntry>,
    /// The interning table, sharded by hash to reduce lock contention.
    shards: [Mutex<HashTable<(u64, Type)>>; 32],
}

impl TypeTable {
    fn get_entry(&self, ty: Type) -> Option<&TypeTableEntry> {
        if ty.0 & COMPOUND_BIT == 0 { None } else { self.entries.get((ty.0 & (UNINFERRED_BIT - 1)) as usize) }
    }

    /// Returns the structure of `ty`, or `None` for a ground type.
    pub(crate) fn get_type_data(&self, ty: Type) -> Option<&TypeData> {
        self.get_entry(ty).map(|entry| &entry.data)
    }

    /// Returns the number of leaves in `ty`.
    pub(crate) fn get_leaf_count(&self, ty: Type) -> u32 {
        self.get_entry(ty).map_or(1, |entry| entry.leaf_count)
    }

    /// Returns the properties of `ty` and of its members at any depth.
    pub(crate) fn get_recursive_properties(&self, ty: Type) -> RecursiveTypeProperties {
        let properties = match (self.get_entry(ty), ty.ground_kind()) {
            (Some(entry), _) => entry.properties,
            (None, Some(GroundKind::Reset)) => {
                RecursiveTypeProperties::ALIGNED_LEAF | RecursiveTypeProperties::UNINFERRED_RESET
            }
            (None, kind) => {
                let leaf_properties = if kind == Some(GroundKind::Analog) {
                    RecursiveTypeProperties::ANALOG
                } else {
                    RecursiveTypeProperties::ALIGNED_LEAF
                };
                if ty.has_uninferred() {
                    leaf_properties | RecursiveTypeProperties::UNINFERRED_WIDTH
                } else {
                    leaf_properties
                }
            }
        };
        if ty.is_const() { properties | RecursiveTypeProperties::CONST } else { properties }
    }

    /// Returns the fields of `ty`, if it is a bundle.
    pub(crate) fn get_fields(&self, ty: Type) -> Option<&IndexMap<Box<str>, BundleField, FxBuildHasher>> {
        if let Some(TypeData::Bundle(fields)) = self.get_type_data(ty) { Some(fields) } else { None }
    }

    /// Returns the variants of `ty`, if it is an enumeration.
    pub(crate) fn get_variants(&self, ty: Type) -> Option<&[EnumVariant]> {
        if let Some(TypeData::Enum(variants)) = self.get_type_data(ty) { Some(variants) } else { None }
    }

    /// Returns the index of the variant called `name`, if `ty` is an enumeration that has one.
    pub(crate) fn find_variant(&self, ty: Type, name: &str) -> Option<u32> {
        self.get_entry(ty)?.enum_layout.as_ref()?.variant_indices.get(name).copied()
    }

    /// Returns the width of the tag of `ty`, if it is an enumeration.
    pub(crate) fn tag_width(&self, ty: Type) -> Option<u32> {
        Some(self.get_entry(ty)?.enum_layout.as_ref()?.tag_width)
    }

    /// Returns the number of bits in `ty` when it is packed. An uninferred width counts as zero.
    pub(crate) fn packed_width(&self, ty: Type) -> u64 {
        self.get_entry(ty).map_or(ty.width().unwrap_or(0).into(), |entry| entry.packed_width)
    }

    /// Returns the number of CIRCT field ids that `ty` occupies: one for itself, and one for each part at any depth.
    pub(crate) fn count_field_ids(&self, ty: Type) -> u64 {
        let part_count = match self.get_type_data(ty) {
            Some(TypeData::Bundle(fields)) => self.get_field_offsets(ty)[fields.len()],
            Some(&TypeData::Vector { element, length }) => self.count_field_ids(element).saturating_mul(length.into()),
            _ => 0,
        };
        part_count.saturating_add(1)
    }

    /// Returns, for each field of `bundle` and for its end, the number of field ids that the earlier fields occupy.
    pub(crate) fn get_field_offsets(&self, bundle: Type) -> &[u64] {
        let Some((entry, fields)) = self.get_entry(bundle).zip(self.get_fields(bundle)) else { return &[] };
        entry.field_offsets.get_or_init(|| {
            let mut offsets = vec![0u64];
            for (index, field) in fields.values().enumerate() {
                offsets.push(offsets[index].saturating_add(self.count_field_ids(field.ty)));
            }
            offsets.into()
        })
    }

    /// Returns the target type, the forceability and the layer of `ty`, if it is a probe.
    pub(crate) fn as_probe(&self, ty: Type) -> Option<(Type, bool, Option<LayerId>)> {
        match self.get_type_data(ty) {
            Some(&TypeData::Probe { target, is_forceable, layer }) => Some((target, is_forceable, layer)),
            _ => None,
        }
    }

    /// Returns the property type of `ty`, if it is a property.
    pub(crate) fn as_property(&self, ty: Type) -> Option<PropertyType> {
        if let Some(&TypeData::Property(property)) = self.get_type_data(ty) { Some(property) } else { None }
    }

    /// Returns `true` if any property or domain type has been interned.
    pub(crate) fn has_properties(&self) -> bool {
        self.entries.iter().any(|(_, entry)| entry.properties.has_any(RecursiveTypeProperties::PROPERTY))
    }

    /// Returns every interned type, each after the types of its members.
    pub(crate) fn iter_compound_types(&self) -> impl Iterator<Item = Type> {
        self.entries.iter().map(|(index, entry)| make_compound_type(index, entry.properties))
    }

    /// Interns the bundle type with `fields`.
    pub(crate) fn intern_bundle(&self, fields: &[FieldDeclaration<'_>]) -> Result<Type, TypeError> {
        let is_match = |data: &TypeData| match data {
            TypeData::Bundle(existing) => {
                existing.iter().map(|(name, field)| (&**name, field.is_flipped, field.ty)).eq(fields.iter().copied())
            }
            _ => false,
        };
        self.intern_entry(fields, is_match, || {
            let mut table = IndexMap::with_capacity_and_hasher(fields.len(), FxBuildHasher);
            let mut leaf_count = 0u32;
            let mut depth = 0;
            let mut properties = RecursiveTypeProperties::empty();
            for (index, &(name, is_flipped, ty)) in fields.iter().enumerate() {
                let field = BundleField { ty, is_flipped, first_leaf_index: leaf_count };
                if table.insert(name.into(), field).is_some() {
                    return Err(TypeError::DuplicateField(index));
                }
                leaf_count = leaf_count.saturating_add(self.get_leaf_count(ty));
                depth = depth.max(self.get_depth(ty));
                let field_properties = self.get_recursive_properties(ty);
                properties |= if is_flipped { field_properties.to_flipped() } else { field_properties };
            }
            Ok(self.build_entry(TypeData::Bundle(table), leaf_count, depth, properties))
        })
    }

    /// Interns the vector type `element[length]`.
    pub(crate) fn intern_vector(&self, element: Type, length: u32) -> Result<Type, TypeError> {
        let leaf_count = self.get_leaf_count(element).saturating_mul(length);
        if length > MAX_LEAF_COUNT {
            return Err(TypeError::TooManyLeaves);
        }
        self.intern_type_data(
            (element, length),
            TypeData::Vector { element, length },
            element,
            leaf_count,
            self.get_recursive_properties(element),
        )
    }

    /// Interns the enumeration type with `variants`.
    pub(crate) fn intern_enum(&self, variants: Vec<EnumVariant>) -> Result<Type, TypeError> {
        let deepest =
            variants.iter().map(|variant| variant.ty).max_by_key(|&ty| self.get_depth(ty)).unwrap_or(Type::BIT);
        self.intern_type_data(
            variants.clone(),
            TypeData::Enum(variants),
            deepest,
            1,
            RecursiveTypeProperties::ALIGNED_LEAF,
        )
    }

    /// Interns the type of a probe of `target`.
    pub(crate) fn intern_probe(
        &self,
        target: Type,
        is_forceable: bool,
        layer: Option<LayerId>,
    ) -> Result<Type, TypeError> {
        let properties = self.get_recursive_properties(target) | RecursiveTypeProperties::PROBE;
        self.intern_type_data(
            (target, is_forceable, layer),
            TypeData::Probe { target, is_forceable, layer },
            target,
            self.get_leaf_count(target),
            properties,
        )
    }

    /// Interns the type of `property`.
    pub(crate) fn intern_property(&self, property: PropertyType) -> Result<Type, TypeError> {
        let deepest_member = if let PropertyType::List(element) = property { element } else { Type::BIT };
        self.intern_type_data(
            property,
            TypeData::Property(property),
            deepest_member,
            1,
            RecursiveTypeProperties::PROPERTY | RecursiveTypeProperties::ALIGNED_LEAF,
        )
    }

    /// Interns the type of the domains of `kind`.
    pub(crate) fn intern_domain(&self, kind: &str) -> Result<Type, TypeError> {
        self.intern_type_data(
            kind,
            TypeData::Domain(kind.into()),
            Type::BIT,
            1,
            RecursiveTypeProperties::PROPERTY | RecursiveTypeProperties::ALIGNED_LEAF,
        )
    }

    fn get_depth(&self, ty: Type) -> u32 {
        self.get_entry(ty).map_or(0, |entry| entry.depth + 1)
    }

    fn member_count(&self, ty: Type) -> u32 {
        self.get_entry(ty).map_or(0, |entry| entry.member_count)
    }

    /// Builds the entry for `data`, and computes its sizes from those of its direct members.
    fn build_entry(
        &self,
        data: TypeData,
        leaf_count: u32,
        depth: u32,
        properties: RecursiveTypeProperties,
    ) -> TypeTableEntry {
        let mut member_count = 0u32;
        let mut packed_width = 0u64;
        let mut enum_layout = None;
        match &data {
            TypeData::Bundle(fields) => {
                for field in fields.values() {
                    member_count = member_count.saturating_add(1 + self.member_count(field.ty));
                    packed_width = packed_width.saturating_add(self.packed_width(field.ty));
                }
            }
            TypeData::Enum(variants) => {
                for variant in variants {
                    member_count = member_count.saturating_add(1 + self.member_count(variant.ty));
                    packed_width = packed_width.max(self.packed_width(variant.ty));
                }
                let layout = enum_layout.insert(Box::new(EnumLayout::new(variants)));
                packed_width = packed_width.saturating_add(layout.tag_width.into());
            }
            &TypeData::Vector { element, length } => {
                member_count = self.member_count(element);
                packed_width = self.packed_width(element).saturating_mul(length.into());
            }
            &TypeData::Probe { target, .. } => member_count = self.member_count(target),
            TypeData::Property(_) | TypeData::Domain(_) => {}
        }
        TypeTableEntry {
            data,
            leaf_count,
            depth,
            properties,
            member_count,
            packed_width,
            enum_layout,
            field_offsets: OnceLock::new(),
        }
    }

    fn intern_type_data(
        &self,
        key: impl Hash,
        data: TypeData,
        deepest_member: Type,
        leaf_count: u32,
        properties: RecursiveTypeProperties,
    ) -> Result<Type, TypeError> {
        let create_entry =
            || Ok(self.build_entry(data.clone(), leaf_count, self.get_depth(deepest_member), properties));
        self.intern_entry(key, |existing| *existing == data, create_entry)
    }

    /// Returns the type that hashes as `key` and satisfies `is_match`, calling `create_entry` if there is none yet.
    fn intern_entry(
        &self,
        key: impl Hash,
        is_match: impl Fn(&TypeData) -> bool,
        create_entry: impl FnOnce() -> Result<TypeTableEntry, TypeError>,
    ) -> Result<Type, TypeError> {
        let mut hasher = FxHasher::default();
        key.hash(&mut hasher);
        let hash = hasher.finish();
        let shard = &self.shards[(hash >> 32) as usize % self.shards.len()];
        let mut table = shard.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(&(_, ty)) =
            table.find(hash, |&(entry_hash, ty)| entry_hash == hash && self.get_type_data(ty).is_some_and(&is_match))
        {
            return Ok(ty);
        }
        let entry = create_entry()?;
        if entry.leaf_count > MAX_LEAF_COUNT {
            return Err(TypeError::TooManyLeaves);
        }
        if entry.member_count > MAX_TYPE_MEMBERS {
            return Err(TypeError::TooManyMembers);
        }
        if entry.depth >= MAX_TYPE_DEPTH {
            return Err(TypeError::TooDeep);
        }
        let properties = entry.properties;
        let ty = make_compound_type(self.entries.push(entry), properties);
        table.insert_unique(hash, (hash, ty), |&(hash, _)| hash);
        Ok(ty)
    }
}

/// Returns the id of the type at `index` in the table, which has `properties`.
fn make_compound_type(index: usize, properties: RecursiveTypeProperties) -> Type {
    let uninferred = RecursiveTypeProperties::UNINFERRED_WIDTH | RecursiveTypeProperties::UNINFERRED_RESET;
    let uninferred_bit = if properties.intersects(uninferred) { UNINFERRED_BIT } else { 0 };
    Type(COMPOUND_BIT | uninferred_bit | index as u32)
}
