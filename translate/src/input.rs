//! The input of a compilation: the circuit and its annotation files.
//!
//! The files occupy disjoint ranges of one offset space, so a span identifies its file.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use fircone_base::Source;
use fircone_base::mlir::MlirLexer;
use fircone_base::source::InMemorySource;
use fircone_firrtl::annotations::AnnotationSource;
use fircone_firrtl::mlir::convert_annotations_to_json;
use rayon::prelude::*;
use tempfile::{SpooledData, SpooledTempFile};

use crate::Error;
use crate::output::InputFiles;

/// The maximum size of a stream that is buffered in memory. A longer one is spooled to a temporary file.
const MAX_IN_MEMORY_BYTES: usize = 1 << 20;

/// A circuit and its annotation files. A FIRRTL file is read by range on demand, and is never held whole.
pub struct Input<'a> {
    /// The circuit, and then the annotation files.
    sources: Vec<SourceFile<'a>>,
    /// The directory of the circuit's file.
    directory: PathBuf,
    format: OnceLock<InputFormat>,
    /// The files that have been read, which no output may replace.
    pub(crate) files: InputFiles,
}

/// One file or text of the input.
pub(crate) struct SourceFile<'a> {
    /// The file name in diagnostics.
    pub name: String,
    /// The span offset of the file's first byte.
    pub start_offset: u64,
    pub source: Box<dyn Source + 'a>,
}

/// The language of the circuit file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputFormat {
    Firrtl,
    /// MLIR in CIRCT's `firrtl` dialect.
    FirrtlDialect,
    /// MLIR in CIRCT's `hw`, `comb` and `seq` dialects.
    CoreDialects,
}

impl SourceFile<'_> {
    fn read_range<'b>(&'b self, range: Range<u64>, buffer: &'b mut Vec<u8>) -> Result<&'b [u8], Error> {
        self.source.read_range(range, buffer).map_err(Error::map_read_error(Path::new(&self.name)))
    }

    /// Returns the whole file as UTF-8 text. Only the MLIR importers need this.
    pub fn read_utf8<'b>(&'b self, buffer: &'b mut Vec<u8>) -> Result<&'b str, Error> {
        let convert_error =
            |error| Error::map_read_error(Path::new(&self.name))(io::Error::new(io::ErrorKind::InvalidData, error));
        str::from_utf8(self.read_range(0..self.source.get_size(), buffer)?).map_err(convert_error)
    }
}

impl<'a> Input<'a> {
    /// Returns the input for the circuit `text`, with `name` as its file name in diagnostics.
    pub fn text(name: &str, text: &'a str) -> Input<'a> {
        Input::new(name.into(), Box::new(InMemorySource(text)), Path::new(""))
    }

    /// Opens the circuit at `path`, which may be a pipe.
    ///
    /// # Errors
    /// The file cannot be opened.
    pub fn file(path: &Path) -> Result<Input<'a>, Error> {
        let input = Input::new(path.display().to_string(), open_source(path)?, path.parent().unwrap_or(path));
        input.files.add_path(path);
        Ok(input)
    }

