FIRRTL version 3.3.0
; Adjacent fields without leaves have the same leaf index, and must round-trip through textual IR.
circuit Top :
  module Top :
    input wide : {size : UInt<3>, user : {}, echo : {}, data : UInt<8>}
    output narrow : {size : UInt<2>, user : {}, echo : {}, data : UInt<8>}
    output io : {out : {}, flip in : {}, also : {}, flip last : {}, bit : UInt<1>}
    connect narrow, wide
    connect io.out, io.in
    invalidate io.also
    node nothing = io.in
    connect io.bit, UInt(1)
