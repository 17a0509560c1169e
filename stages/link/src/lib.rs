//! The linker: objects become a module, in which every live function and variable has a place.
//!
//! Each phase reads only the ones before it:
//!
//! 1. `prepared` makes tables of each new object, and `select` takes the needed library members.
//! 2. `resolve` gives each global name one definition.
//! 3. `mark` finds what is alive, and `pieces` makes it a [`program::Program`].
//! 4. `segment_rules`, `gc` and `interrupts` give functions to named segments.
//! 5. `fold` makes one function of those that are the same.
//! 6. `tuned` finds the functions that a layout file names.
//! 7. The platform's module lays that out, with `layout` and `placement`, and relocates it.
//!
//! Internal to segue: nothing here is a stable API.

mod builtin;
mod call_graph;
mod code_costs;
mod code_graph;
mod conventions;
mod estimates;
mod exports;
mod fold;
mod followers;
mod gc;
mod interrupts;
mod layout;
mod limits;
mod m68k_alignment;
mod m68k_modes;
mod mac68k;
mod mark;
mod marks;
mod names;
mod nodes;
mod os2;
mod palm;
mod pascal;
mod piece;
mod pieces;
mod placement;
mod prepared;
mod program;
mod refusals;
mod resolve;
mod rough_order;
mod segment_rules;
mod select;
mod struct_results;
mod symbol_patterns;
#[cfg(test)]
mod tests;
mod tuned;
mod undefined;
mod why;
mod wince;

use std::sync::{Arc, Mutex};

use segue_model::code_graph::CodeGraph;
use segue_model::map::Map;
use segue_model::module::Module;
use segue_model::object::Object;
use segue_model::options::LinkOptions;
use segue_model::{Diagnostic, Outcome, Platform};

pub use crate::exports::{exported_names, exported_variables, number_exports};
use crate::select::Selection;
pub use crate::select::outline;
pub use crate::why::{Answer, why};

/// Does both, and at once if there are so many pieces that it pays to wake another thread.
fn both<A: Send, B: Send>(
    pieces: usize,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if pieces < 4096 { (a(), b()) } else { rayon::join(a, b) }
}

fn entry_symbol(options: &LinkOptions) -> &'static str {
    if options.shape.is_dll { "__segue_dll_start" } else { "_start" }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// For messages and the map: a source's path, or `library.a(member.o)`.
    pub name: String,
    /// The recipe's unit that it belongs to, for segment rules.
    pub unit: String,
    pub object: Arc<Object>,
    /// Taken only if it defines something that is needed and no earlier input does.
    pub lazy: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linked {
    pub module: Module,
    pub map: Map,
}

/// Keeps its work on each object for as long as the caller keeps that object. What it gives never
/// depends on what it has linked before.
#[derive(Default)]
pub struct Linker {
    shelf: prepared::Shelf,
    memory: Memory,
}

/// Work on the whole of the last link, which the next checks before it uses any.
#[derive(Default)]
struct Memory {
    marks: Mutex<Option<marks::Marks>>,
    rough_graphs: rough_order::Kept,
}

impl Linker {
    /// Does that work ahead of the link.
    pub fn prepare(&self, object: &Arc<Object>) {
        self.shelf.prepare(object);
    }

    /// The names that the inputs need and that nothing defines, sorted.
    pub fn missing_symbols(&mut self, inputs: &[Input], options: &LinkOptions) -> Vec<String> {
        self.with_selection(inputs, options, |it| it.missing.iter().map(|&it| it.into()).collect())
    }

    pub fn link(&mut self, inputs: &[Input], options: &LinkOptions) -> Outcome<Linked> {
        let mut diagnostics = Vec::new();
        let linked =
            self.with_selection(inputs, options, |it| run_phases(it, options, &mut diagnostics));
        Outcome::new(linked, diagnostics)
    }

    /// Does the work that a later link of much the same inputs can take over, and little else.
    pub fn rehearse(&mut self, inputs: &[Input], options: &LinkOptions) {
        self.with_selection(inputs, options, |selection| {
            let program = live_program(selection, options, &mut Vec::new());
            if let Some(mut program) = program.filter(estimates::is_rough) {
                lay_out_as_tuned(&mut program, &selection.taken, options, &mut Vec::new());
            }
        });
    }

    fn with_selection<T>(
        &mut self,
        inputs: &[Input],
        options: &LinkOptions,
        act: impl FnOnce(&Selection) -> T,
    ) -> T {
        self.shelf.tidy();
        let builtin = builtin::input(options);
        let inputs: Vec<&Input> = inputs.iter().chain([&builtin]).collect();
        act(&select::select(&inputs, &mut self.shelf, &self.memory, options))
    }
}

