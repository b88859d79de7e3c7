//! Parses arbitrary bytes as a memory file, and asserts that each word is in range and each error has a line number.

#![no_main]

const DEPTH: u64 = 1000;
const WIDTH: u32 = 70;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for radix in [2, 16] {
        let text = String::from_utf8_lossy(bytes);
        let result = fircone_sim::parse_memory_file(&text, radix, DEPTH, WIDTH, |address, word| {
            assert!(address < DEPTH && word.count_significant_bits() <= WIDTH);
        });
        if let Err(message) = result {
            assert!(message.starts_with("line "));
        }
    }
});
