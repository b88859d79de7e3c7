//! Lowers commands, the statements with side effects: printing, `stop`, verification statements, `force` and `release`.

use fircone_hw::{
    AssertionFlavor, AssertionKind, FormatSegment, FormatString, ICmpPredicate, Node, StatementKind, Value,
};

use super::module::ModuleLowering;
use super::when_tree::{ROOT_BLOCK, WhenBlockId};
use crate::ir::{CommandKind, OpId};

/// The HW statement that a command was lowered to, and the block that contains the command.
#[derive(Clone, Copy)]
pub(super) struct LoweredCommand {
    statement_index: usize,
    block: WhenBlockId,
}

impl ModuleLowering<'_> {
    pub(super) fn lower_command(&mut self, op: OpId, command_index: u32) {
        let command = &self.source.body.commands[command_index as usize];
        let (clock, enable) = match command.clock_and_enable {
            Some((clock, enable)) => (Some(self.read_value(clock)), Some(self.read_condition(op, enable))),
            None => (None, None),
        };
        let enable = self.slots.drivers.when_tree.build_enable(enable, &mut self.builder);
        let kind = match &command.kind {
            CommandKind::Print { file, message } => StatementKind::Print {
                file: file.as_ref().map(|file| self.lower_format_string(file)),
                message: self.lower_format_string(message),
            },
            CommandKind::Flush { file } => {
                StatementKind::Flush { file: file.as_ref().map(|file| self.lower_format_string(file)) }
            }
            &CommandKind::Stop { exit_code } => StatementKind::Stop { status: exit_code },
            &CommandKind::Assertion { kind, ref message } => StatementKind::Assertion {
                kind,
                flavor: AssertionFlavor::Immediate,
                message: self.lower_format_string(message),
                guards: Vec::new(),
            },
            CommandKind::Force | CommandKind::Release => {
                return self.lower_force_or_release(op, clock, enable, &command.arguments);
            }
        };
        let mut arguments = Vec::with_capacity(command.arguments.len());
        for (index, &argument) in command.arguments.iter().enumerate() {
            let is_predicate = index == 0 && matches!(kind, StatementKind::Assertion { .. });
            let value = if is_predicate { self.read_condition(op, argument) } else { self.read_value(argument) };
            arguments.push(self.builder.extend_zero_width(value));
        }
        let statement_index = self.builder.module.statements.len();
        self.builder.add_statement(self.source.get_name(op), kind, clock, enable, arguments);
        let current = LoweredCommand { statement_index, block: self.slots.get_current_block() };
        if let Some(previous) = self.last_command.replace(current)
            && previous.statement_index + 1 == statement_index
        {
            if self.is_assertion_message(previous, current) {
                self.merge_assertion_message(previous, current);
            } else if self.is_assertion_message(current, previous) {
                self.merge_assertion_message(current, previous);
            }
        }
    }

    /// Copies `format` into the HW module's string pool.
    fn lower_format_string(&mut self, format: &FormatString) -> FormatString {
        let copy_segment = |&segment: &FormatSegment| match segment {
            FormatSegment::Literal(literal) => {
                FormatSegment::Literal(self.builder.add_string(&self.source.body.format_strings[literal]))
            }
            specifier => specifier,
        };
        format.iter().map(copy_segment).collect()
    }

    /// Forces each leaf of `arguments[0]` to that leaf of `arguments[1]`, or releases it if there is one argument.
    fn lower_force_or_release(&mut self, op: OpId, clock: Option<Value>, enable: Value, arguments: &[OpId]) {
        self.types.visit_leaves(self.source.get_type(arguments[0]), |leaf| {
            let mut values: Vec<Value> =
                arguments.iter().map(|&argument| self.read_leaf(argument, leaf.index)).collect();
            let width = self.builder.get_width(values[0]);
            let kind = if let Some(forced_value) = values.get_mut(1) {
                *forced_value = self.builder.extend_or_truncate(*forced_value, width, leaf.ty.is_signed());
                StatementKind::Force
            } else {
                StatementKind::Release
            };
            if width > 0 {
                self.builder.add_statement(self.source.get_name(op), kind, clock, enable, values);
            }
        });
    }

    /// Returns `true` if `print` prints a failure message exactly when `assertion`, which has no message, fails.
    ///
    /// Before version 7, Chisel emits an assertion as such an `assert` next to `when not(predicate) : printf(message)`.
    fn is_assertion_message(&mut self, print: LoweredCommand, assertion: LoweredCommand) -> bool {
        let when_tree = &mut self.slots.drivers.when_tree;
        let print_condition = when_tree.get_path_condition(ROOT_BLOCK, print.block, &mut self.builder);
        let assertion_condition = when_tree.get_path_condition(ROOT_BLOCK, assertion.block, &mut self.builder);
        let print_block = when_tree[print.block];
        let is_nested_when = print_block.parent == assertion.block && print_block.then_block.is_none();

        let module = &self.builder.module;
        let print = &module.statements[print.statement_index];
        let assertion = &module.statements[assertion.statement_index];
        let StatementKind::Print { file: None, message } = &print.kind else { return false };
        let StatementKind::Assertion { kind: AssertionKind::Assert, message: assertion_message, .. } = &assertion.kind
        else {
            return false;
        };
        let Node::Compare(lhs, rhs, ICmpPredicate::Equal) = module.nodes[print_block.condition] else { return false };
        let Some(&FormatSegment::Literal(prefix)) = message.first() else { return false };
        let is_negated_predicate = lhs == assertion.arguments[0] && module.nodes[rhs] == Node::Constant(0);
        is_nested_when
            && is_negated_predicate
            && assertion_message.is_empty()
            && print.enable == print_condition
            && assertion.enable == assertion_condition
            && print.clock == assertion.clock
            && print.layer == assertion.layer
            && module.texts[prefix].starts_with("Assertion failed")
    }

    /// Moves the message and arguments of `print` into the adjacent `assertion`, and removes `print`.
    fn merge_assertion_message(&mut self, print: LoweredCommand, assertion: LoweredCommand) {
        let statements = &mut self.builder.module.statements;
        let merged_index = print.statement_index.min(assertion.statement_index);
        let print = statements.remove(print.statement_index);
        let assertion = &mut statements[merged_index];
        if let StatementKind::Print { message: print_message, .. } = print.kind
            && let StatementKind::Assertion { flavor, message, .. } = &mut assertion.kind
        {
            *flavor = AssertionFlavor::IfElseFatal;
            *message = print_message;
        }
        assertion.arguments.extend(print.arguments);
        self.last_command = None;
    }
}
