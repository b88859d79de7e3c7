//! Tests of `--dpi-library`, with libraries that `cc` builds.

use std::process::Command;

use super::{build_circuit, expect_stop, run_simulation};
use crate::support::{ProcessOutput, TestDirectory, assert_contains};

/// Runs a circuit that prints the result of `call` in its second cycle, with a library built from `c_source`.
fn run_with_library(c_source: &str, call: &str) -> ProcessOutput {
    let body = format!(
        r#"wire pair : {{high : UInt<8>, low : UInt<8>}}
        connect pair.high, UInt(1)
        connect pair.low, UInt(2)
        wire bytes : UInt<8>[1]
        connect bytes[0], UInt(0)
        node result = intrinsic({call})
        printf(clock, eq(count, UInt(1)), "result %x\n", result)
        stop(clock, eq(count, UInt(1)), 0)"#
    );
    let directory = TestDirectory::with_circuit(&build_circuit("", &body));
    directory.write_file("library.c", c_source);
    let mut command = Command::new("cc");
    command.args(["-shared", "-fPIC", "-O1", "library.c", "-o", "library.so"]).current_dir(directory.get_path(""));
    assert!(command.status().unwrap().success());
    directory.run_command("fircone sim top.fir --dpi-library library.so")
}

/// Returns a clocked call of `compute` with `arguments`, whose result has `width` bits.
fn format_call(width: u32, arguments: &str) -> String {
    format!(
        r#"circt_dpi_call<functionName = "compute", isClocked = 1> : UInt<{width}>, clock, UInt<1>(1), {arguments}"#
    )
}

#[test]
#[ignore = "needs cc"]
fn small_integers_are_passed_by_value() {
    let source = "void compute(unsigned char a, char b, short c, int d, long long e, long long *out) {
        *out = a + (signed char)b + c + d + e; }";
    let call =
        format_call(64, "UInt<1>(1), UInt<8>(255), UInt<16>(65534), UInt<32>(4294967293), UInt<64>(0h100000015)");
    assert_contains(&expect_stop(run_with_library(source, &call)), &["result 0000000100000010\n"]);
}

#[test]
#[ignore = "needs cc"]
fn wide_integers_and_structs_are_passed_by_pointer() {
    let source = "void compute(const unsigned *wide, const unsigned *pair, unsigned *out) {
        out[0] = wide[2]; out[1] = *pair; out[2] = 0xffffff00 | wide[0]; }";
    let call = format_call(72, "UInt<96>(0habcd00000000000000ef), pair");
    assert_contains(&expect_stop(run_with_library(source, &call)), &["result ef000001020000abcd\n"]);
}

#[test]
#[ignore = "needs cc"]
fn unclocked_call_follows_its_input() {
    let call = r#"circt_dpi_call<functionName = "compute", isClocked = 0> : UInt<8>, UInt<1>(1), count"#;
    let output = run_with_library("void compute(int in, char *out) { *out = in + 16; }", call);
    assert_contains(&expect_stop(output), &["result 11\n"]);
}

#[test]
#[ignore = "needs cc"]
#[cfg(not(all(target_vendor = "apple", target_arch = "aarch64")))]
fn arguments_are_passed_in_order_up_to_the_limit() {
    let run_with_input_count = |input_count: u32| {
        let join = |format: fn(u32) -> String| (1..=input_count).map(format).collect::<Vec<_>>().join(", ");
        let parameters = join(|index| format!("short a{index}"));
        let sum = join(|index| format!("*out += a{index} * {index}"));
        let source = format!("void compute({parameters}, int *out) {{ *out = 0, {sum}; }}");
        run_with_library(&source, &format_call(32, &join(|index| format!("UInt<16>({index})"))))
    };
    let expected: u32 = (1..=31).map(|index| index * index).sum();
    assert_contains(&expect_stop(run_with_input_count(31)), &[&format!("result {expected:08x}\n")]);
    run_with_input_count(32).expect_failure("`compute` has 33 arguments, expected at most 32");
}

#[test]
#[ignore = "needs cc"]
fn unusable_libraries_and_signatures_are_errors() {
    run_with_library("void other(void) {}", &format_call(8, "count"))
        .expect_failure("error[missing-model]: no DPI library defines the function `compute`");
    run_with_library("void compute(void *in, char *out) {}", &format_call(8, "bytes"))
        .expect_failure("of the DPI function `compute` is an open array");
    run_with_library(
        "void svGetScope(void); void compute(int in, char *out) { svGetScope(); }",
        &format_call(8, "count"),
    )
    .expect_failure("svGetScope");
}

#[test]
fn missing_library_is_an_error() {
    run_simulation(&build_circuit("", ""), "--dpi-library absent.so")
        .expect_failure("cannot load the DPI library `absent.so`");
}
