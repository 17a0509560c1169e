use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const TIGHT: PageLayout =
    PageLayout { alignment: 4, sector_code: false, goal: Goal::Size, section_alignment: 4096 };

/// The size of the shortest EXEPACK:2 stream, by trying every token at every place.
fn shortest_by_brute_force(page: &PageBytes) -> usize {
    let used = used_size(page);
    let end = PAGE.min(used + 8);
    let mut reached = vec![usize::MAX / 2; end + 1];
    reached[0] = 0;
    for at in 0..end {
        let (mut near, mut far) = (0, 0);
        for distance in 2..=at {
            let mut length = 0;
            while length < 63
                && at + length < end
                && page[at + length] == page[at + length - distance]
            {
                length += 1;
            }
            if length > far {
                far = length;
                near = if distance < 512 { length } else { near };
            }
        }
        let mut tokens = Vec::new();
        tokens.extend((1..=63).map(|count| (at, count, 1 + count)));
        let run = page[at..].iter().take(255).take_while(|&&byte| byte == page[at]).count();
        tokens.extend((1..=run).map(|count| (at, count, 3)));
        for (size, most_literals, longest) in
            [(2, 3, near.min(10)), (2, 0, far.min(6)), (3, 15, far)]
        {
            let starts = at.saturating_sub(most_literals)..=at;
            let start = starts.min_by_key(|start| reached[*start] + at - start).unwrap();
            let literals = at - start;
            tokens.extend((3..=longest).map(|length| (start, literals + length, size + literals)));
        }
        for (start, covered, size) in tokens.into_iter().filter(|it| it.0 + it.1 <= end) {
            reached[start + covered] = reached[start + covered].min(reached[start] + size);
        }
    }
    reached[used..].iter().min().unwrap() + 2
}

/// Noise of few or many values, runs, and copies from near and far.
fn pages() -> impl Strategy<Value = PageBytes> {
    #[derive(Clone, Debug)]
    enum Part {
        Bytes(Vec<u8>),
        Copy { distance: usize, length: usize },
    }
    let copy = |(distance, length)| Part::Copy { distance, length };
    let part = prop_oneof![
        3 => vec(any::<u8>(), 1..20).prop_map(Part::Bytes),
        1 => vec(any::<u8>(), 55..140).prop_map(Part::Bytes),
        2 => vec(0..3u8, 1..40).prop_map(Part::Bytes),
        2 => (0..3u8, 2..9usize).prop_map(|(byte, count)| Part::Bytes(vec![byte; count])),
        1 => (1..5usize, 1..300usize).prop_map(copy),
        6 => (prop_oneof![1..64usize, 508..516usize, 1..PAGE], 2..13usize).prop_map(copy),
        1 => (1..PAGE, 13..140usize).prop_map(copy),
    ];
    prop_oneof![5 => vec(part.clone(), 0..50), 1 => vec(part, 150..200)].prop_map(|parts| {
        let mut bytes = Vec::new();
        for part in parts {
            match part {
                Part::Bytes(more) => bytes.extend(more),
                Part::Copy { distance, length } => {
                    let from = bytes.len().saturating_sub(distance);
                    for at in from..from + length {
                        bytes.push(bytes.get(at).copied().unwrap_or(7));
                    }
                }
            }
        }
        padded(&bytes)
    })
}

fn padded(bytes: &[u8]) -> PageBytes {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

fn noise(size: usize) -> Vec<u8> {
    let next = |it: &u64| Some(it.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(99), next).take(size).map(|it| (it >> 56) as u8 | 1).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(6), ..Default::default() })]

    #[test]
    fn a_page_expands_to_itself_and_no_stream_is_shorter(page in pages()) {
        let tokens = tokens::encode(&page);
        prop_assert_eq!(tokens.len(), shortest_by_brute_force(&page));
        prop_assert!(tokens.ends_with(&[0, 0]));
        prop_assert_eq!(expand(PageKind::Exepack2, &tokens), Ok(page));
        let found = matches::find(&page, PAGE).into_iter().flat_map(|it| [it.near, it.any]);
        prop_assert!(found.filter(|it| it.length >= 3).all(|it| it.distance > 1));
        if let Some(records) = records::encode(&page, LARGEST_PACKED_PAGE) {
            prop_assert_eq!(expand(PageKind::Exepack1, &records), Ok(page));
        }
    }

    #[test]
    fn expanding_rubbish_never_panics(stored in vec(any::<u8>(), 0..40)) {
        for kind in [PageKind::Exepack1, PageKind::Exepack2] {
            if let Err(error) = expand(kind, &stored) {
                prop_assert!(error.0.contains("page"), "{error}");
            }
        }
    }
}

fn stored(bytes: &[u8], compression: Compression, goal: Goal) -> (PageKind, usize) {
    let job = Job { bytes: Box::new(padded(bytes)), compression, goal };
    let Stored { kind, bytes } = job.run();
    assert_eq!(expand(kind, &bytes), Ok(*job.bytes));
    (kind, bytes.len())
}

