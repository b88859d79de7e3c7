//! The annotation classes that firtool accepts, and the effect of each in Fircone.

/// The class that names a transform. firtool ignores it, so a circuit that has one still compiles there.
pub(crate) const RUN_TRANSFORM_CLASS: &str = "firrtl.stage.RunFirrtlTransformAnnotation";

/// The transform that requests the memory packing of versions before 4.1.0.
pub(crate) const LEGACY_PACKING_TRANSFORM: &str = "fircone.LegacyMemoryPacking";

/// The effect of an annotation. Several class names can have one effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AnnotationClass {
    DedupGroup,
    NoDedup,
    MustDedup,
    DontTouch,
    Inline,
    Flatten,
    BlackBoxInline,
    BlackBoxPath,
    BlackBoxDirectory,
    MemoryFileInline,
    MemoryFileBind,
    MemoryPrefix,
    Attribute,
    ForceName,
    Trace,
    Intrinsic,
    WiringSource,
    WiringSink,
    MarkDut,
    DutHierarchy,
    HarnessHierarchy,
    FullReset,
    FullAsyncReset,
    ExcludeFromFullReset,
    Convention,
    OutputDirectory,
    MetadataDirectory,
    TestBenchDirectory,
    /// Has an effect only if it names [`LEGACY_PACKING_TRANSFORM`].
    RunTransform,
    /// Has no effect on firtool's output, except in combination with an unsupported class.
    Ignored,
    /// Implemented by firtool only. Ignoring it would produce different hardware or omit a file, so it is an error.
    Unsupported,
}

impl AnnotationClass {
    pub(super) fn from_name(name: &str) -> Option<AnnotationClass> {
        ANNOTATION_CLASSES.iter().find(|&&(class_name, _)| class_name == name).map(|&(_, class)| class)
    }

    pub(super) fn is_full_reset(self) -> bool {
        matches!(
            self,
            AnnotationClass::FullReset | AnnotationClass::FullAsyncReset | AnnotationClass::ExcludeFromFullReset
        )
    }
}

/// Returns the name of every known class, supported or not.
pub fn iter_class_names() -> impl Iterator<Item = &'static str> {
    ANNOTATION_CLASSES.iter().map(|&(name, _)| name)
}

