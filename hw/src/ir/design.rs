//! A whole design: its modules, its layers, and its black box sources.

use cranelift_entity::{PrimaryMap, entity_impl};
use fircone_base::{InstanceGraph, ModuleId};

use super::{Instance, Module, OutputRequests};

/// The complete input of a back end.
#[derive(Clone, Debug, Default)]
pub struct Design {
    /// The name of the circuit, which is usually that of its main module.
    pub name: String,
    /// The modules, in source order.
    pub modules: PrimaryMap<ModuleId, Module>,
    /// The declared layers, each after its parent.
    pub layers: Layers,
    /// Sources of external modules, passed through unchanged.
    pub black_boxes: Vec<BlackBox>,
    /// The output that annotations request in addition to the Verilog.
    pub requests: OutputRequests,
}

impl Design {
    /// Returns the module called `name`, by a linear search.
    pub fn find_module(&self, name: &str) -> Option<ModuleId> {
        self.modules.iter().find(|(_, module)| module.name == name).map(|(id, _)| id)
    }

    /// Builds the instance graph, which has an edge to every alternative of an instance choice.
    pub fn build_instance_graph(&self) -> InstanceGraph {
        let children = self.modules.values().map(|module| module.instances.values().flat_map(Instance::iter_targets));
        InstanceGraph::new(children).expect("front ends reject recursive instances")
    }
}

/// An index into [`Layers`]. In an `Option<LayerId>`, `None` represents the design itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayerId(u32);
entity_impl!(LayerId, "layer");

/// Logic that a user can enable or disable after compilation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// The name, which is unique among the layer's siblings.
    pub name: String,
    /// The layer that it is nested in.
    pub parent: Option<LayerId>,
    /// Whether it is emitted as an inline `ifdef` block rather than as a bound module.
    pub inline: bool,
    /// The output directory, if the layer declares one.
    pub directory: Option<String>,
}

/// A design's tree of layers.
pub type Layers = PrimaryMap<LayerId, Layer>;

/// Iterates over `layer` and its ancestors, innermost first.
pub fn iter_enclosing_layers(layers: &Layers, layer: Option<LayerId>) -> impl Iterator<Item = LayerId> {
    std::iter::successors(layer, |&layer| layers[layer].parent)
}

/// Returns the names from the outermost layer down to `layer`, joined by `separator`.
pub fn format_layer_path(layers: &Layers, layer: LayerId, separator: &str) -> String {
    let mut names: Vec<&str> = iter_enclosing_layers(layers, Some(layer)).map(|id| layers[id].name.as_str()).collect();
    names.reverse();
    names.join(separator)
}

/// A file that defines external modules.
#[derive(Clone, Debug)]
pub struct BlackBox {
    /// The file name.
    pub name: String,
    /// The file contents.
    pub text: String,
    /// The external modules that require the file. It is written if one of them is instantiated.
    pub modules: Vec<ModuleId>,
    /// The output directory, if it differs from that of `modules`.
    pub directory: Option<String>,
}
