//! The map's account of templates and of folded functions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use segue_model::text::{demangle, demangle_bare, grouped, without_template_arguments};

use crate::program::{PieceKind, Program};

#[derive(Default)]
struct Cost {
    bytes: u64,
    instances: u32,
    folded: u32,
}

pub(crate) fn lines(program: &Program) -> Vec<String> {
    let mut templates: BTreeMap<String, Cost> = BTreeMap::new();
    let (mut folds, mut saved) = (Vec::new(), 0);
    for (id, piece) in program.ids().zip(&program.pieces).filter(|it| it.1.kind == PieceKind::Code)
    {
        if let Some(template) = piece.symbol().and_then(template_of) {
            let cost = templates.entry(template).or_default();
            cost.bytes += u64::from(piece.size);
            cost.instances += 1;
        }
        for name in program.folded(id) {
            if let Some(template) = template_of(name) {
                templates.entry(template).or_default().folded += 1;
            }
            saved += u64::from(piece.size);
            folds.push(format!("  {}  is  {}", demangle(name), piece.name()));
        }
    }

    let mut templates: Vec<_> = templates.into_iter().collect();
    templates.sort_by_key(|it| Reverse(it.1.bytes));
    let mut lines = Vec::new();
    if !templates.is_empty() {
        let total = grouped(templates.iter().map(|it| it.1.bytes).sum::<u64>());
        lines.push(format!(
            "templates: {total} bytes; each one's bytes, instances and folded ones:"
        ));
    }
    lines.extend(templates.iter().map(|(name, Cost { bytes, instances, folded })| {
        format!("{:>10} {instances:5} {folded:5}  {name}", grouped(*bytes))
    }));
    if !folds.is_empty() {
        let count = grouped(folds.len() as u64);
        lines.push(format!("folded functions: {count}, which saves {} bytes", grouped(saved)));
    }
    lines.extend(folds);
    lines
}

fn template_of(symbol: &str) -> Option<String> {
    // Every list of template arguments starts with this letter.
    let name = symbol.contains('I').then(|| demangle_bare(symbol))?;
    without_template_arguments(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_of_a_template_have_one_name() {
        let cases = [
            ("_Z5twiceIiET_S0_", Some("twice<>")),
            ("_ZN3BoxIS_IiEE3getEv", Some("Box<>::get")),
            ("_ZN3BoxIiEptEv", Some("Box<>::operator->")),
            ("_ZN4ItemltERKS_", None),
            ("Init", None),
        ];
        for (symbol, expected) in cases {
            assert_eq!(template_of(symbol).as_deref(), expected);
        }
    }
}
