FIRRTL version 4.0.0
; slang: -DDEFAULT=1
; An external module is instantiated by its defname, with parameters of each type.
circuit Top :
  extmodule Cell :
    input in : UInt<4>
    output out : UInt<4>
    defname = VendorCell
    parameter WIDTH = 4
    parameter DELAY = 0.5
    parameter MODE = "a \"b\""
    parameter RAW = '`DEFAULT'
  public module Top :
    input in : UInt<4>
    output out : UInt<4>
    inst unit of Cell
    connect unit.in, in
    connect out, unit.out
