//! Generates self-running circuits in which nearly every signal changes in every cycle.

const MADD_CORE: &str = include_str!("../../../designs/madd/core.fir");
const CIRCUIT_HEADER: &str = "FIRRTL version 6.0.0\ncircuit Harness :\n";

/// The number of cycles in reset that the circuits need, with a margin.
pub const RESET_CYCLE_COUNT: u64 = 10;

/// An endless loop with a `madd`, a load, a store and a jump.
const MADD_PROGRAM: [u32; 8] = [
    0x0010_8093, // addi x1, x1, 1
    0xfe30_f133, // madd x2, x1, x3
    0x0021_c1b3, // xor  x3, x3, x2
    0x0fc1_f213, // andi x4, x3, 252
    0x0002_2283, // lw   x5, 0(x4)
    0x0022_2223, // sw   x2, 4(x4)
    0x0051_81b3, // add  x3, x3, x5
    0xfe5f_f06f, // j    0
];

/// Returns the name and source of each circuit. Each prints a checksum and stops after `cycle_count` cycles out of reset.
pub fn generate_active_circuits(cycle_count: u64) -> [(&'static str, String); 3] {
    let madd_modules = MADD_CORE.replace("circuit Core :", "circuit Harness :").replace("public module", "module");
    [
        ("arx", CIRCUIT_HEADER.to_owned() + &format_harness(generate_arx_round(), cycle_count)),
        ("keccak", CIRCUIT_HEADER.to_owned() + &format_harness(generate_keccak_round(), cycle_count)),
        ("madd", madd_modules + &format_harness(generate_madd_system(), cycle_count)),
    ]
}

/// Returns a circuit with `stage_count` pipeline stages of two lines each, which stops after 10 cycles out of reset.
pub fn generate_pipeline(stage_count: usize) -> String {
    let mut statements = vec!["node stage0 = bits(cycle, 31, 0)".to_owned()];
    for index in 1..=stage_count {
        let input = format!("stage{}", index - 1);
        let mixed = format_add(&format_rotation(&input, 32, index % 32), &format!("xor({input}, UInt({index}))"));
        statements.push(format!("reg stage{index} : UInt<32>, clock"));
        statements.push(format!("connect stage{index}, {mixed}"));
    }
    statements.push(format!("node checksum = stage{stage_count}"));
    CIRCUIT_HEADER.to_owned() + &format_harness(statements, 10)
}

/// Returns the top module around `statements`, which may read the counter `cycle` and must declare `checksum`.
fn format_harness(statements: Vec<String>, cycle_count: u64) -> String {
    let body = statements.join("\n    ");
    format!(
        r#"  public module Harness :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<64>, clock, reset, UInt(1)
    connect cycle, tail(add(cycle, UInt(1)), 1)
    {body}
    when eq(cycle, UInt({cycle_count})) :
      printf(clock, UInt(1), "%x\n", checksum)
      stop(clock, UInt(1), 0)
"#
    )
}

fn format_add(left: &str, right: &str) -> String {
    format!("tail(add({left}, {right}), 1)")
}

/// Returns the expression that rotates `value` of `width` bits left by `amount`, which is less than `width`.
fn format_rotation(value: &str, width: usize, amount: usize) -> String {
    if amount == 0 {
        return value.into();
    }
    format!("cat(tail({value}, {amount}), shr({value}, {}))", width - amount)
}

fn format_parity(values: impl IntoIterator<Item = String>) -> String {
    values.into_iter().reduce(|left, right| format!("xor({left}, {right})")).unwrap_or_default()
}

/// Returns the declarations of the registers `state0`, `state1` and so on, and of their `checksum`.
fn declare_state(word_count: usize, width: usize) -> Vec<String> {
    let mut statements: Vec<String> = (0..word_count)
        .map(|index| format!("regreset state{index} : UInt<{width}>, clock, reset, UInt({})", index + 1))
        .collect();
    statements.push(format!("node checksum = {}", format_parity((0..word_count).map(|index| format!("state{index}")))));
    statements
}

/// Returns statements that apply a ChaCha double round to 16 words of 32 bits in each cycle.
fn generate_arx_round() -> Vec<String> {
    let mut statements = declare_state(16, 32);
    let mut words: Vec<String> = (0..16).map(|index| format!("state{index}")).collect();
    let mut assign_word = |word: &mut String, expression: String| {
        *word = format!("word{}", statements.len());
        statements.push(format!("node {word} = {expression}"));
    };
    // A skew of 0 selects the columns of the 4x4 state, and a skew of 1 its diagonals.
    for skew in [0, 1] {
        for column in 0..4 {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| 4 * row + (column + skew * row) % 4);
            for (sum, addend, mixed, amount) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
                let expression = format_add(&words[sum], &words[addend]);
                assign_word(&mut words[sum], expression);
                let expression = format_rotation(&format!("xor({}, {})", words[mixed], words[sum]), 32, amount);
                assign_word(&mut words[mixed], expression);
            }
        }
    }
    statements.extend(words.iter().enumerate().map(|(index, word)| format!("connect state{index}, {word}")));
    statements
}

