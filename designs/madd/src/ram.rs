//! The RAM that holds the program and its data.

use crate::Result;

const RAM_BASE: u32 = 0x8000_0000;
pub const RAM_BYTES: u32 = 0x0100_0000;

/// Returns `true` if the byte at `address` is in RAM.
pub fn is_in_ram(address: u32) -> bool {
    address.wrapping_sub(RAM_BASE) < RAM_BYTES
}

/// A little-endian RAM. A byte outside it reads as zero, and ignores writes.
pub struct Ram(Vec<u8>);

impl Ram {
    /// Returns a RAM that holds `image`, the output of `objcopy -O verilog` with offsets from the start of RAM.
    pub fn from_image(image: &str) -> Result<Ram> {
        let mut bytes = vec![0; RAM_BYTES as usize];
        let mut offset = 0;
        for token in image.split_whitespace() {
            if let Some(digits) = token.strip_prefix('@') {
                offset = usize::from_str_radix(digits, 16)?;
            } else {
                let byte = bytes.get_mut(offset).ok_or_else(|| format!("image offset {offset:#x} is outside RAM"))?;
                *byte = u8::from_str_radix(token, 16)?;
                offset += 1;
            }
        }
        Ok(Ram(bytes))
    }

    pub fn read_byte(&self, address: u32) -> u8 {
        self.0.get(address.wrapping_sub(RAM_BASE) as usize).copied().unwrap_or(0)
    }

    pub fn read_word(&self, address: u32) -> u32 {
        u32::from_le_bytes([0, 1, 2, 3].map(|lane| self.read_byte(address.wrapping_add(lane))))
    }

    /// Writes the bytes of `word` whose bits are set in `mask` to `address`.
    pub fn write_word(&mut self, address: u32, word: u32, mask: u32) {
        for (lane, byte) in (0..).zip(word.to_le_bytes()) {
            let lane_address = address.wrapping_add(lane);
            if mask >> lane & 1 != 0 && is_in_ram(lane_address) {
                self.0[(lane_address - RAM_BASE) as usize] = byte;
            }
        }
    }
}
