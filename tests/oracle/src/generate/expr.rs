//! Random expressions, biased toward common subexpressions, corner-case constants and patterns that compilers rewrite.

use ethnum::I256;

use super::Generator;
use super::signal::Rank;
use crate::circuit::Op::*;
use crate::circuit::{Expr, Op, Type, Version, get_min_width};
use crate::model::ops::{GroundType, get_result_type};
use crate::random::{choose_item, generate_corner_value};

/// The operations on integers. Their parameters are chosen for each use.
#[rustfmt::skip]
pub const OPS: &[Op] = &[
    Add, Sub, Mul, Div, Rem, Lt, Leq, Gt, Geq, Eq, Neq, And, And, Or, Or, Xor, Cat, Cat, Dshl, Dshr, AsUInt, AsSInt,
    Cvt, Neg, Not, Not, Andr, Orr, Xorr, Pad(0), Shl(0), Shr(0), Head(0), Tail(0), Bits(0, 0), Bits(0, 0),
];

/// An integer expression, with its type and the highest rank that it reads.
#[derive(Clone)]
pub struct Term {
    pub expr: Expr,
    pub ty: GroundType,
    pub rank: Rank,
}

impl Generator {
    pub(super) fn generate_literal(&mut self, ty: GroundType) -> Term {
        let value = ty.wrap_value(generate_corner_value(&mut self.rng, ty.width));
        Term { expr: Expr::Literal { signed: ty.is_signed(), width: ty.width, value, sized: true }, ty, rank: 0 }
    }

    /// Returns a literal of `expected_type`, or an unsized literal of the same signedness.
    fn generate_unsized_literal(&mut self, expected_type: GroundType) -> Term {
        let mut term = self.generate_literal(expected_type);
        if let Expr::Literal { signed, width, value, sized } = &mut term.expr
            && self.roll_percent(25)
        {
            (*width, *sized) = (get_min_width(*signed, *value), false);
            term.ty.width = *width;
        }
        term
    }

    fn generate_leaf(&mut self, rank_limit: Rank) -> Term {
        if !self.state.terms.is_empty() && self.roll_percent(20) {
            let term = &self.state.terms[self.rng.usize(..self.state.terms.len())];
            if term.rank < rank_limit {
                return term.clone();
            }
        }
        if self.roll_percent(90)
            && let Some((reference, rank)) = self.choose_source(rank_limit, &|ty| matches!(ty, Type::Int { .. }))
            && let Type::Int { signed, width, .. } = reference.ty
        {
            return Term { expr: reference.expr, ty: GroundType::int(signed, width), rank };
        }
        let ty = GroundType::int(self.roll_percent(35), self.choose_width());
        self.generate_unsized_literal(ty)
    }

    /// Returns an expression about `depth` levels deep that reads only ranks below `rank_limit`.
    pub(super) fn generate_term(&mut self, depth: u32, rank_limit: Rank) -> Term {
        if depth == 0 || self.roll_percent(15) {
            return self.generate_leaf(rank_limit);
        }
        let first = self.generate_term(depth - 1, rank_limit);
        let term = match self.rng.u8(..20) {
            0..3 => {
                let select = self.generate_select(rank_limit);
                let other = self.generate_second_operand(&first, depth, rank_limit);
                if self.rng.bool() { build_mux(select, first, other) } else { build_mux(select, other, first) }
            }
            3..6 => self.generate_idiom(first, depth, rank_limit),
            6..11 if self.features.intrinsics => self.generate_intrinsic(first, rank_limit),
            _ => {
                let op = choose_item(&mut self.rng, &self.ops);
                self.generate_operation(op, first, depth, rank_limit)
            }
        };
        if depth <= 2 && self.roll_percent(40) {
            self.state.terms.push(term.clone());
        }
        term
    }

    /// Returns a second operand of the same signedness as `first`.
    pub(super) fn generate_second_operand(&mut self, first: &Term, depth: u32, rank_limit: Rank) -> Term {
        match self.rng.u8(..20) {
            0 => first.clone(),
            1..6 => self.generate_unsized_literal(first.ty),
            choice => {
                let depth = self.rng.u32(..depth);
                let term = self.generate_term(depth, rank_limit);
                if choice < 9 { self.resize_to(term, first.ty) } else { self.with_sign(term, first.ty.is_signed()) }
            }
        }
    }

