//! Parses the plusargs that `sim/machine.sv` and its drivers also take.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::Result;

/// The program to run, and the options of the run.
pub struct Plusargs {
    pub image_path: PathBuf,
    pub entry: u32,
    pub max_cycles: u64,
    /// The address of the symbol `tohost`, or 0 if the program has none.
    pub tohost: u32,
    /// The address of the symbol `fromhost`, or 0 if the program has none.
    pub fromhost: u32,
    pub is_tracing: bool,
    pub vcd_path: Option<PathBuf>,
}

impl Plusargs {
    /// Parses `arguments` of the form `+NAME` or `+NAME=VALUE`. Returns an error if one is missing, invalid or unknown.
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Plusargs> {
        let mut values = BTreeMap::new();
        for argument in arguments {
            let mut parts = argument.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            let name = parts.next().unwrap_or_default().to_string_lossy().into_owned();
            values.entry(name).or_insert(parts.next().unwrap_or_default().to_owned());
        }
        let plusargs = Plusargs {
            image_path: values.remove("+image").ok_or("+image is missing")?.into(),
            entry: take_number(&mut values, "+entry", 16)?.ok_or("+entry is missing")?,
            max_cycles: take_number(&mut values, "+max_cycles", 10)?.ok_or("+max_cycles is missing")?,
            tohost: take_number(&mut values, "+tohost", 16)?.unwrap_or(0),
            fromhost: take_number(&mut values, "+fromhost", 16)?.unwrap_or(0),
            is_tracing: values.remove("+trace").is_some(),
            vcd_path: values.remove("+vcd").map(PathBuf::from),
        };
        match values.keys().next() {
            Some(name) => Err(format!("unknown plusarg {name}").into()),
            None => Ok(plusargs),
        }
    }
}

/// Removes the plusarg `name` from `values`, and returns its value as a number in `radix`.
fn take_number<T: TryFrom<u64>>(values: &mut BTreeMap<String, OsString>, name: &str, radix: u32) -> Result<Option<T>> {
    let Some(value) = values.remove(name) else { return Ok(None) };
    let digits = value.to_string_lossy();
    match u64::from_str_radix(&digits, radix).map(T::try_from) {
        Ok(Ok(number)) => Ok(Some(number)),
        _ => {
            Err(format!("{name} expects a {}-bit number in base {radix}, found '{digits}'", 8 * size_of::<T>()).into())
        }
    }
}
