//! QuickDraw's text: its fonts, its measures and its drawing.

use segue_formats::mac_roman;

use super::quickdraw::port;
use super::quickdraw_drawing::SOURCE_MODES;
use super::toolbox::words;
use super::traps::Table;
use super::{Mac, Stop};
use crate::screen::{Font, Point, Rect};

pub(super) const TRAPS: Table = &[
    (0xA883, |mac, _| pop_character(mac).and_then(|it| draw_text(mac, &it))),
    (0xA884, |mac, _| mac.pop_string().and_then(|it| draw_text(mac, &it))),
    (0xA885, |mac, _| pop_text(mac).and_then(|it| draw_text(mac, &it))),
    (0xA886, |mac, _| pop_text(mac).and_then(|it| measure(mac, &it))),
    (0xA88B, get_font_info),
    (0xA88C, |mac, _| mac.pop_string().and_then(|it| measure(mac, &it))),
    (0xA88D, |mac, _| pop_character(mac).and_then(|it| measure(mac, &it))),
];

pub(super) fn system_font() -> Font {
    let mut font = Font::of_size(12);
    font.bold = true;
    font
}

/// Mac Roman text in the characters that the fonts have.
pub(super) fn printable(text: &[u8]) -> String {
    let stand_in = |character| match character {
        '\x14' | '\u{F8FF}' => '@',
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '–' | '—' => '-',
        '•' => '·',
        '\r' | '\t' => ' ',
        _ => character,
    };
    mac_roman::decode(text).replace('…', "...").chars().map(stand_in).collect()
}

impl Mac<'_> {
    fn port_font(&self) -> Result<Font, Stop> {
        let port = self.current_port()?;
        let face = self.machine.read_u8(port + port::TEXT_FACE)?;
        if face > 7 {
            return Err(self.unmodelled_use("in styles other than bold, italic and underline"));
        }
        let size = self.integer_at(port + port::TEXT_SIZE)?;
        let mut font = Font::of_size(if size == 0 { 12 } else { size });
        font.bold = face & 1 != 0 || self.integer_at(port + port::TEXT_FONT)? == 0;
        font.italic = face & 2 != 0;
        font.underlined = face & 4 != 0;
        Ok(font)
    }
}

fn pop_character(mac: &mut Mac) -> Result<Vec<u8>, Stop> {
    Ok(vec![mac.pop_integer()? as u8])
}

fn pop_text(mac: &mut Mac) -> Result<Vec<u8>, Stop> {
    let (count, first, buffer) = (mac.pop_integer()?, mac.pop_integer()?, mac.pop_address()?);
    Ok(mac.machine.read(buffer.wrapping_add_signed(first), count.max(0) as u32)?.to_vec())
}

fn draw_text(mac: &mut Mac, text: &[u8]) -> Result<(), Stop> {
    let (font, port) = (mac.port_font()?, mac.current_port()?);
    let mode = mac.checked_mode(mac.integer_at(port + port::TEXT_MODE)? & !8, SOURCE_MODES)?;
    let (picture, pen) = (font.render(&printable(text)), mac.point_at(port + port::PEN_LOCATION)?);
    mac.machine.charge((picture.width * picture.height) as u32);
    mac.store_point(port + port::PEN_LOCATION, pen + Point { x: picture.width, y: 0 })?;
    let area = Rect::at(pen - Point { x: 0, y: font.ascent() }, picture.width, picture.height);
    mac.draw(&area.into(), mode, |x, y| picture.is_black(x - area.left, y - area.top))
}

fn measure(mac: &mut Mac, text: &[u8]) -> Result<(), Stop> {
    mac.machine.charge(8 * text.len() as u32);
    mac.return_u16(mac.port_font()?.width(&printable(text)) as u16)
}

fn get_font_info(mac: &mut Mac, _: u16) -> Result<(), Stop> {
    let font = mac.port_font()?;
    mac.pop_and_store(&words(&[font.ascent(), font.descent(), font.width("M"), 1]))
}
