//! The desktop: the order of windows, their frames, and what each change uncovers.

use std::collections::BTreeMap;

use super::menu_manager::MENU_BAR;
use super::quickdraw::{BLACK, GRAY, SCREEN, SCREEN_BITS, WHITE, port};
use super::quickdraw_text::{printable, system_font};
use super::{Mac, Stop};
use crate::screen::{Point, Rect, Region};

/// The fields of a `WindowRecord`, after its port.
pub(super) mod record {
    pub const KIND: u32 = 108;
    pub const VISIBLE: u32 = 110;
    pub const HILITED: u32 = 111;
    pub const GO_AWAY: u32 = 112;
    pub const STRUCTURE_REGION: u32 = 114;
    pub const CONTENT_REGION: u32 = 118;
    pub const UPDATE_REGION: u32 = 122;
    pub const TITLE: u32 = 134;
    pub const TITLE_WIDTH: u32 = 138;
    pub const NEXT: u32 = 144;
    pub const REF_CON: u32 = 152;
    pub const SIZE: u32 = 156;
}

const WINDOW_LIST: u32 = 0x9D6;
const W_MGR_PORT: u32 = 0x9DE;
const GRAY_RGN: u32 = 0x9EE;
const TITLE_HEIGHT: i32 = 19;
const ONE: Point = Point { x: 1, y: 1 };

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Document,
    FixedDocument,
    Dialog,
    Plain,
    Shadowed,
}

pub(super) struct Window {
    pub(super) address: u32,
    pub(super) style: Style,
    /// The visible region that `BeginUpdate` has put aside, in global coordinates.
    pub(super) before_update: Option<Region>,
}

#[derive(Default)]
pub(super) struct Windows {
    /// From front to back.
    pub(super) list: Vec<Window>,
    pub(super) port: u32,
    pub(super) active: Option<u32>,
    /// The events that are yet to be delivered.
    pub(super) to_deactivate: Option<u32>,
    pub(super) to_activate: Option<u32>,
    /// Each window's global origin and uncovered content, as the screen last showed them.
    shown: BTreeMap<u32, (Point, Region)>,
}

impl Style {
    pub(super) fn has_title(self) -> bool {
        matches!(self, Self::Document | Self::FixedDocument)
    }

    /// The frame's outer edge, without its shadow.
    fn outline(self, content: Rect) -> Rect {
        let border = if self == Self::Dialog { -8 } else { -1 };
        let outline = content.inset(Point { x: border, y: border });
        if self.has_title() { Rect { top: content.top - TITLE_HEIGHT, ..outline } } else { outline }
    }

    fn structure(self, content: Rect) -> Region {
        let shadow = match self {
            Self::Document | Self::FixedDocument => ONE,
            Self::Shadowed => ONE + ONE,
            Self::Dialog | Self::Plain => Point::default(),
        };
        Region::from(self.outline(content)).or(&self.outline(content).offset(shadow).into())
    }
}

pub(super) fn close_box(content: Rect) -> Rect {
    Rect::at(content.origin() + Point { x: 8, y: -15 }, 11, 11)
}

pub(super) fn grow_box(content: Rect) -> Rect {
    Rect { left: content.right - 15, top: content.bottom - 15, ..content }
}

pub(super) fn border(rect: Rect) -> Region {
    Region::from(rect).without(&rect.inset(ONE).into())
}

fn desktop() -> Region {
    Region::rounded(SCREEN, Point { x: 16, y: 16 }).without(&MENU_BAR.into())
}

