//! Assigns statements their positions in the FIRRTL file as locations, for handwritten circuits without locators.

use std::io;

use fircone_firrtl::ir::Circuit;
use memchr::{memchr_iter, memrchr};

use crate::input::SourceFile;
use crate::options::LocationMode;

/// Sets each statement's location according to `mode`, in one sequential pass over `file`.
pub(crate) fn assign_locations(circuit: &mut Circuit, file: &SourceFile<'_>, mode: LocationMode) -> io::Result<()> {
    let mut modules: Vec<_> = circuit.modules.values_mut().collect();
    modules.sort_by_key(|module| module.source_offset);
    let mut buffer = Vec::new();
    let mut position = 0;
    let mut line = 1;
    let mut line_start = 0;
    for module in modules {
        let mut locations = vec![(0, &mut module.location)];
        locations.extend(module.statements.iter_mut().map(|statement| (statement.offset, &mut statement.location)));
        locations.sort_by_key(|&(offset, _)| offset);
        for (offset, location) in locations {
            let offset = module.source_offset + u64::from(offset);
            let skipped_bytes = file.source.read_range(position..offset, &mut buffer)?;
            line += memchr_iter(b'\n', skipped_bytes).count();
            line_start = memrchr(b'\n', skipped_bytes).map_or(line_start, |newline| position + newline as u64 + 1);
            position = offset;
            let file_location = format!("{} {line}:{}", file.name, offset.saturating_sub(line_start) + 1);
            let new_location = match mode {
                LocationMode::LocatorsOrFirrtl if !location.is_empty() => continue,
                LocationMode::Both if !location.is_empty() => {
                    format!("{}, {file_location}", &module.strings[*location])
                }
                _ => file_location,
            };
            *location = module.strings.add_string(&new_location);
        }
    }
    Ok(())
}
