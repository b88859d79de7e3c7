"""Elaborates SystemVerilog with slang. The `slang` script sets the module path."""

import shlex
import sys

# pyslang has no type stubs.
from pyslang import Driver  # type: ignore[import-not-found]

DEFAULT_FLAGS = ["--ignore-unknown-modules", "--timescale=1ns/1ps"]


def run_slang(arguments: list[str]) -> int:
    """Runs slang with `arguments`, and returns 0 on success or 1 on an error."""
    driver = Driver()
    driver.addStandardArgs()
    command_line = shlex.join(["slang", *DEFAULT_FLAGS, *arguments])
    succeeded = (
        driver.parseCommandLine(command_line)
        and driver.processOptions()
        and driver.parseAllSources()
        and driver.runFullCompilation(quiet=True)
    )
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(run_slang(sys.argv[1:]))
