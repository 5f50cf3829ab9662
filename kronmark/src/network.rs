//! Stochastic automata networks: their checks, descriptors, solvers and simulation.
//!
//! [`san!`](crate::san!) generates a type with the methods of [`Network`]. A [`San`] has the same ones, for a
//! [`Definition`] that is built at run time. A [`Solver`] takes [`Options`], and keeps its work from one call to the next:
//!
//! ```
//! use kronmark::network::{Definition, San, States};
//!
//! let mut definition = Definition::default();
//! let switch = definition.add_automaton("Switch", States::Named(vec!["Off".into(), "On".into()]));
//! let (up, down) = (definition.add_param("up", 1.0), definition.expressions.constant(3.0));
//! definition.add_event("rise", up, [(switch, 0, 1)]);
//! definition.add_event("fall", down, [(switch, 1, 0)]);
//! let is_on = definition.expressions.is(switch, 1);
//! let on = definition.add_measure("on", is_on);
//!
//! let mut network = San::new(definition)?;
//! let mut solver = network.solver();
//! for up in [1.0, 2.0] {
//!     network.set("up", up)?;
//!     assert!((solver.steady_state(&network)?.measure(on) - up / (up + 3.0)).abs() < 1e-15);
//! }
//! # Ok::<(), kronmark::network::Error>(())
//! ```

#[cfg(feature = "std")]
pub use kronmark_runtime::network::Checkpoint;
pub use kronmark_runtime::network::{
    Automaton, Binary, ClosedClass, Communicator, Deadlocks, Definition, Descriptor, Element, Error, Estimate,
    Estimates, Event, Expr, Expressions, Factor, Fault, FaultKind, Formula, Generated, Measure, MeasureKind, Method,
    Move, Network, Node, Observer, Options, Origin, Param, Part, Path, Progress, Quality, Reach, Report, Result, San,
    Simulation, Solution, Solver, States, Term, TermKind, Unary,
};

// For generated code.
#[doc(hidden)]
pub use kronmark_runtime::network::{Compiled, Kept};
