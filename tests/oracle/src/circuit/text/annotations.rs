//! Emits a circuit's annotations as JSON objects.

use super::{FULL_RESET_NODE, ModuleEmitter};
use crate::circuit::{ASYNC_RESET, Annotation, Name, Stmt, get_trace_key};

impl ModuleEmitter<'_> {
    /// Returns the annotation of `class` on `signal`, or on the module if `signal` is `None`. `extra_members` is JSON
    /// text that starts with a comma.
    fn format_annotation(self, class: &str, signal: Option<&str>, extra_members: &str) -> String {
        let reference = signal.map_or(String::new(), |signal| format!(">{signal}"));
        format!(r#"{{"class":"{class}","target":"~Top|{}{reference}"{extra_members}}}"#, self.format_module_name())
    }

    fn format_signal_annotation(self, class: &str, name: Name, extra_members: &str) -> String {
        self.format_annotation(class, Some(&self.format_name(name).to_string()), extra_members)
    }

    /// Appends the annotations that apply to every instance of this module to `annotations`.
    pub(super) fn collect_annotations(self, annotations: &mut Vec<String>) {
        self.collect_variation_annotations(annotations);
        let module = self.get_definition();
        for memory in module.collect_memories() {
            let Some(file) = memory.file else { continue };
            let radix = if file.is_binary { "b" } else { "h" };
            let members = format!(r#","filename":"{}","hexOrBinary":"{radix}""#, file.get_name());
            let class = "firrtl.annotations.MemoryFileInlineAnnotation";
            annotations.push(self.format_signal_annotation(class, memory.name, &members));
        }
        for &annotation in &module.annotations {
            annotations.push(match annotation {
                Annotation::FullReset { port, through_node } => {
                    let signal = if through_node { FULL_RESET_NODE.into() } else { self.format_name(port).to_string() };
                    let members =
                        if port == ASYNC_RESET { r#","resetType":"async""# } else { r#","resetType":"sync""# };
                    self.format_annotation("circt.FullResetAnnotation", Some(&signal), members)
                }
                Annotation::ExcludeFromFullReset => {
                    self.format_annotation("circt.ExcludeFromFullResetAnnotation", None, "")
                }
                Annotation::WiringSource(name) => {
                    self.format_signal_annotation("firrtl.passes.wiring.SourceAnnotation", name, r#","pin":"x""#)
                }
                Annotation::WiringSink(name) => {
                    self.format_signal_annotation("firrtl.passes.wiring.SinkAnnotation", name, r#","pin":"x""#)
                }
                Annotation::Trace(_) => continue,
            });
        }
    }

    fn collect_variation_annotations(self, annotations: &mut Vec<String>) {
        let module = self.get_definition();
        if module.variation.inline && !self.is_top() {
            annotations.push(self.format_annotation("firrtl.passes.InlineAnnotation", None, ""));
        }
        if module.variation.flatten {
            annotations.push(self.format_annotation("firrtl.transforms.FlattenAnnotation", None, ""));
        }
        if module.variation.dont_touch {
            let is_signal = |stmt: &&Stmt| matches!(stmt, Stmt::Node(..) | Stmt::Wire(..) | Stmt::Register { .. });
            let signals = module.body.iter().filter(is_signal).filter_map(Stmt::get_declared_name);
            let ports = module.ports.iter().filter(|port| port.probe_layer.is_none()).map(|port| port.name);
            for name in ports.chain(signals).filter(|name| name % 3 == 0) {
                annotations.push(self.format_signal_annotation("firrtl.transforms.DontTouchAnnotation", name, ""));
            }
        }
    }

    /// Appends the trace annotations of one instance of this module, and of its descendants, to `annotations`.
    /// `instance_path` identifies the instance, and `target` is the same path in the syntax of a target.
    pub(super) fn collect_trace_annotations(self, instance_path: &[Name], target: &str, annotations: &mut Vec<String>) {
        let module = self.get_definition();
        for (name, ty) in module.iter_traced_signals() {
            for (leaf_index, leaf_path) in ty.collect_leaf_paths().iter().enumerate() {
                let class = "chisel3.experimental.Trace$TraceAnnotation";
                let leaf_target = format!("{target}>{}{leaf_path}", self.format_name(name));
                let key = get_trace_key(instance_path, name, leaf_index);
                annotations.push(format!(r#"{{"class":"{class}","target":"{leaf_target}","chiselTarget":"{key}"}}"#));
            }
        }
        for stmt in &module.body {
            if let Stmt::Instance { name, module } = *stmt {
                let child = ModuleEmitter { module, ..self };
                let child_target = format!("{target}/{}:{}", self.format_name(name), child.format_module_name());
                child.collect_trace_annotations(&[instance_path, &[name]].concat(), &child_target, annotations);
            }
        }
    }
}
