//! The image stage: an executable becomes the files that ship.
//!
//! Internal to segue: nothing here is a stable API.

mod cab;
mod floppy;
mod listing;
mod mac68k;
mod rom;
mod zip;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use segue_model::image::{ImageKind, ShippingOptions};
use segue_model::options::ImageOptions;
use segue_model::text::grouped;
use segue_model::{Diagnostic, Outcome, Platform};

pub use rom::flat_rom;

/// The one file that holds the program: MacBinary on the Mac, elsewhere the executable itself.
pub fn program<'a>(executable: &'a [u8], options: &ImageOptions) -> Outcome<Cow<'a, [u8]>> {
    match options.platform {
        Platform::Mac68k => mac68k::macbinary(executable, &options.identity).map(Cow::Owned).into(),
        Platform::Palm | Platform::Os2 | Platform::Wince => Ok(Cow::Borrowed(executable)).into(),
    }
}

/// The bytes of the files that an image's options name.
pub type Contents = BTreeMap<String, Vec<u8>>;

/// An image of what [`program`] gave.
pub fn image(program: &[u8], options: &ShippingOptions, contents: &Contents) -> Outcome<Vec<u8>> {
    match options.kind {
        ImageKind::BinHex => mac68k::binhex(program).into(),
        ImageKind::AppleDouble => Ok(mac68k::apple_double(program)).into(),
        ImageKind::Hfs => mac68k::hfs(mac68k::application(program), options, contents),
        ImageKind::Floppy => floppy::disk(program, options, contents).into(),
        ImageKind::Cab => cab::installer(program, options, contents).into(),
        ImageKind::Rom => rom::image(program, options, contents).into(),
        ImageKind::Zip => zip::archive(program, options, contents).into(),
    }
}

/// The program in an image that holds nothing else. Any other file is given back as it is.
pub fn program_in(bytes: Vec<u8>, name: &str) -> Result<Vec<u8>, Diagnostic> {
    mac68k::as_macbinary(bytes, name)
}

/// Notes for an error about a full volume.
fn biggest_files(mut sizes: Vec<(usize, &str)>) -> impl Iterator<Item = String> {
    const NAMED: usize = 5;
    sizes.sort_by_key(|it| Reverse(it.0));
    let note = |(size, name)| format!("{name} takes {} bytes", grouped(size as u64));
    sizes.into_iter().take(NAMED).map(note)
}
