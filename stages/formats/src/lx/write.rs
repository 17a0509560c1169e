//! Writes an LX file.

use std::collections::BTreeMap;

use super::entries::write_entries;
use super::fixup::write_records;
use super::*;
use crate::bytes::LittleWriter;
use crate::{Error, Result, refuse};

const LONGEST_NAME: usize = 127;

/// A file in the making.
struct Output<'a> {
    out: LittleWriter,
    header: u32,
    imported_names: ImportedNames<'a>,
}

/// The table that fixups and forwarders refer to by offset.
struct ImportedNames<'a> {
    table: LittleWriter,
    offsets: BTreeMap<&'a [u8], u32>,
}

impl<'a> ImportedNames<'a> {
    fn place(&mut self, name: &'a [u8]) -> Result<u32> {
        let offset = *self.offsets.entry(name).or_insert(self.table.position());
        if offset == self.table.position() {
            put_name(&mut self.table, name)?;
        }
        Ok(offset)
    }
}

/// Writes the pages as they are, and as close as the page shift lets them be.
pub fn write(executable: &Executable) -> Result<Vec<u8>> {
    check_names(executable)?;
    write_placed(executable, |_, position| position)
}

/// IBM's limit. The format itself, and the linkers of gcc's ports, allow 255 bytes.
pub(super) fn check_names(executable: &Executable) -> Result<()> {
    let named = executable.resident_names.iter().chain(&executable.nonresident_names);
    let fixups = executable.pages.iter().flat_map(|page| &page.fixups);
    let imported = fixups.filter_map(|it| match it.target {
        Target::Import { entry: Entry::Name(name), .. } => Some(name),
        _ => None,
    });
    let mut names = (named.map(|it| it.text).chain(imported))
        .chain([executable.name, executable.description])
        .chain(executable.imported_modules.iter().copied());
    names.find(|it| it.len() > LONGEST_NAME).map_or(Ok(()), |name| Err(misfit(name)))
}

/// `place` takes a page's index and the first position that it could have, and gives its position.
pub(super) fn write_placed(
    executable: &Executable,
    place: impl Fn(usize, usize) -> usize,
) -> Result<Vec<u8>> {
    let out = stub(executable.stub)?;
    // The table starts with an empty name.
    let imported_names =
        ImportedNames { table: LittleWriter { bytes: vec![0] }, offsets: BTreeMap::new() };
    let mut file = Output { header: out.position(), out, imported_names };
    file.header(executable);
    let page_table = file.loader_section(executable)?;
    file.fixup_section(executable)?;

    file.out.align(1 << executable.page_shift);
    file.set(field::PAGE_DATA, file.out.position());
    if executable.pages.iter().any(|it| matches!(it.kind, PageKind::Exepack1 | PageKind::Exepack2))
    {
        file.set(field::ITERATED_PAGES, file.out.position());
    }
    file.page_data(executable, page_table, place);

    file.nonresident_parts(executable)?;
    Ok(file.out.bytes)
}

fn stub(program: &[u8]) -> Result<LittleWriter> {
    let mut out = LittleWriter { bytes: program.to_vec() };
    if !program.is_empty() {
        if !program.starts_with(b"MZ") || program.len() < HEADER_POINTER + 4 {
            refuse!("the stub is not a DOS program with room to say where the LX header is");
        }
        out.patch_u32(HEADER_POINTER as u32, out.position());
    }
    Ok(out)
}

impl<'a> Output<'a> {
    fn set(&mut self, field: usize, value: u32) {
        self.out.patch_u32(self.header + field as u32, value);
    }

    /// Notes in the header that a table starts here.
    fn begin(&mut self, field: usize) -> &mut LittleWriter {
        self.set(field, self.out.position() - self.header);
        &mut self.out
    }

    fn header(&mut self, executable: &Executable) {
        self.out.put(SIGNATURE).u16(executable.cpu).u16(executable.os).zeros(field::RESERVED - 12);
        self.out.put(executable.reserved).bytes.resize(self.header as usize + HEADER_SIZE, 0);
        for (field, count) in field::PAGE_COUNTS.into_iter().zip(executable.page_counts) {
            self.set(field, count);
        }
        for (field, value) in [
            (field::VERSION, executable.version),
            (field::FLAGS, executable.flags),
            (field::PAGE_COUNT, executable.pages.len() as u32),
            (field::ENTRY_OBJECT, executable.entry.object),
            (field::ENTRY_OFFSET, executable.entry.offset),
            (field::STACK_OBJECT, executable.stack.object),
            (field::STACK_OFFSET, executable.stack.offset),
            (field::PAGE_SIZE, PAGE_SIZE),
            (field::PAGE_SHIFT, executable.page_shift),
            (field::OBJECT_COUNT, executable.objects.len() as u32),
            (field::IMPORTED_MODULE_COUNT, executable.imported_modules.len() as u32),
            (field::RESOURCE_COUNT, executable.resources.len() as u32),
            (field::DIRECTIVE_COUNT, executable.directives.len() as u32),
            (field::AUTOMATIC_DATA, executable.automatic_data),
            (field::HEAP_SIZE, executable.heap_size),
            (field::STACK_SIZE, executable.stack_size),
        ] {
            self.set(field, value);
        }
    }

