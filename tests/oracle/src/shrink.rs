//! Reduces a failing circuit, one edit at a time. The model rejects an edit that makes the circuit illegal.

use ethnum::I256;

use crate::Case;
use crate::circuit::{Block, Circuit, Expr, Memory, Module, ModuleVariation, Name, Root, Stmt, Type};

/// Reduces `case` until no single edit keeps it failing.
///
/// `find_failing` receives up to `batch_size` cases at once, and returns the index of one that still fails.
pub fn shrink_case<E>(
    mut case: Case,
    batch_size: usize,
    mut find_failing: impl FnMut(&[Case]) -> Result<Option<usize>, E>,
) -> Result<Case, E> {
    // Each search resumes at the index of the last successful edit, and restarts from 0 when it reaches the end.
    let mut start = 0;
    'search: loop {
        let build_candidate = |(index, circuit)| Some((index, case.with_circuit(circuit).ok()?));
        let mut candidates =
            collect_edits(&case.circuit).into_iter().enumerate().skip(start).filter_map(build_candidate).peekable();
        while candidates.peek().is_some() {
            let (edit_indices, mut cases): (Vec<usize>, Vec<Case>) = candidates.by_ref().take(batch_size).unzip();
            if let Some(found) = find_failing(&cases)? {
                drop(candidates);
                case = cases.swap_remove(found);
                start = edit_indices[found];
                continue 'search;
            }
        }
        if start == 0 {
            return Ok(case);
        }
        start = 0;
    }
}

/// Returns every circuit that one edit makes from `circuit`, the largest edits first.
fn collect_edits(circuit: &Circuit) -> Vec<Circuit> {
    let mut circuits = Vec::new();
    for module in (0..circuit.modules.len()).rev() {
        for port in circuit.modules[module].ports.iter().rev() {
            circuits.push(remove_port(circuit.clone(), module, port.name));
        }
    }
    for edit in [edit_attributes, edit_statements, edit_expressions] {
        for (index, module) in circuit.modules.iter().enumerate().rev() {
            for edited in edit(module) {
                let mut circuit = circuit.clone();
                circuit.modules[index] = edited;
                circuits.push(remove_unused_modules(circuit));
            }
        }
    }
    circuits
}

fn remove_connects(module: &mut Module, is_removed: impl Fn(Root) -> bool) {
    let drives = |stmt: &Stmt| match stmt {
        Stmt::Connect(sink, _) | Stmt::Invalidate(sink) => sink.get_root().is_some_and(&is_removed),
        _ => false,
    };
    module.walk_blocks(|block| block.retain(|stmt| !drives(stmt)));
}

fn remove_port(mut circuit: Circuit, owner: usize, name: Name) -> Circuit {
    circuit.modules[owner].ports.retain(|port| port.name != name);
    for (index, edited) in circuit.modules.iter_mut().enumerate() {
        remove_connects(edited, |root| match root {
            Root::InstancePort { module, port, .. } => (module, port) == (owner, name),
            _ => index == owner && root == Root::Local(name),
        });
    }
    circuit
}

fn remove_unused_modules(mut circuit: Circuit) -> Circuit {
    for unused in (0..circuit.get_top_index()).rev() {
        let mut is_used = circuit.modules[unused].is_uninstantiated;
        for parent in &mut circuit.modules {
            parent.walk_stmts(|stmt| is_used |= matches!(stmt, Stmt::Instance { module, .. } if *module == unused));
        }
        if is_used {
            continue;
        }
        circuit.modules.remove(unused);
        // A reference to a removed instance is left dangling, and the model rejects it.
        let renumber = |module: &mut usize| *module -= usize::from(*module > unused);
        for parent in &mut circuit.modules {
            parent.walk_stmts(|stmt| {
                if let Stmt::Instance { module, .. } = stmt {
                    renumber(module)
                }
            });
            parent.walk_exprs(|expr| {
                if let Expr::Ref(Root::InstancePort { module, .. }) = expr {
                    renumber(module)
                }
            });
        }
    }
    circuit
}

