//! Tests the MADD designs with Fircone's simulator, Verilog simulators and the RISC-V GNU toolchain.
//!
//! The tests compile the designs to Verilog with the executable in `CIRCT_TRANSLATE`, or by default with the `circt-translate`
//! that Cargo last built in the current profile.

mod lint_and_synthesis;
mod madd64;
mod programs;
mod qemu_differential;
mod random_program;
mod run_script;
mod support;
mod toolchain;
