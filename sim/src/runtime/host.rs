//! What the runtime does in Rust on behalf of the design: memories, foreign functions, and the state of its statements.

use std::fs::File;
use std::io::{BufWriter, Write};

use cranelift_entity::PrimaryMap;
use fircone_hw::{Bits, StringPool};
use rustc_hash::FxHashMap;

use super::{HostStatement, Outcome, Storage};
use crate::bytecode::Slot;
use crate::graph::{HostFunctionId, StateId, StorageId};
use crate::word_list::{join_words, split_into_words};

/// Returns one value for each result, or `None` to leave the results as they are.
type HostClosure = Box<dyn FnMut(&[Bits]) -> Option<Vec<Bits>>>;

/// What a host function computes.
pub enum HostFunctionBody {
    Closure(HostClosure),
    /// Reads the word of a sparse memory at the first argument.
    ReadMemory(StorageId),
}

/// A function from values to values that runs in Rust.
pub struct HostFunction {
    pub body: HostFunctionBody,
    pub argument_widths: Vec<u32>,
    pub result_widths: Vec<u32>,
    /// The state words that receive the words of all results.
    pub results: Vec<StateId>,
}

/// The part of a simulation that is not in the state vector.
pub struct Host {
    pub storages: PrimaryMap<StorageId, Storage>,
    pub functions: PrimaryMap<HostFunctionId, HostFunction>,
    pub statements: Vec<HostStatement>,
    /// The strings that `statements` refer to.
    pub strings: StringPool,
    /// The value of `$time`.
    pub time: u64,
    pub statement_mask: crate::StatementMask,
    /// Whether assertions of other flavors than if-else-fatal ignore `statement_mask`.
    pub guards_only_fatal_assertions: bool,
    /// Where `printf` writes.
    pub output: Box<dyn Write>,
    /// The files that `fprintf` has opened, by name.
    pub files: FxHashMap<String, BufWriter<File>>,
    pub outcome: Option<Outcome>,
}

/// Returns the values of `widths` whose words are in `slots` of `state`.
pub fn read_values(widths: &[u32], slots: &[Slot], state: &[u64]) -> Vec<Bits> {
    let mut words = slots.iter().map(|&slot| state[slot as usize]);
    widths.iter().map(|&width| join_words(&mut words, width)).collect()
}

impl Host {
    pub fn new(strings: StringPool) -> Host {
        Host {
            storages: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            statements: Vec::new(),
            strings,
            time: 0,
            statement_mask: crate::StatementMask::ALL,
            guards_only_fatal_assertions: false,
            output: Box::new(std::io::stderr()),
            files: FxHashMap::default(),
            outcome: None,
        }
    }

    /// Calls the function `id` on the words in `argument_slots` of `state`. Returns the new value of each result word.
    #[cold]
    pub fn call_function(&mut self, id: HostFunctionId, argument_slots: &[Slot], state: &[u64]) -> Vec<(StateId, u64)> {
        let function = &mut self.functions[id];
        let words: Vec<u64> = match &mut function.body {
            HostFunctionBody::Closure(closure) => {
                let results = closure(&read_values(&function.argument_widths, argument_slots, state));
                let results = results.iter().flatten().zip(&function.result_widths);
                results.flat_map(|(bits, &width)| split_into_words(bits, width)).collect()
            }
            HostFunctionBody::ReadMemory(storage) => {
                self.storages[*storage].read_words(state[argument_slots[0] as usize], state).collect()
            }
        };
        function.results.iter().copied().zip(words).collect()
    }
}
