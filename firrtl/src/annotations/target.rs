//! Resolves annotation targets such as `~Top|Top/u:Fifo>io.data[2]` and the legacy form `Top.Fifo.count`.

use std::ops::Range;
use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, ErrorReported, ModuleId, pluralize};
use rustc_hash::FxHashMap;

use super::Annotation;
use crate::ir::{Circuit, LeafRange, Namespace, OpId, OpKind, Type, TypeData};

/// A module or a member of one, either in all instances or only in those that `instance_path` reaches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct AnnotationTarget {
    /// The module in which the instance path starts.
    pub root_module: ModuleId,
    /// The instances from `root_module` downward. A clone of a module has the same operation ids.
    pub instance_path: Vec<OpId>,
    /// The module at the end of the instance path.
    pub module: ModuleId,
    /// The member of `module`, or `None` for the module itself.
    pub field_ref: Option<FieldRef>,
}

/// A declaration, or a field or element of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct FieldRef {
    pub op: OpId,
    pub leaf_range: Range<u32>,
    pub ty: Type,
    /// Whether the member is below an odd number of flips.
    pub is_flipped: bool,
    /// The index of the outermost field on the access path. For an instance, it is the port index.
    top_field_index: Option<usize>,
}

impl FieldRef {
    /// Returns a reference to the whole declaration `op`.
    pub fn from_declaration(circuit: &Circuit, module: ModuleId, op: OpId) -> FieldRef {
        let ty = circuit.modules[module].get_type(op);
        FieldRef {
            op,
            leaf_range: 0..circuit.declarations.types.get_leaf_count(ty),
            ty,
            is_flipped: false,
            top_field_index: None,
        }
    }

    pub fn to_leaf_range(&self) -> LeafRange {
        LeafRange { op: self.op, range: self.leaf_range.clone() }
    }
}

impl AnnotationTarget {
    /// Returns the module that the instance path reaches in `circuit`. After cloning or deduplication, it can differ
    /// from `self.module`.
    pub fn get_leaf_module(&self, circuit: &Circuit) -> ModuleId {
        self.instance_path
            .iter()
            .fold(self.root_module, |parent, &op| get_instantiated_module(circuit, parent, op).unwrap_or(parent))
    }

    /// If the target is an instance or a port of one, returns the instantiated module or its port; otherwise `self`.
    pub fn descend_into_instance(mut self, circuit: &Circuit) -> AnnotationTarget {
        let Some(field_ref) = self.field_ref.clone() else { return self };
        let Some(child) = get_instantiated_module(circuit, self.module, field_ref.op) else { return self };
        let ports = circuit.declarations.types.get_fields(circuit.declarations[child].ports_type);
        self.instance_path.push(field_ref.op);
        self.module = child;
        self.field_ref = field_ref.top_field_index.zip(ports).map(|(field_index, ports)| {
            let port = ports[field_index];
            let leaf_range =
                field_ref.leaf_range.start - port.first_leaf_index..field_ref.leaf_range.end - port.first_leaf_index;
            FieldRef {
                op: OpId::new(field_index),
                leaf_range,
                ty: field_ref.ty,
                is_flipped: field_ref.is_flipped != port.is_flipped,
                top_field_index: None,
            }
        });
        self
    }

    /// If the target is a port of an instance, returns that port of the instantiated module; otherwise `self`.
    pub fn descend_into_port(self, circuit: &Circuit) -> AnnotationTarget {
        if self.field_ref.as_ref().is_some_and(|field_ref| field_ref.top_field_index.is_some()) {
            self.descend_into_instance(circuit)
        } else {
            self
        }
    }
}

/// Returns the module that `op` instantiates, if `op` is an instance.
pub(super) fn get_instantiated_module(circuit: &Circuit, parent: ModuleId, op: OpId) -> Option<ModuleId> {
    let parent = &circuit.modules[parent];
    if let OpKind::Instance(index) = parent.get_op_kind(op) {
        Some(parent.body.instances[index as usize].module)
    } else {
        None
    }
}

