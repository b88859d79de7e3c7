//! Source locations, and the one parser of the FIRRTL locators that hold them.
//!
//! Both IRs store a locator once per module, as a pooled string, because its text is arbitrary and most are only
//! copied to the output. A [`Location`] is a structured view of that string.

/// A file name with a position, such as `Alu.scala 12:3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The text before the position, without the separating space.
    pub file: &'a str,
    /// The decimal digits of the line number.
    pub line: &'a str,
    /// The decimal digits of the column number.
    pub column: Option<&'a str>,
}

impl<'a> Location<'a> {
    /// Parses all of `locator` as `file " " line [":" column]`. In a list, `file` includes the earlier locations.
    pub fn parse(locator: &'a str) -> Option<Location<'a>> {
        let space_index = locator.bytes().rposition(|byte| byte == b' ')?;
        let (location, rest) = Location::parse_at(locator, space_index)?;
        rest.is_empty().then_some(location)
    }

    /// Parses the first location of `locator`, which more locations or a closing bracket may follow. For a column list,
    /// as in `Alu.scala 12:{3,9}`, the result has the first column.
    pub fn parse_first(locator: &'a str) -> Option<Location<'a>> {
        locator.match_indices(' ').find_map(|(space_index, _)| {
            let (location, rest) = Location::parse_at(locator, space_index)?;
            match rest.strip_prefix(":{") {
                Some(columns) => Some(Location { column: Some(split_digits(columns)?.0), ..location }),
                None if location.column.is_some() || rest.is_empty() || rest.starts_with([' ', ',', ']']) => {
                    Some(location)
                }
                None => None,
            }
        })
    }

    /// Parses the position after the space at `space_index`, and returns the location with the remaining text.
    fn parse_at(locator: &'a str, space_index: usize) -> Option<(Location<'a>, &'a str)> {
        let file = &locator[..space_index];
        let (line, rest) = split_digits(&locator[space_index + 1..])?;
        Some(match rest.strip_prefix(':').and_then(split_digits) {
            Some((column, rest)) => (Location { file, line, column: Some(column) }, rest),
            None => (Location { file, line, column: None }, rest),
        })
    }
}

/// Splits `text` after its leading decimal digits. Returns `None` if it has none.
fn split_digits(text: &str) -> Option<(&str, &str)> {
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    (digit_count > 0).then(|| text.split_at(digit_count))
}

#[cfg(test)]
mod tests {
    use super::Location;

    #[test]
    fn parses_a_whole_locator() {
        let expected = Location { file: "my dir/Alu.scala", line: "12", column: Some("3") };
        assert_eq!(Location::parse("my dir/Alu.scala 12:3"), Some(expected));
        assert_eq!(Location::parse("my dir/Alu.scala 12"), Some(Location { column: None, ..expected }));
        for locator in ["", "12:3", "Alu.scala ", "Alu.scala 12:", "Alu.scala 12:3:4", "Alu.scala 12:{3,9}", "é 1é"] {
            assert_eq!(Location::parse(locator), None, "{locator}");
        }
    }

    #[test]
    fn parses_the_first_location_of_a_list() {
        let expected = Location { file: "my 2nd.scala", line: "12", column: Some("3") };
        for locator in ["my 2nd.scala 12:3]", "my 2nd.scala 12:3, B.scala 4:5", "my 2nd.scala 12:{3,9} 14:1"] {
            assert_eq!(Location::parse_first(locator), Some(expected), "{locator}");
        }
        assert_eq!(Location::parse_first("my 2nd.scala 12]"), Some(Location { column: None, ..expected }));
        assert_eq!(Location::parse_first("no position"), None);
    }
}
