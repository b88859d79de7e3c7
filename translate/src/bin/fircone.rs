//! Runs the tools that have no counterpart in firtool, such as the simulator.

use fircone::cli;

#[global_allocator]
static ALLOCATOR: cli::HybridAllocator = cli::HybridAllocator;

fn main() -> std::process::ExitCode {
    cli::run_subcommand()
}
