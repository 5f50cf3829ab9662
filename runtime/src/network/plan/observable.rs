//! A function of the state, tabulated by class: each row is a number plus a multiple of a shared table of columns.

use super::Plan;
use super::layout::Layout;
use crate::chain::numeric::vectors;
use crate::network::error::Result;
use crate::network::meter::Meter;
use crate::network::symbolic::Symbols;
use crate::network::symbolic::residual::Residual;
use crate::network::symbolic::sets::{Set, Sets};
use crate::number::Total;
use alloc::vec::Vec;
use core::ops::Range;
use hashbrown::HashMap;

pub struct Observable {
    /// For each left state: the number, the multiple and the table.
    rows: Vec<(f64, f64, usize)>,
    tables: Vec<Vec<f64>>,
}

impl Observable {
    pub fn new(symbols: &mut Symbols, meter: &mut Meter, layout: &Layout, function: Residual) -> Result<Observable> {
        let (mut known, mut rows, mut tables) = (HashMap::new(), Vec::new(), Vec::new());
        for (left, row) in layout.rows.iter().enumerate() {
            let residuals = &mut symbols.actions.residuals;
            let rest = residuals.fix_all(function, 0, layout.left.get(left));
            let (number, rest) = residuals.offset(rest);
            let (multiple, rest) = residuals.factor(rest);
            let table = *known.entry((rest, row.columns)).or_insert_with(|| {
                let value = |&right: &u32| residuals.value_at(rest, layout.split(), layout.right.get(right as usize));
                tables.push(layout.columns[row.columns].states.iter().map(value).collect());
                tables.len() - 1
            });
            rows.push((number, multiple, table));
            symbols.charge(meter, 0)?;
        }
        Ok(Observable { rows, tables })
    }

    /// The function that has a given value in each of some sets, which do not overlap, and is 0 elsewhere.
    pub fn of_sets(sets: &Sets, layout: &Layout, values: &[(Set, f64)]) -> Observable {
        let (mut known, mut tables) = (HashMap::new(), Vec::new());
        let row = |(left, row): (usize, &super::layout::Row)| {
            let below: Vec<Set> = values.iter().map(|it| sets.below(it.0, layout.left.get(left))).collect();
            let table = *known.entry((below, row.columns)).or_insert_with_key(|(below, _)| {
                let has = |set: Set, right: u32| sets.below(set, layout.right.get(right as usize)) == Set::END;
                let value = |&right: &u32| below.iter().position(|&it| has(it, right)).map_or(0.0, |at| values[at].1);
                tables.push(layout.columns[row.columns].states.iter().map(value).collect());
                tables.len() - 1
            });
            (0.0, 1.0, table)
        };
        Observable { rows: layout.rows.iter().enumerate().map(row).collect(), tables }
    }

    /// The function with a given value at each index. It takes as much memory as a whole vector.
    pub fn of_values(layout: &Layout, value: impl Fn(usize) -> f64) -> Observable {
        let rows = 0..layout.rows.len();
        let table = |row: usize| (0..layout.width(row)).map(|column| value(layout.rows[row].offset + column)).collect();
        Observable { tables: rows.clone().map(table).collect(), rows: rows.map(|row| (0.0, 1.0, row)).collect() }
    }

    /// No less than the function's size in any state.
    pub fn bound(&self) -> f64 {
        let peaks = Vec::from_iter(self.tables.iter().map(|it| it.iter().fold(0.0, |peak, it| it.abs().max(peak))));
        self.rows.iter().map(|row| row.0.abs() + row.1 * peaks[row.2]).fold(0.0, f64::max)
    }

    /// The sums of `vector` times the function, and times its absolute value.
    pub fn weigh(&self, plan: &Plan, vector: &[f64]) -> [f64; 2] {
        plan.shares.run([], |share, []| {
            let (mut total, mut magnitude) = (Total::ZERO, 0.0);
            for (row, states) in plan.rows_of(share) {
                let ((number, multiple, table), weights) = (self.rows[row], &share.of(vector)[states]);
                let term = move |value: f64, weight: f64| (number + multiple * value) * weight;
                total += vectors::total_over(&self.tables[table], weights, term);
                magnitude += vectors::total_over(&self.tables[table], weights, move |a, b| term(a, b).abs());
            }
            [total.value(), magnitude]
        })
    }

    /// Visits the states in a range of whole rows, in order, with the function's values.
    pub fn for_each(&self, layout: &Layout, states: Range<usize>, visit: &mut dyn FnMut(usize, f64)) {
        for &row in layout.blocks.iter().filter(|block| states.contains(&block.offset)).flat_map(|block| &block.rows) {
            let (number, multiple, table) = self.rows[row as usize];
            let places = (layout.rows[row as usize].offset..).zip(&self.tables[table]);
            places.for_each(|(state, value)| visit(state, number + multiple * value));
        }
    }
}
