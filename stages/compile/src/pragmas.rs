//! `#pragma comment(linker, …)` and `#pragma section`, which clang drops from an ELF object.
//!
//! Its preprocessor keeps them. So a source that may have one is preprocessed once more, and
//! what they ask for is added to the object as directives. Any other source runs nothing more.

use segue_model::Diagnostic;
use segue_model::sections::directive_words;

use crate::Job;

/// Each word of `#pragma section`, as `/SECTION` spells it.
const ATTRIBUTES: [(&str, &str); 7] = [
    ("execute", "E"),
    ("read", "R"),
    ("write", "W"),
    ("shared", "S"),
    ("discard", "D"),
    ("nocache", "!K"),
    ("nopage", "!P"),
];

/// The options that the object's reader or the linker answers. It has no default libraries.
const OPTIONS: [&str; 7] =
    ["ALTERNATENAME", "EXPORT", "INCLUDE", "MERGE", "NODEFAULTLIB", "ORDER", "SECTION"];

pub(crate) fn apply_to(job: &Job) -> bool {
    job.language.is_c_or_cxx() && crate::wince::is_target(job.flags)
}

/// Whether a file may hold one, perhaps in a macro. `-w` silences clang's own word on that.
pub(crate) fn are_mentioned(text: &str) -> bool {
    let is_space = |it: char| it.is_whitespace() || it == '\\';
    let has_comment = text.match_indices("linker").any(|(at, _)| {
        let before = text[..at].trim_end_matches(is_space).strip_suffix('(');
        before.is_some_and(|it| it.trim_end_matches(is_space).ends_with("comment"))
    });
    has_comment
        || text.match_indices("section").any(|(at, _)| {
            let before = text[..at].trim_end_matches(|it| is_space(it) || it == '(' || it == '"');
            let word = before.as_bytes().last_chunk::<6>();
            word.is_some_and(|it| it.eq_ignore_ascii_case(b"pragma"))
        })
}

/// Takes out clang's warnings that it ignores what is read here. Says whether there were any.
pub(crate) fn take_warnings(diagnostics: &mut Vec<Diagnostic>) -> bool {
    let is_answered = |message: &str| {
        let action = message.strip_prefix("known but unsupported action '");
        message.starts_with("'#pragma comment linker' ignored")
            || action.is_some_and(|action| ATTRIBUTES.iter().any(|it| action.starts_with(it.0)))
    };
    diagnostics.extract_if(.., |it| !it.is_error() && is_answered(&it.message)).count() > 0
}

pub(crate) fn add_to(
    object: Vec<u8>,
    job: &Job,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<u8>, Diagnostic> {
    let failure = |cause: &dyn std::fmt::Display| {
        Diagnostic::error(format!("cannot read its pragmas: {cause}"))
            .help("check the unit's `flags`, and that `compiler` names clang")
    };
    let output = job.preprocess(&["-E", "-w"]).map_err(|it| failure(&it))?;
    if !output.status.success() {
        return Err(failure(&String::from_utf8_lossy(&output.stderr).trim()));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let directives: Vec<String> = text.lines().filter_map(directive).collect();
    if directives.is_empty() {
        return Ok(object);
    }
    let directives = directives.join(" ");
    for word in directive_words(&directives) {
        let option = word.strip_prefix(['/', '-']).and_then(|it| it.split(':').next());
        if !option.is_some_and(|it| OPTIONS.contains(&&*it.to_ascii_uppercase())) {
            diagnostics.push(
                Diagnostic::warning(format!("`{word}` is not obeyed in a pragma"))
                    .in_file(job.source_name())
                    .help("say it in the recipe: docs/wince.md lists the options of link.exe"),
            );
        }
    }
    segue_formats::objects::with_directives(object, &directives).map_err(|it| failure(&it))
}

fn directive(line: &str) -> Option<String> {
    let (pragma, arguments) = line.trim_start().strip_prefix("#pragma ")?.split_once('(')?;
    match pragma.trim() {
        "comment" => {
            let (kind, rest) = arguments.split_once(',')?;
            (kind.trim() == "linker").then(|| strings(rest).0)
        }
        "section" => {
            let (name, rest) = strings(arguments);
            let has = |word| rest.split([',', ')']).any(|it| it.trim() == word);
            let letters: String = ATTRIBUTES.iter().filter(|it| has(it.0)).map(|it| it.1).collect();
            // With no attributes the contents decide, so that code stays executable.
            (!letters.is_empty()).then(|| format!("/SECTION:\"{name}\",{letters}"))
        }
        _ => None,
    }
}

/// Joins the string literals at the start of the text, and gives what follows them.
fn strings(mut text: &str) -> (String, &str) {
    let mut joined = String::new();
    while let Some(literal) = text.trim_start().strip_prefix('"') {
        let mut characters = literal.chars();
        while let Some(character) = characters.next().filter(|&it| it != '"') {
            joined.extend(match character {
                '\\' => characters.next().map(|it| if "ntr".contains(it) { ' ' } else { it }),
                _ => Some(character),
            });
        }
        text = characters.as_str();
    }
    (joined, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pragmas_become_directives() {
        let joined = directive(r#"#pragma comment(linker, "/SECTION:" "\"a b\"" ",ER!P")"#);
        assert_eq!(joined.as_deref(), Some(r#"/SECTION:"a b",ER!P"#));
        let section = directive(r#"#pragma section ("write", read, execute,nopage)"#);
        assert_eq!(section.as_deref(), Some(r#"/SECTION:"write",ER!P"#));
        assert_eq!(directive(r#"#pragma comment(lib, "linker")"#), None);
    }

    #[test]
    fn only_the_two_pragmas_count_as_mentions() {
        for text in ["#pragma comment ( linker, X)", "# pragma section(", "__pragma(section(x))"] {
            assert!(are_mentioned(text), "{text}");
        }
        assert!(!are_mentioned("#pragma code_seg(\"a\") __attribute__((section(\"linker\")))"));
    }
}
