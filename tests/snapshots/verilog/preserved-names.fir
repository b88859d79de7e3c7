FIRRTL version 4.0.0
; A temporary name such as `_T` or `T_7` is dropped, unless the signal must be preserved.
circuit Top : %[[
  {"class": "firrtl.transforms.DontTouchAnnotation", "target": "~Top|Top>_kept"},
  {"class": "firrtl.transforms.DontTouchAnnotation", "target": "~Top|Top>limit"},
  {"class": "firrtl.transforms.DontTouchAnnotation", "target": "~Top|Top>half.low"}
]]
  public module Top :
    input in : {low : UInt<4>, high : UInt<4>}
    input nothing : UInt<0>
    output out : UInt<4>[4]
    node sum = tail(add(in.low, in.high), 1)
    node again = sum
    node _T = xor(sum, in.low)
    node T_7 = and(_T, in.high)
    wire T_x : UInt<4>
    connect T_x, or(T_7, _T)
    node _kept = not(in.low)
    node limit = UInt<4>(9)
    node step = UInt<4>(2)
    node empty = nothing
    node half = in
    connect out[0], mul(again, T_7)
    connect out[1], mul(T_x, T_x)
    connect out[2], xor(xor(_kept, limit), xor(step, empty))
    connect out[3], xor(half.low, half.high)
