FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    mem words :
      data-type => UInt<2>
      depth => 4
      read-latency => 0
      write-latency => 1
      reader => r
    node next = not(words.r.data)
    node _T = not(next)
    connect words.r.clk, clock
    connect words.r.en, UInt(1)
    connect words.r.addr, _T

    wire ring : UInt<1>[34]
    connect ring[1], ring[0]
    connect ring[2], ring[1]
    connect ring[3], ring[2]
    connect ring[4], ring[3]
    connect ring[5], ring[4]
    connect ring[6], ring[5]
    connect ring[7], ring[6]
    connect ring[8], ring[7]
    connect ring[9], ring[8]
    connect ring[10], ring[9]
    connect ring[11], ring[10]
    connect ring[12], ring[11]
    connect ring[13], ring[12]
    connect ring[14], ring[13]
    connect ring[15], ring[14]
    connect ring[16], ring[15]
    connect ring[17], ring[16]
    connect ring[18], ring[17]
    connect ring[19], ring[18]
    connect ring[20], ring[19]
    connect ring[21], ring[20]
    connect ring[22], ring[21]
    connect ring[23], ring[22]
    connect ring[24], ring[23]
    connect ring[25], ring[24]
    connect ring[26], ring[25]
    connect ring[27], ring[26]
    connect ring[28], ring[27]
    connect ring[29], ring[28]
    connect ring[30], ring[29]
    connect ring[31], ring[30]
    connect ring[32], ring[31]
    connect ring[33], ring[32]
    connect ring[0], ring[33]
