//! How much heap the calls take. The allocator counts for the whole process, so this runs without the test harness, whose
//! own thread allocates.

use kronmark::prelude::*;
use kronmark::train::{Emits, Options};
use kronmark::{Hmm, Workspace, workspace_len};
use kronmark_demo::{GcContent, GcContentSignal, GcContentState, lambda_phage};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// The most bytes in use during `work`, beyond those before it.
fn peak(work: impl FnOnce()) -> usize {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    work();
    HEAP.peak_usage().saturating_sub(before)
}

fn main() {
    let genome: Vec<GcContentSignal> = lambda_phage().map(|base| base.try_into().unwrap()).collect();
    let (mut filter, mut states) = (GcContent.filter(), vec![GcContentState::AtRich; genome.len()]);
    let mut floats = [0.0; workspace_len(2, 48_502)];
    assert_eq!(peak(|| genome.iter().for_each(|&base| filter.push(base).unwrap())), 0);
    assert_eq!(peak(|| assert!(GcContent.log_likelihood(&genome[..100]).is_ok())), 0);
    assert_eq!(
        peak(|| assert!(GcContent.viterbi_into(&genome, &mut states, &mut Workspace::fixed(&mut floats)).is_ok())),
        0
    );

    let long = genome.repeat(400);
    assert!(peak(|| assert!(GcContent.log_likelihood(&long).is_ok())) < 100 << 10);
    assert!(peak(|| assert!(GcContent.log_likelihood_iter(&long).is_ok())) < 20 << 20);
    // A whole trellis would take 310 MB.
    let mut states = vec![GcContentState::AtRich; long.len()];
    assert!(peak(|| assert!(GcContent.viterbi_into(&long, &mut states, &mut Workspace::new()).is_ok())) < 160 << 20);

    let signals: Vec<u8> = genome.iter().map(|&base| base as u8).collect();
    let sequences: Vec<&[u8]> = signals.windows(100).cycle().take(20_000).collect();
    let model = Hmm::guess(100, &Emits::Signals(4), &sequences[..10], 1).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let options = Options { iterations: 1, ..Default::default() };
    let [few, many] = [2000, 20_000]
        .map(|count| peak(|| assert!(pool.install(|| model.train(&sequences[..count], &options)).is_ok())));
    assert!(many < 20 << 20 && many < few + (8 << 20), "{few} bytes, then {many}");
}
