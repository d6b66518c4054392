//! The archives that can be had before any server is asked.

use std::path::PathBuf;
use std::sync::Arc;

use super::Engine;
use crate::base::error::{Error, Result};
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::catalog::archive::Archive;
use crate::cuda::combination::Supply;
use crate::cuda::unseen::with_releases;
use crate::net;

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
    pub fn stock(&self, progress: &Progress) -> Result<Stock> {
        self.stock_for(Os::HOST, progress)
    }

    pub fn stock_for(&self, os: Os, progress: &Progress) -> Result<Stock> {
        let supply = Supply {
            at_hand: self.cache().contents(),
            offline: self.sources.offline,
            ..Supply::default()
        };
        let mut stock = Stock { supply, ..Stock::default() };
        for folder in self.sources.folders.iter().chain(&self.sources.bundle) {
            let recognised = net::recognise(&self.catalog, os, folder, progress)?;
            stock.supply.at_hand.extend(recognised.files);
            stock.damaged.extend(recognised.damaged);
            stock.unknown.extend(recognised.unknown);
            stock.genuine.extend(recognised.genuine);
            stock.supply.copies.extend(recognised.copies);
        }
        Ok(stock)
    }

    /// Takes the person's word for their own archives.
    pub fn trust(&mut self, stock: &mut Stock) {
        stock.genuine.append(&mut stock.unknown);
        self.adopt(stock);
    }

    /// Lets plans use the archives of a stock that the catalogue does not list.
    pub fn adopt(&mut self, stock: &mut Stock) {
        let (own, paths): (Vec<_>, Vec<_>) = stock.genuine.iter().cloned().unzip();
        stock.supply.at_hand.extend(own.iter().map(|one| one.sha256.clone()).zip(paths));
        let mut all = with_releases(&self.catalog, &own);
        all.append(&mut stock.found);
        all.retain(|archive| !self.catalog.archives.contains(archive));
        if !all.is_empty() {
            Arc::make_mut(&mut self.catalog).learn(all);
        }
    }
}
