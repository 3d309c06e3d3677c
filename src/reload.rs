//! Runs a server until it is interrupted, and starts it again whenever its credentials change.

use std::fs;
use std::path::PathBuf;
use std::pin::Pin;
use std::time::Duration;

use crate::exit::{Answer, Trouble};
use crate::service::Interrupt;

const POLL: Duration = Duration::from_secs(1);

/// Ends when the server should.
pub type Stop<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

type Contents = Vec<Option<Vec<u8>>>;

/// `load` reads the files. A server that has run goes on with its old settings if the new ones are not usable.
pub fn serve<S: Clone>(
    files: &[PathBuf],
    load: impl Fn() -> Result<S, Trouble>,
    run: impl Fn(S, Stop) -> Result<(), Trouble>,
) -> Result<Answer, Trouble> {
    // A pipe, such as `<(pass show token)`, can be read only once.
    let files: Vec<_> = files.iter().filter(|file| file.is_file()).collect();
    let contents = || files.iter().map(|file| fs::read(file).ok()).collect::<Contents>();
    let mut seen = contents();
    let (mut settings, mut fallbacks, interrupt) = (load()?, Vec::new(), Interrupt::watch(|| {})?);
    loop {
        let mut next = None;
        let stop = async {
            let renewed = async {
                loop {
                    seen = changed(&seen, contents).await;
                    match load() {
                        Ok(settings) => return settings,
                        Err(trouble) => unusable(&trouble),
                    }
                }
            };
            tokio::select! {
                () = interrupt.clone().received() => {}
                settings = renewed => next = Some(settings),
            }
        };
        match (run(settings.clone(), Box::pin(stop)), next, fallbacks.pop()) {
            (Ok(()), Some(next), _) if !interrupt.was_received() => {
                tracing::info!("credentials changed");
                // A worker may get a new token before its coordinators do, and needs it once they drop the old one.
                fallbacks = vec![next.clone(), std::mem::replace(&mut settings, next)];
            }
            (Err(trouble), _, Some(fallback)) => {
                unusable(&trouble);
                settings = fallback;
            }
            (ended, ..) => return ended.map(|()| Answer::Yes),
        }
    }
}

/// Waits until the files differ from what was seen and have settled, since a certificate and its key change in turn.
async fn changed(seen: &Contents, contents: impl Fn() -> Contents) -> Contents {
    let mut last = seen.clone();
    loop {
        tokio::time::sleep(POLL).await;
        let now = contents();
        if now != *seen && now == last {
            return now;
        }
        last = now;
    }
}

fn unusable((Trouble::BadInput(error) | Trouble::CouldNotRun(error)): &Trouble) {
    tracing::error!(error, "cannot use these credentials");
}
