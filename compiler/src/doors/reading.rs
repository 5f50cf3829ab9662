//! Checks the text of a model in any format.

use super::compiled::Compiled;
use super::overrides::{Overrides, consts};
use super::text::{rust_path, without_mark};
use crate::check::check;
use crate::diagnostics::{Diagnostic, Error, Failed, Outcome, Place, Report};
use crate::formats::{self, Format, Read, Request, Sources, Translation};
use crate::generate::Declaration;
use crate::limits::SOURCE_BYTES;
use crate::model::Model;
use crate::syntax::parse_file;
use crate::syntax::tree::{Body, Header, ModelKind, PlainRow};

use std::path::Path;

/// What became of a text. With errors, any model is only a stand-in.
pub(super) struct Reading {
    pub compiled: Outcome<Compiled>,
    /// Each with its drawing under the text.
    pub diagnostics: Vec<(Diagnostic, String)>,
}

/// Checks a file, under the attributes of the macro that names it, if any does.
pub(super) fn analyze(path: &str, text: &str, overrides: &Overrides, outer: Option<&Header>) -> Result<Reading, Error> {
    if text.len() > SOURCE_BYTES {
        return Err(Error::plain(format!("{path} passes the limit of {SOURCE_BYTES} bytes")));
    }
    let mut reader = Reader { path, overrides, outer, report: Report::default() };
    let text = without_mark(text);
    let (mut sources, whole) = (Sources::new(path, text), Place::new(0, text.len()));
    let format = Format::of(path).unwrap_or(Format::Km);
    if format != Format::Prism && !overrides.properties.is_empty() {
        return ask_prism_form(path, text, overrides);
    }
    if let Some((file, wanted)) = rust_path(path).filter(|_| outer.is_none()) {
        return analyze_rust(file, wanted, text, overrides);
    }
    let stem = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    let name = &heck::AsUpperCamelCase(stem.split('.').next().unwrap_or_default()).to_string();
    let report = &mut reader.report;
    let compiled = match format {
        Format::Km => reader.km((text, Vec::new()), text, &|place| place)?,
        Format::Json | Format::Hmmlearn => {
            let translation = formats::stored::translate(text, name, report);
            reader.translated(translation, text)?
        }
        Format::MatrixMarket => {
            let translation = formats::matrix_market::translate(text, name, &overrides.conditions, report);
            reader.translated(translation, text)?
        }
        Format::Peps => reader.foreign(formats::peps::read, name, &mut sources, whole),
        Format::Prism => reader.foreign(formats::prism::read, name, &mut sources, whole),
    };
    Ok(reader.finish(compiled, &sources))
}

/// Checks the model that a macro in a Rust file has, or names.
#[cfg(feature = "rust-files")]
fn analyze_rust(path: &str, wanted: Option<&str>, text: &str, overrides: &Overrides) -> Result<Reading, Error> {
    use crate::syntax::{parse_invocation, tree::Invocation};

    let (found, sources) = (super::rust_file::find(path, text, wanted, overrides)?, Sources::new(path, text));
    let mut reader = Reader { path, overrides: &found.overrides, outer: None, report: Report::default() };
    let compiled = match parse_invocation(found.kind, &found.text, &mut reader.report) {
        Ok((header, Invocation::Inline(body))) => reader.parsed((header, &body), text, text, &|place| place)?,
        Ok((header, Invocation::File(file, _))) if !reader.report.has_errors() => {
            let absolute = std::path::absolute(path).unwrap_or_default();
            let manifest = absolute.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
            let full = manifest.or(absolute.parent()).unwrap_or(&absolute).join(&file);
            let text = super::text::read(&full, &file).map_err(Error::plain)?;
            let reading = analyze(&file, &text, &found.overrides, Some(&header))?;
            reading.compiled.iter().try_for_each(|compiled| found.overrides.check_names(&compiled.consts))?;
            return Ok(reading);
        }
        _ => Err(Failed),
    };
    Ok(reader.finish(compiled, &sources))
}

#[cfg(not(feature = "rust-files"))]
fn analyze_rust(path: &str, _: Option<&str>, _: &str, _: &Overrides) -> Result<Reading, Error> {
    Err(Error::plain(format!("{path} is Rust, which needs the `rust-files` feature of kronmark-compiler")))
}

/// Properties are asked of the PRISM form of a model, whose measures are its labels and rewards.
#[cfg(feature = "write")]
fn ask_prism_form(path: &str, text: &str, overrides: &Overrides) -> Result<Reading, Error> {
    let mut plain = overrides.clone();
    plain.properties.clear();
    let model = super::file::compile_leniently(path, text, &plain)?;
    let form = model.convert(Format::Prism)?;
    if let Some(why) = form.warnings.first() {
        return Err(Error::plain(format!("{path} takes no properties, since its PRISM form differs: {why}")));
    }
    let mut rest = overrides.clone();
    rest.values.retain(|name, _| !model.consts.contains(name));
    // Without that command, the label "deadlock" keeps its meaning.
    let text = form.text.replace(formats::write::IDLING, "");
    let mut reading = analyze(&format!("{path}.sm"), &text, &rest, None)?;
    reading.diagnostics.retain(|(diagnostic, _)| diagnostic.is_error());
    reading.compiled.iter_mut().for_each(|compiled| compiled.consts.extend_from_slice(&model.consts));
    Ok(reading)
}

#[cfg(not(feature = "write"))]
fn ask_prism_form(path: &str, _: &str, _: &Overrides) -> Result<Reading, Error> {
    Err(Error::plain(format!("{path} is not a PRISM model, so its properties need the `write` feature")))
}

