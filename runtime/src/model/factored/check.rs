//! Holds a structure to the rules.

use crate::model::check::check_end;
use crate::model::rules::{MAX_CHAIN_STATES, MAX_CHAINS, MAX_DIMENSION, MAX_ENTRIES, MAX_SIGNALS};
use crate::model::{Additive, Cases, Distribution, Fault, HiddenChain, ModelError, Output, Structure, Table};

/// A fault, and the case that it is in.
type Checked = Result<(), (Option<usize>, Fault)>;

fn within(counted: &'static str, found: usize, limit: usize) -> Checked {
    match found {
        0 => Err((None, Fault::Empty)),
        _ if found > limit => Err((None, Fault::TooLarge { counted, found, limit })),
        _ => Ok(()),
    }
}

fn has_length(expected: usize, found: usize) -> Checked {
    if expected == found { Ok(()) } else { Err((None, Fault::Length { expected, found })) }
}

impl Structure {
    /// Checks every row and distribution. The model may still be too large for exact inference.
    ///
    /// # Errors
    /// With the first that breaks a rule.
    pub fn check(&self) -> Result<(), ModelError> {
        let at = |table| move |(row, fault)| ModelError::new(table, row, fault);
        within("chains", self.chains.len(), MAX_CHAINS).map_err(at(Table::Transitions))?;
        within("outputs", self.outputs.len(), MAX_DIMENSION).map_err(at(Table::Emissions))?;
        for (index, chain) in self.chains.iter().enumerate() {
            within("states", chain.states, MAX_CHAIN_STATES).map_err(at(Table::Chain(index)))?;
        }
        for (index, chain) in self.chains.iter().enumerate() {
            chain.start.check(chain.states).map_err(|fault| ModelError::new(Table::Start, Some(index), fault))?;
            self.check_chain(chain).map_err(at(Table::Chain(index)))?;
            let end = chain.end.as_deref();
            check_end(end, chain.states).map_err(|fault| ModelError::new(Table::End, Some(index), fault))?;
        }
        for (index, output) in self.outputs.iter().enumerate() {
            self.check_output(output).map_err(at(Table::Output(index)))?;
        }
        within("components", self.outputs.iter().map(Output::dimension).sum(), MAX_DIMENSION)
            .map_err(at(Table::Emissions))
    }

    fn check_reads(&self, reads: &[usize]) -> Checked {
        let mut next = 0;
        reads.iter().try_for_each(|&chain| {
            let allowed = core::mem::replace(&mut next, chain.saturating_add(1))..self.chains.len();
            if allowed.contains(&chain) { Ok(()) } else { Err((None, Fault::Index(chain))) }
        })
    }

    fn check_cases<T>(&self, table: &Cases<T>, check: impl Fn(&T) -> Result<(), Fault>) -> Checked {
        self.check_reads(&table.reads)?;
        within("contexts", self.contexts(&table.reads), MAX_ENTRIES)?;
        has_length(self.contexts(&table.reads), table.contexts())?;
        if let Some(&stray) = table.choices.iter().find(|&&choice| choice as usize >= table.cases.len()) {
            return Err((None, Fault::Index(stray as usize)));
        }
        table.cases.iter().enumerate().try_for_each(|(index, case)| check(case).map_err(|fault| (Some(index), fault)))
    }

    fn check_chain(&self, chain: &HiddenChain) -> Checked {
        self.check_cases(&chain.transitions, |row| row.check(chain.states))
    }

    fn check_output(&self, output: &Output) -> Checked {
        match output {
            Output::Signals { count, first, rows } => {
                within("signals", *count, MAX_SIGNALS)?;
                // Among several outputs, a signal's number is held in a float.
                if *first > 1 << 52 {
                    return Err((None, Fault::NoLabel(*first)));
                }
                self.check_cases(rows, |row| row.check(*count))
            }
            Output::Distributions(table) => self.check_cases(table, |distribution| {
                distribution.check().map_err(Fault::Distribution)?;
                if distribution.observes_like(&table.cases[0]) { Ok(()) } else { Err(Fault::Unlike) }
            }),
            Output::Additive(additive) => self.check_additive(additive),
        }
    }

    fn check_additive(&self, Additive { reads, base, contributions, spread }: &Additive) -> Checked {
        self.check_reads(reads)?;
        has_length(reads.len(), contributions.len())?;
        // No mean is farther from 0 than this one.
        let mut mean: alloc::vec::Vec<f64> = base.iter().map(|value| value.abs()).collect();
        for (&chain, by_state) in reads.iter().zip(contributions) {
            has_length(self.chains[chain].states, by_state.len())?;
            for contribution in by_state {
                has_length(base.len(), contribution.len())?;
                mean.iter_mut().zip(contribution).for_each(|(mean, more)| *mean += more.abs());
            }
        }
        Distribution::Normal { mean, spread: spread.clone() }
            .check()
            .map_err(|fault| (None, Fault::Distribution(fault)))
    }
}
