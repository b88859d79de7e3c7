//! Prepares one module for emission: assigns layer scopes, builds `always` blocks, spills wires and allocates names.

pub mod always_blocks;
pub mod clock_aliases;
mod constant_comparisons;
mod inout_nets;
pub mod layer_sink;
mod legalize_names;
mod members;
pub mod name_queries;
mod names;
pub mod wire_spilling;

use cranelift_entity::EntityRef;
use fircone_hw::{LayerId, Module, ModuleId, Value};
use rayon::prelude::*;

use crate::prepare::design::PreparedDesign;
use always_blocks::AlwaysBlocks;
use layer_sink::{LayerAssignment, LayerScope, find_bound_layer, has_layers};
pub use legalize_names::get_assertion_keyword;
use members::MembersByScope;
pub use names::{AuxiliaryNames, DpiCallNames, ModuleNames};
use wire_spilling::{EmissionKind, WireSpilling};

/// A cache of the prepared modules that other files refer to: those with layers or probes.
///
/// Every other module is prepared when it is emitted, and then dropped.
pub struct PreparedModules(Vec<Option<Box<PreparedModule>>>);

impl PreparedModules {
    pub fn new(design: &PreparedDesign<'_>) -> PreparedModules {
        let mut cached_flags = vec![false; design.ir.modules.len()];
        for &id in &design.source_order {
            let module = &design.ir.modules[id];
            let is_layered = !design.ir.layers.is_empty() && has_layers(module);
            cached_flags[id.index()] = module.external.is_none() && (is_layered || !module.probes.is_empty());
        }
        let prepare_module = |(index, &is_cached): (usize, &bool)| {
            is_cached.then(|| PreparedModule::new(design, ModuleId::new(index)).into())
        };
        PreparedModules(cached_flags.par_iter().with_max_len(4).enumerate().map(prepare_module).collect())
    }

    pub fn get_cached(&self, id: ModuleId) -> Option<&PreparedModule> {
        self.0[id.index()].as_deref()
    }

    /// Calls `callback` with the prepared module `id`, which is computed if it is not cached.
    pub fn with_module<T>(
        &self,
        design: &PreparedDesign<'_>,
        id: ModuleId,
        callback: impl FnOnce(&PreparedModule) -> T,
    ) -> T {
        match self.get_cached(id) {
            Some(prepared) => callback(prepared),
            None => callback(&PreparedModule::new(design, id)),
        }
    }

    /// Returns the bound layers that module `id` has contents in, in order.
    pub fn collect_bound_layers(&self, design: &PreparedDesign<'_>, id: ModuleId) -> Vec<LayerId> {
        self.get_cached(id).map_or_else(Vec::new, |prepared| prepared.collect_bound_layers(design))
    }
}

/// The results of preparing one module, including its layers.
pub struct PreparedModule {
    pub scopes: LayerAssignment,
    pub always_blocks: AlwaysBlocks,
    pub spilling: WireSpilling,
    /// The non-empty scopes, in order.
    pub occupied_scopes: Vec<LayerScope>,
    /// The wires and lookup arrays, sorted by scope and then topologically.
    declarations: Vec<(LayerScope, WireDeclaration)>,
    pub names: ModuleNames,
    pub members: MembersByScope,
    /// See [`constant_comparisons::may_compare_with_constant`].
    pub needs_lint_waiver: bool,
}

/// A wire that combinational logic drives.
#[derive(Clone, Copy)]
pub enum WireDeclaration {
    Wire(Value),
    /// An index into [`WireSpilling::lookup_arrays`].
    LookupArray(usize),
    /// A copy of the index of this `ArrayGet`, which synthesis must preserve.
    KeptIndex(Value),
}

