//! Spelling suggestions for unknown names.
//!
//! A diagnostic only holds a shared reference to its candidates. The search runs for the few diagnostics that are
//! shown, so the cost of reporting does not grow with errors times names.

use std::hash::Hash;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

/// The largest edit distance between a name and its suggestion.
const MAX_EDIT_DISTANCE: usize = 4;
/// A longer name gets no suggestion, since the edit distance takes quadratic time.
const MAX_NAME_LENGTH: usize = 256;

#[derive(Debug, PartialEq, Eq)]
struct Candidate {
    name: Box<str>,
    /// The source offsets at which the name is in scope.
    scope: Range<u64>,
}

/// A shared list of declared names. The default list is empty until [`Candidates::fill_if_shared`] is called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Candidates(Arc<OnceLock<Vec<Candidate>>>);

impl Candidates {
    /// Fills the list if a diagnostic refers to it. Each of `names` has the source offsets at which it is in scope.
    pub fn fill_if_shared<'a>(self, names: impl Iterator<Item = (&'a str, Range<u64>)>) {
        if Arc::strong_count(&self.0) > 1 {
            self.0.get_or_init(|| names.map(|(name, scope)| Candidate { name: name.into(), scope }).collect());
        }
    }

    /// Returns the name in scope at `offset` that `written` most likely misspells.
    pub(crate) fn find_closest(&self, unknown_name: &str, offset: u64) -> Option<&str> {
        if unknown_name.is_empty() || unknown_name.len() > MAX_NAME_LENGTH {
            return None;
        }
        let max_distance = unknown_name.len().div_ceil(3).min(MAX_EDIT_DISTANCE).min(unknown_name.len() - 1);
        let lowercase = unknown_name.to_ascii_lowercase();
        let in_scope = self.0.get()?.iter().filter(|candidate| candidate.scope.contains(&offset));
        let (distance, name) = in_scope
            .map(|candidate| &*candidate.name)
            .filter(|&name| name != unknown_name && name.len().abs_diff(unknown_name.len()) <= max_distance)
            .map(|name| (strsim::osa_distance(&lowercase, &name.to_ascii_lowercase()), name))
            .min()?;
        (distance <= max_distance).then_some(name)
    }
}

/// Collects names that are in scope everywhere.
impl<'a> FromIterator<&'a str> for Candidates {
    fn from_iter<Names: IntoIterator<Item = &'a str>>(names: Names) -> Candidates {
        let candidates = names.into_iter().map(|name| Candidate { name: name.into(), scope: 0..u64::MAX });
        Candidates(Arc::new(OnceLock::from(candidates.collect::<Vec<_>>())))
    }
}

/// The [`Candidates`] of each namespace, collected at the first error in it.
pub struct CandidateCache<Namespace>(Mutex<FxHashMap<Namespace, Candidates>>);

impl<Namespace> Default for CandidateCache<Namespace> {
    fn default() -> Self {
        CandidateCache(Mutex::default())
    }
}

impl<Namespace: Eq + Hash> CandidateCache<Namespace> {
    /// Returns the candidates of `namespace`. Only the first call for a namespace iterates over `names`.
    #[cold]
    pub fn get_or_collect<'a>(&self, namespace: Namespace, names: impl IntoIterator<Item = &'a str>) -> Candidates {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        cache.entry(namespace).or_insert_with(|| names.into_iter().collect()).clone()
    }
}
