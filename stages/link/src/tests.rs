//! A linker that has linked before gives what a new one would.

use segue_model::Machine;
use segue_model::object::{
    Atom, AtomKind, Binding, Definition, Import, ImportEntry, Relocation, RelocationKind, Symbol,
    Usage,
};

use super::*;

const FILES: u32 = 110;
const FUNCTIONS: u32 = 100;

/// Each function calls the next, and one that `stride` chooses. The first is `growth` bytes longer.
fn file(number: u32, stride: u32, growth: usize) -> Input {
    let name = |it: u32| match it % (FILES * FUNCTIONS) {
        0 => "_start".into(),
        it => format!("f{it}").into(),
    };
    let mut object = Object::new(Machine::I386);
    for atom in 0..FUNCTIONS {
        let own = number * FUNCTIONS + atom;
        let size = 40 + own as usize % 90 + if atom == 0 { growth } else { 0 };
        let mut code = Atom::new(".text", AtomKind::Code, 1, vec![0x90; size]);
        code.bytes[..4].copy_from_slice(&own.to_le_bytes());
        let definition = Definition::InAtom { atom, offset: 0, thumb: false };
        object.symbols.push(Symbol { name: name(own), binding: Binding::Global, definition });
        for (offset, callee) in [(8, own + 1), (16, own * stride)] {
            let (kind, symbol) = (RelocationKind::I386Relative32, object.symbols.len() as u32);
            code.relocations.push(Relocation {
                offset,
                kind,
                usage: Usage::Call,
                symbol,
                addend: 0,
            });
            let (binding, definition) = (Binding::Global, Definition::Undefined);
            object.symbols.push(Symbol { name: name(callee), binding, definition });
        }
        object.atoms.push(code);
    }
    Input { name: format!("{number}.c"), unit: "app".into(), object: object.into(), lazy: false }
}

#[test]
fn graphs_are_kept_until_a_call_changes_and_no_link_shows_it() {
    let options = LinkOptions::new(Platform::Os2, "app");
    let mut inputs: Vec<_> = (0..FILES).map(|it| file(it, 7, 0)).collect();
    let mut linker = Linker::default();
    linker.rehearse(&inputs, &options);
    let mut last = link(&inputs, &options).value.unwrap();
    for (stride, growth, is_kept) in
        [(7, 3000, true), (11, 3000, false), (11, 5, true), (7, 5, false)]
    {
        let before = linker.memory.rough_graphs.first();
        inputs[50] = file(50, stride, growth);
        let linked = linker.link(&inputs, &options).value.unwrap();
        assert!(linked != last && linked == link(&inputs, &options).value.unwrap());
        assert_eq!(Arc::ptr_eq(&before, &linker.memory.rough_graphs.first()), is_kept);
        last = linked;
    }
}

/// Literals, a common variable, an import, a weak name that is missing, and a constructor.
fn odds_and_ends() -> Object {
    let mut object = Object::new(Machine::I386);
    let entry = ImportEntry::Ordinal(1);
    object.imports.push(Import { symbol: "os".into(), module: "OTHER".into(), entry });
    let at = |atom| Definition::InAtom { atom, offset: 0, thumb: false };
    let symbols = [
        ("_start", Binding::Global, at(0)),
        ("spare", Binding::Global, at(1)),
        ("", Binding::Local, at(2)),
        ("", Binding::Local, at(3)),
        ("common", Binding::Global, Definition::Common { size: 8, alignment: 4 }),
        ("os", Binding::Global, Definition::Import { index: 0 }),
        ("missing", Binding::Weak, Definition::Undefined),
        ("__init_array_end", Binding::Global, Definition::Undefined),
    ];
    let symbol = |(name, binding, definition): (&str, _, _)| Symbol {
        name: name.into(),
        binding,
        definition,
    };
    object.symbols.extend(symbols.map(symbol));
    let (code, list) = (AtomKind::Code, AtomKind::Constructors { priority: 1 });
    let atoms: [(_, &[u32]); 5] = [
        (code, &[2, 3, 4, 5, 6, 7]),
        (code, &[0]),
        (AtomKind::Literal, &[]),
        (AtomKind::Literal, &[]),
        (list, &[0]),
    ];
    for (kind, symbols) in atoms {
        let mut atom = Atom::new("", kind, 1, vec![1; 4 * symbols.len().max(1)]);
        let (kind, usage) = (RelocationKind::Absolute32, Usage::Address);
        let uses = (0..).step_by(4).zip(symbols);
        let uses =
            uses.map(|(offset, &symbol)| Relocation { offset, kind, usage, symbol, addend: 0 });
        atom.relocations.extend(uses);
        object.atoms.push(atom);
    }
    object
}

#[test]
fn marks_are_kept_only_through_edits_that_cannot_change_them() {
    fn grow(atom: &mut Atom) {
        atom.bytes.splice(..0, [2; 4]);
        atom.relocations.iter_mut().for_each(|it| it.offset += 4);
        atom.size += 4;
    }
    type Edit = fn(&mut Object);
    let edits: [(Edit, bool); 8] = [
        (|it| grow(&mut it.atoms[0]), true),
        (|it| it.atoms[0].relocations.iter_mut().for_each(|it| it.addend = 2), true),
        (|it| it.atoms[0].relocations[4].symbol = 1, false),
        (|it| it.atoms[1].retained = true, false),
        (|it| it.atoms[3].bytes[0] = 7, false),
        (|it| grow(&mut it.atoms[4]), false),
        (|it| it.imports[0].entry = ImportEntry::Ordinal(2), false),
        (|it| it.symbols[4].definition = Definition::Common { size: 99, alignment: 4 }, false),
    ];
    let options = LinkOptions::new(Platform::Os2, "app");
    let inputs = |object: Object| {
        [Input { name: "a.c".into(), unit: "app".into(), object: object.into(), lazy: false }]
    };
    for (number, (edit, is_kept)) in edits.into_iter().enumerate() {
        let (mut linker, mut object) = (Linker::default(), odds_and_ends());
        let before = linker.link(&inputs(object.clone()), &options);
        let before = before.value.unwrap_or_else(|| panic!("{:?}", before.diagnostics));
        edit(&mut object);
        let (edited, builtin) = (inputs(object), builtin::input(&options));
        let marks = linker.memory.marks.get_mut().unwrap().as_ref().unwrap();
        assert_eq!(marks.changes(&[&edited[0], &builtin], &options).is_some(), is_kept, "{number}");
        let after = linker.link(&edited, &options).value.unwrap();
        assert_eq!(after, link(&edited, &options).value.unwrap(), "{number}");
        assert_ne!(after, before, "{number}");
    }
}

#[test]
fn an_outline_changes_with_the_names_and_not_with_the_code() {
    let outline = |stride, growth| outline(&file(1, stride, growth).object);
    assert_eq!(outline(7, 0), outline(7, 9));
    assert_ne!(outline(7, 0), outline(11, 0));
}
