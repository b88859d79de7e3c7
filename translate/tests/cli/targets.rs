//! Annotation targets keep their identity through flattening, deduplication, inlining, IR text and custom passes.

use fircone::{Compilation, Input, Options, hw};
use serde_json::{Value, json};

use crate::support::{TestDirectory, assert_contains};

/// A circuit whose names collide after scalarization and inlining. Each signal has a distinct width.
const COLLIDING_NAMES: &str = "FIRRTL version 4.0.0
circuit Top :
  extmodule Box :
  module Leaf :
    input clock : Clock
    output out : UInt<1>
    output copy : UInt<1>
    wire w : UInt<2>
    connect w, UInt(0)
    reg r : { b : { c : UInt<3> }, b_c : UInt<4> }, clock
    connect out, UInt(1)
    connect copy, not(out)
  module Middle :
    input clock : Clock
    inst leaf of Leaf
    inst box of Box
    connect leaf.clock, clock
  public module Top :
    input clock : Clock
    input a : { b : { c : UInt<5> }, b_c : UInt<6> }
    wire a_b_c : UInt<7>
    wire left_leaf_w : UInt<8>
    connect a_b_c, UInt(0)
    connect left_leaf_w, UInt(0)
    inst left_box of Box
    inst left of Middle
    inst right of Middle
    connect left.clock, clock
    connect right.clock, clock
";

fn build_trace(target: &str) -> Value {
    json!({"class": "chisel3.experimental.Trace$TraceAnnotation", "target": target, "chiselTarget": target})
}

fn build_inline(target: &str) -> Value {
    json!({"class": "firrtl.passes.InlineAnnotation", "target": target})
}

fn build_forced_name(target: &str, name: &str) -> Value {
    json!({"class": "chisel3.util.experimental.ForceNameAnnotation", "target": target, "name": name})
}

fn build_dont_touch(target: &str) -> Value {
    json!({"class": "firrtl.transforms.DontTouchAnnotation", "target": target})
}

