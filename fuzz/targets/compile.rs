//! Compiles arbitrary input, and asserts that each failure is reported as a diagnostic with a code.
//!
//! The compiler detects the input format from the source, so the seed corpus determines which parser is fuzzed.

#![no_main]

use fircone::Options;

libfuzzer_sys::fuzz_target!(
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |source: &str| {
        if let Err(error) = fircone::compile(source, &Options::default()) {
            assert!(error.to_string().contains("error["));
        }
    }
);
