FIRRTL version 3.3.0
; flags: --lower-memories --disable-all-randomization --lowering-options=omitVersionComment
; A synchronous port that is read and written becomes a read-write port. A memory loaded from a file is not split into fields.
circuit Top : %[[{"class": "firrtl.annotations.MemoryFileInlineAnnotation", "target": "~Top|Top>table", "filename": "table.hex", "hexOrBinary": "h"}]]
  module Top :
    input clock : Clock
    input write : UInt<1>
    input address : UInt<2>
    input in : {low : UInt<2>, none : UInt<0>, high : UInt<2>}
    output out : {low : UInt<2>, none : UInt<0>, high : UInt<2>}
    smem table : {low : UInt<2>, none : UInt<0>, high : UInt<2>}[4]
    infer mport port = table[address], clock
    connect out, port
    when write :
      connect port, in
