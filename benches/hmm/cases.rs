//! The models that are timed.

use crate::{Options, run};
use kronmark_demo::{Board, GcContent};

/// A model with irregular weights, which are 0 where the condition on two states fails.
macro_rules! case {
    ($options:ident, $kind:literal, $states:literal, $signals:literal, $start:tt, |$from:ident, $to:ident| $($is_edge:tt)*) => {{
        kronmark::hmm! {
            Case {
                let weight(a, b) = 1 + (31 * a * a + 17 * b * b + 7 * a * b + 5 * a + 11 * b + 40) % 97;
                states 0..$states;
                signals 0..$signals;
                start $start;
                transitions {
                    for $from in 0..$states {
                        $from => normalize { for $to in 0..$states { if $($is_edge)* { $to: weight($from, $to) } } },
                    }
                }
                emissions { for i in 0..$states { i => normalize { for k in 0..$signals { k: weight(k + 3, i + 1) } } } }
            }
        }
        run::<_, usize>(concat!($kind, "-", $states, "x", $signals), Case, Case.to_hmm(), $options);
    }};
}

macro_rules! dense {
    ($options:ident: $($states:literal x $signals:literal),*) => {
        $(case!($options, "dense", $states, $signals, uniform, |i, j| i + j >= 0);)*
    };
}

macro_rules! normal {
    ($options:ident: $($states:literal),*) => {$({
        kronmark::hmm! {
            Case {
                states 0..$states;
                start uniform;
                transitions { for i in 0..$states { i => normalize { for j in 0..$states { j: 1 + (7 * i + 3 * j * j) % 5 + 6 * (i == j) } } } }
                emissions { for i in 0..$states { i => normal(mean: 2 * i, sd: 1 + i / 10) } }
            }
        }
        run::<_, f64>(concat!("normal-", $states), Case, Case.to_hmm(), $options);
    })*};
}

pub fn run_all(options: &Options) {
    dense!(options: 2 x 4, 2 x 300, 3 x 2, 3 x 20, 4 x 4, 5 x 2, 5 x 300, 8 x 4, 8 x 300, 12 x 2, 12 x 20, 16 x 4, 16 x 300);
    dense!(options: 23 x 2, 23 x 300, 64 x 4, 256 x 4);
    case!(options, "left-to-right", 64, 4, 0, |i, j| j == i || j == i + 1);
    case!(options, "sparse", 200, 20, uniform, |i, j| j == (i + 1) % 200
        || (i * i * 13 + j * j * 29 + i * j) % 31 == 5);
    run::<_, usize>("board-400x20", Board, Board.to_hmm(), options);
    run::<_, usize>("sticky-2x4", GcContent, GcContent.to_hmm(), options);
    normal!(options: 4, 12);
}
