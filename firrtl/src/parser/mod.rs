//! Parses FIRRTL source of every version directly into type-checked IR, with no syntax tree.
//!
//! A byte-level prescan finds the top-level declarations. All module headers are then parsed in parallel, followed by
//! all module bodies, each from its own range of the source. The parser resolves names, and [`crate::builder`] checks
//! every other rule.
//!
//! The doc comment of a parsing function gives its grammar rule in EBNF. `info` is a source locator, `@[...]`.

mod circuit;
mod commands;
mod encoding;
mod expressions;
mod lexer;
mod literals;
mod memories;
mod module_body;
mod module_header;
mod prescan;
mod statements;
mod symbol_table;
mod token_cursor;
mod types;

use std::cmp::Reverse;
use std::ops::Range;

use cranelift_entity::EntityRef;
use fircone_base::{DiagnosticSink, ModuleId, SmallBatches, Source};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::prescan::DeclarationRange;
use self::token_cursor::TokenCursor;
use crate::builder::{self, DiagnosticResult};
use crate::ir::{Circuit, Module};

/// Parses and checks the circuit in `source`, and reports diagnostics to `errors`.
///
/// Constructs that have an error are omitted, so the result is always well formed.
pub fn parse_circuit(source: &dyn Source, errors: &mut DiagnosticSink) -> Circuit {
    let mut circuit = Circuit::default();
    match parse_top_level(source, &mut circuit, errors) {
        Ok(modules) => {
            let body_offsets = parse_module_headers(source, &modules, &mut circuit, errors);
            parse_module_bodies(source, &modules, &body_offsets, &mut circuit, errors);
            builder::remove_recursive_instances(&mut circuit, errors);
            circuit
        }
        Err(error) => Circuit { poisoned: Some(errors.report(error)), ..Circuit::default() },
    }
}

/// Parses everything outside the modules into `circuit`, and returns the source range of each module.
///
/// A returned error is fatal to parsing. Recoverable errors go to `errors`.
fn parse_top_level(
    source: &dyn Source,
    circuit: &mut Circuit,
    errors: &mut DiagnosticSink,
) -> DiagnosticResult<Vec<DeclarationRange>> {
    let start = encoding::check_encoding(source)?;
    let mut buffer = Vec::new();
    let ranges = prescan::prescan_declarations(source).map_err(encoding::make_read_error)?;
    let end = ranges.first().map_or(source.get_size(), |first| first.range.start);
    let preamble = encoding::read_utf8(source, start..end, &mut buffer)?;
    let name_span = circuit::parse_preamble(&mut TokenCursor::new(preamble, start), circuit)?;
    let (modules, other_declarations): (Vec<_>, Vec<_>) =
        ranges.into_iter().partition(|declaration| declaration.module_line.is_some());
    let modules = circuit::declare_modules(modules, circuit, errors);
    if let Err(error) = builder::check_main_module(circuit, name_span) {
        errors.report(error.caused_by(circuit.poisoned));
    }
    let mut test_names = FxHashSet::default();
    for DeclarationRange { range, .. } in other_declarations {
        // An error here is fatal, because every use of the declared name would cause a cascading error.
        let mut tokens = TokenCursor::new(encoding::read_utf8(source, range.clone(), &mut buffer)?, range.start);
        circuit::parse_declaration(&mut tokens, circuit, &mut test_names)?;
    }
    Ok(modules)
}

/// Parses the header and ports of each module in parallel, and returns the source offset of each module's body.
fn parse_module_headers(
    source: &dyn Source,
    module_ranges: &[DeclarationRange],
    circuit: &mut Circuit,
    errors: &mut DiagnosticSink,
) -> Vec<u64> {
    let declarations = &circuit.declarations;
    let parse_header = |buffer: &mut Vec<u8>, (index, module_range): (usize, &DeclarationRange)| {
        let text = encoding::read_utf8(source, module_range.range.start..module_range.ports_end_offset, buffer);
        let header = module_header::parse_module_header(text, module_range, declarations, ModuleId::new(index));
        (header.module, (header.signature, header.errors, header.body_offset))
    };
    let (modules, headers): (Vec<_>, Vec<_>) =
        module_ranges.par_iter().enumerate().with_small_batches().map_init(Vec::new, parse_header).unzip();
    circuit.modules = modules.into();
    let mut body_offsets = Vec::with_capacity(headers.len());
    for (slot, (signature, header_errors, body_offset)) in circuit.declarations.signatures.values_mut().zip(headers) {
        *slot = signature;
        errors.append(header_errors);
        body_offsets.push(body_offset);
    }
    body_offsets
}

/// A module whose body, at `range` in the source, is not parsed yet.
struct PendingBody<'a> {
    range: Range<u64>,
    id: ModuleId,
    module: &'a mut Module,
}

/// Parses the body of each module in parallel. `module_ranges` and `body_offsets` are indexed by [`ModuleId`].
fn parse_module_bodies(
    source: &dyn Source,
    module_ranges: &[DeclarationRange],
    body_offsets: &[u64],
    circuit: &mut Circuit,
    errors: &mut DiagnosticSink,
) {
    let declarations = &circuit.declarations;
    let mut bodies = Vec::with_capacity(module_ranges.len());
    for (id, module) in circuit.modules.iter_mut() {
        let range = body_offsets[id.index()]..module_ranges[id.index()].range.end;
        if !range.is_empty() {
            bodies.push(PendingBody { range, id, module });
        }
    }
    // Longest-processing-time-first scheduling balances the threads.
    bodies.sort_by_key(|body| Reverse(body.range.end - body.range.start));
    let parse_body = |buffer: &mut Vec<u8>, PendingBody { range, id, module }: PendingBody<'_>| {
        let mut errors = DiagnosticSink::default();
        match encoding::read_utf8(source, range.clone(), buffer) {
            Ok(text) => {
                let mut tokens = TokenCursor::new(text, range.start);
                tokens.apply_comma_rule(declarations.version);
                let indent = module_ranges[id.index()].indent;
                let header = std::mem::take(module);
                *module = module_body::parse_module_body(tokens, declarations, id, header, indent, &mut errors);
            }
            Err(error) => {
                let cause = errors.report(error);
                module.poison.declarations = module.iter_ports().map(|port| (port, cause)).collect();
            }
        }
        errors
    };
    let errors_by_module: Vec<_> = bodies.into_iter().par_bridge().map_init(Vec::new, parse_body).collect();
    for module_errors in errors_by_module {
        errors.append(module_errors);
    }
}