/// The known classes. Lookup is linear, so the most frequent come first.
const ANNOTATION_CLASSES: &[(&str, AnnotationClass)] = &[
    ("firrtl.transforms.DedupGroupAnnotation", AnnotationClass::DedupGroup),
    ("firrtl.transforms.DontTouchAnnotation", AnnotationClass::DontTouch),
    ("firrtl.transforms.NoDedupAnnotation", AnnotationClass::NoDedup),
    ("firrtl.transforms.MustDeduplicateAnnotation", AnnotationClass::MustDedup),
    ("firrtl.passes.InlineAnnotation", AnnotationClass::Inline),
    ("firrtl.transforms.FlattenAnnotation", AnnotationClass::Flatten),
    ("firrtl.transforms.BlackBoxInlineAnno", AnnotationClass::BlackBoxInline),
    ("firrtl.transforms.BlackBoxPathAnno", AnnotationClass::BlackBoxPath),
    ("firrtl.transforms.BlackBoxTargetDirAnno", AnnotationClass::BlackBoxDirectory),
    ("firrtl.annotations.MemoryFileInlineAnnotation", AnnotationClass::MemoryFileInline),
    ("firrtl.annotations.LoadMemoryAnnotation", AnnotationClass::MemoryFileBind),
    ("chisel3.ModulePrefixAnnotation", AnnotationClass::MemoryPrefix),
    ("firrtl.AttributeAnnotation", AnnotationClass::Attribute),
    ("chisel3.util.experimental.ForceNameAnnotation", AnnotationClass::ForceName),
    ("chisel3.experimental.Trace$TraceNameAnnotation", AnnotationClass::Trace),
    ("chisel3.experimental.Trace$TraceAnnotation", AnnotationClass::Trace),
    ("circt.Intrinsic", AnnotationClass::Intrinsic),
    ("firrtl.passes.wiring.SourceAnnotation", AnnotationClass::WiringSource),
    ("firrtl.passes.wiring.SinkAnnotation", AnnotationClass::WiringSink),
    ("sifive.enterprise.firrtl.MarkDUTAnnotation", AnnotationClass::MarkDut),
    ("sifive.enterprise.firrtl.ModuleHierarchyAnnotation", AnnotationClass::DutHierarchy),
    ("sifive.enterprise.firrtl.TestHarnessHierarchyAnnotation", AnnotationClass::HarnessHierarchy),
    ("circt.FullResetAnnotation", AnnotationClass::FullReset),
    ("circt.ExcludeFromFullResetAnnotation", AnnotationClass::ExcludeFromFullReset),
    ("sifive.enterprise.firrtl.FullAsyncResetAnnotation", AnnotationClass::FullAsyncReset),
    ("sifive.enterprise.firrtl.IgnoreFullAsyncResetAnnotation", AnnotationClass::ExcludeFromFullReset),
    ("circt.ConventionAnnotation", AnnotationClass::Convention),
    ("circt.OutputDirAnnotation", AnnotationClass::OutputDirectory),
    ("sifive.enterprise.firrtl.MetadataDirAnnotation", AnnotationClass::MetadataDirectory),
    ("sifive.enterprise.firrtl.TestBenchDirAnnotation", AnnotationClass::TestBenchDirectory),
    ("chisel3.experimental.EnumAnnotations$EnumComponentAnnotation", AnnotationClass::Ignored),
    ("chisel3.experimental.EnumAnnotations$EnumDefAnnotation", AnnotationClass::Ignored),
    ("chisel3.experimental.EnumAnnotations$EnumVecAnnotation", AnnotationClass::Ignored),
    ("chisel3.util.experimental.decode.DecodeTableAnnotation", AnnotationClass::Ignored),
    (RUN_TRANSFORM_CLASS, AnnotationClass::RunTransform),
    ("firrtl.DocStringAnnotation", AnnotationClass::Ignored),
    ("circt.BodyTypeLoweringAnnotation", AnnotationClass::Ignored),
    ("freechips.rocketchip.util.RetimeModuleAnnotation", AnnotationClass::Ignored),
    ("freechips.rocketchip.annotations.InternalVerifBlackBoxAnnotation", AnnotationClass::Ignored),
    ("sifive.enterprise.firrtl.SitestBlackBoxLibrariesAnnotation", AnnotationClass::Ignored),
    ("sifive.enterprise.firrtl.TestHarnessPathAnnotation", AnnotationClass::Ignored),
    ("sifive.enterprise.firrtl.ExtractAssertionsAnnotation", AnnotationClass::Ignored),
    ("sifive.enterprise.firrtl.ExtractAssumptionsAnnotation", AnnotationClass::Ignored),
    ("sifive.enterprise.firrtl.ExtractCoverageAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.AddSeqMemPortAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.AddSeqMemPortsFileAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.ConvertMemToRegOfVecAnnotation$", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.ExtractBlackBoxAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.ExtractClockGatesFileAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.ExtractSeqMemsFileAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.InjectDUTHierarchyAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.NestedPrefixModulesAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.RetimeModulesAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.SitestBlackBoxAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.firrtl.SitestTestHarnessBlackBoxAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.grandcentral.DataTapsAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.grandcentral.ExtractGrandCentralAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.grandcentral.GrandCentralHierarchyFileAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.grandcentral.GrandCentralView$SerializedViewAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.grandcentral.MemTapAnnotation", AnnotationClass::Unsupported),
    ("sifive.enterprise.grandcentral.ViewAnnotation", AnnotationClass::Unsupported),
    ("circt.VerbatimBlackBoxAnno", AnnotationClass::Unsupported),
];
