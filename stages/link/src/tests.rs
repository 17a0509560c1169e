//! A linker that has linked before gives what a new one would.

use segue_model::Machine;
use segue_model::object::{
    Atom, AtomKind, Binding, Definition, Relocation, RelocationKind, Symbol, Usage,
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
    let mut last = linker.link(&inputs, &options).value.unwrap();
    for (stride, growth, is_kept) in
        [(7, 3000, true), (11, 3000, false), (11, 5, true), (7, 5, false)]
    {
        let before = linker.rough_graphs.first();
        inputs[50] = file(50, stride, growth);
        let linked = linker.link(&inputs, &options).value.unwrap();
        assert!(linked != last && linked == link(&inputs, &options).value.unwrap());
        assert_eq!(Arc::ptr_eq(&before, &linker.rough_graphs.first()), is_kept);
        last = linked;
    }
}

#[test]
fn an_outline_changes_with_the_names_and_not_with_the_code() {
    let outline = |stride, growth| outline(&file(1, stride, growth).object);
    assert_eq!(outline(7, 0), outline(7, 9));
    assert_ne!(outline(7, 0), outline(11, 0));
}
