//! Leaders that die or stall.

use std::time::{Duration, Instant};

use serde_json::json;
use tway_client::Client;
use tway_proto::Link;

use crate::support::process::{Process, eventually};
use crate::support::proxy::Proxy;
use crate::support::script::{Act, Plan};
use crate::support::{Cluster, RUNTIME, get, node, submission, wait};

crate::tests![
    a_standby_resumes_from_the_saved_round,
    half_a_chunked_write_never_shows,
    a_paused_leader_steps_down,
    a_deposed_leader_cannot_write,
    a_suite_is_the_same_whatever_fails,
];

fn a_standby_resumes_from_the_saved_round() {
    let mut cluster = Cluster::new();
    let (mut leader, standby) = (cluster.script_coordinator(), cluster.script_coordinator());
    let _worker = cluster.script_worker(2);
    let finished = Plan::of([vec![Act::Sleep(1)]]);
    let finished_id = cluster.submit(&finished);
    cluster.assert_finishes(&finished_id, &finished);
    let mut plan = cluster.gated(2);
    plan.rounds[0] = vec![Act::Sleep(1500)];
    let id = cluster.submit(&plan);
    eventually("a saved state", || (cluster.metric("states_saved_total") > 0).then_some(()));
    let killed = Instant::now();
    leader.kill();
    assert_eq!(standby.logged("job resumed")["job"], id);
    cluster.until(&id, |job| job.step == "round 1" && job.tasks_running == 2);
    assert!(killed.elapsed() < Duration::from_secs(10));
    cluster.open_gate();
    cluster.assert_finishes(&id, &plan);
    cluster.assert_finishes(&finished_id, &finished);
}

fn half_a_chunked_write_never_shows() {
    let mut cluster = Cluster::new();
    let proxy = Proxy::to(&cluster.etcd[0].url);
    let mut leader = cluster.add_coordinator(node::command(json!({"etcd": [proxy.url]})));
    let plan = Plan::of([vec![Act::Sleep(1)]]).with_ballast(3_000_000);
    proxy.swallow_after(1_300_000);
    let (mut client, request) = (Client::new(cluster.link(), Duration::ZERO, |_| {}), submission(&plan));
    let submitted = std::thread::spawn(move || RUNTIME.block_on(client.submit(&request)));
    eventually("the write to stall", || proxy.is_swallowing().then_some(()));
    leader.kill();
    assert!(submitted.join().unwrap().is_err());
    assert!(!cluster.etcd[0].keys("/tway/blobs/").is_empty());

    let (_standby, _worker) = (cluster.script_coordinator(), cluster.script_worker(1));
    assert!(wait(cluster.client().list()).unwrap().is_empty());
    eventually("the chunks to be swept", || cluster.etcd[0].keys("/tway/blobs/").is_empty().then_some(()));
    cluster.assert_finishes(&cluster.submit(&plan), &plan);
}

fn a_paused_leader_steps_down() {
    let mut cluster = Cluster::new();
    let (leader, standby) = (cluster.script_coordinator(), cluster.script_coordinator());
    let worker = cluster.script_worker(2);
    let (id, plan) = cluster.submit_gated(2);
    leader.signal("SIGSTOP");
    standby.logged("leading");
    eventually("the worker to move", || (worker.lines("joined").len() > 1).then_some(()));
    leader.signal("SIGCONT");
    let old_leader = Link::new(&cluster.urls[..1], None, None, false).unwrap();
    assert!(wait(Client::new(old_leader, Duration::ZERO, |_| {}).cancel(&id, true)).is_err());
    leader.mentions("is a standby");
    assert!(get(&cluster.urls[0], "/readyz", "").starts_with("HTTP/1.1 503"));
    cluster.open_gate();
    cluster.assert_finishes(&id, &plan);
}

/// Its own clock would not tell this leader for a minute, so only the fence in etcd can.
fn a_deposed_leader_cannot_write() {
    let mut cluster = Cluster::new();
    let _leader = cluster.add_coordinator(node::command(json!({"etcd": cluster.etcd_urls(), "lease": 300})));
    let id = cluster.submit(&cluster.gated(1));
    let mut etcd = cluster.etcd[0].client();
    wait(etcd.delete("/tway/leader", None)).unwrap();
    let usurped = wait(etcd.put("/tway/leader", "another", None)).unwrap().header().unwrap().revision();
    let refusal = wait(Client::new(cluster.link(), Duration::ZERO, |_| {}).cancel(&id, true)).unwrap_err();
    assert!(refusal.to_string().contains("no longer the leader"), "{refusal}");
    assert_eq!(wait(etcd.get("/tway/leader", None)).unwrap().header().unwrap().revision(), usurped);
}

/// With the shipped binary and the real engine. No worker stays long enough to finish before the next fault.
fn a_suite_is_the_same_whatever_fails() {
    const JOB: &str = "generate 3^300 -t 3 --effort 6";
    let mut cluster = Cluster::new();
    let (mut leader, standby) = (cluster.coordinator("--lease 3s"), cluster.coordinator("--lease 3s"));
    let mut client = Process::start(&mut cluster.command(&format!("{JOB} --cluster URL -o suite.tsv")));
    let id = leader.logged("job submitted")["job"].as_str().unwrap().to_owned();
    client.mentions("no worker is connected");
    let mut first = cluster.worker("");
    eventually("a saved state", || (cluster.metric("states_saved_total") > 0).then_some(()));
    first.signal("SIGSTOP");
    assert!(!cluster.status(&id).has_ended());
    leader.kill();
    first.kill();
    standby.logged("job resumed");
    let mut second = cluster.worker("--grace 0s");
    second.signal("SIGTERM");
    assert!(second.exit().success());
    let _workers = [cluster.worker(""), cluster.worker("")];
    assert!(client.exit().success());
    assert!(std::fs::read_to_string(cluster.path("suite.tsv")).unwrap() == cluster.ok(JOB));
}
