//! The conda-forge packages that cudafit needs for itself: a Python's, and the pip that knows the index.

use std::path::PathBuf;

use super::Engine;
use crate::base::change_error::ChangeError;
use crate::base::error::Result;
use crate::base::progress::{Event, Progress};
use crate::catalog::archive::Archive;
use crate::net::{Fetcher, Locator};

impl Engine {
    /// Each with its verified file: from the person's folders, the cache, or the network.
    pub(super) fn fetch_python(
        &self,
        archives: &[Archive],
        progress: &Progress,
    ) -> Result<Vec<(Archive, PathBuf)>> {
        let (network, cache) = (&self.sources.network_of(None), &self.cache());
        let (locator, fetcher) =
            (Locator::new(&self.catalog, network, None), Fetcher::new(network, progress)?);
        let (mut here, mut absent, mut artifacts) = (Vec::new(), Vec::new(), Vec::new());
        for archive in archives {
            let mut artifact = locator.artifact(archive, &progress.control);
            let folders = self.sources.folders.iter().cloned().chain(self.sources.wheels());
            artifact.files.extend(folders.map(|folder| folder.join(archive.file_name())));
            // `--mirror` is for NVIDIA's libraries, and need not have these.
            if network.mirror.is_some() {
                artifact.locations.extend(locator.at_source(archive, &progress.control));
            }
            if let Some(path) = fetcher.at_hand(&artifact, cache)? {
                here.push((archive.clone(), path));
            } else {
                absent.push(archive.clone());
                artifacts.push(artifact);
            }
        }
        if !absent.is_empty() {
            let names = artifacts.iter().map(|artifact| artifact.name.clone());
            if self.sources.offline {
                return Err(ChangeError::PackagesOffline { requirements: names.collect() }.into());
            }
            let files = names.zip(artifacts.iter().map(|artifact| artifact.size)).collect();
            progress.send(Event::FetchingPackages { files });
            here.extend(absent.into_iter().zip(fetcher.fetch_all(&artifacts, cache)?));
        }
        // Of two packages with the same file, the same one always wins.
        here.sort_by(|(one, _), (two, _)| one.path.cmp(&two.path));
        Ok(here)
    }
}
