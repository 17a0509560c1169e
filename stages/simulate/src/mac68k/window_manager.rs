//! The Window Manager's calls.

use super::menu_manager::MENU_BAR;
use super::quickdraw::{BLACK, SCREEN, WHITE, port};
use super::quickdraw_text::{printable, system_font};
use super::toolbox::{counted, rect_bytes, words};
use super::traps::Table;
use super::window_frames::{Style, Window, border, close_box, grow_box, record};
use super::{Mac, Stop};
use crate::screen::{Point, Rect, Region};

const IN_FRONT: u32 = u32::MAX;
const USER_KIND: i32 = 8;
const APPLICATION_FONT: i32 = 1;

/// What `FindWindow` answers.
enum Part {
    Desk = 0,
    MenuBar = 1,
    Content = 3,
    Drag = 4,
    Grow = 5,
    GoAway = 6,
}

pub(super) const TRAPS: Table = &[
    (0xA904, draw_grow_icon),
    (0xA910, |mac, _| mac.pop_and_store(&mac.toolbox.windows.port.to_be_bytes())),
    (0xA913, new_window),
    (0xA914, dispose_window),
    (0xA915, show_window),
    (0xA916, hide_window),
    (0xA917, get_w_ref_con),
    (0xA918, set_w_ref_con),
    (0xA919, get_w_title),
    (0xA91A, set_w_title),
    (0xA91B, move_window),
    (0xA91D, size_window),
    (0xA91E, track_go_away),
    (0xA91F, |mac, _| mac.pop_window().and_then(|it| mac.select(it))),
    (0xA922, begin_update),
    (0xA923, end_update),
    (0xA924, |mac, _| mac.return_u32(mac.visible_windows()?.first().map_or(0, |it| it.0))),
    (0xA925, drag_window),
    (0xA927, |mac, _| mac.pop_region().and_then(|it| mac.mark(&it, Region::or))),
    (0xA928, |mac, _| mac.pop_rect().and_then(|it| mac.mark(&it.into(), Region::or))),
    (0xA929, |mac, _| mac.pop_region().and_then(|it| mac.mark(&it, Region::without))),
    (0xA92A, |mac, _| mac.pop_rect().and_then(|it| mac.mark(&it.into(), Region::without))),
    (0xA92B, grow_window),
    (0xA92C, find_window),
    (0xA92D, |mac, _| mac.pop_window().and_then(|it| mac.close_window(it))),
    (0xA9BD, get_new_window),
];

/// What a `WIND` resource holds.
struct Template {
    bounds: Rect,
    definition: i32,
    visible: bool,
    go_away: bool,
    ref_con: u32,
    title: Vec<u8>,
}

