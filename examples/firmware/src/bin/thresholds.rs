//! Classifies each reading alone, with no model. What the other programs take beyond this one is their model's share.

#![cfg_attr(target_os = "none", no_std, no_main)]

use firmware::{Verdict, watch};

#[cfg_attr(target_os = "none", cortex_m_rt::entry)]
fn main() -> ! {
    watch(|amps| {
        let state = [0.5, 1.9, 3.7].into_iter().filter(|&threshold| amps > threshold).count();
        Verdict { state, probability: 1.0, log_likelihood: 0.0 }
    })
}
