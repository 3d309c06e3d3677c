//! The cluster with other people's programs: Chromium, grpcurl, OpenSSL and SeaweedFS. `.ci/run` installs them.

mod farm;
mod support;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use support::process::{Process, eventually, free_port};
use support::{Cluster, get, joined, succeeded, wait};

const TOKEN: &str = "a-token-for-this-test";

#[track_caller]
fn run(command: &mut Command) -> String {
    let program = command.get_program().to_owned();
    succeeded(command.output().unwrap_or_else(|error| panic!("this test needs {program:?} on PATH: {error}")))
}

#[test]
fn grpcurl_drives_a_job_by_reflection() {
    let mut cluster = Cluster::new();
    let (_coordinator, _worker) = (cluster.coordinator(""), cluster.worker(""));
    let address = cluster.urls[0].replace("http://", "");
    let call = |method: &str, request: Value| -> Value {
        let replies = run(Command::new("grpcurl").args(["-plaintext", "-d", &request.to_string(), &address, method]));
        serde_json::Deserializer::from_str(&replies).into_iter().last().unwrap().unwrap()
    };
    assert_eq!(call("grpc.health.v1.Health/Check", json!({"service": "tway.v1.Jobs"}))["status"], "SERVING");
    let request = r#"{"problem":{"sizes":[3,3,3,3],"strength":2}}"#;
    let job = json!({"id": call("tway.v1.Jobs/Submit", json!({"kind": "generate", "request": request}))["id"]});
    let last = call("tway.v1.Jobs/Watch", job.clone());
    assert_eq!((&last["state"], &last["rows"]), (&json!("JOB_STATE_DONE"), &json!("9")));
    let fetched = cluster.ok(&format!("job fetch {} --cluster URL", job["id"].as_str().unwrap()));
    assert_eq!(call("tway.v1.Jobs/Fetch", job)["outcome"], fetched.trim());
    assert!(fetched.contains(r#""columns":4"#), "{fetched}");
}

/// It leaves a screenshot in `target/tmp/status.png`.
#[test]
fn chromium_shows_the_status_page() {
    let mut cluster = Cluster::new();
    fs::write(cluster.path("token"), TOKEN).unwrap();
    let _coordinator = cluster.coordinator("--token-file token");
    let worker = cluster.worker("--token-file token --name <img/src=x>");
    cluster.ok("generate 5^30 --time 2s --cluster URL --token-file token");
    cluster.ok("generate 3^4 --cluster URL --token-file token");
    let search = cluster.ok("generate 6^20 --time 1h --cluster URL --token-file token --detach");
    let status = format!("job status {search} --cluster URL --token-file token");
    eventually("a first suite", || cluster.ok(&status).contains("rows:").then_some(()));
    worker.signal("SIGSTOP");
    let _idle = cluster.worker("--token-file token --name <b>second</b> --grace 0s");
    let page = run(Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-background-networking", "--window-size=1280,720", "--dump-dom"])
        .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        .arg(format!("--user-data-dir={}", cluster.path("chromium").display()))
        .arg(concat!("--screenshot=", env!("CARGO_TARGET_TMPDIR"), "/status.png"))
        .arg(cluster.urls[0].replace("//", &format!("//anyone:{TOKEN}@"))));
    for part in ["generate 5^30 -t 2", search.trim(), r#"<progress value="1""#, "<polyline", "&lt;b&gt;second"] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert!(!page.contains("<img"));
}

#[test]
fn tls_and_credentials_work_towards_clients_and_etcd() {
    let keys = tempfile::tempdir().unwrap();
    let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
    let leaf = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for (name, options) in [("ca", ""), ("node", leaf)] {
        let arguments = format!("{make} -subj /CN={name} -keyout {name}.key -out {name}.pem {options}");
        run(Command::new("openssl").args(arguments.split_whitespace()).current_dir(&keys));
    }
    let [ca, cert, key] = ["ca.pem", "node.pem", "node.key"].map(|name| keys.path().join(name).display().to_string());
    let options = ["--cert-file", &cert, "--key-file", &key, "--trusted-ca-file", &ca, "--client-cert-auth"];
    let mut cluster = Cluster::with_etcd(1, &options);
    let tls = etcd_client::TlsOptions::new()
        .ca_certificate(etcd_client::Certificate::from_pem(fs::read(&ca).unwrap()))
        .identity(etcd_client::Identity::from_pem(fs::read(&cert).unwrap(), fs::read(&key).unwrap()));
    let options = etcd_client::ConnectOptions::new().with_tls(tls);
    let mut etcd = wait(etcd_client::Client::connect(cluster.etcd_urls(), Some(options))).unwrap();
    eventually("etcd", || wait(etcd.user_add("root", "a password", None)).ok());
    wait(etcd.user_grant_role("root", "root")).unwrap();
    wait(etcd.auth_enable()).unwrap();

    fs::write(cluster.path("token"), TOKEN).unwrap();
    let mut command = cluster.coordinator_command(&format!(
        "--token-file token --tls-cert {cert} --tls-key {key} --etcd-ca {ca} --etcd-cert {cert} --etcd-key {key} \
         --etcd-user root --lease 20s"
    ));
    Process::start(command.env("TWAY_ETCD_PASSWORD", "wrong")).mentions("authentication failed");
    command.env("TWAY_ETCD_PASSWORD", "a password");
    let _coordinator = cluster.add_coordinator(command);
    cluster.refused("job list --cluster URL --token-file token --patience 0s", 3, "not available");
    cluster.urls[0] = cluster.urls[0].replace("http", "https");
    cluster.refused(&format!("job list --cluster URL --tls-ca {cert}x"), 2, "cannot read");
    cluster.refused("job list --cluster URL --token-file token --patience 0s", 3, "certificate");
    let access = format!("--token-file token --tls-ca {ca}");
    let _worker = joined(cluster.command(&format!("worker --coordinator URL {access}")));
    assert_eq!(cluster.ok(&format!("generate 3^9 --cluster URL {access}")), cluster.ok("generate 3^9"));
}

#[test]
fn blobs_in_s3_outlive_the_leader() {
    let mut cluster = Cluster::new();
    let credentials = json!([{"accessKey": "tester", "secretKey": "a-secret"}]);
    let identities = json!({"identities": [{"name": "tester", "credentials": credentials, "actions": ["Admin"]}]});
    fs::write(cluster.path("s3.json"), identities.to_string()).unwrap();
    let mut weed = Command::new("weed");
    weed.args(["server", "-s3", "-s3.config=s3.json", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
    weed.args(["-master.volumeSizeLimitMB=64", "-master.telemetry=false", "-s3.port.iceberg=0"]);
    let [_, _, filer, s3] = ["master", "volume", "filer", "s3"].map(|part| {
        let port = free_port();
        weed.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={}", free_port())]);
        format!("http://127.0.0.1:{port}")
    });
    let _weed = Process::start(weed.current_dir(cluster.path("")));
    eventually("SeaweedFS", || get(&s3, "/status", "").starts_with("HTTP/1.1 200").then_some(()));
    let start = |cluster: &mut Cluster| {
        // An administrator's first write creates the bucket.
        let mut command = cluster.coordinator_command("--blobs s3://tests/tway");
        command.envs([("AWS_ACCESS_KEY_ID", "tester"), ("AWS_SECRET_ACCESS_KEY", "a-secret")]);
        command.envs([("AWS_ENDPOINT", &*s3), ("AWS_ALLOW_HTTP", "true")]);
        cluster.add_coordinator(command)
    };
    let mut leader = start(&mut cluster);
    let id = cluster.ok("generate 3^9 --cluster URL --detach");
    // Enough to be uploaded in parts.
    let mut attachment = vec![0; 9 << 20];
    fastrand::Rng::with_seed(1).fill(&mut attachment);
    let submission = tway_client::Submission {
        kind: "generate".into(),
        label: String::new(),
        request: r#"{"problem":{"sizes":[2,2],"strength":2}}"#.into(),
        attachment: attachment.into(),
        started: std::time::Instant::now(),
    };
    let large = wait(cluster.client().submit(&submission)).unwrap().id;
    leader.signal("SIGTERM");
    assert!(leader.exit().success());
    let (_standby, _worker) = (start(&mut cluster), cluster.worker(""));
    assert_eq!(cluster.ok(&format!("job fetch {id} --cluster URL")), cluster.ok("generate 3^9"));
    assert!(cluster.etcd[0].keys("/tway/blobs/").is_empty());
    assert!(get(&filer, "/buckets/tests/tway/", "Accept: application/json\r\n").contains("/buckets/tests/tway/"));
    cluster.until(&large, |job| job.has_ended());
    assert!(wait(cluster.client().fetch(&large)).unwrap().attachment == submission.attachment);
}
