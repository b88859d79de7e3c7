//! Random types.

use std::rc::Rc;

use super::Generator;
use crate::circuit::{Field, InferenceVar, Type};
use crate::random::choose_item;

/// Returns `leaf` with its intended width as an explicit width.
pub fn with_known_width(leaf: &Type) -> Type {
    match *leaf {
        Type::Int { signed, width, .. } => Type::int(signed, width),
        _ => leaf.clone(),
    }
}

impl Generator {
    pub(super) fn allocate_inference_var(&mut self) -> InferenceVar {
        self.next_unknown += 1;
        self.next_unknown
    }

    pub(super) fn choose_width(&mut self) -> u32 {
        match self.rng.u8(..10) {
            0 => 1,
            1 => self.rng.u32(..6),
            _ => choose_item(&mut self.rng, &self.widths),
        }
    }

    pub(super) fn generate_int_type(&mut self) -> Type {
        Type::int(self.roll_percent(35), self.choose_width())
    }

    pub(super) fn generate_type_templates(&mut self) {
        if self.features.enums {
            let payloads = (0..self.rng.usize(1..=4)).map(|_| self.generate_int_type()).collect();
            self.type_templates.push(Type::Enum(payloads));
        }
        for _ in 0..if self.features.aggregates { self.rng.usize(1..=3) } else { 0 } {
            let template = if self.rng.bool() {
                Type::Vector(Rc::new(self.choose_member_type()), choose_item(&mut self.rng, &[1, 2, 2, 3, 3, 4, 5]))
            } else {
                let count = self.rng.usize(1..=3);
                let field =
                    |_| Field { flip: self.features.flips && self.roll_percent(35), ty: self.choose_member_type() };
                Type::Bundle((0..count).map(field).collect())
            };
            if template.leaf_count() <= 8 {
                self.type_templates.push(template);
            }
        }
    }

    fn choose_member_type(&mut self) -> Type {
        if self.type_templates.is_empty() || self.roll_percent(45) {
            self.generate_int_type()
        } else {
            choose_item(&mut self.rng, &self.type_templates)
        }
    }

    /// Returns an integer type, or one of the circuit's type templates with some widths changed.
    pub(super) fn generate_any_type(&mut self, may_flip: bool, may_be_enum: bool) -> Type {
        let template = self.choose_member_type();
        if !(may_flip || template.is_passive()) || (template.has_enum() && !may_be_enum) {
            return self.generate_int_type();
        }
        template.map_leaves(&mut |leaf| match *leaf {
            Type::Int { signed, .. } if self.roll_percent(12) => Type::int(signed, self.choose_width()),
            _ => leaf.clone(),
        })
    }

    /// Returns `ty` with some widths uninferred, if the circuit has that feature.
    pub(super) fn erase_widths(&mut self, ty: &Type) -> Type {
        if !self.features.inference {
            return ty.clone();
        }
        ty.map_leaves(&mut |leaf| match *leaf {
            Type::Int { signed, width, .. } if self.rng.bool() => {
                Type::Int { signed, width, inference_var: Some(self.allocate_inference_var()) }
            }
            _ => leaf.clone(),
        })
    }
}
