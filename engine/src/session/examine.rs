//! Questions to the linker about a target that has just been built.

use segue_link::Input;
use segue_model::Outcome;
use segue_model::options::LinkOptions;
use segue_schema::Target;

use super::Session;
use crate::database::Db;
use crate::queries::linkage::link_options;
use crate::queries::target::{final_members, link_files};

impl Session {
    /// Hands `ask` what the target was linked from.
    pub fn examine<T>(
        &self,
        target: &Target,
        ask: impl FnOnce(&[Input], &LinkOptions) -> Outcome<T>,
    ) -> Outcome<T> {
        let (db, input) = (&self.db, self.inputs[&target.name]);
        let answer = || {
            let files = link_files(db, input, final_members(db, input)?)?;
            let inputs =
                db.shared().objects.with(&target.name, |it| it.inputs(self.store(), &files))?;
            Ok(ask(&inputs, link_options(db, input).as_ref().map_err(Vec::clone)?))
        };
        answer().unwrap_or_else(|errors| Outcome::new(None, errors))
    }
}
