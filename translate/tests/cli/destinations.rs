//! Output to links, FIFOs and file descriptors, output that aliases an input, and cleanup after a signal.

#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use fircone::{Compilation, Input, Options};
use serde_json::json;

use crate::support::{INVERTER_PAIR, TestDirectory, assert_contains};

/// Each way to write the file `gen/Top.sv`.
const OUTPUT_FLAGS: [&str; 3] = ["-o gen/Top.sv", "--ir-hw -o gen/Top.sv", "--split-verilog -o gen"];
const TIMEOUT: Duration = Duration::from_secs(60);

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    fs::create_dir(directory.get_path("gen")).unwrap();
    directory
}

fn create_fifo(directory: &TestDirectory, path: &str) {
    assert!(Command::new("mkfifo").arg(directory.get_path(path)).status().unwrap().success());
}

/// Returns a shell that runs `script` in `directory`, with the path of `firtool` as `$0`.
fn create_shell(directory: &TestDirectory, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_firtool")]).current_dir(directory.get_path("."));
    shell
}

fn send_signal(child: &Child, signal: i32) {
    let script = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < TIMEOUT, "the condition is still false after {TIMEOUT:?}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn creates_target_of_dangling_symlink_chain() {
    for flags in OUTPUT_FLAGS {
        let directory = create_directory();
        symlink("../link", directory.get_path("gen/Top.sv")).unwrap();
        symlink("target", directory.get_path("link")).unwrap();
        directory.run_command(&format!("firtool top.fir {flags}")).expect_success();
        assert_contains(&directory.read_file("target"), &["Top("]);
        assert!(directory.get_path("gen/Top.sv").is_symlink() && directory.get_path("link").is_symlink());
    }
}

#[test]
fn creates_output_directory_through_dangling_symlink() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    symlink("build/verilog", directory.get_path("gen")).unwrap();
    directory.run_command("firtool top.fir --split-verilog -o gen/").expect_success();
    assert_contains(&directory.read_file("build/verilog/Top.sv"), &["module Top("]);
}

#[test]
fn preserves_hard_links() {
    for flags in OUTPUT_FLAGS {
        let directory = create_directory();
        directory.run_command(&format!("firtool top.fir {flags}")).expect_success();
        let expected = directory.read_file("gen/Top.sv");
        fs::hard_link(directory.get_path("gen/Top.sv"), directory.get_path("link")).unwrap();
        let path_count = directory.get_modification_times().len();
        for old_text in ["short", &expected.repeat(2), &expected[..20]] {
            directory.write_file("link", old_text);
            directory.run_command(&format!("firtool top.fir {flags}")).expect_success();
            assert_eq!(directory.read_file("link"), expected);
            assert_eq!(directory.get_modification_times().len(), path_count);
        }
    }
}

#[test]
fn preserves_owner_and_mode() {
    for flags in OUTPUT_FLAGS {
        for mode in [0o750, 0o444] {
            let directory = create_directory();
            let path = directory.get_path("gen/Top.sv");
            directory.write_file("gen/Top.sv", "old");
            // Only the superuser can change the owner of a file, or write a read-only file.
            let is_superuser = chown(&path, Some(12345), Some(54321)).is_ok();
            fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
            let get_attributes = || path.metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
            let expected = get_attributes();
            let output = directory.run_command(&format!("firtool top.fir {flags}"));
            if mode == 0o444 && !is_superuser {
                output.expect_failure("Permission denied");
                assert_eq!(directory.read_file("gen/Top.sv"), "old");
            } else {
                output.expect_success();
                assert_contains(&directory.read_file("gen/Top.sv"), &["Top("]);
            }
            assert_eq!(get_attributes(), expected);
        }
    }
}

#[test]
fn writes_to_fifo_without_replacing_it() {
    for flags in OUTPUT_FLAGS {
        let directory = create_directory();
        create_fifo(&directory, "gen/Top.sv");
        let mut child = directory.build_command(&format!("firtool top.fir {flags}")).spawn().unwrap();
        assert_contains(&directory.read_file("gen/Top.sv"), &["Top("]);
        assert!(child.wait().unwrap().success());
        assert!(!directory.get_path("gen/Top.sv").is_file());
    }
}

