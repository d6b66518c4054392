//! Asks a server again after a fault that may pass.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::base::error::{Error, Result};
use crate::base::progress::{Event, Progress};
use crate::base::source_error::SourceError;

/// A server that asks for more patience than this is left for another.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct RetryableError {
    pub error: Error,
    /// An attempt that brought bytes starts the count of attempts afresh.
    pub advanced: bool,
    /// What the server asked for.
    pub wait: Option<Duration>,
}

impl<T: Into<Error>> From<T> for RetryableError {
    fn from(error: T) -> Self {
        Self { error: error.into(), advanced: false, wait: None }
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
    let backoff = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(300))
        .with_factor(3.2)
        .with_max_times(3);
    let mut pauses = backoff.build();
    loop {
        progress.control.checkpoint()?;
        let RetryableError { error, advanced, wait } = match attempt() {
            Err(failure) if failure.may_pass() => failure,
            outcome => return outcome.map_err(|failure| failure.error),
        };
        let pause = if advanced {
            pauses = backoff.build();
            Duration::ZERO
        } else {
            pauses.next().ok_or_else(|| error.clone())?
        };
        progress.send(Event::Retrying { file: file.to_owned(), error });
        progress.control.sleep(pause.max(wait.unwrap_or_default()))?;
    }
}