    fn generate_operation(&mut self, op: Op, first: Term, depth: u32, rank_limit: Rank) -> Term {
        let width = first.ty.width;
        let op = match op {
            Pad(_) => Pad(self.choose_width() + self.rng.u32(..2)),
            Shl(_) => Shl(self.choose_amount(width + 2)),
            Shr(_) => Shr(self.choose_amount(width + 2)),
            Head(_) => Head(self.choose_amount(width)),
            Tail(_) => Tail(self.choose_amount(width)),
            Bits(..) if width == 0 => AsUInt,
            Bits(..) => {
                let a = self.choose_amount(width - 1);
                let b = self.choose_amount(width - 1);
                Bits(a.max(b), a.min(b))
            }
            AsUInt | AsSInt | Cvt | Neg | Not | Andr | Orr | Xorr => op,
            Dshl | Dshr => {
                let max_width =
                    if op == Dshl { choose_item(&mut self.rng, &[1, 2, 3, 6]) } else { self.choose_width().max(3) };
                let amount = self.generate_term(depth - 1, rank_limit);
                let amount = self.truncate_to(amount, GroundType::int(false, max_width));
                return self.build_binary(op, first, amount);
            }
            Cat if self.version == Version::Six && self.roll_percent(35) => {
                return self.generate_variadic_cat(first, rank_limit);
            }
            _ => {
                let second = self.generate_second_operand(&first, depth, rank_limit);
                return if self.rng.bool() {
                    self.build_binary(op, first, second)
                } else {
                    self.build_binary(op, second, first)
                };
            }
        };
        self.build_unary(op, first)
    }

    fn generate_variadic_cat(&mut self, first: Term, rank_limit: Rank) -> Term {
        let terms: Vec<Term> =
            (0..self.rng.usize(..5)).map(|_| self.generate_second_operand(&first, 1, rank_limit)).collect();
        let ty = GroundType::int(false, terms.iter().map(|term| term.ty.width).sum());
        let rank = terms.iter().map(|term| term.rank).max().unwrap_or(0);
        let expr = Expr::Op(Cat, terms.into_iter().map(|term| term.expr).collect());
        if ty.width < 200 { Term { expr, ty, rank } } else { first }
    }

    /// Returns a pattern around `first` that is rare in uniform sampling, but that Chisel emits and compilers match.
    fn generate_idiom(&mut self, first: Term, depth: u32, rank_limit: Rank) -> Term {
        let width = first.ty.width;
        match self.rng.u8(..7) {
            0 if width > 1 => {
                let split = self.rng.u32(1..width);
                let gap = u32::from(self.roll_percent(20));
                let high = self.build_unary(Bits(width - 1, split - gap), first.clone());
                let low = self.build_unary(Bits(split - 1, 0), first);
                self.build_binary(Cat, high, low)
            }
            1 => {
                let op = choose_item(&mut self.rng, &[Add, Sub]);
                let sum = self.generate_operation(op, first, depth, rank_limit);
                self.build_unary(Tail(sum.ty.width.min(1)), sum)
            }
            2 => {
                let select = self.generate_select(rank_limit);
                let second = self.generate_second_operand(&first, 1, rank_limit);
                let again = if self.rng.bool() { select.clone() } else { self.generate_select(rank_limit) };
                let third =
                    if self.rng.bool() { second.clone() } else { self.generate_second_operand(&first, 1, rank_limit) };
                let inner =
                    if self.rng.bool() { build_mux(again, first, second) } else { build_mux(again, second, first) };
                if self.rng.bool() { build_mux(select, inner, third) } else { build_mux(select, third, inner) }
            }
            3 => {
                let inner = choose_item(&mut self.rng, &[Cat, And, Or, Xor, Not, Pad(0), Shl(0)]);
                let outer = choose_item(&mut self.rng, &[Bits(0, 0), Eq, Neq, Lt, Geq, Andr, Orr, Xorr, inner]);
                let inner = self.generate_operation(inner, first, 1, rank_limit);
                self.generate_operation(outer, inner, 1, rank_limit)
            }
            4 => {
                let op = choose_item(&mut self.rng, &[And, Or, Xor, Add, Eq]);
                let negated = self.build_unary(Not, first.clone());
                let first = self.build_unary(AsUInt, first);
                self.build_binary(op, first, negated)
            }
            5 if self.version == Version::Legacy && self.features.invalid => {
                let valid = self.generate_condition(rank_limit);
                Term {
                    rank: first.rank.max(valid.rank),
                    expr: Expr::ValidIf(Box::new([valid.expr, first.expr])),
                    ..first
                }
            }
            _ => {
                let op = choose_item(&mut self.rng, OPS);
                self.generate_operation(op, first, depth, rank_limit)
            }
        }
    }

