import scala.util.Try

import chisel3.simulator.SingleBackendSimulator
import svsim.{verilator, CommonCompilationSettings}

object Main extends CommonTests with App {
  runEmissionTests()

  for ((name, hasBlackBoxes) <- Seq("native" -> false, "black-boxes" -> true)) {
    val simulator = new SingleBackendSimulator[verilator.Backend] {
      val workspacePath = s"$testDirectory/$name"
      val backend = verilator.Backend.initializeFromProcessEnvironment()
      val tag = "verilator"
      val commonCompilationSettings = CommonCompilationSettings()
      val backendSpecificCompilationSettings = verilator.Backend.CompilationSettings()
    }
    var simulationTestsCompleted = false
    val simulationResult = Try(simulator.simulate(new TestTop(memoryFile, hasBlackBoxes)) { module =>
      runSimulationTests(module.wrapped)
      simulationTestsCompleted = true
      triggerAssertion(module.wrapped)
    }.result)
    runTest("reports the message of a failed assertion") {
      require(simulationTestsCompleted && simulationResult.isFailure, simulationResult)
      val log = readFilesWithSuffix(testDirectory.resolve(name), "simulation-log.txt")
      assertContains(log, "13 is an invalid operand")
    }
    runBackendTest(testDirectory.resolve(name), hasBlackBoxes)
  }
  exitWithTestStatus()
}
