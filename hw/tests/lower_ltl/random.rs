//! Compares the monitors of random properties with the reference evaluator, on random traces.

use std::collections::BTreeSet;

use fastrand::Rng;
use fircone_hw::{AssertionKind, ClockEdge};

use crate::expression::{Expression, INPUT_COUNT, generate_property};
use crate::reference::find_decision_ticks;
use crate::testbench::{Stimulus, Testbench, find_reported_ticks};

const PROPERTY_COUNT: u64 = 1000;
const TRACES_PER_PROPERTY: usize = 3;
const TRACE_LENGTH: usize = 10;

fn generate_stimuli(rng: &mut Rng) -> Vec<Stimulus> {
    let percentages = [(); INPUT_COUNT].map(|()| [20, 50, 90][rng.usize(..3)]);
    let generate_stimulus = |_| Stimulus {
        letter: percentages.iter().fold(0, |letter, &percentage| letter << 1 | u64::from(rng.u8(..100) < percentage)),
        disabling_input: ["enable", "disable"].get(rng.usize(..30)).copied(),
        is_pulse: rng.bool(),
    };
    (0..TRACE_LENGTH).map(generate_stimulus).collect()
}

/// Returns the start and the decision tick of each attempt that has `result` and is not disabled.
fn find_decided_attempts(property: &Expression, stimuli: &[Stimulus], result: bool) -> Vec<(usize, usize)> {
    let trace: Vec<u64> = stimuli.iter().map(|stimulus| stimulus.letter).collect();
    let decision_ticks = find_decision_ticks(property, &trace, result).into_iter().enumerate();
    let is_enabled = |&(start, end): &(usize, usize)| {
        (start..=end).all(|tick| stimuli[tick].disabling_input.is_none() || (tick == start && stimuli[tick].is_pulse))
    };
    decision_ticks.filter_map(|(start, end)| Some((start, end?))).filter(is_enabled).collect()
}

fn compare_with_reference(kind: AssertionKind) {
    let is_cover = kind == AssertionKind::Cover;
    let mut multicycle_count = 0;
    for seed in 0..PROPERTY_COUNT {
        let mut rng = Rng::with_seed(seed);
        let property = generate_property(&mut rng, 2 + (seed % 3) as u32);
        let edge = [ClockEdge::Rising, ClockEdge::Falling, ClockEdge::Both][rng.usize(..3)];
        let mut testbench = Testbench::new(INPUT_COUNT);
        testbench.add_clocked_assertion(kind, edge, &property);
        let design = testbench.into_design();
        for _ in 0..TRACES_PER_PROPERTY {
            let stimuli = generate_stimuli(&mut rng);
            let attempts = find_decided_attempts(&property, &stimuli, is_cover);
            multicycle_count += u64::from(attempts.iter().any(|(start, end)| start < end));
            let expected: BTreeSet<usize> = attempts.iter().map(|&(_, end)| end).collect();
            let actual = find_reported_ticks(&design, edge, &stimuli);
            // An attempt that has failed may fail again.
            let agrees = if is_cover {
                expected.iter().eq(&actual)
            } else {
                expected.first() == actual.first() && expected.iter().all(|tick| actual.contains(tick))
            };
            assert!(agrees, "seed {seed}: expected {expected:?}, found {actual:?} for {property:?} on {stimuli:?}");
        }
    }
    assert!(multicycle_count > PROPERTY_COUNT / 2, "only {multicycle_count} traces decide a multicycle attempt");
}

#[test]
fn assertions_fail_at_the_reference_tick() {
    compare_with_reference(AssertionKind::Assert);
}

#[test]
fn covers_hold_at_the_reference_ticks() {
    compare_with_reference(AssertionKind::Cover);
}
