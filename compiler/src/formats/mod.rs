//! An HMM written to a file, in a form that reads back exactly.

#[cfg(feature = "json")]
pub(crate) mod json;
pub(crate) mod km;
