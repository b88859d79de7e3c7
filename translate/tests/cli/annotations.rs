//! The effect of annotations on the Verilog, and the diagnostics for invalid ones. `tests/simulation` covers behavior.

use serde_json::{Value, json};

use crate::support::{INVERTER_PAIR, TestDirectory, assert_contains};

/// `Top` instantiates `Middle` twice, and `Middle` instantiates `Leaf` and a black box.
const HIERARCHY: &str = "FIRRTL version 4.0.0
circuit Top :
  extmodule Box :
    input in : UInt<4>
  module Leaf :
    input clock : Clock
    input io : {a : UInt<4>, b : UInt<4>[2]}
    output out : UInt<4>
    wire spare : {x : UInt<4>, y : UInt<4>[2]}
    connect spare.x, io.a
    connect spare.y, io.b
    reg state : UInt<4>, clock
    cmem table : UInt<4>[16]
    read mport word = table[io.a], clock
    write mport slot = table[state], clock
    connect slot, io.a
    connect state, word
    connect out, state
  module Middle :
    input clock : Clock
    input in : UInt<4>
    output out : UInt<4>
    inst leaf of Leaf
    inst box of Box
    invalidate leaf.io
    connect leaf.clock, clock
    connect leaf.io.a, in
    connect box.in, in
    connect out, leaf.out
  public module Top :
    input clock : Clock
    input in : UInt<4>
    output out : UInt<4>
    inst left of Middle
    inst right of Middle
    connect left.clock, clock
    connect right.clock, clock
    connect left.in, in
    connect right.in, left.out
    connect out, right.out
";

/// Builds an annotation on `target` with `fields`. A `class` without a dot is in the package `firrtl.transforms`.
fn build_annotation(target: &str, class: &str, mut fields: Value) -> Value {
    fields["class"] = if class.contains('.') { class.into() } else { format!("firrtl.transforms.{class}").into() };
    fields["target"] = target.into();
    fields
}

fn build_marker(target: &str, class: &str) -> Value {
    build_annotation(target, class, json!({}))
}

fn build_inline(target: &str) -> Value {
    build_marker(target, "firrtl.passes.InlineAnnotation")
}

#[track_caller]
fn assert_verilog_contains(circuit: &str, annotations: &[Value], patterns: &[&str]) -> String {
    let verilog = TestDirectory::with_circuit(circuit).run_annotated(annotations.into(), "").expect_success();
    assert_contains(&verilog, patterns);
    verilog
}

#[test]
fn resolves_every_target_syntax() {
    for target in
        ["~Top|Leaf>spare.y[1]", "~|Leaf>spare.y[1]", "Top.Leaf.spare.y[1]", "~|Top/left:Middle/leaf:Leaf>spare.y[1]"]
    {
        assert_verilog_contains(
            HIERARCHY,
            &[build_marker(target, "DontTouchAnnotation")],
            &["spare_y_1", "!spare_y_0", "!spare_x"],
        );
    }
    assert_verilog_contains(
        HIERARCHY,
        &[build_marker("~|Middle>leaf.io.b[0]", "DontTouchAnnotation")],
        &[".io_b_0", "!io_b_1"],
    );
}

#[test]
fn merges_inline_annotations_with_annotation_files() {
    let circuit = HIERARCHY.replace("circuit Top :", &format!("circuit Top :%[{:#}]", json!([build_inline("~|Leaf")])));
    let dont_touch = build_marker("~|Leaf>spare.x", "DontTouchAnnotation");
    assert_verilog_contains(&circuit, &[dont_touch, build_inline("Top.Leaf")], &["leaf_spare_x", "!module Leaf"]);
}

#[test]
fn applies_deduplication_annotations() {
    let group = |module, group| build_annotation(module, "DedupGroupAnnotation", json!({"group": group}));
    let must_dedup =
        json!({"class": "firrtl.transforms.MustDeduplicateAnnotation", "modules": ["~|First", "~|Top/second:Second"]});
    let dont_touch = build_marker("~|Second>flipped", "DontTouchAnnotation");
    assert_verilog_contains(
        INVERTER_PAIR,
        &[group("~|First", "a"), group("~|Second", "a"), must_dedup.clone(), dont_touch],
        &["!module Second", "flipped"],
    );
    assert_verilog_contains(INVERTER_PAIR, &[group("~|First", "a"), group("~|Second", "b")], &["module Second"]);
    let no_dedup = build_marker("~|Second", "NoDedupAnnotation");
    TestDirectory::with_circuit(INVERTER_PAIR)
        .run_annotated(json!([no_dedup, must_dedup]), "")
        .expect_failure("`First` and `Second` do not merge");
    assert_contains(
        &TestDirectory::with_circuit(INVERTER_PAIR).run_command("firtool top.fir --no-dedup").expect_success(),
        &["module Second"],
    );
}