impl Mac<'_> {
    pub(super) fn start_windows(&mut self) -> Result<(), Stop> {
        let port = self.heap.new_pointer(&mut self.machine, port::SIZE + 4);
        let port = port.ok_or_else(|| self.out_of_memory())?;
        self.open_port(port)?;
        self.set_current_port(port)?;
        self.add_region(port + port::SIZE, &desktop())?;
        self.set_global(GRAY_RGN, &self.address_at(port + port::SIZE)?.to_be_bytes());
        self.set_global(W_MGR_PORT, &port.to_be_bytes());
        self.toolbox.windows.port = port;
        self.fill_screen(&SCREEN.into(), BLACK)?;
        self.clear_menu_bar()?;
        self.rearrange()
    }

    pub(super) fn visible_windows(&self) -> Result<Vec<(u32, Style)>, Stop> {
        let mut visible = Vec::new();
        for window in &self.toolbox.windows.list {
            if self.boolean_at(window.address + record::VISIBLE)? {
                visible.push((window.address, window.style));
            }
        }
        Ok(visible)
    }

    /// In global coordinates.
    pub(super) fn content_of(&self, window: u32) -> Result<Rect, Stop> {
        Ok(self.rect_at(window + port::RECT)?.offset(Point::default() - self.corner_of(window)?))
    }

    pub(super) fn title_of(&self, window: u32) -> Result<Vec<u8>, Stop> {
        let (address, _) = self.block_of(self.address_at(window + record::TITLE)?, "title")?;
        Ok(self.pascal_string(address)?.to_vec())
    }

    /// Makes the front window the active one, and posts the events for that.
    pub(super) fn activate_front(&mut self) -> Result<(), Stop> {
        let front = self.visible_windows()?.first().map(|it| it.0);
        let windows = &mut self.toolbox.windows;
        let old = std::mem::replace(&mut windows.active, front);
        if old != front {
            // A window that never heard of its activation need not hear of the end of it.
            if std::mem::replace(&mut windows.to_activate, front).is_none() {
                windows.to_deactivate = old.or(windows.to_deactivate);
            }
            for (window, hilited) in [(old, 0), (front, 1)] {
                window.map_or(Ok(()), |it| self.store(it + record::HILITED, &[hilited]))?;
            }
        }
        self.rearrange()
    }

    /// Brings the regions and the screen into line with the windows' records. What stays in view
    /// keeps its pixels. What comes into view is erased, and awaits an update.
    pub(super) fn rearrange(&mut self) -> Result<(), Stop> {
        let Some(before) = self.screen() else { return Ok(()) };
        let mut shown = std::mem::take(&mut self.toolbox.windows.shown);
        let list: Vec<_> =
            self.toolbox.windows.list.iter().map(|it| (it.address, it.style)).collect();
        let address = |index: usize| list.get(index).map_or(0, |it| it.0).to_be_bytes();
        self.set_global(WINDOW_LIST, &address(0));
        let mut uncovered = desktop();
        for (index, &(window, style)) in list.iter().enumerate() {
            self.store(window + record::NEXT, &address(index + 1))?;
            let rect = self.content_of(window)?;
            let (structure, content) = match self.boolean_at(window + record::VISIBLE)? {
                true => (style.structure(rect), rect.into()),
                false => Default::default(),
            };
            let visible = uncovered.and(&content);
            let (origin, was_visible) = shown.remove(&window).unwrap_or_default();
            let moved = rect.origin() - origin;
            let kept = was_visible.offset(moved).and(&visible);
            let exposed = visible.without(&kept);
            self.show(&before, moved, &kept)?;
            self.erase_in(window, &exposed)?;
            self.draw_frame(window, style, &uncovered.and(&structure).without(&content))?;
            uncovered = uncovered.without(&structure);

            let local = visible.offset(self.corner_of(window)?);
            let update = |old: Region| old.offset(moved).or(&exposed).and(&content);
            self.change_region_in(window + record::UPDATE_REGION, update)?;
            self.change_region_in(window + port::VISIBLE_REGION, |_| local)?;
            self.change_region_in(window + record::STRUCTURE_REGION, |_| structure)?;
            self.change_region_in(window + record::CONTENT_REGION, |_| content)?;
            self.toolbox.windows.list[index].before_update = None;
            self.toolbox.windows.shown.insert(window, (rect.origin(), visible));
        }
        self.fill_screen(&uncovered, GRAY)
    }

    fn erase_in(&mut self, window: u32, area: &Region) -> Result<(), Stop> {
        self.fill_screen(area, self.pattern_at(window + port::BACK_PATTERN)?)
    }

    fn draw_frame(&mut self, window: u32, style: Style, clip: &Region) -> Result<(), Stop> {
        let content = self.content_of(window)?;
        let inside = style.outline(content).inset(ONE);
        self.fill_screen(clip, BLACK)?;
        if style == Style::Dialog {
            let ring = border(inside.inset(ONE + ONE)).or(&border(inside.inset(ONE + ONE + ONE)));
            return self.fill_screen(&clip.and(&inside.into()).without(&ring), WHITE);
        }
        if !style.has_title() {
            return Ok(());
        }
        let bar = Rect { bottom: content.top - 1, ..inside };
        let clip = clip.and(&bar.into());
        let title = system_font().render(&printable(&self.title_of(window)?));
        let origin = Point { x: bar.left + (bar.width() - title.width) / 2, y: bar.top + 2 };
        self.fill_screen(&clip, WHITE)?;
        if self.boolean_at(window + record::HILITED)? {
            let gap = Rect::at(origin, title.width, title.height).inset(Point { x: -6, y: 0 });
            let stripes = clip.and(&bar.inset(Point { x: 1, y: 3 }).into()).without(&gap.into());
            self.transfer(SCREEN_BITS, &stripes, 0, |_, y| (y - bar.top) % 2 == 1)?;
            if self.boolean_at(window + record::GO_AWAY)? {
                let margin = close_box(content).inset(Point { x: -1, y: 0 });
                self.fill_screen(&clip.and(&margin.into()), WHITE)?;
                self.fill_screen(&clip.and(&border(close_box(content))), BLACK)?;
            }
        }
        self.show(&title, origin, &clip)
    }
}
