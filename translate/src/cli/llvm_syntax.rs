//! Converts LLVM's option syntax to the syntax that clap parses.
//!
//! In LLVM's syntax, one dash is equivalent to two, a boolean flag may have `=true` or `=false`, and `@file` names a
//! response file, which contains further arguments.

use std::ffi::OsString;

use clap::{ArgAction, Command};

use crate::output::InputFiles;

/// Returns `arguments`, the first of which is the program name, in the syntax that `command` parses.
pub(super) fn normalize_arguments(arguments: Vec<OsString>, command: &Command) -> Vec<OsString> {
    let mut remaining = arguments.into_iter();
    let mut normalized = Vec::from_iter(remaining.next());
    while let Some(argument) = remaining.next() {
        if argument == "--" {
            normalized.push(argument);
            normalized.extend(remaining);
            break;
        }
        let flag = argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        let Some(flag) = flag.filter(|flag| !flag.is_empty()) else {
            normalized.push(argument);
            continue;
        };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let dashes = if is_short_flag(name) { "-" } else { "--" };
        let bare_flag = OsString::from(format!("{dashes}{name}"));
        match value.map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "1") if is_boolean_flag(command, name) => normalized.push(bare_flag),
            Some("false" | "0") if is_boolean_flag(command, name) => normalized.retain(|earlier| *earlier != bare_flag),
            _ => normalized.push(format!("{dashes}{flag}").into()),
        }
    }
    normalized
}

/// Returns `true` if `name` is one letter, or `I` or `j` joined to its value.
fn is_short_flag(name: &str) -> bool {
    let is_thread_count = name.strip_prefix('j').is_some_and(|count| count.bytes().all(|byte| byte.is_ascii_digit()));
    name.chars().count() == 1 || name.starts_with('I') || is_thread_count
}

/// Returns `true` if `command` has a flag `name` that takes no value.
fn is_boolean_flag(command: &Command, name: &str) -> bool {
    command
        .get_arguments()
        .filter(|argument| matches!(argument.get_action(), ArgAction::SetTrue))
        .any(|argument| argument.get_long() == Some(name) || argument.get_id() == name)
}

/// Replaces each `@file` after the program name with the arguments in that file, and adds the file to `input_files`.
pub(super) fn expand_response_files(
    mut arguments: impl Iterator<Item = OsString>,
    input_files: &InputFiles,
) -> Result<Vec<OsString>, String> {
    let mut expanded = Vec::from_iter(arguments.next());
    for argument in arguments {
        let Some(path) = argument.to_str().and_then(|text| text.strip_prefix('@')) else {
            expanded.push(argument);
            continue;
        };
        let format_error = |reason: &str| format!("cannot read arguments from `{path}`: {reason}");
        let text =
            std::fs::read_to_string(path).map_err(|error| format_error(&crate::error::format_io_error(&error)))?;
        input_files.add_path(path.as_ref());
        let file_arguments = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        expanded.extend(
            file_arguments.ok_or_else(|| format_error("a quote is not closed"))?.into_iter().map(OsString::from),
        );
    }
    Ok(expanded)
}
