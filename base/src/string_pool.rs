//! String pooling: short strings share one allocation and are identified by 32-bit ids.

use std::hash::Hasher;
use std::ops::{Index, Range};

use hashbrown::HashTable;
use hashbrown::hash_table::{Entry, VacantEntry};
use rustc_hash::FxHasher;

/// Identifies a string in a [`StringPool`]. The default is the empty string, which represents an absent value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StringId(u32);

impl StringId {
    /// The id of the empty string in every [`StringPool`].
    pub const EMPTY: StringId = StringId(0);

    /// Returns `true` if this is the empty string.
    pub fn is_empty(self) -> bool {
        self == StringId::EMPTY
    }

    /// Returns a dense index below [`StringPool::get_string_count`], for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An append-only pool of strings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StringPool {
    data: String,
    /// String `i` is `data[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<u32>,
}

impl Default for StringPool {
    fn default() -> Self {
        StringPool { data: String::new(), offsets: vec![0, 0] }
    }
}

impl StringPool {
    /// Appends `text` without deduplication, and returns its id.
    pub fn add_string(&mut self, text: &str) -> StringId {
        if text.is_empty() {
            return StringId::EMPTY;
        }
        self.data.push_str(text);
        self.offsets.push(u32::try_from(self.data.len()).expect("a string pool is smaller than 4 GiB"));
        StringId(self.offsets.len() as u32 - 2)
    }

    /// Returns the number of strings, including the empty string.
    pub fn get_string_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Returns the total length of the strings in bytes.
    pub fn get_byte_count(&self) -> usize {
        self.data.len()
    }

    /// Reserves capacity for `count` more strings with a total length of `bytes`.
    pub fn reserve(&mut self, count: usize, bytes: usize) {
        self.offsets.reserve(count);
        self.data.reserve(bytes);
    }

    /// Returns the bytes of the string `id`. Unlike indexing, this skips the UTF-8 boundary checks.
    #[inline(always)]
    pub fn get_bytes(&self, id: StringId) -> &[u8] {
        &self.data.as_bytes()[self.get_byte_range(id)]
    }

    #[inline(always)]
    fn get_byte_range(&self, id: StringId) -> Range<usize> {
        let end = self.offsets[id.index() + 1];
        self.offsets[id.index()] as usize..end as usize
    }

    /// Releases unused capacity.
    pub fn shrink_to_fit(&mut self) {
        self.data.shrink_to_fit();
        self.offsets.shrink_to_fit();
    }
}

impl Index<StringId> for StringPool {
    type Output = str;

    #[inline(always)]
    fn index(&self, id: StringId) -> &str {
        &self.data[self.get_byte_range(id)]
    }
}

/// A hash map whose keys are distinct strings of one [`StringPool`].
#[derive(Clone)]
pub struct StringMap<T>(HashTable<StringMapEntry<T>>);

#[derive(Clone)]
struct StringMapEntry<T> {
    key: StringId,
    /// Cached so that rehashing does not read the key.
    hash: StringHash,
    value: T,
}

#[derive(Clone, Copy, PartialEq)]
struct StringHash(u32);

impl StringHash {
    #[inline(always)]
    fn from_string(text: &str) -> StringHash {
        let mut hasher = FxHasher::default();
        hasher.write(text.as_bytes());
        StringHash(hasher.finish() as u32)
    }

    /// Widens the hash. `hashbrown` takes the bucket index from the low bits and the tag from the top seven.
    #[inline(always)]
    fn to_u64(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

/// A vacant entry of a [`StringMap`].
pub struct VacantStringEntry<'a, T>(VacantEntry<'a, StringMapEntry<T>>, StringHash);

impl<T> VacantStringEntry<'_, T> {
    /// Inserts `value` and returns `key`, which must be the id of the string that was looked up.
    #[inline(always)]
    pub fn insert(self, key: StringId, value: T) -> StringId {
        self.0.insert(StringMapEntry { key, hash: self.1, value });
        key
    }
}

impl<T> Default for StringMap<T> {
    fn default() -> Self {
        StringMap(HashTable::new())
    }
}

impl<T> StringMap<T> {
    /// Reserves capacity for `count` more keys.
    pub fn reserve(&mut self, count: usize) {
        self.0.reserve(count, |entry| entry.hash.to_u64());
    }

    /// Returns the value of the key `text`.
    #[inline(always)]
    pub fn get(&self, pool: &StringPool, text: &str) -> Option<&T> {
        self.0
            .find(StringHash::from_string(text).to_u64(), |entry| pool.get_bytes(entry.key) == text.as_bytes())
            .map(|entry| &entry.value)
    }

    /// Returns the id and value of the key `text`, or the vacant entry if it is absent.
    #[inline(always)]
    pub fn entry(&mut self, pool: &StringPool, text: &str) -> Result<(StringId, &mut T), VacantStringEntry<'_, T>> {
        let hash = StringHash::from_string(text);
        let has_key = |entry: &StringMapEntry<T>| entry.hash == hash && pool.get_bytes(entry.key) == text.as_bytes();
        match self.0.entry(hash.to_u64(), has_key, |entry| entry.hash.to_u64()) {
            Entry::Occupied(entry) => {
                let entry = entry.into_mut();
                Ok((entry.key, &mut entry.value))
            }
            Entry::Vacant(entry) => Err(VacantStringEntry(entry, hash)),
        }
    }

    /// Iterates over the keys and values in unspecified order.
    pub fn iter(&self) -> impl Iterator<Item = (StringId, &T)> {
        self.0.iter().map(|entry| (entry.key, &entry.value))
    }
}

/// Deduplicates the strings that are added to one [`StringPool`] through it.
pub type StringInterner = StringMap<()>;

impl StringInterner {
    /// Returns the id of `text`, adding it to `pool` if it has not been interned.
    pub fn intern_string(&mut self, pool: &mut StringPool, text: &str) -> StringId {
        match self.entry(pool, text) {
            Ok((id, ())) => id,
            Err(entry) => entry.insert(pool.add_string(text), ()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interns_names_that_differ_only_in_last_byte() {
        let mut pool = StringPool::default();
        let mut interner = StringInterner::default();
        let names: Vec<String> =
            (0..5000).map(|count| format!("_T_{count}")).chain(["", "a", "é"].map(From::from)).collect();
        let ids: Vec<StringId> = names.iter().map(|name| interner.intern_string(&mut pool, name)).collect();
        for (name, &id) in names.iter().zip(&ids) {
            assert_eq!(interner.intern_string(&mut pool, name), id);
            assert_eq!(&pool[id], name);
        }
        assert_eq!(pool.get_string_count(), names.len());
        assert!(interner.get(&pool, "_T_5000").is_none());
    }
}
