//! A live atom. A large link reads each piece many times, so a piece holds little itself.

use std::borrow::Cow;

use segue_model::Diagnostic;
use segue_model::object::{Atom, AtomKind, Definition, FunctionEntry, Symbol};
use segue_model::text::demangle;

use crate::prepared::Prepared;
use crate::program::Reference;
use crate::{Input, builtin};

pub(crate) struct Piece<'a> {
    pub(crate) kind: PieceKind,
    pub(crate) alignment: u32,
    pub(crate) size: u32,
    /// Pieces with the same bytes have the same.
    pub(crate) fingerprint: u32,
    /// Any number of files may define it, as they do a template instance.
    pub(crate) is_shared: bool,
    /// Its section's name says where it belongs.
    pub(crate) is_annotated: bool,
    /// An index into [`crate::program::Program::segments`], unless the strategy is to place it.
    pub(crate) segment: Option<usize>,
    pub(crate) source: Source<'a>,
}

pub(crate) enum Source<'a> {
    Atom { input: &'a Input, prepared: &'a Prepared, atom: u32 },
    Linker(Box<Made<'a>>),
}

/// A piece that is no object's atom: a common variable, or a list of constructors.
pub(crate) struct Made<'a> {
    pub(crate) label: Option<&'a str>,
    pub(crate) section: &'a str,
    pub(crate) file: &'a str,
    pub(crate) bytes: Vec<u8>,
}

impl Default for Made<'_> {
    fn default() -> Self {
        Self { label: None, section: "", file: builtin::NAME, bytes: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PieceKind {
    Code,
    /// It may hold pointers, and so have references.
    Constant,
    Data,
    Zero,
}

impl From<AtomKind> for PieceKind {
    fn from(kind: AtomKind) -> Self {
        match kind {
            AtomKind::Code => Self::Code,
            AtomKind::Data => Self::Data,
            AtomKind::Zero => Self::Zero,
            _ => Self::Constant,
        }
    }
}

impl<'a> Piece<'a> {
    pub(crate) fn made(kind: PieceKind, alignment: u32, size: u32, made: Made<'a>) -> Self {
        Self {
            kind,
            alignment,
            size,
            fingerprint: 0,
            is_shared: false,
            is_annotated: false,
            segment: None,
            source: Source::Linker(Box::new(made)),
        }
    }

    fn atom(&self) -> Result<&'a Atom, &Made<'a>> {
        match self.source {
            Source::Atom { input, atom, .. } => Ok(&input.object.atoms[atom as usize]),
            Source::Linker(ref made) => Err(made),
        }
    }

    /// Empty for [`PieceKind::Zero`].
    pub(crate) fn bytes(&self) -> &[u8] {
        self.atom().map_or_else(|made| &made.bytes, |atom| &atom.bytes)
    }

    pub(crate) fn section(&self) -> &'a str {
        self.atom().map_or_else(|made| made.section, |atom| &atom.section)
    }

    /// Its entries of `.pdata`, if its compiler wrote any.
    pub(crate) fn functions(&self) -> &'a [FunctionEntry] {
        self.atom().map_or(&[], |atom| &atom.functions)
    }

    pub(crate) fn file(&self) -> &'a str {
        match &self.source {
            Source::Atom { input, .. } => &input.name,
            Source::Linker(made) => made.file,
        }
    }

    pub(crate) fn unit(&self) -> &'a str {
        match self.source {
            Source::Atom { input, .. } => &input.unit,
            Source::Linker(_) => "",
        }
    }

    /// The symbols in it, in order of offset, with one name for each offset.
    pub(crate) fn labels(
        &self,
    ) -> impl DoubleEndedIterator<Item = (u32, &'a str)> + Clone + use<'a> {
        let (symbols, chosen, own): (&[Symbol], &[u32], _) = match self.source {
            Source::Atom { input, prepared, atom } => {
                (&input.object.symbols, &prepared.labels[atom as usize], None)
            }
            Source::Linker(ref made) => (&[], &[], made.label),
        };
        let label = |&index: &u32| match &symbols[index as usize] {
            Symbol { name, definition: Definition::InAtom { offset, .. }, .. } => {
                (*offset, &**name)
            }
            _ => unreachable!("a label is in an atom"),
        };
        chosen.iter().map(label).chain(own.map(|name| (0, name)))
    }

    /// The name of its first label.
    pub(crate) fn symbol(&self) -> Option<&'a str> {
        self.labels().next().map(|it| it.1)
    }

    /// The offsets of the labels that are Thumb functions, in order.
    pub(crate) fn thumb_labels(&self) -> &'a [u32] {
        match self.source {
            Source::Atom { prepared: Prepared { thumb_labels: Some(all), .. }, atom, .. } => {
                &all[atom as usize]
            }
            _ => &[],
        }
    }

    /// Demangled, for messages.
    pub(crate) fn name(&self) -> Cow<'a, str> {
        match (self.symbol(), self.section()) {
            (Some(name), _) => demangle(name),
            (None, "") => Cow::Borrowed("(literal)"),
            (None, section) => Cow::Borrowed(section),
        }
    }

    /// The error for a reference that the platform cannot express.
    pub(crate) fn bad_reference(&self, reference: &Reference, cause: &str) -> Diagnostic {
        let (name, offset, file) = (self.name(), reference.offset, self.file());
        Diagnostic::error(format!("`{name}` + {offset:#x} in {file}: {cause}"))
    }
}
