FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input a : UInt<1>
    input b : UInt<1>
    output eight : UInt<1>[8]
    output ten : UInt<1>[10]
    output probed : {view : Probe<UInt<1>>, plain : UInt<1>}
    output plain : {view : Probe<UInt<1>>, plain : UInt<1>}
    output nested : UInt<1>
    connect probed.plain, a
    define plain.view = probe(a)
    when a :
      when b :
        connect nested, a
