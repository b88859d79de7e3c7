//! The help of an error names the flag that resolves it.

use fircone::{Explanation, Options};

#[track_caller]
fn assert_help_names_flag(source: &str, flag: &str) {
    let diagnostics = fircone::compile(source, &Options::default()).unwrap_err().into_reports();
    let diagnostic = &diagnostics.shown[0];
    assert!(diagnostic.help.as_ref().is_some_and(|help| help.contains(flag)), "{diagnostic:?}");
}

#[test]
fn names_the_annotation_flags() {
    let black_box = r#"{"class": "firrtl.transforms.BlackBoxPathAnno", "target": "~Top|Cell", "path": "missing.v"}"#;
    for (annotation, flag) in [
        (r#"{"class": "other.tool.Marker"}"#, "--disable-annotation-unknown"),
        ("{}", "--disable-annotation-classless"),
        (black_box, "--blackbox-path"),
    ] {
        let source =
            format!("circuit Top :%[[{annotation}]]\n  extmodule Cell :\n  module Top :\n    inst cell of Cell\n");
        assert_help_names_flag(&source, flag);
    }
}

#[test]
fn names_the_flag_that_specializes_a_layer() {
    let source = "FIRRTL version 4.0.0
circuit Top :
  layer Outer, bind :
  layer Inner, bind :
  module Child :
    input clock : Clock
    layerblock Inner :
      stop(clock, UInt<1>(1), 0)
  public module Top :
    input clock : Clock
    layerblock Outer :
      inst child of Child
      connect child.clock, clock
";
    assert_help_names_flag(source, "--enable-layers");
}

#[test]
fn names_the_flag_that_specializes_an_instance_choice() {
    let explanation = Explanation::iter_all().find(|explanation| explanation.code == "probe-through-choice").unwrap();
    let lines = explanation.example.unwrap().lines().filter(|line| !line.starts_with('+'));
    let source: String = lines.flat_map(|line| [&line[1..], "\n"]).collect();
    assert_help_names_flag(&source, "--select-instance-choice");
}

#[test]
fn names_the_flags_that_write_supported_mlir() {
    assert_help_names_flag("module {\n  other.operation @Top\n}\n", "--emit-hw");
}
