//! Emits a circuit as FIRRTL text.

mod annotations;

use std::fmt::{self, Display, Formatter, from_fn};

use ethnum::I256;

use super::types::EMPTY_VECTOR_FIELD_COUNT;
use super::{
    Access, Annotation, AssertSyntax, Circuit, Expr, FIRST_DATA_NAME, FIRST_MEMORY_PORT_NAME, Intrinsic, Memory,
    Module, Name, Op, Plusarg, Port, PortField, ReadUnderWrite, Root, Stmt, Type, Version, get_min_width,
};

/// Verilog keywords, and names that collide with each other's leaves, with ports or with a compiler's temporaries.
#[rustfmt::skip]
const CONFLICTING_NAMES: [&str; 24] = [
    "x", "x_a", "x_0", "logic", "_GEN", "x_b", "_GEN_0", "x_0_a", "begin", "x_1", "p5_a", "_T",
    "x_ext", "logic_0", "_x", "x_clock", "p6_0", "_RANDOM", "x_a_0", "Memory", "_GEN_1", "i", "x_x", "_T_1",
];

/// Returns the identifier of the top module's port `name`.
pub fn get_port_name(name: Name) -> impl Display {
    from_fn(move |f| match ["clock", "slow_clock", "reset", "async_reset"].get(name as usize) {
        Some(control) => f.write_str(control),
        None => write!(f, "p{name}"),
    })
}

/// Returns the identifier of the field or variant at `index`.
pub fn get_field_name(index: usize) -> char {
    char::from(b'a' + index as u8)
}

/// The name of the node that [`Annotation::FullReset`] may target.
const FULL_RESET_NODE: &str = "full_reset";

/// Variations of a circuit's text that do not change its behavior.
#[derive(Clone, Copy, Default)]
pub struct TextStyle {
    /// Selects the names of modules and declarations. The names of the top module's ports, of clock and reset ports and
    /// of memory ports are fixed, because the ABI, full reset and the priority of writes depend on them.
    pub name_seed: u32,
    pub omit_uninstantiated_modules: bool,
}

impl Circuit {
    /// Returns the FIRRTL text in the given `style`.
    pub fn format_text(&self, style: TextStyle) -> String {
        from_fn(|f| self.emit_text(f, style)).to_string()
    }

    fn emit_text(&self, f: &mut Formatter, style: TextStyle) -> fmt::Result {
        f.write_str(match self.version {
            Version::Legacy => "",
            Version::Three => "FIRRTL version 3.3.0\n",
            Version::Four => "FIRRTL version 4.0.0\n",
            Version::FourOne => "FIRRTL version 4.1.0\n",
            Version::Six => "FIRRTL version 6.0.0\n",
        })?;
        f.write_str("circuit Top :")?;
        let mut emitters = Vec::new();
        let mut annotations = Vec::new();
        for (index, module) in self.modules.iter().enumerate() {
            if module.is_uninstantiated && style.omit_uninstantiated_modules {
                continue;
            }
            let emitter = ModuleEmitter { circuit: self, module: index, name_seed: style.name_seed };
            emitter.collect_annotations(&mut annotations);
            if emitter.is_top() {
                emitter.collect_trace_annotations(&[], "~Top|Top", &mut annotations);
            }
            emitters.push(emitter);
        }
        if !annotations.is_empty() {
            write!(f, "%[[{}]]", annotations.join(",\n"))?;
        }
        f.write_str("\n")?;
        for layer in &self.layers {
            let indent = get_indentation(layer.id.get_depth());
            writeln!(
                f,
                "{indent}layer {}, {} :",
                layer.id.get_name(),
                if layer.is_inline { "inline" } else { "bind" }
            )?;
        }
        emitters.into_iter().try_for_each(|emitter| emitter.emit_module(f))
    }
}

impl Display for Circuit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.emit_text(f, TextStyle::default())
    }
}

