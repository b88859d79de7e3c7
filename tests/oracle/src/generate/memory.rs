//! Random memories: small, and written often, so that most reads have a defined value.

use super::Generator;
use super::signal::{Flow, Rank, Reference, Signal};
use crate::circuit::{
    Access, Block, Expr, FIRST_MEMORY_PORT_NAME, Memory, MemoryFile, PortField, ReadUnderWrite, Root, Stmt,
};
use crate::random::choose_item;

const PORT_SETS: [&[Access]; 10] = {
    use Access::*;
    [
        &[Write, Read],
        &[Read, Write],
        &[Read, Write],
        &[ReadWrite],
        &[Read, Write, Read],
        &[Write, Write, Read],
        &[Write, Write, Read],
        &[Write, Read, Write],
        &[ReadWrite, Read],
        &[ReadWrite, Write],
    ]
};

impl Generator {
    pub(super) fn generate_memory(&mut self, block: &mut Block) {
        let ports = choose_item(&mut self.rng, &PORT_SETS);
        let is_chirrtl = self.rng.bool();
        let clock = self.choose_in_phase_clock();
        let mut memory = Memory {
            name: self.allocate_name(),
            data: self.generate_any_type(false, false),
            depth: choose_item(&mut self.rng, &[1, 2, 2, 3, 4, 4, 5]),
            read_latency: choose_item(&mut self.rng, &[0, 1, 1, if is_chirrtl { 0 } else { 2 }]),
            write_latency: if !is_chirrtl && self.roll_percent(25) { self.rng.usize(2..=3) } else { 1 },
            read_under_write: choose_item(
                &mut self.rng,
                &[ReadUnderWrite::Old, ReadUnderWrite::New, ReadUnderWrite::Undefined],
            ),
            ports: (!is_chirrtl).then(|| ports.to_vec()),
            file: None,
        };
        let word_width = memory.data.get_bit_width();
        if word_width > 0 && self.roll_percent(if memory.data.is_aggregate() { 40 } else { 15 }) {
            memory.file = Some(MemoryFile {
                seed: self.rng.u32(..),
                word_width,
                word_count: memory.depth,
                is_binary: self.rng.bool(),
            });
        }
        block.push(Stmt::Memory(memory.clone()));
        for (port, &access) in ports.iter().enumerate() {
            if is_chirrtl {
                self.generate_memory_port(&memory, &clock, access, block);
            } else {
                self.generate_port_fields(&memory, &clock, port, access, block);
            }
        }
        if is_chirrtl {
            self.state.memories.push((memory, clock));
        }
    }

    fn generate_port_fields(&mut self, memory: &Memory, clock: &Expr, port: usize, access: Access, block: &mut Block) {
        let rank = self.choose_rank();
        for &field in access.get_fields() {
            let root = Root::Memory { memory: memory.name, port, access, field };
            let signal = Signal::new(root, memory.get_field_type(field), Flow::Sink, rank);
            let reference = signal.to_reference();
            match field {
                PortField::ReadData => {
                    self.declare_signal(Signal { flow: Flow::Source, ..signal });
                    continue;
                }
                PortField::Clock => {
                    block.push(Stmt::Connect(reference.expr, clock.clone()));
                    continue;
                }
                PortField::Address if self.roll_percent(90) => {
                    block.push(Stmt::Connect(reference.expr, self.generate_address(memory.depth, rank).expr));
                }
                PortField::Address | PortField::WriteData => self.drive_sinks(&reference, true, block),
                PortField::WriteMode => self.drive_bits(&reference, 0, block),
                PortField::Enable | PortField::Mask => self.drive_bits(&reference, 50, block),
            }
            if self.roll_percent(40) {
                self.declare_signal(Signal { source_rank: None, ..signal });
            }
        }
    }

    /// Drives each leaf of `reference` with 1 at the given `percentage`, and otherwise with a random condition.
    fn drive_bits(&mut self, reference: &Reference, percentage: u32, block: &mut Block) {
        if reference.ty.is_aggregate() {
            for child in &reference.get_children() {
                self.drive_bits(child, percentage, block);
            }
            return;
        }
        let source =
            if self.roll_percent(percentage) { Expr::uint(1, 1) } else { self.generate_condition(reference.rank).expr };
        block.push(Stmt::Connect(reference.expr.clone(), source));
    }

    /// Adds a port to an earlier `cmem` or `smem`, which may be in an outer block.
    pub(super) fn generate_extra_memory_port(&mut self, block: &mut Block) {
        let (memory, clock) = choose_item(&mut self.rng, &self.state.memories);
        let access = choose_item(&mut self.rng, &[Access::Read, Access::Read, Access::Write]);
        self.generate_memory_port(&memory, &clock, access, block);
    }

    fn generate_memory_port(&mut self, memory: &Memory, clock: &Expr, access: Access, block: &mut Block) {
        let name = FIRST_MEMORY_PORT_NAME + self.allocate_name();
        let inferred = self.rng.bool();
        let rank_limit = self.choose_rank();
        let address = self.generate_address(memory.depth, rank_limit).expr;
        let port = Stmt::MemoryPort { name, memory: memory.name, access, inferred, address, clock: clock.clone() };
        let rank = self.state.guards.iter().copied().fold(rank_limit, Rank::max);
        let signal = Signal::new(Root::Local(name), memory.data.clone(), Flow::Source, rank);
        let data = Reference { flow: Flow::Sink, rank: Rank::MAX, ..signal.to_reference() };
        let condition = self.generate_condition(rank_limit);
        let is_guarded = self.roll_percent(if access == Access::Write { 70 } else { 35 });
        match access {
            Access::Read if is_guarded => block.push(Stmt::When(condition.expr, vec![port], Block::new())),
            Access::Read => block.push(port),
            Access::Write => {
                let mut body =
                    self.generate_nested_block(condition.rank, |this, body| this.write_masked(&data, rank_limit, body));
                body.insert(0, port);
                if is_guarded {
                    block.push(Stmt::When(condition.expr, body, Block::new()))
                } else {
                    block.append(&mut body)
                }
            }
            Access::ReadWrite => {
                let body =
                    self.generate_nested_block(condition.rank, |this, body| this.write_masked(&data, rank_limit, body));
                block.extend([port, Stmt::When(condition.expr, body, Block::new())]);
            }
        }
        if access != Access::Write {
            self.declare_signal(signal);
        }
    }

    /// Writes all of `data`, or each of its members under a separate condition.
    fn write_masked(&mut self, data: &Reference, rank_limit: Rank, block: &mut Block) {
        if !data.ty.is_aggregate() || self.roll_percent(40) {
            return self.drive_sinks(data, false, block);
        }
        for child in data.get_children() {
            let condition = self.generate_condition(rank_limit);
            let then = self.generate_nested_block(condition.rank, |this, then| this.drive_sinks(&child, false, then));
            block.push(Stmt::When(condition.expr, then, Block::new()));
        }
    }
}
