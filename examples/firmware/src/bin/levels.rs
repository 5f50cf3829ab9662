//! Classifies the readings rounded to whole amps, with a model of six signals.

#![cfg_attr(target_os = "none", no_std, no_main)]

use firmware::{Verdict, watch};

kronmark::hmm! {
    #[float(f32)]
    Motor {
        states { Off, Idle, Loaded, Jammed }
        signals 0..=5;
        start uniform;
        transitions { for state in states { state => { state: 0.97, _: _ }, } }
        emissions {
            Off => [0.99, 0.01, 0, 0, 0, 0],
            Idle => [0.04, 0.72, 0.23, 0.01, 0, 0],
            Loaded => [0, 0.07, 0.37, 0.44, 0.11, 0.01],
            Jammed => [0, 0, 0.01, 0.07, 0.36, 0.56],
        }
    }
}

#[cfg_attr(target_os = "none", cortex_m_rt::entry)]
fn main() -> ! {
    let mut filter = Motor.filter();
    watch(|amps| {
        if amps.is_nan() || filter.push(((amps + 0.5) as u8).min(5)).is_err() {
            filter.push_missing();
        }
        let state = filter.most_likely().index();
        Verdict { state, probability: filter.probabilities()[state], log_likelihood: filter.log_likelihood() as f32 }
    })
}
