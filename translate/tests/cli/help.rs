//! `--help`, `--explain`, and the short flags that the help shows.

use std::process::Command;

use fircone_base::Code;

const FIRTOOL: &str = env!("CARGO_BIN_EXE_firtool");
const CIRCT_TRANSLATE: &str = env!("CARGO_BIN_EXE_circt-translate");

/// Returns the standard output of a successful run of `program`.
fn run_program(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn describes_flags_in_standard_terms() {
    let command = fircone::cli::Program::Firtool.build_command();
    for (flag, term) in [
        ("no-dedup", "deduplicate"),
        ("preserve-aggregate", "scalarize"),
        ("scalarize-public-modules", "scalarize"),
        ("enable-layers", "specialize"),
        ("select-instance-choice", "specialize"),
    ] {
        let argument = command.get_arguments().find(|argument| argument.get_long() == Some(flag)).unwrap();
        assert!(argument.get_help().unwrap().to_string().to_lowercase().contains(term), "{flag}");
    }
}

#[test]
fn lists_only_the_flags_of_each_program() {
    let firtool_help = run_program(FIRTOOL, &["--help"]);
    let translate_help = run_program(CIRCT_TRANSLATE, &["--help"]);
    for flag in ["--module", "--emit-dot", "--emit-fir"] {
        assert!(translate_help.contains(flag) && !firtool_help.contains(flag), "{flag}");
    }
    for flag in ["--ir-fir", "--parse-only"] {
        assert!(firtool_help.contains(flag) && !translate_help.contains(flag), "{flag}");
    }
}

#[test]
fn accepts_a_thread_count_joined_to_its_flag() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("top.fir");
    std::fs::write(&path, "circuit Top :\n  module Top :\n").unwrap();
    for flag in ["-j4", "-j12", "-j=4"] {
        assert!(run_program(FIRTOOL, &[flag, path.to_str().unwrap()]).contains("module Top"), "{flag}");
    }
}

#[test]
fn lists_every_diagnostic_code_with_its_summary() {
    let list = run_program(FIRTOOL, &["--explain"]);
    assert_eq!(run_program(CIRCT_TRANSLATE, &["--explain", "list"]), list);
    assert_eq!(list.lines().count(), Code::ALL.len());
    for code in Code::ALL {
        let summary = list.lines().find_map(|line| line.strip_prefix(code.name())?.strip_prefix(' '));
        assert!(summary.is_some_and(|summary| summary.ends_with('.')), "{code:?}");
    }
}
