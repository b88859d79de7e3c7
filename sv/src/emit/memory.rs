//! Emits memory modules, in the patterns from which synthesis tools infer block RAM.

use fircone_hw::{Direction, MemoryInitFile, ReadUnderWrite};
use indexmap::IndexMap;

use super::initial::emit_random_assignment;
use super::instance::ConnectionList;
use crate::line_writer::{LineWriter, emit_line};
use crate::macros::MacroSet;
use crate::options::EmitOptions;
use crate::prepare::design::PreparedDesign;
use crate::prepare::design::memories::{MemoryConfig, MemoryModulePortKind, MemoryPortConfig, MemoryPortSignal};
use crate::prepare::design::memory_modules::MemoryModule;

/// Emits the module for `memory`: a behavioral model, or a wrapper around the replaced memory.
pub fn emit_memory_module(out: &mut LineWriter, design: &PreparedDesign<'_>, memory: &MemoryModule) {
    let config = &memory.config;
    let signals: Vec<_> = config
        .ports
        .iter()
        .flat_map(|&port| config.iter_port_signals(port).map(move |signal| (port, signal)))
        .collect();
    emit_line!(out, "module {}(", memory.name).increase_indent();
    for (index, &(port, (signal, width))) in signals.iter().enumerate() {
        let direction = if signal == MemoryPortSignal::ReadData { Direction::Output } else { Direction::Input };
        out.begin_declaration(design.options.lowering.get_direction_keyword(direction), width)
            .write_str(&port.format_signal_name(signal));
        out.write_str(if index + 1 < signals.len() { "," } else { "" }).end_line();
    }
    out.decrease_indent().write_line(");").increase_indent();
    if let Some(instance) = &memory.replaced {
        let name = &design.memories.replaced[instance.memory_index].name;
        let mut connections =
            ConnectionList::begin_list(out.begin_line().write_str(name).write_str(" ").write_str(&instance.name), "");
        for name in signals.into_iter().map(|(port, (signal, _))| port.format_signal_name(signal)) {
            connections.begin_connection(out, &name);
            out.write_str(&name);
        }
        connections.end_list(out);
    } else {
        let mut body = MemoryBody::new(config, design.options);
        for &port in &config.ports {
            body.add_port(port);
        }
        body.emit_body(out);
    }
    out.decrease_indent().write_line("endmodule");
}

/// Emits the module that is bound into `memory` to load its init file. It also randomizes the words, before loading.
pub fn emit_memory_loader(out: &mut LineWriter, design: &PreparedDesign<'_>, memory: &MemoryModule) {
    let (Some(name), Some(init_file)) = (&memory.loader, &memory.config.init_file) else { return };
    let array = format!("{}.Memory", memory.name);
    emit_line!(out, "module {name}();").increase_indent().write_line("initial begin").increase_indent();
    if design.options.randomize_memories {
        out.used_macros |= MacroSet::MEMORIES;
        out.write_line("`ifdef ENABLE_INITIAL_MEM_").write_line("`INIT_RANDOM_PROLOG_");
        emit_random_words(out, &array, &memory.config);
        out.write_endif();
    }
    emit_readmem(out, &array, init_file);
    out.decrease_indent().write_line("end").decrease_indent().write_line("endmodule").end_line();
    emit_line!(out, "bind {} {name} {name} ();", memory.name);
}

fn emit_random_words(out: &mut LineWriter, array: &str, config: &MemoryConfig) {
    let counter_type = if i32::try_from(config.depth).is_ok() { "int" } else { "longint" };
    out.write_line("`ifdef RANDOMIZE_MEM_INIT");
    emit_line!(out, "for ({counter_type} i = 0; i < {}; i++)", format_sized_number(config.depth)).increase_indent();
    emit_random_assignment(out, &format!("{array}[i]"), config.width);
    out.decrease_indent().write_endif();
}

/// Returns the literal for `number`, with a size if it exceeds a signed 32-bit integer.
fn format_sized_number(number: u64) -> String {
    if i32::try_from(number).is_ok() { number.to_string() } else { format!("64'd{number}") }
}

