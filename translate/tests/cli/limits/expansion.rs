//! A small input that expands exponentially is rejected, unless the requested output is small.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

const PORTS: &str = "    input clock : Clock\n    input a : UInt<4>\n    output y : UInt<4>\n";
const MEMORY: &str = "    smem ram : UInt<4>[16]\n    write mport w = ram[a], clock\n    connect w, x\n    read mport r = ram[x], clock\n    connect y, r\n";
const REGISTER: &str = "    reg r : UInt<4>, clock\n    connect r, not(x)\n    connect y, r\n";
const SPLIT_MEMORIES: &str = "--repl-seq-mem --repl-seq-mem-file=memories.conf --split-verilog -o out";

/// Returns the text of `format_item` for each index below `count`.
fn repeat_indexed(count: usize, format_item: impl Fn(usize) -> String) -> String {
    (0..count).map(format_item).collect()
}

/// Creates a circuit with `declarations` and a top module that ends in `body`.
fn create_circuit(declarations: &str, body: &str) -> TestDirectory {
    let top = format!("  public module Top :\n{PORTS}    connect y, a\n{body}");
    TestDirectory::with_circuit(&format!("FIRRTL version 4.0.0\ncircuit Top :\n{declarations}{top}"))
}

/// Returns statements that pass `a` through one instance of `M{level}` for each of `names`, to the node `x`.
fn instantiate_level(level: usize, names: &[&str]) -> String {
    let mut statements = String::new();
    let mut input = "not(a)".to_owned();
    for name in names {
        statements +=
            &format!("    inst {name} of M{level}\n    connect {name}.clock, clock\n    connect {name}.a, {input}\n");
        input = format!("{name}.y");
    }
    statements + &format!("    node x = {input}\n    connect y, x\n")
}

/// Creates a hierarchy of `depth` levels with the instances `names` in each. The bodies read `x` and drive `y`.
fn create_hierarchy(depth: usize, names: &[&str], leaf_body: &str, top_body: &str) -> TestDirectory {
    let levels =
        repeat_indexed(depth, |level| format!("  module M{}:\n{PORTS}{}", level + 1, instantiate_level(level, names)));
    let modules = format!("  module M0 :\n{PORTS}    node x = not(a)\n{leaf_body}{levels}");
    create_circuit(&modules, &(instantiate_level(depth, &["root"]) + top_body))
}

fn build_flatten_annotation(module: &str) -> serde_json::Value {
    json!([{"class": "firrtl.transforms.FlattenAnnotation", "target": format!("~Top|{module}")}])
}

#[test]
fn rejects_exponential_inlining() {
    let directory = create_hierarchy(70, &["p", "q"], REGISTER, "");
    let message = "would copy more than 67108864 operations";
    directory.run_annotated(build_flatten_annotation("Top"), "").expect_failure(message);
    directory
        .run_annotated(build_flatten_annotation("M40"), "")
        .expect_failure("error[limit]: inlining into module `M40`");
    let build_inline_annotation =
        |level| json!({"class": "firrtl.passes.InlineAnnotation", "target": format!("~Top|M{level}")});
    directory.run_annotated((0..=70).map(build_inline_annotation).collect(), "").expect_failure(message);
    assert_contains(
        &directory.run_annotated(build_flatten_annotation("M2"), "").expect_success(),
        &["q_q_r", "!module M1("],
    );
}

#[test]
fn rejects_inlining_that_exceeds_name_size_limit() {
    let leaf_body = format!("{REGISTER}    reg {} : UInt<4>, clock\n", "r".repeat(100_000));
    let leaf_body = leaf_body + &format!("    connect {0}, r\n    connect y, {0}\n", "r".repeat(100_000));
    let directory = create_hierarchy(16, &["p", "q"], &leaf_body, "");
    directory.run_annotated(build_flatten_annotation("Top"), "").expect_failure("more than 2147483648 bytes of names");
}

#[test]
fn bounds_length_of_inlined_names() {
    let directory = create_hierarchy(1000, &["child"], REGISTER, "");
    let verilog = directory.run_annotated(build_flatten_annotation("Top"), "").expect_success();
    assert_contains(&verilog, &["root_child_child_", "!module M"]);
    assert!(verilog.split_whitespace().all(|token| token.len() < 600), "{verilog}");
}

#[test]
fn rejects_exponential_metadata_before_any_output() {
    let directory = create_hierarchy(70, &["p", "q"], MEMORY, "");
    let message = "error[limit]: a metadata file would list more than 16777216 instances";
    let annotation =
        json!([{"class": "sifive.enterprise.firrtl.TestHarnessHierarchyAnnotation", "filename": "h.json"}]);
    directory.run_annotated(annotation, "--export-module-hierarchy").expect_failure(message);
    directory.run_command(&format!("firtool top.fir {SPLIT_MEMORIES}")).expect_failure(message);
    assert!(!directory.get_path("out").exists());
}

