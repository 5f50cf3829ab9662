//! The emissions of an `hmm` without signals.

use super::rows::{Draft, Subject};

use crate::diagnostics::{Outcome, Place, counted, nearest};
use crate::evaluate::{Evaluator, Value};
use crate::syntax::tree::{Expr, Name, Node, Row, RowKind, Slot};
use kronmark_runtime::model::{Distribution, Spread};

/// Each family, with the arguments that it may take.
const FAMILIES: [(&str, &[&str]); 4] = [
    ("normal", &["mean", "sd", "covariance"]),
    ("poisson", &["mean"]),
    ("exponential", &["rate"]),
    ("dirichlet", &["alpha"]),
];

/// About how many numbers a distribution holds.
pub(super) fn size(distribution: &Distribution) -> usize {
    match distribution {
        Distribution::Mixture(parts) => parts.iter().map(|part| size(&part.1)).sum(),
        Distribution::Normal { mean, spread: Spread::Covariance(_) } => mean.len() * mean.len(),
        _ => distribution.dimension(),
    }
}

fn observed(distribution: &Distribution) -> String {
    if distribution.is_count() { "a count".into() } else { counted(distribution.dimension(), "number") }
}

#[derive(Default)]
pub(super) struct Reader {
    /// All the others must describe the same kind of observation.
    pub first: Option<Distribution>,
}

impl Reader {
    pub fn read(&mut self, evaluator: &mut Evaluator, row: &Row, subject: Subject) -> Outcome<Distribution> {
        let distribution = match &row.kind {
            RowKind::If(choice) => return evaluator.choose(choice).and_then(|row| self.read(evaluator, row, subject)),
            RowKind::Mixture(components) => return self.mixture(evaluator, components, row.place, subject),
            RowKind::Distribution(family, arguments) => {
                Call { evaluator, family: *family, arguments }.distribution()?
            }
            _ => {
                let help =
                    "a model without `signals` gives each state a distribution, such as `normal(mean: 0, sd: 1)`";
                return Err(evaluator.fail(row.place, "expected a distribution".into(), Some(help.into())));
            }
        };
        let (this, first) = (observed(&distribution), observed(self.first.get_or_insert_with(|| distribution.clone())));
        if this != first {
            return Err(evaluator.fail(
                row.place,
                format!("this observes {this}, but an earlier distribution observes {first}"),
                None,
            ));
        }
        Ok(distribution)
    }

    fn mixture(
        &mut self,
        evaluator: &mut Evaluator,
        nodes: &[Node<(Slot, Row)>],
        place: Place,
        subject: Subject,
    ) -> Outcome<Distribution> {
        let (mut weights, mut components) = (Draft::new(subject, 0, place), Vec::new());
        evaluator.walk(nodes, &mut |evaluator, (weight, row)| {
            let taken = weights.take(evaluator, components.len() as u32, weight.place(), weight);
            components.push(self.read(evaluator, row, subject)?);
            evaluator.charge(50, place).and(taken)
        })?;
        let (weights, mut parts) = (weights.into_row(evaluator)?, Vec::new());
        for (weight, component) in weights.values(components.len()).zip(components) {
            match component {
                Distribution::Mixture(inner) => {
                    parts.extend(inner.into_iter().map(|(share, part)| (weight * share, part)))
                }
                _ => parts.push((weight, component)),
            }
        }
        Ok(Distribution::Mixture(parts))
    }
}

/// One family's name and arguments.
struct Call<'c, 'a> {
    evaluator: &'c mut Evaluator<'a>,
    family: Name,
    arguments: &'c [(Name, Expr)],
}

impl<'c> Call<'c, '_> {
    fn spelling(&self, name: Name) -> &str {
        self.evaluator.symbols.spelling(name.symbol)
    }

    fn find(&self, wanted: &str) -> Option<&'c Expr> {
        self.arguments.iter().find(|argument| self.spelling(argument.0) == wanted).map(|argument| &argument.1)
    }

    /// The position of a name among those that may stand in its place.
    fn recognize(&mut self, name: Name, noun: &str, known: &[&str]) -> Outcome<usize> {
        let spelling = self.spelling(name);
        if let Some(position) = known.iter().position(|&candidate| candidate == spelling) {
            return Ok(position);
        }
        let help = match nearest(spelling, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("expected `{}`", known.join("` or `")),
        };
        let message = format!("unknown {noun} `{spelling}`");
        Err(self.evaluator.report.error_with_help(name.place, message, help))
    }

    fn distribution(mut self) -> Outcome<Distribution> {
        let (family, known) =
            FAMILIES[self.recognize(self.family, "distribution", &FAMILIES.map(|family| family.0))?];
        for (at, &(name, _)) in self.arguments.iter().enumerate() {
            self.recognize(name, "argument", known)?;
            if self.arguments[..at].iter().any(|earlier| earlier.0.symbol == name.symbol) {
                return Err(self
                    .evaluator
                    .report
                    .error(name.place, format!("`{}` is given twice", self.spelling(name))));
            }
        }
        let distribution = match family {
            "poisson" => Distribution::Poisson { mean: self.get("mean", scalar)? },
            "exponential" => Distribution::Exponential { rate: self.get("rate", scalar)? },
            "dirichlet" => Distribution::Dirichlet { alpha: self.get("alpha", vector)? },
            _ => Distribution::Normal { mean: self.get("mean", vector)?, spread: self.spread()? },
        };
        let Err(fault) = distribution.check() else { return Ok(distribution) };
        let place = self.find(fault.parameter).map_or(self.family.place, |argument| argument.place);
        Err(self.evaluator.fail(place, fault.to_string(), None))
    }

    fn spread(&mut self) -> Outcome<Spread> {
        match (self.find("sd"), self.find("covariance")) {
            (Some(_), Some(second)) => {
                Err(self.evaluator.report.error(second.place, "give `sd` or `covariance`, but not both"))
            }
            (None, Some(_)) => self.get("covariance", matrix).map(Spread::Covariance),
            (_, None) => self.get("sd", vector).map(Spread::Deviations),
        }
    }

    fn get<T>(&mut self, name: &str, convert: fn(&mut Evaluator, &Value, Place) -> Outcome<T>) -> Outcome<T> {
        let Some(expr) = self.find(name) else {
            let message = format!("`{}` needs `{name}`", self.spelling(self.family));
            return Err(self.evaluator.report.error(self.family.place, message));
        };
        let value = self.evaluator.value(expr)?;
        convert(self.evaluator, &value, expr.place)
    }
}

fn scalar(evaluator: &mut Evaluator, value: &Value, place: Place) -> Outcome<f64> {
    evaluator.charge(1, place)?;
    let number = evaluator.number_of(value.clone(), place)?;
    number.in_range().map_err(|fault| evaluator.fail(place, fault.to_string(), None))
}

/// A list's items, or anything else as the only one.
pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    if let Value::List(items, _) = value { items } else { std::slice::from_ref(value) }.iter()
}

fn vector(evaluator: &mut Evaluator, value: &Value, place: Place) -> Outcome<Vec<f64>> {
    items(value).map(|item| scalar(evaluator, item, place)).collect()
}

fn matrix(evaluator: &mut Evaluator, value: &Value, place: Place) -> Outcome<Vec<Vec<f64>>> {
    items(value).map(|row| vector(evaluator, row, place)).collect()
}
