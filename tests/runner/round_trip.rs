//! Checks that printing and parsing a circuit preserves it, and that whitespace does not affect the output.

use fircone::{Compilation, Input, Options};

use crate::Case;

fn translate_text(text: &str, flag: &str, options: &Options) -> Result<String, fircone::Error> {
    Compilation::new(&Input::text("text", text), options).run_translation(flag)
}

/// Returns `case` in the `firrtl` dialect and as HW IR. An element is `None` if its translation fails.
pub fn emit_ir_texts(case: &Case) -> [Option<String>; 2] {
    ["parse-fir", "emit-hw"].map(|flag| translate_text(&case.text, flag, &case.parse_options("")).ok())
}

/// Asserts that printing `case` in each format is idempotent, and that the IR formats preserve the Verilog.
pub fn check_round_trip(case: &Case) {
    let options = case.parse_options("");
    let translate_text =
        |text: &str, flag| translate_text(text, flag, &options).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let verilog = translate_text(&case.text, "emit-verilog");
    for flag in ["parse-fir", "emit-hw", "emit-fir"] {
        let text = translate_text(&case.text, flag);
        assert_eq!(translate_text(&text, flag), text, "--{flag} should be idempotent");
        let reparsed_verilog = translate_text(&text, "emit-verilog");
        // `--emit-fir` upgrades the version, which rewrites some constructs, such as a brace in an old format string.
        assert!(
            reparsed_verilog == verilog || flag == "emit-fir",
            "--{flag} should preserve the Verilog:\n{verilog}\n{reparsed_verilog}"
        );
    }
}

/// Asserts that a byte order mark, CRLF, trailing whitespace, blank lines and tabs do not change the Verilog of `case`.
pub fn check_whitespace_variants(case: &Case) {
    let options = case.parse_options("");
    let text = &case.text;
    let indent_with_tabs = |line: &str| "\t".repeat(line.len() - line.trim_start().len()) + line.trim_start() + "\n";
    let variants = [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', " \t\n\n").trim_end().to_owned(),
        text.lines().map(indent_with_tabs).collect(),
    ];
    let expected = translate_text(text, "emit-verilog", &options).unwrap();
    for variant in variants {
        assert_eq!(
            translate_text(&variant, "emit-verilog", &options).unwrap_or_else(|error| error.to_string()),
            expected
        );
    }
}
