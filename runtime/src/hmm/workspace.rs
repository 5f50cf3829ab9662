//! Working memory.

use crate::error::ErrorKind;
use crate::model::tables::{BLOCK, OVERHANG, padded};
#[cfg(feature = "arrays")]
use {super::kernel::Tally, crate::memory::zeros, alloc::vec::Vec};

/// The working memory of the `_into` methods: either a slice of the caller's, or heap memory that grows on demand and is
/// kept for the next call.
///
/// With a slice, a call never allocates, and trades time for memory as the slice gets shorter. With the heap it also
/// spreads one long sequence over the SIMD lanes.
///
/// ```
/// # use kronmark_runtime as kronmark;
/// # use kronmark::{Inference, ndarray::array};
/// # let (transitions, emissions) = (array![[0.7, 0.3], [0.4, 0.6]], array![[0.9, 0.1], [0.2, 0.8]]);
/// # let model = kronmark::Hmm::new(&array![0.6, 0.4], &transitions, &emissions)?;
/// use kronmark::{Workspace, workspace_len};
///
/// let (mut floats, mut states) = ([0.0; workspace_len(2, 3)], [0; 3]);
/// model.viterbi_into(&[0, 1, 1], &mut states, &mut Workspace::fixed(&mut floats))?;
/// assert_eq!(states, [0, 1, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Workspace<'a> {
    pub(crate) floats: &'a mut [f64],
    #[cfg(feature = "arrays")]
    pub(crate) heap: Option<Heap>,
}

impl<'a> Workspace<'a> {
    /// A workspace that grows on the heap.
    #[cfg(feature = "arrays")]
    #[inline]
    #[must_use]
    pub fn new() -> Self {
        Workspace { floats: &mut [], heap: Some(Heap::default()) }
    }

    /// A workspace that uses only this memory. [`workspace_len`] says how much is enough.
    #[inline]
    pub fn fixed(floats: &'a mut [f64]) -> Self {
        Workspace {
            floats,
            #[cfg(feature = "arrays")]
            heap: None,
        }
    }

    /// Refuses a fixed workspace that is too small to go back through `steps` steps.
    pub(crate) fn check_reversal(&self, states: usize, steps: usize) -> Result<(), ErrorKind> {
        #[cfg(feature = "arrays")]
        if self.heap.is_some() {
            return Ok(());
        }
        // With fewer checkpoints, the time would grow as the square of the length.
        let (needed, found) =
            (reversal_len(states, steps.isqrt().min(steps.max(1).ilog2() as usize) + 6), self.floats.len());
        if found < needed { Err(ErrorKind::WorkspaceTooSmall { needed, found }) } else { Ok(()) }
    }

    /// Uses this memory for the few vectors that every call needs, and the heap, if there is one, for the rest.
    #[inline]
    pub(crate) fn starting_with(floats: &'a mut [f64]) -> Self {
        Workspace {
            floats,
            #[cfg(feature = "arrays")]
            heap: Some(Heap::default()),
        }
    }
}

#[cfg(feature = "arrays")]
impl Default for Workspace<'_> {
    fn default() -> Self {
        Self::new()
    }
}

/// The `f64`s that scoring takes, whatever the length of the sequence.
#[inline]
#[must_use]
pub const fn scoring_len(states: usize) -> usize {
    11 * padded(states) + 3 * OVERHANG + 2 * BLOCK
}

/// The length of a [fixed](Workspace::fixed) workspace in which sequences of up to `steps` steps are decoded or smoothed
/// with one extra forward pass. It grows as the square root of `steps`. `extent` is the model's
/// [`extent`](crate::Inference::extent), which is usually its number of states.
#[must_use]
pub const fn workspace_len(extent: usize, steps: usize) -> usize {
    reversal_len(extent, steps.isqrt() + 6)
}

/// Room for scoring, and for this many rows of a trellis and as many checkpoints.
const fn reversal_len(states: usize, rows: usize) -> usize {
    scoring_len(states) + reversal_extra(states) + rows * reversal_row(states)
}

/// Room for results on their way out, and for padding.
pub(crate) const fn reversal_extra(states: usize) -> usize {
    export_len(states) + 5 * BLOCK
}

pub(crate) const fn reversal_row(states: usize) -> usize {
    (padded(states) + 1) + (2 * states + 1)
}

pub(crate) const fn export_len(states: usize) -> usize {
    if states < 64 { 64 } else { states }
}

/// Hands out parts of a slice, each on a cache line's boundary.
pub(crate) struct Arena<'a>(&'a mut [f64]);

impl<'a> Arena<'a> {
    /// `needed` includes a block for the alignment.
    pub fn new(floats: &'a mut [f64], needed: usize) -> Result<Self, ErrorKind> {
        if floats.len() < needed {
            return Err(ErrorKind::WorkspaceTooSmall { needed, found: floats.len() });
        }
        let skipped = floats.as_ptr().align_offset(64).min(BLOCK);
        Ok(Arena(&mut floats[skipped..]))
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> &'a mut [f64] {
        let (part, rest) = core::mem::take(&mut self.0).split_at_mut(len);
        let skipped = (padded(len) - len).min(rest.len());
        self.0 = &mut rest[skipped..];
        part
    }

    #[inline]
    #[cfg(feature = "arrays")]
    pub fn take_as<T: bytemuck::Pod>(&mut self, len: usize) -> &'a mut [T] {
        &mut bytemuck::cast_slice_mut(self.take((len * size_of::<T>()).div_ceil(8)))[..len]
    }

    pub fn rest(self) -> &'a mut [f64] {
        self.0
    }
}

/// Heap memory that is reused from call to call. What it holds between them means nothing.
#[cfg(feature = "arrays")]
#[derive(Debug, Default)]
pub(crate) struct Buffer(Vec<f64>);

#[cfg(feature = "arrays")]
impl Buffer {
    /// An arena that can hand out `len` floats in up to 16 parts.
    pub fn arena(&mut self, len: usize) -> Result<Arena<'_>, ErrorKind> {
        let needed = len.saturating_add(17 * BLOCK);
        if self.0.len() < needed {
            self.0 = Vec::new();
            self.0 = zeros(needed)?;
        }
        Arena::new(&mut self.0, needed)
    }
}

/// The buffers of a growing workspace, one for each user that may be at work at once.
#[cfg(feature = "arrays")]
#[derive(Debug, Default)]
pub(crate) struct Heap {
    pub vectors: Buffer,
    pub tilt: Buffer,
    pub trellis: Buffer,
    pub lanes: Buffer,
    /// Where smoothing is to count transitions too.
    pub tally: Option<Tally>,
    /// The least lead-in of a piece, above the usual one.
    pub least_lead: usize,
    /// For each thread of a batch, its workspace and the error that it met.
    #[cfg(feature = "rayon")]
    pub helpers: Vec<(Workspace<'static>, Option<crate::Error>)>,
}
