//! The trap dispatcher.
//!
//! An OS trap word is `1010 0ffa nnnn nnnn`: two flags, whether A0 is a result, and a number.
//! Its arguments are in registers. A Toolbox word is `1010 1pnn nnnn nnnn`, where `p` makes the
//! trap return to an address that it pops. Its arguments are on the stack, Pascal fashion.

use super::{Mac, Stop, file_manager, memory_manager, resource_manager, segment_loader, time};

/// Gets the trap word, for its flags.
pub(super) type Handler = fn(&mut Mac, u16) -> Result<(), Stop>;
pub(super) type Table = &'static [(u16, Handler)];

const MANAGERS: [Table; 17] = [
    super::event_manager::TRAPS,
    super::menu_manager::TRAPS,
    super::quickdraw::TRAPS,
    super::quickdraw_text::TRAPS,
    super::quickdraw_drawing::TRAPS,
    super::quickdraw_regions::RECT_TRAPS,
    super::quickdraw_regions::TRAPS,
    super::toolbox::TRAPS,
    super::window_manager::TRAPS,
    super::patches::TRAPS,
    super::caches::TRAPS,
    file_manager::TRAPS,
    memory_manager::TRAPS,
    resource_manager::TRAPS,
    segment_loader::TRAPS,
    super::strings::TRAPS,
    time::TRAPS,
];

pub(super) const TOOLBOX: u16 = 0x0800;
pub(super) const AUTO_POP: u16 = 0x0400;
pub(super) const RETURNS_A0: u16 = 0x0100;
pub(super) const OS_SLOTS: usize = 0x100;
pub(super) const TOOLBOX_SLOTS: usize = 0x400;

pub(super) struct Traps {
    handlers: Vec<Option<Handler>>,
}

impl Traps {
    pub(super) fn new() -> Self {
        let mut handlers = vec![None; OS_SLOTS + TOOLBOX_SLOTS];
        for &(word, handler) in MANAGERS.into_iter().flatten() {
            handlers[slot(word)] = Some(handler);
        }
        Self { handlers }
    }

    pub(super) fn serves(&self, word: u16) -> bool {
        self.handlers[slot(word)].is_some()
    }
}

pub(super) fn slot(word: u16) -> usize {
    match word & TOOLBOX {
        0 => usize::from(word) % OS_SLOTS,
        _ => OS_SLOTS + usize::from(word) % TOOLBOX_SLOTS,
    }
}

/// Such as "NewWindow (trap 0xA913)".
pub(super) fn describe(word: u16) -> String {
    let fields = include_str!("trap_names.txt").split_whitespace();
    let names = fields.filter_map(|field| {
        let (word, name) = field.split_once('=')?;
        Some((u16::from_str_radix(word, 16).ok()?, name))
    });
    match names.filter(|it| slot(it.0) == slot(word)).min_by_key(|it| it.0 ^ word) {
        Some((_, name)) => format!("{name} (trap {word:#06X})"),
        None => format!("trap {word:#06X}"),
    }
}

impl Mac<'_> {
    pub(super) fn dispatch(&mut self, word: u16) -> Result<(), Stop> {
        let Some(word) = self.enter_patch(word)? else { return Ok(()) };
        let Some(handler) = self.traps.handlers[slot(word)] else {
            return Err(self.unmodelled(&describe(word)));
        };
        self.update_clock();
        if word & TOOLBOX == 0 {
            // The dispatcher saves every register but the results, and tests D0.
            let a0 = self.machine.a(0);
            handler(self, word)?;
            if word & RETURNS_A0 == 0 {
                self.machine.set_a(0, a0);
            }
            self.machine.test_word(self.machine.d(0) as i16);
            return Ok(());
        }
        self.admit(word & !AUTO_POP)?;
        if word & AUTO_POP != 0 {
            let return_address = self.machine.pop_u32()?;
            self.machine.set_pc(return_address);
        }
        handler(self, word)?;
        // LoadSeg interrupts a call, whose arguments may be in any register.
        if word & !AUTO_POP != segment_loader::LOAD_SEG {
            self.machine.clobber(0..3, 0..2);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trap_is_named_whatever_its_flags() {
        assert_eq!(describe(0xA913), "NewWindow (trap 0xA913)");
        assert_eq!(describe(0xA31E), "NewPtr (trap 0xA31E)");
        assert_eq!(describe(0xA600), "PBHOpen (trap 0xA600)");
        assert_eq!(describe(0xA0FE), "trap 0xA0FE");
    }

    #[test]
    fn every_handler_has_a_published_trap_to_itself() {
        let words = MANAGERS.into_iter().flatten().map(|it| it.0);
        assert_eq!(words.clone().count(), Traps::new().handlers.iter().flatten().count());
        for word in words {
            assert!(describe(word).ends_with(')'), "{word:#x}");
        }
    }
}
