FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input read : {enable : UInt<1>, address : UInt<9>, flip data : UInt<16>}
    input write : {enable : UInt<1>, address : UInt<9>, data : UInt<16>}
    smem words : UInt<16>[512]
    when write.enable :
      write mport stored = words[write.address], clock
      connect stored, write.data
    when read.enable :
      read mport loaded = words[read.address], clock
    connect read.data, loaded
