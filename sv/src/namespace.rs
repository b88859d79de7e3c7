//! Legalizes source names into distinct SystemVerilog identifiers.

use std::borrow::Cow;
use std::ops::Index;
use std::sync::LazyLock;

use fircone_base::StringMap;
use fircone_base::byte_scan::{self, ByteLanes, is_identifier};
use fircone_hw::{StringId, StringPool};
use rustc_hash::{FxHashMap, FxHashSet};

/// The reserved words of IEEE 1800-2023.
static KEYWORDS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| include_str!("keywords.txt").split_whitespace().collect());
const MAX_KEYWORD_LENGTH: usize = "pulsestyle_ondetect".len();

/// Legal identifiers that Verilator or Icarus cannot parse. They are avoided unless the name is ABI-visible.
const TOOL_RESERVED_WORDS: [&str; 6] = ["mailbox", "process", "semaphore", "bool", "wone", "wreal"];

/// The identifiers in use in one scope.
#[derive(Clone, Default)]
pub struct Namespace {
    /// Whether subsequently allocated names are ABI-visible, so that only IEEE 1800 keywords are renamed.
    pub is_abi_visible: bool,
    ignore_case: bool,
    names: StringPool,
    allocated: StringMap<()>,
    next_suffix: FxHashMap<String, u32>,
    /// The number of names whose suffix was derived from each digest.
    collision_counts: FxHashMap<u64, u64>,
    /// The lowercase file stems in use, if each new name is also a file stem.
    file_stems: Option<FxHashSet<String>>,
}

impl Namespace {
    /// Creates an empty namespace. If `ignore_case` is set, `REG` is a keyword too.
    pub fn new(ignore_case: bool) -> Namespace {
        Namespace { ignore_case, ..Namespace::default() }
    }

    /// Reserves capacity for `count` more names.
    pub fn reserve(&mut self, count: usize) {
        self.allocated.reserve(count);
        self.names.reserve(count, 16 * count);
    }

    /// Makes every later name differ, in more than letter case, from `reserved_stems` and from the other later names.
    pub fn require_distinct_file_stems(&mut self, reserved_stems: impl IntoIterator<Item = String>) {
        self.file_stems = Some(reserved_stems.into_iter().map(|stem| stem.to_lowercase()).collect());
    }

    /// Returns the number of names, including the empty name. Earlier names have lower indices.
    pub fn get_name_count(&self) -> usize {
        self.names.get_string_count()
    }

    /// Allocates exactly `name`. Returns `None` if it is illegal or in use.
    pub fn try_allocate_name(&mut self, name: &str) -> Option<StringId> {
        if is_identifier(name) { self.try_allocate_identifier(name) } else { None }
    }

    fn try_allocate_identifier(&mut self, name: &str) -> Option<StringId> {
        if name.len() <= MAX_KEYWORD_LENGTH && self.is_reserved(name) {
            return None;
        }
        let vacant_entry = self.allocated.entry(&self.names, name).err()?;
        if let Some(stems) = &mut self.file_stems
            && !stems.insert(name.to_lowercase())
        {
            return None;
        }
        Some(vacant_entry.insert(self.names.add_string(name), ()))
    }

    /// Allocates the externally defined `name`, escaped if it is a keyword or not a simple identifier.
    ///
    /// Only a repeated name changes, by the `_<n>` suffix that the ABI gives to flattened ports.
    pub fn allocate_external_name(&mut self, name: &str) -> StringId {
        self.allocate_with_suffix(Cow::Borrowed(name), |namespace, candidate| {
            let escaped = escape_identifier(candidate);
            Some(
                namespace
                    .allocated
                    .entry(&namespace.names, &escaped)
                    .err()?
                    .insert(namespace.names.add_string(&escaped), ()),
            )
        })
    }

    /// Allocates the legalized `name`, with the lowest free `_<n>` suffix if it is reserved or in use.
    pub fn allocate_name(&mut self, name: &str) -> StringId {
        self.allocate_with_suffix(legalize_identifier(name), Namespace::try_allocate_identifier)
    }

    /// Returns the first result of `try_allocate` for `name`, `name_0`, `name_1` and so on.
    fn allocate_with_suffix(
        &mut self,
        name: Cow<'_, str>,
        try_allocate: impl Fn(&mut Namespace, &str) -> Option<StringId>,
    ) -> StringId {
        if let Some(id) = try_allocate(self, &name) {
            return id;
        }
        let key = if self.file_stems.is_some() { name.to_lowercase() } else { name.to_string() };
        let mut suffix = self.next_suffix.get(&key).copied().unwrap_or(0);
        loop {
            let allocated = try_allocate(self, &format!("{name}_{suffix}"));
            suffix += 1;
            if let Some(id) = allocated {
                self.next_suffix.insert(key, suffix);
                return id;
            }
        }
    }

    /// Calls [`Namespace::allocate_name`] and returns the name as a `String`.
    pub fn allocate_owned_name(&mut self, name: &str) -> String {
        let id = self.allocate_name(name);
        self[id].to_owned()
    }