impl Mac<'_> {
    fn place_of(&self, window: u32) -> Result<usize, Stop> {
        let place = self.toolbox.windows.list.iter().position(|it| it.address == window);
        place.ok_or_else(|| self.refusal(&format!("met {window:#010x}, which is no open window")))
    }

    fn pop_window(&mut self) -> Result<u32, Stop> {
        let window = self.pop_address()?;
        self.place_of(window).map(|_| window)
    }

    fn open_window(&mut self, storage: u32, behind: u32, template: &Template) -> Result<(), Stop> {
        let style = match template.definition {
            0 => Style::Document,
            1 => Style::Dialog,
            2 => Style::Plain,
            3 => Style::Shadowed,
            4 => Style::FixedDocument,
            other => return Err(self.unmodelled_use(&format!("with window definition {other}"))),
        };
        let place = match behind {
            IN_FRONT => 0,
            0 => self.toolbox.windows.list.len(),
            other => self.place_of(self.machine.memory.strip(other))? + 1,
        };
        let window = match storage {
            0 => self.heap.new_pointer(&mut self.machine, record::SIZE),
            _ => Some(storage),
        };
        let Some(window) = window else { return self.return_u32(0) };
        if self.toolbox.ports.contains(&window) {
            return Err(self.refusal("got the storage of a port that is still open"));
        }
        self.store(window, &[0; record::SIZE as usize])?;
        self.open_port(window)?;
        let local = Rect::at(Point::default(), template.bounds.width(), template.bounds.height());
        self.store(window + port::RECT, &rect_bytes(local))?;
        self.put_at(window, template.bounds.origin())?;
        self.store(window + port::TEXT_FONT, &words(&[APPLICATION_FONT]))?;
        self.store(window + record::KIND, &words(&[USER_KIND]))?;
        self.store(
            window + record::VISIBLE,
            &[template.visible.into(), 0, template.go_away.into()],
        )?;
        self.store(window + record::REF_CON, &template.ref_con.to_be_bytes())?;
        for field in [record::STRUCTURE_REGION, record::CONTENT_REGION, record::UPDATE_REGION] {
            self.add_region(window + field, &Region::default())?;
        }
        let title = self.handle_holding(&[0])?;
        self.store(window + record::TITLE, &title.to_be_bytes())?;
        self.set_title(window, &template.title)?;
        self.toolbox
            .windows
            .list
            .insert(place, Window { address: window, style, before_update: None });
        self.activate_front()?;
        self.return_u32(window)
    }

    fn close_window(&mut self, window: u32) -> Result<(), Stop> {
        let place = self.place_of(window)?;
        let windows = &mut self.toolbox.windows;
        windows.list.remove(place);
        for mention in [&mut windows.active, &mut windows.to_activate, &mut windows.to_deactivate] {
            mention.take_if(|it| *it == window);
        }
        let regions = [record::STRUCTURE_REGION, record::CONTENT_REGION, record::UPDATE_REGION];
        for field in regions.into_iter().chain([record::TITLE]) {
            self.discard(self.address_at(window + field)?, "handle")?;
        }
        self.close_port(window)?;
        self.activate_front()
    }

    fn set_title(&mut self, window: u32, title: &[u8]) -> Result<(), Stop> {
        self.refill(self.address_at(window + record::TITLE)?, "title", &counted(title))?;
        self.store(window + record::TITLE_WIDTH, &words(&[system_font().width(&printable(title))]))
    }

    /// Sets the global position of a window's content.
    fn put_at(&mut self, window: u32, origin: Point) -> Result<(), Stop> {
        let bounds = SCREEN.offset(self.point_at(window + port::RECT)? - origin);
        self.store(window + port::BOUNDS, &rect_bytes(bounds))
    }

    fn select(&mut self, window: u32) -> Result<(), Stop> {
        let place = self.place_of(window)?;
        self.toolbox.windows.list[..=place].rotate_right(1);
        self.activate_front()
    }

    fn move_to(&mut self, window: u32, origin: Point, to_front: bool) -> Result<(), Stop> {
        self.put_at(window, origin)?;
        if to_front { self.select(window) } else { self.rearrange() }
    }

    /// Changes the update region of the current port, which must be a window.
    fn mark(&mut self, local: &Region, change: fn(&Region, &Region) -> Region) -> Result<(), Stop> {
        let window = self.current_port()?;
        self.place_of(window)?;
        let content = self.region_in(window + record::CONTENT_REGION)?;
        let area = local.offset(Point::default() - self.corner_of(window)?).and(&content);
        self.change_region_in(window + record::UPDATE_REGION, |old| change(&old, &area))
    }

    fn part_at(&mut self, point: Point) -> Result<(Part, u32), Stop> {
        if MENU_BAR.contains(point) {
            return Ok((Part::MenuBar, 0));
        }
        for (window, style) in self.visible_windows()? {
            if !self.region_in(window + record::STRUCTURE_REGION)?.contains(point) {
                continue;
            }
            let content = self.content_of(window)?;
            let is_active = self.boolean_at(window + record::HILITED)?;
            let can_close = is_active && self.boolean_at(window + record::GO_AWAY)?;
            let part = if style.has_title() && point.y < content.top {
                let closes = can_close && close_box(content).contains(point);
                if closes { Part::GoAway } else { Part::Drag }
            } else if is_active && style == Style::Document && grow_box(content).contains(point) {
                Part::Grow
            } else {
                Part::Content
            };
            return Ok((part, window));
        }
        Ok((Part::Desk, 0))
    }
}

fn new_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (ref_con, go_away) = (mac.machine.pop_u32()?, mac.pop_boolean()?);
    let (behind, definition) = (mac.machine.pop_u32()?, mac.pop_integer()?);
    let (visible, title, bounds) = (mac.pop_boolean()?, mac.pop_string()?, mac.pop_rect()?);
    let storage = mac.pop_address()?;
    mac.open_window(
        storage,
        behind,
        &Template { bounds, definition, visible, go_away, ref_con, title },
    )
}

fn get_new_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (behind, storage, id) = (mac.machine.pop_u32()?, mac.pop_address()?, mac.pop_integer()?);
    let Some(handle) = mac.template(*b"WIND", id)? else { return mac.return_u32(0) };
    let (at, size) = mac.block_of(handle, "resource")?;
    if size < 19 || size < 19 + u32::from(mac.machine.read_u8(at + 18)?) {
        return Err(mac.refusal(&format!("found 'WIND' {id} cut short")));
    }
    let template = Template {
        bounds: mac.rect_at(at)?,
        definition: mac.integer_at(at + 8)?,
        visible: mac.boolean_at(at + 10)?,
        go_away: mac.boolean_at(at + 12)?,
        ref_con: mac.machine.read_u32(at + 14)?,
        title: mac.pascal_string(at + 18)?.to_vec(),
    };
    mac.open_window(storage, behind, &template)
}

fn dispose_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let window = mac.pop_window()?;
    if mac.heap.pointer_size(window).is_none() {
        return Err(
            mac.refusal("got a window in the program's own storage, which needs CloseWindow")
        );
    }
    mac.close_window(window)?;
    mac.heap.release(&mut mac.machine, window);
    Ok(())
}

fn show_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let window = mac.pop_window()?;
    mac.store(window + record::VISIBLE, &[1])?;
    mac.activate_front()
}

