//! Obeys a layout file. It may be old, or edited by hand, so it is only ever a wish: rules and
//! limits come first, and the static graph places whatever it does not name.

mod arrange;
mod staleness;

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use segue_model::Diagnostic;
use segue_model::layout_file::{self, Group, SymbolKey};
use segue_model::text::demangle;

pub(crate) use self::arrange::{fill, order};
pub(crate) use self::staleness::review;
use crate::program::{PieceId, Program};

/// Later groups join the last of these, since a file can hold only so many resources.
const MOST_GROUPS: usize = 1000;

/// Where the file names a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    group: usize,
    /// Counted over all groups.
    position: usize,
}

/// A layout file, matched with a program.
pub(crate) struct Wishes {
    /// For each piece.
    slots: Vec<Option<Slot>>,
    listed: usize,
    /// How many of the listed symbols the program lacks.
    missing: usize,
}

impl Wishes {
    /// `None` if there are no groups. Where a piece is named twice, the first line counts.
    pub(crate) fn new(program: &Program, groups: &[Group]) -> Option<Self> {
        groups.first()?;
        let index = Index::new(program);
        let mut wishes = Self { slots: vec![None; program.pieces.len()], listed: 0, missing: 0 };
        for (group, symbols) in groups.iter().map(|it| &it.symbols).enumerate() {
            for key in symbols {
                let slot = Slot { group: group.min(MOST_GROUPS - 1), position: wishes.listed };
                wishes.listed += 1;
                match index.find(key) {
                    Some(id) => _ = wishes.slots[id.index()].get_or_insert(slot),
                    None => wishes.missing += 1,
                }
            }
        }
        Some(wishes)
    }

    /// The position of the group that lists a piece.
    pub(crate) fn group_of(&self, id: PieceId) -> Option<usize> {
        self.slots[id.index()].map(|it| it.group)
    }

    fn of(&self, pieces: &[PieceId]) -> Option<Slot> {
        pieces.iter().filter_map(|id| self.slots[id.index()]).min()
    }
}

/// Pieces by their symbols, mangled and not, and then by their files.
struct Index<'a>(FxHashMap<Cow<'a, str>, FxHashMap<&'a str, PieceId>>);

impl<'a> Index<'a> {
    fn new(program: &Program<'a>) -> Self {
        let mut names = FxHashMap::<_, FxHashMap<_, _>>::default();
        for (id, piece) in program.ids().zip(&program.pieces) {
            // The map names a piece that has no symbol by its section.
            let section = piece.symbol().is_none().then_some(piece.section());
            for symbol in piece.labels().map(|it| it.1).chain(section) {
                for name in [Cow::Borrowed(symbol), demangle(symbol)] {
                    names.entry(name).or_default().entry(piece.file()).or_insert(id);
                }
            }
        }
        Self(names)
    }

    /// A function that has moved to another file is still found, if no other has its name.
    fn find(&self, key: &SymbolKey) -> Option<PieceId> {
        let files = self.0.get(key.name.as_str())?;
        let only = || files.values().next().filter(|_| files.len() == 1);
        files.get(key.file.as_str()).or_else(only).copied()
    }
}

pub(crate) fn warning(message: &str) -> Diagnostic {
    Diagnostic::warning(message).setting(layout_file::SETTING).help("run `segue tune` again")
}
