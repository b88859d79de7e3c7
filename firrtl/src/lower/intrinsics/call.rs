//! One use of an intrinsic, with checked access to its parameters.

use fircone_base::Code;
use fircone_hw::legality::MAX_TEMPORAL_COUNT;
use fircone_hw::{ClockEdge, Node, Parameter, UNBOUNDED, Value};

use crate::ir::Type;
use crate::lower::raw_builder::RawBuilder;

/// The reason why a call is rejected.
pub(super) struct IntrinsicError {
    pub(super) code: Code,
    /// The text that follows the intrinsic's name in the diagnostic.
    pub(super) message: String,
}

impl IntrinsicError {
    /// Returns the error for a number that exceeds a limit.
    pub(super) fn from_limit(message: String) -> IntrinsicError {
        IntrinsicError { code: Code::Limit, message }
    }
}

impl<T: Into<String>> From<T> for IntrinsicError {
    fn from(message: T) -> IntrinsicError {
        IntrinsicError { code: Code::Intrinsic, message: message.into() }
    }
}

/// The leaves of a call's result. Missing leaves are zero.
pub(super) type IntrinsicResult = Result<Vec<Value>, IntrinsicError>;

/// One use of an intrinsic.
pub(super) struct IntrinsicCall<'a> {
    pub(super) parameters: &'a [(String, Parameter)],
    pub(super) operands: Vec<CallOperand>,
    pub(super) result: Option<CallResult>,
}

pub(super) struct CallOperand {
    pub(super) ty: Type,
    pub(super) leaves: Vec<Value>,
}

impl CallOperand {
    pub(super) fn get_first_leaf_width(&self, builder: &RawBuilder) -> Option<u32> {
        self.leaves.first().map(|&value| builder.get_width(value))
    }
}

pub(super) struct CallResult {
    pub(super) ty: Type,
    pub(super) leaf_widths: Vec<u32>,
}

impl IntrinsicCall<'_> {
    /// Returns the value of the operand at `index`, which has a ground type.
    pub(super) fn get_operand(&self, index: usize) -> Value {
        self.operands[index].leaves[0]
    }

    pub(super) fn get_result_widths(&self) -> &[u32] {
        self.result.as_ref().map_or(&[], |result| &result.leaf_widths)
    }

    pub(super) fn find_parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|(parameter_name, _)| parameter_name == name).map(|(_, value)| value)
    }

    pub(super) fn get_optional_string(&self, name: &str) -> Result<Option<&str>, IntrinsicError> {
        match self.find_parameter(name) {
            None => Ok(None),
            Some(Parameter::String(string) | Parameter::Verbatim(string)) => Ok(Some(string)),
            Some(_) => Err(format!("expects a string for the parameter `{name}`").into()),
        }
    }

    pub(super) fn get_required_string(&self, name: &str) -> Result<&str, IntrinsicError> {
        self.get_optional_string(name)?.ok_or_else(|| format!("requires the parameter `{name}`").into())
    }

    /// Returns the required integer parameter `name`, which must be in `0..=max_value`.
    pub(super) fn get_integer_parameter(&self, name: &str, max_value: u32) -> Result<u32, IntrinsicError> {
        let format_message = || format!("requires an integer parameter `{name}` from 0 to {max_value}");
        match self.find_parameter(name) {
            Some(Parameter::Integer(number)) if *number > max_value.into() => {
                Err(IntrinsicError::from_limit(format_message()))
            }
            Some(Parameter::Integer(number)) => u32::try_from(number).map_err(|_| format_message().into()),
            _ => Err(format_message().into()),
        }
    }

    /// Returns a delay or repetition of the operand, whose minimum count is the parameter `minimum_name`.
    ///
    /// The parameter `extent_name` is the difference to the maximum count, which is unbounded if it is absent.
    pub(super) fn make_range_node(
        &self,
        make_node: fn(Value, u32, u32) -> Node,
        minimum_name: &str,
        extent_name: &str,
    ) -> Result<Node, IntrinsicError> {
        let extent = match self.find_parameter(extent_name) {
            Some(_) => self.get_integer_parameter(extent_name, MAX_TEMPORAL_COUNT)?,
            None => UNBOUNDED,
        };
        Ok(make_node(self.get_operand(0), self.get_integer_parameter(minimum_name, MAX_TEMPORAL_COUNT)?, extent))
    }

    pub(super) fn get_clock_edge(&self) -> Result<ClockEdge, IntrinsicError> {
        match self.get_optional_string("edge")? {
            None | Some("posedge") => Ok(ClockEdge::Rising),
            Some("negedge") => Ok(ClockEdge::Falling),
            Some("edge") => Ok(ClockEdge::Both),
            Some(found) => {
                Err(format!("expects `posedge`, `negedge` or `edge` for the parameter `edge`, found `{found}`").into())
            }
        }
    }
}
