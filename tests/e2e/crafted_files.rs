//! Small files that stand for gigabytes. Each is refused within the bounds of `confined`.

use segue_formats::bytes::{BigWriter, LittleWriter};
use segue_formats::{cab, lx, pe, prc};

use crate::omf_records::{DATA, Module};
use crate::project::{Project, Ran, confined, run};

const GROWTH: &str = "over 64 MiB more than 16 times the file's size";

fn segue(project: &Project, arguments: &[&str]) -> Ran {
    run(&mut confined(&project.command(arguments)))
}

#[track_caller]
fn inspect_refuses(bytes: &[u8], cause: &str) {
    let project = Project::empty();
    project.write("crafted", bytes);
    segue(&project, &["inspect", "crafted"]).exited(1).said(&["crafted", cause]);
}

fn program(main: &str, unit: &str) -> Project {
    Project::with_settings(&[("main.c", main)], unit, &[("os2", "")])
}

#[track_caller]
fn link_refuses(bytes: &[u8], cause: &str) {
    let project = program("int main(void) { return 0; }", "objects \"crafted.o\"");
    project.write("crafted.o", bytes);
    segue(&project, &["build"]).exited(1).said(&["crafted.o", cause]);
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|it| it.to_le_bytes()).collect()
}

/// Its sections are a table of names, a table of symbols that use the one name, and `more`.
fn elf(symbols: u32, more: &[u8]) -> Vec<u8> {
    const NAMES: u32 = 400_000;
    let (symbols_at, sections_at) = (52 + NAMES, 52 + NAMES + 16 * symbols);
    let mut out = LittleWriter::default();
    out.put(b"\x7FELF\x01\x01\x01").align(16).u16(1).u16(3).put(&words(&[1, 0, 0, sections_at, 0]));
    out.u16(52).u32(0).u16(40).u16(3 + (more.len() / 40) as u16).u16(1);
    out.u8(0).put(&vec![b'a'; NAMES as usize - 2]).u8(0);
    out.put(&words(&[1, 0, 0, 0x10]).repeat(symbols as usize)).zeros(40);
    out.put(&words(&[0, 3, 0, 0, 52, NAMES, 0, 0, 1, 0]));
    out.put(&words(&[0, 2, 0, 0, symbols_at, 16 * symbols, 1, 0, 4, 16])).put(more);
    out.bytes
}

#[test]
fn elf_symbols_and_sections_that_share_a_long_name() {
    link_refuses(&elf(20_000, &[]), "its names overlap");
    let section = words(&[1, 1, 2, 0, 0, 0, 0, 0, 1, 0]);
    link_refuses(&elf(1, &section.repeat(10_000)), "its names overlap");
}

