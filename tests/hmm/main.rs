//! HMM inference and training, checked against slow and obvious references.

mod batches;
mod battery;
#[path = "../common/channels.rs"]
mod channels;
mod continuous;
mod edges;
mod extremes;
mod generated;
mod input;
mod known_values;
mod random;
mod random_models;
mod random_structures;
mod reference;
mod run_time;
mod sampling;
mod silent;
mod streams;
mod structured;
mod training;
