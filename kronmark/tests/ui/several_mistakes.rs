kronmark::hmm! {
    Weather {
        states { Rainy, Sunny }
        signals { Walk, Shop, Clean }
        start [0.5, 0.6];
        transitions {
            Rainy => [1],
            Suny => uniform,
        }
        emissions { _ => uniform }
    }
}

// The types are still declared, so their uses add no errors.
fn main() {
    let _ = (Weather::START, WeatherState::Rainy);
}
