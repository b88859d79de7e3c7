//! Updates the targets of a design's output requests for inlining.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use fircone_base::{Code, Diagnostic};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Design, InnerSymbol, Module, ModuleId, ResolvedTarget, SymbolTable, Target};

/// The record of one instance that was replaced by a copy of its module's body.
pub struct InlinedInstance {
    /// The symbol that the instance had in the module that received the copy.
    pub symbol: PackedOption<InnerSymbol>,
    /// The module that was copied.
    pub module: ModuleId,
    /// The offset that was added to each symbol of the copy.
    pub symbol_offset: usize,
}

/// Returns one more than the highest symbol of `module`.
pub fn count_symbols(module: &Module) -> usize {
    module.iter_symbols().map(|(symbol, _)| symbol.index() + 1).max().unwrap_or(0)
}

/// Returns `symbol` plus `offset`.
pub fn offset_symbol(symbol: InnerSymbol, offset: usize) -> InnerSymbol {
    InnerSymbol::new(symbol.index() + offset)
}

/// Rewrites each target for `inlined_instances`, which are paired with the modules that receive their bodies.
///
/// The modules of `design` must be as they were before inlining. `is_reachable` tells which remain afterward.
///
/// # Errors
/// Every instance of a traced module is inlined.
pub fn update_targets(
    design: &mut Design,
    inlined_instances: &[(ModuleId, InlinedInstance)],
    is_reachable: &[bool],
) -> Result<(), Diagnostic> {
    let mut offsets = FxHashMap::default();
    let mut copies = FxHashMap::<ModuleId, Vec<(ModuleId, usize)>>::default();
    for (parent, instance) in inlined_instances {
        offsets.extend(instance.symbol.map(|symbol| ((*parent, symbol), instance.symbol_offset)));
        copies.entry(instance.module).or_default().push((*parent, instance.symbol_offset));
    }
    let mut requests = std::mem::take(&mut design.requests);
    let symbols = SymbolTable::new(design);
    let mut inlined_names = Vec::new();
    for group in requests.iter_target_groups_mut() {
        for target in std::mem::take(&mut group.targets) {
            let Some(resolved) = symbols.resolve_target(&target) else { continue };
            let root_copies = copies.get(&target.root).into_iter().flatten().copied();
            for start in std::iter::once((target.root, 0)).chain(root_copies) {
                match rewrite_target(&target, &resolved, start, &offsets) {
                    Some(rewritten) => group.targets.push(rewritten),
                    None => inlined_names.push(group.name.clone()),
                }
            }
        }
    }
    design.requests = requests;
    check_inlined_traces(design, &inlined_names, is_reachable)
}

/// Checks that each trace among `inlined_names`, which lost a target to inlining, has another in a reachable module.
fn check_inlined_traces(design: &Design, inlined_names: &[String], is_reachable: &[bool]) -> Result<(), Diagnostic> {
    let remaining_names: FxHashSet<&String> = design
        .requests
        .traces
        .iter()
        .filter(|group| group.targets.iter().any(|target| is_reachable[target.root.index()]))
        .map(|group| &group.name)
        .collect();
    let Some(name) = inlined_names.iter().find(|name| !remaining_names.contains(name)) else { return Ok(()) };
    Err(Diagnostic::new(Code::Annotation, format!("cannot trace `{name}`: the module is inlined"))
        .with_help("trace a signal of the module, or do not inline it"))
}

/// Returns `target` as it is after inlining, or `None` if it is a module that was inlined.
///
/// `start` is the module that holds the root's body, with that body's symbol offset. `offsets` has the symbol offset of
/// each inlined instance.
fn rewrite_target(
    target: &Target,
    resolved: &ResolvedTarget<'_>,
    start: (ModuleId, usize),
    offsets: &FxHashMap<(ModuleId, InnerSymbol), usize>,
) -> Option<Target> {
    let (root, mut offset) = start;
    let mut module = root;
    let mut is_inlined = root != target.root;
    let mut path = Vec::new();
    let children = resolved.path.iter().skip(1).map(|&(parent, _)| parent).chain([resolved.module]);
    for (&symbol, child) in target.path.iter().zip(children) {
        let symbol = offset_symbol(symbol, offset);
        let child_offset = offsets.get(&(module, symbol)).copied();
        is_inlined = child_offset.is_some();
        offset = child_offset.unwrap_or(0);
        if !is_inlined {
            path.push(symbol);
            module = child;
        }
    }
    let signal = target.signal.map(|symbol| offset_symbol(symbol, offset));
    (signal.is_some() || !is_inlined).then_some(Target { root, path, signal })
}
