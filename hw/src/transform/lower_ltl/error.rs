//! The limits on one temporal assertion, and the diagnostics for an assertion that cannot be lowered.

use fircone_base::{Code, Diagnostic};

use crate::{Module, Statement, Value};

/// The maximum number of states of a monitor.
pub const MAX_STATE_COUNT: usize = 100_000;
/// The maximum nesting depth of temporal operations, which bounds the recursion depth.
pub const MAX_NESTING_DEPTH: usize = 500;
/// The maximum number of elementary steps in the construction of a monitor.
const MAX_STEP_COUNT: usize = 10_000_000;

/// The reason why an assertion cannot be lowered. Each value is the temporal operation at fault.
#[derive(Clone, Copy, Debug)]
pub enum LoweringError {
    MultipleClocks(Value),
    MissingClock(Value),
    OperandType(Value),
    NestingLimit,
    StateLimit,
    StepLimit,
}

pub type LoweringResult<T> = Result<T, LoweringError>;

impl LoweringError {
    /// Returns the diagnostic for `statement`, whose outermost operation other than a clock or a disable is `body`.
    pub fn to_diagnostic(self, module: &Module, statement: &Statement, body: Value) -> Diagnostic {
        let (code, operation, reason) = match self {
            Self::MultipleClocks(value) => (Code::Unsupported, value, "the property has several clocks".into()),
            Self::MissingClock(value) => (Code::Unsupported, value, "the property has no clock".into()),
            Self::OperandType(value) => (Code::Unsupported, value, "its type is not allowed in this operand".into()),
            Self::NestingLimit => (Code::Limit, body, format!("operations nest more than {MAX_NESTING_DEPTH} deep")),
            Self::StateLimit => (Code::Limit, body, format!("the monitor needs more than {MAX_STATE_COUNT} states")),
            Self::StepLimit => {
                (Code::Limit, body, format!("the monitor takes more than {MAX_STEP_COUNT} steps to construct"))
            }
        };
        let help = match self {
            Self::MultipleClocks(_) => "use one clock and one edge in each property",
            Self::MissingClock(_) => "give the property a clock",
            Self::OperandType(_) => "SystemVerilog has no operator for this combination of types",
            Self::NestingLimit | Self::StateLimit | Self::StepLimit => {
                "split the property into several assertions, or count long delays in a register"
            }
        };
        let mut message = format!("cannot lower `{}` in the assertion", module.nodes[operation].mnemonic());
        if !statement.origin.name.is_empty() {
            message += &format!(" `{}`", &module.texts[statement.origin.name]);
        }
        if statement.origin.location.is_empty() {
            message += &format!(" of module `{}`", module.name);
        } else {
            message += &format!(" at {}", &module.texts[statement.origin.location]);
        }
        Diagnostic::new(code, format!("{message}: {reason}")).with_help(help)
    }
}

/// Bounds the time and memory that the construction of one monitor takes.
#[derive(Default)]
pub struct StepCounter(usize);

impl StepCounter {
    /// Counts `step_count` steps, and fails if the total exceeds [`MAX_STEP_COUNT`].
    pub fn add_steps(&mut self, step_count: usize) -> LoweringResult<()> {
        self.0 = self.0.saturating_add(step_count);
        if self.0 > MAX_STEP_COUNT { Err(LoweringError::StepLimit) } else { Ok(()) }
    }
}
