//! Checks that FIRRTL source can express every name of a circuit. A name in MLIR may be any string.

use fircone_base::Diagnostic;
use fircone_hw::Parameter;
use rustc_hash::FxHashSet;

use crate::Code;
use crate::ir::{Circuit, ModuleKind, PropertyType, TestParameter, Type, TypeData, TypeTable};

/// Checks that each name in `circuit` is a FIRRTL identifier, in backticks if necessary.
///
/// # Errors
/// Returns an `unsupported` error for the first invalid name.
pub fn check_identifiers(circuit: &Circuit) -> Result<(), Diagnostic> {
    let declarations = &circuit.declarations;
    let mut names = vec![circuit.name.as_str()];
    let mut types = FxHashSet::default();
    names.extend(declarations.layers.values().map(|layer| layer.name.as_str()));
    for (option, cases) in &declarations.choice_options {
        names.push(option);
        names.extend(cases.iter().map(String::as_str));
    }
    for (domain, fields) in &declarations.domain_kinds {
        names.push(domain);
        names.extend(fields.keys().map(String::as_str));
        types.extend(fields.values().copied());
    }
    for (name, signature) in &declarations.signatures {
        names.push(name);
        match &signature.kind {
            ModuleKind::External(external, _) => {
                collect_call_names(&external.defname, &external.parameters, &mut names)
            }
            ModuleKind::Intrinsic(intrinsic, parameters) => collect_call_names(intrinsic, parameters, &mut names),
            _ => {}
        }
    }
    for test in &circuit.tests {
        names.push(&test.name);
        for (name, value) in &test.parameters {
            names.push(name);
            collect_dictionary_keys(value, &mut names);
        }
    }
    for module in circuit.modules.values() {
        let statement_names = module.statements.iter().map(|statement| &module.strings[statement.name]);
        statement_names.filter(|name| !name.is_empty()).try_for_each(check_identifier)?;
        for intrinsic in &module.body.intrinsics {
            collect_call_names(&intrinsic.name, &intrinsic.parameters, &mut names);
        }
        types.extend(module.body.ops.values().map(|op| op.ty));
    }
    collect_member_names(&declarations.types, types, &mut names);
    // The order of the types is unspecified, so the smallest name makes the error deterministic.
    names.sort_unstable();
    names.into_iter().try_for_each(check_identifier)
}

fn check_identifier(name: &str) -> Result<(), Diagnostic> {
    if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$-".contains(&byte)) {
        return Ok(());
    }
    let error = Diagnostic::new(Code::Unsupported, format!("FIRRTL source cannot express the name {name:?}"));
    Err(error.with_help("use only letters, digits, `_`, `$` and `-`"))
}

fn collect_call_names<'a>(callee: &'a str, parameters: &'a [(String, Parameter)], names: &mut Vec<&'a str>) {
    names.push(callee);
    names.extend(parameters.iter().map(|(name, _)| name.as_str()));
}

fn collect_dictionary_keys<'a>(parameter: &'a TestParameter, names: &mut Vec<&'a str>) {
    match parameter {
        TestParameter::Scalar(_) => {}
        TestParameter::Array(elements) => {
            for element in elements {
                collect_dictionary_keys(element, names);
            }
        }
        TestParameter::Dictionary(entries) => {
            for (key, value) in entries {
                names.push(key);
                collect_dictionary_keys(value, names);
            }
        }
    }
}

/// Appends the names of the fields and variants in the types `visited`, at any depth.
fn collect_member_names<'a>(types: &'a TypeTable, mut visited: FxHashSet<Type>, names: &mut Vec<&'a str>) {
    let mut worklist: Vec<Type> = visited.iter().copied().collect();
    while let Some(ty) = worklist.pop() {
        let children: Vec<Type> = match types.get_type_data(ty) {
            Some(TypeData::Bundle(fields)) => {
                names.extend(fields.keys().map(|name| &**name));
                fields.values().map(|field| field.ty).collect()
            }
            Some(TypeData::Enum(variants)) => {
                names.extend(variants.iter().map(|variant| &*variant.name));
                variants.iter().map(|variant| variant.ty).collect()
            }
            Some(
                &TypeData::Vector { element: child, .. }
                | &TypeData::Probe { target: child, .. }
                | &TypeData::Property(PropertyType::List(child)),
            ) => vec![child],
            _ => Vec::new(),
        };
        worklist.extend(children.into_iter().filter(|&child| visited.insert(child)));
    }
}
