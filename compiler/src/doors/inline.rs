//! A macro's tokens as text for the parser, and the way back from places in that text to the user's code.

use crate::diagnostics::Place;
use crate::limits::SOURCE_BYTES;
use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use std::fmt::Write;

pub(super) struct Inline {
    pub text: String,
    /// Where each token begins in the text.
    spans: Vec<(usize, Span)>,
    /// The outermost tokens, among which are the attributes and the visibility, and where each begins.
    outermost: Vec<(usize, TokenTree)>,
}

impl Inline {
    /// There is none for an input that is too long.
    pub fn new(input: TokenStream) -> Option<Inline> {
        let mut inline = Inline { text: String::new(), spans: Vec::new(), outermost: Vec::new() };
        for tree in input {
            inline.outermost.push((inline.text.len(), tree.clone()));
            inline.append(tree);
        }
        (inline.text.len() <= SOURCE_BYTES).then_some(inline)
    }

    fn append(&mut self, tree: TokenTree) {
        // An explicit stack, because only the parser limits nesting.
        let mut open = vec![(TokenStream::from(tree).into_iter(), "", Span::call_site())];
        while let Some((tokens, closer, span)) = open.last_mut() {
            let start = self.text.len();
            match tokens.next() {
                Some(TokenTree::Group(group)) => {
                    let (opener, closer) = brackets(&group, open.len() > 1);
                    self.spans.push((start, group.span_open()));
                    self.text.push_str(opener);
                    open.push((group.stream().into_iter(), closer, group.span_close()));
                }
                Some(TokenTree::Punct(mark)) => {
                    self.spans.push((start, mark.span()));
                    self.text.push(mark.as_char());
                    if let Spacing::Alone = mark.spacing() {
                        self.text.push(' ');
                    }
                }
                Some(word) => {
                    self.spans.push((start, word.span()));
                    let _ = write!(self.text, "{word} ");
                }
                None => {
                    if !closer.is_empty() {
                        self.spans.push((start, *span));
                    }
                    self.text.push_str(closer);
                    open.pop();
                }
            }
        }
    }

    /// The first and the last token of a place.
    pub fn spans(&self, place: Place) -> (Span, Span) {
        let at = |offset: u32| {
            let before = &self.spans[..self.spans.partition_point(|token| token.0 <= offset as usize)];
            before.last().map_or_else(Span::call_site, |token| token.1)
        };
        (at(place.start), at(place.end.saturating_sub(1)))
    }

    /// The user's own tokens at a place in the header.
    pub fn tokens(&self, place: Place) -> TokenStream {
        let inside = self.outermost.iter().filter(|(start, _)| place.range().contains(start));
        inside.map(|(_, tree)| tree.clone()).collect()
    }
}

fn brackets(group: &Group, is_inner: bool) -> (&'static str, &'static str) {
    match group.delimiter() {
        Delimiter::Brace => ("{", "}"),
        Delimiter::Bracket => ("[", "]"),
        Delimiter::None if !is_inner || !is_operation(group) => ("", ""),
        Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
    }
}

/// Whether a fragment that another macro passed in, such as `1 + 2`, needs parentheses to keep its precedence.
fn is_operation(fragment: &Group) -> bool {
    let marks = fragment.stream().into_iter().filter_map(|tree| match tree {
        TokenTree::Punct(mark) => Some(mark.as_char()),
        _ => None,
    });
    let marks: String = marks.collect();
    !matches!(&*marks, "" | "=") && !marks.contains("..")
}
