//! Turns memory exhaustion into a `limit` error and exit status 1, where Rust would abort the process.
//!
//! The handler runs inside the allocator, on any thread, so its message is rendered in advance.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{process, thread};

use fircone_base::{Code, Diagnostic};

use super::flags::CommandLineFlags;
use super::output_context::OutputContext;
use crate::Error;
use crate::output::TemporaryPaths;

/// The messages that the handler writes, and the paths that it removes.
struct OutOfMemoryHandler {
    message: String,
    temporary_paths: Arc<TemporaryPaths>,
    /// The path and the content of the `--output-error-diagnostics` file.
    error_file: Option<(PathBuf, String)>,
    /// The context in which `error_file` is written. It does not share the locks of `temporary_paths`.
    error_file_context: OutputContext,
}

static HANDLER: OnceLock<OutOfMemoryHandler> = OnceLock::new();

/// Installs the handler, which diagnostics in the format that `flags` select and removes the temporary paths of `context`.
pub(super) fn install_handler(flags: &CommandLineFlags, context: &OutputContext) {
    let error = Diagnostic::new(Code::Limit, "out of memory")
        .with_help("raise the memory limit of the process, or use fewer threads with `-j`");
    let diagnostics = Error::from(error).into_reports();
    HANDLER.get_or_init(|| OutOfMemoryHandler {
        message: diagnostics.render_to_string(flags.diagnostics.resolve_format()),
        temporary_paths: Arc::clone(&context.temporary_paths),
        error_file: flags
            .diagnostics
            .output_error_diagnostics
            .clone()
            .map(|path| (path, super::format_error_file(&diagnostics))),
        error_file_context: OutputContext { input_files: context.input_files.clone(), ..OutputContext::default() },
    });
    #[cfg(unix)]
    install_panic_hook();
}

/// Handles failures to map a stack. `stacker` and `std::thread` bypass the allocator, and panic with the OS error.
#[cfg(unix)]
fn install_panic_hook() {
    let os_error = io::Error::from_raw_os_error(libc::ENOMEM).to_string();
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.payload_as_str().is_some_and(|message| message.contains(&os_error)) {
            exit_with_error();
        }
        default_hook(panic);
    }));
}

/// Reports the error, removes uncommitted output and exits. Returns only if no handler is installed.
#[cold]
pub(super) fn exit_with_error() {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    thread_local!(static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) });

    let Some(handler) = HANDLER.get() else { return };
    if IS_IN_HANDLER.replace(true) {
        // An allocation of the handler itself has failed, after the message was written.
        process::exit(1);
    }
    // Only the first thread diagnostics. The others wait for it to end the process.
    while IS_EXITING.swap(true, Ordering::SeqCst) {
        thread::sleep(Duration::from_secs(1));
    }
    let _closed = io::stderr().write_all(handler.message.as_bytes());
    handler.temporary_paths.remove_all_before_exit();
    if let Some((path, content)) = &handler.error_file {
        let _already_failed = handler.error_file_context.write_text(Some(path), |sink| sink(content));
    }
    process::exit(1);
}

/// Returns the error for a thread that cannot start because of `cause`.
pub(super) fn build_thread_error(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::Limit, format!("cannot start a thread: {cause}"))
        .with_help("raise the memory or process limit, or use fewer threads with `-j`")
}
