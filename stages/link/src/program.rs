//! The live part of a link, with every reference resolved. Platforms lay this out.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use segue_layout::Lists;
use segue_model::Machine;
use segue_model::linkage::Export;
use segue_model::object::{Import, RelocationKind, Usage};

pub(crate) use crate::piece::{Piece, PieceKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PieceId(pub(crate) u32);

impl PieceId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Program<'a> {
    /// In link order.
    pub(crate) pieces: Vec<Piece<'a>>,
    /// By piece, in order of offset.
    pub(crate) references: Arc<Lists<Reference>>,
    /// The symbols of the functions that a piece stands in for.
    pub(crate) folded: BTreeMap<PieceId, Vec<&'a str>>,
    /// Those that are referred to.
    pub(crate) imports: Vec<Import>,
    pub(crate) exports: Vec<Exported<'a>>,
    /// Exports that stand for one of `imports`, by index.
    pub(crate) forwarders: Vec<(segue_model::linkage::Export, u32)>,
    /// The piece of code that begins with the entry point.
    pub(crate) entry: PieceId,
    /// Those that rules and annotations name, from [`MAIN_SEGMENT`] on.
    pub(crate) segments: Vec<NamedSegment>,
    /// What the layout file asks of the strategy.
    pub(crate) wishes: Option<crate::tuned::Wishes>,
    pub(crate) machine: Machine,
    /// Estimated when a strategy first asks, by which time the pieces no longer change.
    pub(crate) weights: OnceLock<segue_layout::estimate::Weights>,
    pub(crate) rough_graphs: crate::rough_order::Graphs<'a>,
}

pub(crate) struct Exported<'a> {
    pub(crate) export: &'a Export,
    pub(crate) id: PieceId,
    pub(crate) offset: i32,
    pub(crate) thumb: bool,
}

pub(crate) const MAIN_SEGMENT: usize = 0;

#[derive(Clone)]
pub(crate) struct NamedSegment {
    pub(crate) name: String,
    pub(crate) resident: bool,
}

/// A field at `offset`, wholly within its piece's bytes, that is to hold `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub(crate) offset: u32,
    pub(crate) kind: RelocationKind,
    pub(crate) usage: Usage,
    pub(crate) target: Target,
}

/// Addends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Target {
    /// `offset` may lie outside the piece, as in `&array[-1]`. It lacks the Thumb bit.
    Piece { id: PieceId, offset: i32, thumb: bool },
    /// An index into [`Program::imports`].
    Import { index: u32, addend: i32 },
    /// An undefined weak symbol is 0.
    Absolute(u32),
}

impl Target {
    pub(crate) fn piece(self) -> Option<PieceId> {
        match self {
            Self::Piece { id, .. } => Some(id),
            _ => None,
        }
    }
}

impl<'a> Program<'a> {
    pub(crate) fn ids(&self) -> impl Iterator<Item = PieceId> + use<> {
        (0..self.pieces.len() as u32).map(PieceId)
    }

    pub(crate) fn references(&self, id: PieceId) -> &[Reference] {
        &self.references[id.index()]
    }

    pub(crate) fn folded(&self, id: PieceId) -> &[&'a str] {
        self.folded.get(&id).map_or(&[], Vec::as_slice)
    }

    /// In link order.
    pub(crate) fn of_kind(&self, kind: PieceKind) -> Vec<PieceId> {
        self.ids().filter(|&id| self[id].kind == kind).collect()
    }
}

impl<'a> Index<PieceId> for Program<'a> {
    type Output = Piece<'a>;

    fn index(&self, id: PieceId) -> &Piece<'a> {
        &self.pieces[id.index()]
    }
}
