//! Records which parts of a circuit reported errors have left incomplete, so that later phases suppress cascading errors.

use cranelift_entity::EntityRef;
use fircone_base::{ErrorReported, ModuleId, StringId};

use super::{Circuit, OpId};

/// The parts of a module that a reported error affects. It is empty in a legal circuit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Poison {
    /// The declarations that a rejected statement may have driven.
    pub declarations: Vec<(OpId, ErrorReported)>,
    /// The names that a rejected statement may have declared.
    pub names: Vec<(StringId, ErrorReported)>,
}

impl Poison {
    /// Returns the error that affects any part of the module.
    pub(crate) fn get_error(&self) -> Option<ErrorReported> {
        let declaration_error = self.declarations.first().map(|&(_, reported)| reported);
        declaration_error.or(self.names.first().map(|&(_, reported)| reported))
    }
}

/// The reason that an operation has no inferred width. The operation has a placeholder width, which is not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum UnknownWidth {
    /// The width depends on a reported error.
    Poisoned(ErrorReported),
    /// The width depends on the instances of a module that has none. Such a module is never emitted.
    Uninstantiated,
}

impl Circuit {
    /// Returns the error that has left the hierarchy below `roots` incomplete, if there is one.
    pub(crate) fn find_poison(&self, roots: impl IntoIterator<Item = ModuleId>) -> Option<ErrorReported> {
        let is_reachable = self.build_instance_graph().find_reachable_modules(roots);
        let mut modules = self.modules.iter().filter(|(id, _)| is_reachable[id.index()]);
        self.poisoned
            .or_else(|| modules.find_map(|(id, module)| self.declarations[id].poisoned.or(module.poison.get_error())))
    }
}