fn emit_readmem(out: &mut LineWriter, array: &str, init_file: &MemoryInitFile) {
    out.begin_line()
        .write_str(if init_file.binary { "$readmemb(" } else { "$readmemh(" })
        .write_quoted(&init_file.path);
    out.write_str(", ").write_str(array).write_str(");").end_line();
}

/// The declarations and statements of a memory's behavioral model.
struct MemoryBody<'a> {
    config: &'a MemoryConfig,
    options: &'a EmitOptions,
    /// The name and width of each pipeline register.
    registers: Vec<(String, u32)>,
    /// The statements on each clock, keyed by the index of the first port with that clock.
    clocked_statements: IndexMap<usize, Vec<String>>,
    assignments: Vec<String>,
}

impl<'a> MemoryBody<'a> {
    fn new(config: &'a MemoryConfig, options: &'a EmitOptions) -> MemoryBody<'a> {
        MemoryBody {
            config,
            options,
            registers: Vec::new(),
            clocked_statements: IndexMap::new(),
            assignments: Vec::new(),
        }
    }

    fn add_port(&mut self, port: MemoryPortConfig) {
        let enable = port.format_signal_name(MemoryPortSignal::Enable);
        let (read_enable, write_enable) = match port.kind {
            MemoryModulePortKind::Read => (Some(enable), None),
            MemoryModulePortKind::Write => (None, Some(enable)),
            MemoryModulePortKind::ReadWrite => {
                let mode = port.format_signal_name(MemoryPortSignal::WriteMode);
                (Some(format!("{enable} && !{mode}")), Some(format!("{enable} && {mode}")))
            }
        };
        if let Some(enable) = read_enable {
            self.add_read_port(port, enable);
        }
        if let Some(enable) = write_enable {
            self.add_write_port(port, enable);
        }
    }

    /// Adds `cycles` pipeline registers after `source`, and returns the name of the last, or `source` if there is none.
    ///
    /// If `load_enable` is not empty, the first stage loads only while it is true.
    fn add_pipeline(
        &mut self,
        port: MemoryPortConfig,
        role: &str,
        mut source: String,
        width: u32,
        cycles: u32,
        load_enable: &str,
    ) -> String {
        for stage in 1..=cycles {
            let register = format!("{}_{role}_{stage}", port.format_name());
            let condition =
                if stage == 1 && !load_enable.is_empty() { format!("if ({load_enable}) ") } else { String::new() };
            self.clocked_statements
                .entry(port.clock_port_index)
                .or_default()
                .push(format!("{condition}{register} <= {source};"));
            self.registers.push((register.clone(), width));
            source = register;
        }
        source
    }

    fn add_read_port(&mut self, port: MemoryPortConfig, enable: String) {
        let config = self.config;
        let latency = config.read_latency;
        let address = port.format_signal_name(MemoryPortSignal::Address);
        let load_enable = if self.options.ignore_read_enable { enable.as_str() } else { "" };
        let pragma = if self.options.mux_pragmas { " /* cadence map_to_mux */" } else { "" };
        let mut data = if config.read_under_write == ReadUnderWrite::Old {
            self.add_pipeline(
                port,
                "read_data",
                format!("Memory[{address}]{pragma}"),
                config.width,
                latency,
                load_enable,
            )
        } else {
            let address = self.add_pipeline(port, "read_addr", address, config.address_width, latency, load_enable);
            format!("Memory[{address}]{pragma}")
        };
        if !self.options.ignore_read_enable {
            let enable = self.add_pipeline(port, "read_en", enable, 1, latency, "");
            data = format!("{enable} ? {data} : {}'bx", config.width);
        }
        if self.options.mux_pragmas {
            self.assignments.push("/* synopsys infer_mux_override */".into());
        }
        self.assignments.push(format!("assign {} = {data};", port.format_signal_name(MemoryPortSignal::ReadData)));
    }

    fn add_write_port(&mut self, port: MemoryPortConfig, enable: String) {
        let config = self.config;
        let cycles = self.config.write_latency - 1;
        let enable = self.add_pipeline(port, "write_en", enable, 1, cycles, "");
        let mut delay_signal =
            |role, signal, width| self.add_pipeline(port, role, port.format_signal_name(signal), width, cycles, "");
        let address = delay_signal("write_addr", MemoryPortSignal::Address, config.address_width);
        let data = delay_signal("write_data", MemoryPortSignal::WriteData, config.width);
        let mask_width = config.get_mask_width();
        let mask = (mask_width != 1).then(|| delay_signal("write_mask", MemoryPortSignal::Mask, mask_width));
        let statements = self.clocked_statements.entry(port.clock_port_index).or_default();
        let Some(mask) = mask else {
            statements.push(format!("if ({enable}) Memory[{address}] <= {data};"));
            return;
        };
        for lane in 0..mask_width {
            let bits = format!("[{}:{}]", (lane + 1) * config.mask_granularity - 1, lane * config.mask_granularity);
            statements.push(format!("if ({enable} && {mask}[{lane}]) Memory[{address}]{bits} <= {data}{bits};"));
        }
    }

    fn emit_body(&self, out: &mut LineWriter) {
        let config = self.config;
        if self.options.distributed_ram_attribute && config.read_latency == 0 {
            out.write_attribute("ram_style = \"distributed\"");
        }
        let last_address = format_sized_number(config.depth - 1);
        out.begin_line()
            .write_formatted(format_args!("reg [{}:0] Memory[0:{last_address}];", config.width - 1))
            .end_line();
        for (name, width) in &self.registers {
            out.begin_declaration("reg", *width).write_str(name).write_str(";").end_line();
        }
        // For the first port with each clock, the clock signals of the later ports with that clock.
        let mut shared_clocks = vec![Vec::new(); config.ports.len()];
        for (index, port) in config.ports.iter().enumerate() {
            if port.clock_port_index != index {
                shared_clocks[port.clock_port_index].push(port.format_signal_name(MemoryPortSignal::Clock));
            }
        }
        for (&first_port_index, statements) in &self.clocked_statements {
            let other_clocks = &shared_clocks[first_port_index];
            let comment =
                if other_clocks.is_empty() { String::new() } else { format!(" // also {}", other_clocks.join(", ")) };
            emit_line!(
                out,
                "always @(posedge {}) begin{comment}",
                config.ports[first_port_index].format_signal_name(MemoryPortSignal::Clock)
            )
            .increase_indent();
            for statement in statements {
                out.write_line(statement);
            }
            out.decrease_indent().write_line("end");
        }
        self.emit_initial_block(out);
        for assignment in &self.assignments {
            out.write_line(assignment);
        }
    }

    /// Emits the initialization. Randomization comes first, so that it does not overwrite the words of an init file.
    fn emit_initial_block(&self, out: &mut LineWriter) {
        let init_file = self.config.init_file.as_ref();
        let inline_init_file = init_file.filter(|init_file| init_file.inline);
        let randomize_words = self.options.randomize_memories && init_file == inline_init_file;
        let randomize_registers = self.options.randomize_registers && !self.registers.is_empty();
        if inline_init_file.is_some() {
            out.write_line("initial begin").increase_indent();
        }
        if randomize_words || randomize_registers {
            out.used_macros |= MacroSet::MEMORIES;
            out.write_line("`ifdef ENABLE_INITIAL_MEM_");
            if inline_init_file.is_none() {
                out.write_line("initial begin").increase_indent();
            }
            out.write_line("`INIT_RANDOM_PROLOG_");
            if randomize_words {
                emit_random_words(out, "Memory", self.config);
            }
            if randomize_registers {
                out.write_line("`ifdef RANDOMIZE_REG_INIT");
                for (name, width) in &self.registers {
                    emit_random_assignment(out, name, *width);
                }
                out.write_endif();
            }
            if inline_init_file.is_none() {
                out.decrease_indent().write_line("end");
            }
            out.write_endif();
        }
        if let Some(init_file) = inline_init_file {
            emit_readmem(out, "Memory", init_file);
            out.decrease_indent().write_line("end");
        }
    }
}
