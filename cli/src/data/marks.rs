//! Finds the bytes that divide a text. They come every few bytes, where a search for each in turn is slow.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// Replaces `places` by those of every byte that is one of the marks, plus `offset`. No mark is 0.
pub fn find(text: &[u8], offset: usize, marks: [u8; 4], places: &mut Vec<u32>) {
    places.clear();
    dispatch!(Level::new(), simd => find_with(simd, text, offset as u32, marks, places));
}

#[inline(always)]
fn find_with<S: Simd>(simd: S, text: &[u8], mut start: u32, marks: [u8; 4], places: &mut Vec<u32>) {
    let ((blocks, rest), mut last) = (text.as_chunks::<64>(), [0; 64]);
    last[..rest.len()].copy_from_slice(rest);
    for block in blocks.iter().chain([&last]) {
        let (bytes, [a, b, c, d]) = (u8x64::from_slice(simd, block), marks);
        let mut found = (bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c) | bytes.simd_eq(d)).to_bitmask();
        let end = places.len() + found.count_ones() as usize;
        // Writing a fixed number, some of them spare, keeps the branch predictable.
        while places.len() < end {
            let mut next = [0; 12];
            for place in &mut next {
                (*place, found) = (start + found.trailing_zeros(), found & found.wrapping_sub(1));
            }
            places.extend_from_slice(&next);
        }
        places.truncate(end);
        start += 64;
    }
}
