//! Removes uncommitted output when a signal terminates the program. Only the programs do this, never the library.

use std::ffi::c_int;
use std::sync::Arc;
use std::{mem, ptr, thread};

use fircone_base::{Code, Diagnostic};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::out_of_memory::build_thread_error;
use crate::output::TemporaryPaths;

const TERMINATING_SIGNALS: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];

/// Starts a thread that removes `temporary_paths` on a terminating signal, and then takes the signal's default action.
///
/// A run that has committed its output has succeeded, so it is left to exit normally unless a second signal arrives.
pub(super) fn install_cleanup_handler(temporary_paths: Arc<TemporaryPaths>) -> Result<(), Diagnostic> {
    let mut signals = Signals::new(TERMINATING_SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)))
        .map_err(|error| Diagnostic::new(Code::Io, format!("cannot install the signal handler: {error}")))?;
    let handle_signals = move || {
        for (index, signal) in signals.forever().enumerate() {
            let terminate = || emulate_default_handler(signal).expect("each terminating signal has a default action");
            temporary_paths.abort_unless_committed(terminate);
            if index > 0 {
                terminate();
            }
        }
    };
    thread::Builder::new().spawn(handle_signals).map_err(build_thread_error)?;
    Ok(())
}

/// Returns `true` if the parent process, such as `nohup`, has set `signal` to be ignored.
#[allow(unsafe_code)]
pub(super) fn is_ignored(signal: c_int) -> bool {
    // SAFETY: All zeros is a valid `sigaction`. With a null new action, the call only writes the current one to `action`.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
