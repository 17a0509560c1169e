//! From a target's program to the images that ship beside it.

use segue_model::Outcome;
use segue_model::image::ExtraFile;

use super::linkage::Dll;
use super::target::{TargetInput, convert, image, ready_made, stage_of};
use crate::action::Item;
use crate::database::Db;
use crate::plan::ImagePlan;
use crate::report::Stage;
use crate::store::{Blob, Digest};

/// A digest for each of the target's images. Each is an action of its own.
#[salsa::tracked]
pub fn images(db: &dyn Db, target: TargetInput) -> Outcome<Vec<Digest>> {
    let Some([program]) = image(db, target).value else { return Outcome::new(None, Vec::new()) };
    // A target fails with its DLLs, whose own targets say why.
    let dll = |it: &Dll| Some(Item::product(&it.file_name, image(db, it.target).value?[0]));
    let Some(dlls) = target.dlls(db).iter().map(dll).collect::<Option<Vec<_>>>() else {
        return Outcome::new(None, Vec::new());
    };
    let (mut digests, mut diagnostics) = (Vec::new(), Vec::new());
    for plan in target.images(db) {
        let outcome = make(db, target, program, &dlls, plan);
        digests.extend(outcome.value.into_iter().flatten());
        diagnostics.extend(outcome.diagnostics);
    }
    Outcome::new(Some(digests), diagnostics)
}

fn make(
    db: &dyn Db,
    target: TargetInput,
    program: Digest,
    dlls: &[Item],
    ImagePlan { options, files }: &ImagePlan,
) -> Outcome<[Digest; 1]> {
    let mut inputs = vec![Item::product("the program", program)];
    let mut options = options.clone();
    for dll in if options.kind.holds_files() { dlls } else { &[] } {
        let source = format!("(linked)/{}", dll.name);
        inputs.push(Item::product(&source, dll.digest));
        options.files.push(ExtraFile { in_place: true, ..ExtraFile::plain(source) });
    }
    for (name, &file) in files {
        match ready_made(db, file, target.attempt(db)) {
            Ok(digest) => inputs.push(Item::file(name, *digest)),
            Err(error) => return Err(error.clone().setting("image")).into(),
        }
    }
    let options = &options;
    let subject = options.kind.file_name(&target.link_options(db).program_name);
    stage_of(db, target, (Stage::Image, &subject), options, inputs.clone(), ["the image"], || {
        let get = |digest| db.shared().store.get(digest).map_err(|error| vec![error]);
        let read = |it: &Item| Ok((it.name.clone(), get(it.digest)?));
        let contents = inputs[1..].iter().map(read).collect::<Result<_, Vec<_>>>()?;
        Ok(convert(segue_image::image(&get(program)?, options, &contents), |bytes| {
            [Blob::new(bytes)]
        }))
    })
}
