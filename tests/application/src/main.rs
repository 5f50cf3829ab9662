//! Fails unless every model gives its answer.

use application::{exported, local_answers, shadowed, unnamed};

fn main() {
    for answers in [exported::answers(), shadowed::answers(), unnamed::answers(), local_answers()] {
        for (found, expected) in answers {
            assert!(found.is_some_and(|found| (found - expected).abs() < 1e-6), "{:?} is not {}", found, expected);
        }
    }
}