/// A thread-safe resolver of target strings. It builds each module's symbol table on first use.
pub(super) struct TargetResolver<'a> {
    circuit: &'a Circuit,
    symbol_tables: Vec<OnceLock<FxHashMap<&'a str, Result<OpId, ErrorReported>>>>,
}

impl<'a> TargetResolver<'a> {
    pub fn new(circuit: &'a Circuit) -> Self {
        TargetResolver { circuit, symbol_tables: circuit.modules.keys().map(|_| OnceLock::new()).collect() }
    }

    /// Resolves the `target` field of `annotation`, which must name a declaration or a member of one.
    pub fn resolve_field_target(&self, annotation: &Annotation) -> Result<(AnnotationTarget, FieldRef), Diagnostic> {
        let text = annotation.get_string("target")?;
        let target = self.resolve_target(annotation, text)?;
        let field_ref = target.field_ref.clone();
        let field_ref = field_ref.ok_or_else(|| {
            annotation.make_error(format!("expects a declaration as its target, found the module `{text}`"))
        })?;
        Ok((target, field_ref))
    }

    /// Resolves `text`, which must name a module or an instance, to a module.
    pub fn resolve_module_target(&self, annotation: &Annotation, text: &str) -> Result<AnnotationTarget, Diagnostic> {
        let target = self.resolve_target(annotation, text)?.descend_into_instance(self.circuit);
        match target.field_ref {
            None => Ok(target),
            Some(_) => {
                Err(annotation.make_error(format!("expects a module as its target, found the declaration `{text}`")))
            }
        }
    }

    /// `target = "~" [circuit] "|" module {"/" instance ":" module} [">" reference] | circuit "." module ["." reference]`
    pub fn resolve_target(&self, annotation: &Annotation, text: &str) -> Result<AnnotationTarget, Diagnostic> {
        let make_error = |reason: String| annotation.make_error(format!("targets `{text}`, but {reason}"));
        let (unprefixed, circuit_separator, reference_separator) = match text.strip_prefix('~') {
            Some(rest) => (rest, '|', '>'),
            None => (text, '.', '.'),
        };
        let Some((circuit, rest)) = unprefixed.split_once(circuit_separator) else {
            let error = make_error("that names no module".into());
            return Err(error.with_help("write a target as `~Circuit|Module>signal`"));
        };
        let (modules, reference) = split_at_separator(rest, reference_separator);
        if !circuit.is_empty() && circuit != self.circuit.name {
            return Err(
                make_error(format!("the circuit is called `{}`", self.circuit.name)).caused_by(self.circuit.poisoned)
            );
        }

        let declarations = &self.circuit.declarations;
        let mut steps = modules.split('/');
        let name = steps.next().unwrap_or_default();
        let root = declarations.find_module(name).ok_or_else(|| {
            make_error(format!("there is no module `{name}`"))
                .caused_by(self.circuit.poisoned)
                .suggest_from(name, declarations.get_module_candidates())
        })?;
        let mut target =
            AnnotationTarget { root_module: root, instance_path: Vec::new(), module: root, field_ref: None };
        for step in steps {
            let (name, module_name) = split_at_separator(step, ':');
            let op = self.find_declaration(target.module, name, &make_error)?;
            let child = get_instantiated_module(self.circuit, target.module, op);
            target.module = child.ok_or_else(|| {
                // A recursive instance has been replaced with a poisoned wire.
                let poisoned = &self.circuit.modules[target.module].poison.declarations;
                let cause = poisoned.iter().find(|&&(poisoned_op, _)| poisoned_op == op).map(|&(_, cause)| cause);
                make_error(format!("`{name}` is not an instance")).caused_by(cause)
            })?;
            target.instance_path.push(op);
            if module_name != Some(declarations.get_module_name(target.module)) {
                return Err(make_error(format!(
                    "`{name}` is an instance of `{}`",
                    declarations.get_module_name(target.module)
                )));
            }
        }
        target.field_ref =
            reference.map(|reference| self.resolve_reference(target.module, reference, &make_error)).transpose()?;
        Ok(target)
    }

