//! QuickDraw's lines, shapes and bit transfers.

use std::ops::Range;

use super::quickdraw::{BLACK, Bits, PATTERN_COPY, Pattern, SCREEN_BITS, port};
use super::quickdraw_regions::EDGE_COST;
use super::traps::Table;
use super::{Mac, Stop};
use crate::screen::{Bitmap, Point, Rect, Region};

const PATTERN_XOR: i32 = 10;
pub(super) const SOURCE_MODES: Range<i32> = 0..8;
const PATTERN_MODES: Range<i32> = 8..16;

pub(super) const TRAPS: Table = &[
    (0xA865, get_pixel),
    (0xA891, |mac, _| line(mac, |_, to| to)),
    (0xA892, |mac, _| line(mac, |from, by| from + by)),
    (0xA8A1, |mac, _| shape(mac, Verb::Frame, Shape::Rect)),
    (0xA8A2, |mac, _| shape(mac, Verb::Paint, Shape::Rect)),
    (0xA8A3, |mac, _| shape(mac, Verb::Erase, Shape::Rect)),
    (0xA8A4, |mac, _| shape(mac, Verb::Invert, Shape::Rect)),
    (0xA8A5, |mac, _| shape(mac, Verb::Fill, Shape::Rect)),
    (0xA8B0, |mac, _| shape(mac, Verb::Frame, Shape::RoundRect)),
    (0xA8B1, |mac, _| shape(mac, Verb::Paint, Shape::RoundRect)),
    (0xA8B2, |mac, _| shape(mac, Verb::Erase, Shape::RoundRect)),
    (0xA8B3, |mac, _| shape(mac, Verb::Invert, Shape::RoundRect)),
    (0xA8B4, |mac, _| shape(mac, Verb::Fill, Shape::RoundRect)),
    (0xA8B7, |mac, _| shape(mac, Verb::Frame, Shape::Oval)),
    (0xA8B8, |mac, _| shape(mac, Verb::Paint, Shape::Oval)),
    (0xA8B9, |mac, _| shape(mac, Verb::Erase, Shape::Oval)),
    (0xA8BA, |mac, _| shape(mac, Verb::Invert, Shape::Oval)),
    (0xA8BB, |mac, _| shape(mac, Verb::Fill, Shape::Oval)),
    (0xA8D3, |mac, _| shape(mac, Verb::Paint, Shape::Region)),
    (0xA8D4, |mac, _| shape(mac, Verb::Erase, Shape::Region)),
    (0xA8D5, |mac, _| shape(mac, Verb::Invert, Shape::Region)),
    (0xA8D6, |mac, _| shape(mac, Verb::Fill, Shape::Region)),
    (0xA8EC, copy_bits),
];

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Frame,
    Paint,
    Erase,
    Invert,
    Fill,
}

#[derive(Clone, Copy)]
enum Shape {
    Rect,
    RoundRect,
    Oval,
    Region,
}

fn tiled(pattern: Pattern) -> impl Fn(i32, i32) -> bool {
    move |x, y| pattern[(y & 7) as usize] & 0x80 >> (x & 7) != 0
}

impl Mac<'_> {
    /// A mode's low two bits choose copy, or, xor or clear. The next inverts the source.
    pub(super) fn transfer(
        &mut self,
        bits: Bits,
        area: &Region,
        mode: i32,
        source: impl Fn(i32, i32) -> bool,
    ) -> Result<(), Stop> {
        let area = area.and(&bits.bounds.into());
        let bounds = area.bounds();
        for y in bounds.top..bounds.bottom {
            for &[left, right] in area.row(y).as_chunks().0 {
                let (first, last) = (bits.locate(left, y).0, bits.locate(right - 1, y).0);
                self.machine.charge((right - left) as u32);
                let bytes = self.machine.writable(first, last - first + 1)?;
                for x in left..right {
                    let (address, mask) = bits.locate(x, y);
                    let byte = &mut bytes[(address - first) as usize];
                    let ink = if source(x, y) == (mode & 4 == 0) { mask } else { 0 };
                    *byte = match mode & 3 {
                        0 => *byte & !mask | ink,
                        1 => *byte | ink,
                        2 => *byte ^ ink,
                        _ => *byte & !ink,
                    };
                }
            }
        }
        Ok(())
    }

    pub(super) fn fill_screen(&mut self, area: &Region, pattern: Pattern) -> Result<(), Stop> {
        self.transfer(SCREEN_BITS, area, PATTERN_COPY, tiled(pattern))
    }

    pub(super) fn invert_screen(&mut self, area: &Region) -> Result<(), Stop> {
        self.transfer(SCREEN_BITS, area, PATTERN_XOR, tiled(BLACK))
    }

    /// Copies a picture to the screen, with its top left corner at `origin`.
    pub(super) fn show(
        &mut self,
        picture: &Bitmap,
        origin: Point,
        clip: &Region,
    ) -> Result<(), Stop> {
        let area = clip.and(&Rect::at(origin, picture.width, picture.height).into());
        self.transfer(SCREEN_BITS, &area, 0, |x, y| picture.is_black(x - origin.x, y - origin.y))
    }

    pub(super) fn pattern_at(&self, address: u32) -> Result<Pattern, Stop> {
        // QuickDraw reads patterns by longs, so an odd one crashes a 68000.
        let (high, low) = (self.machine.read_u32(address)?, self.machine.read_u32(address + 4)?);
        Ok((u64::from(high) << 32 | u64::from(low)).to_be_bytes())
    }

    pub(super) fn checked_mode(&self, mode: i32, allowed: Range<i32>) -> Result<i32, Stop> {
        let refusal = || self.refusal(&format!("cannot draw in transfer mode {mode}"));
        allowed.contains(&mode).then_some(mode).ok_or_else(refusal)
    }

    /// Draws in the current port.
    pub(super) fn draw(
        &mut self,
        area: &Region,
        mode: i32,
        source: impl Fn(i32, i32) -> bool,
    ) -> Result<(), Stop> {
        let port = self.current_port()?;
        self.machine.charge((area.complexity() + area.bounds().height() as u32) * EDGE_COST);
        if self.integer_at(port + port::PEN_LEVEL)? < 0 {
            return Ok(());
        }
        let area = area.and(&self.drawable(port)?);
        self.transfer(self.bits_at(port + port::BITS)?, &area, mode, source)
    }

    fn draw_with_pen(&mut self, area: &Region) -> Result<(), Stop> {
        let port = self.current_port()?;
        // The ROM takes a source mode for the pattern mode that is like it.
        let mode = self.checked_mode(self.integer_at(port + port::PEN_MODE)? | 8, PATTERN_MODES)?;
        self.draw(area, mode, tiled(self.pattern_at(port + port::PEN_PATTERN)?))
    }

    fn pixel(&self, bits: Bits, point: Point) -> Result<bool, Stop> {
        if !bits.bounds.contains(point) {
            return Err(self.refusal("reads outside its BitMap's bounds"));
        }
        let (address, mask) = bits.locate(point.x, point.y);
        Ok(self.machine.read_u8(address)? & mask != 0)
    }
}

