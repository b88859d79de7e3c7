//! Measures parallel speedup on a design, and throughput on a multi-gigabyte circuit built from copies of that design.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::measure::{Benchmark, get_sibling_executable, measure_interleaved};

/// The number of consecutive copies of a module that are structurally equivalent.
const DUPLICATE_GROUP_SIZE: u64 = 3;

/// Prints a Markdown table for the design in `design_path`, and for that design replicated to about `target_bytes`.
pub fn print_table(design_path: &Path, target_bytes: u64) -> io::Result<()> {
    let directory = tempfile::tempdir()?;
    let source = fs::read_to_string(design_path)?;
    fs::write(directory.path().join("original.fir"), &source)?;
    let create_benchmark = |file_name: &str, thread_count: u32| {
        let arguments = format!("{file_name} --disable-annotation-unknown -j {thread_count} -o out");
        io::Result::Ok(Benchmark::new(get_sibling_executable("firtool")?, &arguments, directory.path()))
    };
    let mut concurrent_benchmark = create_benchmark("original.fir", 1)?;
    concurrent_benchmark.runs_two_processes = true;
    let [one_thread, two_threads, two_processes] = measure_interleaved(
        [&create_benchmark("original.fir", 1)?, &create_benchmark("original.fir", 2)?, &concurrent_benchmark],
        25,
    )?;

    // Measure the replicated design last, because its disk writeback would slow later runs.
    let mut writer = BufWriter::new(File::create(directory.path().join("replicated.fir"))?);
    write_replicated_circuit(&source, target_bytes.div_ceil(source.len() as u64), &mut writer)?;
    writer.into_inner()?.sync_all()?;
    let replicated = create_benchmark("replicated.fir", 2)?.measure_median(3)?;

    println!("| Input | Threads | Time, peak memory | MB/s | Peak memory / input |\n|---|--:|--:|--:|--:|");
    for (file_name, thread_count, measurement) in
        [("original.fir", 1, one_thread), ("original.fir", 2, two_threads), ("replicated.fir", 2, replicated)]
    {
        let input_bytes = fs::metadata(directory.path().join(file_name))?.len() as f64;
        let input_megabytes = input_bytes / 1e6;
        let throughput = input_megabytes / measurement.seconds;
        let memory_ratio = measurement.mebibytes * f64::from(1 << 20) / input_bytes;
        println!("| {input_megabytes:.0} MB | {thread_count} | {measurement} | {throughput:.0} | {memory_ratio:.2} |");
    }

    // Cores share caches and other resources, so the speedup of two independent processes is the upper bound.
    let thread_speedup = one_thread.seconds / two_threads.seconds;
    let process_speedup = 2.0 * one_thread.seconds / two_processes.seconds;
    println!("\nSpeedup: {thread_speedup:.2}x with two threads, {process_speedup:.2}x with two independent processes.");
    println!("Serial fraction: {:.0}%.", 100.0 * (process_speedup / thread_speedup - 1.0));
    Ok(())
}

/// Writes a circuit with `copy_count` renamed copies of the modules in `source`, each copy with a public top module.
///
/// Appends a constant node to the modules, so that only copies in one group of `DUPLICATE_GROUP_SIZE` are deduplicated.
fn write_replicated_circuit(source: &str, copy_count: u64, writer: &mut impl Write) -> io::Result<()> {
    let top_name = find_circuit_name(source)?;
    writeln!(writer, "FIRRTL version 3.3.0\ncircuit {top_name}_copy0 :")?;
    for copy_index in 0..copy_count {
        let mut has_body = false;
        for line in source.lines().skip_while(|line| !is_module_header(line)) {
            let mut tokens = line.split_whitespace();
            match (tokens.next(), tokens.clone().find(|token| *token != "module")) {
                (_, Some(name)) if is_module_header(line) => {
                    // This header ends the body of the previous module.
                    if has_body {
                        writeln!(writer, "    node _copy = UInt<32>({})", copy_index / DUPLICATE_GROUP_SIZE)?;
                    }
                    has_body = !line.contains("extmodule");
                    let name = name.trim_end_matches(':');
                    let keyword = if name == top_name {
                        "public module"
                    } else if has_body {
                        "module"
                    } else {
                        "extmodule"
                    };
                    writeln!(writer, "  {keyword} {name}_copy{copy_index} :")?;
                }
                (Some("inst"), Some(name)) if let Some(module_name) = tokens.nth(2) => {
                    let indent = &line[..line.len() - line.trim_start().len()];
                    let locator = tokens.collect::<Vec<_>>().join(" ");
                    writeln!(writer, "{indent}inst {name} of {module_name}_copy{copy_index} {locator}")?;
                }
                _ => writeln!(writer, "{line}")?,
            }
        }
    }
    Ok(())
}

/// Returns the name in the `circuit` declaration of `source`.
pub fn find_circuit_name(source: &str) -> io::Result<&str> {
    let name = source.lines().find_map(|line| line.strip_prefix("circuit ")?.split([' ', ':']).next());
    name.ok_or_else(|| io::Error::other("expected a `circuit` declaration in the input file"))
}

fn is_module_header(line: &str) -> bool {
    matches!(line.split_whitespace().next(), Some("module" | "extmodule" | "public"))
}
