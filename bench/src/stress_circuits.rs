//! Generates stress circuits: structures that commonly cause superlinear compile time or memory use.

use std::fmt::Write;

/// A generator of circuits whose size is proportional to one parameter.
pub struct StressCircuit {
    pub name: &'static str,
    /// The smaller of the two sizes that `bench cliffs` compares.
    pub base_size: usize,
    write_body: fn(&mut String, usize),
}

impl StressCircuit {
    /// Returns the flags of `firtool` that select the measured translation.
    pub fn get_flags(&self) -> &'static str {
        if self.name == DEEP_PROBE { "--ir-hw" } else { "" }
    }

    /// Returns the FIRRTL source of the circuit at `size`.
    pub fn generate_source(&self, size: usize) -> String {
        let mut source = "FIRRTL version 3.3.0\ncircuit Top :".to_owned();
        (self.write_body)(&mut source, size);
        source + "\n"
    }
}

/// Appends a newline, `$indent` spaces and the formatted arguments to `$out`.
macro_rules! write_line {
    ($out:expr, $indent:expr, $($format:tt)*) => {{
        $out.push('\n');
        $out.extend(std::iter::repeat_n(' ', $indent));
        let _infallible = write!($out, $($format)*);
    }};
}

pub const STRESS_CIRCUITS: &[StressCircuit] = &[
    StressCircuit { name: "one large module", base_size: 10_000, write_body: write_large_module },
    StressCircuit {
        name: "small modules",
        base_size: 10_000,
        write_body: |out, size| write_sibling_modules(out, size, 1),
    },
    StressCircuit { name: "deep hierarchy", base_size: 2_000, write_body: write_deep_hierarchy },
    StressCircuit {
        name: "near-duplicate modules",
        base_size: 500,
        write_body: |out, size| write_sibling_modules(out, size, 100),
    },
    StressCircuit { name: "reduction", base_size: 6_554, write_body: write_reduction },
    StressCircuit { name: "chain of nodes", base_size: 100_000, write_body: write_node_chain },
    StressCircuit { name: "else-when chain", base_size: 5_000, write_body: write_else_when_chain },
    StressCircuit { name: "registers under a deep when", base_size: 2_000, write_body: write_deep_when },
    StressCircuit { name: "dynamic vector of bundles", base_size: 2_000, write_body: write_dynamic_vector },
    StressCircuit { name: "wide bundle through levels", base_size: 500, write_body: write_wide_bundle },
    StressCircuit { name: "shared mux tree", base_size: 5_000, write_body: write_shared_muxes },
    StressCircuit {
        name: "chain of widths",
        base_size: 10_000,
        write_body: |out, size| write_width_chain(out, size, false),
    },
    StressCircuit {
        name: "cycle of widths",
        base_size: 10_000,
        write_body: |out, size| write_width_chain(out, size, true),
    },
    StressCircuit { name: "non-local annotations", base_size: 5_000, write_body: write_non_local_annotations },
    StressCircuit { name: "paths through many ports", base_size: 2_000, write_body: write_dense_port_paths },
    StressCircuit { name: "match with many variants", base_size: 4_000, write_body: write_match },
    StressCircuit { name: "ports of a mem", base_size: 2_000, write_body: write_memory_ports },
    StressCircuit { name: "mports with one address", base_size: 2_000, write_body: write_mports },
    StressCircuit { name: "wire chain beside an LTL intrinsic", base_size: 10_000, write_body: write_wire_chain },
    StressCircuit { name: "deep inline chain", base_size: 2_000, write_body: write_inline_chain },
    StressCircuit { name: DEEP_PROBE, base_size: 2_000, write_body: write_deep_probe },
    StressCircuit { name: "nested aliases of empty bundles", base_size: 4_000, write_body: write_empty_aliases },
];

const DEEP_PROBE: &str = "deep probe as HW IR";

/// Writes the header of the module `name`, with the inputs `clock`, `a` and `b` and the output `y`.
fn write_module_header(out: &mut String, name: &str) {
    write_line!(out, 2, "module {name} :");
    for port in ["input clock : Clock", "input a : UInt<32>", "input b : UInt<32>", "output y : UInt<32>"] {
        write_line!(out, 4, "{port}");
    }
}

/// Writes the instance `name` of `module_name`, and connects the expression `input` to its port `a`.
fn write_instance(out: &mut String, name: &str, module_name: &str, input: &str) {
    write_line!(out, 4, "inst {name} of {module_name}");
    write_line!(out, 4, "connect {name}.clock, clock\n    connect {name}.a, {input}\n    connect {name}.b, b");
}

