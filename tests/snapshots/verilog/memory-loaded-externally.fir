FIRRTL version 3.3.0
; A memory whose write depends on a nonzero word is preserved, since a testbench may load it. The other is never written.
circuit Top :
  module Top :
    input clock : Clock
    input address : UInt<2>
    output out : UInt<8>
    cmem code : UInt<8>[4]
    cmem blank : UInt<8>[4]
    read mport word = code[address], clock
    read mport nothing = blank[address], clock
    when orr(word) :
      write mport next = code[not(address)], clock
      connect next, word
    connect out, xor(word, nothing)
