; A file with no header has the oldest syntax: partial connects, `validif` and quoted literals.
circuit Top :
  module Top :
    input clock : Clock
    input reset : UInt<1>
    input in : {a : UInt<8>, b : UInt<1>}
    output out : {a : UInt<4>, c : UInt<4>}
    reg count : UInt<4>, clock with : (reset => (reset, UInt<4>("ha")))
    count <= validif(in.b, add(count, UInt(1)))
    out is invalid
    out <- in
    out.c <= count
