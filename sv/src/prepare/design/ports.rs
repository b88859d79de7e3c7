//! The names and packed types of a module's ports, which are needed to emit its instances too.

use fircone_hw::{AggregateType, Module, StringId, StringPool};

use crate::namespace::Namespace;
use crate::options::EmitOptions;

/// The port list of a module.
pub struct PortNames {
    /// The module's namespace, with only the ports allocated.
    pub namespace: Namespace,
    /// The declared ports, in order.
    pub ports: Vec<DeclaredPort>,
}

/// One entry of a port list: a scalar port or an aggregate port.
#[derive(Clone, Copy)]
pub struct DeclaredPort {
    pub name: StringId,
    /// The index of the scalar port, or of the aggregate's first leaf.
    pub first_port: u32,
    /// The index of the aggregate port, if this is one.
    pub aggregate_index: Option<u32>,
}

/// One leaf of an aggregate port.
pub struct AggregatePortLeaf {
    /// The index among the module's scalar ports.
    pub port: usize,
    /// The access path within the aggregate, such as `[2].valid`.
    pub path: String,
}

impl PortNames {
    pub fn new(module: &Module, options: &EmitOptions) -> PortNames {
        let mut namespace = Namespace::new(options.lowering.case_insensitive_keywords);
        namespace.is_abi_visible = module.public;
        namespace.reserve(module.ports.len());
        let mut aggregates: Vec<_> =
            (0..).zip(&module.aggregate_ports).filter(|(_, aggregate)| !aggregate.ports.is_empty()).collect();
        aggregates.sort_by_key(|(_, aggregate)| aggregate.ports.start);
        let mut aggregates = aggregates.into_iter().peekable();
        let mut ports = Vec::with_capacity(module.ports.len());
        let mut first_port = 0;
        while let Some(port) = module.ports.get(first_port as usize) {
            let aggregate = aggregates.next_if(|(_, aggregate)| aggregate.ports.start == first_port);
            let name = &module.texts[aggregate.map_or(port.origin.name, |(_, aggregate)| aggregate.name)];
            let name = if module.external.is_some() {
                namespace.allocate_external_name(name)
            } else {
                namespace.allocate_name(name)
            };
            ports.push(DeclaredPort { name, first_port, aggregate_index: aggregate.map(|(index, _)| index) });
            first_port = aggregate.map_or(first_port + 1, |(_, aggregate)| aggregate.ports.end);
        }
        namespace.is_abi_visible = false;
        PortNames { namespace, ports }
    }

    /// Returns the expression that refers to each scalar port of `module`. Paths into aggregates are added to `names`.
    pub fn build_port_references(&self, module: &Module, names: &mut StringPool) -> Vec<StringId> {
        let mut references = vec![StringId::EMPTY; module.ports.len()];
        for port in &self.ports {
            if port.aggregate_index.is_none() {
                references[port.first_port as usize] = port.name;
            }
            for leaf in port.collect_leaves(module) {
                references[leaf.port] = names.add_string(&format!("{}{}", &self.namespace[port.name], leaf.path));
            }
        }
        references
    }
}

impl DeclaredPort {
    /// Returns the leaves of an aggregate port, most significant first. A scalar port has none.
    pub fn collect_leaves(&self, module: &Module) -> Vec<AggregatePortLeaf> {
        let ty = self.aggregate_index.map(|index| &module.aggregate_ports[index as usize].ty);
        ty.map_or_else(Vec::new, |ty| collect_type_leaves(ty, "", &mut (self.first_port as usize)))
    }
}

fn collect_type_leaves(ty: &AggregateType, path: &str, next_port: &mut usize) -> Vec<AggregatePortLeaf> {
    match ty {
        AggregateType::Bits(_) => {
            *next_port += 1;
            vec![AggregatePortLeaf { port: *next_port - 1, path: path.into() }]
        }
        AggregateType::Vector(element, length) => {
            let elements: Vec<_> = (0..*length)
                .map(|index| collect_type_leaves(element, &format!("{path}[{index}]"), next_port))
                .collect();
            elements.into_iter().rev().flatten().collect()
        }
        AggregateType::Bundle(fields) => legalize_field_names(fields)
            .flat_map(|(name, field)| collect_type_leaves(field, &format!("{path}.{name}"), next_port))
            .collect(),
    }
}

fn legalize_field_names(fields: &[(String, AggregateType)]) -> impl Iterator<Item = (String, &AggregateType)> {
    let mut namespace = Namespace::new(false);
    namespace.is_abi_visible = true;
    fields.iter().map(move |(name, ty)| (namespace.allocate_owned_name(name), ty))
}

/// Returns the packed SystemVerilog type for `ty`, followed by a space. `bit_keyword` is `logic` or `bit`.
pub fn format_packed_type(mut ty: &AggregateType, bit_keyword: &str) -> String {
    let mut dimensions = String::new();
    while let AggregateType::Vector(element, length) = ty {
        dimensions += &format!("[{}:0]", length - 1);
        ty = element;
    }
    let base = match ty {
        AggregateType::Bundle(fields) => {
            let fields = legalize_field_names(fields)
                .map(|(name, field)| format!("{}{name}; ", format_packed_type(field, bit_keyword)));
            format!("struct packed {{{}}}", fields.collect::<String>().trim_end())
        }
        AggregateType::Bits(width @ 2..) => {
            dimensions += &format!("[{}:0]", width - 1);
            bit_keyword.into()
        }
        _ => bit_keyword.into(),
    };
    if dimensions.is_empty() { format!("{base} ") } else { format!("{base} {dimensions} ") }
}
