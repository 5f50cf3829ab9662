//! Section 2.8.

use kronmark::prelude::*;
use kronmark_demo::Weather;
use kronmark_demo::WeatherState::{Cloudy, Rainy, Sunny};

#[test]
fn the_eight_days_have_their_probability() {
    let days = [Sunny, Sunny, Sunny, Rainy, Rainy, Sunny, Cloudy, Sunny];
    assert!((Weather.path_probability(&days).unwrap() - 1.536e-4).abs() < 1e-18);
    assert!((Weather.log_path_probability(&days).unwrap() - 1.536e-4_f64.ln()).abs() < 1e-14);
}

#[test]
fn each_kind_of_weather_has_its_mean_stay() {
    for (state, days) in [(Sunny, 5.0), (Cloudy, 2.5), (Rainy, 5.0 / 3.0)] {
        let by_lengths = (1..300).map(f64::from).map(|days| days * Weather.sojourn_probability(state, days).unwrap());
        assert!((Weather.mean_sojourn_time(state).unwrap() - days).abs() < 1e-14);
        assert!((by_lengths.sum::<f64>() - days).abs() < 1e-12);
    }
}

#[test]
fn the_chain_is_ergodic() {
    assert_eq!(Weather.is_ergodic(), Ok(true));
    assert_eq!(format!("{:.2?}", Weather.stationary().unwrap()), "{Rainy: 0.18, Cloudy: 0.27, Sunny: 0.55}");
    let (limit, far) = (Weather.limiting().unwrap(), Weather.transition_matrix(1000.0).unwrap());
    for (state, elevenths) in [(Rainy, 2.0), (Cloudy, 3.0), (Sunny, 6.0)] {
        let share = elevenths / 11.0;
        assert!((limit[state] - share).abs() < 1e-15);
        assert!(far.column(state.index()).iter().all(|entry| (entry - share).abs() < 1e-14));
        assert!((Weather.mean_recurrence_time(state).unwrap() * share - 1.0).abs() < 1e-14);
    }
}
