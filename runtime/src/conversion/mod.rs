//! From an HMM to a chain or a network.
