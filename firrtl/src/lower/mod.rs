//! Lowers a checked FIRRTL circuit to the HW IR: one pass over each module, bottom-up and in parallel.
//!
//! An aggregate is a contiguous range of slots, one for each leaf. A sink is a placeholder node until the end of its
//! module, when its last connect is known. The initialization and combinational loop checks run after that.

mod barriers;
mod commands;
mod connects;
mod context;
mod declarations;
mod diagnostics;
mod enums;
mod error_reporter;
mod intrinsics;
mod last_connect;
mod ltl;
mod memories;
mod memory_registers;
mod module;
mod options;
mod ports;
mod prim_ops;
mod raw_builder;
mod resets;
mod slots;
mod specialize;
mod switch_cases;
mod targets;
mod test_top;
mod truncation;
mod when_tree;

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink};
use fircone_hw::analysis::comb_loops::CombPathSummary;
use fircone_hw::{self as hw, Design};

use self::context::{LoweringContext, PreservedLeaves};
pub use self::options::{LayerSpecialization, LowerToHwOptions, PreserveAggregates, PreserveValues};
use self::ports::LoweredPort;
use self::specialize::Specialization;
use crate::ir::{Circuit, ModuleKind};

/// The summary of a lowered module that its parents read, and its diagnostics.
#[derive(Default)]
struct LoweredInterface {
    /// One entry for each leaf of the module's ports.
    ports: Vec<LoweredPort>,
    comb_paths: CombPathSummary,
    errors: DiagnosticSink,
    warnings: Vec<Diagnostic>,
}

/// Lowers `circuit` to a design of canonical modules, which keep their module ids.
///
/// Every port and instance of a reachable module is present, even if it is unused. An unreachable module is left empty.
/// The design is incomplete if `errors` holds an error afterward. The warnings that `options` requests are appended to
/// `warnings`.
pub fn lower_circuit(
    mut circuit: Circuit,
    options: &LowerToHwOptions,
    errors: &mut DiagnosticSink,
    warnings: &mut Vec<Diagnostic>,
) -> Design {
    let (specialization, layers) = Specialization::new(&circuit.declarations, options, errors);
    targets::lower_targets(&mut circuit, &specialization, errors);
    circuit.requests.main_module = circuit.declarations.find_module(&circuit.name);
    let declarations = &circuit.declarations;
    let instance_graph = circuit.build_instance_graph();
    // After an error, modules are lowered only for their diagnostics.
    let mut roots = Vec::new();
    if errors.has_errors().is_none() {
        roots.extend(circuit.iter_root_modules().filter(|&id| !specialization.is_module_disabled(&declarations[id])));
    }
    let is_reachable = instance_graph.find_reachable_modules(roots);
    let mut design = Design {
        name: circuit.name,
        layers,
        black_boxes: circuit.black_boxes,
        requests: circuit.requests,
        ..Design::default()
    };
    design.modules = circuit.modules.keys().map(|_| hw::Module::default()).collect();
    let modules = circuit.modules.values_mut().zip(design.modules.values_mut());
    let interfaces = instance_graph.map_bottom_up(modules, |module_id, (source, result), child_interfaces| {
        // The FIRRTL module is freed as soon as it is lowered, which bounds peak memory.
        let source = std::mem::take(source);
        let (mut module, interface) = module::lower_module(&LoweringContext {
            declarations,
            types: &declarations.types,
            options,
            specialization: &specialization,
            child_interfaces,
            module_id,
            source: &source,
            preserved_leaves: PreservedLeaves::new(&source),
        });
        let is_hardware = matches!(declarations[module_id].kind, ModuleKind::Module | ModuleKind::External(..));
        let is_in_design = is_reachable[module_id.index()] && is_hardware && interface.errors.has_errors().is_none();
        // Parents need only the interface, so canonicalization overlaps with their lowering.
        let canonicalize = move || {
            if is_in_design {
                hw::opt::simplify(&mut module, &options.simplify);
                *result = module;
            }
        };
        (interface, canonicalize)
    });
    for interface in interfaces {
        errors.append(interface.errors);
        warnings.extend(interface.warnings);
    }

    for test in circuit.tests.iter().filter(|test| is_reachable[test.module.index()]) {
        let mut test_top = test_top::build_test_top(test, &design.modules[test.module]);
        hw::opt::simplify(&mut test_top, &options.simplify);
        design.modules.push(test_top);
    }
    design
}
