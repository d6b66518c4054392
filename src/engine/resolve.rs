//! From requirements to the exact wheels, and to what each takes the place of.
//!
//! This asks servers and may fill the cache. It changes nothing else.

use std::path::{Path, PathBuf};

use pep508_rs::Requirement;

use super::Engine;
use super::build_wheels::Receiver;
use super::chooser::Chooser;
use crate::base::error::{Result, shown};
use crate::base::files::{can_share, same_drive};
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::base::system;
use crate::base::version::Version;
use crate::install;
use crate::install::change::{PackageOrder, PackagePlan, PlannedPackage};
use crate::install::footprint::Footprint;
use crate::journal::error::ChangeError;
use crate::machine::snapshot::Machine;
use crate::net::server;
use crate::packages::index::IndexClient;
use crate::python::Python;
use crate::python::platform::Platform;
use crate::python::requirement::{allows, parse};
use crate::python::wheel::Wheel;
use crate::repair::kind::Repair;

/// What the indexes have said, for orders that are carried out one after the other.
pub type Resolved = Vec<(PackageOrder, Result<PackagePlan>)>;

/// The orders that the indexes have not been asked about. The rest of a plan follows from a
/// framework's build, so that is asked about first and alone.
pub fn unresolved(repairs: &[Repair]) -> Vec<PackageOrder> {
    let works =
        repairs.iter().flat_map(|repair| &repair.packages).filter(|work| work.plan.is_none());
    let (builds, rest): (Vec<_>, Vec<_>) =
        works.map(|work| work.order.clone()).partition(|order| order.build.is_some());
    if builds.is_empty() { rest } else { builds }
}

/// Gives each step the answer for its order.
pub fn fill_in(repairs: &mut [Repair], resolved: &Resolved) {
    for work in repairs.iter_mut().flat_map(|repair| &mut repair.packages) {
        let answer = resolved.iter().find(|(order, _)| *order == work.order);
        work.plan = answer.map(|(_, planned)| planned.clone()).or(work.plan.take());
    }
}

impl Engine {
    /// An order that cannot be met is an answer too, and costs no other step.
    pub fn resolve(
        &self,
        machine: &Machine,
        orders: &[PackageOrder],
        progress: &Progress,
    ) -> Result<Resolved> {
        // For the cache's sake.
        let _journal = (!orders.is_empty()).then(|| self.journal(progress)).transpose()?;
        let mut resolved = Resolved::new();
        for order in orders {
            let earlier =
                resolved.iter().flat_map(|(_, planned)| planned).flat_map(|plan| &plan.packages);
            let is_met = |requirement: Requirement| {
                let mut changes = earlier.clone().map(|package| &package.change);
                changes.any(|change| {
                    change.name == requirement.name.as_ref()
                        && change.to.as_ref().is_some_and(|to| allows(&requirement, to))
                })
            };
            let mut rest = order.clone();
            rest.requirements.retain(|line| !parse(line).is_some_and(is_met));
            let planned = self.plan_packages(&rest, &pythons(machine, order), progress);
            progress.control.checkpoint()?;
            resolved.push((order.clone(), planned));
        }
        Ok(resolved)
    }

    /// `pythons` are interpreters that can be asked about this machine, the order's own first.
    pub(super) fn plan_packages(
        &self,
        order: &PackageOrder,
        pythons: &[PathBuf],
        progress: &Progress,
    ) -> Result<PackagePlan> {
        let python = order.future.is_none().then(|| Python::open(&order.python)).transpose()?;
        let version = order.future.clone().or_else(|| python.as_ref()?.version.clone());
        let version =
            version.ok_or_else(|| ChangeError::UnknownPackages { path: shown(&order.python) })?;
        let platform = &platform_of(version, python.as_ref());
        let mut installed = python
            .iter()
            .flat_map(Python::installed)
            .filter(|package| !order.remove.contains(&package.name))
            .collect::<Vec<_>>();
        // Of two copies, Python finds the first.
        installed.sort_by(|one, two| one.name.cmp(&two.name));
        installed.dedup_by(|one, two| one.name == two.name);

        let network = &self.sources.network_of(python.as_ref().map(|found| found.root.as_path()));
        let receiver = &Receiver { platform, installed: &installed, network, pythons };
        let Some(build) = &order.build else {
            let (wheels, sizes) = self.wheels_for(order, receiver, progress)?;
            return Ok(PackagePlan {
                packages: placed(python.as_ref(), order, &wheels, &sizes, &self.home.cache())?,
                ..PackagePlan::default()
            });
        };
        let found = self.build_wheels(build, receiver, progress)?;
        let order = &PackageOrder { remove: found.remove, ..order.clone() };
        let packages =
            placed(python.as_ref(), order, &found.wheels, &found.sizes, &self.home.cache())?;
        Ok(PackagePlan { packages, build: Some(found.build), unfit: found.unfit })
    }

