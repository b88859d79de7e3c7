//! A status line on the terminal that shows the current phase of a long run.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::pass_timer::PassTimer;

pub(super) const INITIAL_DELAY: Duration = Duration::from_secs(2);
pub(super) const REFRESH_INTERVAL: Duration = Duration::from_millis(100);

/// Shows the status line until it is dropped, and then erases it.
pub(super) struct ProgressIndicator {
    /// The rendering thread, and a sender whose drop stops it. `None` if standard error is not a terminal.
    worker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl ProgressIndicator {
    /// Starts a thread that shows the current phase of `timer`, if standard error is a terminal.
    pub fn spawn_thread(timer: &PassTimer) -> ProgressIndicator {
        if !io::stderr().is_terminal() {
            return ProgressIndicator { worker: None };
        }
        let timer = timer.clone();
        let start_time = Instant::now();
        let (stop_sender, stop_receiver) = mpsc::channel();
        let show_progress = move || {
            let mut timeout = INITIAL_DELAY;
            let mut width = 0;
            while stop_receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                // The status line must not mix with typed input or with printed output.
                let line = match timer.get_current_phase() {
                    "open" if io::stdin().is_terminal() => String::new(),
                    "print" if io::stdout().is_terminal() => String::new(),
                    phase => format!("{phase}... {} s", start_time.elapsed().as_secs()),
                };
                overwrite_line(&line, &mut width);
                timeout = REFRESH_INTERVAL;
            }
            overwrite_line("", &mut width);
        };
        let thread = thread::Builder::new().spawn(show_progress).ok();
        ProgressIndicator { worker: thread.map(|thread| (stop_sender, thread)) }
    }
}

/// Writes `line` over the previous line of `width` characters, returns the cursor to column 0, and updates `width`.
pub(super) fn overwrite_line(line: &str, width: &mut usize) {
    let previous_width = std::mem::replace(width, line.len());
    if line.len().max(previous_width) > 0 {
        let _closed = write!(io::stderr(), "\r{line:previous_width$}\r");
    }
}

impl Drop for ProgressIndicator {
    fn drop(&mut self) {
        if let Some((stop_sender, thread)) = self.worker.take() {
            drop(stop_sender);
            let _panicked = thread.join();
        }
    }
}
