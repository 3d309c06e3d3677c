//! Job matrices, and `tway shard`.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, rows};

pub const HOSTILE: &str = r#"[parameters]
"a.b" = ["$(touch pwned)", "<script>alert(1)</script>", "=1+1", "'=2", "x\"; y|z"]
version = [3.10, 3.9]
"#;

#[test]
fn a_job_is_a_row_until_there_are_too_many() {
    let folder = Folder::new();
    for (model, jobs) in [("3^2", 9), ("30^2", 256)] {
        folder.ok(&format!("generate {model} -o suite.tsv"));
        let matrix: Value =
            serde_json::from_str(&folder.ok(&format!("generate {model} --format github")).stdout).unwrap();
        assert_eq!(matrix["include"].as_array().unwrap().len(), jobs);
        for job in [&matrix["include"][0], &matrix["include"][jobs - 1]] {
            let shard = folder.ok(&format!("shard suite.tsv --shard {}", job["tway_shard"].as_str().unwrap())).stdout;
            let listed = job.get("tway_rows").map_or(vec![job.clone()], |rows| rows.as_array().unwrap().clone());
            let listed = listed.iter().map(|row| ["p1", "p2"].map(|name| row[name].as_str().unwrap()).to_vec());
            assert_eq!(listed.collect_vec(), rows(&shard));
        }
    }
    for (format, jobs) in [("gitlab", 200), ("buildkite", 500)] {
        let matrix = folder.ok(&format!("shard suite.tsv --format {format}")).stdout;
        assert!(matrix.matches("TWAY_SHARD").count() == jobs && matrix.contains(&format!("\"{jobs}/{jobs}\"")));
    }
}

#[test]
fn values_stay_text_in_every_format() {
    let folder = Folder::new();
    folder.write("model.toml", HOSTILE);
    let suite = folder.ok("generate model.toml").stdout;
    for ending in ["tsv", "csv", "json"] {
        folder.ok(&format!("generate model.toml -o suite.{ending}"));
        folder.ok(&format!("verify model.toml suite.{ending}"));
        assert_eq!(folder.ok(&format!("shard suite.{ending}")).stdout, suite);
    }
    for format in ["gitlab", "buildkite"] {
        let matrix = folder.ok(&format!("generate model.toml --format {format}")).stdout;
        for line in [r#"A_B: "$$(touch pwned)""#, r#"A_B: "x\"; y|z""#, r#"TWAY_PARAM_VERSION: "3.10""#] {
            assert!(matrix.contains(line), "{matrix}");
        }
    }
    let matrix: Value = serde_json::from_str(&folder.ok("generate model.toml --format github").stdout).unwrap();
    assert!(matrix["include"].as_array().unwrap().iter().any(|job| job["version"] == json!("3.10")));
    let table = folder.ok("generate model.toml --format markdown").stdout;
    assert!(table.contains(r"y\|z") && !table.contains("<script"));
    folder.write("twins.tsv", "a.b\ta_b\n1\t2\n").refused("shard twins.tsv --format gitlab", 2, "TWAY_PARAM_A_B");
}

#[test]
fn a_suite_that_no_longer_fits_its_model_fails_the_check() {
    let folder = Folder::new();
    folder.ok("generate 2^3 -o suite.tsv");
    assert_eq!(folder.run("verify 3^3 suite.tsv").code, Some(1));
    folder.refused("verify 2^4 suite.tsv", 2, "`p4` is missing");
}

#[test]
fn guides_must_partition_the_suite() {
    let folder = Folder::new();
    folder.write("suite.tsv", "os\tn\nlinux\t1\nmacos\t2\nlinux\t3\n");
    let linux = r#"shard suite.tsv --guide linux=os=="linux" --shard linux"#;
    assert_eq!(folder.ok(&format!("{linux} --guide even=n==2")).stdout, "os\tn\nlinux\t1\nlinux\t3\n");
    folder.refused(linux, 2, "leave out row 2 (os=macos, n=2)");
    folder.refused(&format!("{linux} --guide late=n>1"), 2, "overlap in row 3");
}

#[test]
fn a_cost_model_balances_shards_and_bazel_is_answered() {
    let folder = Folder::new();
    folder.write("suite.tsv", "n\tm\n1\ta\n2\ta\n3\ta\n6\ta\n").write("cost.toml", "terms = [{ add = 1, per = 'n' }]");
    let variables = [("TEST_SHARD_INDEX", "0"), ("TEST_TOTAL_SHARDS", "2"), ("TEST_SHARD_STATUS_FILE", "status")];
    let output = folder.command("shard suite.tsv --shard auto --cost cost.toml").env_clear().envs(variables).output();
    assert_eq!(output.unwrap().stdout, b"n\tm\n6\ta\n");
    assert!(folder.path("status").exists());
}
