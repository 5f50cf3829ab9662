//! Fitting an HMM to data. The calls are methods of [`Hmm`](crate::Hmm), starting with [`train`](crate::Hmm::train).
//!
//! Every method alternates between counting what the current model makes of the data and estimating parameters from the
//! counts. A probability that is 0 in the starting model stays 0.
//!
//! ```
//! # mod kronmark { pub use kronmark_runtime::{model::*, *}; }
//! use kronmark::train::{Emits, Options};
//! use kronmark::{Distribution, Hmm, Inference};
//!
//! let readings = [0.1, -0.2, 0.3, 0.0, 5.2, 4.9, 5.1, 4.7, 0.2, -0.1];
//! let fit = Hmm::learn(2, &Emits::Like(Distribution::normal(0.0, 1.0)), &[readings], &Options::default())?;
//! let states = fit.model.viterbi(&readings)?.states;
//! assert!(states[0] == states[9] && states[0] != states[4]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod api;
mod ascent;
mod belief;
mod climb;
mod collect;
mod collector;
mod counts;
mod distributions;
mod ensemble;
mod gibbs;
mod guess;
mod options;
mod report;
mod review;
mod run;
mod selection;
mod session;
mod simplexes;
mod space;
mod statistics;
mod structured;
mod summary;
mod variational;

pub use api::Learner;
pub use counts::Counts;
pub use guess::Emits;
pub use options::{Ascent, Chains, Entry, Members, Method, Options, Part, Progress};
pub use report::{Criteria, Estimate, Fit, Note, Parameter, Status, TrainError};
pub use selection::{Candidate, Ranked, rank};
pub use variational::Posterior;
