//! `kronmark convert`.

use crate::arguments::{Convert, FORMATS};
use crate::failure::{Failure, Result};
use crate::output::{Out, Pending, diagnose, write_fields};
use kronmark_compiler::{Compiled, Format};

pub fn run(compiled: &Compiled, arguments: &Convert, json: bool, out: &mut Out) -> Result<()> {
    let path = &arguments.output;
    let named = FORMATS.into_iter().find(|format| Some(format.0) == arguments.to.as_deref());
    let format = named.map(|format| format.1).or_else(|| Format::of(path)).ok_or_else(|| {
        let help = "end it in .km, .json, .hmmlearn.json, .san, .sm, .prism or .mtx, or give `--to`";
        Failure::Misuse(format!("the name {} stands for no format\nhelp: {help}", path.display()))
    })?;
    let file = Pending::check(path)?;
    let converted = if arguments.network { compiled.convert_network(format) } else { compiled.convert(format) }?;
    converted.warnings.iter().for_each(|warning| diagnose(&format_args!("warning: {warning}")));
    file.write(converted.text.as_bytes())?;
    Ok(write_fields(out, json, &[("written", path.display().to_string().into())])?)
}
