//! Random statements: declarations, connects and conditions.

use super::Generator;
use super::signal::{Flow, Rank, Reference, Signal};
use super::types::with_known_width;
use crate::circuit::{ASYNC_RESET, Block, Expr, Op, RESET, Root, Stmt, Type};
use crate::model::ops::GroundType;

const MAX_NESTING: usize = 3;

fn get_int_type(ty: &Type) -> Option<GroundType> {
    if let Type::Int { signed, width, .. } = *ty { Some(GroundType::int(signed, width)) } else { None }
}

impl Generator {
    pub(super) fn generate_statement(&mut self, block: &mut Block) {
        let may_nest = self.state.guards.len() < MAX_NESTING;
        loop {
            return match self.rng.u8(..29) {
                0..6 => self.generate_node(block),
                6..8 => self.generate_wire(block),
                8..13 if self.features.registers => self.generate_register(block),
                13 => self.override_connect(block),
                14..18 if self.features.whens && may_nest => self.generate_when(block),
                18..20 if self.features.enums && may_nest => self.generate_match(block),
                20..23 if self.features.memories && self.state.next_name < 14 => self.generate_memory(block),
                23 if !self.state.memories.is_empty() => self.generate_extra_memory_port(block),
                24..27 if self.features.assertions => self.generate_assertion(block),
                27 if self.features.intrinsics && self.rng.bool() => self.generate_plusargs_value(block),
                28 if self.features.layers && self.state.guards.len() == 1 && self.state.guards[0] < Rank::MAX => {
                    self.generate_layer_blocks(None, block)
                }
                _ => continue,
            };
        }
    }

    fn generate_node(&mut self, block: &mut Block) {
        let template = self.generate_any_type(false, true);
        let (expr, ty, rank) = self.generate_composite(&template, Rank::MAX).unwrap_or_else(|| {
            let term = self.generate_term(3, Rank::MAX);
            (term.expr, Type::int(term.ty.is_signed(), term.ty.width), term.rank)
        });
        let name = self.allocate_name();
        block.push(Stmt::Node(name, expr));
        self.declare_signal(Signal::new(Root::Local(name), ty, Flow::Source, rank.max(1)));
    }

    /// Returns an aggregate or enumeration equivalent to `expected_type`, with its type and rank, if one is in scope.
    fn generate_composite(&mut self, expected_type: &Type, rank_limit: Rank) -> Option<(Expr, Type, Rank)> {
        let one = |this: &mut Self| match expected_type {
            Type::Int { .. } => None,
            Type::Enum(payloads) if this.roll_percent(60) => {
                let variant = this.rng.usize(..payloads.len());
                let term = this.generate_term(1, rank_limit);
                let term = this.resize_to(term, get_int_type(&payloads[variant])?);
                Some((
                    Expr::Variant(expected_type.clone(), variant, Box::new(term.expr)),
                    expected_type.clone(),
                    term.rank,
                ))
            }
            _ => this
                .choose_source(rank_limit, &|ty| ty.is_equivalent(expected_type))
                .map(|(reference, rank)| (reference.expr, reference.ty, rank)),
        };
        let (high, high_type, high_rank) = one(self)?;
        let Some((low, low_type, low_rank)) = self.roll_percent(35).then(|| one(self)).flatten() else {
            return Some((high, high_type, high_rank));
        };
        let select = self.generate_select(rank_limit);
        let rank = select.rank.max(high_rank).max(low_rank);
        Some((Expr::Mux(Box::new([select.expr, high, low])), get_mux_type(&high_type, &low_type), rank))
    }

    fn generate_wire(&mut self, block: &mut Block) {
        let ty = self.generate_any_type(true, true);
        let ty = self.erase_widths(&ty);
        let name = self.allocate_name();
        let rank = self.choose_rank();
        block.push(Stmt::Wire(name, ty.clone()));
        let reference = self.declare_signal(Signal::new(Root::Local(name), ty, Flow::Duplex, rank));
        self.initialize_sinks(&reference, block);
    }

    fn generate_register(&mut self, block: &mut Block) {
        let ty = self.generate_any_type(false, true);
        let ty = self.erase_widths(&ty);
        let name = self.allocate_name();
        let clock = self.choose_clock();
        let reset = self.roll_percent(75).then(|| self.generate_reset(&ty, block));
        block.push(Stmt::Register { name, ty: ty.clone(), clock, reset });
        let signal = Signal { source_rank: Some(0), ..Signal::new(Root::Local(name), ty, Flow::Duplex, Rank::MAX) };
        let reference = signal.to_reference();
        // The first connect determines an inferred width, so it must not read the register.
        if reference.ty.has_uninferred_width() {
            self.drive_sinks(&reference, true, block);
        }
        self.declare_signal(signal);
        match self.rng.u8(..12) {
            0 => {}
            1 => self.drive_constant(&reference, block),
            2..7 if self.features.whens => {
                let condition = self.generate_condition(Rank::MAX);
                let then =
                    self.generate_nested_block(condition.rank, |this, then| this.drive_sinks(&reference, false, then));
                block.push(Stmt::When(condition.expr, then, Block::new()));
            }
            _ => self.drive_sinks(&reference, false, block),
        }
    }

