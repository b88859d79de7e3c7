//! Elaborates `mem`, `cmem`, `smem` and `mport` into one kind of memory with one kind of port.

use smallvec::SmallVec;

use super::ModelError;
use super::elaborate::{Binding, Elaborator, Leaf};
use super::netlist::{self, Gate, MemoryPort, Net};
use crate::circuit::{Access, Expr, Memory, Name, Op, PortField, Root, Type};

impl Elaborator<'_> {
    /// Elaborates the declaration of `memory`.
    pub fn elaborate_memory(&mut self, memory: &Memory) -> Result<(), ModelError> {
        let &Memory { name, depth, read_latency, write_latency, read_under_write, .. } = memory;
        let index = self.netlist.memories.len();
        let reset = self.get_memory_reset(memory)?;
        self.netlist.memory_files.extend(memory.file);
        self.netlist.memories.push(netlist::Memory {
            depth,
            read_latency,
            write_latency,
            read_under_write,
            ports: Vec::new(),
            initial_words: self.load_initial_words(memory),
            reset,
        });
        let Some(ports) = &memory.ports else {
            self.scope.memories.push((name, index, memory.data.clone(), self.scope.conditions.len()));
            return Ok(());
        };
        for (port, &access) in ports.iter().enumerate() {
            let mut fields: [Vec<Net>; PortField::ReadData as usize] = Default::default();
            for &field in access.get_fields() {
                let root = Root::Memory { memory: name, port, access, field };
                let ty = memory.get_field_type(field);
                if field == PortField::ReadData {
                    let data = self.add_read_data(index, &ty);
                    self.bind_sources(root, &ty, &data);
                } else {
                    let leaves = self.add_wire(&ty);
                    fields[field as usize] = leaves.iter().map(|leaf| leaf.read).collect();
                    self.bind_root(root, &ty, leaves);
                }
            }
            let [clock, address, enable, mode, data, mask] = fields;
            let mode =
                mode.first().copied().unwrap_or_else(|| self.add_constant(1, usize::from(access == Access::Write)));
            self.add_port(index, [clock[0], address[0], enable[0], mode], data.into_iter().zip(mask).collect());
        }
        Ok(())
    }

    /// Elaborates an `mport`. Its block's condition is its enable, and each connect to it sets that leaf's mask bit.
    pub fn elaborate_memory_port(
        &mut self,
        name: Name,
        memory: Name,
        access: Access,
        address: &Expr,
        clock: &Expr,
    ) -> Result<(), ModelError> {
        let declared = self.scope.memories.iter().find(|(name, ..)| *name == memory);
        let (_, index, ty, depth) = declared.ok_or("an unknown memory")?.clone();
        let address = self.elaborate_index(address)?;
        let clock = self.elaborate_clock(clock)?;
        // As for any component, the conditions around the memory's own declaration are excluded.
        let enable = self.add_path_condition(depth);
        let off = self.add_constant(1, 0);
        let mut mode = self.add_constant(1, usize::from(access == Access::Write));
        let mut leaves = SmallVec::new();
        let mut written = Vec::new();
        for (read, data) in self.add_read_data(index, &ty).into_iter().zip(self.add_wire(&ty)) {
            let undefined = self.netlist.add_gate(Gate::Undefined, self.netlist.types[read]);
            let mask = self.add_sink(&Type::uint(1), Some(off));
            if let Some(sink) = data.sink {
                self.drivers[sink] = Some(undefined);
            }
            written.push((data.read, self.sinks[mask].net));
            mode = self.add_mux(mode, mode, self.sinks[mask].net);
            let sink = if access == Access::Read { None } else { data.sink };
            leaves.push(Leaf { read, sink, mask: Some(mask) });
        }
        self.add_port(index, [clock, address, enable, mode], written);
        self.scope.bindings.push(Binding {
            root: Root::Local(name),
            ty,
            leaves,
            escapes: access == Access::Read,
            layer: self.scope.layer,
        });
        Ok(())
    }

    /// Adds the read data of the next port of `memory`, and returns its leaves.
    fn add_read_data(&mut self, memory: usize, ty: &Type) -> Vec<Net> {
        let port = self.netlist.memories[memory].ports.len();
        let mut nets = Vec::new();
        ty.for_each_leaf(false, &mut |leaf, _| {
            nets.push(self.netlist.add_gate(Gate::Read { memory, port, leaf: nets.len() }, self.get_ground_type(leaf)));
        });
        nets
    }

    fn add_port(&mut self, memory: usize, [clock, address, enable, mode]: [Net; 4], written: Vec<(Net, Net)>) {
        let read_mode = self.add_logic(Op::Not, mode, mode);
        let reading = self.add_and(read_mode, enable);
        let writing = self.add_and(mode, enable);
        self.netlist.memories[memory].ports.push(MemoryPort { clock, address, reading, writing, written });
    }
}
