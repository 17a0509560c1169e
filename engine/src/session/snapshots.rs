//! Starts a build from the snapshot of the last, and leaves one for the next.

use segue_model::cancellation;

use super::Session;
use crate::database::Db;
use crate::report::Report;
use crate::snapshot::compiles::Memory;
use crate::snapshot::{self, Slot, Success, questions};

/// What `segue build` prints of a build that succeeded, apart from its report.
pub struct Summary {
    pub lines: Vec<String>,
    pub target_count: usize,
}

impl Session {
    /// Reports the last build of these targets again, if there is nothing to do. Otherwise the
    /// session may build once, and then [`Self::save_snapshot`].
    pub fn resume(&mut self, names: &[String], report: &mut Report) -> Option<Summary> {
        let slot = self.slot(names);
        let (mut last, circumstances) = (slot.read(), snapshot::circumstances(&self.options));
        self.clangs = last.clangs.clone();
        if last.is_edited_again() {
            self.stand_by();
        }
        let compared = slot.compare(&mut last, circumstances, self.folder(), self.store());
        if let Some(success) = last.success.take().filter(|_| compared.is_current) {
            let Success { targets, diagnostics, roots, lines, target_count, .. } = success;
            (report.targets, report.diagnostics, self.roots) = (targets, diagnostics, roots);
            tracing::debug!("all is as the snapshot has it");
            self.tidy_up();
            return Some(Summary { lines, target_count });
        }
        let (shared, memory) = (self.db.shared(), Memory::new(last, compared.is_unchanged));
        if memory.is_outdated() {
            self.stand_by();
        }
        shared.files.expect(memory.unchanged().map(|it| (it.path.clone(), it.sight)).collect());
        let _ = shared.memory.set(memory);
        questions::start();
        None
    }

    /// There is a `summary` if every target was built.
    pub fn save_snapshot(&self, names: &[String], report: &Report, summary: Option<&Summary>) {
        let (shared, notes) = (self.db.shared(), questions::finish());
        // A database that was started afresh has no memory.
        let Some(memory) = shared.memory.get() else { return };
        let (inputs, positions, were_steady) = shared.files.steady();
        // A message may be about the work itself, as a launcher's is, and so not come again.
        let will_repeat = (report.ran.is_empty() || report.diagnostics.is_empty())
            && were_steady
            && report.is_ok()
            && self.lock().is_saved()
            && !cancellation::is_requested();
        let success = summary.filter(|_| will_repeat).map(|summary| Success {
            circumstances: snapshot::circumstances(&self.options),
            outputs: notes.outputs,
            answers: notes.answers,
            targets: report.targets.clone(),
            diagnostics: report.diagnostics.clone(),
            roots: self.roots.clone(),
            lines: summary.lines.clone(),
            target_count: summary.target_count,
        });
        let (compiles, clangs) = (memory.compiles(&positions), self.clangs.clone());
        self.slot(names).write(&memory.last.next(
            inputs,
            compiles,
            memory.take_links(),
            clangs,
            success,
        ));
    }

    fn slot(&self, names: &[String]) -> Slot {
        Slot::new(self.folder(), self.store(), self.db.shared().own_digest, names)
    }
}
