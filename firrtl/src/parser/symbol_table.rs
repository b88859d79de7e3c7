//! The symbol table of one module.
//!
//! All names share one namespace, but each is visible only in the lexical scope that declares it. Closing a scope
//! therefore removes nothing: a lookup checks whether the symbol's scope is still open.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use fircone_base::{StringId, StringMap, StringPool};

use crate::ir::{Module, OpId};

/// A lexical scope, numbered in order of opening. The module body is scope zero.
pub type LexicalScopeId = u32;

/// The end offset of a scope that is still open.
const OPEN_SCOPE_END: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct SymbolEntry {
    /// The declaration, or `None` if it was rejected.
    pub op: PackedOption<OpId>,
    pub scope_id: LexicalScopeId,
}

pub struct ModuleSymbolTable {
    symbols: StringMap<SymbolEntry>,
    /// The source offset at which each scope ends, or [`OPEN_SCOPE_END`].
    scope_ends: Vec<u64>,
}

impl ModuleSymbolTable {
    /// Creates a table with capacity for `symbol_count` symbols.
    pub fn with_capacity(symbol_count: usize) -> ModuleSymbolTable {
        let mut symbols = StringMap::default();
        symbols.reserve(symbol_count);
        ModuleSymbolTable { symbols, scope_ends: vec![OPEN_SCOPE_END] }
    }

    pub fn open_scope(&mut self) -> LexicalScopeId {
        self.scope_ends.push(OPEN_SCOPE_END);
        self.scope_ends.len() as LexicalScopeId - 1
    }

    pub fn close_scope(&mut self, scope_id: LexicalScopeId, end_offset: u64) {
        self.scope_ends[scope_id as usize] = end_offset;
    }

    pub fn is_visible(&self, symbol: SymbolEntry) -> bool {
        self.scope_ends[symbol.scope_id as usize] == OPEN_SCOPE_END
    }

    #[inline(always)]
    pub fn find_symbol(&self, strings: &StringPool, name: &str) -> Option<SymbolEntry> {
        self.symbols.get(strings, name).copied()
    }

    /// Binds `name` to `symbol`. If `name` is already bound, returns the existing entry as the error.
    pub fn declare_symbol(
        &mut self,
        strings: &StringPool,
        name: StringId,
        symbol: SymbolEntry,
    ) -> Result<(), &mut SymbolEntry> {
        match self.symbols.entry(strings, &strings[name]) {
            Ok((_, existing)) => return Err(existing),
            Err(vacant_entry) => vacant_entry.insert(name, symbol),
        };
        Ok(())
    }

    /// Returns each name that `module` declares, with the source offsets at which it is visible.
    pub fn iter_scoped_names<'a>(&self, module: &'a Module) -> impl Iterator<Item = (&'a str, Range<u64>)> {
        self.symbols.iter().filter_map(|(name, symbol)| {
            let start = module.get_span(symbol.op.expand()?).start;
            Some((&module.strings[name], start..self.scope_ends[symbol.scope_id as usize]))
        })
    }
}
