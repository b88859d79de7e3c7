FIRRTL version 4.0.0
; flags: --lowering-options=omitVersionComment
; Registers are emitted with the macros for random initialization.
circuit Top :
  public module Top :
    input clock : Clock
    output out : UInt<40>
    reg state : UInt<40>, clock
    connect state, not(state)
    connect out, state
