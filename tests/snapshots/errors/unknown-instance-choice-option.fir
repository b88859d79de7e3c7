FIRRTL version 7.0.0
; flags: --select-instance-choice=Bord=Fpga,Board=Asic
circuit Top :
  option Board :
    Fpga
  public module Top :
