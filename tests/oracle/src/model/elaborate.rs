//! Elaborates declarations, connects and conditions into a netlist.
//!
//! Inference is a fixed-point iteration: every inference variable starts at its minimum, and the circuit is elaborated
//! again until no connect increases one.

use std::collections::BTreeMap;

use ethnum::I256;
use smallvec::SmallVec;

use super::ModelError;
use super::annotations::{AnnotationState, FullReset};
use super::netlist::{Gate, NamedNet, Net, Netlist, Register};
use super::ops::{GroundKind, GroundType, MAX_WIDTH};
use crate::circuit::{Circuit, Expr, InferenceVar, LayerId, Name, Op, Port, Root, Stmt, Type, get_port_name};

/// The number of low bits that hold an enumeration's tag. The payload is above them.
pub const TAG_WIDTH: u32 = 2;

/// An index into the sinks and their drivers.
pub type SinkId = usize;

/// A leaf that a connect can drive.
pub struct Sink {
    pub net: Net,
    /// The module index and the variable of an uninferred width, or of an abstract reset (1 if asynchronous).
    inference_var: Option<(usize, InferenceVar)>,
    is_abstract_reset: bool,
}

/// One leaf of a declaration.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub read: Net,
    pub sink: Option<SinkId>,
    /// The mask bit that a connect to an `mport` sets.
    pub mask: Option<SinkId>,
}

/// The leaves that a name refers to.
pub struct Binding {
    pub root: Root,
    pub ty: Type,
    pub leaves: SmallVec<[Leaf; 2]>,
    /// Whether it stays in scope after its block, as an `mport` does.
    pub escapes: bool,
    /// The layer that may drive it. Only that layer and its descendants may read it.
    pub layer: Option<LayerId>,
}

/// The state of the instance being elaborated.
#[derive(Default)]
pub struct Scope {
    pub module: usize,
    pub bindings: Vec<Binding>,
    /// Each `cmem` and `smem`, with its index in the netlist, its word type and the number of enclosing conditions.
    pub memories: Vec<(Name, usize, Type, usize)>,
    /// The conditions of the enclosing blocks, and whether each must hold or fail.
    pub conditions: Vec<(Net, bool)>,
    /// The innermost enclosing layer block of this module.
    pub layer: Option<LayerId>,
    /// Whether a disabled layer encloses the current statement, in this module or in an ancestor.
    pub is_disabled: bool,
    /// The instance names from the top module, or `None` below a condition or a layer block.
    pub instance_path: Option<Vec<Name>>,
    pub full_reset: Option<FullReset>,
}

/// The state of one iteration of elaboration.
pub struct Elaborator<'a> {
    pub circuit: &'a Circuit,
    pub netlist: Netlist,
    pub scope: Scope,
    pub annotations: AnnotationState,
    /// Whether the simulator is given [`Plusarg::Present`](crate::circuit::Plusarg::Present).
    pub has_plusargs: bool,
    pub sinks: Vec<Sink>,
    /// `None` where a sink is not driven under every condition.
    pub drivers: Vec<Option<Net>>,
    inferred: &'a mut BTreeMap<(usize, InferenceVar), u32>,
    has_grown: bool,
    /// An error that a later iteration of inference may not have.
    deferred_error: Option<ModelError>,
}

/// Checks the module `root` of `circuit` and its descendants, and returns their netlist.
pub fn elaborate_circuit(circuit: &Circuit, root: usize, has_plusargs: bool) -> Result<Netlist, ModelError> {
    let mut inferred = BTreeMap::new();
    for _ in 0..12 {
        let mut elaborator = Elaborator {
            circuit,
            netlist: Netlist::default(),
            scope: Scope::default(),
            annotations: AnnotationState::default(),
            has_plusargs,
            sinks: Vec::new(),
            drivers: Vec::new(),
            inferred: &mut inferred,
            has_grown: false,
            deferred_error: None,
        };
        elaborator.elaborate_root(root)?;
        if !elaborator.has_grown {
            return elaborator.finish_netlist();
        }
    }
    Err("a width that does not converge")
}