fn hide_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let window = mac.pop_window()?;
    mac.store(window + record::VISIBLE, &[0])?;
    match mac.visible_windows()?.first() {
        Some(&(next, _)) if mac.toolbox.windows.active == Some(window) => mac.select(next),
        _ => mac.activate_front(),
    }
}

fn get_w_ref_con(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let window = mac.pop_window()?;
    mac.return_u32(mac.machine.read_u32(window + record::REF_CON)?)
}

fn set_w_ref_con(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (value, window) = (mac.machine.pop_u32()?, mac.pop_window()?);
    mac.store(window + record::REF_CON, &value.to_be_bytes())
}

fn get_w_title(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (address, window) = (mac.pop_address()?, mac.pop_window()?);
    mac.store(address, &counted(&mac.title_of(window)?))
}

fn set_w_title(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (title, window) = (mac.pop_string()?, mac.pop_window()?);
    mac.set_title(window, &title)?;
    mac.rearrange()
}

fn move_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (to_front, origin, window) = (mac.pop_boolean()?, mac.pop_point()?, mac.pop_window()?);
    mac.move_to(window, origin, to_front)
}

fn size_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (updates, size, window) = (mac.pop_boolean()?, mac.pop_point()?, mac.pop_window()?);
    if size == Point::default() {
        return Ok(());
    }
    let pending = mac.region_in(window + record::UPDATE_REGION)?;
    mac.store_point(window + port::RECT + 4, mac.point_at(window + port::RECT)? + size)?;
    mac.rearrange()?;
    mac.change_region_in(window + record::UPDATE_REGION, |it| {
        if updates { it } else { it.and(&pending) }
    })
}

fn track_go_away(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (_, window) = (mac.pop_point()?, mac.pop_window()?);
    let end = mac.track_mouse();
    mac.return_boolean(close_box(mac.content_of(window)?).contains(end))
}

fn drag_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (limits, start, window) = (mac.pop_rect()?, mac.pop_point()?, mac.pop_window()?);
    let end = mac.track_mouse();
    if !limits.contains(end) || MENU_BAR.contains(end) {
        return Ok(());
    }
    let origin = mac.content_of(window)?.origin() + end - start;
    mac.move_to(window, origin, !mac.toolbox.events.modifiers.command)
}

fn grow_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (limits, start, window) = (mac.pop_rect()?, mac.pop_point()?, mac.pop_window()?);
    let (by, content) = (mac.track_mouse() - start, mac.content_of(window)?);
    let width = (content.width() + by.x).min(limits.right).max(limits.left) as u16;
    let height = (content.height() + by.y).min(limits.bottom).max(limits.top) as u16;
    let size = u32::from(height) << 16 | u32::from(width);
    mac.return_u32(if by == Point::default() { 0 } else { size })
}

fn draw_grow_icon(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let window = mac.pop_window()?;
    if mac.toolbox.windows.list[mac.place_of(window)?].style != Style::Document {
        return Ok(());
    }
    let clip = mac.drawable(window)?.offset(Point::default() - mac.corner_of(window)?);
    let content = mac.content_of(window)?;
    let corner = grow_box(content);
    let mut lines = Region::from(Rect { top: content.top, right: corner.left + 1, ..corner })
        .or(&Rect { left: content.left, bottom: corner.top + 1, ..corner }.into());
    if mac.boolean_at(window + record::HILITED)? {
        let small = Rect::at(corner.origin() + Point { x: 3, y: 3 }, 7, 7);
        let large = Rect::at(corner.origin() + Point { x: 5, y: 5 }, 9, 9);
        lines = lines.or(&border(large).without(&small.into())).or(&border(small));
    }
    mac.fill_screen(&clip.and(&corner.into()), WHITE)?;
    mac.fill_screen(&clip.and(&lines), BLACK)
}

fn begin_update(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let window = mac.pop_window()?;
    let (place, corner) = (mac.place_of(window)?, mac.corner_of(window)?);
    let update = mac.region_in(window + record::UPDATE_REGION)?.offset(corner);
    let visible = mac.region_in(window + port::VISIBLE_REGION)?;
    mac.toolbox.windows.list[place].before_update = Some(visible.offset(Point::default() - corner));
    mac.change_region_in(window + port::VISIBLE_REGION, |it| it.and(&update))?;
    mac.change_region_in(window + record::UPDATE_REGION, |_| Region::default())
}

fn end_update(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let window = mac.pop_window()?;
    let (place, corner) = (mac.place_of(window)?, mac.corner_of(window)?);
    let saved = mac.toolbox.windows.list[place].before_update.take();
    mac.change_region_in(window + port::VISIBLE_REGION, |it| {
        saved.map_or(it, |it| it.offset(corner))
    })
}

fn find_window(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (address, point) = (mac.pop_address()?, mac.pop_point()?);
    let (part, window) = mac.part_at(point)?;
    mac.store(address, &window.to_be_bytes())?;
    mac.return_u16(part as u16)
}
