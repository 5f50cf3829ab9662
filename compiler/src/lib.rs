//! Checks Kronmark models and turns them into Rust.
//!
//! A build script uses [`Build`]. A tool that wants a model's names and numbers calls [`load`].
//! The macros of the `kronmark` crate go through the same stages: text becomes a syntax tree, which is
//! evaluated and checked into a [`Model`], from which Rust is generated.
//!
//! | Feature | Adds |
//! |---|---|
//! | `write` | `Compiled::convert`, which writes a model in any [`Format`] |
//! | `rust-files` | loading a model from a macro in a `.rs` file |

mod check;
mod diagnostics;
mod doors;
mod evaluate;
mod formats;
mod generate;
mod limits;
mod model;
mod number;
mod property;
mod syntax;

pub use diagnostics::Error;
#[cfg(feature = "write")]
pub use doors::Converted;
pub use doors::{Build, Compiled, Overrides, compile, load};
pub use formats::Format;
pub use model::{HmmModel, Model, NetworkModel, Set, StructureNames};
pub use property::{Answers, Property};

// For Kronmark's own macros and command.
#[doc(hidden)]
pub use {diagnostics::nearest, doors::expand_macro};
