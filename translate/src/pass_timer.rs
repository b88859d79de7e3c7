//! Records the start time of each compilation phase.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The phases begun so far. Clones share one list, so that the progress thread can read it.
#[derive(Clone, Default)]
pub(crate) struct PassTimer(Arc<Mutex<Vec<(&'static str, Instant)>>>);

impl PassTimer {
    /// Ends the current phase and begins `phase`.
    pub fn begin_phase(&self, phase: &'static str) {
        self.lock_phases().push((phase, Instant::now()));
    }

    pub fn get_current_phase(&self) -> &'static str {
        self.lock_phases().last().map_or("", |&(phase, _)| phase)
    }

    /// Returns each phase with its duration. That of the current phase ends now.
    pub fn get_phase_durations(&self) -> Vec<(&'static str, Duration)> {
        let phases = self.lock_phases();
        let ends = phases.iter().skip(1).map(|&(_, start)| start).chain([Instant::now()]);
        phases.iter().zip(ends).map(|(&(phase, start), end)| (phase, end - start)).collect()
    }

    fn lock_phases(&self) -> MutexGuard<'_, Vec<(&'static str, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
