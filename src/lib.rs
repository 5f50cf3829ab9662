//! The models in `models/`, embedded as an application would embed them.

kronmark::include_model!("appliances");
kronmark::include_model!("board");
kronmark::include_model!("contagion");
kronmark::include_model!("earthquakes");
kronmark::include_model!("gaps");
kronmark::include_model!("gc");
kronmark::include_model!("geyser");
kronmark::include_model!("greek");
kronmark::include_model!("heads_or_tails");
kronmark::include_model!("house");
kronmark::include_model!("line");
kronmark::include_model!("philosophers");
kronmark::include_model!("profile");
kronmark::include_model!("regimes");
kronmark::include_model!("ruin");
kronmark::include_model!("shares");
kronmark::include_model!("sharing");
kronmark::include_model!("soda");
kronmark::include_model!("stiff");
kronmark::include_model!("switch");
kronmark::include_model!("triphone");
kronmark::include_model!("two_automata");
kronmark::include_model!("two_or_one");
kronmark::include_model!("underflow");
kronmark::include_model!("weather");

/// The bases of the phage lambda genome.
pub fn lambda_phage() -> impl Iterator<Item = char> {
    include_str!("../data/lambda_phage.fa").lines().skip(1).flat_map(str::chars)
}

/// The code in these pages runs as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../docs/inference.md")]
    struct Inference;
    #[doc = include_str!("../docs/training.md")]
    struct Training;
    #[doc = include_str!("../docs/structured.md")]
    struct Structured;
    #[doc = include_str!("../docs/silent.md")]
    struct Silent;
    #[doc = include_str!("../docs/language.md")]
    struct Language;
    #[doc = include_str!("../docs/formats.md")]
    struct Formats;
    #[doc = include_str!("../docs/chains.md")]
    struct Chains;
    #[doc = include_str!("../docs/networks.md")]
    struct Networks;
    #[doc = include_str!("../docs/solvers.md")]
    struct Solvers;
    #[doc = include_str!("../docs/tensor.md")]
    struct Tensor;
}
