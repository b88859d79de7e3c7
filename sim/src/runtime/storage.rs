//! The contents of memories. A word is stored as one 64-bit word in each of its *columns*.

use fircone_hw::MemoryInitFile;
use rustc_hash::FxHashMap;

use super::memory_file::parse_memory_file;
use crate::SimulatorError;
use crate::bytecode::Slot;
use crate::graph::StateId;
use crate::word_list::{count_words, get_word_mask, split_into_words};

/// The number of addresses in a page of a sparse memory.
const PAGE_LENGTH: u64 = 512;

/// Where the words of a memory are.
pub enum StorageLayout {
    /// In the state vector, one column after another from slot `base`.
    Dense { base: u32, column_length: u32 },
    /// In pages that are allocated on the first write, by column and page number.
    Sparse(FxHashMap<(usize, u64), Box<[u64]>>),
}

/// One memory of the flat design.
pub struct Storage {
    /// The dotted path from the top module.
    pub name: String,
    /// Whether optimization has left its words as they were declared, so that a caller may read and write them.
    pub is_preserved: bool,
    pub depth: u64,
    pub width: u32,
    pub init_file: Option<MemoryInitFile>,
    /// The state word that changes with each write, and so activates the readers.
    pub version: StateId,
    /// The seed of the initial words, if they are random.
    pub seed: Option<u64>,
    pub layout: StorageLayout,
}

impl Storage {
    /// Fills the memory from `random`, if there is one, and then from its initialization file.
    ///
    /// # Errors
    /// Returns an error if that file cannot be read or is malformed.
    pub fn initialize_words(
        &mut self,
        state: &mut [u64],
        random: Option<&mut fastrand::Rng>,
    ) -> Result<(), SimulatorError> {
        self.seed = random.map(|random| random.u64(..));
        if self.seed.is_some() && matches!(self.layout, StorageLayout::Dense { .. }) {
            for column in 0..count_words(self.width) {
                for address in 0..self.depth {
                    *self.get_word_mut(column, address, state) = self.compute_initial_word(column, address);
                }
            }
        }
        let Some(file) = self.init_file.clone() else { return Ok(()) };
        let memory = self.name.clone();
        let make_error =
            |reason| SimulatorError::MemoryFile { path: file.path.clone(), memory: memory.clone(), reason };
        let bytes = std::fs::read(&file.path).map_err(|error| make_error(error.to_string()))?;
        let radix = if file.binary { 2 } else { 16 };
        let width = self.width;
        parse_memory_file(&String::from_utf8_lossy(&bytes), radix, self.depth, width, |address, bits| {
            self.write_words(address, split_into_words(bits, width), state);
        })
        .map_err(make_error)
    }

    fn compute_initial_word(&self, column: usize, address: u64) -> u64 {
        let Some(seed) = self.seed else { return 0 };
        let address_seed = fastrand::Rng::with_seed(seed ^ address).u64(..);
        fastrand::Rng::with_seed(address_seed ^ column as u64).u64(..) & get_word_mask(self.width, column)
    }

    #[inline]
    fn get_word_mut<'a>(&'a mut self, column: usize, address: u64, state: &'a mut [u64]) -> &'a mut u64 {
        match self.layout {
            StorageLayout::Dense { base, column_length } => {
                &mut state[base as usize + column * column_length as usize + address as usize]
            }
            StorageLayout::Sparse(_) => self.get_sparse_word_mut(column, address),
        }
    }

    fn get_sparse_word_mut(&mut self, column: usize, address: u64) -> &mut u64 {
        let key = (column, address / PAGE_LENGTH);
        let is_new = matches!(&self.layout, StorageLayout::Sparse(pages) if !pages.contains_key(&key));
        let first_address = address - address % PAGE_LENGTH;
        let new_page = is_new.then(|| {
            (0..PAGE_LENGTH).map(|offset| self.compute_initial_word(column, first_address + offset)).collect()
        });
        let StorageLayout::Sparse(pages) = &mut self.layout else { unreachable!("the caller checks the layout") };
        &mut pages.entry(key).or_insert_with(|| new_page.unwrap_or_default())[(address % PAGE_LENGTH) as usize]
    }

    /// Returns the columns of the word at `address`, which are zero if it is out of range.
    pub fn read_words(&self, address: u64, state: &[u64]) -> impl Iterator<Item = u64> {
        (0..count_words(self.width)).map(move |column| match &self.layout {
            _ if address >= self.depth => 0,
            &StorageLayout::Dense { base, column_length } => {
                state[base as usize + column * column_length as usize + address as usize]
            }
            StorageLayout::Sparse(pages) => match pages.get(&(column, address / PAGE_LENGTH)) {
                Some(page) => page[(address % PAGE_LENGTH) as usize],
                None => self.compute_initial_word(column, address),
            },
        })
    }

    /// Writes the columns of the word at `address`, which must be in range. The caller increments the version.
    pub fn write_words(&mut self, address: u64, words: impl Iterator<Item = u64>, state: &mut [u64]) {
        for (column, word) in words.enumerate() {
            *self.get_word_mut(column, address, state) = word;
        }
    }

    /// Executes a write action with the operands in `slots` of `state`. Returns `true` if that changed the memory.
    #[inline]
    pub fn write_masked(&mut self, slots: &[Slot], state: &mut [u64]) -> bool {
        let address = state[slots[0] as usize];
        if address >= self.depth {
            return false;
        }
        let mut changed_bits = 0;
        for (column, &[data_slot, mask_slot]) in slots[1..].as_chunks().0.iter().enumerate() {
            let data = state[data_slot as usize];
            let mask = state[mask_slot as usize];
            let word = self.get_word_mut(column, address, state);
            let flipped_bits = (*word ^ data) & mask;
            *word ^= flipped_bits;
            changed_bits |= flipped_bits;
        }
        changed_bits != 0
    }
}
