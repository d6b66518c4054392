//! File operations that outwait an antivirus.

use std::io;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};

/// On Windows an antivirus holds a new file open for a moment, and the system denies access.
pub fn with_retries(operation: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let pauses =
        ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_max_times(9);
    operation
        .retry(pauses)
        .sleep(std::thread::sleep)
        .when(|error| cfg!(windows) && is_held(error))
        .call()
}

fn is_held(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(5 | 32))
}
