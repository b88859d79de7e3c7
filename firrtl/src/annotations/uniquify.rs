//! Clones the shared modules on an instance path, so that an annotation on the last one affects no other instance.

use cranelift_entity::EntityRef;
use fircone_base::ModuleId;
use rustc_hash::FxHashMap;

use super::target::AnnotationTarget;
use crate::ir::{Circuit, ModuleKind, OpKind};

/// Tracks which modules have several instances, and which have been cloned.
pub(super) struct PathUniquifier {
    /// The number of instance statements that target each module.
    instance_counts: Vec<u32>,
    /// The copies that were made of each module.
    copies: FxHashMap<ModuleId, Vec<ModuleId>>,
}

impl PathUniquifier {
    pub fn new(circuit: &Circuit) -> PathUniquifier {
        let mut instance_counts = vec![0; circuit.modules.len()];
        for module in circuit.modules.values().flat_map(|module| module.iter_child_modules()) {
            instance_counts[module.index()] += 1;
        }
        PathUniquifier { instance_counts, copies: FxHashMap::default() }
    }

    /// Clones each shared module on the path of `target`, and returns the module at the end of the path.
    ///
    /// A clone inherits the annotations applied so far, so targets must be processed in post-order of their roots.
    pub fn uniquify_path(&mut self, circuit: &mut Circuit, target: &AnnotationTarget) -> ModuleId {
        let mut module = target.root_module;
        for &op in &target.instance_path {
            let OpKind::Instance(index) = circuit.modules[module].get_op_kind(op) else { continue };
            let mut child = circuit.modules[module].body.instances[index as usize].module;
            if self.instance_counts[child.index()] != 1 && circuit.declarations[child].kind == ModuleKind::Module {
                let original = child;
                child = self.clone_module(circuit, original);
                // The cases of an instance choice that name its default module are on the path too.
                for target_module in circuit.modules[module].body.instances[index as usize].iter_target_modules_mut() {
                    if *target_module == original {
                        *target_module = child;
                        self.instance_counts[original.index()] -= 1;
                        self.instance_counts[child.index()] += 1;
                    }
                }
            }
            module = child;
        }
        module
    }

    /// Appends to `targets` a duplicate of each for every copy of its root module, copies of copies included.
    pub fn copy_targets(&self, targets: &mut Vec<(AnnotationTarget, String)>) {
        let mut index = 0;
        while let Some((target, name)) = targets.get(index).cloned() {
            let roots = self.copies.get(&target.root_module).into_iter().flatten();
            targets.extend(roots.map(|&root| (AnnotationTarget { root_module: root, ..target.clone() }, name.clone())));
            index += 1;
        }
    }

    fn clone_module(&mut self, circuit: &mut Circuit, original: ModuleId) -> ModuleId {
        for child in circuit.modules[original].iter_child_modules() {
            self.instance_counts[child.index()] += 1;
        }
        let declarations = &mut circuit.declarations;
        let mut signature = declarations[original].clone();
        signature.is_public = false;
        // Starting from the module count finds an unused name at once, however many clones there are.
        let mut suffix = self.instance_counts.len();
        let name = loop {
            let name = format!("{}_{suffix}", declarations.get_module_name(original));
            if declarations.find_module(&name).is_none() {
                break name;
            }
            suffix += 1;
        };
        declarations.signatures.insert(name, signature);
        self.instance_counts.push(0);
        self.copies.entry(original).or_default().push(circuit.modules.next_key());
        let mut clone = circuit.modules[original].clone();
        clone.annotations.is_clone = true;
        circuit.modules.push(clone)
    }
}
