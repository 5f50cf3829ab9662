//! Checks the text of a model in any format.

use super::file::Compiled;
use super::overrides::{Overrides, consts};
use super::text::without_mark;
use crate::check::check;
use crate::diagnostics::{Diagnostic, Error, Failed, Outcome, Place, Report};
use crate::formats::{self, Format, Read, Request, Sources};
use crate::generate::Declaration;
use crate::limits::SOURCE_BYTES;
use crate::model::Model;
use crate::syntax::parse_file;
use crate::syntax::tree::{Header, ModelKind};
use std::path::Path;

/// What became of a text. With errors, any model is only a stand-in.
pub(super) struct Reading {
    pub compiled: Outcome<Compiled>,
    /// Each with its drawing under the text.
    pub diagnostics: Vec<(Diagnostic, String)>,
}

/// Checks a file, under the attributes of the macro that names it, if any does.
pub(super) fn analyze(path: &str, text: &str, overrides: &Overrides, outer: Option<&Header>) -> Result<Reading, Error> {
    if text.len() > 2 * SOURCE_BYTES {
        return Err(Error::plain(format!("{path} passes the limit of {SOURCE_BYTES} bytes")));
    }
    let mut reader = Reader { path, overrides, outer, report: Report::default() };
    let (text, mut sources) = (without_mark(text), Sources::default());
    let whole = sources.add(path, text);
    let format = Format::of(path).unwrap_or(Format::Km);
    if format != Format::Prism && !overrides.properties.is_empty() {
        return Err(Error::plain(format!("{path} is not a PRISM model, so it takes no properties")));
    }
    let compiled = match format {
        Format::Km => reader.km(text)?,
        #[cfg(feature = "json")]
        Format::Json => {
            let text = formats::json::to_km(text).map_err(|why| Error::plain(format!("{path}: {why}")))?;
            return analyze(&format!("{path}.km"), &text, overrides, outer);
        }
        #[cfg(not(feature = "json"))]
        Format::Json => return Err(Error::plain(format!("{path} is JSON, which needs the `json` feature"))),
        Format::Prism => reader.foreign(formats::prism::read, &mut sources, whole),
    };
    let drawn = |diagnostic| (sources.render(&diagnostic), diagnostic);
    let diagnostics = reader.report.finish().into_iter().map(drawn).map(|(drawing, it)| (it, drawing)).collect();
    Ok(Reading { compiled, diagnostics })
}

struct Reader<'a> {
    path: &'a str,
    overrides: &'a Overrides,
    outer: Option<&'a Header>,
    report: Report,
}

impl Reader<'_> {
    fn km(&mut self, text: &str) -> Result<Outcome<Compiled>, Error> {
        let Ok((mut header, body)) = parse_file(text, &mut self.report) else { return Ok(Err(Failed)) };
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
        let model = check(&header, &body, &self.overrides.settings(&body)?, &mut self.report);
        let consts = consts(&body).map(|(_, name)| name.to_owned()).collect();
        Ok(model.map(|model| Compiled { consts, ..self.compiled(model, declaration, header.place, text) }))
    }

    /// Another tool's network.
    fn foreign(
        &mut self,
        read: fn(&Request, &mut Report) -> Outcome<Read>,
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
            name: &heck::AsUpperCamelCase(Path::new(self.path).file_stem().unwrap_or_default().to_string_lossy())
                .to_string(),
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
        let breaks: Vec<_> = text.match_indices('\n').map(|found| found.0).collect();
        let origin = |place: &Place| match place.range().start {
            start if start > text.len() => self.path.to_owned(),
            start => format!("{}:{}", self.path, 1 + breaks.partition_point(|&at| at < start)),
        };
        let (origins, conditions) = (places.iter().map(origin).collect(), self.overrides.conditions.clone());
        let (warnings, properties, consts) = Default::default();
        Compiled { model, warnings, properties, declaration, origins, consts, conditions }
    }
}
