//! The places that have wheels: folders, flat pages and indexes.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sha2::Digest;
use url::{Position, Url};

use super::page;
use super::remote_metadata::RemoteMetadata;
use super::source_archive::SourceArchive;
use crate::archive::split::Bytes;
use crate::base::error::{At, Error, FileError, Result, shown};
use crate::base::files;
use crate::base::parallel::lock;
use crate::base::progress::{Event, Progress};
use crate::base::stamp::hash_file;
use crate::catalog::archive::INDEX_SOURCE;
use crate::net::artifact::Artifact;
use crate::net::cache::Cache;
use crate::net::download::Download;
use crate::net::error::SourceError;
use crate::net::http::Http;
use crate::net::network::{Mirror, Network, below};
use crate::net::remote::Remote;
use crate::net::retry::retrying;
use crate::net::splitting::Splitting;
use crate::python::wheel::Wheel;

#[derive(Clone, Default)]
pub struct Places {
    /// Single wheels on this machine.
    pub files: Vec<Wheel>,
    pub links: Vec<Url>,
    /// The first of these that has a project is the only index for it.
    pub earlier_indexes: Vec<Url>,
    /// The main one first.
    pub indexes: Vec<Url>,
}

pub struct IndexClient<'a> {
    pub places: Places,
    http: Http,
    progress: &'a Progress,
    pages: Mutex<BTreeMap<Url, Result<Vec<Wheel>>>>,
}

impl Network {
    /// The main index, if the person has named one.
    pub fn own_index(&self) -> Option<Url> {
        self.mirrors
            .get(INDEX_SOURCE)
            .map(|Mirror(base)| base)
            .or(self.access.index.as_ref())
            .cloned()
    }
}

impl<'a> IndexClient<'a> {
    pub fn new(network: &Network, places: Places, progress: &'a Progress) -> Result<Self> {
        Ok(Self { places, http: Http::new(network)?, progress, pages: Mutex::default() })
    }

    /// A project's wheels, and why a place could not tell its own.
    pub fn wheels_of(&self, project: &str) -> (Vec<Wheel>, Option<Error>) {
        let in_index = |index| self.page(&below(index, &format!("{project}/")), project);
        let mut answers: Vec<_> =
            self.places.links.iter().map(|link| self.page(link, project)).collect();
        let mut earlier = self.places.earlier_indexes.iter().map(in_index);
        // Going on after a failure could bring a stranger's package of the same name.
        match earlier.find(|answer| !answer.as_ref().is_ok_and(Vec::is_empty)) {
            Some(answer) => answers.push(answer),
            None => answers.extend(self.places.indexes.iter().map(in_index)),
        }
        let failure = answers.iter().find_map(|answer| answer.clone().err());
        let wheels =
            self.places.files.iter().cloned().chain(answers.into_iter().flatten().flatten());
        (wheels.filter(|wheel| wheel.project == project).collect(), failure)
    }

    /// Those that are on this machine. No server is asked.
    pub fn wheels_at_hand(&self, project: &str) -> Vec<Wheel> {
        let folders = self.places.links.iter().filter(|link| link.scheme() == "file");
        let wheels = folders.flat_map(|folder| self.page(folder, project)).flatten();
        self.places
            .files
            .iter()
            .cloned()
            .chain(wheels)
            .filter(|wheel| wheel.project == project)
            .collect()
    }

    /// A project's source code, from the first folder or index that has any.
    pub fn sources_of(&self, project: &str) -> Result<Vec<SourceArchive>> {
        let Places { links, earlier_indexes, indexes, .. } = self.answering();
        let folders =
            links.iter().filter(|link| link.scheme() == "file").flat_map(Url::to_file_path);
        let own = folders.flat_map(|folder| files::children(&folder)).flat_map(Url::from_file_path);
        let mut found: Vec<_> = own.filter_map(|file| SourceArchive::at(file, project)).collect();
        for index in earlier_indexes.iter().chain(&indexes) {
            if found.is_empty() {
                let page = &below(index, &format!("{project}/"));
                let links = retrying(project, self.progress, || {
                    Ok(page::links_on(page, project, &self.http, &self.progress.control)?)
                })?;
                found.extend(links.into_iter().filter_map(|link| link.source(project)));
            }
        }
        Ok(found)
    }

