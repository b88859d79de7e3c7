//! The comments that disable Verilator's warnings about constant comparisons in one module.

pub const ALLOW_CONSTANT_COMPARISONS: &str =
    "/* verilator lint_save */ /* verilator lint_off UNSIGNED */ /* verilator lint_off CMPCONST */";
pub const RESTORE_LINT: &str = "/* verilator lint_restore */";