impl Elaborator<'_> {
    fn elaborate_root(&mut self, root: usize) -> Result<(), ModelError> {
        let ports = self.instantiate_module(root, Some(Vec::new()))?;
        self.connect_wiring_sinks()?;
        for (port, leaves) in self.circuit.modules[root].ports.iter().zip(ports) {
            let mut leaf_types = Vec::new();
            port.ty.for_each_leaf(false, &mut |leaf_type, _| leaf_types.push(leaf_type.clone()));
            for ((path, leaf_type), leaf) in port.ty.collect_leaf_paths().iter().zip(leaf_types).zip(leaves) {
                let name = format!("{}{}", get_port_name(port.name), path.replace(['.', '['], "_").replace(']', ""));
                let net = leaf.sink.map_or(leaf.read, |sink| self.add_input(port.name, &leaf_type, sink));
                match port.probe_layer {
                    None => self.netlist.ports.push(NamedNet { name, net }),
                    Some(layer) if self.circuit.is_layer_disabled(layer) => {}
                    Some(_) => self.netlist.probes.push(NamedNet { name, net }),
                }
            }
        }
        Ok(())
    }

    /// Drives `sink`, an input leaf of the root module's `port`. If the root is an uninstantiated module, `leaf_type`
    /// may be uninferred: it then gets the generator's intended width, or a synchronous reset.
    fn add_input(&mut self, port: Name, leaf_type: &Type, sink: SinkId) -> Net {
        let ty = match *leaf_type {
            Type::Int { signed, width, .. } => GroundType::int(signed, width),
            _ => self.netlist.types[self.sinks[sink].net],
        };
        let net = self.netlist.add_gate(Gate::Input(port), ty);
        self.constrain_sink(sink, net);
        self.drivers[sink] = Some(net);
        net
    }

    fn finish_netlist(mut self) -> Result<Netlist, ModelError> {
        for (sink, driver) in self.sinks.iter().zip(&self.drivers) {
            self.netlist.gates[sink.net] = Gate::Copy(driver.ok_or("a sink that is not always driven")?);
            if sink.inference_var.is_some_and(|inference_var| !self.inferred.contains_key(&inference_var)) {
                return Err("an unconstrained width or reset");
            }
        }
        self.deferred_error.map_or(Ok(self.netlist), Err)
    }

    /// Records `error` unless `holds`. It is reported only if the last iteration of inference records it.
    pub fn require_condition(&mut self, holds: bool, error: ModelError) {
        if !holds {
            self.deferred_error = Some(error);
        }
    }

    /// Returns the type of `leaf` under the current values of the inference variables.
    pub fn get_ground_type(&self, leaf: &Type) -> GroundType {
        let inferred = |inference_var| self.inferred.get(&(self.scope.module, inference_var)).copied().unwrap_or(0);
        match *leaf {
            Type::Int { signed, width, inference_var } => {
                GroundType::int(signed, inference_var.map_or(width, inferred))
            }
            Type::Clock => GroundType::CLOCK,
            Type::Reset(inference_var) if inferred(inference_var) == 0 => GroundType::BIT,
            Type::Reset(_) | Type::AsyncReset => GroundType { kind: GroundKind::AsyncReset, width: 1 },
            _ => GroundType { kind: GroundKind::Enum, width: MAX_WIDTH },
        }
    }

    /// Adds a sink of the type `leaf` with an initial `driver`.
    pub fn add_sink(&mut self, leaf: &Type, driver: Option<Net>) -> SinkId {
        let (Type::Int { inference_var: Some(inference_var), .. } | Type::Reset(inference_var)) = *leaf else {
            return self.push_sink(leaf, None, driver);
        };
        self.push_sink(leaf, Some((self.scope.module, inference_var)), driver)
    }

    fn push_sink(&mut self, leaf: &Type, inference_var: Option<(usize, InferenceVar)>, driver: Option<Net>) -> SinkId {
        let net = self.netlist.add_gate(Gate::Undefined, self.get_ground_type(leaf));
        self.sinks.push(Sink { net, inference_var, is_abstract_reset: matches!(leaf, Type::Reset(_)) });
        self.drivers.push(driver);
        self.sinks.len() - 1
    }

    /// Adds the undriven leaves of a wire of type `ty`.
    pub fn add_wire(&mut self, ty: &Type) -> SmallVec<[Leaf; 2]> {
        let mut leaves = SmallVec::new();
        ty.for_each_leaf(false, &mut |leaf, _| {
            let sink = self.add_sink(leaf, None);
            leaves.push(Leaf { read: self.sinks[sink].net, sink: Some(sink), mask: None });
        });
        leaves
    }

    /// Binds `root` to `leaves` in the current scope.
    pub fn bind_root(&mut self, root: Root, ty: &Type, leaves: SmallVec<[Leaf; 2]>) {
        self.scope.bindings.push(Binding { root, ty: ty.clone(), leaves, escapes: false, layer: self.scope.layer });
    }

    fn bind_port(&mut self, root: Root, port: &Port, leaves: SmallVec<[Leaf; 2]>) {
        let layer = port.probe_layer.or(self.scope.layer);
        self.scope.bindings.push(Binding { root, ty: port.ty.clone(), leaves, escapes: false, layer });
    }

    /// Binds `root` to `nets`, which cannot be driven.
    pub fn bind_sources(&mut self, root: Root, ty: &Type, nets: &[Net]) {
        self.bind_root(root, ty, nets.iter().map(|&read| Leaf { read, sink: None, mask: None }).collect());
    }

    /// Checks that `source` may drive `sink`, and raises the sink's inference variable to fit it.
    pub fn constrain_sink(&mut self, sink: SinkId, source: Net) {
        let Sink { net, inference_var, is_abstract_reset } = self.sinks[sink];
        let to = self.netlist.types[net];
        let from = self.netlist.types[source];
        self.require_condition(
            if is_abstract_reset { to == from } else { to.kind == from.kind },
            "a connect between different kinds of type",
        );
        if let Some(inference_var) = inference_var {
            let min_value = if is_abstract_reset { u32::from(from.kind == GroundKind::AsyncReset) } else { from.width };
            let inferred = self.inferred.entry(inference_var).or_default();
            self.has_grown |= min_value > *inferred;
            *inferred = min_value.max(*inferred);
        }
    }

    /// Elaborates an instance of `module`, and returns the leaves of its ports as the parent sees them.
    fn instantiate_module(
        &mut self,
        module: usize,
        instance_path: Option<Vec<Name>>,
    ) -> Result<Vec<SmallVec<[Leaf; 2]>>, ModelError> {
        let scope = Scope { module, instance_path, is_disabled: self.scope.is_disabled, ..Scope::default() };
        let parent = std::mem::replace(&mut self.scope, scope);
        let module = &self.circuit.modules[module];
        let mut ports = Vec::new();
        for port in &module.ports {
            let mut inside = self.add_wire(&port.ty);
            let mut outside = inside.clone();
            let mut index = 0;
            port.ty.for_each_leaf(port.input, &mut |_, is_input| {
                (if is_input { &mut inside } else { &mut outside })[index].sink = None;
                index += 1;
            });
            self.bind_port(Root::Local(port.name), port, inside);
            ports.push(outside);
        }
        self.scope.full_reset = self.resolve_full_reset(parent.full_reset)?;
        self.elaborate_block(&module.body)?;
        self.apply_signal_annotations()?;
        self.scope = parent;
        Ok(ports)
    }

    fn elaborate_block(&mut self, block: &[Stmt]) -> Result<(), ModelError> {
        block.iter().try_for_each(|stmt| self.elaborate_stmt(stmt))
    }

    fn elaborate_stmt(&mut self, stmt: &Stmt) -> Result<(), ModelError> {
        match stmt {
            Stmt::Node(name, value) => {
                let (ty, nets) = self.elaborate_value(value)?;
                self.bind_sources(Root::Local(*name), &ty, &nets);
            }
            Stmt::Wire(name, ty) => {
                let leaves = self.add_wire(ty);
                self.bind_root(Root::Local(*name), ty, leaves);
            }
            Stmt::Register { name, ty, clock, reset } => self.elaborate_register(*name, ty, clock, reset.as_ref())?,
            &Stmt::Instance { name: instance, module } => {
                let instance_path = match &self.scope.instance_path {
                    Some(parent_path) if self.scope.conditions.is_empty() => {
                        Some([parent_path, &[instance][..]].concat())
                    }
                    _ => None,
                };
                let ports = self.instantiate_module(module, instance_path)?;
                for (port, leaves) in self.circuit.modules[module].ports.iter().zip(ports) {
                    self.bind_port(Root::InstancePort { instance, module, port: port.name }, port, leaves);
                }
            }
            Stmt::Memory(memory) => self.elaborate_memory(memory)?,
            Stmt::LayerBlock(layer, block) => self.elaborate_layer_block(*layer, block)?,
            Stmt::Assert { clock, predicate, enable, .. } => self.elaborate_assertion(clock, predicate, enable)?,
            Stmt::PlusargsValue { name, width, plusarg } => self.elaborate_plusargs_value(*name, *width, *plusarg),
            Stmt::Verbatim(_) => return Err("verbatim text"),
            Stmt::MemoryPort { name, memory, access, address, clock, .. } => {
                self.elaborate_memory_port(*name, *memory, *access, address, clock)?
            }
            Stmt::Connect(sink, source) => self.elaborate_connect(sink, source)?,
            Stmt::Invalidate(sink) => self.elaborate_invalidate(sink)?,
            Stmt::When(condition, then, otherwise) => {
                let condition = self.elaborate_condition(condition)?;
                self.elaborate_branch(
                    condition,
                    |this| this.elaborate_block(then),
                    |this| this.elaborate_block(otherwise),
                )?;
            }
            Stmt::Match(subject, arms) => {
                let (Type::Enum(payloads), nets) = self.elaborate_value(subject)? else {
                    return Err("a match on a value that is not an enumeration");
                };
                self.elaborate_arms(nets[0], &payloads, arms, 0)?;
            }
        }
        Ok(())
    }

    fn elaborate_layer_block(&mut self, layer: LayerId, block: &[Stmt]) -> Result<(), ModelError> {
        if layer.get_parent() != self.scope.layer {
            return Err("a layer block outside the block of its parent layer");
        }
        let was_disabled = self.scope.is_disabled;
        self.scope.layer = Some(layer);
        self.scope.is_disabled |= self.circuit.is_layer_disabled(layer);
        let always = self.add_constant(1, 1);
        self.elaborate_guarded((always, true), |this| this.elaborate_block(block))?;
        self.scope.layer = layer.get_parent();
        self.scope.is_disabled = was_disabled;
        Ok(())
    }

    /// Returns the conjunction of the enclosing conditions, except the outermost `skip_count`.
    pub fn add_path_condition(&mut self, skip_count: usize) -> Net {
        let mut conjunction = self.add_constant(1, 1);
        for (condition, holds) in self.scope.conditions.clone().into_iter().skip(skip_count) {
            let term = if holds { condition } else { self.add_logic(Op::Not, condition, condition) };
            conjunction = self.add_and(conjunction, term);
        }
        conjunction
    }

    fn elaborate_register(
        &mut self,
        name: Name,
        ty: &Type,
        clock: &Expr,
        reset: Option<&(Expr, Expr)>,
    ) -> Result<(), ModelError> {
        let clock = self.elaborate_clock(clock)?;
        let mut leaves = self.add_wire(ty);
        let first = self.drivers.len() - leaves.len();
        for (index, leaf) in leaves.iter_mut().enumerate() {
            leaf.read = self.netlist.add_gate(Gate::State, self.netlist.types[leaf.read]);
            self.drivers[first + index] = Some(leaf.read);
        }
        self.bind_root(Root::Local(name), ty, leaves.clone());
        let mut resets = Vec::new();
        if let Some((signal, value)) = reset {
            let signal = self.elaborate_reset(signal)?;
            let (value_type, values) = self.elaborate_value(value)?;
            super::expr::check_types_equivalent(ty, &value_type)?;
            for (index, value) in values.into_iter().enumerate() {
                self.constrain_sink(first + index, value);
                resets.push((signal, value));
            }
        }
        for (index, leaf) in leaves.iter().enumerate() {
            let next = self.sinks[first + index].net;
            let reset = resets.get(index).copied();
            let register =
                self.apply_full_reset(Register { state: leaf.read, next, clock, reset, initial_value: None });
            self.netlist.registers.push(register);
        }
        Ok(())
    }

    /// Elaborates both branches of `condition`, then merges the drivers of each earlier sink with a mux.
    fn elaborate_branch(
        &mut self,
        condition: Net,
        then: impl FnOnce(&mut Self) -> Result<(), ModelError>,
        otherwise: impl FnOnce(&mut Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let mut other_side = self.drivers.clone();
        self.elaborate_guarded((condition, true), then)?;
        self.drivers[..other_side.len()].swap_with_slice(&mut other_side);
        self.elaborate_guarded((condition, false), otherwise)?;
        for (sink, high) in other_side.into_iter().enumerate() {
            let low = self.drivers[sink];
            if high != low {
                self.drivers[sink] = high.zip(low).map(|(high, low)| self.add_mux(condition, high, low));
            }
        }
        Ok(())
    }

    fn elaborate_guarded(
        &mut self,
        condition: (Net, bool),
        body: impl FnOnce(&mut Self) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let binding_count = self.scope.bindings.len();
        let memory_count = self.scope.memories.len();
        self.scope.conditions.push(condition);
        body(self)?;
        self.scope.conditions.pop();
        self.scope.memories.truncate(memory_count);
        let inner_bindings = self.scope.bindings.split_off(binding_count);
        self.scope.bindings.extend(inner_bindings.into_iter().filter(|binding| binding.escapes));
        Ok(())
    }

    /// Elaborates the `arms` of a `match`, from `variant` on, as a chain of conditions.
    fn elaborate_arms(
        &mut self,
        subject: Net,
        payloads: &[Type],
        arms: &[(Name, Vec<Stmt>)],
        variant: usize,
    ) -> Result<(), ModelError> {
        let (binder, block) = &arms[variant];
        let ty = self.get_ground_type(&payloads[variant]);
        let tag = self.netlist.add_gate(Gate::Copy(subject), GroundType::int(false, TAG_WIDTH));
        let matches = self.add_equals(tag, variant);
        let arm = |this: &mut Self| {
            let payload = this.netlist.add_gate(Gate::Op(Op::Shr(TAG_WIDTH), subject, subject), ty);
            let undefined = this.netlist.add_gate(Gate::Undefined, ty);
            let payload = this.add_mux(matches, payload, undefined);
            this.bind_sources(Root::Local(*binder), &payloads[variant], &[payload]);
            this.elaborate_block(block)
        };
        if variant + 1 == arms.len() {
            return self.elaborate_guarded((matches, true), arm);
        }
        self.elaborate_branch(matches, arm, |this| this.elaborate_arms(subject, payloads, arms, variant + 1))
    }

    /// Adds an unsigned constant of `width` bits.
    pub fn add_constant(&mut self, width: u32, value: usize) -> Net {
        self.netlist.add_gate(Gate::Literal(I256::from(value as u64)), GroundType::int(false, width))
    }
}
