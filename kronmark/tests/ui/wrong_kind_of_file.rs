kronmark::san! { Model = "models/unreachable.km" }

fn main() {}
