//! The domain check of `--domain-mode`.

use crate::support::{TestDirectory, assert_contains};

const CROSSING: &str = "illegal domain crossing";

/// A private module whose ports have no associations.
const BUFFER: &str = "module Child :;  input i : UInt<1>;  output o : UInt<1>;  connect o, i";

/// A private module whose ports are associated with its domain input.
const ASSOCIATED_BUFFER: &str = "module Child :;  input D : Domain of Clk;  input i : UInt<1> domains [D];  \
    output o : UInt<1> domains [D];  connect o, i";

/// Creates a circuit with `declarations`, and with further `ports` and a `body` in its top module. `;` separates lines.
///
/// The top module has `clock`, `a` and `x` in the domain `A`, and `b` and `y` in the domain `B`.
fn create_circuit(declarations: &str, ports: &str, body: &str) -> TestDirectory {
    TestDirectory::with_circuit(&format!(
        "FIRRTL version 7.0.0
circuit Top :
  domain Clk :
  {}
  public module Top :
    input clock : Clock domains [A]
    input A : Domain of Clk
    input B : Domain of Clk
    input a : UInt<1> domains [A]
    input b : UInt<1> domains [B]
    output x : UInt<1> domains [A]
    output y : UInt<1> domains [B]
    {}
    invalidate x
    invalidate y
    {}
",
        declarations.replace(';', "\n  "),
        ports.replace(';', "\n    "),
        body.replace(';', "\n    ")
    ))
}

/// Asserts the result of `check`, `infer` and `infer-all`: the `expected` error, or success if that is empty.
#[track_caller]
fn assert_results(directory: &TestDirectory, expected: [&str; 3]) {
    for (mode, error) in ["check", "infer", "infer-all"].into_iter().zip(expected) {
        let output = directory.run_command(&format!("firtool top.fir --domain-mode={mode}"));
        let is_expected = output.status == Some(i32::from(!error.is_empty())) && output.stderr.contains(error);
        assert!(
            is_expected,
            "{mode}: expected `{error}`, found:\n{}\n{}",
            output.stderr,
            directory.read_file("top.fir")
        );
    }
}

#[test]
fn accepts_bodies_without_crossing() {
    let bodies = [
        "connect x, not(a);connect y, b",
        "connect x, b;connect x, a",
        "connect x, b;when a :;  connect x, a;else :;  connect x, not(a)",
        "when b :;  connect x, a",
        "connect x, UInt<1>(0);when b :;  connect x, UInt<1>(0)",
        "when b :;  reg r : UInt<1>, clock;  connect r, a",
        "node n = not(UInt<1>(1));connect x, n;connect y, n",
        "wire w : UInt<1>[2];connect w[0], a;connect w[1], b;connect x, w[0];connect y, w[1]",
        "wire w : UInt<1>[2];invalidate w;connect w[a], not(a);connect x, w[a]",
        "connect x, unsafe_domain_cast(b, A)",
    ];
    for body in bodies {
        assert_results(&create_circuit("", "", body), [""; 3]);
    }
}

#[test]
fn rejects_crossings() {
    let bodies = [
        "connect x, b",
        "node n = and(a, b)",
        "connect x, not(a);when b :;  connect x, a",
        "when b :;  printf(clock, a, \"text\")",
        "wire w : UInt<1>;connect w, UInt<1>(1);connect x, w;connect y, w",
        "wire w : UInt<1> domains [B];connect w, a",
        "wire w : UInt<1>[2];connect w[0], a;connect w[1], b;connect x, w[a]",
        "wire w : UInt<1>[2];connect w[0], a;connect w[1], a;connect w[b], not(a)",
        "wire u : {flip f : UInt<1>};wire v : {flip f : UInt<1>};connect u, v;connect u.f, b;connect x, v.f",
        "reg r : UInt<1>, clock;when b :;  connect r, a",
        "regreset r : UInt<1>, clock, b, UInt<1>(0)",
        "cmem m : UInt<1>[2];read mport r = m[a], clock;connect y, r",
        "cmem m : UInt<1>[2];write mport w = m[a], clock;when b :;  connect w, a",
        "wire p : Probe<UInt<1>>;define p = probe(b);connect x, read(p)",
        "connect x, unsafe_domain_cast(b)",
        "domain N of Clk;connect x, unsafe_domain_cast(a, N)",
    ];
    for body in bodies {
        assert_results(&create_circuit("", "", body), [CROSSING; 3]);
    }
}

