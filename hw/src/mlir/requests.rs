//! The black boxes and output requests of a design, as attributes of the top-level operation.
//!
//! The attributes refer to modules by name, and to their contents by inner symbol.

use fircone_base::mlir::{AttributeDictionary, MlirToken, OpPrinter, Parse};
use fircone_base::{Diagnostic, impl_syntax};

use crate::{BlackBox, Design, InnerSymbol, ModuleId, OutputRequests, Target, TargetGroup};

/// A [`BlackBox`] with module names in place of ids.
struct BlackBoxAttribute {
    name: String,
    text: String,
    modules: Vec<String>,
    directory: Option<String>,
}

/// A [`TargetGroup`] with module names in place of ids.
struct TargetGroupAttribute {
    name: String,
    targets: Vec<TargetAttribute>,
}

struct TargetAttribute {
    root: String,
    path: Vec<InnerSymbol>,
    signal: Option<InnerSymbol>,
}

impl_syntax! {
    BlackBoxAttribute, "a black box" {
        (BlackBoxAttribute { name, text, modules, directory })
            ["{name = " name ", modules = " modules ", directory = " directory ", text = " text "}"];
    }
    TargetGroupAttribute, "a named group of targets" {
        (TargetGroupAttribute { name, targets }) ["{name = " name ", targets = " targets "}"];
    }
    TargetAttribute, "a target" {
        (TargetAttribute { root, path, signal }) ["{root = " root ", path = " path ", signal = " signal "}"];
    }
}

/// Adds the black boxes and output requests of `design` to the pending dictionary of `printer`.
pub(super) fn print_requests(design: &Design, printer: &mut OpPrinter) {
    let get_name = |module: ModuleId| design.modules[module].name.clone();
    let convert_black_box = |black_box: &BlackBox| BlackBoxAttribute {
        name: black_box.name.clone(),
        text: black_box.text.clone(),
        modules: black_box.modules.iter().copied().map(get_name).collect(),
        directory: black_box.directory.clone(),
    };
    let convert_target = |target: &Target| TargetAttribute {
        root: get_name(target.root),
        path: target.path.clone(),
        signal: target.signal,
    };
    let convert_group = |group: &TargetGroup| TargetGroupAttribute {
        name: group.name.clone(),
        targets: group.targets.iter().map(convert_target).collect(),
    };
    let OutputRequests {
        main_module,
        dut,
        dut_hierarchy_files,
        harness_hierarchy_files,
        metadata_directory,
        traces,
        forced_names,
    } = &design.requests;
    printer
        .add_dictionary_entry("fircone.black_boxes", &Vec::from_iter(design.black_boxes.iter().map(convert_black_box)));
    printer.add_dictionary_entry("fircone.main_module", &main_module.map(get_name).filter(|name| *name != design.name));
    printer.add_dictionary_entry("fircone.dut", &dut.map(get_name));
    printer.add_dictionary_entry("fircone.dut_hierarchy_files", dut_hierarchy_files);
    printer.add_dictionary_entry("fircone.harness_hierarchy_files", harness_hierarchy_files);
    printer.add_dictionary_entry("fircone.metadata_directory", metadata_directory);
    printer.add_dictionary_entry("fircone.traces", &Vec::from_iter(traces.iter().map(convert_group)));
    printer.add_dictionary_entry("fircone.forced_names", &Vec::from_iter(forced_names.iter().map(convert_group)));
}

/// Returns the id of the module with a name, or an error at the token.
type FindModule<'a> = &'a dyn Fn(&str, MlirToken<'_>) -> Result<ModuleId, Diagnostic>;

/// Removes the black boxes from `dictionary` and parses them.
pub(super) fn parse_black_boxes(
    dictionary: &mut AttributeDictionary<'_>,
    find_module: &dyn Fn(&str) -> Option<ModuleId>,
) -> Result<Vec<BlackBox>, Diagnostic> {
    let attributes: Vec<BlackBoxAttribute> = dictionary.take_attribute("fircone.black_boxes")?;
    let convert = |BlackBoxAttribute { name, text, modules, directory }| {
        // The list may name modules that optimization has removed.
        let modules = modules.iter().filter_map(|module: &String| find_module(module)).collect();
        BlackBox { name, text, modules, directory }
    };
    Ok(attributes.into_iter().map(convert).collect())
}

/// Removes the output requests from `dictionary` and parses them. `main_module` is the default main module.
pub(super) fn parse_requests(
    dictionary: &mut AttributeDictionary<'_>,
    main_module: Option<ModuleId>,
    find_module: FindModule<'_>,
) -> Result<OutputRequests, Diagnostic> {
    Ok(OutputRequests {
        main_module: parse_module_reference(dictionary, "fircone.main_module", find_module)?.or(main_module),
        dut: parse_module_reference(dictionary, "fircone.dut", find_module)?,
        dut_hierarchy_files: dictionary.take_attribute("fircone.dut_hierarchy_files")?,
        harness_hierarchy_files: dictionary.take_attribute("fircone.harness_hierarchy_files")?,
        metadata_directory: dictionary.take_attribute("fircone.metadata_directory")?,
        traces: parse_target_groups(dictionary, "fircone.traces", find_module)?,
        forced_names: parse_target_groups(dictionary, "fircone.forced_names", find_module)?,
    })
}

fn parse_module_reference(
    dictionary: &mut AttributeDictionary<'_>,
    key: &str,
    find_module: FindModule<'_>,
) -> Result<Option<ModuleId>, Diagnostic> {
    let (token, name) = take_entry::<Option<String>>(dictionary, key)?;
    name.map(|name| find_module(&name, token)).transpose()
}

fn parse_target_groups(
    dictionary: &mut AttributeDictionary<'_>,
    key: &str,
    find_module: FindModule<'_>,
) -> Result<Vec<TargetGroup>, Diagnostic> {
    let (token, attributes) = take_entry::<Vec<TargetGroupAttribute>>(dictionary, key)?;
    let mut groups = Vec::new();
    for attribute in attributes {
        let mut targets = Vec::new();
        for TargetAttribute { root, path, signal } in attribute.targets {
            targets.push(Target { root: find_module(&root, token)?, path, signal });
        }
        groups.push(TargetGroup { name: attribute.name, targets });
    }
    Ok(groups)
}

/// Removes the entry `key`, and returns its token and value, or their defaults if it is absent.
fn take_entry<'a, T: Parse + Default>(
    dictionary: &mut AttributeDictionary<'a>,
    key: &str,
) -> Result<(MlirToken<'a>, T), Diagnostic> {
    match dictionary.take_token(key) {
        Some(token) => Ok((token, token.parse_as()?)),
        None => Ok(Default::default()),
    }
}
