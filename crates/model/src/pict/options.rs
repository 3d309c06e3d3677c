//! PICT's command line.

use std::collections::HashSet;

use super::{Code, Failure, number};

pub const USAGE: &str = "\
Usage: pict MODEL [options]

Options begin with / or -:
 /o:N|max      Order of combinations (default: 2)
 /d:C          Separator for values (default: ,)
 /a:C          Separator for aliases (default: |)
 /n:C          Prefix of negative values (default: ~)
 /e:FILE       Seed rows, which the suite starts with
 /r[:N]        Random seed (default: 0; without N, the clock)
 /b:N          Try N seeds, and keep the smallest suite
 /f:text|json  Output format (default: text)
 /c            Tell upper case from lower case in the model
 /s            Print statistics instead of rows
 /t:N          Threads (default: all cores)
 /v            Print the model as it was understood
 /p, /x[:N]    Take the first complete suite";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// 2, or less if the model allows no more.
    #[default]
    Default,
    Exactly(usize),
    Max,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub order: Order,
    pub value_separator: char,
    pub alias_separator: char,
    pub negative_prefix: char,
    pub case_sensitive: bool,
    pub seed_file: Option<String>,
    pub random_seed: Option<u16>,
    pub tries: u16,
    pub threads: Option<u16>,
    pub json: bool,
    pub statistics: bool,
    pub verbose: bool,
    pub preview: bool,
    pub approximate: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            order: Order::Default,
            value_separator: ',',
            alias_separator: '|',
            negative_prefix: '~',
            case_sensitive: false,
            seed_file: None,
            random_seed: None,
            tries: 1,
            threads: None,
            json: false,
            statistics: false,
            verbose: false,
            preview: false,
            approximate: false,
        }
    }
}

impl Options {
    /// Reads the arguments after the model's path. A bare `/r` takes `clock` as its seed.
    pub fn parse(arguments: &[String], clock: u16) -> Result<Self, Failure> {
        let (mut options, mut seen) = (Self::default(), HashSet::new());
        for argument in arguments {
            let refuse =
                |message: String| Failure { code: Code::BadOption, message: format!("Input Error: {message}") };
            let Some(letter) = options.set(argument, clock) else {
                return Err(refuse(format!("Unknown option: {argument}; `pict /?` lists the options")));
            };
            if !seen.insert(letter) {
                return Err(refuse(format!("Option '{letter}' was provided more than once")));
            }
        }
        Ok(options)
    }

    fn set(&mut self, argument: &str, clock: u16) -> Option<char> {
        let mut chars = argument.strip_prefix(['/', '-'])?.chars();
        let letter = chars.next()?.to_ascii_lowercase();
        let value = chars.as_str().strip_prefix(':').filter(|value| !value.is_empty());
        let whole = value.and_then(number).map_or(0, |number| number as u32);
        let positive = Some(whole).filter(|&whole| whole > 0);
        let separator = || match value? {
            "space" => Some(' '),
            "tab" => Some('\t'),
            other => other.parse().ok(),
        };
        match (letter, chars.as_str()) {
            ('o', ":max") => self.order = Order::Max,
            ('o', _) => self.order = Order::Exactly(positive? as usize),
            ('d', _) => self.value_separator = separator()?,
            ('a', _) => self.alias_separator = separator()?,
            ('n', _) => self.negative_prefix = value?.parse().ok()?,
            ('e', _) => self.seed_file = Some(value?.into()),
            ('r', "") => self.random_seed = Some(clock),
            ('r', rest) if rest.len() > 1 => self.random_seed = Some(whole as u16),
            ('b', _) => self.tries = positive?.try_into().ok()?,
            ('t', _) => self.threads = Some(positive?.min(4096) as u16),
            ('f', ":text" | ":json") => self.json = value == Some("json"),
            ('c', "") => self.case_sensitive = true,
            ('s', "") => self.statistics = true,
            ('v', "") => self.verbose = true,
            ('p', "") => self.preview = true,
            ('x', rest) if rest.len() != 1 => self.approximate = true,
            _ => return None,
        }
        Some(letter)
    }

    /// The form in which names and values are compared.
    pub(super) fn fold(&self, text: &str) -> String {
        // One character stays one, as in C, so that `?` in a pattern matches `ß`.
        let upper = |c: char| if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap_or(c) } else { c };
        if self.case_sensitive { text.into() } else { text.chars().map(upper).collect() }
    }
}
