//! A command line with `{name}` where a row's values go. No shell reads it.

use std::collections::HashMap;
use std::process::Command;

use tway_model::Model;

/// A test must not be able to use the cluster.
const SECRETS: [&str; 2] = ["TWAY_TOKEN", "TWAY_TOKEN_FILE"];

pub struct Template {
    arguments: Vec<Vec<Piece>>,
    /// The columns that it sees, with their variables.
    variables: Vec<(usize, String)>,
    hidden: Vec<String>,
}

enum Piece {
    Text(String),
    Column(usize),
}

impl Template {
    /// Braces around anything but a column's name stay as they are, and so does a shell's `${name}`.
    pub fn new(words: &[String], model: &Model, sees: impl Fn(usize) -> bool) -> Result<Self, String> {
        let columns: HashMap<_, _> = model.parameters.iter().map(|parameter| &*parameter.name).zip(0..).collect();
        let pieces = |word: &String| {
            let (mut pieces, mut done) = (Vec::new(), 0);
            for (open, _) in word.match_indices('{').filter(|&(open, _)| !word[..open].ends_with('$')) {
                let name = word[open + 1..].split_once('}').map(|(name, _)| name).filter(|_| open >= done);
                let Some((name, &column)) = name.and_then(|name| columns.get_key_value(name)) else { continue };
                if !sees(column) {
                    return Err(format!("the set-up command uses {{{name}}}; add that to --setup-by"));
                }
                pieces.extend([Piece::Text(word[done..open].into()), Piece::Column(column)]);
                done = open + name.len() + 2;
            }
            pieces.push(Piece::Text(word[done..].into()));
            Ok(pieces)
        };
        if words.is_empty() {
            return Err("the command is empty".into());
        }
        let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        Ok(Self {
            arguments: words.iter().map(pieces).collect::<Result<_, _>>()?,
            variables: (0..).zip(model.variables()?).filter(|&(column, _)| sees(column)).collect(),
            hidden: inherited.filter(|name| name.starts_with("TWAY_PARAM_") || SECRETS.contains(&&**name)).collect(),
        })
    }

    /// Whether every row starts the same program.
    pub(super) fn has_one_program(&self) -> bool {
        self.arguments[0].len() == 1
    }

    pub(super) fn command(&self, texts: &[&str]) -> Command {
        let mut words = self.arguments.iter().map(|pieces| {
            let texts = pieces.iter().map(|piece| match piece {
                Piece::Text(text) => text,
                Piece::Column(column) => texts[*column],
            });
            texts.collect::<String>()
        });
        let mut command = Command::new(words.next().expect("a command has a program"));
        self.hidden.iter().for_each(|name| _ = command.env_remove(name));
        command.args(words).envs(self.variables.iter().map(|(column, variable)| (variable, texts[*column])));
        command
    }
}
