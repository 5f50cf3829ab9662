//! Cuts one long sequence into pieces, and runs those side by side.
//!
//! Most models forget where they began, so a piece can start from a guess some steps early. That is never assumed: a
//! piece counts only if its vector after the lead-in agrees with the one that the piece before it ends with. The way
//! back starts from a guess too, some steps late, and is checked in the same way once the true result is known.

use super::LanePass;
use super::group::{Group, Lane};
use crate::error::Result;
use crate::hmm::direct::emissions::subtract_greatest;
use crate::hmm::feed::Domain;
use crate::hmm::kernel::{Kernel, KernelFloat};
use crate::hmm::pass::{Part, Pass};
use crate::hmm::solo::{Sink, Solo, Spare, Trellis, narrow};
use crate::hmm::workspace::Buffer;
use crate::model::tables::{Form, SCORE_INTERVAL};
use crate::number::Total;
use crate::number::wide::{self, Wide};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// The bytes of trellis that stay in the cache, and those that a round may take at most.
const CACHED: usize = 512 << 10;
const TRELLIS_LIMIT: usize = 128 << 20;

/// The floats that the records of pieces may take. The rest of the sequence then goes by checkpoints.
const RECORDS_LIMIT: usize = 16 << 20;

/// The steps first taken one by one after pieces have failed, before they are tried again.
const RESPITE: usize = 1 << 18;

/// The start of a sequence, gone through in pieces.
pub(crate) struct Pieces {
    /// The step reached.
    pub end: usize,
    /// What has been taken out of the scores, and out of computed emissions.
    pub offset: Total,
    /// Each piece's steps, where there is a way back.
    steps: Vec<Range<usize>>,
    /// For each: its first vector, its first result, and the guess that its way back started from, NaN if it has not gone back.
    records: Vec<f64>,
    agreement: f64,
}

/// The lengths of a round's lead-ins and pieces.
#[derive(Clone, Copy)]
struct Cut {
    lead: usize,
    len: usize,
    /// The lead-in of the way back.
    tail: usize,
}

impl Pieces {
    /// Takes `vector` from step 0 to some step up to `last`, sending provisional results to the sink.
    pub fn run<F: KernelFloat, P: LanePass<F>>(
        solo: &mut Solo<'_>,
        spare: &mut Spare<'_>,
        vector: &mut [f64],
        last: usize,
        sink: Sink<'_, P::Output>,
    ) -> Result<Pieces> {
        let mut pieces =
            Pieces { end: 0, offset: Total::ZERO, steps: Vec::new(), records: Vec::new(), agreement: F::AGREEMENT };
        let (Some(kernel), Some((_, buffer, least_lead))) = (P::kernel(&solo.feed.engine), &mut spare.heap) else {
            return Ok(pieces);
        };
        let (width, goes_back) = (solo.feed.processor.width::<F>(), P::boundary_len(solo.states()) > 0);
        let rows_in = |bytes: usize| if goes_back { bytes / Group::<F>::step_size(&solo.feed) } else { usize::MAX };
        let (cached, most) = (rows_in(CACHED), rows_in(TRELLIS_LIMIT));
        // A large model is nearly as fast without lanes, so its lead-ins must be a small part of the work.
        let least_leads = if solo.states() <= 16 { 1 } else { 4 };
        // Pieces and lead-ins are multiples of this. Scores must be normalized at the same steps as without pieces; and
        // the more states, the sooner sums forget and the dearer a lead-in is.
        let grain = if P::DOMAIN == Domain::Logs || solo.states() <= 8 { SCORE_INTERVAL } else { 32 };
        let least_lead = grain.max(*least_lead);
        // One wrong guess on the way back spoils all the counts, and a sparse model is slow to forget.
        let tails =
            if solo.tally().is_some() && solo.feed.engine.tables.shape.lanes[0].form != Form::Dense { 2 } else { 1 };
        let (mut lead, mut streak, mut respite) = (least_lead, 0, RESPITE);

        while pieces.records.len() < RECORDS_LIMIT {
            let left = last - pieces.end;
            let tail = tails * lead;
            let fitting = (left.saturating_sub(lead + tail) / width).min(most.saturating_sub(lead + tail + 1));
            let wanted = if streak == 0 { lead } else { cached.saturating_sub(2 * lead).clamp(16 * lead, 64 * lead) };
            // Finding the right lead-in must stay cheap beside the rest of the sequence.
            let is_affordable = fitting
                >= if streak > 0 {
                    least_leads
                } else if lead == grain {
                    2 * least_leads
                } else {
                    6
                } * lead;
            if is_affordable {
                let len = if lead == grain && fitting <= 16 * lead { fitting } else { wanted.min(fitting) };
                let accepted = pieces.round::<F, P>(
                    solo,
                    buffer,
                    kernel,
                    vector,
                    Cut { lead, len: len / grain * grain, tail },
                    sink,
                )?;
                if accepted == width {
                    streak += 1;
                    // One hard place should not slow down all the rest.
                    if streak % 16 == 0 && lead > least_lead {
                        lead /= 2;
                    }
                    continue;
                } else if accepted > 0 {
                    (lead, streak) = if streak == 0 { (4 * lead, 0) } else { (2 * lead, 1) };
                    continue;
                }
            } else if streak > 0 && lead > grain && left < 4 * respite {
                break;
            }
            if left < 8 * respite {
                break;
            }
            pieces.rest::<P>(solo, vector, respite)?;
            (lead, streak, respite) = (least_lead, 0, 4 * respite);
        }
        Ok(pieces)
    }