#[test]
fn applies_non_local_annotation_only_to_its_instance() {
    assert_verilog_contains(HIERARCHY, &[build_inline("~|Top/left:Middle")], &["Leaf left_leaf", "Middle right"]);
    assert_verilog_contains(
        HIERARCHY,
        &[build_marker("~|Top", "FlattenAnnotation")],
        &["right_leaf_state", "Box left_box", "!module Middle"],
    );
    let load = json!({"filename": "words.bin", "hexOrBinary": "b"});
    let load =
        build_annotation("~|Top/right:Middle/leaf:Leaf>table", "firrtl.annotations.MemoryFileInlineAnnotation", load);
    let verilog = assert_verilog_contains(HIERARCHY, &[load], &["$readmemb(\"words.bin\""]);
    assert_eq!(
        ["module Middle", "module Leaf", "module table", "$readmem"].map(|pattern| verilog.matches(pattern).count()),
        [2, 2, 2, 1]
    );
}

#[test]
fn preserves_forced_name_through_inlining() {
    let force = build_annotation(
        "~|Top/left:Middle/leaf:Leaf",
        "chisel3.util.experimental.ForceNameAnnotation",
        json!({"name": "chosen"}),
    );
    assert_verilog_contains(HIERARCHY, &[force, build_inline("~|Middle")], &["Leaf chosen", "Leaf right_leaf"]);
}

#[test]
fn applies_attribute_prefix_and_convention_annotations() {
    let attribute = |target, text| build_annotation(target, "firrtl.AttributeAnnotation", json!({"description": text}));
    let prefix = build_annotation("~|Leaf>table", "chisel3.ModulePrefixAnnotation", json!({"prefix": "Core_"}));
    let load = build_annotation(
        "Top.Leaf.table",
        "firrtl.annotations.LoadMemoryAnnotation",
        json!({"fileName": "a.hex", "hexOrBinary": "h"}),
    );
    let patterns = ["(* whole *)", "(* mark_debug = \"true\" *)", "module Core_table_16x4", "bind Core_table_16x4"];
    assert_verilog_contains(
        HIERARCHY,
        &[attribute("~|Leaf", "whole"), attribute("~|Leaf>state", "mark_debug = \"true\""), prefix, load],
        &patterns,
    );

    let convention = build_annotation("~|Leaf", "circt.ConventionAnnotation", json!({"convention": "scalarized"}));
    assert_contains(
        &TestDirectory::with_circuit(HIERARCHY)
            .run_annotated(json!([convention]), "--preserve-aggregate=all")
            .expect_success(),
        &[".io_a", "!struct"],
    );
}

#[test]
fn writes_and_lists_black_box_sources() {
    let directory = TestDirectory::with_circuit(HIERARCHY);
    directory.write_file("lib/rtl/Box.v", "module Box(input [3:0] in);\nendmodule\n");
    let copied = build_annotation("Top.Box", "BlackBoxPathAnno", json!({"path": "rtl/Box.v"}));
    let header = build_annotation("Top.Box", "BlackBoxInlineAnno", json!({"name": "box.vh", "text": "`define É 1"}));
    let target_directory = json!({"class": "firrtl.transforms.BlackBoxTargetDirAnno", "targetDir": "boxes"});
    let annotations = json!([copied, header, header, target_directory]);
    directory.run_annotated(annotations.clone(), "").expect_failure("names `rtl/Box.v`, which cannot be read");
    directory.run_annotated(annotations, "--blackbox-path=lib --split-verilog -o gen").expect_success();
    assert_eq!(directory.read_file("gen/boxes/Box.v"), directory.read_file("lib/rtl/Box.v"));
    assert_eq!(directory.read_file("gen/boxes/box.vh").trim_end(), "`define É 1");
    assert_eq!(directory.read_file("gen/firrtl_black_box_resource_files.f"), "boxes/Box.v\n");
    assert_contains(&directory.read_file("gen/filelist.f"), &["boxes/Box.v\n", "Top.sv\n", "!box.vh"]);
}

