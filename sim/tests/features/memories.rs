//! Dense and sparse memories, and access to them through the library.

use fircone_hw::transform::FlattenOptions;
use fircone_hw::{Bits, Design};
use fircone_sim::{SimulatorError, SimulatorOptions};

use crate::{Testbench, compile_design, create_simulators};

/// The depths of a dense memory, a sparse one of 2 GiB, and one that no host could allocate.
const DEPTHS: [u64; 3] = [1000, 1 << 28, 1 << 40];

fn compile_memory(depth: u64) -> Design {
    compile_design(&format!(
        "
  public module Top :
    input clock : Clock
    input address : UInt<40>
    input is_write : UInt<1>
    input data : UInt<64>
    output word : UInt<64>
    cmem ram : UInt<64>[{depth}]
    read mport reader = ram[address], clock
    connect word, reader
    when is_write :
      write mport writer = ram[address], clock
      connect writer, data"
    ))
}

#[test]
fn memory_keeps_distant_words_apart() {
    for depth in DEPTHS {
        let addresses = [0, 511, 512, depth / 2, depth / 2 + 1, depth - 1];
        for mut simulator in create_simulators(&compile_memory(depth), SimulatorOptions::default()) {
            for address in addresses {
                simulator.set_signals(&[("address", address), ("is_write", 1), ("data", !address)]);
                assert_eq!(simulator.get_signal("word"), 0);
                simulator.run_cycles(1);
                assert_eq!(simulator.get_signal("word"), !address);
            }
            for address in addresses {
                simulator.set_signals(&[("address", address)]);
                assert_eq!(simulator.get_signal("word"), !address);
            }
        }
    }
}

#[test]
fn seed_gives_reproducible_words_that_survive_adjacent_writes() {
    for depth in DEPTHS {
        let design = compile_memory(depth);
        let mut words = Vec::new();
        for seed in [1, 2] {
            for mut simulator in create_simulators(&design, SimulatorOptions { seed: Some(seed), ..Default::default() })
            {
                simulator.set_signals(&[("address", depth - 1)]);
                let word = simulator.get_signal("word");
                simulator.set_signals(&[("address", depth - 2), ("is_write", 1)]);
                assert_ne!(simulator.get_signal("word"), word);
                simulator.run_cycles(1);
                simulator.set_signals(&[("address", depth - 1)]);
                assert_eq!(simulator.get_signal("word"), word);
                words.push(word);
            }
        }
        words.dedup();
        assert_eq!(words.len(), 2, "expected one word for each seed: {words:x?}");
    }
}

#[test]
fn library_reads_and_writes_memory_words() {
    for depth in DEPTHS {
        let flatten = FlattenOptions { exposes_signals: true, ..FlattenOptions::default() };
        for mut simulator in
            create_simulators(&compile_memory(depth), SimulatorOptions { flatten, ..Default::default() })
        {
            simulator.set_signals(&[("address", depth - 1), ("is_write", 1), ("data", 7)]);
            simulator.run_cycles(2);
            assert_eq!(simulator.read_memory("ram", depth - 1).unwrap(), Bits::new(64, 7));
            simulator.write_memory("ram", depth - 1, &Bits::ones(100)).unwrap();
            assert_eq!(simulator.get_signal("word"), u64::MAX);
            assert!(matches!(simulator.read_memory("ram", depth), Err(SimulatorError::AddressOutOfRange { .. })));
            assert!(matches!(simulator.read_memory("rom", 0), Err(SimulatorError::UnknownMemory { .. })));
        }
    }
}