/// Writes one module with a chain of `size` stages, each with a register, a wire and a `when`.
fn write_large_module(out: &mut String, size: usize) {
    write_module_header(out, "Top");
    write_line!(out, 4, "node n0 = a");
    for i in 1..=size {
        write_line!(out, 4, "reg r{i} : UInt<32>, clock\n    wire w{i} : UInt<32>");
        write_line!(out, 4, "connect w{i}, tail(add(n{}, r{i}), 1)\n    when eq(b, UInt({i})) :", i - 1);
        write_line!(out, 6, "connect r{i}, w{i}\n      connect w{i}, a\n    node n{i} = xor(w{i}, b)");
    }
    write_line!(out, 4, "connect y, n{size}");
}

/// Writes `size` modules of `node_count` nodes that differ only in their last constant, and chains their instances.
fn write_sibling_modules(out: &mut String, size: usize, node_count: usize) {
    for i in 0..size {
        write_module_header(out, &format!("M{i}"));
        write_line!(out, 4, "node n0 = a");
        for j in 1..=node_count {
            write_line!(out, 4, "node n{j} = xor(tail(add(n{}, b), 1), a)", j - 1);
        }
        write_line!(out, 4, "connect y, xor(n{node_count}, UInt({i}))");
    }
    write_module_header(out, "Top");
    for i in 0..size {
        let input = if i == 0 { "a".into() } else { format!("m{}.y", i - 1) };
        write_instance(out, &format!("m{i}"), &format!("M{i}"), &input);
    }
    write_line!(out, 4, "connect y, m{}.y", size - 1);
}

/// Writes an instance hierarchy of depth `size`.
fn write_deep_hierarchy(out: &mut String, size: usize) {
    write_module_header(out, "M0");
    write_line!(out, 4, "connect y, xor(a, b)");
    for i in 1..=size {
        write_module_header(out, &if i == size { "Top".into() } else { format!("M{i}") });
        write_instance(out, "inner", &format!("M{}", i - 1), "add(a, b)");
        write_line!(out, 4, "connect y, xor(inner.y, a)");
    }
}

/// Writes an `or` chain and a `cat` chain over `size` one-bit inputs.
fn write_reduction(out: &mut String, size: usize) {
    write_line!(
        out,
        2,
        "module Top :\n    input v : UInt<1>[{size}]\n    output any : UInt<1>\n    output all : UInt<{size}>"
    );
    write_line!(out, 4, "node o0 = v[0]\n    node c0 = v[0]");
    for i in 1..size {
        write_line!(out, 4, "node o{i} = or(o{0}, v[{i}])\n    node c{i} = cat(v[{i}], c{0})", i - 1);
    }
    write_line!(out, 4, "connect any, o{0}\n    connect all, c{0}", size - 1);
}

/// Writes a dependency chain of `size` temporary nodes.
fn write_node_chain(out: &mut String, size: usize) {
    write_module_header(out, "Top");
    write_line!(out, 4, "node _n0 = a");
    for i in 1..=size {
        if i % 2 == 0 {
            write_line!(out, 4, "node _n{i} = xor(_n{}, a)", i - 1);
        } else {
            write_line!(out, 4, "node _n{i} = tail(add(_n{}, b), 1)", i - 1);
        }
    }
    write_line!(out, 4, "connect y, _n{size}");
}

/// Writes an `else when` chain of `size` branches that all connect the same register and output.
fn write_else_when_chain(out: &mut String, size: usize) {
    write_module_header(out, "Top");
    write_line!(out, 4, "reg r : UInt<32>, clock\n    connect y, r");
    for i in 0..size {
        write_line!(out, 4, "{}when eq(a, UInt({i})) :", if i == 0 { "" } else { "else " });
        write_line!(out, 6, "connect r, xor(b, UInt({i}))\n      connect y, UInt({})", 3 * i);
    }
}

/// Writes `size` nested `when` blocks that each connect a different register. `else when` avoids deep indentation.
fn write_deep_when(out: &mut String, size: usize) {
    write_line!(out, 2, "module Top :\n    input clock : Clock\n    input c : UInt<1>[{size}]\n    input a : UInt<8>");
    write_line!(out, 4, "output y : UInt<8>[{size}]\n    reg r : UInt<8>[{size}], clock\n    connect y, r");
    for i in 0..size {
        write_line!(out, 4, "{}when c[{i}] :\n      connect r[{i}], a", if i == 0 { "" } else { "else " });
    }
}

/// Writes dynamically indexed reads and writes of a register vector of `size` bundles.
fn write_dynamic_vector(out: &mut String, size: usize) {
    write_module_header(out, "Top");
    write_line!(out, 4, "reg v : {{ tag : UInt<32>, data : UInt<32>[4] }}[{size}], clock");
    write_line!(out, 4, "connect v[a], v[b]\n    connect v[b].tag, a\n    connect v[b].data[bits(a, 1, 0)], b");
    write_line!(out, 4, "connect y, xor(v[a].tag, v[a].data[bits(b, 1, 0)])");
}

