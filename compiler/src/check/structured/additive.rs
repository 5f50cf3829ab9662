//! Recognizes a normal distribution whose mean is a sum over the chains. It then needs no row for each joint state.

use super::cases::Reading;
use crate::check::distributions::{Reader, items};
use crate::check::rows::Subject;
use crate::check::tables::Table;
use crate::diagnostics::{Failed, Outcome};
use crate::evaluate::Evaluator;
use crate::number::Number;
use crate::syntax::tree::{Arm, Expr, Node, Row, RowKind, Slot};
use kronmark_runtime::model::{Additive, Distribution};

pub(super) struct Found<'n> {
    row: &'n Row,
    mean: &'n Expr,
    reads: Vec<usize>,
}

/// With only one chain, each state gets its own distribution, as in a flat model.
pub(super) fn find<'n>(evaluator: &mut Evaluator, reading: &Reading<'n>) -> Option<Found<'n>> {
    let [Node::Item(Arm { state: Slot::Blank(_), row })] = &reading.section?.content[..] else { return None };
    let RowKind::Distribution(family, arguments) = &row.kind else { return None };
    let (means, spreads): (Vec<_>, Vec<_>) =
        arguments.iter().partition(|(name, _)| evaluator.symbols.spelling(name.symbol) == "mean");
    let ([(_, mean)], "normal") = (&means[..], evaluator.symbols.spelling(family.symbol)) else { return None };
    let has_one_spread =
        spreads.iter().all(|(_, spread)| evaluator.dependence_of(spread).is_some_and(|found| found.reads().is_empty()));
    let reads = evaluator.dependence_of(mean).filter(|found| has_one_spread && found.is_additive())?.reads();
    (reads.len() > 1).then(|| Found { row, mean, reads: reads.into_iter().collect() })
}

impl Found<'_> {
    /// A contribution is the exact difference that a state makes, from where every chain is in its first.
    pub fn read(self, evaluator: &mut Evaluator, reader: &mut Reader, chains: usize) -> Outcome<Additive> {
        evaluator.fix_states(chains);
        let Distribution::Normal { mean: base, spread } =
            reader.read(evaluator, self.row, Subject::Default(Table::Emissions))?
        else {
            return Err(Failed);
        };
        let (first, place, mut states) = (self.exact_mean(evaluator)?, self.mean.place, vec![0; chains]);
        let mut contributions = Vec::new();
        for &chain in &self.reads {
            let mut by_state = Vec::new();
            for state in 0..evaluator.network.locals[chain].set.count as u32 {
                states[chain] = state;
                evaluator.move_chains(&states);
                let mean = self.exact_mean(evaluator)?;
                let differences = mean.iter().zip(&first).map(|(mean, first)| mean.subtract(first)?.in_range());
                by_state.push(
                    differences
                        .collect::<Result<_, _>>()
                        .map_err(|fault| evaluator.fail(place, fault.to_string(), None))?,
                );
            }
            states[chain] = 0;
            contributions.push(by_state);
        }
        Ok(Additive { reads: self.reads, base, contributions, spread })
    }

    fn exact_mean(&self, evaluator: &mut Evaluator) -> Outcome<Vec<Number>> {
        let mean = evaluator.value(self.mean)?;
        items(&mean).map(|item| evaluator.number_of(item.clone(), self.mean.place)).collect()
    }
}
