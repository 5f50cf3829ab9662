//! Bounds that keep any input from exhausting the stack, the memory or the user's patience.

use kronmark_runtime::network::{BUILD_BUDGET, MAX_AUTOMATA};

/// The size of a model's text, in bytes.
pub(crate) const SOURCE_BYTES: usize = 1 << 28;

/// The names, numbers and marks in it, each of which may take 60 bytes while it is read. An entry of a row that has only
/// numbers counts once, and so does an item of a JSON list.
pub(crate) const TOKENS: usize = 1 << 25;

/// How deeply brackets, loops, operators and lists may nest.
pub(crate) const NESTING: usize = 64;

/// How deep an evaluation may go, counting the definitions that it passes through.
pub(crate) const EVALUATION_DEPTH: usize = 256;

/// How deep a function of the state may be in another tool's file, since the solvers recurse through it.
pub(crate) const FUNCTION_DEPTH: usize = 2048;

/// The work of evaluating one model, where a step is one operation or one turn of a loop.
pub(crate) const STEPS: u64 = if cfg!(fuzzing) { 100_000 } else { 100_000_000 };

/// The work of finding the values of a PRISM model's variables, whose steps are much cheaper.
pub(crate) const EXPLORING_STEPS: u64 = 10 * STEPS;

/// A fraction whose two parts need more bits than this is rounded to an `f64`, if one can hold it.
pub(crate) const EXACT_FRACTION_BITS: u64 = 1024;

/// The size of any number, in bits.
pub(crate) const NUMBER_BITS: u64 = 8192;

/// How many diagnostics are shown for one model.
pub(crate) const DIAGNOSTICS: usize = 100;

/// The entries of a const array such as `TRANSITIONS`. A larger one is not generated.
pub(crate) const CONST_ARRAY_ENTRIES: usize = 1_000_000;

/// The automata of a network.
pub(crate) const AUTOMATA: usize = MAX_AUTOMATA;

/// The variables of a PRISM model, and also its modules.
pub(crate) const VARIABLES: usize = 1 << 12;

/// The moves of a network or the entries of a chain, and also the named events.
pub(crate) const MOVES: usize = 1 << 22;

/// The events of a PEPS model, each of which is spelled out.
pub(crate) const PEPS_EVENTS: usize = 1 << 20;

/// The measures and results of a network.
pub(crate) const MEASURES: usize = 1 << 16;

/// The work that a network's reachable states may take, in the runtime's operations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// Past this, the remaining checks wait for the first solve.
    pub checks: u64,
    /// Past this, an `assert` fails.
    pub assertions: Option<u64>,
    /// What to do about that.
    pub advice: &'static str,
}

impl Budget {
    /// A macro runs unoptimized, and again after each edit in an IDE.
    pub const MACRO: Budget = Budget {
        checks: BUILD_BUDGET,
        assertions: Some(BUILD_BUDGET),
        advice: "compile the model with `kronmark_compiler::Build`, whose budget is larger and can be raised",
    };

    /// For `load` and `compile`. A fuzzer would take a long solve for a hang.
    pub const RUN_TIME: Budget = Budget {
        checks: 20 * BUILD_BUDGET,
        assertions: if cfg!(fuzzing) { Some(1_000_000) } else { None },
        advice: "",
    };

    pub const fn for_build(operations: u64) -> Budget {
        let advice = "raise it with `Build::budget`, and set `opt-level = 2` under `[profile.dev.build-override]`";
        Budget { checks: operations, assertions: Some(operations), advice }
    }
}

/// The operands in all the functions that are generated for a network, which keeps its build short.
pub(crate) const COMPILED_OPERATIONS: usize = 10_000;
