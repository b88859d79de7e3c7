//! The file lists of split output, which simulators read with `-f` and build scripts read line by line.
//!
//! These readers share no quoting syntax, so a path that one of them would read as more than a path is rejected.

use fircone_base::{Code, Diagnostic};
use fircone_sv::{Emitter, FileKind};

/// Returns the name and text of each file list for the files of `emitter`.
///
/// # Errors
/// A path cannot be written as one entry.
pub(crate) fn build_file_lists(emitter: &Emitter<'_>) -> Result<Vec<(String, String)>, Diagnostic> {
    let sources = build_file_list(emitter, &[FileKind::Module, FileKind::MemoryLoader, FileKind::BlackBox])?;
    let mut lists = vec![("filelist.f".into(), sources)];
    let black_boxes = build_file_list(emitter, &[FileKind::BlackBox])?;
    if !black_boxes.is_empty() {
        lists.push(("firrtl_black_box_resource_files.f".into(), black_boxes));
    }
    Ok(lists)
}

/// Returns one line for each of `emitter`'s files of the given `kinds`, except headers, which simulators find themselves.
fn build_file_list(emitter: &Emitter<'_>, kinds: &[FileKind]) -> Result<String, Diagnostic> {
    let mut list = String::new();
    for file in emitter.iter_files().filter(|file| kinds.contains(&file.kind) && !is_header(&file.path)) {
        if let Some(syntax) = find_list_syntax(&file.path) {
            let message = format!("the path {:?} cannot be written to a file list: it contains {syntax}", file.path);
            return Err(Diagnostic::new(Code::Unsupported, message).with_help("rename the directory or the file"));
        }
        // At the start of a line, these begin an option or a comment, or are skipped.
        if file.path.starts_with(['-', '+', '#', '@']) || file.path.starts_with(char::is_whitespace) {
            list.push_str("./");
        }
        // Two slashes begin a comment too.
        list.push_str(if file.path.starts_with('/') { "/" } else { "" });
        list.push_str(&file.path.split('/').filter(|component| !component.is_empty()).collect::<Vec<_>>().join("/"));
        list.push('\n');
    }
    Ok(list)
}

fn is_header(path: &str) -> bool {
    [".h", ".vh", ".svh"].iter().any(|extension| path.ends_with(extension))
}

/// Returns a description of the file list syntax in `path`, if it contains any.
fn find_list_syntax(path: &str) -> Option<&'static str> {
    let is_option = |word: &str| word.len() > 1 && word.starts_with(['-', '+']);
    if path.contains(fircone_sv::is_control_or_line_separator) {
        Some("a line break or control character")
    } else if path.split(' ').skip(1).any(is_option) {
        Some("a space followed by an option")
    } else if path.contains('"') {
        Some("a quotation mark")
    } else if path.contains("/*") {
        Some("the start of a comment, `/*`")
    } else {
        None
    }
}
