//! Traversals of the syntax tree.

use super::{Block, Expr, Memory, Module, Name, Stmt};

impl Expr {
    /// Returns the direct operands.
    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Self::Literal { .. } | Self::Ref(_) => &mut [],
            Self::Field(inner, _) | Self::Index(inner, _) | Self::Variant(_, _, inner) => std::slice::from_mut(inner),
            Self::Access(operands) | Self::ValidIf(operands) => &mut operands[..],
            Self::Mux(operands) => &mut operands[..],
            Self::Op(_, operands) | Self::Intrinsic(_, operands) => operands,
        }
    }

    fn walk_subexpressions(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        visit(self);
        for operand in self.operands_mut() {
            operand.walk_subexpressions(visit);
        }
    }
}

impl Stmt {
    /// Returns the name that the statement declares in its own block.
    pub fn get_declared_name(&self) -> Option<Name> {
        match self {
            Self::Node(name, _)
            | Self::Wire(name, _)
            | Self::Register { name, .. }
            | Self::Instance { name, .. }
            | Self::PlusargsValue { name, .. }
            | Self::MemoryPort { name, .. } => Some(*name),
            Self::Memory(memory) => Some(memory.name),
            Self::Connect(..)
            | Self::Invalidate(_)
            | Self::LayerBlock(..)
            | Self::Assert { .. }
            | Self::Verbatim(_)
            | Self::When(..)
            | Self::Match(..) => None,
        }
    }

    /// Returns the directly nested blocks.
    pub fn get_nested_blocks(&self) -> Vec<&Block> {
        match self {
            Self::When(_, then, otherwise) => vec![then, otherwise],
            Self::Match(_, arms) => arms.iter().map(|(_, block)| block).collect(),
            Self::LayerBlock(_, block) => vec![block],
            _ => Vec::new(),
        }
    }

    /// Returns the directly nested blocks, for editing.
    pub fn get_nested_blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Self::When(_, then, otherwise) => vec![then, otherwise],
            Self::Match(_, arms) => arms.iter_mut().map(|(_, block)| block).collect(),
            Self::LayerBlock(_, block) => vec![block],
            _ => Vec::new(),
        }
    }

    fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Wire(..)
            | Self::Instance { .. }
            | Self::LayerBlock(..)
            | Self::PlusargsValue { .. }
            | Self::Verbatim(_)
            | Self::Memory(_) => Vec::new(),
            Self::Assert { clock, predicate, enable, .. } => vec![clock, predicate, enable],
            Self::Node(_, expr) | Self::Invalidate(expr) | Self::When(expr, ..) | Self::Match(expr, _) => vec![expr],
            Self::Register { clock, reset: None, .. } => vec![clock],
            Self::Register { clock, reset: Some((signal, value)), .. } => vec![clock, signal, value],
            Self::MemoryPort { address, clock, .. } => vec![address, clock],
            Self::Connect(sink, source) => vec![sink, source],
        }
    }
}

impl Module {
    /// Returns every statement, nested ones included.
    pub fn collect_stmts(&self) -> Vec<&Stmt> {
        let mut stmts = Vec::new();
        let mut worklist = vec![&self.body];
        while let Some(block) = worklist.pop() {
            stmts.extend(block);
            worklist.extend(block.iter().flat_map(Stmt::get_nested_blocks));
        }
        stmts
    }

    /// Returns every memory declaration.
    pub fn collect_memories(&self) -> Vec<&Memory> {
        let mut memories = Vec::new();
        for stmt in self.collect_stmts() {
            if let Stmt::Memory(memory) = stmt {
                memories.push(memory);
            }
        }
        memories
    }

    /// Visits every block in pre-order.
    pub fn walk_blocks(&mut self, mut visit: impl FnMut(&mut Block)) {
        let mut pending = vec![&mut self.body];
        while let Some(block) = pending.pop() {
            visit(block);
            pending.extend(block.iter_mut().flat_map(Stmt::get_nested_blocks_mut));
        }
    }

    /// Visits every statement.
    pub fn walk_stmts(&mut self, mut visit: impl FnMut(&mut Stmt)) {
        self.walk_blocks(|block| {
            for stmt in block {
                visit(stmt);
            }
        });
    }

    /// Visits every expression in pre-order.
    pub fn walk_exprs(&mut self, mut visit: impl FnMut(&mut Expr)) {
        self.walk_stmts(|stmt| {
            for expr in stmt.exprs_mut() {
                expr.walk_subexpressions(&mut visit);
            }
        });
    }
}
