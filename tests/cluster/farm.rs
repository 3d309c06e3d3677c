//! Matrices, reports and the tutorial with other people's programs: actionlint, Chromium and xz.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::run;

/// Runs a script in which `tway` is the binary under test.
#[track_caller]
fn shell(folder: &Path, script: &str) -> String {
    let binary = Path::new(env!("CARGO_BIN_EXE_tway")).parent().unwrap();
    let path = format!("{}:{}", binary.display(), std::env::var("PATH").unwrap());
    run(Command::new("sh").args(["-ec", script]).env("PATH", path).current_dir(folder))
}

/// The fenced blocks of a page in one language.
fn blocks(page: &'static str, language: &str) -> Vec<&'static str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)).collect()
}

/// The page after its script has run. It leaves a screenshot in `target/tmp`.
fn chromium(folder: &Path, screenshot: &str) -> String {
    run(Command::new("chromium")
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--window-size=1100,1900",
            "--dump-dom",
        ])
        .args(["--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=60000"])
        .arg(format!("--user-data-dir={}", folder.join("chromium").display()))
        .arg(format!("--screenshot={}/{screenshot}", env!("CARGO_TARGET_TMPDIR")))
        .arg(format!("file://{}", folder.join("report.html").display())))
}

#[test]
fn actionlint_accepts_the_matrices_and_the_manuals_workflow() {
    let folder = tempfile::tempdir().unwrap();
    let lint = |workflow: &str| {
        fs::write(folder.path().join("ci.yml"), workflow).unwrap();
        Command::new("actionlint").arg("ci.yml").current_dir(folder.path()).output().unwrap()
    };
    for (model, key, is_known) in [("3^4", "p4", true), ("30^2", "tway_rows[0].p1", true), ("3^4", "p5", false)] {
        let matrix = shell(folder.path(), &format!("tway generate {model} --format github"));
        let job = format!("runs-on: ubuntu-latest\n    steps:\n      - run: echo \"${{{{ matrix.{key} }}}}\"");
        let linted = lint(&format!("on: push\njobs:\n  test:\n    {job}\n    strategy:\n      matrix: {matrix}"));
        assert_eq!(linted.status.success(), is_known, "{linted:?}");
    }
    let linted = lint(blocks(include_str!("../../docs/ci.md"), "yaml")[0]);
    assert!(linted.status.success(), "{linted:?}");
}

#[test]
fn chromium_shows_the_report() {
    let folder = tempfile::tempdir().unwrap();
    let model = "constraints = ['b == 1 -> !c']\n[parameters]\na = ['</script><img src=x>', 'y']\nb = [1, 2]\nc = [false, true]";
    fs::write(folder.path().join("model.toml"), model).unwrap();
    let suite = "a,b,c\n</script><img src=x>,1,false\ny,2,true\ny,2,false\n";
    fs::write(folder.path().join("suite.csv"), suite).unwrap();
    shell(
        folder.path(),
        "for shard in 1 2; do tway run suite.csv --shard $shard/3 --results out -- test {a} = y || true; done
         tway report suite.csv out --model model.toml --html report.html || true",
    );
    let page = chromium(folder.path(), "report.png");
    let parts = ["suite.csv: failed</h1>", "missing shards: 3/3", "As planned", "tway run suite.csv --row", "<th>1/3"];
    assert!(parts.map(|part| page.find(part).expect(part)).is_sorted());
    assert!(
        page.contains("3 covered, 5 not passed, 3 missing, 1 impossible.") && page.contains("points=\"50,210 "),
        "{page}"
    );
    assert!(!page.contains("<img") && page.contains("<th class=\"\">&lt;/script&gt;&lt;img src=x&gt;"));
}

#[test]
fn chromium_counts_the_pairs_of_2000_parameters() {
    let folder = tempfile::tempdir().unwrap();
    shell(
        folder.path(),
        "tway generate 3^2000 --effort 0 -o suite.tsv; tway run suite.tsv --results out -- true
         tway report suite.tsv out --html report.html",
    );
    assert!(chromium(folder.path(), "wide-report.png").contains("17,991,000 covered, 0 not passed, 0 missing"));
}

#[test]
fn the_tutorial_runs() {
    let folder = tempfile::tempdir().unwrap();
    shell(folder.path(), concat!("mkdir examples; cp -r '", env!("CARGO_MANIFEST_DIR"), "/examples/xz' examples"));
    let printed = shell(folder.path(), &blocks(include_str!("../../docs/tutorial.md"), "sh").concat());
    assert!(printed.contains("coverage: 100% planned, 100% run, 100% passed"), "{printed}");
}
