//! The type-checking IR builder, shared by the `.fir` parser and the MLIR importer.
//!
//! A front end resolves names and calls a [`ModuleBuilder`], which checks the type, flow and layer rules of each
//! operation before appending it. A rejected operation is not appended, so the module is well formed after any error
//! and later phases can report further errors in it.

mod blocks;
mod circuit;
mod commands;
mod connects;
mod declarations;
mod domains;
mod expressions;
mod field_access;
mod instances;
mod memories;
mod ports;
mod probes;
mod properties;
mod type_equivalence;
mod types;

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, ErrorReported, ModuleId, Span, StringId, StringInterner};

pub use self::circuit::{add_layer, check_main_module, check_test_module};
pub use self::commands::FormatArguments;
pub use self::declarations::make_duplicate_name_error;
pub(crate) use self::expressions::make_prim_op_error;
pub use self::field_access::AccessPath;
pub use self::instances::remove_recursive_instances;
pub(crate) use self::ports::ABSTRACT_RESET_HELP;
pub use self::types::{build_const_type, build_enum_type, build_probe_type, convert_type_error};
use crate::Code;
use crate::ir::{CircuitDeclarations, Module, Op, OpId, OpKind, StatementInfo, Type, TypeTable};

/// A result whose error is a diagnostic. The first label of the diagnostic locates the offending statement.
pub type DiagnosticResult<T> = Result<T, Diagnostic>;

/// Returns the cascading error for a use of `name`, whose declaration was rejected with the error `cause`.
#[cold]
pub fn poisoned_use_error(name: &str, cause: ErrorReported) -> Diagnostic {
    Diagnostic::new(Code::UnknownName, format!("the declaration of `{name}` has an error")).caused_by(Some(cause))
}

/// The flow of a value, which determines the leaves that can be driven. Any leaf can be read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    /// Only flipped leaves can be driven.
    Source,
    /// Only aligned leaves can be driven.
    Sink,
    /// Every leaf can be driven.
    Duplex,
}

impl Flow {
    fn flip_if(self, is_flipped: bool) -> Flow {
        match self {
            Flow::Source if is_flipped => Flow::Sink,
            Flow::Sink if is_flipped => Flow::Source,
            flow => flow,
        }
    }

    fn from_port_direction(is_input: bool) -> Flow {
        Flow::Sink.flip_if(is_input)
    }
}

/// The properties of an operation's result that the checks need in addition to its type.
#[derive(Clone, Copy)]
struct ValueInfo {
    flow: Flow,
    /// Whether the value is constant. The type of an expression does not record this.
    is_constant: bool,
}

/// Appends type-checked operations to one module.
pub struct ModuleBuilder<'a> {
    declarations: &'a CircuitDeclarations,
    module_id: ModuleId,
    module: Module,
    /// One entry per operation, indexed by [`OpId`].
    value_infos: Vec<ValueInfo>,
    blocks: blocks::BlockStack,
    location_interner: StringInterner,
    last_location: StringId,
    /// The number of leading operations whose declarations are all poisoned.
    poisoned_op_count: usize,
}