/// Returns the blocks that may replace `stmt`.
fn collect_statement_replacements(stmt: &Stmt) -> Vec<Block> {
    let mut blocks = vec![Block::new()];
    let mut copy = stmt.clone();
    blocks.extend(copy.get_nested_blocks_mut().into_iter().map(|block| block.clone()));
    if let Stmt::Register { reset: reset @ Some(_), .. } = &mut copy {
        *reset = None;
        blocks.push(vec![copy]);
    } else if let Stmt::Memory(Memory { file: file @ Some(_), .. }) = &mut copy {
        *file = None;
        blocks.push(vec![copy]);
    }
    blocks
}

/// Returns copies of `module` without one annotation, without its variation, or without the flag that preserves it.
fn edit_attributes(module: &Module) -> Vec<Module> {
    let mut edited = Vec::new();
    if module.is_uninstantiated {
        edited.push(Module { is_uninstantiated: false, ..module.clone() });
    }
    for index in 0..module.annotations.len() {
        let mut copy = module.clone();
        copy.annotations.remove(index);
        edited.push(copy);
    }
    if module.variation != ModuleVariation::default() {
        edited.push(Module { variation: ModuleVariation::default(), ..module.clone() });
    }
    edited
}

fn edit_statements(module: &Module) -> Vec<Module> {
    let mut blocks = Vec::new();
    let mut edited = Vec::new();
    module.clone().walk_blocks(|block| blocks.push(block.clone()));
    for (target_index, block) in blocks.iter().enumerate() {
        for (index, stmt) in block.iter().enumerate().rev() {
            for replacement in collect_statement_replacements(stmt) {
                let mut module = module.clone();
                let mut visited_count = 0;
                module.walk_blocks(|block| {
                    if visited_count == target_index {
                        block.splice(index..=index, replacement.iter().cloned());
                    }
                    visited_count += 1;
                });
                if replacement.is_empty() {
                    remove_connects(&mut module, |root| Some(root.get_declaration_name()) == stmt.get_declared_name());
                }
                edited.push(module);
            }
        }
    }

    edited
}

/// Returns the expressions that may replace `expr`: an operand, a small literal, or an input of `module`.
fn collect_expression_replacements(expr: &mut Expr, module: &Module) -> Vec<Expr> {
    let inputs = module.ports.iter().filter(|port| port.input && matches!(port.ty, Type::Int { .. }));
    let is_input = inputs.clone().any(|port| matches!(expr, Expr::Ref(root) if *root == Root::Local(port.name)));
    if matches!(expr, Expr::Literal { .. }) {
        return Vec::new();
    }
    let mut replacements = match expr {
        Expr::Access(operands) => vec![Expr::Index(Box::new(operands[0].clone()), 0)],
        _ => expr.operands_mut().to_vec(),
    };
    if !is_input {
        replacements.extend(inputs.map(|port| Expr::local(port.name)));
    }
    let signed_zero = Expr::Literal { signed: true, width: 1, value: I256::ZERO, sized: true };
    replacements.extend([Expr::uint(1, 0), Expr::uint(1, 1), signed_zero]);
    replacements
}

fn edit_expressions(module: &Module) -> Vec<Module> {
    let mut choices = Vec::new();
    module.clone().walk_exprs(|expr| choices.push(collect_expression_replacements(expr, module)));
    let replace = |target_index: usize, replacement: Expr| {
        let mut module = module.clone();
        let mut visited_count = 0;
        module.walk_exprs(|expr| {
            if visited_count == target_index {
                expr.clone_from(&replacement);
            }
            visited_count += 1;
        });
        module
    };
    let edit_indices = choices.into_iter().enumerate();
    edit_indices
        .flat_map(|(target_index, replacements)| replacements.into_iter().map(move |expr| replace(target_index, expr)))
        .collect()
}
