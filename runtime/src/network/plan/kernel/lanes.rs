//! The vector loops beneath a tile's work.

use crate::chain::numeric::cells::{Cell, LANES, store};
use crate::number::vector::{MAX_WIDTH, Vector, cells, cells_mut, transpose};

/// How many values `values` begins past the boundary of a vector. One that straddles cache lines costs double.
#[cfg_attr(optimized, inline(always))]
fn misalignment<V: Vector>(values: &[f64]) -> usize {
    values.as_ptr().addr() / size_of::<f64>() % V::WIDTH
}

/// The first columns of squares that cover `len`, aligned in the first row but for those at the ends, which overlap.
#[cfg_attr(optimized, inline(always))]
fn squares<V: Vector>(rows: &[f64], len: usize) -> impl Iterator<Item = usize> + use<V> {
    let shift = if len.is_multiple_of(V::WIDTH) { misalignment::<V>(rows) } else { 0 };
    (0..(len + shift).div_ceil(V::WIDTH))
        .map(move |square| (square * V::WIDTH).saturating_sub(shift).min(len - V::WIDTH))
}

/// Transposes rows, each as long as `columns`, into lanes. Spare lanes repeat the last row.
#[cfg_attr(optimized, inline(always))]
pub fn to_lanes<V: Vector<Float = f64>>(token: V::Token, rows: &[f64], columns: &mut [Cell]) {
    let len = columns.len();
    let mut lanes = [rows; LANES];
    for (lane, row) in lanes.iter_mut().enumerate() {
        *row = &rows[(lane * len).min(rows.len() - len)..][..len];
    }
    if len < V::WIDTH {
        return columns.iter_mut().enumerate().for_each(|(column, cell)| cell.0 = lanes.map(|row| row[column]));
    }
    for first in squares::<V>(rows, len) {
        let columns = &mut columns[first..first + V::WIDTH];
        for part in 0..LANES / V::WIDTH {
            let mut vectors = [V::fill(token, 0.0); MAX_WIDTH];
            for at in 0..V::WIDTH {
                vectors[at] = V::load_at(token, lanes[part * V::WIDTH + at], first);
            }
            let vectors = transpose(vectors);
            for at in 0..V::WIDTH {
                store(vectors[at], &mut columns[at].0, part * V::WIDTH);
            }
        }
    }
}

/// Transposes lanes back into as many rows as `rows` has room for.
#[cfg_attr(optimized, inline(always))]
pub fn from_lanes<V: Vector<Float = f64>>(token: V::Token, columns: &[Cell], rows: &mut [f64]) {
    let len = columns.len();
    if len < V::WIDTH {
        for (lane, row) in rows.chunks_exact_mut(len).enumerate() {
            row.iter_mut().zip(columns).for_each(|(value, cell)| *value = cell.0[lane]);
        }
        return;
    }
    for first in squares::<V>(rows, len) {
        let columns = &columns[first..first + V::WIDTH];
        for part in 0..LANES / V::WIDTH {
            let mut vectors = [V::fill(token, 0.0); MAX_WIDTH];
            for at in 0..V::WIDTH {
                vectors[at] = V::load_at(token, &columns[at].0, part * V::WIDTH);
            }
            let vectors = transpose(vectors);
            for (at, &vector) in vectors[..V::WIDTH].iter().enumerate() {
                let start = (part * V::WIDTH + at) * len + first;
                if let Some(row) = rows.get_mut(start..start + V::WIDTH) {
                    store(vector, row, 0);
                }
            }
        }
    }
}

/// Adds multiples of `N` rows to `output`, each column times its weight unless `weights` is empty.
#[cfg_attr(optimized, inline(always))]
pub fn add_rows<V: Vector<Float = f64>, const N: usize>(
    token: V::Token,
    sources: [(&[f64], f64); N],
    weights: &[f64],
    output: &mut [f64],
) {
    let len = output.len();
    if len < V::WIDTH {
        for (column, value) in output.iter_mut().enumerate() {
            let sum: f64 = sources.iter().map(|(row, rate)| row[column] * rate).sum();
            *value += sum * weights.get(column).unwrap_or(&1.0);
        }
        return;
    }
    let first = (V::WIDTH - misalignment::<V>(output)) % V::WIDTH;
    let (count, mut rows, mut rates) = ((len - first) / V::WIDTH, [&[][..]; N], [V::fill(token, 0.0); N]);
    for at in 0..N {
        (rows[at], rates[at]) = (cells::<V>(&sources[at].0[first..], count), V::fill(token, sources[at].1));
    }
    // The vectors at the ends overlap the aligned ones, so they are worked out first, from the old values.
    let mut ends = [(0, V::fill(token, 0.0)), (len - V::WIDTH, V::fill(token, 0.0))];
    for (start, sum) in &mut ends {
        for at in 0..N {
            *sum = V::load_at(token, sources[at].0, *start).times_plus(rates[at], *sum);
        }
        let weight = if weights.is_empty() { V::fill(token, 1.0) } else { V::load_at(token, weights, *start) };
        *sum = sum.times_plus(weight, V::load_at(token, output, *start));
    }
    if weights.is_empty() {
        for (column, cell) in cells_mut::<V>(&mut output[first..], count).iter_mut().enumerate() {
            let mut sum = V::fill(token, 0.0);
            for at in 0..N {
                sum = V::load(token, &rows[at][column]).times_plus(rates[at], sum);
            }
            *cell = sum.plus(V::load(token, cell)).array();
        }
    } else {
        for (column, (cell, weight)) in
            cells_mut::<V>(&mut output[first..], count).iter_mut().zip(cells::<V>(&weights[first..], count)).enumerate()
        {
            let mut sum = V::fill(token, 0.0);
            for at in 0..N {
                sum = V::load(token, &rows[at][column]).times_plus(rates[at], sum);
            }
            *cell = sum.times_plus(V::load(token, weight), V::load(token, cell)).array();
        }
    }
    for (start, sum) in ends {
        store(sum, output, start);
    }
}
