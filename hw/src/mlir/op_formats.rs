//! The assembly formats of the operations that are not in the [`Node`](crate::Node) table.

use fircone_base::define_op_formats;

/// The macros that exported statements refer to.
pub const GUARD_MACROS: [&str; 4] = ["SYNTHESIS", "PRINTF_COND_", "STOP_COND_", "ASSERT_VERBOSE_COND_"];

/// Returns Verilog that defines `guard`, such as `STOP_COND_`, as the user's `STOP_COND` if that is defined, and
/// otherwise as 1.
pub fn format_guard_definition(guard: &str) -> String {
    let user_macro = guard.trim_end_matches('_');
    format!("`ifdef {user_macro}\n`define {guard} (`{user_macro})\n`else\n`define {guard} 1\n`endif")
}

/// A Verilog package that caches one file descriptor per file name.
pub const FILE_PACKAGE: &str = "package fircone_files;
  int known [string];
  function automatic int open(string name);
    if (known.exists(name) == 0) known[name] = $fopen(name, \"w\");
    return known[name];
  endfunction
endpackage";

/// Expands to the syntax of an `sv.ifdef` that excludes each `$line` from synthesis, and runs it in `$process` if `%0`
/// is set.
macro_rules! simulation_only_syntax {
    ($process:expr, $($line:expr),*) => {
        concat!("@SYNTHESIS { } else { ", $process, " { sv.if %0 {", $("\n  ", $line,)* "\n} } } {}")
    };
}

macro_rules! clocked_syntax {
    ($($line:expr),*) => { simulation_only_syntax!("sv.always posedge %1", $($line),*) };
}

macro_rules! guard_macro_syntax {
    ($value:literal, $name:literal) => {
        concat!($value, " = sv.macro.ref.expr @", $name, "() : () -> i1")
    };
}

macro_rules! open_file_syntax {
    () => {
        "%a = sv.sformatf #0|(%*) : !*|
  %b = sv.verbatim.expr.se \"fircone_files::open({{0}})\"(%a) : (!hw.string) -> i32"
    };
}

macro_rules! stderr_syntax {
    () => {
        "%b = hw.constant 0x80000002 : i32"
    };
}

define_op_formats! {
    /// An operation at the top level of a design.
    pub enum CoreTopLevelOp {
        Module "hw.module" "|#0| #1";
        External "hw.module.extern" "|#0| #1";
        Macro "sv.macro.decl" "#0";
        Verbatim "sv.verbatim" "#0";
        Path "hw.hierpath" "private #0 #1";
        Function "sim.func.dpi" "private #0";
    }
}

define_op_formats! {
    /// An operation in a module body. In a statement, `%0` is the enable and `%1` is the clock, if there is one.
    pub enum CoreBodyOp {
        Constant "hw.constant" "#0 {} : !=";
        Wire "hw.wire" "%0| sym #0|| name #1| {} : !=";
        Net "sv.wire" "|name #1| {} : !=";
        Unconnected "sv.wire" "{fircone.unconnected = true} : !=";
        Register "%a = seq.to_clock" "%1\n%= = seq.firreg %0 clock %a| sym #0|| reset #1 %*| {} : !=";
        ArrayGet "%a = hw.array_create" "%* : !=\n%= = hw.array_get %a[%0] {} : #0, !0";
        // CIRCT requires both operands of a shift to have the same width. The `fircone.fitting` attribute distinguishes
        // the constant that resizes the amount from a constant node.
        NarrowShift "%a = hw.constant" "0 : #1 {fircone.fitting}\n%b = comb.concat %a, %1 : #1, !1\n%= = #0 |bin| %0, %b {} : !=";
        WideShift "%a = hw.constant" "#1 : !1 {fircone.fitting}
%b = comb.icmp |bin| ult %1, %a : !1
%c = comb.mux |bin| %b, %1, %a : !1
%d = comb.extract %c from 0 : (!1) -> !=
%= = #0 |bin| %0, %d {} : !=";

        // A bitcast marks the position at which a result of an instance, memory or intrinsic becomes a node.
        Bitcast "hw.bitcast" "%0 {} : (!0) -> !=";
        Instance "hw.instance" "#0| sym #1| #2";
        Probe "%a = sv.xmr.ref" "#0| #1| {fircone.probe = #2} : !=\n%= = sv.read_inout %a {} : !=";
        Memory "seq.firmem" "|name #1| #2, #3, #4, port_order {} : !=";
        ReadPort "%a = seq.to_clock" "%3\n%= = seq.firmem.read_port %0[%1], clock %a enable %2 : !0";
        WritePort "%a = seq.to_clock" "%3\nseq.firmem.write_port %0[%1] = %4, clock %a enable %2 mask %5 : !0, !5";
        ReadWritePort "%a = seq.to_clock"
            "%3\n%= = seq.firmem.read_write_port %0[%1] = %4 if %6, clock %a enable %2 mask %5 : !0, !5";
        ClockGate "%a = seq.to_clock" "%0\n%b = seq.clock_gate %a, %1, %2\n%= = seq.from_clock %b {}";
        ClockDivider "%a = seq.to_clock" "%0\n%b = seq.clock_div %a by 1\n%= = seq.from_clock %b {}";
        HasBeenReset "verif.has_been_reset" "%0, #0 %1 {}";
        PlusargTest "sim.plusargs.test" "#0 {}";
        PlusargValue "%a, %b = sim.plusargs.value" "#0 : #1\n%= = comb.concat %a, %b {} : i1, #1";
        View "sv.verbatim" "\"\"|(%*) : !*| {}";
        Array "%a = sv.unpacked_array_create" "%* : (!*) -> #0\n%= = sv.unpacked_open_array_cast %a : (#0) -> !=";
        Call "sim.func.dpi.call" "#0(%*) enable %0 {} : (!*) -> (|#1|)";
        ClockedCall "%a = seq.to_clock" "%1\n|%= = |sim.func.dpi.call #0(%*) clock %a enable %0 {} : (!*) -> (|#1|)";

        Signed "sv.system" "\"signed\"(%0) : (!0) -> !=";
        Time "sv.system.time" ": i64";
        Print "sv.ifdef"
            clocked_syntax!(guard_macro_syntax!("%a", "PRINTF_COND_"), stderr_syntax!(), "sv.if %a { sv.fwrite %b, #0|(%*) : !*| }");
        PrintToFile "sv.ifdef" clocked_syntax!(open_file_syntax!(), "sv.fwrite %b, #1|(%*) : !*|");
        Flush "sv.ifdef" clocked_syntax!(stderr_syntax!(), "sv.fflush fd %b");
        FlushFile "sv.ifdef" clocked_syntax!(open_file_syntax!(), "sv.fflush fd %b");
        Stop "sv.ifdef" clocked_syntax!(guard_macro_syntax!("%a", "STOP_COND_"), "sv.if %a { #0 1 }");
        Fatal "sv.ifdef" clocked_syntax!(
            guard_macro_syntax!("%a", "ASSERT_VERBOSE_COND_"),
            guard_macro_syntax!("%b", "STOP_COND_"),
            "sv.if %2 { } else { sv.if %a { sv.error.procedural #0|(%*) : !*| } sv.if %b { sv.fatal.procedural 1 } }"
        );
        Assertion "sv.always" "posedge %1 { sv.if %0 { #1 %2, immediate| message #0||(%*) : !*| } } {}";
        UnclockedAssertion "sv.alwayscomb" "{ sv.if %0 { #1 %1, immediate| message #0||(%*) : !*| } } {}";
        AssertProperty "verif.assert" "%1 if %0 {} : !1";
        AssumeProperty "verif.assume" "%1 if %0 {} : !1";
        CoverProperty "verif.cover" "%1 if %0 {} : !1";
        Reference "sv.xmr.ref" "#0| #1| {fircone.target = \"%0\"} : !=";
        Force "sv.ifdef" clocked_syntax!("sv.force %2, %3 : !3");
        Release "sv.ifdef" clocked_syntax!("sv.release %2 : !2");
        InitialForce "sv.ifdef" simulation_only_syntax!("sv.initial", "sv.force %1, %2 : !2");
        InitialRelease "sv.ifdef" simulation_only_syntax!("sv.initial", "sv.release %1 : !1");
        Attach "sv.ifdef" "@SYNTHESIS { } else { sv.alias %* {fircone.enable = \"%0\"} : !* } {}";
        Output "hw.output" "%*| : !*|";
    }
}
