//! Carries out a change of packages: fetch all, verify all, and only then touch the environment.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::Engine;
use super::error::TaskError;
use crate::base::command::touched;
use crate::base::error::{Result, shown};
use crate::base::files::file_name;
use crate::base::parallel;
use crate::base::progress::{Event, Progress};
use crate::framework::builds::{Candidate, InstalledBuild, KnownWheel};
use crate::install;
use crate::install::change::{PackageOrder, PackagePlan, PackageWork, PlannedPackage};
use crate::install::footprint::WHEELS_AT_ONCE;
use crate::journal::entry::{Action, Entry};
use crate::journal::error::ChangeError;
use crate::journal::make::Standing;
use crate::journal::step::Step;
use crate::journal::{Journal, Transaction};
use crate::net::hash_in_name;
use crate::packages::index::{IndexClient, Places};
use crate::python;
use crate::python::Python;
use crate::python::wheel::Wheel;

pub(super) struct Fetched {
    /// Each with its verified wheel, unless it only goes.
    packages: Vec<(PlannedPackage, Option<PathBuf>)>,
    build: Option<Candidate>,
}

impl Fetched {
    pub fn wheels(&self) -> impl Iterator<Item = (&Wheel, &PathBuf)> {
        self.packages.iter().filter_map(|(planned, file)| planned.wheel.as_ref().zip(file.as_ref()))
    }

    /// What the journal needs in order to offer the same build again.
    fn mended(&self, order: &PackageOrder) -> Option<InstalledBuild> {
        let (package, build) = (&order.build.as_ref()?.package, self.build.as_ref()?);
        let (own, _) = self.packages.iter().find(|(planned, _)| planned.change.name == *package)?;
        // The cache names each file for its hash.
        let known = |(planned, file): &(PlannedPackage, Option<PathBuf>)| {
            let (wheel, file) = (planned.wheel.as_ref()?, file.as_ref()?);
            let sha256 = wheel.sha256.clone().unwrap_or_else(|| hash_in_name(file).to_owned());
            (file_name(file) != wheel.file).then(|| KnownWheel { file: wheel.file.clone(), sha256 })
        };
        Some(InstalledBuild {
            site: own.site.clone(),
            package: package.clone(),
            version: build.version.clone(),
            tag: build.tag.clone(),
            cuda: build.cuda.clone()?,
            wheels: self.packages.iter().filter_map(known).collect(),
        })
    }
}

impl Engine {
    pub(super) fn fetch_packages(
        &self,
        work: &PackageWork,
        progress: &Progress,
    ) -> Result<Fetched> {
        self.fetch_wheels(work, progress, |client, wheel, size| {
            client.fetch_for((wheel, size), work.order.place(), &self.cache())
        })
    }

    pub(super) fn fetch_wheels(
        &self,
        work: &PackageWork,
        progress: &Progress,
        fetch: impl Fn(&IndexClient, &Wheel, Option<u64>) -> Result<PathBuf> + Sync,
    ) -> Result<Fetched> {
        let order = &work.order;
        let PackagePlan { packages: planned, build, .. } = match &work.plan {
            Some(planned) => planned.clone()?,
            None => self.plan_packages(order, std::slice::from_ref(&order.python), progress)?,
        };
        // Only a plan that was shown can have made the person accept such a server.
        if let Some(server) = planned
            .iter()
            .find_map(|package| package.unverified_by.clone())
            .filter(|_| work.plan.is_none())
        {
            return Err(ChangeError::NoChecksum { server }.into());
        }
        let root = Python::open(&order.python).ok().map(|found| found.root);
        let client = IndexClient::new(
            &self.sources.network_of(root.as_deref()),
            Places::default(),
            progress,
        )?;
        let wheels = planned.iter().filter_map(|package| {
            Some((package.wheel.as_ref()?.file.clone(), package.fetch_bytes))
        });
        progress.send(Event::FetchingPackages { files: wheels.collect() });
        let failure = OnceLock::new();
        let fetch = |package: &PlannedPackage| {
            let wheel = package.wheel.as_ref().filter(|_| failure.get().is_none())?;
            fetch(&client, wheel, package.fetch_bytes).map_err(|error| failure.set(error)).ok()
        };
        // The largest first, so that the threads finish together.
        let mut queue: Vec<_> = planned.iter().enumerate().collect();
        queue.sort_by_key(|(_, package)| std::cmp::Reverse(package.fetch_bytes));
        let mut files = parallel::map(&queue, WHEELS_AT_ONCE, |(at, one)| (*at, fetch(one)));
        files.sort();
        let files = files.into_iter().map(|(_, file)| file);
        failure.into_inner().map_or(Ok(()), Err)?;
        Ok(Fetched { packages: planned.into_iter().zip(files).collect(), build })
    }

