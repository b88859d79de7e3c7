//! Traverses the instance tree of the emitted Verilog.

use std::cell::OnceCell;
use std::fmt::Write;

use cranelift_entity::EntityRef;
use fircone_base::{Code, Diagnostic};
use fircone_hw::{Design, ModuleId};
use fircone_sv::{ChildInstance, ChildInstanceKind, Emitter};
use serde_json::json;

/// The maximum number of instance paths in one metadata file.
const MAX_INSTANCE_PATHS: u64 = 1 << 24;

/// The instances that a file lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    All,
    ReplacedMemories,
}

/// The instance tree, which is expanded from each module's cached child list during traversal.
pub(super) struct InstanceTree<'a> {
    design: &'a Design,
    emitter: &'a Emitter<'a>,
    children: Vec<OnceCell<Vec<ChildInstance>>>,
}

/// One instance in the tree.
pub(super) struct InstanceTreeNode<'a> {
    /// The module at the root, and then the instances down to this one.
    pub instance_path: &'a [&'a str],
    pub module_name: &'a str,
    /// The index in [`Emitter::get_replaced_memories`], if the instance is a replaced memory.
    pub memory_index: Option<usize>,
}

impl<'a> InstanceTree<'a> {
    pub fn new(design: &'a Design, emitter: &'a Emitter<'a>) -> InstanceTree<'a> {
        InstanceTree { design, emitter, children: design.modules.keys().map(|_| OnceCell::new()).collect() }
    }

    fn get_children(&self, module: ModuleId) -> &[ChildInstance] {
        self.children[module.index()].get_or_init(|| self.emitter.collect_child_instances(module))
    }

    /// Returns, for each module at or below `root`, the saturating number of paths to the instances in `selection`.
    fn count_paths(&self, root: ModuleId, selection: Selection) -> Vec<u64> {
        let instance_graph = self.design.build_instance_graph();
        let is_reachable = instance_graph.find_reachable_modules([root]);
        let count_per_instance = u64::from(selection == Selection::All);
        let mut path_counts = vec![0u64; self.children.len()];
        for &module in instance_graph.post_order().iter().filter(|module| is_reachable[module.index()]) {
            for child in self.get_children(module) {
                let count_below = match child.kind {
                    ChildInstanceKind::Module(child_module) => path_counts[child_module.index()],
                    ChildInstanceKind::ReplacedMemory(_) => 1,
                    ChildInstanceKind::Leaf => 0,
                };
                let total = &mut path_counts[module.index()];
                *total = total.saturating_add(count_below).saturating_add(count_per_instance);
            }
        }
        path_counts
    }

    /// Visits `root` and the instances below it, in pre-order. Skips subtrees with nothing in `selection`.
    ///
    /// # Errors
    /// Returns a `limit` error, and visits nothing, if `selection` has more than [`MAX_INSTANCE_PATHS`] paths.
    pub fn visit_instances(
        &self,
        root: ModuleId,
        selection: Selection,
        mut visit: impl FnMut(InstanceTreeNode<'_>),
    ) -> Result<(), Diagnostic> {
        let path_counts = self.count_paths(root, selection);
        if path_counts[root.index()] > MAX_INSTANCE_PATHS {
            let name = self.emitter.get_module_name(root);
            let message =
                format!("a metadata file would list more than {MAX_INSTANCE_PATHS} instances below module `{name}`");
            return Err(
                Diagnostic::new(Code::Limit, message).with_help("remove the annotation or flag that requests the file")
            );
        }
        let children = |module: ModuleId| if path_counts[module.index()] > 0 { self.get_children(module) } else { &[] };
        let mut path = vec![self.emitter.get_module_name(root)];
        visit(InstanceTreeNode { instance_path: &path, module_name: path[0], memory_index: None });
        let mut stack = vec![children(root).iter()];
        while let Some(siblings) = stack.last_mut() {
            let Some(child) = siblings.next() else {
                stack.pop();
                continue;
            };
            path.truncate(stack.len());
            path.push(&child.instance);
            visit(InstanceTreeNode { instance_path: &path, module_name: &child.module, memory_index: None });
            match &child.kind {
                ChildInstanceKind::Module(module) => stack.push(children(*module).iter()),
                ChildInstanceKind::ReplacedMemory(instance) => {
                    let index = instance.memory_index;
                    let module = &self.emitter.get_replaced_memories()[index].name;
                    path.push(&instance.name);
                    visit(InstanceTreeNode { instance_path: &path, module_name: module, memory_index: Some(index) });
                }
                ChildInstanceKind::Leaf => {}
            }
        }
        Ok(())
    }

    /// Returns the tree below `root` as nested JSON objects. The text is written without recursion, for deep trees.
    pub fn format_json(&self, root: ModuleId) -> Result<String, Diagnostic> {
        const MAX_INDENT_DEPTH: usize = 64;
        let mut text = String::new();
        let mut depth = 0;
        self.visit_instances(root, Selection::All, |node| {
            let path = node.instance_path;
            if path.len() <= depth {
                text += &"]}".repeat(depth + 1 - path.len());
                text.push(',');
            }
            depth = path.len();
            let instance = json!(path[depth - 1]);
            let module = json!(node.module_name);
            let indent = 2 * (depth - 1).min(MAX_INDENT_DEPTH);
            let _infallible = write!(
                text,
                "\n{:indent$}{{\"instance_name\": {instance}, \"module_name\": {module}, \"instances\": [",
                ""
            );
        })?;
        Ok(format!("{}{}\n", text.trim_start(), "]}".repeat(depth)))
    }
}
