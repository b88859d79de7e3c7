//! Compiles the bytecode of a program to machine code with Cranelift.

mod executable;
mod partition;
mod segment;
mod state_access;

use std::ops::Range;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use rayon::prelude::*;

use crate::bytecode::{Instruction, Program, interpret_partitions};
use crate::runtime::Host;
use executable::ExecutableCode;

/// A function ends once it has this many bytecode instructions. Cranelift's time for each grows with the function's size.
const MAX_SEGMENT_INSTRUCTIONS: usize = 8000;

/// Consecutive partitions that are executed in one way.
enum Segment {
    /// The next function of the executable code.
    Compiled(Range<usize>),
    /// Partitions that call the host.
    Interpreted(Range<usize>),
}

/// A program as machine code.
pub struct CompiledProgram {
    segments: Vec<Segment>,
    code: ExecutableCode,
}

impl CompiledProgram {
    /// Compiles `program` in parallel. Returns `None` if the host has no Cranelift back end or forbids executable memory,
    /// or if the state vector exceeds 2 GiB.
    pub fn new(program: &Program) -> Option<CompiledProgram> {
        // Machine code addresses each slot with a signed 32-bit byte offset.
        i32::try_from(program.slot_count * size_of::<u64>()).ok()?;
        let isa = create_host_isa()?;
        let segments = split_into_segments(program);
        let compiled_ranges = segments.par_iter().with_max_len(1).filter_map(|segment| match segment {
            Segment::Compiled(partitions) => Some(partitions.clone()),
            Segment::Interpreted(_) => None,
        });
        let functions: Vec<Vec<u8>> =
            compiled_ranges.map(|partitions| compile_segment(&*isa, program, partitions)).collect();
        Some(CompiledProgram { code: ExecutableCode::new(&functions, program.slot_count).ok()?, segments })
    }

    /// Evaluates each partition of `program`, from which `self` was compiled, that is active and enabled.
    #[inline]
    pub fn evaluate_partitions(&self, program: &Program, state: &mut [u64], host: &mut Host) {
        let mut function_index = 0;
        for segment in &self.segments {
            match segment {
                Segment::Compiled(_) => {
                    self.code.call_function(function_index, state);
                    function_index += 1;
                }
                Segment::Interpreted(partitions) => {
                    interpret_partitions(program, partitions.clone(), state, Some(host))
                }
            }
        }
    }

    pub fn count_code_bytes(&self) -> usize {
        self.code.count_bytes()
    }
}

fn create_host_isa() -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    // The word graph is already folded and hash-consed, and the mid-end would only lengthen live ranges.
    let verifier = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [("opt_level", "none"), ("enable_verifier", verifier), ("unwind_info", "false")] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    cranelift_native::builder().ok()?.finish(Flags::new(flags)).ok()
}

fn split_into_segments(program: &Program) -> Vec<Segment> {
    let mut segments = Vec::new();
    let mut instruction_count = 0;
    for index in 0..program.partitions.len() {
        let instructions = program.get_instructions(index);
        let calls_host = instructions.iter().any(|instruction| matches!(instruction, Instruction::CallHost { .. }));
        instruction_count += instructions.len();
        match segments.last_mut() {
            Some(Segment::Interpreted(partitions)) if calls_host => partitions.end += 1,
            Some(Segment::Compiled(partitions)) if !calls_host && instruction_count <= MAX_SEGMENT_INSTRUCTIONS => {
                partitions.end += 1;
            }
            _ => {
                instruction_count = instructions.len();
                let partitions = index..index + 1;
                segments.push(if calls_host {
                    Segment::Interpreted(partitions)
                } else {
                    Segment::Compiled(partitions)
                });
            }
        }
    }
    segments
}

/// Returns position-independent code that takes the address of the state vector.
fn compile_segment(isa: &dyn TargetIsa, program: &Program, partitions: Range<usize>) -> Vec<u8> {
    let mut context = Context::new();
    segment::translate_segment(&mut context.func, isa.default_call_conv(), program, partitions);
    let code = context.compile(isa, &mut ControlPlane::default()).expect("the generated Cranelift IR is valid");
    assert!(code.buffer.relocs().is_empty(), "the generated code calls no library function");
    code.code_buffer().to_vec()
}
