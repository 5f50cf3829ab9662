kronmark::include_model!("weather");

fn main() {}
