//! A function of the state, tabulated by class: each row is a number plus a multiple of a shared table of columns.

use super::layout::Layout;
use crate::network::error::Result;
use crate::network::meter::Meter;
use crate::network::symbolic::Symbols;
use crate::network::symbolic::residual::Residual;
use crate::number::Total;
use alloc::vec;
use alloc::vec::Vec;
use hashbrown::HashMap;

pub struct Observable {
    /// For each left state: the row's offset, the number, the multiple and the table.
    rows: Vec<(usize, f64, f64, usize)>,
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
                tables.push(layout.columns[row.columns].iter().map(value).collect());
                tables.len() - 1
            });
            rows.push((row.offset, number, multiple, table));
            symbols.charge(meter, 0)?;
        }
        Ok(Observable { rows, tables })
    }

    /// The sums of `vector` times the function, and times its absolute value.
    pub fn weigh(&self, vector: &[f64]) -> (f64, f64) {
        let (mut total, mut magnitude) = (Total::ZERO, 0.0);
        for &(offset, number, multiple, table) in &self.rows {
            let terms =
                self.tables[table].iter().zip(&vector[offset..]).map(|(it, weight)| (number + multiple * it) * weight);
            let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
            total += sum;
            magnitude += size;
        }
        (total.value(), magnitude)
    }

    /// The function's value in each of the `states`.
    pub fn values(&self, states: usize) -> Vec<f64> {
        let mut values = vec![0.0; states];
        for &(offset, number, multiple, table) in &self.rows {
            values[offset..].iter_mut().zip(&self.tables[table]).for_each(|(to, it)| *to = number + multiple * it);
        }
        values
    }
}
