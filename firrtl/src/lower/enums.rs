//! Lowers an enumeration to one value. From the most significant bit: the tag, the payload, then zero padding up to the
//! width of the widest variant.

use fircone_hw::Value;

use super::module::ModuleLowering;
use crate::ir::{EnumVariant, OpId};

impl<'a> ModuleLowering<'a> {
    fn get_variant(&self, op: OpId, variant_index: u32) -> &'a EnumVariant {
        &self.types.get_variants(self.source.get_type(op)).unwrap_or_default()[variant_index as usize]
    }

    fn get_tag_width(&self, op: OpId) -> u32 {
        self.types.tag_width(self.source.get_type(op)).unwrap_or(0)
    }

    /// Lowers `op`, which creates the variant with `variant_index` from `payload`.
    pub(super) fn lower_enum_create(&mut self, op: OpId, variant_index: u32, payload: OpId) {
        let variant = self.get_variant(op, variant_index);
        let tag_width = self.get_tag_width(op);
        let mut parts = vec![self.builder.build_integer(tag_width, variant.tag)];
        for (leaf_index, ty) in self.types.get_packed_leaf_order(variant.ty) {
            let value = self.read_leaf(payload, leaf_index);
            parts.push(self.builder.extend_or_truncate(value, self.types.packed_width(ty) as u32, ty.is_signed()));
        }
        let non_payload_width = self.types.packed_width(self.source.get_type(op)) - self.types.packed_width(variant.ty);
        parts.push(self.builder.build_zero(non_payload_width as u32 - tag_width));
        self.slots.add_source(self.builder.build_concat(&parts));
    }

    /// Adds slots for the payload of `enum_op`, interpreted as the variant with `variant_index`.
    pub(super) fn lower_enum_payload(&mut self, enum_op: OpId, variant_index: u32) {
        let variant = self.get_variant(enum_op, variant_index);
        let packed = self.read_value(enum_op);
        let start_index = self.slots.add_zeros(self.types, variant.ty, &mut self.builder).start_index;
        let mut low_bit = self.builder.get_width(packed) - self.get_tag_width(enum_op);
        for (leaf_index, ty) in self.types.get_packed_leaf_order(variant.ty) {
            let width = self.types.packed_width(ty) as u32;
            low_bit -= width;
            self.slots[start_index + leaf_index].value = self.builder.build_extract(packed, low_bit, width);
        }
    }

    /// Returns the condition that `enum_op` holds the variant with `variant_index`.
    pub(super) fn build_tag_compare(&mut self, enum_op: OpId, variant_index: u32) -> Value {
        let tag_width = self.get_tag_width(enum_op);
        let packed = self.read_value(enum_op);
        let tag = self.builder.build_extract(packed, self.builder.get_width(packed) - tag_width, tag_width);
        self.builder.build_equals_constant(tag, self.get_variant(enum_op, variant_index).tag)
    }
}
