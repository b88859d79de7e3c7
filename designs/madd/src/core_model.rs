//! Drives the ports of `core.fir` in the simulator, and records its waveforms.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use fircone::firrtl::PreserveValues;
use fircone::hw::Bits;
use fircone::{Compilation, Input, Options};
use fircone_sim::{SignalId, Simulator, SimulatorOptions, VcdWriter, WritableSignal};

use crate::Result;

const TOP_NAME: &str = "Core";

/// Declares `Outputs`, with one field for each output port of the same name.
macro_rules! declare_outputs {
    ($($port:ident),*) => {
        /// The values of the core's output ports before a rising clock edge.
        pub struct Outputs { $(pub $port: u32),* }

        struct OutputPorts { $($port: SignalId),* }

        impl OutputPorts {
            fn new(simulator: &Simulator) -> Result<OutputPorts> {
                Ok(OutputPorts { $($port: simulator.find_signal(stringify!($port))?),* })
            }

            fn peek_values(&self, simulator: &mut Simulator) -> Outputs {
                Outputs { $($port: simulator.peek(self.$port).to_u32_saturating()),* }
            }
        }
    };
}

declare_outputs! {
    code_address,
    data_valid, data_address, data_write_mask, data_write_data,
    retire_valid, retire_op_pc, retire_op_instruction, retire_op_rd_register, retire_op_rd_value,
    retire_op_trap_valid, retire_op_trap_cause, retire_op_trap_value
}

/// The registered read data of the RAM's two ports.
#[derive(Clone, Copy, Default)]
pub struct ReadData {
    pub code: u32,
    pub data: u32,
}

/// The running core. The simulation time advances by one at each clock edge.
pub struct CoreModel {
    simulator: Simulator,
    clock: WritableSignal,
    code_read_data: WritableSignal,
    data_read_data: WritableSignal,
    output_ports: OutputPorts,
    vcd_writer: Option<VcdWriter<BufWriter<File>>>,
}

impl CoreModel {
    /// Compiles and loads the core in `core_path`. Writes its waveforms to `vcd_path`, if there is one.
    pub fn new(core_path: &Path, vcd_path: Option<&Path>) -> Result<CoreModel> {
        let mut compiler_options = Options::default();
        let mut simulator_options = SimulatorOptions::default();
        if vcd_path.is_some() {
            compiler_options.lower.preserve_values = PreserveValues::Named;
            simulator_options.flatten.exposes_signals = true;
        }
        let design = Compilation::new(&Input::file(core_path)?, &compiler_options).design()?;
        let top = design.modules.keys().find(|&id| design.modules[id].name == TOP_NAME);
        let top = top.ok_or_else(|| format!("{} has no module `{TOP_NAME}`", core_path.display()))?;
        let simulator = Simulator::new(&design, top, &simulator_options)?;
        let create_vcd_writer = |path| VcdWriter::new(BufWriter::new(File::create(path)?), &simulator, TOP_NAME);
        Ok(CoreModel {
            clock: simulator.find_writable_signal("clock")?,
            code_read_data: simulator.find_writable_signal("code_read_data")?,
            data_read_data: simulator.find_writable_signal("data_read_data")?,
            output_ports: OutputPorts::new(&simulator)?,
            vcd_writer: vcd_path.map(create_vcd_writer).transpose()?,
            simulator,
        })
    }

    /// Holds the core in reset for one rising clock edge, after which it starts at `boot_address`.
    pub fn apply_reset(&mut self, boot_address: u32) -> Result<()> {
        let reset = self.simulator.find_writable_signal("reset")?;
        let boot_address_port = self.simulator.find_writable_signal("boot_address")?;
        self.simulator.poke(&boot_address_port, &Bits::new(32, boot_address.into()));
        self.simulator.poke(&reset, &true.into());
        self.set_clock(false);
        self.finish_time_step()?;
        self.set_clock(true);
        self.simulator.poke(&reset, &false.into());
        self.finish_time_step()
    }

    /// Lowers the clock, and returns the outputs for the next rising edge.
    pub fn sample_outputs(&mut self) -> Result<Outputs> {
        self.set_clock(false);
        self.finish_time_step()?;
        Ok(self.output_ports.peek_values(&mut self.simulator))
    }

    /// Raises the clock, and then drives `read_data`, as a register on that clock would.
    pub fn raise_clock(&mut self, read_data: ReadData) -> Result<()> {
        self.set_clock(true);
        self.simulator.poke(&self.code_read_data, &Bits::new(32, read_data.code.into()));
        self.simulator.poke(&self.data_read_data, &Bits::new(32, read_data.data.into()));
        self.finish_time_step()
    }

    /// Flushes the core's `printf` output and waveforms.
    pub fn flush_output(&mut self) -> Result<()> {
        self.simulator.flush_output();
        if let Some(writer) = &mut self.vcd_writer {
            writer.flush()?;
        }
        Ok(())
    }

    fn set_clock(&mut self, level: bool) {
        self.simulator.poke(&self.clock, &level.into());
        self.simulator.settle_logic();
    }

    /// Records the waveforms and advances the time. Returns an error if a statement in the core has ended the simulation.
    fn finish_time_step(&mut self) -> Result<()> {
        if let Some(writer) = &mut self.vcd_writer {
            writer.write_changes(&mut self.simulator)?;
        }
        self.simulator.set_time(self.simulator.get_time() + 1);
        if let Some(outcome) = self.simulator.take_outcome() {
            self.flush_output()?;
            return Err(format!("the core ended the simulation: {outcome:?}").into());
        }
        Ok(())
    }
}
