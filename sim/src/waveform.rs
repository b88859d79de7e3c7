//! Writes the signals of a [`Simulator`] as a value change dump (VCD).

use std::collections::BTreeMap;
use std::io::{self, Write};

use fircone_hw::Bits;

use crate::{SignalId, Simulator};

/// Writes the ports and visible signals of one [`Simulator`] as a VCD, with one nanosecond per unit of simulation time.
///
/// Each instance in a signal's dotted path becomes a scope. Without `exposes_signals`, only the ports are visible.
pub struct VcdWriter<W: Write> {
    writer: vcd::Writer<W>,
    variables: Vec<Variable>,
}

/// A signal that the header declares.
struct Variable {
    signal: SignalId,
    code: vcd::IdCode,
    /// The value that was last written, if any.
    last_value: Option<Bits>,
}

impl<W: Write> VcdWriter<W> {
    /// Writes a header to `output` that declares the signals of `simulator` under the scope `top_name`.
    ///
    /// # Errors
    /// Returns an error if `output` cannot be written.
    pub fn new(output: W, simulator: &Simulator, top_name: &str) -> io::Result<VcdWriter<W>> {
        VcdWriter::with_timestep(output, simulator, top_name, 1000)
    }

    /// Like [`VcdWriter::new`], for a unit of simulation time of `picosecond_count`, which is 1, 10, 100 or 1000.
    ///
    /// # Errors
    /// Returns an error if `output` cannot be written.
    pub fn with_timestep(
        output: W,
        simulator: &Simulator,
        top_name: &str,
        picosecond_count: u32,
    ) -> io::Result<VcdWriter<W>> {
        // Sorting by scope path makes the signals of each scope contiguous.
        let mut declarations = BTreeMap::new();
        for (signal, info) in simulator.iter_signals().filter(|(_, info)| info.width > 0) {
            let mut scopes = vec![top_name];
            let mut name = info.name;
            if let (None, Some((instance_path, local_name))) = (info.direction, name.rsplit_once('.')) {
                scopes.extend(instance_path.split('.'));
                name = local_name;
            }
            declarations.entry((scopes, name)).or_insert((signal, info.width));
        }

        let mut writer = vcd::Writer::new(output);
        match picosecond_count {
            1000 => writer.timescale(1, vcd::TimescaleUnit::NS)?,
            _ => writer.timescale(picosecond_count, vcd::TimescaleUnit::PS)?,
        }
        let mut variables = Vec::new();
        let mut open_scopes = Vec::new();
        for ((scopes, name), (signal, width)) in declarations {
            change_scopes(&mut writer, &open_scopes, &scopes)?;
            open_scopes = scopes;
            variables.push(Variable { signal, code: writer.add_wire(width, &escape_name(name))?, last_value: None });
        }
        change_scopes(&mut writer, &open_scopes, &[])?;
        writer.enddefinitions()?;
        Ok(VcdWriter { writer, variables })
    }

    /// Settles the logic of `simulator`, and writes its time and each value that has changed since the previous call.
    ///
    /// # Errors
    /// Returns an error if the output cannot be written.
    pub fn write_changes(&mut self, simulator: &mut Simulator) -> io::Result<()> {
        self.writer.timestamp(simulator.get_time())?;
        for variable in &mut self.variables {
            let value = simulator.peek(variable.signal);
            if variable.last_value.as_ref() == Some(&value) {
                continue;
            }
            if value.width() == 1 {
                self.writer.change_scalar(variable.code, value.is_bit_set(0))?;
            } else {
                // A reader extends a vector with zeros.
                let bit_indices = (0..value.count_significant_bits().max(1)).rev();
                self.writer.change_vector(variable.code, bit_indices.map(|index| value.is_bit_set(index).into()))?;
            }
            variable.last_value = Some(value);
        }
        Ok(())
    }

    /// Flushes the output.
    ///
    /// # Errors
    /// Returns an error if the output cannot be written.
    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Closes and opens scopes to get from the path `open_scopes` to the path `new_scopes`.
fn change_scopes(writer: &mut vcd::Writer<impl Write>, open_scopes: &[&str], new_scopes: &[&str]) -> io::Result<()> {
    let common_count = open_scopes.iter().zip(new_scopes).take_while(|(open, new)| open == new).count();
    for _ in common_count..open_scopes.len() {
        writer.upscope()?;
    }
    for scope in &new_scopes[common_count..] {
        writer.add_module(&escape_name(scope))?;
    }
    Ok(())
}

/// Returns `name` as one VCD token that is neither a keyword nor a bit range, by percent-encoding. An empty name is `%`.
fn escape_name(name: &str) -> String {
    if name.is_empty() {
        return "%".into();
    }
    let mut token = String::new();
    for (index, byte) in name.bytes().enumerate() {
        if byte.is_ascii_graphic() && !matches!((index, byte), (0, b'$') | (_, b'%' | b'[' | b'\\')) {
            token.push(byte.into());
        } else {
            token += &format!("%{byte:02X}");
        }
    }
    token
}
