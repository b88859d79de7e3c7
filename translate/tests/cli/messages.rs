//! The rendering of diagnostics in each `--error-format`.

use serde_json::{Value, json};

use crate::support::{INVERTER_PAIR, ProcessOutput, TestDirectory, assert_contains};

/// A circuit with two errors, of which the second has a locator.
const INVALID_CIRCUIT: &str = "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    output out : UInt<4>
    connect out, first
    node copy = second @[src/Top.scala 2:12]
";

#[test]
fn prefers_locator_and_shows_its_source_line() {
    let directory = TestDirectory::with_circuit(INVALID_CIRCUIT);
    directory.write_file("project/src/Top.scala", "class Top {\r\n  val copy = second\r\n}\r\n");
    let stderr = directory.run_command("firtool top.fir").expect_failure("src/Top.scala:2:12: error[unknown-name]:");
    assert_contains(&stderr, &["top.fir:5:18: error[unknown-name]:", "[top.fir:6:17]", "!val copy", "!\x1b"]);
    directory.run_command("firtool top.fir -Iproject").expect_failure("2 │ val copy = second");
    directory.run_command("firtool top.fir --ignore-info-locators").expect_failure("top.fir:6:17: error");
}

#[test]
fn prints_short_errors_in_source_order_up_to_limit() {
    let directory = TestDirectory::with_circuit(INVALID_CIRCUIT);
    let get_locations = |flags: &str| {
        let text =
            directory.run_command(&format!("firtool top.fir --error-format=short {flags}")).expect_failure("`first`");
        Vec::from_iter(text.lines().map(|line| line.split_once(": error: ").unwrap().0.to_string()))
    };
    assert_eq!(get_locations(""), ["top.fir:5:18", "src/Top.scala:2:12"]);
    assert_eq!(get_locations("--error-limit=1"), ["top.fir:5:18"]);
    directory.run_command("firtool top.fir --error-limit=1").expect_failure("1 more not shown");
}

#[test]
fn includes_fir_location_and_locator_in_json() {
    let directory = TestDirectory::with_circuit(INVALID_CIRCUIT);
    let text = directory
        .run_command("firtool top.fir --error-format=json --output-error-diagnostics=errors.json")
        .expect_failure("{");
    let errors: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let error = &errors[1];
    let label = &error["labels"][0];
    assert_eq!(json!([errors.len(), error["code"], error["severity"]]), json!([2, "unknown-name", "error"]));
    assert_eq!(json!([label["file"], label["line"], label["column"], label["length"]]), json!(["top.fir", 6, 17, 6]));
    assert_eq!(label["origin"], json!({"file": "src/Top.scala", "line": 2, "column": 12}));
    assert_eq!(
        directory.read_json("errors.json")[1],
        json!({"message": error["message"], "location": [label["origin"]]})
    );
}

#[test]
fn respects_color_environment_variables() {
    let directory = TestDirectory::with_circuit(INVALID_CIRCUIT);
    let mut command = directory.build_command("firtool top.fir");
    ProcessOutput::from_command(command.env("CLICOLOR_FORCE", "1"), "").expect_failure("\x1b[");
    ProcessOutput::from_command(command.env("NO_COLOR", "1"), "").expect_failure("!\x1b");
}

#[test]
fn truncates_excerpt_of_long_line() {
    let operands = "out, ".repeat(20_000);
    let line = format!(
        "{}    printf(asClock(orr(out)), orr(out), \"é\", {operands}missing, {operands}out)\n",
        "\n".repeat(600_000)
    );
    let text = TestDirectory::with_circuit(&(INVERTER_PAIR.to_string() + &line))
        .run_command("firtool top.fir")
        .expect_failure("top.fir:600021:100046: error");
    assert_contains(&text, &["│ ...", "out, missing, out"]);
    assert!(text.len() < 1000, "{text}");
}

#[test]
fn sanitizes_control_characters() {
    let directory =
        TestDirectory::with_circuit(&INVALID_CIRCUIT.replace("src/", "\x1b[2J").replace("first", "first ; \x07"));
    assert_contains(&directory.run_command("firtool top.fir").expect_failure("Top.scala:2:12"), &["!\x1b", "!\x07"]);
}

#[test]
fn reports_five_independent_errors() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  module Inner :
    input a : UInt<4>
    output y : UInt<4>
    node sum = add(a,
    connect y, sum
  public module Top :
    input clock : Clock
    input a : UInt<4>
    input s : SInt<4>
    output y : UInt<4>[4]
    inst inner of Inner
    connect inner.a, s
    node typo = not(inner.z)
    connect y[0], typo
    wire idle : UInt<4>
    connect y[1], idle
    wire ring : UInt<4>
    connect ring, xor(ring, a)
    connect y[2], ring
    connect y[3], inner.y
",
    );
    let errors = directory.run_command("firtool top.fir --error-format=json").expect_failure("");
    let get_code = |line: &str| serde_json::from_str::<Value>(line).unwrap()["code"].as_str().unwrap().to_owned();
    let codes: Vec<String> = errors.lines().map(get_code).collect();
    assert_eq!(codes, ["syntax", "type-mismatch", "unknown-field", "uninitialised", "combinational-loop"]);
}

#[test]
fn explains_diagnostic_code() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    assert_contains(
        &directory.run_command("firtool --explain flow").expect_success(),
        &["can only be read", "connect y, a"],
    );
    directory.run_command("circt-translate --explain uninitialized").expect_failure("did you mean `uninitialised`?");
}

#[test]
fn identifies_non_firrtl_input() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let truncated = &INVERTER_PAIR.as_bytes()[..INVERTER_PAIR.rfind(',').unwrap() + 1];
    let inputs: [(&[u8], &str); 5] = [
        (b"", "empty"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"\x7fELF\0", "binary"),
        (b"\xff\xfeF\0", "UTF-16"),
        (truncated, "may be truncated"),
    ];
    for (bytes, cause) in inputs {
        directory.write_file("invalid.fir", bytes);
        directory.run_command("firtool invalid.fir").expect_failure(cause);
    }
}