    pub(super) fn swap(
        &self,
        transaction: &mut Transaction,
        order: &PackageOrder,
        fetched: &Fetched,
        progress: &Progress,
    ) -> Result<()> {
        let (python, mended, fetched) =
            (Python::open(&order.python)?, fetched.mended(order), &fetched.packages);
        let mut order = order.clone();
        if order.build.is_some() {
            let going = fetched.iter().filter(|(package, _)| package.wheel.is_none());
            order.remove = going.map(|(package, _)| package.change.name.clone()).collect();
        }
        let wheels: Vec<_> =
            fetched.iter().filter_map(|(package, _)| package.wheel.clone()).collect();
        let now = install::place(&python, &order, &wheels)?;
        let is_as_shown = |(now, (then, _)): (&PlannedPackage, &(PlannedPackage, _))| {
            (&now.change, &now.site, now.from_conda) == (&then.change, &then.site, then.from_conda)
        };
        if order.future.is_none()
            && (now.len() != fetched.len() || !now.iter().zip(fetched).all(is_as_shown))
        {
            return Err(TaskError::PlanOutdated { path: shown(&python.root) }.into());
        }
        let with_files: Vec<_> =
            now.iter().zip(fetched).map(|(package, (_, file))| (package, file.clone())).collect();
        install::change(transaction, &python, &with_files, mended.as_ref(), progress)
    }

    /// An entry of the journal's first format has only the versions that pip replaced. They are
    /// fetched again, and swapped in as an entry of their own.
    pub(super) fn go_back_by_versions(
        &self,
        journal: &Journal,
        entry: &Entry,
        progress: &Progress,
    ) -> Result<()> {
        for step in entry.steps.iter().rev().map(|record| &record.step) {
            let Step::Packages { installer, before, after } = step else { continue };
            let (standing, Some(now)) = (step.standing(), python::packages_at(&installer.python))
            else {
                continue;
            };
            // That release noted an environment that it could not read as an empty one.
            if before.is_empty() && standing != Standing::Gone {
                return Err(ChangeError::UnknownPackages { path: shown(&installer.python) }.into());
            }
            // A name that starts with `~` is what a killed pip has left.
            let is_stale =
                |name: &&String| before.get(*name) != now.get(*name) && !name.starts_with('~');
            let remove: Vec<_> =
                touched(before, after.as_ref().unwrap_or(&now)).filter(is_stale).cloned().collect();
            let requirements = remove
                .iter()
                .filter_map(|name| Some(format!("{name}=={}", before.get(name)?)))
                .collect();
            let order = PackageOrder {
                python: installer.python.clone(),
                remove,
                requirements,
                alone: true,
                ..PackageOrder::default()
            };
            let mut engine = self.clone();
            engine.sources.folders.extend(
                installer.wheels.iter().filter_map(|wheels| Some(wheels.parent()?.to_owned())),
            );
            let plan =
                Some(engine.plan_packages(&order, std::slice::from_ref(&order.python), progress));
            let fetched =
                engine.fetch_packages(&PackageWork { order: order.clone(), plan }, progress)?;
            let action = Action::GoBack { environment: shown(&installer.python) };
            let made = journal.transact(action, progress, |transaction| {
                self.swap(transaction, &order, &fetched, progress)
            })?;
            // What went is what cudafit had installed, unless the person has changed it since.
            if let Some(made) = made.filter(|_| standing == Standing::InEffect) {
                journal.free(&made)?;
                made.kept().is_empty().then(|| journal.forget(&made)).transpose()?;
            }
        }
        Ok(())
    }
}