/// Writes a hierarchy that passes a bundle of `size` fields through 50 levels of instances.
fn write_wide_bundle(out: &mut String, size: usize) {
    let fields: Vec<String> = (0..size).map(|i| format!("{}f{i} : UInt<8>", ["", "flip "][i % 2])).collect();
    write_line!(out, 2, "type Wide = {{ {} }}", fields.join(", "));
    for level in 0..=50 {
        write_line!(
            out,
            2,
            "module {} :\n    input up : Wide\n    output down : Wide",
            if level == 50 { "Top".into() } else { format!("M{level}") }
        );
        match level {
            0 => write_line!(out, 4, "connect down, up"),
            _ => write_line!(
                out,
                4,
                "inst inner of M{}\n    connect inner.up, up\n    connect down, inner.down",
                level - 1
            ),
        }
    }
}

/// Writes a chain of `size` muxes whose result is the next value of `size` registers.
fn write_shared_muxes(out: &mut String, size: usize) {
    write_line!(
        out,
        2,
        "module Top :\n    input clock : Clock\n    input c : UInt<1>[{size}]\n    input a : UInt<8>[{size}]"
    );
    write_line!(
        out,
        4,
        "output y : UInt<8>[{size}]\n    reg r : UInt<8>[{size}], clock\n    connect y, r\n    node _m0 = a[0]"
    );
    for i in 1..size {
        write_line!(out, 4, "node _m{i} = mux(c[{i}], a[{i}], _m{})", i - 1);
    }
    for i in 0..size {
        write_line!(out, 4, "when c[{i}] :\n      connect r[{i}], _m{}", size - 1);
    }
}

/// Writes `size` registers of uninferred width, each driven by the next, so that widths propagate backward.
///
/// If `is_cycle` is set, the last register also depends on the first.
fn write_width_chain(out: &mut String, size: usize, is_cycle: bool) {
    write_module_header(out, "Top");
    for i in 0..size {
        write_line!(out, 4, "reg r{i} : UInt, clock");
    }
    for i in 1..size {
        write_line!(out, 4, "connect r{}, tail(add(r{i}, UInt(1)), 1)", i - 1);
    }
    write_line!(out, 4, "connect r{}, {}\n    connect y, r0", size - 1, if is_cycle { "xor(a, r0)" } else { "a" });
}

