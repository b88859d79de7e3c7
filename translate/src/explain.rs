//! The text of `--explain`: the meaning of each diagnostic code, with an example and its fix.

use fircone_base::{Code, Diagnostic};

/// The value of `--explain` that lists all codes.
pub(crate) const LIST_KEYWORD: &str = "list";

/// Returns the explanation of `code`, or every code with its summary if `code` is [`LIST_KEYWORD`].
pub(crate) fn format_explanation(code: &str) -> Result<String, Diagnostic> {
    if code != LIST_KEYWORD {
        return Ok(Explanation::from_code(code)?.to_string());
    }
    let width = Explanation::iter_all().map(|explanation| explanation.code.len()).max().unwrap_or(0);
    let format_row = |explanation: Explanation| {
        let summary = explanation.description.lines().next().unwrap_or_default();
        format!("{:width$}  {summary}\n", explanation.code)
    };
    Ok(Explanation::iter_all().map(format_row).collect())
}

/// One section of `explanations.md`.
#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    /// The diagnostic code.
    pub code: &'static str,
    /// The meaning of the code. The first line is a one-sentence summary.
    pub description: &'static str,
    /// A circuit as a diff: the lines marked `-` cause the error, and those marked `+` fix it.
    pub example: Option<&'static str>,
}

impl Explanation {
    /// Iterates over the explanations of all codes.
    pub fn iter_all() -> impl Iterator<Item = Explanation> {
        include_str!("explanations.md").split("## ").filter_map(|section| {
            let (code, rest) = section.split_once('\n')?;
            let mut parts = rest.split("```");
            let description = parts.next()?.trim();
            Some(Explanation {
                code: code.trim(),
                description,
                example: parts.next().and_then(|block| Some(block.split_once('\n')?.1)),
            })
        })
    }

    fn from_code(code: &str) -> Result<Explanation, Diagnostic> {
        Explanation::iter_all().find(|explanation| explanation.code == code).ok_or_else(|| {
            let error = Diagnostic::new(Code::Usage, format!("unknown diagnostic code `{code}`"));
            error
                .with_help(
                    "a diagnostic shows its code in brackets, as in `error[syntax]`; `--explain` alone lists all codes",
                )
                .with_suggestion(code, Explanation::iter_all().map(|explanation| explanation.code))
        })
    }
}

impl std::fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(formatter, "{}", self.description)?;
        if let Some(example) = self.example {
            write!(formatter, "\nAn example, with the error (-) and its fix (+):\n\n{example}")?;
        }
        Ok(())
    }
}
