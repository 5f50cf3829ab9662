//! The models in `models/`, embedded as an application would embed them.

kronmark::include_model!("board");
kronmark::include_model!("gc");
kronmark::include_model!("greek");
kronmark::include_model!("soda");
kronmark::include_model!("underflow");

/// The bases of the phage lambda genome.
pub fn lambda_phage() -> impl Iterator<Item = char> {
    include_str!("../data/lambda_phage.fa").lines().skip(1).flat_map(str::chars)
}
