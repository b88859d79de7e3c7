//! SIMD scans of short strings, 16 bytes at a time. Names and locators are too short to amortize a call to `memchr`.

use std::ops::{BitOr, Not, RangeInclusive};

use wide::u8x16;

const LANE_COUNT: usize = 16;

/// Consecutive bytes of a string, one per SIMD lane.
#[derive(Clone, Copy)]
pub struct ByteLanes(u8x16);

/// The lanes of a [`ByteLanes`] that satisfy a predicate.
#[derive(Clone, Copy)]
pub struct LaneMask(u8x16);

impl ByteLanes {
    /// Selects the lanes equal to `byte`.
    #[inline(always)]
    pub fn match_byte(self, byte: u8) -> LaneMask {
        LaneMask(self.0.simd_eq(u8x16::splat(byte)))
    }

    /// Selects the lanes within `range`.
    #[inline(always)]
    pub fn match_range(self, range: RangeInclusive<u8>) -> LaneMask {
        let offsets = self.0 - u8x16::splat(*range.start());
        ByteLanes(offsets.saturating_sub(u8x16::splat(range.end() - range.start()))).match_byte(0)
    }

    /// Selects the lanes that hold an ASCII letter, a digit, `_` or `$`.
    #[inline(always)]
    pub fn match_identifier_bytes(self) -> LaneMask {
        let lower_case = ByteLanes(self.0 | u8x16::splat(0x20));
        lower_case.match_range(b'a'..=b'z')
            | self.match_range(b'0'..=b'9')
            | self.match_byte(b'_')
            | self.match_byte(b'$')
    }
}

impl BitOr for LaneMask {
    type Output = LaneMask;

    #[inline(always)]
    fn bitor(self, other: LaneMask) -> LaneMask {
        LaneMask(self.0 | other.0)
    }
}

impl Not for LaneMask {
    type Output = LaneMask;

    #[inline(always)]
    fn not(self) -> LaneMask {
        LaneMask(!self.0)
    }
}

/// Returns the length of the longest prefix of `text` whose bytes satisfy `predicate`.
#[inline(always)]
pub fn count_matching_prefix(text: &[u8], predicate: impl Fn(ByteLanes) -> LaneMask) -> usize {
    let find_mismatches = |lanes: &[u8; LANE_COUNT]| (!predicate(ByteLanes(u8x16::from_array(*lanes)))).0.to_bitmask();
    for (index, lanes) in text.as_chunks().0.iter().enumerate() {
        if let mismatches @ 1.. = find_mismatches(lanes) {
            return index * LANE_COUNT + mismatches.trailing_zeros() as usize;
        }
    }
    // The final chunk overlaps bytes that have already matched.
    let (start, mismatches) = match text.last_chunk() {
        Some(lanes) => (text.len() - LANE_COUNT, find_mismatches(lanes)),
        None => (0, find_mismatches(&load_zero_padded(text))),
    };
    text.len().min(start + mismatches.trailing_zeros() as usize)
}

/// Returns `true` if every byte of `text` satisfies `predicate`.
#[inline(always)]
pub fn is_all_matching(text: &str, predicate: impl Fn(ByteLanes) -> LaneMask) -> bool {
    count_matching_prefix(text.as_bytes(), predicate) == text.len()
}

/// Returns `true` if `name` matches `[A-Za-z_][A-Za-z0-9_$]*`.
pub fn is_identifier(name: &str) -> bool {
    matches!(name.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..])
        && is_all_matching(name, ByteLanes::match_identifier_bytes)
}

/// Returns `true` if `byte` satisfies `predicate`.
#[inline(always)]
pub(crate) fn is_byte_matching(byte: u8, predicate: impl Fn(ByteLanes) -> LaneMask) -> bool {
    predicate(ByteLanes(u8x16::splat(byte))).0.to_bitmask() != 0
}

/// Returns `text`, which is shorter than [`LANE_COUNT`], followed by zeros.
fn load_zero_padded(text: &[u8]) -> [u8; LANE_COUNT] {
    let mut lanes = [0; LANE_COUNT];
    lanes[..text.len()].copy_from_slice(text);
    lanes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_prefix_up_to_first_mismatch_at_any_offset() {
        for length in 0..3 * LANE_COUNT + 2 {
            for end in 0..=length {
                let text: Vec<u8> =
                    (0..length).map(|index| if index == end || index > end + 2 { b' ' } else { b'a' }).collect();
                assert_eq!(count_matching_prefix(&text, ByteLanes::match_identifier_bytes), end);
                // The zero padding satisfies this predicate, and must not be counted.
                assert_eq!(count_matching_prefix(&text, |bytes| !bytes.match_byte(b' ')), end);
            }
        }
    }

    #[test]
    fn matches_only_identifier_bytes() {
        for byte in 0..=u8::MAX {
            let expected = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
            assert_eq!(is_byte_matching(byte, ByteLanes::match_identifier_bytes), expected, "{byte}");
        }
    }
}
