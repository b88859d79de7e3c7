//! Captures the prints of a simulator.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use fircone_sim::Simulator;

/// The output of `printf`.
#[derive(Clone, Default)]
pub struct PrintBuffer(Rc<RefCell<Vec<u8>>>);

impl PrintBuffer {
    /// Returns a buffer that receives the prints of `simulator` from now on.
    pub fn attach_to(simulator: &mut Simulator) -> PrintBuffer {
        let buffer = PrintBuffer::default();
        simulator.set_print_output(Box::new(buffer.clone()));
        buffer
    }

    pub fn get_text(&self) -> String {
        String::from_utf8_lossy(&self.0.borrow()).into_owned()
    }
}

impl Write for PrintBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
