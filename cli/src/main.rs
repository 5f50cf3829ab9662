//! Kronmark.
fn main() {}
