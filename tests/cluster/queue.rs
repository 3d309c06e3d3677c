//! CI nodes that pull the rows of a suite.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::Cluster;
use crate::support::process::{Process, eventually};

crate::tests![
    each_row_counts_once_though_a_node_and_the_leader_die,
    a_broken_node_fails_no_row,
    a_retried_node_cannot_turn_a_red_run_green,
    a_failure_stops_every_node_on_request,
    a_run_expires,
];

/// With a suite of 40 rows, numbered in `n`.
fn cluster(script: &str) -> Cluster {
    let cluster = Cluster::new();
    fs::write(cluster.path("suite.tsv"), (0..40).fold("n\tm\n".to_owned(), |text, n| format!("{text}{n}\tx\n")))
        .unwrap();
    fs::write(cluster.path("test.sh"), script).unwrap();
    cluster
}

/// The script gets the row's number and the node's name.
fn node(cluster: &Cluster, name: &str, options: &str) -> Command {
    let run = format!("run suite.tsv --cluster URL --run-id 7 --results {name} {options} -- sh test.sh {{n}} {name}");
    let mut command = cluster.command(&run);
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command
}

fn report(cluster: &Cluster, folders: &str) -> Value {
    serde_json::from_slice(&cluster.command(&format!("report suite.tsv {folders} --json")).output().unwrap().stdout)
        .unwrap()
}

fn await_file(cluster: &Cluster, name: &str) {
    eventually(name, || cluster.path(name).exists().then_some(()));
}

fn each_row_counts_once_though_a_node_and_the_leader_die() {
    let mut cluster = cluster(
        "[ $1$2 = 5lost ] && kill -9 $PPID; [ $1 -lt 20 ] || until [ -e go ]; do touch gate; sleep 0.1; done; echo $1 >> log",
    );
    let (mut leader, _standby) = (cluster.coordinator("--lease 2s"), cluster.coordinator("--lease 2s"));
    assert_eq!(node(&cluster, "lost", "").output().unwrap().status.code(), None);
    let mut nodes = ["a", "b"].map(|name| Process::start(&mut node(&cluster, name, "-j 2")));
    await_file(&cluster, "gate");
    leader.kill();
    fs::write(cluster.path("go"), "").unwrap();
    nodes.iter_mut().for_each(|node| assert!(node.exit().success(), "{}", node.log()));
    for folders in ["a", "lost a b"] {
        let report = report(&cluster, folders);
        assert_eq!(report["counts"]["passed"], 40);
        assert!(report["rows"].as_array().unwrap().iter().all(|row| row["attempts"].as_array().unwrap().len() == 1));
    }
    let log = fs::read_to_string(cluster.path("log")).unwrap();
    assert!((0..40).all(|n| log.lines().any(|line| line == n.to_string())) && log.lines().count() <= 45, "{log}");
}

fn a_broken_node_fails_no_row() {
    let mut cluster = cluster("[ $1 = 39 ] && touch last; [ $2 = good ]");
    let _coordinator = cluster.coordinator("");
    let mut broken = Process::start(&mut node(&cluster, "broken", ""));
    await_file(&cluster, "last");
    eventually("the last failure", || broken.log().contains("n=39").then_some(()));
    assert!(node(&cluster, "good", "").output().unwrap().status.success() && broken.exit().success());
    assert_eq!(report(&cluster, "broken good")["counts"]["passed"], 40);
}

fn a_retried_node_cannot_turn_a_red_run_green() {
    let mut cluster = cluster("echo $1 >> $2.log; [ $1$2 != 0first ]");
    let mut leader = cluster.coordinator("--lease 2s");
    assert_eq!(node(&cluster, "first", "").output().unwrap().status.code(), Some(1));
    let _standby = cluster.coordinator("--lease 2s");
    leader.kill();
    assert_eq!(node(&cluster, "retried", "").output().unwrap().status.code(), Some(1));
    assert!(report(&cluster, "retried")["rows"][0]["state"] == "failed" && !cluster.path("retried.log").exists());
    fs::write(cluster.path("other.tsv"), "a\tb\n1\t2\n").unwrap();
    cluster.refused("run other.tsv --cluster URL --run-id 7 --results x -- true", 2, "another suite");
}

fn a_failure_stops_every_node_on_request() {
    let mut cluster = cluster("[ $2 = slow ] && touch began && sleep 600; [ $1 != 3 ]");
    let _coordinator = cluster.coordinator("");
    let mut slow = Process::start(&mut node(&cluster, "slow", "--fail-fast"));
    await_file(&cluster, "began");
    assert_eq!(node(&cluster, "quick", "--fail-fast").output().unwrap().status.code(), Some(1));
    assert!(slow.exit().code() == Some(1) && slow.log().contains("1 failed, 37 not run"), "{}", slow.log());
}

fn a_run_expires() {
    let mut cluster = cluster("");
    let _coordinator = cluster.coordinator("--keep 2s");
    assert!(node(&cluster, "a", "").output().unwrap().status.success());
    assert_eq!(cluster.etcd[0].keys("/tway/results/").len(), 40);
    eventually("the expiry", || cluster.etcd[0].keys("/tway/r").is_empty().then_some(()));
}
