//! Makes a row sum to 1, or checks that it does.

use super::rows::{Draft, Entry};
use crate::diagnostics::Outcome;
use crate::evaluate::Evaluator;
use crate::number::Number;
use kronmark_runtime::model::rules::{SUM_TOLERANCE, sums_to_one};

impl Draft {
    /// Scales or completes the values, and checks their sum.
    pub fn settle(&mut self, evaluator: &mut Evaluator) -> Outcome<()> {
        match self.blank {
            _ if self.weights => self.normalize(evaluator),
            Some(member) => self.complete(evaluator, member),
            None => self.check_sum(evaluator),
        }
    }

    /// The sum, by Kahan's method, which keeps the error of a long row near that of one addition.
    fn float_sum(&self) -> f64 {
        let (mut sum, mut lost) = (0.0, 0.0);
        for entry in &self.entries {
            let term = entry.value * entry.copies as f64 - lost;
            let next = sum + term;
            (sum, lost) = (next, (next - sum) - term);
        }
        sum
    }

    /// The exact sum where that is cheap, or where `is_enough` rejects the rounded one.
    fn sum(&self, evaluator: &mut Evaluator, is_enough: impl Fn(f64) -> bool) -> Outcome<Number> {
        let (mut sum, mut is_small) = (Number::ZERO, true);
        for entry in &self.entries {
            let scaled;
            let term = if entry.copies == 1 {
                &entry.exact
            } else {
                scaled =
                    evaluator.computed(entry.exact.multiply(&Number::Small(entry.copies as i128, 1)), entry.place)?;
                &scaled
            };
            if let Some(next) = sum.add_small(term) {
                sum = next;
                continue;
            } else if std::mem::take(&mut is_small) && is_enough(self.float_sum()) {
                return Ok(Number::Float(self.float_sum()));
            }
            sum = evaluator.computed(sum.add(term), entry.place)?;
            evaluator.charge(0, self.place)?;
        }
        Ok(sum)
    }

    fn normalize(&mut self, evaluator: &mut Evaluator) -> Outcome<()> {
        let in_range = self.entries.iter().all(|entry| entry.value >= f64::MIN_POSITIVE || entry.exact.sign() == 0);
        let sum = self.sum(evaluator, |sum| in_range && sum.is_finite())?;
        if sum.sign() == 0 {
            return Err(self.fail(evaluator, self.place, "has no weight above 0 to normalize", None));
        }
        // A whole sum divides whole weights with one rounding, so floats lose nothing there.
        let divisor = match sum {
            Number::Float(divisor) if in_range => Some(divisor),
            Number::Small(_, 1) if in_range && self.entries.iter().all(|entry| entry.value.fract() == 0.0) => {
                Some(sum.to_f64())
            }
            _ => None,
        };
        for entry in &mut self.entries {
            entry.value = match divisor {
                Some(divisor) => entry.value / divisor,
                None => evaluator.computed(entry.exact.divide(&sum), entry.place)?.to_f64(),
            };
        }
        Ok(())
    }

    /// Gives what is left to the member whose value is `_`.
    fn complete(&mut self, evaluator: &mut Evaluator, member: u32) -> Outcome<()> {
        // Close to 1, a rounded sum would leave few true digits.
        let sum = self.sum(evaluator, |sum| sum < 0.99)?;
        let left = evaluator.computed(Number::ONE.subtract(&sum), self.place)?;
        let at = self.entries.partition_point(|entry| entry.member < member);
        let Entry { copies, place, .. } = self.entries[at];
        if left.sign() < 0 && !sums_to_one(sum.to_f64(), SUM_TOLERANCE) {
            let predicate = format!("sums to {} without its `_`, so nothing is left", rounded(sum.to_f64()));
            return Err(self.fail(evaluator, place, &predicate, None));
        } else if left.sign() > 0 && copies > 0 {
            let share = evaluator.computed(left.divide(&Number::Small(copies as i128, 1)), place)?;
            (self.entries[at].value, self.entries[at].exact) = (share.to_f64(), share);
        }
        self.check_sum(evaluator)
    }

    fn check_sum(&self, evaluator: &mut Evaluator) -> Outcome<()> {
        let sum = self.float_sum();
        if sums_to_one(sum, SUM_TOLERANCE) {
            return Ok(());
        }
        let cure = match self.entries.iter().find_map(|entry| rounded_fraction(entry.value)) {
            Some(fraction) if (sum - 1.0).abs() < 0.03 => {
                format!("write rounded values as fractions, such as `{fraction}`")
            }
            _ if sum < 1.0 => format!("add the missing {}", rounded(1.0 - sum)),
            _ => format!("take away {}", rounded(sum - 1.0)),
        };
        let help =
            format!("{cure}, write `_` for one value to give it what is left, or put `normalize` before the row");
        Err(self.fail(evaluator, self.place, &format!("sums to {}, not 1", rounded(sum)), Some(help)))
    }
}

/// A sum without the noise in its last digits.
fn rounded(value: f64) -> String {
    format!("{value:.13}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// The simple fraction without a finite decimal that a value seems to be rounded from.
fn rounded_fraction(value: f64) -> Option<String> {
    [3.0, 6.0, 7.0, 9.0].into_iter().find_map(|bottom: f64| {
        let top = (value * bottom).round();
        let error = (top / bottom - value).abs();
        (error < 0.004 && error > 1e-14 && (top / bottom * 2.0).fract() != 0.0).then(|| format!("{top}/{bottom}"))
    })
}
