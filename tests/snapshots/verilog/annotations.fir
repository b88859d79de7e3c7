FIRRTL version 4.0.0
; Many annotations at once, with local and non-local targets.
circuit Top :%[[
  {"class": "firrtl.transforms.DontTouchAnnotation", "target": "~Top|Top/left:Cell>state.b[1]"},
  {"class": "firrtl.passes.InlineAnnotation", "target": "~Top|Top/right:Cell"},
  {"class": "firrtl.AttributeAnnotation", "target": "~|Cell>state.a", "description": "keep = \"true\""},
  {"class": "firrtl.transforms.DedupGroupAnnotation", "target": "Top.Cell", "group": "cells"},
  {"class": "firrtl.transforms.BlackBoxInlineAnno", "target": "Top.Box", "name": "Box.v", "text": "module Box(input i); endmodule"},
  {"class": "firrtl.annotations.MemoryFileInlineAnnotation", "target": "Top.Top.rom", "filename": "rom.hex", "hexOrBinary": "h"},
  {"class": "chisel3.ModulePrefixAnnotation", "target": "~Top|Top>rom", "prefix": "boot_"},
  {"class": "chisel3.util.experimental.ForceNameAnnotation", "target": "~Top|Top/box:Box", "name": "pad"},
  {"class": "firrtl.passes.wiring.SourceAnnotation", "target": "Top.Top.a", "pin": "p"},
  {"class": "firrtl.passes.wiring.SinkAnnotation", "target": "Top.Cell.bored", "pin": "p"},
  {"class": "circt.FullResetAnnotation", "target": "~Top|Top>reset", "resetType": "sync"}
]]
  extmodule Box :
    input i : UInt<1>
  module Cell :
    input clock : Clock
    output y : UInt<2>
    wire bored : UInt<2>
    invalidate bored
    reg state : { a : UInt<2>, b : UInt<1>[2] }, clock
    connect state.a, bored
    connect y, state.a
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input a : UInt<2>
    output y : UInt<8>
    inst left of Cell
    inst right of Cell
    inst box of Box
    connect left.clock, clock
    connect right.clock, clock
    connect box.i, orr(left.y)
    cmem rom : UInt<8>[4]
    read mport word = rom[right.y], clock
    connect y, word
