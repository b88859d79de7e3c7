FIRRTL version 4.0.0
; A memory's ports, enables and masks are inferred from its uses.
circuit Top :
  public module Top :
    input clock : Clock
    input address : UInt<3>
    input mask : UInt<1>[2]
    input in : UInt<8>
    output out : UInt<8>[2]
    smem bytes : UInt<8>[2][8]
    infer mport read = bytes[address], clock
    connect out, read
    infer mport write = bytes[address], clock
    when mask[0] :
      connect write[0], in
    when mask[1] :
      connect write[1], in
