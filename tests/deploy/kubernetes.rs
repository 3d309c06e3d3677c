//! The chart and the Indexed Job on a real node.

use std::sync::Arc;

use serde_json::json;

use crate::chart::{self, VALID};
use crate::images::Images;
use crate::load::{SEARCH, Saved, await_workers, detach, under_load};
use crate::process::{Process, eventually};
use crate::shell::{Shell, manual, metric, operations, says, source};
use crate::templates;

struct Node {
    shell: Shell,
    images: Arc<Images>,
    _process: Process,
}

impl Node {
    fn start() -> Self {
        let (mut shell, images, tests) = (Shell::new(), Images::shared(), Shell::new());
        templates::write_project(&tests, true);
        images.extend("tests", &tests);
        let all = ["tway", "etcd", "pause", "tests"].map(|name| images.name(name)).join(" ");
        shell.ok(&format!(r#"docker save -o images.tar {all}; ln -s "$ROOT/deploy" ."#));
        let isolated = "exec unshare --net --mount --pid --fork --mount-proc --kill-child";
        let script = format!(r#"{isolated} "$ROOT/tests/deploy/node.sh" {}"#, images.name("pause"));
        let process = Process::start(&mut shell.command(&script));
        process.mentions("the node is ready");
        shell.beside = Some(process.child.id());
        let folder = shell.folder.display().to_string();
        shell.set("KUBECONFIG", format!("{folder}/kubeconfig")).set("HOME", folder);
        Self { shell, images, _process: process }
    }

    /// Each revision differs in a setting of every pod.
    fn values(&self, revision: u32) -> String {
        let little = json!({"requests": {"cpu": "10m", "memory": "64Mi"}});
        json!({
            "image": {"repository": self.images.repository("tway"), "pullPolicy": "Never"},
            "minReadySeconds": 0,
            "coordinator": {"resources": little, "env": [{"name": "TWAY_KEEP", "value": format!("{revision}d")}]},
            "worker": {"cpus": 1, "cpuRequest": "10m", "memory": "512Mi", "graceSeconds": revision},
            "etcd": {"image": self.images.name("etcd"), "resources": little, "retention": format!("{revision}h"),
                     "backup": {"claim": "backups", "schedules": {"hourly": "0 0 29 2 *"}}},
        })
        .to_string()
    }

    /// Follows Helm's notes, and then takes the token for the names within the cluster.
    fn connect(&mut self) {
        let notes = self.shell.ok("helm get notes tway");
        let (inside, outside) = notes.split_once("From this machine:").unwrap();
        self.shell.ok(&format!("trap 'kill $(jobs -p) || true' EXIT\n{}", outside.replace("3^2000", "3^4")));
        let token = self.shell.ok(&format!("{}; echo $TWAY_TOKEN", outside.trim().lines().next().unwrap()));
        self.shell.set("TWAY_TOKEN", token.trim()).set("TWAY_TLS_CA", "ca.pem");
        self.shell.set("TWAY_CLUSTER", inside.split_whitespace().last().unwrap());
    }

    fn api_server_accepts_each_variant(&self) {
        let dry_run = "kubectl apply --dry-run=server --validate=strict --warnings-as-errors -f -";
        for settings in VALID {
            self.shell.ok(&format!("{} | {dry_run}", chart::render(settings)));
        }
    }

    fn indexed_job_reports_a_failure(&self) {
        let jobs =
            source("deploy/ci/kubernetes.yaml").replace("registry.example/my-tests:1", &self.images.name("tests"));
        self.shell.write("kubernetes.yaml", jobs);
        templates::assert_names_the_fault(&self.shell.ok(&manual("docs/ci.md", "Templates")[0]));
    }

    fn upgrade_restarts_every_pod_under_load(&self) {
        let shell = &self.shell;
        let secrets = || shell.ok("kubectl get secret tway-token tway-tls tway-etcd-tls -o jsonpath='{..data}'");
        let pods =
            || shell.ok("kubectl get pods -l app.kubernetes.io/instance=tway -o jsonpath='{.items[*].metadata.uid}'");
        let (old_secrets, old_pods) = (secrets(), pods());
        under_load(shell, &[SEARCH], || {
            await_workers(shell, 2, 1);
            shell.write("tway.yaml", self.values(2));
            shell.ok(&operations("Upgrading")[1]);
            eventually("new pods", || (!pods().split(' ').any(|pod| old_pods.contains(pod))).then_some(()));
        });
        assert_eq!((old_pods.split(' ').count(), secrets()), (7, old_secrets));
    }

    fn snapshot_is_restored(&self) {
        let shell = &self.shell;
        let saved = Saved::submit(shell, || {
            shell.ok("helm upgrade tway deploy/helm/tway --reuse-values --set worker.replicas=0");
            await_workers(shell, 0, 0);
        });
        // This is what wakes an autoscaler.
        eventually("pending tasks", || {
            metric(&await_workers(shell, 0, 0).1, "tasks_pending").filter(|&tasks| tasks > 0)
        });
        let [backup, restore, ..] = &operations("With Helm")[..] else { panic!("the manual has changed") };
        shell.ok(backup);
        let later = detach(shell, "tway generate 3^5");
        let change = "helm upgrade tway deploy/helm/tway --reuse-values --set";
        shell.refused(&format!("{change} etcd.restore=hourly"), "needs a new etcd.folder");
        shell.ok(restore);
        shell.refused(&format!("{change} etcd.folder=data"), "etcd's data is in `restored`");
        shell.ok(&operations("Scaling")[1]);
        saved.assert_restored(shell);
        shell.refused(&format!("tway job status {later}"), "there is no job");
    }

    fn token_is_rotated(&mut self) {
        let ([_, begin, end], with_old_token) = (operations("Credentials").try_into().unwrap(), self.shell.clone());
        self.shell.ok(&begin);
        self.connect();
        assert_ne!(self.shell.variables["TWAY_TOKEN"], with_old_token.variables["TWAY_TOKEN"]);
        with_old_token.ok("tway job list");
        self.shell.ok(&end);
        eventually("a refusal", || {
            says(&with_old_token.run("tway job list"), "token is missing or wrong").then_some(())
        });
        self.shell.ok(r#"tway generate 5^8 --effort 1 --cluster "$TWAY_CLUSTER""#);
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let logs = "kubectl logs -l app.kubernetes.io/name=tway --prefix --tail 8";
            let state = self.shell.run(&format!("kubectl get pods; kubectl events --types Warning; {logs}"));
            eprintln!("{}", String::from_utf8_lossy(&state.stdout));
        }
    }
}

#[test]
fn the_chart_runs_on_a_node() {
    let mut node = Node::start();
    let spec = json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim =
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "backups"}, "spec": spec});
    node.shell.ok(&format!("kubectl create -f - <<< '{claim}'"));
    node.api_server_accepts_each_variant();
    node.shell.write("tway.yaml", node.values(1));
    std::thread::scope(|scope| {
        scope.spawn(|| node.indexed_job_reports_a_failure());
        node.shell.ok(&manual("docs/deploy.md", "Kubernetes")[0]);
    });
    node.connect();
    let (_, metrics) = await_workers(&node.shell, 2, 0);
    assert_eq!(metric(&metrics, "slots"), Some(2), "each worker has the one thread of its CPU limit");
    node.shell.ok("kubectl wait pdb/tway-coordinator pdb/tway-etcd --for=jsonpath={.status.disruptionsAllowed}=1");
    let of_etcd = node.shell.ok("curl -sSf http://tway-etcd-0.tway-etcd.tway.svc.cluster.local:2381/metrics");
    chart::assert_metrics_are_among(&(metrics + &of_etcd));
    node.upgrade_restarts_every_pod_under_load();
    node.snapshot_is_restored();
    node.token_is_rotated();
}
