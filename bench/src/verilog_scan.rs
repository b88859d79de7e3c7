//! Finds the modules, instances and registers in generated SystemVerilog.
//!
//! The scan is line-based: it relies on each declaration starting a line, as it does in the output of both compilers.

use std::collections::BTreeMap;

/// The declarations of one module.
#[derive(Default, Debug, PartialEq)]
pub struct ModuleSummary {
    /// The module name of each instance, by instance name. Bound instances are included.
    pub instances: BTreeMap<String, String>,
    pub registers: Vec<String>,
}

/// The summary of each defined module, by name.
pub type ModuleSummaries = BTreeMap<String, ModuleSummary>;

/// Keywords that can begin a line of the form `word word (`, which is otherwise an instance.
const STATEMENT_KEYWORDS: [&str; 11] =
    ["always_comb", "assert", "assume", "cover", "else", "end", "initial", "unique", "function", "task", "disable"];

/// Adds the declarations in `source` to `modules`.
pub fn scan_verilog(source: &str, modules: &mut ModuleSummaries) {
    let mut current_module = None;
    // The module name of an instance whose parameter list is not closed yet.
    let mut parameterized_module = None;
    for line in source.lines() {
        let code = line.split("//").next().unwrap_or_default();
        let (head, tail) = code.split_at(code.find(['(', ';']).unwrap_or(code.len()));
        let words: Vec<&str> = head.split_whitespace().collect();
        let opens_list = tail.starts_with('(');
        match (words.as_slice(), current_module) {
            (&["module", name, ..], _) => {
                modules.entry(name.to_owned()).or_default();
                current_module = Some(name);
            }
            (["endmodule"], _) => current_module = None,
            (&["bind", parent, child, name], _) => add_instance(modules, parent, name, child),
            // An unpacked dimension marks an array, which is not a register.
            (["reg", declaration @ ..], Some(parent)) if !head.ends_with(']') => {
                let name = declaration.iter().copied().find(|word| is_identifier(word));
                modules.entry(parent.to_owned()).or_default().registers.extend(name.map(str::to_owned));
            }
            (&[child, "#"], Some(parent)) if opens_list => match find_instance_after_parameters(code) {
                Some(name) => add_instance(modules, parent, name, child),
                None => parameterized_module = Some(child),
            },
            (&[child, name], Some(parent))
                if opens_list
                    && is_identifier(child)
                    && is_identifier(name)
                    && !STATEMENT_KEYWORDS.contains(&child) =>
            {
                add_instance(modules, parent, name, child);
            }
            (_, Some(parent)) => {
                if let Some(child) = parameterized_module
                    && let Some(name) = find_instance_after_parameters(code)
                {
                    add_instance(modules, parent, name, child);
                    parameterized_module = None;
                }
            }
            _ => {}
        }
    }
}

fn add_instance(modules: &mut ModuleSummaries, parent: &str, name: &str, child: &str) {
    modules.entry(parent.to_owned()).or_default().instances.insert(name.to_owned(), child.to_owned());
}

/// Returns `name` if `code` contains `) name (`.
fn find_instance_after_parameters(code: &str) -> Option<&str> {
    code.split(')').skip(1).filter_map(|rest| Some(rest.split_once('(')?.0.trim())).find(|name| is_identifier(name))
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && word.chars().all(|character| character.is_ascii_alphanumeric() || "_$".contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_instances_and_registers() {
        let source = "module Top( // reg comment;\n input a\n);\n reg [7:0] count;\n reg [1:0] Memory[0:3];\n reg flag;\n\
            Child plain (\n .a(a)\n );\n Box #(\n .P(1)\n ) multiline (\n );\n Box #(.P(1)) inline (.a(a));\n\
            else if (a) flag <= a;\n assert property (a);\nendmodule\nbind Top Top_A bound ();\n";
        let mut modules = ModuleSummaries::new();
        scan_verilog(source, &mut modules);
        let instances = [("bound", "Top_A"), ("inline", "Box"), ("multiline", "Box"), ("plain", "Child")];
        let expected = ModuleSummary {
            instances: instances.map(|(name, module)| (name.to_owned(), module.to_owned())).into(),
            registers: vec!["count".to_owned(), "flag".to_owned()],
        };
        assert_eq!(modules, [("Top".to_owned(), expected)].into());
    }
}