    /// Reads the circuit from standard input, to its end.
    ///
    /// # Errors
    /// Standard input cannot be read, or its temporary copy cannot be written.
    pub fn stdin() -> Result<Input<'a>, Error> {
        let input = Input::new("<stdin>".into(), spool_stream(io::stdin().lock(), "standard input")?, Path::new(""));
        input.files.add_stdin();
        Ok(input)
    }

    /// Adds the file at `path`, which contains a JSON array of annotations.
    ///
    /// # Errors
    /// The file cannot be opened.
    pub fn add_annotation_file(&mut self, path: &Path) -> Result<(), Error> {
        // A one-byte gap distinguishes the end offset of a file from the next file's start offset.
        let start_offset = self.sources.last().map_or(0, |last| last.start_offset + last.source.get_size() + 1);
        self.sources.push(SourceFile { name: path.display().to_string(), start_offset, source: open_source(path)? });
        self.files.add_path(path);
        Ok(())
    }

    fn new(name: String, source: Box<dyn Source + 'a>, directory: &Path) -> Input<'a> {
        Input {
            sources: vec![SourceFile { name, start_offset: 0, source }],
            directory: directory.into(),
            format: OnceLock::new(),
            files: InputFiles::default(),
        }
    }

    /// Returns the text of the black box source at `path`, and adds that file to the inputs.
    pub(crate) fn read_black_box(&self, path: &Path) -> io::Result<String> {
        self.files.add_path(path);
        std::fs::read_to_string(path)
    }

    pub(crate) fn get_circuit_file(&self) -> &SourceFile<'a> {
        &self.sources[0]
    }

    /// Returns the circuit file and then the annotation files, in order of offset.
    pub(crate) fn sources(&self) -> &[SourceFile<'a>] {
        &self.sources
    }

    /// Returns the language of the circuit file, judging by its first tokens.
    pub(crate) fn detect_format(&self) -> Result<InputFormat, Error> {
        if let Some(&format) = self.format.get() {
            return Ok(format);
        }
        let mut buffer = Vec::new();
        let head = String::from_utf8_lossy(self.get_circuit_file().read_range(0..1 << 16, &mut buffer)?);
        let mut lexer = MlirLexer::new(&head);
        let is_wrapped = lexer.eat_literal("module {") || lexer.eat_literal("module attributes");
        Ok(*self.format.get_or_init(|| match lexer.peek_byte() {
            b'!' => InputFormat::FirrtlDialect,
            _ if lexer.eat_literal("firrtl.circuit") => InputFormat::FirrtlDialect,
            _ if is_wrapped || lexer.peek_byte() == b'#' || lexer.lex_word().text.contains('.') => {
                InputFormat::CoreDialects
            }
            _ => InputFormat::Firrtl,
        }))
    }

    /// Calls `visit` on the annotation array at `inline_range` of the circuit file, and then on each annotation file.
    pub(crate) fn visit_annotations(
        &self,
        inline_range: Option<Range<u64>>,
        mut visit: impl FnMut(&AnnotationSource<'_>),
    ) -> Result<(), Error> {
        let mut buffer = Vec::new();
        if let Some(range) = inline_range {
            let start = range.start;
            let bytes = self.get_circuit_file().read_range(range, &mut buffer)?;
            match self.detect_format()? {
                InputFormat::Firrtl => visit(&AnnotationSource { source_offset: start, bytes }),
                _ => visit(&AnnotationSource {
                    source_offset: start,
                    bytes: convert_annotations_to_json(&String::from_utf8_lossy(bytes)).as_bytes(),
                }),
            }
        }
        for file in &self.sources[1..] {
            visit(&AnnotationSource {
                source_offset: file.start_offset,
                bytes: file.read_range(0..file.source.get_size(), &mut buffer)?,
            });
        }
        Ok(())
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }
}

fn open_source(path: &Path) -> Result<Box<dyn Source>, Error> {
    let file = File::open(path).map_err(Error::map_read_error(path))?;
    let metadata = file.metadata().map_err(Error::map_read_error(path))?;
    if metadata.is_file() {
        Ok(Box::new(FileSource { file, size: metadata.len() }))
    } else {
        spool_stream(file, &format!("`{}`", path.display()))
    }
}

/// Copies `stream` to memory or a temporary file, for random access. `name` identifies the stream in errors.
fn spool_stream(mut stream: impl Read, name: &str) -> Result<Box<dyn Source>, Error> {
    let mut spool = SpooledTempFile::new(MAX_IN_MEMORY_BYTES);
    let mut buffer = vec![0; 1 << 16];
    let mut size = 0;
    loop {
        let length = match stream.read(&mut buffer) {
            Ok(0) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read.map_err(|source| Error::Io { action: "read", target: name.into(), source })?,
        };
        io::Write::write_all(&mut spool, &buffer[..length]).map_err(|source| {
            let target = format!("a copy of {name} in `{}`", std::env::temp_dir().display());
            Error::Io { action: "write", target, source }
        })?;
        size += length as u64;
    }
    Ok(match spool.into_inner() {
        SpooledData::InMemory(bytes) => Box::new(InMemorySource(bytes.into_inner())),
        SpooledData::OnDisk(file) => Box::new(FileSource { file, size }),
    })
}

/// A regular file, which threads read concurrently by offset.
struct FileSource {
    file: File,
    size: u64,
}

impl Source for FileSource {
    fn get_size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        const READ_CHUNK_BYTES: usize = 4 << 20;
        let read = |offset, buffer: &mut [u8]| positioned_io::ReadAt::read_exact_at(&self.file, offset, buffer);
        if buffer.len() <= READ_CHUNK_BYTES {
            return read(offset, buffer);
        }
        buffer
            .par_chunks_mut(READ_CHUNK_BYTES)
            .enumerate()
            .try_for_each(|(index, chunk)| read(offset + (index * READ_CHUNK_BYTES) as u64, chunk))
    }
}
