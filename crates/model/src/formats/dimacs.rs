//! DIMACS CNF, with the names of variables in comments.

use std::collections::HashMap;

use super::draft::{Draft, too_large};
use crate::error::quoted;
use crate::expr::Expr;
use crate::{Error, MAX_PARAMETERS, Model, Parameter, Source};

pub(super) fn read(source: &Source) -> Result<Model, Error> {
    let mut draft = Draft::new(source);
    let (mut header, mut names) = (None, HashMap::new());
    let (mut literals, mut clause_line) = (Vec::new(), 0);
    for (line, text) in source.lines().map(|(line, text)| (line, text.trim())).filter(|(_, text)| !text.is_empty()) {
        if let Some(comment) = text.strip_prefix(['c', 'C']) {
            if let Some((variable, name, auxiliary)) = naming(comment) {
                names.entry(variable).or_insert((line, name, auxiliary));
            }
        } else if text == "%" {
            // The files of SATLIB end so.
            break;
        } else if let Some((_, variables, _)) = header {
            for word in text.split_whitespace() {
                let Some(literal) = word.parse::<isize>().ok().filter(|n| n.unsigned_abs() <= variables) else {
                    let message =
                        format!("{} is no literal; write a number from -{variables} to {variables}", quoted(word));
                    return Err(draft.error(line, message));
                };
                clause_line = if literals.is_empty() { line } else { clause_line };
                match literal {
                    0 => draft.constrain(clause_line, "", Expr::Any(std::mem::take(&mut literals))),
                    1.. => literals.push(Expr::Variable(literal.unsigned_abs() - 1)),
                    _ => literals.push(!Expr::Variable(literal.unsigned_abs() - 1)),
                }
            }
        } else {
            let (variables, clauses) =
                counts(text).ok_or_else(|| draft.error(line, "expected the header `p cnf VARIABLES CLAUSES`"))?;
            if variables > MAX_PARAMETERS {
                return Err(draft.error(line, too_large()));
            }
            header = Some((line, variables, clauses));
        }
    }
    if !literals.is_empty() {
        draft.constrain(clause_line, "", Expr::Any(literals));
    }
    let (line, variables, clauses) =
        header.ok_or_else(|| source.error("the header `p cnf VARIABLES CLAUSES` is missing"))?;
    let found = draft.model.constraints.len();
    if found != clauses {
        draft.warn(line, format!("the header announces {clauses} clauses, but the file has {found}; is it complete?"));
    }
    for variable in 1..=variables {
        let number = variable.to_string();
        let (line, name, auxiliary) = names.get(&variable).copied().unwrap_or((line, &number, false));
        let mut unique = name.to_owned();
        while draft.has(&unique) {
            unique = format!("{unique}#{variable}");
        }
        if unique != name {
            draft
                .warn(line, format!("two variables are called {}; this one becomes {}", quoted(name), quoted(&unique)));
        }
        let column = draft.declare_unchecked(line, Parameter::boolean(unique))?;
        draft.model.auxiliary.extend(auxiliary.then_some(column));
    }
    draft.finish()
}

/// `12 name`, or `12$ name` for a helper variable.
fn naming(comment: &str) -> Option<(usize, &str, bool)> {
    let (number, name) = comment.trim_start().split_once(char::is_whitespace)?;
    Some((number.trim_end_matches('$').parse().ok()?, name.trim(), number.ends_with('$')))
}

fn counts(header: &str) -> Option<(usize, usize)> {
    match header.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
        ["p", "cnf", variables, clauses] => Some((variables.parse().ok()?, clauses.parse().ok()?)),
        _ => None,
    }
}
