//! Calls DPI functions in a shared library, with the C ABI of IEEE 1800-2023, annex H.
//!
//! Each function returns `void`. An integer of 1, 8, 16, 32 or 64 bits is passed by value, and any other integer or a
//! struct as a pointer to its 32-bit words, least significant first. The output is a pointer after the inputs. A 64-bit
//! target passes each such argument in one register or stack slot, so the arity alone determines the call.
#![allow(unsafe_code)]

use std::ffi::c_char;
use std::path::Path;
use std::rc::Rc;

use fircone_base::{Code, Diagnostic};
use fircone_hw::{AggregateType, Bits, DpiArgument, DpiCall};
use fircone_sim::{DpiFunction, DpiProvider, SimulatorError};
use libloading::Library;

use crate::Error;

/// The maximum number of arguments, including the output. Apple's ARM ABI packs the arguments after the eighth by size.
const MAX_ARGUMENTS: usize = if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) { 8 } else { 32 };

/// A shared library of DPI functions, for [`SimulatorOptions::dpi_providers`](fircone_sim::SimulatorOptions::dpi_providers).
pub struct DpiLibrary(Rc<Library>);

impl DpiLibrary {
    /// Loads the library at `path`, and resolves all symbols that it imports.
    ///
    /// # Safety
    /// The library's initializers must be sound, and each function that a design calls must have the signature of that call.
    ///
    /// # Errors
    /// The file is not a shared library, or imports a symbol that is not defined.
    pub unsafe fn open(path: &Path) -> Result<DpiLibrary, Error> {
        // The loader would search the system's directories for a path without a separator.
        let absolute_path = std::path::absolute(path).map_err(Error::map_read_error(path))?;
        // SAFETY: The caller vouches for the initializers.
        #[cfg(unix)]
        let library = unsafe {
            use libloading::os::unix;
            unix::Library::open(Some(&absolute_path), unix::RTLD_NOW | unix::RTLD_LOCAL).map(Library::from)
        };
        // SAFETY: As above.
        #[cfg(not(unix))]
        let library = unsafe { Library::new(&absolute_path) };
        let library = library.map_err(|error| {
            Diagnostic::new(Code::Io, format!("cannot load the DPI library `{}`: {error}", path.display()))
                .with_help("build it with `cc -shared -fPIC`; it cannot call the functions of `svdpi.h`")
        })?;
        Ok(DpiLibrary(Rc::new(library)))
    }

    /// Loads the library that the user has named on the command line, and so vouches for.
    pub(crate) fn open_for_user(path: &Path) -> Result<DpiLibrary, Error> {
        // SAFETY: Running this library's code with the design's signatures is the purpose of the flag.
        unsafe { DpiLibrary::open(path) }
    }
}

/// Flushes the C library's streams, to which DPI functions may have printed. A normal exit does this too.
pub(crate) fn flush_c_streams() {
    // SAFETY: A null stream selects every open output stream.
    #[cfg(unix)]
    let _closed = unsafe { libc::fflush(std::ptr::null_mut()) };
}

impl DpiProvider for DpiLibrary {
    fn find_function(&self, call: &DpiCall) -> Result<Option<DpiFunction>, SimulatorError> {
        // SAFETY: The symbol is read as an address only.
        let Ok(symbol) = (unsafe { self.0.get::<*const ()>(call.function.as_bytes()) }) else { return Ok(None) };
        check_signature(call)?;
        let function = ForeignFunction {
            address: *symbol,
            input_types: call.inputs.iter().map(|input| input.element.clone()).collect(),
            output_width: call.output.as_ref().map(DpiArgument::get_element_width),
            _library: Rc::clone(&self.0),
        };
        Ok(Some(Box::new(move |inputs| function.call_with(inputs))))
    }
}

