//! Random choices that the generator and the stimulus share.

use ethnum::I256;
use fastrand::Rng;

use crate::model::ops::GroundType;

/// Returns a random value of `width` bits, biased toward the corner cases of arithmetic.
pub fn generate_corner_value(rng: &mut Rng, width: u32) -> I256 {
    let top = I256::ONE << width.saturating_sub(1);
    let noise = |rng: &mut Rng| I256::from_words(rng.i128(..), rng.i128(..));
    let value = match rng.u8(..14) {
        0 => I256::ZERO,
        1 => I256::ONE,
        2 => I256::MINUS_ONE,
        3 => top,
        4 => top - 1,
        5 => I256::ONE << rng.u32(..width.max(1)),
        6 => I256::from(rng.u8(..9)),
        7 => noise(rng) >> (255 - rng.u32(..width.max(1))),
        _ => noise(rng),
    };
    GroundType::int(false, width).get_bits(value)
}

/// Returns a random element of `items`, which must not be empty.
pub fn choose_item<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}
