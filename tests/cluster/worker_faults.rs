//! Workers that die, stall, leave or lose their link.

use serde_json::json;
use tway_client::{JobState, JobStatus};

use crate::support::process::{Process, eventually};
use crate::support::proxy::Proxy;
use crate::support::script::{Act, Plan};
use crate::support::{Cluster, joined, node};

crate::tests![
    killed_and_paused_workers_lose_their_tasks,
    sigterm_hands_work_back,
    a_deadly_task_fails_only_its_job,
    a_job_waits_for_workers_and_says_so,
    a_black_hole_is_noticed_at_both_ends,
    a_small_job_passes_a_huge_one_and_an_input_travels_once,
];

fn killed_and_paused_workers_lose_their_tasks() {
    let mut cluster = Cluster::new();
    let coordinator = cluster.script_coordinator();
    let (mut killed, paused) = (cluster.script_worker(1), cluster.script_worker(1));
    let (id, plan) = cluster.submit_gated(2);
    let _spare = cluster.script_worker(2);
    killed.kill();
    paused.signal("SIGSTOP");
    coordinator.mentions("silent for a lease");
    assert_eq!(coordinator.logged("task lost")["job"], id);
    cluster.open_gate();
    paused.signal("SIGCONT");
    cluster.assert_finishes(&id, &plan);
    assert_eq!(cluster.status(&id).steps.iter().map(|step| step.tasks).collect::<Vec<_>>(), [5, 2, 5]);
    eventually("the paused worker to come back", || (cluster.metric("workers") == 2).then_some(()));
}

fn sigterm_hands_work_back() {
    let mut cluster = Cluster::new();
    let _coordinator = cluster.script_coordinator();
    let mut leaving = cluster.script_worker(2);
    let (id, plan) = cluster.submit_gated(2);
    leaving.signal("SIGTERM");
    assert!(leaving.exit().success());
    assert_eq!(leaving.logged("leaving")["handed_back"], 2);
    cluster.until(&id, |job| job.tasks_queued == 2);
    assert_eq!((cluster.metric("tasks_lost_total"), cluster.metric("tasks_pending")), (0, 2));
    let _other = cluster.script_worker(1);
    cluster.open_gate();
    cluster.assert_finishes(&id, &plan);
}

fn a_deadly_task_fails_only_its_job() {
    let mut cluster = Cluster::new();
    let _coordinator = cluster.script_coordinator();
    let innocent = Plan::of([vec![Act::Sleep(100); 12]]);
    let innocent_id = cluster.submit(&innocent);
    let deadly = cluster.submit(&Plan::of([vec![Act::Sleep(1), Act::Sleep(1), Act::KillTheWorker, Act::Sleep(1)]]));
    let start = || Process::start(&mut node::command(json!({"coordinators": cluster.urls, "threads": 4})));
    let (mut worker, mut deaths) = (start(), 0);
    eventually("both jobs to end", || {
        if worker.has_ended() {
            (worker, deaths) = (start(), deaths + 1);
        }
        (cluster.status(&deadly).has_ended() && cluster.status(&innocent_id).has_ended()).then_some(())
    });
    assert!(deaths <= 4);
    cluster.refused(&format!("job fetch {deadly} --cluster URL"), 3, "task 2 of step `round 0` (act) was given up");
    cluster.assert_finishes(&innocent_id, &innocent);

    let mut survivor = cluster.script_worker(1);
    drop(worker);
    let panicked = cluster.until(&cluster.submit(&Plan::of([vec![Act::Panic]])), JobStatus::has_ended);
    assert!(panicked.reason.contains("as the script says") && !survivor.has_ended(), "{panicked:?}");
}

fn a_job_waits_for_workers_and_says_so() {
    let mut cluster = Cluster::new();
    let _coordinator = cluster.script_coordinator();
    let worker = cluster.script_worker(2);
    let (id, plan) = cluster.submit_gated(2);
    drop(worker);
    cluster.until(&id, |job| job.state() == JobState::Waiting);
    let watcher = Process::start(&mut cluster.command(&format!("job watch {id} --cluster URL")));
    watcher.mentions("waiting: no worker is connected");
    cluster.open_gate();
    let _worker = cluster.script_worker(1);
    cluster.assert_finishes(&id, &plan);
}

fn a_black_hole_is_noticed_at_both_ends() {
    let mut cluster = Cluster::new();
    let coordinator = cluster.script_coordinator();
    let proxy = Proxy::to(&cluster.urls[0]);
    let worker = joined(node::command(json!({"coordinators": [proxy.url], "threads": 1})));
    let (id, plan) = cluster.submit_gated(1);
    let mut watcher = Process::start(&mut cluster.command(&format!("job watch {id} --cluster {}", proxy.url)));
    watcher.mentions("round 1");
    proxy.swallow_after(0);
    coordinator.mentions("the worker was silent for a lease");
    assert!(worker.logged("reconnecting")["pause_ms"].as_u64().is_some_and(|pause| pause > 0));
    cluster.open_gate();
    proxy.heal();
    cluster.assert_finishes(&id, &plan);
    assert!(watcher.exit().success());
}

fn a_small_job_passes_a_huge_one_and_an_input_travels_once() {
    const BALLAST: u64 = 5_000_000;
    let mut cluster = Cluster::new();
    let _coordinator = cluster.script_coordinator();
    let workers = [cluster.script_worker(1), cluster.script_worker(1)];
    let huge = cluster.gated(100).with_ballast(BALLAST as usize);
    let huge_id = cluster.submit(&huge);
    cluster.until(&huge_id, |job| job.step == "round 1" && job.tasks_running == 2);
    let small = Plan::of([vec![Act::Sleep(1); 3]]);
    cluster.assert_finishes(&cluster.submit(&small), &small);
    cluster.open_gate();
    cluster.assert_finishes(&huge_id, &huge);
    let sessions: usize = workers.iter().map(|worker| worker.lines("joined").len()).sum();
    assert!((2..=sessions as u64).contains(&(cluster.metric("input_bytes_total") / BALLAST)));
}
