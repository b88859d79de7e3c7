; In a memory that a full reset clears, masks and write latency hold, and the port whose name sorts last wins.
FIRRTL version 4.0.0
circuit Top : %[[{"class": "circt.FullResetAnnotation", "target": "~Top|Store>clear", "resetType": "async"}]]
  module Store :
    input clock : Clock
    input clear : AsyncReset
    input write_enable : UInt<1>
    input address : UInt<2>
    output word : {low : UInt<2>, high : UInt<4>}
    output contested : UInt<4>
    output delayed : UInt<4>

    cmem masked : {low : UInt<2>, high : UInt<4>}[3]
    read mport masked_read = masked[address], clock
    connect word, masked_read
    when write_enable :
      write mport masked_write = masked[address], clock
      connect masked_write.high, UInt(9)

    ; The port whose name sorts last wins.
    cmem shared : UInt<4>[1]
    read mport shared_read = shared[UInt(0)], clock
    connect contested, shared_read
    when write_enable :
      write mport b = shared[UInt(0)], clock
      connect b, UInt(2)
      write mport a = shared[UInt(0)], clock
      connect a, UInt(1)

    mem pipelined :
      data-type => UInt<4>
      depth => 4
      read-latency => 0
      write-latency => 2
      reader => r
      writer => w
    connect pipelined.r.clk, clock
    connect pipelined.r.en, UInt(1)
    connect pipelined.r.addr, address
    connect pipelined.w.clk, clock
    connect pipelined.w.en, write_enable
    connect pipelined.w.addr, address
    connect pipelined.w.mask, UInt(1)
    connect pipelined.w.data, UInt(5)
    connect delayed, pipelined.r.data

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<4>, clock, reset, UInt(0)
    connect cycle, tail(add(cycle, UInt(1)), 1)
    regreset clear : UInt<1>, clock, reset, UInt(1)
    connect clear, eq(cycle, UInt(5))

    inst store of Store
    connect store.clock, clock
    connect store.clear, asAsyncReset(clear)
    connect store.write_enable, eq(cycle, UInt(1))
    connect store.address, mux(eq(cycle, UInt(4)), UInt(1), UInt(2))

    when not(reset) :
      printf(clock, UInt(1), "cycle %d: %d %d %d %d\n", cycle, store.word.low, store.word.high, store.contested, store.delayed)
      stop(clock, eq(cycle, UInt(8)), 0)
; prints: cycle 1: 0 0 0 0
; prints: cycle 2: 0 9 2 0
; prints: cycle 3: 0 9 2 5
; prints: cycle 4: 0 0 2 0
; prints: cycle 5: 0 9 2 5
; prints: cycle 7: 0 0 0 0
