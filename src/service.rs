//! What the commands of a cluster share: credentials, logs, the runtime and signals.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::Args;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tway_jobs::Registry;
use tway_proto::{Link, Token};

use crate::exit::{COULD_NOT_RUN, Trouble};

/// The kinds of job that a cluster runs.
pub fn registry() -> Registry {
    tway_scenario::register(tway_engine::register(Registry::default().with_memory_check(crate::memory::check)))
}

#[derive(Args)]
pub struct TokenArguments {
    /// A file with the cluster's token [default: the token in TWAY_TOKEN]
    #[arg(long, value_name = "FILE", env = "TWAY_TOKEN_FILE", help_heading = "Cluster")]
    token_file: Option<PathBuf>,

    /// Allow the token without TLS, since a service mesh or a VPN encrypts the network
    #[arg(long, env = "TWAY_NETWORK_IS_ENCRYPTED", help_heading = "Cluster",
          value_parser = clap::builder::BoolishValueParser::new())]
    pub network_is_encrypted: bool,
}

impl TokenArguments {
    pub fn file(&self) -> Option<PathBuf> {
        self.token_file.clone()
    }

    pub fn token(&self) -> Result<Option<Token>, Trouble> {
        token(self.token_file.as_deref(), "TWAY_TOKEN")
    }
}

pub fn token(file: Option<&Path>, variable: &str) -> Result<Option<Token>, Trouble> {
    let origin = file.map_or(variable.into(), Path::to_string_lossy);
    let token = secret(file, variable)?.map(|text| Token::new(&text)).transpose();
    token.map_err(|fault| Trouble::BadInput(format!("{origin}: {fault}")))
}

#[derive(Args)]
pub struct LinkArguments {
    #[command(flatten)]
    token: TokenArguments,

    /// Trust this PEM certificate for https [default: the system's authorities]
    #[arg(long, value_name = "FILE", env = "TWAY_TLS_CA", help_heading = "Cluster")]
    tls_ca: Option<PathBuf>,
}

impl LinkArguments {
    pub fn files(&self) -> Vec<PathBuf> {
        self.token.file().into_iter().chain(self.tls_ca.clone()).collect()
    }

    pub fn link(&self, urls: &[String]) -> Result<Link, Trouble> {
        let authority = self.tls_ca.as_deref().map(read).transpose()?;
        Link::new(urls, self.token.token()?, authority.as_deref(), self.token.network_is_encrypted)
            .map_err(Trouble::BadInput)
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Trouble> {
    fs::read(path).map_err(|error| Trouble::BadInput(format!("cannot read {}: {error}", path.display())))
}

/// From a file or the environment. An argument would show in the list of processes.
pub fn secret(file: Option<&Path>, variable: &str) -> Result<Option<String>, Trouble> {
    match file {
        Some(file) => Ok(Some(tway_model::Source::read(file)?.text.trim_end_matches(['\r', '\n']).to_owned())),
        None => Ok(std::env::var(variable).ok().filter(|text| !text.is_empty())),
    }
}

#[derive(Args)]
pub struct LogArguments {
    /// off, error, warn, info or debug; the log is JSON lines on standard error
    #[arg(long, value_name = "LEVEL", env = "TWAY_LOG", default_value = "info")]
    log: LevelFilter,
}

impl LogArguments {
    /// Libraries stay out of the log, since they may print headers.
    pub fn start(&self) {
        let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_writer(std::io::stderr);
        let only_ours = Targets::new().with_target("tway", self.log);
        tracing_subscriber::registry().with(lines.log_internal_errors(false)).with(only_ours).init();
    }
}

/// Runs a command's network part on this thread or, for a server, on a pool.
pub fn block_on<T>(mut builder: Builder, work: impl Future<Output = Result<T, Trouble>>) -> Result<T, Trouble> {
    let runtime: Runtime =
        builder.enable_all().build().map_err(|error| Trouble::CouldNotRun(format!("cannot start: {error}")))?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// Whether a signal has come, and what to do at the first. Unset, a signal ends the program.
static WATCHER: OnceLock<(watch::Sender<bool>, fn())> = OnceLock::new();

pub fn catch_signals() -> Result<(), Trouble> {
    let caught = ctrlc::set_handler(|| match WATCHER.get() {
        Some((received, on_first)) if !*received.borrow() => {
            on_first();
            received.send_replace(true);
        }
        _ => std::process::exit(COULD_NOT_RUN.into()),
    });
    match caught {
        Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        Err(error) => Err(Trouble::CouldNotRun(format!("cannot watch for Ctrl-C: {error}"))),
    }
}

/// The first Ctrl-C or termination signal asks for a good end, and the second ends the program.
#[derive(Clone)]
pub struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    pub fn watch(on_first: fn()) -> Result<Self, Trouble> {
        let watcher = WATCHER.get_or_init(|| (watch::Sender::new(false), on_first));
        catch_signals()?;
        Ok(Self(watcher.0.subscribe()))
    }

    pub fn was_received(&self) -> bool {
        *self.0.borrow()
    }

    pub async fn received(mut self) {
        let _ = self.0.wait_for(|&received| received).await;
    }
}
