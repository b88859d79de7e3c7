//! The operands of each operation. This is the only list of them: visiting and renumbering both derive from it.

use super::{Command, Intrinsic, MemoryPort, Module, OpId, OpKind, PropertyExpression};

impl OpKind {
    /// Returns this operation with `map` applied, in order, to each operand that is not stored in a side table.
    #[inline(always)]
    pub(crate) fn map_operands(self, mut map: impl FnMut(OpId) -> OpId) -> OpKind {
        use OpKind::*;
        match self {
            Node(value) => Node(map(value)),
            Register { clock } => Register { clock: map(clock) },
            Reset { register, signal, value } => {
                Reset { register: map(register), signal: map(signal), value: map(value) }
            }
            PrimOp(prim_op) => PrimOp(prim_op.map_operands(map)),
            StaticAccess { base, first_leaf_index } => StaticAccess { base: map(base), first_leaf_index },
            DynamicAccess { base, index } => DynamicAccess { base: map(base), index: map(index) },
            EnumCreate { variant_index, data } => EnumCreate { variant_index, data: map(data) },
            EnumPayload { value, variant_index } => EnumPayload { value: map(value), variant_index },
            Probe(target) => Probe(map(target)),
            ProbeRead(probe) => ProbeRead(map(probe)),
            Connect { sink, source } => Connect { sink: map(sink), source: map(source) },
            Invalidate(sink) => Invalidate(map(sink)),
            Define { sink, source } => Define { sink: map(sink), source: map(source) },
            PropertyAssign { sink, source } => PropertyAssign { sink: map(sink), source: map(source) },
            PropertyAssert { condition, message } => {
                PropertyAssert { condition: map(condition), message: map(message) }
            }
            Attach(lhs, rhs) => Attach(map(lhs), map(rhs)),
            When(condition) => When(map(condition)),
            Match(value) => Match(map(value)),
            // These operations keep their operands in a side table.
            MemoryPort(_) | Intrinsic(_) | Property(_) | Command(_) => self,
            Port { .. } | Wire | Instance(_) | Memory(_) | Literal(_) | WideLiteral(_) => self,
            Else | MatchArm(_) | LayerBlock(_) | Contract | End => self,
        }
    }
}

/// Defines `visit_operands` and `visit_operands_mut` for the side table entry type `$Entry`, from one `$body`.
macro_rules! impl_operand_visitors {
    ($Entry:ty, |$entry:ident, $visit:ident| $body:block) => {
        impl $Entry {
            fn visit_operands(&self, mut $visit: impl FnMut(&OpId)) {
                let $entry = self;
                $body
            }

            fn visit_operands_mut(&mut self, mut $visit: impl FnMut(&mut OpId)) {
                let $entry = self;
                $body
            }
        }
    };
}

impl_operand_visitors!(MemoryPort, |port, visit| {
    let MemoryPort { memory, address, clock, declared_kind: _ } = port;
    visit(memory);
    visit(address);
    visit(clock);
});

impl_operand_visitors!(Command, |command, visit| {
    let Command { kind: _, clock_and_enable, arguments } = command;
    if let Some((clock, enable)) = clock_and_enable {
        visit(clock);
        visit(enable);
    }
    for argument in arguments {
        visit(argument);
    }
});

impl_operand_visitors!(Intrinsic, |intrinsic, visit| {
    let Intrinsic { name: _, parameters: _, arguments, has_result: _ } = intrinsic;
    for argument in arguments {
        visit(argument);
    }
});

impl_operand_visitors!(PropertyExpression, |expression, visit| {
    use PropertyExpression::*;
    match expression {
        Domain(operands) | Apply(_, operands) => {
            for operand in operands {
                visit(operand);
            }
        }
        Field(base, _) => visit(base),
        Integer(_) | Bool(_) | Double(_) | String(_) | Path(_) | Unknown | Object(_) => {}
    }
});

impl Module {
    /// Calls `visit` on each operand of `op`, in order.
    pub(crate) fn visit_operands(&self, op: OpId, mut visit: impl FnMut(OpId)) {
        let mut visit = |operand: &OpId| visit(*operand);
        match self.get_op_kind(op) {
            OpKind::MemoryPort(index) => self.body.memory_ports[index as usize].visit_operands(visit),
            OpKind::Command(index) => self.body.commands[index as usize].visit_operands(visit),
            OpKind::Intrinsic(index) => self.body.intrinsics[index as usize].visit_operands(visit),
            OpKind::Property(index) => self.properties[index as usize].visit_operands(visit),
            kind => {
                kind.map_operands(|operand| {
                    visit(&operand);
                    operand
                });
            }
        }
    }

    /// Applies `map` to every operand in the side tables, which [`OpKind::map_operands`] does not reach.
    pub(crate) fn map_side_table_operands(&mut self, map: impl Fn(OpId) -> OpId) {
        let update = |operand: &mut OpId| *operand = map(*operand);
        for port in &mut self.body.memory_ports {
            port.visit_operands_mut(update);
        }
        for command in &mut self.body.commands {
            command.visit_operands_mut(update);
        }
        for intrinsic in &mut self.body.intrinsics {
            intrinsic.visit_operands_mut(update);
        }
        for property in &mut self.properties {
            property.visit_operands_mut(update);
        }
        let associations = std::mem::take(&mut self.domain_associations).into_iter();
        self.domain_associations =
            associations.map(|(op, domains)| (map(op), domains.into_iter().map(&map).collect())).collect();
    }
}
