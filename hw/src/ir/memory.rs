//! Memories, which remain single objects until they are emitted.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use super::{InnerSymbol, LayerId, Origin, Value};

/// An index into [`Module::memories`](super::Module::memories).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId(u32);
entity_impl!(MemoryId, "memory");

/// An array of words. An aggregate element is packed into one word, its first leaf lowest.
#[derive(Clone, Debug)]
pub struct Memory {
    /// The name and location.
    pub origin: Origin,
    /// The number of words, at least one. An out-of-range read is undefined, and an out-of-range write has no effect.
    pub depth: u64,
    /// The width of a word.
    pub width: u32,
    /// The number of data bits per mask bit. It divides `width`.
    pub mask_granularity: u32,
    /// The number of clock edges from an address to its data. Zero means a combinational read.
    pub read_latency: u32,
    /// The number of clock edges until a write takes effect, at least one.
    pub write_latency: u32,
    /// The result of a clocked read of a word that is being written.
    pub read_under_write: ReadUnderWrite,
    /// The ports, in declaration order.
    pub ports: Vec<MemoryPort>,
    /// The file that provides the initial contents.
    pub init_file: Option<MemoryInitFile>,
    /// The prefix for the name of the generated memory module.
    pub prefix: String,
    /// The conventions that apply if the memory is replaced by an external module.
    pub macro_conventions: MacroConventions,
    /// The layer that declares it.
    pub layer: Option<LayerId>,
    /// Whether the memory is preserved even if nothing reads it.
    pub keep: bool,
    /// The symbol, if a target refers to it.
    pub symbol: PackedOption<InnerSymbol>,
}

/// The ways in which earlier firtool releases replace a memory by an SRAM macro. The default is the current behavior.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MacroConventions {
    /// Whether the macro's instance has the macro's name, instead of the memory's name with the suffix `_ext`.
    pub names_instance_after_macro: bool,
    /// Whether the macro's line in the configuration file has no `ruw` field.
    pub omits_read_under_write: bool,
    /// Whether the memory is replaced only if its read latency and write latency are both one.
    pub requires_unit_latency: bool,
    /// Whether the memory shares a macro only if it is in the design under test.
    pub shares_only_in_dut: bool,
}

/// The result of a read of a word that is being written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ReadUnderWrite {
    /// An undefined value.
    #[default]
    Undefined,
    /// The word as it was when the read began.
    Old,
    /// The word as it is when the read ends.
    New,
}

/// A file of initial words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryInitFile {
    /// The path that the simulator opens.
    pub path: String,
    /// Whether the digits are binary, not hexadecimal.
    pub binary: bool,
    /// Whether the memory module itself loads the file, rather than a module that is bound into it.
    pub inline: bool,
}

/// A read port, a write port or a read-write port.
#[derive(Clone, Copy, Debug)]
pub struct MemoryPort {
    /// The clock.
    pub clock: Value,
    /// The enable. The read data of a disabled port is undefined.
    pub enable: Value,
    /// The word address, of the width that [`Memory::get_address_width`] returns.
    pub address: Value,
    /// The write operands of a write port or a read-write port.
    pub write: Option<MemoryWrite>,
    /// The mode of a read-write port: one to write, zero to read.
    pub write_mode: Option<Value>,
}

/// The write operands of a [`MemoryPort`].
#[derive(Clone, Copy, Debug)]
pub struct MemoryWrite {
    /// The word to write.
    pub data: Value,
    /// One enable bit per [`Memory::mask_granularity`] data bits. Bit 0 guards the least significant ones.
    pub mask: Value,
}

impl Memory {
    /// Returns `true` if the replacement of sequential memories applies. An external module would not load an init file.
    pub fn is_replaceable(&self) -> bool {
        let has_macro_latency = if self.macro_conventions.requires_unit_latency {
            self.read_latency == 1 && self.write_latency == 1
        } else {
            self.read_latency > 0
        };
        has_macro_latency && self.init_file.is_none()
    }

    /// Returns the width of an address, which is at least one.
    pub fn get_address_width(&self) -> u32 {
        super::get_index_width(self.depth).max(1)
    }
}

impl MemoryPort {
    /// Returns `true` for a read port or a read-write port.
    pub fn has_read_data(&self) -> bool {
        self.write.is_none() || self.write_mode.is_some()
    }

    /// Iterates over mutable references to the operands, in the order of [`MemoryPort::iter_operands`].
    pub fn iter_operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let write = self.write.iter_mut().flat_map(|write| [&mut write.data, &mut write.mask]);
        [&mut self.clock, &mut self.enable, &mut self.address].into_iter().chain(write).chain(&mut self.write_mode)
    }

    /// Iterates over the clock, enable and address, then the data, mask and write mode where present.
    pub fn iter_operands(&self) -> impl Iterator<Item = Value> + use<> {
        let write = self.write.into_iter().flat_map(|write| [write.data, write.mask]);
        [self.clock, self.enable, self.address].into_iter().chain(write).chain(self.write_mode)
    }
}
