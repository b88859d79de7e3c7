FIRRTL version 4.0.0
; flags: --lowering-options=omitVersionComment
circuit Top :%[[
  {"class": "firrtl.annotations.MemoryFileInlineAnnotation", "target": "~Top|Top>rom", "filename": "rom.hex", "hexOrBinary": "h"}
]]
  public module Top :
    input clock : Clock
    input address : UInt<3>
    input write : UInt<1>
    input mask : UInt<1>[2]
    input in : UInt<8>[2]
    output out : UInt<8>[2]
    output late : UInt<8>
    output fixed : UInt<8>

    mem masked :
      data-type => UInt<8>[2]
      depth => 6
      read-latency => 1
      write-latency => 1
      readwriter => port
    connect masked.port.clk, clock
    connect masked.port.en, UInt(1)
    connect masked.port.addr, address
    connect masked.port.wmode, write
    connect masked.port.wmask, mask
    connect masked.port.wdata, in
    connect out, masked.port.rdata

    mem slow :
      data-type => UInt<8>
      depth => 8
      read-latency => 2
      write-latency => 2
      read-under-write => old
      reader => r
      writer => w
    connect slow.r.clk, clock
    connect slow.r.en, not(write)
    connect slow.r.addr, address
    connect slow.w.clk, clock
    connect slow.w.en, write
    connect slow.w.addr, address
    connect slow.w.mask, mask[0]
    connect slow.w.data, in[0]
    connect late, slow.r.data

    cmem rom : UInt<8>[8]
    read mport word = rom[address], clock
    connect fixed, word
