//! Generates the results of Chisel's `traceName`: the Verilog name of each traced module or signal.

use fircone_base::{Code, Diagnostic};
use fircone_hw::{Design, InstanceId, ModuleId, ResolvedTarget, Signal, SymbolTable};
use fircone_sv::Emitter;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

/// One traced module or leaf, as the Verilog instantiates it.
struct Trace<'a> {
    chisel_target: &'a str,
    root: ModuleId,
    path: Vec<PathStep>,
    module: ModuleId,
    /// Empty if `module` itself is traced.
    signals: &'a [Signal],
}

/// One instance of a path.
#[derive(Clone)]
struct PathStep {
    parent: ModuleId,
    instance: InstanceId,
    /// The instance's name, if it is a case of an instance choice.
    case_name: Option<String>,
    child: ModuleId,
}

/// Returns one annotation for each traced module, and for each leaf of a traced signal.
pub(super) fn format_trace_annotations(design: &Design, emitter: &Emitter<'_>) -> Result<String, Diagnostic> {
    let symbols = SymbolTable::new(design);
    let traces = collect_traces(design, emitter, &symbols)?;

    // The emitter names a whole module at a time, so each module gets one query. The results keep the query's order.
    let mut queries = FxHashMap::<ModuleId, Vec<Signal>>::default();
    for trace in &traces {
        for step in trace.path.iter().filter(|step| step.case_name.is_none()) {
            queries.entry(step.parent).or_default().push(Signal::Instance(step.instance));
        }
        queries.entry(trace.module).or_default().extend(trace.signals);
    }
    let run_query = |(module, signals): (_, Vec<_>)| (module, emitter.get_signal_names(module, &signals).into_iter());
    let mut names: FxHashMap<_, _> = queries.into_iter().map(run_query).collect();
    let mut take_name = |module| names.get_mut(&module)?.next()?;

    let mut annotations = Vec::new();
    for trace in traces {
        let mut add_annotation = |target: &str| {
            let class = "chisel3.experimental.Trace$TraceAnnotation";
            annotations.push(json!({"class": class, "target": target, "chiselTarget": trace.chisel_target}));
        };
        let mut path = format!("~{}|{}", design.name, emitter.get_module_name(trace.root));
        for step in &trace.path {
            let name = step.case_name.clone().or_else(|| take_name(step.parent)).unwrap_or_default();
            path += &format!("/{name}:{}", emitter.get_module_name(step.child));
        }
        if trace.signals.is_empty() {
            add_annotation(&path);
        }
        for name in trace.signals.iter().filter_map(|_| take_name(trace.module)) {
            add_annotation(&format!("{path}>{name}"));
        }
    }
    Ok(format!("{:#}\n", Value::from(annotations)))
}

/// Resolves the traces of `design`. A trace through an instance choice yields one for each case that has the target.
fn collect_traces<'a>(
    design: &'a Design,
    emitter: &Emitter<'_>,
    symbols: &'a SymbolTable<'_>,
) -> Result<Vec<Trace<'a>>, Diagnostic> {
    let mut traces = Vec::new();
    for group in &design.requests.traces {
        for target in &group.targets {
            let Some(resolved) = symbols.resolve_target(target) else { continue };
            let paths = expand_choices(design, emitter, &resolved);
            if paths.is_empty() {
                let message = format!(
                    "cannot trace `{}`: no case of the instance choice instantiates its default module",
                    group.name
                );
                return Err(Diagnostic::new(Code::Annotation, message).with_help("trace a port of the instance choice"));
            }
            for path in paths {
                let module = path.last().map_or(resolved.module, |step| step.child);
                traces.push(Trace {
                    chisel_target: &group.name,
                    root: target.root,
                    path,
                    module,
                    signals: resolved.signals,
                });
            }
        }
    }
    Ok(traces)
}

/// Returns each instance path in the Verilog that leads to `target`.
fn expand_choices(design: &Design, emitter: &Emitter<'_>, target: &ResolvedTarget<'_>) -> Vec<Vec<PathStep>> {
    let mut paths = vec![Vec::new()];
    for (index, &(parent, instance)) in target.path.iter().enumerate() {
        let declaration = &design.modules[parent].instances[instance];
        let step = PathStep { parent, instance, case_name: None, child: declaration.module };
        if declaration.choice.is_none() {
            for path in &mut paths {
                path.push(step.clone());
            }
            continue;
        }
        // The modules of an instance choice have only their ports in common.
        let is_in_every_case = index + 1 == target.path.len() && matches!(target.signals, [] | [Signal::Port(_)]);
        let mut extended_paths = Vec::new();
        for (name, child) in emitter.list_choice_cases(parent, instance) {
            if is_in_every_case || child == declaration.module {
                let case = [PathStep { case_name: Some(name), child, ..step }];
                extended_paths.extend(paths.iter().map(|path| [path.as_slice(), &case].concat()));
            }
        }
        paths = extended_paths;
    }
    paths
}