struct Reader<'a> {
    path: &'a str,
    overrides: &'a Overrides,
    outer: Option<&'a Header>,
    report: Report,
}

impl Reader<'_> {
    fn finish(self, compiled: Outcome<Compiled>, sources: &Sources) -> Reading {
        let diagnostics = self.report.finish();
        let drawings: Vec<_> = diagnostics.iter().map(|diagnostic| sources.render(diagnostic)).collect();
        Reading { compiled, diagnostics: diagnostics.into_iter().zip(drawings).collect() }
    }

    /// `source` gives the place in `file` that a place in `text` stands for.
    fn km(
        &mut self,
        (text, rows): (&str, Vec<PlainRow>),
        file: &str,
        source: &dyn Fn(Place) -> Place,
    ) -> Result<Outcome<Compiled>, Error> {
        let Ok((header, body)) = parse_file(text, rows, &mut self.report) else { return Ok(Err(Failed)) };
        self.parsed((header, &body), text, file, source)
    }

    fn parsed(
        &mut self,
        (mut header, body): (Header, &Body),
        text: &str,
        file: &str,
        source: &dyn Fn(Place) -> Place,
    ) -> Result<Outcome<Compiled>, Error> {
        let mut declaration = Declaration::new(&header);
        declaration.add_attributes(&header, |place| {
            let tokens = text[place.range()].parse();
            tokens.map_err(|_| self.report.error(place, "Rust cannot read this attribute")).unwrap_or_default()
        });
        self.expect_kind(&header);
        if let Some(outer) = self.outer {
            header.precision = outer.precision.or(header.precision);
            header.attributes.extend(outer.attributes.iter().cloned());
        }
        let model = check(&header, body, &self.overrides.settings(body)?, &mut self.report);
        let consts = consts(body).map(|(_, name)| name.to_owned()).collect();
        Ok(model.map(|mut model| {
            if let Model::Network(network) = &mut model {
                network.places.iter_mut().for_each(|place| *place = source(*place));
            }
            Compiled { consts, ..self.compiled(model, declaration, source(header.place), file) }
        }))
    }

    fn translated(&mut self, translation: Outcome<Translation>, file: &str) -> Result<Outcome<Compiled>, Error> {
        let Ok(mut translation) = translation else { return Ok(Err(Failed)) };
        let rows = std::mem::take(&mut translation.rows);
        let mut compiled = self.km((&translation.text, rows), file, &|place| translation.source(place))?;
        // The advice would be about a syntax that the file does not have.
        for Diagnostic { severity, place, message, .. } in std::mem::take(&mut self.report).finish() {
            self.report.add(severity, translation.source(place), message, None);
        }
        if let (Ok(Compiled { model: Model::Network(chain), .. }), Some(states)) = (&mut compiled, translation.states)
            && states.first_number.is_none()
        {
            chain.definition.automata[0].states = states.to_states();
            chain.locals[0] = states;
        }
        Ok(compiled)
    }

    /// Another tool's network.
    fn foreign(
        &mut self,
        read: fn(&Request, &mut Report) -> Outcome<Read>,
        name: &str,
        sources: &mut Sources,
        model: Place,
    ) -> Outcome<Compiled> {
        let Overrides { values, conditions, properties, .. } = self.overrides;
        let values = values.iter().map(|(name, text)| (&**name, sources.add(&format!("the value of {name}"), text)));
        let request = Request {
            values: values.collect(),
            conditions: conditions.iter().map(|text| sources.add("the condition", text)).collect(),
            properties: properties
                .iter()
                .map(|(file, text)| (sources.add(file.as_deref().unwrap_or("the property"), text), file.is_none()))
                .collect(),
            text: &sources.text,
            name,
            model,
            budget: self.overrides.budget(),
            warns: !self.outer.is_some_and(Header::allows_unused),
        };
        let Read { model: network, consts, properties } = read(&request, &mut self.report)?;
        let (name, place) = (network.definition.name.clone(), network.places[0]);
        let header = Header { kind: ModelKind::San, name, place, ..Header::default() };
        self.expect_kind(&header);
        let (declaration, text) = (Declaration::new(&header), &sources.text[model.range()]);
        Ok(Compiled { consts, properties, ..self.compiled(Model::Network(network), declaration, place, text) })
    }

    fn expect_kind(&mut self, header: &Header) {
        if self.outer.is_some_and(|outer| outer.kind != header.kind) {
            let message = format!("this is {}, which needs `{}!`", header.kind.with_article(), header.kind.keyword());
            self.report.error(header.place, message);
        }
    }

    fn compiled(&self, model: Model, declaration: Declaration, name: Place, text: &str) -> Compiled {
        let places = if let Model::Network(network) = &model { &network.places[..] } else { &[name] };
        let last = places.iter().map(|place| place.range().start).max().unwrap_or(0);
        let breaks: Vec<_> = text.match_indices('\n').map(|found| found.0).take_while(|&at| at < last).collect();
        let origin = |place: &Place| match place.range().start {
            start if start > text.len() => self.path.to_owned(),
            start => format!("{}:{}", self.path, 1 + breaks.partition_point(|&at| at < start)),
        };
        let (origins, conditions) = (places.iter().map(origin).collect(), self.overrides.conditions.clone());
        let (warnings, properties, consts) = Default::default();
        Compiled { model, warnings, properties, declaration, origins, consts, conditions }
    }
}