impl<'a> ModuleBuilder<'a> {
    /// Creates a builder that appends to `module`, which is empty or contains only ports.
    pub fn new(declarations: &'a CircuitDeclarations, module_id: ModuleId, module: Module) -> ModuleBuilder<'a> {
        let get_port_info = |op: &Op| ValueInfo {
            flow: Flow::from_port_direction(op.kind == OpKind::Port { is_input: true }),
            is_constant: op.ty.is_const(),
        };
        ModuleBuilder {
            declarations,
            module_id,
            value_infos: module.body.ops.values().map(get_port_info).collect(),
            module,
            blocks: blocks::BlockStack::default(),
            location_interner: StringInterner::default(),
            last_location: StringId::EMPTY,
            poisoned_op_count: 0,
        }
    }

    /// Reserves capacity for the operations and strings of `statement_count` typical statements.
    pub fn reserve_statements(&mut self, statement_count: usize) {
        self.module.statements.reserve(statement_count);
        self.module.body.ops.reserve(2 * statement_count);
        self.value_infos.reserve(2 * statement_count);
        self.module.strings.reserve(statement_count, 16 * statement_count);
        self.location_interner.reserve(statement_count / 8);
    }

    /// Returns the module under construction.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Returns the finished module. Every block must be closed.
    pub fn finish_module(mut self) -> Module {
        self.module.body.ops.shrink_to_fit();
        self.module.statements.shrink_to_fit();
        self.module.strings.shrink_to_fit();
        self.module
    }

    /// Begins a port or statement that is located `offset` bytes after the start of the module.
    pub fn begin_statement(&mut self, offset: u32) {
        self.module.statements.push(StatementInfo { offset, ..StatementInfo::default() });
    }

    /// Sets the declared name or the label of the current statement, and returns the pooled string.
    pub fn set_name(&mut self, name: &str) -> StringId {
        let name = self.module.strings.add_string(name);
        self.get_current_statement_mut().name = name;
        name
    }

    /// Sets the offset of the current statement from the start of the module.
    pub fn set_offset(&mut self, offset: u32) {
        self.get_current_statement_mut().offset = offset;
    }

    /// Sets the source locator of the current statement.
    pub fn set_location(&mut self, location: &str) {
        self.set_statement_location(self.module.statements.len() - 1, location);
    }

    /// Sets the source locator of the statement at `statement_index`.
    pub fn set_statement_location(&mut self, statement_index: usize, location: &str) {
        // Consecutive statements usually share a locator, and a comparison is cheaper than interning.
        if self.module.strings.get_bytes(self.last_location) != location.as_bytes() {
            self.last_location = self.location_interner.intern_string(&mut self.module.strings, location);
        }
        self.module.statements[statement_index].location = self.last_location;
    }

    /// Marks `declaration` as possibly driven by a statement that was rejected with the error `cause`.
    pub fn poison_declaration(&mut self, declaration: OpId, cause: ErrorReported) {
        self.module.poison.declarations.push((declaration, cause));
    }

    /// Calls [`Self::poison_declaration`] on every declaration built so far.
    pub fn poison_all_declarations(&mut self, cause: ErrorReported) {
        let ops = self.module.body.ops.iter().skip(self.poisoned_op_count);
        let declarations = ops.filter(|(_, op)| op.kind.is_declaration());
        self.module.poison.declarations.extend(declarations.map(|(op, _)| (op, cause)));
        self.poisoned_op_count = self.module.body.ops.len();
    }

    /// Marks `name` as possibly declared by a statement that was rejected with the error `cause`.
    pub fn poison_name(&mut self, name: StringId, cause: ErrorReported) {
        self.module.poison.names.push((name, cause));
    }

    fn get_current_statement_mut(&mut self) -> &mut StatementInfo {
        self.module.statements.last_mut().expect("`begin_statement` should be called first")
    }

    fn types(&self) -> &'a TypeTable {
        &self.declarations.types
    }

    fn get_type(&self, op: OpId) -> Type {
        self.module.get_type(op)
    }

    fn get_value_info(&self, op: OpId) -> ValueInfo {
        self.value_infos[op.index()]
    }

    fn push_op(&mut self, kind: OpKind, ty: Type, flow: Flow, is_constant: bool) -> OpId {
        self.value_infos.push(ValueInfo { flow, is_constant: is_constant || ty.is_const() });
        self.module.body.ops.push(Op { kind, ty, statement_index: self.module.statements.len() as u32 - 1 })
    }

    fn push_statement(&mut self, kind: OpKind) -> OpId {
        self.push_op(kind, Type::UNIT, Flow::Source, false)
    }

    #[cold]
    fn make_error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        self.label_current_statement(Diagnostic::new(code, message), "")
    }

    /// Adds a label with the text `label` at the current statement to `error`.
    #[cold]
    fn label_current_statement(&self, error: Diagnostic, label: impl Into<String>) -> Diagnostic {
        let offset = self.module.statements.last().map_or(0, |statement| statement.offset);
        error.with_label(Span::from_statement_start(self.module.source_offset + u64::from(offset)), label)
    }

    /// Adds a label with the text `label` to `error`, at the declaration that `op` accesses, if there is one.
    #[cold]
    fn label_declaration(&self, error: Diagnostic, op: OpId, label: impl Into<String>) -> Diagnostic {
        let (root, _) = self.module.get_root_op(op);
        if self.module.get_op_kind(root).is_declaration() {
            error.with_label(self.module.get_span(root), label)
        } else {
            error
        }
    }

    fn describe_op(&self, op: OpId) -> String {
        self.module.describe_op(self.types(), op)
    }

    /// Creates the error for the operand `op` of `construct`, whose type does not match the description `expected`.
    #[cold]
    fn make_operand_type_error(&self, construct: &str, expected: &str, op: OpId) -> Diagnostic {
        let name = self.describe_op(op);
        let ty = self.declarations.format_type_truncated(self.get_type(op));
        let error =
            self.make_error(Code::OperandType, format!("{construct} requires {expected}, but `{name}` is a `{ty}`"));
        self.label_declaration(error, op, "declared here")
    }

    fn check_clock(&self, construct: &str, clock: OpId) -> DiagnosticResult<()> {
        if self.get_type(clock).with_const(false) == Type::CLOCK {
            return Ok(());
        }
        let error = self.make_operand_type_error(construct, "a `Clock`", clock);
        Err(error.with_help("`asClock(x)` converts a 1-bit value to a clock (`.asClock` in Chisel)"))
    }

    fn check_condition(&self, construct: &str, condition: OpId) -> DiagnosticResult<()> {
        crate::ir::check_condition_type(self.get_type(condition)).map_err(|_| {
            let error = self.make_operand_type_error(construct, "a `UInt<1>` as its condition", condition);
            error.with_help("compare an integer with zero, as in `orr(x)`; convert a reset or a clock with `asUInt(x)`")
        })
    }
}
