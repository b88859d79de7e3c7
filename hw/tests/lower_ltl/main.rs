//! Tests of the lowering of temporal assertions to monitor circuits.

mod directed;
mod expression;
mod random;
mod reference;
mod testbench;