/// Returns an error if the signature of `call` is unsupported.
fn check_signature(call: &DpiCall) -> Result<(), Diagnostic> {
    let name = &call.function;
    if !cfg!(all(target_pointer_width = "64", target_endian = "little")) {
        let message = format!("calling the DPI function `{name}` needs a 64-bit little-endian host");
        return Err(Diagnostic::new(Code::Unsupported, message));
    }
    let mut arguments = call.inputs.iter().chain(&call.output);
    let argument_count = arguments.clone().count();
    if let Some(array) = arguments.find(|argument| argument.is_array()) {
        let message = format!("argument `{}` of the DPI function `{name}` is an open array", array.name);
        return Err(Diagnostic::new(Code::Unsupported, message)
            .with_help("pass the vector as one `UInt`, or implement `DpiProvider` in the library"));
    }
    if argument_count > MAX_ARGUMENTS {
        let message =
            format!("the DPI function `{name}` has {argument_count} arguments, expected at most {MAX_ARGUMENTS}");
        return Err(Diagnostic::new(Code::Limit, message).with_help("concatenate some of the inputs"));
    }
    Ok(())
}

/// A function whose signature has passed [`check_signature`].
struct ForeignFunction {
    address: *const (),
    input_types: Vec<AggregateType>,
    output_width: Option<u32>,
    /// Keeps `address` mapped.
    _library: Rc<Library>,
}

impl ForeignFunction {
    fn call_with(&self, inputs: &[Bits]) -> Option<Bits> {
        // On a little-endian host, 64-bit words also have the layout of 32-bit words and of each narrower integer.
        let mut buffers: Vec<Vec<u64>> = inputs.iter().map(split_into_words).collect();
        buffers.extend(self.output_width.map(|width| split_into_words(&Bits::zero(width))));
        let input_types = self.input_types.iter().map(Some);
        let convert_argument = |(words, input_type): (&mut Vec<u64>, Option<&AggregateType>)| match input_type {
            Some(AggregateType::Bits(1 | 64)) => words[0],
            // Some ABIs have the caller extend a narrow argument according to its C type.
            Some(AggregateType::Bits(8)) => words[0] as c_char as u64,
            Some(AggregateType::Bits(16)) => words[0] as i16 as u64,
            Some(AggregateType::Bits(32)) => words[0] as i32 as u64,
            _ => words.as_mut_ptr().expose_provenance() as u64,
        };
        let arguments: Vec<u64> = buffers.iter_mut().zip(input_types.chain([None])).map(convert_argument).collect();
        // SAFETY: The library is loaded, the buffers outlive the call, and `DpiLibrary::open` requires matching signatures.
        unsafe { call_address(self.address, &arguments) };

        let width = self.output_width?;
        let words = buffers.last()?.iter().map(|&word| Bits::new(64, word));
        Some(words.reduce(|low, high| high.concat_with(&low))?.extract_bits(0, width))
    }
}

/// Returns the 64-bit words of `value`, least significant first, and at least one.
fn split_into_words(value: &Bits) -> Vec<u64> {
    let mut words = value.to_big().to_u64_digits();
    words.resize(value.width().div_ceil(64).max(1) as usize, 0);
    words
}

/// Calls the C function at `address` with `arguments`, of which there are at most [`MAX_ARGUMENTS`].
///
/// # Safety
/// The function must return `void`, and take exactly these integers and pointers.
unsafe fn call_address(address: *const (), arguments: &[u64]) {
    macro_rules! word_type {
        ($name:ident) => {
            u64
        };
    }
    /// Makes the call if there is one argument for each name.
    macro_rules! call_with_arity {
        ($($name:ident)*) => {
            if let &[$($name),*] = arguments {
                // SAFETY: The caller guarantees the signature.
                return unsafe {
                    std::mem::transmute::<*const (), unsafe extern "C" fn($(word_type!($name)),*)>(address)($($name),*)
                };
            }
        };
    }
    macro_rules! call_with_each_arity {
        () => { call_with_arity!() };
        ($first:ident $($rest:ident)*) => {
            call_with_each_arity!($($rest)*);
            call_with_arity!($first $($rest)*);
        };
    }
    call_with_each_arity!(
        a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 a13 a14 a15 a16 a17 a18 a19 a20 a21 a22 a23 a24 a25 a26 a27 a28 a29 a30 a31
    );
    unreachable!("`check_signature` limits the number of arguments");
}