#[test]
fn the_smallest_form_that_the_kernel_takes_is_kept() {
    let smallest = |bytes: &[u8]| stored(bytes, Compression::Exepack2, Goal::Size);
    assert_eq!(smallest(&[]), (PageKind::Zero, 0));
    assert_eq!(smallest(&noise(100)), (PageKind::Raw, 100));
    assert_eq!(smallest(&[9; 200]), (PageKind::Exepack2, 5));
    assert_eq!(smallest(&[9; PAGE]), (PageKind::Exepack1, 5));
    assert_eq!(smallest(&noise(2048).repeat(2)), (PageKind::Exepack1, 4 + 2048));
    // Two records of noise and one of zeros take 13 bytes besides the noise.
    assert_eq!(smallest(&[vec![0; 17], noise(4079)].concat()), (PageKind::Exepack1, 4092));
    assert_eq!(smallest(&[vec![0; 16], noise(4080)].concat()), (PageKind::Raw, PAGE));
}

#[test]
fn records_cover_the_whole_page() {
    let records = records::encode(&padded(&b"abc".repeat(100)), PAGE).unwrap();
    assert_eq!(records, [100, 0, 3, 0, b'a', b'b', b'c', 0xD4, 0x0E, 1, 0, 0]);
}

#[test]
fn for_fewest_sectors_a_page_is_packed_only_if_that_saves_one() {
    let kind = |run| {
        stored(&[vec![1; run], noise(PAGE - run)].concat(), Compression::Exepack2, Goal::Sectors).0
    };
    assert_eq!([kind(500), kind(600)], [PageKind::Raw, PageKind::Exepack1]);
}

/// The first half of the pages are code.
fn executable<'a>(pages: &[&'a [u8]]) -> Executable<'a> {
    let object = |base, flags, pages| Object { base, size: 0x10000, flags, pages };
    let half = pages.len() / 2;
    Executable {
        name: b"APP",
        objects: vec![object(0x10000, 0x2005, 0..half), object(0x20000, 0x2003, half..pages.len())],
        pages: (pages.iter().map(|stored| Page {
            kind: PageKind::Raw,
            stored,
            fixups: Vec::new(),
        }))
        .collect(),
        imported_modules: vec![b"DOSCALLS"],
        ..Default::default()
    }
}

fn pack(executable: &Executable, compression: Compression, layout: PageLayout) -> Vec<u8> {
    write_packed(executable, compression, layout, &mut PageCache::default()).unwrap()
}

#[test]
fn exepack1_leaves_code_alone() {
    let file = pack(&executable(&[&[1; 999], &[1; 999]]), Compression::Exepack1, TIGHT);
    let kinds: Vec<_> = read(&file).unwrap().pages.iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [PageKind::Raw, PageKind::Exepack1]);
}

#[test]
fn pages_start_where_the_layout_says() {
    let bytes = noise(601);
    let starts = |layout| {
        let file = pack(&executable(&[&bytes[..]; 8]), Compression::None, layout);
        let pages = read(&file).unwrap().pages;
        let starts = pages.iter().map(|it| file.element_offset(&it.stored[0]).unwrap());
        let starts: Vec<_> = starts.collect();
        let gaps: Vec<_> = starts.windows(2).map(|it| it[1] - it[0]).collect();
        (starts, gaps)
    };
    assert_eq!(starts(TIGHT).1, [604; 7]);
    assert_eq!(starts(PageLayout { alignment: 1, ..TIGHT }).1, [601; 7]);
    assert_eq!(starts(PageLayout::default()).1, [1024; 7]);
    let (positions, gaps) = starts(PageLayout { sector_code: true, ..TIGHT });
    assert_eq!((positions[0], gaps), (512, vec![1024, 1024, 1024, 604, 604, 604, 604]));
    let (positions, gaps) = starts(PageLayout { goal: Goal::Sectors, ..TIGHT });
    assert!(positions.iter().all(|it| it % SECTOR + 601 <= 2 * SECTOR) && gaps.contains(&604));
}

#[test]
fn only_fields_that_the_loader_always_overwrites_are_cleared() {
    let fixup = |offset, target| Fixup {
        offset,
        source: Source::Offset32,
        alias: false,
        chained: false,
        target,
        addend: 0,
    };
    let import = Target::Import { module: 1, entry: Entry::Ordinal(1) };
    let internal = Target::Internal(Location { object: 1, offset: 0 });
    let mut executable = executable(&[&[1; 11]]);
    executable.pages[0].fixups = vec![fixup(-3, import), fixup(2, internal), fixup(6, import)];
    for (flags, expected) in [
        (0, [0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1]),
        (module_flags::INTERNAL_FIXUPS_APPLIED, [0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1]),
    ] {
        executable.flags = flags;
        let file = pack(&executable, Compression::None, TIGHT);
        let page = &read(&file).unwrap().pages[0];
        assert_eq!(page.stored, expected);
        assert_eq!(page.fixups, [fixup(-3, import), fixup(6, import), fixup(2, internal)]);
    }
}

#[test]
fn only_changed_pages_are_packed_again() {
    let mut cache = PageCache::default();
    let mut misses = |pages: &[&[u8]], compression| {
        let file = write_packed(&executable(pages), compression, TIGHT, &mut cache).unwrap();
        assert_eq!(file, pack(&executable(pages), compression, TIGHT));
        cache.misses
    };
    assert_eq!(misses(&[&[1; 99], &[2; 99], &[3; 99]], Compression::Exepack2), 3);
    assert_eq!(misses(&[&[1; 99], &[4; 99], &[3; 99]], Compression::Exepack2), 1);
    assert_eq!(misses(&[&[1; 99], &[4; 99], &[3; 99]], Compression::Exepack1), 2);
    assert_eq!(misses(&[&[1; 99], &[4; 99], &[3; 99]], Compression::None), 0);
}
