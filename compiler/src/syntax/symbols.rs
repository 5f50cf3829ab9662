//! Spellings as small numbers, so that evaluation never hashes or compares text.

use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(pub usize);

#[derive(Clone, Default)]
pub(crate) struct Symbols {
    spellings: Vec<Rc<str>>,
    numbers: FxHashMap<Rc<str>, Symbol>,
}

impl Symbols {
    pub fn intern(&mut self, spelling: &str) -> Symbol {
        self.find(spelling).unwrap_or_else(|| {
            let (symbol, spelling) = (Symbol(self.spellings.len()), Rc::<str>::from(spelling));
            self.spellings.push(spelling.clone());
            self.numbers.insert(spelling, symbol);
            symbol
        })
    }

    pub fn find(&self, spelling: &str) -> Option<Symbol> {
        self.numbers.get(spelling).copied()
    }

    pub fn spelling(&self, symbol: Symbol) -> &str {
        &self.spellings[symbol.0]
    }

    pub fn count(&self) -> usize {
        self.spellings.len()
    }
}
