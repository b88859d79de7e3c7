//! Lowers Grand Central views: copies of signals, arranged in a hierarchy for waveform viewers.

use fircone_base::pluralize;
use fircone_hw::IntrinsicKind;
use serde_json::Value as Json;

use super::{IntrinsicCall, IntrinsicContext, IntrinsicResult};

impl IntrinsicContext<'_> {
    pub(super) fn lower_view(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        if call.find_parameter("yaml").is_some() {
            return Err("has a `yaml` parameter, which is not supported".into());
        }
        let info: Json = serde_json::from_str(call.get_required_string("info")?)
            .map_err(|error| format!("has invalid JSON in `info`: {error}"))?;
        let mut paths = Vec::new();
        collect_leaf_paths(&info, vec![call.get_required_string("name")?.into()], &mut paths)
            .ok_or("expects an augmented type in `info`")?;
        if paths.len() != call.operands.len() {
            let expected = pluralize(paths.len(), "operand");
            return Err(
                format!("expects {expected}, one for each leaf in `info`, found {}", call.operands.len()).into()
            );
        }
        let leaves = paths.into_iter().enumerate().map(|(index, path)| (path, call.get_operand(index)));
        let (paths, values) = leaves.filter(|&(_, value)| self.builder.get_width(value) > 0).unzip();
        self.build_intrinsic(IntrinsicKind::View(paths), values, 0);
        Ok(Vec::new())
    }
}

/// Appends the path of each leaf of the augmented type `ty`, which is at `path`, to `leaf_paths`.
///
/// A vector element appends its index to the last name of the path. Returns `None` if `ty` is malformed.
fn collect_leaf_paths(ty: &Json, path: Vec<String>, leaf_paths: &mut Vec<Vec<String>>) -> Option<()> {
    let class = ty.get("class")?.as_str()?;
    if class.ends_with("AugmentedGroundType") {
        leaf_paths.push(path);
        return Some(());
    }
    for (index, element) in ty.get("elements")?.as_array()?.iter().enumerate() {
        let mut path = path.clone();
        if class.ends_with("AugmentedVectorType") {
            *path.last_mut()? += &format!("_{index}");
            collect_leaf_paths(element, path, leaf_paths)?;
        } else {
            path.push(element.get("name")?.as_str()?.into());
            collect_leaf_paths(element.get("tpe")?, path, leaf_paths)?;
        }
    }
    Some(())
}