    fn find_declaration(
        &self,
        id: ModuleId,
        name: &str,
        make_error: &dyn Fn(String) -> Diagnostic,
    ) -> Result<OpId, Diagnostic> {
        let module = &self.circuit.modules[id];
        let names = self.symbol_tables[id.index()].get_or_init(|| {
            let declarations = module.body.ops.iter().filter(|(_, op)| op.kind.is_declaration());
            let poisoned = module.poison.names.iter().map(|&(name, cause)| (&module.strings[name], Err(cause)));
            declarations.map(|(op, _)| (module.get_name(op), Ok(op))).chain(poisoned).collect()
        });
        let cause = match names.get(name) {
            Some(&Ok(op)) => return Ok(op),
            Some(&Err(cause)) => Some(cause),
            None => self.circuit.declarations[id].poisoned,
        };
        let error = make_error(format!("`{}` declares no `{name}`", self.circuit.declarations.get_module_name(id)))
            .caused_by(cause);
        let candidates = &self.circuit.declarations.candidates;
        Err(error
            .suggest_from(name, candidates.get_or_collect(Namespace::CircuitDeclarations(id), names.keys().copied())))
    }

    /// `reference = name {"." field | "[" index "]"}`
    fn resolve_reference(
        &self,
        module: ModuleId,
        text: &str,
        make_error: &dyn Fn(String) -> Diagnostic,
    ) -> Result<FieldRef, Diagnostic> {
        let types = &self.circuit.declarations.types;
        let find_step_end = |from: usize| text[from..].find(['.', '[']).map_or(text.len(), |length| from + length);
        let mut offset = find_step_end(0);
        let mut field_ref = FieldRef::from_declaration(
            self.circuit,
            module,
            self.find_declaration(module, &text[..offset], make_error)?,
        );
        while offset < text.len() {
            let end = find_step_end(offset + 1);
            let prefix = &text[..offset];
            let member = &text[offset + 1..end];
            let (ty, first_leaf_index) = match (text.as_bytes()[offset], types.get_type_data(field_ref.ty)) {
                (b'.', Some(TypeData::Bundle(fields))) => {
                    let (field_index, _, field) = fields.get_full(member).ok_or_else(|| {
                        let names = fields.keys().map(|name| &**name);
                        let candidates = self
                            .circuit
                            .declarations
                            .candidates
                            .get_or_collect(Namespace::Members(field_ref.ty), names);
                        make_error(format!("`{prefix}` has no field `{member}`")).suggest_from(member, candidates)
                    })?;
                    field_ref.top_field_index.get_or_insert(field_index);
                    field_ref.is_flipped ^= field.is_flipped;
                    (field.ty, field.first_leaf_index)
                }
                (b'[', Some(&TypeData::Vector { element, length })) => {
                    let index = member.strip_suffix(']').and_then(|digits| digits.parse::<u32>().ok());
                    let index = index.filter(|&index| index < length);
                    let index =
                        index.ok_or_else(|| make_error(format!("`{prefix}` has {}", pluralize(length, "element"))))?;
                    (element, index * types.get_leaf_count(element))
                }
                (b'.', _) => return Err(make_error(format!("`{prefix}` is not a bundle"))),
                _ => return Err(make_error(format!("`{prefix}` is not a vector"))),
            };
            let start = field_ref.leaf_range.start + first_leaf_index;
            field_ref.ty = ty;
            field_ref.leaf_range = start..start + types.get_leaf_count(ty);
            offset = end;
        }
        Ok(field_ref)
    }
}

/// Returns the text before the first `separator`, and the text after it if `separator` occurs.
fn split_at_separator(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}
