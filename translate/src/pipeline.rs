//! The phases of a compilation, in order.
//!
//! A phase runs even after errors in an earlier one, so that one run reports every independent error.

use fircone_base::{Code, Diagnostic, DiagnosticSink};
use fircone_firrtl as firrtl;
use fircone_firrtl::annotations::AnnotationList;
use fircone_firrtl::ir::Circuit;
use fircone_hw::transform::ClockGateNames;
use fircone_hw::{self as hw, Design, IrStage};
use fircone_sv::ClockGateCell;
use rayon::prelude::*;

use crate::diagnostics::{Diagnostics, Severity};
use crate::input::InputFormat;
use crate::pass_timer::PassTimer;
use crate::{Error, Input, LocationMode, Options, lint, locations};

/// The state of compiling one input.
pub struct Compilation<'a> {
    pub(crate) input: &'a Input<'a>,
    pub(crate) options: &'a Options,
    pub(crate) timer: PassTimer,
    /// One warning for each unknown annotation class that was ignored.
    annotation_warnings: Vec<Diagnostic>,
    /// The warnings that the lowering options request.
    lowering_warnings: Vec<Diagnostic>,
    /// Whether to leak the IR instead of dropping it, which saves time if the process exits next.
    pub(crate) skip_destructors: bool,
    /// Whether the input is HW IR on which the inter-module passes have already run.
    is_input_optimized: bool,
    /// The module to make public, in addition to those that are declared so.
    public_module: Option<String>,
    errors: DiagnosticSink,
}

