//! Gets archives onto this machine. Nothing leaves here that has not matched its SHA-256.

mod cache;
mod download;
mod http;
mod locate;

use std::path::PathBuf;

pub use cache::{Cache, recognise};
pub use locate::Mirror;

use crate::catalog::{Archive, Catalog};
use crate::error::{Error, Result};
use crate::parallel;
use crate::progress::{Event, Progress};
use http::Http;
use locate::Locator;

const AT_ONCE: usize = 3;

pub struct Fetcher<'a> {
    http: Http,
    locator: Locator<'a>,
    progress: &'a Progress,
}

impl<'a> Fetcher<'a> {
    /// `python` is an interpreter whose pip may know where wheels come from.
    pub fn new(
        catalog: &'a Catalog,
        mirror: Option<&'a Mirror>,
        python: Option<PathBuf>,
        progress: &'a Progress,
    ) -> Result<Self> {
        let locator = Locator::new(catalog, mirror, python);
        Ok(Self { http: Http::new()?, locator, progress })
    }

    /// The archives that cannot be had, and why. Asking first saves fetching half of a set.
    pub fn unavailable<'b>(&self, archives: &[&'b Archive]) -> Vec<(&'b Archive, Error)> {
        let answers = parallel::map(archives, 8, |archive| self.address(archive).err());
        archives.iter().zip(answers).filter_map(|(a, error)| Some((*a, error?))).collect()
    }

    /// A verified file for each archive, or the reason that there is none. Largest first.
    pub fn fetch<'b>(
        &self,
        cache: &Cache,
        archives: &[&'b Archive],
    ) -> Vec<(&'b Archive, Result<PathBuf>)> {
        let mut archives = archives.to_vec();
        archives.sort_by_key(|archive| std::cmp::Reverse(archive.size_limit()));
        let results = parallel::map(&archives, AT_ONCE, |archive| {
            let address = self.address(archive)?;
            download::download(&self.http, cache, archive, &address, self.progress)
        });
        archives.into_iter().zip(results).collect()
    }

    fn address(&self, archive: &Archive) -> Result<url::Url> {
        let file = archive.file_name();
        retrying(file, self.progress, || {
            self.locator.locate(&self.http, archive, &self.progress.control).map_err(Into::into)
        })
    }
}

struct Failure {
    error: Error,
    /// An attempt that brought bytes starts the count of attempts afresh.
    advanced: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, advanced: false }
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
        let Failure { error, advanced } = match attempt() {
            Ok(value) => return Ok(value),
            Err(failure) => failure,
        };
        if advanced {
            pauses = PAUSES_MS.iter();
        }
        let passing = error.is_unreachable()
            || matches!(error, Error::ServerRefused { status: 408 | 429 | 500.., .. });
        let Some(pause) = pauses.next().filter(|_| passing) else { return Err(error) };
        progress.send(Event::Retrying { file: file.to_owned(), error });
        progress.control.sleep(std::time::Duration::from_millis(*pause))?;
    }
}
