//! Shares standard error between the buffered prints of a simulation and, on a terminal, its status line.

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::rc::Rc;
use std::time::Instant;

use fircone_sim::Simulator;

use super::progress::{INITIAL_DELAY, REFRESH_INTERVAL, overwrite_line};
use crate::simulation::TestBench;

/// The content of the last line of standard error.
#[derive(Default)]
struct LastLine {
    /// The number of characters of the status line, or zero if it is not shown.
    status_width: usize,
    /// Whether a print has left the line unterminated, in which case no status may overwrite it.
    has_partial_print: bool,
}

/// Writes prints to standard error, after erasing the status line.
struct PrintWriter(Rc<RefCell<LastLine>>);

impl Write for PrintWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut line = self.0.borrow_mut();
        overwrite_line("", &mut line.status_width);
        let byte_count = io::stderr().write(bytes)?;
        if let Some(&last_byte) = bytes[..byte_count].last() {
            line.has_partial_print = last_byte != b'\n';
        }
        Ok(byte_count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Flushes the prints and updates the status line at a fixed interval.
pub(super) struct Console {
    last_line: Rc<RefCell<LastLine>>,
    is_terminal: bool,
    start_time: Instant,
    refresh_time: Instant,
    /// The cycle count at `refresh_time`.
    refresh_cycle_count: u64,
}

impl Console {
    /// Returns the console that receives the prints of `simulator` from now on.
    pub fn attach_to(simulator: &mut Simulator) -> Console {
        let last_line = Rc::default();
        simulator.set_print_output(Box::new(BufWriter::new(PrintWriter(Rc::clone(&last_line)))));
        let start_time = Instant::now();
        let is_terminal = io::stderr().is_terminal();
        Console { last_line, is_terminal, start_time, refresh_time: start_time, refresh_cycle_count: 0 }
    }

    /// Flushes the prints of `bench` and shows its cycle count and speed, unless that was done within the last interval.
    pub fn refresh_if_due(&mut self, bench: &mut TestBench) {
        let now = Instant::now();
        let interval = now - self.refresh_time;
        if interval < REFRESH_INTERVAL {
            return;
        }
        bench.simulator.flush_output();
        let cycle_count = bench.get_cycle_count();
        let mut line = self.last_line.borrow_mut();
        if self.is_terminal && !line.has_partial_print && now - self.start_time >= INITIAL_DELAY {
            let speed = (cycle_count - self.refresh_cycle_count) as f64 / interval.as_secs_f64();
            overwrite_line(&format!("cycle {cycle_count}, {speed:.0} cycles/s"), &mut line.status_width);
        }
        self.refresh_time = now;
        self.refresh_cycle_count = cycle_count;
    }

    /// Flushes the prints of `simulator`, and leaves the cursor at the start of an empty line.
    pub fn finish_output(self, simulator: &mut Simulator) {
        simulator.flush_output();
        let mut line = self.last_line.borrow_mut();
        overwrite_line("", &mut line.status_width);
        if line.has_partial_print {
            let _closed = writeln!(io::stderr());
        }
    }
}
