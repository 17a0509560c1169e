//! A Windows CE module: `.text`, `.rdata`, `.data`, any named sections and `.pdata`.
//!
//! An imported function is reached through a thunk in a section of code, which jumps through a
//! slot of the import address table at the start of `.data`. The thunk is also its address.

mod addresses;
mod branches;
mod filling;
mod functions;
pub(crate) mod hazards;
pub(crate) mod sections;

use segue_formats::pe;
use segue_model::Diagnostic;
use segue_model::device::ArmCpu;
use segue_model::module::Place;
use segue_model::object::RelocationKind;
use segue_model::options::LinkOptions;
use segue_model::text::grouped;

use crate::Linked;
use crate::limits::{too_many_bytes, usage};
use crate::placement::{Placement, most_bytes};
use crate::program::{PieceId, Program, Reference, Target};
use branches::Veneers;

struct Linker<'p> {
    program: &'p Program<'p>,
    cpu: ArmCpu,
    placement: Placement<'p>,
    veneers: Veneers,
    /// By import. One that is known as `__imp_NAME` has its slot here.
    thunks: Vec<Place>,
}

pub(crate) fn link(
    program: &Program,
    options: &LinkOptions,
    rules: &sections::Rules,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Linked, Diagnostic> {
    let everything: Vec<PieceId> = program.ids().collect();
    check_alignments(program)?;
    addresses::check_cpu(program, options.cpu)?;
    // Once before placing, so that no offset can overflow.
    address_space(program, most_bytes(program, &everything, 1), options)?;

    let placement = Placement::new(program);
    let mut linker = Linker {
        program,
        cpu: options.cpu,
        placement,
        veneers: Veneers::default(),
        thunks: Vec::new(),
    };
    let tables = tables(program, options);
    let mut sections = sections::plan(program, options, rules, &tables, diagnostics)?;
    let slots = linker.fill(&mut sections, options.section_alignment)?;
    let functions = linker.place_function_table();
    let used = address_space(program, linker.assign_addresses(options), options)?;

    let last_word = addresses::thunk(options.cpu).len() as u32 - 4;
    for (index, &slot) in slots.iter().enumerate() {
        let thunk = linker.thunks[index];
        match linker.is_slot(index) {
            true => linker.thunks[index] = slot,
            false => {
                linker.write_address(Place { offset: thunk.offset + last_word, ..thunk }, slot)
            }
        }
    }
    if let Some(functions) = functions {
        linker.write_function_table(functions);
    }
    linker.write_veneers()?;
    for id in everything {
        for reference in program.references(id) {
            linker.relocate(id, reference)?;
        }
    }
    let fullness = vec![
        usage("bytes of address space, less the heap", used, pe::PROCESS_SIZE),
        sections::fullness(&sections, &tables),
    ];
    let mut summary = vec![format!("veneers: {}", linker.veneers.count())];
    summary.extend(sections::report(program, options, &sections, diagnostics));
    Ok(linker.placement.finish(fullness, summary))
}

/// The sections that come after those of the objects, and count towards the limit.
fn tables(program: &Program, options: &LinkOptions) -> Vec<&'static str> {
    let tables = [
        (functions::NAME, true),
        (".idata", !program.imports.is_empty() || !program.exports.is_empty()),
        (".rsrc", options.sections.has_resources),
        (".reloc", options.shape.is_dll || options.shape.keeps_relocations),
    ];
    tables.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

fn check_alignments(program: &Program) -> Result<(), Diagnostic> {
    match program.pieces.iter().find(|it| it.alignment > pe::PAGE_SIZE) {
        None => Ok(()),
        Some(piece) => Err(Diagnostic::error(format!(
            "`{}` in {} is aligned to {} bytes, and the limit of a section is {}",
            piece.name(),
            piece.file(),
            grouped(piece.alignment),
            grouped(pe::PAGE_SIZE),
        ))
        .help("align it to a page at most")),
    }
}

/// What a process needs for sections of this many bytes and all that comes with them.
fn address_space(program: &Program, bytes: u64, options: &LinkOptions) -> Result<u32, Diagnostic> {
    let imports = pe::ImportTables::most_bytes(&program.imports);
    let image = u64::from(pe::EXE_BASE + pe::PAGE_SIZE) + bytes + imports;
    let stack = pe::stack_reserve(options.memory.stack);
    let used = image.next_multiple_of(pe::REGION_SIZE.into()) + stack;
    if used <= pe::PROCESS_SIZE.into() {
        return Ok(used as u32);
    }
    let (what, members) = ("the program and its stack", program.ids().collect::<Vec<_>>());
    let error = too_many_bytes(what, used, "a process", pe::PROCESS_SIZE, program, &members)
        .note(format!("{:>10}  the stack", grouped(stack)));
    Err(if stack > image {
        error.setting("memory").help("lower `memory stack=`")
    } else {
        error.help("make the largest of these smaller, or keep its contents in a file")
    })
}

impl Linker<'_> {
    fn is_slot(&self, import: usize) -> bool {
        self.program.imports[import].symbol.starts_with("__imp_")
    }

    fn place_thunk(&mut self, section: u32, import: usize) {
        if self.is_slot(import) {
            return;
        }
        let name = format!("{} (thunk)", self.program.imports[import].symbol);
        let thunk = addresses::thunk(self.cpu);
        self.thunks[import] = self.placement.add_bytes(section, &name, &thunk, 4);
    }

    /// Gives the bytes that the sections take, in whole pages.
    fn assign_addresses(&mut self, options: &LinkOptions) -> u64 {
        let mut offset = 0;
        for section in &mut self.placement.segments {
            section.address = addresses::base(options) + options.section_alignment + offset;
            offset += section.size.next_multiple_of(options.section_alignment);
        }
        offset.into()
    }

    /// Odd for Thumb code.
    fn address_of(&self, target: Target) -> u32 {
        match target {
            Target::Piece { id, offset, thumb } => {
                self.placement.address_of(self.placement.place_of(id, offset)) | u32::from(thumb)
            }
            Target::Import { index, .. } => self.placement.address_of(self.thunks[index as usize]),
            Target::Absolute(address) => address,
        }
    }

    fn relocate(&mut self, id: PieceId, reference: &Reference) -> Result<(), Diagnostic> {
        let piece = &self.program[id];
        if matches!(reference.target, Target::Import { addend, .. } if addend != 0) {
            return Err(piece
                .bad_reference(reference, "it points into an import")
                .help("import only functions, and use their plain addresses"));
        }
        let field = match reference.kind {
            RelocationKind::Absolute32 => self.address_of(reference.target),
            RelocationKind::ArmBranch24 | RelocationKind::ThumbCall22 => {
                self.branch(id, reference)?
            }
            _ => return Err(piece.bad_reference(reference, "this is no relocation of ARM's")),
        };
        let site = self.placement.place_of(id, reference.offset as i32);
        self.placement.write(site, &field.to_le_bytes());
        if reference.kind == RelocationKind::Absolute32 {
            self.note_address(site, reference.target);
        }
        Ok(())
    }
}
