FIRRTL version 4.0.0
; Adjacent elements that are always written together share a mask bit.
circuit Top :
  public module Top :
    input clock : Clock
    input address : UInt<2>
    input low : UInt<1>
    input high : UInt<1>
    input data : UInt<2>[6]
    output out : UInt<2>[6][2]
    smem thirds : UInt<2>[6][4]
    write mport by_thirds = thirds[address], clock
    connect by_thirds[0], data[0]
    connect by_thirds[1], data[1]
    when low :
      connect by_thirds[2], data[2]
      connect by_thirds[3], data[3]
      connect by_thirds[4], data[4]
      connect by_thirds[5], data[5]
    read mport from_thirds = thirds[not(address)], clock
    connect out[0], from_thirds

    smem halves : UInt<2>[6][4]
    write mport by_halves = halves[address], clock
    when low :
      connect by_halves[0], data[0]
      connect by_halves[1], data[1]
      connect by_halves[2], data[2]
    when high :
      connect by_halves[3], data[3]
      connect by_halves[4], data[4]
      connect by_halves[5], data[5]
    write mport constant = halves[not(address)], clock
    connect constant[0], data[3]
    connect constant[1], data[4]
    connect constant[2], data[5]
    read mport from_halves = halves[not(address)], clock
    connect out[1], from_halves