    pub fn fetch_source(&self, archive: &SourceArchive, cache: &Cache) -> Result<PathBuf> {
        let SourceArchive { file, address, sha256, .. } = archive;
        if let Some(path) = address.to_file_path().ok().filter(|_| address.scheme() == "file") {
            return Ok(path);
        }
        let artifact = &Artifact::new(file, sha256.as_ref());
        let (http, progress) = (&self.http, self.progress);
        Download { http, artifact, address, progress, make_way: &mut || {}, is_outrun: &|_| false }
            .run(cache)
    }

    /// Why a page at or below that place could not be had, of those that were asked for so far.
    pub fn failure_at(&self, place: &Url) -> Option<Error> {
        let pages = lock(&self.pages);
        let is_its = |page: &Url| {
            page[..Position::AfterPath].starts_with(&place[..Position::AfterPath])
                && page.query() == place.query()
        };
        pages.iter().filter(|(page, _)| is_its(page)).find_map(|(_, answer)| answer.clone().err())
    }

    /// Without the further places that have failed, as pip goes on without them.
    pub fn answering(&self) -> Places {
        let answers = |place: &Url| self.failure_at(place).is_none();
        let mut places = self.places.clone();
        places.links.retain(|link| {
            answers(link)
                && link.to_file_path().map_or(true, |path| link.scheme() != "file" || path.exists())
        });
        places.indexes.retain(answers);
        places
    }

    /// `None` where the server does not say.
    pub fn size_of(&self, wheel: &Wheel) -> Option<u64> {
        let head = self.http.head(&wheel.address, &self.progress.control).ok()?;
        head.length.filter(|_| head.status == 200)
    }

    /// A file that matches the wheel's hash, if it has one.
    pub fn fetch(&self, wheel: &Wheel, cache: &Cache) -> Result<PathBuf> {
        self.fetch_as(wheel, cache, None)
    }

    /// The same, or a split of it, for a wheel that will be laid out below `place`.
    pub fn fetch_for(
        &self,
        (wheel, size): (&Wheel, Option<u64>),
        place: &Path,
        cache: &Cache,
    ) -> Result<PathBuf> {
        let by_pip = |hash: &String| Cache::kept_by_pip(size, hash, &self.progress.control);
        if let Some(path) = wheel.sha256.as_ref().and_then(by_pip) {
            self.progress
                .send(Event::Verified { file: wheel.file.clone(), bytes: size.unwrap_or(0) });
            return Ok(path);
        }
        let shares = files::can_share(&cache.folder, place);
        self.fetch_as(wheel, cache, Some(Splitting { spans: &[], wants: &|_| shares }))
    }

    fn fetch_as(&self, wheel: &Wheel, cache: &Cache, how: Option<Splitting>) -> Result<PathBuf> {
        if let Some(path) = wheel.local_file() {
            return self.verify(&path, wheel, cache).map(|()| path);
        }
        if let Some(path) =
            wheel.fetched.clone().filter(|path| wheel.sha256.is_none() && path.exists())
        {
            return Ok(path);
        }
        let artifact = &Artifact::new(&wheel.file, wheel.sha256.as_ref());
        let (http, progress) = (&self.http, self.progress);
        let mut left: VecDeque<_> = [&wheel.address].into_iter().chain(&wheel.mirrors).collect();
        let (mut failures, mut may_race) = (Vec::new(), true);
        while let Some(address) = left.pop_front() {
            let winner = Cell::new(None);
            let is_outrun = |rate| {
                winner
                    .set(left.iter().position(|other| {
                        may_race && http.outruns(other, rate, &progress.control)
                    }));
                winner.get().is_some()
            };
            let error = match (Download {
                http,
                artifact,
                address,
                progress,
                make_way: &mut || {},
                is_outrun: &is_outrun,
            })
            .run_as(cache, how)
            {
                Err(error) if error.is_of_a_source() => error,
                outcome => return outcome,
            };
            match winner.get() {
                // Should the faster ones fail, a slow server is better than none.
                Some(index) => {
                    left.swap(0, index);
                    left.push_back(address);
                    may_race = false;
                }
                None => failures.push(error.clone()),
            }
            left.front().inspect(|_| progress.send(Event::SourceFailed { error }));
        }
        Err(failures.into_iter().next().unwrap_or_else(|| Error::internal("no address")))
    }