impl<'a> Compilation<'a> {
    /// Creates a compilation of `input` with `options`. No input is read yet.
    pub fn new(input: &'a Input<'a>, options: &'a Options) -> Compilation<'a> {
        Compilation {
            input,
            options,
            timer: PassTimer::default(),
            annotation_warnings: Vec::new(),
            lowering_warnings: Vec::new(),
            skip_destructors: false,
            is_input_optimized: false,
            public_module: None,
            errors: DiagnosticSink::default(),
        }
    }

    /// Returns the type-checked circuit and its annotations. `infer_ports` also infers the types of ABI-visible ports.
    pub(crate) fn parse_annotated_circuit(
        &mut self,
        infer_ports: bool,
    ) -> Result<(Circuit, Vec<serde_json::Value>), Error> {
        let mut circuit = self.parse_input()?;
        let mut annotations = Vec::new();
        let mut signatures = circuit.declarations.signatures.values();
        if infer_ports
            && signatures.any(|signature| signature.is_abi_visible() && signature.ports_type.has_uninferred())
        {
            self.infer_port_types(&mut circuit)?;
        }
        self.input.visit_annotations(circuit.inline_annotation_range.clone(), |array| match array.parse_objects() {
            Ok(objects) => annotations.extend(objects),
            Err(error) => _ = self.errors.report(error),
        })?;
        let result = self.check_errors((circuit, annotations))?;
        self.timer.begin_phase("print");
        Ok(result)
    }

    /// Infers the types in `circuit`. Wiring annotations constrain the result, but add no wires to `circuit`.
    fn infer_port_types(&mut self, circuit: &mut Circuit) -> Result<(), Error> {
        let mut annotations = AnnotationList::default();
        // An upgrade passes annotations through, whether or not they would compile.
        let mut ignored_errors = DiagnosticSink::default();
        self.input.visit_annotations(circuit.inline_annotation_range.clone(), |array| {
            annotations.parse_array(array, self.options.annotations, &mut ignored_errors)
        })?;
        if !annotations.has_wiring() || self.errors.has_errors().is_some() {
            firrtl::infer_widths_and_resets(circuit, &mut self.errors);
            return Ok(());
        }
        let mut wired = self.parse_input()?;
        annotations.apply_wiring(&mut wired, &mut self.errors);
        firrtl::infer_widths_and_resets(&mut wired, &mut self.errors);
        // Wiring renumbers no existing port, and only the results for ports are printed.
        for (module, wired_module) in circuit.modules.values_mut().zip(wired.modules.values_mut()) {
            module.inferred = std::mem::take(&mut wired_module.inferred);
        }
        Ok(())
    }

    /// Returns the optimized HW IR: [`Compilation::lower`] followed by [`Compilation::optimize`].
    ///
    /// # Errors
    /// The circuit or its annotations have errors.
    pub fn design(&mut self) -> Result<Design, Error> {
        // No caller can change the design between the steps, so it needs no validation.
        let mut design = self.lower()?;
        self.run_design_passes(&mut design)?;
        Ok(design)
    }

    /// Returns the optimized HW IR in which the module `name` is public, and so independent of its instances.
    pub(crate) fn compile_with_public_module(&mut self, name: &str) -> Result<Design, Error> {
        self.public_module = Some(name.into());
        let mut design = self.lower()?;
        let Some(id) = design.find_module(name) else {
            let error = Diagnostic::new(Code::UnknownName, format!("the design has no module `{name}`"));
            return Err(error.with_suggestion(name, design.modules.values().map(|module| module.name.as_str())).into());
        };
        if self.is_input_optimized && !design.modules[id].public {
            let message = format!("the private module `{name}` has already been optimized for its instances");
            return Err(Diagnostic::new(Code::Usage, message).with_help("start from the `.fir` file").into());
        }
        design.modules[id].public = true;
        self.run_design_passes(&mut design)?;
        Ok(design)
    }

    /// Returns the HW IR before inter-module optimization. Each module is simplified, and still has all of its ports.
    ///
    /// # Errors
    /// The circuit or its annotations have errors.
    pub fn lower(&mut self) -> Result<Design, Error> {
        if self.input.detect_format()? != InputFormat::CoreDialects {
            return self.lower_to_hw();
        }
        let (mut design, stage) = self.import_hw_design()?;
        self.is_input_optimized = stage == IrStage::Canonical;
        if !self.is_input_optimized {
            self.simplify_modules(&mut design);
        }
        Ok(design)
    }

    /// Validates `design`, simplifies each module, and then inlines, propagates constants and removes dead logic.
    ///
    /// A custom pass may have appended nodes in any order, and left dead ones. Input that is already optimized HW IR
    /// skips the inter-module passes.
    ///
    /// # Errors
    /// `design` is malformed, has a combinational loop or exceeds a limit, or a requested lint fails.
    pub fn optimize(&mut self, design: &mut Design) -> Result<(), Error> {
        self.validate_design(design, IrStage::Raw)?;
        self.simplify_modules(design);
        self.run_design_passes(design)
    }

    /// Returns an error unless `design`, which a caller may have changed, is legal at `stage`.
    pub(crate) fn validate_design(&self, design: &Design, stage: IrStage) -> Result<(), Error> {
        hw::validate_design(design, stage).map_err(|errors| self.make_diagnostics_error(errors))
    }

    fn simplify_modules(&self, design: &mut Design) {
        let options = &self.options.lower.simplify;
        design.modules.values_mut().into_slice().par_iter_mut().for_each(|module| hw::opt::simplify(module, options));
    }

    /// Runs the inter-module passes and the lints on `design`, whose modules are simplified.
    fn run_design_passes(&mut self, design: &mut Design) -> Result<(), Error> {
        if !self.is_input_optimized {
            self.timer.begin_phase("optimize");
            hw::opt::check_inlining_limits(design)?;
            hw::opt::optimize_design(design, &self.options.lower.simplify)?;
            if self.options.rename_clock_gates {
                rename_clock_gates(design, &self.options.verilog.clock_gate)?;
            }
        }
        if self.options.lint_static_assertions {
            lint::report_static_assertions(design, &mut self.errors);
        }
        self.check_errors(())
    }

    /// Runs the FIRRTL phases, from parsing to lowering.
    fn lower_to_hw(&mut self) -> Result<Design, Error> {
        let mut circuit = self.parse_input()?;
        let Compilation { input, options, timer, errors, annotation_warnings, lowering_warnings, .. } = self;

        if options.location_mode != LocationMode::Locators {
            let file = input.get_circuit_file();
            locations::assign_locations(&mut circuit, file, options.location_mode)
                .map_err(Error::map_read_error(file.name.as_ref()))?;
        }

        timer.begin_phase("annotations");
        let mut annotations = AnnotationList::default();
        input.visit_annotations(circuit.inline_annotation_range.clone(), |array| {
            annotations.parse_array(array, options.annotations, errors)
        })?;
        annotations.apply_intrinsics(&mut circuit, errors);
        annotations.apply_wiring(&mut circuit, errors);

        timer.begin_phase("infer");
        firrtl::infer_widths_and_resets(&mut circuit, errors);
        firrtl::check_external_modules(&circuit, errors);
        firrtl::check_properties(&circuit, errors);
        // This follows inference, since the ports of a private module may take their types from its instances.
        if let Some(name) = &self.public_module {
            errors.report_on_error(circuit.make_module_public(name));
        }
        if let Some(mode) = options.domain_mode {
            firrtl::check_domains(&circuit, mode, &options.skipped_domains, errors);
        }

        timer.begin_phase("annotate");
        let black_box_directory = options.black_box_directory.as_deref().unwrap_or(input.directory());
        let pending_annotations = annotations.apply_to_circuit(
            &mut circuit,
            &|path| input.read_black_box(&black_box_directory.join(path)),
            errors,
        );

        timer.begin_phase("deduplicate");
        let representatives = options.deduplicate.then(|| firrtl::deduplicate_modules(&mut circuit));
        *annotation_warnings =
            pending_annotations.resolve_after_dedup(&mut circuit, representatives.as_deref(), errors);

        timer.begin_phase("lower");
        lowering_warnings.clear();
        let design = firrtl::lower_circuit(circuit, &options.lower, errors, lowering_warnings);
        self.check_errors(design)
    }

    /// Returns the warnings of a successful compilation.
    pub fn collect_warnings(&self) -> Diagnostics {
        let mut warnings =
            if self.options.warn_on_unknown_annotations { self.annotation_warnings.clone() } else { Vec::new() };
        warnings.extend_from_slice(&self.lowering_warnings);
        Diagnostics::new(warnings, Severity::Warning, self.input, self.options)
    }

    /// Returns `consume(&value)`, and then leaks `value` if destructors are skipped, or else drops it.
    pub(crate) fn run_and_leak<T, R>(&self, value: T, consume: impl FnOnce(&T) -> R) -> R {
        let result = consume(&value);
        if self.skip_destructors {
            std::mem::forget(value);
        }
        result
    }

    /// Parses and type-checks the input, and records its errors.
    fn parse_input(&mut self) -> Result<Circuit, Error> {
        self.timer.begin_phase("parse");
        match self.input.detect_format()? {
            InputFormat::Firrtl => Ok(firrtl::parse_circuit(&*self.input.get_circuit_file().source, &mut self.errors)),
            InputFormat::FirrtlDialect => self.import_mlir(firrtl::mlir::import_circuit),
            InputFormat::CoreDialects => {
                let error = Diagnostic::new(Code::Usage, "the input is HW IR, which cannot be turned back into FIRRTL");
                Err(error.with_help("start from the `.fir` file, or from the output of `--parse-fir`").into())
            }
        }
    }

    fn import_hw_design(&mut self) -> Result<(Design, IrStage), Error> {
        self.timer.begin_phase("parse");
        if self.input.sources().len() > 1 {
            let error = Diagnostic::new(Code::Usage, "annotations cannot apply to HW IR");
            return Err(error.with_help("pass the annotations to the command that writes the HW IR").into());
        }
        self.import_mlir(hw::mlir::import_design)
    }

    fn import_mlir<T>(&self, import: fn(&str) -> Result<T, Vec<Diagnostic>>) -> Result<T, Error> {
        import(self.input.get_circuit_file().read_utf8(&mut Vec::new())?)
            .map_err(|errors| self.make_diagnostics_error(errors))
    }

    /// Returns `errors` with their source locations resolved.
    pub(crate) fn make_diagnostics_error(&self, errors: Vec<Diagnostic>) -> Error {
        self.timer.begin_phase("report");
        Error::Diagnostics(Diagnostics::new(errors, Severity::Error, self.input, self.options))
    }

    /// Returns the errors recorded so far if there are any, or else `result`.
    fn check_errors<T>(&mut self, result: T) -> Result<T, Error> {
        std::mem::take(&mut self.errors).into_result(result).map_err(|errors| self.make_diagnostics_error(errors))
    }
}

/// Renames the external modules of `design` that are the default clock gate cell to `cell`.
fn rename_clock_gates(design: &mut Design, cell: &ClockGateCell) -> Result<(), Diagnostic> {
    hw::transform::rename_clock_gates(
        design,
        get_clock_gate_names(&ClockGateCell::default()),
        get_clock_gate_names(cell),
    )
    .map_err(|error| error.with_help("name the ports of the clock gate cell with the `--ckg-*` flags"))
}

pub(crate) fn get_clock_gate_names(cell: &ClockGateCell) -> ClockGateNames<'_> {
    ClockGateNames { module: &cell.module, ports: [&cell.input, &cell.output, &cell.enable, &cell.test_enable] }
}
