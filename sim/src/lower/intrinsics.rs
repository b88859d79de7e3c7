//! Lowers clock cells, reset flags, plusargs and DPI calls.

use fircone_hw::{Bits, DpiCall, IntrinsicId, IntrinsicKind, Value};
use smallvec::smallvec;

use super::{WordLowering, WordNodes};
use crate::graph::{ActionKind, BinaryOp, NodeId, StateId, Trigger};
use crate::runtime::HostFunctionBody;
use crate::{DpiFunction, SimulatorError, plusargs};

impl WordLowering<'_> {
    /// Returns the result of the intrinsic `id`, which has `width` bits.
    ///
    /// Only combinational operands have been lowered. [`Self::lower_intrinsic_updates`] connects the others.
    pub(super) fn lower_intrinsic(&mut self, id: IntrinsicId, width: u32) -> Result<WordNodes, SimulatorError> {
        let intrinsic = &self.module.intrinsics[id];
        let operands = &intrinsic.operands;
        Ok(match &intrinsic.kind {
            IntrinsicKind::ClockGate => {
                let is_open = self.add_intrinsic_state(id, 1)[0];
                smallvec![self.builder.build_binary(BinaryOp::And, is_open, self.get_word(operands[0]))]
            }
            IntrinsicKind::ClockDivider => smallvec![self.lower_clock_divider(self.get_word(operands[0]))],
            IntrinsicKind::HasBeenReset { .. } => {
                let has_seen_reset = self.add_intrinsic_state(id, 1)[0];
                let is_out_of_reset = self.builder.build_not(self.get_word(operands[1]));
                smallvec![self.builder.build_binary(BinaryOp::And, has_seen_reset, is_out_of_reset)]
            }
            IntrinsicKind::PlusargTest(prefix) => {
                self.lower_constant(&plusargs::has_plusarg(&self.options.plusargs, prefix).into())
            }
            IntrinsicKind::PlusargValue(format) => {
                let value = plusargs::parse_plusarg_value(&self.options.plusargs, format, width - 1)?;
                let is_found = Bits::from(value.is_some());
                self.lower_constant(&is_found.concat_with(&value.unwrap_or(Bits::zero(width - 1))))
            }
            IntrinsicKind::MuxCell => self.lower_array_get(operands[0], &operands[1..]),
            IntrinsicKind::View(_) => self.builder.build_zeros(width),
            IntrinsicKind::DpiCall(call) if call.clocked => self.add_intrinsic_state(id, width),
            IntrinsicKind::DpiCall(call) => self.lower_unclocked_call(call, operands, width)?,
        })
    }

    /// Adds the state of the intrinsic `id`, and returns its nodes.
    fn add_intrinsic_state(&mut self, id: IntrinsicId, width: u32) -> WordNodes {
        let states = self.add_states(width, false);
        let nodes = self.get_state_nodes(&states);
        self.intrinsic_states.insert(id, states);
        nodes
    }

    /// Returns a clock that toggles in the delta cycle in which `source` rises, so that both clocks sample the same state.
    fn lower_clock_divider(&mut self, source: NodeId) -> NodeId {
        let state = self.builder.add_state(1, false);
        let has_edge = self.build_rising_edge(source);
        let output = self.builder.build_binary(BinaryOp::Xor, self.builder.get_state_node(state), has_edge);
        self.add_latch(has_edge, &[state], &[output]);
        output
    }

    /// Returns the result of a call that is repeated whenever its operands change, or zeros while it is disabled.
    fn lower_unclocked_call(
        &mut self,
        call: &DpiCall,
        operands: &[Value],
        width: u32,
    ) -> Result<WordNodes, SimulatorError> {
        let mut function = self.resolve_dpi_function(call)?;
        let mut previous_arguments = Vec::new();
        let closure = move |arguments: &[Bits]| {
            // A schedule may evaluate a node whose operands have not changed, which must not repeat the side effects.
            if previous_arguments == arguments {
                return None;
            }
            previous_arguments = arguments.to_vec();
            let result = if arguments[0].is_zero() { None } else { function(&arguments[1..]) };
            Some(vec![result.unwrap_or(Bits::zero(width))])
        };
        let body = HostFunctionBody::Closure(Box::new(closure));
        let (node, results) =
            self.build_host_call(body, &self.collect_words(operands), self.get_widths(operands), width);
        self.builder.graph.observed.push(node);
        Ok(results)
    }

    /// Adds the actions that update the state of intrinsics, and makes the calls that have no result.
    pub(super) fn lower_intrinsic_updates(&mut self) -> Result<(), SimulatorError> {
        let module = self.module;
        for (id, intrinsic) in &module.intrinsics {
            let operands = &intrinsic.operands;
            let states = self.intrinsic_states.get(&id).cloned().unwrap_or_default();
            match &intrinsic.kind {
                IntrinsicKind::ClockGate => {
                    let is_low = self.builder.build_not(self.get_word(operands[0]));
                    let enable = self.builder.build_reduction(BinaryOp::Or, &self.collect_words(&operands[1..]));
                    self.add_latch(is_low, &states, &[enable]);
                }
                &IntrinsicKind::HasBeenReset { asynchronous } => {
                    let reset = self.get_word(operands[1]);
                    let one = self.builder.build_constant(1);
                    if asynchronous {
                        self.add_latch(reset, &states, &[one]);
                    } else {
                        let trigger = Trigger::RisingEdge(self.get_word(operands[0]));
                        self.add_action(trigger, reset, vec![one], ActionKind::Assign(states));
                    }
                }
                IntrinsicKind::DpiCall(call) if call.clocked => self.lower_clocked_call(call, operands, states)?,
                IntrinsicKind::DpiCall(call) if call.output.is_none() => {
                    self.lower_unclocked_call(call, operands, 0)?;
                }
                IntrinsicKind::DpiCall(_)
                | IntrinsicKind::ClockDivider
                | IntrinsicKind::PlusargTest(_)
                | IntrinsicKind::PlusargValue(_)
                | IntrinsicKind::MuxCell
                | IntrinsicKind::View(_) => {}
            }
        }
        Ok(())
    }

    /// Adds the action that makes `call`, whose `operands` are a clock, an enable and the arguments.
    fn lower_clocked_call(
        &mut self,
        call: &DpiCall,
        operands: &[Value],
        results: Vec<StateId>,
    ) -> Result<(), SimulatorError> {
        let mut function = self.resolve_dpi_function(call)?;
        let closure = move |arguments: &[Bits]| function(arguments).map(|result| vec![result]);
        let result_width = results.iter().map(|&state| self.builder.get_state_mask(state).count_ones()).sum();
        let arguments = &operands[2..];
        let body = HostFunctionBody::Closure(Box::new(closure));
        let function = self.add_host_function(body, self.get_widths(arguments), vec![result_width], results);
        let trigger = Trigger::RisingEdge(self.get_word(operands[0]));
        self.add_action(trigger, self.get_word(operands[1]), self.collect_words(arguments), ActionKind::Call(function));
        Ok(())
    }

    fn resolve_dpi_function(&self, call: &DpiCall) -> Result<DpiFunction, SimulatorError> {
        for provider in &self.options.dpi_providers {
            if let Some(function) = provider.find_function(call)? {
                return Ok(function);
            }
        }
        Err(SimulatorError::MissingDpiFunction { function: call.function.clone() })
    }
}
