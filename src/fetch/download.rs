//! One download: resumed where it stopped, hashed as it arrives, and renamed once it is right.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use sha2::{Digest, Sha256};
use url::Url;

use super::cache::{Cache, hash_file};
use super::http::{Http, server};
use super::{Failure, retrying};
use crate::catalog::Archive;
use crate::error::{At, Error, Result};
use crate::files;
use crate::progress::{Event, Progress, TICK};

struct Download<'a> {
    http: &'a Http,
    archive: &'a Archive,
    address: &'a Url,
    progress: &'a Progress,
    partial: PathBuf,
    hasher: Sha256,
    done: u64,
    /// Whether the bytes so far came in more than one answer, between which the file may change.
    resumed: bool,
}

pub fn download(
    http: &Http,
    cache: &Cache,
    archive: &Archive,
    address: &Url,
    progress: &Progress,
) -> Result<PathBuf> {
    fs::create_dir_all(&cache.folder).at(&cache.folder)?;
    let (partial, file) = (cache.partial(archive), archive.file_name().to_owned());
    if cache.path(archive).exists() {
        files::rename(&cache.path(archive), &partial)?;
    }
    let (hasher, done) =
        if partial.exists() { hash_file(&partial, &progress.control)? } else { Default::default() };
    let mut download =
        Download { http, archive, address, progress, partial, hasher, done, resumed: done > 0 };
    let mut outcome = download.complete();
    let is_wrong = |outcome: &Result<()>| {
        matches!(
            outcome,
            Err(Error::WrongChecksum { .. } | Error::WrongSize { .. } | Error::WebPage { .. })
        )
    };
    if is_wrong(&outcome) && download.resumed {
        download.start_over()?;
        outcome = download.complete();
    }
    if is_wrong(&outcome) {
        download.start_over()?;
    }
    outcome?;
    files::rename(&download.partial, &cache.path(archive))?;
    progress.send(Event::Verified { file, bytes: download.done });
    Ok(cache.path(archive))
}

impl Download<'_> {
    fn complete(&mut self) -> Result<()> {
        let (archive, progress) = (self.archive, self.progress);
        let mut furthest = self.done;
        while self.digest() != archive.sha256 {
            progress.control.wait_while_paused()?;
            let ended = retrying(archive.file_name(), progress, || {
                self.transfer().map_err(|error| {
                    let advanced = self.done > furthest;
                    furthest = furthest.max(self.done);
                    Failure { error, advanced }
                })
            })?;
            if ended && self.digest() != archive.sha256 {
                let (file, expected) = (archive.file_name().to_owned(), archive.sha256.clone());
                return Err(Error::WrongChecksum { file, expected, actual: self.digest() });
            }
        }
        Ok(())
    }

    fn digest(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }

    fn start_over(&mut self) -> Result<()> {
        (self.hasher, self.done, self.resumed) = (Sha256::new(), 0, false);
        files::remove_file(&self.partial)
    }

    /// One request. False if a pause ended it.
    fn transfer(&mut self) -> Result<bool> {
        let control = &self.progress.control;
        let (file, server) = (self.archive.file_name().to_owned(), server(self.address));
        let (head, body) = self.http.get(self.address, self.done, control)?;
        match head.status {
            200 | 206 if head.is_page && head.length != self.archive.size => {
                return Err(Error::WebPage { file, server });
            }
            206 if head.start == Some(self.done) => self.resumed = true,
            200 => self.start_over()?,
            206 | 416 if self.done > 0 => {
                self.start_over()?;
                return self.transfer();
            }
            404 | 410 => return Err(Error::NotOnServer { file, server }),
            status => return Err(Error::ServerRefused { file, server, status }),
        }
        let announced = head.length.map(|length| length.saturating_add(self.done));
        let total = self.archive.size.or(announced);
        if announced.is_some_and(|size| Some(size) != total || size > self.archive.size_limit()) {
            return Err(Error::WrongSize { file, server });
        }
        let partial = self.partial.clone();
        let mut output = File::options().create(true).append(true).open(&partial).at(&partial)?;
        let mut reported: Option<Instant> = None;
        while !control.is_paused() {
            let chunk = body.next(control)?;
            if chunk.is_empty() && total.is_some_and(|total| self.done < total) {
                return Err(Error::Unreachable {
                    server,
                    detail: "connection closed early".into(),
                });
            } else if chunk.is_empty() {
                return Ok(true);
            } else if self.done + chunk.len() as u64 > self.archive.size_limit() {
                return Err(Error::WrongSize { file, server });
            }
            output.write_all(&chunk).at(&partial)?;
            self.hasher.update(&chunk);
            self.done += chunk.len() as u64;
            if reported.is_none_or(|last| last.elapsed() > TICK) {
                reported = Some(Instant::now());
                let (file, server) = (file.clone(), server.clone());
                self.progress.send(Event::Downloading { file, server, done: self.done, total });
            }
        }
        Ok(false)
    }
}
