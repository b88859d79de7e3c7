//! The files of `$readmemh` and `$readmemb`.

use fastrand::Rng;
use fircone_sim::{SimulatorOptions, parse_memory_file};

use crate::{Testbench, compile_design, create_simulators, get_load_error};

const DEPTH: u64 = 32;
const WIDTH: u32 = 12;
const SAMPLE_FILE: &str = "\u{feff}// caf\u{e9}\r\n0a B_c/* 1\r\n2 */3//4\r\n@1E\txZ1 fabc";

/// Returns the address and the value of each word in `text`.
fn parse_words(text: &str, radix: u32) -> Result<Vec<(u64, u64)>, String> {
    let mut words = Vec::new();
    parse_memory_file(text, radix, DEPTH, WIDTH, |address, word| words.push((address, word.to_u64().unwrap())))?;
    Ok(words)
}

#[test]
fn parser_accepts_comments_addresses_and_line_endings() {
    assert_eq!(parse_words(SAMPLE_FILE, 16), Ok(vec![(0, 0xa), (1, 0xbc), (2, 3), (30, 1), (31, 0xabc)]));
    assert_eq!(parse_words("@10 1_01\n@0 11\n", 2), Ok(vec![(16, 5), (0, 3)]));
    assert_eq!(parse_words("", 16), Ok(Vec::new()));
}

#[test]
fn parser_reports_line_of_error() {
    for (text, radix, expected) in [
        ("1\r\n\r\ng", 16, "line 3: expected a number in base 16, found `g`"),
        ("12", 2, "line 1: expected a number in base 2, found `12`"),
        ("+1", 16, "line 1: expected a number in base 16, found `+1`"),
        ("1 / 2", 16, "line 1: expected a number in base 16, found `/`"),
        ("@ 1", 16, "line 1: expected a number in base 16, found ``"),
        ("1\n/*/ 2", 16, "line 2: expected `*/` to close the comment"),
        ("@1f 1\n2", 16, "line 2: expected an address below the depth 32, found 32"),
    ] {
        assert_eq!(parse_words(text, radix), Err(expected.into()));
    }
    assert!(parse_words("@10000000000000000 1", 16).is_err());
}

#[test]
fn mutated_files_give_words_in_range_or_an_error() {
    let alphabet: Vec<char> = SAMPLE_FILE.chars().chain("\0\u{2028}-?\u{1f600}".chars()).collect();
    let mut rng = Rng::with_seed(0);
    let mut error_count = 0;
    for _ in 0..5000 {
        let mut characters: Vec<char> = SAMPLE_FILE.chars().collect();
        for _ in 0..rng.u8(1..4) {
            let start = rng.usize(..characters.len());
            let end = characters.len().min(start + rng.usize(..3));
            characters.splice(start..end, rng.choose_multiple(alphabet.iter().copied(), 1));
        }
        match parse_words(&String::from_iter(characters), 16) {
            Ok(words) => assert!(words.iter().all(|&(address, value)| address < DEPTH && value >> WIDTH == 0)),
            Err(message) => {
                assert!(message.starts_with("line "), "{message}");
                error_count += 1;
            }
        }
    }
    assert!((500..4500).contains(&error_count), "expected both outcomes to be common, found {error_count} errors");
}

#[test]
fn memory_loads_its_file_or_names_it_in_an_error() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("rom.hex");
    let design = compile_design(&format!(
        r#" %[[{{"class": "firrtl.annotations.MemoryFileInlineAnnotation", "target": "~Top|Top>rom",
  "filename": {path:?}, "hexOrBinary": "h"}}]]
  public module Top :
    input clock : Clock
    input address : UInt<5>
    output word : UInt<{WIDTH}>
    cmem rom : UInt<{WIDTH}>[{DEPTH}]
    read mport reader = rom[address], clock
    connect word, reader"#
    ));
    let prefix = format!("cannot load `{}` into memory `rom`: ", path.display());
    assert!(get_load_error(&design, &SimulatorOptions::default()).starts_with(&prefix));
    std::fs::write(&path, b"1\n\xff").unwrap();
    assert!(get_load_error(&design, &SimulatorOptions::default()).starts_with(&format!("{prefix}line 2: ")));

    std::fs::write(&path, SAMPLE_FILE).unwrap();
    for mut simulator in create_simulators(&design, SimulatorOptions { seed: Some(1), ..Default::default() }) {
        for (address, expected) in parse_words(SAMPLE_FILE, 16).unwrap() {
            simulator.set_signals(&[("address", address)]);
            assert_eq!(simulator.get_signal("word"), expected);
        }
    }
}
