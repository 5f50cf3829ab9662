//! A pass as a list of its products, for the work that is too rare or too heavy to gain from tiles.

use super::View;
use super::tiles::AFTER;
use crate::model::factored::Mode;
use crate::model::tables::BLOCK;
use crate::number::simd::{DoublesTask, Processor};
use crate::number::vector::Doubles;

/// A vector of products.
#[derive(Clone, Copy)]
pub(super) struct Product<V> {
    /// The places in the tensors before and after the pass, going forward.
    pub at: [usize; 2],
    /// Whether all the lanes share one entry of the tensor before.
    pub is_spread: bool,
    /// 0 in the lanes that repeat others or only fill up.
    pub weight: V,
    /// Where its weights are, if each has a block of its own.
    #[cfg_attr(not(feature = "arrays"), expect(dead_code))]
    pub slot: usize,
}

impl<V: Doubles> Product<V> {
    /// The entries of the tensor before (0) or after (1) the pass.
    #[cfg_attr(optimized, inline(always))]
    pub fn read(&self, side: usize, tensor: &[f64]) -> V {
        let (token, at) = (self.weight.proof(), self.at[side]);
        if self.is_spread && side == 0 { V::fill(token, tensor[at]) } else { V::load_at(token, tensor, at) }
    }
}

/// What is done with each product.
pub(super) trait Visitor {
    fn visit<V: Doubles>(&mut self, product: Product<V>);
}

impl View<'_> {
    /// The slots that one weight has: a lane for each of the products that share it.
    pub(super) fn slots_per_weight(&self) -> usize {
        if self.mode == Mode::Shared { BLOCK } else { 1 }
    }

    pub(super) fn for_each_product(&self, processor: Processor, visitor: impl Visitor) {
        let walk = Walk(self, visitor);
        if self.mode == Mode::Single { walk.run::<f64>(()) } else { processor.run_doubles(walk) }
    }
}

struct Walk<'a, T>(&'a View<'a>, T);

impl<T: Visitor> DoublesTask for Walk<'_, T> {
    type Output = ();

    #[cfg_attr(optimized, inline(always))]
    fn run<V: Doubles>(self, token: V::Token) {
        let Walk(view, mut visitor) = self;
        let (is_spread, weight_len, slots) =
            (view.mode == Mode::Spread, view.mode.weight_len(), view.slots_per_weight());
        for &[input, output, first_weight, repeats] in view.places.iter().filter(|place| place[3] < BLOCK as u32) {
            for part in 0..if view.mode == Mode::Single { 1 } else { BLOCK / V::WIDTH } {
                let lane = part * V::WIDTH;
                let (input, output) = (input as usize + if is_spread { 0 } else { lane }, output as usize + lane);
                let is_new = V::load_at(token, &AFTER, BLOCK - repeats as usize + lane);
                let (mut terms, mut place) = (view.terms, first_weight as usize);
                for tile in view.tiles.chunks_exact(view.tile + 1) {
                    let own;
                    (own, terms) = terms.split_at(tile[0] as usize);
                    for &term in own {
                        for &offset in &tile[1..] {
                            let weight = match weight_len {
                                1 => V::fill(token, view.weights[place]),
                                _ => V::load_at(token, view.weights, place + lane),
                            };
                            let at = [input + term as usize, output + offset as usize];
                            visitor.visit(Product {
                                at,
                                is_spread,
                                weight: weight.times(is_new),
                                slot: place * slots + lane,
                            });
                            place += weight_len;
                        }
                    }
                }
            }
        }
    }
}
