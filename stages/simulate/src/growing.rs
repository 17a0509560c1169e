//! Bytes that a simulated program can make grow to hundreds of megabytes.
//!
//! The system's allocator grows a large block by moving its pages. segue's own would copy it, and
//! so need room for both.

use allocator_api2::alloc::System;
use allocator_api2::vec::Vec;

pub(crate) type GrowingBytes = Vec<u8, System>;

pub(crate) fn growing(start: &[u8]) -> GrowingBytes {
    let mut bytes = Vec::new_in(System);
    bytes.extend_from_slice(start);
    bytes
}
