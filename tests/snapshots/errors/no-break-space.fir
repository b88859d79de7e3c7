FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input a : UInt<1>
  public module Other :
    skip
