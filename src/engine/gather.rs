//! Gets every archive of a plan, and plans again whenever a source fails.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};

use super::Engine;
use super::order::{Order, nearest};
use super::plan::SetPlan;
use super::stock::Stock;
use crate::base::error::{Error, Result};
use crate::base::parallel::lock;
use crate::base::progress::{Event, Progress};
use crate::base::version::Version;
use crate::catalog::archive::Archive;
use crate::catalog::component::Component;
use crate::cuda::assemble::Arrivals;
use crate::cuda::combination::{Combination, Supply};
use crate::cuda::store;
use crate::machine::snapshot::Machine;
use crate::net::{Cache, Fetcher, Locator, SourceError, Uses, Wanted};

/// What the person has said yes to, and all that it was planned from.
#[derive(Clone, Copy)]
pub struct Accepted<'a> {
    pub machine: &'a Machine,
    pub order: &'a Order,
    pub stock: &'a Stock,
    pub combination: &'a Combination,
    pub consent: Consent<'a>,
}

/// Gives the person's yes to a plan, or an error.
pub type Consent<'a> = &'a (dyn Fn(&SetPlan) -> Result<()> + Sync);

struct Gathering<'a> {
    engine: &'a Engine,
    accepted: Accepted<'a>,
    fetcher: &'a Fetcher<'a>,
    /// The downloads' own, so that they can be stopped alone.
    progress: &'a Progress,
    supply: Supply,
    /// Archives whose files were hashed in this run.
    verified: BTreeSet<String>,
    failures: Vec<(Archive, Error)>,
    /// Sources that were left for being slow. `None` once there is no other way.
    slow: Option<BTreeSet<String>>,
}

impl Engine {
    /// `consume` gets each plan that is tried, and its archives as they arrive. Where they end early
    /// it must take its work back, and fail as cancelled.
    ///
    /// Returns the plan that could be supplied, and the folder that the downloads had to go to.
    pub(super) fn gather(
        &self,
        accepted: Accepted,
        python: Option<PathBuf>,
        progress: &Progress,
        mut consume: impl FnMut(&SetPlan, Arrivals) -> Result<()>,
    ) -> Result<(SetPlan, Option<PathBuf>)> {
        let Accepted { order, stock, .. } = accepted;
        let network = &self.sources.network_of(order.root());
        let (cache, progress) = (self.home.cache(), &progress.part());
        let own_files = stock.supply.at_hand.iter().filter(|(_, path)| !path.starts_with(&cache));
        let mut gathering = Gathering {
            engine: self,
            accepted,
            fetcher: &Fetcher::new(Locator::new(&self.catalog, network, python), progress)?,
            progress,
            supply: stock.supply.clone(),
            verified: own_files.map(|(hash, _)| hash.clone()).collect(),
            failures: vec![],
            slow: Some(BTreeSet::new()),
        };
        let mut combination = accepted.combination.clone();
        let mut agreed = self.set_plan(order, &combination);
        loop {
            let plan = self.set_plan(order, &combination);
            if gathering.all_on_offer(&plan)? {
                gathering.refuse_a_lesser_set(order, stock, &combination)?;
                plan.set.as_deref().map_or(Ok(()), store::ensure_usable)?;
                let room = self.room(order, &plan);
                room.ensure()?;
                if !plan.is_like(&agreed) {
                    (accepted.consent)(&plan)?;
                    agreed = plan.clone();
                }
                progress.send(Event::Planned { plan: Box::new(plan.clone()) });
                let cache = Cache { folder: room.spill.clone().unwrap_or_else(|| cache.clone()) };
                match gathering.fetch_beside(&cache, &plan, &mut consume) {
                    Ok(true) => return Ok((plan, room.spill)),
                    Ok(false) => {}
                    Err(error) => gathering.pass_over(&plan, error)?,
                }
            }
            combination = gathering.next_combination(&combination)?;
        }
    }

