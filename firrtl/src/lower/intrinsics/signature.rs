//! The signature of an intrinsic, and the check of a call against it.

use fircone_base::pluralize;

use super::{IntrinsicCall, IntrinsicContext, IntrinsicError, IntrinsicResult};
use crate::ir::{GroundKind, Type};
use crate::lower::raw_builder::RawBuilder;

/// The definition of an intrinsic.
pub(super) struct IntrinsicInfo {
    pub(super) name: &'static str,
    pub(super) parameter_names: &'static [&'static str],
    pub(super) required_operands: &'static [TypeConstraint],
    /// The operands that may follow `required_operands`.
    pub(super) extra_operands: ExtraOperands,
    pub(super) result: ResultConstraint,
    /// Lowers a call that [`Self::check_call`] accepts.
    pub(super) lower: fn(&mut IntrinsicContext<'_>, &IntrinsicCall<'_>) -> IntrinsicResult,
}

#[derive(Clone, Copy)]
pub(super) enum TypeConstraint {
    Clock,
    Reset,
    Bit,
    Ground,
    Any,
}

#[derive(Clone, Copy)]
pub(super) enum ExtraOperands {
    Fixed,
    Optional(TypeConstraint),
    Variadic(TypeConstraint),
}

#[derive(Clone, Copy)]
pub(super) enum ResultConstraint {
    NoResult,
    OptionalResult,
    Returns(TypeConstraint),
}

impl TypeConstraint {
    /// Checks `ty`, whose first leaf has `width`. The error describes the expected type.
    pub(super) fn check_type(self, ty: Type, width: Option<u32>) -> Result<(), &'static str> {
        let (is_satisfied, expected) = match self {
            TypeConstraint::Clock => (ty.ground_kind() == Some(GroundKind::Clock), "a `Clock`"),
            TypeConstraint::Reset => (ty.is_reset_type() && width == Some(1), "a reset"),
            TypeConstraint::Bit => (ty.ground_kind() == Some(GroundKind::UInt) && width == Some(1), "a `UInt<1>`"),
            TypeConstraint::Ground => (ty.ground_kind().is_some(), "a ground type"),
            TypeConstraint::Any => return Ok(()),
        };
        if is_satisfied { Ok(()) } else { Err(expected) }
    }
}

impl IntrinsicInfo {
    /// Checks the parameter names, the operands and the result of `call`.
    pub(super) fn check_call(&self, call: &IntrinsicCall<'_>, builder: &RawBuilder) -> Result<(), IntrinsicError> {
        for (name, _) in call.parameters {
            if !self.parameter_names.contains(&name.as_str()) {
                return Err(format!("has no parameter `{name}`").into());
            }
        }
        self.check_operand_count(call.operands.len())?;
        for (index, operand) in call.operands.iter().enumerate() {
            if let Err(expected) =
                self.get_operand_constraint(index).check_type(operand.ty, operand.get_first_leaf_width(builder))
            {
                return Err(format!("expects {expected} as operand {}", index + 1).into());
            }
        }
        match (self.result, &call.result) {
            (ResultConstraint::OptionalResult, _) | (ResultConstraint::NoResult, None) => Ok(()),
            (ResultConstraint::NoResult, Some(_)) => Err("has no result".into()),
            (ResultConstraint::Returns(_), None) => Err("requires a result type".into()),
            (ResultConstraint::Returns(constraint), Some(result)) => constraint
                .check_type(result.ty, result.leaf_widths.first().copied())
                .map_err(|expected| format!("expects {expected} as its result").into()),
        }
    }

    fn check_operand_count(&self, count: usize) -> Result<(), IntrinsicError> {
        let min_count = self.required_operands.len();
        let (qualifier, expected_count) = match self.extra_operands {
            ExtraOperands::Fixed if count != min_count => ("", min_count),
            _ if count < min_count => ("at least ", min_count),
            ExtraOperands::Optional(_) if count > min_count + 1 => ("at most ", min_count + 1),
            _ => return Ok(()),
        };
        Err(format!("expects {qualifier}{}, found {count}", pluralize(expected_count, "operand")).into())
    }

    fn get_operand_constraint(&self, index: usize) -> TypeConstraint {
        match self.extra_operands {
            ExtraOperands::Optional(constraint) | ExtraOperands::Variadic(constraint)
                if index >= self.required_operands.len() =>
            {
                constraint
            }
            _ => self.required_operands[index],
        }
    }
}
