//! What `san!`, `chain!` and `Build` generate.
#![deny(warnings, clippy::pedantic)]

mod answers;
mod forms;
mod types;

#[track_caller]
fn assert_close(found: f64, wanted: f64) {
    assert!((found - wanted).abs() <= 1e-8 * wanted.abs(), "{found} is not {wanted}");
}
