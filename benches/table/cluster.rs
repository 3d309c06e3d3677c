//! What a cluster on this machine gains and costs.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::measure::tway;
use crate::support::process::eventually;
use crate::support::script::{Act, Plan};
use crate::support::{Cluster, RUNTIME, node, wait};
use crate::{Bench, print_header, print_row};

/// Each time is the least of this many runs.
const RUNS: usize = 2;

pub fn speed(bench: &Bench) {
    let suite = bench.file("suite.tsv");
    tway(&["generate", "3^5000", "-t", "3", "--effort", "0", "-o", &suite]);
    let mut cluster = Cluster::new();
    let (_coordinator, _first) = (cluster.coordinator(""), cluster.worker(""));
    let url = &cluster.urls[0];
    print_header(&["Job", "2 threads", "1 worker", "2 workers", "Speed-up", "Against 2 threads", "Serial share"]);
    for job in
        ["generate 3^4", "verify 3^5000 SUITE -t 3", "generate 3^5000 -t 3", "generate 3^2000 -t 3 --method plug-in"]
    {
        let run = |options: [&str; 2]| {
            let words = job.split(' ').map(|word| if word == "SUITE" { &suite } else { word });
            let arguments: Vec<_> = words.chain(options).collect();
            (0..RUNS).map(|_| tway(&arguments)).min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("there are runs")
        };
        let one = run(["--cluster", url]);
        let status = wait(cluster.client().list()).expect("the cluster answers").remove(0);
        let second = cluster.worker("");
        let two = run(["--cluster", url]);
        drop(second);
        let local = run(["--threads", "2"]);
        assert!(one.stdout == local.stdout && two.stdout == local.stdout, "{job} differs on the cluster");
        let [local, one, two] = [local, one, two].map(|run| run.seconds);
        print_row(&[
            format!("`{job}`"),
            format!("{local:.3} s"),
            format!("{one:.3} s"),
            format!("{two:.3} s"),
            format!("{:.2}", one / two),
            format!("{:+.0} ms, {:+.0}%", 1e3 * (two - local), 100.0 * (two / local - 1.0)),
            format!("{:.1}%", 100.0 * status.serial_seconds / status.seconds),
        ]);
    }
}

pub fn scale(_: &Bench) {
    const WORKERS: usize = 500;
    const TASKS_EACH: usize = 10;
    let mut cluster = Cluster::new();
    let coordinator = cluster.add_coordinator(node::command(json!({"etcd": cluster.etcd_urls(), "lease": 5})));
    let workers = (0..WORKERS).map(|number| {
        let settings = tway_worker::Settings::new(cluster.link(), number.to_string(), 1, Duration::ZERO);
        RUNTIME.spawn(tway_worker::run(settings, node::registry(), std::future::pending()))
    });
    let workers: Vec<_> = workers.collect();
    eventually("the workers", || (cluster.metric("workers") == WORKERS as u64).then_some(()));
    let plan = Plan::of(vec![vec![Act::Sleep(1000); WORKERS * TASKS_EACH / 2]; 2]);
    let began = Instant::now();
    let id = cluster.submit(&plan);
    wait(cluster.client().watch(&id, |_| {})).expect("the job ends");
    let seconds = began.elapsed().as_secs_f64();
    cluster.assert_finishes(&id, &plan);
    let status = std::fs::read_to_string(format!("/proc/{}/status", coordinator.child.id())).unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
    workers.iter().for_each(tokio::task::JoinHandle::abort);
    print_header(&["Workers", "Tasks of 1 s", "Time", "Share of the ideal throughput", "Coordinator's peak memory"]);
    print_row(&[
        WORKERS.to_string(),
        (WORKERS * TASKS_EACH).to_string(),
        format!("{seconds:.2} s"),
        format!("{:.1}%", 100.0 * TASKS_EACH as f64 / seconds),
        peak.map_or(String::new(), |kibibytes: f64| format!("{:.0} MB", kibibytes * 1024.0 / 1e6)),
    ]);
}
