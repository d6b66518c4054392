//! Asks a server again after a fault that may pass.

use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};

use super::error::SourceError;
use crate::base::error::{Error, Result};
use crate::base::progress::{Event, Progress};

/// A server that asks for more patience than this is left for another.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct RetryableError {
    pub error: Error,
    /// An attempt that brought bytes starts the count of attempts afresh.
    pub advanced: bool,
    /// What the server asked for.
    pub wait: Option<Duration>,
}

impl From<Error> for RetryableError {
    fn from(error: Error) -> Self {
        Self { error, advanced: false, wait: None }
    }
}

impl RetryableError {
    fn may_pass(&self) -> bool {
        let is_busy = matches!(
            self.error.get(),
            Some(SourceError::ServerRefused { status: 408 | 429 | 500.., .. })
        );
        (is_busy || self.error.is_unreachable())
            && self.wait.is_none_or(|wait| wait <= LONGEST_WAIT)
    }
}

pub fn retrying<T>(
    file: &str,
    progress: &Progress,
    mut attempt: impl FnMut() -> Result<T, RetryableError>,
) -> Result<T> {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(300))
        .with_factor(3.2)
        .with_max_times(3);
    // Waits for what the server asks beyond our own pause.
    let hold_back = |failure: &RetryableError, pause: Duration| {
        progress.send(Event::Retrying { file: file.to_owned(), error: failure.error.clone() });
        progress.control.sleep(failure.wait.unwrap_or_default().saturating_sub(pause))
    };
    loop {
        let control = progress.control.clone();
        let outcome = (|| {
            progress.control.checkpoint().map_err(RetryableError::from).and_then(|()| attempt())
        })
        .retry(pauses)
        .sleep(move |pause| _ = control.sleep(pause))
        .when(|failure| failure.may_pass() && !failure.advanced)
        .notify(|failure, pause| _ = hold_back(failure, pause))
        .call();
        match outcome {
            Err(failure) if failure.may_pass() && failure.advanced => {
                hold_back(&failure, Duration::ZERO)?;
            }
            outcome => return outcome.map_err(|failure| failure.error),
        }
    }
}
