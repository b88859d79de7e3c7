//! Emits the header and the statements of one module.

use cranelift_entity::EntityRef;
use fircone_base::ModuleId;
use fircone_hw::{ExternalModule, LayerId};
use rustc_hash::FxHashMap;

use super::spilling::find_spilled_ops;
use super::{ParameterDisplay, StringLiteralDisplay, append_format, emit_line_end};
use crate::ir::{
    Circuit, CircuitDeclarations, IdentifierDisplay, MemoryPortKind, Module, ModuleKind, OpId, OpKind,
    PropertyExpression, Type, VersionGate,
};

/// A block whose end has not been emitted yet.
struct OpenBlock {
    /// The operation that opened the block.
    op: OpId,
    /// `false` for the `when` of an `else when`, which shares the indentation level of the `else`.
    is_indented: bool,
}

/// Emits one module as FIRRTL source.
pub struct FirEmitter<'a> {
    pub declarations: &'a CircuitDeclarations,
    module_id: ModuleId,
    pub module: &'a Module,
    pub output: String,
    /// Whether each operation is referred to by a temporary name, indexed by [`OpId`].
    pub is_spilled: Vec<bool>,
    /// The prefix of temporary names. No name in the module starts with it.
    pub temporary_prefix: String,
    pub type_strings: FxHashMap<Type, String>,
    open_blocks: Vec<OpenBlock>,
    indent_level: usize,
    /// The `End` operation of each block, keyed by the operation that opens the block.
    block_ends: FxHashMap<OpId, OpId>,
    /// The `when` to emit as `else when`, between its `Else` operation and itself.
    pending_else_when: Option<OpId>,
    /// The length of `output` at the start of the most recent block. An empty block needs a `skip`.
    empty_block_offset: usize,
}

/// Returns `_TMP` followed by more underscores than any name in `module` has after that prefix.
fn choose_temporary_prefix(module: &Module) -> String {
    let names = module.statements.iter().map(|statement| &module.strings[statement.name]);
    let suffixes = names.filter_map(|name| name.strip_prefix("_TMP"));
    let max_underscore_count = suffixes.map(|suffix| suffix.matches('_').count()).max().unwrap_or(0);
    format!("_TMP{}", "_".repeat(max_underscore_count + 1))
}

/// Maps each operation of `module` that opens a block to its `End` operation.
fn find_block_ends(module: &Module) -> FxHashMap<OpId, OpId> {
    let mut block_starts = Vec::new();
    let mut block_ends = FxHashMap::default();
    for (id, op) in &module.body.ops {
        if op.kind.is_block_start() {
            block_starts.push(id);
        } else if op.kind == OpKind::End
            && let Some(start) = block_starts.pop()
        {
            block_ends.insert(start, id);
        }
    }
    block_ends
}

