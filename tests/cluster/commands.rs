//! The shipped commands, without faults.

use std::fs;

use serde_json::Value;
use tway_proto::SubmitRequest;
use tway_proto::jobs_client::JobsClient;

use crate::support::process::{Process, eventually, free_port};
use crate::support::{Cluster, etcd, get, wait};

crate::tests![
    results_are_those_of_the_process,
    cancelling_keeps_the_best_suite,
    one_key_makes_one_job_and_jobs_are_bounded,
    jobs_expire_with_their_blobs,
    the_token_guards_all_but_health,
    one_command_starts_a_cluster,
    health_checks_follow_the_election,
    a_token_is_rotated_without_a_restart,
];

const MODEL: &str = r#"
    constraints = ['os == "macos" -> cc != "msvc"']
    [parameters]
    os = ["linux", "macos", "=sum"]
    cc = ["gcc", "msvc"]
    lto = [false, true]
    jobs = { values = [1, 8], negative = [-1] }
"#;

fn results_are_those_of_the_process() {
    let mut cluster = Cluster::new();
    let (_coordinator, _workers) = (cluster.coordinator(""), [cluster.worker(""), cluster.worker("")]);
    fs::write(cluster.path("model.toml"), MODEL).unwrap();
    fs::write(cluster.path("locker.toml"), include_str!("../../examples/locker/model.toml")).unwrap();
    fs::write(cluster.path("bad.csv"), "os,cc,lto,jobs\nmacos,msvc,true,1\nlinux,gcc,true,8\n").unwrap();
    for (job, format) in [
        ("generate model.toml", " --format json"),
        ("generate model.toml -t 3 --seed 4", " --format csv"),
        ("generate 2^40 -t 3 --effort 1 --method plug-in", ""),
        ("verify model.toml bad.csv", ""),
        ("scenario generate locker.toml --depth 10", ""),
        ("scenario check locker.toml --depth 2", " --json"),
    ] {
        let run = |arguments: String| cluster.command(&arguments).output().map(|run| (run.status, run.stdout)).unwrap();
        let expected = run(format!("{job}{format}"));
        assert!(!expected.1.is_empty(), "{job}");
        assert_eq!(run(format!("{job}{format} --cluster URL")), expected, "{job}");
        let id = cluster.ok(&format!("{job} --cluster URL --detach"));
        assert_eq!(run(format!("job fetch {id} --cluster URL{format}")), expected, "{job}");
        if job.contains("plug-in") {
            let status = cluster.ok(&format!("job status {id} --cluster URL"));
            assert!(["\nseeds", "\nmeta array", "\nplug-in"].iter().all(|step| status.contains(step)), "{status}");
        }
    }
    let jobs: Vec<Value> = serde_json::from_str(&cluster.ok("job list --cluster URL --json")).unwrap();
    assert!(jobs.len() == 12 && jobs[0]["kind"] == "scenario-check" && jobs.iter().all(|job| job["state"] == "done"));
    cluster.ok("generate 4^30 --time 1s --cluster URL -o timed.tsv");
    cluster.ok("verify 4^30 timed.tsv --cluster URL");
    cluster.refused("job status nothing --cluster URL", 2, "there is no job `nothing`");
    cluster.refused("generate 3^4 --cluster 127.0.0.1", 2, "write one like");
}

fn cancelling_keeps_the_best_suite() {
    const JOB: &str = "generate 5^30 --time 1h --cluster URL";
    let mut cluster = Cluster::new();
    let _coordinator = cluster.coordinator("");
    let unstarted = cluster.ok(&format!("{JOB} --detach"));
    cluster.ok(&format!("job cancel {unstarted} --discard --cluster URL"));
    cluster.refused(&format!("job fetch {unstarted} --cluster URL"), 3, "was cancelled");

    let (_worker, id) = (cluster.worker(""), cluster.ok(&format!("{JOB} --detach")));
    let best = cluster.until(id.trim(), |job| job.rows.is_some()).rows.unwrap();
    cluster.ok(&format!("job cancel {id} --cluster URL"));
    cluster.ok(&format!("job fetch {id} --cluster URL -o cancelled.tsv"));
    assert!(fs::read_to_string(cluster.path("cancelled.tsv")).unwrap().lines().count() as u64 <= best + 1);
    cluster.ok("verify 5^30 cancelled.tsv");

    let mut client = Process::start(&mut cluster.command(&format!("{JOB} -o interrupted.tsv")));
    client.mentions("best");
    client.signal("SIGINT");
    assert!(client.exit().success());
    cluster.ok("verify 5^30 interrupted.tsv");
}

