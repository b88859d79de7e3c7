//! Estimates the result of inlining before anything is copied, since an instance tree can be exponentially larger
//! than its modules.

use cranelift_entity::EntityRef;
use fircone_base::{Code, Diagnostic};

use crate::{Design, Instance, Module, ModuleId};

/// The maximum number of operations that inlining may copy in one design.
const MAX_COPIED_OPERATIONS: u64 = 1 << 26;
/// The maximum size in bytes of one module's names and locations after inlining.
const MAX_TEXT_SIZE: u64 = 1 << 31;
/// The maximum length in bytes of the instance path that precedes an inlined name. A longer one is abbreviated.
pub(super) const MAX_PREFIX_LENGTH: usize = 512;

/// An upper bound on the size of a module after inlining. Each number saturates.
#[derive(Clone, Copy, Default)]
struct SizeEstimate {
    operation_count: u64,
    string_count: u64,
    /// The bytes in all strings, without prefixes.
    string_size: u64,
    /// The bytes in all prefixes, before abbreviation.
    prefix_size: u64,
}

impl SizeEstimate {
    fn new(module: &Module) -> SizeEstimate {
        let table_lengths = [
            module.nodes.len(),
            module.ports.len(),
            module.instances.len(),
            module.memories.len(),
            module.intrinsics.len(),
            module.statements.len(),
        ];
        SizeEstimate {
            operation_count: table_lengths.iter().sum::<usize>() as u64,
            string_count: module.texts.get_string_count() as u64,
            string_size: module.texts.get_byte_count() as u64,
            prefix_size: 0,
        }
    }

    /// Adds a copy of `child` for an instance called `instance_name`.
    fn add_copy(&mut self, child: SizeEstimate, instance_name: &str) {
        let added_prefix_size = child.string_count.saturating_mul(instance_name.len() as u64 + 1);
        self.operation_count = self.operation_count.saturating_add(child.operation_count);
        self.string_count = self.string_count.saturating_add(child.string_count);
        self.string_size = self.string_size.saturating_add(child.string_size);
        self.prefix_size = self.prefix_size.saturating_add(child.prefix_size).saturating_add(added_prefix_size);
    }

    fn get_text_size(self) -> u64 {
        let abbreviated_size = self.string_count.saturating_mul(MAX_PREFIX_LENGTH as u64);
        self.string_size.saturating_add(self.prefix_size.min(abbreviated_size))
    }
}

/// Checks that the inlining in [`optimize_design`](super::optimize_design) stays within the limits, in time linear in `design`.
///
/// # Errors
/// Returns a `limit` error that names the module in which a limit is exceeded.
pub fn check_inlining_limits(design: &Design) -> Result<(), Diagnostic> {
    if !design.modules.values().any(|module| module.attributes.inline || module.attributes.flatten) {
        return Ok(());
    }
    let sizes = estimate_sizes(design);
    let mut copied_count = 0u64;
    for id in find_remaining_modules(design) {
        let module = &design.modules[id];
        let size = sizes[id.index()][0];
        copied_count = copied_count.saturating_add(size.operation_count - SizeEstimate::new(module).operation_count);
        let excess = if copied_count > MAX_COPIED_OPERATIONS {
            format!("copy more than {MAX_COPIED_OPERATIONS} operations")
        } else if size.get_text_size() > MAX_TEXT_SIZE {
            format!("create more than {MAX_TEXT_SIZE} bytes of names and locations")
        } else {
            continue;
        };
        let error = Diagnostic::new(Code::Limit, format!("inlining into module `{}` would {excess}", module.name));
        return Err(error.with_help("flatten or inline a smaller part of the hierarchy"));
    }
    Ok(())
}

/// Returns `true` if `instance` is inlined where its layer allows. `is_flattened` applies to the module that holds it.
fn is_inlined(design: &Design, instance: &Instance, is_flattened: bool) -> bool {
    let child = &design.modules[instance.module];
    (is_flattened || child.attributes.inline) && child.external.is_none() && instance.choice.is_none()
}

/// Returns the size of each module, indexed by whether it is copied into a flattened module.
fn estimate_sizes(design: &Design) -> Vec<[SizeEstimate; 2]> {
    let mut sizes = vec![[SizeEstimate::default(); 2]; design.modules.len()];
    for &id in design.build_instance_graph().post_order() {
        let module = &design.modules[id];
        sizes[id.index()] = [module.attributes.flatten, true].map(|is_flattened| {
            let mut size = SizeEstimate::new(module);
            for instance in module.instances.values().filter(|instance| is_inlined(design, instance, is_flattened)) {
                let child_size = sizes[instance.module.index()][usize::from(is_flattened)];
                size.add_copy(child_size, &module.texts[instance.origin.name]);
            }
            size
        });
    }
    sizes
}

/// Returns the modules that may be public or instantiated after inlining.
fn find_remaining_modules(design: &Design) -> Vec<ModuleId> {
    let mut is_remaining: Vec<bool> = design.modules.values().map(|module| module.public).collect();
    // Whether each module is copied, indexed by whether the copy is in a flattened module.
    let mut is_copied = vec![[false; 2]; design.modules.len()];
    for &id in design.build_instance_graph().post_order().iter().rev() {
        let module = &design.modules[id];
        let [is_plain_copy, is_flattened_copy] = is_copied[id.index()];
        let variants =
            [(is_remaining[id.index()] || is_plain_copy, module.attributes.flatten), (is_flattened_copy, true)];
        for (_, is_flattened) in variants.into_iter().filter(|&(exists, _)| exists) {
            for instance in module.instances.values() {
                let is_inlined = is_inlined(design, instance, is_flattened);
                is_copied[instance.module.index()][usize::from(is_flattened)] |= is_inlined;
                // An instance in a layer remains if its module uses an unrelated layer.
                if !is_inlined || instance.layer.is_some() {
                    for target in instance.iter_targets() {
                        is_remaining[target.index()] = true;
                    }
                }
            }
        }
    }
    design.modules.keys().filter(|id| is_remaining[id.index()]).collect()
}
