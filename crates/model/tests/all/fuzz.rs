//! Damaged files never cause a panic, and whatever is accepted can be lowered and converted.
//!
//! `TWAY_FUZZ_ROUNDS` sets the number of mutants of each sample.

use tway_model::pict::{Options, Pict};
use tway_model::{Model, Source, Suite};

use crate::samples::{self, NATIVE, PICT};
use crate::support::{Dice, read};

fn mutants(text: &str) -> impl Iterator<Item = String> {
    const PIECES: [&str; 30] = [
        "\n",
        "\r",
        "\t",
        " ",
        "\"",
        "'",
        "`",
        "\\",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        ";",
        "#",
        "@",
        "~",
        "-",
        "0",
        "é",
        "ß",
        "\u{a0}",
        "/*",
        "<",
        "..",
        "$",
        "9223372036854775807",
    ];
    let rounds = std::env::var("TWAY_FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    (0..rounds).map(move |seed| {
        let (mut dice, mut chars) = (Dice::new(seed), text.chars().collect::<Vec<_>>());
        for _ in 0..=dice.below(3) {
            let [at, from] = [(); 2].map(|()| dice.below(chars.len() + 1));
            let end = (at + dice.pick(&[0, 0, 1, 1, 4, 20, 1000])).min(chars.len());
            let new: Vec<_> = match dice.below(3) {
                0 => Vec::new(),
                1 => dice.pick(&PIECES).chars().collect(),
                _ => chars[from..].iter().copied().take(dice.below(20)).collect(),
            };
            chars.splice(at..end, new);
        }
        chars.into_iter().collect()
    })
}

#[test]
fn model_readers_survive_damage() {
    for (name, sample) in samples::all() {
        let mut refused = 0;
        for text in mutants(sample) {
            let Ok(model) = read(name, &text) else {
                refused += 1;
                continue;
            };
            let toml = model.to_toml();
            let back = read("m.toml", &toml).unwrap_or_else(|error| panic!("{error}\n{text}\n{toml}"));
            let [problem, again] = [model, back].map(|model| model.problem(None).unwrap());
            assert_eq!((problem.sizes, problem.components), (again.sizes, again.components), "{text}");
        }
        assert!(refused > 0, "{name}");
    }
}

#[test]
fn readers_of_second_files_survive_damage() {
    let (model, sizes) = (read(NATIVE.0, NATIVE.1).unwrap(), Source::new("m", "2 2 2 3"));
    let pict = Pict::read(&Source::new(PICT.0, PICT.1), Options::default()).unwrap();
    for sample in ["lto,threads\ntrue,8\n", r#"[{"lto": true}]"#, "Os\tJobs\ntux\t~8\n", "2\n2\n- 0 + 4\n1\n- 3"] {
        for source in mutants(sample).map(|text| Source::new("s", text)) {
            assert!(Suite::read_partial(&source, &model).ok().is_none_or(|(suite, _)| suite.fits(&model.sizes())));
            assert!(pict.read_seeds(&source).rows.fits(&pict.model.sizes()));
            assert!(Model::from_casa(&sizes, Some(&source)).ok().is_none_or(|model| model.problem(None).is_ok()));
        }
    }
}