    /// Allocates `name`, and on a collision first appends to it a short suffix derived from `digest`.
    ///
    /// Unlike a counter, the suffix does not change when another colliding name is added or removed.
    pub fn allocate_hashed_name(&mut self, name: &mut String, digest: impl FnOnce(&Namespace) -> u64) -> StringId {
        const LETTERS: &[u8; 32] = b"0123456789bcdfghjklmnpqrstvwxyza";
        if !is_identifier(name) {
            *name = legalize_identifier(name).into_owned();
        }
        if let Some(id) = self.try_allocate_identifier(name) {
            return id;
        }
        // Names with equal digests get distinct seeds. Otherwise each would retry the suffixes of all earlier ones.
        let digest = digest(self);
        let collision_count = self.collision_counts.entry(digest).or_default();
        let mut state = digest.wrapping_add(std::mem::replace(collision_count, *collision_count + 1));
        let mut next_letter = || {
            state = hash_u64(state, 1);
            char::from(LETTERS[(state >> 59) as usize])
        };
        name.extend(['_', next_letter()]);
        loop {
            name.push(next_letter());
            if let Some(id) = self.try_allocate_identifier(name) {
                return id;
            }
        }
    }

    /// Returns the pool of allocated names.
    pub fn into_string_pool(self) -> StringPool {
        self.names
    }

    fn is_reserved(&self, name: &str) -> bool {
        KEYWORDS.contains(name)
            || (!self.is_abi_visible && TOOL_RESERVED_WORDS.contains(&name))
            || (self.ignore_case && KEYWORDS.contains(name.to_ascii_lowercase().as_str()))
    }
}

impl Index<StringId> for Namespace {
    type Output = str;

    fn index(&self, id: StringId) -> &str {
        &self.names[id]
    }
}

/// Mixes `word` into `digest`. The result is platform-independent.
pub fn hash_u64(digest: u64, word: u64) -> u64 {
    (digest.rotate_left(29) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Mixes `text` into `digest`. The result is platform-independent.
pub fn hash_str(digest: u64, text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks::<8>();
    let digest = words.iter().fold(digest, |digest, &word| hash_u64(digest, u64::from_le_bytes(word)));
    hash_u64(digest, rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)))
}

fn has_only_identifier_characters(text: &str) -> bool {
    byte_scan::is_all_matching(text, ByteLanes::match_identifier_bytes)
}

/// Returns `text` with an underscore for each character that is illegal in an identifier.
pub fn replace_illegal_characters(text: &str) -> Cow<'_, str> {
    if has_only_identifier_characters(text) {
        return Cow::Borrowed(text);
    }
    text.chars()
        .map(
            |character| {
                if has_only_identifier_characters(character.encode_utf8(&mut [0; 4])) { character } else { '_' }
            },
        )
        .collect()
}

/// Returns `name` with identifier syntax. The result may still be a keyword.
pub fn legalize_identifier(name: &str) -> Cow<'_, str> {
    if is_identifier(name) {
        return Cow::Borrowed(name);
    }
    let replaced = replace_illegal_characters(name);
    if is_identifier(&replaced) { replaced } else { Cow::Owned(format!("_{replaced}")) }
}

/// Returns the externally defined `name`, as an escaped identifier if it is a keyword or not a simple identifier.
pub fn escape_identifier(name: &str) -> Cow<'_, str> {
    if is_identifier(name) && !KEYWORDS.contains(name) {
        return Cow::Borrowed(name);
    }
    Cow::Owned(format!("\\{} ", name.replace(|character: char| !character.is_ascii_graphic(), "_")))
}

/// Returns `name` without its numeric `_`-separated parts: `entries_3_tag` becomes `entries_tag`.
pub fn strip_indices(name: &str) -> String {
    let is_index = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let parts = name.split('_').enumerate().filter(|&(index, part)| index == 0 || !is_index(part));
    parts.map(|(_, part)| part).collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allocate_names(names: &[&str]) -> Vec<String> {
        let mut namespace = Namespace::new(false);
        names.iter().map(|name| namespace.allocate_owned_name(name)).collect()
    }

    #[test]
    fn gives_later_name_the_lowest_free_suffix() {
        assert_eq!(
            allocate_names(&["a_b", "a_b_1", "a_b", "a_b", "a_b_0"]),
            ["a_b", "a_b_1", "a_b_0", "a_b_2", "a_b_0_0"]
        );
    }

    #[test]
    fn legalizes_illegal_names() {
        assert_eq!(
            allocate_names(&["soft", "0a", "$x", "a b;", "", "a$b"]),
            ["soft_0", "_0a", "_$x", "a_b_", "_", "a$b"]
        );
        assert_eq!(escape_identifier("reg"), "\\reg ");
    }

    #[test]
    fn keeps_hash_suffix_independent_of_other_collisions() {
        let get_last_name = |digests: &[u64]| {
            let mut namespace = Namespace::new(false);
            let ids: Vec<StringId> =
                digests.iter().map(|&digest| namespace.allocate_hashed_name(&mut "_a".into(), |_| digest)).collect();
            namespace[ids[ids.len() - 1]].to_owned()
        };
        assert_eq!(get_last_name(&[1, 7]), get_last_name(&[1, 2, 3, 7]));
    }
}
