//! The grid that logarithms are rounded to.

use crate::model::Row;
use crate::model::tables::SCORE_INTERVAL;

/// What the grid depends on, of a table that gives one factor at each step.
#[derive(Clone, Copy)]
pub(in crate::model) struct Extremes {
    /// The least entry above 0, and what it costs.
    pub least: f64,
    dearest: f64,
    likeliest: f64,
    /// The likeliest below 1. A certain entry costs nothing, and so bounds nothing.
    uncertain: f64,
}

fn positive_entries(rows: &[Row], len: usize) -> impl Iterator<Item = f64> {
    rows.iter().flat_map(move |row| row.distinct(len)).map(|entry| entry.1).filter(|&value| value > 0.0)
}

pub(in crate::model) fn least_positive(rows: &[Row], len: usize) -> f64 {
    positive_entries(rows, len).fold(1.0, f64::min)
}

impl Extremes {
    /// For emissions that are worked out from observations.
    pub const DENSITIES: Extremes = Extremes { least: 1.0, dearest: 6.0, likeliest: 0.0, uncertain: 0.0 };

    pub fn of(rows: &[Row], len: usize) -> Extremes {
        let (mut least, mut likeliest, mut uncertain) = (1.0f64, 0.0f64, 0.0f64);
        for entry in positive_entries(rows, len) {
            (least, likeliest) = (least.min(entry), likeliest.max(entry));
            uncertain = if entry < 1.0 { uncertain.max(entry) } else { uncertain };
        }
        Extremes { least, dearest: -libm::log(least), likeliest, uncertain }
    }
}

/// The finest grid on which scores stay exact between two normalizations, or a finer one if a step can cost so
/// little that rounding would otherwise pass 1e-9 of it.
pub(in crate::model) fn score_grid(moves: &[Extremes], emits: &[Extremes]) -> f64 {
    let [transition, emission]: [f64; 2] = [moves, emits].map(|tables| tables.iter().map(|table| table.dearest).sum());
    let range = SCORE_INTERVAL as f64 * (emission.min(12.0) + 2.0) + 2.0 * (transition + emission);
    let exact = libm::ilogb(range) + 1 - 53;

    let tables = || moves.iter().chain(emits);
    let likeliest: f64 = tables().map(|table| table.likeliest).product();
    let uncertain = tables().fold(0.5, |best: f64, table| best.max(likeliest / table.likeliest * table.uncertain));
    libm::scalbn(1.0, exact.min(libm::ilogb(-libm::log(uncertain)) - 31))
}
