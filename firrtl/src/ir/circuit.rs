//! A circuit, and the declarations that are visible in every module body.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use fircone_base::{CandidateCache, Candidates, Code, Diagnostic, ErrorReported, InstanceGraph, ModuleId};
use fircone_hw::{BlackBox, ExternalModule, LayerId, Layers, OutputRequests, Parameter};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{FirrtlVersion, Module, OpId, PropertyType, TargetRequests, Type, TypeData, TypeTable, VersionGate};

/// A map from names that keeps insertion order.
pub(crate) type SymbolMap<T> = IndexMap<String, T, FxBuildHasher>;

/// A parsed and type-checked circuit.
#[derive(Default)]
pub struct Circuit {
    /// The circuit's name, which is usually that of the main module.
    pub(crate) name: String,
    /// The locator of the circuit's declaration.
    pub location: String,
    /// The types, signatures and layers that all modules share.
    pub declarations: CircuitDeclarations,
    /// The modules and classes, in the order of their signatures.
    pub modules: PrimaryMap<ModuleId, Module>,
    /// The `formal` and `simulation` tests.
    pub(crate) tests: Vec<TestDeclaration>,
    /// The source range of the JSON array of inline annotations.
    pub inline_annotation_range: Option<Range<u64>>,
    /// The files that annotations attach to external modules.
    pub(crate) black_boxes: Vec<BlackBox>,
    /// The output that annotations request, apart from `targets`.
    pub(crate) requests: OutputRequests,
    /// The traces and forced names that annotations request.
    pub(crate) targets: TargetRequests,
    /// The abstract resets that inference made asynchronous, by module, operation and canonical leaf index.
    pub(crate) async_reset_leaves: FxHashSet<(ModuleId, OpId, u32)>,
    /// The error, if any, for which a whole module is missing.
    pub(crate) poisoned: Option<ErrorReported>,
}

impl Circuit {
    /// Builds the instance graph.
    pub(crate) fn build_instance_graph(&self) -> InstanceGraph {
        InstanceGraph::new(self.modules.values().map(Module::iter_child_modules))
            .expect("parsing removes recursive instances")
    }

    /// Makes the module `name` public, so that it is compiled on its own and keeps its name and ports.
    ///
    /// # Errors
    /// Returns an error if the circuit has no `module` of that name.
    pub fn make_module_public(&mut self, name: &str) -> Result<(), Diagnostic> {
        let signatures = &mut self.declarations.signatures;
        if let Some(signature) = signatures.get_mut(name).filter(|signature| signature.kind == ModuleKind::Module) {
            signature.is_public = true;
            return Ok(());
        }
        let modules = signatures.iter().filter(|(_, signature)| signature.kind == ModuleKind::Module);
        let error = Diagnostic::new(Code::UnknownName, format!("the circuit defines no module `{name}`"));
        Err(error.with_suggestion(name, modules.map(|(name, _)| name.as_str())))
    }

    /// Returns the public modules and the modules under test, which are emitted even if they have no instances.
    pub(crate) fn iter_root_modules(&self) -> impl Iterator<Item = ModuleId> {
        let public_modules = self.modules.keys().filter(|&module| self.declarations[module].is_public);
        public_modules.chain(self.tests.iter().map(|test| test.module))
    }
}

/// The declarations outside module bodies. Indexing with a [`ModuleId`] returns that module's signature.
#[derive(Default)]
pub struct CircuitDeclarations {
    /// The version in the header.
    pub(crate) version: FirrtlVersion,
    /// Whether an annotation requests the memory packing of versions before 4.1.0.
    pub(crate) is_legacy_packing_requested: bool,
    /// The compound types.
    pub(crate) types: TypeTable,
    /// The signatures of the modules and classes, indexed by [`ModuleId`].
    pub signatures: SymbolMap<ModuleSignature>,
    /// The layers.
    pub(crate) layers: Layers,
    /// The id of each layer, by its parent and its name.
    pub(crate) layer_ids: FxHashMap<(Option<LayerId>, String), LayerId>,
    /// The type aliases. Uses of an alias are replaced by its type.
    pub(crate) type_aliases: SymbolMap<Type>,
    /// The options of instance choices, with their cases.
    pub(crate) choice_options: SymbolMap<IndexSet<String, FxBuildHasher>>,
    /// The kinds of domain, with their fields.
    pub(crate) domain_kinds: SymbolMap<SymbolMap<Type>>,
    /// The names that spelling suggestions choose from.
    pub(crate) candidates: CandidateCache<Namespace>,
}

/// A set of names that an unknown name is looked up in.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    Modules,
    Types,
    Options,
    /// The cases of the option with this name.
    Cases(String),
    Domains,
    /// The layers that are declared directly in this layer, or at the top level.
    Layers(Option<LayerId>),
    /// The fields or variants of this type.
    Members(Type),
    /// The declarations of this module, as targets of annotations.
    CircuitDeclarations(ModuleId),
}

