//! The modification times of output files whose text does not change.

#![cfg(unix)]

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{INVERTER_PAIR, ProcessOutput, TestDirectory};

const INPUTS: [&str; 4] = ["top.fir", "top.json", "arguments", "Source.v"];
const MAKE_TARGETS: [&str; 10] = [
    "top.sv",
    "gen",
    "gen/Top.sv",
    "gen/filelist.f",
    "gen/firrtl_black_box_resource_files.f",
    "gen/Source.v",
    "gen/hierarchy.json",
    "gen/memories.conf",
    "gen/metadata/seq_mems.json",
    "top.mlir",
];

fn set_time(directory: &TestDirectory, path: &str, time: SystemTime) {
    File::open(directory.get_path(path)).unwrap().set_modified(time).unwrap();
}

fn get_time(directory: &TestDirectory, path: &str) -> SystemTime {
    directory.get_path(path).metadata().unwrap().modified().unwrap()
}

fn from_epoch(hours: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_hours(hours)
}

fn build_outputs(directory: &TestDirectory) {
    for flags in ["-o top.sv", "--split-verilog -o gen", "--ir-hw -o top.mlir"] {
        directory.run_command(&format!("firtool top.fir @arguments {flags}")).expect_success();
    }
}

/// Returns a built directory in which the inputs are dated hour 1 and the outputs hour 2.
fn create_built_directory() -> TestDirectory {
    let circuit = INVERTER_PAIR.replace("  public module", "  extmodule Source :\n  public module")
        + "    inst source of Source\n";
    let directory = TestDirectory::with_circuit(&circuit);
    let annotations = json!([
        {"class": "sifive.enterprise.firrtl.TestHarnessHierarchyAnnotation", "filename": "hierarchy.json"},
        {"class": "firrtl.transforms.BlackBoxPathAnno", "target": "~Top|Source", "path": "Source.v"},
    ]);
    directory.write_file("top.json", annotations.to_string());
    directory.write_file("Source.v", "module Source;\nendmodule\n");
    let flags = "--annotation-file=top.json --export-module-hierarchy --repl-seq-mem --repl-seq-mem-file=memories.conf";
    directory.write_file("arguments", flags);
    build_outputs(&directory);
    for path in INPUTS {
        set_time(&directory, path, from_epoch(1));
    }
    for path in MAKE_TARGETS.into_iter().chain(["gen/First.sv"]) {
        set_time(&directory, path, from_epoch(2));
    }
    directory
}

#[test]
fn preserves_times_of_outputs_newer_than_inputs() {
    let directory = create_built_directory();
    let expected = directory.get_modification_times();
    build_outputs(&directory);
    assert_eq!(directory.get_modification_times(), expected);
    assert_eq!(get_time(&directory, "gen"), from_epoch(2));
}

#[test]
fn touches_make_targets_older_than_any_input() {
    let future = SystemTime::now() + Duration::from_hours(1);
    for (input, input_time) in INPUTS.into_iter().zip([future, from_epoch(2), from_epoch(3), from_epoch(3)]) {
        let directory = create_built_directory();
        set_time(&directory, input, input_time);
        build_outputs(&directory);
        for target in MAKE_TARGETS {
            assert!(get_time(&directory, target) > input_time, "{target} is not newer than {input}");
        }
        assert_eq!(get_time(&directory, "gen/First.sv"), from_epoch(2));
    }
}

#[test]
fn treats_piped_input_as_modified() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    directory.run_command("firtool top.fir -o top.sv").expect_success();
    set_time(&directory, "top.sv", from_epoch(2));
    ProcessOutput::from_command(&mut directory.build_command("firtool -o top.sv"), INVERTER_PAIR).expect_success();
    assert!(get_time(&directory, "top.sv") > get_time(&directory, "top.fir"));
}