fn one_key_makes_one_job_and_jobs_are_bounded() {
    let mut cluster = Cluster::new();
    let _coordinator = cluster.coordinator("--max-jobs 1 --lease 20s");
    let submit = async |key: &str, request: &str| {
        let message =
            SubmitRequest { kind: "generate".into(), key: key.into(), request: request.into(), ..Default::default() };
        let reply = JobsClient::new(cluster.link().connect().await?).submit(tokio_stream::iter([message])).await;
        reply.map(|status| status.into_inner().id)
    };
    let request = r#"{"problem":{"sizes":[3,3,3,3],"strength":2}}"#;
    assert_eq!(wait(submit("a", "{")).unwrap_err().code(), tonic::Code::InvalidArgument);
    let (first, second) = wait(async { tokio::join!(submit("a", request), submit("a", request)) });
    assert_eq!(first.unwrap(), second.unwrap());
    assert_eq!(wait(submit("a", &request.replace('3', "4"))).unwrap_err().code(), tonic::Code::AlreadyExists);
    assert_eq!(wait(cluster.client().list()).unwrap().len(), 1);
    cluster.refused("generate 3^4 --cluster URL", 3, "--max-jobs");
}

fn jobs_expire_with_their_blobs() {
    let mut cluster = Cluster::new();
    let (_coordinator, id) =
        (cluster.coordinator("--keep 4s --blobs blobs"), cluster.ok("generate 3^4 --cluster URL --detach"));
    let clusters = fs::read_dir(cluster.path("blobs")).unwrap();
    let folder = clusters.map(|entry| entry.unwrap().path().join(id.trim())).next().unwrap();
    assert!(folder.is_dir() && cluster.etcd[0].keys("/tway/blobs/").is_empty());
    let _worker = cluster.worker("");
    assert_eq!(cluster.ok(&format!("job fetch {id} --cluster URL")), cluster.ok("generate 3^4"));
    eventually("the blobs to go", || (!folder.exists()).then_some(()));
    assert!(cluster.etcd[0].keys("/tway/jobs/").is_empty());
    cluster.refused(&format!("job status {id} --cluster URL"), 2, "jobs expire 4s after");
}

fn the_token_guards_all_but_health() {
    const TOKEN: &str = "a-token-for-this-test";
    let mut cluster = Cluster::new();
    fs::write(cluster.path("token"), format!("{TOKEN}\r\n")).unwrap();
    fs::write(cluster.path("wrong"), TOKEN.to_uppercase()).unwrap();
    let exposed = format!("coordinator --etcd {} --listen 0.0.0.0:0", cluster.etcd[0].url);
    cluster.refused(&exposed, 2, "needs a token");
    cluster.refused(&format!("{exposed} --token-file token"), 2, "needs TLS");

    let health = format!("127.0.0.1:{}", free_port());
    let coordinator = cluster.coordinator(&format!("--token-file token --log debug --health-listen {health}"));
    cluster.refused("job list --cluster URL", 3, "token is missing or wrong");
    cluster.refused("worker --coordinator URL --token-file wrong", 3, "token is missing or wrong");
    let worker = cluster.worker("--token-file token --log debug");
    assert!(cluster.command("generate 3^4 --cluster URL").env("TWAY_TOKEN", TOKEN).output().unwrap().status.success());
    let code = |url: &str, path, headers: &str| get(url, path, headers)[9..12].to_owned();
    for path in ["/", "/metrics"] {
        assert_eq!(code(&cluster.urls[0], path, ""), "401");
        assert_eq!(code(&cluster.urls[0], path, &format!("Authorization: Bearer {TOKEN}\r\n")), "200");
        assert!(!get(&format!("http://{health}"), path, "").contains("tway"));
    }
    assert_eq!(code(&format!("http://{health}"), "/readyz", ""), "200");
    assert!(worker.logged("task received")["job"].is_string());
    assert!(!coordinator.log().contains(TOKEN) && !worker.log().contains(TOKEN));

    let _tokenless = cluster.coordinator("");
    assert_eq!(code(&cluster.urls[1], "/", ""), "200");
    assert_eq!(code(&cluster.urls[1], "/", "Host: rebound.invalid\r\n"), "403");
}

