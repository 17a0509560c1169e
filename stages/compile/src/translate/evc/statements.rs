//! Where statements end and which names they declare, each found in one pass over the tokens.

use super::Code;

/// The words that can stand before a variable's name without being its type.
const NO_TYPES: [&str; 14] = [
    "and", "bitand", "bitor", "case", "compl", "delete", "do", "else", "not", "or", "return",
    "sizeof", "throw", "xor",
];

/// For each token, the first token after a statement that starts there.
pub(super) fn ends(code: &Code) -> Vec<usize> {
    let count = code.tokens.len();
    let (mut ends, mut semicolons) = (vec![0; count], vec![None; count + 1]);
    for index in (0..count).rev() {
        let (word, next) = (code.at(index), code.after(index));
        semicolons[index] = if word == b";" { Some(index) } else { semicolons[next] };
        let end_of = |start: usize| ends.get(start).copied().unwrap_or(start + 1);
        ends[index] = match word {
            b"if" => match end_of(code.after(index + 1)) {
                end if code.at(end) == b"else" => end_of(end + 1),
                end => end,
            },
            b"for" | b"while" | b"switch" => end_of(code.after(index + 1)),
            b"do" => code.after(end_of(index + 1) + 1) + 1,
            b"{" => next,
            _ => semicolons[index].unwrap_or(index) + 1,
        };
    }
    ends
}

/// For each token, whether it is the first name of a declaration or, in a block, a later one, as
/// in `int n = 0, i;`.
pub(super) fn declared_names(code: &Code) -> Vec<bool> {
    let first_names = names_after_types(code);
    let mut declared = first_names.clone();
    // By block: whether its latest statement is a declaration, once that is known.
    let mut is_declaring = vec![None; code.tokens.len()];
    for (index, &parent) in code.parents.iter().enumerate() {
        let Some(block) = parent.filter(|&it| code.at(it) == b"{") else { continue };
        match code.before(index) {
            b"," => declared[index] = is_declaring[block] == Some(true),
            b";" | b"}" if code.is_word(index) => is_declaring[block] = None,
            _ => {}
        }
        if matches!(code.at(index), b"=" | b"(" | b"[" | b"{" | b",") {
            is_declaring[block].get_or_insert(first_names[index - 1]);
        }
    }
    declared
}

/// For each token, whether it is a name with only a type between the start of a statement and it.
fn names_after_types(code: &Code) -> Vec<bool> {
    // While the statement may still be a type: how many `<` are open.
    let mut angles = None;
    // Whether a word came before any `*` or `&`.
    let mut has_type = None;
    let step = |index: usize| {
        let is_operand = code.before(index) == b":"
            || [code.before(index.wrapping_sub(1)), code.before(index)] == [b"&"; 2];
        let is_name = angles == Some(0) && has_type == Some(true) && code.is_word(index);
        match code.at(index) {
            b";" | b"{" | b"}" | b"(" => (angles, has_type) = (Some(0_usize), None),
            b"<" => angles = angles.map(|it| it + 1),
            b">" => angles = angles.and_then(|it| it.checked_sub(1)),
            b"," => angles = angles.filter(|&it| it > 0),
            b"*" | b"&" => has_type = has_type.or(Some(false)),
            b":" if code.before(index) == b":" || code.at(index + 1) == b":" => {}
            word if code.is_word(index) && !NO_TYPES.iter().any(|it| it.as_bytes() == word) => {
                has_type = has_type.or(Some(true));
            }
            _ => angles = None,
        }
        is_name && !is_operand
    };
    (0..code.tokens.len()).map(step).collect()
}

/// Whether a statement stands in a block, and is not the body of another.
pub(super) fn stands_in_block(code: &Code, mut index: usize) -> bool {
    while code.before(index) == b":" && code.is_word(index.wrapping_sub(2)) {
        match code.before(index - 2) {
            b")" | b"else" | b"do" => index -= 2,
            _ => return true,
        }
    }
    matches!(code.before(index), b";" | b"{" | b"}" | b":")
}