    /// Returns the signal and the value of a reset. Appends any wire or register that they need to `block`.
    fn generate_reset(&mut self, ty: &Type, block: &mut Block) -> (Expr, Expr) {
        let as_async = |expr| Expr::Op(Op::AsAsyncReset, vec![expr]);
        let (signal, is_synchronous) = match (self.rng.u8(..16), self.features.async_reset) {
            (0..3, _) => (self.generate_condition(Rank::MAX).expr, true),
            (3, true) => (as_async(Expr::local(RESET)), false),
            (4, true) if self.roll_percent(30) => (as_async(self.generate_literal(GroundType::BIT).expr), false),
            (5, true) => {
                let name = self.allocate_name();
                let clock = self.choose_in_phase_clock();
                let next = self.generate_condition(Rank::MAX).expr;
                block.push(Stmt::Register { name, ty: Type::uint(1), clock, reset: None });
                block.push(Stmt::Connect(Expr::local(name), next));
                (as_async(Expr::local(name)), false)
            }
            (6..12, true) => (Expr::local(ASYNC_RESET), false),
            (_, may_be_async) => (Expr::local(RESET), self.state.is_top || !may_be_async),
        };
        if ty.has_enum() && !is_synchronous {
            return (Expr::Op(Op::AsUInt, vec![Expr::local(RESET)]), self.generate_reset_value(ty, true, block));
        }
        let may_vary = is_synchronous && self.roll_percent(25);
        (signal, self.generate_reset_value(ty, may_vary, block))
    }

    fn generate_reset_value(&mut self, ty: &Type, may_vary: bool, block: &mut Block) -> Expr {
        match get_int_type(ty) {
            Some(ty) if may_vary && self.roll_percent(70) => {
                let term = self.generate_term(1, Rank::MAX);
                return self.truncate_to(term, ty).expr;
            }
            Some(ty) if !may_vary && self.roll_percent(90) => {
                let width = if self.roll_percent(20) { self.rng.u32(..=ty.width) } else { ty.width };
                return self.generate_literal(GroundType { width, ..ty }).expr;
            }
            _ => {}
        }
        let name = self.allocate_name();
        let ty = ty.map_leaves(&mut with_known_width);
        block.push(Stmt::Wire(name, ty.clone()));
        let reference = Reference { expr: Expr::local(name), ty, flow: Flow::Duplex, rank: Rank::MAX };
        if may_vary {
            self.initialize_sinks(&reference, block)
        } else {
            self.drive_constant(&reference, block)
        }
        reference.expr
    }

    /// Connects a literal to every integer sink in `reference`.
    pub(super) fn drive_constant(&mut self, reference: &Reference, block: &mut Block) {
        match get_int_type(&reference.ty) {
            _ if reference.ty.is_aggregate() => {
                for child in &reference.get_children() {
                    self.drive_constant(child, block);
                }
            }
            _ if reference.flow == Flow::Source => {}
            Some(ty) => block.push(Stmt::Connect(reference.expr.clone(), self.generate_literal(ty).expr)),
            None => self.drive_sinks(reference, true, block),
        }
    }

    /// Drives every sink in `reference` under every condition.
    pub(super) fn initialize_sinks(&mut self, reference: &Reference, block: &mut Block) {
        if reference.flow == Flow::Source && reference.ty.is_passive() {
            return;
        }
        if self.features.invalid && self.roll_percent(30) {
            block.push(Stmt::Invalidate(reference.expr.clone()));
            if reference.ty.has_uninferred_width() || self.roll_percent(70) {
                let condition = self.generate_condition(reference.rank);
                let then =
                    self.generate_nested_block(condition.rank, |this, then| this.drive_sinks(reference, true, then));
                block.push(Stmt::When(condition.expr, then, Block::new()));
            }
        } else if self.features.whens && reference.ty.leaf_count() < 4 && self.roll_percent(15) {
            let condition = self.generate_condition(reference.rank);
            let [then, otherwise] = [true, false].map(|first| {
                self.generate_nested_block(condition.rank, |this, arm| this.drive_sinks(reference, first, arm))
            });
            block.push(Stmt::When(condition.expr, then, otherwise));
        } else {
            self.drive_sinks(reference, true, block);
        }
    }

