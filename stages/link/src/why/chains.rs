//! The shortest chain of references from a root to each live piece.

use std::collections::VecDeque;

use segue_model::why::{Mention, Root};

use super::mention;
use crate::program::{PieceId, Program};

#[derive(Clone, Copy)]
enum Link {
    Root(Root),
    User(PieceId),
}

pub(super) struct Chains<'p> {
    program: &'p Program<'p>,
    links: Vec<Option<Link>>,
}

impl<'p> Chains<'p> {
    pub(super) fn new(
        program: &'p Program<'p>,
        roots: impl Iterator<Item = (PieceId, Root)>,
    ) -> Self {
        let mut links = vec![None; program.pieces.len()];
        let mut pending = VecDeque::new();
        for (id, root) in roots {
            links[id.index()].get_or_insert(Link::Root(root));
            pending.push_back(id);
        }
        while let Some(user) = pending.pop_front() {
            for id in program.references(user).iter().filter_map(|it| it.target.piece()) {
                if links[id.index()].is_none() {
                    links[id.index()] = Some(Link::User(user));
                    pending.push_back(id);
                }
            }
        }
        Self { program, links }
    }

    pub(super) fn to(&self, mut id: PieceId) -> (Root, Vec<Mention>) {
        let mut chain = Vec::new();
        loop {
            chain.push(mention(&self.program[id]));
            match self.links[id.index()].expect("marking began at these roots") {
                Link::User(user) => id = user,
                Link::Root(root) => return (root, chain.into_iter().rev().collect()),
            }
        }
    }
}
