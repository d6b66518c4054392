//! Many archives, each from the first place that delivers it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use url::Url;

use super::cache::Cache;
use super::download::Download;
use super::error::SourceError;
use super::http::Http;
use super::locate::{Locator, Place};
use super::network::server;
use super::retry::retrying;
use super::splitting::Splitting;
use crate::archive;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::parallel;
use crate::base::parallel::lock;
use crate::base::progress::{Event, Progress};
use crate::catalog::archive::{Archive, Layout};
use crate::cuda::combination::Take;
use crate::install::footprint::ARCHIVES_AT_ONCE;

/// What a set will take from its archives.
#[derive(Clone, Copy)]
pub struct Uses<'a> {
    pub takes: &'a [Take],
    pub set: &'a Path,
}

pub struct Fetcher<'a> {
    http: Http,
    locator: Locator<'a>,
    progress: &'a Progress,
    /// What each place said of an archive, or how it failed it later.
    answers: Mutex<BTreeMap<(String, Place), Result<Url>>>,
    /// Servers that are dead or too slow, by their name and the source that they serve.
    given_up: Mutex<BTreeMap<(String, String), Error>>,
}

impl<'a> Fetcher<'a> {
    pub fn new(locator: Locator<'a>, progress: &'a Progress) -> Result<Self> {
        Ok(Self {
            http: Http::new(locator.network)?,
            locator,
            progress,
            answers: Mutex::default(),
            given_up: Mutex::default(),
        })
    }

    /// The archives that cannot be had, and why. Asking first saves fetching half of a set.
    pub fn unavailable<'b>(&self, archives: &[&'b Archive]) -> Vec<(&'b Archive, Error)> {
        let answers = parallel::map(archives, 8, |archive| self.find(archive, None).err());
        archives.iter().zip(answers).filter_map(|(a, error)| Some((*a, error?))).collect()
    }

    /// A verified file for each archive, or the reason that there is none. `arrived` hears of each at
    /// once. `rivals` gives the archives that could take the place of one, and `None` to bear a slow
    /// server whatever else there is. The wheels among `uses` may come as splits.
    pub fn fetch<'b>(
        &self,
        cache: &Cache,
        (archives, uses): (&[&'b Archive], Option<Uses>),
        rivals: &(dyn Fn(&Archive) -> Option<Vec<Archive>> + Sync),
        arrived: &(dyn Fn(&Archive, Option<&Path>) + Sync),
    ) -> Vec<(&'b Archive, Result<PathBuf>)> {
        let mut archives = archives.to_vec();
        archives.sort_by_key(|archive| std::cmp::Reverse(archive.unpacking_effort()));
        let queue = Mutex::new(archives.into_iter());
        parallel::on_threads(ARCHIVES_AT_ONCE, || {
            let mut turn = Some(lock(&queue));
            let archive = turn.as_mut()?.next()?;
            let fetched = self.fetch_one(cache, (archive, uses), rivals, &mut || drop(turn.take()));
            arrived(archive, fetched.as_deref().ok());
            Some((archive, fetched))
        })
    }

    /// Once the faster sources have failed too, a slow one is better than none.
    pub fn forgive_slowness(&self) {
        lock(&self.given_up).retain(|_, error| !error.is_too_slow());
    }

    fn fetch_one(
        &self,
        cache: &Cache,
        (archive, uses): (&Archive, Option<Uses>),
        rivals: &dyn Fn(&Archive) -> Option<Vec<Archive>>,
        make_way: &mut dyn FnMut(),
    ) -> Result<PathBuf> {
        let (size, sha256) =
            (archive.size.filter(|_| archive.layout == Layout::Wheel), &archive.sha256);
        if let Some(path) = Cache::kept_by_pip(size, sha256, &self.progress.control) {
            let (file, bytes) = (archive.file_name().to_owned(), size.unwrap_or(0));
            self.progress.send(Event::Verified { file, bytes });
            return Ok(path);
        }
        let mut takes = uses.iter().flat_map(|uses| uses.takes);
        let take =
            takes.find(|take| take.archive.sha256 == *sha256 && archive.layout == Layout::Wheel);
        let spans = &take.map(Take::spans).unwrap_or_default();
        let shares = uses.is_some_and(|uses| files::can_share(&cache.folder, uses.set));
        let wants =
            &|entry: &str| shares && take.is_some_and(|take| archive::is_taken(take, entry));
        loop {
            let (place, address) = self.find(archive, None)?;
            let is_outrun = |rate: f64| {
                let Some(rivals) = rivals(archive) else { return false };
                let mut others = [archive]
                    .into_iter()
                    .chain(&rivals)
                    .flat_map(|other| self.find(other, Some(&place)));
                others
                    .by_ref()
                    .take(3)
                    .any(|(_, address)| self.http.outruns(&address, rate, &self.progress.control))
            };
            let (http, progress) = (&self.http, self.progress);
            let (artifact, address, is_outrun) = (&archive.into(), &address, &is_outrun);
            let mut download = Download { http, artifact, address, progress, make_way, is_outrun };
            match download.run_as(cache, take.map(|_| Splitting { spans, wants })) {
                Err(error) if error.is_of_a_source() => {
                    self.note(archive, &place, Err(error.clone()));
                    if self.find(archive, None).is_err() {
                        return Err(error);
                    }
                    progress.send(Event::SourceFailed { error });
                }
                outcome => return outcome,
            }
        }
    }

    /// The first place that has the archive and has not failed it.
    fn find(&self, archive: &Archive, other_than: Option<&Place>) -> Result<(Place, Url)> {
        let (control, mut failures) = (&self.progress.control, Vec::new());
        for place in self
            .locator
            .places(archive, control)
            .into_iter()
            .filter(|place| Some(place) != other_than)
        {
            let given_up = lock(&self.given_up).get(&key(archive, &place)).cloned().map(Err);
            let known =
                given_up.or_else(|| lock(&self.answers).get(&own(archive, &place)).cloned());
            let answer = known.unwrap_or_else(|| {
                let asked = retrying(archive.file_name(), self.progress, || {
                    Ok(place.ask(&self.http, archive, control)?)
                });
                self.note(archive, &place, asked.clone());
                asked
            });
            match answer {
                Ok(address) => return Ok((place, address)),
                Err(error) if error.is_of_a_source() => failures.push(error),
                Err(error) => return Err(error),
            }
        }
        let telling = failures.into_iter().min_by_key(|error| error.is_not_on_server());
        Err(telling.unwrap_or_else(|| {
            Error::from(SourceError::NoIndex { file: archive.file_name().to_owned() })
        }))
    }

    fn note(&self, archive: &Archive, place: &Place, answer: Result<Url>) {
        match answer {
            Err(error) if error.is_unreachable() || error.is_too_slow() || error.is_trickle() => {
                lock(&self.given_up).insert(key(archive, place), error);
            }
            answer => _ = lock(&self.answers).insert(own(archive, place), answer),
        }
    }
}

fn key(archive: &Archive, place: &Place) -> (String, String) {
    (server(place.address()), archive.source.clone())
}

/// One page lists many versions, and two archives may bear one name.
fn own(archive: &Archive, place: &Place) -> (String, Place) {
    (archive.sha256.clone(), place.clone())
}