#[test]
fn shows_both_ends_of_crossing() {
    let directory = create_circuit(BUFFER, "", "inst child of Child;connect child.i, b;connect x, child.o");
    let errors = directory.run_command("firtool top.fir --domain-mode=infer").expect_failure("between `x` and `b`");
    assert_contains(&errors, &["│ connect x, child.o", "│ output x :", "│ input b :"]);
    assert_contains(&errors, &["`x` is in domain `A` of kind `Clk`", "`b` is in domain `B`"]);
}

#[test]
fn infers_port_associations_as_mode_allows() {
    let missing = "missing `Clk` association";
    let body = "inst c of Child;connect c.i, a;connect x, c.o;inst d of Child;connect d.i, b;connect y, d.o";
    assert_results(&create_circuit(BUFFER, "", body), [missing, "", ""]);
    assert_results(&create_circuit("", "output z : UInt<1>", "connect z, a"), [missing, missing, ""]);
    assert_results(&create_circuit("extmodule Child :;  input i : UInt<1>", "", ""), [missing; 3]);
    let ports = "output O : Domain of Clk;output z : UInt<1>";
    assert_results(&create_circuit("", ports, "domain_define O = A;connect z, a"), [missing, missing, "ambiguous"]);
    let source = "module Child :;  output o : UInt<1>;  domain N of Clk;  connect o, unsafe_domain_cast(UInt(0), N)";
    assert_results(&create_circuit(source, "", "inst c of Child;connect x, c.o"), [missing, CROSSING, CROSSING]);
}

#[test]
fn checks_domain_ports() {
    let undriven = "undriven domain port";
    let instantiate =
        |define: &str| create_circuit(ASSOCIATED_BUFFER, "", &format!("inst c of Child;connect c.i, a;{define}"));
    assert_results(&instantiate("domain_define c.D = A"), [""; 3]);
    assert_results(&instantiate("domain_define c.D = B"), [CROSSING; 3]);
    assert_results(&instantiate("domain_define c.D = A;domain_define c.D = A"), ["defined twice"; 3]);
    assert_results(&instantiate(""), [undriven, "", ""]);
    assert_results(&create_circuit("", "output O : Domain of Clk", ""), [undriven; 3]);
    let ports = "output O : Domain of Clk;output z : UInt<1> domains [O]";
    assert_results(&create_circuit("", ports, "connect z, a"), [undriven, "", ""]);
    assert_results(&create_circuit("", "input z : UInt<1> domains [A, B]", ""), ["duplicate `Clk` association"; 3]);
    assert_results(&create_circuit("", "input z : UInt<1> domains [Q]", ""), ["unknown domain `Q`"; 3]);
}

#[test]
fn checks_each_kind_separately() {
    let directory =
        create_circuit("domain Power :", "input P : Domain of Power", "connect x, unsafe_domain_cast(b, P)");
    directory.run_command("firtool top.fir --domain-mode=infer-all").expect_failure(CROSSING);
    for flags in ["--domain-mode=infer-all --skip-domain=Clk", "--domain-mode=strip", "--domain-mode=disable", ""] {
        assert_contains(
            &directory.run_command(&format!("firtool top.fir {flags}")).expect_success(),
            &["assign x = b;"],
        );
    }
}

#[test]
fn preserves_associations_in_textual_ir() {
    let external = "extmodule Child :;  input i : UInt<1> domains [D];  input D : Domain of Clk";
    for (domain, error) in [("B", ""), ("A", CROSSING)] {
        let body = format!(
            "inst c of Child;domain_define c.D = B;connect c.i, unsafe_domain_cast(a, B);\
             wire w : UInt<1> domains [{domain}];connect w, b"
        );
        let directory = create_circuit(external, "", &body);
        for flag in ["--parse-fir", "--emit-fir"] {
            let text = directory.run_command(&format!("circt-translate {flag} top.fir")).expect_success();
            assert_results(&TestDirectory::with_circuit(&text), [error; 3]);
        }
    }
}
