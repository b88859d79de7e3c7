//! The programs' allocator: mimalloc for small blocks, and the system's for large ones.
//!
//! A module's tables move between threads, so the system allocator alone suffers from lock contention. mimalloc alone
//! retains freed large blocks of every size, which doubles peak memory.
//!
//! In the programs, a failed allocation ends the run with a `limit` error.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const MAX_SMALL_BLOCK_BYTES: usize = 4096;

/// The allocator of the programs. A program that uses the library may install it too.
pub struct HybridAllocator;

/// Configures glibc to grow its heaps in large steps and trim them rarely, since both stall the other threads.
/// The largest blocks, such as the text of a large module, are still unmapped as soon as they are freed.
pub(super) fn configure_system_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, mebibytes) in [(libc::M_TOP_PAD, 1), (libc::M_TRIM_THRESHOLD, 32), (libc::M_MMAP_THRESHOLD, 2)] {
        // SAFETY: `mallopt` takes only integers, and is called before a second thread exists.
        #[allow(unsafe_code)]
        let _status = unsafe { libc::mallopt(setting, mebibytes << 20) };
    }
}

fn is_small_block(size: usize) -> bool {
    size <= MAX_SMALL_BLOCK_BYTES
}

/// Returns `block`, after calling the out-of-memory handler if it is null.
fn check_allocation(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        super::out_of_memory::exit_with_error();
    }
    block
}

// SAFETY: A block's size alone selects its allocator, and callers pass the block's current size to each call, so a block
// is always freed by the allocator that allocated it. Each method forwards its caller's guarantees unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for HybridAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check_allocation(unsafe {
            if is_small_block(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) }
        })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check_allocation(unsafe {
            if is_small_block(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if is_small_block(layout.size()) { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (is_small_block(layout.size()), is_small_block(size)) {
            (true, true) => check_allocation(unsafe { MiMalloc.realloc(block, layout, size) }),
            (false, false) => check_allocation(unsafe { System.realloc(block, layout, size) }),
            // SAFETY: The caller guarantees that `size` forms a valid layout. The two blocks do not overlap, and both
            // are at least as long as the copied range.
            _ => unsafe {
                let new_block = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !new_block.is_null() {
                    new_block.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                new_block
            },
        }
    }
}
