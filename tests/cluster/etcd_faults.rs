//! etcd that restarts, loses its quorum, compacts or fills up.

use std::time::Duration;

use etcd_client::{DeleteOptions, GetOptions};
use serde_json::json;
use tway_client::Client;

use crate::support::process::eventually;
use crate::support::script::{Act, Plan};
use crate::support::{Cluster, node, submission, wait};

crate::tests![a_restart_and_a_compaction_lose_nothing, no_quorum_means_no_acknowledgement, a_full_etcd_recovers];

fn refusal(cluster: &Cluster, plan: &Plan) -> Option<String> {
    let submitted = wait(Client::new(cluster.link(), Duration::ZERO, |_| {}).submit(&submission(plan)));
    submitted.err().map(|error| error.to_string())
}

fn assert_refused_for_etcd(cluster: &Cluster) {
    let plan = Plan::of([]);
    eventually("a clear error", || refusal(cluster, &plan).unwrap().contains("etcd is not available").then_some(()));
}

fn a_restart_and_a_compaction_lose_nothing() {
    let mut cluster = Cluster::new();
    let (mut leader, _standby) = (cluster.script_coordinator(), cluster.script_coordinator());
    let _worker = cluster.script_worker(2);
    let (id, plan) = cluster.submit_gated(2);
    let mut etcd = cluster.etcd[0].client();
    let revision = wait(etcd.put("other", "", None)).unwrap().header().unwrap().revision();
    wait(etcd.compact(revision, None)).unwrap();
    cluster.etcd[0].process.kill();
    assert_refused_for_etcd(&cluster);
    cluster.etcd[0].restart();
    cluster.until(&id, |job| job.tasks_running == 2);
    leader.kill();
    cluster.open_gate();
    cluster.assert_finishes(&id, &plan);
    assert_eq!(wait(cluster.client().list()).unwrap().len(), 1);
}

fn no_quorum_means_no_acknowledgement() {
    let mut cluster = Cluster::with_etcd(3, &[]);
    let (_coordinator, _worker) = (cluster.script_coordinator(), cluster.script_worker(2));
    let (id, plan) = cluster.submit_gated(2);
    cluster.etcd[0].process.kill();
    let meanwhile = Plan::of([]);
    cluster.assert_finishes(&cluster.submit(&meanwhile), &meanwhile);
    cluster.etcd[1].process.kill();
    cluster.open_gate();
    assert_refused_for_etcd(&cluster);
    cluster.etcd[0].restart();
    cluster.assert_finishes(&id, &plan);
    assert_eq!(wait(cluster.client().list()).unwrap().len(), 2);
}

fn a_full_etcd_recovers() {
    const QUOTA: u64 = 8 << 20;
    let mut cluster = Cluster::with_etcd(1, &["--quota-backend-bytes", &QUOTA.to_string()]);
    let coordinator = || node::command(json!({"etcd": cluster.etcd_urls(), "quota": QUOTA}));
    let (first, second) = (coordinator(), coordinator());
    let (mut leader, _standby) = (cluster.add_coordinator(first), cluster.add_coordinator(second));
    let _worker = cluster.script_worker(2);
    let (id, plan) = cluster.submit_gated(2);
    let mut etcd = cluster.etcd[0].client();
    let mut keys = (0..).map(|number| format!("filler/{number}"));
    let mut fill = || wait(etcd.put(keys.next().unwrap(), vec![0; 250_000], None));

    (0..22).for_each(|_| drop(fill().unwrap()));
    let large = Plan::of([vec![Act::Sleep(1)]]).with_ballast(1_500_000);
    std::thread::sleep(Duration::from_secs(1));
    assert!(refusal(&cluster, &large).unwrap().contains("etcd is too full"));
    assert!(fill().is_ok(), "the job was refused before etcd was full");

    while fill().is_ok() {}
    cluster.open_gate();
    cluster.until(&id, |job| job.reason.contains("etcd is too full"));
    leader.kill();
    wait(etcd.delete("filler/", Some(DeleteOptions::new().with_prefix()))).unwrap();
    cluster.assert_finishes(&id, &plan);
    assert_eq!(wait(etcd.get("/tway/jobs/", Some(GetOptions::new().with_prefix()))).unwrap().count(), 1);
    cluster.assert_finishes(&cluster.submit(&large), &large);
}
