//! Where a module is, and the fields that change if the loader puts it elsewhere.

use segue_formats::pe;
use segue_model::Diagnostic;
use segue_model::device::ArmCpu;
use segue_model::module::{FixupTarget, Place};
use segue_model::options::LinkOptions;

use super::Linker;
use crate::program::{Program, Target};

/// `ldr ip, [pc]; ldr pc, [ip]`.
const ARMV4_THUNK: &[u32] = &[0xE59F_C000, 0xE59C_F000];
/// `ldr ip, [pc, #4]; ldr ip, [ip]; bx ip`.
const INTERWORKING_THUNK: &[u32] = &[0xE59F_C004, 0xE59C_C000, 0xE12F_FF1C];

pub(super) fn base(options: &LinkOptions) -> u32 {
    options.shape.base.unwrap_or(if options.shape.is_dll { pe::DLL_BASE } else { pe::EXE_BASE })
}

/// Its last word is for the address of the import's slot.
pub(super) fn thunk(cpu: ArmCpu) -> Vec<u8> {
    let code = if cpu == ArmCpu::Armv4 { ARMV4_THUNK } else { INTERWORKING_THUNK };
    code.iter().chain(&[0]).flat_map(|it| it.to_le_bytes()).collect()
}

pub(super) fn check_cpu(program: &Program, cpu: ArmCpu) -> Result<(), Diagnostic> {
    match program.pieces.iter().find(|it| !it.thumb_labels().is_empty()) {
        Some(piece) if cpu == ArmCpu::Armv4 => Err(Diagnostic::error(format!(
            "`{}` in {} is Thumb code, which `cpu \"armv4\"` cannot run",
            piece.name(),
            piece.file()
        ))
        .help("compile it as ARM code, or use `preset \"windows-mobile-5\"` or a later one")),
        _ => Ok(()),
    }
}

impl Linker<'_> {
    /// Writes the address of a place, with a base relocation.
    pub(super) fn write_address(&mut self, site: Place, target: Place) {
        self.placement.write(site, &self.placement.address_of(target).to_le_bytes());
        self.placement.add_fixup(site, false, FixupTarget::Place(target));
    }

    /// Gives a base relocation to a field that holds the address of `target`.
    pub(super) fn note_address(&mut self, site: Place, target: Target) {
        let place = match target {
            Target::Piece { id, offset, .. } => self.placement.place_of(id, offset),
            Target::Import { index, .. } => self.thunks[index as usize],
            Target::Absolute(_) => return,
        };
        self.placement.add_fixup(site, false, FixupTarget::Place(place));
    }
}