    /// Connects every sink in `reference`. If `first`, the connect determines an inferred width.
    pub(super) fn drive_sinks(&mut self, reference: &Reference, first: bool, block: &mut Block) {
        // Ignoring the rank occasionally creates false loops. The model rejects the real ones.
        let rank_limit = if self.roll_percent(3) { Rank::MAX } else { reference.rank };
        if reference.flow != Flow::Source
            && reference.ty.is_passive()
            && self.roll_percent(70)
            && let Some((source, ..)) = self.generate_composite(&reference.ty, rank_limit)
        {
            return block.push(Stmt::Connect(reference.expr.clone(), source));
        }
        let source = match reference.ty {
            Type::Bundle(_) | Type::Vector(..) => {
                for child in &reference.get_children() {
                    self.drive_sinks(child, first, block);
                }
                return;
            }
            _ if reference.flow == Flow::Source => return,
            Type::Int { signed, width, inference_var } => {
                let is_leaf_of_many = !matches!(reference.expr, Expr::Ref(_));
                let depth = self.rng.u32(..if is_leaf_of_many { 2 } else { 4 });
                let term = self.generate_term(depth, rank_limit);
                let ty = GroundType::int(signed, width);
                match (inference_var.is_some(), self.rng.u8(..10)) {
                    (true, 0) | (false, 0..6) => self.with_sign(term, signed).expr,
                    (true, _) if first => self.resize_to(term, ty).expr,
                    _ => self.truncate_to(term, ty).expr,
                }
            }
            _ => return self.drive_sinks(reference, first, block),
        };
        block.push(Stmt::Connect(reference.expr.clone(), source));
    }

    /// Overrides an earlier connect.
    fn override_connect(&mut self, block: &mut Block) {
        let Some(reference) = self.choose_sink() else { return };
        if self.features.invalid && self.roll_percent(12) {
            return block.push(Stmt::Invalidate(reference.expr));
        }
        if !reference.ty.is_passive()
            && let Some((other, _)) = self.choose_source(Rank::MAX, &|ty| ty.is_equivalent(&reference.ty))
        {
            match (reference.flow, other.flow) {
                (Flow::Source, Flow::Source) | (Flow::Sink, Flow::Sink) => {}
                (Flow::Source, _) | (_, Flow::Sink) => return block.push(Stmt::Connect(other.expr, reference.expr)),
                _ if other.expr.get_root() == reference.expr.get_root() => {}
                _ => return block.push(Stmt::Connect(reference.expr, other.expr)),
            }
        }
        self.drive_sinks(&reference, false, block);
    }

    /// Returns the block that `fill` generates under a condition of rank `guard`, and removes its declarations from
    /// scope.
    pub(super) fn generate_nested_block(&mut self, guard: Rank, fill: impl FnOnce(&mut Self, &mut Block)) -> Block {
        let signal_count = self.state.signals.len();
        let term_count = self.state.terms.len();
        let memory_count = self.state.memories.len();
        let mut block = Block::new();
        self.state.guards.push(guard);
        fill(self, &mut block);
        self.state.guards.pop();
        self.state.signals.truncate(signal_count);
        self.state.terms.truncate(term_count);
        self.state.memories.truncate(memory_count);
        block
    }

    fn generate_arm(&mut self, block: &mut Block) {
        if self.roll_percent(45) {
            self.generate_statement(block);
        }
        self.override_connect(block);
    }

    fn generate_when(&mut self, block: &mut Block) {
        let rank_limit = if self.rng.bool() { 1 } else { self.state.next_name + 4 };
        let condition = self.generate_condition(rank_limit);
        let then = self.generate_nested_block(condition.rank, Self::generate_arm);
        let otherwise = match self.rng.u8(..5) {
            0 | 1 => self.generate_nested_block(condition.rank, Self::generate_arm),
            2 if self.state.guards.len() < MAX_NESTING => {
                self.generate_nested_block(condition.rank, Self::generate_when)
            }
            _ => Block::new(),
        };
        block.push(Stmt::When(condition.expr, then, otherwise));
    }

    fn generate_match(&mut self, block: &mut Block) {
        let template = self.type_templates[0].clone();
        let Some((subject, Type::Enum(payloads), rank)) = self.generate_composite(&template, self.state.next_name + 4)
        else {
            return;
        };
        let arm = |payload: &Type| {
            let binder = self.allocate_name();
            let body = self.generate_nested_block(rank, |this, body| {
                this.declare_signal(Signal::new(Root::Local(binder), payload.clone(), Flow::Source, rank));
                this.generate_arm(body);
            });
            (binder, body)
        };
        block.push(Stmt::Match(subject, payloads.iter().map(arm).collect()));
    }
}

/// Returns the type of a mux between the equivalent types `a` and `b`.
fn get_mux_type(a: &Type, b: &Type) -> Type {
    let widths = |ty: &Type| {
        let mut widths = Vec::new();
        ty.map_leaves(&mut |leaf| {
            widths.extend(get_int_type(leaf).map(|leaf| leaf.width));
            leaf.clone()
        });
        widths
    };
    let mut others = widths(b).into_iter();
    a.map_leaves(&mut |leaf| match get_int_type(leaf) {
        Some(own) => Type::int(own.is_signed(), own.width.max(others.next().unwrap_or(0))),
        None => leaf.clone(),
    })
}
