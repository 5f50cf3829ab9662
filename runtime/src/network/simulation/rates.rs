//! The rates of a network's events, kept so that changing one or drawing one takes a logarithmic time.

use alloc::vec;
use alloc::vec::Vec;
use core::hint::select_unpredictable;

/// Weights at the leaves of a binary tree of sums. Sums are never corrected, so they cannot drift.
#[derive(Clone)]
struct Tree(Vec<f64>);

impl Tree {
    fn new(leaves: usize) -> Tree {
        Tree(vec![0.0; 2 * leaves.next_power_of_two()])
    }

    /// Returns the new total.
    #[inline]
    fn set(&mut self, leaf: usize, mut sum: f64) -> f64 {
        let mut node = self.0.len() / 2 + leaf;
        while node > 1 {
            self.0[node] = sum;
            (sum, node) = (sum + self.0[node ^ 1], node / 2);
        }
        self.0[1] = sum;
        sum
    }

    /// The leaf on which a point below the total falls, and how far into it.
    #[inline]
    fn find(&self, mut point: f64) -> (usize, f64) {
        let mut node = 1;
        while let Some(&[left, right]) = self.0.get(2 * node..2 * node + 2) {
            // Rounding must not lead to a weight of 0.
            let is_right = (point >= left) & (right > 0.0);
            point -= f64::from_bits(select_unpredictable(is_right, left.to_bits(), 0));
            node = 2 * node + usize::from(is_right);
        }
        (node - self.0.len() / 2, point)
    }
}

/// Events in groups. An event's rate is its weight times its group's factor.
#[derive(Clone)]
pub struct Rates {
    groups: Tree,
    members: Vec<Tree>,
    factors: Vec<f64>,
    /// The groups that have an event that can fire and a factor that is no rate.
    faulty: usize,
}

impl Rates {
    pub fn new(sizes: &[usize]) -> Rates {
        let members = sizes.iter().map(|&size| Tree::new(size)).collect();
        Rates { groups: Tree::new(sizes.len()), members, factors: vec![0.0; sizes.len()], faulty: 0 }
    }

    #[inline]
    pub fn total(&self) -> f64 {
        self.groups.0[1]
    }

    /// Whether some rate may be negative or not finite.
    #[inline]
    pub fn is_suspect(&self) -> bool {
        self.faulty > 0 || !self.total().is_finite()
    }

    #[inline]
    fn refresh(&mut self, group: usize, weight: f64) {
        let rate = if weight > 0.0 { weight * self.factors[group] } else { 0.0 };
        let before = self.groups.0[self.groups.0.len() / 2 + group];
        self.faulty = self.faulty + usize::from(rate < 0.0) - usize::from(before < 0.0);
        self.groups.set(group, rate);
    }

    #[inline]
    pub fn set_weight(&mut self, (group, member): (u32, u32), weight: f64) {
        let weight = self.members[group as usize].set(member as usize, weight);
        self.refresh(group as usize, weight);
    }

    #[inline]
    pub fn set_factor(&mut self, group: usize, factor: f64) {
        self.factors[group] = factor;
        self.refresh(group, self.members[group].0[1]);
    }

    /// The group and the member on which a point below the total falls.
    #[inline]
    pub fn find(&self, point: f64) -> (usize, usize) {
        let (group, point) = if self.factors.len() == 1 { (0, point) } else { self.groups.find(point) };
        let factor = self.factors[group];
        (group, self.members[group].find(if factor == 1.0 { point } else { point / factor }).0)
    }
}
