//! The command-line syntax, and the effect of each flag.

use fircone::cli::Program;

use crate::support::{INVERTER_PAIR, ProcessOutput, TestDirectory, assert_contains};

#[test]
fn accepts_every_input_and_output_syntax() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let verilog = directory.run_command("firtool top.fir").expect_success();
    assert_contains(&verilog, &["module Top("]);
    for command_line in
        ["firtool -format=fir", "firtool - -o -", "circt-translate -emit-verilog", "firtool -j 1 -verilog"]
    {
        assert_eq!(
            ProcessOutput::from_command(&mut directory.build_command(command_line), INVERTER_PAIR).expect_success(),
            verilog,
            "{command_line}"
        );
    }
    directory.write_file("arguments", "-o 'a b.sv'\r\ntop.fir\r\n");
    let file_cases = [
        ("-o=a.sv top.fir", "a.sv"),
        ("--o b.sv -- top.fir", "b.sv"),
        ("top.fir -o x -o c.sv", "c.sv"),
        ("@arguments", "a b.sv"),
    ];
    for (arguments, file) in file_cases {
        assert_eq!(directory.run_command(&format!("firtool {arguments}")).expect_success(), "");
        assert_eq!(directory.read_file(file), verilog);
    }
}

#[test]
fn reads_long_standard_input() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let long = INVERTER_PAIR.replace("  public", &format!("{}  public", "  ; padding\n".repeat(200_000)));
    assert_eq!(
        ProcessOutput::from_command(&mut directory.build_command("firtool"), &long).expect_success(),
        directory.run_command("firtool top.fir").expect_success()
    );
}

