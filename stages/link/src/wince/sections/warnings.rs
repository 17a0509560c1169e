//! What is legal in a module's sections, and is likely to be a mistake.

use std::collections::{BTreeMap, BTreeSet};

use segue_model::Diagnostic;
use segue_model::object::Usage;
use segue_model::options::LinkOptions;
use segue_model::sections::{Attributes, Rule};

use super::{Section, base_name};
use crate::limits::MOST_ERRORS;
use crate::program::{PieceId, PieceKind, Program};

type Groups<'a> = BTreeMap<&'a str, Vec<PieceId>>;

pub(super) fn names_alike(program: &Program, groups: &Groups) -> Vec<Diagnostic> {
    let mut spellings = BTreeMap::<String, BTreeMap<&str, PieceId>>::new();
    for (name, members) in groups {
        let name = base_name(name);
        spellings.entry(name.to_ascii_lowercase()).or_default().entry(name).or_insert(members[0]);
    }
    let warning = |names: BTreeMap<&str, PieceId>| {
        let quoted: Vec<_> = names.keys().map(|it| format!("`{it}`")).collect();
        let quoted = quoted.join(" and ");
        Diagnostic::warning(format!("the sections {quoted} differ only in case, and stay apart"))
            .notes(names.iter().map(|(name, &id)| {
                format!("`{name}` holds `{}` in {}", program[id].name(), program[id].file())
            }))
            .help("spell them alike, or give one another name")
    };
    spellings.into_values().filter(|it| it.len() > 1).take(MOST_ERRORS).map(warning).collect()
}

/// Only the recipe's: a header may well declare a section that a program does not fill.
pub(super) fn idle_rules(options: &LinkOptions, groups: &Groups) -> Vec<Diagnostic> {
    let rules = &options.sections.rules;
    let mut known: BTreeSet<&str> = groups.keys().flat_map(|&it| [it, base_name(it)]).collect();
    known.extend([".text", ".rdata", ".data", ".bss"]);
    known.extend(super::rules::TABLES);
    known.extend(rules.iter().filter_map(|it| match &it.1 {
        Rule::MergeInto(into) => Some(&**into),
        _ => None,
    }));
    let names = rules.iter().map(|it| &it.0).chain(options.shape.scopes.keys());
    let warning = |name| {
        Diagnostic::warning(format!("nothing is in a section called `{name}`"))
            .setting("sections")
            .note("letter case counts, and what is unused or inlined everywhere is in no section")
            .help("correct the name, or take it out")
    };
    names.filter(|it| known.insert(it)).take(MOST_ERRORS).map(warning).collect()
}

pub(super) fn calls_into_pageable(program: &Program, sections: &[Section]) -> Vec<Diagnostic> {
    let is_pageable = |section: &Section| !section.attributes.has(Attributes::NOT_PAGED);
    let mut pageable = vec![None; program.pieces.len()];
    for section in sections.iter().filter(|it| is_pageable(it)) {
        section.members().for_each(|id| pageable[id.index()] = Some(section.name));
    }
    let mut warnings = Vec::new();
    for section in sections.iter().filter(|it| !is_pageable(it)) {
        let mut calls = BTreeSet::new();
        for from in section.members().filter(|&id| program[id].kind == PieceKind::Code) {
            for reference in program.references(from) {
                let to = reference.target.piece().filter(|&id| program[id].kind == PieceKind::Code);
                if let Some(to) = to
                    && let Some(home) = pageable[to.index()]
                {
                    let offset = reference.offset;
                    let label = program[from].labels().rfind(|it| it.0 <= offset);
                    let is_call = reference.usage == Usage::Call;
                    calls.insert((from, label.map(|it| it.1), to, home, is_call));
                }
            }
        }
        let mut notes: Vec<_> = (calls.iter().take(MOST_ERRORS))
            .map(|&(from, label, to, home, is_call)| {
                let caller = label.map_or(program[from].name(), segue_model::text::demangle);
                let verb = if is_call { "calls" } else { "takes the address of" };
                let (file, callee) = (program[from].file(), program[to].name());
                format!("`{caller}` in {file} {verb} `{callee}` in `{home}`")
            })
            .collect();
        let more = calls.len() - notes.len();
        notes.extend((more > 0).then(|| format!("and {more} more")));
        if !calls.is_empty() {
            let message = format!("non-pageable code in `{}` calls pageable code", section.name);
            warnings.push(Diagnostic::warning(message).notes(notes).help(format!(
                "move what it calls: `segmentation {{ segment \"Fixed\" section=\"{}\" \
                 {{ symbols … }} }}`",
                section.parts[0].groups.first().map_or(section.name, |it| it.0),
            )));
        }
    }
    warnings
}
