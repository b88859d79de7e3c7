//! Defers a terminating signal, such as that of Ctrl-C, until a simulation has flushed its output.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use fircone_base::{Code, Diagnostic};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::low_level::emulate_default_handler;

/// The number of the signal that has arrived, or zero.
pub(super) struct InterruptFlag(Arc<AtomicUsize>);

impl InterruptFlag {
    /// Installs the handlers. A second Ctrl-C terminates the process at once, even inside a foreign function.
    pub fn install() -> Result<InterruptFlag, Diagnostic> {
        let signal_number = Arc::new(AtomicUsize::new(0));
        let register_handlers = |signal: c_int| {
            // `timeout` sends its `SIGTERM` twice: to the process, and to the process group.
            if signal == SIGINT {
                let has_arrived = Arc::new(AtomicBool::new(false));
                flag::register_conditional_default(signal, Arc::clone(&has_arrived))?;
                flag::register(signal, has_arrived)?;
            }
            flag::register_usize(signal, Arc::clone(&signal_number), signal as usize)
        };
        for signal in [SIGINT, SIGTERM] {
            #[cfg(unix)]
            if super::signals::is_ignored(signal) {
                continue;
            }
            register_handlers(signal)
                .map_err(|error| Diagnostic::new(Code::Io, format!("cannot install the signal handler: {error}")))?;
        }
        Ok(InterruptFlag(signal_number))
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Takes the default action of the signal if one has arrived, so that the parent process sees the cause of the exit.
    pub fn terminate_if_set(self) {
        if self.is_set() {
            let signal = self.0.load(Ordering::Relaxed) as c_int;
            emulate_default_handler(signal).expect("each terminating signal has a default action");
        }
    }
}
