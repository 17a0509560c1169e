//! What the managers of the user interface share: their state, the order in which they must be
//! started, and the forms of their arguments.

use std::collections::BTreeSet;

use segue_model::script::Gesture;

use super::event_manager::{self, Events};
use super::menu_manager::{self, MenuBar};
use super::traps::{Table, describe};
use super::window_frames::Windows;
use super::{
    Mac, Stop, quickdraw, quickdraw_drawing, quickdraw_regions, quickdraw_text, window_manager,
};
use crate::screen::{Point, Rect};

pub(super) const INIT_GRAF: u16 = 0xA86E;
pub(super) const INIT_FONTS: u16 = 0xA8FE;
pub(super) const INIT_WINDOWS: u16 = 0xA912;
pub(super) const INIT_MENUS: u16 = 0xA930;
const TE_INIT: u16 = 0xA9CC;
const INIT_DIALOGS: u16 = 0xA97B;

/// Each call that starts a manager, and the one that must come before it.
const ORDER: [(u16, u16); 5] = [
    (INIT_FONTS, INIT_GRAF),
    (INIT_WINDOWS, INIT_FONTS),
    (INIT_MENUS, INIT_WINDOWS),
    (TE_INIT, INIT_WINDOWS),
    (INIT_DIALOGS, TE_INIT),
];

/// The call that each manager's traps need before them.
const NEEDS: [(Table, u16); 7] = [
    (quickdraw::TRAPS, INIT_GRAF),
    (quickdraw_regions::TRAPS, INIT_GRAF),
    (quickdraw_drawing::TRAPS, INIT_GRAF),
    (quickdraw_text::TRAPS, INIT_FONTS),
    (window_manager::TRAPS, INIT_WINDOWS),
    (event_manager::TRAPS, INIT_WINDOWS),
    (menu_manager::TRAPS, INIT_MENUS),
];

/// Every application starts TextEdit and the Dialog Manager. Their other calls are not modelled.
pub(super) const TRAPS: Table = &[
    (INIT_GRAF, quickdraw::init_graf),
    (INIT_FONTS, |_, _| Ok(())),
    (INIT_WINDOWS, |mac, _| mac.start_windows()),
    (INIT_MENUS, |mac, _| mac.start_menus()),
    (TE_INIT, |_, _| Ok(())),
    (INIT_DIALOGS, |mac, _| mac.pop_address().map(drop)),
    (0xA032, event_manager::flush_events),
    // SysBeep
    (0xA9C8, |mac, _| mac.pop_integer().map(drop)),
];

#[derive(Default)]
pub(super) struct Toolbox<'a> {
    /// The call in progress.
    trap: u16,
    started: BTreeSet<u16>,
    /// Those that are open.
    pub(super) ports: BTreeSet<u32>,
    pub(super) windows: Windows,
    pub(super) menu_bar: MenuBar,
    pub(super) events: Events<'a>,
}

impl<'a> Toolbox<'a> {
    pub(super) fn new(script: &'a [Gesture]) -> Self {
        Self { events: Events::new(script), ..Self::default() }
    }

    pub(super) fn has_started(&self, call: u16) -> bool {
        self.started.contains(&call)
    }
}

pub(super) fn words(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|&it| (it as i16).to_be_bytes()).collect()
}

pub(super) fn rect_bytes(rect: Rect) -> Vec<u8> {
    words(&[rect.top, rect.left, rect.bottom, rect.right])
}

pub(super) fn counted(text: &[u8]) -> Vec<u8> {
    [&[text.len() as u8], text].concat()
}

