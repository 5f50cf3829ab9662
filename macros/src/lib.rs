//! Kronmark.
