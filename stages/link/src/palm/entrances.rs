//! Where code may be entered just after a load from a slot. There the load and the next
//! instruction cannot be rewritten as a pair.
//!
//! Nothing says where instructions begin, so every word that looks like a branch counts as one.

use std::collections::HashSet;

use crate::program::{PieceId, PieceKind, Program, Target};

/// `jmp d8(pc,Dn)`, which a switch's table follows.
const JUMP_BY_TABLE: u16 = 0x4EFB;

pub(super) struct Entrances(HashSet<(PieceId, i32)>);

impl Entrances {
    pub(super) fn find(program: &Program) -> Self {
        let mut found = HashSet::new();
        let mut add = |id: PieceId, offset: i32| {
            let field = offset.wrapping_sub(2) as u32;
            if program.references(id).binary_search_by_key(&field, |it| it.offset).is_ok() {
                found.insert((id, offset));
            }
        };
        for id in program.ids() {
            for reference in program.references(id) {
                if let Target::Piece { id, offset, .. } = reference.target {
                    add(id, offset);
                }
            }
            if program[id].kind == PieceKind::Code {
                each_branch_target(program[id].bytes(), |offset| add(id, offset));
            }
        }
        Self(found)
    }

    pub(super) fn contains(&self, id: PieceId, offset: u32) -> bool {
        self.0.contains(&(id, offset as i32))
    }
}

fn each_branch_target(code: &[u8], mut visit: impl FnMut(i32)) {
    let (mut previous, mut table) = (0, None);
    for (at, bytes) in (0..).step_by(2).zip(code.chunks_exact(2)) {
        let word = u16::from_be_bytes([bytes[0], bytes[1]]);
        let distance = i32::from(word as i16);
        if word & 0xF000 == 0x6000 {
            visit(at + 2 + i32::from(word as i8));
        }
        if takes_distance(previous) {
            visit(at + distance);
        }
        if let Some(start) = table {
            visit(start + distance);
        }
        if previous == JUMP_BY_TABLE {
            table = Some(at + 2);
        }
        previous = word;
    }
}

/// Whether it is a `Bcc.w` or a `DBcc`, or has an operand at `d16(pc)`.
fn takes_distance(opcode: u16) -> bool {
    opcode & 0xF0FF == 0x6000 || opcode & 0xF0F8 == 0x50C8 || opcode & 0x3F == 0x3A
}
