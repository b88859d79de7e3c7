//! The guarded macro definitions that precede the modules that use them, and the names of the ABI's macros.

use bitflags::bitflags;
use fircone_hw::{LayerId, Layers, format_layer_path};

use crate::namespace::replace_illegal_characters;

/// Returns the name of the macro that enables the inline layer `layer`.
pub fn format_layer_macro(layers: &Layers, layer: LayerId) -> String {
    format!("layer${}", replace_illegal_characters(&format_layer_path(layers, layer, "$")))
}

/// Returns the name of the macro that selects `case` of `option` in instance choices.
pub fn format_case_macro(option: &str, case: &str) -> String {
    format!("targets${}${}", replace_illegal_characters(option), replace_illegal_characters(case))
}

bitflags! {
    /// A set of macro definitions. Bit `n` represents `DEFINITIONS[n]`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MacroSet: u8 {
        const ENABLE_INITIAL_REG = 1 << 0;
        const ENABLE_INITIAL_MEM = 1 << 1;
        const RANDOM = 1 << 2;
        const PRINTF = 1 << 3;
        const ASSERT_VERBOSE = 1 << 4;
        const STOP = 1 << 5;
        const FILES = 1 << 6;
        const YOSYS_SYNTHESIS = 1 << 7;
        /// The definitions that register randomization needs.
        const REGISTERS = Self::ENABLE_INITIAL_REG.bits() | Self::RANDOM.bits();
        /// The definitions that memory randomization needs.
        const MEMORIES = Self::ENABLE_INITIAL_MEM.bits() | Self::RANDOM.bits();
    }
}

impl MacroSet {
    /// Appends the definitions in this set to `out`, followed by a blank line if there are any.
    pub fn emit_definitions(self, out: &mut String) {
        for (bit, definition) in DEFINITIONS.iter().enumerate() {
            if self.bits() & (1 << bit) != 0 {
                out.push_str(definition);
            }
        }
        if !self.is_empty() {
            out.push('\n');
        }
    }
}

macro_rules! simulation_macro_definition {
    ($name:literal) => {
        concat!("`ifndef SYNTHESIS\n  `ifndef ", $name, "\n    `define ", $name, "\n  `endif\n`endif\n")
    };
}

macro_rules! condition_macro_definition {
    ($name:literal) => {
        concat!(
            concat!("`ifndef ", $name, "_\n  `ifdef ", $name, "\n    `define ", $name, "_ (`", $name, ")\n"),
            concat!("  `else\n    `define ", $name, "_ 1\n  `endif\n`endif\n")
        )
    };
}

/// The definition for each bit of [`MacroSet`].
const DEFINITIONS: [&str; 8] = [
    simulation_macro_definition!("ENABLE_INITIAL_REG_"),
    simulation_macro_definition!("ENABLE_INITIAL_MEM_"),
    RANDOM_DEFINITIONS,
    condition_macro_definition!("PRINTF_COND"),
    condition_macro_definition!("ASSERT_VERBOSE_COND"),
    condition_macro_definition!("STOP_COND"),
    FILE_DEFINITIONS,
    YOSYS_SYNTHESIS_DEFINITION,
];

const YOSYS_SYNTHESIS_DEFINITION: &str = "\
`ifdef YOSYS
  `ifdef SYNTHESIS
    `ifndef YOSYS_SYNTHESIS_
      `define YOSYS_SYNTHESIS_
    `endif
  `endif
`endif
";

const RANDOM_DEFINITIONS: &str = "\
`ifndef RANDOMIZE
  `ifdef RANDOMIZE_REG_INIT
    `define RANDOMIZE
  `elsif RANDOMIZE_MEM_INIT
    `define RANDOMIZE
  `endif
`endif
`ifndef RANDOM
  `define RANDOM $random
`endif
`ifndef INIT_RANDOM
  `define INIT_RANDOM
`endif
`ifndef RANDOMIZE_DELAY
  `define RANDOMIZE_DELAY 0.002
`endif
`ifndef INIT_RANDOM_PROLOG_
  `ifndef RANDOMIZE
    `define INIT_RANDOM_PROLOG_
  `elsif VERILATOR
    `define INIT_RANDOM_PROLOG_ `INIT_RANDOM
  `else
    `define INIT_RANDOM_PROLOG_ `INIT_RANDOM #(`RANDOMIZE_DELAY) begin end
  `endif
`endif
";

/// The package has firtool's name and guard, so that modules from either compiler share their open files.
/// Icarus has no associative arrays.
const FILE_DEFINITIONS: &str = "\
`ifndef SYNTHESIS
  `ifndef FILE_NAMED_
    `ifdef __ICARUS__
      `define FILE_NAMED_ fircone_file_named
      string fircone_file_names[$];
      int fircone_files[$];
      function int fircone_file_named(string name);
        string known;
        for (int i = 0; i < fircone_files.size(); i++) begin
          known = fircone_file_names[i];
          if (known == name) return fircone_files[i];
        end
        fircone_file_names.push_back(name);
        fircone_files.push_back($fopen(name, \"w\"));
        return fircone_files[fircone_files.size() - 1];
      endfunction
    `else
      `define FILE_NAMED_ __circt_lib_logging::FileDescriptor::get
      `ifndef __CIRCT_LIB_LOGGING
        `define __CIRCT_LIB_LOGGING
        package __circt_lib_logging;
          class FileDescriptor;
            static int files[string];
            static function int get(string name);
              if (files.exists(name) == 0) files[name] = $fopen(name, \"w\");
              return files[name];
            endfunction
          endclass
        endpackage
      `endif
    `endif
  `endif
`endif
";
