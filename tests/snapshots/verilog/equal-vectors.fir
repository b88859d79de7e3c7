FIRRTL version 4.0.0
; Equal dynamic accesses are merged, and an access is narrowed to the elements and bits that differ.
circuit Top :
  public module Top :
    input i : UInt<3>
    input j : UInt<2>
    input a : UInt<4>
    input b : UInt<4>
    input c : UInt<4>
    output out : UInt<8>[8]
    wire three : UInt<4>[3]
    connect three[0], a
    connect three[1], b
    connect three[2], c
    connect out[0], cat(xor(three[j], three[j]), three[bits(i, 1, 0)])
    wire padded : UInt<8>[3]
    connect padded[0], c
    connect padded[1], b
    connect padded[2], a
    connect out[1], padded[j]
    wire numbers : UInt<8>[3]
    connect numbers[0], UInt(1)
    connect numbers[1], UInt(3)
    connect numbers[2], UInt(9)
    node number = numbers[j]
    connect out[2], number
    connect out[3], bits(number, 0, 0)
    wire doubled : UInt<4>[6]
    connect doubled[0], b
    connect doubled[1], b
    connect doubled[2], a
    connect doubled[3], a
    connect doubled[4], c
    connect doubled[5], c
    connect out[4], doubled[i]
    wire same : UInt<4>[3]
    connect same[0], a
    connect same[1], a
    connect same[2], a
    connect out[5], same[tail(add(i, j), 2)]
    wire six : UInt<6>[5]
    connect six[0], cat(a, j)
    connect six[1], cat(j, b)
    connect six[2], UInt(9)
    connect six[3], cat(c, j)
    connect six[4], cat(i, i)
    connect out[7], six[i]
    wire empty : UInt<4>[0]
    connect out[6], or(empty[j], three[UInt(3)])