/// Returns statements that apply a Keccak round to 25 lanes of 64 bits in each cycle, with `cycle` as the round constant.
fn generate_keccak_round() -> Vec<String> {
    let mut statements = declare_state(25, 64);
    let get_lane_index = |x: usize, y: usize| x % 5 + 5 * (y % 5);
    // Theta.
    for x in 0..5 {
        let parity = format_parity((0..5).map(|y| format!("state{}", get_lane_index(x, y))));
        statements.push(format!("node parity{x} = {parity}"));
    }
    for lane in 0..25 {
        let rotated = format_rotation(&format!("parity{}", (lane + 1) % 5), 64, 1);
        statements.push(format!("node theta{lane} = xor(state{lane}, xor(parity{}, {rotated}))", (lane + 4) % 5));
    }
    // Rho and pi: each lane but the first is rotated by a triangular number, and moves along one 24-cycle.
    statements.push("node moved0 = theta0".into());
    let mut position = (1, 0);
    for step in 1..=24 {
        let (x, y) = position;
        position = (y, (2 * x + 3 * y) % 5);
        let rotated = format_rotation(&format!("theta{}", get_lane_index(x, y)), 64, step * (step + 1) / 2 % 64);
        statements.push(format!("node moved{} = {rotated}", get_lane_index(position.0, position.1)));
    }
    // Chi and iota.
    for lane in 0..25 {
        let [next, after_next] = [1, 2].map(|offset| get_lane_index(lane + offset, lane / 5));
        let chi = format!("xor(moved{lane}, and(not(moved{next}), moved{after_next}))");
        let iota = if lane == 0 { format!("xor({chi}, cycle)") } else { chi };
        statements.push(format!("connect state{lane}, {iota}"));
    }
    statements
}

/// Returns statements that run `MADD_PROGRAM` on the MADD core, with 64 words of data memory.
fn generate_madd_system() -> Vec<String> {
    const SYSTEM: &str = "\
        inst core of Core
        connect core.clock, clock
        connect core.reset, reset
        connect core.boot_address, UInt(0)
        reg instruction : UInt<32>, clock
        connect instruction, program[bits(core.code.address, 4, 2)]
        connect core.code.read_data, instruction
        cmem ram : UInt<32>[64]
        node word_address = bits(core.data.address, 7, 2)
        read mport load = ram[word_address], clock
        reg read_data : UInt<32>, clock
        connect read_data, load
        connect core.data.read_data, read_data
        write mport store = ram[word_address], clock
        when orr(core.data.write_mask) : connect store, core.data.write_data
        regreset checksum : UInt<32>, clock, reset, UInt(0)
        when core.retire.valid : connect checksum, tail(add(checksum, core.retire.op.rd.value), 1)";
    let mut statements = vec![format!("wire program : UInt<32>[{}]", MADD_PROGRAM.len())];
    for (index, instruction) in MADD_PROGRAM.iter().enumerate() {
        statements.push(format!("connect program[{index}], UInt({instruction})"));
    }
    statements.extend(SYSTEM.lines().map(|line| line.trim().to_owned()));
    statements
}
