//! Runs the optimizer's passes in isolation. Each file `passes/PASS/NAME.mlir` is one test, which runs `PASS` on the
//! file and compares the resulting IR with the snapshot `NAME.snap`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use fircone_hw::opt::{self, Options, Pass};
use fircone_hw::{Design, IrStage, mlir, verify_design};
use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for directory in list_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")) {
        for path in list_directory(&directory) {
            if path.extension().is_some_and(|extension| extension == "mlir") {
                let name = format!("{}::{}", get_file_stem(&directory), get_file_stem(&path));
                trials.push(Trial::test(name, move || {
                    assert_matches_snapshot(&path);
                    Ok(())
                }));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn list_directory(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn get_file_stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn assert_matches_snapshot(path: &Path) {
    let directory = path.parent().unwrap();
    let (mut design, _) = mlir::import_design(&fs::read_to_string(path).unwrap()).unwrap();
    let stage = run_named_pass(&mut design, get_file_stem(directory));
    verify_design(&design, stage).unwrap();

    let output = export_to_string(&design, stage);
    let (imported_design, _) = mlir::import_design(&output).unwrap();
    if stage == IrStage::Canonical {
        assert_eq!(export_to_string(&imported_design, stage), output, "the output does not round-trip");
    }
    insta::with_settings!({ snapshot_path => directory, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(get_file_stem(path), output);
    });
}

/// Runs the pass called `name` on `design`, and returns the stage of the result. The modules are simplified first if
/// the pass requires canonical input.
fn run_named_pass(design: &mut Design, name: &str) -> IrStage {
    let options = Options::default();
    if !matches!(name, "canonicalize" | "dce" | "narrow_memories") {
        for module in design.modules.values_mut() {
            opt::simplify(module, &options);
        }
    }
    let result = match name {
        "canonicalize" => opt::run_pass(design, Pass::Canonicalize, &options),
        "dce" => opt::run_pass(design, Pass::Dce, &options),
        "narrow_memories" => opt::run_pass(design, Pass::NarrowMemories, &options),
        "global_dce" => opt::run_pass(design, Pass::GlobalDce, &options),
        "inline" => opt::run_pass(design, Pass::Inline, &options),
        "const_prop" => opt::run_pass(design, Pass::ConstProp, &options),
        "pipeline" => opt::optimize_design(design, &options),
        _ => panic!("unknown pass `{name}`"),
    };
    assert_eq!(result, Ok(()));
    if matches!(name, "dce" | "narrow_memories") { IrStage::Raw } else { IrStage::Canonical }
}

fn export_to_string(design: &Design, stage: IrStage) -> String {
    let mut output = String::new();
    let append_chunk = |chunk: &str| {
        output.push_str(chunk);
        Ok::<(), ()>(())
    };
    mlir::export_design(design, stage, append_chunk).unwrap();
    output
}