#[test]
fn skips_subtrees_without_memories_in_memory_list() {
    let directory = create_hierarchy(70, &["p", "q"], REGISTER, MEMORY);
    directory.run_command(&format!("firtool top.fir {SPLIT_MEMORIES}")).expect_success();
    assert_eq!(directory.read_json("out/metadata/seq_mems.json")[0]["hierarchy"], json!(["Top.ram.ram_ext"]));
}

#[test]
fn rejects_exponential_type_aliases() {
    for [open, close] in [["{", "}"], ["{|", "|}"]] {
        let compile_aliases = |depth: usize| {
            let aliases = repeat_indexed(depth, |level| {
                format!("  type T{} = {open}a : T{level}, b : T{level}{close}\n", level + 1)
            });
            let body = format!("    wire w : T{depth}\n    invalidate w\n");
            create_circuit(&format!("  type T0 = {{}}\n{aliases}"), &body).run_command("firtool top.fir")
        };
        assert_contains(&compile_aliases(21).expect_success(), &["module Top("]);
        compile_aliases(22).expect_failure("error[limit]: this type expands to more than 4194304 fields and variants");
    }
}

#[test]
fn compiles_huge_vectors_of_empty_bundles() {
    let lengths = "[16777216]".repeat(3);
    let wires = format!("    wire v : {{}}{lengths}\n    wire w : {{ x : {{}} }}{lengths}\n");
    let directory =
        TestDirectory::with_circuit(&format!("circuit Top :\n  module Top :\n{wires}    v <- w\n    w is invalid\n"));
    for flag in ["--emit-verilog", "--parse-fir", "--emit-fir"] {
        assert_contains(&directory.run_command(&format!("circt-translate top.fir {flag}")).expect_success(), &["Top"]);
    }
}

#[test]
fn rejects_exponential_and_deep_class_types_only_in_mlir() {
    for (depth, names) in [(40, &["p", "q"][..]), (300, &["p"])] {
        let classes = repeat_indexed(depth, |level| {
            let ports = repeat_indexed(names.len(), |index| format!("    input {} : Inst<C{level}>\n", names[index]));
            format!("  class C{} :\n{ports}", level + 1)
        });
        let directory = create_circuit(&format!("  class C0 :\n{classes}"), "");
        directory
            .run_command("circt-translate top.fir --parse-fir")
            .expect_failure("error[limit]: in MLIR, the type of class");
        assert_contains(&directory.run_command("firtool top.fir").expect_success(), &["module Top("]);
    }
}

#[test]
fn prints_long_enumeration_once_in_mlir() {
    let variants = repeat_indexed(100, |index| format!("v{index}, "));
    let arms = repeat_indexed(100, |index| format!("      v{index} :\n        connect y, UInt<4>({})\n", index % 16));
    let body = format!("    wire e : E\n    connect e, E(v21)\n    match e :\n{arms}");
    let directory = create_circuit(&format!("  type E = {{|{}|}}\n", variants.trim_end_matches(", ")), &body);
    let mlir = directory.run_command("circt-translate top.fir --parse-fir").expect_success();
    assert_eq!(mlir.matches("enum<").count(), 1);
    directory.write_file("top.mlir", mlir);
    assert_contains(&directory.run_command("firtool top.mlir").expect_success(), &["assign y = 4'h5;"]);
}

#[test]
fn prints_full_path_only_for_reader_of_forwarded_probe() {
    let ports = "    input a : UInt<4>\n    output p : Probe<UInt<4>>\n";
    let levels = repeat_indexed(50, |level| {
        format!("  module M{} :\n{ports}    inst i of M{level}\n    connect i.a, a\n    define p = i.p\n", level + 1)
    });
    let modules = format!("  module M0 :\n{ports}    node n = not(a)\n    define p = probe(n)\n{levels}");
    let directory = create_circuit(&modules, "    inst i of M50\n    connect i.a, a\n    connect y, read(i.p)\n");
    let mlir = directory.run_command("circt-translate top.fir --emit-hw").expect_success();
    let paths = mlir.lines().filter(|line| line.contains("hw.hierpath"));
    let long_path_lengths: Vec<usize> =
        paths.map(|path| path.matches("::").count()).filter(|&length| length > 1).collect();
    assert_eq!(long_path_lengths, [52]);
    directory.write_file("top.mlir", mlir);
    assert_eq!(
        directory.run_command("firtool top.mlir").expect_success(),
        directory.run_command("firtool top.fir").expect_success()
    );
}

#[test]
fn exports_deeply_nested_indices_and_properties() {
    let depth = 20_000;
    let index = format!("{}a{}", "v[".repeat(depth), "]".repeat(depth));
    let sum = format!("{}Integer(1){}", "integer_add(Integer(1), ".repeat(depth), ")".repeat(depth));
    let body = format!(
        "    reg v : UInt<4>[2], clock\n    connect v[a], a\n    connect y, {index}\n    wire p : Integer\n    propassign p, {sum}\n"
    );
    let directory = create_circuit("", &body);
    directory.run_command("circt-translate top.fir --emit-fir -o exported.fir").expect_success();
    assert_eq!(
        directory.run_command("firtool exported.fir").expect_success(),
        directory.run_command("firtool top.fir").expect_success()
    );
}
