//! Gets every archive of a plan, and plans again whenever a source fails.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};

use super::order::{Supplier, nearest};
use super::plan::Plan;
use super::space::footprint;
use super::watch::{Update, Watch};
use crate::base::error::{Error, Result};
use crate::base::parallel::{self, lock};
use crate::base::progress::{Event, Progress};
use crate::base::source_error::Severity;
use crate::base::version::Version;
use crate::catalog::archive::Archive;
use crate::catalog::component::Component;
use crate::matching::combination::{Combination, Supply, Take};
use crate::matching::set_plan::SetPlan;
use crate::net::arrivals::Arrival;
use crate::net::{Arrivals, Artifact, Cache, Fetcher, Locator, SourceError, hash_in_name};
use crate::store::place;
use crate::store::verify::unfit_archive;

/// Gives the person's yes to a plan, or an error.
pub type Consent<'a> = &'a (dyn Fn(&SetPlan) -> Result<()> + Sync);

struct Gathering<'a> {
    supplier: Supplier<'a>,
    /// The release that the person has accepted.
    release: &'a Version,
    locator: Locator<'a>,
    fetcher: Fetcher<'a>,
    /// The downloads' own, so that they can be stopped alone.
    progress: &'a Progress,
    supply: Supply,
    /// Archives whose files were hashed in this run.
    verified: BTreeSet<String>,
    failures: Vec<(Archive, Error)>,
    /// Sources that were left for being slow.
    slow: BTreeSet<String>,
}

impl Supplier<'_> {
    /// `consume` gets each plan that is tried, and its archives as they arrive. Where they end early
    /// it must take its work back, and fail as cancelled.
    ///
    /// Returns the plan that could be supplied, and the folder that the downloads had to go to.
    pub(super) fn gather(
        &self,
        accepted: &SetPlan,
        consent: Consent,
        python: Option<PathBuf>,
        watch: &Watch,
        mut consume: impl FnMut(&SetPlan, Arrivals) -> Result<()>,
    ) -> Result<(SetPlan, Option<PathBuf>)> {
        let (Self { engine, plan: Plan { stock, .. }, .. }, network) = (*self, &self.network());
        let (cache, progress) = (engine.home.cache(), &watch.part());
        let own_files = stock.supply.at_hand.iter().filter(|(_, path)| !path.starts_with(&cache));
        let mut gathering = Gathering {
            supplier: *self,
            release: &accepted.combination.cuda,
            locator: Locator::new(&engine.catalog, network, python),
            fetcher: Fetcher::new(network, progress)?,
            progress,
            supply: stock.supply.clone(),
            verified: own_files.map(|(hash, _)| hash.clone()).collect(),
            failures: vec![],
            slow: BTreeSet::new(),
        };
        let (mut combination, mut agreed) = (accepted.combination.clone(), accepted.clone());
        loop {
            let plan = self.set_plan(&combination);
            if gathering.all_on_offer(&plan)? {
                gathering.refuse_a_lesser_set(&combination)?;
                if let Some(set) = &plan.set {
                    place::ensure_usable(set)?;
                }
                let room = self.room(&plan);
                room.ensure()?;
                if !plan.is_like(&agreed) {
                    consent(&plan)?;
                    agreed = plan.clone();
                }
                watch.update(Update::Planned { plan: Box::new(plan.clone()) });
                let cache = Cache { folder: room.spill.clone().unwrap_or_else(|| cache.clone()) };
                match gathering.fetch_beside(&cache, room.drops_downloads, &plan, &mut consume) {
                    Ok(true) => return Ok((plan, room.spill)),
                    Ok(false) => {}
                    Err(error) => gathering.pass_over(&plan, error)?,
                }
            }
            combination = gathering.next_combination(&combination)?;
        }
    }
}

