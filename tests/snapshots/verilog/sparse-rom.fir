FIRRTL version 4.0.0
; A vector too wide for a lookup array becomes a `case` if it is constant, and otherwise a mux tree without redundant muxes.
circuit Top :
  public module Top :
    input index : UInt<6>
    input live : UInt<64>
    output word : UInt<64>
    output fixed : UInt<64>
    wire rom : UInt<64>[37]
    connect rom[0], UInt(7)
    connect rom[1], live
    connect rom[2], UInt(9)
    connect rom[3], UInt(0)
    connect rom[4], UInt(0)
    connect rom[5], UInt(0)
    connect rom[6], UInt(0)
    connect rom[7], UInt(0)
    connect rom[8], UInt(0)
    connect rom[9], UInt(0)
    connect rom[10], UInt(0)
    connect rom[11], UInt(0)
    connect rom[12], UInt(0)
    connect rom[13], UInt(0)
    connect rom[14], UInt(0)
    connect rom[15], UInt(0)
    connect rom[16], UInt(0)
    connect rom[17], UInt(0)
    connect rom[18], UInt(0)
    connect rom[19], UInt(0)
    connect rom[20], UInt(0)
    connect rom[21], UInt(0)
    connect rom[22], UInt(0)
    connect rom[23], UInt(0)
    connect rom[24], UInt(0)
    connect rom[25], UInt(0)
    connect rom[26], UInt(0)
    connect rom[27], UInt(0)
    connect rom[28], UInt(0)
    connect rom[29], UInt(0)
    connect rom[30], UInt(0)
    connect rom[31], UInt(0)
    connect rom[32], UInt(0)
    connect rom[33], UInt(0)
    connect rom[34], UInt(0)
    connect rom[35], UInt(0)
    connect rom[36], UInt(0)
    connect word, rom[index]
    wire constants : UInt<64>[37]
    connect constants, rom
    connect constants[0], UInt(0)
    connect constants[1], UInt(8)
    connect fixed, constants[not(index)]
