//! Identifiers that survive optimization, and the table that resolves them.
//!
//! Names can collide once aggregates and instances are flattened, and every pass renumbers a module's tables. So a port,
//! value, instance or memory that an annotation refers to carries an [`InnerSymbol`], which moves with it.

use std::cell::OnceCell;

use cranelift_entity::{EntityRef, entity_impl};
use fircone_base::ModuleId;
use rustc_hash::FxHashMap;

use super::{Design, InstanceId, MemoryId, Module, Value, ValueAttribute};

/// An identifier within one module. The memories that one declaration is split into share a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InnerSymbol(u32);
entity_impl!(InnerSymbol, "symbol");

/// An object of a module that has a Verilog name, by its current index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// An entry of [`Module::ports`].
    Port(usize),
    /// A register, kept wire or analog net.
    Value(Value),
    /// An instance.
    Instance(InstanceId),
    /// A memory.
    Memory(MemoryId),
}

/// A module or a signal, at the end of an instance path.
#[derive(Clone, Debug)]
pub struct Target {
    /// The module in which the path starts.
    pub root: ModuleId,
    /// The instances from `root` downward.
    pub path: Vec<InnerSymbol>,
    /// The signal in the last module, or `None` for that module itself.
    pub signal: Option<InnerSymbol>,
}

/// The current indices of a [`Target`].
pub struct ResolvedTarget<'a> {
    /// Each instance of the path, with the module that contains it.
    pub path: Vec<(ModuleId, InstanceId)>,
    /// The module at the end of the path.
    pub module: ModuleId,
    /// The signals that have the target's symbol. It is empty exactly if the target is a module.
    pub signals: &'a [Signal],
}

impl Module {
    /// Iterates over the signals that have a symbol.
    pub fn iter_symbols(&self) -> impl Iterator<Item = (InnerSymbol, Signal)> {
        let ports = self.ports.iter().enumerate().map(|(index, port)| (port.symbol, Signal::Port(index)));
        let instances = self.instances.iter().map(|(id, instance)| (instance.symbol, Signal::Instance(id)));
        let memories = self.memories.iter().map(|(id, memory)| (memory.symbol, Signal::Memory(id)));
        let values = self.value_attributes.iter().filter_map(|(value, attribute)| match *attribute {
            ValueAttribute::Symbol(symbol) => Some((symbol, Signal::Value(*value))),
            _ => None,
        });
        let objects = ports.chain(instances).chain(memories);
        objects.filter_map(|(symbol, signal)| Some((symbol.expand()?, signal))).chain(values)
    }
}

/// Resolves the targets of one design. It indexes a module when a target first reaches it.
pub struct SymbolTable<'a> {
    design: &'a Design,
    modules: Vec<OnceCell<FxHashMap<InnerSymbol, Vec<Signal>>>>,
}

impl<'a> SymbolTable<'a> {
    /// Creates the table for `design`.
    pub fn new(design: &'a Design) -> SymbolTable<'a> {
        SymbolTable { design, modules: vec![OnceCell::new(); design.modules.len()] }
    }

    /// Resolves `target`. Returns `None` if its signal or an instance of its path has been removed.
    pub fn resolve_target(&self, target: &Target) -> Option<ResolvedTarget<'_>> {
        let mut module = target.root;
        let mut path = Vec::with_capacity(target.path.len());
        for &symbol in &target.path {
            let &[Signal::Instance(instance), ..] = self.find_signals(module, symbol)? else { return None };
            path.push((module, instance));
            module = self.design.modules[module].instances[instance].module;
        }
        let signals = match target.signal {
            Some(symbol) => self.find_signals(module, symbol)?,
            None => &[],
        };
        Some(ResolvedTarget { path, module, signals })
    }

    fn find_signals(&self, module: ModuleId, symbol: InnerSymbol) -> Option<&[Signal]> {
        let index = self.modules[module.index()].get_or_init(|| {
            let mut index = FxHashMap::<InnerSymbol, Vec<Signal>>::default();
            for (symbol, signal) in self.design.modules[module].iter_symbols() {
                index.entry(symbol).or_default().push(signal);
            }
            index
        });
        index.get(&symbol).map(Vec::as_slice)
    }
}
