//! The types of a random circuit.

use std::rc::Rc;

use super::get_field_name;

/// Identifies an uninferred width or abstract reset within its module.
pub type InferenceVar = u32;

/// A bundle with this many fields also has an aligned empty vector in the FIRRTL text.
pub const EMPTY_VECTOR_FIELD_COUNT: usize = 3;

/// A FIRRTL type.
#[derive(Clone, Debug)]
pub enum Type {
    /// With an `inference_var`, the text has no width, and `width` is the generator's intended width.
    Int {
        signed: bool,
        width: u32,
        inference_var: Option<InferenceVar>,
    },
    Clock,
    AsyncReset,
    Reset(InferenceVar),
    Bundle(Rc<[Field]>),
    Vector(Rc<Type>, usize),
    /// The payloads of at most four variants: integers of known width.
    Enum(Rc<[Type]>),
}

/// A field of a bundle, named after its index.
#[derive(Clone, Debug)]
pub struct Field {
    pub flip: bool,
    pub ty: Type,
}

impl Type {
    /// Returns an integer type of known width.
    pub const fn int(signed: bool, width: u32) -> Self {
        Self::Int { signed, width, inference_var: None }
    }

    /// Returns an unsigned integer type of known width.
    pub const fn uint(width: u32) -> Self {
        Self::int(false, width)
    }

    /// Calls `visit` with each leaf type in order, and with its orientation, starting from `flip`.
    pub fn for_each_leaf(&self, flip: bool, visit: &mut impl FnMut(&Type, bool)) {
        match self {
            Self::Bundle(fields) => {
                for field in fields.iter() {
                    field.ty.for_each_leaf(flip ^ field.flip, visit);
                }
            }
            Self::Vector(element, length) => {
                for _ in 0..*length {
                    element.for_each_leaf(flip, visit);
                }
            }
            leaf => visit(leaf, flip),
        }
    }

    /// Returns `true` if the FIRRTL text of this type has an empty vector whose orientation is `flip`.
    pub fn has_empty_vector(&self, flip: bool) -> bool {
        match self {
            Self::Bundle(fields) => {
                (fields.len() == EMPTY_VECTOR_FIELD_COUNT && !flip)
                    || fields.iter().any(|field| field.ty.has_empty_vector(flip ^ field.flip))
            }
            Self::Vector(element, _) => element.has_empty_vector(flip),
            _ => false,
        }
    }

    /// Returns the FIRRTL suffix that selects each leaf, such as `.a[1]`.
    pub fn collect_leaf_paths(&self) -> Vec<String> {
        let members: Vec<(String, &Type)> = match self {
            Self::Bundle(fields) => fields
                .iter()
                .enumerate()
                .map(|(index, field)| (format!(".{}", get_field_name(index)), &field.ty))
                .collect(),
            Self::Vector(element, length) => (0..*length).map(|index| (format!("[{index}]"), &**element)).collect(),
            _ => return vec![String::new()],
        };
        let mut paths = Vec::new();
        for (prefix, member) in members {
            paths.extend(member.collect_leaf_paths().iter().map(|suffix| format!("{prefix}{suffix}")));
        }
        paths
    }

    /// Returns the total width of the integer leaves.
    pub fn get_bit_width(&self) -> u32 {
        match self {
            Self::Int { width, .. } => *width,
            Self::Bundle(fields) => fields.iter().map(|field| field.ty.get_bit_width()).sum(),
            Self::Vector(element, length) => element.get_bit_width() * *length as u32,
            _ => 0,
        }
    }

    /// Returns the number of leaves.
    pub fn leaf_count(&self) -> usize {
        match self {
            Self::Bundle(fields) => fields.iter().map(|field| field.ty.leaf_count()).sum(),
            Self::Vector(element, length) => element.leaf_count() * length,
            _ => 1,
        }
    }

    /// Returns `true` if `predicate` holds for this type or for any nested type.
    pub fn contains(&self, predicate: &impl Fn(&Type) -> bool) -> bool {
        predicate(self)
            || match self {
                Self::Bundle(fields) => fields.iter().any(|field| field.ty.contains(predicate)),
                Self::Vector(element, _) => element.contains(predicate),
                _ => false,
            }
    }

    /// Returns `true` for a bundle or a vector.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Bundle(_) | Self::Vector(..))
    }

    /// Returns `true` if no field is flipped.
    pub fn is_passive(&self) -> bool {
        !self.contains(&|ty| matches!(ty, Self::Bundle(fields) if fields.iter().any(|field| field.flip)))
    }

    /// Returns `true` if any width is uninferred.
    pub fn has_uninferred_width(&self) -> bool {
        self.contains(&|ty| matches!(ty, Self::Int { inference_var: Some(_), .. }))
    }

    /// Returns `true` if any leaf is an enumeration.
    pub fn has_enum(&self) -> bool {
        self.contains(&|ty| matches!(ty, Self::Enum(_)))
    }

    /// Returns this type with each leaf replaced by the result of `map`.
    pub fn map_leaves(&self, map: &mut impl FnMut(&Type) -> Type) -> Type {
        match self {
            Self::Bundle(fields) => {
                Self::Bundle(fields.iter().map(|field| Field { ty: field.ty.map_leaves(map), ..*field }).collect())
            }
            Self::Vector(element, length) => Self::Vector(Rc::new(element.map_leaves(map)), *length),
            leaf => map(leaf),
        }
    }

    /// Returns `true` if values of this type and of `other` may be connected.
    pub fn is_equivalent(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::Int { signed: a, .. }, Self::Int { signed: b, .. }) => a == b,
            (Self::Bundle(a), Self::Bundle(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.flip == b.flip && a.ty.is_equivalent(&b.ty))
            }
            (Self::Vector(a, m), Self::Vector(b, n)) => m == n && a.is_equivalent(b),
            (Self::Enum(a), Self::Enum(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}
