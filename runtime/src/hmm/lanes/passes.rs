//! What each pass does in lanes, beyond going forward: the last step, the way back, and handing out results.

use super::group::Group;
use crate::error::Result;
use crate::hmm::feed::{Engine, Feed};
use crate::hmm::kernel::{Backtrack, CHUNK, Draw, Kernel, KernelFloat, Sums, export_lanes};
use crate::hmm::pass::{Decoding, Drawing, Pass, Scoring, Smoothing};
use crate::hmm::solo::Sink;
use crate::hmm::solo::decode::best_state;
use crate::number::chance::{pick, stream, uniform};
use crate::number::elementary::ln_scaled;
use crate::number::float::Sealed;
use crate::number::vector::MAX_WIDTH;

/// A pass in lanes of `F`.
pub(crate) trait LanePass<F: KernelFloat>: Pass {
    /// Whether any model has a kernel for it, so that the code is worth compiling.
    const EXISTS: bool = true;

    /// The forward kernel, if the model has one for `F`.
    fn kernel(engine: &Engine<'_>) -> Option<Kernel<F>>;

    /// Takes a lane's last step, which must be the current time, and returns its log-likelihood or score; `None` if that
    /// cannot be trusted. `end` is the model's, or nothing where the lane stops before its sequence does.
    fn close(group: &mut Group<'_, F>, lane: usize, end: &[F]) -> Option<f64>;

    /// Goes back from every lane's last step to time 0, and sends the wanted results to the sink.
    fn go_back(_: &mut Group<'_, F>, _: Sink<'_, Self::Output>) -> Result<()> {
        Ok(())
    }

    /// After the way back, writes a lane's result at some time as a boundary.
    fn boundary(_: &Group<'_, F>, _lane: usize, _time: usize, _: &mut [f64]) {}
}

fn sums<F: KernelFloat>(feed: &Feed<'_>) -> Sums<F> {
    F::sums(feed.engine.kernels).expect("the pass went forward on these kernels")
}

impl<F: KernelFloat> LanePass<F> for Scoring {
    fn kernel(engine: &Engine<'_>) -> Option<Kernel<F>> {
        F::sums(engine.kernels).filter(|_| !engine.tables.shape.has_passes()).map(|sums| sums.forward)
    }

    #[inline]
    fn close(group: &mut Group<'_, F>, lane: usize, end: &[F]) -> Option<f64> {
        let shift = group.shifts[lane].value();
        let (taken, entries, _) = group.at_ending(lane);
        let terms = entries.zip(end);
        let sum: f64 = terms.map(|((entry, emission), &may_end)| entry.into() * (emission * may_end).into()).sum();
        (sum >= F::power_of_two(F::FLOOR).into()).then(|| ln_scaled(sum, shift) + taken.value())
    }
}

impl<F: KernelFloat> LanePass<F> for Smoothing {
    fn kernel(engine: &Engine<'_>) -> Option<Kernel<F>> {
        <Scoring as LanePass<F>>::kernel(engine)
    }

    #[inline]
    fn close(group: &mut Group<'_, F>, lane: usize, end: &[F]) -> Option<f64> {
        let shift = group.shifts[lane].value();
        let (taken, entries, ending) = group.at_ending(lane);
        let mut sum = 0.0;
        for (state, ((entry, emission), ending)) in entries.zip(ending.as_chunks_mut().0).enumerate() {
            let weight =
                if entry > F::ZERO { end.get(state).map_or(F::ONE, |&may_end| emission * may_end) } else { F::ZERO };
            sum += entry.into() * weight.into();
            *ending = [entry, weight];
        }
        let is_trusted = sum >= F::power_of_two(F::FLOOR).into();
        let scale = F::from_f64(if is_trusted { 1.0 / sum } else { 0.0 });
        ending.as_chunks_mut().0.iter_mut().for_each(|[_, weight]| *weight = *weight * scale);
        is_trusted.then(|| ln_scaled(sum, shift) + taken.value())
    }

    fn go_back(group: &mut Group<'_, F>, sink: Sink<'_, f64>) -> Result<()> {
        let (kernel, states, width) = (sums::<F>(&group.feed).smooth, group.feed.engine.states(), group.width);
        let pitch = states * width;
        group.vector.fill(F::ZERO);
        for lane in 0..group.count {
            group.run_to(group.lanes[lane].last, kernel)?;
            let row = &mut group.trellis[group.time * pitch..][..pitch];
            for (state, &[entry, weight]) in
                group.endings[2 * states * lane..][..2 * states].as_chunks().0.iter().enumerate()
            {
                (group.vector[state * width + lane], row[state * width + lane]) = (weight, entry * weight);
            }
        }
        group.run_to(0, kernel)?;

        let (wanted, run_len) = (group.wanted(), group.export.len() / width);
        let at_once = (run_len - MAX_WIDTH) / states;
        for first in wanted.clone().step_by(at_once) {
            let times = first..wanted.end.min(first + at_once);
            export_lanes(
                group.feed.processor,
                &group.trellis[times.start * pitch..times.end * pitch],
                group.export,
                run_len,
            );
            for (index, lane, times) in group.wanting(times) {
                let run = &group.export[index * run_len + (times.start - first) * states..][..times.len() * states];
                sink(lane.sequence, lane.start + times.start, run);
            }
        }
        Ok(())
    }

    fn boundary(group: &Group<'_, F>, lane: usize, time: usize, posterior: &mut [f64]) {
        let shares = group.trellis[time * group.vector.len() + lane..].iter().step_by(group.width);
        posterior.iter_mut().zip(shares).for_each(|(to, &share)| *to = share.into());
    }
}

/// These passes run in `f64` only.
macro_rules! not_in_f32 {
    ($($pass:ty),*) => {$(
        impl LanePass<f32> for $pass {
            const EXISTS: bool = false;

            fn kernel(_: &Engine<'_>) -> Option<Kernel<f32>> {
                None
            }

            fn close(_: &mut Group<'_, f32>, _: usize, _: &[f32]) -> Option<f64> {
                None
            }
        }
    )*};
}
not_in_f32!(Decoding, Drawing);

impl LanePass<f64> for Decoding {
    fn kernel(engine: &Engine<'_>) -> Option<Kernel<f64>> {
        (!engine.tables.shape.has_passes()).then_some(engine.kernels.maximize)
    }

    #[inline]
    fn close(group: &mut Group<'_, f64>, lane: usize, end: &[f64]) -> Option<f64> {
        let mut score = group.shifts[lane];
        let (taken, entries, ending) = group.at_ending(lane);
        let (state, best) = best_state(
            entries.enumerate().map(|(state, (entry, emission))| entry + emission + end.get(state).unwrap_or(&0.0)),
        );
        ending[0] = state as f64;
        score += best;
        score += taken;
        (best > f64::NEG_INFINITY).then(|| score.value())
    }

    fn go_back(group: &mut Group<'_, f64>, sink: Sink<'_, u32>) -> Result<()> {
        follow_back(group, sink, |backtrack, feed, _| backtrack.run(feed.processor));
        Ok(())
    }

    fn boundary(group: &Group<'_, f64>, lane: usize, time: usize, state: &mut [f64]) {
        state[0] = f64::from(group.paths[time / CHUNK * group.width + lane][time % CHUNK]);
    }
}

impl LanePass<f64> for Drawing {
    fn kernel(engine: &Engine<'_>) -> Option<Kernel<f64>> {
        <Scoring as LanePass<f64>>::kernel(engine).filter(|_| engine.tables.shape.is_plain())
    }

    fn close(group: &mut Group<'_, f64>, lane: usize, end: &[f64]) -> Option<f64> {
        let (shift, at) = (group.shifts[lane].value(), &group.lanes[lane]);
        let chance = uniform(stream(group.feed.seed, at.sequence), at.start + at.last);
        let (taken, entries, ending) = group.at_ending(lane);
        let weights = entries
            .enumerate()
            .map(|(state, (entry, emission))| (state, entry * emission * end.get(state).unwrap_or(&1.0)));
        let sum: f64 = weights.clone().map(|entry| entry.1).sum();
        ending[0] = pick(weights, chance * sum) as f64;
        (sum >= f64::power_of_two(<f64 as Sealed>::FLOOR)).then(|| ln_scaled(sum, shift) + taken.value())
    }

    fn go_back(group: &mut Group<'_, f64>, sink: Sink<'_, u32>) -> Result<()> {
        let lanes = group.lanes.clone();
        follow_back(group, sink, |path, feed, chunk_start| {
            let streams = lanes.each_ref().map(|lane| (stream(feed.seed, lane.sequence), lane.start + chunk_start));
            Draw { path, streams: &streams }.run(feed.processor);
        });
        Ok(())
    }

    fn boundary(group: &Group<'_, f64>, lane: usize, time: usize, state: &mut [f64]) {
        <Decoding as LanePass<f64>>::boundary(group, lane, time, state);
    }
}

/// Finds each lane's path from its ending, a run at a time, and sends out what is wanted. `follow` also gets the time at
/// which the run's chunk starts.
#[inline]
fn follow_back(group: &mut Group<'_, f64>, sink: Sink<'_, u32>, follow: impl Fn(Backtrack<'_>, &Feed<'_>, usize)) {
    let (width, pitch) = (group.width, group.vector.len());
    let mut states = [0; MAX_WIDTH];
    for lane in 0..=group.count {
        let time = if lane < group.count { group.lanes[lane].last } else { 0 };
        while group.time > time {
            let chunk = (group.time - 1) / CHUNK;
            let times = time.max(chunk * CHUNK)..group.time;
            let backtrack = Backtrack {
                tables: group.feed.engine.tables,
                trellis: &mut group.trellis[times.start * pitch..times.end * pitch],
                pitch,
                states: &mut states[..width],
                paths: &mut group.paths[chunk * width..][..width],
                places: times.start - chunk * CHUNK..times.end - chunk * CHUNK,
            };
            follow(backtrack, &group.feed, chunk * CHUNK);
            group.time = times.start;
        }
        if lane < group.count {
            states[lane] = group.endings[2 * group.feed.engine.states() * lane] as u32;
            group.paths[time / CHUNK * width + lane][time % CHUNK] = states[lane];
        }
    }

    let wanted = group.wanted();
    for chunk in wanted.start / CHUNK..wanted.end.div_ceil(CHUNK) {
        for (index, lane, times) in group.wanting(chunk * CHUNK..(chunk + 1) * CHUNK) {
            sink(
                lane.sequence,
                lane.start + times.start,
                &group.paths[chunk * width + index][times.start % CHUNK..][..times.len()],
            );
        }
    }
}
