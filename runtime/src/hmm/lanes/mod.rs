//! Inference with a sequence in each SIMD lane: those of a batch, or pieces of one long sequence.
//!
//! Lanes only ever use plain scaled arithmetic. Whatever leaves its bounds is done again, step after step.

pub(crate) mod batch;
mod group;
mod passes;
pub(crate) mod pieces;

pub(crate) use passes::LanePass;
