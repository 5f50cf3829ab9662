kronmark::hmm! { Weather = "models/mistakes.km" }

fn main() {}
