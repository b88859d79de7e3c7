// Tests and assertion helpers shared by Chisel 6 and 7.

import java.io.ByteArrayOutputStream
import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._
import scala.sys.process._
import scala.util.{Failure, Success, Try}

import _root_.circt.stage.ChiselStage
import chisel3._
import chisel3.experimental.Trace
import chisel3.simulator.EphemeralSimulator._
import chisel3.stage.{ChiselGeneratorAnnotation, DesignAnnotation}

abstract class CommonTests {
  private var failureCount = 0
  val testDirectory: Path = Files.createTempDirectory("fircone")
  val memoryFile: String =
    Files.writeString(testDirectory.resolve("words.hex"), "0 101 202 303 404 505 606 707\n").toString

  /** Runs `body` as the test `name`, and prints its result. The test fails if `body` throws. */
  def runTest(name: String)(body: => Unit): Unit = Try(body) match {
    case Success(_) => println(s"test $name ... ok")
    case Failure(error) =>
      failureCount += 1
      println(s"test $name ... FAILED\n$error")
  }

  /** Deletes `testDirectory`, and exits with status 1 if any test failed. */
  def exitWithTestStatus(): Unit = {
    Seq("rm", "-r", testDirectory.toString).!
    sys.exit(failureCount.min(1))
  }

  def assertContains(text: String, expected: String): Unit =
    require(text.contains(expected), s"expected `$expected` in:\n${text.takeRight(4000)}")

  /** Asserts that `signal` equals `expected`. ChiselSim's `expect` can defer a failure to a later test. */
  def assertSignalEquals(signal: UInt, expected: Int): Unit = {
    val actual = signal.peek().litValue
    require(actual == expected, s"expected $signal to be $expected, found $actual")
  }

  /** Returns the concatenated text of all files under `directory` whose names end in `suffix`. */
  def readFilesWithSuffix(directory: Path, suffix: String): String =
    Files.walk(directory).iterator.asScala.filter(_.toString.endsWith(suffix)).map(Files.readString).mkString

  /** Runs Verilator's linter with `arguments` in `directory`. Throws if Verilator fails. */
  def runVerilatorLint(directory: Path, arguments: String*): Unit =
    Process(Seq("verilator", "--lint-only", "--top-module", "TestTop") ++ arguments, directory.toFile).!!

  /** Runs `body`, and returns its console output, which includes firtool's stderr. */
  def captureConsoleOutput(body: => Unit): String = {
    val bytes = new ByteArrayOutputStream
    Console.withOut(bytes)(Console.withErr(bytes)(body))
    bytes.toString
  }

  def runEmissionTests(): Unit = {
    var verilog = ""
    runTest("compiles a legal design without warnings") {
      val messages = captureConsoleOutput { verilog = ChiselStage.emitSystemVerilog(new TestTop(memoryFile)) }
      require(messages.isBlank, messages)
    }
    runTest("applies annotations") {
      Seq("unusedDontTouchWire", s"$$readmemh(\"$memoryFile\"", "module Swap(").foreach(assertContains(verilog, _))
      require("(?m)^module Doubler".r.findAllIn(verilog).size == 1 && !verilog.contains("module Inverter"), verilog)
    }
    runTest("emits a single file that passes lint") {
      Files.writeString(testDirectory.resolve("single_file.sv"), verilog)
      runVerilatorLint(testDirectory, "single_file.sv")
    }
    runTest("emits split output whose file lists pass lint") {
      val directory = testDirectory.resolve("split")
      val arguments = Array("--split-verilog", "--target-dir", directory.toString)
      ChiselStage.emitSystemVerilogFile(new TestTop(memoryFile), arguments)
      val listedFiles =
        readFilesWithSuffix(directory, ".f").linesIterator.map(directory.resolve(_).normalize.toString).toSeq.distinct
      runVerilatorLint(directory, listedFiles: _*)
      assertContains(Files.readString(directory.resolve("ArbitratedQueue.sv")), "module ArbitratedQueue(")
    }
    runTest("reports the final names of traced signals") {
      val generator = ChiselGeneratorAnnotation(() => new TestTop(memoryFile) { Trace.traceName(memoryPort.mask) })
      val arguments = Array("--target", "systemverilog", "--split-verilog", "--target-dir", s"$testDirectory/traced")
      val results = (new ChiselStage).execute(arguments, Seq(generator))
      val dut = results.collectFirst {
        case annotation: DesignAnnotation[_] => annotation.design.asInstanceOf[TestTop]
      }.get
      val names = Trace.finalTarget(results)(dut.memoryPort.mask).map(_.serialize.split('>').last)
      require(names == Seq("memoryPort_mask"), names)
    }
    runTest("reports the Scala source location of an error") {
      val error = Try(ChiselStage.emitSystemVerilog(new RawModule { val undriven = IO(Output(Bool())) })).failed.get
      Seq("undriven", "CommonTests.scala").foreach(assertContains(error.getMessage, _))
    }
  }

