//! What the chart renders and refuses, its alerts and its dashboard.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::shell::{Shell, documents, source};

/// Settings that need no operator.
pub const VALID: [&str; 4] = [
    "autoscaling.kind=hpa,monitoring.dashboard=true,coordinator.replicas=3,etcd.storageClassName=fast",
    "etcd.endpoints={https://etcd.invalid:2379},etcd.existingSecret=e,token.existingSecret=t,tls.existingSecret=c",
    "etcd.endpoints={http://etcd.invalid:2379},etcd.networkIsEncrypted=true,networkPolicy.enabled=false",
    "etcd.backup.claim=b,etcd.restore=daily,token.acceptPrevious=true,tls.extraHosts={tway.example}",
];

const OPERATORS: &str = "autoscaling.kind=keda,autoscaling.prometheusUrl=http://prometheus.invalid,\
                         monitoring.prometheus=true,monitoring.labels.team=a,tls.certManager.enabled=true";

pub fn render(settings: &str) -> String {
    format!(r#"helm template other "$ROOT/deploy/helm/tway" -n tway --set image.repository=i --set '{settings}'"#)
}

fn objects(settings: &str, kind: &str) -> Vec<Value> {
    documents(&Shell::new().ok(&render(settings))).into_iter().filter(|object| object["kind"] == kind).collect()
}

fn rules() -> Value {
    objects(OPERATORS, "PrometheusRule").remove(0)["spec"].take()
}

/// Those of the dashboard, the alerts and KEDA.
fn queries() -> Vec<String> {
    let dashboard: Value = serde_json::from_str(&source("deploy/helm/tway/files/dashboard.json")).unwrap();
    let (rules, keda) = (rules(), objects(OPERATORS, "ScaledObject"));
    let targets = dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    let all = targets.chain(rules["groups"][0]["rules"].as_array().unwrap()).map(|holder| &holder["expr"]);
    let all = all.chain([&keda[0]["spec"]["triggers"][0]["metadata"]["query"]]);
    all.map(|query| query.as_str().unwrap().replace("$__rate_interval", "1m")).collect()
}

pub fn assert_metrics_are_among(served: &str) {
    for query in queries() {
        let words = query.split(|c: char| !c.is_alphanumeric() && c != '_');
        let names = words.filter(|word| word.starts_with("tway_") || word.starts_with("etcd_")).collect_vec();
        let is_served = |name: &&str| served.lines().any(|line| line.split([' ', '{']).next() == Some(name));
        assert!(!names.is_empty() && names.iter().all(is_served), "{query}");
    }
}

#[test]
fn a_missing_or_unsafe_setting_is_named() {
    for (settings, message) in [
        ("image.repository=", "set image.repository"),
        ("worker.replica=3", "replica"),
        ("worker.cpus=500m", "/worker/cpus"),
        ("coordinator.replicas=1", "/coordinator/replicas"),
        ("etcd.endpoints={http://etcd.invalid:2379}", "etcd.networkIsEncrypted"),
        ("etcd.existingSecret=e", "needs etcd.endpoints"),
        ("etcd.endpoints={https://etcd.invalid:2379},etcd.backup.claim=b", "the chart's own etcd"),
        ("etcd.restore=daily", "needs etcd.backup.claim"),
        ("autoscaling.kind=keda", "autoscaling.prometheusUrl"),
        ("autoscaling.kind=hpa,autoscaling.minReplicas=0", "an HPA cannot go to zero"),
        ("autoscaling.minReplicas=30", "autoscaling.maxReplicas"),
        ("tls.certManager.issuerRef.name=ca", "needs tls.certManager.enabled"),
    ] {
        Shell::new().refused(&render(settings), message);
    }
}

#[test]
fn the_chart_has_the_version_of_the_crates() {
    assert_eq!(documents(&source("deploy/helm/tway/Chart.yaml"))[0]["appVersion"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn autoscalers_own_the_workers_and_cert_manager_the_certificates() {
    let name = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();
    for (settings, kind, least, expected) in
        [(VALID[0], "HorizontalPodAutoscaler", "minReplicas", 1), (OPERATORS, "ScaledObject", "minReplicaCount", 0)]
    {
        let (workers, scaler) = (objects(settings, "Deployment").remove(0), objects(settings, kind).remove(0));
        assert!(workers["spec"]["replicas"].is_null() && scaler["spec"][least] == expected);
        assert_eq!(scaler["spec"]["scaleTargetRef"]["name"], name(&workers));
    }
    assert_eq!(objects(OPERATORS, "Secret").iter().map(name).collect_vec(), ["other-token"]);
    let (certificates, issuers) = (objects(OPERATORS, "Certificate"), objects(OPERATORS, "Issuer"));
    for secret in ["other-tls", "other-etcd-tls"] {
        let certificate = certificates.iter().find(|made| made["spec"]["secretName"] == secret).unwrap();
        assert!(issuers.iter().any(|issuer| certificate["spec"]["issuerRef"]["name"] == name(issuer)));
    }
}

#[test]
fn every_query_parses() {
    let (shell, queries) = (Shell::new(), queries());
    let rules = queries.iter().zip(0..).map(|(query, number)| json!({"record": format!("q{number}"), "expr": query}));
    shell.write("rules.json", json!({"groups": [{"name": "queries", "rules": rules.collect_vec()}]}).to_string());
    assert!(shell.ok("promtool check rules rules.json").contains(&format!("{} rules found", queries.len())));
}

#[test]
fn each_alert_fires_alone_for_its_cause_and_is_explained() {
    let healthy = [
        ("tway_leader", "a", "1x90"),
        ("tway_leader", "b", "0x90"),
        ("tway_tasks_pending", "a", "6x90"),
        ("tway_tasks_queued", "a", "4x90"),
        ("tway_workers", "a", "1x90"),
        ("tway_slots", "a", "2x90"),
        ("tway_tasks_lost_total", "a", "0x70 3x20"),
        ("tway_jobs", "a", "2x90"),
        ("etcd_server_has_leader", "a", "1x90"),
        ("etcd_server_has_leader", "b", "1x90"),
        ("etcd_server_has_leader", "c", "1x90"),
        ("etcd_mvcc_db_total_size_in_use_in_bytes", "a", "55x90"),
        ("etcd_server_quota_backend_bytes", "a", "100x90"),
    ];
    // The series that changes, and its values by the minute.
    let causes = [
        ("TwayNoLeader", 0, "1x80 0x10"),
        ("TwayNoStandby", 1, "0x60"),
        ("TwayNoWorkers", 4, "0x90"),
        ("TwayBacklog", 3, "9x90"),
        ("TwayTasksLost", 6, "0+1x90"),
        ("TwayJobFailed", 7, "_x85 1x5"),
        ("TwayEtcdMemberDown", 10, "1x60"),
        ("TwayEtcdFilling", 11, "65x90"),
    ];
    let case = |cause: Option<(&str, usize, &str)>| {
        let series = healthy.iter().enumerate().map(|(index, (name, pod, values))| {
            let values = cause.filter(|cause| cause.1 == index).map_or(*values, |cause| cause.2);
            let labels = format!(r#"namespace="tway", release="other", pod="{pod}", state="failed""#);
            json!({"series": format!("{name}{{{labels}}}"), "values": values})
        });
        let fired = cause.map(|(alert, ..)| json!({"labels": format!(r#"{{alertname="{alert}"}}"#), "value": 1}));
        let firing = r#"count by (alertname) (ALERTS{alertstate="firing", release="other"})"#;
        let check = json!({"expr": firing, "eval_time": "90m", "exp_samples": fired.as_slice()});
        json!({"interval": "1m", "input_series": series.collect_vec(), "promql_expr_test": [check]})
    };
    let (shell, rules) = (Shell::new(), rules());
    let tests = causes.map(Some).into_iter().chain([None]).map(case).collect_vec();
    shell.write("rules.json", rules.to_string());
    shell.write("tests.json", json!({"rule_files": ["rules.json"], "tests": tests}).to_string());
    shell.ok("promtool test rules tests.json");
    let alerts = rules["groups"][0]["rules"].as_array().unwrap().iter().map(|rule| rule["alert"].as_str().unwrap());
    assert_eq!(alerts.collect_vec(), causes.map(|(alert, ..)| alert));
    assert!(causes.iter().all(|(alert, ..)| source("docs/operations.md").contains(&format!("| `{alert}` |"))));
}
