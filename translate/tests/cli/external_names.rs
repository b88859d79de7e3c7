//! Names that other Verilog, C code or a build script refers to. A conflict is an error unless one name is private.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

/// Returns a directory with a circuit of `declarations` and a public module `Top` with `body`. `|` separates lines.
fn create_circuit(declarations: &str, body: &str) -> TestDirectory {
    let declarations = declarations.replace('|', "\n  ");
    let body = body.replace('|', "\n    ");
    TestDirectory::with_circuit(&format!(
        "FIRRTL version 7.0.0\ncircuit Top :\n  {declarations}\n  public module Top :\n    {body}\n"
    ))
}

/// Returns a circuit that instantiates the external modules `X` and `Y`, both with the defname `Box`.
fn create_external_pair(x_body: &str, y_body: &str) -> TestDirectory {
    let declare = |name: &str, body: &str| format!("extmodule {name} :|  {}|  defname = Box", body.replace('|', "|  "));
    let declarations = format!("{}|{}", declare("X", x_body), declare("Y", y_body));
    create_circuit(&declarations, "inst x of X|inst y of Y|invalidate x|invalidate y")
}

/// Asserts that `top.fir` fails with `message`, both directly and as HW IR text.
#[track_caller]
fn assert_rejected(directory: &TestDirectory, flags: &str, message: &str) {
    directory.run_command(&format!("firtool top.fir {flags}")).expect_failure(message);
    directory.run_command("firtool top.fir --ir-hw -o top.mlir").expect_success();
    directory.run_command(&format!("firtool top.mlir {flags}")).expect_failure(message);
    assert!(!directory.get_path("out").exists());
}

#[test]
fn rejects_port_mismatch_between_modules_with_same_defname() {
    let conflicts = [
        ("input a : UInt<1>", "input b : UInt<1>", "has the port"),
        ("input a : UInt<1>", "input a : UInt<1>|output b : UInt<1>", "only external module `Y` has the port `b`"),
        ("input a : UInt<1>", "input a : UInt<2>", "port `a` has the widths 2 and 1"),
        ("input a : UInt<1>", "input a : UInt<0>", "port `a` has the widths 0 and 1"),
        ("input a : {b : UInt<1>}", "input a : {flip b : UInt<1>}", "port `a_b` has different directions"),
        ("input a : UInt<1>|parameter W = 1", "input b : UInt<1>|parameter W = 2", "has the port"),
    ];
    for (x_body, y_body, message) in conflicts {
        create_external_pair(x_body, y_body).run_command("firtool top.fir").expect_failure(message);
    }
}

#[test]
fn accepts_different_port_widths_for_parameterized_modules() {
    let x_body = "input a : UInt<0>|input b : UInt<4>|parameter W = 0";
    for y_body in ["input a : UInt<8>|input b : UInt<0>|parameter W = 8", "input a : UInt<8>|input b : UInt<2>"] {
        let verilog = create_external_pair(x_body, y_body).run_command("firtool top.fir").expect_success();
        assert_contains(&verilog, &["Box #(\n .W(0)\n ) x (\n .b(4'h0)\n", ".a(8'h0)"]);
    }
}

