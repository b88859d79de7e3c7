//! The effect on output files of a successful run, a repeated run and a failed run.

use std::fs;
use std::io::Write;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{INVERTER_PAIR, TestDirectory, assert_contains};

/// Backdates each file, so that a rewrite is detected at any clock resolution. `top.fir` becomes the oldest file.
fn backdate_files(directory: &TestDirectory) {
    for (path, _) in directory.get_modification_times().into_iter().filter(|(_, time)| time.is_some()) {
        let file = fs::File::options().write(true).open(directory.get_path(path.to_str().unwrap())).unwrap();
        let offset = Duration::from_secs(if path.ends_with("top.fir") { 0 } else { 60 });
        file.set_modified(SystemTime::UNIX_EPOCH + offset).unwrap();
    }
}

#[test]
fn writes_only_changed_files() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let compile = || {
        ["--split-verilog -o out/gen", "-o top.sv"]
            .map(|flags| directory.run_command(&format!("firtool top.fir {flags}")).expect_success())
    };
    compile();
    assert_eq!(directory.read_file("out/gen/filelist.f"), "First.sv\nTop.sv\n");
    backdate_files(&directory);
    let before = directory.get_modification_times();
    compile();
    assert_eq!(directory.get_modification_times(), before);

    directory
        .write_file("top.fir", INVERTER_PAIR.replace("connect out, second.out", "connect out, xor(in, second.out)"));
    compile();
    let changed = directory.get_modification_times().into_iter().filter(|(path, time)| before.get(path) != Some(time));
    assert_eq!(
        Vec::from_iter(changed.map(|(path, _)| path)),
        ["out/gen/Top.sv", "out/gen/filelist.f", "top.fir", "top.sv"].map(std::path::Path::new)
    );
    assert_eq!(directory.read_file("top.sv"), directory.run_command("firtool top.fir").expect_success());
}

#[test]
fn replaces_longer_or_shorter_file() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let verilog = directory.run_command("firtool top.fir").expect_success();
    for old in [&format!("{verilog}more"), &verilog[..verilog.len() - 1], ""] {
        directory.write_file("top.sv", old);
        directory.run_command("firtool top.fir -o top.sv").expect_success();
        assert_eq!(directory.read_file("top.sv"), verilog);
    }
}

#[test]
fn preserves_files_on_failure() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    directory.write_file("bad.fir", INVERTER_PAIR.replace("first.out", "first.missing"));
    for file in ["top.sv", "gen/First.sv", "gen/filelist.f/in the way"] {
        directory.write_file(file, "old");
    }
    let hierarchy =
        json!([{"class": "sifive.enterprise.firrtl.ModuleHierarchyAnnotation", "filename": "../new/Top.sv"}]);
    directory.write_file("clash.json", hierarchy.to_string());
    backdate_files(&directory);
    let before = directory.get_modification_times();
    for (arguments, message) in [
        ("bad.fir -o top.sv", "`missing`"),
        ("bad.fir -o new.sv", "`missing`"),
        ("bad.fir --split-verilog -o new", "`missing`"),
        ("top.fir --split-verilog -o gen", "filelist.f`"),
        ("top.fir --split-verilog -o top.sv", "cannot write `top.sv`"),
        ("top.fir -o missing/top.sv", "cannot write `missing/top.sv`"),
        ("top.fir -o gen", "cannot write `gen`"),
        ("top.fir --split-verilog -o new --export-module-hierarchy --annotation-file clash.json", "different text"),
        ("missing.fir -o top.sv", "cannot read `missing.fir`"),
        ("gen -o top.sv", "cannot read `gen`"),
        ("top.fir -o top.sv --annotation-file missing.json", "cannot read `missing.json`"),
        ("top.fir -o top.fir", "is the input"),
    ] {
        directory.run_command(&format!("firtool {arguments}")).expect_failure(message);
        assert_eq!(directory.get_modification_times(), before, "{arguments}");
    }
}

#[test]
fn exits_silently_on_closed_pipe() {
    let mut child = TestDirectory::with_circuit("").build_command("firtool").current_dir(".").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(INVERTER_PAIR.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}

#[cfg(target_os = "linux")]
#[test]
fn reports_path_on_full_disk() {
    TestDirectory::with_circuit(INVERTER_PAIR)
        .run_command("firtool top.fir -o /dev/full")
        .expect_failure("cannot write `/dev/full`: No space left");
}

#[cfg(unix)]
#[test]
fn preserves_symlink_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    directory.write_file("real.sv", "old");
    fs::set_permissions(directory.get_path("real.sv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.sv", directory.get_path("link.sv")).unwrap();
    directory.run_command("firtool top.fir -o link.sv").expect_success();
    assert_contains(&directory.read_file("real.sv"), &["module Top("]);
    assert_eq!(directory.get_path("real.sv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn accepts_byte_order_mark_crlf_and_tabs() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let annotations = "[\n  {\"class\": \"firrtl.transforms.NoDedupAnnotation\", \"target\": \"~Top|First\"}\n]\n";
    let compile = |reformat: fn(&str) -> String| {
        directory.write_file("top.fir", reformat(INVERTER_PAIR));
        directory.write_file("top.json", reformat(annotations));
        directory.run_command("firtool top.fir --annotation-file top.json").expect_success()
    };
    let expected = compile(|text| text.into());
    assert_eq!(compile(|text| format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
    assert_eq!(compile(|text| text.replace("  ", "\t").replace('\n', " \n\n").trim_end().into()), expected);
}
