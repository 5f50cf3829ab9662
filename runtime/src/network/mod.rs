//! Stochastic automata networks.

/// The traits that give networks their methods.
pub mod prelude {}