    /// Returns a number in `0..=max`, biased toward the bounds.
    fn choose_amount(&mut self, max: u32) -> u32 {
        match self.rng.u8(..8) {
            0 => 0,
            1 => max.min(1),
            2 => max,
            3 => max.saturating_sub(self.rng.u32(1..3)),
            4 => max.min(self.choose_width()),
            _ => self.rng.u32(..=max),
        }
    }

    /// Returns `op` applied to `a`, or `a` if the result would be too wide.
    fn build_unary(&self, op: Op, a: Term) -> Term {
        match get_result_type(op, a.ty, a.ty, self.version) {
            Some(ty) => Term { expr: Expr::Op(op, vec![a.expr]), ty, rank: a.rank },
            None => a,
        }
    }

    /// Returns `op` applied to `a` and `b`, or `a` if the result would be too wide.
    fn build_binary(&self, op: Op, a: Term, b: Term) -> Term {
        match get_result_type(op, a.ty, b.ty, self.version) {
            Some(ty) => Term { expr: Expr::Op(op, vec![a.expr, b.expr]), ty, rank: a.rank.max(b.rank) },
            None => a,
        }
    }

    pub(super) fn with_sign(&self, term: Term, signed: bool) -> Term {
        if term.ty.is_signed() == signed { term } else { self.build_unary(if signed { AsSInt } else { AsUInt }, term) }
    }

    /// Returns `term` with the signedness of `ty`, truncated to the width of `ty` if it is wider.
    pub(super) fn truncate_to(&mut self, mut term: Term, ty: GroundType) -> Term {
        if let Some(excess @ 1..) = term.ty.width.checked_sub(ty.width) {
            let low = if self.rng.bool() { 0 } else { self.choose_amount(excess) };
            term = self.build_unary(if ty.width == 0 { Head(0) } else { Bits(low + ty.width - 1, low) }, term);
        }
        self.with_sign(term, ty.is_signed())
    }

    pub(super) fn resize_to(&mut self, term: Term, ty: GroundType) -> Term {
        let term = self.truncate_to(term, ty);
        if term.ty.width < ty.width { self.build_unary(Pad(ty.width), term) } else { term }
    }

    /// Returns a `UInt<1>` that reads only ranks below `rank_limit`.
    pub(super) fn generate_condition(&mut self, rank_limit: Rank) -> Term {
        let known = self.state.terms.iter().rev().filter(|term| term.ty == GroundType::BIT && term.rank < rank_limit);
        if let Some(term) = known.take(2).last().cloned()
            && self.roll_percent(30)
        {
            return if self.rng.bool() { term } else { self.build_unary(Not, term) };
        }
        let leaf = self.generate_leaf(rank_limit);
        let term = if self.roll_percent(30) {
            let op = choose_item(&mut self.rng, &[Eq, Neq, Lt, Leq, Gt, Geq, Orr, Xorr]);
            self.generate_operation(op, leaf, 1, rank_limit)
        } else {
            self.resize_to(leaf, GroundType::BIT)
        };
        self.state.terms.push(term.clone());
        term
    }

    /// Returns the condition of a mux, which may have width zero.
    pub(super) fn generate_select(&mut self, rank_limit: Rank) -> Term {
        if self.roll_percent(2) {
            self.generate_literal(GroundType::int(false, 0))
        } else {
            self.generate_condition(rank_limit)
        }
    }

    /// Returns an index for `length` elements, which is sometimes narrower or wider than needed.
    pub(super) fn generate_index(&mut self, length: usize, rank_limit: Rank) -> Term {
        let exact_width = length.next_power_of_two().ilog2();
        let width = match self.rng.u8(..12) {
            0 => exact_width.saturating_sub(1),
            1 => exact_width + 1,
            2 => self.choose_width(),
            _ => exact_width,
        };
        let leaf = self.generate_leaf(rank_limit);
        self.truncate_to(leaf, GroundType::int(false, width))
    }

    /// Returns an index that is less than `length`.
    pub(super) fn generate_address(&mut self, length: usize, rank_limit: Rank) -> Term {
        let index = self.generate_index(length, rank_limit);
        if index.ty.width <= length.ilog2() {
            return index;
        }
        let ty = GroundType::int(false, get_min_width(false, I256::from(length as u64)));
        self.build_binary(Rem, index, Term { expr: Expr::uint(ty.width, length), ty, rank: 0 })
    }
}

fn build_mux(select: Term, high: Term, low: Term) -> Term {
    let ty = GroundType { width: high.ty.width.max(low.ty.width), ..high.ty };
    let rank = select.rank.max(high.rank).max(low.rank);
    Term { expr: Expr::Mux(Box::new([select.expr, high.expr, low.expr])), ty, rank }
}
