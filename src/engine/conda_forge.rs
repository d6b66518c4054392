//! The conda-forge packages that cudafit needs for itself: a Python's, and the pip that knows the index.

use std::path::PathBuf;

use sha2::Digest;

use super::Engine;
use crate::base::error::Result;
use crate::base::files;
use crate::base::progress::{Event, Progress};
use crate::base::stamp::hash_file;
use crate::catalog::archive::Archive;
use crate::journal::error::ChangeError;
use crate::net::{Fetcher, Locator, Network};

impl Engine {
    /// Each with its verified file: from the cache, the person's folders, or the network.
    pub(super) fn fetch_python(
        &self,
        archives: &[Archive],
        progress: &Progress,
    ) -> Result<Vec<(Archive, PathBuf)>> {
        let (mut here, mut absent) = (Vec::new(), Vec::new());
        for archive in archives {
            match self.at_hand(archive, progress)? {
                Some(path) => here.push((archive.clone(), path)),
                None => absent.push(archive),
            }
        }
        if absent.is_empty() {
            return Ok(here);
        }
        let names = absent.iter().map(|archive| archive.file_name().to_owned());
        if self.sources.offline {
            return Err(ChangeError::PackagesOffline { requirements: names.collect() }.into());
        }
        progress.send(Event::FetchingPackages {
            files: names.zip(absent.iter().map(|archive| archive.size)).collect(),
        });
        // `--mirror` is for NVIDIA's libraries, and need not have these.
        let mirrored = self.sources.network_of(None);
        let networks = [
            mirrored.mirror.is_some().then(|| mirrored.clone()),
            Some(Network { mirror: None, ..mirrored }),
        ];
        let mut failure = None;
        for network in networks.iter().flatten() {
            let fetcher = Fetcher::new(Locator::new(&self.catalog, network, None), progress)?;
            failure = None;
            for (archive, file) in fetcher.fetch(
                &self.cache(),
                (&std::mem::take(&mut absent), None),
                &|_| None,
                &|_, _| {},
            ) {
                match file {
                    Ok(path) => here.push((archive.clone(), path)),
                    Err(error) => {
                        absent.push(archive);
                        failure.get_or_insert(error);
                    }
                }
            }
            progress.control.checkpoint()?;
        }
        // Of two packages with the same file, the same one always wins.
        here.sort_by(|(one, _), (two, _)| one.path.cmp(&two.path));
        failure.map_or(Ok(here), Err)
    }

    fn at_hand(&self, archive: &Archive, progress: &Progress) -> Result<Option<PathBuf>> {
        let folders = self.sources.folders.iter().cloned().chain(self.sources.wheels());
        let own = folders.map(|folder| folder.join(archive.file_name()));
        for path in
            [self.cache().path(archive)].into_iter().chain(own).filter(|path| files::is_there(path))
        {
            if hex::encode(hash_file(&path, &progress.control)?.0.finalize()) == archive.sha256 {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}
