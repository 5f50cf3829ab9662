//! An axis of a chart, and its round numbers.

#[derive(Clone, Copy)]
pub struct Scale {
    low: f64,
    high: f64,
    /// Whether its ticks are at whole numbers only.
    is_whole: bool,
}

impl Scale {
    pub const UNIT: Scale = Scale { low: 0.0, high: 1.0, is_whole: false };

    pub fn whole(low: f64, high: f64) -> Scale {
        Scale { low, high, is_whole: true }
    }

    /// From the least finite value to the greatest. Differences that are only a solver's error are not blown up.
    pub fn spanning(values: impl Iterator<Item = f64> + Clone) -> Scale {
        let finite = values.filter(|value| value.is_finite()).map(|value| value.clamp(-1e300, 1e300));
        let (low, high) = finite.clone().fold((f64::NAN, f64::NAN), |(low, high), it| (low.min(it), high.max(it)));
        let is_whole = finite.clone().all(|value| value.fract() == 0.0);
        match (high - low, high.abs().max(low.abs())) {
            (span, size) if span > 1e-8 * size && size > 1e-300 => Scale { low, high, is_whole },
            (_, size) if size > 1e-300 => Scale { low: low - size / 10.0, high: high + size / 10.0, is_whole: false },
            _ => Scale::UNIT,
        }
    }

    /// Widened to round numbers, and to 0 if that is near.
    pub fn rounded(self, ticks: f64) -> Scale {
        let low = if self.low > 0.0 && self.low < self.high / 3.0 { 0.0 } else { self.low };
        let (wide, step) = (Scale { low, is_whole: false, ..self }, Scale { low, is_whole: false, ..self }.step(ticks));
        Scale { low: (low / step + 1e-6).floor() * step, high: (self.high / step - 1e-6).ceil() * step, ..wide }
    }

    /// How far along a value is, from 0 to 1.
    pub fn share(self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// 1, 2 or 5 times a power of ten, that gives at most so many intervals.
    fn step(self, ticks: f64) -> f64 {
        let least = ((self.high - self.low) / ticks).max(f64::from(self.is_whole));
        let power = 10_f64.powf(least.log10().floor());
        [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&step| step >= least * 0.999).unwrap_or(10.0 * power)
    }

    pub fn ticks(self, ticks: f64) -> Vec<(f64, String)> {
        let step = self.step(ticks);
        let (unit, size) = ((step.log10() + 1e-9).floor(), self.high.abs().max(self.low.abs()));
        let spell = |value: f64| match size {
            _ if value == 0.0 => "0".into(),
            1e-3..1e10 => grouped(&format!("{value:.*}", (-unit).max(0.0) as usize)),
            _ => format!("{value:.*e}", (value.abs().log10().floor() - unit).max(0.0) as usize),
        };
        let multiples = (self.low / step - 1e-6).ceil() as i64..=(self.high / step + 1e-6).floor() as i64;
        multiples.map(|multiple| multiple as f64 * step).map(|value| (value, spell(value))).collect()
    }
}

/// With a proper minus, and commas between thousands.
fn grouped(number: &str) -> String {
    let mut text = number.to_owned();
    let (first, mut at) = (usize::from(text.starts_with('-')), text.find('.').unwrap_or(text.len()));
    while at > first + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text.replace('-', "−")
}