    /// Runs a piece in each lane, and returns how many of them count.
    fn round<F: KernelFloat, P: LanePass<F>>(
        &mut self,
        solo: &mut Solo<'_>,
        buffer: &mut Buffer,
        kernel: Kernel<F>,
        vector: &mut [f64],
        Cut { lead, len, tail }: Cut,
        sink: Sink<'_, P::Output>,
    ) -> Result<usize> {
        let (states, boundary_len, is_sum) =
            (solo.states(), P::boundary_len(solo.states()), P::DOMAIN == Domain::Probabilities);
        let mut first = vec![F::ZERO; states];
        if !is_sum {
            first.iter_mut().zip(&*vector).for_each(|(to, &score)| *to = F::from_f64(score));
        } else if narrow(vector.as_chunks().0, &mut first).is_none() {
            return Ok(0);
        }
        let last = lead + len + if boundary_len > 0 { tail } else { 0 };
        let (sequence, is_counted) = (solo.sequence, solo.tally().is_some());
        let mut group =
            Group::<F>::new::<P>(solo.feed, if boundary_len > 0 { last + 1 } else { 0 }, buffer, solo.tally())?;
        let (width, base) = (group.width, self.end);
        let lanes = (0..width).map(|lane| Lane { sequence, start: base + lane * len, last, wanted: 0..0 });
        group.begin(lanes, |_| if is_sum { F::ONE } else { F::ZERO });
        // The first lane knows its vector, so its lead-in is part of its piece.
        group.vector.iter_mut().step_by(width).zip(&first).for_each(|(to, &entry)| *to = entry);

        let snapshot = |group: &Group<'_, F>| -> Vec<f64> {
            (0..width).flat_map(|lane| group.entries(lane)).map(F::into).collect()
        };
        group.run_to(lead, kernel)?;
        let mut entries = snapshot(&group);
        entries.iter_mut().zip(&first).for_each(|(to, &entry)| *to = entry.into());
        group.shifts[1..].fill(Total::ZERO);
        group.taken[1..].fill(Total::ZERO);
        group.run_to(lead + len, kernel)?;
        let (exits, shifts, taken) = (snapshot(&group), group.shifts, group.taken);
        group.run_to(last, kernel)?;

        let (first_record, record_len) = (self.records.len(), vector.len() + 2 * boundary_len);
        let mut accepted = 0;
        while accepted < width && !group.has_failed(accepted) {
            let (entry, exit) = (&mut entries[accepted * states..][..states], &exits[accepted * states..][..states]);
            let record = self.records.len();
            self.records.extend_from_slice(vector);
            let is_joined = if is_sum {
                join_sums(vector.as_chunks_mut().0, entry, exit, shifts[accepted].value(), self.agreement)
            } else {
                join_scores(vector, entry, exit, shifts[accepted], &mut self.offset)
            };
            self.records.resize(if is_joined && boundary_len > 0 { record + record_len } else { record }, f64::NAN);
            if !is_joined {
                break;
            }
            self.offset += taken[accepted];
            group.lanes[accepted].wanted = if accepted == 0 { 0 } else { lead }..lead + len;
            accepted += 1;
            self.reach(base + lead + accepted * len, boundary_len);
        }

