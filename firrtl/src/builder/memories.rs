//! Builds memories and their ports.

use fircone_hw::get_index_width;
use fircone_hw::legality::check_memory;

use super::{DiagnosticResult, Flow, ModuleBuilder, convert_type_error};
use crate::Code;
use crate::ir::{GroundKind, Memory, MemoryPort, MemoryPortKind, OpId, OpKind, Type, TypeError};

impl ModuleBuilder<'_> {
    /// Builds `memory`. `port_names` is parallel to [`Memory::port_kinds`].
    pub fn build_memory(&mut self, memory: Memory, port_names: &[&str]) -> DiagnosticResult<OpId> {
        self.check_storable_type("memory", memory.element_type)?;
        check_memory(memory.depth, memory.read_latency, memory.write_latency)
            .map_err(|error| self.label_current_statement(error, ""))?;
        let ty = match &memory.port_kinds {
            None => memory.element_type,
            Some(port_kinds) => self.build_memory_ports_type(&memory, port_kinds, port_names).map_err(
                |type_error| match type_error {
                    TypeError::DuplicateField(index) => {
                        let error =
                            self.make_error(Code::DuplicateName, format!("duplicate port `{}`", port_names[index]));
                        error.with_help("rename one of the declarations")
                    }
                    _ => self.label_current_statement(convert_type_error(type_error), ""),
                },
            )?,
        };
        self.module.body.memories.push(memory);
        Ok(self.push_op(OpKind::Memory(self.module.body.memories.len() as u32 - 1), ty, Flow::Source, false))
    }

    /// Returns the bundle type of a `mem`, which has one flipped field for each port.
    fn build_memory_ports_type(
        &self,
        memory: &Memory,
        port_kinds: &[MemoryPortKind],
        port_names: &[&str],
    ) -> Result<Type, TypeError> {
        let types = self.types();
        let data_type = memory.element_type;
        let address_type = Type::new_uint(get_index_width(memory.depth).max(1));
        let mask_type = types.get_mask_type(data_type);
        let mut port_fields = Vec::with_capacity(port_kinds.len());
        for (kind, &name) in port_kinds.iter().zip(port_names) {
            let mut fields = vec![("addr", false, address_type), ("en", false, Type::BIT), ("clk", false, Type::CLOCK)];
            match kind {
                MemoryPortKind::Read => fields.push(("data", true, data_type)),
                MemoryPortKind::Write => fields.extend([("data", false, data_type), ("mask", false, mask_type)]),
                MemoryPortKind::ReadWrite => fields.extend([
                    ("rdata", true, data_type),
                    ("wmode", false, Type::BIT),
                    ("wdata", false, data_type),
                    ("wmask", false, mask_type),
                ]),
            }
            port_fields.push((name, true, types.intern_bundle(&fields)?));
        }
        types.intern_bundle(&port_fields)
    }

    /// Returns `true` if `op` is a `cmem` or `smem`, which is accessible only through an `mport`.
    pub fn is_chirrtl_memory(&self, op: OpId) -> bool {
        match self.module.get_op_kind(op) {
            OpKind::Memory(index) => self.module.body.memories[index as usize].port_kinds.is_none(),
            _ => false,
        }
    }

    /// Builds an `mport` of a `cmem` or `smem`.
    pub fn build_memory_port(&mut self, port: MemoryPort) -> DiagnosticResult<OpId> {
        if !self.is_chirrtl_memory(port.memory) {
            let error =
                self.make_error(Code::Memory, format!("`{}` is not a `cmem` or `smem`", self.describe_op(port.memory)));
            let error = self.label_declaration(error, port.memory, "declared here");
            return Err(error.with_help("a `mem` lists its ports in its declaration"));
        }
        if self.get_type(port.address).ground_kind() != Some(GroundKind::UInt) {
            let error = self.make_operand_type_error("an `mport`", "a `UInt` as its address", port.address);
            return Err(error.with_help("convert it with `asUInt`"));
        }
        self.check_clock("an `mport`", port.clock)?;
        self.check_layer_isolation("add a port to", port.memory)?;
        self.module.body.memory_ports.push(port);
        let kind = OpKind::MemoryPort(self.module.body.memory_ports.len() as u32 - 1);
        Ok(self.push_op(kind, self.get_type(port.memory), Flow::Duplex, false))
    }
}
