//! Inference on one sequence, step after step. It needs no heap, is right for every model and input, and so is what
//! the faster ways fall back on.

mod checkpoints;
pub(crate) mod decode;
#[cfg(feature = "arrays")]
pub(crate) mod draw;
mod ladder;
#[cfg(feature = "arrays")]
pub(crate) mod rows;
pub(crate) mod smooth;
#[cfg(feature = "arrays")]
mod tilt;

pub(crate) use checkpoints::{Reversal, Spare, Trellis};
pub(crate) use ladder::narrow;

use super::feed::{Domain, Feed};
use super::kernel::{Bounds, CHUNK, Codes, Kernel, Pairs, Run, Sums, scratch_len};
use super::stage::{Part, Plan, Stage};
use super::workspace::{Arena, Workspace, scoring_len};
#[cfg(feature = "arrays")]
use super::{kernel::Tally, workspace::Buffer};
use crate::error::{Error, ErrorKind, Result};
use crate::model::tables::{Direction, Matrix, Tables, padded};
use crate::number::Total;
use crate::number::float::Float;
use crate::number::wide::{self, Packed, Wide};
use core::ops::Range;

/// The floats staged at a time, where the heap allows.
#[cfg(feature = "arrays")]
const STAGING: usize = 2048;

/// Receives results for a sequence, from some step on. They come in any order, and a later one replaces an earlier one.
pub(crate) type Sink<'a, T> = &'a mut dyn FnMut(usize, usize, &[T]);

/// A sequence, and the memory to step through it.
pub(crate) struct Solo<'a> {
    pub feed: Feed<'a>,
    pub sequence: usize,
    /// Backward, the evidence must be reversed too.
    direction: Direction,
    singles: Option<Sums<f32>>,
    doubles: Option<Sums<f64>>,
    /// Room for a vector of wide numbers.
    #[cfg(feature = "arrays")]
    wide: &'a mut [Packed],
    stepper: Stepper<'a>,
    #[cfg(feature = "arrays")]
    tilt: Option<&'a mut Buffer>,
}

/// The buffers that the kernels work in.
struct Stepper<'a> {
    plan: Plan,
    codes: Codes,
    vector: &'a mut [f64],
    scratch: &'a mut [f64],
    staging: &'a mut [f64],
    /// At least a row.
    row: &'a mut [f64],
    /// What has been taken out of computed emissions, over every step taken forward.
    taken: Total,
    /// Whether the rows of a trellis of sums include their own step's emission.
    stores_weighed: bool,
    #[cfg(feature = "arrays")]
    tally: Option<&'a mut Tally>,
}

impl<'a> Solo<'a> {
    /// Also returns room for the vector that is carried from step to step, and what is left of the workspace.
    #[inline]
    pub fn new(
        feed: Feed<'a>,
        sequence: usize,
        workspace: &'a mut Workspace<'_>,
    ) -> Result<(Self, &'a mut [f64], Spare<'a>)> {
        let (states, stride, needed) =
            (feed.engine.states(), padded(feed.engine.states()), scoring_len(feed.engine.extent()));
        let fixed = (Arena::new(workspace.floats, needed), Plan::new(&feed.engine, 1, 0));
        #[cfg(feature = "arrays")]
        let (fixed, tilt, tally, heap) = match &mut workspace.heap {
            None => (fixed, None, None, None),
            Some(heap) => {
                let memory = if fixed.0.is_ok() && (!feed.engine.needs_staging() || feed.evidence.len(sequence) <= 4) {
                    fixed
                } else {
                    let all = feed.evidence.len(sequence).saturating_mul(2 * (stride + feed.engine.dimension()));
                    let plan = Plan::new(&feed.engine, 1, all.min(STAGING));
                    (heap.vectors.arena(needed + plan.staging + plan.work), plan)
                };
                (
                    memory,
                    Some(&mut heap.tilt),
                    heap.tally.as_mut(),
                    Some((&mut heap.trellis, &mut heap.lanes, heap.least_lead)),
                )
            }
        };
        let (mut arena, plan) = (fixed.0?, fixed.1);
        let carried = arena.take(2 * states);
        let solo = Solo {
            feed,
            sequence,
            direction: Direction::Forward,
            singles: feed.engine.kernels.singles,
            doubles: feed.engine.kernels.doubles,
            #[cfg(feature = "arrays")]
            wide: arena.take_as(states),
            stepper: Stepper {
                plan,
                codes: [0; CHUNK],
                vector: arena.take(stride),
                scratch: arena.take(scratch_len(stride) + feed.engine.tables.shape.scratch),
                staging: arena.take(plan.staging),
                row: arena.take(plan.work),
                taken: Total::ZERO,
                stores_weighed: false,
                #[cfg(feature = "arrays")]
                tally,
            },
            #[cfg(feature = "arrays")]
            tilt,
        };
        let spare = Spare {
            floats: arena.rest(),
            #[cfg(feature = "arrays")]
            heap,
        };
        Ok((solo, carried, spare))
    }

