//! Emits instances and memories.

use cranelift_entity::EntityRef;
use fircone_hw::{Parameter, ReadUnderWrite};

use super::module::FirEmitter;
use crate::ir::{Instance, Memory, MemoryPortKind, ModuleKind, OpId};

impl FirEmitter<'_> {
    pub fn emit_instance(&mut self, op: OpId, Instance { module, choice }: &Instance) {
        let declarations = self.declarations;
        if let ModuleKind::Intrinsic(name, parameters) = &declarations[*module].kind {
            return self.emit_intrinsic_instance(op, name, parameters);
        }
        self.begin_line(if choice.is_some() { "instchoice " } else { "inst " }).emit_name(op);
        self.emit_str(" of ").emit_identifier(declarations.get_module_name(*module));
        let Some(choice) = choice else { return self.end_line(op) };
        self.emit_str(", ").emit_identifier(&choice.option).emit_str(" :").end_line(op);
        for (case, module) in &choice.cases {
            self.begin_line("  ")
                .emit_identifier(case)
                .emit_str(" => ")
                .emit_identifier(declarations.get_module_name(*module))
                .emit_str("\n");
        }
    }

    /// Emits an instance of an `intmodule` as a wire of its ports, with an intrinsic that drives the outputs.
    fn emit_intrinsic_instance(&mut self, op: OpId, name: &str, parameters: &[(String, Parameter)]) {
        let types = &self.declarations.types;
        let ty = self.module.get_type(op);
        let (inputs, outputs): (Vec<_>, Vec<_>) =
            types.get_fields(ty).into_iter().flatten().partition(|port| port.1.is_flipped);
        let results: Vec<_> = outputs.iter().map(|(name, port)| (&***name, false, port.ty)).collect();
        let result_type = match results[..] {
            [] => None,
            [(.., only)] => Some(only),
            _ => types.intern_bundle(&results).ok(),
        };
        self.begin_line("wire ").emit_name(op).emit_str(" : ").emit_type(ty).end_line(op);
        let result_name = format!("{}{}_", self.temporary_prefix, op.index());
        self.begin_line("");
        if result_type.is_some() {
            self.emit_str("node ").emit_str(&result_name).emit_str(" = ");
        }
        self.emit_intrinsic(name, parameters, result_type, &inputs, |emitter, (port, _)| {
            emitter.emit_name(op).emit_str(".").emit_identifier(port);
        });
        self.end_line(op);
        for &(name, ..) in &results {
            self.begin_line("connect ")
                .emit_name(op)
                .emit_str(".")
                .emit_identifier(name)
                .emit_str(", ")
                .emit_str(&result_name);
            if results.len() > 1 {
                self.emit_str(".").emit_identifier(name);
            }
            self.end_line(op);
        }
    }

    pub fn emit_memory(&mut self, op: OpId, memory: &Memory) {
        let Memory { element_type, depth, read_latency, write_latency, read_under_write, port_kinds } = memory;
        let read_under_write_keyword = format!("{read_under_write:?}").to_lowercase();
        let Some(port_kinds) = port_kinds else {
            self.begin_line(if *read_latency == 0 { "cmem " } else { "smem " })
                .emit_name(op)
                .emit_str(" : ")
                .emit_type(*element_type);
            self.emit_str(&format!("[{depth}]"));
            if *read_under_write != ReadUnderWrite::Undefined {
                self.emit_str(", ").emit_str(&read_under_write_keyword);
            }
            return self.end_line(op);
        };
        self.begin_line("mem ").emit_name(op).emit_str(" :").end_line(op);
        self.begin_line("  data-type => ")
            .emit_type(*element_type)
            .emit_str("\n")
            .begin_line(&format!("  depth => {depth}\n"));
        self.begin_line("  read-latency => ").emit_integer(*read_latency).emit_str("\n");
        self.begin_line("  write-latency => ").emit_integer(*write_latency).emit_str("\n");
        self.begin_line("  read-under-write => ").emit_str(&read_under_write_keyword).emit_str("\n");
        for (port_kind, (name, _)) in
            port_kinds.iter().zip(self.declarations.types.get_fields(self.module.get_type(op)).into_iter().flatten())
        {
            let key = match port_kind {
                MemoryPortKind::Read => "  reader => ",
                MemoryPortKind::Write => "  writer => ",
                MemoryPortKind::ReadWrite => "  readwriter => ",
            };
            self.begin_line(key).emit_identifier(name).emit_str("\n");
        }
    }
}
