//! Imports one module: resolves SSA values, tracks regions, and groups operations into FIRRTL statements.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use cranelift_entity::EntityRef;
use fircone_base::ModuleId;
use fircone_base::mlir::{FormatTable, MlirLexer, MlirToken, ParsedOperand, ParsedOperation, ValueScope};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{TypeAliasTable, UnparsedModule};
use crate::Code;
use crate::builder::{AccessPath, DiagnosticResult, ModuleBuilder};
use crate::ir::{CircuitDeclarations, MemoryPortKind, Module, OpId, PrimOp, Type};
use crate::mlir::op_formats::{BodyOpcode, LayerPathAttr};

#[derive(Clone, Copy)]
enum ImportedOpKind {
    /// A primitive operation, identified by its mnemonic.
    PrimOp(&'static str),
    Opcode(BodyOpcode),
}

static BODY_FORMATS: LazyLock<FormatTable<ImportedOpKind>> = LazyLock::new(|| {
    let opcodes = BodyOpcode::FORMATS.iter().map(|&(format, opcode)| (format, ImportedOpKind::Opcode(opcode)));
    PrimOp::iter_formats().map(|(format, mnemonic)| (format, ImportedOpKind::PrimOp(mnemonic))).chain(opcodes).collect()
});

/// The entity that an SSA name is bound to.
#[derive(Clone, Copy)]
pub enum Binding {
    Value(OpId),
    /// A subfield or element. Each statement that uses it builds its own access operation.
    Access(AccessPath),
    /// A probe or an object, and the type that it is cast to.
    Cast(OpId, Type),
    /// A `cmem` or `smem`.
    Memory(OpId),
    /// The data or the handle of an `mport`, as an index into `memory_ports`.
    MemoryPort(usize),
    /// A format string substitution, such as `{{SimulationTime}}`.
    Substitution(&'static str),
}

/// A declared `mport`. `op` is `None` until its `chirrtl.memoryport.access` has been imported.
pub struct PendingMemoryPort<'a> {
    pub name: Cow<'a, str>,
    pub memory: OpId,
    pub declared_kind: Option<MemoryPortKind>,
    pub op: Option<OpId>,
}

struct ImportedRegion {
    opcode: BodyOpcode,
    /// The statement that opened the region. The location of that statement follows the region.
    statement_index: usize,
    scope_checkpoint: usize,
}

/// A port of a module or an instance.
pub struct ParsedPort<'a> {
    pub is_input: bool,
    pub name_token: MlirToken<'a>,
    pub name: Cow<'a, str>,
    pub ty: Type,
}

pub type OperandIds = SmallVec<[OpId; 4]>;

/// `value | name`. Returns the token, and the name without `%` or quotes.
fn parse_port_name<'a>(lexer: &mut MlirLexer<'a>) -> DiagnosticResult<(MlirToken<'a>, Cow<'a, str>)> {
    let token =
        if lexer.peek_byte() == b'%' { lexer.lex_value_name()? } else { lexer.lex_attribute_or_type("a name")? };
    let name = token.text.strip_prefix('%').map_or_else(|| token.to_lexer().parse_key(), |name| Ok(name.into()))?;
    Ok((token, name))
}

/// `["domains" "[" (value | name) {"," (value | name)} "]"]`
pub fn parse_domain_names<'a>(lexer: &mut MlirLexer<'a>) -> DiagnosticResult<Vec<(MlirToken<'a>, Cow<'a, str>)>> {
    let mut names = Vec::new();
    if lexer.eat_literal("domains") {
        lexer.parse_delimited_list(["[", "]"], |lexer| parse_port_name(lexer).map(|name| names.push(name)))?;
    }
    Ok(names)
}

/// Builds one module from its MLIR text.
pub struct FirrtlModuleImporter<'a> {
    pub declarations: &'a CircuitDeclarations,
    type_aliases: &'a TypeAliasTable<'a>,
    pub builder: ModuleBuilder<'a>,
    pub scope: ValueScope<'a, Binding>,
    pub memory_ports: Vec<PendingMemoryPort<'a>>,
    /// For the module and each open layer block or contract, the indices of its `mport`s by value name. As in FIRRTL
    /// source, an `mport` is usable until that block closes, even after the `when` that declares its memory.
    pub escaping_ports: Vec<FxHashMap<&'a str, usize>>,
    type_cache: FxHashMap<&'a str, Type>,
    open_regions: Vec<ImportedRegion>,
    /// Whether an expression has begun a statement that is not finished yet.
    is_in_statement: bool,
}

