//! Elaborates intrinsics and assertions.

use ethnum::I256;

use super::ModelError;
use super::elaborate::Elaborator;
use super::netlist::{Assertion, Gate, Net, Register};
use super::ops::{GroundKind, GroundType};
use crate::circuit::{Expr, Intrinsic, Name, Op, PLUSARG_VALUE, Plusarg, Root, Type};

impl Elaborator<'_> {
    /// Returns the net of the result of `intrinsic`.
    pub fn elaborate_intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Expr]) -> Result<Net, ModelError> {
        Ok(match (intrinsic, operands) {
            (Intrinsic::MuxCell { signed, width }, [selector, inputs @ ..]) => {
                self.elaborate_mux_cell(selector, inputs, GroundType::int(signed, width))?
            }
            (Intrinsic::SizeOf, [operand]) => {
                let (ty, nets) = self.elaborate_value(operand)?;
                self.require_condition(!ty.has_enum(), "the size of an enumeration");
                let width: u32 = nets.iter().map(|&net| self.netlist.types[net].width).sum();
                self.add_constant(32, width as usize)
            }
            // A defined value has no X bit. An undefined value may or may not have one.
            (Intrinsic::IsX, [operand]) => {
                let operand = self.elaborate_scalar(operand)?;
                self.add_logic(Op::Neq, operand, operand)
            }
            (Intrinsic::HasBeenReset, [clock, reset]) => self.elaborate_has_been_reset(clock, reset)?,
            (Intrinsic::PlusargsTest(plusarg), []) => self.add_constant(1, self.is_plusarg_found(plusarg).into()),
            (Intrinsic::ClockGate, [clock, enables @ ..]) => {
                let clock = self.elaborate_clock(clock)?;
                let mut any_enable = self.add_constant(1, 0);
                for enable in enables {
                    let enable = self.elaborate_condition(enable)?;
                    any_enable = self.add_logic(Op::Or, any_enable, enable);
                }
                self.netlist.add_gate(Gate::GatedClock(clock, any_enable), GroundType::CLOCK)
            }
            (Intrinsic::ClockInverter, [clock]) => {
                let clock = self.elaborate_clock(clock)?;
                self.netlist.add_gate(Gate::Op(Op::Not, clock, clock), GroundType::CLOCK)
            }
            (Intrinsic::ClockDivider(stage_count), [clock]) => {
                let mut clock = self.elaborate_clock(clock)?;
                for _ in 0..stage_count {
                    clock = self.netlist.add_gate(Gate::DividedClock(clock), GroundType::CLOCK);
                }
                clock
            }
            _ => return Err("an intrinsic with the wrong number of operands"),
        })
    }

    /// Returns the net of a mux cell. The last of `inputs` is selected by 0.
    fn elaborate_mux_cell(&mut self, selector: &Expr, inputs: &[Expr], ty: GroundType) -> Result<Net, ModelError> {
        let selector = self.elaborate_index(selector)?;
        self.require_condition(
            self.netlist.types[selector].width <= inputs.len().ilog2(),
            "a selector that is too wide",
        );
        let mut result = self.netlist.add_gate(Gate::Undefined, GroundType { width: 0, ..ty });
        for (index, input) in inputs.iter().rev().enumerate() {
            let input = self.elaborate_scalar(input)?;
            self.require_condition(self.netlist.types[input].kind == ty.kind, "a mux cell input of the wrong kind");
            let is_selected = self.add_equals(selector, index);
            result = self.add_mux(is_selected, input, result);
        }
        self.require_condition(
            self.netlist.types[result] == ty,
            "a mux cell whose result type is not that of its widest input",
        );
        Ok(result)
    }

    /// Returns a net that is 1 if `reset` has taken effect and is now deasserted.
    fn elaborate_has_been_reset(&mut self, clock: &Expr, reset: &Expr) -> Result<Net, ModelError> {
        let clock = self.elaborate_clock(clock)?;
        let reset = self.elaborate_reset(reset)?;
        let state = self.netlist.add_gate(Gate::State, GroundType::BIT);
        let one = self.add_constant(1, 1);
        let initial_value = Some(I256::ZERO);
        self.netlist.registers.push(Register { state, next: state, clock, reset: Some((reset, one)), initial_value });
        let is_deasserted = self.add_equals(reset, 0);
        Ok(self.add_and(is_deasserted, state))
    }

    /// Returns the net of a synchronous or asynchronous reset.
    pub fn elaborate_reset(&mut self, reset: &Expr) -> Result<Net, ModelError> {
        let net = self.elaborate_scalar(reset)?;
        let ty = self.netlist.types[net];
        self.require_condition(ty == GroundType::BIT || ty.kind == GroundKind::AsyncReset, "a reset of the wrong type");
        Ok(net)
    }

    fn is_plusarg_found(&self, plusarg: Plusarg) -> bool {
        self.has_plusargs && plusarg == Plusarg::Present
    }

    /// Binds `name` to the value that [`Stmt::PlusargsValue`](crate::circuit::Stmt::PlusargsValue) describes.
    pub fn elaborate_plusargs_value(&mut self, name: Name, width: u32, plusarg: Plusarg) {
        let mut value = I256::ZERO;
        if self.is_plusarg_found(plusarg) {
            value = I256::ONE << width | GroundType::int(false, width).wrap_value(I256::from(PLUSARG_VALUE as u64));
        }
        let net = self.netlist.add_gate(Gate::Literal(value), GroundType::int(false, width + 1));
        self.bind_sources(Root::Local(name), &Type::uint(width + 1), &[net]);
    }

    /// Adds an assertion under the enclosing conditions, unless its layer is disabled.
    pub fn elaborate_assertion(&mut self, clock: &Expr, predicate: &Expr, enable: &Expr) -> Result<(), ModelError> {
        let clock = self.elaborate_clock(clock)?;
        let predicate = self.elaborate_condition(predicate)?;
        let enable = self.elaborate_condition(enable)?;
        let path_condition = self.add_path_condition(0);
        let is_enabled = self.add_and(path_condition, enable);
        let is_false = self.add_logic(Op::Not, predicate, predicate);
        let violation = self.add_and(is_enabled, is_false);
        if !self.scope.is_disabled {
            self.netlist.assertions.push(Assertion { clock, violation });
        }
        Ok(())
    }
}