    /// Where smoothing counts transitions, if it does.
    #[cfg(feature = "arrays")]
    pub fn tally(&mut self) -> Option<&mut Tally> {
        self.stepper.tally.as_deref_mut()
    }

    /// Runs the backward recursion from now on, over evidence that is already reversed.
    pub fn turn_back(&mut self) {
        let doubles = if self.feed.engine.tables.shape.has_passes() { self.doubles } else { Some(Sums::STORED) };
        (self.direction, self.singles, self.doubles) = (Direction::Backward, None, doubles);
    }

    pub fn states(&self) -> usize {
        self.feed.engine.states()
    }

    /// The number of the last step. The sequence is not empty.
    pub fn last(&self) -> usize {
        self.feed.evidence.len(self.sequence) - 1
    }

    /// The length of the kernels' vectors.
    fn pitch(&self, is_compact: bool) -> usize {
        if is_compact { self.states() } else { padded(self.states()) }
    }

    /// Sets the carried vector to the start distribution, and returns the part of its room that it fills.
    pub fn start<'b>(&self, domain: Domain, room: &'b mut [f64]) -> &'b mut [f64] {
        let start = &self.feed.engine.tables.shape.start.of(self.feed.pool(domain))[..self.states()];
        if domain == Domain::Logs {
            room[..start.len()].copy_from_slice(start);
            return &mut room[..start.len()];
        }
        assign_boundary(&self.feed.engine.tables, Direction::Forward, room.as_chunks_mut().0);
        room
    }

    /// Multiplies a vector by one step's emissions, and returns the logarithm that was taken out of them.
    pub fn weigh(&mut self, step: usize, vector: &mut [Packed]) -> Result<f64> {
        let taken = self.feed.weigh(self.sequence, step, vector, self.stepper.row)?;
        self.stepper.taken += taken;
        if vector.iter().all(|entry| entry[0] == 0.0) { Err(ErrorKind::Impossible.at(step)) } else { Ok(taken) }
    }

    /// Takes the last step's vector to P(state, all signals), and returns the logarithm of their sum.
    pub fn close(&mut self, vector: &mut [Packed]) -> Result<f64> {
        self.weigh(self.last(), vector)?;
        let sum = stop_in_end_states(self.feed.engine.tables, vector).map_err(|kind| kind.at(self.last()))?;
        Ok(sum.ln() + self.stepper.taken.value())
    }

    /// What has been taken out of computed emissions so far.
    pub fn taken(&self) -> Total {
        self.stepper.taken
    }

    /// An invalid value anywhere outranks an impossible sequence, and an impossible sequence gets its step.
    pub fn explain(&mut self, room: &mut [f64], error: Error) -> Error {
        if !error.is_impossible() {
            return error;
        }
        let mut search = || {
            self.validate()?;
            if error.step.is_none() {
                let vector = self.start(Domain::Probabilities, room).as_chunks_mut().0;
                self.advance(vector, 0..self.last())?;
                self.close(vector)?;
            }
            Ok(())
        };
        search().err().unwrap_or(error)
    }

    pub fn validate(&mut self) -> Result<()> {
        self.feed.validate(self.sequence, self.stepper.row)
    }
}

/// Sets a vector to where a recursion starts.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn assign_boundary(tables: &Tables<'_>, direction: Direction, vector: &mut [Packed]) {
    vector.iter_mut().zip(tables.boundary(direction)).for_each(|(entry, value)| *entry = value.pack());
}

/// Weighs each state by the probability of stopping in an `end` state from it, and returns their sum.
pub(crate) fn stop_in_end_states(tables: Tables<'_>, vector: &mut [Packed]) -> Result<Wide, ErrorKind> {
    if tables.shape.has_silent_states() {
        wide::multiply(vector, tables.boundary(Direction::Backward));
    } else {
        let entries = vector.iter_mut().zip(tables.shape.end.of(tables.probabilities));
        entries.filter(|entry| *entry.1 == 0.0).for_each(|(entry, _)| *entry = Wide::ZERO.pack());
    }
    Some(wide::sum(vector)).filter(|sum| !sum.is_zero()).ok_or(ErrorKind::NoEnd)
}

