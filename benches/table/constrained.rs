//! Public models with constraints.

use std::path::Path;

use itertools::iproduct;

use crate::measure::generate;
use crate::peers::Peer;
use crate::{Bench, oracle, peers, print_header, print_row};

pub fn name(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
}

/// The five real CASA models.
fn real_models(bench: &Bench) -> Vec<String> {
    bench.models("casa", ".model").into_iter().filter(|path| !name(path).starts_with("benchmark")).collect()
}

pub fn features(bench: &Bench, names: &[&str]) -> Vec<String> {
    names.iter().flat_map(|name| bench.models("feature", &format!("/{name}.cnf"))).collect()
}

/// The fewest rows that were published, and who had them in how many seconds.
fn best_published(bench: &Bench, model: &str, strength: usize) -> Option<(usize, String)> {
    let is_it = |name: &str, t: &str| name.eq_ignore_ascii_case(self::name(model)) && t == strength.to_string();
    let papers = oracle::anchors(bench, "published.csv").into_iter().filter(|entry| is_it(&entry[0], &entry[1]));
    let papers = papers.map(|entry| (entry[3].clone(), entry[2].clone(), entry[4].clone()));
    let entrants = oracle::anchors(bench, "competition-2023.csv").into_iter();
    let entrants = entrants.filter(|entry| is_it(&entry[1], &entry[2]) && entry[5].trim().is_empty());
    let all = papers.chain(entrants.map(|entry| (entry[4].clone(), entry[0].clone(), entry[3].clone())));
    let all = all.filter_map(|(rows, tool, seconds)| {
        Some((rows.parse().ok().filter(|&rows| rows > 0)?, format!("{tool}, {seconds} s")))
    });
    all.min()
}

/// A peer's name, and how to run it on a model.
type Rival = (&'static str, fn(&Bench, &str) -> Peer);

fn record_table(bench: &Bench, jobs: impl IntoIterator<Item = (String, usize, String)>, peer: Option<Rival>) {
    print_header(&[
        "Model",
        "t",
        "Options",
        "Rows",
        "Seconds",
        "MB",
        "Oracle",
        "Best published",
        "By",
        peer.map_or("", |peer| peer.0),
    ]);
    for (model, strength, options) in jobs {
        let run = generate(&model, strength, &options);
        let is_checked =
            [".model", ".cnf"].iter().any(|ending| model.ends_with(ending)) && run.stdout.len() < 100_000_000;
        let (rows, by) =
            best_published(bench, &model, strength).map_or_else(Default::default, |(rows, by)| (rows.to_string(), by));
        print_row(&[
            name(&model),
            &strength.to_string(),
            &format!("`{options}`"),
            &run.rows().to_string(),
            &format!("{:.2}", run.seconds),
            &format!("{:.0}", run.megabytes),
            if is_checked { oracle::check(bench, &model, strength, &run.stdout) } else { "" },
            &rows,
            &by,
            &peer.map(|(_, run)| run(bench, &model).to_string()).unwrap_or_default(),
        ]);
    }
}

/// The default effort and the first suite, beside PICT.
pub fn real(bench: &Bench) {
    print_header(&["Model", "t", "Default effort", "`--effort 0`", "Oracle", "PICT"]);
    for (strength, model) in iproduct!([2, 3], real_models(bench)) {
        let as_pict = model.replace(".model", ".pict");
        let [usual, first] = ["", "--effort 0"].map(|options| generate(&model, strength, options));
        let checked = oracle::check(bench, &model, strength, &usual.stdout);
        let [usual, first] = [usual, first].map(|run| format!("{} in {:.3} s", run.rows(), run.seconds));
        print_row(&[
            name(&model),
            &strength.to_string(),
            &usual,
            &first,
            checked,
            &peers::pict_on(&as_pict, strength).to_string(),
        ]);
    }
}

/// The slowest first suite of each family.
pub fn first(bench: &Bench) {
    print_header(&["Models", "Runs at t = 2 and 3", "Slowest with `--effort 0`", "Seconds"]);
    for (folder, ending) in [("casa", ".model"), ("ibm", ".model"), ("competition", ".ctw"), ("competition", ".txt")] {
        let runs = iproduct!(bench.models(folder, ending), [2, 3])
            .map(|(model, t)| (generate(&model, t, "--effort 0").seconds, model, t));
        let runs: Vec<_> = runs.collect();
        if let Some((seconds, model, t)) = runs.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            print_row(&[
                format!("{folder}, `{ending}`"),
                runs.len().to_string(),
                format!("{}, t = {t}", name(model)),
                format!("{seconds:.2}"),
            ]);
        }
    }
}

pub fn first_large(bench: &Bench) {
    let models =
        features(bench, &["automotive01", "linux_2.6.33.3", "automotive02_v1", "uClinux-config", "financial_services"]);
    record_table(bench, models.into_iter().map(|model| (model, 2, "--effort 0".into())), None);
}

pub fn records(bench: &Bench) {
    let jobs = iproduct!([(2, "5s"), (3, "20s")], real_models(bench));
    record_table(bench, jobs.map(|((t, time), model)| (model, t, bench.limit(time))), None);
}

pub fn feature_records(bench: &Bench) {
    let models = features(bench, &["axtls", "E-shop", "toybox", "busybox_1_28_0", "ecos-icse11", "freebsd-icse11"]);
    record_table(bench, iproduct!(models, [2], [bench.limit("60s")]), Some(("CAmpactor", peers::campactor)));
}

pub fn competition(bench: &Bench) {
    record_table(bench, iproduct!(bench.models("competition", ".ctw"), [2, 3], [bench.limit("5s")]), None);
}

pub fn records_all(bench: &Bench) {
    let synthetic = bench.models("casa", ".model").into_iter().filter(|path| name(path).starts_with("benchmark"));
    record_table(bench, iproduct!(synthetic.chain(bench.models("ibm", ".model")), [2, 3], [bench.limit("20s")]), None);
}

pub fn records_long(bench: &Bench) {
    record_table(bench, iproduct!(features(bench, &["ecos-icse11"]), [3], [bench.limit("10m")]), None);
}
