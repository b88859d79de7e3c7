//! Exports the instance graph of a design, or the dataflow graph of one module, in Graphviz's DOT language.

use std::fmt;

use cranelift_entity::EntityRef;
use fircone_base::mlir::Print;
use indexmap::IndexMap;

use crate::{Design, Direction, InstanceId, IntrinsicId, MemoryId, Module, ModuleId, Node, StatementKind, Value};

/// The maximum number of instance names in the label of one edge.
const MAX_LISTED_INSTANCES: usize = 3;

/// A vertex, which is displayed as its DOT identifier.
#[derive(Clone, Copy)]
enum DotVertex {
    Module(ModuleId),
    Port(usize),
    Node(Value),
    Instance(InstanceId),
    Memory(MemoryId),
    Intrinsic(IntrinsicId),
    Statement(usize),
}

impl fmt::Display for DotVertex {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            DotVertex::Module(id) => write!(formatter, "m{}", id.index()),
            DotVertex::Port(index) => write!(formatter, "p{index}"),
            DotVertex::Node(value) => write!(formatter, "n{}", value.index()),
            DotVertex::Instance(id) => write!(formatter, "i{}", id.index()),
            DotVertex::Memory(id) => write!(formatter, "m{}", id.index()),
            DotVertex::Intrinsic(id) => write!(formatter, "c{}", id.index()),
            DotVertex::Statement(index) => write!(formatter, "s{index}"),
        }
    }
}

/// The source of a directed graph under construction.
struct DotWriter {
    output: String,
}

impl DotWriter {
    fn new(name: &str, rank_direction: &str) -> DotWriter {
        DotWriter { output: format!("digraph {} {{\n  rankdir={rank_direction};\n", quote_label(&[name])) }
    }

    fn add_vertex(&mut self, vertex: DotVertex, shape: &str, label_lines: &[&str]) {
        format_args!("  {vertex} [shape={shape}, label={}];\n", quote_label(label_lines)).print(&mut self.output);
    }

    fn add_edge(&mut self, source: DotVertex, target: DotVertex, label: &str) {
        format_args!("  {source} -> {target} [label={}];\n", quote_label(&[label])).print(&mut self.output);
    }

    fn into_string(self) -> String {
        self.output + "}\n"
    }
}

/// Returns a quoted string that Graphviz displays as the nonempty `lines`, verbatim.
fn quote_label(lines: &[&str]) -> String {
    let escape_line = |line: &&str| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let escaped_lines: Vec<String> = lines.iter().filter(|line| !line.is_empty()).map(escape_line).collect();
    format!("\"{}\"", escaped_lines.join("\\n"))
}

/// Returns a graph with a vertex for each module of `design`, and an edge to each module that it instantiates.
pub fn export_instance_graph(design: &Design) -> String {
    let mut writer = DotWriter::new(&design.name, "TB");
    for (id, module) in &design.modules {
        let shape = if module.external.is_some() { "component" } else { "box" };
        writer.add_vertex(DotVertex::Module(id), shape, &[&module.name]);
        let mut instance_names: IndexMap<ModuleId, Vec<&str>> = IndexMap::new();
        for instance in module.instances.values() {
            for child in instance.iter_targets() {
                instance_names.entry(child).or_default().push(&module.texts[instance.origin.name]);
            }
        }
        for (child, names) in instance_names {
            let label = if names.len() > MAX_LISTED_INSTANCES {
                format!("{} and {} more", names[0], names.len() - 1)
            } else {
                names.join(", ")
            };
            writer.add_edge(DotVertex::Module(id), DotVertex::Module(child), &label);
        }
    }
    writer.into_string()
}

/// Returns the dataflow graph of `module`, which belongs to `design`, with inputs on the left and outputs on the right.
pub fn export_module_graph(design: &Design, module: &Module) -> String {
    let mut exporter = ModuleGraphExporter { design, module, writer: DotWriter::new(&module.name, "LR") };
    exporter.add_ports();
    for (value, node) in &module.nodes {
        if !matches!(node, Node::Input(_)) {
            exporter.add_node(value);
        }
    }
    exporter.add_register_edges();
    exporter.add_instances();
    exporter.add_memories();
    exporter.add_intrinsics();
    exporter.add_statements();
    exporter.writer.into_string()
}

struct ModuleGraphExporter<'a> {
    design: &'a Design,
    module: &'a Module,
    writer: DotWriter,
}

