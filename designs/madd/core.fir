FIRRTL version 6.0.0
; A five-stage, in-order RISC-V core: RV32IM, Zicsr, Zifencei, machine mode, and
;
;     madd rd, rs1, rs2        rd = rs1 + rs1 * rs2
;
;     Fetch -> Decode -> Execute -> Memory -> Writeback
;
; Each stage holds one instruction, and passes it to the next stage with a `valid`/`ready` handshake.
; No architectural state changes before Memory, so a jump or a trap only flushes the younger instructions.
; Declaration order: the types, the top module, then each stage followed by its functional units.
circuit Core :
  ; A register index and its value: an operand, or a result that is not yet written back.
  ; An unused source or destination register is encoded as x0.
  type Tagged = { register : UInt<5>, value : UInt<32> }

  type Redirect = { valid : UInt<1>, target : UInt<32> }
  type Trap = { valid : UInt<1>, cause : UInt<4>, value : UInt<32> }

  ; Both memory ports expect a synchronous RAM: `read_data` is the word at the previous cycle's `address`.
  ; Addresses are multiples of four.
  type FetchPort = { address : UInt<32>, flip read_data : UInt<32> }
  type DataPort = {
    valid : UInt<1>,
    address : UInt<32>,
    write_mask : UInt<4>,       ; byte enables; zero for a read
    write_data : UInt<32>,
    flip read_data : UInt<32> }

  ; Control signals for the Execute stage.
  type ExecuteControl = {
    alu_funct3 : UInt<3>,
    alu_alternate : UInt<1>,    ; selects sub instead of add, and sra instead of srl
    use_pc : UInt<1>,           ; the ALU's left operand is the pc, not rs1
    use_immediate : UInt<1>,    ; the ALU's right operand is the immediate, not rs2
    immediate : UInt<32>,
    branch : UInt<1>,
    jump : UInt<1>,
    multiply : UInt<1>,
    madd : UInt<1>,             ; set together with `multiply`
    divide : UInt<1> }

  ; Control signals for the Memory stage.
  type MemoryControl = { load : UInt<1>, store : UInt<1>, csr : UInt<1>, mret : UInt<1>, fence_i : UInt<1> }

  ; The output payload of each stage.
  type Fetched = { pc : UInt<32>, instruction : UInt<32> }
  type Decoded = {
    pc : UInt<32>,
    instruction : UInt<32>,
    rs1 : Tagged,
    rs2 : Tagged,
    rd : UInt<5>,
    execute : ExecuteControl,
    memory : MemoryControl,
    trap : Trap }
  type Executed = {
    pc : UInt<32>,
    instruction : UInt<32>,
    rd : UInt<5>,
    result : UInt<32>,          ; the value for rd, the address of a load or store, or a CSR's operand
    store_data : UInt<32>,
    memory : MemoryControl,
    trap : Trap }
  type Retired = { pc : UInt<32>, instruction : UInt<32>, rd : Tagged, trap : Trap }

  ; The position of a load's bytes in the RAM's read data. `first_word` is the lower word of a split access.
  type Load = { valid : UInt<1>, offset : UInt<2>, split : UInt<1>, first_word : UInt<32> }

  public module Core :
    input clock : Clock
    input reset : UInt<1>
    input boot_address : UInt<32>
    output code : FetchPort
    output data : DataPort
    output retire : { valid : UInt<1>, op : Retired } ; each instruction that retires or traps, for tracing

    inst fetch of Fetch
    inst decode of Decode
    inst execute of Execute
    inst memory of Memory
    inst writeback of Writeback

    connect fetch.clock, clock
    connect fetch.reset, reset
    connect decode.clock, clock
    connect decode.reset, reset
    connect execute.clock, clock
    connect execute.reset, reset
    connect memory.clock, clock
    connect memory.reset, reset
    connect writeback.clock, clock
    connect writeback.reset, reset

    connect fetch.boot_address, boot_address
    connect code, fetch.code
    connect data, memory.data
    connect writeback.read_data, data.read_data

    ; Pipeline connections.
    connect decode.in, fetch.out
    connect execute.in, decode.out
    connect memory.in, execute.out
    connect writeback.in, memory.out
    connect retire, writeback.out

    ; Forwarding, register writeback and load-use hazard detection.
    connect execute.from_memory, memory.result
    connect execute.from_writeback, writeback.result
    connect decode.from_writeback, writeback.result
    connect decode.loading, execute.loading

    ; Control-flow redirects. The older instruction, in Memory, has priority.
    node redirect = mux(memory.redirect.valid, memory.redirect, execute.redirect)
    connect fetch.redirect, redirect
    connect decode.flush, redirect.valid
    connect execute.flush, memory.redirect.valid

  ; ---------------------------------------------------------------------------------------------------- Fetch

  ; Fetches sequential instructions, starting at `boot_address` or the most recent `redirect.target`.
  module Fetch :
    input clock : Clock
    input reset : UInt<1>
    input boot_address : UInt<32>
    input redirect : Redirect
    output code : FetchPort
    output out : { valid : UInt<1>, flip ready : UInt<1>, op : Fetched }

    regreset started : UInt<1>, clock, reset, UInt(0)
    connect started, UInt(1)

    ; The address of the instruction on `code.read_data` in the current cycle.
    reg pc : UInt<32>, clock
    connect pc, code.address

    when not(started) :
      connect code.address, boot_address
    else when redirect.valid :
      connect code.address, redirect.target
    else when out.ready :
      connect code.address, tail(add(pc, UInt(4)), 1)
    else :
      connect code.address, pc

    connect out.valid, and(started, not(redirect.valid))
    connect out.op.pc, pc
    connect out.op.instruction, code.read_data

  ; --------------------------------------------------------------------------------------------------- Decode

  ; Decodes an instruction and reads its source registers.
  module Decode :
    input clock : Clock
    input reset : UInt<1>
    input flush : UInt<1>
    input loading : UInt<5>
    input from_writeback : Tagged
    input in : { valid : UInt<1>, flip ready : UInt<1>, op : Fetched }
    output out : { valid : UInt<1>, flip ready : UInt<1>, op : Decoded }

    regreset valid : UInt<1>, clock, reset, UInt(0)
    reg op : Fetched, clock

    inst decoder of Decoder
    connect decoder.in, op

    inst registers of RegisterFile
    connect registers.clock, clock
    connect registers.write, from_writeback
    connect registers.rs1, decoder.out.rs1.register
    connect registers.rs2, decoder.out.rs2.register

    connect out.op, decoder.out
    connect out.op.rs1.value, registers.rs1_value
    connect out.op.rs2.value, registers.rs2_value

    ; Load-use hazard: load data is first available in Writeback, so a dependent instruction stalls for one cycle.
    node uses_load = or(eq(registers.rs1, loading), eq(registers.rs2, loading))
    node stall = and(valid, and(orr(loading), uses_load))

    connect out.valid, and(valid, not(or(stall, flush)))
    connect in.ready, and(out.ready, not(stall))
    when in.ready :
      connect valid, in.valid
      connect op, in.op
    when flush :
      connect valid, UInt(0)

  ; Maps an instruction to its control signals. An unmatched encoding raises an illegal-instruction trap.
  module Decoder :
    input in : Fetched
    output out : Decoded

    node word = in.instruction
    node opcode = bits(word, 6, 0)
    node rd = bits(word, 11, 7)
    node funct3 = bits(word, 14, 12)
    node rs1 = bits(word, 19, 15)
    node rs2 = bits(word, 24, 20)
    node funct7 = bits(word, 31, 25)

    node sign = bits(word, 31, 31)
    node i_immediate = asSInt(bits(word, 31, 20))
    node s_immediate = asSInt(cat(funct7, rd))
    node b_immediate = asSInt(cat(sign, bits(word, 7, 7), bits(word, 30, 25), bits(word, 11, 8), UInt<1>(0)))
    node u_immediate = asSInt(shl(bits(word, 31, 12), 12))
    node j_immediate = asSInt(cat(sign, bits(word, 19, 12), bits(word, 20, 20), bits(word, 30, 21), UInt<1>(0)))

    node is_shift = eq(bits(funct3, 1, 0), UInt(0b01))
    node is_plain = eq(funct7, UInt(0b0000000))
    node is_sub = and(eq(funct7, UInt(0b0100000)), eq(funct3, UInt(0b000)))
    node is_sra = and(eq(funct7, UInt(0b0100000)), eq(funct3, UInt(0b101)))
    node is_mul_div = eq(funct7, UInt(0b0000001))
    node is_madd = and(eq(funct7, UInt(0b1111111)), eq(funct3, UInt(0b111)))

    ; The default control signals encode a no-op: addi x0, x0, 0.
    wire immediate : SInt<32>
    connect immediate, SInt(0)
    connect out.pc, in.pc
    connect out.instruction, word
    connect out.rs1.register, UInt(0)
    connect out.rs2.register, UInt(0)
    invalidate out.rs1.value
    invalidate out.rs2.value
    connect out.rd, UInt(0)
    connect out.execute.alu_funct3, UInt(0)
    connect out.execute.alu_alternate, UInt(0)
    connect out.execute.use_pc, UInt(0)
    connect out.execute.use_immediate, UInt(1)
    connect out.execute.immediate, asUInt(immediate)
    connect out.execute.branch, UInt(0)
    connect out.execute.jump, UInt(0)
    connect out.execute.multiply, UInt(0)
    connect out.execute.madd, UInt(0)
    connect out.execute.divide, UInt(0)
    connect out.memory.load, UInt(0)
    connect out.memory.store, UInt(0)
    connect out.memory.csr, UInt(0)
    connect out.memory.mret, UInt(0)
    connect out.memory.fence_i, UInt(0)
    connect out.trap.valid, UInt(0)
    connect out.trap.cause, UInt(2)                   ; illegal instruction
    connect out.trap.value, word

    node op_register = and(eq(opcode, UInt(0b0110011)), orr(cat(is_plain, is_sub, is_sra, is_mul_div, is_madd)))
    node op_immediate = and(eq(opcode, UInt(0b0010011)), orr(cat(not(is_shift), is_plain, is_sra)))
    node lui = eq(opcode, UInt(0b0110111))
    node auipc = eq(opcode, UInt(0b0010111))
    node jal = eq(opcode, UInt(0b1101111))
    node jalr = and(eq(opcode, UInt(0b1100111)), eq(funct3, UInt(0)))
    node branch = and(eq(opcode, UInt(0b1100011)), neq(bits(funct3, 2, 1), UInt(0b01)))
    node load = and(eq(opcode, UInt(0b0000011)), and(leq(funct3, UInt(0b101)), neq(funct3, UInt(0b011))))
    node store = and(eq(opcode, UInt(0b0100011)), leq(funct3, UInt(0b010)))
    node fence = and(eq(opcode, UInt(0b0001111)), leq(funct3, UInt(0b001)))
    node csr = and(eq(opcode, UInt(0b1110011)), orr(bits(funct3, 1, 0)))

    when op_register :
      connect out.rd, rd
      connect out.rs1.register, rs1
      connect out.rs2.register, rs2
      connect out.execute.use_immediate, UInt(0)
      connect out.execute.alu_funct3, funct3
      connect out.execute.alu_alternate, or(is_sub, is_sra)
      when is_madd :
        connect out.execute.multiply, UInt(1)
        connect out.execute.madd, UInt(1)
      else when is_mul_div :
        connect out.execute.multiply, not(bits(funct3, 2, 2))
        connect out.execute.divide, bits(funct3, 2, 2)
    else when op_immediate :
      connect out.rd, rd
      connect out.rs1.register, rs1
      connect immediate, i_immediate
      connect out.execute.alu_funct3, funct3
      connect out.execute.alu_alternate, is_sra
    else when or(lui, auipc) :
      connect out.rd, rd
      connect immediate, u_immediate
      connect out.execute.use_pc, auipc
    else when jal :
      connect out.rd, rd
      connect immediate, j_immediate
      connect out.execute.use_pc, UInt(1)
      connect out.execute.jump, UInt(1)
    else when jalr :
      connect out.rd, rd
      connect out.rs1.register, rs1
      connect immediate, i_immediate
      connect out.execute.jump, UInt(1)
    else when branch :
      connect out.rs1.register, rs1
      connect out.rs2.register, rs2
      connect immediate, b_immediate
      connect out.execute.use_pc, UInt(1)
      connect out.execute.branch, UInt(1)
    else when load :
      connect out.rd, rd
      connect out.rs1.register, rs1
      connect immediate, i_immediate
      connect out.memory.load, UInt(1)
    else when store :
      connect out.rs1.register, rs1
      connect out.rs2.register, rs2
      connect immediate, s_immediate
      connect out.memory.store, UInt(1)
    else when fence :
      ; Loads and stores execute in program order, so fence is a no-op. Only fence.i has an effect.
      connect out.memory.fence_i, bits(funct3, 0, 0)
    else when csr :
      connect out.rd, rd
      connect out.memory.csr, UInt(1)
      when bits(funct3, 2, 2) :                       ; the rs1 field is an immediate
        connect immediate, cvt(rs1)
      else :
        connect out.rs1.register, rs1
    else when eq(word, UInt(0h00000073)) :            ; ecall
      connect out.trap.valid, UInt(1)
      connect out.trap.cause, UInt(11)
      connect out.trap.value, UInt(0)
    else when eq(word, UInt(0h00100073)) :            ; ebreak
      connect out.trap.valid, UInt(1)
      connect out.trap.cause, UInt(3)
      connect out.trap.value, in.pc
    else when eq(word, UInt(0h30200073)) :            ; mret
      connect out.memory.mret, UInt(1)
    else when eq(word, UInt(0h10500073)) :            ; wfi: a no-op, because the core has no interrupts
      skip
    else :
      connect out.trap.valid, UInt(1)

  ; Registers x0 to x31, with a bypass from the write port to both read ports.
  module RegisterFile :
    input clock : Clock
    input write : Tagged
    input rs1 : UInt<5>
    input rs2 : UInt<5>
    output rs1_value : UInt<32>
    output rs2_value : UInt<32>

    mem x :
      data-type => UInt<32>
      depth => 32
      read-latency => 0
      write-latency => 1
      read-under-write => undefined
      reader => first
      reader => second
      writer => result

    connect x.result.clk, clock
    connect x.result.en, orr(write.register)
    connect x.result.addr, write.register
    connect x.result.data, write.value
    connect x.result.mask, UInt(1)

    connect x.first.clk, clock
    connect x.first.en, UInt(1)
    connect x.first.addr, rs1
    connect rs1_value, mux(orr(rs1), mux(eq(rs1, write.register), write.value, x.first.data), UInt(0))

    connect x.second.clk, clock
    connect x.second.en, UInt(1)
    connect x.second.addr, rs2
    connect rs2_value, mux(orr(rs2), mux(eq(rs2, write.register), write.value, x.second.data), UInt(0))

  ; -------------------------------------------------------------------------------------------------- Execute

  ; Computes arithmetic results and resolves branches.
  module Execute :
    input clock : Clock
    input reset : UInt<1>
    input flush : UInt<1>
    input from_memory : Tagged
    input from_writeback : Tagged
    input in : { valid : UInt<1>, flip ready : UInt<1>, op : Decoded }
    output out : { valid : UInt<1>, flip ready : UInt<1>, op : Executed }
    output redirect : Redirect
    output loading : UInt<5>                          ; the destination of the load in this stage, or x0

    regreset valid : UInt<1>, clock, reset, UInt(0)
    reg op : Decoded, clock
    node control = op.execute
    node funct3 = bits(op.instruction, 14, 12)

    inst rs1 of Forward
    connect rs1.operand, op.rs1
    connect rs1.from_memory, from_memory
    connect rs1.from_writeback, from_writeback

    inst rs2 of Forward
    connect rs2.operand, op.rs2
    connect rs2.from_memory, from_memory
    connect rs2.from_writeback, from_writeback

    inst alu of Alu
    connect alu.funct3, control.alu_funct3
    connect alu.alternate, control.alu_alternate
    connect alu.a, mux(control.use_pc, op.pc, rs1.value)
    connect alu.b, mux(control.use_immediate, control.immediate, rs2.value)

    inst condition of BranchCondition
    connect condition.funct3, funct3
    connect condition.a, rs1.value
    connect condition.b, rs2.value

    inst multiplier of Multiplier
    connect multiplier.kind, bits(funct3, 1, 0)
    connect multiplier.madd, control.madd
    connect multiplier.a, rs1.value
    connect multiplier.b, rs2.value

    inst divider of Divider
    connect divider.clock, clock
    connect divider.clear, or(in.ready, not(valid))
    connect divider.kind, bits(funct3, 1, 0)
    connect divider.a, rs1.value
    connect divider.b, rs2.value

    connect out.op.pc, op.pc
    connect out.op.instruction, op.instruction
    connect out.op.rd, op.rd
    connect out.op.store_data, rs2.value
    connect out.op.memory, op.memory
    connect out.op.trap, op.trap
    connect loading, mux(and(valid, op.memory.load), op.rd, UInt(0))

    when control.multiply :
      connect out.op.result, multiplier.result
    else when control.divide :
      connect out.op.result, divider.result
    else when control.jump :
      connect out.op.result, tail(add(op.pc, UInt(4)), 1)
    else :
      connect out.op.result, alu.result

    ; For a jump or a branch, the ALU result is the target address.
    node taken = or(control.jump, and(control.branch, condition.holds))
    connect redirect.target, shl(bits(alu.result, 31, 2), 2)
    connect redirect.valid, and(taken, and(out.valid, out.ready))
    when and(taken, bits(alu.result, 1, 1)) :
      connect out.op.trap.valid, UInt(1)
      connect out.op.trap.cause, UInt(0)              ; misaligned target
      connect out.op.trap.value, shl(bits(alu.result, 31, 1), 1)

    node stall = and(valid, and(control.divide, not(divider.done)))
    connect out.valid, and(valid, not(or(stall, flush)))
    connect in.ready, and(out.ready, not(stall))
    when in.ready :
      connect valid, in.valid
      connect op, in.op
    else :
      ; Older instructions leave the pipeline during a stall, so capture the forwarded operand values.
      connect op.rs1.value, rs1.value
      connect op.rs2.value, rs2.value
    when flush :
      connect valid, UInt(0)

  ; Forwarding unit: selects the most recent value of `operand` from Memory, Writeback or the register file.
  module Forward :
    input operand : Tagged
    input from_memory : Tagged
    input from_writeback : Tagged
    output value : UInt<32>

    connect value, operand.value
    when orr(operand.register) :
      when eq(operand.register, from_memory.register) :
        connect value, from_memory.value
      else when eq(operand.register, from_writeback.register) :
        connect value, from_writeback.value

  module Alu :
    input funct3 : UInt<3>
    input alternate : UInt<1>
    input a : UInt<32>
    input b : UInt<32>
    output result : UInt<32>

    node distance = bits(b, 4, 0)

    wire results : UInt<32>[8]
    connect results[0], tail(mux(alternate, sub(a, b), add(a, b)), 1)                            ; sub, add
    connect results[1], bits(dshl(a, distance), 31, 0)                                           ; sll
    connect results[2], lt(asSInt(a), asSInt(b))                                                 ; slt
    connect results[3], lt(a, b)                                                                 ; sltu
    connect results[4], xor(a, b)
    connect results[5], mux(alternate, asUInt(dshr(asSInt(a), distance)), dshr(a, distance))     ; sra, srl
    connect results[6], or(a, b)
    connect results[7], and(a, b)
    connect result, results[funct3]

  module BranchCondition :
    input funct3 : UInt<3>
    input a : UInt<32>
    input b : UInt<32>
    output holds : UInt<1>

    node negated = bits(funct3, 0, 0)                 ; bne, bge, bgeu
    node unsigned = bits(funct3, 1, 1)                ; bltu, bgeu
    node ordering = bits(funct3, 2, 2)                ; blt, bge, bltu, bgeu
    node less = mux(unsigned, lt(a, b), lt(asSInt(a), asSInt(b)))
    connect holds, xor(negated, mux(ordering, less, eq(a, b)))

  ; Computes mul, mulh, mulhsu, mulhu and madd in one cycle. madd adds one term to the sum of partial products.
  module Multiplier :
    input kind : UInt<2>                              ; mul, mulh, mulhsu, mulhu
    input madd : UInt<1>
    input a : UInt<32>
    input b : UInt<32>
    output result : UInt<32>

    ; Extend the operands to 33 bits, so that one signed multiplier handles signed and unsigned operands.
    node left = mux(eq(kind, UInt(0b11)), cvt(a), asSInt(a))
    node right = mux(bits(kind, 1, 1), cvt(b), asSInt(b))
    node sum = add(mul(left, right), mux(madd, left, SInt(0)))

    node low_half = or(madd, eq(kind, UInt(0b00)))
    connect result, mux(low_half, bits(sum, 31, 0), bits(sum, 63, 32))

  ; Restoring division of the magnitudes, one bit per cycle. The inputs must be stable from `clear` until `done`.
  module Divider :
    input clock : Clock
    input clear : UInt<1>                             ; restarts the division in the next cycle
    input kind : UInt<2>                              ; div, divu, rem, remu
    input a : UInt<32>
    input b : UInt<32>
    output done : UInt<1>
    output result : UInt<32>

    node signed = not(bits(kind, 0, 0))
    node a_negative = and(signed, bits(a, 31, 31))
    node b_negative = and(signed, bits(b, 31, 31))

    reg step : UInt<6>, clock
    reg divisor : UInt<32>, clock
    reg remainder : UInt<32>, clock
    reg quotient : UInt<32>, clock                    ; shifts dividend bits out of the MSB and quotient bits into the LSB
    connect done, eq(step, UInt(33))

    when eq(step, UInt(0)) :
      connect divisor, mux(b_negative, bits(neg(b), 31, 0), b)
      connect quotient, mux(a_negative, bits(neg(a), 31, 0), a)
      connect remainder, UInt(0)
    else when not(done) :
      node trial = cat(remainder, head(quotient, 1))
      node fits = geq(trial, divisor)
      connect remainder, bits(mux(fits, sub(trial, divisor), trial), 31, 0)
      connect quotient, cat(tail(quotient, 1), fits)

    when clear :
      connect step, UInt(0)
    else when not(done) :
      connect step, tail(add(step, UInt(1)), 1)

    ; A remainder has the dividend's sign. The quotient of a division by zero is all ones, regardless of the signs.
    node wants_remainder = bits(kind, 1, 1)
    node magnitude = mux(wants_remainder, remainder, quotient)
    node negative = mux(wants_remainder, a_negative, and(xor(a_negative, b_negative), orr(b)))
    connect result, mux(negative, bits(neg(magnitude), 31, 0), magnitude)

  ; --------------------------------------------------------------------------------------------------- Memory

  ; The commit stage: performs loads, stores, CSR accesses and traps in program order.
  module Memory :
    input clock : Clock
    input reset : UInt<1>
    input in : { valid : UInt<1>, flip ready : UInt<1>, op : Executed }
    output out : { valid : UInt<1>, op : Retired, load : Load }
    output data : DataPort
    output result : Tagged
    output redirect : Redirect

    regreset valid : UInt<1>, clock, reset, UInt(0)
    reg op : Executed, clock
    when in.ready :
      connect valid, in.valid
      connect op, in.op

    ; Map the access to the byte lanes of two adjacent words. An access that crosses the word boundary takes two cycles.
    node offset = bits(op.result, 1, 0)
    node size = bits(op.instruction, 13, 12)          ; byte, halfword, word
    node lanes = pad(dshl(cat(head(size, 1), head(size, 1), orr(size), UInt<1>(1)), offset), 8)
    node bytes = pad(dshl(op.store_data, shl(offset, 3)), 64)
    node split = orr(bits(lanes, 7, 4))

    regreset second : UInt<1>, clock, reset, UInt(0)
    node stall = and(data.valid, and(split, not(second)))
    connect second, stall
    connect in.ready, not(stall)
    connect out.valid, and(valid, not(stall))

    connect data.valid, and(valid, or(op.memory.load, op.memory.store))
    connect data.address, shl(tail(add(bits(op.result, 31, 2), second), 1), 2)
    connect data.write_data, mux(second, bits(bytes, 63, 32), bits(bytes, 31, 0))
    connect data.write_mask, UInt(0)
    when and(valid, op.memory.store) :
      connect data.write_mask, mux(second, bits(lanes, 7, 4), bits(lanes, 3, 0))

    connect out.load.valid, op.memory.load
    connect out.load.offset, offset
    connect out.load.split, split
    connect out.load.first_word, data.read_data

    inst csrs of Csrs
    connect csrs.clock, clock
    connect csrs.reset, reset
    connect csrs.commit, out.valid
    connect csrs.op, op

    connect out.op.pc, op.pc
    connect out.op.instruction, op.instruction
    connect out.op.trap, csrs.trap
    connect out.op.rd.register, mux(csrs.trap.valid, UInt(0), op.rd)
    connect out.op.rd.value, mux(op.memory.csr, csrs.value, op.result)

    ; For a load, `result.value` is the address. The load-use stall in Decode ensures that no instruction uses it.
    connect result.register, mux(valid, op.rd, UInt(0))
    connect result.value, out.op.rd.value

    connect redirect.valid, and(valid, orr(cat(csrs.trap.valid, op.memory.mret, op.memory.fence_i)))
    when csrs.trap.valid :
      connect redirect.target, csrs.trap_target
    else when op.memory.mret :
      connect redirect.target, csrs.return_target
    else :
      ; fence.i refetches the next instruction, after all older stores have completed.
      connect redirect.target, tail(add(op.pc, UInt(4)), 1)

  ; The machine-mode control and status registers, with their update logic for CSR instructions, traps and mret.
  module Csrs :
    input clock : Clock
    input reset : UInt<1>
    input commit : UInt<1>                            ; `op` takes effect in this cycle
    input op : Executed
    output value : UInt<32>                           ; the value of the addressed CSR before the write
    output trap : Trap                                ; `op.trap`, or the trap for an illegal CSR access
    output trap_target : UInt<32>
    output return_target : UInt<32>

    regreset status_mie : UInt<1>, clock, reset, UInt(0)
    regreset status_mpie : UInt<1>, clock, reset, UInt(0)
    regreset mtvec : UInt<32>, clock, reset, UInt(0)
    regreset mscratch : UInt<32>, clock, reset, UInt(0)
    regreset mepc : UInt<32>, clock, reset, UInt(0)
    regreset mcause : UInt<32>, clock, reset, UInt(0)
    regreset mtval : UInt<32>, clock, reset, UInt(0)
    regreset mcycle : UInt<64>, clock, reset, UInt(0)
    regreset minstret : UInt<64>, clock, reset, UInt(0)
    connect trap_target, mtvec
    connect return_target, mepc

    node address = bits(op.instruction, 31, 20)
    node kind = bits(op.instruction, 13, 12)
    node replaces = eq(kind, UInt(0b01))              ; csrrw
    node sets = eq(kind, UInt(0b10))                  ; csrrs; otherwise csrrc
    node writes = or(replaces, orr(bits(op.instruction, 19, 15)))
    node read_only = andr(head(address, 2))

    wire exists : UInt<1>
    connect trap, op.trap
    when and(op.memory.csr, or(not(exists), and(writes, read_only))) :
      connect trap.valid, UInt(1)                     ; the decoder's default cause is illegal instruction

    node retires = and(commit, not(trap.valid))
    connect mcycle, tail(add(mcycle, UInt(1)), 1)
    connect minstret, tail(add(minstret, retires), 1)

    node write = and(retires, and(op.memory.csr, writes))
    node written = mux(replaces, op.result, mux(sets, or(value, op.result), and(value, not(op.result))))
    node written_aligned = shl(bits(written, 31, 2), 2)

    ; The counters at 0hB.. have read-only aliases at 0hC..
    node in_counters = or(eq(head(address, 4), UInt(0hB)), eq(head(address, 4), UInt(0hC)))
    node counter = tail(address, 4)

    connect exists, UInt(1)
    connect value, UInt(0)
    when eq(address, UInt(0h300)) :                   ; mstatus, whose MPP field is always machine mode
      connect value, cat(UInt<5>(0b11000), status_mpie, UInt<3>(0), status_mie, UInt<3>(0))
      when write :
        connect status_mie, bits(written, 3, 3)
        connect status_mpie, bits(written, 7, 7)
    else when eq(address, UInt(0h301)) :              ; misa: RV32 with I, M and a non-standard extension
      connect value, UInt(0h40801100)
    else when eq(address, UInt(0h305)) :
      connect value, mtvec
      when write :
        connect mtvec, written_aligned
    else when eq(address, UInt(0h340)) :
      connect value, mscratch
      when write :
        connect mscratch, written
    else when eq(address, UInt(0h341)) :
      connect value, mepc
      when write :
        connect mepc, written_aligned
    else when eq(address, UInt(0h342)) :
      connect value, mcause
      when write :
        connect mcause, written
    else when eq(address, UInt(0h343)) :
      connect value, mtval
      when write :
        connect mtval, written
    else when and(in_counters, eq(counter, UInt(0h00))) :
      connect value, bits(mcycle, 31, 0)
      when write :
        connect mcycle, cat(bits(mcycle, 63, 32), written)
    else when and(in_counters, eq(counter, UInt(0h80))) :
      connect value, bits(mcycle, 63, 32)
      when write :
        connect mcycle, cat(written, bits(mcycle, 31, 0))
    else when and(in_counters, eq(counter, UInt(0h02))) :
      connect value, bits(minstret, 31, 0)
      when write :
        connect minstret, cat(bits(minstret, 63, 32), written)
    else when and(in_counters, eq(counter, UInt(0h82))) :
      connect value, bits(minstret, 63, 32)
      when write :
        connect minstret, cat(written, bits(minstret, 31, 0))
    else :
      ; These CSRs are hardwired to zero.
      node mie_or_mip = or(eq(address, UInt(0h304)), eq(address, UInt(0h344)))
      node mstatush = eq(address, UInt(0h310))
      ; mvendorid, marchid, mimpid, mhartid, mconfigptr
      node identity = and(geq(address, UInt(0hF11)), leq(address, UInt(0hF15)))
      connect exists, orr(cat(mie_or_mip, mstatush, identity))

    when and(commit, trap.valid) :
      connect mepc, op.pc
      connect mcause, trap.cause
      connect mtval, trap.value
      connect status_mpie, status_mie
      connect status_mie, UInt(0)
    else when and(commit, op.memory.mret) :
      connect status_mie, status_mpie
      connect status_mpie, UInt(1)

  ; ------------------------------------------------------------------------------------------------ Writeback

  ; Aligns and extends load data, and writes each result to the register file. This stage never stalls.
  module Writeback :
    input clock : Clock
    input reset : UInt<1>
    input read_data : UInt<32>
    input in : { valid : UInt<1>, op : Retired, load : Load }
    output out : { valid : UInt<1>, op : Retired }
    output result : Tagged

    regreset valid : UInt<1>, clock, reset, UInt(0)
    reg op : Retired, clock
    reg load : Load, clock
    connect valid, in.valid
    connect op, in.op
    connect load, in.load

    node words = cat(read_data, mux(load.split, load.first_word, read_data))
    node loaded = bits(dshr(words, shl(load.offset, 3)), 31, 0)
    node size = bits(op.instruction, 13, 12)
    node signed = not(bits(op.instruction, 14, 14))

    wire extended : SInt<32>
    when eq(size, UInt(0)) :
      node byte = bits(loaded, 7, 0)
      connect extended, mux(signed, asSInt(byte), cvt(byte))
    else when eq(size, UInt(1)) :
      node halfword = bits(loaded, 15, 0)
      connect extended, mux(signed, asSInt(halfword), cvt(halfword))
    else :
      connect extended, asSInt(loaded)

    connect result.register, mux(valid, op.rd.register, UInt(0))
    connect result.value, mux(load.valid, asUInt(extended), op.rd.value)

    connect out.valid, valid
    connect out.op, op
    connect out.op.rd, result
