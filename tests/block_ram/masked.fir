FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input read : {enable : UInt<1>, address : UInt<9>, flip data : UInt<8>[2]}
    input write : {enable : UInt<1>, address : UInt<9>, data : UInt<8>[2], mask : UInt<1>[2]}
    smem words : UInt<8>[2][512]
    when write.enable :
      write mport stored = words[write.address], clock
      when write.mask[0] :
        connect stored[0], write.data[0]
      when write.mask[1] :
        connect stored[1], write.data[1]
    when read.enable :
      read mport loaded = words[read.address], clock
    connect read.data, loaded
