//! Lowers a flat, canonical HW module to the word graph and to the tables that the runtime executes from.

mod expressions;
mod external_modules;
mod forces;
mod intrinsics;
mod memories;
mod registers;
mod size_limit;
mod statements;
mod words;

use cranelift_entity::SecondaryMap;
use fircone_hw::analysis::sort_by_combinational_dependencies;
use fircone_hw::{Design, Direction, InstanceId, IntrinsicId, Module, Value};
use rustc_hash::FxHashMap;

use crate::graph::{Action, ActionKind, BinaryOp, Graph, GraphBuilder, HostFunctionId, NodeId, StateId, Trigger};
use crate::prepare::PreparedModule;
use crate::runtime::{Host, HostFunction, HostFunctionBody};
use crate::word_list::{count_words, get_word_mask};
use crate::{SimulatorError, SimulatorOptions};
use forces::ForcedSignal;
use words::WordNodes;

/// A port, or a named signal inside the design.
pub struct NamedSignal {
    pub name: String,
    pub width: u32,
    /// The direction, if the signal is a port of the top module.
    pub direction: Option<Direction>,
    pub words: Vec<NodeId>,
    /// The state words, if the signal is an input or a register.
    pub states: Option<Vec<StateId>>,
}

/// The result of [`lower_module`].
pub struct LoweredDesign {
    pub graph: Graph,
    pub host: Host,
    /// The ports in order, and then the named signals.
    pub signals: Vec<NamedSignal>,
}

struct WordLowering<'a> {
    /// The design from which `module` was flattened, which declares the external modules.
    design: &'a Design,
    module: &'a Module,
    /// The registers from this index on belong to assertion monitors, which a seed does not initialize.
    design_register_count: usize,
    options: &'a SimulatorOptions,
    builder: GraphBuilder,
    host: Host,
    /// The nodes of each value that has been lowered.
    value_words: SecondaryMap<Value, WordNodes>,
    /// The state words of each register and input.
    value_states: FxHashMap<Value, Vec<StateId>>,
    /// The state words that hold the result of an intrinsic, if it has any.
    intrinsic_states: FxHashMap<IntrinsicId, Vec<StateId>>,
    /// The state words of each output port of an external instance that has a model.
    output_states: FxHashMap<(InstanceId, u32), Vec<StateId>>,
    forced_signals: FxHashMap<Value, ForcedSignal>,
    /// One in the first delta cycle only.
    is_time_zero: NodeId,
}

/// Lowers `prepared`, which was flattened from `design`.
///
/// # Errors
/// Returns an error if an external module or DPI function has no implementation in `options`, or if the design is too large.
pub fn lower_module(
    design: &Design,
    prepared: &PreparedModule,
    options: &SimulatorOptions,
) -> Result<LoweredDesign, SimulatorError> {
    let module = &prepared.module;
    size_limit::check_size_limit(module)?;
    let mut builder = GraphBuilder::default();
    let has_started = builder.add_state(1, false);
    let is_time_zero = builder.build_not(builder.get_state_node(has_started));
    let mut lowering = WordLowering {
        design,
        module,
        design_register_count: module.registers.len() - prepared.monitor_register_count,
        options,
        builder,
        host: Host::new(module.texts.clone()),
        value_words: SecondaryMap::with_capacity(module.nodes.len()),
        value_states: FxHashMap::default(),
        intrinsic_states: FxHashMap::default(),
        output_states: FxHashMap::default(),
        forced_signals: FxHashMap::default(),
        is_time_zero,
    };
    let one = lowering.builder.build_constant(1);
    lowering.add_latch(one, &[has_started], &[one]);

    lowering.declare_memories();
    lowering.declare_forced_signals();
    for value in sort_by_combinational_dependencies(module).ok_or(SimulatorError::CombinationalLoop)? {
        lowering.value_words[value] = lowering.lower_value(value)?;
    }
    lowering.lower_forces();
    lowering.lower_statements();
    lowering.lower_intrinsic_updates()?;
    lowering.lower_external_instances()?;
    lowering.lower_memory_writes();
    lowering.lower_registers();

    let signals = lowering.collect_named_signals();
    let mut graph = lowering.builder.graph;
    graph.observed.extend(signals.iter().flat_map(|signal| &signal.words));
    Ok(LoweredDesign { graph, host: lowering.host, signals })
}

