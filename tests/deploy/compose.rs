//! The Compose file on real containers.

use std::sync::Arc;

use crate::images::Images;
use crate::load::{CHECK, SEARCH, Saved, await_workers, under_load};
use crate::process::{eventually, free_port};
use crate::shell::{Shell, manual, operations};

const COORDINATORS: [&str; 2] = ["coordinator-a", "coordinator-b"];

struct Project {
    /// In `deploy/compose`.
    shell: Shell,
    _images: Arc<Images>,
}

impl Project {
    fn new() -> Self {
        let (mut shell, images, [a, b]) = (Shell::new(), Images::shared(), [free_port(), free_port()]);
        shell.ok(r#"mkdir deploy; mkdir deploy/compose; cp "$ROOT/deploy/compose/compose.yaml" deploy/compose"#);
        shell.folder.push("deploy/compose");
        // The name of a stopped container must not be looked up elsewhere.
        let services = COORDINATORS.iter().chain(&["worker", "client", "etcd"]);
        let services: String = services.map(|service| format!("  {service}: {{ dns: 127.0.0.1 }}\n")).collect();
        shell.write("compose.override.yaml", format!("services:\n{services}"));
        shell.set("COMPOSE_PROJECT_NAME", format!("tway-test-{a}")).set("TWAY_PORT_A", a).set("TWAY_PORT_B", b);
        shell.set("TWAY_IMAGE", images.name("tway")).set("ETCD_IMAGE", images.name("etcd"));
        shell.set("TWAY_TOKEN_FILE", "client/token").set("TWAY_TLS_CA", "client/ca.pem");
        shell.set("TWAY_CLUSTER", format!("https://localhost:{a},https://localhost:{b}"));
        Self { shell, _images: images }
    }

    /// Copies the credentials out, and lists the jobs.
    fn connect(&self) -> String {
        self.shell.ok(&manual("docs/deploy.md", "Compose")[1])
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", String::from_utf8_lossy(&self.shell.run("docker compose logs --tail 8").stdout));
        }
        self.shell.run("docker compose --profile tools down --volumes --timeout 0");
    }
}

#[test]
fn faults_and_scaling_change_no_byte() {
    let mut project = Project::new();
    // Slow workers make one job last through several faults.
    project.shell.set("TWAY_WORKER_CPUS", 0.1);
    let shell = &project.shell;
    let start = manual("README.md", "tway").into_iter().find(|block| block.starts_with("docker")).unwrap();
    shell.ok(&format!("cd ../..; {start}"));
    project.connect();
    under_load(shell, &[SEARCH, CHECK], || {
        await_workers(shell, 4, 4);
        shell.ok("docker compose up -d --scale worker=1");
        await_workers(shell, 1, 1);
        shell.ok(&operations("Scaling")[0]);

        let (leader, _) = await_workers(shell, 3, 3);
        shell.ok(&format!("docker compose kill {}", COORDINATORS[leader]));
        assert_ne!(await_workers(shell, 3, 3).0, leader);
        shell.ok(&format!("docker compose start {}", COORDINATORS[leader]));

        let link = "${COMPOSE_PROJECT_NAME}_default $(docker compose ps -q worker | sort | sed -n 1p)";
        shell.ok(&format!("docker network disconnect {link}"));
        await_workers(shell, 2, 2);
        shell.ok(&format!("docker network connect {link}"));
        await_workers(shell, 3, 3);

        shell.ok(&operations("Upgrading")[0]);
        await_workers(shell, 2, 2);
        shell.ok("docker update --cpus 1 $(docker compose ps -q worker)");
    });

    // Process 1 ends well on SIGTERM, and is not killed.
    shell.ok("docker compose stop --timeout 60 worker coordinator-a coordinator-b");
    let format = "{{.State.ExitCode}} {{.Config.User}} {{.HostConfig.ReadonlyRootfs}}";
    let ended = shell.ok(&format!("docker inspect -f '{format}' $(docker compose ps -aq) | sort -u"));
    assert_eq!(ended, "0 65532:65532 true\n");
}

#[test]
fn a_client_that_is_process_1_ends_on_sigterm() {
    let (shell, images) = (Shell::new(), Images::shared());
    let waiting = format!("--network none --read-only {} job list --cluster http://localhost:1", images.name("tway"));
    let id = shell.ok(&format!("docker run -d {waiting} --patience 1h")).trim().to_owned();
    eventually("the client", || shell.ok(&format!("docker logs {id} 2>&1")).contains("waiting for").then_some(()));
    let ended = shell.ok(&format!("docker stop -t 30 {id} >&2; docker wait {id}; docker rm {id} >&2"));
    assert_eq!(ended, "3\n");
}

#[test]
fn credentials_guard_it_and_a_snapshot_outlives_its_volumes() {
    let project = Project::new();
    let shell = &project.shell;
    shell.ok(&manual("docs/deploy.md", "Compose")[0]);
    assert_eq!(shell.read("suite.csv"), shell.ok("tway generate 3^13 --format csv"));
    assert!(project.connect().contains("3^13"));
    shell.refused("env -u TWAY_TOKEN_FILE tway job list", "token is missing or wrong");
    let without_certificate = "docker compose run --rm -e ETCDCTL_CERT= -e ETCDCTL_KEY= etcdctl";
    shell.refused(&format!("{without_certificate} get --prefix / --command-timeout 3s"), "deadline exceeded");
    assert!(shell.ok("docker compose logs etcd").contains("didn't provide a certificate"));
    shell.refused("docker compose run --rm --no-deps -e TWAY_TOKEN_FILE=/none worker", "/none");
    let unsafe_start = "docker run --rm --network none $TWAY_IMAGE coordinator --etcd http://localhost:1";
    shell.refused(&format!("{unsafe_start} --listen 0.0.0.0:7470"), "needs a token; pass --token-file");

    let saved = Saved::submit(shell, || drop(shell.ok("docker compose stop worker")));
    let [backup, restore, ..] = &operations("With Compose")[..] else { panic!("the manual has changed") };
    shell.ok(backup);
    shell.ok("docker compose down --volumes");
    shell.ok(restore);
    project.connect();

    shell.ok(&operations("Credentials")[0]);
    shell.refused("tway job list", "token is missing or wrong");
    project.connect();
    saved.assert_restored(shell);
}