impl PreparedModule {
    pub fn new(design: &PreparedDesign<'_>, id: ModuleId) -> PreparedModule {
        let module = &design.ir.modules[id];
        let scopes = LayerAssignment::new(module, &design.ir.layers, &design.sinkable_modules);
        let always_blocks = AlwaysBlocks::new(module, &scopes, design.options);
        let spilling = WireSpilling::new(module, &scopes, &always_blocks, design.options);
        let mut prepared = PreparedModule {
            scopes,
            always_blocks,
            spilling,
            occupied_scopes: Vec::new(),
            declarations: Vec::new(),
            names: ModuleNames::default(),
            members: MembersByScope::default(),
            needs_lint_waiver: constant_comparisons::may_compare_with_constant(module),
        };
        prepared.order_declarations(module, design.options.lowering.keep_indices);
        prepared.collect_occupied_scopes(module);
        prepared.names = legalize_names::legalize_names(design, id, &prepared);
        prepared.members = MembersByScope::new(module, &design.ir.layers, &prepared);
        prepared.declarations.sort_by_key(|&(scope, _)| scope);
        prepared
    }

    fn order_declarations(&mut self, module: &Module, keep_indices: bool) {
        let mut arrays: Vec<_> = self.spilling.lookup_arrays.iter().enumerate().collect();
        arrays.sort_by_key(|(_, array)| array.first_user);
        let mut arrays = arrays.into_iter().peekable();
        for value in module.nodes.keys() {
            if let Some((index, array)) = arrays.next_if(|(_, array)| array.first_user == value) {
                self.declarations.push((array.scope, WireDeclaration::LookupArray(index)));
            }
            if keep_indices
                && self
                    .spilling
                    .lookup_array_indices
                    .get(&value)
                    .is_some_and(|&index| !self.spilling.lookup_arrays[index].is_case)
            {
                self.declarations.push((self.scopes.get_value_scope(value), WireDeclaration::KeptIndex(value)));
            }
            if self.spilling.emission_kinds[value.index()] == EmissionKind::Wire {
                self.declarations.push((self.scopes.get_value_scope(value), WireDeclaration::Wire(value)));
            }
        }
    }

    fn collect_occupied_scopes(&mut self, module: &Module) {
        let scopes = (self.declarations.iter().map(|&(scope, _)| scope))
            .chain(module.statements.iter().map(|statement| statement.layer))
            .chain(module.registers.values().map(|register| self.scopes.get_value_scope(register.value)))
            .chain(module.instances.keys().map(|id| self.scopes.get_instance_scope(id)))
            .chain(module.memories.keys().map(|id| self.scopes.get_memory_scope(id)))
            .chain(module.intrinsics.keys().map(|id| self.scopes.get_intrinsic_scope(id)));
        for scope in scopes {
            if let Err(index) = self.occupied_scopes.binary_search(&scope) {
                self.occupied_scopes.insert(index, scope);
            }
        }
    }

    pub fn get_emission_kind(&self, value: Value) -> EmissionKind {
        self.spilling.emission_kinds[value.index()]
    }

    /// Returns the wires and lookup arrays of `scope`, in order.
    pub fn iter_declarations(&self, scope: LayerScope) -> impl Iterator<Item = WireDeclaration> {
        let start = self.declarations.partition_point(|&(other, _)| other < scope);
        self.declarations[start..]
            .iter()
            .take_while(move |&&(other, _)| other == scope)
            .map(|&(_, declaration)| declaration)
    }

    /// Returns the bound layers that this module has contents in, in order.
    pub fn collect_bound_layers(&self, design: &PreparedDesign<'_>) -> Vec<LayerId> {
        let mut layers: Vec<_> =
            self.occupied_scopes.iter().filter_map(|&scope| find_bound_layer(&design.ir.layers, scope)).collect();
        layers.sort();
        layers.dedup();
        layers
    }

    /// Returns the hierarchical path from this module to `name` in `scope`.
    pub fn format_path(&self, design: &PreparedDesign<'_>, scope: LayerScope, name: &str) -> String {
        match find_bound_layer(&design.ir.layers, scope) {
            Some(layer) => format!("{}.{name}", self.names.get_layer_instance_name(layer)),
            None => name.to_owned(),
        }
    }
}
