//! The Menu Manager. A menu's record is its id, size, definition, enable flags and title, then
//! for each item its text, icon, key, mark and style, then a zero.

use segue_formats::mac_roman;

use super::quickdraw::{BLACK, SCREEN, SCREEN_BITS, WHITE};
use super::quickdraw_text::{printable, system_font};
use super::toolbox::{counted, words};
use super::traps::Table;
use super::{Mac, Stop};
use crate::screen::{Point, Rect, Region};

pub(super) const MENU_BAR: Rect = Rect { bottom: 20, ..SCREEN };
const M_BAR_HEIGHT: u32 = 0xBAA;
const FIRST_TITLE_LEFT: i32 = 10;
const TITLE_MARGIN: i32 = 7;
const ITEM_HEIGHT: i32 = 16;
const ITEM_MARGINS: i32 = 48;
const APPLE: u8 = 0x14;
const CHECK_MARK: u8 = 0x12;
const SUBMENU_KEY: u8 = 0x1B;
/// The size of a menu list's header, and of each entry.
const LIST_ENTRY_SIZE: u32 = 6;

pub(super) const TRAPS: Table = &[
    (0xA931, new_menu),
    (0xA932, |mac, _| mac.pop_address().and_then(|it| mac.discard(it, "menu"))),
    (0xA933, append_menu),
    (0xA934, clear_menu_bar),
    (0xA935, insert_menu),
    (0xA936, delete_menu),
    (0xA937, draw_menu_bar),
    (0xA938, |mac, _| mac.pop_integer().and_then(|id| mac.hilite(id))),
    (0xA939, |mac, _| enable(mac, true)),
    (0xA93A, |mac, _| enable(mac, false)),
    (0xA93C, set_menu_bar),
    (0xA93D, menu_select),
    (0xA93E, menu_key),
    (0xA943, get_item_mark),
    (0xA944, |mac, _| mac.pop_integer().and_then(|it| edit(mac, |item| item.mark = it as u8))),
    (0xA945, check_item),
    (0xA946, get_menu_item_text),
    (0xA947, |mac, _| mac.pop_string().and_then(|it| edit(mac, |item| item.text = it))),
    (0xA949, get_menu_handle),
    (0xA94D, append_res_menu),
    (0xA950, |mac, _| mac.pop_menu().and_then(|it| mac.return_u16(it.items.len() as u16))),
    (0xA9BF, get_menu),
    (0xA9C0, get_new_m_bar),
];

#[derive(Default)]
pub(super) struct MenuBar {
    handles: Vec<u32>,
    /// The title that is inverted.
    hilited: Rect,
}

#[derive(Default)]
struct Menu {
    handle: u32,
    id: i32,
    enabled: u32,
    title: Vec<u8>,
    items: Vec<Item>,
}

#[derive(Clone, Default)]
struct Item {
    text: Vec<u8>,
    icon: u8,
    key: u8,
    mark: u8,
    style: u8,
}

fn split_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&length, rest) = bytes.split_first()?;
    rest.split_at_checked(length.into())
}

/// Text as a script would spell it.
fn spelled(text: &[u8]) -> String {
    if text == [APPLE] { "Apple".into() } else { mac_roman::decode(text) }
}

fn is_called(text: &[u8], name: &str) -> bool {
    spelled(text).replace('…', "...") == name.replace('…', "...")
}

impl Menu {
    fn read(handle: u32, bytes: &[u8]) -> Option<Self> {
        let (header, rest) = bytes.split_first_chunk::<14>()?;
        let (title, mut rest) = split_string(rest)?;
        let mut items = Vec::new();
        while *rest.first()? != 0 {
            let (text, after) = split_string(rest)?;
            let (&[icon, key, mark, style], after) = after.split_first_chunk()?;
            items.push(Item { text: text.into(), icon, key, mark, style });
            rest = after;
        }
        let id = i16::from_be_bytes(*header.first_chunk()?).into();
        let enabled = u32::from_be_bytes(*header.last_chunk()?);
        Some(Self { handle, id, enabled, title: title.into(), items })
    }

