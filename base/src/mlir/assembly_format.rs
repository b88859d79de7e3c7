//! Declarative assembly formats: one description of an operation's syntax drives both the parser and the printer.

use rustc_hash::FxHashMap;

/// An operation's name, and the syntax between the name and the location.
///
/// | Placeholder | Meaning |
/// |---|---|
/// | `%0`, `!0` | The operand with that index, and its type |
/// | `%*`, `!*` | A variadic operand list, and the types of the preceding lists |
/// | `%=`, `!=` | The results, and their types |
/// | `%a` | A value that is defined and used only within the format |
/// | `#0` | The attribute with that index |
/// | `{}` | The attribute dictionary, unless it is empty |
/// | `\|...\|` | An optional group, omitted if its first placeholder is absent, empty, or the same type as `!0` |
///
/// All other text is literal. A compound format prints one operation as several MLIR operations. Its name is the head
/// of the first of them, such as `%a = hw.constant`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AssemblyFormat(pub &'static str, pub &'static str);

/// One element of the syntax of an [`AssemblyFormat`].
#[derive(PartialEq)]
pub(super) enum FormatElement {
    /// Literal text, in which only the last character may be a newline.
    Literal(&'static str),
    Operand(usize),
    OperandType(usize),
    OperandList,
    OperandListTypes,
    Results,
    ResultTypes,
    LocalValue(u8),
    Attribute(usize),
    Dictionary,
    Optional(Vec<FormatElement>),
}

fn parse_placeholder(text: &[u8]) -> Option<FormatElement> {
    Some(match *text {
        [b'%', digit @ b'0'..=b'9', ..] => FormatElement::Operand((digit - b'0').into()),
        [b'!', digit @ b'0'..=b'9', ..] => FormatElement::OperandType((digit - b'0').into()),
        [b'#', digit @ b'0'..=b'9', ..] => FormatElement::Attribute((digit - b'0').into()),
        [b'%', b'*', ..] => FormatElement::OperandList,
        [b'!', b'*', ..] => FormatElement::OperandListTypes,
        [b'%', letter @ b'a'..=b'd', ..] => FormatElement::LocalValue(letter),
        [b'%', b'=', ..] => FormatElement::Results,
        [b'!', b'=', ..] => FormatElement::ResultTypes,
        [b'{', b'}', ..] => FormatElement::Dictionary,
        _ => return None,
    })
}

/// Splits `text`, which is a format's syntax or a compound format's name, into elements.
pub(super) fn parse_format_elements(mut text: &'static str) -> Vec<FormatElement> {
    let mut elements = Vec::new();
    while let bytes @ [first, ..] = text.as_bytes() {
        let (element, length) = if let Some(element) = parse_placeholder(bytes) {
            (element, 2)
        } else if *first == b'|' {
            let (group, _) = text[1..].split_once('|').expect("an optional group ends with `|`");
            (FormatElement::Optional(parse_format_elements(group)), group.len() + 2)
        } else {
            let is_literal_end = |&offset: &usize| {
                bytes[offset - 1] == b'\n' || bytes[offset] == b'|' || parse_placeholder(&bytes[offset..]).is_some()
            };
            let length = (1..bytes.len()).find(is_literal_end).unwrap_or(bytes.len());
            (FormatElement::Literal(&text[..length]), length)
        };
        elements.push(element);
        text = &text[length..];
    }
    elements
}

/// Returns the anchor of an optional `group`: the element that determines whether the group is present.
pub(super) fn find_anchor_element(group: &[FormatElement]) -> Option<&FormatElement> {
    group.iter().find(|element| !matches!(element, FormatElement::Literal(_)))
}

/// An assembly format prepared for the parser.
pub(super) struct FormatEntry<K> {
    /// Whether the format is compound, so that `elements` starts at the result names instead of after the name.
    pub is_compound: bool,
    pub elements: Vec<FormatElement>,
    pub kind: K,
}

/// The assembly formats of a parser, by operation name. `K` is the operation kind that a match returns.
pub struct FormatTable<K>(FxHashMap<&'static str, Vec<FormatEntry<K>>>);

impl<K> FormatTable<K> {
    /// Returns the formats named `name`, longest syntax first.
    pub(super) fn get_entries(&self, name: &str) -> &[FormatEntry<K>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn iter_names(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }
}

impl<K> FromIterator<(AssemblyFormat, K)> for FormatTable<K> {
    fn from_iter<I: IntoIterator<Item = (AssemblyFormat, K)>>(formats: I) -> Self {
        let mut formats = Vec::from_iter(formats);
        formats.sort_by_key(|(AssemblyFormat(_, syntax), _)| std::cmp::Reverse(syntax.len()));
        let mut entries: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (AssemblyFormat(head, syntax), kind) in formats {
            let is_compound = head.starts_with('%');
            let mut elements = if is_compound { parse_format_elements(head) } else { Vec::new() };
            elements.extend(parse_format_elements(syntax));
            let name = head.rsplit(' ').next().unwrap_or(head);
            entries.entry(name).or_default().push(FormatEntry { is_compound, elements, kind });
        }
        FormatTable(entries)
    }
}

/// Declares the assembly formats of the operations, such as declarations and statements, that are not in a dialect's
/// [`define_operations!`](crate::define_operations!) table. A row has the syntax `Variant "name" syntax;`.
#[macro_export]
macro_rules! define_op_formats {
    ($(#[$doc:meta])* $visibility:vis enum $Opcode:ident { $($Variant:ident $name:literal $syntax:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
        $visibility enum $Opcode { $($Variant,)* }

        impl $Opcode {
            /// Every opcode, with its assembly format.
            $visibility const FORMATS: &[($crate::mlir::AssemblyFormat, $Opcode)] =
                &[$(($crate::mlir::AssemblyFormat($name, $syntax), $Opcode::$Variant),)*];
        }

        impl From<$Opcode> for $crate::mlir::AssemblyFormat {
            fn from(opcode: $Opcode) -> Self {
                $Opcode::FORMATS[opcode as usize].0
            }
        }
    };
}
