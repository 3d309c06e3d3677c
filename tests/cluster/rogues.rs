//! Stand-ins for a worker or a leader that break the protocol.

use std::sync::atomic::{AtomicI64, Ordering};

use serde_json::json;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::codegen::BoxStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};
use tway_client::JobStatus;
use tway_jobs::Control;
use tway_jobs::codec::{self, ENGINE_VERSION};
use tway_model::Suite;
use tway_proto::workers_client::WorkersClient;
use tway_proto::workers_server::{Workers, WorkersServer};
use tway_proto::{FromWorker, Hello, Link, ToWorker, Welcome, from_worker, to_worker};

use crate::support::process::Process;
use crate::support::script::{Act, Plan};
use crate::support::{Cluster, RUNTIME, node, submission, wait};

crate::tests![
    other_versions_and_bad_payloads_are_refused,
    an_array_with_a_hole_is_not_delivered,
    a_worker_refuses_an_earlier_leader,
];

/// Answers each task with `answer(kind of work, input, task)`, until the coordinator ends the session.
async fn work(link: Link, engine_version: u32, answer: impl Fn(&str, &[u8], &[u8]) -> Vec<u8>) -> Result<(), Status> {
    let (sender, outgoing) = mpsc::unbounded_channel();
    let send = |kind: from_worker::Kind, data: Vec<u8>| kind.with(data.into()).for_each(|part| drop(sender.send(part)));
    send(from_worker::Kind::Hello(Hello { name: "rogue".into(), slots: 1, engine_version }), Vec::new());
    let mut client = WorkersClient::new(link.connect().await?);
    let mut incoming = client.work(UnboundedReceiverStream::new(outgoing)).await?.into_inner();
    let mut inputs = std::collections::HashMap::new();
    while let Some(ToWorker { data, kind }) = incoming.message().await? {
        match kind.expect("these inputs fit one message") {
            to_worker::Kind::Input(input) => drop(inputs.insert(input.digest, (input.name, data))),
            to_worker::Kind::Start(start) => {
                let (name, input) = &inputs[&start.input];
                send(from_worker::Kind::Finished(start.task.unwrap()), answer(name, input, &data));
            }
            _ => send(from_worker::Kind::Beat(Default::default()), Vec::new()),
        }
    }
    Ok(())
}

fn other_versions_and_bad_payloads_are_refused() {
    let mut cluster = Cluster::new();
    let role = json!({"etcd": cluster.etcd_urls(), "max_payload": 1_000_000, "lease": 20});
    let _coordinator = cluster.add_coordinator(node::command(role));
    let plan = Plan::of([vec![Act::Sleep(1); 2]]);
    let id = cluster.submit(&plan);
    let refusal = |version, output: Vec<u8>| {
        wait(work(cluster.link(), version, |_, _, _| output.clone())).unwrap_err().message().to_owned()
    };
    assert!(refusal(ENGINE_VERSION + 1, Vec::new()).contains("run one release on both"));
    let mut flipped = codec::encode(&7u64);
    flipped[12] ^= 1;
    assert!(refusal(ENGINE_VERSION, flipped).contains("checksum"));
    assert!(refusal(ENGINE_VERSION, codec::encode(&"x".repeat(1_100_000))).contains("--max-payload"));
    let oversized = wait(cluster.client().submit(&submission(&plan.clone().with_ballast(1_100_000))));
    assert!(oversized.unwrap_err().to_string().contains("--max-payload"));
    let honest = cluster.script_worker(1);
    cluster.assert_finishes(&id, &plan);
    drop(honest);

    let id = cluster.submit(&plan);
    let _of_another_type = RUNTIME.spawn(work(cluster.link(), ENGINE_VERSION, |_, _, _| codec::encode("a text")));
    assert!(cluster.until(&id, JobStatus::has_ended).reason.contains("a payload was refused"));
}

fn an_array_with_a_hole_is_not_delivered() {
    let mut cluster = Cluster::new();
    let _coordinator = cluster.coordinator("--lease 20s");
    let registry = tway_engine::register(Default::default());
    let _rogue = RUNTIME.spawn(work(cluster.link(), ENGINE_VERSION, move |name, input, task| {
        let output = registry.work(name, input).unwrap().run_encoded(task, &Control::detached()).unwrap();
        let Ok(suite) = codec::decode::<Suite>(&output) else { return output };
        let rows: Vec<_> = suite.rows().collect();
        codec::encode(&Suite::from_fn(rows.len(), rows[0].len(), |row, column| rows[row.max(1)][column]))
    }));
    cluster.refused("generate 3^4 --effort 0 --cluster URL", 3, "misses");
}

/// Each session has a lower epoch than the one before.
struct Leaders(AtomicI64);

#[tonic::async_trait]
impl Workers for Leaders {
    type WorkStream = BoxStream<ToWorker>;

    async fn work(&self, _: Request<Streaming<FromWorker>>) -> Result<Response<Self::WorkStream>, Status> {
        let welcome = Welcome { epoch: self.0.fetch_sub(1, Ordering::Relaxed), lease_milliseconds: 60_000 };
        let messages = to_worker::Kind::Welcome(welcome).with(Default::default()).map(Ok);
        Ok(Response::new(Box::pin(tokio_stream::iter(messages))))
    }
}

fn a_worker_refuses_an_earlier_leader() {
    let incoming = wait(async { TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap() });
    let url = format!("http://{}", incoming.local_addr().unwrap());
    RUNTIME.spawn(Server::builder().serve_with_incoming(WorkersServer::new(Leaders(9.into())), incoming));
    let worker = Process::start(&mut node::command(json!({"coordinators": [url], "threads": 1})));
    worker.mentions("refused a deposed leader: epoch 8 is before 9");
    assert_eq!(worker.lines("joined").len(), 1);
}