impl<'a> FirrtlModuleImporter<'a> {
    pub fn new(
        declarations: &'a CircuitDeclarations,
        type_aliases: &'a TypeAliasTable<'a>,
        module_id: ModuleId,
        module: Module,
    ) -> FirrtlModuleImporter<'a> {
        FirrtlModuleImporter {
            declarations,
            type_aliases,
            builder: ModuleBuilder::new(declarations, module_id, module),
            scope: ValueScope::default(),
            memory_ports: Vec::new(),
            escaping_ports: vec![FxHashMap::default()],
            type_cache: FxHashMap::default(),
            open_regions: Vec::new(),
            is_in_statement: false,
        }
    }

    /// `"(" [port {"," port}] ")"`
    ///
    /// Returns the module with its ports built, the bundle type of the ports, and the byte range of each port's SSA
    /// name.
    pub fn import_ports(mut self, header: &UnparsedModule<'a>) -> DiagnosticResult<(Module, Type, Vec<Range<usize>>)> {
        let mut name_ranges = Vec::new();
        let mut location = String::new();
        let mut port_names = Vec::new();
        let mut associations = Vec::new();
        header.ports.to_lexer().parse_delimited_list(["(", ")"], |lexer| {
            let ParsedPort { is_input, name_token, name, ty } = self.parse_port(lexer)?;
            self.begin_op(name_token);
            self.builder.set_name(header.port_names.get(name_ranges.len()).map_or(&name, |name| name));
            let port = self.builder.build_port(is_input, ty)?;
            port_names.push((name, port));
            name_ranges.push(name_token.start..name_token.start + name_token.text.len());
            if lexer.eat_literal("sym") {
                lexer.lex_attribute_or_type("symbols")?;
            }
            let domain_names = parse_domain_names(lexer)?;
            if !domain_names.is_empty() {
                associations.push((port, domain_names));
            }
            lexer.parse_location(&mut location)?;
            self.finish_statement(&location);
            DiagnosticResult::Ok(())
        })?;
        if !associations.is_empty() {
            let ports = FxHashMap::from_iter(port_names);
            let find_port = |(token, name): (MlirToken<'a>, Cow<'a, str>)| {
                ports
                    .get(&name)
                    .copied()
                    .ok_or_else(|| token.make_error(Code::UnknownName, format!("unknown domain `{name}`")))
            };
            for (port, names) in associations {
                self.builder
                    .associate_domains(port, names.into_iter().map(find_port).collect::<DiagnosticResult<_>>()?)?;
            }
        }
        let ty = self.builder.build_ports_type()?;
        Ok((self.builder.finish_module(), ty, name_ranges))
    }

    /// `("in" | "out") (value | name) ":" type`
    pub fn parse_port(&mut self, lexer: &mut MlirLexer<'a>) -> DiagnosticResult<ParsedPort<'a>> {
        let is_input = lexer.eat_literal("in");
        if !is_input {
            lexer.expect_literal("out")?;
        }
        let (token, name) = parse_port_name(lexer)?;
        lexer.expect_literal(":")?;
        let ty = lexer.lex_attribute_or_type("a type")?;
        Ok(ParsedPort { is_input, name_token: token, name, ty: self.resolve_type(ty)? })
    }

    /// Imports the region `body`, in which `port_names` are the SSA names of the ports.
    pub fn import_body(mut self, port_names: &[MlirToken<'a>], body: MlirToken<'a>) -> DiagnosticResult<Module> {
        let mut lexer = body.to_lexer();
        let mut operation = ParsedOperation::default();
        if !lexer.eat_literal("{") {
            return Ok(self.builder.finish_module());
        }
        for (index, &name) in port_names.iter().enumerate() {
            self.scope.define_name(name, Binding::Value(OpId::new(index)))?;
        }
        loop {
            if lexer.peek_byte() == b'}' {
                let Some(region) = self.open_regions.pop() else { return Ok(self.builder.finish_module()) };
                self.end_region(region, &mut lexer, &mut operation.location)?;
                continue;
            }
            let kind = operation.parse_with_formats(&mut lexer, &BODY_FORMATS)?;
            if self.open_regions.last().is_some_and(|region| region.opcode == BodyOpcode::Match)
                && !matches!(kind, ImportedOpKind::Opcode(BodyOpcode::MatchArm))
            {
                let message = format!("expected `case` in `firrtl.match`, found `{}`", operation.name.text);
                return Err(operation.name.make_error(Code::Match, message));
            }
            self.begin_op(operation.results.first().copied().unwrap_or(operation.name));
            match kind {
                ImportedOpKind::PrimOp(mnemonic) => self.import_prim_op(mnemonic, &operation)?,
                ImportedOpKind::Opcode(opcode) => self.import_op(opcode, &mut operation, &mut lexer)?,
            }
            operation.dictionary.expect_empty()?;
        }
    }

    /// Begins the operation at `start`, and a statement if none is open.
    ///
    /// Diagnostics for a statement point at its last operation.
    fn begin_op(&mut self, start: MlirToken<'_>) {
        let offset = (start.start as u64 - self.builder.module().source_offset) as u32;
        if std::mem::replace(&mut self.is_in_statement, true) {
            self.builder.set_offset(offset)
        } else {
            self.builder.begin_statement(offset)
        }
    }

    /// Ends the current statement and sets its locator to `location`.
    pub fn finish_statement(&mut self, location: &str) {
        self.builder.set_location(location);
        self.is_in_statement = false;
    }

    /// Imports an operation that has a region, up to and including the opening brace.
    pub fn begin_region(
        &mut self,
        opcode: BodyOpcode,
        operation: &ParsedOperation<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> DiagnosticResult<()> {
        let operands = self.resolve_operands(&operation.operands)?;
        let name = operation.attributes[0];
        self.open_regions.push(ImportedRegion {
            opcode,
            statement_index: self.builder.module().statements.len() - 1,
            scope_checkpoint: self.scope.get_checkpoint(),
        });
        match opcode {
            BodyOpcode::When => self.builder.begin_when(operands[0])?,
            BodyOpcode::Match => self.builder.begin_match(operands[0])?,
            BodyOpcode::MatchArm => {
                let (value, variant) = self.builder.begin_match_arm(&name.to_lexer().parse_key()?)?;
                lexer.expect_literal("(")?;
                let data = lexer.lex_value_name()?;
                self.scope.define_name(data, Binding::Value(self.builder.build_enum_payload(value, variant)?))?;
                lexer.expect_literal(")")?;
            }
            BodyOpcode::LayerBlock => {
                let layer = self.declarations.resolve_layer_path(name.parse_as::<LayerPathAttr>()?, name)?;
                if self.declarations.layers[layer].parent != self.builder.get_current_layer() {
                    return Err(name.make_error(
                        Code::Layer,
                        format!("the block of layer `{}` is not nested as the layer is declared", name.text),
                    ));
                }
                self.builder.begin_layer_block(&self.declarations.layers[layer].name)?;
            }
            _ => self.builder.begin_contract(),
        }
        if matches!(opcode, BodyOpcode::LayerBlock | BodyOpcode::Contract) {
            self.escaping_ports.push(FxHashMap::default());
        }
        self.is_in_statement = false;
        lexer.expect_literal("{")?;
        operation.expect_result_count(0)
    }

    /// `"}" ("else" "{" | [location])`
    fn end_region(
        &mut self,
        region: ImportedRegion,
        lexer: &mut MlirLexer<'a>,
        location: &mut String,
    ) -> DiagnosticResult<()> {
        lexer.expect_literal("}")?;
        self.scope.restore_checkpoint(region.scope_checkpoint);
        self.is_in_statement = false;
        if matches!(region.opcode, BodyOpcode::LayerBlock | BodyOpcode::Contract) {
            self.escaping_ports.pop();
        }
        if region.opcode == BodyOpcode::When && lexer.eat_literal("else {") {
            self.builder.begin_else();
            // Like a match arm, an `else` region takes no further `else` and does not end the scope of an `mport`.
            self.open_regions.push(ImportedRegion { opcode: BodyOpcode::MatchArm, ..region });
            return Ok(());
        }
        lexer.parse_location(location)?;
        self.builder.set_statement_location(region.statement_index, location);
        self.builder.end_block()
    }

    pub fn resolve_type(&mut self, token: MlirToken<'a>) -> DiagnosticResult<Type> {
        if let Some(&cached) = self.type_cache.get(token.text) {
            return Ok(cached);
        }
        let ty = self.type_aliases.resolve_type(self.declarations, token)?;
        self.type_cache.insert(token.text, ty);
        Ok(ty)
    }

    /// Checks that `stated_token`, if present, names the type `ty`. `const` is ignored, since the builder infers it.
    pub fn check_stated_type(&mut self, stated_token: Option<MlirToken<'a>>, ty: Type) -> DiagnosticResult<()> {
        let Some(stated_token) = stated_token else { return Ok(()) };
        let stated = self.resolve_type(stated_token)?;
        let types = &self.declarations.types;
        let get_base_type = |ty: Type| types.as_probe(ty).map_or(ty, |(target, ..)| target).with_const(false);
        if stated.with_const(false) == ty.with_const(false)
            || (types.as_probe(stated).is_some() && get_base_type(stated) == get_base_type(ty))
        {
            return Ok(());
        }
        let stated = self.declarations.format_type_truncated(stated);
        let ty = self.declarations.format_type_truncated(ty);
        Err(stated_token
            .make_error(Code::TypeMismatch, format!("expected a value of type `{stated}`, found `{ty}`"))
            .with_help("correct the type"))
    }

    /// Returns what `name` is bound to in the open blocks, or else the `mport` of a closed one.
    fn resolve_name(&mut self, name: MlirToken<'a>) -> DiagnosticResult<Binding> {
        if let Some(binding) = *self.scope.get_slot_mut(name.text) {
            return Ok(binding);
        }
        let port = self.escaping_ports.iter().rev().find_map(|ports| ports.get(name.text));
        port.map(|&index| Binding::MemoryPort(index)).ok_or_else(|| self.scope.make_undefined_error(name))
    }

    /// Returns `operand` as an access path that further subfield operations can extend.
    pub fn resolve_access_path(&mut self, operand: ParsedOperand<'a>) -> DiagnosticResult<AccessPath> {
        match self.resolve_name(operand.name)? {
            Binding::Access(path) => self.check_stated_type(operand.ty, path.ty()).map(|()| path),
            _ => self.resolve_operand(operand).map(|op| self.builder.begin_access_path(op)),
        }
    }

    /// Returns the operation for the operand `name`, and checks its stated type `ty`.
    pub fn resolve_operand(&mut self, ParsedOperand { name, ty }: ParsedOperand<'a>) -> DiagnosticResult<OpId> {
        let op = match self.resolve_name(name)? {
            Binding::Value(op) => op,
            Binding::Access(path) => self.builder.finish_access_path(path),
            Binding::Cast(op, cast) => return self.check_stated_type(ty, cast).map(|()| op),
            Binding::MemoryPort(index) if let Some(op) = self.memory_ports[index].op => op,
            _ => {
                return Err(name.make_error(
                    Code::OperandType,
                    format!("`{}` is not a valid operand of this operation", name.text),
                ));
            }
        };
        self.check_stated_type(ty, self.builder.module().get_type(op)).map(|()| op)
    }

    pub fn resolve_operands(&mut self, operands: &[ParsedOperand<'a>]) -> DiagnosticResult<OperandIds> {
        operands.iter().map(|&operand| self.resolve_operand(operand)).collect()
    }

    /// Binds the single result of `operation` to `op`, and checks its stated type.
    pub fn define_result(&mut self, operation: &ParsedOperation<'a>, op: OpId) -> DiagnosticResult<()> {
        self.check_stated_type(operation.result_types.first().copied(), self.builder.module().get_type(op))?;
        self.bind_result(operation, Binding::Value(op))
    }

    pub fn bind_result(&mut self, operation: &ParsedOperation<'a>, binding: Binding) -> DiagnosticResult<()> {
        self.scope.define_name(operation.get_result_names::<1>()?[0], binding)
    }

    /// Dispatches on the group of [`BodyOpcode`] variants that `opcode` belongs to.
    fn import_op(
        &mut self,
        opcode: BodyOpcode,
        operation: &mut ParsedOperation<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> DiagnosticResult<()> {
        match opcode {
            _ if opcode < BodyOpcode::Constant => self.import_declaration(opcode, operation, lexer),
            _ if opcode < BodyOpcode::Connect => self.import_expression(opcode, operation),
            _ if opcode < BodyOpcode::When => self.import_statement(opcode, operation),
            _ => self.begin_region(opcode, operation, lexer),
        }
    }
}
