//! Watches a motor's current, and reports each change in what the motor seems to be doing.
//!
//! The programs in `bin/` differ only in their classifier. Each runs on a Cortex-M4, and also on the host.

#![cfg_attr(target_os = "none", no_std)]

#[cfg_attr(target_os = "none", path = "cortex_m.rs")]
#[cfg_attr(not(target_os = "none"), path = "host.rs")]
mod board;
mod sensor;

/// A classifier's answer to one reading.
pub struct Verdict {
    /// The index of the likeliest state.
    pub state: usize,
    /// The probability of that state.
    pub probability: f32,
    /// The log-likelihood of all the readings so far.
    pub log_likelihood: f32,
}

/// Gives `classify` each of the sensor's readings, in amps, and then stops the machine.
pub fn watch(mut classify: impl FnMut(f32) -> Verdict) -> ! {
    const STATES: [&str; 4] = ["Off", "Idle", "Loaded", "Jammed"];
    let mut previous = None;
    for (second, amps) in sensor::readings().enumerate() {
        let Verdict { state, probability, log_likelihood } = classify(amps);
        if previous.replace(state) != Some(state) {
            // Whole numbers, since the code that prints a float is larger than the model.
            let (millionths, tenths) = ((probability * 1e6) as u32, (log_likelihood * 10.0) as i32);
            board::print(format_args!("{second} {} {millionths} {tenths}\n", STATES[state]));
        }
    }
    board::stop()
}
