//! The stack of open blocks (`when`, `match`, layer blocks and contracts), and the rules that depend on it.
//!
//! Operations are numbered in source order, so a visible declaration is outside an open block exactly when its id is
//! less than the id of the operation that opened the block.

use fircone_base::Diagnostic;
use fircone_hw::LayerId;
use fircone_hw::analysis::is_layer_nested_in;

use super::{DiagnosticResult, ModuleBuilder};
use crate::Code;
use crate::ir::{OpId, OpKind};

/// The open blocks, outermost first. Each is identified by its region operation, the one that opened it.
#[derive(Default)]
pub(super) struct BlockStack {
    region_ops: Vec<OpId>,
    /// The blocks whose condition is not constant.
    non_constant: Vec<OpId>,
    /// The layer blocks and contracts, which cannot drive signals declared outside them.
    isolated: Vec<IsolatedBlock>,
    /// For each open `match`, whether each variant has an arm.
    covered_variants: Vec<Vec<bool>>,
}

struct IsolatedBlock {
    region_op: OpId,
    /// The layer of the statements inside the block.
    layer: Option<LayerId>,
}

impl ModuleBuilder<'_> {
    /// Opens a `when` block guarded by `condition`.
    pub fn begin_when(&mut self, condition: OpId) -> DiagnosticResult<()> {
        self.check_hardware_allowed("`when`")?;
        self.check_condition("`when`", condition)?;
        self.begin_block(OpKind::When(condition), Some(condition));
        Ok(())
    }

    /// Switches the innermost block, which must be a `when`, to its `else` branch.
    pub fn begin_else(&mut self) {
        self.push_statement(OpKind::Else);
    }

    /// Opens a `match` on the enumeration `value`. The block may contain only arms.
    pub fn begin_match(&mut self, value: OpId) -> DiagnosticResult<()> {
        let Some(variants) = self.types().get_variants(self.get_type(value)) else {
            let error = self.make_operand_type_error("`match`", "an enumeration", value);
            return Err(error.with_help("compare an integer with `when` and `eq`"));
        };
        self.blocks.covered_variants.push(vec![false; variants.len()]);
        self.begin_block(OpKind::Match(value), Some(value));
        Ok(())
    }

    /// Opens the arm for the variant `name` in the innermost block, which must be a `match`.
    ///
    /// Returns the matched value and the index of the variant.
    pub fn begin_match_arm(&mut self, name: &str) -> DiagnosticResult<(OpId, u32)> {
        let Some(OpKind::Match(value)) =
            self.blocks.region_ops.last().map(|&region_op| self.module.get_op_kind(region_op))
        else {
            let error = self.make_error(Code::Match, "a match arm must be directly inside a `match`");
            return Err(error.with_help("check its indentation"));
        };
        let variant_index = self.find_variant(self.get_type(value), name)?;
        let covered = self.blocks.covered_variants.last_mut().expect("an open `match` should have a coverage entry");
        if std::mem::replace(&mut covered[variant_index as usize], true) {
            let error = self.make_error(Code::Match, format!("duplicate match arm for variant `{name}`"));
            return Err(error.with_help("merge the two arms"));
        }
        self.begin_block(OpKind::MatchArm(variant_index), None);
        Ok((value, variant_index))
    }

    /// Opens a block of the layer `name`, which must be a direct child of the current layer.
    pub fn begin_layer_block(&mut self, name: &str) -> DiagnosticResult<()> {
        self.check_hardware_allowed("layer block")?;
        let layers = &self.declarations.layers;
        let parent = self.get_current_layer();
        let Some(layer) = self.declarations.find_layer(parent, name) else {
            let scope = parent.map_or("at the top level".into(), |parent| format!("in `{}`", layers[parent].name));
            let error = self.make_error(Code::UnknownName, format!("no layer `{name}` is declared {scope}"));
            return Err(error
                .with_help("layer blocks must nest as their layers do")
                .suggest_from(name, self.declarations.get_layer_candidates(parent)));
        };
        let region_op = self.begin_block(OpKind::LayerBlock(layer), None);
        self.blocks.isolated.push(IsolatedBlock { region_op, layer: Some(layer) });
        Ok(())
    }

    /// Opens the body of a contract.
    pub fn begin_contract(&mut self) {
        let layer = self.get_current_layer();
        let region_op = self.begin_block(OpKind::Contract, None);
        self.blocks.isolated.push(IsolatedBlock { region_op, layer });
    }

    /// Closes the innermost block. Returns an error for a non-exhaustive `match`, which is closed regardless.
    pub fn end_block(&mut self) -> DiagnosticResult<()> {
        let region_op = self.blocks.region_ops.pop().expect("`end_block` should match an open block");
        self.blocks.non_constant.pop_if(|op| *op == region_op);
        self.blocks.isolated.pop_if(|block| block.region_op == region_op);
        self.push_statement(OpKind::End);
        let OpKind::Match(value) = self.module.get_op_kind(region_op) else { return Ok(()) };
        let covered = self.blocks.covered_variants.pop().unwrap_or_default();
        let Some(missing_index) = covered.iter().position(|is_covered| !is_covered) else {
            return Ok(());
        };
        let name = &self.types().get_variants(self.get_type(value)).unwrap_or_default()[missing_index].name;
        let error = Diagnostic::new(Code::Match, format!("this `match` has no arm for `{name}`"));
        Err(error
            .with_label(self.module.get_span(region_op), "")
            .with_help(format!("add `{name} :`, with `skip` if it does nothing")))
    }

    fn begin_block(&mut self, kind: OpKind, condition: Option<OpId>) -> OpId {
        let region_op = self.push_statement(kind);
        self.blocks.region_ops.push(region_op);
        if condition.is_some_and(|condition| !self.get_value_info(condition).is_constant) {
            self.blocks.non_constant.push(region_op);
        }
        region_op
    }

    /// Returns the layer of the current block.
    pub(crate) fn get_current_layer(&self) -> Option<LayerId> {
        self.blocks.isolated.last().and_then(|block| block.layer)
    }

    /// Returns the layer of the block that declares `op`. That block must still be open.
    pub(super) fn get_declaring_layer(&self, op: OpId) -> Option<LayerId> {
        let (root, _) = self.module.get_root_op(op);
        self.blocks.isolated.iter().rev().find(|block| block.region_op < root).and_then(|block| block.layer)
    }

    /// Returns `true` if `layer` is enabled whenever the current statement is.
    pub(super) fn is_layer_enabled(&self, layer: LayerId) -> bool {
        self.is_layer_implied(layer, [self.get_current_layer()])
    }

    /// Returns `true` if enabling `assumed_layers` and the module's `enablelayer` layers also enables `layer`.
    pub(super) fn is_layer_implied(
        &self,
        layer: LayerId,
        assumed_layers: impl IntoIterator<Item = Option<LayerId>>,
    ) -> bool {
        let module_layers = self.declarations[self.module_id].enabled_layers.iter().copied().map(Some);
        let mut enabled_layers = assumed_layers.into_iter().chain(module_layers);
        enabled_layers.any(|enabled| is_layer_nested_in(&self.declarations.layers, enabled, Some(layer)))
    }

    /// Checks that `op` is declared inside the innermost layer block or contract. `action` is the verb for the
    /// diagnostic.
    pub(super) fn check_layer_isolation(&self, action: &str, op: OpId) -> DiagnosticResult<()> {
        match self.blocks.isolated.last() {
            Some(&IsolatedBlock { region_op, .. }) if self.module.get_root_op(op).0 < region_op => {
                let block =
                    if self.module.get_op_kind(region_op) == OpKind::Contract { "contract" } else { "layer block" };
                let error = self.make_error(
                    Code::Layer,
                    format!("a {block} cannot {action} `{}`, which is declared outside it", self.describe_op(op)),
                );
                let help = "the design must work without the block: declare the signal inside it, or export a probe";
                let error = self
                    .label_declaration(error, op, "declared here")
                    .with_label(self.module.get_span(region_op), "the block starts here");
                Err(error.with_help(help))
            }
            _ => Ok(()),
        }
    }

    /// Checks that every condition between the declaration of the `const` signal `op` and the current statement is
    /// constant.
    pub(super) fn check_constant_conditions(&self, op: OpId) -> DiagnosticResult<()> {
        match self.blocks.non_constant.last() {
            Some(&region_op) if self.module.get_root_op(op).0 < region_op => {
                let message =
                    format!("`{}` is `const`, but is driven under a non-constant condition", self.describe_op(op));
                let error = self
                    .make_error(Code::NotConstant, message)
                    .with_label(self.module.get_span(region_op), "the condition");
                Err(error.with_help("drive it outside the block, or remove `const`"))
            }
            _ => Ok(()),
        }
    }
}
