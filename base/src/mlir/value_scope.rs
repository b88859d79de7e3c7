//! The symbol table for SSA value names.

use rustc_hash::FxHashMap;

use super::MlirToken;
use crate::{Code, Diagnostic};

/// Maps the value names in scope to their bindings. Most names are numeric, and index a vector without hashing.
pub struct ValueScope<'a, T> {
    numbered: Vec<Option<T>>,
    named: FxHashMap<&'a str, Option<T>>,
    /// The names in definition order, so that a region's names can be removed at its end.
    definition_order: Vec<&'a str>,
}

impl<T> Default for ValueScope<'_, T> {
    fn default() -> Self {
        ValueScope { numbered: Vec::new(), named: FxHashMap::default(), definition_order: Vec::new() }
    }
}

/// Returns the index of a numeric name, such as `%12` or `%.12`, in the dense table.
fn get_dense_index(name: &str) -> Option<usize> {
    let (dot_offset, digits) = match name.as_bytes() {
        [_, b'.', digits @ ..] => (1, digits),
        [_, digits @ ..] => (0, digits),
        [] => return None,
    };
    if !matches!(digits, [b'0'] | [b'1'..=b'9', ..]) || digits.len() > 6 {
        return None;
    }
    let number = digits.iter().try_fold(0, |number, &digit| Some(number * 10 + char::from(digit).to_digit(10)?))?;
    Some(number as usize * 2 + dot_offset)
}

impl<'a, T: Copy> ValueScope<'a, T> {
    /// Returns the slot for the binding of `name`, which is `None` if `name` is undefined.
    pub fn get_slot_mut(&mut self, name: &'a str) -> &mut Option<T> {
        let Some(number) = get_dense_index(name) else { return self.named.entry(name).or_default() };
        if self.numbered.len() <= number {
            self.numbered.resize(number * 2 + 2, None);
        }
        &mut self.numbered[number]
    }

    /// Returns the binding of `name`.
    ///
    /// # Errors
    /// `name` is not in scope.
    pub fn resolve_name(&mut self, name: MlirToken<'a>) -> Result<T, Diagnostic> {
        let found = *self.get_slot_mut(name.text);
        found.ok_or_else(|| self.make_undefined_error(name))
    }

    /// Binds `name` to `binding`.
    ///
    /// # Errors
    /// `name` is already defined.
    pub fn define_name(&mut self, name: MlirToken<'a>, binding: T) -> Result<(), Diagnostic> {
        self.definition_order.push(name.text);
        match self.get_slot_mut(name.text).replace(binding) {
            None => Ok(()),
            Some(_) => Err(Self::make_redefinition_error(name)),
        }
    }

    /// Returns the error for a use of the undefined `name`.
    #[cold]
    pub fn make_undefined_error(&self, name: MlirToken<'_>) -> Diagnostic {
        let defined_names = self.named.iter().filter(|(_, binding)| binding.is_some()).map(|(&name, _)| name);
        name.make_error(Code::UnknownName, format!("use of undefined value `{}`", name.text))
            .with_suggestion(name.text, defined_names)
    }

    /// Returns the error for a redefinition of `name`.
    #[cold]
    pub fn make_redefinition_error(name: MlirToken<'_>) -> Diagnostic {
        name.make_error(Code::DuplicateName, format!("redefinition of value `{}`", name.text))
    }

    /// Returns a checkpoint for [`ValueScope::restore_checkpoint`].
    pub fn get_checkpoint(&self) -> usize {
        self.definition_order.len()
    }

    /// Removes the names defined since `checkpoint`.
    pub fn restore_checkpoint(&mut self, checkpoint: usize) {
        while self.definition_order.len() > checkpoint {
            let name = self.definition_order.pop().unwrap_or_default();
            *self.get_slot_mut(name) = None;
        }
    }
}
