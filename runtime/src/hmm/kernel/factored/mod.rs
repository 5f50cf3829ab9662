//! The step of a structured model: a list of passes over a tensor. The way back runs the same passes transposed, from the
//! last to the first, on the same tables.

#[cfg(feature = "arrays")]
mod counts;
mod joint;
mod products;
mod sources;
mod tiles;
mod wide;

#[cfg(feature = "arrays")]
pub(crate) use counts::PassCounts;
pub(crate) use joint::{add_factors, sum_to_factors};
pub(crate) use sources::best_joint_source;
#[cfg(feature = "arrays")]
pub(crate) use sources::draw_joint_source;
pub(crate) use wide::wide_passes;

use super::machine::{FORWARD, MAXIMIZE, Machine, SMOOTH};
use super::recursion::recurse;
use super::{Kernels, Run, Sums};
use crate::model::factored::{Mode, Pass, Place};
use crate::model::tables::{BLOCK, Form, Matrix, padded};
use crate::number::simd::{Processor, Task};
use crate::number::vector::{Vector, cells, cells_mut};

/// About 2^-900. Even millions of such entries are lost in the rounding of the least that a scaled vector may hold.
const NEGLIGIBLE: f64 = 1e-271;

/// The floats that hold a tensor. A block that starts at its last entry still fits.
const fn room(len: usize) -> usize {
    padded(len) + BLOCK
}

/// A [`Pass`] with its tables looked up.
#[derive(Clone, Copy)]
struct View<'a> {
    mode: Mode,
    tile: usize,
    /// The lengths of the tensors before and after it, going forward.
    lens: [usize; 2],
    places: &'a [Place],
    tiles: &'a [u32],
    terms: &'a [u32],
    weights: &'a [f64],
}

impl<'a> View<'a> {
    #[inline]
    fn of(pass: &Pass, matrix: &Matrix<'a, f64>) -> Self {
        View {
            mode: pass.mode,
            tile: pass.tile,
            lens: [pass.from_len, pass.to_len],
            places: pass.places.of(matrix.sources).as_chunks().0,
            tiles: pass.tiles.of(matrix.sources),
            terms: pass.terms.of(matrix.sources),
            weights: pass.weights.of(matrix.weights),
        }
    }
}

/// What a pass does with its weights.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Sum,
    Maximize,
    SumBack,
}

/// A matrix's passes, in the order in which they are applied.
fn in_order<'a>(matrix: &Matrix<'a, f64>) -> impl ExactSizeIterator<Item = View<'a>> {
    let last = matrix.passes.len() - 1;
    (0..last + 1)
        .map(move |at| View::of(&matrix.passes[if matrix.form == Form::Passes { at } else { last - at }], matrix))
}

/// Multiplies `from` by the matrix. Both vectors have a tensor's room, and finite entries after their own.
#[inline(never)]
fn step(
    processor: Processor,
    matrix: &Matrix<'_, f64>,
    action: Action,
    from: &[f64],
    to: &mut [f64],
    work: &mut [f64],
) {
    let (mut before, mut after) = work.split_at_mut(work.len() / (2 * BLOCK) * BLOCK);
    for (at, view) in in_order(matrix).enumerate() {
        let output = if at + 1 == matrix.passes.len() { &mut *to } else { &mut *after };
        tiles::apply(processor, &view, action, if at == 0 { from } else { before }, output);
        core::mem::swap(&mut before, &mut after);
    }
}

impl Kernels {
    /// For a structured model.
    pub const PASSES: Kernels = Kernels {
        singles: None,
        doubles: Some(Sums { forward, smooth, is_compact: false }),
        maximize,
        is_compact: false,
    };
}

/// Naming a generic kernel in a constant would compile it in the crate that uses the constant.
macro_rules! precompiled {
    ($($name:ident: $kind:ident;)*) => {$(
        #[inline(never)]
        fn $name(run: &mut Run<'_, f64>) -> usize {
            run.processor.run(Steps::<$kind>(run))
        }
    )*};
}

precompiled! {
    forward: FORWARD;
    smooth: SMOOTH;
    maximize: MAXIMIZE;
}

struct Steps<'a, 'b, const KIND: u8>(&'a mut Run<'b, f64>);

impl<const KIND: u8> Task<f64> for Steps<'_, '_, KIND> {
    type Output = usize;

    #[inline(always)]
    fn run<V: Vector<Float = f64>, Row>(self, token: V::Token) -> usize {
        let Steps(run) = self;
        let states = run.matrix.states;
        let (current, rest) = core::mem::take(&mut run.scratch).split_at_mut(room(states));
        let (weighed, work) = rest.split_at_mut(room(states));
        weighed[states..].fill(0.0);
        let action = match run.matrix.form {
            Form::PassesBack => Action::SumBack,
            _ if KIND == MAXIMIZE => Action::Maximize,
            _ => Action::Sum,
        };
        let (processor, matrix, cells) = (run.processor, run.matrix, states.div_ceil(V::WIDTH));
        // Where 0 is not taken to be exact, the recursion allows for what underflows, and subnormals would only be slow.
        let flushes = KIND == SMOOTH || (KIND == FORWARD && run.bounds.excused != 0.0);
        let negligible = V::fill(token, if flushes { NEGLIGIBLE } else { f64::NEG_INFINITY });
        let mut machine = Tensor::<V> { token, processor, matrix, action, cells, negligible, current, weighed, work };
        recurse::<f64, V, _, KIND>(token, &mut machine, run)
    }
}

struct Tensor<'a, V: Vector> {
    token: V::Token,
    processor: Processor,
    matrix: Matrix<'a, f64>,
    action: Action,
    cells: usize,
    /// Weighed entries below this become 0.
    negligible: V,
    current: &'a mut [f64],
    weighed: &'a mut [f64],
    work: &'a mut [f64],
}

impl<V: Vector<Float = f64>> Machine<V> for Tensor<'_, V> {
    const ACROSS: bool = true;

    #[cfg_attr(optimized, inline(always))]
    fn cells(&self) -> usize {
        self.cells
    }

    #[cfg_attr(optimized, inline(always))]
    fn current(&self, cell: usize) -> V {
        V::load(self.token, &cells::<V>(self.current, self.cells)[cell])
    }

    #[cfg_attr(optimized, inline(always))]
    fn set_current(&mut self, cell: usize, value: V) {
        cells_mut::<V>(self.current, self.cells)[cell] = value.array();
    }

    #[cfg_attr(optimized, inline(always))]
    fn weighed(&self, cell: usize) -> V {
        V::load(self.token, &cells::<V>(self.weighed, self.cells)[cell])
    }

    #[cfg_attr(optimized, inline(always))]
    fn set_weighed(&mut self, cell: usize, value: V) {
        cells_mut::<V>(self.weighed, self.cells)[cell] =
            self.negligible.if_above(value, value.constant(0.0), value).array();
    }

    #[cfg_attr(optimized, inline(always))]
    fn step(&mut self) {
        // A copy keeps the machine's own fields in registers.
        let matrix = self.matrix;
        step(self.processor, &matrix, self.action, self.weighed, self.current, self.work);
    }
}