/// Writes `size` non-local annotations that target one register through different instance paths.
fn write_non_local_annotations(out: &mut String, size: usize) {
    out.push_str("%[[");
    for i in 0..size {
        let target = format!("~Top|Top/m{i}:Middle/leaf:Leaf>r");
        let separator = if i + 1 < size { "," } else { "]]" };
        write_line!(out, 0, r#"{{"class": "firrtl.transforms.DontTouchAnnotation", "target": "{target}"}}{separator}"#);
    }
    write_module_header(out, "Leaf");
    write_line!(out, 4, "reg r : UInt<32>, clock\n    connect r, a\n    connect y, xor(r, b)");
    write_module_header(out, "Middle");
    write_instance(out, "leaf", "Leaf", "a");
    write_line!(out, 4, "connect y, leaf.y");
    write_module_header(out, "Top");
    for i in 0..size {
        write_instance(out, &format!("m{i}"), "Middle", "a");
    }
    write_line!(out, 4, "connect y, m0.y");
}

/// Writes a hierarchy of six modules, in each of which all `size` outputs depend combinationally on all `size` inputs.
fn write_dense_port_paths(out: &mut String, size: usize) {
    for level in 0..=5 {
        write_line!(out, 2, "module {} :", if level == 5 { "Top".into() } else { format!("M{level}") });
        write_line!(out, 4, "input a : UInt<4>[{size}]\n    output y : UInt<4>[{size}]");
        match level {
            0 => write_line!(out, 4, "node v = a"),
            _ => write_line!(out, 4, "inst inner of M{}\n    connect inner.a, a\n    node v = inner.y", level - 1),
        }
        write_line!(out, 4, "node _s0 = v[0]");
        for i in 1..size {
            write_line!(out, 4, "node _s{i} = xor(_s{}, v[{i}])", i - 1);
        }
        for i in 0..size {
            write_line!(out, 4, "connect y[{i}], and(_s{}, v[{i}])", size - 1);
        }
    }
}

/// Writes a `match` on an enumeration with `variant_count` variants.
fn write_match(out: &mut String, variant_count: usize) {
    let variants: Vec<String> = (0..variant_count).map(|index| format!("v{index}")).collect();
    write_module_header(out, "Top");
    write_line!(out, 4, "input e : {{|{}|}}\n    match e :", variants.join(", "));
    for (index, variant) in variants.iter().enumerate() {
        write_line!(out, 6, "{variant} :\n        connect y, xor(a, UInt({index}))");
    }
}

/// Writes a `mem` with `port_count` read-write ports, each of which writes the previous port's read data.
fn write_memory_ports(out: &mut String, port_count: usize) {
    write_module_header(out, "Top");
    write_line!(out, 4, "mem m :\n      data-type => UInt<32>\n      depth => 16");
    write_line!(out, 6, "read-latency => 1\n      write-latency => 1");
    for index in 0..port_count {
        write_line!(out, 6, "readwriter => p{index}");
    }
    let mut data = "a".to_owned();
    for index in 0..port_count {
        let port = format!("m.p{index}");
        write_line!(out, 4, "connect {port}.clk, clock\n    connect {port}.en, UInt(1)\n    connect {port}.addr, b");
        write_line!(out, 4, "connect {port}.wmode, eq(a, UInt({index}))\n    connect {port}.wmask, UInt(1)");
        write_line!(out, 4, "connect {port}.wdata, {data}");
        data = format!("{port}.rdata");
    }
    write_line!(out, 4, "connect y, {data}");
}

/// Writes `port_count` read `mport`s that share an address wire. Each connect to that wire enables every read port.
fn write_mports(out: &mut String, port_count: usize) {
    write_module_header(out, "Top");
    write_line!(out, 4, "smem m : UInt<32>[16]\n    write mport w = m[a], clock\n    connect w, b");
    write_line!(out, 4, "wire address : UInt<4>\n    invalidate address\n    connect y, a");
    for index in 0..port_count {
        write_line!(out, 4, "read mport r{index} = m[address], clock\n    when eq(a, UInt({index})) :");
        write_line!(out, 6, "connect address, b\n      connect y, r{index}");
    }
}

/// Writes a chain of `wire_count` wires that drives an LTL intrinsic.
fn write_wire_chain(out: &mut String, wire_count: usize) {
    write_line!(out, 2, "intmodule Delay :\n    input in : UInt<1>\n    output out : UInt<1>");
    write_line!(out, 4, "intrinsic = circt_ltl_delay\n    parameter delay = 1\n    parameter length = 0");
    write_line!(out, 2, "intmodule Assert :\n    input property : UInt<1>\n    intrinsic = circt_verif_assert");
    write_module_header(out, "Top");
    write_line!(out, 4, "node w0 = orr(a)");
    for index in 1..=wire_count {
        write_line!(out, 4, "wire w{index} : UInt<1>\n    connect w{index}, w{}", index - 1);
    }
    write_line!(out, 4, "inst delay of Delay\n    connect delay.in, w{wire_count}");
    write_line!(out, 4, "inst check of Assert\n    connect check.property, delay.out\n    connect y, a");
}

/// Writes an instance hierarchy of `depth` levels with an annotation that flattens it.
fn write_inline_chain(out: &mut String, depth: usize) {
    out.push_str(r#"%[[{"class": "firrtl.transforms.FlattenAnnotation", "target": "~Top|Top"}]]"#);
    write_deep_hierarchy(out, depth);
}

/// Writes a probe that is forwarded through `depth` levels of instances.
fn write_deep_probe(out: &mut String, depth: usize) {
    for level in 0..=depth {
        write_line!(out, 2, "module M{level} :\n    input a : UInt<32>\n    output p : Probe<UInt<32>>");
        match level.checked_sub(1) {
            None => write_line!(out, 4, "node n = not(a)\n    define p = probe(n)"),
            Some(child) => {
                write_line!(out, 4, "inst inner of M{child}\n    connect inner.a, a\n    define p = inner.p")
            }
        }
    }
    write_module_header(out, "Top");
    write_line!(out, 4, "inst inner of M{depth}\n    connect inner.a, a\n    connect y, read(inner.p)");
}

/// Writes `wire_count` wires of an alias type that expands to about `wire_count` empty bundles.
fn write_empty_aliases(out: &mut String, wire_count: usize) {
    let depth = wire_count.ilog2();
    write_line!(out, 2, "type T0 = {{}}");
    for level in 0..depth {
        write_line!(out, 2, "type T{} = {{ a : T{level}, b : T{level} }}", level + 1);
    }
    write_module_header(out, "Top");
    write_line!(out, 4, "connect y, a");
    for index in 0..wire_count {
        write_line!(out, 4, "wire w{index} : T{depth}\n    invalidate w{index}");
    }
}
