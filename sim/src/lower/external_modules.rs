//! Lowers instances of external modules: the built-in `plusarg_reader`, and those for which the user gives a model.

use fircone_hw::{Bits, Direction, ExternalModule, Instance, InstanceId, Module, Parameter};

use super::{WordLowering, WordNodes};
use crate::graph::{ActionKind, BinaryOp, Trigger};
use crate::runtime::HostFunctionBody;
use crate::{ExternalInstance, SimulatorError, plusargs};

/// rocket-chip's black box that reads a plusarg.
const PLUSARG_READER: &str = "plusarg_reader";

impl<'a> WordLowering<'a> {
    fn get_external_module(&self, instance: &Instance) -> (&'a Module, &'a ExternalModule) {
        let module = &self.design.modules[instance.module];
        (module, module.external.as_ref().expect("flattening leaves only instances of external modules"))
    }

    fn is_builtin_plusarg_reader(&self, external: &ExternalModule) -> bool {
        external.defname == PLUSARG_READER && !self.options.models.contains_key(PLUSARG_READER)
    }

    /// Returns the output at `port_index` of the external instance `id`.
    pub(super) fn lower_external_output(
        &mut self,
        id: InstanceId,
        port_index: u32,
        width: u32,
    ) -> Result<WordNodes, SimulatorError> {
        let (_, external) = self.get_external_module(&self.module.instances[id]);
        if self.is_builtin_plusarg_reader(external) {
            let value = self.read_plusarg(external, width)?;
            return Ok(self.lower_constant(&value));
        }
        let states = self.add_states(width, false);
        let nodes = self.get_state_nodes(&states);
        self.output_states.insert((id, port_index), states);
        Ok(nodes)
    }

    /// Returns the plusarg that the `FORMAT` parameter of `reader` reads, or else its `DEFAULT` parameter.
    fn read_plusarg(&self, reader: &ExternalModule, width: u32) -> Result<Bits, SimulatorError> {
        let find_parameter = |name| reader.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        if let Some(Parameter::String(format)) = find_parameter("FORMAT")
            && let Some(value) = plusargs::parse_plusarg_value(&self.options.plusargs, format, width)?
        {
            return Ok(value);
        }
        Ok(match find_parameter("DEFAULT") {
            Some(Parameter::Integer(default)) => plusargs::wrap_integer(default, width),
            _ => Bits::zero(width),
        })
    }

    /// Connects each external instance to its model, which runs at time zero and in each delta cycle in which an input
    /// has changed.
    pub(super) fn lower_external_instances(&mut self) -> Result<(), SimulatorError> {
        let module = self.module;
        for (id, instance) in &module.instances {
            let (child, external) = self.get_external_module(instance);
            if self.is_builtin_plusarg_reader(external) {
                continue;
            }
            let path = &module.texts[instance.origin.name];
            let Some(create_model) = self.options.models.get(&external.defname) else {
                return Err(SimulatorError::MissingModel { module: external.defname.clone(), instance: path.into() });
            };

            let mut description = ExternalInstance {
                path: path.into(),
                parameters: external.parameters.clone(),
                inputs: Vec::new(),
                outputs: Vec::new(),
            };
            let mut input_values = Vec::new();
            let mut result_states = Vec::new();
            for (port_index, (port, connection)) in (0..).zip(child.ports.iter().zip(&instance.connections)) {
                let declaration = (child.texts[port.origin.name].to_owned(), port.width);
                if port.direction == Direction::Output {
                    description.outputs.push(declaration);
                    let states = self.output_states.remove(&(id, port_index));
                    result_states.extend(states.unwrap_or_else(|| self.add_states(port.width, false)));
                } else if let Some(value) = connection.expand() {
                    description.inputs.push(declaration);
                    input_values.push(value);
                }
            }

            let result_widths: Vec<u32> = description.outputs.iter().map(|&(_, width)| width).collect();
            let mut outputs: Vec<Bits> = result_widths.iter().map(|&width| Bits::zero(width)).collect();
            let mut model = create_model(&description);
            let body = HostFunctionBody::Closure(Box::new(move |inputs| {
                model.update_outputs(inputs, &mut outputs);
                Some(outputs.clone())
            }));
            let function = self.add_host_function(body, self.get_widths(&input_values), result_widths, result_states);

            let input_words = self.collect_words(&input_values);
            let mut enable = self.is_time_zero;
            let mut previous_inputs = Vec::new();
            for &word in &input_words {
                let previous = self.builder.add_state(u64::MAX, false);
                let differs =
                    self.builder.build_binary(BinaryOp::NotEqual, self.builder.get_state_node(previous), word);
                enable = self.builder.build_binary(BinaryOp::Or, enable, differs);
                previous_inputs.push(previous);
            }
            self.add_action(Trigger::Level, enable, input_words.clone(), ActionKind::Assign(previous_inputs));
            self.add_action(Trigger::Level, enable, input_words, ActionKind::Call(function));
        }
        Ok(())
    }
}