    fn bytes(&self) -> Vec<u8> {
        let mut bytes = words(&[self.id, self.width(), self.height(), 0, 0]);
        bytes.extend(self.enabled.to_be_bytes());
        bytes.extend(counted(&self.title));
        for item in &self.items {
            // An empty string would end the list.
            bytes.extend(counted(if item.text.is_empty() { b" " } else { &item.text }));
            bytes.extend([item.icon, item.key, item.mark, item.style]);
        }
        bytes.push(0);
        bytes
    }

    fn width(&self) -> i32 {
        let widths = self.items.iter().map(|it| system_font().width(&printable(&it.text)));
        widths.max().unwrap_or(0) + ITEM_MARGINS
    }

    fn height(&self) -> i32 {
        ITEM_HEIGHT * self.items.len() as i32
    }

    /// Item 0 is the whole menu. Those past 31 have no flag.
    fn is_enabled(&self, item: usize) -> bool {
        self.enabled & 1 != 0 && (item > 31 || self.enabled >> item & 1 != 0)
    }

    fn set_enabled(&mut self, item: usize, enabled: bool) {
        if item <= 31 {
            self.enabled = self.enabled & !(1 << item) | u32::from(enabled) << item;
        }
    }

    /// The enabled items, by number.
    fn choices(&self) -> impl Iterator<Item = (usize, &Item)> {
        (1..).zip(&self.items).filter(|it| self.is_enabled(it.0))
    }
}

impl Mac<'_> {
    pub(super) fn start_menus(&mut self) -> Result<(), Stop> {
        self.toolbox.menu_bar.handles.clear();
        self.clear_menu_bar()
    }

    pub(super) fn clear_menu_bar(&mut self) -> Result<(), Stop> {
        self.set_global(M_BAR_HEIGHT, &words(&[MENU_BAR.bottom]));
        self.toolbox.menu_bar.hilited = Rect::default();
        let paper = Rect { bottom: MENU_BAR.bottom - 1, ..MENU_BAR };
        self.fill_screen(&MENU_BAR.into(), BLACK)?;
        self.fill_screen(&Region::rounded(SCREEN, Point { x: 16, y: 16 }).and(&paper.into()), WHITE)
    }

    fn menu(&mut self, handle: u32) -> Result<Menu, Stop> {
        let (address, size) = self.block_of(handle, "menu")?;
        self.machine.charge(8 * size);
        let menu = Menu::read(handle, self.machine.read(address, size)?);
        menu.ok_or_else(|| self.refusal("met a menu that is cut short"))
    }

    fn pop_menu(&mut self) -> Result<Menu, Stop> {
        self.pop_address().and_then(|handle| self.menu(handle))
    }

    fn save_menu(&mut self, menu: &Menu) -> Result<(), Stop> {
        self.refill(menu.handle, "menu", &menu.bytes())
    }

    fn load_menu(&mut self, id: i32) -> Result<Option<u32>, Stop> {
        let Some(handle) = self.template(*b"MENU", id)? else { return Ok(None) };
        let menu = self.menu(handle)?;
        if self.integer_at(self.block_of(handle, "menu")?.0 + 6)? != 0 {
            return Err(self.unmodelled_use("with a menu definition of the program's own"));
        }
        self.save_menu(&menu).map(|()| Some(handle))
    }

    /// The menus of the bar, each with the place of its title.
    fn titles(&mut self) -> Result<Vec<(Menu, Rect)>, Stop> {
        let mut titles = Vec::new();
        let mut left = FIRST_TITLE_LEFT;
        for handle in self.toolbox.menu_bar.handles.clone() {
            let menu = self.menu(handle)?;
            let right = left + system_font().width(&printable(&menu.title)) + 2 * TITLE_MARGIN;
            titles.push((menu, Rect::new(left, 1, right, MENU_BAR.bottom - 1)));
            left = right;
        }
        Ok(titles)
    }

    fn hilite(&mut self, id: i32) -> Result<(), Stop> {
        let title =
            self.titles()?.iter().find(|it| it.0.id == id).map(|it| it.1).unwrap_or_default();
        let old = std::mem::replace(&mut self.toolbox.menu_bar.hilited, title);
        self.invert_screen(&old.into())?;
        self.invert_screen(&title.into())
    }

    fn return_choice(&mut self, choice: Option<(i32, usize)>) -> Result<(), Stop> {
        let (id, item) = choice.unwrap_or_default();
        self.hilite(id)?;
        self.return_u32((id as u32) << 16 | item as u32)
    }

    /// Where a user presses to open the menu of this name.
    pub(super) fn menu_title_position(&mut self, name: &str) -> Result<Point, Stop> {
        let titles = self.titles()?;
        let found = titles.iter().find(|it| is_called(&it.0.title, name));
        found.map(|(_, it)| Point { x: it.left + it.width() / 2, y: 10 }).ok_or_else(|| {
            let known: Vec<_> = titles.iter().map(|it| spelled(&it.0.title)).collect();
            self.fault(format!(
                "the script opens the menu {name:?}, but the menu bar has {known:?}"
            ))
        })
    }
}

