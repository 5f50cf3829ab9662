//! A stored matrix, in any of its forms.

#[cfg(doc)]
use super::MatrixShape;
use super::{BLOCK, Form, Pass, list, padded};

/// A [`MatrixShape`] with its tables looked up.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, F> {
    pub form: Form,
    pub states: usize,
    pub starts: &'a [u32],
    pub list_len: usize,
    pub sources: &'a [u32],
    pub weights: &'a [F],
    pub background: [&'a [F]; 2],
    pub silent: &'a [u32],
    /// If there are any, `sources` and `weights` are the whole pools.
    pub passes: &'a [Pass],
}

impl<F: Copy> Matrix<'_, F> {
    /// Visits the stored weights into `target`, in order of source. The matrix is dense or sparse.
    #[cfg_attr(optimized, inline(always))]
    pub fn for_each_stored(&self, target: usize, mut visit: impl FnMut(usize, F)) {
        if self.form == Form::Dense {
            for source in 0..self.states {
                visit(source, self.weights[source * padded(self.states) + target]);
            }
        } else {
            let list = list(self.starts, target);
            let entries = self.sources[list.clone()].iter().zip(&self.weights[list]);
            entries.for_each(|(&source, &weight)| visit(source as usize, weight));
        }
    }
}

impl<F> Matrix<'_, F> {
    /// Visits the place, the source and the target of every stored weight, but for padding.
    #[inline]
    pub fn for_each_place(&self, mut visit: impl FnMut(usize, usize, usize)) {
        if self.form == Form::Dense {
            for source in 0..self.states {
                (0..self.states).for_each(|target| visit(source * padded(self.states) + target, source, target));
            }
        }
        let (width, margin) = if self.form == Form::Banded { (BLOCK, BLOCK) } else { (1, 0) };
        for (list, ends) in self.starts.windows(2).enumerate() {
            for (item, within) in
                (ends[0] as usize..ends[1] as usize).flat_map(|item| (0..width).map(move |within| (item, within)))
            {
                let (source, target) =
                    ((self.sources[item] as usize + within).wrapping_sub(margin), list * width + within);
                if source.max(target) < self.states {
                    visit(item * width + within, source, target);
                }
            }
        }
    }
}
