FIRRTL version 4.0.0
; Checks that an asynchronous full reset clears combinational memories: masked, with a write latency, and on two clocks.
circuit Top :%[[{"class": "circt.FullResetAnnotation", "target": "~Top|Store>clear", "resetType": "async"}]]
  module Store :
    input clock : Clock
    input clock2 : Clock
    input clear : AsyncReset
    input time : UInt<4>
    output pair : {a : UInt<4>, b : UInt<8>}
    output shared : UInt<8>
    output delayed : UInt<8>

    cmem pairs : {a : UInt<4>, b : UInt<8>}[3]
    when eq(time, UInt(1)) :
      write mport write_a = pairs[UInt(2)], clock
      connect write_a.a, UInt(5)
    when eq(time, UInt(2)) :
      write mport write_b = pairs[time], clock
      connect write_b.b, UInt(77)
    when eq(time, UInt(3)) :
      write mport write_other = pairs[UInt(0)], clock
      connect write_other.b, UInt(1)
    read mport read_pair = pairs[UInt(2)], clock
    connect pair, read_pair

    cmem words : UInt<8>[2]
    when eq(time, UInt(1)) :
      write mport first = words[UInt(1)], clock
      connect first, UInt(12)
    when eq(time, UInt(2)) :
      write mport second = words[UInt(1)], clock2
      connect second, UInt(10)
    read mport read_word = words[UInt(1)], clock
    connect shared, read_word

    mem slow :
      data-type => UInt<8>
      depth => 1
      read-latency => 0
      write-latency => 2
      readwriter => port
    connect slow.port.clk, clock
    connect slow.port.en, UInt(1)
    connect slow.port.addr, UInt(0)
    connect slow.port.wmode, eq(time, UInt(1))
    connect slow.port.wmask, UInt(1)
    connect slow.port.wdata, UInt(42)
    connect delayed, slow.port.rdata

  public module Top :
    input clock : Clock
    input reset : UInt<1>
    node running = not(reset)
    regreset time : UInt<4>, clock, reset, UInt<4>(0)
    connect time, tail(add(time, UInt(1)), 1)
    regreset pulse : UInt<1>, clock, reset, UInt<1>(0)
    connect pulse, eq(time, UInt(4))
    inst store of Store
    connect store.clock, clock
    connect store.clock2, clock
    connect store.clear, asAsyncReset(or(reset, pulse))
    connect store.time, time
    node state = cat(cat(store.pair.a, store.pair.b), cat(store.shared, store.delayed))
    assert(clock, eq(state, UInt(0h5000c00)), and(running, eq(time, UInt(2))), "first writes")
    assert(clock, eq(state, UInt(0h54d0a2a)), and(running, eq(time, UInt(3))), "second writes")
    assert(clock, eq(state, UInt(0h54d0a2a)), and(running, eq(time, UInt(4))), "write to another word")
    assert(clock, eq(state, UInt(0)), and(running, eq(time, UInt(7))), "full reset")
    stop(clock, and(running, eq(time, UInt(8))), 0)
