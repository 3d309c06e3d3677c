//! Components, costs and order.

use std::collections::HashMap;
use std::fs;

use itertools::Itertools;

use crate::constrained::{features, name};
use crate::measure::{generate, tway};
use crate::{Bench, print_header, print_row};

const SPLITS: u64 = 10;
const DEFECTS: usize = 2000;
const RANDOM_ORDERS: usize = 200;

fn write(bench: &Bench, name: &str, text: impl AsRef<str>) -> String {
    fs::write(bench.file(name), text.as_ref()).expect("a scratch file");
    bench.file(name)
}

fn cells(suite: &str) -> Vec<Vec<&str>> {
    suite.lines().skip(1).map(|line| line.split('\t').collect()).collect()
}

/// A model whose valid rows are just the measured ones, so that every test has a measured cost.
fn model_of_measured(names: &[&str], rows: &[(&str, f64)]) -> String {
    let is_row = |(row, _): &(&str, f64)| {
        format!("({})", names.iter().zip(row.split(',')).map(|(name, value)| format!("{name} == {value}")).join(" && "))
    };
    format!(
        "constraints = ['{}']\n[parameters]\n{}",
        rows.iter().map(is_row).join(" || "),
        names.iter().map(|name| format!("{name} = [0, 1]\n")).join("")
    )
}

pub fn costs(bench: &Bench) {
    print_header(&[
        "System",
        "Fitted on",
        "Median R² on the rest",
        "Least",
        "Plain suite",
        "Cost-aware suite",
        "Saving",
    ]);
    for path in bench.models("costs", ".csv") {
        let text = fs::read_to_string(&path).expect("measurements");
        let (header, body) = text.split_once('\n').expect("a header");
        let (names, column) = header.trim().rsplit_once(',').expect("columns");
        let measured = body
            .lines()
            .filter_map(|line| line.rsplit_once(','))
            .map(|(row, cost)| (row, cost.trim().parse::<f64>().expect("a number")));
        let mut rows = measured.collect_vec();
        let fitted_on = (rows.len() / 2).min(120);
        let r_squared = (0..SPLITS).map(|seed| {
            fastrand::Rng::with_seed(seed).shuffle(&mut rows);
            let table = |rows: &[(&str, f64)]| {
                format!("{header}\n{}", rows.iter().map(|(row, cost)| format!("{row},{cost}\n")).join(""))
            };
            let (sample, rest) = rows.split_at(fitted_on);
            let cost = write(
                bench,
                "cost.toml",
                tway(&["cost", "fit", &write(bench, "sample.csv", table(sample)), "--column", column]).stdout,
            );
            let predicted = tway(&["cost", "predict", &cost, &write(bench, "rest.csv", table(rest))]).stdout;
            let mean = rest.iter().map(|(_, cost)| cost).sum::<f64>() / rest.len() as f64;
            let errors: f64 = predicted
                .lines()
                .zip(rest)
                .map(|(line, (_, cost))| (line.parse::<f64>().expect("a number") - cost).powi(2))
                .sum();
            1.0 - errors / rest.iter().map(|(_, cost)| (cost - mean).powi(2)).sum::<f64>()
        });
        let r_squared = r_squared.sorted_by(f64::total_cmp).collect_vec();

        let model = write(bench, "measured.toml", model_of_measured(&names.split(',').collect_vec(), &rows));
        let by_row: HashMap<_, _> = rows.iter().copied().collect();
        let [plain, cheap] = [String::new(), format!("--cost {}", bench.file("cost.toml"))].map(|options| {
            let run = generate(&model, 2, &options);
            (run.rows(), cells(&run.stdout).iter().map(|row| by_row[row.join(",").as_str()]).sum::<f64>())
        });
        let [median, least] = [r_squared.len() / 2, 0].map(|place| format!("{:.3}", r_squared[place]));
        let saving = format!("{:.0}%", 100.0 * (1.0 - cheap.1 / plain.1));
        let [plain, cheap] = [plain, cheap].map(|(rows, cost)| format!("{cost:.1} in {rows} rows"));
        print_row(&[name(&path), &fitted_on.to_string(), &median, &least, &plain, &cheap, &saving]);
    }

    println!();
    print_header(&["Model", "Rows", "Builds", "Seconds"]);
    let parameters =
        |prefix: &str, count, values: &str| (0..count).map(|index| format!("{prefix}{index} = {values}\n")).join("");
    let builds = (0..10).map(|index| format!("'b{index}'")).join(", ");
    let options = parameters("b", 10, "[false, true]") + &parameters("r", 20, "[0, 1, 2]");
    let model =
        format!("[parameters]\n{options}[cost]\nbase = 1\nsetups = [{{ parameters = [{builds}], cost = 100 }}]");
    let run = generate(&write(bench, "builds.toml", model), 2, "");
    let builds = cells(&run.stdout).iter().map(|row| &row[..10]).unique().count();
    print_row(&[
        "10 binary build options, 20 ternary run-time ones",
        &run.rows().to_string(),
        &builds.to_string(),
        &format!("{:.2}", run.seconds),
    ]);
    let model = (0..200)
        .map(|index| format!("[components.c{index}.parameters]\n{}", parameters("p", 10, "[0, 1, 2]")))
        .join("");
    let run = generate(&write(bench, "components.toml", model), 2, "");
    print_row(&[
        "200 components of 10 ternary parameters",
        &run.rows().to_string(),
        "",
        &format!("{:.2}", run.seconds),
    ]);
}