#[test]
fn appends_to_open_file_descriptor() {
    let directory = create_directory();
    let verilog = directory.run_command("firtool top.fir").expect_success();
    symlink("/dev/fd/1", directory.get_path("stdout")).unwrap();
    for script in [
        r#"{ echo header; "$0" top.fir -o stdout; echo trailer; } >log"#,
        r#"{ echo header >&2; "$0" top.fir -o /dev/fd/2; echo trailer >&2; } 2>log"#,
        r#"echo header >log; { "$0" top.fir -o /dev/fd/7; echo trailer >&7; } 7>>log"#,
    ] {
        assert!(create_shell(&directory, script).status().unwrap().success());
        assert_eq!(directory.read_file("log"), format!("header\n{verilog}trailer\n"), "{script}");
    }
}

#[test]
fn rejects_hard_linked_outputs() {
    let directory = create_directory();
    directory.write_file("gen/Top.sv", "old");
    fs::hard_link(directory.get_path("gen/Top.sv"), directory.get_path("gen/First.sv")).unwrap();
    let expected = directory.get_modification_times();
    directory.run_command("firtool top.fir --split-verilog -o gen").expect_failure("are the same file");
    assert_eq!(directory.get_modification_times(), expected);
}

#[test]
fn rolls_back_files_and_directories_after_write_error() {
    let directory = create_directory();
    directory.write_file("gen/First.sv", "old");
    directory.write_file("gen/Top.sv", "old");
    fs::hard_link(directory.get_path("gen/Top.sv"), directory.get_path("link")).unwrap();
    fs::create_dir(directory.get_path("gen/empty")).unwrap();
    directory.write_file("top.json", "");
    let expected = Vec::from_iter(directory.get_modification_times().into_keys());
    let long_name = "x".repeat(300);
    for file_names in [["a/b/c", &long_name], ["z", "z/file"], ["new/../empty/file", "Top.sv/file"]] {
        let annotations = file_names
            .map(|name| json!({"class": "sifive.enterprise.firrtl.ModuleHierarchyAnnotation", "filename": name}));
        directory
            .run_annotated(json!(annotations), "--export-module-hierarchy --split-verilog -o gen")
            .expect_failure("cannot write");
        assert_eq!(Vec::from_iter(directory.get_modification_times().into_keys()), expected);
        assert_eq!([directory.read_file("gen/First.sv"), directory.read_file("link")], ["old", "old"]);
    }
}

/// Returns a directory whose inputs are `top.fir`, `top.json`, `arguments` and the black box source `Source.v`.
fn create_directory_with_black_box() -> TestDirectory {
    let circuit = INVERTER_PAIR.replace("  public module", "  extmodule Source :\n  public module")
        + "    inst source of Source\n";
    let directory = TestDirectory::with_circuit(&circuit);
    let annotations = json!([
        {"class": "firrtl.transforms.BlackBoxPathAnno", "target": "~Top|Source", "path": "Source.v"},
    ]);
    directory.write_file("top.json", annotations.to_string());
    directory.write_file("Source.v", "module Source; endmodule");
    directory.write_file("arguments", "--annotation-file=top.json");
    directory
}

#[test]
fn rejects_output_that_aliases_input() {
    for input in ["top.fir", "top.json", "arguments", "Source.v"] {
        let directory = create_directory_with_black_box();
        symlink(input, directory.get_path("symbolic")).unwrap();
        fs::hard_link(directory.get_path(input), directory.get_path("hard")).unwrap();
        let expected = directory.get_modification_times();
        for alias in [input, "symbolic", "hard"] {
            for flags in [
                format!("-o {alias}"),
                format!("--split-verilog -o gen --repl-seq-mem --repl-seq-mem-file=../{alias}"),
                format!("--disable-layers=Missing --output-error-diagnostics={alias}"),
            ] {
                directory.run_command(&format!("firtool top.fir @arguments {flags}")).expect_failure("is the input");
                assert_eq!(directory.get_modification_times(), expected, "{flags}");
            }
        }
    }
}

