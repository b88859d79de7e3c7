//! Random annotations that change behavior, or that the compiler must answer.

use super::Generator;
use super::signal::{Flow, Reference, Signal};
use crate::circuit::{ASYNC_RESET, Annotation, Block, Expr, FIRST_DATA_NAME, Module, Name, RESET, Root, Stmt, Type};

impl Generator {
    /// May declare a wiring sink in the module's `body`. The wiring source overrides the connects to it.
    pub(super) fn generate_wiring_sink(&mut self, body: &mut Block) {
        let Some(ty) = self.wiring_type.clone() else { return };
        if self.roll_percent(70) {
            let name = self.allocate_name();
            let rank = self.choose_rank();
            body.push(Stmt::Wire(name, ty.clone()));
            body.push(Stmt::Invalidate(Expr::local(name)));
            self.declare_signal(Signal::new(Root::Local(name), ty, Flow::Duplex, rank));
            self.state.annotations.push(Annotation::WiringSink(name));
        }
    }

    /// May declare the wiring source in the module's `body`. The top module does if no other module has.
    pub(super) fn generate_wiring_source(&mut self, body: &mut Block) {
        let Some(ty) = self.wiring_type.clone() else { return };
        if !self.modules.iter().any(Module::has_wiring_source) && (self.state.is_top || self.roll_percent(50)) {
            let name = self.allocate_name();
            body.push(Stmt::Wire(name, ty.clone()));
            self.initialize_sinks(&Reference { expr: Expr::local(name), ty, flow: Flow::Duplex, rank: 1 }, body);
            self.state.annotations.push(Annotation::WiringSource(name));
        }
    }

    /// May add a full reset annotation, and trace annotations, to the complete `module`.
    pub(super) fn annotate_module(&mut self, module: &mut Module) {
        if self.features.full_reset {
            if self.roll_percent(if self.state.is_top { 70 } else { 25 }) {
                module.annotations.extend(self.generate_full_reset(module));
            } else if self.roll_percent(25) {
                module.annotations.push(Annotation::ExcludeFromFullReset);
            }
        }
        if self.features.traces {
            let signals = module.iter_typed_signals().filter(|(name, ty)| *name >= FIRST_DATA_NAME && !ty.has_enum());
            let names: Vec<Name> = signals.map(|(name, _)| name).collect();
            for name in names {
                if self.roll_percent(40) {
                    module.annotations.push(Annotation::Trace(name));
                }
            }
        }
    }

    /// Returns a full reset on one of the reset ports of `module`, or `None` if the chosen port is abstract.
    fn generate_full_reset(&mut self, module: &Module) -> Option<Annotation> {
        let port = if self.features.async_reset && self.roll_percent(70) { ASYNC_RESET } else { RESET };
        let is_abstract = module.iter_typed_signals().any(|(name, ty)| name == port && matches!(ty, Type::Reset(_)));
        (!is_abstract).then(|| Annotation::FullReset { port, through_node: self.rng.bool() })
    }
}