impl ModuleGraphExporter<'_> {
    /// Adds an edge from `operand` to `user`. An input is represented by the vertex of its port.
    fn add_operand_edge(&mut self, operand: Value, user: DotVertex, label: &str) {
        let source = match self.module.nodes[operand] {
            Node::Input(port_index) => DotVertex::Port(port_index as usize),
            _ => DotVertex::Node(operand),
        };
        self.writer.add_edge(source, user, label);
    }

    fn add_ports(&mut self) {
        for (index, port) in self.module.ports.iter().enumerate() {
            let vertex = DotVertex::Port(index);
            self.writer.add_vertex(vertex, "cds", &[&self.module.texts[port.origin.name], &format!("i{}", port.width)]);
            if port.direction == Direction::Output
                && let Some(driver) = port.value.expand()
            {
                self.add_operand_edge(driver, vertex, "");
            }
        }
    }

    fn add_node(&mut self, value: Value) {
        let module = self.module;
        let node = module.nodes[value];
        let (description, owner) = match node {
            Node::InstanceOutput(instance, port_index) => {
                let child = &self.design.modules[module.instances[instance].module];
                let port_name = &child.texts[child.ports[port_index as usize].origin.name];
                (port_name.into(), Some(DotVertex::Instance(instance)))
            }
            Node::InstanceProbe(instance, _) => ("probe".into(), Some(DotVertex::Instance(instance))),
            Node::ReadData(memory, port_index) => (format!("port {port_index}"), Some(DotVertex::Memory(memory))),
            Node::Intrinsic(intrinsic) => ("result".into(), Some(DotVertex::Intrinsic(intrinsic))),
            _ => (describe_node(module, value), None),
        };
        let vertex = DotVertex::Node(value);
        let shape = if matches!(node, Node::Register(_)) { "box" } else { "ellipse" };
        let name = &module.texts[module.get_origin(value).name];
        self.writer.add_vertex(vertex, shape, &[name, &description, &format!("i{}", module.width(value))]);
        if let Some(owner) = owner {
            self.writer.add_edge(owner, vertex, "");
        }
        let mut operands = Vec::new();
        module.visit_operands(value, |operand| operands.push(operand));
        for (index, &operand) in operands.iter().enumerate() {
            let label = if operands.len() > 1 { index.to_string() } else { String::new() };
            self.add_operand_edge(operand, vertex, &label);
        }
    }

    fn add_register_edges(&mut self) {
        for register in self.module.registers.values() {
            for (operand, label) in register.iter_operands().zip(["clock", "next", "reset", "reset value"]) {
                self.add_operand_edge(operand, DotVertex::Node(register.value), label);
            }
        }
    }

    fn add_instances(&mut self) {
        for (id, instance) in &self.module.instances {
            let vertex = DotVertex::Instance(id);
            let child = &self.design.modules[instance.module];
            self.writer.add_vertex(vertex, "component", &[&self.module.texts[instance.origin.name], &child.name]);
            for (port, connection) in child.ports.iter().zip(&instance.connections) {
                if let Some(operand) = connection.expand() {
                    self.add_operand_edge(operand, vertex, &child.texts[port.origin.name]);
                }
            }
        }
    }

    fn add_memories(&mut self) {
        const OPERAND_LABELS: [&str; 6] = ["clock", "enable", "address", "data", "mask", "write mode"];
        for (id, memory) in &self.module.memories {
            let vertex = DotVertex::Memory(id);
            let size = format!("{} x i{}", memory.depth, memory.width);
            self.writer.add_vertex(vertex, "cylinder", &[&self.module.texts[memory.origin.name], &size]);
            for port in &memory.ports {
                for (operand, label) in port.iter_operands().zip(OPERAND_LABELS) {
                    self.add_operand_edge(operand, vertex, label);
                }
            }
        }
    }

    fn add_intrinsics(&mut self) {
        for (id, intrinsic) in &self.module.intrinsics {
            let vertex = DotVertex::Intrinsic(id);
            self.writer.add_vertex(vertex, "hexagon", &[&format_variant_name(&intrinsic.kind)]);
            for &operand in &intrinsic.operands {
                self.add_operand_edge(operand, vertex, "");
            }
        }
    }

    fn add_statements(&mut self) {
        for (index, statement) in self.module.statements.iter().enumerate() {
            let vertex = DotVertex::Statement(index);
            let kind_name = match &statement.kind {
                StatementKind::Assertion { kind, .. } => format_variant_name(kind),
                kind => format_variant_name(kind),
            };
            self.writer.add_vertex(vertex, "note", &[&self.module.texts[statement.origin.name], &kind_name]);
            if let Some(clock) = statement.clock {
                self.add_operand_edge(clock, vertex, "clock");
            }
            self.add_operand_edge(statement.enable, vertex, "enable");
            for &argument in &statement.arguments {
                self.add_operand_edge(argument, vertex, "");
            }
        }
    }
}

/// Returns the name of the enum `variant`, without its fields.
fn format_variant_name(variant: &impl fmt::Debug) -> String {
    format!("{variant:?}").split(['(', ' ']).next().unwrap_or_default().to_owned()
}

fn describe_node(module: &Module, value: Value) -> String {
    if let Some(bits) = module.get_constant(value) {
        return format!("{:#x}", bits.to_big());
    }
    match module.nodes[value] {
        Node::Extract(_, low) => format!("[{}:{low}]", (low + module.width(value)).saturating_sub(1)),
        Node::Compare(.., predicate) => format!("{predicate:?}"),
        node => node.mnemonic().into(),
    }
}