#[test]
fn rejects_output_that_aliases_standard_input() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let stdin = File::open(directory.get_path("top.fir")).unwrap();
    assert_eq!(directory.build_command("firtool -o top.fir").stdin(stdin).output().unwrap().status.code(), Some(1));
    assert_eq!(directory.read_file("top.fir"), INVERTER_PAIR);
}

#[test]
fn preserves_black_box_source_in_output_directory() {
    let directory = create_directory_with_black_box();
    let get_time = || directory.get_path("Source.v").metadata().unwrap().modified().unwrap();
    let expected = get_time();
    directory.run_command("firtool top.fir @arguments --split-verilog -o .").expect_success();
    assert_contains(&directory.read_file("filelist.f"), &["Source.v"]);
    assert_eq!((directory.read_file("Source.v").as_str(), get_time()), ("module Source; endmodule", expected));
}

#[test]
fn rejects_library_output_that_aliases_input() {
    let directory = TestDirectory::with_circuit("");
    directory.write_file("Top.sv", INVERTER_PAIR);
    let input = Input::file(&directory.get_path("Top.sv")).unwrap();
    let options = Options::default();
    let mut compilation = Compilation::new(&input, &options);
    let design = compilation.design().unwrap();
    let expected = directory.get_modification_times();
    let error = compilation.split_verilog(&design, &directory.get_path(".")).unwrap_err();
    assert_contains(&error.to_string(), &["is the input"]);
    assert_eq!(directory.get_modification_times(), expected);
}

/// Returns a directory in which split output to `gen` blocks before its commit, until `gen/Top.sv` has a reader.
fn create_blocking_directory() -> TestDirectory {
    let directory = create_directory();
    directory.write_file("gen/First.sv", "old");
    create_fifo(&directory, "gen/Top.sv");
    directory
}

const BLOCKING_COMMAND: &str = "top.fir --split-verilog -o gen --repl-seq-mem --repl-seq-mem-file=new/m.conf";

#[test]
fn removes_temporary_files_on_signal() {
    for signal in [libc::SIGHUP, libc::SIGTERM] {
        let directory = create_blocking_directory();
        let expected = directory.get_modification_times();
        let mut child = directory.build_command(&format!("firtool {BLOCKING_COMMAND}")).spawn().unwrap();
        wait_until(|| directory.get_path("gen/new").exists());
        send_signal(&child, signal);
        // The test may itself run under `nohup`, and then the first signal is ignored.
        send_signal(&child, libc::SIGTERM);
        let terminating_signal = child.wait().unwrap().signal().unwrap();
        assert!([signal, libc::SIGTERM].contains(&terminating_signal));
        assert_eq!(directory.get_modification_times(), expected);
    }
}

#[test]
fn preserves_ignored_signal_disposition() {
    let directory = create_blocking_directory();
    let script = format!(r#"trap '' HUP; exec "$0" {BLOCKING_COMMAND}"#);
    let mut child = create_shell(&directory, &script).spawn().unwrap();
    wait_until(|| directory.get_path("gen/new").exists());
    send_signal(&child, libc::SIGHUP);
    // Opening a FIFO for both reading and writing never blocks.
    let _reader = File::options().read(true).write(true).open(directory.get_path("gen/Top.sv")).unwrap();
    assert!(child.wait().unwrap().success());
    assert_contains(&directory.read_file("gen/First.sv"), &["module First("]);
}

#[test]
fn fails_split_output_on_closed_pipe() {
    let directory = create_directory();
    symlink("/dev/fd/1", directory.get_path("gen/Top.sv")).unwrap();
    let mut child = directory.build_command("firtool --split-verilog -o gen").stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(INVERTER_PAIR.as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(directory.get_path("gen").read_dir().unwrap().count(), 1);
}