impl CircuitDeclarations {
    /// Returns `true` if the first field of a bundle is lowest in a memory word, as in firtool before 1.91.0.
    pub(crate) fn has_legacy_memory_packing(&self) -> bool {
        !self.version.has(VersionGate::FIRST_FIELD_MOST_SIGNIFICANT) || self.is_legacy_packing_requested
    }

    /// Returns the names of all modules and classes, for a spelling suggestion.
    pub(crate) fn get_module_candidates(&self) -> Candidates {
        self.candidates.get_or_collect(Namespace::Modules, self.signatures.keys().map(String::as_str))
    }

    /// Returns the names of the layers that are declared directly in `parent`, for a spelling suggestion.
    pub(crate) fn get_layer_candidates(&self, parent: Option<LayerId>) -> Candidates {
        let children = self.layers.values().filter(|layer| layer.parent == parent);
        self.candidates.get_or_collect(Namespace::Layers(parent), children.map(|layer| layer.name.as_str()))
    }

    /// Returns the module or class called `name`.
    pub(crate) fn find_module(&self, name: &str) -> Option<ModuleId> {
        self.signatures.get_index_of(name).map(ModuleId::new)
    }

    /// Returns the name of `module`.
    pub(crate) fn get_module_name(&self, module: ModuleId) -> &str {
        self.signatures.get_index(module.index()).map_or("", |(name, _)| name)
    }

    /// Returns the name of the port or field at `index` in an object or a domain of type `ty`.
    pub(crate) fn get_member_name(&self, ty: Type, index: u32) -> &str {
        let name = match self.types.get_type_data(ty) {
            Some(&TypeData::Property(PropertyType::Object(class))) => self
                .types
                .get_fields(self[class].ports_type)
                .and_then(|ports| Some(&**ports.get_index(index as usize)?.0)),
            Some(TypeData::Domain(kind)) => {
                self.domain_kinds.get(&**kind).and_then(|fields| Some(&**fields.get_index(index as usize)?.0))
            }
            _ => None,
        };
        name.unwrap_or_default()
    }

    /// Returns the layer called `name` that is declared directly in `parent`.
    pub(crate) fn find_layer(&self, parent: Option<LayerId>, name: &str) -> Option<LayerId> {
        self.layer_ids.get(&(parent, name.to_owned())).copied()
    }
}

impl std::ops::Index<ModuleId> for CircuitDeclarations {
    type Output = ModuleSignature;

    fn index(&self, module: ModuleId) -> &ModuleSignature {
        &self.signatures[module.index()]
    }
}

impl std::ops::IndexMut<ModuleId> for CircuitDeclarations {
    fn index_mut(&mut self, module: ModuleId) -> &mut ModuleSignature {
        &mut self.signatures[module.index()]
    }
}

/// The interface of a module or class.
#[derive(Clone, Debug)]
pub struct ModuleSignature {
    pub(crate) kind: ModuleKind,
    /// Whether the name and ports are ABI-visible. The main module is always public.
    pub(crate) is_public: bool,
    /// The bundle of the ports, with the inputs flipped.
    pub ports_type: Type,
    /// The layers that must be enabled wherever the module is instantiated.
    pub(crate) enabled_layers: Vec<LayerId>,
    /// The error in the declaration, if any, which leaves the ports and body unknown.
    pub(crate) poisoned: Option<ErrorReported>,
}

impl ModuleSignature {
    /// Returns `true` if code outside the circuit depends on the ports.
    pub fn is_abi_visible(&self) -> bool {
        self.is_public || matches!(self.kind, ModuleKind::External(..))
    }

    /// Returns the signature of a private module without ports.
    pub(crate) fn new(kind: ModuleKind) -> ModuleSignature {
        ModuleSignature { kind, is_public: false, ports_type: Type::UNIT, enabled_layers: Vec::new(), poisoned: None }
    }
}

/// The kinds of declaration that have ports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ModuleKind {
    /// A `module`.
    Module,
    /// An `extmodule`, with the libraries in its `requires` clause.
    External(ExternalModule, Vec<String>),
    /// An `intmodule`: an intrinsic's name and parameters. The inputs are its operands.
    Intrinsic(String, Vec<(String, Parameter)>),
    /// A `class`.
    Class,
    /// An `extclass`.
    ExternalClass,
}

impl ModuleKind {
    /// Returns `true` for a `class` or an `extclass`.
    pub(crate) fn is_class(&self) -> bool {
        matches!(self, ModuleKind::Class | ModuleKind::ExternalClass)
    }
}

/// A `formal` or `simulation` test.
#[derive(Clone, Debug)]
pub(crate) struct TestDeclaration {
    pub name: String,
    /// Whether the test is `formal` rather than `simulation`.
    pub is_formal: bool,
    /// The module under test.
    pub module: ModuleId,
    /// The parameters for the test runner.
    pub parameters: Vec<(String, TestParameter)>,
}

/// The value of a test's parameter.
#[derive(Clone, Debug)]
pub(crate) enum TestParameter {
    Scalar(Parameter),
    Array(Vec<TestParameter>),
    Dictionary(Vec<(String, TestParameter)>),
}
