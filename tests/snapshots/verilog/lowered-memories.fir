FIRRTL version 4.0.0
; flags: --lower-memories --disable-all-randomization --lowering-options=omitVersionComment
; Each field gets a memory. A synchronous read is enabled where its address is driven, and other ports where they are declared.
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    input b : UInt<1>
    input in : UInt<2>
    output out : {low : UInt<2>, high : UInt<2>}[3]
    mem pairs :
      data-type => {low : UInt<2>, high : UInt<2>}
      depth => 4
      read-latency => 0
      write-latency => 1
      reader => r
      writer => w
    connect pairs.r.clk, clock
    connect pairs.r.en, UInt(1)
    connect pairs.r.addr, in
    connect pairs.w.clk, clock
    connect pairs.w.en, a
    connect pairs.w.addr, not(in)
    connect pairs.w.mask.low, UInt(1)
    connect pairs.w.mask.high, b
    connect pairs.w.data.low, in
    connect pairs.w.data.high, not(in)
    connect out[0], pairs.r.data

    smem clocked : UInt<2>[4]
    cmem direct : UInt<2>[4]
    wire address : UInt<2>
    invalidate address
    when a :
      connect address, in
    when b :
      read mport by_wire = clocked[address], clock
      read mport at_once = direct[address], clock
      write mport store = clocked[address], clock
      connect store, in
      infer mport count = direct[in], clock
      connect count, not(count)
    when a :
      node inverse = not(in)
      when b :
        read mport by_node = clocked[inverse], clock
    connect out[1].low, by_wire
    connect out[1].high, by_node
    connect out[2].low, at_once
    connect out[2].high, in
