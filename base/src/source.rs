//! Random access to input bytes, so that no phase has to hold a whole file in memory.

use std::io;
use std::ops::Range;

/// An input that supports concurrent reads at any offset.
pub trait Source: Sync {
    /// Returns the length in bytes.
    fn get_size(&self) -> u64;

    /// Fills `buffer` with the bytes that start at `offset`.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Returns the bytes in `range`, clamped to the end of the source. `buffer` is reusable scratch space.
    fn read_range<'a>(&'a self, range: Range<u64>, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        let length = range.end.min(self.get_size()).saturating_sub(range.start) as usize;
        if buffer.len() < length {
            *buffer = vec![0; length];
        }
        self.read_at(range.start, &mut buffer[..length])?;
        Ok(&buffer[..length])
    }
}

/// A [`Source`] backed by a string or byte slice.
pub struct InMemorySource<T>(pub T);

impl<T: AsRef<[u8]> + Sync> Source for InMemorySource<T> {
    fn get_size(&self) -> u64 {
        self.0.as_ref().len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let bytes = self.0.as_ref().get(offset as usize..offset as usize + buffer.len());
        buffer.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn read_range<'a>(&'a self, range: Range<u64>, _: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        let end = range.end.min(self.get_size());
        Ok(&self.0.as_ref()[range.start.min(end) as usize..end as usize])
    }
}
