//! Imports declarations: wires, nodes, registers, instances, memories, objects and domains.

use std::borrow::Cow;

use fircone_base::mlir::{MlirLexer, MlirToken, Parse, ParsedOperation, SymbolRef, is_bare_identifier};
use fircone_hw::{InstanceChoice, ReadUnderWrite};

use super::module::{Binding, FirrtlModuleImporter, ParsedPort, PendingMemoryPort, parse_domain_names};
use crate::Code;
use crate::builder::DiagnosticResult;
use crate::ir::{Memory, MemoryPort, MemoryPortKind, OpId, Type};
use crate::mlir::op_formats::{BodyOpcode, MemoryPortKindAttr, ReadUnderWriteAttr};

/// Returns the `name` attribute of `operation`, or else the name of its first result.
fn parse_declaration_name<'a>(operation: &mut ParsedOperation<'a>) -> DiagnosticResult<Cow<'a, str>> {
    let result_name = operation.results.first().map(|result| &result.text[1..]).filter(|name| is_bare_identifier(name));
    operation
        .dictionary
        .take_token("name")
        .map_or(Ok(result_name.unwrap_or_default().into()), |name| Ok(name.to_lexer().parse_string()?))
}

impl<'a> FirrtlModuleImporter<'a> {
    pub(super) fn import_declaration(
        &mut self,
        opcode: BodyOpcode,
        operation: &mut ParsedOperation<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> DiagnosticResult<()> {
        let name = match opcode {
            BodyOpcode::Instance | BodyOpcode::InstanceChoice => operation.attributes[0].to_lexer().parse_key()?,
            BodyOpcode::MemoryPortAccess => return self.import_memory_port_access(operation),
            _ => parse_declaration_name(operation)?,
        };
        if opcode == BodyOpcode::MemoryPort {
            return self.import_memory_port(name, operation);
        }
        self.builder.set_name(&name);
        match opcode {
            BodyOpcode::Instance | BodyOpcode::InstanceChoice => self.import_instance(opcode, operation, lexer)?,
            BodyOpcode::Memory => self.import_memory(operation)?,
            BodyOpcode::CombinationalMemory | BodyOpcode::SequentialMemory => {
                self.import_chirrtl_memory(opcode, operation)?
            }
            _ => self.import_single_result_declaration(opcode, operation, lexer)?,
        }
        self.finish_statement(&operation.location);
        Ok(())
    }

    fn import_single_result_declaration(
        &mut self,
        opcode: BodyOpcode,
        operation: &mut ParsedOperation<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> DiagnosticResult<()> {
        let operands = self.resolve_operands(&operation.operands)?;
        let op = match opcode {
            BodyOpcode::Node => self.builder.build_node(operands[0])?,
            BodyOpcode::Object => {
                lexer
                    .lex_attribute_or_type("a parenthesized port list")
                    .and_then(|_| operation.parse_trailer(lexer))?;
                self.builder.build_object(self.declarations.resolve_module_symbol(operation.attributes[0])?)?
            }
            _ => {
                let ty = self.resolve_type(operation.result_types[0])?;
                let operand_list = self.resolve_operands(&operation.operand_list)?;
                match opcode {
                    BodyOpcode::Wire => {
                        let wire = self.builder.build_wire(ty)?;
                        self.builder.associate_domains(wire, operand_list.to_vec())?;
                        wire
                    }
                    BodyOpcode::Domain => self.builder.build_domain(ty, operand_list.to_vec()),
                    _ => self.builder.build_register(ty, operands[0])?,
                }
            }
        };
        if opcode == BodyOpcode::RegisterWithReset {
            self.builder.build_register_reset(op, operands[1], operands[2])?;
        }
        self.define_result(operation, op)
    }

    /// Binds each result of `operation` to the corresponding port of the instance or memory `aggregate`.
    fn bind_port_results(&mut self, operation: &ParsedOperation<'a>, aggregate: OpId) -> DiagnosticResult<()> {
        let ports = self.declarations.types.get_fields(self.builder.module().get_type(aggregate));
        operation.expect_result_count(ports.map_or(0, |ports| ports.len()))?;
        for (index, (&result, (name, port))) in operation.results.iter().zip(ports.into_iter().flatten()).enumerate() {
            self.check_stated_type(operation.result_types.get(index).copied(), port.ty)?;
            self.scope.define_name(
                result,
                Binding::Access(self.builder.build_subfield(self.builder.begin_access_path(aggregate), name)?),
            )?;
        }
        Ok(())
    }

    /// `["{" [symbol "->" symbol {"," symbol "->" symbol}] "}"] "(" [port {"," port}] ")" [location]`
    fn import_instance(
        &mut self,
        opcode: BodyOpcode,
        operation: &mut ParsedOperation<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> DiagnosticResult<()> {
        let [_, symbol, option, ..] = operation.attributes;
        let declarations = self.declarations;
        let module = declarations.resolve_module_symbol(symbol)?;
        let choice =
            (opcode == BodyOpcode::InstanceChoice).then(|| self.import_instance_choice(option, lexer)).transpose()?;
        let mut ports = declarations.types.get_fields(declarations[module].ports_type).into_iter().flatten();
        lexer.parse_delimited_list(["(", ")"], |lexer| {
            let ParsedPort { is_input, name_token, name, ty } = self.parse_port(lexer)?;
            // The associations repeat those of the module.
            parse_domain_names(lexer)?;
            let expected = match ports.next() {
                Some((port_name, port)) if **port_name == *name && port.is_flipped == is_input && port.ty == ty => {
                    return Ok(());
                }
                Some((port_name, port)) => {
                    let direction = if port.is_flipped { "input" } else { "output" };
                    format!("{direction} `{port_name}` of type `{}`", declarations.format_type_truncated(port.ty))
                }
                None => "no further port".into(),
            };
            let message =
                format!("port `{name}` does not match the declaration of `{}`: expected {expected}", symbol.text);
            Err(name_token.make_error(Code::Instance, message))
        })?;
        operation.parse_trailer(lexer)?;
        // The declaration of the module already lists its enabled layers.
        operation.dictionary.take_token("layers");
        let instance = self.builder.build_instance(module, choice)?;
        self.bind_port_results(operation, instance)
    }

    fn import_instance_choice(
        &mut self,
        option_token: MlirToken<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> DiagnosticResult<Box<InstanceChoice>> {
        let SymbolRef(option) = option_token.parse_as()?;
        let mut cases = Vec::new();
        lexer.parse_delimited_list(["{", "}"], |lexer| {
            let SymbolRef(case) = SymbolRef::parse(lexer)?;
            if !self
                .declarations
                .choice_options
                .get(&option)
                .is_some_and(|declared_cases| declared_cases.contains(&case))
            {
                return Err(
                    option_token.make_error(Code::UnknownName, format!("unknown case `{case}` of option `{option}`"))
                );
            }
            lexer.expect_literal("->")?;
            let module = lexer.lex_attribute_or_type("a module")?;
            self.declarations.resolve_module_symbol(module).map(|module| cases.push((case, module)))
        })?;
        Ok(Box::new(InstanceChoice { option, cases }))
    }

    /// Imports a `firrtl.mem`. The port kinds and the element type are derived from the result types.
    fn import_memory(&mut self, operation: &mut ParsedOperation<'a>) -> DiagnosticResult<()> {
        let mut ports = Vec::new();
        let mut element_type = Type::UNIT;
        for &token in &operation.result_types {
            let fields = self.declarations.types.get_fields(self.resolve_type(token)?);
            // The data field follows `addr`, `en` and `clk`.
            let Some((data_name, data)) = fields.and_then(|fields| fields.get_index(3)) else {
                return Err(
                    token.make_error(Code::Memory, format!("expected a memory port type, found `{}`", token.text))
                );
            };
            element_type = data.ty;
            ports.push(match (&**data_name, data.is_flipped) {
                ("rdata", _) => MemoryPortKind::ReadWrite,
                (_, true) => MemoryPortKind::Read,
                (_, false) => MemoryPortKind::Write,
            });
        }
        let ReadUnderWriteAttr(read_under_write) = operation.attributes[0].parse_as()?;
        let dictionary = &mut operation.dictionary;
        let depth = dictionary.take_attribute("depth")?;
        let read_latency = dictionary.take_attribute("readLatency")?;
        let write_latency = dictionary.take_attribute("writeLatency")?;
        let names: Vec<String> = dictionary.take_attribute("portNames")?;
        let memory =
            Memory { element_type, depth, read_latency, write_latency, read_under_write, port_kinds: Some(ports) };
        operation.expect_result_count(names.len().max(1))?;
        let memory = self.builder.build_memory(memory, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.bind_port_results(operation, memory)
    }

    fn import_chirrtl_memory(&mut self, opcode: BodyOpcode, operation: &ParsedOperation<'a>) -> DiagnosticResult<()> {
        let mut lexer = operation.result_types[0].to_lexer();
        let is_sequential = opcode == BodyOpcode::SequentialMemory;
        lexer.expect_literal("!chirrtl.cmemory<")?;
        let element_type = self.declarations.parse_nested_type(&mut lexer)?;
        lexer.expect_literal(",")?;
        let depth = u64::parse(&mut lexer)?;
        lexer.expect_literal(">")?;
        let read_under_write = if is_sequential {
            operation.attributes[0].parse_as::<ReadUnderWriteAttr>()?.0
        } else {
            ReadUnderWrite::Undefined
        };
        let memory = Memory {
            element_type,
            depth,
            read_latency: is_sequential.into(),
            write_latency: 1,
            read_under_write,
            port_kinds: None,
        };
        let memory = self.builder.build_memory(memory, &[])?;
        self.bind_result(operation, Binding::Memory(memory))
    }

    /// Records a `chirrtl.memoryport`. The `mport` is built when its access supplies the address and the clock.
    fn import_memory_port(&mut self, name: Cow<'a, str>, operation: &ParsedOperation<'a>) -> DiagnosticResult<()> {
        let MemoryPortKindAttr(declared_kind) = operation.attributes[0].parse_as()?;
        let operand = operation.operands[0].name;
        let Binding::Memory(memory) = self.scope.resolve_name(operand)? else {
            return Err(
                operand.make_error(Code::Memory, format!("expected a `cmem` or `smem`, found `{}`", operand.text))
            );
        };
        let binding = Binding::MemoryPort(self.memory_ports.len());
        if let Some(ports) = self.escaping_ports.last_mut()
            && let Some(data) = operation.results.first()
        {
            ports.insert(data.text, self.memory_ports.len());
        }
        self.memory_ports.push(PendingMemoryPort { name, memory, declared_kind, op: None });
        for result in operation.get_result_names::<2>()? {
            self.scope.define_name(result, binding)?;
        }
        Ok(())
    }

    fn import_memory_port_access(&mut self, operation: &ParsedOperation<'a>) -> DiagnosticResult<()> {
        let handle = operation.operands[0].name;
        let operands = self.resolve_operands(&operation.operands[1..])?;
        let port = match self.scope.resolve_name(handle)? {
            Binding::MemoryPort(index) if self.memory_ports[index].op.is_none() => &mut self.memory_ports[index],
            _ => {
                return Err(handle.make_error(
                    Code::Memory,
                    format!("expected a memory port without an access, found `{}`", handle.text),
                ));
            }
        };
        self.builder.set_name(&port.name);
        let memory = port.memory;
        let declared_kind = port.declared_kind;
        port.op = Some(self.builder.build_memory_port(MemoryPort {
            memory,
            address: operands[0],
            clock: operands[1],
            declared_kind,
        })?);
        self.finish_statement(&operation.location);
        operation.expect_result_count(0)
    }
}
