FIRRTL version 3.3.0
; Checks behavior that the specification leaves undefined but designs rely on: of two writes to one word, the port with
; the first name wins. Also, a `cmem` port reads while it writes.
circuit Top :
  module Top :
    input clock : Clock
    input reset : UInt<1>
    regreset cycle : UInt<4>, clock, reset, UInt(0)
    connect cycle, add(cycle, UInt(1))

    cmem ports : UInt<4>[2]
    write mport b = ports[UInt(0)], clock
    write mport a = ports[UInt(0)], clock
    write mport c = ports[UInt(0)], clock
    connect a, UInt(1)
    connect b, UInt(2)
    connect c, UInt(3)
    read mport word = ports[UInt(0)], clock
    infer mport count = ports[UInt(1)], clock
    connect count, mux(reset, UInt(0), add(count, UInt(1)))

    mem fields :
      data-type => UInt<4>
      depth => 2
      read-latency => 0
      write-latency => 1
      writer => z
      writer => y
      reader => r
    connect fields.r.addr, UInt(0)
    connect fields.r.en, UInt(1)
    connect fields.r.clk, clock
    connect fields.z.addr, UInt(0)
    connect fields.z.en, UInt(1)
    connect fields.z.clk, clock
    connect fields.z.mask, UInt(1)
    connect fields.z.data, UInt(5)
    connect fields.y, fields.z
    connect fields.y.data, UInt(6)

    assert(clock, and(eq(word, UInt(1)), eq(fields.r.data, UInt(6))), not(reset), "the wrong write won")
    assert(clock, eq(count, cycle), not(reset), "the count is wrong")
    stop(clock, and(not(reset), eq(cycle, UInt(9))), 0)
