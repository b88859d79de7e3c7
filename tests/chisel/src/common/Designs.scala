// Test designs that compile with both Chisel 6 and 7. Each covers Chisel features that produce distinct FIRRTL
// constructs or annotations.

import chisel3._
import chisel3.experimental.hierarchy.{instantiable, public, Definition, Instance}
import chisel3.probe.{define, read, Probe, ProbeValue}
import chisel3.util._
import chisel3.util.experimental.{loadMemoryFromFileInline, BoringUtils, InlineInstance}

/** Arbitrates between two producers, and buffers the selected data in a queue. */
class ArbitratedQueue extends Module {
  val in = IO(Flipped(Vec(2, Decoupled(UInt(8.W)))))
  val out = IO(Decoupled(UInt(8.W)))
  val arbiter = Module(new Arbiter(UInt(8.W), 2))
  arbiter.io.in <> in
  out <> Queue(arbiter.io.out, 3, useSyncReadMem = true)
}

class MemoryVariantsPort extends Bundle {
  val address = Input(UInt(3.W))
  val write = Input(Bool())
  val mask = Input(UInt(2.W))
  val data = Input(UInt(16.W))
  val plain, masked, sram, loaded = Output(UInt(16.W))
}

/** Connects a `Mem`, a masked `SyncReadMem`, an `SRAM` and a `Mem` initialized from `memoryFile` to one port. */
class MemoryVariants(memoryFile: String) extends Module {
  val io = IO(new MemoryVariantsPort)

  val plain = Mem(8, UInt(16.W))
  when(io.write) { plain(io.address) := io.data }
  io.plain := plain(io.address)

  val masked = SyncReadMem(8, Vec(2, UInt(8.W)))
  when(io.write) { masked.write(io.address, io.data.asTypeOf(Vec(2, UInt(8.W))), io.mask.asBools) }
  io.masked := masked.read(io.address, !io.write).asUInt

  val sram = SRAM(8, UInt(16.W), 0, 0, 1).readwritePorts(0)
  sram.enable := true.B
  sram.address := io.address
  sram.isWrite := io.write
  sram.writeData := io.data
  io.sram := sram.readData

  val loaded = Mem(8, UInt(16.W))
  loadMemoryFromFileInline(loaded, memoryFile)
  when(io.write && io.address === 0.U) { loaded(0) := io.data }
  io.loaded := loaded(io.address)
}

object LightColor extends ChiselEnum {
  val Red, Green, Amber = Value
}

/** Advances to the next `LightColor` in each cycle, and exposes its state through a probe. */
class TrafficLight extends Module {
  val clear = IO(Input(Bool()))
  val color = IO(Output(Probe(UInt(2.W))))
  val state = withReset((clear || reset.asBool).asAsyncReset)(RegInit(LightColor.Red))
  state := state.next
  val cycleCount = RegInit(0.U(8.W))
  cycleCount := cycleCount + 1.U
  define(color, ProbeValue(WireDefault(UInt(2.W), state.asUInt)))
  val unusedDontTouchWire = dontTouch(WireDefault(cycleCount + 7.U))
}

@instantiable
class Doubler extends Module {
  @public val in = IO(Input(UInt(8.W)))
  @public val out = IO(Output(UInt(8.W)))
  out := in << 1
}

class Inverter extends RawModule with InlineInstance {
  val in = IO(Input(UInt(8.W)))
  val out = IO(Output(UInt(8.W)))
  out := ~in
}

class Offset(amount: Int) extends BlackBox(Map("AMOUNT" -> amount)) with HasBlackBoxInline {
  val io = IO(new Bundle {
    val in = Input(UInt(8.W))
    val out = Output(UInt(8.W))
  })
  setInline(
    "Offset.sv",
    """module Offset #(parameter integer AMOUNT = 0) (input [7:0] in, output [7:0] out);
      |  assign out = in + AMOUNT[7:0];
      |endmodule""".stripMargin
  )
}

class Swap extends chisel3.experimental.ExtModule with HasExtModuleInline {
  val in = IO(Input(UInt(8.W)))
  val out = IO(Output(UInt(8.W)))
  setInline("Swap.v", "module Swap(input [7:0] in, output [7:0] out);\n  assign out = {in[3:0], in[7:4]};\nendmodule")
}

/** Instantiates every test design, so that one Verilator build covers all of them.
  *
  * `memoryFile` is the path of a hexadecimal file with eight initial memory words. Without black boxes, the design
  * has the same behavior, and runs on the native simulator.
  */
class TestTop(memoryFile: String, hasBlackBoxes: Boolean = true) extends Module {
  val queue = Module(new ArbitratedQueue)
  val producers = IO(chiselTypeOf(queue.in))
  val consumer = IO(chiselTypeOf(queue.out))
  queue.in <> producers
  consumer <> queue.out

  val memoryPort = IO(new MemoryVariantsPort)
  memoryPort <> Module(new MemoryVariants(memoryFile)).io

  val trafficLight = Module(new TrafficLight)
  val clear = IO(Input(Bool()))
  val color, cycleCount = IO(Output(UInt(8.W)))
  trafficLight.clear := clear
  color := read(trafficLight.color)
  cycleCount := BoringUtils.bore(trafficLight.cycleCount)

  val operand = IO(Input(UInt(8.W)))
  val transformed = IO(Output(UInt(8.W)))
  val doubler = Definition(new Doubler)
  val firstDoubler, secondDoubler = Instance(doubler)
  val inverter = Module(new Inverter)
  firstDoubler.in := operand
  secondDoubler.in := firstDoubler.out
  if (hasBlackBoxes) {
    val offset = Module(new Offset(3))
    val swap = Module(new Swap)
    offset.io.in := secondDoubler.out
    swap.in := offset.io.out
    inverter.in := swap.out
  } else {
    inverter.in := (secondDoubler.out + 3.U).rotateLeft(4)
  }
  transformed := inverter.out

  when(operand === 9.U) { printf("nine is %x, and 100%% of it is %d\n", operand, operand) }
  assert(operand =/= 13.U, "%d is an invalid operand", operand)
}
