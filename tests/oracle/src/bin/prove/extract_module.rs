//! Extracts each module of a `.fir` file as a circuit in which each instance is replaced by a port.
//!
//! It parses lines in the layout that Chisel emits, so that it is independent of the parser under test.

use std::collections::HashMap;

/// A module as a standalone circuit.
pub struct ExtractedModule {
    /// Its name in the file. In `text` it is `Top`, so that duplicates have the same text.
    pub name: String,
    pub text: String,
    pub has_layers: bool,
}

/// A top-level declaration: its first line, then those indented under it.
struct Declaration<'a> {
    lines: Vec<&'a str>,
}

fn get_indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn strip_locator(line: &str) -> &str {
    let line = line.trim_end();
    match line.rfind("@[") {
        Some(index) if line.ends_with(']') => line[..index].trim_end(),
        _ => line,
    }
}

/// Parses `line` as a port. Returns whether it is an input, its name, and its type.
fn parse_port(line: &str) -> Option<(bool, &str, &str)> {
    let (direction @ ("input" | "output"), rest) = line.trim_start().split_once(' ')? else { return None };
    let (name, ty) = rest.split_once(':')?;
    let name = name.trim();
    (!name.contains(' ')).then_some((direction == "input", name, ty.trim()))
}

/// Parses `line` as an instance. Returns its name and its module.
fn parse_instance(line: &str) -> Option<(&str, &str)> {
    line.trim_start().strip_prefix("inst ")?.split_once(" of ")
}

impl<'a> Declaration<'a> {
    /// Returns the keyword and the name of the declaration.
    fn get_keyword_and_name(&self) -> (&'a str, &'a str) {
        let mut tokens = self.lines[0].split([' ', ':']).filter(|token| !matches!(*token, "" | "public"));
        (tokens.next().unwrap_or_default(), tokens.next().unwrap_or_default())
    }

    /// Returns the bundle type of an instance of this module.
    fn format_instance_type(&self) -> String {
        let field = |(input, name, ty)| format!("{}{name} : {ty}", if input { "flip " } else { "" });
        format!(
            "{{{}}}",
            self.lines[1..].iter().map_while(|line| parse_port(line)).map(field).collect::<Vec<_>>().join(", ")
        )
    }
}

fn split_declarations(source: &str) -> Vec<Declaration<'_>> {
    let mut lines = source.lines().map(strip_locator);
    let circuit = lines.find(|line| line.starts_with("circuit ")).unwrap_or_default();
    let ends_annotations = |line: &str| line.ends_with("]]") && get_indentation(line).is_empty();
    if circuit.contains("%[") && !ends_annotations(circuit) {
        lines.find(|line| ends_annotations(line));
    }
    let mut found: Vec<Declaration> = Vec::new();
    for line in lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with(';')) {
        match found.last_mut() {
            Some(last) if get_indentation(line).len() > get_indentation(last.lines[0]).len() => last.lines.push(line),
            _ => found.push(Declaration { lines: vec![line] }),
        }
    }
    found
}

/// Returns one circuit for each module of `source` that has a body.
pub fn extract_modules(source: &str) -> Vec<ExtractedModule> {
    let header = source.lines().take_while(|line| !line.starts_with("circuit ")).find(|l| l.starts_with("FIRRTL "));
    let major: u32 = header.and_then(|line| line.split([' ', '.']).nth(2)?.parse().ok()).unwrap_or(0);
    let declarations = split_declarations(source);
    let by_name: HashMap<_, _> =
        declarations.iter().map(|declared| (declared.get_keyword_and_name().1, declared)).collect();
    let mut preamble = format!("{}\ncircuit Top :\n", header.unwrap_or_default());
    for shared in declarations.iter().filter(|declared| matches!(declared.get_keyword_and_name().0, "layer" | "type")) {
        preamble += &(shared.lines.join("\n") + "\n");
    }
    let has_layers = declarations.iter().any(|declared| declared.get_keyword_and_name().0 == "layer");
    let extract_module = |module: &Declaration| {
        let outer = get_indentation(module.lines[0]);
        let inner = get_indentation(module.lines[module.lines.len().min(2) - 1]);
        let mut ports = format!("{outer}{}module Top :\n", if major >= 4 { "public " } else { "" });
        let mut defaults = String::new();
        let mut body = String::new();
        for line in &module.lines[1..] {
            if let Some((name, child)) =
                parse_instance(line).and_then(|(name, child)| Some((name, by_name.get(child)?)))
            {
                ports += &format!("{inner}input {name} : {}\n", child.format_instance_type());
                // An instance in a `when` is driven only there.
                let (before, after) = if major >= 3 { ("invalidate ", "") } else { ("", " is invalid") };
                defaults += &format!("{inner}{before}{name}{after}\n");
                body += &format!("{}skip\n", get_indentation(line));
            } else if body.is_empty() && parse_port(line).is_some() {
                ports += &format!("{line}\n");
            } else {
                body += &format!("{line}\n");
            }
        }
        ExtractedModule {
            name: module.get_keyword_and_name().1.into(),
            text: [&*preamble, &ports, &defaults, &body].concat(),
            has_layers,
        }
    };
    declarations.iter().filter(|declared| declared.get_keyword_and_name().0 == "module").map(extract_module).collect()
}

impl ExtractedModule {
    /// Returns the text with the type `concrete` for each abstract reset port, and 64 bits for each unsized integer
    /// port. No parent drives them, so inference cannot.
    pub fn with_concrete_port_types(&self, concrete: &str) -> String {
        let mut text = String::new();
        for line in self.text.lines() {
            if parse_port(line).is_some() {
                text += &add_default_widths(&line.replace(": Reset", &format!(": {concrete}")));
            } else {
                text += line;
            }
            text.push('\n');
        }
        text
    }
}

/// Returns `line` with a width of 64 after each `UInt` and `SInt` that has none.
fn add_default_widths(line: &str) -> String {
    let mut result = String::new();
    let mut segments = line.split_inclusive("Int").peekable();
    while let Some(segment) = segments.next() {
        result += segment;
        let is_type = segment.ends_with(": UInt") || segment.ends_with(": SInt");
        if is_type && !segments.peek().is_some_and(|next| next.starts_with('<')) {
            result += "<64>";
        }
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn instance_becomes_port() {
        let source = "FIRRTL version 3.3.0\ncircuit B :%[[\n  {}\n]]\n  extmodule A : @[a 1:1]\n    input r : Reset\n    \
            output o : UInt<1>\n    defname = A\n\n  module B :\n    output o : UInt<1> @[a 2:1]\n    inst a of A\n    \
            connect o, a.o\n";
        let [extracted] = &super::extract_modules(source)[..] else { panic!("expected 1 module with a body") };
        let expected = "FIRRTL version 3.3.0\ncircuit Top :\n  module Top :\n    output o : UInt<1>\n    \
            input a : {flip r : UInt<1>, o : UInt<1>}\n    invalidate a\n    skip\n    connect o, a.o\n";
        assert_eq!((&*extracted.name, &*extracted.with_concrete_port_types("UInt<1>")), ("B", expected));
    }
}
