# Formats the trace records of a testbench as assembly. Uses objdump to disassemble the standard instructions.
#
# Environment: OBJDUMP (the executable), ELF (the program) and TEMPORARY_FILE (a file that is overwritten).

BEGIN {
    split("zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6", register_names)
    read_listing("\"$OBJDUMP\" -M no-aliases -d \"$ELF\"")
}

function get_register_name(register_index) { return register_names[register_index + 1] }

function parse_hex(digits,    i, value) {
    for (i = 1; i <= length(digits); i++) value = 16 * value + index("0123456789abcdef", substr(digits, i, 1)) - 1
    return value
}

function extract_bits(word, low, width) { return int(word / 2 ^ low) % 2 ^ width }

function format_assembly(mnemonic, operands) { return sprintf("%-7s %s", mnemonic, operands) }

# Runs the objdump `command`, and stores each disassembled instruction in `listing`, keyed by address and encoding.
function read_listing(command,    line, columns) {
    while ((command | getline line) > 0) {
        if (split(line, columns, "\t") < 3 || columns[3] ~ /^\./) continue
        gsub(/[ :]/, "", columns[1])
        gsub(/ /, "", columns[2])
        sub(/ #.*/, "", columns[4])
        gsub(/,/, ", ", columns[4])
        listing[columns[1], columns[2]] = format_assembly(columns[3], columns[4])
    }
    close(command)
}

# Adds `encoding` at `pc` to `listing`. Handles words absent from the ELF disassembly: madd, data and modified code.
function disassemble_word(pc, encoding,    word, i, bytes) {
    word = parse_hex(encoding)
    listing[pc, encoding] = format_assembly(".word", "0x" encoding)
    if (extract_bits(word, 0, 7) == 51 && extract_bits(word, 12, 3) == 7 && extract_bits(word, 25, 7) == 127) {
        listing[pc, encoding] = format_assembly("madd",
            get_register_name(extract_bits(word, 7, 5)) ", " get_register_name(extract_bits(word, 15, 5)) ", " \
            get_register_name(extract_bits(word, 20, 5)))
        return
    }
    for (i = 0; i < 4; i++) bytes = bytes sprintf("\\%03o", extract_bits(word, 8 * i, 8))
    read_listing("printf '" bytes "' >\"$TEMPORARY_FILE\" && " \
        "\"$OBJDUMP\" -M no-aliases -D -b binary -m riscv:rv32 --adjust-vma=0x" pc " \"$TEMPORARY_FILE\"")
}

function print_instruction(cycle, pc, encoding, effect,    line) {
    if (!((pc, encoding) in listing)) disassemble_word(pc, encoding)
    line = sprintf("%8s  %s  %s  %-32s  %s", cycle, pc, encoding, listing[pc, encoding], effect)
    sub(/ +$/, "", line)
    print line
}

$1 == "retire" { print_instruction($2, $3, $4, $5 == 0 ? "" : get_register_name($5) " = 0x" $6); next }
$1 == "trap" { print_instruction($2, $3, $4, "trap, mcause = " $5); next }

# Line-buffer console output, so that trace records do not split a line.
$1 == "console" && $2 != 10 { console_line = console_line sprintf("%c", $2); next }
$1 == "console" { print console_line; console_line = ""; next }

{
    if (console_line != "") print console_line
    console_line = ""
    print
}