    /// Also fills in the offsets of the page table, which is at `table`.
    fn page_data(
        &mut self,
        executable: &Executable,
        table: u32,
        place: impl Fn(usize, usize) -> usize,
    ) {
        let (start, shift) = (self.out.position(), executable.page_shift);
        self.out.bytes.reserve(executable.pages.iter().map(|it| it.stored.len() + 512).sum());
        for (index, page) in executable.pages.iter().enumerate() {
            if !page.stored.is_empty() {
                let position = place(index, self.out.bytes.len().next_multiple_of(1 << shift));
                self.out.bytes.resize(position, 0);
                self.out.patch_u32(table + 8 * index as u32, (position as u32 - start) >> shift);
                self.out.put(page.stored);
            }
        }
    }

    /// Returns the position of the page table.
    fn loader_section(&mut self, executable: &Executable<'a>) -> Result<u32> {
        let start = self.begin(field::OBJECTS).position();
        // An object without pages names the next page, as IBM's linker has it.
        let mut next_page = 0;
        for Object { base, size, flags, pages } in &executable.objects {
            let first = if pages.is_empty() { next_page } else { pages.start };
            next_page = first + pages.len();
            self.out.u32(*size).u32(*base).u32(*flags);
            self.out.u32(first as u32 + 1).u32(pages.len() as u32).u32(0);
        }
        let page_table = self.begin(field::PAGES).position();
        for page in &executable.pages {
            self.out.u32(0).u16(page.stored.len() as u16).u16(page.kind as u16);
        }
        self.begin(field::RESOURCES);
        for Resource { kind, id, size, location } in &executable.resources {
            self.out.u16(*kind).u16(*id).u32(*size);
            self.out.u16(location.object as u16).u32(location.offset);
        }
        put_names(self.begin(field::RESIDENT_NAMES), executable.name, &executable.resident_names)?;
        self.begin(field::ENTRIES);
        write_entries(&mut self.out, &executable.entries, |name| self.imported_names.place(name))?;
        if !executable.directives.is_empty() {
            self.begin(field::DIRECTIVES);
        }
        for Directive { number, data } in &executable.directives {
            self.out.u16(*number).u16(data.len() as u16).u32(0);
        }
        self.directive_data(executable, true);
        self.set(field::LOADER_SECTION_SIZE, self.out.position() - start);
        Ok(page_table)
    }

    fn directive_data(&mut self, executable: &Executable, resident: bool) {
        let table = self.header as usize + field::DIRECTIVES;
        let table = u32::from_le_bytes(std::array::from_fn(|it| self.out.bytes[table + it]));
        let origin = if resident { self.header } else { 0 };
        for (directive, index) in executable.directives.iter().zip(0..) {
            if Directive::is_resident(directive.number) == resident {
                let offset_field = self.header + table + 8 * index + 4;
                self.out.patch_u32(offset_field, self.out.position() - origin);
                self.out.put(directive.data);
            }
        }
    }

    fn nonresident_parts(&mut self, executable: &Executable) -> Result<()> {
        if !executable.description.is_empty() || !executable.nonresident_names.is_empty() {
            let start = self.out.position();
            put_names(&mut self.out, executable.description, &executable.nonresident_names)?;
            self.set(field::NONRESIDENT_NAMES, start);
            self.set(field::NONRESIDENT_NAMES_SIZE, self.out.position() - start);
        }
        self.directive_data(executable, false);
        if !executable.debug.is_empty() {
            self.set(field::DEBUG, self.out.position());
            self.set(field::DEBUG_SIZE, executable.debug.len() as u32);
        }
        self.out.put(executable.debug).put(executable.trailer);
        Ok(())
    }

    fn fixup_section(&mut self, executable: &Executable<'a>) -> Result<()> {
        let mut records = LittleWriter::default();
        let start = self.begin(field::FIXUP_INDEX).position();
        self.out.u32(0);
        for page in &executable.pages {
            write_records(&mut records, &page.fixups, |name| self.imported_names.place(name))?;
            self.out.u32(records.position());
        }
        self.begin(field::FIXUP_RECORDS).put(&records.bytes);
        self.begin(field::IMPORTED_MODULES);
        for module in &executable.imported_modules {
            put_name(&mut self.out, module)?;
        }
        self.begin(field::IMPORTED_NAMES);
        self.out.put(&self.imported_names.table.bytes);
        self.set(field::FIXUP_SECTION_SIZE, self.out.position() - start);
        Ok(())
    }
}

/// `title` is the module's name or description.
fn put_names(out: &mut LittleWriter, title: &[u8], names: &[Name]) -> Result<()> {
    if !title.is_empty() {
        put_name(out, title)?.u16(0);
    }
    for name in names {
        put_name(out, name.text)?.u16(name.ordinal);
    }
    out.u8(0);
    Ok(())
}

fn put_name<'a>(out: &'a mut LittleWriter, name: &[u8]) -> Result<&'a mut LittleWriter> {
    match u8::try_from(name.len()) {
        Ok(length @ 1..) => Ok(out.u8(length).put(name)),
        _ => Err(misfit(name)),
    }
}

fn misfit(name: &[u8]) -> Error {
    let name = String::from_utf8_lossy(name);
    Error(format!(
        "the name `{name}` does not fit an LX file, which allows 1 to {LONGEST_NAME} bytes"
    ))
}