/// Returns the targets in the trace file, which ends the single-file `output`.
fn parse_traced_targets(output: &str) -> Vec<String> {
    let (_, text) = output.rsplit_once("----- 8< -----").unwrap();
    let annotations: Vec<Value> = serde_json::from_str(text).unwrap();
    annotations.iter().map(|annotation| annotation["target"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn traces_correct_declaration_among_colliding_names() {
    let traced_widths = [
        ("~|Top/left:Middle/leaf:Leaf>w", 2),
        ("~|Top/left:Middle/leaf:Leaf>r.b.c", 3),
        ("~|Top/left:Middle/leaf:Leaf>r.b_c", 4),
        ("~|Top>a.b.c", 5),
        ("~|Top>a.b_c", 6),
        ("~|Top>a_b_c", 7),
        ("~|Top>left_leaf_w", 8),
    ];
    for inlined in [&[][..], &["~|Leaf"], &["~|Middle"], &["~|Leaf", "~|Middle"], &["~|Top/left:Middle"]] {
        let traces = traced_widths.iter().map(|(target, _)| build_trace(target));
        let annotations = traces.chain(inlined.iter().copied().map(build_inline)).collect();
        let output = TestDirectory::with_circuit(COLLIDING_NAMES).run_annotated(annotations, "").expect_success();
        let tokens: Vec<&str> = output.split([' ', '\n', ',', ';']).filter(|token| !token.is_empty()).collect();
        let targets = parse_traced_targets(&output);
        assert_eq!(targets.len(), traced_widths.len());
        for (target, (_, width)) in targets.iter().zip(traced_widths) {
            let declaration = [&*format!("[{}:0]", width - 1), target.split_once('>').unwrap().1];
            assert!(tokens.windows(2).any(|pair| pair == declaration), "expected {declaration:?} in {output}");
        }
    }
}

#[test]
fn applies_module_relative_target_to_every_copy() {
    let annotations = json!([
        build_trace("~|Middle>leaf.out"),
        build_forced_name("~|Middle>box", "chosen"),
        build_inline("~|Top/left:Middle/leaf:Leaf"),
        build_inline("~|Top/left:Middle"),
    ]);
    let output = TestDirectory::with_circuit(COLLIDING_NAMES).run_annotated(annotations, "").expect_success();
    assert_eq!(parse_traced_targets(&output), ["~Top|Middle/leaf:Leaf>out", "~Top|Top>left_leaf_out"]);
    assert_eq!(output.matches("Box chosen (").count(), 2, "{output}");
}

#[test]
fn applies_forced_name_to_targeted_instance() {
    let circuit = COLLIDING_NAMES
        .replace("  module Leaf :", "  extmodule Other :\n  module Leaf :")
        .replace("left_box of Box", "left_box of Other");
    let directory = TestDirectory::with_circuit(&circuit);
    let annotations = json!([build_forced_name("~|Top>left_box", "chosen"), build_inline("~|Middle")]);
    assert_contains(&directory.run_annotated(annotations, "").expect_success(), &["Other chosen (", "Box left_box ("]);
    let annotations = json!([build_forced_name("~|Top>right", "left")]);
    assert_contains(&directory.run_annotated(annotations, "").expect_success(), &["Middle left_0 (", "Middle left ("]);
}

#[test]
fn traces_instance_choice_to_emitted_cases() {
    let circuit = "FIRRTL version 4.0.0
circuit Top :
  option Platform :
    FPGA
  module Generic :
    output out : UInt<1>
    node inner = UInt<1>(0)
    connect out, inner
  module Special :
    output out : UInt<1>
    node inner = UInt<1>(1)
    connect out, inner
  public module Top :
    instchoice unit of Generic, Platform :
      FPGA => Special
";
    let directory = TestDirectory::with_circuit(circuit);
    let annotations = json!([build_trace("~|Top>unit.out")]);
    let inner_trace = json!([build_trace("~|Top/unit:Generic>inner")]);
    for (flags, instance) in [("", "unit_FPGA"), ("--select-instance-choice=Platform=FPGA", "unit")] {
        let output = directory.run_annotated(annotations.clone(), flags).expect_success();
        assert_contains(&output, &[&format!("Special {instance} (")]);
        assert_eq!(parse_traced_targets(&output), [format!("~Top|Top/{instance}:Special>out")]);

        directory.run_annotated(inner_trace.clone(), flags).expect_failure("cannot trace `~|Top/unit:Generic>inner`");
        let default_as_case = TestDirectory::with_circuit(&circuit.replace("=> Special", "=> Generic"));
        let output = default_as_case.run_annotated(inner_trace.clone(), flags).expect_success();
        assert_eq!(parse_traced_targets(&output), [format!("~Top|Top/{instance}:Generic>inner")]);
    }
}

#[test]
fn rejects_illegal_or_conflicting_forced_name() {
    let directory = TestDirectory::with_circuit(COLLIDING_NAMES);
    for name in ["clock", "a_b_c", "wire", "two words", ""] {
        let annotations = json!([build_forced_name("~|Top>left_box", name)]);
        directory.run_annotated(annotations, "").expect_failure(&format!("cannot force the name `{name}`"));
    }
    let box_name = build_forced_name("~|Middle>box", "chosen");
    for conflicting in [build_forced_name("~|Middle>box", "other"), build_inline("~|Middle")] {
        directory.run_annotated(json!([box_name, conflicting]), "").expect_failure("cannot force the name `chosen`");
    }
}

#[test]
fn traces_or_rejects_memory_port() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input address : UInt<2>
    output out : UInt<8>
    mem m :
      data-type => UInt<8>
      depth => 4
      read-latency => 0
      write-latency => 1
      reader => r
    invalidate m.r
    cmem c : UInt<8>[4]
    read mport unused = c[address], clock
    read mport reader = c[address], clock
    write mport writer = c[address], clock
    connect writer, address
    connect out, xor(m.r.data, reader)
",
    );
    let run_trace = |reference: &str| directory.run_annotated(json!([build_trace(&format!("~|Top>{reference}"))]), "");
    assert_eq!(parse_traced_targets(&run_trace("m").expect_success()), ["~Top|Top>m_ext"]);
    assert_eq!(parse_traced_targets(&run_trace("reader").expect_success()), ["~Top|Top>reader"]);
    for reference in ["m.r", "m.r.data"] {
        run_trace(reference).expect_failure(&format!("cannot trace `~|Top>{reference}`"));
    }
    for reference in ["unused", "writer"] {
        run_trace(reference).expect_failure(&format!("cannot trace the `mport` `{reference}`"));
    }
}

#[test]
fn preserves_output_requests_in_hw_ir() {
    let directory =
        TestDirectory::with_circuit(&COLLIDING_NAMES.replace("    inst box", "    smem m : UInt<4>[4]\n    inst box"));
    let annotations = json!([
        build_trace("~|Top>a"),
        build_trace("~|Top/left:Middle"),
        build_trace("~|Middle>m"),
        build_trace("~|Leaf>r"),
        build_trace("~|Leaf>out"),
        build_forced_name("~|Top>right", "chosen"),
        {"class": "firrtl.transforms.BlackBoxInlineAnno", "target": "~|Box", "name": "Box.v", "text": "// box"},
        {"class": "sifive.enterprise.firrtl.MarkDUTAnnotation", "target": "~|Middle"},
        {"class": "sifive.enterprise.firrtl.MetadataDirAnnotation", "dirname": "about"},
        {"class": "sifive.enterprise.firrtl.ModuleHierarchyAnnotation", "filename": "dut.json"},
        {"class": "sifive.enterprise.firrtl.TestHarnessHierarchyAnnotation", "filename": "all.json"},
    ]);
    let flags = "--export-module-hierarchy --repl-seq-mem --repl-seq-mem-file=mems.conf";
    let expected = directory.run_annotated(annotations.clone(), flags).expect_success();
    assert_contains(&expected, &["\"Box.v\"", "about/seq_mems.json", "dut.json", "all.json", "Top.anno.json"]);
    assert_eq!(parse_traced_targets(&expected).len(), 7);
    let text = directory.run_annotated(annotations, &format!("{flags} --ir-hw")).expect_success();
    directory.write_file("top.mlir", &text);
    assert_eq!(directory.run_command(&format!("firtool top.mlir {flags}")).expect_success(), expected);
    assert_eq!(directory.run_command("circt-translate --emit-hw top.mlir").expect_success(), text);

    directory.write_file("top.mlir", text.replace("fircone.dut = \"Middle\"", "fircone.dut = \"Absent\""));
    directory.run_command("firtool top.mlir").expect_failure("no module `Absent`");
}

#[test]
fn preserves_targets_through_custom_pass() {
    let annotations = json!([build_trace("~|Top/left:Middle/leaf:Leaf>w")]);
    let source = COLLIDING_NAMES.replace("circuit Top :", &format!("circuit Top :%[{annotations}]"));
    let input = Input::text("top.fir", &source);
    let options = Options::default();
    let mut compilation = Compilation::new(&input, &options);
    let mut design = compilation.design().unwrap();
    for module in design.modules.values_mut().filter(|module| module.external.is_none()) {
        module.name.push('2');
        for origin in
            module.origins.iter_mut().chain(module.instances.values_mut().map(|instance| &mut instance.origin))
        {
            origin.name = module.texts.add_string(&module.texts[origin.name].to_uppercase());
        }
        hw::opt::simplify(module, &hw::opt::Options::default());
    }
    let verilog = compilation.verilog(&design).unwrap();
    assert_eq!(parse_traced_targets(&verilog), ["~Top|Top2/LEFT:Middle2/LEAF:Leaf2>W"]);
}

#[test]
fn blocks_constant_propagation_through_preserved_signal() {
    let circuit = "FIRRTL version 4.0.0
circuit Top :
  option Platform :
    FPGA
  module Sink :
    input in : UInt<8>
  module Default :
    output out : UInt<8>
    connect out, UInt(0)
  module Special :
    output out : UInt<8>
    connect out, UInt(1)
  module Child :
    input clock : Clock
    input in : UInt<8>
    output copy : UInt<8>
    output out : UInt<8>
    connect out, UInt(1)
    wire w : UInt<8>
    connect w, UInt(1)
    node n = UInt<8>(1)
    regreset r : UInt<8>, clock, UInt<1>(1), UInt(1)
    inst sink of Sink
    connect sink.in, UInt(1)
    instchoice choice of Default, Platform :
      FPGA => Special
    cmem rom : UInt<8>[2]
    read mport word = rom[UInt(0)], clock
    mem m :
      data-type => UInt<8>
      depth => 256
      read-latency => 0
      write-latency => 1
      reader => read
    invalidate m
    connect m.read.addr, UInt(1)
    connect copy, not(SIGNAL)
  public module Top :
    input clock : Clock
    output copy : UInt<8>
    inst child of Child
    connect child.clock, clock
    connect child.in, UInt(1)
    connect copy, child.copy
";
    let flags = "--select-instance-choice=Platform=FPGA";
    for signal in ["in", "out", "w", "n", "r", "sink.in", "choice.out", "word", "m.read.addr"] {
        let directory = TestDirectory::with_circuit(&circuit.replace("SIGNAL", signal));
        assert_contains(&directory.run_annotated(json!([]), flags).expect_success(), &["assign copy = 8'hF"]);
        let target = format!("~|Child>{signal}");
        let name = signal.replace('.', "_");
        let output = directory.run_annotated(json!([build_dont_touch(&target)]), flags).expect_success();
        assert_contains(&output, &[&format!("assign copy = ~{name};")]);
        let output = directory
            .run_annotated(json!([build_dont_touch(&target), build_inline("~|Child")]), flags)
            .expect_success();
        assert_contains(&output, &[&format!("~child_{name};")]);
        // A port of a memory cannot be traced.
        if !target.contains(">m.") {
            assert_contains(
                &directory.run_annotated(json!([build_trace(&target)]), flags).expect_success(),
                &["!8'hF"],
            );
        }
    }
}
