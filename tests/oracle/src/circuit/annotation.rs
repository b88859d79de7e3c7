//! The annotations that change a circuit's behavior or that the compiler must answer.

use super::Name;

/// An annotation on a module, or on one of its top-level declarations.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Annotation {
    /// The reset `port` clears the registers of this module and its descendants. With `through_node`, the target is a
    /// node that copies the port. No descendant has a port of that node's name, so the compiler must insert ports.
    FullReset { port: Name, through_node: bool },
    /// This module and its descendants are outside the parent's full reset domain.
    ExcludeFromFullReset,
    /// This wire drives every wiring sink. A circuit has at most one source.
    WiringSource(Name),
    /// The wiring source overrides every connect to this wire.
    WiringSink(Name),
    /// The compiler must report the Verilog name of each leaf of this port, wire or register, in each instance.
    Trace(Name),
}

/// A file of initial memory contents. Its bits are a function of `seed`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct MemoryFile {
    pub seed: u32,
    pub word_width: u32,
    pub word_count: usize,
    /// Whether the digits are binary, not hexadecimal.
    pub is_binary: bool,
}

impl MemoryFile {
    /// Returns the file's name, which is different for different contents.
    pub fn get_name(&self) -> String {
        let extension = if self.is_binary { "bin" } else { "hex" };
        format!("memory{}_{}x{}.{extension}", self.seed, self.word_count, self.word_width)
    }

    /// Returns the bits of each word, least significant first.
    pub fn generate_words(&self) -> Vec<Vec<bool>> {
        let mut rng = fastrand::Rng::with_seed(self.seed.into());
        (0..self.word_count).map(|_| (0..self.word_width).map(|_| rng.bool()).collect()).collect()
    }

    /// Returns the file's contents in the format of `$readmemb` or `$readmemh`.
    pub fn format_contents(&self) -> String {
        let mut contents = String::new();
        for word in self.generate_words() {
            for digit_bits in word.chunks(if self.is_binary { 1 } else { 4 }).rev() {
                let digit = digit_bits.iter().rev().fold(0, |high, &bit| high << 1 | u32::from(bit));
                contents.extend(char::from_digit(digit, 16));
            }
            contents.push('\n');
        }
        contents
    }
}

/// Returns the `chiselTarget` that identifies leaf `leaf_index` of the signal `name` in the instance `instance_path`.
pub fn get_trace_key(instance_path: &[Name], name: Name, leaf_index: usize) -> String {
    let path: String = instance_path.iter().map(|instance| format!("{instance}_")).collect();
    format!("trace_{path}{name}_leaf{leaf_index}")
}
