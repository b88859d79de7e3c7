//! Random layers, layer blocks, and the probes that make their contents observable.

use super::Generator;
use super::signal::{Flow, Rank, Signal};
use crate::circuit::{Block, Expr, Layer, LayerId, LayerSpecialization, Module, Port, Root, Stmt, Type, Version};
use crate::random::choose_item;

impl Generator {
    /// Chooses the convention and the specialization of each layer.
    pub(super) fn generate_layers(&mut self) -> Vec<Layer> {
        use LayerSpecialization::{Disabled, Enabled, Optional};
        let generate_layer = |id| Layer {
            id,
            is_inline: self.version >= Version::FourOne && self.roll_percent(40),
            specialization: choose_item(&mut self.rng, &[Optional, Optional, Optional, Enabled, Enabled, Disabled]),
        };
        LayerId::iter_all().map(generate_layer).collect()
    }

    /// Appends blocks for some children of the layer `parent`, or for some root layers, to `block`.
    pub(super) fn generate_layer_blocks(&mut self, parent: Option<LayerId>, block: &mut Block) {
        for layer in LayerId::iter_all().filter(|layer| layer.get_parent() == parent) {
            if self.roll_percent(if self.state.is_top { 55 } else { 40 }) {
                // A layer block may neither drive an outer signal nor add a port to an outer memory.
                let outer_memories = std::mem::take(&mut self.state.memories);
                let body = self.generate_nested_block(Rank::MAX, |this, body| this.fill_layer_block(layer, body));
                self.state.memories = outer_memories;
                block.push(Stmt::LayerBlock(layer, body));
            }
        }
    }

    fn fill_layer_block(&mut self, layer: LayerId, body: &mut Block) {
        let first_signal_index = self.state.signals.len();
        for (probe_layer, root, ty) in self.state.instance_probes.clone() {
            if layer.is_within(probe_layer) {
                self.declare_signal(Signal::new(root, ty, Flow::Source, 1));
            }
        }
        if self.roll_percent(30)
            && let Some(module) = self.choose_module(is_instantiable_in_layer)
        {
            self.generate_instance(module, body);
        }
        for _ in 0..self.rng.usize(..3) {
            self.generate_statement(body);
        }
        // A `define` cannot be conditional. Each enclosing layer block has one guard, and any other is a condition's.
        if self.state.guards.len() == layer.get_depth() {
            for index in first_signal_index..self.state.signals.len() {
                self.define_probe(layer, index, body);
            }
        }
        self.generate_layer_blocks(Some(layer), body);
    }

    /// Adds a probe port of color `layer` for an integer leaf of the signal at `signal_index`, if it can be read.
    fn define_probe(&mut self, layer: LayerId, signal_index: usize, body: &mut Block) {
        let signal = &self.state.signals[signal_index];
        if signal.source_rank.is_none() {
            return;
        }
        let (reference, _) = self.choose_subreference(signal.to_reference(), Rank::MAX, &|_| false);
        if let Type::Int { signed, width, .. } = reference.ty
            && reference.flow != Flow::Sink
        {
            let name = self.allocate_name();
            let port = Port::new(name, false, Type::int(signed, width));
            self.state.ports.push(Port { probe_layer: Some(layer), ..port });
            body.push(Stmt::Connect(Expr::Ref(Root::Local(name)), reference.expr));
        }
    }
}

/// Returns `true` if an instance of `module` in a layer block cannot nest a `bind`, and disabling that layer changes
/// neither inference nor wiring.
fn is_instantiable_in_layer(module: &Module) -> bool {
    let is_hierarchical = |stmt: &&Stmt| matches!(stmt, Stmt::Instance { .. } | Stmt::LayerBlock(..));
    module.has_only_known_port_types()
        && !module.has_wiring_source()
        && !module.collect_stmts().iter().any(is_hierarchical)
}
