//! Where the version of every wheel is chosen.
//!
//! `build` chooses a framework's build with its companions, and uv resolves the rest around what is
//! installed. `exact` serves where there is nothing to search for, as with a bundle. All of this asks
//! servers and may fill the cache, and changes nothing else.

mod build;
mod dependents;
pub mod distribution;
mod exact;
mod lock;
mod makers;
pub mod order;
mod places;
mod problem;
mod relaxation;
pub mod releases;
mod sequence;
mod sources;
pub mod uv;

use std::path::{Path, PathBuf};

pub use build::has_builds;
use distribution::Distribution;
use lock::{Lock, Locker};
use order::{PackageOrder, PackagePlan};

use crate::base::change_error::ChangeError;
use crate::base::error::{Result, shown};
use crate::base::files::{free_space, same_drive};
use crate::base::progress::Progress;
use crate::catalog::{Catalog, HISTORY, Maker};
use crate::install;
use crate::install::PlannedPackage;
use crate::net::{Cache, Footprint, Network, Space};
use crate::packages::index::IndexClient;
use crate::packages::memory::IndexMemory;
use crate::packages::places::Places;
use crate::project::spec::Spec;
use crate::python::Python;
use crate::python::platform::Platform;
use crate::python::wheel::Wheel;

pub struct Resolver<'a> {
    pub catalog: &'a Catalog,
    pub cache: &'a Cache,
    /// Our own exe, which answers uv's questions about the Python.
    pub program: &'a Path,
    pub network: &'a Network,
    pub memory: &'a IndexMemory,
    /// The places that need no network.
    pub at_hand: Places,
    /// All places. `None` where the network is forbidden.
    pub online: Option<&'a (dyn Fn() -> Result<Places> + Sync)>,
    pub has_a_bundle: bool,
    /// What the earlier steps of the same plan change.
    pub earlier: &'a [PlannedPackage],
    pub progress: &'a Progress,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Connectivity {
    AtHand,
    Online,
}

impl Resolver<'_> {
    /// No server is asked where a bundle has it all, or where a whole build is on this machine.
    pub fn resolve(&self, order: &PackageOrder) -> Result<PackagePlan> {
        if self.online.is_none() {
            return self.within(Connectivity::AtHand, order);
        }
        let may_be_at_hand = self.has_a_bundle || order.build.is_some() && order.spec.is_none();
        let mut near = None;
        if may_be_at_hand {
            near = self.within(Connectivity::AtHand, order).ok();
        }
        if let Some(plan) = near.take_if(|plan| plan.unfit.is_empty() && plan.broken.is_empty()) {
            return Ok(plan);
        }
        let far = self.within(Connectivity::Online, order);
        self.progress.control.checkpoint()?;
        far.or_else(|error| near.filter(|plan| !plan.packages.is_empty()).ok_or(error))
    }

    fn within(&self, connectivity: Connectivity, order: &PackageOrder) -> Result<PackagePlan> {
        let (python, mut platform) = self.python_of(order)?;
        let mut spec = match &order.spec {
            Some(spec) => Spec::clone(spec),
            None => order.around.with_requirements(&platform.python, &order.requirements),
        };
        let (mut places, mut index_failure) = (self.at_hand.clone(), None);
        if let (Connectivity::Online, Some(online)) = (connectivity, self.online) {
            match online() {
                Ok(all) => places = all,
                // A framework's own index may have all that a build takes.
                Err(error) if order.build.is_some() && order.spec.is_none() => {
                    index_failure = Some(error);
                }
                Err(error) => return Err(error),
            }
        }
        let with_namesakes = self.catalog.makers.iter().filter(|maker| maker.has_a_namesake);
        places.namesakes = with_namesakes.flat_map(Maker::names).collect();
        let known = order.build.iter().flat_map(|build| &build.known_wheels);
        places
            .files
            .extend(known.filter_map(|known| self.cached_wheel(&known.file, &known.sha256)));
        let for_uv = self.progress.part();
        let uv_client = &IndexClient::new(self.network, places.clone(), self.memory, &for_uv)?;
        let mut client = IndexClient::new(self.network, places, self.memory, self.progress)?;
        // A framework's packages are public. Any other name may have its owner on a silent place.
        if order.spec.is_some() || order.takes_sources || spec.names_places() {
            self.take_projects_places(connectivity, &mut client, &mut spec)?;
        }
        let (client, network) = (&client, &self.network_for(&spec));
        let forbids_indexes = spec.rules.forbids_indexes;

        let mut installed = Distribution::all_in(python.as_ref(), self.earlier);
        if python.is_none() && order.spec.is_some() {
            spec.python = places::python_with_most_wheels(&spec, &platform, client);
            platform.python = HISTORY
                .pythons(platform.os)
                .find(|one| one.belongs_to(&spec.python))
                .unwrap_or(&spec.python)
                .clone();
            let archives = HISTORY.python_archives(platform.os, &spec.python);
            installed.extend(archives.iter().filter_map(Distribution::of_seed));
        }
        let context = lock::Context {
            resolver: self,
            connectivity,
            network,
            client,
            uv_client,
            forbids_indexes,
            platform: &platform,
        };
        let lock = Locker::new(context, order, spec, installed, index_failure).lock()?;
        let sizes = client.footprints(&lock.wheels, self.cache);
        let (has_cache, free) =
            (same_drive(&self.cache.folder, order.place()), free_space(order.place()));
        Ok(PackagePlan {
            packages: self.placed(python.as_ref(), order, &lock, &sizes)?,
            space: Space::needed(&sizes, has_cache, free),
            index: client.nearest_index(&lock.wheels),
            platform: Some(platform.clone()),
            ..lock.plan
        })
    }

    /// The Python is `None` where it is still to be made, or is on another machine.
    fn python_of(&self, order: &PackageOrder) -> Result<(Option<Python>, Platform)> {
        if let Some(platform) = &order.future {
            return Ok((None, platform.clone()));
        }
        let python = Python::open(&self.network.env, &order.python)?;
        let unknown = || ChangeError::UnknownPackages { path: shown(&order.python) };
        let version = python.version.clone().ok_or_else(unknown)?;
        let platform = Platform { free_threaded: python.free_threaded, ..Platform::here(version) };
        Ok((Some(python), platform))
    }

    /// The cache holds it under its hash.
    fn cached_wheel(&self, file: &str, sha256: &str) -> Option<Wheel> {
        let wheel = Wheel::stored_at(&self.cache.holding(sha256)?, file)?;
        Some(Wheel { sha256: Some(sha256.into()), ..wheel })
    }

    /// What each wheel takes the place of, and what it costs.
    fn placed(
        &self,
        python: Option<&Python>,
        order: &PackageOrder,
        Lock { wheels, remove, .. }: &Lock,
        sizes: &[Footprint],
    ) -> Result<Vec<PlannedPackage>> {
        let new =
            |wheel: &Wheel| PlannedPackage::new(&wheel.project, None, Some(wheel), PathBuf::new());
        let mut planned = match python {
            Some(python) => install::place(python, wheels, remove, order.site.as_deref())?,
            None => wheels.iter().map(new).collect(),
        };
        for package in &mut planned {
            let name = &package.change.name;
            if let Some(before) = self.earlier.iter().rfind(|one| one.change.name == *name) {
                package.change.from.clone_from(&before.change.to);
            }
            let Some(at) = wheels.iter().position(|wheel| wheel.project == *name) else { continue };
            (package.fetch_bytes, package.needed_bytes) = (sizes[at].fetch, sizes[at].files);
        }
        Ok(planned)
    }
}
