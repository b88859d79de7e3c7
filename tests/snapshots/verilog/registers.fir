FIRRTL version 4.0.0
; flags: --lowering-options=omitVersionComment
; Register updates follow the `when` structure of the source, and each register gets its own random bits.
circuit Top :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input clear : AsyncReset
    input load : UInt<1>
    input step : UInt<1>
    input data : UInt<200>
    output out : UInt<257>

    regreset count : UInt<8>, clock, reset, UInt(0) @[Top.scala 4:22]
    reg wide : UInt<200>, clock @[Top.scala 5:17]
    reg half : UInt<48>, clock @[Top.scala 6:17]
    regreset seen : UInt<1>, clock, clear, UInt(0) @[Top.scala 7:21]
    when load : @[Top.scala 8:14]
      connect count, bits(data, 7, 0) @[Top.scala 9:11]
      connect wide, data @[Top.scala 10:10]
      connect half, bits(data, 47, 0) @[Top.scala 11:10]
    else when step : @[Top.scala 12:20]
      connect count, add(count, UInt(1)) @[Top.scala 13:11]
      connect seen, UInt(1) @[Top.scala 14:10]
    connect out, cat(cat(count, wide), cat(half, seen)) @[Top.scala 16:7]