fn new_menu(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (title, id) = (mac.pop_string()?, mac.pop_integer()?);
    let menu = Menu { id, title, enabled: u32::MAX, ..Menu::default() };
    mac.handle_holding(&menu.bytes()).and_then(|handle| mac.return_u32(handle))
}

fn get_menu(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let id = mac.pop_integer()?;
    mac.load_menu(id).and_then(|handle| mac.return_u32(handle.unwrap_or(0)))
}

fn append_menu(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (text, mut menu) = (mac.pop_string()?, mac.pop_menu()?);
    for description in text.split(|it| b";\r".contains(it)).filter(|it| !it.is_empty()) {
        let (mut item, mut enabled) = (Item::default(), true);
        let mut characters = description.iter().copied();
        while let Some(character) = characters.next() {
            let mut next = || characters.next().unwrap_or(0);
            match character {
                b'(' => enabled = false,
                b'/' => item.key = next(),
                b'!' => item.mark = next(),
                b'^' => item.icon = next().wrapping_sub(b'0'),
                b'<' => {
                    let letter = next();
                    item.style |=
                        b"BIUOS".iter().position(|&it| it == letter).map_or(0, |it| 1 << it);
                }
                _ => item.text.push(character),
            }
        }
        menu.items.push(item);
        menu.set_enabled(menu.items.len(), enabled);
    }
    mac.save_menu(&menu)
}

/// The simulated System file has no desk accessories.
fn append_res_menu(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (kind, _) = (mac.machine.pop_u32()?.to_be_bytes(), mac.pop_menu()?);
    if kind == *b"DRVR" { Ok(()) } else { Err(mac.unmodelled_use("with types other than 'DRVR'")) }
}

fn clear_menu_bar(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    mac.toolbox.menu_bar.handles.clear();
    Ok(())
}

fn insert_menu(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (before, menu, titles) = (mac.pop_integer()?, mac.pop_menu()?, mac.titles()?);
    if before == -1 {
        return Err(mac.unmodelled_use("with submenus and pop-up menus"));
    }
    if titles.iter().all(|it| it.0.id != menu.id) {
        let place = titles.iter().position(|it| it.0.id == before).unwrap_or(titles.len());
        mac.toolbox.menu_bar.handles.insert(place, menu.handle);
    }
    Ok(())
}

fn delete_menu(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let id = mac.pop_integer()?;
    if let Some(place) = mac.titles()?.iter().position(|it| it.0.id == id) {
        mac.toolbox.menu_bar.handles.remove(place);
    }
    Ok(())
}

fn get_menu_handle(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (id, titles) = (mac.pop_integer()?, mac.titles()?);
    mac.return_u32(titles.iter().find(|it| it.0.id == id).map_or(0, |it| it.0.handle))
}

fn get_new_m_bar(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let id = mac.pop_integer()?;
    let Some(handle) = mac.template(*b"MBAR", id)? else { return mac.return_u32(0) };
    let (address, _) = mac.block_of(handle, "resource")?;
    let count = u32::from(mac.machine.read_u16(address)?);
    let ids = (1..=count).map(|at| mac.integer_at(address + 2 * at));
    let mut list = words(&[(count * LIST_ENTRY_SIZE) as i32, 0, 0]);
    for menu in ids.collect::<Result<Vec<_>, _>>()? {
        let handle = mac.load_menu(menu)?;
        let missing = || mac.refusal(&format!("found no 'MENU' {menu}, which 'MBAR' {id} lists"));
        list.extend(handle.ok_or_else(missing)?.to_be_bytes().into_iter().chain([0, 0]));
    }
    mac.handle_holding(&list).and_then(|handle| mac.return_u32(handle))
}

