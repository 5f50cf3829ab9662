//! Hidden Markov models.
//!
//! From the top: [`api`] and [`stream`] are generic over the model, and only translate types. [`driver`] and [`batch`]
//! choose between [`lanes`] and [`solo`], which both run the loops in [`kernel`]. Streams and short sequences go by
//! [`direct`].

pub(crate) mod api;
#[cfg(feature = "arrays")]
mod batch;
#[cfg(feature = "arrays")]
mod best_paths;
mod chains;
mod computed;
mod density;
mod direct;
mod driver;
pub(crate) mod evidence;
mod feed;
#[cfg(feature = "arrays")]
pub(crate) mod gibbs;
pub(crate) mod kernel;
#[cfg(feature = "arrays")]
mod lanes;
#[cfg(feature = "arrays")]
pub(crate) mod lotteries;
#[cfg(feature = "arrays")]
mod lottery;
pub(crate) mod model;
mod outputs;
#[cfg(feature = "arrays")]
mod pairs;
mod pass;
mod poisson;
#[cfg(feature = "arrays")]
mod routes;
#[cfg(feature = "arrays")]
pub(crate) mod sampling;
#[cfg(feature = "arrays")]
pub(crate) mod shares;
mod solo;
mod stage;
pub(crate) mod stream;
#[cfg(feature = "arrays")]
pub mod train;
#[cfg(feature = "arrays")]
mod variables;
mod weigh;
pub(crate) mod workspace;