impl WordLowering<'_> {
    /// Returns the node of `value`, which is at most 64 bits wide.
    fn get_word(&self, value: Value) -> NodeId {
        self.value_words[value][0]
    }

    /// Returns the nodes of all `values`, in order.
    fn collect_words(&self, values: &[Value]) -> Vec<NodeId> {
        values.iter().flat_map(|&value| &self.value_words[value]).copied().collect()
    }

    fn get_widths(&self, values: &[Value]) -> Vec<u32> {
        values.iter().map(|&value| self.module.width(value)).collect()
    }

    /// Adds the state words for a value of `width` bits. A seed initializes them if `is_random` is set.
    fn add_states(&mut self, width: u32, is_random: bool) -> Vec<StateId> {
        (0..count_words(width)).map(|index| self.builder.add_state(get_word_mask(width, index), is_random)).collect()
    }

    fn get_state_nodes(&self, states: &[StateId]) -> WordNodes {
        states.iter().map(|&state| self.builder.get_state_node(state)).collect()
    }

    fn add_action(&mut self, trigger: Trigger, enable: NodeId, operands: Vec<NodeId>, kind: ActionKind) {
        if self.builder.graph.get_constant(enable) != Some(0) {
            self.builder.graph.actions.push(Action { trigger, enable, guard: None, operands, kind });
        }
    }

    /// Makes `states` follow `words` while the one-bit `is_transparent` is set, one delta cycle later.
    fn add_latch(&mut self, is_transparent: NodeId, states: &[StateId], words: &[NodeId]) {
        let current_words = self.get_state_nodes(states);
        let differs = self.builder.build_comparison(BinaryOp::NotEqual, &current_words, words);
        let enable = self.builder.build_binary(BinaryOp::And, is_transparent, differs);
        self.add_action(Trigger::Level, enable, words.to_vec(), ActionKind::Assign(states.to_vec()));
    }

    /// Returns the one-bit node that is set in each delta cycle in which `clock` rises.
    fn build_rising_edge(&mut self, clock: NodeId) -> NodeId {
        let previous_level = self.builder.add_state(1, false);
        let one = self.builder.build_constant(1);
        self.add_latch(one, &[previous_level], &[clock]);
        let was_high = self.builder.get_state_node(previous_level);
        let cannot_rise = self.builder.build_binary(BinaryOp::Or, was_high, self.is_time_zero);
        self.builder.build_binary(BinaryOp::Less, cannot_rise, clock)
    }

    /// Adds a host function that takes values of `argument_widths` and stores values of `result_widths` in `results`.
    fn add_host_function(
        &mut self,
        body: HostFunctionBody,
        argument_widths: Vec<u32>,
        result_widths: Vec<u32>,
        results: Vec<StateId>,
    ) -> HostFunctionId {
        self.host.functions.push(HostFunction { body, argument_widths, result_widths, results })
    }

    /// Adds a combinational call of `body` with one result, and returns the call and the nodes of that result.
    fn build_host_call(
        &mut self,
        body: HostFunctionBody,
        arguments: &[NodeId],
        argument_widths: Vec<u32>,
        result_width: u32,
    ) -> (NodeId, WordNodes) {
        let results = self.add_states(result_width, false);
        let function = self.add_host_function(body, argument_widths, vec![result_width], results.clone());
        let (call, result_nodes) = self.builder.build_host_call(function, arguments, &results);
        (call, result_nodes.into())
    }

    fn collect_named_signals(&mut self) -> Vec<NamedSignal> {
        let module = self.module;
        let mut signals = Vec::new();
        for port in &module.ports {
            let (words, states) = match port.value.expand() {
                Some(value) if port.direction == Direction::Output => (self.value_words[value].to_vec(), None),
                Some(value) => (self.value_words[value].to_vec(), self.value_states.get(&value).cloned()),
                // An input that nothing reads can still be poked and peeked.
                None => {
                    let states = self.add_states(port.width, false);
                    (self.get_state_nodes(&states).to_vec(), Some(states))
                }
            };
            let name = module.texts[port.origin.name].to_owned();
            signals.push(NamedSignal { name, width: port.width, direction: Some(port.direction), words, states });
        }
        for probe in &module.probes {
            if let Some(value) = probe.value.expand() {
                let name = module.texts[probe.name].to_owned();
                let words = self.value_words[value].to_vec();
                let states = self.value_states.get(&value).cloned();
                signals.push(NamedSignal { name, width: probe.width, direction: None, words, states });
            }
        }
        signals
    }
}
