FIRRTL version 3.3.0
; flags: --repl-seq-mem --repl-seq-mem-file=mems.conf --lowering-options=omitVersionComment
; A read and a write with mutually exclusive enables share one SRAM port.
circuit Top :
  module Top :
    input clock : Clock
    input write : UInt<1>
    input valid : UInt<1>
    input address : UInt<6>
    input mask : UInt<1>[2]
    input data : UInt<8>[2]
    output word : UInt<8>[2]
    smem tags : UInt<8>[2][64]
    when and(valid, not(write)) :
      read mport reader = tags[bits(address, 5, 0)], clock
    when and(write, valid) :
      write mport writer = tags[not(address)], clock
      when mask[0] :
        connect writer[0], data[0]
      when mask[1] :
        connect writer[1], data[1]
    connect word, reader
