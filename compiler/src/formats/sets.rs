//! Sets whose members come from a file as plain text.

use crate::diagnostics::Place;
use crate::model::{Axis, Group, Set, member_count};
use crate::syntax::is_name;

impl Set {
    /// Adds a member or a family. What cannot be a Rust name is quoted.
    pub(super) fn add(&mut self, name: &str, axes: Vec<Axis>, place: Place) {
        let quoted = axes.is_empty() && !is_name(name);
        let name = if quoted || is_name(name) { name.to_owned() } else { as_name(name) };
        self.push(Group { name, quoted, axes, first: self.count, doc: None, place });
    }

    /// The set whose members are spelled like this: a range if they count up, and otherwise as [`Self::named`].
    pub(super) fn of_names(names: &[impl AsRef<str>], place: Place) -> Set {
        let first_number = names.first().and_then(|name| name.as_ref().parse::<u32>().ok()).map(u64::from);
        let range = Set { first_number, count: names.len(), place, ..Set::default() };
        if first_number.is_some() && range.names().zip(names).all(|(number, name)| number == name.as_ref()) {
            return range;
        }
        Set::named(names, place)
    }

    /// The set with these names. A whole run such as `a[0]`, `a[1]` becomes a family.
    pub(super) fn named(names: &[impl AsRef<str>], place: Place) -> Set {
        fn stem(name: &impl AsRef<str>) -> &str {
            name.as_ref().split('[').next().unwrap_or_default()
        }
        let mut runs = std::collections::HashMap::<_, usize>::new();
        names.chunk_by(|a, b| stem(a) == stem(b)).for_each(|run| *runs.entry(stem(&run[0])).or_default() += 1);
        let mut set = Set { place, ..Set::default() };
        for run in names.chunk_by(|a, b| stem(a) == stem(b)) {
            match axes(run).filter(|_| runs[stem(&run[0])] == 1 && is_name(stem(&run[0]))) {
                Some(axes) => set.add(stem(&run[0]), axes, place),
                None => run.iter().for_each(|name| set.add(name.as_ref(), Vec::new(), place)),
            }
        }
        set
    }
}

/// The indices of the family whose members are just these.
fn axes(names: &[impl AsRef<str>]) -> Option<Vec<Axis>> {
    let indices = |name: &str| -> Option<Vec<i32>> {
        name.split_once('[')?.1.strip_suffix(']')?.split("][").map(|index| index.parse().ok()).collect()
    };
    let (first, last) = (names.first()?.as_ref(), names.last()?.as_ref());
    let axis = |(first, last): (i32, i32)| {
        Some(Axis { first: first.into(), count: usize::try_from(last.checked_sub(first)?).ok()? + 1 })
    };
    let axes = indices(first)?.into_iter().zip(indices(last)?).map(axis).collect::<Option<Vec<_>>>()?;
    let mut family = Set::default();
    (member_count(&axes) == names.len())
        .then(|| family.add(first.split('[').next().unwrap_or(first), axes.clone(), Place::default()))?;
    family.names().zip(names).all(|(spelled, name)| spelled == name.as_ref()).then_some(axes)
}

/// The nearest thing to a text that is an identifier in every format.
pub(super) fn as_name(text: &str) -> String {
    let words = text.split(|letter: char| letter != '_' && !letter.is_ascii_alphanumeric());
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    [name.clone(), format!("{name}_")].into_iter().find(|name| is_name(name)).unwrap_or_else(|| format!("n{name}"))
}

/// In the model language: the brackets that declare a family, and the position of a member in it.
pub(super) fn family(axes: &[Axis]) -> (String, String) {
    let head = axes.iter().enumerate().map(|(at, axis)| format!("[i{at} in {}..={}]", axis.first, axis.last()));
    let terms = axes.iter().enumerate().map(|(at, axis)| match (axis.first, member_count(&axes[at + 1..])) {
        (0, 1) => format!("i{at}"),
        (first, stride) => format!("(i{at} - {first}) * {stride}"),
    });
    (head.collect(), terms.collect::<Vec<_>>().join(" + "))
}
