//! The archives that can be had before any server is asked.

use std::path::PathBuf;

use super::Engine;
use super::request::Request;
use super::sources::ARCHIVES;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::catalog::Catalog;
use crate::catalog::archive::Archive;
use crate::machine::snapshot::Machine;
use crate::matching::combination::Supply;
use crate::matching::unseen::with_releases;
use crate::store::recognise::recognise;

/// The archives that can be had, before any server has been asked.
#[derive(Clone, Debug, Default)]
pub struct Stock {
    pub supply: Supply,
    /// Files of the person's own that are not what their names say.
    pub damaged: Vec<Error>,
    /// Archives of their own for which nobody has a hash.
    pub unknown: Vec<(Archive, PathBuf)>,
    /// Wheels of their own in other versions than the catalogue offers, whose hashes are right.
    pub genuine: Vec<(Archive, PathBuf)>,
    /// Wheels that the index has, for what the catalogue lacks.
    pub found: Vec<Archive>,
}

impl Engine {
    /// A bundle's archives from an earlier try count as the person's own.
    pub(super) fn with_own_files(&self, request: &Request) -> Self {
        let mut engine = self.clone();
        let earlier = request.bundle().map(|folder| folder.join(ARCHIVES));
        engine.sources.folders.clone_from(&request.options.own_files);
        engine.sources.folders.extend(earlier.filter(|archives| archives.is_dir()));
        engine
    }

    /// The person's folders, and what the index has beyond the catalogue.
    pub(super) fn stock(
        &self,
        machine: &Machine,
        request: &Request,
        progress: &Progress,
    ) -> Result<Stock> {
        let mut stock = Stock::default();
        for folder in self.sources.folders.iter().chain(&self.sources.bundle) {
            let recognised = recognise(&self.catalog, machine.os, folder, progress)?;
            stock.supply.at_hand.extend(recognised.files);
            stock.damaged.extend(recognised.damaged);
            stock.unknown.extend(recognised.unknown);
            stock.genuine.extend(recognised.genuine);
            stock.supply.copies.extend(recognised.copies);
        }
        if request.bundle().is_none() {
            self.ask_index(machine, request, &mut stock, progress)?;
        }
        Ok(stock)
    }
}

impl Stock {
    /// Returns the archives that plans may use, and that the catalogue does not list.
    pub(super) fn adopt(&mut self, catalog: &Catalog, trusts_own_files: bool) -> Vec<Archive> {
        if trusts_own_files {
            self.genuine.append(&mut self.unknown);
        }
        let (own, paths): (Vec<_>, Vec<_>) = self.genuine.iter().cloned().unzip();
        self.supply.at_hand.extend(own.iter().map(|one| one.sha256.clone()).zip(paths));
        let mut all = [with_releases(catalog, &own), self.found.clone()].concat();
        all.retain(|archive| !catalog.archives.contains(archive));
        all
    }
}
