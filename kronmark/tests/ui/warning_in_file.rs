#![deny(deprecated)]

kronmark::hmm! { Weather = "models/unreachable.km" }

fn main() {}
