//! Tests of ending a simulation that never stops: by a signal, and by closing its output.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::build_circuit;
use crate::support::{TestDirectory, assert_contains};

/// The cycle limit, which ends a run only if its test is about to fail.
const COMMAND_LINE: &str = "fircone sim top.fir --max-cycles 2000000000";

#[test]
fn print_appears_while_running_and_a_signal_flushes_files() {
    let body = r#"printf(clock, eq(count, UInt(0)), "started\n")
        fprintf(clock, eq(bits(count, 11, 0), UInt(0)), "log.txt", "%x\n", count)"#;
    let directory = TestDirectory::with_circuit(&build_circuit("", body).replace("4.0.0", "6.0.0"));
    let mut child = directory.build_command(COMMAND_LINE).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    let mut text = String::new();
    stderr.read_line(&mut text).unwrap();
    assert_eq!(text, "started\n");

    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
    stderr.read_to_string(&mut text).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_contains(&text, &["\ninterrupted in cycle "]);
    let cycle_count: usize = text.split_whitespace().last().unwrap().parse().unwrap();
    // The counter is also zero in the ten cycles of the reset, during which `fprintf` is on.
    assert_eq!(directory.read_file("log.txt").lines().count(), 10 + (cycle_count - 10).div_ceil(1 << 12));
}

#[test]
fn closed_pipe_ends_the_run_as_a_failure() {
    let directory = TestDirectory::with_circuit(&build_circuit("", r#"printf(clock, UInt(1), "tick\n")"#));
    let mut child = directory.build_command(COMMAND_LINE).spawn().unwrap();
    let first_line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!((&*first_line, child.wait().unwrap().code()), ("tick", Some(1)));
}
