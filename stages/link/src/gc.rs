//! What a link owes to `segue/gc.h`: one model, a resident collector, and room for its heap.

use std::collections::BTreeSet;

use segue_model::Diagnostic;
use segue_model::gc::{self, BLOCK_OVERHEAD, Model, SPARE};
use segue_model::options::LinkOptions;
use segue_model::text::grouped;

use crate::Input;
use crate::limits::MOST_ERRORS;
use crate::program::{MAIN_SEGMENT, PieceId, PieceKind, Program};
use crate::resolve::Symbols;
use crate::select::Selection;

/// The collector calls these only to take its heap, or to report a mistake and stop.
const RARE_CALLEES: [&str; 3] = ["malloc", "fflush", "fputs"];

/// Each object whose model is not that of the last, which is the collector if there is one.
pub(crate) fn mixed_models(selection: &Selection) -> Vec<Diagnostic> {
    let mut marked: Vec<(&Input, &str)> = Vec::new();
    for (&input, prepared) in selection.taken.iter().zip(&selection.prepared) {
        let marks = prepared.gc_marks.iter().map(|&it| &input.object.symbols[it as usize]);
        marked.extend(marks.map(|it| (input, &*it.name)));
    }
    let Some(&(_, usual)) = marked.last() else { return Vec::new() };
    let (example, _) = marked.iter().find(|it| it.1 == usual).expect("the last has it");
    let error = |&(stray, mark): &(&Input, &str)| {
        let (stray, example) = (&stray.name, &example.name);
        let (own, usual) = (spelling(mark), spelling(usual));
        Diagnostic::error(format!(
            "mixed GC models: {stray} was compiled under `{own}`, and {example} under `{usual}`"
        ))
        .setting("gc")
        .help("compile both under the target's `gc` node, or change the node to match")
    };
    marked.iter().filter(|it| it.1 != usual).take(MOST_ERRORS).map(error).collect()
}

fn spelling(mark: &str) -> String {
    Model::from_mark(mark).map_or_else(|| mark.to_owned(), |it| it.to_string())
}

fn is_collectors(name: &str) -> bool {
    name.starts_with("gc_") && name.ends_with('_')
        || ["gc_collect", "gc_statistics", "gc_new_array", "gc_new_bytes"].contains(&name)
        || ["gc_add_roots", "gc_remove_roots"].contains(&name)
}

/// A client would take such an export for its own collector's, and read one heap as the other.
pub(crate) fn exported_collector(options: &LinkOptions) -> impl Iterator<Item = Diagnostic> {
    let exports = options.shape.exports.iter().filter(|_| options.gc_heap > 0);
    exports.filter(|it| is_collectors(&it.symbol)).map(|it| {
        Diagnostic::error(format!("`{}` is the collector's, and cannot be exported", it.symbol))
            .setting(&it.setting())
            .help("each module has a heap of its own: export a function that works on this one")
    })
}

/// For a ready-made object that needs the collector, in a target that has no `gc` node.
pub(crate) fn cure_for_undefined(name: &str, symbols: &Symbols) -> Option<String> {
    let marks = symbols.defined().filter(|it| is_collectors(name) && gc::is_mark(it));
    Some(format!("it is the collector's: add `{}` to the target", spelling(marks.min()?)))
}

/// The runtime's `gc_collect`, if the program can collect.
fn collector(program: &Program) -> Option<PieceId> {
    program.ids().find(|&id| {
        program[id].unit().is_empty() && program[id].labels().any(|it| it.1 == "gc_collect")
    })
}

/// The collector's functions and all that a collection calls.
pub(crate) fn collector_code(program: &Program) -> BTreeSet<PieceId> {
    let Some(file) = collector(program).map(|id| program[id].file()) else {
        return BTreeSet::new();
    };
    let mut pending = program.of_kind(PieceKind::Code);
    pending.retain(|&id| program[id].file() == file);
    let mut found = BTreeSet::new();
    while let Some(id) = pending.pop() {
        let piece = &program[id];
        let is_rare = piece.labels().any(|it| RARE_CALLEES.contains(&it.1));
        if piece.kind == PieceKind::Code && !is_rare && found.insert(id) {
            pending.extend(program.references(id).iter().filter_map(|it| it.target.piece()));
        }
    }
    found
}

/// A collection comes when memory is short, so on the Mac it must not need a segment loaded.
pub(crate) fn keep_resident(program: &mut Program) {
    for id in collector_code(program) {
        let resident = program[id].segment.filter(|&it| program.segments[it].resident);
        program.pieces[id.index()].segment = resident.or(Some(MAIN_SEGMENT));
    }
}

/// On Palm OS the globals and the stack, which take `taken` bytes, share the collector's memory.
pub(crate) fn check_dynamic_heap(
    program: &Program,
    taken: u32,
    options: &LinkOptions,
) -> Result<(), Diagnostic> {
    let (heap, all) = (options.gc_heap, options.memory.heap);
    let room = all.saturating_sub(taken + BLOCK_OVERHEAD);
    if heap <= room || collector(program).is_none() {
        return Ok(());
    }
    let [heap_text, taken_text, all_text] = [heap, taken, all].map(grouped);
    let needed = (heap + taken + BLOCK_OVERHEAD + SPARE).div_ceil(1024);
    let help = gc::cures(room, &format!("`memory heap=\"{needed}KiB\"`"));
    Err(Diagnostic::error(format!("a collected heap of {heap_text} bytes does not fit the device"))
        .note(format!("globals and stack take {taken_text} of the dynamic heap's {all_text} bytes"))
        .setting("gc")
        .help(help))
}
