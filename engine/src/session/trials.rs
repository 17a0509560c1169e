//! Links of a target that has just been built, under other layouts. They write nothing to `out/`.

use salsa::Setter;
use segue_model::code_graph::CodeGraph;
use segue_model::layout_file::Group;
use segue_model::mac_memory::Peak;
use segue_model::options::LinkOptions;
use segue_model::{Diagnostic, Outcome};
use segue_schema::Target;

use super::Session;
use crate::queries::target;

/// A program that was linked to be tried.
pub struct Trial {
    pub bytes: Vec<u8>,
    pub map: Vec<u8>,
    /// What the linker said.
    pub diagnostics: Vec<Diagnostic>,
}

impl Session {
    pub fn code_graph(&self, target: &Target) -> Outcome<CodeGraph> {
        self.examine(target, segue_link::code_graph)
    }

    /// The groups that the last link was given.
    pub fn layout_of(&self, target: &Target) -> Vec<Group> {
        self.inputs[&target.name].link_options(&self.db).layout.to_vec()
    }

    /// Makes later trials keep room for only these segments, if the target has a memory policy.
    pub fn try_peak(&mut self, target: &Target, names: Vec<String>) {
        let input = self.inputs[&target.name];
        let mut options = input.pack_options(&self.db).clone();
        if let Some(policy) = &mut options.mac_memory.policy {
            policy.peak = Some(Peak::Named { names, layout_file: None });
        }
        input.set_pack_options(&mut self.db).to(options);
    }

    /// `None` if there can be no such program. The next build plans the target afresh.
    pub fn try_layout(&mut self, target: &Target, layout: &[Group]) -> Option<Trial> {
        let input = self.inputs[&target.name];
        let options = input.link_options(&self.db).clone();
        input.set_link_options(&mut self.db).to(LinkOptions { layout: layout.into(), ..options });
        let (link, image) = (target::link(&self.db, input), target::image(&self.db, input));
        // Before they are written, they are still in memory.
        let bytes = image.value.and_then(|it| self.store().get(it[0]).ok());
        let map = link.value.and_then(|it| self.store().get(it[1]).ok());
        self.store().finish_writing().ok()?;
        Some(Trial { bytes: bytes?, map: map?, diagnostics: link.diagnostics.clone() })
    }
}
