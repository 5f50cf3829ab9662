//! From text to a syntax tree. Every door comes through here, so all accept the same language.

mod cursor;
mod expressions;
mod items;
mod lexer;
mod networks;
mod plain;
mod rows;
mod symbols;
pub(crate) mod tree;

pub(crate) use cursor::is_name;
pub(crate) use items::{parse_file, parse_invocation, parse_value};
pub(crate) use plain::GIVEN_ROW;
pub(crate) use symbols::{Symbol, Symbols};
