//! Checks Kronmark models and turns them into Rust.
//!
//! A build script uses [`Build`]. A tool that wants a model's names and numbers calls [`load`].
//! The `hmm!` macro of the `kronmark` crate goes through the same stages: text becomes a syntax tree, which is
//! evaluated and checked into a [`Model`], from which Rust is generated.

mod check;
mod diagnostics;
mod doors;
mod evaluate;
mod generate;
mod limits;
mod model;
mod number;
mod syntax;

pub use diagnostics::{Error, nearest};
pub use doors::{Build, Compiled, Overrides, compile, expand_macro, load};
pub use model::{Model, Set};
