//! The run-time half of Kronmark. Applications use it through the `kronmark` crate.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod model;
