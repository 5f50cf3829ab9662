//! A range of evenly spaced numbers, written `FIRST..LAST:STEP`.

/// Each number as text with no rounding error, since a model reads `0.3` exactly.
#[derive(Clone)]
pub struct Steps(pub Vec<String>);

/// The places that a number has after its point.
fn decimals(number: f64) -> usize {
    number.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

impl Steps {
    /// The most points in a range, or in all the ranges of a command together.
    pub const MOST: usize = 100_000;

    /// `None` if the text is not meant as a range. The last number is included, and the step is 1 by default.
    pub fn parse(text: &str) -> Option<Result<Steps, String>> {
        let (first, rest) = text.split_once("..").filter(|_| !text.contains(['[', '(', '"']))?;
        let rest = rest.strip_prefix('=').unwrap_or(rest);
        let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        Some(match (number(first), number(last), number(step)) {
            (Some(first), Some(last), Some(step)) if !rest.starts_with('.') => Steps::new(first, last, step.abs()),
            _ => Err("a range is three plain numbers, as in 0.5..4:0.5".into()),
        })
    }

    fn new(first: f64, last: f64, step: f64) -> Result<Steps, String> {
        let strides = ((last - first).abs() / step * (1.0 + 1e-12)).floor();
        if step == 0.0 || strides >= Steps::MOST as f64 {
            return Err(format!("a range has at most {} points, so its step must be larger", Steps::MOST));
        }
        let (step, places) = (step.copysign(last - first), decimals(first).max(decimals(step)));
        let spell = |stride: usize| {
            let rounded = format!("{:.places$}", first + stride as f64 * step);
            // Adding 0 makes -0 into 0.
            rounded.parse().map_or(rounded, |number: f64| (number + 0.0).to_string())
        };
        Ok(Steps((0..=strides as usize).map(spell).collect()))
    }

    pub fn numbers(&self) -> Vec<f64> {
        self.0.iter().filter_map(|text| text.parse().ok()).collect()
    }
}