#[test]
fn prints_version_line_that_clients_match() {
    let version = TestDirectory::with_circuit("").run_command("firtool --version").expect_success();
    assert_eq!(version, format!("Fircone {}\nCIRCT firtool-1.155.0\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn reports_usage_errors() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    directory.run_command("circt-translate top.fir").expect_failure("--emit-verilog");
    for (flags, message) in [
        ("--no-dedupe", "--no-dedup"),
        ("--verify-eac", "--verify-each"),
        ("-btor2", "does not implement `--btor2`"),
        ("-g", "does not implement `-g`"),
        ("--split-verilog", "--output"),
        ("--split-verilog -o -", "needs a directory"),
        ("--repl-seq-mem", "--repl-seq-mem-file"),
        ("-O=fast", "debug, release"),
        ("--lowering-options=noAlwaysCombo", "did you mean `noAlwaysComb`"),
        ("--disable-layers=Missing", "`Missing`"),
        ("--select-instance-choice=Board", "Option=Case"),
        ("@missing", "`missing`"),
    ] {
        directory.run_command(&format!("firtool top.fir {flags}")).expect_failure(message);
    }
}

#[test]
fn accepts_no_op_flags() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let flags =
        "-dedup --verify-each=true --mlir-timing -verbose-pass-executions --no-dedup --no-dedup=false --btor2=0";
    assert_eq!(
        directory.run_command(&format!("firtool top.fir {flags}")).expect_success(),
        directory.run_command("firtool top.fir").expect_success()
    );
}

#[test]
fn applies_flags_to_verilog() {
    let directory = TestDirectory::with_circuit(
        r#"FIRRTL version 7.0.0
circuit Top :
  layer Debug, bind :
  option Board :
    Fpga
  extmodule Plain :
  extmodule Fast :
  extmodule Gate :
    input in : Clock
    input en : UInt<1>
    output out : Clock
    defname = EICG_wrapper
  public module Top :
    input clock : Clock
    input in : UInt<4>[2]
    output out : UInt<4>
    output gated : Clock
    instchoice choice of Plain, Board :
      Fpga => Fast
    inst gate of Gate
    connect gate.in, clock
    connect gate.en, orr(in[0])
    connect gated, gate.out
    node unused = not(in[0])
    reg state : UInt<4>, clock @[Top.scala 5:7]
    cmem table : UInt<4>[16]
    infer mport port = table[in[0]], clock
    connect port, in[1]
    connect state, port
    connect out, xor(state, UInt<4>(0))
    layerblock Debug :
      assert(clock, orr(state), UInt<1>(1), "zero")
"#,
    );
    let default_patterns: &[&str] =
        &["Top.scala", "RANDOMIZE_REG_INIT", "RANDOMIZE_MEM_INIT", "bind Top", "in_0", "!unused", "targets$Board$Fpga"];
    for (flags, patterns) in [
        ("", default_patterns),
        ("-strip-debug-info", &["!Top.scala"]),
        ("--ignore-info-locators", &["!Top.scala", "!top.fir"]),
        ("--strip-fir-debug-info=false", &["Top.scala", "top.fir:20:5", "!top.fir:25:5"]),
        ("--strip-fir-debug-info=false --ignore-info-locators", &["!Top.scala", "top.fir:25:5"]),
        ("--strip-fir-debug-info=false --fuse-info-locators", &["Top.scala", "top.fir:25:5"]),
        ("--lowering-options=locationInfoStyle=wrapInAtSquareBracket", &["@[Top.scala"]),
        ("-disable-all-randomization", &["!RANDOM"]),
        ("--disable-reg-randomization", &["!ENABLE_INITIAL_REG_", "RANDOMIZE_MEM_INIT"]),
        ("--disable-mem-randomization", &["ENABLE_INITIAL_REG_", "!ENABLE_INITIAL_MEM_"]),
        ("-O=debug", &["unused"]),
        ("-O=release --preserve-values=named", &["!unused"]),
        ("--disable-opt", &["^"]),
        ("-default-layer-specialization=enable", &["assert (", "!bind Top"]),
        ("--enable-layers=Debug --verification-flavor=if-else-fatal", &["$fatal;", "!bind Top"]),
        ("--disable-layers=Debug", &["!zero"]),
        ("--preserve-aggregate=1d-vec", &["in_0"]),
        ("-preserve-aggregate=1d-vec -scalarize-public-modules=0", &["[1:0][3:0] in"]),
        ("--select-instance-choice=Board=Fpga,Other?=Case", &["Fast choice", "!Plain choice"]),
        ("--select-instance-choice Board=<default>", &["Plain choice", "!Fast choice"]),
        ("--select-default-for-unspecified-instance-choice", &["Plain choice", "!targets$"]),
        ("--ckg-name=Cell --ckg-enable=E", &["EICG_wrapper gate"]),
        ("--fixup-eicg-wrapper --ckg-name=Cell --ckg-enable=E", &["Cell gate", ".E", "!EICG_wrapper"]),
        ("--disable-output", &["!module"]),
    ] {
        assert_contains(&directory.run_command(&format!("firtool top.fir {flags}")).expect_success(), patterns);
    }
}

#[test]
fn prints_timing_to_standard_error() {
    let output = TestDirectory::with_circuit(INVERTER_PAIR).run_command("firtool top.fir --timing");
    assert_contains(&output.stderr, &["parse", "print", "total"]);
    assert_contains(&output.stdout, &["!total"]);
}

#[test]
fn lists_flags_in_shell_completions() {
    assert_contains(
        &TestDirectory::with_circuit("").run_command("circt-translate --completions bash").expect_success(),
        &["--emit-verilog"],
    );
}

#[test]
fn documents_every_flag_and_annotation() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/firtool.md")).unwrap();
    let command = Program::Firtool.build_command();
    let flags = command.get_arguments().filter_map(|flag| flag.get_long()).map(|flag| format!("`--{flag}"));
    let classes =
        fircone_firrtl::annotations::iter_class_names().map(|class| format!("{}`", class.rsplit('.').next().unwrap()));
    let missing: Vec<_> = flags.chain(classes).filter(|name| !manual.contains(name)).collect();
    assert_eq!(missing, [""; 0]);
    command.debug_assert();
}