impl Gathering<'_> {
    fn combination_from(&self, supply: &Supply) -> Option<Combination> {
        nearest(self.supplier.matching(supply), Some(self.release))
    }

    fn next_combination(&mut self, last: &Combination) -> Result<Combination> {
        // A download that was dropped for want of room must come again.
        self.supply.at_hand.retain(|_, path| path.exists());
        let next = self.combination_from(&self.supply);
        let is_lesser = next.as_ref().is_none_or(|next| next.lacks.len() > last.lacks.len());
        if is_lesser && !self.slow.is_empty() {
            let slow = std::mem::take(&mut self.slow);
            self.supply.closed_sources.retain(|source| !slow.contains(source));
            self.fetcher.forgive_slowness();
            return self.next_combination(last);
        }
        let failure = || self.worst_failure().or_else(|| self.supplier.shortage(&self.supply));
        next.ok_or_else(|| failure().unwrap_or(SourceError::Offline { files: vec![] }.into()))
    }

    /// The takes that are still to come, each with its artifact.
    fn downloads<'p>(&self, plan: &'p SetPlan) -> (Vec<&'p Archive>, Vec<Artifact>) {
        let download = |take: &'p Take| {
            let artifact = self.locator.artifact(&take.archive, &self.progress.control);
            match take.trimmed() {
                Some(trimmed) => (&take.archive, artifact.trimmed(trimmed)),
                None => (&take.archive, artifact),
            }
        };
        slowest_first(plan).filter(|take| !take.at_hand).map(download).unzip()
    }

    /// Asking first saves fetching half of a set.
    fn all_on_offer(&mut self, plan: &SetPlan) -> Result<bool> {
        let (archives, artifacts) = self.downloads(plan);
        let failures = parallel::map(&artifacts, 8, |artifact| self.fetcher.find(artifact).err());
        let all = failures.iter().all(Option::is_none);
        for (archive, failure) in archives.into_iter().zip(failures) {
            if let Some(error) = failure {
                self.give_up_on(archive, error)?;
            }
        }
        Ok(all)
    }

    /// Fetches on another thread while `consume` works. False if a source failed.
    fn fetch_beside(
        &mut self,
        cache: &Cache,
        drops_downloads: bool,
        plan: &SetPlan,
        consume: &mut impl FnMut(&SetPlan, Arrivals) -> Result<()>,
    ) -> Result<bool> {
        let takes = plan.combination.takes.iter();
        let awaited =
            takes.map(|take| (take.archive.sha256.clone(), footprint(take, &cache.folder)));
        let (sender, arrivals) =
            Arrivals::new(awaited.collect(), drops_downloads.then(|| cache.clone()));
        let control = &self.progress.control;
        std::thread::scope(|scope| {
            let fetching = scope.spawn(|| self.fetch(cache, plan, sender));
            let consumed = consume(plan, arrivals);
            let is_own_fault = consumed.as_ref().is_err_and(|error| !error.is_cancelled());
            // Files are found unfit only once all have arrived, and other archives may be tried.
            let is_unfit = consumed.as_ref().is_err_and(|error| unfit_archive(error).is_some());
            if is_own_fault && !is_unfit {
                control.cancel();
            }
            match parallel::join(fetching) {
                fetched @ (Ok(false) | Err(_)) if !is_own_fault => fetched,
                _ => consumed.map(|()| true),
            }
        })
    }

    fn fetch(
        &mut self,
        cache: &Cache,
        plan: &SetPlan,
        sender: mpsc::Sender<Arrival>,
    ) -> Result<bool> {
        // After a failure the plan is lost, and nothing more of it is worth unpacking.
        let sender = Mutex::new(Some(sender));
        let arrived = |archive: &Archive, path: Option<&Path>| {
            let mut sender = lock(&sender);
            match (&*sender, path) {
                (Some(open), Some(path)) => {
                    _ = open.send((archive.sha256.clone(), path.to_owned()))
                }
                _ => *sender = None,
            }
        };
        let mut whole = true;
        for take in slowest_first(plan).filter(|take| take.at_hand) {
            whole &= self.verify(take)?;
            arrived(
                &take.archive,
                self.supply.at_hand.get(&take.archive.sha256).map(PathBuf::as_path),
            );
        }
        let (archives, artifacts) = self.downloads(plan);
        let rivals = |slow: &Artifact| {
            let index = artifacts.iter().position(|artifact| artifact.sha256 == slow.sha256);
            index.map(|index| self.rivals(archives[index])).unwrap_or_default()
        };
        let arrived = |index: usize, path: Option<&Path>| arrived(archives[index], path);
        for (index, fetched) in self.fetcher.fetch_in_turn(&artifacts, cache, &rivals, &arrived) {
            let archive = archives[index];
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

    /// Whether an archive that was at hand still is, with the right hash.
    fn verify(&mut self, take: &Take) -> Result<bool> {
        let (sha256, file) = (&take.archive.sha256, take.archive.file_name().to_owned());
        if !self.verified.contains(sha256) {
            self.progress.send(Event::Verifying { file: file.clone() });
            // A trimmed wheel lies in the cache under a hash of its own.
            if take.trimmed().is_some() {
                self.supply.accept_trimmed(&take.archive);
            }
            let name = self.supply.at_hand.get(sha256).map_or(&**sha256, |path| hash_in_name(path));
            if self.supplier.engine.cache().verified(name, &self.progress.control)?.is_none() {
                self.supply.at_hand.remove(sha256);
                return Ok(false);
            }
            self.verified.insert(sha256.clone());
        }
        self.progress.send(Event::Verified { file, bytes: take.download_bytes().unwrap_or(0) });
        Ok(true)
    }

    /// For each other source in turn, the archive that would take the place of a slow one.
    fn rivals(&self, slow: &Archive) -> Vec<Artifact> {
        let (mut supply, mut rivals) = (self.supply.clone(), vec![slow.clone()]);
        while let Some(last) = rivals.last()
            && supply.closed_sources.insert(last.source.clone())
        {
            let replaces =
                |other: &&Archive| other.provides.iter().any(|part| slow.provides.contains(part));
            let combination = self.combination_from(&supply);
            rivals.extend(combination.and_then(|found| found.downloads().find(replaces).cloned()));
        }
        rivals[1..]
            .iter()
            .map(|rival| self.locator.artifact(rival, &self.progress.control))
            .collect()
    }

    /// Goes on without an archive whose files do not suit.
    fn pass_over(&mut self, plan: &SetPlan, error: Error) -> Result<()> {
        let mut archives = plan.combination.takes.iter().map(|take| &take.archive);
        let Some(unfit) = archives.find(|one| Some(one.file_name()) == unfit_archive(&error))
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
        if error.is_too_slow() {
            if self.slow.insert(archive.source.clone()) {
                self.supply.closed_sources.insert(archive.source.clone());
                self.progress.send(Event::SourceFailed { error });
            }
            return Ok(());
        }
        self.supply.failed.insert(archive.sha256.clone());
        let has_one_mirror = self.supplier.engine.sources.network.mirror.is_some();
        let serves_nothing =
            matches!(error.get(), Some(SourceError::NoIndex { .. } | SourceError::WebPage { .. }));
        if has_one_mirror {
            self.supply.offline |= error.is_dead_server();
        } else if error.is_dead_server() || serves_nothing {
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
    fn refuse_a_lesser_set(&self, combination: &Combination) -> Result<()> {
        let Supplier { engine, order, plan: Plan { stock, .. } } = self.supplier;
        let lost = |archive: &Archive| {
            archive.provides.iter().any(|c: &Component| combination.lacks.contains(c))
        };
        let excused = |error: &Error| {
            error.severity() == Severity::Absent
                || error.severity() == Severity::Down && order.need.framework.is_some()
        };
        let failure =
            self.failures.iter().find(|(archive, error)| lost(archive) && !excused(error));
        let is_of_a_lost_one = |error: &&Error| {
            let mut archives = engine.catalog.archives.iter().filter(|archive| lost(archive));
            matches!(error.get(), Some(SourceError::WrongChecksum { expected, .. }) if archives.any(|archive| archive.sha256 == *expected))
        };
        let damaged = stock.damaged.iter().find(is_of_a_lost_one);
        match failure.map(|(_, error)| error).or(damaged) {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    fn worst_failure(&self) -> Option<Error> {
        let Supplier { order, plan: Plan { stock, .. }, .. } = self.supplier;
        // The absence of an extra is not what made the plan impossible.
        let (extras, needed): (Vec<_>, Vec<_>) = self.failures.iter().partition(|(archive, _)| {
            archive.provides.iter().all(|c| order.need.extras.contains(c))
        });
        let errors =
            stock.damaged.iter().chain(needed.into_iter().chain(extras).map(|(_, error)| error));
        errors.min_by_key(|error| std::cmp::Reverse(error.severity())).cloned()
    }
}

/// What takes longest to unpack comes first, so that it is unpacked while the rest arrives.
fn slowest_first(plan: &SetPlan) -> impl Iterator<Item = &Take> {
    let mut takes: Vec<_> = plan.combination.takes.iter().collect();
    takes.sort_by_key(|take| std::cmp::Reverse(take.unpacking_effort()));
    takes.into_iter()
}