fn set_menu_bar(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let handle = mac.pop_address()?;
    let (address, _) = mac.block_of(handle, "menu list")?;
    let count = u32::from(mac.machine.read_u16(address)?) / LIST_ENTRY_SIZE;
    let handles = (1..=count).map(|at| mac.address_at(address + at * LIST_ENTRY_SIZE));
    mac.toolbox.menu_bar.handles = handles.collect::<Result<_, _>>()?;
    Ok(())
}

fn draw_menu_bar(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    const CLEAR: i32 = 3;
    mac.clear_menu_bar()?;
    for (menu, place) in mac.titles()? {
        let picture = system_font().render(&printable(&menu.title));
        mac.show(&picture, place.origin() + Point { x: TITLE_MARGIN, y: 2 }, &place.into())?;
        if !menu.is_enabled(0) {
            mac.transfer(SCREEN_BITS, &place.into(), CLEAR, |x, y| (x + y) % 2 == 0)?;
        }
    }
    Ok(())
}

fn enable(mac: &mut Mac, enabled: bool) -> Result<(), Stop> {
    let (item, mut menu) = (mac.machine.pop_u16()?, mac.pop_menu()?);
    menu.set_enabled(item.into(), enabled);
    mac.save_menu(&menu)
}

/// Pops an item's number and its menu. As on a Mac, an item that is not there is passed over.
fn edit(mac: &mut Mac, change: impl FnOnce(&mut Item)) -> Result<(), Stop> {
    let (number, mut menu) = (mac.machine.pop_u16()?, mac.pop_menu()?);
    if let Some(item) = menu.items.get_mut(usize::from(number).wrapping_sub(1)) {
        change(item);
    }
    mac.save_menu(&menu)
}

fn pop_item(mac: &mut Mac) -> Result<Item, Stop> {
    let (number, menu) = (mac.machine.pop_u16()?, mac.pop_menu()?);
    Ok(menu.items.get(usize::from(number).wrapping_sub(1)).cloned().unwrap_or_default())
}

fn check_item(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let mark = if mac.pop_boolean()? { CHECK_MARK } else { 0 };
    edit(mac, |item| item.mark = mark)
}

fn get_item_mark(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (address, item) = (mac.pop_address()?, pop_item(mac)?);
    mac.store(address, &[0, item.mark])
}

fn get_menu_item_text(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (address, item) = (mac.pop_address()?, pop_item(mac)?);
    mac.store(address, &counted(&item.text))
}

fn menu_key(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let key = mac.pop_integer()? as u8;
    let matches = |item: &Item| item.key > SUBMENU_KEY && item.key.eq_ignore_ascii_case(&key);
    let choice = mac
        .titles()?
        .iter()
        .rev()
        .find_map(|(menu, _)| Some((menu.id, menu.choices().find(|it| matches(it.1))?.0)));
    mac.return_choice(choice)
}

/// The menu is gone again when this returns, so it is never drawn.
fn menu_select(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let (start, titles) = (mac.pop_point()?, mac.titles()?);
    let wanted = mac.toolbox.events.menu_item.take();
    let end = mac.track_mouse();
    let Some((menu, title)) = titles.iter().find(|it| it.1.contains(Point { y: 1, ..start }))
    else {
        return mac.return_choice(None);
    };
    let number = if let Some(name) = wanted {
        let Some((number, _)) = menu.choices().find(|it| is_called(&it.1.text, name)) else {
            let known: Vec<_> = menu.choices().map(|it| spelled(&it.1.text)).collect();
            let cause = format!("the script chooses {name:?}, but the enabled items are {known:?}");
            return Err(mac.fault(cause));
        };
        Some(number)
    } else {
        let area =
            Rect::at(Point { x: title.left, y: MENU_BAR.bottom }, menu.width(), menu.height());
        let number = area.contains(end).then(|| ((end.y - area.top) / ITEM_HEIGHT + 1) as usize);
        number.filter(|&it| menu.is_enabled(it))
    };
    mac.return_choice(number.map(|it| (menu.id, it)))
}
