//! Bounds that keep any input from exhausting the stack, the memory or the user's patience.

/// The size of a model's text, in bytes.
pub(crate) const SOURCE_BYTES: usize = 1 << 28;

/// How deeply brackets, loops, operators and lists may nest.
pub(crate) const NESTING: usize = 64;

/// How deep an evaluation may go, counting the definitions that it passes through.
pub(crate) const EVALUATION_DEPTH: usize = 256;

/// The work of evaluating one model, where a step is one operation or one turn of a loop.
pub(crate) const STEPS: u64 = 100_000_000;

/// A fraction whose two parts need more bits than this is rounded to an `f64`, if one can hold it.
pub(crate) const EXACT_FRACTION_BITS: u64 = 1024;

/// The size of any number, in bits.
pub(crate) const NUMBER_BITS: u64 = 8192;

/// How many diagnostics are shown for one model.
pub(crate) const DIAGNOSTICS: usize = 100;

/// The entries of a const array such as `TRANSITIONS`. A larger one is not generated.
pub(crate) const CONST_ARRAY_ENTRIES: usize = 1_000_000;
