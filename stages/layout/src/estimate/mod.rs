//! Guesses from the code alone how often each function calls each other one.
//!
//! Within a function, `flow` makes a call in a loop likelier, and one behind a condition or on the
//! way to an error less so. Between functions, those counts spread from callers to callees. A
//! product of guesses soon means little, so each is damped before it is passed on.

mod arm;
mod flow;
mod i386;
mod m68k;
mod sketch;
mod spread;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use self::flow::{Control, Flow, postorder};
pub use self::sketch::Sketch;
use self::spread::{ADDRESS, CountedUse, Use, weigh};
use crate::Lists;

/// A larger table says too little about any one of its functions.
const LARGEST_TABLE: usize = 256;
/// A function is found never to return only after its callees are. Cycles need another round.
const ROUNDS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    M68k,
    I386,
    Arm,
    Thumb,
    Data,
}

/// A function or a variable.
pub struct Piece<'a> {
    pub contents: Contents,
    /// Before relocation.
    pub bytes: &'a [u8],
    /// In order of offset.
    pub sites: Vec<Site>,
}

/// A reference to a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub offset: u32,
    /// Any index beyond the pieces stands for another module's function.
    pub target: usize,
    /// Otherwise it takes the address.
    pub is_call: bool,
}

/// For each piece, the pieces that it uses and how much, roughly in order of offset. The same
/// piece may come more than once. Each weight is at least 1.
pub type Weights = Lists<(u32, u32)>;

pub fn weights(pieces: &[Piece]) -> Weights {
    let flows: Vec<Flow> = pieces.par_iter().map(flow_of).collect();
    let known = |site: &&Site| site.target < pieces.len();
    let sites: Lists<Site> =
        pieces.iter().map(|it| it.sites.iter().filter(known).copied()).collect();
    let targets = |piece: usize| sites[piece].iter().map(|it| it.target);
    let stops = never_returning(&flows, &postorder(pieces.len(), 0..pieces.len(), targets));
    let uses: Vec<Vec<CountedUse>> = pieces
        .par_iter()
        .zip(&flows)
        .map(|(piece, flow)| uses(pieces, piece, flow, &stops))
        .collect();
    let mut is_pointed_at = vec![false; pieces.len()];
    for (user, sites) in sites.iter().enumerate() {
        let addresses = sites.iter().filter(|it| !it.is_call && it.target != user);
        addresses.for_each(|it| is_pointed_at[it.target] = true);
    }
    weigh(&uses.into_iter().collect::<Lists<CountedUse>>(), &is_pointed_at)
}

fn flow_of(piece: &Piece) -> Flow {
    let steps = match piece.contents {
        Contents::M68k => m68k::steps(piece),
        Contents::I386 => i386::steps(piece),
        Contents::Arm => arm::steps(piece, false),
        Contents::Thumb => arm::steps(piece, true),
        Contents::Data => Vec::new(),
    };
    Flow::new(&steps, piece.bytes.len() as u32)
}

fn never_returning(flows: &[Flow], callees_first: &[usize]) -> Vec<bool> {
    let mut stops = vec![false; flows.len()];
    for callee in flows.iter().filter_map(|it| it.last_callee).filter(|&it| it < flows.len()) {
        stops[callee] = true;
    }
    for &piece in (0..ROUNDS).flat_map(|_| callees_first) {
        stops[piece] = stops[piece] || !flows[piece].can_return(&stops);
    }
    stops
}

fn uses(pieces: &[Piece], piece: &Piece, flow: &Flow, stops: &[bool]) -> Vec<CountedUse> {
    if piece.contents == Contents::Data || piece.sites.is_empty() {
        return Vec::new();
    }
    let frequencies = flow.frequencies(stops);
    let (mut uses, mut blind_calls) = (Vec::new(), 0.0);
    for (block, &times) in flow.blocks.iter().zip(&frequencies) {
        match block.control {
            Control::Call(Some(target)) | Control::Leave(Some(target)) => {
                uses.push(CountedUse::new(target, times, true));
            }
            Control::Call(None) | Control::Dispatch => blind_calls += times,
            _ => {}
        }
    }
    let mut called: Vec<usize> = uses.iter().map(Use::target).collect();
    called.sort_unstable();
    let mut tables = Vec::new();
    for &Site { offset, target, is_call } in &piece.sites {
        if called.binary_search(&target).is_err() {
            let times = frequencies[flow.blocks.partition_point(|it| it.start <= offset) - 1];
            uses.push(CountedUse::new(
                target,
                if is_call { times } else { times * ADDRESS },
                is_call,
            ));
            tables.extend(
                pieces.get(target).filter(|it| it.contents == Contents::Data).map(|_| target),
            );
        }
    }
    // A call through a pointer is likely to reach the functions in the tables that it names.
    tables.sort_unstable();
    tables.dedup();
    for rows in tables.into_iter().map(|it| &pieces[it].sites).filter(|_| blind_calls > 0.0) {
        let times = blind_calls / rows.len() as f32;
        let rows = rows.iter().take_while(|_| rows.len() <= LARGEST_TABLE).map(|it| it.target);
        let functions =
            rows.filter(|&it| pieces.get(it).is_some_and(|it| it.contents != Contents::Data));
        uses.extend(functions.map(|target| CountedUse::new(target, times, false)));
    }
    uses.retain(|it| it.target() < pieces.len());
    uses
}