fn member(name: &str, bytes: &[u8]) -> Vec<u8> {
    let header = format!("{name:48}{:<10}`\n", bytes.len());
    [header.as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
}

#[test]
fn members_that_share_a_long_name() {
    let names = member("//", format!("{}/\n", "a".repeat(400_000)).as_bytes());
    let members = member("/0", &Module::new("a").end()).repeat(10_000);
    link_refuses(&[b"!<arch>\n", &names[..], &members].concat(), "name has over 4096 bytes");
}

#[test]
fn members_that_each_stay_within_the_limit() {
    let object = Module::with_segments("a", 0, 60 << 20).record(0xA0, &[&[DATA, 0, 0, 1]]).end();
    link_refuses(&[b"!<arch>\n", &member("a/", &object).repeat(50)[..]].concat(), GROWTH);
}

#[test]
fn a_symbol_whose_name_doubles_at_each_step_stays_mangled() {
    let steps = ('0'..='9').chain('A'..='Y').map(|it| format!("S_IS{it}_S{it}_E"));
    let symbol = format!("_Z1f1AIiiE{}", String::from_iter(steps));
    let main = format!("volatile int n __asm__(\"{symbol}\"); int main(void) {{ return n; }}");
    let project = program(&main, "");
    segue(&project, &["build"]).succeeded();
    assert!(project.text("out/os2/app.map").contains(&symbol));
}

#[test]
fn a_function_of_millions_of_branches_is_linked_unread() {
    let main = ".globl main\nmain: call main\n.fill 12000000, 2, 0x74\n";
    let project = Project::with_settings(&[("main.s", main)], "", &[("os2", "compression none")]);
    segue(&project, &["build"]).succeeded();
    assert!(project.read("out/os2/app.exe").len() > 24_000_000);
}

#[test]
fn a_rom_that_is_all_gap() {
    inspect_refuses(&[b"B000FF\n", &words(&[0x8000_0000, 1 << 30, 0, 0, 0])[..]].concat(), GROWTH);
}

#[test]
fn rom_modules_that_share_their_sections() {
    const MODULES: u32 = 20_000;
    const HEADER: u32 = 0x1000;
    let mut out = LittleWriter::default();
    out.zeros(0x40).put(b"ECEC").u32(HEADER).u32(HEADER).align(0x100).u16(96).align(0x1000);
    out.put(&words(&[0, 0, 0, 1 << 20, MODULES])).zeros(64);
    out.put(&words(&[0, 0, 0, 0, 0, 0x100, 0x200, 0]).repeat(MODULES as usize));
    inspect_refuses(&out.bytes, "more than 100000 modules, sections and files");
}

fn installer(header: &[u8]) -> Vec<u8> {
    cab::write(&[("a.000".to_owned(), header)], (0, 0), false)
}

#[test]
fn shortcuts_that_share_a_long_name() {
    const LINKS: u16 = 50_000;
    let mut out = LittleWriter::default();
    out.put(b"MSCE").zeros(44).u16(0).u16(1).u16(1).u32(0).u16(LINKS);
    out.put(&words(&[0, 100, 104, 0, 0, 60_116])).zeros(16).u16(1).u16(0);
    out.u16(1).u16(1).zeros(6).u16(60_000).put(&vec![b'a'; 60_000]);
    out.put(&[1, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0].repeat(LINKS.into()));
    inspect_refuses(&installer(&out.bytes), GROWTH);
}

#[test]
fn an_installer_with_a_huge_header() {
    let mut bytes = cab::write(&[("a.000".to_owned(), &[0; 0x8000])], (0, 0), true);
    // The one block, 32,768 times.
    let block = bytes[usize::from(bytes[36])..].to_vec();
    bytes.extend(block.repeat(0x7FFF));
    bytes[40..42].copy_from_slice(&0x8000_u16.to_le_bytes());
    bytes[44..48].copy_from_slice(&words(&[1 << 30]));
    inspect_refuses(&bytes, "header has over 1 MiB");
}

#[test]
fn a_volume_whose_entries_repeat_a_long_path() {
    const LEAVES: u32 = 1500;
    let folder = |parent: u32, name: &[u8], id: u32| {
        let mut out = BigWriter::default();
        out.u8(6 + name.len() as u8).u8(0).u32(parent).u8(name.len() as u8).put(name).align(2);
        out.u8(1).zeros(5).u32(id);
        out.bytes
    };
    let mut out = BigWriter::default();
    out.zeros(1024).put(b"BD").zeros(16).u16(LEAVES as u16 + 2).u32(512).zeros(4).u16(3);
    out.zeros(100).u32(512).u16(0).u16(1).zeros(8);
    out.u32(512 * (LEAVES + 1)).u16(1).u16(LEAVES as u16 + 1).align(512).zeros(512);
    out.zeros(24).u32(1).align(512);
    for node in 1..=LEAVES {
        let records = match node {
            ..100 => vec![folder(node, &[0xAA; 240], node + 1)],
            _ => vec![folder(100, b"a", 0); 24],
        };
        let (count, size) = (records.len(), records[0].len());
        out.u32((node + 1) % (LEAVES + 1)).u32(0).u8(0xFF).u8(1).u16(count as u16).u16(0);
        out.put(&records.concat()).zeros(512 - 14 - count * size - 2 * (count + 1));
        (0..=count).rev().for_each(|it| _ = out.u16((14 + it * size) as u16));
    }
    inspect_refuses(&out.bytes, GROWTH);
}

#[test]
fn imports_that_share_a_long_name() {
    let mut table = LittleWriter::default();
    table.put(&words(&[0x1800, 0, 0, 0x1102, 0x1800])).align(0x100).u16(0).put(&[0xFF; 1024]);
    table.align(0x800).put(&words(&[0x1100]).repeat(65_000)).u32(0);
    let size = table.position();
    let mut out = LittleWriter::default();
    out.put(b"MZ").zeros(58).u32(64).put(b"PE\0\0").u16(pe::MACHINE_ARM).u16(1).zeros(12).u32(112);
    out.u16(0x10B).zeros(30).u32(0x1000).u32(0x200).zeros(16).u32(1 << 20).zeros(32);
    out.put(&words(&[2, 0, 0, 0x1000, 40, 0, 0, size, 0x1000, size, 0x200])).align(0x200);
    inspect_refuses(&out.put(&table.bytes).bytes, GROWTH);
}

#[test]
fn a_list_of_relocation_chains_that_no_device_could_load() {
    let resource = |kind: &[u8; 4], id, bytes| prc::Resource { kind: *kind, id, bytes };
    let chains = resource(b"rloc", 0, vec![0xFF; 2]);
    let (mut database, _) = prc::Database::read_header(&[b'a'; 78]).unwrap();
    (database.name, database.kind) = (b"a".into(), *b"appl");
    database.resources = vec![resource(b"code", 1, vec![0; 4]), chains];
    let bytes = [database.write().unwrap(), vec![0xFF; 8 << 20]].concat();
    inspect_refuses(&bytes, "rloc 0 has over 64 KiB");
}

#[test]
fn a_module_of_empty_pages_is_not_repacked() {
    let page = lx::Page { kind: lx::PageKind::Zero, stored: &[], fixups: Vec::new() };
    let module = lx::Executable { name: b"A", pages: vec![page; 1 << 18], ..Default::default() };
    let project = Project::empty();
    project.write("crafted", lx::write(&module).unwrap());
    segue(&project, &["repack", "crafted", "-o", "new"]).exited(1).said(&["crafted", GROWTH]);
}