    /// By ranges where the server has them. Otherwise the wheel is fetched whole, and says where to.
    pub fn metadata(&self, wheel: &mut Wheel, cache: &Cache) -> Result<RemoteMetadata> {
        let cached = wheel.sha256.as_ref().and_then(|hash| cache.holding(hash));
        if wheel.local_file().is_none()
            && cached.is_none()
            && let Some(metadata) =
                self.remote(wheel).and_then(|remote| RemoteMetadata::of(remote).ok())
        {
            return Ok(metadata);
        }
        let read = |path: &Path| RemoteMetadata::of(BufReader::new(Bytes::open(path)?));
        if let Some(metadata) = wheel.local_file().or(cached).and_then(|path| read(&path).ok()) {
            return Ok(metadata);
        }
        let path = self.fetch(wheel, cache)?;
        let damaged = |error: zip::result::ZipError| FileError::BadFile {
            path: wheel.file.clone(),
            detail: error.to_string(),
        };
        let metadata = read(&path).map_err(damaged)?;
        wheel.fetched = Some(path);
        Ok(metadata)
    }

    pub fn remote<'b>(&'b self, wheel: &'b Wheel) -> Option<Remote<'b>> {
        Remote::open(&self.http, &wheel.file, &wheel.address, self.progress).ok().flatten()
    }

    fn verify(&self, path: &Path, wheel: &Wheel, cache: &Cache) -> Result<()> {
        let Some(expected) = wheel.sha256.clone() else { return Ok(()) };
        if path.is_dir() && cache.holding(&expected).as_deref() == Some(path) {
            let is_intact = cache.intact_split(&expected, &self.progress.control)?.is_whole();
            let gone = std::io::Error::from(std::io::ErrorKind::NotFound);
            return is_intact.then_some(()).ok_or(gone).at(path);
        }
        let actual = hex::encode(hash_file(path, &self.progress.control)?.0.finalize());
        if actual == expected {
            return Ok(());
        }
        Err(SourceError::WrongChecksum { file: shown(path), expected, actual }.into())
    }

    pub fn page(&self, address: &Url, project: &str) -> Result<Vec<Wheel>> {
        if let Some(folder) = address.to_file_path().ok().filter(|_| address.scheme() == "file") {
            let files = files::children(&folder).into_iter().flat_map(Url::from_file_path);
            return Ok(files.filter_map(Wheel::at).collect());
        }
        let is_of_a_dead_server = |(page, answer): &(&Url, &Result<_>)| {
            page.origin() == address.origin()
                && answer.as_ref().is_err_and(|error| error.is_unreachable() || error.is_trickle())
        };
        let known = lock(&self.pages)
            .iter()
            .find(|known| known.0 == address || is_of_a_dead_server(known))
            .map(|(_, answer)| answer.clone());
        let answer = known.unwrap_or_else(|| {
            retrying(project, self.progress, || {
                let links = page::links_on(address, project, &self.http, &self.progress.control)?;
                Ok(links.into_iter().filter_map(page::Link::wheel).collect())
            })
        });
        lock(&self.pages).insert(address.clone(), answer.clone());
        answer
    }
}