impl Display for Plusarg {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Present => "present",
            Self::Absent => "absent",
        })
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Int { signed, inference_var: Some(_), .. } => f.write_str(get_int_keyword(*signed)),
            Self::Int { signed, width, .. } => write!(f, "{}<{width}>", get_int_keyword(*signed)),
            Self::Clock => f.write_str("Clock"),
            Self::AsyncReset => f.write_str("AsyncReset"),
            Self::Reset(_) => f.write_str("Reset"),
            Self::Vector(element, length) => write!(f, "{element}[{length}]"),
            Self::Bundle(fields) => {
                f.write_str("{")?;
                for (index, field) in fields.iter().enumerate() {
                    let flip = if field.flip { "flip " } else { "" };
                    write!(f, "{}{flip}{} : {}", comma(index), get_field_name(index), field.ty)?;
                    // Fields without leaves change no value, but they shift the compiler's field indices.
                    f.write_str(match (fields.len(), index) {
                        (1, 0) => ", nothing : {}",
                        (EMPTY_VECTOR_FIELD_COUNT, 1) => ", nothing : UInt<3>[0]",
                        _ => "",
                    })?;
                }
                f.write_str("}")
            }
            Self::Enum(payloads) => {
                f.write_str("{|")?;
                for (index, payload) in payloads.iter().enumerate() {
                    write!(f, "{}{} : {payload}", comma(index), get_field_name(index))?;
                }
                f.write_str("|}")
            }
        }
    }
}

impl Display for ReadUnderWrite {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Old => "old",
            Self::New => "new",
            Self::Undefined => "undefined",
        })
    }
}

fn get_int_keyword(signed: bool) -> &'static str {
    if signed { "SInt" } else { "UInt" }
}

fn get_indentation(depth: usize) -> &'static str {
    &"                                        "[..2 * depth]
}

#[rustfmt::skip]
fn get_mnemonic(op: Op) -> &'static str {
    use Op::*;
    match op {
        Add => "add", Sub => "sub", Mul => "mul", Div => "div", Rem => "rem",
        Lt => "lt", Leq => "leq", Gt => "gt", Geq => "geq", Eq => "eq", Neq => "neq",
        And => "and", Or => "or", Xor => "xor", Not => "not", Andr => "andr", Orr => "orr", Xorr => "xorr",
        AsUInt => "asUInt", AsSInt => "asSInt", AsClock => "asClock", AsAsyncReset => "asAsyncReset",
        Cvt => "cvt", Neg => "neg", Cat => "cat", Dshl => "dshl", Dshr => "dshr", Shl(_) => "shl", Shr(_) => "shr",
        Pad(_) => "pad", Head(_) => "head", Tail(_) => "tail", Bits(..) => "bits",
    }
}

fn get_port_field_name(access: Access, field: PortField) -> &'static str {
    match (field, access) {
        (PortField::Clock, _) => "clk",
        (PortField::Address, _) => "addr",
        (PortField::Enable, _) => "en",
        (PortField::WriteMode, _) => "wmode",
        (PortField::WriteData, Access::ReadWrite) => "wdata",
        (PortField::ReadData, Access::ReadWrite) => "rdata",
        (PortField::Mask, Access::ReadWrite) => "wmask",
        (PortField::WriteData | PortField::ReadData, _) => "data",
        (PortField::Mask, _) => "mask",
    }
}

/// Emits one module.
#[derive(Clone, Copy)]
struct ModuleEmitter<'a> {
    circuit: &'a Circuit,
    module: usize,
    /// See [`TextStyle::name_seed`].
    name_seed: u32,
}

impl<'a> ModuleEmitter<'a> {
    fn is_legacy(self) -> bool {
        self.circuit.version == Version::Legacy
    }

    fn is_top(self) -> bool {
        self.module == self.circuit.get_top_index()
    }

