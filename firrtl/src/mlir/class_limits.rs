//! Bounds the size of class types in MLIR, where the type of an object repeats the types of its class's ports.

use fircone_base::{Code, Diagnostic, ModuleId};

use crate::ir::{CircuitDeclarations, MAX_TYPE_DEPTH, MAX_TYPE_MEMBERS, PropertyType, Type, TypeData};

/// Checks that the type of each class in `declarations` can be printed by [`export_circuit`](super::export_circuit).
///
/// # Errors
/// Returns a `limit` error for the first class whose type is too large or too deep with nested classes expanded.
pub fn check_class_types(declarations: &CircuitDeclarations) -> Result<(), Diagnostic> {
    for (index, (name, signature)) in (0..).zip(&declarations.signatures) {
        let mut expansion = ClassTypeExpansion { declarations, open_classes: Vec::new(), member_count: 0 };
        if signature.kind.is_class() && !expansion.expand_class(ModuleId::from_u32(index), 0) {
            let message = format!(
                "in MLIR, the type of class `{name}` has more than {MAX_TYPE_MEMBERS} ports or nests more than {MAX_TYPE_DEPTH} deep"
            );
            return Err(Diagnostic::new(Code::Limit, message).with_help("use `AnyRef` for some ports of class type"));
        }
    }
    Ok(())
}

/// A traversal of one class type. Its methods return `false` as soon as a limit is exceeded.
struct ClassTypeExpansion<'a> {
    declarations: &'a CircuitDeclarations,
    /// The stack of classes that are being expanded. A recursive use is printed without ports.
    open_classes: Vec<ModuleId>,
    member_count: u32,
}

impl ClassTypeExpansion<'_> {
    fn expand_class(&mut self, class: ModuleId, depth: u32) -> bool {
        if self.open_classes.contains(&class) {
            return true;
        }
        self.open_classes.push(class);
        let is_within_limits = self.expand_type(self.declarations[class].ports_type, depth + 1);
        self.open_classes.pop();
        is_within_limits
    }

    fn expand_type(&mut self, ty: Type, depth: u32) -> bool {
        if depth > MAX_TYPE_DEPTH {
            return false;
        }
        match self.declarations.types.get_type_data(ty) {
            Some(TypeData::Bundle(ports)) => {
                self.member_count += ports.len() as u32;
                self.member_count <= MAX_TYPE_MEMBERS && ports.values().all(|port| self.expand_type(port.ty, depth + 1))
            }
            Some(&TypeData::Property(PropertyType::List(element))) => self.expand_type(element, depth + 1),
            Some(&TypeData::Property(PropertyType::Object(class))) => self.expand_class(class, depth),
            _ => true,
        }
    }
}
