//! Traces that a cluster finds, and hands out to nodes.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::Value;

use crate::support::process::Process;
use crate::support::{Cluster, wait};

crate::tests![traces_stream_out_across_a_change_of_leader, the_queue_hands_out_traces];

/// It has 4^`depth` symbolic traces.
fn write_model(cluster: &Cluster, depth: usize) {
    let steps = ["a", "b", "c", "d"].map(|name| format!("{{ name = '{name}', then.n = 'n + 1' }}")).join(", ");
    let search = format!("search = {{ goal = 'n == {depth}', depth = {depth} }}");
    let model = format!("variables.n = {{ range = [0, 99], initial = 0 }}\nsteps = [{steps}]\n{search}");
    fs::write(cluster.path("model.toml"), model).unwrap();
}

fn traces_stream_out_across_a_change_of_leader() {
    const JOB: &str = "scenario generate model.toml -q --distinct";
    let mut cluster = Cluster::new();
    let (mut leader, _standby) = (cluster.coordinator("--lease 3s"), cluster.coordinator("--lease 3s"));
    let _worker = cluster.worker("");
    let start = |depth| {
        write_model(&cluster, depth);
        let mut client = cluster.command(&format!("{JOB} --cluster URL")).stdout(Stdio::piped()).spawn().unwrap();
        let (mut traces, mut text) = (BufReader::new(client.stdout.take().unwrap()), String::new());
        traces.read_line(&mut text).unwrap();
        let job = wait(cluster.client().list()).unwrap().remove(0);
        assert!(text.ends_with("]}\n"), "{text}{job:?}");
        (client, traces, text, job.id)
    };

    // A reader that has had enough ends a search that would take weeks.
    let (mut client, traces, _, id) = start(20);
    drop(traces);
    assert!(client.wait().unwrap().success());
    assert_eq!(cluster.status(&id).state_name(), "cancelled");

    let (mut client, mut traces, mut text, _) = start(9);
    leader.kill();
    traces.read_to_string(&mut text).unwrap();
    assert!(client.wait().unwrap().success() && text.lines().count() == 1 << 18 && text == cluster.ok(JOB));
}

fn the_queue_hands_out_traces() {
    let mut cluster = Cluster::new();
    let _coordinator = cluster.coordinator("");
    write_model(&cluster, 2);
    cluster.ok("scenario generate model.toml --distinct -o traces.jsonl");
    fs::write(cluster.path("test.sh"), r#"echo "$1" >> log; case "$1" in *'"d"'*'"d"'*) exit 1; esac"#).unwrap();
    let mut nodes = ["a", "b"].map(|name| {
        let run = format!("run traces.jsonl --cluster URL --run-id 7 --results {name} -- /bin/sh test.sh {{steps}}");
        Process::start(&mut cluster.command(&run))
    });
    nodes.iter_mut().for_each(|node| assert_eq!(node.exit().code(), Some(1), "{}", node.log()));
    let report = cluster.command("report traces.jsonl a b --json").output().unwrap().stdout;
    let counts = &serde_json::from_slice::<Value>(&report).unwrap()["counts"];
    assert_eq!((&counts["passed"], &counts["failed"]), (&15.into(), &1.into()));
    let [traces, log] = ["traces.jsonl", "log"].map(|name| fs::read_to_string(cluster.path(name)).unwrap());
    assert!(traces.lines().all(|trace| log.lines().any(|steps| trace.ends_with(&format!(":{steps}}}")))), "{log}");
}
