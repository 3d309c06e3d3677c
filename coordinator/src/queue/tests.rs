//! The schedule, under simulated nodes and a simulated clock.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::time::Duration;

use tway_proto::{RowResult, RunPlan, Verdict};

use super::Schedule;

const LEASE: Duration = Duration::from_secs(5);
const NOW: Duration = Duration::ZERO;

fn plan(weights: Vec<u64>) -> RunPlan {
    RunPlan { weights, ..RunPlan::default() }
}

fn result(row: u32, verdict: Verdict) -> RowResult {
    RowResult { row, verdict: verdict.into(), ..RowResult::default() }
}

/// Weights are milliseconds. `verdict` answers for a node and a row, or lets the node die. Returns who ran what.
fn simulate(
    plan: &RunPlan,
    nodes: usize,
    mut verdict: impl FnMut(usize, u32) -> Option<Verdict>,
) -> (Schedule, Vec<(usize, u32)>, Duration) {
    let (mut schedule, mut ran, mut end) = (Schedule::new(plan, None, LEASE), Vec::new(), NOW);
    let mut events: BinaryHeap<_> = (0..nodes).map(|node| Reverse((NOW, node, None))).collect();
    while let Some(Reverse((now, node, held))) = events.pop().filter(|_| !schedule.has_ended()) {
        end = now;
        events.iter().for_each(|Reverse((_, other, _))| schedule.beat(&other.to_string(), [], now));
        if let Some(row) = held {
            let Some(verdict) = verdict(node, row) else { continue };
            ran.push((node, row));
            schedule.hand_in(&node.to_string(), result(row, verdict), now);
        }
        let row = schedule.pull(&node.to_string(), 0, now);
        schedule.tick(now);
        events.push(Reverse((
            now + Duration::from_millis(row.map_or(500, |row| plan.weights[row as usize])),
            node,
            row,
        )));
    }
    (schedule, ran, end)
}

#[test]
fn rows_go_longest_first_and_once() {
    let (_, ran, _) = simulate(&plan(vec![3, 9, 1, 5]), 1, |_, _| Some(Verdict::Passed));
    assert_eq!(ran, [(0, 1), (0, 3), (0, 0), (0, 2)]);
}

#[test]
fn nodes_keep_to_their_setups() {
    let plan =
        RunPlan { setups: (0..400).map(|row| row % 8).collect(), ..plan((0..400).map(|row| 100 + row % 7).collect()) };
    let (_, ran, _) = simulate(&plan, 4, |_, _| Some(Verdict::Passed));
    let prepared: BTreeSet<_> = ran.iter().map(|&(node, row)| (node, row % 8)).collect();
    assert!(prepared.len() <= 12, "{prepared:?}");
}

#[test]
fn the_true_verdicts_count_despite_a_broken_node_and_lost_ones() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let plan = plan((0..60).map(|_| random.u64(1..2000)).collect());
        let truth: Vec<_> =
            (0..60).map(|_| if random.u8(..10) == 0 { Verdict::Failed } else { Verdict::Passed }).collect();
        let (schedule, _, _) = simulate(&plan, 5, |node, row| match node {
            0 => Some(if seed % 2 == 0 { Verdict::Failed } else { Verdict::Error }),
            1 | 2 if random.u8(..10) == 0 => None,
            _ => Some(truth[row as usize]),
        });
        assert_eq!(schedule.results.values().map(RowResult::verdict).collect::<Vec<_>>(), truth, "seed {seed}");
        assert_eq!(schedule.accepted.len(), 60);
    }
}

#[test]
fn a_node_that_fails_everything_alone_is_believed_in_the_end() {
    let (schedule, ran, end) = simulate(&plan(vec![1; 10]), 1, |_, _| Some(Verdict::Failed));
    assert!(schedule.has_ended() && ran.len() == 10 && end >= 6 * LEASE);
}

#[test]
fn an_accepted_failure_stands_even_under_a_new_leader() {
    let plan = plan(vec![1; 3]);
    let mut schedule = Schedule::new(&plan, None, LEASE);
    assert!(
        schedule.hand_in("a", result(0, Verdict::Passed), NOW)
            && schedule.hand_in("a", result(1, Verdict::Failed), NOW)
    );
    let mut schedule = Schedule::new(&plan, Some(schedule.results.into_values().collect()), LEASE);
    assert!(!schedule.hand_in("retried", result(1, Verdict::Passed), NOW));
    assert_eq!(schedule.results[&1].verdict(), Verdict::Failed);
    schedule.beat("a", [(0, 2)], NOW);
    assert_eq!(schedule.pull("retried", 0, LEASE), None);
    schedule.tick(2 * LEASE);
    assert_eq!(schedule.pull("retried", 0, 2 * LEASE), Some(2));
}

#[test]
fn a_lost_reply_loses_no_row_and_fail_fast_ends_the_run() {
    let mut schedule = Schedule::new(&RunPlan { fail_fast: true, ..plan(vec![1; 5]) }, None, LEASE);
    assert_eq!([schedule.pull("a", 0, NOW), schedule.pull("a", 0, NOW)], [Some(0); 2]);
    schedule.hand_in("a", result(0, Verdict::Failed), NOW);
    assert!(!schedule.has_ended());
    schedule.hand_in("a", result(1, Verdict::Passed), NOW);
    assert!(schedule.has_ended() && schedule.pull("b", 0, NOW).is_none());
}
