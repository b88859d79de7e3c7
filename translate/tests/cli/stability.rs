//! A small change to a design makes a small change to its Verilog.

use std::collections::BTreeSet;

use crate::support::TestDirectory;

/// Builds a pipeline of 20 distinct stages, with the statements `extra` in the middle of stage 7.
fn build_pipeline(extra: &str) -> String {
    let ports = "    input clock : Clock\n    input reset : UInt<1>\n    input a : UInt<8>\n    output y : UInt<8>\n";
    let mut text = "FIRRTL version 4.0.0\ncircuit Top :\n".to_owned();
    for stage in 0..20 {
        let extra = if stage == 7 { extra } else { "" };
        text += &format!(
            "  module Stage{stage} :\n{ports}    regreset first : UInt<8>, clock, reset, UInt({stage})
    node _T = mul(a, first)\n    connect first, xor(bits(_T, 15, 8), bits(_T, 7, 0))\n{extra}
    regreset last : UInt<8>, clock, reset, UInt(1)\n    node _T_1 = add(first, last)
    when bits(_T_1, 8, 8) :\n      connect last, bits(_T_1, 7, 0)\n    connect y, last\n"
        );
    }
    text += &format!("  public module Top :\n{ports}    node y0 = a\n");
    for stage in 0..20 {
        text += &format!(
            "    inst s{stage} of Stage{stage}\n    connect s{stage}.clock, clock\n    connect s{stage}.reset, reset\n"
        );
        text += &format!("    connect s{stage}.a, y{stage}\n    node y{} = s{stage}.y\n", stage + 1);
    }
    text + "    connect y, y20\n"
}

#[test]
fn changes_only_related_lines_for_added_register() {
    let added = "    regreset added : UInt<8>, clock, reset, UInt(0)\n    node _T_2 = sub(added, a)
    connect added, xor(bits(_T_2, 8, 1), bits(_T_2, 7, 0))\n    when eq(added, UInt(3)) :\n      connect first, added";
    let directory = TestDirectory::with_circuit(&build_pipeline(""));
    directory.write_file("changed.fir", build_pipeline(added));
    directory.run_command("firtool top.fir --split-verilog -o before").expect_success();
    directory.run_command("firtool changed.fir --split-verilog -o after").expect_success();
    for file in directory.read_file("after/filelist.f").lines() {
        let before = directory.read_file(&format!("before/{file}"));
        let after = directory.read_file(&format!("after/{file}"));
        assert_eq!(before != after, file == "Stage7.sv", "{file}");
        let old_lines: BTreeSet<&str> = before.lines().collect();
        let new_lines: BTreeSet<&str> = after.lines().collect();
        assert!(new_lines.difference(&old_lines).all(|line| line.contains("added")), "{before}\n{after}");
        assert!(old_lines.difference(&new_lines).all(|line| line.contains("first <=")), "{before}\n{after}");
    }
}
