//! Classifies the readings as they are, with a trained model of four normal distributions.

#![cfg_attr(target_os = "none", no_std, no_main)]

use firmware::{Verdict, watch};

kronmark::hmm! { Motor = "../../models/motor.km" }

#[cfg_attr(target_os = "none", cortex_m_rt::entry)]
fn main() -> ! {
    let mut filter = Motor.filter();
    watch(|amps| {
        // A reading that is not a number is refused, but its second has still passed.
        if filter.push(amps).is_err() {
            filter.push_missing();
        }
        let state = filter.most_likely().index();
        Verdict { state, probability: filter.probabilities()[state], log_likelihood: filter.log_likelihood() as f32 }
    })
}
