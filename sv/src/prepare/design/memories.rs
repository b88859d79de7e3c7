//! The configuration of a memory module: its dimensions, latencies and ports.

use fircone_hw::{MacroConventions, Memory, MemoryInitFile, MemoryPort, ReadUnderWrite};
use rustc_hash::FxHashMap;

use crate::ReplacedMemory;
use crate::prepare::module::clock_aliases::ClockAliases;

/// The parameters that determine the text of a memory module.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MemoryConfig {
    pub depth: u64,
    pub address_width: u32,
    pub width: u32,
    pub mask_granularity: u32,
    pub read_latency: u32,
    pub write_latency: u32,
    pub read_under_write: ReadUnderWrite,
    pub init_file: Option<MemoryInitFile>,
    /// The ports, in the order of [`sort_ports_by_kind`].
    pub ports: Vec<MemoryPortConfig>,
}

/// One port of a memory module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemoryPortConfig {
    pub kind: MemoryModulePortKind,
    /// The index among the ports of the same kind.
    pub index: usize,
    /// The index of the first port with the same clock. Synthesis infers block RAM only if such ports share a signal.
    pub clock_port_index: usize,
}

/// The kind of a port, in declaration order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MemoryModulePortKind {
    Read,
    ReadWrite,
    Write,
}

/// A signal of a port, in declaration order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryPortSignal {
    Address,
    Enable,
    Clock,
    WriteMode,
    WriteData,
    ReadData,
    Mask,
}

fn get_port_kind(port: &MemoryPort) -> MemoryModulePortKind {
    match (port.write, port.write_mode) {
        (None, _) => MemoryModulePortKind::Read,
        (Some(_), Some(_)) => MemoryModulePortKind::ReadWrite,
        (Some(_), None) => MemoryModulePortKind::Write,
    }
}

/// Returns the indices of the ports of `memory`, in the order in which its module declares them.
///
/// As in firtool, a behavioral model numbers the ports of each kind in descending order of their source names, which is
/// their order in `memory`. A memory that `is_replaced` numbers them in ascending order.
pub(super) fn sort_ports_by_kind(memory: &Memory, is_replaced: bool) -> Vec<usize> {
    let mut order: Vec<usize> = (0..memory.ports.len()).collect();
    if is_replaced {
        order.reverse();
    }
    order.sort_by_key(|&index| get_port_kind(&memory.ports[index]));
    order
}

impl MemoryPortConfig {
    pub fn format_name(self) -> String {
        let prefix = match self.kind {
            MemoryModulePortKind::Read => "R",
            MemoryModulePortKind::ReadWrite => "RW",
            MemoryModulePortKind::Write => "W",
        };
        format!("{prefix}{}", self.index)
    }

    /// Returns the name of `signal` of this port, such as `RW0_wdata`.
    pub fn format_signal_name(self, signal: MemoryPortSignal) -> String {
        let suffix = match (signal, self.kind) {
            (MemoryPortSignal::Address, _) => "addr",
            (MemoryPortSignal::Enable, _) => "en",
            (MemoryPortSignal::Clock, _) => "clk",
            (MemoryPortSignal::WriteMode, _) => "wmode",
            (MemoryPortSignal::WriteData, MemoryModulePortKind::ReadWrite) => "wdata",
            (MemoryPortSignal::ReadData, MemoryModulePortKind::ReadWrite) => "rdata",
            (MemoryPortSignal::Mask, MemoryModulePortKind::ReadWrite) => "wmask",
            (MemoryPortSignal::WriteData | MemoryPortSignal::ReadData, _) => "data",
            (MemoryPortSignal::Mask, _) => "mask",
        };
        format!("{}_{suffix}", self.format_name())
    }
}

impl MemoryConfig {
    /// Returns the configuration of `memory`. It records equal clocks among the ports whose kind `can_share_clock`.
    pub(super) fn new(
        memory: &Memory,
        aliases: &ClockAliases,
        can_share_clock: impl Fn(MemoryModulePortKind) -> bool,
    ) -> MemoryConfig {
        let mut counts_by_kind = [0; 3];
        let mut first_ports_by_clock = FxHashMap::default();
        let mut ports = Vec::with_capacity(memory.ports.len());
        for (declared_index, port_index) in sort_ports_by_kind(memory, false).into_iter().enumerate() {
            let port = &memory.ports[port_index];
            let kind = get_port_kind(port);
            let clock_port_index = if can_share_clock(kind) {
                *first_ports_by_clock.entry(aliases.get_source(port.clock)).or_insert(declared_index)
            } else {
                declared_index
            };
            ports.push(MemoryPortConfig { kind, index: counts_by_kind[kind as usize], clock_port_index });
            counts_by_kind[kind as usize] += 1;
        }
        MemoryConfig {
            depth: memory.depth,
            address_width: memory.get_address_width(),
            width: memory.width,
            mask_granularity: memory.mask_granularity,
            read_latency: memory.read_latency,
            write_latency: memory.write_latency,
            read_under_write: memory.read_under_write,
            init_file: memory.init_file.clone(),
            ports,
        }
    }

    pub fn get_mask_width(&self) -> u32 {
        self.width / self.mask_granularity
    }

    /// Returns the signals of `port`, with their widths.
    pub fn iter_port_signals(&self, port: MemoryPortConfig) -> impl Iterator<Item = (MemoryPortSignal, u32)> {
        let can_read = port.kind != MemoryModulePortKind::Write;
        let can_write = port.kind != MemoryModulePortKind::Read;
        let signals = [
            (MemoryPortSignal::Address, self.address_width, true),
            (MemoryPortSignal::Enable, 1, true),
            (MemoryPortSignal::Clock, 1, true),
            (MemoryPortSignal::WriteMode, 1, can_read && can_write),
            (MemoryPortSignal::WriteData, self.width, can_write),
            (MemoryPortSignal::ReadData, self.width, can_read),
            (MemoryPortSignal::Mask, self.get_mask_width(), can_write && self.get_mask_width() > 1),
        ];
        signals.into_iter().filter(|&(.., is_present)| is_present).map(|(signal, width, _)| (signal, width))
    }

    pub(super) fn to_replaced_memory(&self, name: String, conventions: MacroConventions) -> ReplacedMemory {
        let count_ports = |kind| self.ports.iter().filter(|port| port.kind == kind).count() as u32;
        ReplacedMemory {
            name,
            depth: self.depth,
            width: self.width,
            mask_granularity: (self.get_mask_width() > 1).then_some(self.mask_granularity),
            read_port_count: count_ports(MemoryModulePortKind::Read),
            write_port_count: count_ports(MemoryModulePortKind::Write),
            read_write_port_count: count_ports(MemoryModulePortKind::ReadWrite),
            read_under_write: self.read_under_write,
            conventions,
        }
    }
}
