//! Asks the weather chain in `models/weather.km` the questions of section 2.8 of Espindola (2011).

use kronmark::prelude::*;
use kronmark_demo::Weather;
use kronmark_demo::WeatherState::{Cloudy, Rainy, Sunny};

fn main() -> Result<(), kronmark::chain::Error> {
    let days = [Sunny, Sunny, Sunny, Rainy, Rainy, Sunny, Cloudy, Sunny];
    println!("{days:?} has the probability {:.3e}", Weather.path_probability(&days)?);
    println!("In three days: {:.3?}", Weather.distribution_at(3.0)?);

    for (state, share) in Weather.stationary()?.entries() {
        let (stay, recurrence) = (Weather.mean_sojourn_time(state)?, Weather.mean_recurrence_time(state)?);
        println!("{state}: {share:.3} of all days, {stay:.2} in a row, and one every {recurrence:.2}");
    }
    Ok(())
}
