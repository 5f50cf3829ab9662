//! How the command holds an observation. A gap is one of the values, since an `Option` would double the size.

use kronmark_runtime::{ErrorKind, Label, Observation};

/// One step's observation. The default is a gap.
pub trait Signal: Observation + Clone + Default + Send + 'static {
    /// The index, where it is a signal.
    fn index(&self) -> Option<u32> {
        None
    }

    /// The components, where they are numbers. Any that is NaN, or past the end, is missing.
    fn numbers(&self) -> &[f64] {
        &[]
    }

    /// The memory that it takes.
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

/// The most empty cells or rows that are taken for gaps in a row. They come all at once, when something follows them.
const GAPS: usize = 1 << 24;

#[inline]
pub fn append_gaps<S: Signal>(into: &mut Vec<S>, count: usize) -> Result<(), String> {
    if count > GAPS {
        return Err(format!("the empty cells before this pass the limit of {GAPS} in a row"));
    } else if count > 0 {
        into.resize(into.len() + count, S::default());
    }
    Ok(())
}

/// Makes an observation of the values in a row.
pub trait Assemble<V>: Signal {
    fn assemble<E>(values: impl ExactSizeIterator<Item = Result<Option<V>, E>>) -> Result<Self, E>;
}

/// A signal's index. The greatest value of the type is a gap.
#[derive(Clone, Copy)]
pub struct Code<L>(L);

impl<L: Label> From<Option<L>> for Code<L> {
    #[inline]
    fn from(index: Option<L>) -> Self {
        Code(index.unwrap_or(L::from_number(L::LAST)))
    }
}

impl<L: Label> Default for Code<L> {
    fn default() -> Self {
        None.into()
    }
}

impl<L: Label> Observation for Code<L> {
    const LAST_SIGNAL: Option<u64> = Some(L::LAST - 1);

    #[inline]
    fn code(&self, _: u64, count: u32) -> u32 {
        (self.0.number() as u32).min(count)
    }

    fn components(&self, dimension: usize, put: impl FnMut(usize, f64)) -> Result<(), ErrorKind> {
        self.index().components(dimension, put)
    }
}

impl<L: Label> Signal for Code<L> {
    #[inline]
    fn index(&self) -> Option<u32> {
        (self.0.number() != L::LAST).then_some(self.0.number() as u32)
    }
}

impl<L: Label> Assemble<L> for Code<L> {
    #[inline]
    fn assemble<E>(mut values: impl ExactSizeIterator<Item = Result<Option<L>, E>>) -> Result<Self, E> {
        values.next().unwrap_or(Ok(None)).map(Code::from)
    }
}

/// Room for the components of a vector, which is on the heap only if there are many.
pub trait Room: AsRef<[f64]> + AsMut<[f64]> + Clone + Send + Sync + 'static {
    /// The most components that it takes.
    const MOST: usize;

    fn missing(components: usize) -> Self;
}

impl<const N: usize> Room for [f64; N] {
    const MOST: usize = N;

    fn missing(_: usize) -> Self {
        [f64::NAN; N]
    }
}

impl Room for Box<[f64]> {
    const MOST: usize = usize::MAX;

    fn missing(components: usize) -> Self {
        vec![f64::NAN; components].into()
    }
}

/// A number or a vector.
#[derive(Clone)]
pub struct Numbers<R>(R);

impl<R: Room> Default for Numbers<R> {
    fn default() -> Self {
        Numbers(R::missing(0))
    }
}

impl<R: Room> Observation for Numbers<R> {
    #[inline]
    fn components(&self, dimension: usize, mut put: impl FnMut(usize, f64)) -> Result<(), ErrorKind> {
        (0..dimension).for_each(|place| put(place, self.numbers().get(place).copied().unwrap_or(f64::NAN)));
        Ok(())
    }
}

impl<R: Room> Signal for Numbers<R> {
    #[inline]
    fn numbers(&self) -> &[f64] {
        self.0.as_ref()
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + if R::MOST == usize::MAX { size_of_val(self.numbers()) } else { 0 }
    }
}

impl<R: Room> Assemble<f64> for Numbers<R> {
    #[inline]
    fn assemble<E>(values: impl ExactSizeIterator<Item = Result<Option<f64>, E>>) -> Result<Self, E> {
        let mut room = R::missing(values.len());
        for (component, value) in room.as_mut().iter_mut().zip(values) {
            *component = value?.unwrap_or(f64::NAN);
        }
        Ok(Numbers(room))
    }
}
