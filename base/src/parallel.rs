//! Scheduling helpers for rayon.

use std::sync::{Mutex, PoisonError};

use rayon::iter::MaxLen;
use rayon::prelude::*;

/// Load balancing for items, such as modules, whose costs differ by orders of magnitude.
pub trait SmallBatches: IndexedParallelIterator {
    /// Splits the iterator into about 16 batches per thread, so that no thread receives all the expensive items.
    fn with_small_batches(self) -> MaxLen<Self> {
        const BATCHES_PER_THREAD: usize = 16;
        let batch_size = self.len().div_ceil(BATCHES_PER_THREAD * rayon::current_num_threads());
        self.with_max_len(batch_size.max(1))
    }
}

impl<I: IndexedParallelIterator> SmallBatches for I {}

/// Calls `produce` on each index below `count` in parallel, and passes the results to `sink` in index order, each as
/// soon as its predecessors have been passed.
///
/// Stops at the first error from `sink`, and returns it.
pub fn map_parallel_ordered<T: Send, E: Send, S: FnMut(T) -> Result<(), E> + Send>(
    count: usize,
    produce: impl Fn(usize) -> T + Sync,
    sink: S,
) -> Result<(), E> {
    let ready: Vec<Mutex<Option<T>>> = (0..count).map(|_| Mutex::new(None)).collect();
    let lock_slot = |index: usize| ready[index].lock().unwrap_or_else(PoisonError::into_inner);
    let take_item = |index: usize| lock_slot(index).take();
    let drain = |(next_index, sink): &mut (usize, S)| {
        while *next_index < count
            && let Some(item) = take_item(*next_index)
        {
            *next_index += 1;
            sink(item)?;
        }
        Ok(())
    };
    let consumer = Mutex::new((0, sink));
    (0..count).par_bridge().try_for_each(|index| {
        let item = produce(index);
        *lock_slot(index) = Some(item);
        // If another thread is draining, continue with the next item instead of blocking.
        consumer.try_lock().map_or(Ok(()), |mut consumer| drain(&mut consumer))
    })?;
    drain(&mut consumer.into_inner().unwrap_or_else(PoisonError::into_inner))
}
