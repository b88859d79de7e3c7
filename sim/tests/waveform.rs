//! Writes waveforms, and reads them back with the parser of the `vcd` crate.

use std::collections::BTreeMap;

use fircone_hw::{Bits, mlir, opt};
use fircone_sim::{Simulator, SimulatorOptions, VcdWriter};
use vcd::{Command, IdCode, ScopeItem};

/// Two instances of a 70-bit accumulator, in series.
const SOURCE: &str = r#"
module {
  hw.module @Top(in %clock : i1, in %step : i70, out total : i70) {
    %a = hw.instance "first" @Accumulator(clock: %clock: i1, step: %step: i70) -> (total: i70)
    %b = hw.instance "second" @Accumulator(clock: %clock: i1, step: %a: i70) -> (total: i70)
    hw.output %b : i70
  }
  hw.module private @Accumulator(in %clock : i1, in %step : i70, out total : i70) {
    %edge = seq.to_clock %clock
    %sum = seq.firreg %0 clock %edge : i70
    %0 = comb.add %sum, %step : i70
    hw.output %sum : i70
  }
}
"#;

/// The time and value of each change of a variable.
type Changes = Vec<(u64, u128)>;

/// Simulates two cycles of `SOURCE` with `step` at 2^65 + 1 and `second_name` as the second instance's name.
fn write_waveform(top_name: &str, second_name: &str) -> Vec<u8> {
    let (mut design, _) = mlir::import_design(SOURCE).unwrap();
    let top = design.modules.keys().find(|&id| design.modules[id].name == "Top").unwrap();
    let name = design.modules[top].texts.add_string(second_name);
    design.modules[top].instances.values_mut().next_back().unwrap().origin.name = name;
    for module in design.modules.values_mut() {
        opt::simplify(module, &opt::Options::default());
    }
    let mut options = SimulatorOptions::default();
    options.flatten.exposes_signals = true;
    let mut simulator = Simulator::new(&design, top, &options).unwrap();
    let clock = simulator.find_writable_signal("clock").unwrap();
    let step = simulator.find_writable_signal("step").unwrap();
    simulator.poke(&step, &Bits::new(6, 2).concat_with(&Bits::new(64, 1)));

    let mut output = Vec::new();
    let mut writer = VcdWriter::new(&mut output, &simulator, top_name).unwrap();
    for time in 0..4 {
        simulator.set_time(time);
        simulator.poke(&clock, &Bits::new(1, time % 2));
        writer.write_changes(&mut simulator).unwrap();
    }
    output
}

/// Adds the slash-separated path of each variable in `items`, after `prefix`, to `paths`.
fn collect_paths(items: &[ScopeItem], prefix: &str, paths: &mut BTreeMap<IdCode, String>) {
    for item in items {
        match item {
            ScopeItem::Scope(scope) => collect_paths(&scope.items, &format!("{prefix}{}/", scope.identifier), paths),
            ScopeItem::Var(variable) => {
                paths.insert(variable.code, format!("{prefix}{}:{}", variable.reference, variable.size));
            }
            _ => panic!("expected a scope or a variable, found {item:?}"),
        }
    }
}

/// Returns the changes of each variable in `waveform`, by `PATH:WIDTH`.
fn read_waveform(waveform: &[u8]) -> BTreeMap<String, Changes> {
    let mut parser = vcd::Parser::new(waveform);
    let mut paths = BTreeMap::new();
    collect_paths(&parser.parse_header().unwrap().items, "", &mut paths);
    let mut changes = BTreeMap::<String, Changes>::new();
    let mut time = 0;
    for command in parser {
        let (code, digits) = match command.unwrap() {
            Command::Timestamp(timestamp) => {
                time = timestamp;
                continue;
            }
            Command::ChangeScalar(code, value) => (code, value.to_string()),
            Command::ChangeVector(code, vector) => (code, vector.to_string()),
            command => panic!("expected a timestamp or a change, found {command:?}"),
        };
        changes.entry(paths[&code].clone()).or_default().push((time, u128::from_str_radix(&digits, 2).unwrap()));
    }
    changes
}

#[test]
fn writes_changes_of_ports_and_nested_signals() {
    const STEP: u128 = (1 << 65) + 1;
    let changes = read_waveform(&write_waveform("Top", "second"));
    assert_eq!(changes["Top/clock:1"], [(0, 0), (1, 1), (2, 0), (3, 1)]);
    assert_eq!(changes["Top/step:70"], [(0, STEP)]);
    assert_eq!(changes["Top/first/sum:70"], [(0, 0), (1, STEP), (3, 2 * STEP)]);
    assert_eq!(changes["Top/second/sum:70"], [(0, 0), (3, STEP)]);
    assert_eq!(changes["Top/total:70"], [(0, 0), (3, STEP)]);
}

#[test]
fn escapes_names_that_are_not_one_token() {
    let changes = read_waveform(&write_waveform("$end", "a $end\n%é[0]..b"));
    assert!(changes.contains_key("%24end/a%20$end%0A%25%C3%A9%5B0]/%/b/sum:70"), "{changes:?}");
}
