FIRRTL version 4.0.0
; A read port that is never enabled reads zero, as in firtool, and not X.
circuit Top :
  public module Top :
    input clock : Clock
    input address : UInt<2>
    input data : UInt<4>
    output zero : UInt<4>
    mem words :
      data-type => UInt<4>
      depth => 4
      read-latency => 1
      write-latency => 1
      reader => r
      writer => w
    connect words.r.clk, clock
    connect words.r.en, UInt<1>(0)
    connect words.r.addr, address
    connect words.w.clk, clock
    connect words.w.en, UInt<1>(1)
    connect words.w.addr, address
    connect words.w.data, data
    connect words.w.mask, UInt<1>(1)
    connect zero, words.r.data
