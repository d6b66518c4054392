//! Gets archives onto this machine. Nothing leaves here that has not matched its SHA-256.

mod cache;
mod configured;
mod download;
mod fetcher;
mod http;
mod locate;
mod network;
mod partial;
mod transfer;

use std::time::Duration;

pub use cache::{Cache, recognise};
pub use fetcher::Fetcher;
pub use locate::{Locator, Wanted};
pub use network::{Mirror, Network, Proxy};

use crate::error::{Error, Result};
use crate::progress::{Event, Progress};

/// A server that asks for more patience than this is left for another.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

struct Failure {
    error: Error,
    /// An attempt that brought bytes starts the count of attempts afresh.
    advanced: bool,
    /// What the server asked for.
    wait: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, advanced: false, wait: None }
    }
}

fn retrying<T>(
    file: &str,
    progress: &Progress,
    mut attempt: impl FnMut() -> Result<T, Failure>,
) -> Result<T> {
    const PAUSES_MS: [u64; 3] = [300, 1000, 3000];
    let mut pauses = PAUSES_MS.iter();
    loop {
        let Failure { error, advanced, wait } = match attempt() {
            Ok(value) => return Ok(value),
            Err(failure) => failure,
        };
        if advanced {
            pauses = PAUSES_MS.iter();
        }
        let passing = error.is_unreachable()
            || matches!(error, Error::ServerRefused { status: 408 | 429 | 500.., .. });
        let pause =
            pauses.next().map(|pause| Duration::from_millis(*pause).max(wait.unwrap_or_default()));
        let Some(pause) = pause.filter(|pause| passing && *pause <= LONGEST_WAIT) else {
            return Err(error);
        };
        progress.send(Event::Retrying { file: file.to_owned(), error });
        progress.control.sleep(if advanced && wait.is_none() { Duration::ZERO } else { pause })?;
    }
}
