//! Random intrinsics, assertions and derived clocks.

use super::Generator;
use super::expr::Term;
use super::signal::{Flow, Rank, Signal};
use crate::circuit::{
    ASYNC_RESET, AssertSyntax, Block, CLOCK, Expr, Intrinsic, Op, Plusarg, RESET, Root, SLOW_CLOCK, Stmt, Type, Version,
};
use crate::model::ops::GroundType;
use crate::random::choose_item;

/// A clock that the current module has derived.
#[derive(Clone)]
pub struct DerivedClock {
    expr: Expr,
    /// Whether it rises only with a clock input. The model supports other clocks only on registers.
    is_in_phase: bool,
}

impl Generator {
    /// Returns a clock for a register.
    pub(super) fn choose_clock(&mut self) -> Expr {
        if !self.state.derived_clocks.is_empty() && self.roll_percent(50) {
            return choose_item(&mut self.rng, &self.state.derived_clocks).expr;
        }
        self.choose_in_phase_clock()
    }

    /// Returns a clock input, or a gated or divided one.
    pub(super) fn choose_in_phase_clock(&mut self) -> Expr {
        if !self.state.derived_clocks.is_empty() && self.roll_percent(50) {
            let derived = choose_item(&mut self.rng, &self.state.derived_clocks);
            if derived.is_in_phase {
                return derived.expr;
            }
        }
        let clock = Expr::local(if self.features.slow_clock && self.roll_percent(40) { SLOW_CLOCK } else { CLOCK });
        if self.roll_percent(4) { Expr::Op(Op::AsClock, vec![Expr::Op(Op::AsUInt, vec![clock])]) } else { clock }
    }

    /// Appends a node that holds a gated, inverted, divided or register-driven clock to the module's `body`.
    pub(super) fn generate_derived_clock(&mut self, body: &mut Block) {
        let mut source = self.choose_in_phase_clock();
        let has_intrinsics = self.version >= Version::Four;
        let (expr, is_in_phase) = match self.rng.u8(..8) {
            0..3 if has_intrinsics => {
                let is_in_phase = self.roll_percent(85);
                if !is_in_phase {
                    source = Expr::Intrinsic(Intrinsic::ClockInverter, vec![source]);
                }
                let mut operands = vec![source];
                for _ in 0..self.rng.usize(1..=2) {
                    operands.push(self.generate_condition(Rank::MAX).expr);
                }
                (Expr::Intrinsic(Intrinsic::ClockGate, operands), is_in_phase)
            }
            3..5 if has_intrinsics => (Expr::Intrinsic(Intrinsic::ClockInverter, vec![source]), false),
            5..7 if has_intrinsics => (Expr::Intrinsic(Intrinsic::ClockDivider(self.rng.u32(..3)), vec![source]), true),
            _ => {
                let name = self.allocate_name();
                let reset = (Expr::Op(Op::AsUInt, vec![Expr::local(RESET)]), Expr::uint(1, 0));
                let toggle = self.generate_condition(Rank::MAX).expr;
                body.push(Stmt::Register { name, ty: Type::uint(1), clock: source, reset: Some(reset) });
                body.push(Stmt::Connect(Expr::local(name), Expr::Op(Op::Xor, vec![Expr::local(name), toggle])));
                (Expr::Op(Op::AsClock, vec![Expr::local(name)]), false)
            }
        };
        let name = self.allocate_name();
        body.push(Stmt::Node(name, expr));
        self.state.derived_clocks.push(DerivedClock { expr: Expr::local(name), is_in_phase });
    }

    /// Returns an intrinsic expression that may use `first`, and reads only ranks below `rank_limit`.
    pub(super) fn generate_intrinsic(&mut self, first: Term, rank_limit: Rank) -> Term {
        let (intrinsic, operands, width) = match self.rng.u8(..8) {
            0 => {
                let aggregate =
                    self.choose_source(rank_limit, &|ty| ty.is_aggregate() && ty.is_passive() && !ty.has_enum());
                (Intrinsic::SizeOf, vec![aggregate.map_or(first.expr, |(reference, _)| reference.expr)], 32)
            }
            1 => (Intrinsic::IsX, vec![first.expr], 1),
            2 => (Intrinsic::PlusargsTest(self.choose_plusarg()), Vec::new(), 1),
            3 | 4 if self.features.registers => {
                let reset = if self.features.async_reset && self.rng.bool() { ASYNC_RESET } else { RESET };
                (Intrinsic::HasBeenReset, vec![self.choose_in_phase_clock(), Expr::local(reset)], 1)
            }
            _ => return self.generate_mux_cell(first, rank_limit),
        };
        Term { expr: Expr::Intrinsic(intrinsic, operands), ty: GroundType::int(false, width), rank: first.rank }
    }

    fn generate_mux_cell(&mut self, first: Term, rank_limit: Rank) -> Term {
        let selector_width = self.rng.u32(1..=2);
        let selector = self.generate_term(0, rank_limit);
        let selector = self.truncate_to(selector, GroundType::int(false, selector_width));
        let mut inputs: Vec<Term> =
            (1..1 << selector_width).map(|_| self.generate_second_operand(&first, 1, rank_limit)).collect();
        let signed = first.ty.is_signed();
        inputs.insert(self.rng.usize(..=inputs.len()), first);
        let width = inputs.iter().map(|input| input.ty.width).fold(0, u32::max);
        let rank = inputs.iter().map(|input| input.rank).fold(selector.rank, Rank::max);
        let operands = [selector].into_iter().chain(inputs).map(|term| term.expr).collect();
        let expr = Expr::Intrinsic(Intrinsic::MuxCell { signed, width }, operands);
        Term { expr, ty: GroundType::int(signed, width), rank }
    }

    fn choose_plusarg(&mut self) -> Plusarg {
        choose_item(&mut self.rng, &[Plusarg::Present, Plusarg::Absent])
    }

    pub(super) fn generate_plusargs_value(&mut self, block: &mut Block) {
        let name = self.allocate_name();
        let width = self.choose_width().max(1);
        block.push(Stmt::PlusargsValue { name, width, plusarg: self.choose_plusarg() });
        self.declare_signal(Signal::new(Root::Local(name), Type::uint(width + 1), Flow::Source, 1));
    }

    /// Appends an assertion to `block`. Its enable is a conjunction, so that it seldom fails in the first cycles.
    pub(super) fn generate_assertion(&mut self, block: &mut Block) {
        let mut syntax = AssertSyntax::Statement;
        if self.version >= Version::Four {
            syntax = choose_item(&mut self.rng, &[syntax, AssertSyntax::ChiselAssert, AssertSyntax::ChiselIfElseFatal]);
        }
        let clock = self.choose_in_phase_clock();
        let [predicate, first, second] = [(); 3].map(|()| self.generate_condition(Rank::MAX).expr);
        block.push(Stmt::Assert { syntax, clock, predicate, enable: Expr::Op(Op::And, vec![first, second]) });
    }
}