    /// What is still to be got, by a browser or a download manager, after every source has failed.
    pub fn wanted(
        &self,
        machine: &Machine,
        order: &Order,
        stock: &Stock,
        release: Option<&Version>,
    ) -> Vec<Wanted> {
        let mut supply = Supply { at_hand: stock.supply.at_hand.clone(), ..Supply::default() };
        supply.at_hand.extend(self.cache().contents());
        let combination = nearest(self.matching(machine, order, &supply), release);
        let network = self.sources.network_of(order.root());
        let locator = Locator::new(&self.catalog, &network, None);
        combination
            .iter()
            .flat_map(Combination::downloads)
            .map(|archive| locator.wanted(archive))
            .collect()
    }
}

impl Gathering<'_> {
    fn combination_from(&self, supply: &Supply) -> Option<Combination> {
        let Accepted { machine, order, combination, .. } = self.accepted;
        nearest(self.engine.matching(machine, order, supply), Some(&combination.cuda))
    }

    fn next_combination(&mut self, last: &Combination) -> Result<Combination> {
        let Accepted { machine, order, stock, .. } = self.accepted;
        let next = self.combination_from(&self.supply);
        let is_lesser = next.as_ref().is_none_or(|next| next.lacks.len() > last.lacks.len());
        if let Some(slow) = self.slow.take_if(|slow| is_lesser && !slow.is_empty()) {
            self.supply.closed_sources.retain(|source| !slow.contains(source));
            self.fetcher.forgive_slowness();
            return self.next_combination(last);
        }
        next.ok_or_else(|| {
            let shortage = || {
                self.engine.shortage(
                    machine,
                    order,
                    &Stock { supply: self.supply.clone(), ..stock.clone() },
                )
            };
            self.worst_failure(order, stock)
                .or_else(shortage)
                .unwrap_or(Error::from(SourceError::Offline { files: vec![] }))
        })
    }

    fn all_on_offer(&mut self, plan: &SetPlan) -> Result<bool> {
        let unavailable =
            self.fetcher.unavailable(&plan.combination.downloads().collect::<Vec<_>>());
        let all = unavailable.is_empty();
        unavailable.into_iter().try_for_each(|(archive, error)| self.give_up_on(archive, error))?;
        Ok(all)
    }

    /// Fetches on another thread while `consume` works. False if a source failed.
    fn fetch_beside(
        &mut self,
        cache: &Cache,
        plan: &SetPlan,
        consume: &mut impl FnMut(&SetPlan, Arrivals) -> Result<()>,
    ) -> Result<bool> {
        let ((sender, arrivals), control) = (mpsc::channel(), &self.progress.control);
        std::thread::scope(|scope| {
            let fetching = scope.spawn(|| self.fetch(cache, plan, sender));
            let consumed = consume(plan, arrivals);
            let is_own_fault = consumed.as_ref().is_err_and(|error| !error.is_cancelled());
            // Files are found unfit only once all have arrived, and other archives may be tried.
            let is_unfit = consumed.as_ref().is_err_and(|error| error.unfit_archive().is_some());
            if is_own_fault && !is_unfit {
                control.cancel();
            }
            match fetching.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                fetched @ (Ok(false) | Err(_)) if !is_own_fault => fetched,
                _ => consumed.map(|()| true),
            }
        })
    }

    fn fetch(
        &mut self,
        cache: &Cache,
        plan: &SetPlan,
        sender: mpsc::Sender<(String, PathBuf)>,
    ) -> Result<bool> {
        // After a failure the plan is lost, and nothing more of it is worth unpacking.
        let sender = Mutex::new(Some(sender));
        let arrived = |archive: &Archive, path: Option<&Path>| {
            let mut sender = lock(&sender);
            *sender = sender.take().filter(|open| {
                path.is_some_and(|path| {
                    open.send((archive.sha256.clone(), path.to_owned())).is_ok()
                })
            });
        };
        let mut at_hand: Vec<_> =
            plan.combination.takes.iter().filter(|take| take.at_hand).collect();
        at_hand.sort_by_key(|take| std::cmp::Reverse(take.archive.unpacking_effort()));
        let mut whole = true;
        for take in at_hand {
            let (archive, home) = (&take.archive, self.engine.cache());
            if self.verified.contains(&archive.sha256) || home.verify(archive, self.progress)? {
                self.verified.insert(archive.sha256.clone());
                let (file, bytes) =
                    (archive.file_name().to_owned(), take.download_bytes().unwrap_or(0));
                self.progress.send(Event::Verified { file, bytes });
            } else {
                self.supply.at_hand.remove(&archive.sha256);
                whole = false;
            }
            arrived(archive, self.supply.at_hand.get(&archive.sha256).map(PathBuf::as_path));
        }
        let downloads: Vec<_> = plan.combination.downloads().collect();
        let uses = plan.set.as_deref().map(|set| Uses { takes: &plan.combination.takes, set });
        for (archive, fetched) in
            self.fetcher.fetch(cache, (&downloads, uses), &|slow| self.rivals(slow), &arrived)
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

    /// For each other source in turn, the archive that would take the place of a slow one.
    fn rivals(&self, slow: &Archive) -> Option<Vec<Archive>> {
        self.slow.as_ref()?;
        let (mut supply, mut rivals) = (self.supply.clone(), vec![slow.clone()]);
        while let Some(last) = rivals.last()
            && supply.closed_sources.insert(last.source.clone())
        {
            let replaces =
                |other: &&Archive| other.provides.iter().any(|part| slow.provides.contains(part));
            let combination = self.combination_from(&supply);
            rivals.extend(combination.and_then(|found| found.downloads().find(replaces).cloned()));
        }
        Some(rivals.split_off(1))
    }

    /// Goes on without an archive whose files do not suit.
    fn pass_over(&mut self, plan: &SetPlan, error: Error) -> Result<()> {
        let mut archives = plan.combination.takes.iter().map(|take| &take.archive);
        let Some(unfit) = archives.find(|one| Some(one.file_name()) == error.unfit_archive())
        else {
            return Err(error);
        };
        self.supply.at_hand.remove(&unfit.sha256);
        self.supply.failed.insert(unfit.sha256.clone());
        self.progress.send(Event::SourceFailed { error: error.clone() });
        self.failures.push((unfit.clone(), error));
        Ok(())
    }

    fn give_up_on(&mut self, archive: &Archive, error: Error) -> Result<()> {
        if !error.is_of_a_source() {
            return Err(error);
        }
        if let Some(slow) = self.slow.as_mut().filter(|_| error.is_too_slow()) {
            if slow.insert(archive.source.clone()) {
                self.supply.closed_sources.insert(archive.source.clone());
                self.progress.send(Event::SourceFailed { error });
            }
            return Ok(());
        }
        self.supply.failed.insert(archive.sha256.clone());
        if (error.is_unreachable() || error.is_trickle())
            && self.engine.sources.network.mirror.is_some()
        {
            self.supply.offline = true;
        } else if error.is_unreachable()
            || error.is_trickle()
            || matches!(
                error.get(),
                Some(SourceError::NoIndex { .. } | SourceError::WebPage { .. })
            ) && self.engine.sources.network.mirror.is_none()
        {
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
            let mut archives = self.engine.catalog.archives.iter().filter(|archive| lost(archive));
            matches!(error.get(), Some(SourceError::WrongChecksum { expected, .. }) if archives.any(|archive| archive.sha256 == *expected))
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
    match error.get() {
        Some(SourceError::NotOnServer { .. } | SourceError::NoIndex { .. }) => 0,
        Some(SourceError::EndlessRedirects { .. } | SourceError::ServerRefused { .. }) => 1,
        _ if error.is_unreachable() || error.is_trickle() => 1,
        _ => 2,
    }
}