impl<'a> FirEmitter<'a> {
    pub fn new(circuit: &'a Circuit, module_id: ModuleId) -> FirEmitter<'a> {
        let declarations = &circuit.declarations;
        let module = &circuit.modules[module_id];
        FirEmitter {
            declarations,
            module_id,
            module,
            output: String::with_capacity(module.statements.len() * 128),
            is_spilled: find_spilled_ops(declarations, module),
            temporary_prefix: choose_temporary_prefix(module),
            type_strings: FxHashMap::default(),
            open_blocks: Vec::new(),
            indent_level: 2,
            block_ends: find_block_ends(module),
            pending_else_when: None,
            empty_block_offset: 0,
        }
    }

    /// Returns the FIRRTL source of the module.
    pub fn emit_module(mut self) -> String {
        let module = self.module;
        let signature = &self.declarations[self.module_id];
        let keyword = match &signature.kind {
            ModuleKind::Module if signature.is_public => "public module",
            ModuleKind::Module => "module",
            ModuleKind::External(..) => "extmodule",
            ModuleKind::Class => "class",
            ModuleKind::ExternalClass => "extclass",
            // An `intmodule` is not emitted: each of its instances becomes an intrinsic expression.
            ModuleKind::Intrinsic(..) => return String::new(),
        };
        append_format!(
            &mut self.output,
            "\n  {keyword} {}",
            IdentifierDisplay(self.declarations.get_module_name(self.module_id))
        );
        self.emit_layer_list(" enablelayer ", &signature.enabled_layers);
        if let ModuleKind::External(external, requirements) = &signature.kind {
            self.emit_layer_list(" knownlayer ", &external.known_layers);
            for (index, requirement) in requirements.iter().enumerate() {
                append_format!(
                    &mut self.output,
                    "{}{}",
                    if index > 0 { ", " } else { " requires " },
                    StringLiteralDisplay(requirement, '"')
                );
            }
        }
        emit_line_end(&mut self.emit_str(" :").output, &module.strings[module.location]);
        for op in module.body.ops.keys() {
            self.emit_statement(op);
        }
        if let ModuleKind::External(ExternalModule { defname, parameters, known_layers: _, probe_paths }, _) =
            &signature.kind
        {
            append_format!(&mut self.output, "    defname = {}\n", IdentifierDisplay(defname));
            for (name, value) in parameters {
                append_format!(
                    &mut self.output,
                    "    parameter {} = {}\n",
                    IdentifierDisplay(name),
                    ParameterDisplay(value)
                );
            }
            for (port, path) in probe_paths {
                append_format!(
                    &mut self.output,
                    "    ref {} is {}\n",
                    IdentifierDisplay(port),
                    StringLiteralDisplay(path, '"')
                );
            }
        }
        self.output
    }

    /// Emits `keyword` and the paths of `layers`, or nothing if `layers` is empty.
    fn emit_layer_list(&mut self, keyword: &str, layers: &[LayerId]) {
        for (index, &layer) in layers.iter().enumerate() {
            self.emit_str(if index > 0 { ", " } else { keyword });
            for (depth, name) in self.declarations.get_layer_path(layer).0.iter().enumerate() {
                self.emit_str(if depth > 0 { "." } else { "" }).emit_identifier(name);
            }
        }
    }

    /// Emits the current indentation, followed by `start`.
    pub fn begin_line(&mut self, start: &str) -> &mut Self {
        self.output.extend(std::iter::repeat_n("  ", self.indent_level));
        self.emit_str(start)
    }

    /// Emits the locator of `op` and a newline.
    pub fn end_line(&mut self, op: OpId) {
        emit_line_end(&mut self.output, &self.module.strings[self.module.get_statement_info(op).location]);
    }

    /// Emits the statement for `op`. An expression has no statement unless it is spilled.
    fn emit_statement(&mut self, op: OpId) {
        let module = self.module;
        let types = &self.declarations.types;
        let body = &module.body;
        let ty = module.get_type(op);
        match module.get_op_kind(op) {
            OpKind::Port { is_input } => {
                let needs_inferred_type = ty.has_uninferred()
                    && self.declarations[self.module_id].is_abi_visible()
                    && !self.declarations.version.has(VersionGate::EXPLICIT_ABI_PORT_TYPES);
                let ty = if needs_inferred_type { module.get_inferred_type(types, op) } else { ty };
                self.begin_line(if is_input { "input " } else { "output " }).emit_name(op);
                self.emit_str(" : ").emit_type(ty).emit_domains(op)
            }
            OpKind::Wire => self.begin_line("wire ").emit_name(op).emit_str(" : ").emit_type(ty).emit_domains(op),
            OpKind::Node(_) if self.is_arm_binding(op) => return,
            OpKind::Node(value) => self.begin_line("node ").emit_name(op).emit_str(" = ").emit_expression(value),
            OpKind::Register { .. } if self.is_spilled[op.index()] => {
                self.begin_line("wire ").emit_name(op).emit_str(" : ").emit_type(ty)
            }
            OpKind::Register { clock } if module.find_register_reset(op).is_none() => self
                .begin_line("reg ")
                .emit_name(op)
                .emit_str(" : ")
                .emit_type(ty)
                .emit_str(", ")
                .emit_expression(clock),
            OpKind::Reset { register, signal, value }
                if let OpKind::Register { clock } = module.get_op_kind(register) =>
            {
                self.begin_line("regreset ")
                    .emit_identifier(module.get_name(register))
                    .emit_str(" : ")
                    .emit_type(module.get_type(register))
                    .emit_str(", ");
                self.emit_operands(&[clock, signal, value]);
                if self.is_spilled[register.index()] {
                    self.end_line(op);
                    self.begin_line("connect ")
                        .emit_name(register)
                        .emit_str(", ")
                        .emit_identifier(module.get_name(register));
                    self.is_spilled[register.index()] = false;
                }
                self
            }
            OpKind::Instance(index) => return self.emit_instance(op, &body.instances[index as usize]),
            OpKind::Memory(index) => return self.emit_memory(op, &body.memories[index as usize]),
            OpKind::MemoryPort(index) => {
                let port = body.memory_ports[index as usize];
                self.begin_line(match port.declared_kind {
                    None => "infer",
                    Some(MemoryPortKind::Read) => "read",
                    Some(MemoryPortKind::Write) => "write",
                    Some(MemoryPortKind::ReadWrite) => "rdwr",
                });
                self.emit_str(" mport ")
                    .emit_name(op)
                    .emit_str(" = ")
                    .emit_name(port.memory)
                    .emit_str("[")
                    .emit_expression(port.address);
                self.emit_str("], ").emit_expression(port.clock)
            }
            OpKind::Connect { sink, source } => return self.emit_connect(op, sink, source),
            OpKind::Invalidate(target) => self.begin_line("invalidate ").emit_expression(target),
            OpKind::Define { sink, source } => {
                self.begin_line("define ").emit_expression(sink).emit_str(" = ").emit_expression(source)
            }
            OpKind::PropertyAssign { sink, source } if types.as_property(module.get_type(sink)).is_some() => {
                self.begin_line("propassign ").emit_operands(&[sink, source])
            }
            OpKind::PropertyAssign { sink, source } => {
                self.begin_line("domain_define ").emit_expression(sink).emit_str(" = ").emit_expression(source)
            }
            OpKind::PropertyAssert { condition, message } => {
                self.begin_line("propassert ").emit_expression(condition).emit_str(", ");
                match module.get_property(message) {
                    Some(PropertyExpression::String(text)) => {
                        self.emit_str(&StringLiteralDisplay(text, '"').to_string())
                    }
                    _ => self.emit_expression(message),
                }
            }
            OpKind::Attach(lhs, rhs) => self.begin_line("attach(").emit_operands(&[lhs, rhs]).emit_str(")"),
            OpKind::Command(index) => {
                self.emit_command(&body.commands[index as usize]).emit_str(")");
                if module.get_name(op).is_empty() { self } else { self.emit_str(" : ").emit_name(op) }
            }
            OpKind::Intrinsic(index) if !body.intrinsics[index as usize].has_result => {
                self.begin_line("").emit_inline_expression(op)
            }
            OpKind::Property(index) => match &module.properties[index as usize] {
                &PropertyExpression::Object(class) => {
                    let class = self.declarations.get_module_name(class);
                    self.begin_line("object ").emit_name(op).emit_str(" of ").emit_identifier(class)
                }
                PropertyExpression::Domain(values) => {
                    let kind = self.declarations.display_type(ty).to_string();
                    self.begin_line("domain ").emit_name(op).emit_str(kind.trim_start_matches("Domain"));
                    if values.is_empty() { self } else { self.emit_str("(").emit_operands(values).emit_str(")") }
                }
                _ => return,
            },
            kind if kind.is_block_start() || matches!(kind, OpKind::Else | OpKind::End) => {
                return self.emit_block_delimiter(op);
            }
            OpKind::EnumPayload { .. } => return,
            _ if self.is_spilled[op.index()] => {
                self.begin_line("node ").emit_name(op).emit_str(" = ").emit_inline_expression(op)
            }
            _ => return,
        }
        .end_line(op);
    }

    /// Returns the kind of the operation `distance` after `op`, or `None` past the end of the module.
    fn peek_op_kind(&self, op: OpId, distance: usize) -> Option<OpKind> {
        self.module.body.ops.get(OpId::new(op.index() + distance)).map(|op| op.kind)
    }

    /// Returns `true` if the node `op` starts a match arm and is the only user of the arm's payload.
    fn is_arm_binding(&self, op: OpId) -> bool {
        matches!(self.module.get_op_kind(op), OpKind::Node(data) if data.index() + 1 == op.index()
            && matches!(self.module.get_op_kind(data), OpKind::EnumPayload { .. })
            && !self.is_spilled[data.index()])
    }

    /// Emits `op`, which is the start, the `else` or the end of a block.
    fn emit_block_delimiter(&mut self, op: OpId) {
        let module = self.module;
        let kind = self.module.get_op_kind(op);
        if matches!(kind, OpKind::Else | OpKind::End) && self.output.len() == self.empty_block_offset {
            self.begin_line("skip\n");
        }
        match kind {
            OpKind::When(condition) if self.pending_else_when.take() == Some(op) => {
                self.indent_level -= 1;
                self.open_blocks.push(OpenBlock { op, is_indented: false });
                self.begin_line("else when ").emit_expression(condition).emit_str(" :").end_line(op);
                self.indent_level += 1;
            }
            OpKind::Else => {
                self.pending_else_when = self.find_else_when(op);
                if self.pending_else_when.is_none() {
                    self.indent_level -= 1;
                    self.begin_line("else :\n");
                    self.indent_level += 1;
                }
            }
            OpKind::End => {
                if self.open_blocks.pop().is_some_and(|block| block.is_indented) {
                    self.indent_level -= 1;
                }
                return;
            }
            _ => {
                match kind {
                    OpKind::When(condition) => self.begin_line("when ").emit_expression(condition),
                    OpKind::Match(value) => self.begin_line("match ").emit_expression(value),
                    OpKind::MatchArm(variant_index) => self.emit_match_arm(op, variant_index),
                    OpKind::LayerBlock(layer) => {
                        let name = &self.declarations.layers[layer].name;
                        self.begin_line("layerblock ").emit_identifier(name)
                    }
                    _ => self.begin_line("contract"),
                };
                self.emit_str(" :").end_line(op);
                self.open_blocks.push(OpenBlock { op, is_indented: true });
                self.indent_level += 1;
            }
        }
        self.empty_block_offset =
            if matches!(module.get_op_kind(op), OpKind::Match(_)) { 0 } else { self.output.len() };
    }

    /// Returns the `when` that is the only statement in the block of `else_op`, if there is one.
    fn find_else_when(&self, else_op: OpId) -> Option<OpId> {
        let statement_index = self.module.body.ops.get(OpId::new(else_op.index() + 1))?.statement_index;
        let statement =
            self.module.iter_ops_from(else_op).skip(1).take_while(|(_, op)| op.statement_index == statement_index);
        let mut inline_ops = statement.take_while(|(id, _)| !self.is_spilled[id.index()]);
        let (when, _) = inline_ops.find(|(_, op)| op.kind.is_block_start() || op.kind == OpKind::End)?;
        let is_last = matches!(self.module.get_op_kind(when), OpKind::When(_))
            && self.peek_op_kind(self.block_ends[&when], 1)? == OpKind::End;
        is_last.then_some(when)
    }

    /// Emits the pattern of the match arm `op`: the variant name, and the name of its payload if that is used.
    fn emit_match_arm(&mut self, op: OpId, variant_index: u32) -> &mut Self {
        let module = self.module;
        let types = &self.declarations.types;
        let Some(OpKind::Match(value)) = self.open_blocks.last().map(|block| module.get_op_kind(block.op)) else {
            return self;
        };
        self.begin_line("").emit_identifier(
            &types.get_variants(module.get_type(value)).unwrap_or_default()[variant_index as usize].name,
        );
        let Some(OpKind::EnumPayload { .. }) = self.peek_op_kind(op, 1) else { return self };
        let payload = OpId::new(op.index() + 1);
        let node = OpId::new(op.index() + 2);
        self.is_spilled[payload.index()] |= !self.is_arm_binding(node);
        let name = if self.is_spilled[payload.index()] { payload } else { node };
        self.emit_str("(").emit_name(name).emit_str(")")
    }

    /// Emits a `connect`. An instance or a memory is not a value in current FIRRTL, so it is connected port by port.
    fn emit_connect(&mut self, op: OpId, sink: OpId, source: OpId) {
        let module = self.module;
        let has_multi_port_operand = [sink, source]
            .iter()
            .any(|&operand| matches!(module.get_op_kind(operand), OpKind::Instance(_) | OpKind::Memory(_)));
        let ports =
            if has_multi_port_operand { self.declarations.types.get_fields(module.get_type(sink)) } else { None };
        let Some(ports) = ports else {
            return self.begin_line("connect ").emit_operands(&[sink, source]).end_line(op);
        };
        for (name, port) in ports {
            let (sink, source) = if port.is_flipped { (source, sink) } else { (sink, source) };
            self.begin_line("connect ").emit_expression(sink).emit_str(".").emit_identifier(name);
            self.emit_str(", ").emit_expression(source).emit_str(".").emit_identifier(name).end_line(op);
        }
    }
}