        // Where a lead-in was too short, so is the way back's. Its counts would spoil the rest, so it is left for later.
        if boundary_len > 0 && accepted > 0 && (accepted == width || !is_counted) {
            for lane in 0..width {
                P::close(&mut group, lane, &[]);
            }
            P::go_back(&mut group, sink)?;
            for (lane, record) in self.records[first_record..].chunks_exact_mut(record_len).enumerate() {
                let (result, guess) = record[vector.len()..].split_at_mut(boundary_len);
                P::boundary(&group, lane, group.lanes[lane].wanted.start, result);
                P::boundary(&group, lane, lead + len, guess);
            }
        }
        Ok(accepted)
    }

    fn reach(&mut self, end: usize, boundary_len: usize) {
        if boundary_len > 0 {
            self.steps.push(self.end..end);
        }
        self.end = end;
    }

    /// Takes a piece step after step, and leaves its way back for later.
    fn rest<P: Pass>(&mut self, solo: &mut Solo<'_>, vector: &mut [f64], len: usize) -> Result<()> {
        let (mut steps, boundary_len) = (self.end..self.end + len, P::boundary_len(solo.states()));
        self.reach(steps.end, boundary_len);
        if boundary_len > 0 {
            self.records.extend(vector.iter().chain(core::iter::repeat_n(&f64::NAN, 2 * boundary_len)));
        }
        if P::DOMAIN == Domain::Probabilities {
            return solo.advance(vector.as_chunks_mut().0, steps);
        }
        while !steps.is_empty() {
            steps.start = solo.maximize(vector, steps.clone(), &mut Trellis::default(), &mut self.offset)?;
        }
        Ok(())
    }

    /// Given the true result at the step reached, does each piece again whose way back started from a wrong guess.
    /// Counts cannot be taken back, so with a tally it gives up instead, and returns `false`.
    pub fn confirm<P: Pass>(
        mut self,
        solo: &mut Solo<'_>,
        spare: &mut Spare<'_>,
        boundary: &mut [f64],
        sink: Sink<'_, P::Output>,
    ) -> Result<bool> {
        let Some(record_len) = self.records.len().checked_div(self.steps.len()) else { return Ok(true) };
        for (steps, record) in self.steps.into_iter().zip(self.records.chunks_exact_mut(record_len)).rev() {
            let (vector, results) = record.split_at_mut(record_len - 2 * boundary.len());
            let (result, guess) = results.split_at(boundary.len());
            if guess.iter().zip(&*boundary).map(|(guess, truth)| (guess - truth).abs()).sum::<f64>() <= self.agreement {
                boundary.copy_from_slice(result);
            } else if solo.tally().is_some() && !guess[0].is_nan() {
                return Ok(false);
            } else {
                P::solo(solo, spare, Part { steps, vector, boundary, closes: false }, sink)?;
            }
        }
        Ok(true)
    }
}

/// If `entry` is a multiple of `vector`, entry by entry, moves `vector` to the same multiple of `exit` × 2^`shift`.
///
/// No step can widen a relative difference between entries, so the piece is then as accurate as its start.
fn join_sums(vector: &mut [wide::Packed], entry: &[f64], exit: &[f64], shift: f64, agreement: f64) -> bool {
    let multiple = wide::sum(vector) / Wide::new(entry.iter().sum());
    let agrees = vector.iter().zip(entry).all(|(&truth, &guess)| {
        let (truth, guess) = (Wide::from(truth), multiple * Wide::new(guess));
        let unit = truth.exponent.max(guess.exponent);
        (truth.in_units(unit) - guess.in_units(unit)).abs() <= agreement
    });
    if agrees {
        vector.iter_mut().zip(exit).for_each(|(to, &value)| *to = (multiple * Wide::scaled(value, shift)).pack());
    }
    agrees
}

/// If `entry` and `scores` are the same once normalized, to the last bit, moves `scores` to `exit`.
fn join_scores(scores: &mut [f64], entry: &mut [f64], exit: &[f64], shift: Total, offset: &mut Total) -> bool {
    let guessed = subtract_greatest(entry);
    let greatest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let agrees = scores.iter().zip(&*entry).all(|(truth, &guess)| truth - greatest == guess);
    if agrees {
        scores.copy_from_slice(exit);
        [greatest.into(), (-guessed).into(), shift].into_iter().for_each(|term: Total| *offset += term);
    }
    agrees
}
