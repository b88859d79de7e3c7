//! The execution of statements.

use super::SimulationOutcome;
use super::elaborate::{ElaboratedDesign, InstanceScope};
use super::format_string::render_format_string;
use super::state::InterpreterState;
use crate::{AssertionFlavor, AssertionKind, Statement, StatementKind};

impl InterpreterState<'_> {
    /// Executes `statement`, which belongs to `scope`, if it is enabled.
    pub fn execute_statement(&mut self, design: &ElaboratedDesign, scope: &InstanceScope, statement: &Statement) {
        if self.values[scope.get_slot(statement.enable)].is_zero() {
            return;
        }
        let get_argument_slot = |index: usize| scope.get_slot(statement.arguments[index]);
        let mut arguments = statement.arguments.iter().map(|&argument| &self.values[scope.get_slot(argument)]);
        let strings = &scope.module.texts;
        match &statement.kind {
            StatementKind::Print { file: Some(file), message } => {
                let file_name = render_format_string(file, strings, &scope.path, self.time, &mut arguments);
                let contents = self.files.entry(String::from_utf8_lossy(&file_name).into_owned()).or_default();
                contents.extend(render_format_string(message, strings, &scope.path, self.time, &mut arguments));
            }
            StatementKind::Print { .. }
            | StatementKind::Stop { .. }
            | StatementKind::Assertion { flavor: AssertionFlavor::IfElseFatal, .. }
                if self.in_reset => {}
            StatementKind::Print { message, .. } => {
                self.printed.extend(render_format_string(message, strings, &scope.path, self.time, &mut arguments));
            }
            &StatementKind::Stop { status } => self.set_outcome(SimulationOutcome::Stopped(status)),
            StatementKind::Assertion { kind, message, guards, .. } => {
                let is_violated = arguments.next().is_some_and(|predicate| predicate.is_zero());
                if is_violated && *kind != AssertionKind::Cover && guards.is_empty() {
                    let message = render_format_string(message, strings, &scope.path, self.time, &mut arguments);
                    self.set_outcome(SimulationOutcome::Failed(String::from_utf8_lossy(&message).into_owned()));
                }
            }
            StatementKind::Force => {
                self.forces.insert(design.resolve_alias(get_argument_slot(0)), get_argument_slot(1));
            }
            StatementKind::Release => {
                self.forces.remove(&design.resolve_alias(get_argument_slot(0)));
            }
            StatementKind::Flush { .. } | StatementKind::Attach => {}
        }
    }

    /// Records `outcome`, unless an earlier outcome is a failure.
    pub fn set_outcome(&mut self, outcome: SimulationOutcome) {
        if matches!(self.outcome, None | Some(SimulationOutcome::Stopped(0))) {
            self.outcome = Some(outcome);
        }
    }
}