pub fn link(inputs: &[Input], options: &LinkOptions) -> Outcome<Linked> {
    Linker::default().link(inputs, options)
}

/// The code that [`link`] would lay out.
pub fn code_graph(inputs: &[Input], options: &LinkOptions) -> Outcome<CodeGraph> {
    let mut diagnostics = Vec::new();
    let graph = Linker::default().with_selection(inputs, options, |selection| {
        let program = live_program(selection, options, &mut diagnostics)?;
        Some(code_graph::describe(&program, options))
    });
    Outcome::new(graph, diagnostics)
}

fn has_failed(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

fn live_program<'a>(
    selection: &Selection<'a>,
    options: &'a LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<program::Program<'a>> {
    let symbols = resolve::resolve(selection, options, diagnostics);
    let (mut program, _) = unfolded_program(selection, &symbols, options, diagnostics)?;
    if options.folds {
        fold::fold(&mut program, options.platform);
    }
    Some(program)
}

fn unfolded_program<'a>(
    selection: &Selection<'a>,
    symbols: &resolve::Symbols<'a>,
    options: &'a LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(program::Program<'a>, mark::Trail<'a>)> {
    let taken = &selection.taken;
    diagnostics.extend(gc::mixed_models(selection));
    diagnostics.extend(gc::exported_collector(options));
    let (mut program, trail) = mark::mark(selection, symbols, options, diagnostics)?;
    diagnostics.extend(conventions::errors(taken, symbols, &program, &trail, options));
    if has_failed(diagnostics) {
        return None;
    }
    segment_rules::assign(&mut program, &options.segmentation, diagnostics);
    if !has_failed(diagnostics) {
        if options.platform == Platform::Mac68k {
            gc::keep_resident(&mut program);
        }
        interrupts::keep_resident(&mut program, &options.segmentation, diagnostics);
    }
    if has_failed(diagnostics) {
        return None;
    }
    if matches!(options.platform, Platform::Mac68k | Platform::Palm) {
        diagnostics.extend(m68k_alignment::warning(&program));
    }
    if options.platform == Platform::Wince {
        diagnostics.extend(struct_results::warnings(taken, options));
        diagnostics.extend(wince::hazards::warnings(&program, taken, options));
    }
    Some((program, trail))
}

fn run_phases(
    selection: &Selection,
    options: &LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Linked> {
    let disagreements = pascal::check(&selection.taken);
    if !disagreements.is_empty() {
        diagnostics.extend(disagreements);
        return None;
    }
    let mut program = live_program(selection, options, diagnostics)?;
    lay_out_as_tuned(&mut program, &selection.taken, options, diagnostics)
}

fn lay_out_as_tuned(
    program: &mut program::Program,
    taken: &[&Input],
    options: &LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Linked> {
    program.wishes = tuned::Wishes::new(program, &options.layout);
    let Some(wishes) = &program.wishes else {
        return lay_out(program, taken, options, diagnostics);
    };
    let mut said = Vec::new();
    if let Some(mut linked) = lay_out(program, taken, options, &mut said) {
        diagnostics.append(&mut said);
        diagnostics.extend(tuned::review(program, wishes, options.platform, &mut linked));
        return Some(linked);
    }
    // Scattered code can need more jump-table entries or stubs than there is room for.
    program.wishes = None;
    let linked = lay_out(program, taken, options, diagnostics)?;
    let causes = said.into_iter().filter(Diagnostic::is_error).map(|it| it.message);
    diagnostics.push(tuned::warning("the layout file is ignored: it breaks a limit").notes(causes));
    Some(linked)
}

fn lay_out(
    program: &program::Program,
    taken: &[&Input],
    options: &LinkOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Linked> {
    let link = || match options.platform {
        Platform::Mac68k => Some(mac68k::link(program, options, diagnostics)),
        Platform::Palm => Some(palm::link(program, options)),
        Platform::Os2 => Some(os2::link(program, options, diagnostics)),
        Platform::Wince => {
            let rules = wince::sections::Rules::read(taken, options, diagnostics);
            (!has_failed(diagnostics)).then(|| wince::link(program, options, &rules, diagnostics))
        }
    };
    let (linked, costs) = both(program.pieces.len(), link, || code_costs::lines(program));
    let mut linked = linked?.map_err(|error| diagnostics.push(error)).ok()?;
    linked.map.summary.extend(costs);
    Some(linked)
}
