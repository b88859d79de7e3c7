FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input port : {addr : UInt<9>, en : UInt<1>, clk : Clock, flip rdata : UInt<8>[2], wmode : UInt<1>, wdata : UInt<8>[2], wmask : UInt<1>[2]}
    mem words :
      data-type => UInt<8>[2]
      depth => 512
      read-latency => 1
      write-latency => 1
      read-under-write => old
      readwriter => shared
    connect words.shared, port
