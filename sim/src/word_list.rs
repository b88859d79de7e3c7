//! Conversions between [`Bits`] and lists of 64-bit words, least significant first.

use fircone_hw::Bits;
use num_bigint::BigUint;

/// Returns the number of words that hold `width` bits.
pub fn count_words(width: u32) -> usize {
    width.div_ceil(64) as usize
}

/// Returns the bits of the word at `index` that belong to a value of `width` bits.
pub fn get_word_mask(width: u32, index: usize) -> u64 {
    let bit_count = (width - 64 * index as u32).min(64);
    u64::MAX >> (64 - bit_count)
}

/// Returns the words of `bits`, truncated or zero-extended to `width`.
pub fn split_into_words(bits: &Bits, width: u32) -> impl Iterator<Item = u64> {
    (0..count_words(width)).map(move |index| {
        let word = bits.extract_bits(64 * index as u32, 64).to_u64().expect("64 bits fit in a word");
        word & get_word_mask(width, index)
    })
}

/// Takes the words of one value of `width` bits from `words`.
pub fn join_words(words: &mut impl Iterator<Item = u64>, width: u32) -> Bits {
    if width <= 64 {
        return Bits::new(width, words.next().unwrap_or(0));
    }
    let bytes: Vec<u8> = words.take(count_words(width)).flat_map(u64::to_le_bytes).collect();
    Bits::from_big(width, BigUint::from_bytes_le(&bytes))
}