  /** Resets `dut`, and tests the features that ChiselSim supports in both Chisel versions. */
  def runSimulationTests(dut: TestTop): Unit = {
    import dut.{clear, clock, color, consumer, cycleCount, memoryPort, operand, producers, transformed}
    (producers.map(_.valid) ++ Seq(consumer.ready, clear, memoryPort.write)).foreach(_.poke(false.B))
    operand.poke(0.U)
    dut.reset.poke(true.B)
    clock.step(2)
    dut.reset.poke(false.B)

    runTest("simulates an enumeration, a probe, a bored signal and an asynchronous reset") {
      for (cycle <- 0 to 4) {
        assertSignalEquals(color, cycle % 3)
        assertSignalEquals(cycleCount, cycle)
        clock.step()
      }
      clear.poke(true.B)
      assertSignalEquals(color, 0)
      clear.poke(false.B)
    }
    runTest("simulates an arbiter and a queue") {
      producers.zip(Seq(10, 20)).foreach { case (producer, word) =>
        producer.valid.poke(true.B)
        producer.bits.poke(word.U)
      }
      for (producer <- producers) {
        clock.step()
        producer.valid.poke(false.B)
      }
      consumer.ready.poke(true.B)
      for (word <- Seq(10, 20)) {
        assertSignalEquals(consumer.valid, 1)
        assertSignalEquals(consumer.bits, word)
        clock.step()
      }
      assertSignalEquals(consumer.valid, 0)
    }
    runTest("simulates Mem, SyncReadMem with a mask, and SRAM") {
      memoryPort.address.poke(5.U)
      memoryPort.write.poke(true.B)
      for ((mask, data) <- Seq(3 -> 0x1234, 1 -> 0xabcd)) {
        memoryPort.mask.poke(mask.U)
        memoryPort.data.poke(data.U)
        clock.step()
      }
      memoryPort.write.poke(false.B)
      assertSignalEquals(memoryPort.plain, 0xabcd)
      clock.step()
      assertSignalEquals(memoryPort.masked, 0x12cd)
      assertSignalEquals(memoryPort.sram, 0xabcd)
    }
    runTest("simulates instances of a definition, black boxes and an inlined module") {
      operand.poke(9.U)
      assertSignalEquals(transformed, 0x8d)
      clock.step()
    }
  }

  /** Tests that the simulation in `workspace` went to Verilator if `hasBlackBoxes` is set, and was native otherwise. */
  def runBackendTest(workspace: Path, hasBlackBoxes: Boolean): Unit =
    runTest(if (hasBlackBoxes) "forwards black boxes to Verilator" else "simulates other designs natively") {
      val script = Files.readString(workspace.resolve("workdir-verilator/simulation"))
      assertContains(script, if (hasBlackBoxes) "`Offset`, `Swap`" else "chiselsim-internal simulation")
    }

  /** Drives the input value that violates the assertion in `dut`. */
  def triggerAssertion(dut: TestTop): Unit = {
    dut.operand.poke(13.U)
    dut.clock.step(2)
    dut.cycleCount.peek()
  }
}
