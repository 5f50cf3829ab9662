//! Tensor algebra, classical and generalized.