    /// With what there is to fetch of each, where a server was asked.
    fn wheels_for(
        &self,
        order: &PackageOrder,
        receiver: &Receiver,
        progress: &Progress,
    ) -> Result<(Vec<Wheel>, Vec<Footprint>)> {
        let Receiver { platform, installed, network, pythons } = *receiver;
        let at_hand = &IndexClient::new(network, self.folders_of_wheels(network), progress)?;
        // Whoever brings a bundle has no network to speak of.
        let from_folders =
            || Chooser { engine: self, client: at_hand, platform }.follow(order, installed);
        let bundled = self.sources.wheels().and_then(|_| from_folders().ok());
        Ok(match bundled {
            _ if order.requirements.is_empty() => Default::default(),
            Some(wheels) => (wheels, Vec::new()),
            None if self.sources.offline => {
                let offline =
                    |_| ChangeError::PackagesOffline { requirements: order.requirements.clone() };
                (from_folders().map_err(offline)?, Vec::new())
            }
            None => {
                let client = &IndexClient::new(
                    network,
                    self.places_of_wheels(network, pythons, progress)?,
                    progress,
                )?;
                let chooser = Chooser { engine: self, client, platform };
                let wheels = chooser.choose(order, installed, network, pythons, progress)?;
                let sizes = chooser.footprints(&wheels);
                (wheels, sizes)
            }
        })
    }
}

/// This machine, with a Python that may not be there yet.
pub(super) fn platform_of(version: Version, python: Option<&Python>) -> Platform {
    let c_library = system::c_library().and_then(|text| Version::leading(&text));
    let free_threaded = python.is_some_and(|python| python.free_threaded);
    let c_library = c_library.map_or(0, |found| found.minor());
    Platform { os: Os::HOST, python: version, free_threaded, c_library }
}

pub(super) fn placed(
    python: Option<&Python>,
    order: &PackageOrder,
    wheels: &[Wheel],
    sizes: &[Footprint],
    cache: &Path,
) -> Result<Vec<PlannedPackage>> {
    let all_new = || {
        wheels
            .iter()
            .map(|wheel| PlannedPackage::new(&wheel.project, None, Some(wheel), PathBuf::new()))
            .collect()
    };
    let mut planned =
        python.map_or_else(|| Ok(all_new()), |python| install::place(python, order, wheels))?;
    let (has_cache, shares) = (same_drive(cache, order.place()), can_share(cache, order.place()));
    let parts = Footprint::parts_of_the_peak(sizes, has_cache, shares);
    for ((wheel, size), part) in wheels.iter().zip(sizes).zip(parts) {
        for package in planned.iter_mut().filter(|package| package.change.name == wheel.project) {
            (package.fetch_bytes, package.needed_bytes) = (size.fetch, part);
            package.unverified_by = (wheel.sha256.is_none() && wheel.local_file().is_none())
                .then(|| server(&wheel.address));
        }
    }
    Ok(planned)
}

/// The order's own interpreter, and then one that has a pip, or any.
pub(super) fn pythons(machine: &Machine, order: &PackageOrder) -> Vec<PathBuf> {
    let others = machine.environments.iter().filter(|found| found.interpreter.is_some());
    let other = others
        .max_by_key(|found| found.packages.contains_key("pip"))
        .and_then(|found| found.interpreter.clone());
    let mut all: Vec<_> = Some(order.python.clone())
        .filter(|_| order.future.is_none())
        .into_iter()
        .chain(other)
        .collect();
    all.dedup();
    all
}
