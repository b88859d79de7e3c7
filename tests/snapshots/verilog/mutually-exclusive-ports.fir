FIRRTL version 4.0.0
; Ports with mutually exclusive enables are not merged unless the memory is replaced.
circuit Top :
  public module Top :
    input clock : Clock
    input write : UInt<1>
    input address : UInt<1>
    output out : UInt<1>
    smem flags : UInt<1>[2]
    when write :
      write mport writer = flags[address], clock
      connect writer, address
    else :
      read mport reader = flags[not(address)], clock
    connect out, reader
