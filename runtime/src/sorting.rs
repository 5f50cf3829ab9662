//! One sort for all kinds of item. Each use of the standard library's is a copy of it, and slow to compile.

use alloc::vec::Vec;

/// Sorts by a number. Items with the same one keep their order.
pub(crate) fn sort_by<T>(items: &mut [T], key: impl Fn(&T) -> u64) {
    let mut sources = order(items.len(), &|at| key(&items[at]));
    permute(&mut sources, &mut |one, other| items.swap(one, other));
}

/// The key that sorts by `major`, and then by `minor`.
#[inline]
pub(crate) fn pair(major: u32, minor: u32) -> u64 {
    u64::from(major) << 32 | u64::from(minor)
}

/// The key that sorts floats as `total_cmp` does.
#[inline]
pub(crate) fn float_key(value: f64) -> u64 {
    if value.is_sign_negative() { !value.to_bits() } else { value.to_bits() | 1 << 63 }
}

/// Sorts, and drops the repeats.
pub(crate) fn sort_distinct(numbers: &mut Vec<u32>) {
    numbers.sort_unstable();
    numbers.dedup();
}

/// Sorts by index, and adds up the values that have the same one.
pub(crate) fn sum_repeats(entries: &mut Vec<(usize, f64)>) {
    sort_by(entries, |entry| entry.0 as u64);
    entries.dedup_by(|next, kept| {
        kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
        next.0 == kept.0
    });
}

/// Sorts items by their words, as a dictionary does. `word` gives an item's word at a place, if it has so many.
pub(crate) fn sort_lexically(items: &mut [u32], word: &dyn Fn(u32, usize) -> Option<u32>) {
    let mut pending = alloc::vec![(items, 0)];
    while let Some((items, at)) = pending.pop() {
        sort_by(items, |&item| word(item, at).map_or(0, |word| u64::from(word) + 1));
        for same in items.chunk_by_mut(|&a, &b| word(a, at) == word(b, at)) {
            if same.len() > 1 && word(same[0], at).is_some() {
                pending.push((same, at + 1));
            }
        }
    }
}

/// The place of each of `count` items, once they are sorted by `key`.
pub(crate) fn ranks(count: usize, key: &dyn Fn(usize) -> u64) -> Vec<u32> {
    let mut ranks = Vec::from_iter(0..count as u32);
    for (rank, (_, source)) in (0..).zip(order(count, key)) {
        ranks[source] = rank;
    }
    ranks
}

/// The keys in order, each with its index; nothing if they are in order already.
fn order(count: usize, key: &dyn Fn(usize) -> u64) -> Vec<(u64, usize)> {
    let mut last = 0;
    if count < 2 || (0..count).map(key).all(|next| core::mem::replace(&mut last, next) <= next) {
        return Vec::new();
    }
    let mut keys = Vec::from_iter((0..count).map(|at| (key(at), at)));
    keys.sort_by_key(|key| key.0);
    keys
}

/// Brings each item from its source, cycle by cycle.
fn permute(sources: &mut [(u64, usize)], swap: &mut dyn FnMut(usize, usize)) {
    for first in 0..sources.len() {
        let mut at = first;
        loop {
            let source = core::mem::replace(&mut sources[at].1, at);
            if source == first || source == at {
                break;
            }
            swap(at, source);
            at = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_stable_sort() {
        for len in 0..200_u64 {
            let mut items = Vec::from_iter((0..len).map(|at| ((at * at * 31 + len) % 17, at)));
            let (mut expected, places) = (items.clone(), ranks(items.len(), &|at| items[at].0));
            expected.sort_by_key(|item| item.0);
            assert!(items.iter().zip(places).all(|(item, place)| expected[place as usize] == *item));
            sort_by(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