#[test]
fn rejects_defname_conflicts_in_hw_ir() {
    let directory = create_external_pair("input a : UInt<1>", "input a : UInt<1>");
    let text = directory.run_command("firtool top.fir --ir-hw --no-dedup").expect_success();
    directory.write_file("public.mlir", text.replacen("\"Box\"", "\"Top\"", 1));
    directory.run_command("firtool public.mlir").expect_failure("are both the Verilog module `Top`");
    directory.write_file("space.mlir", text.replace("\"Box\"", "\"B x\""));
    directory.run_command("firtool space.mlir").expect_failure("name \"B x\" is not a legal Verilog identifier");
    let modules = "hw.module.extern private @X(in %a: i1) attributes {verilogName = \"Box\"}
        hw.module.extern private @Y(in %a: i2) attributes {verilogName = \"Box\"}";
    directory.write_file("width.mlir", modules.replace(" private", ""));
    directory.run_command("firtool width.mlir").expect_failure("port `a` has the widths 2 and 1");
}

#[test]
fn resolves_defname_conflict_only_for_private_module() {
    let external = "extmodule X :|  defname = Other";
    let body = "input clock : Clock|inst x of X|inst other of Other|connect other.clock, clock";
    let other = "module Other :|  input clock : Clock|  stop(clock, UInt<1>(1), 0)";
    let verilog = create_circuit(&format!("{external}|{other}"), body).run_command("firtool top.fir").expect_success();
    assert_contains(&verilog, &["Other x (", "module Other_0(", "Other_0 other ("]);
    let output = create_circuit(&format!("{external}|public {other}"), body).run_command("firtool top.fir");
    output.expect_failure("top.fir:5:3: error[duplicate-name]");
}

#[test]
fn preserves_public_module_names() {
    let directory = create_circuit("public module table :|public module table_0 :|public module ref_table_0 :", "skip");
    let verilog = directory.run_command("firtool top.fir").expect_success();
    assert_contains(&verilog, &["module table_1();\nendmodule\n\nmodule table_0();", "module ref_table_0();"]);
}

#[test]
fn escapes_external_ports_and_parameters() {
    let ports = "input `0in` : UInt<1>|  input reg : UInt<1>|  input reg_0 : UInt<1>|  input a : {b : UInt<1>}|  input a_b : UInt<1>";
    let external = format!("extmodule X :|  {ports}|  defname = table|  parameter type = 7");
    let verilog = create_circuit(&external, "inst x of X|invalidate x").run_command("firtool top.fir").expect_success();
    assert_contains(
        &verilog,
        &["\\table #(\n .\\type (7)\n ) x", ".\\0in (", ".\\reg (", ".reg_0(", ".a_b(", ".a_b_0("],
    );
}

#[test]
fn rejects_clock_gate_name_conflict() {
    let body =
        "input c : Clock|input e : UInt<1>|output o : Clock|connect o, intrinsic(circt_clock_gate : Clock, c, e)";
    assert_rejected(&create_circuit("", body), "--ckg-name=Top", "the clock gate cell and public module `Top`");
    let body = format!("{body}|inst x of EICG_wrapper|invalidate x");
    let external = "extmodule EICG_wrapper :|  input in : Clock|  output out : Clock";
    assert_rejected(&create_circuit(external, &body), "", "only the clock gate cell has the port `en`");
    create_circuit(&format!("{external}|  input en : UInt<1>"), &body).run_command("firtool top.fir").expect_success();
}

#[test]
fn rejects_conflicting_dpi_signatures() {
    let create_calls = |first: &str, second: &str| {
        let call = |operand| {
            format!("intrinsic(circt_dpi_call<functionName = \"f\", isClocked = 1>, c, UInt<1>(1), {operand})")
        };
        let ports = "input c : Clock|input a : UInt<8>[2]|input b : UInt<8>[3]";
        let other = format!("public module Other :|  {}|  {}", ports.replace('|', "|  "), call(first));
        create_circuit(&other, &format!("{ports}|{}", call(second)))
    };
    assert_rejected(&create_calls("a[0]", "cat(a[0], a[1])"), "", "`(i8)` in module `Other`, and `(i16)`");
    assert_rejected(&create_calls("a[0]", "a"), "", "`(i8[])`");
    assert_rejected(&create_calls("a[0]", "a[0], a[1]"), "", "`(i8, i8)`");
    assert_contains(
        &create_calls("a", "b").run_command("firtool top.fir").expect_success(),
        &["function void f(input byte in_0[])"],
    );
}

#[test]
fn rejects_duplicate_probe_macros() {
    let body = "input i : {a : UInt<2>}|output p : Probe<{a : UInt<2>}>|define p = probe(i)";
    let in_one_module = body.replace("|define", "|output p_a : Probe<UInt<2>>|define p_a = probe(i.a)|define");
    assert_rejected(&create_circuit("", &in_one_module), "", "both have the macro `ref_Top_p_a`");
    let other = "public module Top_p :|  input i : UInt<2>|  output a : Probe<UInt<2>>|  define a = probe(i)";
    assert_rejected(&create_circuit(other, body), "", "both have the macro `ref_Top_p_a`");
    let external = "extmodule Top_p :|  output a : Probe<UInt<2>>";
    assert_rejected(&create_circuit(external, &format!("{body}|inst x of Top_p")), "", "macro `ref_Top_p_a`");
}

#[test]
fn rejects_duplicate_layer_and_case_macros() {
    let stop = "stop(c, UInt<1>(1), 0)";
    let body = format!("input c : Clock|layerblock A :|  layerblock B :|    {stop}|layerblock A$B :|  {stop}");
    let layers = "layer A, inline :|  layer B, inline :|layer A$B, inline :";
    assert_rejected(&create_circuit(layers, &body), "", "both have the macro `layer$A$B`");
    let options = "option A :|  B$C|option A$B :|  C|extmodule X :";
    let body = "instchoice x of X, A :|  B$C => X|instchoice y of X, A$B :|  C => X";
    assert_rejected(&create_circuit(options, body), "", "both have the macro `targets$A$B$C`");
}

#[test]
fn rejects_public_file_names_that_differ_only_in_case() {
    const SPLIT: &str = "--split-verilog -o out";
    assert_rejected(&create_circuit("public module TOP :", "skip"), SPLIT, "`TOP.sv` and `Top.sv`");
    create_circuit("public module TOP :", "skip").run_command("firtool top.fir").expect_success();
    assert_rejected(&create_circuit("layer A, bind :|layer a, bind :", "skip"), SPLIT, "`layers-Top-a.sv`");
    let probe = "input i : UInt<1>|output p : Probe<UInt<1>>|define p = probe(i)";
    assert_rejected(&create_circuit("public module ref_Top :", probe), SPLIT, "written to `ref_Top.sv`");
    let black_box =
        |name| json!({"class": "firrtl.transforms.BlackBoxInlineAnno", "target": "~Top|X", "name": name, "text": name});
    for names in [["x.v", "X.v"], ["x.v", "./x.v"], ["x.v", "top.sv"], ["x.v", "FileList.f"]] {
        let output = create_circuit("extmodule X :", "inst x of X").run_annotated(json!(names.map(black_box)), SPLIT);
        output.expect_failure("error[output-clash]");
    }
}

#[test]
fn renames_private_modules_on_file_name_conflict() {
    let declare = |name: &str| format!("module {name} :|  input c : Clock|  printf(c, UInt<1>(1), \"{name}\")|");
    let names = ["TOP", "Queue", "queue", "Source"];
    let instances = names.map(|name| format!("|inst i{name} of {name}|connect i{name}.c, c")).concat();
    let declarations = names.map(declare).concat() + "extmodule X :";
    let directory = create_circuit(&declarations, &format!("input c : Clock|inst x of X{instances}"));
    let black_box =
        json!({"class": "firrtl.transforms.BlackBoxInlineAnno", "target": "~Top|X", "name": "source.sv", "text": ""});
    directory.run_annotated(json!([black_box]), "--split-verilog -o out").expect_success();
    assert_eq!(
        directory.read_file("out/filelist.f"),
        "TOP_0.sv\nQueue.sv\nqueue_0.sv\nSource_0.sv\nTop.sv\nsource.sv\n"
    );
}

#[test]
fn avoids_include_guards_of_external_modules() {
    let declarations = "layer A, bind :|  layer B, bind :|layer B, bind :|extmodule Top_A knownlayer B :";
    let directory = create_circuit(declarations, "inst x of Top_A");
    directory.run_command("firtool top.fir --split-verilog -o out").expect_success();
    assert_contains(
        &directory.read_file("out/layers-Top-B.sv"),
        &["`ifndef layers_Top_A_B\n `include \"layers-Top_A-B.sv\""],
    );
    assert_contains(&directory.read_file("out/layers-Top-A-B.sv"), &["`define layers_Top_A_B_0\n"]);

    let declarations = "layer A, bind :|  layer B, bind :|layer A_B, bind :|extmodule X knownlayer A.B, A_B :";
    let directory = create_circuit(declarations, "inst x of X");
    directory.run_command("firtool top.fir --split-verilog -o out").expect_success();
    assert_contains(&directory.read_file("out/layers-Top-A_B.sv"), &["`include \"layers-X-A_B.sv\"", "!layers_X_A_B"]);
}

#[test]
fn rejects_nested_bind_at_any_depth() {
    let modules = "module Leaf :|  input c : Clock|  layerblock B :|    stop(c, UInt<1>(1), 0)
  module Middle :|  input c : Clock|  inst leaf of Leaf|  connect leaf.c, c";
    let body = "input c : Clock|layerblock A :|  inst middle of Middle|  connect middle.c, c";
    let create = |outer, inner| create_circuit(&format!("layer A, {outer} :|layer B, {inner} :|{modules}"), body);
    assert_rejected(&create("bind", "bind"), "", "contains the bound layer `B` of module `Leaf`");
    assert_contains(&create("inline", "bind").run_command("firtool top.fir").expect_success(), &["bind Leaf"]);
    assert_contains(
        &create("bind", "inline").run_command("firtool top.fir").expect_success(),
        &["bind Top", "!bind Leaf"],
    );
    assert_contains(
        &create("bind", "bind").run_command("firtool top.fir --enable-layers=B").expect_success(),
        &["!bind Leaf"],
    );
}

#[test]
fn initializes_memory_inline_under_bind() {
    let rom = "layer A, bind :|module Rom :|  input c : Clock|  cmem m : UInt<8>[2]|  read mport p = m[UInt<1>(0)], c|  printf(c, UInt<1>(1), \"%d\", p)";
    let directory = create_circuit(rom, "input c : Clock|layerblock A :|  inst rom of Rom|  connect rom.c, c");
    let load =
        json!([{"class": "firrtl.annotations.LoadMemoryAnnotation", "target": "~Top|Rom>m", "fileName": "m.hex"}]);
    assert_contains(
        &directory.run_annotated(load.clone(), "").expect_success(),
        &["$readmemh(\"m.hex\", Memory)", "!bind m_2x8"],
    );
    assert_contains(&directory.run_annotated(load, "--enable-layers=A").expect_success(), &["bind m_2x8"]);
}
