//! Elaborates expressions, and the connects that read and write them leaf by leaf.

use smallvec::{SmallVec, smallvec};

use super::ModelError;
use super::elaborate::{Elaborator, Leaf, SinkId, TAG_WIDTH};
use super::netlist::{Gate, Net};
use super::ops::{self, GroundKind, GroundType};
use crate::circuit::{Expr, Op, Type};

/// The nets of a value's leaves.
type Nets = SmallVec<[Net; 4]>;

/// The leaves that a reference may select. Only the structure of `ty` is used: the nets hold the widths.
struct ResolvedReference {
    ty: Type,
    binding: usize,
    /// Each possible index of its first leaf, with the condition that selects it if any index is dynamic.
    starts: SmallVec<[(usize, Option<Net>); 2]>,
}

/// Checks that `a` and `b` are equivalent if either is an aggregate or enumeration. The nets check other types.
pub fn check_types_equivalent(a: &Type, b: &Type) -> Result<(), ModelError> {
    let is_plain = |ty: &Type| !ty.is_aggregate() && !ty.has_enum();
    if is_plain(a) && is_plain(b) || a.is_equivalent(b) { Ok(()) } else { Err("types that are not equivalent") }
}

impl Elaborator<'_> {
    /// Adds a mux that is as wide as its wider input.
    pub fn add_mux(&mut self, select: Net, high: Net, low: Net) -> Net {
        let a = self.netlist.types[high];
        let b = self.netlist.types[low];
        self.netlist.add_gate(Gate::Mux(select, high, low), GroundType { width: a.width.max(b.width), ..a })
    }

    /// Adds an operation with a one-bit result.
    pub fn add_logic(&mut self, op: Op, a: Net, b: Net) -> Net {
        self.netlist.add_gate(Gate::Op(op, a, b), GroundType::BIT)
    }

    /// Adds `a && b`, which is 0 whenever `a` is 0, even if `b` is undefined.
    pub fn add_and(&mut self, a: Net, b: Net) -> Net {
        self.add_mux(a, b, a)
    }

    /// Adds a comparison of `net` with `value`, which must be less than 256.
    pub fn add_equals(&mut self, net: Net, value: usize) -> Net {
        let value = self.add_constant(8, value);
        self.add_logic(Op::Eq, net, value)
    }

    /// Returns the net of `expr`, which must not be an aggregate.
    pub fn elaborate_scalar(&mut self, expr: &Expr) -> Result<Net, ModelError> {
        let (ty, nets) = self.elaborate_value(expr)?;
        if ty.is_aggregate() { Err("an aggregate as an operand") } else { Ok(nets[0]) }
    }

    fn elaborate_checked_scalar(
        &mut self,
        expr: &Expr,
        predicate: impl Fn(GroundType) -> bool,
        error: ModelError,
    ) -> Result<Net, ModelError> {
        let net = self.elaborate_scalar(expr)?;
        self.require_condition(predicate(self.netlist.types[net]), error);
        Ok(net)
    }

    /// Returns the net of `expr`, which must be a `UInt<1>`.
    pub fn elaborate_condition(&mut self, expr: &Expr) -> Result<Net, ModelError> {
        self.elaborate_checked_scalar(expr, |ty| ty == GroundType::BIT, "a condition that is not a UInt<1>")
    }

    /// Returns the net of `expr`, which must be a `UInt`.
    pub fn elaborate_index(&mut self, expr: &Expr) -> Result<Net, ModelError> {
        self.elaborate_checked_scalar(expr, |ty| ty.kind == GroundKind::UInt, "an index that is not a UInt")
    }

    /// Returns the net of `expr`, which must be a `Clock`.
    pub fn elaborate_clock(&mut self, expr: &Expr) -> Result<Net, ModelError> {
        self.elaborate_checked_scalar(expr, |ty| ty.kind == GroundKind::Clock, "a clock that is not a Clock")
    }

    /// Returns the type and the leaves of `expr`, which must be passive.
    pub fn elaborate_value(&mut self, expr: &Expr) -> Result<(Type, Nets), ModelError> {
        let net = match expr {
            &Expr::Literal { signed, width, value, .. } => {
                self.netlist.add_gate(Gate::Literal(value), GroundType::int(signed, width))
            }
            Expr::Ref(_) | Expr::Field(..) | Expr::Index(..) | Expr::Access(_) => {
                let reference = self.resolve_reference(expr)?;
                let nets = (0..reference.ty.leaf_count()).map(|leaf| self.read_leaf(&reference, leaf)).collect();
                return if reference.ty.is_passive() { Ok((reference.ty, nets)) } else { Err("a value with a flip") };
            }
            Expr::Op(op, operands) => self.elaborate_operation(*op, operands)?,
            Expr::Intrinsic(intrinsic, operands) => self.elaborate_intrinsic(*intrinsic, operands)?,
            Expr::Mux(operands) => {
                let [select, high, low] = &**operands;
                let is_select = |ty: GroundType| ty.kind == GroundKind::UInt && ty.width <= 1;
                let select = self.elaborate_checked_scalar(
                    select,
                    is_select,
                    "a mux condition that is not a UInt of at most 1 bit",
                )?;
                let (ty, mut highs) = self.elaborate_value(high)?;
                let (low_type, lows) = self.elaborate_value(low)?;
                check_types_equivalent(&ty, &low_type)?;
                for (high, low) in highs.iter_mut().zip(lows) {
                    self.require_condition(
                        self.netlist.types[*high].kind == self.netlist.types[low].kind,
                        "mux inputs of different kinds",
                    );
                    *high = self.add_mux(select, *high, low);
                }
                return Ok((ty, highs));
            }
            Expr::ValidIf(operands) => {
                let valid = self.elaborate_condition(&operands[0])?;
                let value = self.elaborate_scalar(&operands[1])?;
                let undefined = self.netlist.add_gate(Gate::Undefined, self.netlist.types[value]);
                self.add_mux(valid, value, undefined)
            }
            Expr::Variant(ty, variant, payload) => {
                let Type::Enum(payloads) = ty else { return Err("a variant of a type that is not an enumeration") };
                let expected = self.get_ground_type(&payloads[*variant]);
                let payload =
                    self.elaborate_checked_scalar(payload, |ty| ty == expected, "a payload of the wrong type")?;
                let tag = self.add_constant(TAG_WIDTH, *variant);
                return Ok((
                    ty.clone(),
                    smallvec![self.netlist.add_gate(Gate::Op(Op::Cat, payload, tag), self.get_ground_type(ty))],
                ));
            }
        };
        let ty = self.netlist.types[net];
        Ok((Type::int(ty.is_signed(), ty.width), smallvec![net]))
    }

    fn elaborate_operation(&mut self, op: Op, operands: &[Expr]) -> Result<Net, ModelError> {
        let nets = operands.iter().map(|operand| self.elaborate_scalar(operand)).collect::<Result<Nets, _>>()?;
        Ok(match (op, &nets[..]) {
            (Op::Cat, _) => {
                let kinds = |pair: &[Net]| self.netlist.types[pair[0]].kind == self.netlist.types[pair[1]].kind;
                self.require_condition(nets.windows(2).all(kinds), "a cat of operands of different kinds");
                let empty = self.add_constant(0, 0);
                nets.iter().fold(empty, |high, &low| {
                    let low = self.add_primitive(Op::Tail(0), low, low);
                    self.add_primitive(Op::Cat, high, low)
                })
            }
            (_, &[a]) => self.add_primitive(op, a, a),
            (_, &[a, b]) => self.add_primitive(op, a, b),
            _ => return Err("the wrong number of operands"),
        })
    }

    fn add_primitive(&mut self, op: Op, a: Net, b: Net) -> Net {
        let a_type = self.netlist.types[a];
        let b_type = self.netlist.types[b];
        let ty = ops::get_result_type(op, a_type, b_type, self.circuit.version);
        self.require_condition(ty.is_some(), "operands of the wrong type, or too wide");
        self.require_condition(a_type.width >= ops::get_min_operand_width(op), "an operand that is too narrow");
        self.netlist.add_gate(Gate::Op(op, a, b), ty.unwrap_or(GroundType::int(false, 0)))
    }

    fn resolve_reference(&mut self, expr: &Expr) -> Result<ResolvedReference, ModelError> {
        let step = |mut reference: ResolvedReference, ty: &Type, leaves: usize| {
            for (start, _) in &mut reference.starts {
                *start += leaves;
            }
            Ok(ResolvedReference { ty: ty.clone(), ..reference })
        };
        match expr {
            Expr::Ref(root) => {
                let bindings = &self.scope.bindings;
                let binding = bindings.iter().position(|binding| binding.root == *root).ok_or("an unknown name")?;
                if let Some(layer) = bindings[binding].layer
                    && !self.scope.layer.is_some_and(|current| current.is_within(layer))
                {
                    return Err("a reference from outside the layer of its declaration");
                }
                Ok(ResolvedReference { ty: bindings[binding].ty.clone(), binding, starts: smallvec![(0, None)] })
            }
            Expr::Field(bundle, index) => {
                let reference = self.resolve_reference(bundle)?;
                let Type::Bundle(fields) = reference.ty.clone() else {
                    return Err("a field of a value that is not a bundle");
                };
                let field = fields.get(*index).ok_or("a missing field")?;
                step(reference, &field.ty, fields[..*index].iter().map(|field| field.ty.leaf_count()).sum())
            }
            Expr::Index(vector, index) => {
                let reference = self.resolve_reference(vector)?;
                match reference.ty.clone() {
                    Type::Vector(element, length) if *index < length => {
                        step(reference, &element, index * element.leaf_count())
                    }
                    _ => Err("a missing element"),
                }
            }
            Expr::Access(operands) => {
                let reference = self.resolve_reference(&operands[0])?;
                let index = self.elaborate_index(&operands[1])?;
                let Type::Vector(element, length) = &reference.ty else {
                    return Err("an element of a value that is not a vector");
                };
                let mut starts = SmallVec::new();
                for element_index in 0..*length {
                    let chosen = self.add_equals(index, element_index);
                    for &(start, outer) in &reference.starts {
                        let condition = outer.map_or(chosen, |outer| self.add_and(outer, chosen));
                        starts.push((start + element_index * element.leaf_count(), Some(condition)));
                    }
                }
                Ok(ResolvedReference { ty: Type::clone(element), starts, ..reference })
            }
            _ => Err("an expression that is not a reference"),
        }
    }

    fn get_leaf(&self, reference: &ResolvedReference, index: usize) -> Leaf {
        self.scope.bindings[reference.binding].leaves[index]
    }

    /// Returns the net of a `leaf` of `reference`. An index out of range gives an undefined value.
    fn read_leaf(&mut self, reference: &ResolvedReference, leaf: usize) -> Net {
        let first = self.get_leaf(reference, reference.starts[0].0 + leaf).read;
        let mut value = first;
        if reference.starts[0].1.is_some() {
            value = self.netlist.add_gate(Gate::Undefined, self.netlist.types[first]);
        }
        for &(start, condition) in &reference.starts {
            if let Some(condition) = condition {
                value = self.add_mux(condition, self.get_leaf(reference, start + leaf).read, value);
            }
        }
        value
    }

    /// Connects `source` to a `leaf` of `reference`, or invalidates it if `source` is `None`. An index out of range
    /// writes nothing.
    fn write_leaf(
        &mut self,
        reference: &ResolvedReference,
        leaf: usize,
        source: Option<Net>,
    ) -> Result<(), ModelError> {
        for &(start, condition) in &reference.starts {
            let Leaf { read, sink, mask } = self.get_leaf(reference, start + leaf);
            let (sink, value) = match (sink, source) {
                (Some(sink), Some(source)) => {
                    self.constrain_sink(sink, source);
                    (sink, source)
                }
                (Some(sink), None) => (sink, self.netlist.add_gate(Gate::Undefined, self.netlist.types[read])),
                (None, Some(_)) => return Err("a connect to a source"),
                (None, None) => continue,
            };
            self.check_layer_isolation(reference)?;
            self.drive_sink(sink, condition, value);
            if let Some(mask) = mask {
                let written = if source.is_some() { self.add_constant(1, 1) } else { value };
                self.drive_sink(mask, condition, written);
            }
        }
        Ok(())
    }

    /// Checks that the current layer block may drive `reference`.
    fn check_layer_isolation(&self, reference: &ResolvedReference) -> Result<(), ModelError> {
        if self.scope.bindings[reference.binding].layer != self.scope.layer {
            return Err("a layer block that drives an outer declaration");
        }
        Ok(())
    }

    fn drive_sink(&mut self, sink: SinkId, condition: Option<Net>, value: Net) {
        self.drivers[sink] = match condition {
            None => Some(value),
            Some(condition) => self.drivers[sink].map(|before| self.add_mux(condition, value, before)),
        };
    }

    /// Elaborates `connect`.
    pub fn elaborate_connect(&mut self, sink: &Expr, source: &Expr) -> Result<(), ModelError> {
        let left = self.resolve_reference(sink)?;
        if left.ty.is_passive() {
            let (ty, nets) = self.elaborate_value(source)?;
            check_types_equivalent(&left.ty, &ty)?;
            return nets.into_iter().enumerate().try_for_each(|(leaf, net)| self.write_leaf(&left, leaf, Some(net)));
        }
        let right = self.resolve_reference(source)?;
        check_types_equivalent(&left.ty, &right.ty)?;
        // As in firtool, an empty vector counts as driven, although it has no leaf.
        for (reference, flip) in [(&left, false), (&right, true)] {
            if reference.ty.has_empty_vector(flip) {
                self.check_layer_isolation(reference)?;
            }
        }
        let mut flips = Vec::new();
        left.ty.for_each_leaf(false, &mut |_, flip| flips.push(flip));
        flips.into_iter().enumerate().try_for_each(|(leaf, flip)| {
            let (to, from) = if flip { (&right, &left) } else { (&left, &right) };
            let value = self.read_leaf(from, leaf);
            self.write_leaf(to, leaf, Some(value))
        })
    }

    /// Elaborates `invalidate`.
    pub fn elaborate_invalidate(&mut self, sink: &Expr) -> Result<(), ModelError> {
        let reference = self.resolve_reference(sink)?;
        (0..reference.ty.leaf_count()).try_for_each(|leaf| self.write_leaf(&reference, leaf, None))
    }
}