    fn get_definition(self) -> &'a Module {
        &self.circuit.modules[self.module]
    }

    /// Returns the outputs that are emitted as probes, with a wire inside the module and a node outside it.
    fn get_probe_ports(self) -> impl Iterator<Item = &'a Port> {
        let has_probes = self.get_definition().variation.probes && !self.is_top() && !self.is_legacy();
        self.get_definition()
            .ports
            .iter()
            .filter(move |port| has_probes && !port.input && port.probe_layer.is_none() && port.ty.is_passive())
    }

    fn is_probe(self, name: Name) -> bool {
        self.get_probe_ports().any(|port| port.name == name)
    }

    /// Returns the port `name` if it is a probe with a layer color.
    fn find_layer_probe(self, name: Name) -> Option<&'a Port> {
        self.get_definition().ports.iter().find(|port| port.name == name && port.probe_layer.is_some())
    }

    fn format_module_name(self) -> impl Display {
        from_fn(
            move |f| {
                if self.is_top() { f.write_str("Top") } else { write!(f, "M{}", self.module as u32 ^ self.name_seed) }
            },
        )
    }

    fn format_name(self, name: Name) -> impl Display {
        let module = self.get_definition();
        let is_top_port = self.is_top() && module.ports.iter().any(|port| port.name == name);
        let offset = match self.name_seed {
            0 => module.variation.conflicting_names_offset,
            seed => (seed + self.module as u32).is_multiple_of(2).then_some(seed),
        };
        from_fn(move |f| match offset {
            _ if is_top_port || name < FIRST_DATA_NAME => get_port_name(name).fmt(f),
            _ if name >= FIRST_MEMORY_PORT_NAME => self.format_memory_port_name(name as usize).fmt(f),
            Some(offset) if (name as usize) < CONFLICTING_NAMES.len() => {
                f.write_str(CONFLICTING_NAMES[(offset + name) as usize % CONFLICTING_NAMES.len()])
            }
            _ => write!(f, "s{}", name ^ self.name_seed),
        })
    }

    /// Returns the name of a `mem` port from its index, or of an `mport` from its [`Name`].
    fn format_memory_port_name(self, number: usize) -> impl Display {
        let is_reversed = self.get_definition().variation.reverse_memory_port_names;
        from_fn(move |f| write!(f, "port{}", if is_reversed { 99_999 - number } else { number }))
    }

    fn emit_module(self, f: &mut Formatter) -> fmt::Result {
        let visibility = if self.is_top() && self.circuit.version >= Version::Four { "public " } else { "" };
        writeln!(f, "  {visibility}module {} :", self.format_module_name())?;
        let module = self.get_definition();
        for port in module.ports.iter().filter(|port| !self.is_probe(port.name)) {
            write!(f, "    {} {} : ", if port.input { "input" } else { "output" }, self.format_name(port.name))?;
            match port.probe_layer {
                Some(layer) => writeln!(f, "Probe<{}, {}>", port.ty, layer.get_path())?,
                None => writeln!(f, "{}", port.ty)?,
            }
        }
        for port in self.get_probe_ports() {
            writeln!(f, "    output probe{} : Probe<{}>", port.name, port.ty)?;
        }
        for port in self.get_probe_ports() {
            let name = self.format_name(port.name);
            writeln!(f, "    wire {name} : {}\n    define probe{} = probe({name})", port.ty, port.name)?;
        }
        for annotation in &module.annotations {
            if let Annotation::FullReset { port, through_node: true } = *annotation {
                writeln!(f, "    node {FULL_RESET_NODE} = {}", self.format_name(port))?;
            }
        }
        self.emit_block(f, &module.body, 2)
    }

    fn emit_block(self, f: &mut Formatter, block: &'a [Stmt], depth: usize) -> fmt::Result {
        if block.is_empty() {
            return writeln!(f, "{}skip", get_indentation(depth));
        }
        block.iter().try_for_each(|stmt| {
            f.write_str(get_indentation(depth))?;
            self.emit_stmt(f, stmt, depth)
        })
    }

    fn emit_stmt(self, f: &mut Formatter, stmt: &'a Stmt, depth: usize) -> fmt::Result {
        let indent = get_indentation(depth);
        match stmt {
            Stmt::Node(name, value) => writeln!(f, "node {} = {}", self.format_name(*name), self.format_expr(value)),
            Stmt::Wire(name, ty) => writeln!(f, "wire {} : {ty}", self.format_name(*name)),
            Stmt::Register { name, ty, clock, reset } => {
                let name = self.format_name(*name);
                let clock = self.format_expr(clock);
                match reset.as_ref().map(|(signal, value)| (self.format_expr(signal), self.format_expr(value))) {
                    None => writeln!(f, "reg {name} : {ty}, {clock}"),
                    Some((signal, value)) if self.is_legacy() => {
                        writeln!(f, "reg {name} : {ty}, {clock} with : (reset => ({signal}, {value}))")
                    }
                    Some((signal, value)) => writeln!(f, "regreset {name} : {ty}, {clock}, {signal}, {value}"),
                }
            }
            &Stmt::Instance { name, module } => {
                let child = ModuleEmitter { module, ..self };
                writeln!(f, "inst {} of {}", self.format_name(name), child.format_module_name())?;
                child.get_probe_ports().try_for_each(|port| {
                    writeln!(f, "{indent}node read{name}_{0} = read({1}.probe{0})", port.name, self.format_name(name))
                })
            }
            Stmt::Memory(memory) => self.emit_memory(f, memory, depth),
            // The address gets its own node, as in Chisel's output. That node's block determines a read's enable.
            Stmt::MemoryPort { name, memory, access, inferred, address, clock } => {
                let keyword = match access {
                    _ if *inferred => "infer",
                    Access::Read => "read",
                    Access::Write => "write",
                    Access::ReadWrite => "rdwr",
                };
                writeln!(f, "node _address{name} = {}", self.format_expr(address))?;
                let port = self.format_name(*name);
                let memory = self.format_name(*memory);
                let clock = self.format_expr(clock);
                writeln!(f, "{indent}{keyword} mport {port} = {memory}[_address{name}], {clock}")
            }
            Stmt::LayerBlock(layer, block) => {
                writeln!(f, "layerblock {} :", layer.get_name())?;
                self.emit_block(f, block, depth + 1)
            }
            Stmt::Assert { syntax, clock, predicate, enable } => {
                let operands =
                    [clock, predicate, enable].map(|operand| self.format_expr(operand).to_string()).join(", ");
                match syntax {
                    AssertSyntax::Statement => writeln!(f, r#"assert({operands}, "failed")"#),
                    AssertSyntax::ChiselAssert => {
                        writeln!(f, r#"intrinsic(circt_chisel_assert<format = "failed">, {operands})"#)
                    }
                    AssertSyntax::ChiselIfElseFatal => {
                        writeln!(f, r#"intrinsic(circt_chisel_ifelsefatal<format = "failed">, {operands})"#)
                    }
                }
            }
            Stmt::PlusargsValue { name, width, plusarg } => {
                let node = format!("_plusarg{name}");
                let ty = format!("{{found : UInt<1>, result : UInt<{width}>}}");
                writeln!(f, r#"node {node} = intrinsic(circt_plusargs_value<FORMAT = "{plusarg}=%d"> : {ty})"#)?;
                let result = format!("mux({node}.found, {node}.result, UInt<1>(0))");
                writeln!(f, "{indent}node {} = cat({node}.found, {result})", self.format_name(*name))
            }
            Stmt::Verbatim(lines) => writeln!(f, "{}", lines.replace('\n', &format!("\n{indent}"))),
            Stmt::Connect(Expr::Ref(Root::Local(name)), source) if let Some(port) = self.find_layer_probe(*name) => {
                writeln!(f, "wire _probed{name} : {}", port.ty)?;
                writeln!(f, "{indent}connect _probed{name}, {}", self.format_expr(source))?;
                writeln!(f, "{indent}define {} = probe(_probed{name})", self.format_name(*name))
            }
            Stmt::Connect(sink, source) if self.is_legacy() => {
                let arrow = if self.get_definition().variation.partial_connects { "<-" } else { "<=" };
                writeln!(f, "{} {arrow} {}", self.format_expr(sink), self.format_expr(source))
            }
            Stmt::Connect(sink, source) => {
                writeln!(f, "connect {}, {}", self.format_expr(sink), self.format_expr(source))
            }
            Stmt::Invalidate(sink) if self.is_legacy() => writeln!(f, "{} is invalid", self.format_expr(sink)),
            Stmt::Invalidate(sink) => writeln!(f, "invalidate {}", self.format_expr(sink)),
            Stmt::When(condition, then, otherwise) => {
                writeln!(f, "when {} :", self.format_expr(condition))?;
                self.emit_block(f, then, depth + 1)?;
                match &otherwise[..] {
                    [] => Ok(()),
                    [chained @ Stmt::When(..)] => {
                        write!(f, "{indent}else ")?;
                        self.emit_stmt(f, chained, depth)
                    }
                    _ => {
                        writeln!(f, "{indent}else :")?;
                        self.emit_block(f, otherwise, depth + 1)
                    }
                }
            }
            Stmt::Match(subject, arms) => {
                writeln!(f, "match {} :", self.format_expr(subject))?;
                arms.iter().enumerate().try_for_each(|(variant, (binder, block))| {
                    writeln!(f, "{indent}  {}({}) :", get_field_name(variant), self.format_name(*binder))?;
                    self.emit_block(f, block, depth + 2)
                })
            }
        }
    }

    fn emit_memory(self, f: &mut Formatter, memory: &Memory, depth: usize) -> fmt::Result {
        let Memory { data, depth: word_count, read_latency, write_latency, read_under_write, .. } = memory;
        let name = self.format_name(memory.name);
        let indent = get_indentation(depth + 1);
        let Some(ports) = &memory.ports else {
            return match (read_latency, read_under_write) {
                (0, _) => writeln!(f, "cmem {name} : {data}[{word_count}]"),
                (_, ReadUnderWrite::Undefined) => writeln!(f, "smem {name} : {data}[{word_count}]"),
                _ => writeln!(f, "smem {name} : {data}[{word_count}], {read_under_write}"),
            };
        };
        writeln!(f, "mem {name} :\n{indent}data-type => {data}\n{indent}depth => {word_count}")?;
        writeln!(f, "{indent}read-latency => {read_latency}\n{indent}write-latency => {write_latency}")?;
        for (port, access) in ports.iter().enumerate() {
            let keyword = match access {
                Access::Read => "reader",
                Access::Write => "writer",
                Access::ReadWrite => "readwriter",
            };
            writeln!(f, "{indent}{keyword} => {}", self.format_memory_port_name(port))?;
        }
        writeln!(f, "{indent}read-under-write => {read_under_write}")
    }

    fn format_expr(self, expr: &'a Expr) -> impl Display {
        from_fn(move |f| self.emit_expr(f, expr))
    }

    fn emit_expr(self, f: &mut Formatter, expr: &'a Expr) -> fmt::Result {
        match expr {
            &Expr::Literal { signed, width, value, sized } => self.emit_literal(f, signed, width, value, sized),
            &Expr::Ref(Root::Local(name)) => self.format_name(name).fmt(f),
            &Expr::Ref(Root::InstancePort { instance, module, port })
                if ModuleEmitter { module, ..self }.is_probe(port) =>
            {
                write!(f, "read{instance}_{port}")
            }
            &Expr::Ref(Root::InstancePort { instance, module, port }) => {
                let child = ModuleEmitter { module, ..self };
                let reference = format_args!("{}.{}", self.format_name(instance), child.format_name(port));
                if child.find_layer_probe(port).is_some() { write!(f, "read({reference})") } else { reference.fmt(f) }
            }
            &Expr::Ref(Root::Memory { memory, port, access, field }) => {
                write!(
                    f,
                    "{}.{}.{}",
                    self.format_name(memory),
                    self.format_memory_port_name(port),
                    get_port_field_name(access, field)
                )
            }
            Expr::Field(bundle, index) => write!(f, "{}.{}", self.format_expr(bundle), get_field_name(*index)),
            Expr::Index(vector, index) => write!(f, "{}[{index}]", self.format_expr(vector)),
            Expr::Access(operands) => {
                write!(f, "{}[{}]", self.format_expr(&operands[0]), self.format_expr(&operands[1]))
            }
            Expr::Mux(operands) => self.emit_call(f, "mux", &operands[..], &[]),
            Expr::ValidIf(operands) => self.emit_call(f, "validif", &operands[..], &[]),
            Expr::Variant(ty, variant, payload) => {
                write!(f, "{ty}({}, {})", get_field_name(*variant), self.format_expr(payload))
            }
            Expr::Intrinsic(intrinsic, operands) => self.emit_intrinsic(f, *intrinsic, operands),
            Expr::Op(op, operands) => match *op {
                Op::Pad(n) | Op::Shl(n) | Op::Shr(n) | Op::Head(n) | Op::Tail(n) => {
                    self.emit_call(f, get_mnemonic(*op), operands, &[n])
                }
                Op::Bits(high, low) => self.emit_call(f, get_mnemonic(*op), operands, &[high, low]),
                _ => self.emit_call(f, get_mnemonic(*op), operands, &[]),
            },
        }
    }

    fn emit_intrinsic(self, f: &mut Formatter, intrinsic: Intrinsic, operands: &'a [Expr]) -> fmt::Result {
        f.write_str("intrinsic(circt_")?;
        match intrinsic {
            Intrinsic::MuxCell { signed, width } => {
                write!(f, "mux{}cell : {}", operands.len() - 1, Type::int(signed, width))?
            }
            Intrinsic::SizeOf => f.write_str("sizeof : UInt<32>")?,
            Intrinsic::IsX => f.write_str("isX : UInt<1>")?,
            Intrinsic::HasBeenReset => f.write_str("has_been_reset : UInt<1>")?,
            Intrinsic::PlusargsTest(plusarg) => write!(f, r#"plusargs_test<FORMAT = "{plusarg}"> : UInt<1>"#)?,
            Intrinsic::ClockGate => f.write_str("clock_gate : Clock")?,
            Intrinsic::ClockInverter => f.write_str("clock_inv : Clock")?,
            Intrinsic::ClockDivider(stage_count) => write!(f, "clock_div<POW_2 = {stage_count}> : Clock")?,
        }
        for operand in operands {
            write!(f, ", {}", self.format_expr(operand))?;
        }
        f.write_str(")")
    }

    fn emit_call(self, f: &mut Formatter, keyword: &str, operands: &'a [Expr], parameters: &[u32]) -> fmt::Result {
        f.write_str(keyword)?;
        f.write_str("(")?;
        for (index, operand) in operands.iter().enumerate() {
            if index > 0 {
                f.write_str(", ")?;
            }
            self.emit_expr(f, operand)?;
        }
        parameters.iter().try_for_each(|parameter| write!(f, ", {parameter}"))?;
        f.write_str(")")
    }

    /// Emits a literal. The radix depends on `value`, so that every radix occurs. An unsized literal is decimal.
    fn emit_literal(self, f: &mut Formatter, signed: bool, width: u32, value: I256, sized: bool) -> fmt::Result {
        let keyword = get_int_keyword(signed);
        if !sized && width == get_min_width(signed, value) {
            return write!(f, "{keyword}({value})");
        }
        let sign = if value < 0 { "-" } else { "" };
        let magnitude = value.unsigned_abs();
        match (magnitude.count_ones() % 4, self.is_legacy()) {
            (0 | 1, _) => write!(f, "{keyword}<{width}>({value})"),
            (_, true) => write!(f, "{keyword}<{width}>(\"h{sign}{magnitude:x}\")"),
            (2, false) if width < 9 => write!(f, "{keyword}<{width}>({sign}0b{magnitude:b})"),
            (2, false) => write!(f, "{keyword}<{width}>({sign}0o{magnitude:o})"),
            (_, false) => write!(f, "{keyword}<{width}>({sign}0h{magnitude:x})"),
        }
    }
}
