FIRRTL version 6.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input unit : UInt<2>
    fprintf(clock, UInt(1), "unit%d.log", unit, "at {{SimulationTime}}: %d\n", unit)
    fflush(clock, UInt(1), "unit%d.log", unit)
    fflush(clock, UInt(1))
