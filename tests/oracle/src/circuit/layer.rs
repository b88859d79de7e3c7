//! The layer tree, which is the same in every circuit that has layers.

/// Identifies a layer of the tree.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct LayerId(usize);

/// The path of each layer, in declaration order.
const LAYER_PATHS: [&str; 5] = ["A", "A.B", "A.B.C", "A.D", "E"];

/// A circuit's choices for one layer.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub id: LayerId,
    /// Whether the convention is `inline`, not `bind`.
    pub is_inline: bool,
    pub specialization: LayerSpecialization,
}

/// What the command line requests for a layer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LayerSpecialization {
    /// The layer stays optional. Every simulation then enables it.
    Optional,
    Enabled,
    Disabled,
}

impl LayerId {
    /// Returns every layer, each after its parent.
    pub fn iter_all() -> impl Iterator<Item = LayerId> {
        (0..LAYER_PATHS.len()).map(LayerId)
    }

    /// Returns the names from the root layer to this one, separated by dots.
    pub fn get_path(self) -> &'static str {
        LAYER_PATHS[self.0]
    }

    /// Returns the last name of the path.
    pub fn get_name(self) -> &'static str {
        self.get_path().rsplit_once('.').map_or(self.get_path(), |(_, name)| name)
    }

    /// Returns the number of names in the path.
    pub fn get_depth(self) -> usize {
        self.get_path().split('.').count()
    }

    /// Returns the enclosing layer, or `None` for a root layer.
    pub fn get_parent(self) -> Option<LayerId> {
        let (parent_path, _) = self.get_path().rsplit_once('.')?;
        Self::iter_all().find(|layer| layer.get_path() == parent_path)
    }

    /// Returns `true` if this layer is `ancestor` or is nested in it.
    pub fn is_within(self, ancestor: LayerId) -> bool {
        self.get_path().starts_with(ancestor.get_path())
    }
}
