//! The differences between the two programs: their help text, and the flags that select the output format.

use std::io::IsTerminal;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command};

use super::compat_flags;
use super::flags::CommandLineFlags;
use crate::translations::{TRANSLATIONS, Translation, VERILOG_TRANSLATION};

/// The text of `--version`. Chisel and Chipyard match the second line, which names the emulated firtool release.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\nCIRCT firtool-1.155.0");

const FIRTOOL_EXAMPLES: &str = "\
Examples:
  firtool Top.fir -o Top.sv                  Write one SystemVerilog file
  firtool Top.fir --split-verilog -o gen     Write one file per module, and filelist.f
  firtool Top.fir -O=debug                   Preserve source names, and write to standard output

To use it from Chisel, set CHISEL_FIRTOOL_PATH to the directory that contains this program.";

const TRANSLATE_EXAMPLES: &str = "\
Examples:
  circt-translate --emit-verilog Top.fir -o Top.sv      Write one SystemVerilog file
  xzcat Top.fir.xz | circt-translate --emit-verilog     Read standard input, and write to standard output
  circt-translate --parse-fir Top.fir                   Write MLIR in CIRCT's firrtl dialect
  circt-translate --emit-fir old.fir -o new.fir         Upgrade a file to the current FIRRTL version
  circt-translate --emit-dot Top.fir | dot -Tsvg        Render the instance graph";

/// One of the two programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// `firtool`, whose default output format is Verilog.
    Firtool,
    /// `circt-translate`, which has no default output format.
    CirctTranslate,
}

impl Program {
    pub(super) fn name(self) -> &'static str {
        match self {
            Program::Firtool => "firtool",
            Program::CirctTranslate => "circt-translate",
        }
    }

    /// Returns the program's flags and help text.
    pub fn build_command(self) -> Command {
        let (about, examples) = match self {
            Program::Firtool => ("Compiles FIRRTL to SystemVerilog, in place of CIRCT's firtool", FIRTOOL_EXAMPLES),
            Program::CirctTranslate => ("Translates FIRRTL to SystemVerilog and other formats", TRANSLATE_EXAMPLES),
        };
        let translations = TRANSLATIONS.iter().filter_map(|translation| {
            let (&flag, aliases) = self.get_translation_flags(translation).split_first()?;
            let argument = Arg::new(flag).long(flag).visible_aliases(aliases).action(ArgAction::SetTrue);
            Some(argument.help(translation.help).help_heading("Output format"))
        });
        CommandLineFlags::augment_args(Command::new(self.name()).args(translations))
            .args(compat_flags::build_compat_arguments())
            .mut_arg("module", |argument| argument.hide(self == Program::Firtool))
            .display_name("Fircone")
            .version(VERSION)
            .about(about)
            .long_about(None)
            .after_help(examples)
            .max_term_width(120)
            .args_override_self(true)
            .arg_required_else_help(std::io::stdin().is_terminal())
    }

    fn get_translation_flags(self, translation: &Translation) -> &'static [&'static str] {
        if self == Program::Firtool { translation.firtool_flags } else { translation.flags }
    }

    /// Returns the translation that the command line selects, or `None` if it has no such flag.
    ///
    /// # Errors
    /// A flag is unsupported, two flags conflict, or `circt-translate` has no output format.
    pub(super) fn select_translation(
        self,
        matches: &ArgMatches,
        flags: &CommandLineFlags,
    ) -> Result<Option<&'static Translation>, (ErrorKind, String)> {
        if let Some(message) = compat_flags::check_unsupported_flags(matches) {
            return Err((ErrorKind::UnknownArgument, message));
        }
        let available = TRANSLATIONS
            .iter()
            .filter_map(|translation| Some((*self.get_translation_flags(translation).first()?, translation)));
        let requested: Vec<_> = available.clone().filter(|(flag, _)| matches.get_flag(flag)).collect();
        let make_conflict_error = |first: &str, second: &str| {
            (ErrorKind::ArgumentConflict, format!("`--{first}` and `--{second}` select different output formats"))
        };
        for [(first_flag, first), (second_flag, _)] in requested.array_windows() {
            if !first.is_chainable {
                return Err(make_conflict_error(first_flag, second_flag));
            }
        }
        if flags.files.module.is_some() && requested.last().is_none_or(|&(flag, _)| flag != "emit-dot") {
            return Err((ErrorKind::ArgumentConflict, "`--module` requires `circt-translate --emit-dot`".into()));
        }
        let needs_format = self == Program::CirctTranslate
            && flags.completions.is_none()
            && flags.diagnostics.explain.is_none()
            && !flags.files.split_verilog;
        match requested.last() {
            Some((flag, translation))
                if flags.files.split_verilog && translation.flags != VERILOG_TRANSLATION.flags =>
            {
                Err(make_conflict_error(flag, "split-verilog"))
            }
            Some(&(_, translation)) => Ok(Some(translation)),
            None if needs_format => {
                let list: String =
                    available.map(|(flag, translation)| format!("\n  --{flag:<14}{}", translation.help)).collect();
                Err((ErrorKind::MissingRequiredArgument, format!("no output format specified; pass one of:{list}")))
            }
            None => Ok(None),
        }
    }
}
