//! Every wheel that a build of a framework takes, and the packages that go with the old build.

use std::path::PathBuf;

use pep508_rs::Requirement;
use url::Url;

use super::Engine;
use super::build_search::{Choice, Search};
use super::chooser::Chooser;
use crate::archive::split::Split;
use crate::base::control::Control;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::framework::builds::{BuildOrder, Candidate, KnownWheel, Unfit};
use crate::install::change::PackageOrder;
use crate::install::footprint::Footprint;
use crate::net::Network;
use crate::packages::index::{IndexClient, Places};
use crate::packages::tagged_index::TaggedIndex;
use crate::python::package::Package;
use crate::python::platform::Platform;
use crate::python::requirement::{for_pip, parsed, stem};
use crate::python::wheel::Wheel;

pub(super) struct BuildWheels {
    pub build: Candidate,
    pub wheels: Vec<Wheel>,
    /// What there is to fetch of each.
    pub sizes: Vec<Footprint>,
    pub remove: Vec<String>,
    pub unfit: Vec<Unfit>,
}

/// The Python that the wheels are for, and what can be asked on its behalf.
pub(super) struct Receiver<'a> {
    pub platform: &'a Platform,
    pub installed: &'a [Package],
    pub network: &'a Network,
    pub pythons: &'a [PathBuf],
}

impl Engine {
    /// No server is asked if the bundle, the person's folders or the cache have it all.
    pub(super) fn build_wheels(
        &self,
        order: &BuildOrder,
        receiver: &Receiver,
        progress: &Progress,
    ) -> Result<BuildWheels> {
        let near = self.search(order, receiver, false, progress);
        if self.sources.offline || near.as_ref().is_ok_and(|found| found.unfit.is_empty()) {
            return near;
        }
        let far = self.search(order, receiver, true, progress);
        progress.control.checkpoint()?;
        far.or_else(|error| near.ok().filter(|found| !found.wheels.is_empty()).ok_or(error))
    }

    fn search(
        &self,
        order: &BuildOrder,
        receiver: &Receiver,
        is_online: bool,
        progress: &Progress,
    ) -> Result<BuildWheels> {
        let Receiver { platform, installed, network, pythons } = *receiver;
        let rules =
            self.catalog.framework(&order.module).ok_or_else(|| Error::internal(&order.module))?;
        let source = self.catalog.index_of(rules).filter(|_| is_online);
        let tagged = source.and_then(|source| TaggedIndex::new(source, network));
        let online =
            is_online.then(|| self.places_of_wheels(network, pythons, progress)).transpose();
        let index_failure = online.as_ref().err().cloned();
        let mut places: Places =
            online.ok().flatten().unwrap_or_else(|| self.folders_of_wheels(network));
        places.files.extend(order.known_wheels.iter().filter_map(|known| self.cached_wheel(known)));

        let chooser = &Chooser {
            engine: self,
            client: &IndexClient::new(network, places, progress)?,
            platform,
        };
        let mirror_names =
            source.iter().flat_map(|source| source.mirrors.keys().cloned()).collect();
        let choice =
            Search { rules, order, chooser, index_failure, tagged: tagged.as_ref(), mirror_names }
                .best()?;
        let mut wheels = choice.wheels.clone();
        let here = chooser.markers()?;
        let holding = |lines: &[String]| -> Vec<_> {
            parsed(lines).filter(|line| line.evaluate_markers(&here, &[])).collect()
        };
        let (before, after) = (holding(&order.present.requires), holding(&choice.own_requires));
        let rest = further_order(
            order,
            &choice,
            installed,
            &before,
            after.iter().cloned().chain(holding(&choice.other_requires)),
        );
        // What is incomplete must come again, though its metadata is there.
        let is_sound = |package: &&Package| {
            parsed(&order.lacks).all(|lack| lack.name.as_ref() != package.name)
        };
        let sound: Vec<_> = installed.iter().filter(is_sound).cloned().collect();
        wheels.extend(chooser.follow_within(&rest, &sound, &order.bounds)?);

        let (let_go, unfit): (Vec<_>, Vec<_>) =
            choice.unfit.into_iter().partition(|unfit| order.without.contains(&unfit.package));
        let mut remove: Vec<_> = let_go.into_iter().map(|unfit| unfit.package).collect();
        if !order.shares_libraries {
            remove.extend(orphans(order, installed, &before, &after, &wheels));
        }
        let sizes = chooser.footprints(&wheels);
        Ok(BuildWheels { build: choice.build, wheels, sizes, remove, unfit })
    }

    fn cached_wheel(&self, known: &KnownWheel) -> Option<Wheel> {
        let path = self.cache().holding(&known.sha256)?;
        let is_sound = |split: Split| split.is_intact(&Control::default()).unwrap_or(false);
        Split::read(&path).is_none_or(is_sound).then_some(())?;
        let named = Wheel::at(Url::from_file_path(path.with_file_name(&known.file)).ok()?)?;
        Some(Wheel {
            address: Url::from_file_path(path).ok()?,
            sha256: Some(known.sha256.clone()),
            ..named
        })
    }
}

fn is_nvidias(name: &str) -> bool {
    stem(name).is_some() || name == "cuda-toolkit"
}

/// What the new wheels depend on. A requirement that the old build had too, and did without, stays unmet.
fn further_order(
    order: &BuildOrder,
    choice: &Choice,
    installed: &[Package],
    before: &[Requirement],
    wanted: impl Iterator<Item = Requirement>,
) -> PackageOrder {
    let is_open = |line: &Requirement| {
        let name = line.name.as_ref();
        let is_settled = name == order.package
            || choice.wheels.iter().any(|wheel| wheel.project == name)
            || order.companions.iter().any(|companion| companion.package == name);
        let is_old = before.contains(line)
            && (choice.build.is_present() || installed.iter().any(|package| package.name == name));
        !is_settled && (!is_old || is_nvidias(name) && !choice.build.is_present())
    };
    let lacks = order.lacks.iter().filter(|_| choice.build.is_present()).cloned();
    let requirements = wanted.filter(is_open).map(|line| for_pip(&line)).chain(lacks).collect();
    PackageOrder { requirements, ..PackageOrder::default() }
}

/// NVIDIA's packages that only the old build asked for. Those for CUDA 11 and 12 share their folders.
fn orphans(
    order: &BuildOrder,
    installed: &[Package],
    before: &[Requirement],
    after: &[Requirement],
    wheels: &[Wheel],
) -> Vec<String> {
    let others = installed
        .iter()
        .filter(|package| package.name != order.package && !is_nvidias(&package.name));
    let theirs: Vec<_> = others.flat_map(Package::requires).collect();
    let theirs: Vec<_> = parsed(&theirs).collect();
    let is_wanted = |name: &str| {
        after.iter().chain(&theirs).any(|line| line.name.as_ref() == name)
            || wheels.iter().any(|wheel| wheel.project == name)
    };
    // A package that stays may need one of them in turn.
    let staying: Vec<_> = installed
        .iter()
        .filter(|package| is_nvidias(&package.name) && is_wanted(&package.name))
        .flat_map(Package::requires)
        .collect();
    let names = before.iter().map(|line| line.name.to_string());
    names
        .filter(|name| {
            is_nvidias(name)
                && !is_wanted(name)
                && parsed(&staying).all(|line| line.name.as_ref() != name)
        })
        .collect()
}
