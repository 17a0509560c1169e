//! Every fuzz target takes its seeds, and survives a fixed series of changes to them.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use segue_fuzz::TARGETS;

use crate::project::{confined, run};
use crate::seeds;

const TEST: &str = "mutations::no_change_to_a_seed_panics_hangs_or_exhausts_memory";
/// Set for the confined process, to the folder of seeds.
const SEEDS: &str = "SEGUE_SEEDS";
/// For each target, shared among its seeds.
const CHANGES: usize = 600;

#[test]
fn no_change_to_a_seed_panics_hangs_or_exhausts_memory() {
    if let Some(seeds) = env::var_os(SEEDS) {
        return change_seeds(seeds.as_ref());
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", TEST, "--nocapture"]).env(SEEDS, seeds::write());
    let ran = run(&mut confined(&again)).succeeded();
    assert!(TARGETS.iter().all(|it| ran.stdout.contains(it.0)), "{ran:?}");
}

fn change_seeds(folder: &Path) {
    // An abort says nothing of its cause.
    let latest = folder.with_file_name("latest-mutation");
    println!("the input of a failure is in {}", latest.display());
    let mut refused = Vec::new();
    for (name, parser) in TARGETS {
        println!("{name}");
        let files = walkdir::WalkDir::new(folder.join(name)).min_depth(1).sort_by_file_name();
        let files = Vec::from_iter(files.into_iter().map(|it| it.unwrap().into_path()));
        let mut random = Rng::with_seed(1);
        for file in &files {
            let seed = fs::read(file).unwrap();
            refused.extend((!parser(&seed)).then(|| file.clone()));
            for _ in 0..CHANGES / files.len() {
                let mut bytes = seed.clone();
                (0..random.u8(1..=3)).for_each(|_| change(&mut bytes, &mut random));
                fs::write(&latest, &bytes).unwrap();
                parser(&bytes);
            }
        }
    }
    assert!(refused.is_empty(), "these seeds are refused: {refused:?}");
}

fn change(bytes: &mut Vec<u8>, random: &mut Rng) {
    const EXTREMES: [u32; 6] = [0, 1, 0x7FFF, 0x4000_0000, 0x7FFF_FFFF, u32::MAX];
    // Tables lie among long runs of zeros, so a place is near a byte that is not one.
    let mut place = || {
        let tries = (0..20).filter_map(|_| random.choice(0..bytes.len()));
        let at = tries.into_iter().find(|&it| bytes[it] != 0).unwrap_or(0);
        (at + random.usize(..8)).saturating_sub(4).min(bytes.len())
    };
    let (at, other) = (place(), place());
    let span = |start: usize, length: usize| start..bytes.len().min(start + length);
    let extreme = EXTREMES[random.usize(..EXTREMES.len())];
    let (old, new) = match random.u8(..10) {
        0 => (at..bytes.len(), Vec::new()),
        1 => (span(at, random.usize(1..20)), Vec::new()),
        2 => (at..at, bytes[span(other, random.usize(1..20))].to_vec()),
        3 => (span(at, 4), bytes[span(other, 4)].to_vec()),
        4 => (span(at, 4), extreme.to_le_bytes().into()),
        5 => (span(at, 4), extreme.to_be_bytes().into()),
        6 | 7 => (span(at, 1), vec![random.u8(..)]),
        _ => (span(at, 1), vec![bytes.get(at).unwrap_or(&0) ^ 1 << random.u8(..8)]),
    };
    bytes.splice(old, new);
}