fn one_command_starts_a_cluster() {
    let mut cluster = Cluster::with_etcd(0, &[]);
    let address = format!("127.0.0.1:{}", free_port());
    cluster.urls.push(format!("http://{address}"));
    cluster.refused(&format!("cluster --listen {address} --etcd-program ./none"), 3, "install etcd");
    let start = || {
        let mut command = cluster.command(&format!("cluster --listen {address} --etcd-program"));
        let process = Process::start(command.arg(&*etcd::PROGRAM).env("PATH", std::env::var_os("PATH").unwrap()));
        process.mentions("The cluster is up");
        process
    };
    let stop = |mut process: Process| {
        process.signal("SIGTERM");
        assert!(process.exit().success());
    };
    let (first, id) = (start(), cluster.ok("generate 3^4 --cluster URL --detach"));
    stop(first);
    let second = start();
    let fetched = cluster.ok(&format!("job fetch {id} --cluster URL"));
    stop(second);
    assert_eq!(fetched, cluster.ok("generate 3^4"));
}

fn health_checks_follow_the_election() {
    let mut cluster = Cluster::new();
    let [of_standby, of_worker] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    let answers = |address: &str, path, code: &str| {
        eventually(path, || get(&format!("http://{address}"), path, "").contains(&format!("1.1 {code}")).then_some(()));
    };
    let _leader = cluster.coordinator("--lease 2s");
    let _standby = cluster.coordinator(&format!("--lease 2s --health-listen {of_standby}"));
    let _worker = cluster.worker(&format!("--health-listen {of_worker}"));
    cluster.refused(&format!("worker --coordinator URL --health-listen {of_worker}"), 3, "cannot listen on");
    answers(&of_standby, "/electionz", "200");
    answers(&of_worker, "/readyz", "200");
    cluster.etcd[0].process.kill();
    answers(&of_standby, "/electionz", "503");
    answers(&of_worker, "/readyz", "503");
    answers(&of_worker, "/healthz", "200");
}

fn a_token_is_rotated_without_a_restart() {
    const OLD: &str = "the-token-before-this";
    const NEW: &str = "the-token-after-this";
    let mut cluster = Cluster::new();
    let folder = cluster.path("");
    let write = |name: &str, token| fs::write(folder.join(name), token).unwrap();
    ["token", "previous", "workers"].into_iter().for_each(|name| write(name, OLD));
    let start = format!("coordinator --etcd {} --listen 127.0.0.1:{}", cluster.etcd[0].url, free_port());
    cluster.refused(&format!("{start} --previous-token-file previous"), 2, "pass --token-file");
    let coordinator =
        cluster.add_coordinator(cluster.command(&format!("{start} --token-file token --previous-token-file previous")));
    let mut worker = cluster.worker("--token-file workers");
    let job =
        |token| cluster.command("generate 5^8 --effort 1 --cluster URL").env("TWAY_TOKEN", token).output().unwrap();
    let suite = cluster.ok("generate 5^8 --effort 1").into_bytes();

    write("token", "short");
    coordinator.mentions("token: a token needs 16");
    // The worker is ahead of its coordinator.
    write("workers", NEW);
    worker.mentions("refuses this worker");
    assert_eq!((job(OLD).stdout, job(NEW).status.code()), (suite.clone(), Some(3)));

    write("token", NEW);
    coordinator.logged("credentials changed");
    assert_eq!([job(OLD).stdout, job(NEW).stdout], [suite.clone(), suite.clone()]);

    write("previous", NEW);
    eventually("the second change", || (coordinator.lines("credentials changed").len() == 2).then_some(()));
    assert_eq!((job(NEW).stdout, job(OLD).status.code()), (suite, Some(3)));
    worker.signal("SIGTERM");
    assert!(worker.exit().success());
}
