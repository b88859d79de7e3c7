//! The nesting relation between layers.

use crate::{LayerId, Layers, iter_enclosing_layers};

/// Returns `true` if `inner` is `outer` or is nested in it at any depth, so that enabling `inner` implies `outer`.
///
/// `None` represents the design itself, which encloses every layer.
pub fn is_layer_nested_in(layers: &Layers, inner: Option<LayerId>, outer: Option<LayerId>) -> bool {
    match outer {
        Some(outer) => iter_enclosing_layers(layers, inner).any(|layer| layer == outer),
        None => true,
    }
}
