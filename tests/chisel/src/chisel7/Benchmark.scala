import java.nio.file.{Files, Path}

import chisel3._
import chisel3.simulator.EphemeralSimulator._
import chisel3.util.Queue

/** Adds `in` to a sum in each cycle, and passes the sum through a queue of `depth` entries. */
class QueuedAccumulator(width: Int, depth: Int) extends Module {
  val in = IO(Input(UInt(width.W)))
  val sum, delayedSum = IO(Output(UInt(width.W)))
  val accumulator = RegInit(0.U(width.W))
  accumulator := accumulator + in
  sum := accumulator
  val queue = Module(new Queue(UInt(width.W), depth))
  queue.io.enq.valid := true.B
  queue.io.enq.bits := accumulator
  queue.io.deq.ready := true.B
  delayedSum := queue.io.deq.bits
}

/** Times unit tests for `bench/chiselsim`. The arguments are the number of tests, and the cycles in each. */
object Benchmark {
  private def runUnitTest(width: Int, cycleCount: Int): Unit =
    simulate(new QueuedAccumulator(width, 2 + width % 3)) { dut =>
      dut.reset.poke(true.B)
      dut.clock.step()
      dut.reset.poke(false.B)
      var expected = BigInt(0)
      for (cycle <- 0 until cycleCount) {
        dut.in.poke((cycle % 100).U)
        dut.clock.step()
        dut.delayedSum.expect(expected.U)
        expected = (expected + cycle % 100) % (BigInt(1) << width)
        require(dut.sum.peek().litValue == expected, s"wrong sum in cycle $cycle")
      }
    }

  /** Returns the user and system time of this process and of its finished descendants. Needs Linux. */
  private def getCpuSeconds(): Double =
    Files.readString(Path.of("/proc/self/stat")).split(' ').slice(13, 17).map(_.toLong).sum / 100.0

  def main(arguments: Array[String]): Unit = {
    // Maven passes the options of the compiler first.
    val Seq(testCount, cycleCount) = arguments.toSeq.takeRight(2).map(_.toInt): @unchecked
    // The first test loads Chisel's classes, which is part of the JVM's start-up.
    runUnitTest(7, 20)
    val startCpuSeconds = getCpuSeconds()
    val startTime = System.nanoTime()
    for (index <- 0 until testCount) runUnitTest(8 + index, cycleCount)
    println(f"${getCpuSeconds() - startCpuSeconds}%.2f CPU s, ${(System.nanoTime() - startTime) / 1e9}%.2f s wall")
  }
}