/// The mean number of tests until a simulated defect shows, over the defects that the suite can show at all.
pub fn order(bench: &Bench) {
    print_header(&["Defect", "Generated", "Random", "Similarity", "Coverage"]);
    let (rng, mut results) = (&mut fastrand::Rng::with_seed(0), Vec::new());
    for model in features(bench, &["axtls", "E-shop", "toybox", "busybox_1_28_0", "ecos-icse11", "freebsd-icse11"]) {
        let generated = generate(&model, 2, "").stdout;
        let file = write(bench, "generated.tsv", &generated);
        let ordered = ["similarity", "coverage"].map(|by| tway(&["order", &model, &file, "--by", by]).stdout);
        let (rows, columns) = (cells(&generated), cells(&generated)[0].len());
        let kinds: [(&str, &[&str]); 5] = [
            ("on", &["true"]),
            ("off", &["false"]),
            ("two on", &["true", "true"]),
            ("on and off", &["true", "false"]),
            ("two off", &["false", "false"]),
        ];
        for (kind, values) in kinds {
            let shows = |rows: &[Vec<&str>], defect: &[usize]| {
                rows.iter().position(|row| defect.iter().zip(values).all(|(&column, value)| row[column] == *value))
            };
            let drawn = std::iter::repeat_with(|| values.iter().map(|_| rng.usize(..columns)).collect_vec());
            let defects = drawn
                .filter(|defect| defect.iter().all_unique() && shows(&rows, defect).is_some())
                .take(DEFECTS)
                .collect_vec();
            let mean = |rows: &[Vec<&str>]| {
                defects.iter().filter_map(|defect| shows(rows, defect)).sum::<usize>() as f64 / DEFECTS as f64 + 1.0
            };
            let mut shuffled = rows.clone();
            let random = (0..RANDOM_ORDERS).map(|_| {
                rng.shuffle(&mut shuffled);
                mean(&shuffled)
            });
            let means = [
                mean(&rows),
                random.sum::<f64>() / RANDOM_ORDERS as f64,
                mean(&cells(&ordered[0])),
                mean(&cells(&ordered[1])),
            ];
            results.push((kind, means));
        }
    }
    for kind in results.iter().map(|&(kind, _)| kind).unique().chain(["all"]) {
        let of_kind = results.iter().filter(|&&(other, _)| other == kind || kind == "all").collect_vec();
        let mean = |order: usize| of_kind.iter().map(|(_, means)| means[order]).sum::<f64>() / of_kind.len() as f64;
        print_row(
            &[kind.to_owned()].into_iter().chain((0..4).map(|order| format!("{:.2}", mean(order)))).collect_vec(),
        );
    }
    let header = (1..=1000).map(|column| format!("p{column}")).join("\t");
    let rows = (0..5000).map(|_| (0..1000).map(|_| rng.u8(..2)).join("\t")).join("\n");
    let file = write(bench, "large.tsv", format!("{header}\n{rows}\n"));
    for by in ["similarity", "coverage"] {
        println!(
            "\n5,000 rows of 1,000 columns by {by}: {:.2} s",
            tway(&["order", "2^1000", &file, "--by", by]).seconds
        );
    }
}
