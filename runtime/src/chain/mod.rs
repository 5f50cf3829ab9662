//! Markov chains, in discrete and continuous time.

/// The traits that give chains their methods.
pub mod prelude {}
