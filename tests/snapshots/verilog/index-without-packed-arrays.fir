FIRRTL version 4.0.0
; flags: --lowering-options=disallowPackedArrays
; A dynamic index is a `case`, as in firtool. A vector of two elements is still a mux.
circuit Top :
  public module Top :
    input index : UInt<2>
    input three : UInt<8>[3]
    input two : UInt<8>[2]
    output from_three : UInt<8>
    output from_two : UInt<8>
    connect from_three, three[index]
    connect from_two, two[bits(index, 0, 0)]
