//! Near duplicates: copies of a module with at most a few small changes, which test the deduplication key.

use super::Generator;
use crate::circuit::{Annotation, Expr, Intrinsic, Memory, Op, Plusarg, ReadUnderWrite, Stmt};
use crate::model::ops::GroundType;

/// Changes `expr` without changing its type. Returns `false` if no mutation applies.
fn mutate_expr(expr: &mut Expr) -> bool {
    match expr {
        Expr::Literal { signed, width: width @ 1.., value, .. } => {
            *value = GroundType::int(*signed, *width).wrap_value(*value ^ (ethnum::I256::ONE << (*width - 1)));
        }
        Expr::Index(_, index @ 1..) => *index -= 1,
        Expr::Intrinsic(Intrinsic::ClockDivider(stage_count), _) => *stage_count += 1,
        Expr::Intrinsic(Intrinsic::PlusargsTest(plusarg), _) => *plusarg = Plusarg::Absent,
        Expr::Mux(operands) => operands.swap(1, 2),
        Expr::Op(Op::Cat | Op::Sub | Op::Rem, operands) => operands.reverse(),
        Expr::Op(op, _) => {
            *op = match *op {
                Op::Add => Op::Sub,
                Op::And => Op::Or,
                Op::Or => Op::Xor,
                Op::Lt => Op::Leq,
                Op::Geq => Op::Gt,
                Op::Eq => Op::Neq,
                Op::Orr => Op::Xorr,
                Op::Bits(high, low @ 1..) => Op::Bits(high - 1, low - 1),
                _ => return false,
            }
        }
        _ => return false,
    }
    true
}

fn mutate_stmt(stmt: &mut Stmt) -> bool {
    match stmt {
        Stmt::When(_, then, otherwise) => std::mem::swap(then, otherwise),
        Stmt::Register { reset: reset @ Some(_), .. } => *reset = None,
        Stmt::Memory(Memory { file: Some(file), .. }) => file.seed ^= 1,
        Stmt::PlusargsValue { plusarg, .. } => *plusarg = Plusarg::Absent,
        Stmt::Assert { predicate, enable, .. } => std::mem::swap(predicate, enable),
        Stmt::Memory(memory) if memory.read_under_write == ReadUnderWrite::Old => {
            memory.read_under_write = ReadUnderWrite::New
        }
        Stmt::Memory(memory) => memory.read_under_write = ReadUnderWrite::Old,
        _ => return false,
    }
    true
}

impl Generator {
    /// Adds a near duplicate of the module `original`, and returns its index.
    pub(super) fn add_near_duplicate(&mut self, original: usize) -> usize {
        let mut duplicate = self.modules[original].clone();
        duplicate.annotations.retain(|annotation| !matches!(annotation, Annotation::WiringSource(_)));
        if !duplicate.annotations.is_empty() && self.roll_percent(30) {
            duplicate.annotations.remove(self.rng.usize(..duplicate.annotations.len()));
        }
        let mut is_mutated = false;
        match self.rng.u8(..6) {
            0 | 1 => {}
            2 => duplicate.walk_stmts(|stmt| is_mutated = is_mutated || (self.roll_percent(30) && mutate_stmt(stmt))),
            _ => duplicate.walk_exprs(|expr| is_mutated = is_mutated || (self.roll_percent(15) && mutate_expr(expr))),
        }
        if self.roll_percent(30) {
            duplicate.variation = self.generate_variation();
        }
        duplicate.variation.reverse_memory_port_names ^= self.rng.bool();
        self.modules.push(duplicate);
        self.modules.len() - 1
    }
}
