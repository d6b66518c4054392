//! Gets every archive of a plan, and plans again whenever a source fails.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Job, Order, Stock, nearest};
use crate::catalog::{Archive, Component};
use crate::error::{Error, Result};
use crate::fetch::{Cache, Fetcher};
use crate::install::store;
use crate::machine::Machine;
use crate::plan::{Combination, Plan, Supply};
use crate::progress::{Event, Progress};

/// The plan that could be supplied, with a verified file for each of its archives.
#[derive(Clone, Debug)]
pub struct Gathered {
    pub plan: Plan,
    /// By SHA-256.
    pub archives: BTreeMap<String, PathBuf>,
    pub(super) spill: Option<PathBuf>,
}

struct Gathering<'a> {
    job: &'a Job,
    progress: &'a Progress,
    supply: Supply,
    /// Archives whose files were hashed in this run.
    verified: BTreeSet<String>,
    failures: Vec<(Archive, Error)>,
}

impl Job {
    pub fn gather(
        &self,
        machine: &Machine,
        order: &Order,
        stock: &Stock,
        first: &Combination,
        progress: &Progress,
    ) -> Result<Gathered> {
        let cache = self.home.cache();
        let own_files = stock.supply.at_hand.iter().filter(|(_, path)| !path.starts_with(&cache));
        let verified = own_files.map(|(hash, _)| hash.clone()).collect();
        let mut gathering = Gathering {
            job: self,
            progress,
            supply: stock.supply.clone(),
            verified,
            failures: vec![],
        };
        let python = order
            .environment
            .iter()
            .chain(&machine.environments)
            .find_map(|e| e.interpreter.clone());
        let fetcher = Fetcher::new(&self.catalog, self.sources.mirror.as_ref(), python, progress)?;

        let mut combination = first.clone();
        loop {
            let plan = self.plan(order, &combination);
            if gathering.all_on_offer(&fetcher, &plan)? {
                gathering.refuse_a_lesser_set(order, stock, &combination)?;
                plan.set.as_deref().map_or(Ok(()), store::ensure_usable)?;
                let room = self.room(&plan);
                room.ensure()?;
                progress.send(Event::Planned { plan: Box::new(plan.clone()) });
                let cache = Cache { folder: room.spill.clone().unwrap_or_else(|| cache.clone()) };
                if gathering.fetch(&fetcher, &cache, &plan)? {
                    return Ok(Gathered {
                        plan,
                        archives: gathering.supply.at_hand,
                        spill: room.spill,
                    });
                }
            }
            let next = nearest(self.matching(machine, order, &gathering.supply), &first.cuda);
            combination = next.ok_or_else(|| {
                let shortage = || {
                    self.shortage(
                        machine,
                        order,
                        &Stock { supply: gathering.supply.clone(), ..stock.clone() },
                    )
                };
                gathering
                    .worst_failure(order, stock)
                    .or_else(shortage)
                    .unwrap_or(Error::Offline { files: vec![] })
            })?;
        }
    }
}

impl Gathering<'_> {
    fn all_on_offer(&mut self, fetcher: &Fetcher, plan: &Plan) -> Result<bool> {
        let unavailable = fetcher.unavailable(&plan.combination.downloads().collect::<Vec<_>>());
        let all = unavailable.is_empty();
        unavailable.into_iter().try_for_each(|(archive, error)| self.give_up_on(archive, error))?;
        Ok(all)
    }

    fn fetch(&mut self, fetcher: &Fetcher, cache: &Cache, plan: &Plan) -> Result<bool> {
        let mut whole = true;
        for archive in
            plan.combination.takes.iter().filter(|take| take.at_hand).map(|take| &take.archive)
        {
            let home = Cache { folder: self.job.home.cache() };
            if self.verified.contains(&archive.sha256) || home.verify(archive, self.progress)? {
                self.verified.insert(archive.sha256.clone());
                let (file, bytes) = (archive.file_name().to_owned(), archive.size.unwrap_or(0));
                self.progress.send(Event::Verified { file, bytes });
            } else {
                self.supply.at_hand.remove(&archive.sha256);
                whole = false;
            }
        }
        for (archive, fetched) in
            fetcher.fetch(cache, &plan.combination.downloads().collect::<Vec<_>>())
        {
            match fetched {
                Ok(path) => {
                    self.verified.insert(archive.sha256.clone());
                    self.supply.at_hand.insert(archive.sha256.clone(), path);
                }
                Err(error) => {
                    whole = false;
                    self.give_up_on(archive, error)?;
                }
            }
        }
        Ok(whole)
    }

    fn give_up_on(&mut self, archive: &Archive, error: Error) -> Result<()> {
        if !error.is_of_a_source() {
            return Err(error);
        }
        self.supply.failed.insert(archive.sha256.clone());
        if error.is_unreachable() && self.job.sources.mirror.is_some() {
            self.supply.offline = true;
        } else if error.is_unreachable() || matches!(error, Error::NoIndex { .. }) {
            self.supply.closed_sources.insert(archive.source.clone());
        }
        if !self.failures.iter().any(|(_, known)| *known == error) {
            self.progress.send(Event::SourceFailed { error: error.clone() });
        }
        self.failures.push((archive.clone(), error));
        Ok(())
    }

    /// A component may be left out because nobody has it, but not because a download went wrong.
    /// A framework can do without its extras if their server is down.
    fn refuse_a_lesser_set(
        &self,
        order: &Order,
        stock: &Stock,
        combination: &Combination,
    ) -> Result<()> {
        let lost = |archive: &Archive| {
            archive.provides.iter().any(|c: &Component| combination.lacks.contains(c))
        };
        let excused = |error: &Error| {
            severity(error) == 0 || severity(error) == 1 && order.need.framework.is_some()
        };
        let failure =
            self.failures.iter().find(|(archive, error)| lost(archive) && !excused(error));
        let is_of_a_lost_one = |error: &&Error| {
            let mut archives = self.job.catalog.archives.iter().filter(|archive| lost(archive));
            matches!(error, Error::WrongChecksum { expected, .. } if archives.any(|archive| archive.sha256 == *expected))
        };
        let damaged = stock.damaged.iter().find(is_of_a_lost_one);
        failure.map(|(_, error)| error).or(damaged).cloned().map_or(Ok(()), Err)
    }

    fn worst_failure(&self, order: &Order, stock: &Stock) -> Option<Error> {
        // The absence of an extra is not what made the plan impossible.
        let (extras, needed): (Vec<_>, Vec<_>) = self.failures.iter().partition(|(archive, _)| {
            archive.provides.iter().all(|c| order.need.extras.contains(c))
        });
        let errors =
            stock.damaged.iter().chain(needed.into_iter().chain(extras).map(|(_, error)| error));
        errors.min_by_key(|error| std::cmp::Reverse(severity(error))).cloned()
    }
}

/// Wrong bytes say more than a dead server, and that more than a file that was never there.
fn severity(error: &Error) -> u8 {
    match error {
        Error::NotOnServer { .. } | Error::NoIndex { .. } => 0,
        Error::Unreachable { .. }
        | Error::UnreachableByProxy { .. }
        | Error::ServerRefused { .. } => 1,
        _ => 2,
    }
}
