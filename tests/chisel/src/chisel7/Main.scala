import java.nio.file.Path

import scala.util.Try

import chisel3._
import chisel3.layer.{block, Layer, LayerConfig}
import chisel3.simulator.{ChiselSim, LayerControl, Settings}
import chisel3.testing.HasTestingDirectory
import chisel3.util.HasBlackBoxInline
import chisel3.util.circt.dpi.RawClockedNonVoidFunctionCall

object MonitorLayer extends Layer(LayerConfig.Extract()) {
  object InlineChecks extends Layer(LayerConfig.Inline)
}

class TripleDpiSource extends BlackBox with HasBlackBoxInline {
  val io = IO(new Bundle {})
  setInline("triple.cc", "extern \"C\" void triple(int in, int *out) { *out = 3 * in; }")
  setInline("TripleDpiSource.sv", "module TripleDpiSource();\nendmodule")
}

/** Triples `in` through a DPI call. An assertion in a nested layer fails one cycle after `in` is 7. */
class LayeredDpiModule extends Module {
  val in = IO(Input(UInt(32.W)))
  val out = IO(Output(UInt(32.W)))
  Module(new TripleDpiSource)
  out := RawClockedNonVoidFunctionCall("triple", UInt(32.W))(clock, true.B, in)
  block(MonitorLayer) {
    val previous = RegNext(in, 0.U)
    block(MonitorLayer.InlineChecks) { assert(previous =/= 7.U, "previous input was 7") }
  }
}

object Main extends CommonTests with App {
  runEmissionTests()

  object Simulator extends ChiselSim

  /** Simulates `design` with the stimulus `body`, in the subdirectory `name` of `testDirectory`. */
  def runSimulation[T <: Module](name: String, design: => T, settings: Settings[T])(body: T => Unit): Try[Unit] = {
    implicit val directory: HasTestingDirectory = new HasTestingDirectory {
      def getDirectory: Path = testDirectory.resolve(name)
    }
    Try(Simulator.simulate(design, settings = settings)(body))
  }

  for ((name, hasBlackBoxes) <- Seq("native" -> false, "black-boxes" -> true)) {
    val simulationResult = runSimulation(name, new TestTop(memoryFile, hasBlackBoxes), Settings.default[TestTop]) { dut =>
      runSimulationTests(dut)
      runTest("initializes a memory from a file")(assertSignalEquals(dut.memoryPort.loaded, 0x505))
      triggerAssertion(dut)
    }
    runTest("reports the message of a failed assertion") {
      assertContains(simulationResult.toString, "13 is an invalid operand")
    }
    runBackendTest(testDirectory.resolve(name), hasBlackBoxes)
  }

  /** Simulates `LayeredDpiModule` on the inputs 5 to 9, with the layers that `layers` enables. */
  def simulateWithLayers(name: String, layers: LayerControl.Type): Try[Unit] =
    runSimulation(name, new LayeredDpiModule, Settings.default[LayeredDpiModule].copy(verilogLayers = layers)) { dut =>
      import Simulator._
      for (operand <- 5 to 9) {
        dut.in.poke(operand.U)
        dut.clock.step()
        assertSignalEquals(dut.out, 3 * operand)
      }
    }
  runTest("simulates a DPI call with layers disabled")(simulateWithLayers("off", LayerControl.DisableAll).get)
  runTest("reports a failed assertion in an enabled layer") {
    assertContains(simulateWithLayers("on", LayerControl.EnableAll).toString, "previous input was 7")
  }
  exitWithTestStatus()
}
