//! Lowers prints, stops and verification statements to actions.

use fircone_hw::{AssertionKind, Statement, StatementKind, Value};

use super::WordLowering;
use crate::graph::{ActionKind, BinaryOp, NodeId, Trigger};
use crate::runtime::HostStatement;

impl WordLowering<'_> {
    pub(super) fn lower_statements(&mut self) {
        let module = self.module;
        for statement in &module.statements {
            let enable = self.get_word(statement.enable);
            match &statement.kind {
                StatementKind::Print { .. } | StatementKind::Flush { .. } | StatementKind::Stop { .. } => {
                    self.add_statement(statement, enable, &statement.arguments);
                }
                // A cover has no effect on a simulation, and an attach joins nets that nothing drives.
                StatementKind::Assertion { kind: AssertionKind::Cover, .. } | StatementKind::Attach => {}
                StatementKind::Assertion { guards, .. } => {
                    let is_defined = |name: &str| self.options.defined_macros.iter().any(|defined| defined == name);
                    if guards.iter().all(|&guard| is_defined(&module.texts[guard])) {
                        let is_violated = self.builder.build_not(self.get_word(statement.arguments[0]));
                        let fails = self.builder.build_binary(BinaryOp::And, enable, is_violated);
                        self.add_statement(statement, fails, &statement.arguments[1..]);
                    }
                }
                // `lower_forces` has lowered these.
                StatementKind::Force | StatementKind::Release => {}
            }
        }
    }

    /// Adds the action that executes `statement` with `format_arguments` while `enable` is set.
    fn add_statement(&mut self, statement: &Statement, enable: NodeId, format_arguments: &[Value]) {
        let trigger = statement.clock.map_or(Trigger::Settled, |clock| Trigger::RisingEdge(self.get_word(clock)));
        let kind = ActionKind::Statement(self.host.statements.len());
        self.add_action(trigger, enable, self.collect_words(format_arguments), kind);
        let argument_widths = self.get_widths(format_arguments);
        self.host.statements.push(HostStatement {
            kind: statement.kind.clone(),
            argument_widths,
            instance_path: statement.origin.name,
            location: statement.origin.location,
        });
    }
}