fn line(mac: &mut Mac, end: fn(Point, Point) -> Point) -> Result<(), Stop> {
    let (argument, port) = (mac.pop_point()?, mac.current_port()?);
    let from = mac.point_at(port + port::PEN_LOCATION)?;
    let to = end(from, argument);
    mac.store_point(port + port::PEN_LOCATION, to)?;
    mac.draw_with_pen(&Region::line(from, to, mac.point_at(port + port::PEN_SIZE)?))
}

fn shape(mac: &mut Mac, verb: Verb, shape: Shape) -> Result<(), Stop> {
    let port = mac.current_port()?;
    let pattern = if verb == Verb::Fill { mac.pop_address()? } else { port + port::BACK_PATTERN };
    let oval = match shape {
        Shape::Rect | Shape::Region => Point::default(),
        Shape::RoundRect => mac.pop_point()?,
        Shape::Oval => Point { x: i32::MAX, y: i32::MAX },
    };
    let area = match (shape, verb) {
        (Shape::Region, _) => mac.pop_region()?,
        (_, Verb::Frame) => {
            let (rect, pen) = (mac.pop_rect()?, mac.point_at(port + port::PEN_SIZE)?);
            let pen = Point { x: pen.x.max(0), y: pen.y.max(0) };
            let inner = Point { x: oval.x.max(0), y: oval.y.max(0) } - pen - pen;
            Region::rounded(rect, oval).without(&Region::rounded(rect.inset(pen), inner))
        }
        _ => Region::rounded(mac.pop_rect()?, oval),
    };
    match verb {
        Verb::Frame | Verb::Paint => mac.draw_with_pen(&area),
        Verb::Erase | Verb::Fill => mac.draw(&area, PATTERN_COPY, tiled(mac.pattern_at(pattern)?)),
        Verb::Invert => mac.draw(&area, PATTERN_XOR, tiled(BLACK)),
    }
}

fn get_pixel(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let point = mac.pop_point()?;
    mac.return_boolean(mac.pixel(mac.bits_at(mac.current_port()? + port::BITS)?, point)?)
}

fn copy_bits(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let mask = match mac.address_at(mac.machine.a(7))? {
        0 => mac.pop_address().map(|_| None)?,
        _ => Some(mac.pop_region()?),
    };
    let (mode, to, from) = (mac.pop_integer()?, mac.pop_rect()?, mac.pop_rect()?);
    let (target, source) = (mac.pop_address()?, mac.pop_address()?);
    let (target, source) = (mac.bits_at(target)?, mac.bits_at(source)?);
    let (mode, port) = (mac.checked_mode(mode, SOURCE_MODES)?, mac.current_port()?);
    let mut area = Region::from(to).and(&mask.unwrap_or_else(|| to.into()));
    if target.base == mac.address_at(port + port::BITS)? {
        area = area.and(&mac.drawable(port)?);
    }
    if from.is_empty() || area.is_empty() {
        return Ok(());
    }
    // The two may overlap, so the source's rows are copied first.
    let last = Point { x: from.right - 1, y: from.bottom - 1 };
    mac.pixel(source, from.origin()).and(mac.pixel(source, last))?;
    let (start, end) = (source.locate(from.left, from.top).0, source.locate(last.x, last.y).0);
    let bytes = mac.machine.read(start, end - start + 1)?.to_vec();
    mac.machine.charge(end - start);
    let scaled = |at: i32, old: i32, new: i32| (at as u32 * old as u32 / new as u32) as i32;
    mac.transfer(target, &area, mode, |x, y| {
        let x = from.left + scaled(x - to.left, from.width(), to.width());
        let y = from.top + scaled(y - to.top, from.height(), to.height());
        let (address, mask) = source.locate(x, y);
        bytes[(address - start) as usize] & mask != 0
    })
}
