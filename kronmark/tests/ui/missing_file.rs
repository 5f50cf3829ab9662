kronmark::hmm! { Weather = "models/absent.km" }

fn main() {}
