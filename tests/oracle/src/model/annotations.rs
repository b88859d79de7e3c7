//! The semantics of full reset, wiring, trace and memory file annotations.

use std::collections::BTreeMap;

use ethnum::I256;

use super::elaborate::{Elaborator, Leaf, SinkId};
use super::netlist::{NamedNet, Net, Register};
use super::ops::GroundKind;
use super::{ModelError, Value};
use crate::circuit::{Annotation, Memory, Name, Root, Type, Version, get_trace_key};

/// The full reset that applies to an instance.
#[derive(Clone, Copy)]
pub struct FullReset {
    /// The index of the annotated module.
    domain: usize,
    /// The annotation's target, if that is a port.
    port: Option<Name>,
    signal: Net,
}

/// What the annotations of one instance need to know about the others.
#[derive(Default)]
pub struct AnnotationState {
    /// The full reset domain of each module that has been instantiated.
    reset_domains: BTreeMap<usize, Option<usize>>,
    wiring_source: Option<Vec<Net>>,
    wiring_sinks: Vec<Vec<SinkId>>,
}

impl Elaborator<'_> {
    /// Returns the leaves of the declaration `name` of the current instance.
    fn find_leaves(&self, name: Name) -> Result<&[Leaf], ModelError> {
        let binding = self.scope.bindings.iter().find(|binding| binding.root == Root::Local(name));
        Ok(&binding.ok_or("an annotation whose target does not exist")?.leaves)
    }

    fn is_async_reset(&self, net: Net) -> bool {
        self.netlist.types[net].kind == GroundKind::AsyncReset
    }

    /// Returns the full reset of the current instance, whose ports are bound. `inherited` is that of its parent.
    pub fn resolve_full_reset(&mut self, inherited: Option<FullReset>) -> Result<Option<FullReset>, ModelError> {
        let module = self.scope.module;
        let mut full_reset = inherited;
        // As in firtool, an input with the name and type of the reset is used instead of a new port.
        if let Some(FullReset { port: Some(port), signal, .. }) = &mut full_reset
            && let Ok([leaf]) = self.find_leaves(*port)
            && self.netlist.types[leaf.read] == self.netlist.types[*signal]
        {
            *signal = leaf.read;
        }
        for annotation in &self.circuit.modules[module].annotations {
            match *annotation {
                Annotation::ExcludeFromFullReset => full_reset = None,
                Annotation::FullReset { port, through_node } => {
                    let signal = self.find_leaves(port)?[0].read;
                    full_reset = Some(FullReset { domain: module, port: (!through_node).then_some(port), signal });
                }
                _ => {}
            }
        }
        let domain = full_reset.map(|full_reset| full_reset.domain);
        if *self.annotations.reset_domains.entry(module).or_insert(domain) != domain {
            return Err("a module with instances in different full reset domains");
        }
        Ok(full_reset)
    }

    /// Returns `register` with the current full reset. An asynchronous full reset also replaces a synchronous reset,
    /// which becomes a mux on the next value.
    pub fn apply_full_reset(&mut self, mut register: Register) -> Register {
        let Some(FullReset { signal, .. }) = self.scope.full_reset else { return register };
        if let Some((own_signal, own_value)) = register.reset {
            if self.is_async_reset(own_signal) || !self.is_async_reset(signal) {
                return register;
            }
            register.next = self.add_mux(own_signal, own_value, register.next);
        }
        Register { reset: Some((signal, self.add_constant(1, 0))), ..register }
    }

    /// Returns the full reset that clears `memory`: an asynchronous one, if reads are combinational and no file is
    /// loaded.
    pub fn get_memory_reset(&self, memory: &Memory) -> Result<Option<Net>, ModelError> {
        let Some(FullReset { signal, .. }) = self.scope.full_reset else { return Ok(None) };
        if !self.is_async_reset(signal) || memory.read_latency > 0 || memory.file.is_some() {
            return Ok(None);
        }
        if memory.write_latency > 1 {
            return Err("pipelined writes to a memory that a full reset clears");
        }
        Ok(Some(signal))
    }

    /// Records the wiring endpoints and the traced leaves of the current instance, whose body is elaborated.
    pub fn apply_signal_annotations(&mut self) -> Result<(), ModelError> {
        let module = &self.circuit.modules[self.scope.module];
        for annotation in &module.annotations {
            match *annotation {
                Annotation::WiringSource(name) => {
                    let nets = self.find_leaves(name)?.iter().map(|leaf| leaf.read).collect();
                    if self.annotations.wiring_source.replace(nets).is_some() {
                        return Err("a wiring source with several instances");
                    }
                }
                Annotation::WiringSink(name) => {
                    let sinks = self.find_leaves(name)?.iter().filter_map(|leaf| leaf.sink).collect();
                    self.annotations.wiring_sinks.push(sinks);
                }
                _ => {}
            }
        }
        let Some(instance_path) = &self.scope.instance_path else { return Ok(()) };
        let mut traced_leaves = Vec::new();
        for (name, _) in module.iter_traced_signals() {
            for (leaf_index, leaf) in self.find_leaves(name)?.iter().enumerate() {
                traced_leaves.push(NamedNet { name: get_trace_key(instance_path, name, leaf_index), net: leaf.read });
            }
        }
        self.netlist.traced_leaves.append(&mut traced_leaves);
        Ok(())
    }

    /// Replaces the drivers of every wiring sink with the source.
    pub fn connect_wiring_sinks(&mut self) -> Result<(), ModelError> {
        for sinks in &self.annotations.wiring_sinks {
            let source = self.annotations.wiring_source.as_ref().ok_or("a wiring sink without a source")?;
            for (&sink, &net) in sinks.iter().zip(source) {
                self.drivers[sink] = Some(net);
            }
        }
        Ok(())
    }

    /// Returns the initial value of each leaf of each word of `memory`.
    pub fn load_initial_words(&self, memory: &Memory) -> Vec<Vec<Value>> {
        let Some(file) = memory.file else { return vec![vec![None; memory.data.leaf_count()]; memory.depth] };
        let is_first_field_highest = self.circuit.version >= Version::FourOne;
        file.generate_words().iter().map(|bits| unpack_word(&memory.data, bits, is_first_field_highest)).collect()
    }
}

/// Splits `bits`, least significant first, into the leaves of `ty`. Element 0 of a vector is lowest.
fn unpack_word(ty: &Type, bits: &[bool], is_first_field_highest: bool) -> Vec<Value> {
    let (members, is_first_highest): (Vec<&Type>, bool) = match ty {
        Type::Bundle(fields) => (fields.iter().map(|field| &field.ty).collect(), is_first_field_highest),
        Type::Vector(element, length) => (vec![element; *length], false),
        _ => return vec![Some(bits.iter().rev().fold(I256::ZERO, |high, &bit| high << 1 | I256::from(bit)))],
    };
    let mut leaves = Vec::new();
    let mut offset = 0;
    for member in members {
        let width = member.get_bit_width() as usize;
        let low = if is_first_highest { bits.len() - offset - width } else { offset };
        leaves.extend(unpack_word(member, &bits[low..low + width], is_first_field_highest));
        offset += width;
    }
    leaves
}