/// A kernel and what it works with, for a stretch of steps.
struct Course<'a, F> {
    kernel: Kernel<F>,
    domain: Domain,
    matrix: Matrix<'a, F>,
    /// From the least emission in a chunk.
    bounds: &'a dyn Fn(f64) -> Bounds<F>,
    pitch: usize,
    /// The step that the kernel counts from.
    origin: usize,
    /// On the way back: the forward matrix, and whether the kernel takes one state at a time.
    #[cfg_attr(not(feature = "arrays"), expect(dead_code))]
    forward: Option<(Matrix<'a, F>, bool)>,
}

/// What a forward course did.
#[derive(Default)]
struct Progress {
    steps: usize,
    shift: Total,
}

impl Stepper<'_> {
    fn vector<F: Float>(&mut self, pitch: usize) -> &mut [F] {
        &mut bytemuck::cast_slice_mut(self.vector)[..pitch]
    }

    /// Runs a kernel over at most one chunk.
    fn run<F: Float>(
        &mut self,
        feed: &Feed<'_>,
        sequence: usize,
        course: &Course<'_, F>,
        steps: Range<usize>,
        (rows, factors): (&mut [F], &mut [F]),
        shift: &mut Total,
    ) -> Result<usize> {
        let (codes, staging) = (core::slice::from_mut(&mut self.codes), bytemuck::cast_slice_mut(self.staging));
        let mut stage = Stage { plan: self.plan, codes, staging, work: self.row };
        let least_emission =
            stage.load(feed, course.domain, &[Part { sequence, start: steps.start, steps: steps.len() }])?;
        #[cfg(feature = "arrays")]
        let mut counting = self.tally.as_deref_mut().zip(course.forward);
        #[cfg(feature = "arrays")]
        let pairs = counting.as_mut().map_or(Ok(Pairs::default()), |(tally, _)| {
            tally.pairs(feed.engine.states(), 1, course.pitch, steps.len())
        })?;
        #[cfg(not(feature = "arrays"))]
        let pairs = Pairs::default();
        let done = (course.kernel)(&mut Run {
            processor: feed.processor,
            in_lanes: false,
            matrix: course.matrix,
            emissions: stage.emissions(feed, course.domain, 0),
            first: steps.start - course.origin,
            steps: steps.len(),
            bounds: (course.bounds)(least_emission),
            vector: &mut bytemuck::cast_slice_mut(self.vector)[..course.pitch],
            scratch: bytemuck::cast_slice_mut(self.scratch),
            trellis: rows,
            stores_weighed: self.stores_weighed,
            pairs,
            factors,
            shifts: core::slice::from_mut(shift),
            failed: 0,
        });
        #[cfg(feature = "arrays")]
        if let Some((tally, (forward, is_compact))) = counting {
            tally.add_solo(feed.processor, forward, is_compact, course.pitch, steps.len());
        }
        if feed.engine.is_computed() {
            self.taken += stage.taken(&feed.engine, 0..done)[0];
        }
        Ok(done)
    }

    /// Takes the vector onward until the steps end, the kernel stops, or the trellis has only one row left.
    fn run_forward<F: Float>(
        &mut self,
        feed: &Feed<'_>,
        sequence: usize,
        course: &Course<'_, F>,
        steps: Range<usize>,
        trellis: &mut Trellis<'_>,
    ) -> Result<Progress> {
        let (rows, factors) = trellis.as_floats::<F>();
        let mut len = steps.len();
        if !rows.is_empty() {
            len =
                len.min(rows.len() / course.pitch - 1).min(factors.len().saturating_mul((course.bounds)(1.0).interval));
        }
        let mut progress = Progress::default();
        while progress.steps < len {
            let (start, wanted) = (steps.start + progress.steps, self.plan.steps.min(len - progress.steps));
            let rows = rows.get_mut(progress.steps * course.pitch..).unwrap_or_default();
            let done = self.run(feed, sequence, course, start..start + wanted, (rows, factors), &mut progress.shift)?;
            progress.steps += done;
            if done < wanted {
                break;
            }
        }
        Ok(progress)
    }
}