impl Mac<'_> {
    /// Refuses a Toolbox call whose manager has not been started. `word` has no flags.
    pub(super) fn admit(&mut self, word: u16) -> Result<(), Stop> {
        self.toolbox.trap = word;
        let earlier = ORDER.iter().find(|it| it.0 == word).map(|it| it.1);
        let manager = || NEEDS.iter().find(|(table, _)| table.iter().any(|it| it.0 == word));
        if let Some(needed) = earlier.or_else(|| Some(manager()?.1))
            && !self.toolbox.has_started(needed)
        {
            return Err(self.refusal(&format!("was called before {}", describe(needed))));
        }
        if earlier.is_some() || word == INIT_GRAF {
            self.toolbox.started.insert(word);
        }
        Ok(())
    }

    /// A fault that starts with the name of the call in progress.
    pub(super) fn refusal(&self, what: &str) -> Stop {
        self.fault(format!("{} {what}", describe(self.toolbox.trap)))
    }

    pub(super) fn unmodelled_use(&self, what: &str) -> Stop {
        self.unmodelled(&format!("{} {what}", describe(self.toolbox.trap)))
    }

    pub(super) fn pop_integer(&mut self) -> Result<i32, Stop> {
        Ok((self.machine.pop_u16()? as i16).into())
    }

    pub(super) fn pop_boolean(&mut self) -> Result<bool, Stop> {
        Ok(self.machine.pop_u16()? >> 8 != 0)
    }

    pub(super) fn pop_address(&mut self) -> Result<u32, Stop> {
        let address = self.machine.pop_u32()?;
        Ok(self.machine.memory.strip(address))
    }

    /// A point, or the arguments `h, v`, which lie on the stack in the same way.
    pub(super) fn pop_point(&mut self) -> Result<Point, Stop> {
        Ok(Point { y: self.pop_integer()?, x: self.pop_integer()? })
    }

    pub(super) fn pop_rect(&mut self) -> Result<Rect, Stop> {
        let address = self.pop_address()?;
        self.rect_at(address)
    }

    pub(super) fn pop_string(&mut self) -> Result<Vec<u8>, Stop> {
        let address = self.pop_address()?;
        Ok(self.pascal_string(address)?.to_vec())
    }

    /// Pops the address of a `VAR` parameter, and stores there.
    pub(super) fn pop_and_store(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let address = self.pop_address()?;
        self.store(address, bytes)
    }

    pub(super) fn return_boolean(&mut self, value: bool) -> Result<(), Stop> {
        self.return_u16(u16::from(value) << 8)
    }

    pub(super) fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), Stop> {
        Ok(self.machine.write(address, bytes)?)
    }

    pub(super) fn store_point(&mut self, address: u32, point: Point) -> Result<(), Stop> {
        self.store(address, &words(&[point.y, point.x]))
    }

    pub(super) fn integer_at(&self, address: u32) -> Result<i32, Stop> {
        Ok((self.machine.read_u16(address)? as i16).into())
    }

    pub(super) fn boolean_at(&self, address: u32) -> Result<bool, Stop> {
        Ok(self.machine.read_u8(address)? != 0)
    }

    pub(super) fn address_at(&self, address: u32) -> Result<u32, Stop> {
        Ok(self.machine.memory.strip(self.machine.read_u32(address)?))
    }

    pub(super) fn point_at(&self, address: u32) -> Result<Point, Stop> {
        Ok(Point { y: self.integer_at(address)?, x: self.integer_at(address + 2)? })
    }

    pub(super) fn rect_at(&self, address: u32) -> Result<Rect, Stop> {
        let (near, far) = (self.point_at(address)?, self.point_at(address + 4)?);
        Ok(Rect::new(near.x, near.y, far.x, far.y))
    }

    /// The address and size of a handle's block. `noun` says what it should be.
    pub(super) fn block_of(&self, handle: u32, noun: &str) -> Result<(u32, u32), Stop> {
        let refusal = || self.refusal(&format!("met {handle:#010x}, which is no live {noun}"));
        self.heap.contents(handle).ok_or_else(refusal)
    }

    /// A real Mac stops with system error 25.
    pub(super) fn out_of_memory(&self) -> Stop {
        self.refusal("ran out of memory")
    }

    pub(super) fn handle_holding(&mut self, bytes: &[u8]) -> Result<u32, Stop> {
        let handle = self.heap.new_handle(&mut self.machine, bytes.len() as u32);
        let handle = handle.ok_or_else(|| self.out_of_memory())?;
        self.refill(handle, "handle", bytes)?;
        Ok(handle)
    }

    pub(super) fn refill(&mut self, handle: u32, noun: &str, bytes: &[u8]) -> Result<(), Stop> {
        let (address, size) = self.block_of(handle, noun)?;
        if size as usize != bytes.len() {
            let outcome = self.heap.resize(&mut self.machine, address, bytes.len() as u32);
            outcome.ok_or_else(|| self.out_of_memory())?;
        }
        self.store(self.block_of(handle, noun)?.0, bytes)
    }

    pub(super) fn discard(&mut self, handle: u32, noun: &str) -> Result<(), Stop> {
        self.block_of(handle, noun)?;
        if self.resources.index_of(handle).is_some() {
            return Err(self.refusal("got a resource, which only ReleaseResource may free"));
        }
        self.heap.dispose_handle(&mut self.machine, handle);
        Ok(())
    }

    /// Loads a resource, if there is one, and returns its handle.
    pub(super) fn template(&mut self, kind: [u8; 4], id: i32) -> Result<Option<u32>, Stop> {
        let Some(index) = self.resources.find(kind, id as i16) else { return Ok(None) };
        self.load(index)?.ok_or_else(|| self.out_of_memory()).map(Some)
    }
}