#[test]
fn writes_modules_to_annotated_directories() {
    let directory = TestDirectory::with_circuit(HIERARCHY);
    let bench = json!({"class": "sifive.enterprise.firrtl.TestBenchDirAnnotation", "dirname": "bench"});
    let dut = build_marker("~|Leaf", "sifive.enterprise.firrtl.MarkDUTAnnotation");
    let output_directory = build_annotation("~|Leaf", "circt.OutputDirAnnotation", json!({"dirname": "rtl"}));
    directory.run_annotated(json!([bench, dut]), "--split-verilog -o a").expect_success();
    assert_contains(
        &directory.read_file("a/filelist.f"),
        &["bench/Top.sv", "bench/Middle.sv", "Leaf.sv", "!/Leaf", "!/table"],
    );
    directory.run_annotated(json!([output_directory, dut]), "--split-verilog -o b").expect_success();
    assert_contains(&directory.read_file("b/filelist.f"), &["rtl/Leaf.sv", "rtl/table_16x4.sv", "!/Middle"]);
}

#[test]
fn rejects_unknown_and_classless_annotations_by_default() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let annotations = || json!([{"class": "my.Own"}, {"class": "my.Own"}, {"note": 1}]);
    let errors = directory
        .run_annotated(annotations(), "")
        .expect_failure("top.json:3:15: error[annotation]: unknown annotation class `my.Own`");
    assert_contains(&errors, &["has no `class`"]);
    let flags = "--disable-annotation-unknown --disable-annotation-classless";
    directory.run_annotated(annotations(), flags).expect_success();
    let warned = directory.run_annotated(annotations(), &format!("{flags} --warn-on-unprocessed-annotations"));
    assert_eq!((warned.status, warned.stderr.matches("warning[").count()), (Some(0), 1));
}

#[test]
fn reports_invalid_annotations() {
    let directory = TestDirectory::with_circuit(HIERARCHY);
    let build_dont_touch = |target| build_marker(target, "DontTouchAnnotation");
    let source = |name, text| build_annotation("~|Box", "BlackBoxInlineAnno", json!({"name": name, "text": text}));
    let wire =
        |target, end| build_annotation(target, &format!("firrtl.passes.wiring.{end}Annotation"), json!({"pin": "p"}));
    for (annotations, message) in [
        (json!([build_dont_touch("~Other|Leaf>state")]), "the circuit is called `Top`"),
        (json!([build_dont_touch("~|Leef>state")]), "did you mean `Leaf`?"),
        (json!([build_dont_touch("~|Leaf>stale")]), "did you mean `state`?"),
        (json!([build_dont_touch("~|Leaf>spare.y[2]")]), "`spare.y` has 2 elements"),
        (json!([build_dont_touch("~|Leaf>state.é")]), "`state` is not a bundle"),
        (json!([build_dont_touch("~|Top/left:Leaf>state")]), "`left` is an instance of `Middle`"),
        (json!([build_dont_touch("~|Leaf")]), "expects a declaration as its target"),
        (json!([build_inline("~|Leaf>state")]), "expects a module as its target"),
        (json!([build_marker("~|Leaf", "DedupGroupAnnotation")]), "expects a string in the field `group`"),
        (json!([source("../up.v", "")]), "not a file inside its directory"),
        (json!([source("/up.v", "")]), "not a file inside its directory"),
        (json!([source("a.v", "one"), source("a.v", "other")]), "other text"),
        (json!([wire("~|Leaf>spare.x", "Sink")]), "no `SourceAnnotation` has that pin"),
        (json!([wire("~|Leaf>state", "Source"), wire("~|Top>out", "Sink")]), "exactly one instance"),
        (json!([{"class": "sifive.enterprise.firrtl.InjectDUTHierarchyAnnotation"}]), "does not implement"),
        (json!({"class": "a"}), "must be in a JSON array"),
        (json!([1]), "must be a JSON object"),
    ] {
        directory.run_annotated(annotations, "--disable-annotation-unknown").expect_failure(message);
    }
    for (text, message) in [
        (&b"[{\"class\""[..], "unexpected end of JSON input"),
        (b"", "no text"),
        (b"[\n{,}]", "top.json:2:2"),
        (b"\xff\xfe[\0", "not UTF-8"),
    ] {
        directory.write_file("top.json", text);
        directory.run_command("firtool top.fir --annotation-file top.json").expect_failure(message);
    }
}
