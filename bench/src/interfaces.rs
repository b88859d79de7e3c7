//! Compares each input and output mode of Fircone with the closest equivalent in the official firtool.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::measure::{Benchmark, get_sibling_executable, measure_interleaved};
use crate::stress_circuits::STRESS_CIRCUITS;

#[derive(clap::Args)]
pub struct InterfaceOptions {
    /// Path of the official firtool. If repeated, each row uses the first release that accepts its command line
    #[arg(long, required = true)]
    official: Vec<PathBuf>,
    /// FIRRTL file of a large design
    #[arg(long)]
    large: PathBuf,
    /// FIRRTL file of a large Chisel 7 design with layers
    #[arg(long)]
    layered: PathBuf,
    /// FIRRTL file of a Chipyard design
    #[arg(long)]
    chipyard: PathBuf,
    /// Annotation file of the Chipyard design
    #[arg(long)]
    annotations: PathBuf,
    /// Measure only the interfaces whose names contain this substring
    #[arg(long, default_value = "")]
    filter: String,
    /// Measure only Fircone, not the official firtool
    #[arg(long = "alone")]
    skip_official: bool,
}

const CHIPYARD_ARGUMENTS: &str = "--format=fir --export-module-hierarchy --verify-each=true \
    --warn-on-unprocessed-annotations --disable-annotation-classless --mlir-timing \
    --lowering-options=emittedLineLength=2048,noAlwaysComb,disallowLocalVariables,verifLabels,\
    disallowPortDeclSharing,locationInfoStyle=wrapInAtSquareBracket --repl-seq-mem \
    --repl-seq-mem-file=mems.conf --annotation-file=annotations.json --split-verilog chipyard.fir";

/// One row of the table.
struct Interface {
    name: &'static str,
    /// The Fircone executable.
    program: &'static str,
    arguments: &'static str,
    /// The arguments of the closest equivalent in the official firtool.
    official_arguments: &'static str,
}

impl Interface {
    /// Creates a row that runs both `firtool` executables with the same `arguments`.
    const fn with_firtool(name: &'static str, arguments: &'static str) -> Interface {
        Interface { name, program: "firtool", arguments, official_arguments: arguments }
    }

    /// Creates a row that compares `circt-translate` with the official firtool.
    const fn with_translate(
        name: &'static str,
        arguments: &'static str,
        official_arguments: &'static str,
    ) -> Interface {
        Interface { name, program: "circt-translate", arguments, official_arguments }
    }

    /// Creates the benchmark that runs `program` with `arguments` and the common flags in `directory`.
    fn create_benchmark<'a>(&self, program: PathBuf, arguments: &str, directory: &'a Path) -> Benchmark<'a> {
        let common_flags = if arguments.starts_with("library") { "" } else { "--disable-annotation-unknown -o out" };
        let mut benchmark = Benchmark::new(program, &format!("{arguments} {common_flags}"), directory);
        benchmark.expects_failure = self.arguments == "invalid.fir";
        benchmark
    }
}

const INTERFACES: &[Interface] = &[
    Interface::with_firtool("File to one file", "large.fir"),
    Interface::with_firtool("Standard input", "--format=fir <large.fir"),
    Interface::with_firtool("Split output", "large.fir --split-verilog"),
    Interface::with_firtool("Chipyard's command line", CHIPYARD_ARGUMENTS),
    Interface::with_firtool("`-O=debug`", "large.fir -O=debug"),
    Interface::with_firtool("`--preserve-aggregate=all`", "large.fir --preserve-aggregate=all"),
    Interface::with_firtool("Chisel 7 with layers, split", "layered.fir --split-verilog"),
    Interface::with_translate("`--parse-fir`", "large.fir --parse-fir", "large.fir --parse-only"),
    Interface::with_translate("`--emit-hw`", "large.fir --emit-hw", "large.fir --ir-hw"),
    Interface::with_translate("`--emit-fir`, beside `--parse-only`", "large.fir --emit-fir", "large.fir --parse-only"),
    Interface::with_firtool("Reading `firrtl` text", "firrtl.mlir"),
    Interface::with_firtool("Reading `hw` text", "hw.mlir"),
    Interface {
        name: "The library, string to string",
        program: "bench",
        arguments: "library large.fir",
        official_arguments: "large.fir",
    },
    Interface::with_firtool("A run that ends in an error", "invalid.fir"),
    Interface::with_firtool("A 100-line module", "small.fir"),
];

/// Measures each interface that matches `options.filter`, and prints the results as a Markdown table.
pub fn print_table(options: &InterfaceOptions) -> io::Result<()> {
    let temporary_directory = tempfile::tempdir()?;
    let directory = temporary_directory.path();
    write_input_files(options, directory)?;
    let official_paths: &[PathBuf] = if options.skip_official { &[] } else { &options.official };

    println!("| Interface | Fircone | firtool | Faster | Smaller |\n|---|--:|--:|--:|--:|");
    for interface in INTERFACES.iter().filter(|interface| interface.name.contains(&options.filter)) {
        let name = interface.name;
        let program = get_sibling_executable(interface.program)?;
        let benchmark = interface.create_benchmark(program, interface.arguments, directory);
        let measure_both = |official_path: &Path| {
            let official_benchmark =
                interface.create_benchmark(official_path.canonicalize()?, interface.official_arguments, directory);
            if interface.arguments == "small.fir" {
                return measure_interleaved([&benchmark, &official_benchmark], 201);
            }
            let official = official_benchmark.measure_median(1)?;
            Ok([benchmark.measure_median(5)?, official])
        };
        match official_paths.iter().find_map(|path| measure_both(path).ok()) {
            Some([fircone, official]) => {
                let speedup = official.seconds / fircone.seconds;
                let memory_ratio = official.mebibytes / fircone.mebibytes;
                let precision = usize::from(speedup < 10.0);
                println!("| {name} | {fircone} | {official} | {speedup:.precision$}x | {memory_ratio:.1}x |");
            }
            None => println!("| {name} | {} | no result | | |", benchmark.measure_median(5)?),
        }
    }
    Ok(())
}

/// Creates in `directory` the input files that `INTERFACES` refers to, from the designs in `options`.
fn write_input_files(options: &InterfaceOptions, directory: &Path) -> io::Result<()> {
    fs::copy(&options.large, directory.join("large.fir"))?;
    fs::copy(&options.layered, directory.join("layered.fir"))?;
    fs::copy(&options.chipyard, directory.join("chipyard.fir"))?;
    fs::copy(&options.annotations, directory.join("annotations.json"))?;
    let invalid_source = fs::read_to_string(&options.large)? + "\n    wire never_driven : UInt<1>\n";
    fs::write(directory.join("invalid.fir"), invalid_source)?;
    fs::write(directory.join("small.fir"), STRESS_CIRCUITS[0].generate_source(13))?;
    for flags in ["--parse-fir -o firrtl.mlir", "--emit-hw -o hw.mlir"] {
        let arguments = format!("large.fir --disable-annotation-unknown {flags}");
        Benchmark::new(get_sibling_executable("circt-translate")?, &arguments, directory).measure_median(1)?;
    }
    Ok(())
}
