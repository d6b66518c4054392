//! From a recipe to exact files. uv works out the versions, and each obstacle gets the mildest way round.

mod builds;
pub mod relaxation;
mod sources;
mod task;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pep508_rs::Requirement;
use pep508_rs::pep440_rs::Operator;

use crate::base::error::Result;
use crate::base::parallel;
use crate::base::progress::Progress;
use crate::engine::chooser::{Chooser, is_installed};
use crate::install::change::PackageOrder;
use crate::install::source_package::SourcePackage;
use crate::journal::error::ChangeError;
use crate::net::Network;
use crate::packages::source_archive::SourceArchive;
use crate::packages::uv::Uv;
use crate::project::declared::{Origin, Want};
use crate::project::remark::Remark;
use crate::project::spec::Spec;
use crate::python::package::Package;
use crate::python::requirement::{allows, bound, for_pip, parsed};
use crate::python::wheel::Wheel;

/// Each round runs uv once, and mends at least one package.
const ROUND_LIMIT: usize = 200;
/// A package's years of grace are doubled until it has a wheel. From this many on, any day will do.
const ANY_TIME: i16 = 8;

#[derive(Default)]
pub struct Lock {
    pub wheels: Vec<Wheel>,
    pub sources: Vec<SourcePackage>,
    /// Pins for frameworks that the project's other packages rule out in the recipe's release.
    pub other_releases: Vec<String>,
}

pub struct Locker<'a> {
    chooser: &'a Chooser<'a>,
    network: &'a Network,
    /// Its wants and remarks follow what is found out here.
    spec: &'a mut Spec,
    installed: &'a [Package],
    /// Wheels that uv is only told of: a framework's builds, and those at a project's addresses.
    fixed: Vec<(Wheel, Vec<String>)>,
    /// Of packages without a wheel, by name.
    archives: BTreeMap<String, Vec<SourceArchive>>,
    sources: Vec<SourcePackage>,
    /// What those need in turn.
    of_sources: Vec<Requirement>,
    /// Packages that may be newer than the recipe's day, and by how many years.
    later: BTreeMap<String, i16>,
    frameworks: Frameworks,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Frameworks {
    Stay,
    MayMove,
    Move,
}

impl<'a> Locker<'a> {
    pub fn new(
        chooser: &'a Chooser<'a>,
        network: &'a Network,
        spec: &'a mut Spec,
        installed: &'a [Package],
        frameworks: Frameworks,
    ) -> Self {
        let (fixed, archives, sources, of_sources, later) = Default::default();
        Self {
            chooser,
            network,
            spec,
            installed,
            fixed,
            archives,
            sources,
            of_sources,
            later,
            frameworks,
        }
    }

    /// `uv` is the program with what it needs. Without it, no choice is ever taken back.
    pub fn lock(mut self, uv: Option<(&Uv, &Path)>, progress: &Progress) -> Result<Lock> {
        self.take_addresses()?;
        self.take_builds()?;
        self.mend_what_has_no_wheel()?;
        let Some((uv, program)) = uv else { return self.follow() };
        if self.spec.day.is_some() && !uv.knows_days(program, &progress.control)? {
            (self.spec.day, self.spec.own_day) = (None, None);
            self.spec.remarks.push(Remark::Undated);
        }
        let mut refusal = String::new();
        for _ in 0..ROUND_LIMIT {
            match uv.compile(program, &self.task(), &progress.control)? {
                Ok(pins) => {
                    let pins: Vec<_> = parsed(&pins).collect();
                    let knows_more = self.take_sources(&pins)?
                        | self.take_companions(pins.iter())?
                        | self.take_imports(&pins);
                    if !knows_more {
                        return self.finish(&pins);
                    }
                }
                Err(said) if self.go_round(&said)? => refusal = said,
                Err(said) => {
                    refusal = said;
                    break;
                }
            }
        }
        let requirements = self.spec.frameworks.iter().map(|chosen| chosen.title()).collect();
        let detail = refusal.lines().take(12).collect::<Vec<_>>().join("\n");
        Err(ChangeError::NoFittingPackages { requirements, detail }.into())
    }

    /// True if the code imports a package that none of these pins brings.
    fn take_imports(&mut self, pins: &[Requirement]) -> bool {
        let family = |one: &Requirement| one.name.as_ref().split('-').next().map(String::from);
        let mut absent = std::mem::take(&mut self.spec.imported);
        absent.retain(|one| {
            pins.iter().all(|pin| family(pin) != family(one)) && self.chooser.pick(one).is_ok()
        });
        self.spec.remarks.extend(absent.iter().map(|one| Remark::Imported { to: for_pip(one) }));
        self.spec.wants.extend(
            absent.iter().cloned().map(|requirement| Want { requirement, origin: Origin::Guess }),
        );
        !absent.is_empty()
    }

    fn is_installed(&self, wanted: &Requirement) -> bool {
        is_installed(wanted, self.installed)
    }

    fn finish(mut self, pins: &[Requirement]) -> Result<Lock> {
        if self.frameworks == Frameworks::Move {
            let is_a_framework = |pin: &&Requirement| {
                self.spec.frameworks.iter().any(|one| one.package == pin.name.as_ref())
            };
            return Ok(Lock {
                other_releases: pins.iter().filter(is_a_framework).map(for_pip).collect(),
                ..Lock::default()
            });
        }
        let is_pinned = |one: &SourcePackage| {
            pins.iter().any(|pin| {
                pin.name.as_ref() == one.name && bound(pin, Operator::Equal) == one.version
            })
        };
        self.sources.retain(|one| one.version.is_none() || is_pinned(one));
        let is_a_wheel = |pin: &&Requirement| {
            !self.is_installed(pin) && self.sources.iter().all(|one| one.name != pin.name.as_ref())
        };
        let coming: Vec<_> = pins.iter().filter(is_a_wheel).collect();
        let wheels = parallel::map(&coming, 8, |pin| {
            let fixed = self.fixed.iter().find(|(wheel, _)| wheel.project == pin.name.as_ref());
            fixed.map_or_else(|| self.chooser.pick(pin), |(wheel, _)| Ok(wheel.clone()))
        });
        let wheels = wheels.into_iter().collect::<Result<Vec<_>>>()?;
        let is_open = |name: &String| {
            let is_a_pin = |want: &Want| {
                want.name() == name && bound(&want.requirement, Operator::Equal).is_some()
            };
            wheels.iter().any(|wheel| wheel.project == *name)
                && !self.spec.wants.iter().any(is_a_pin)
        };
        let packages: Vec<_> = self.later.keys().filter(|name| is_open(name)).cloned().collect();
        self.spec.remarks.extend((!packages.is_empty()).then_some(Remark::Later { packages }));
        // One that is compiled against the others comes after them.
        self.sources.sort_by_key(|one| (one.compiles, one.version.is_none()));
        Ok(Lock { wheels, sources: self.sources, other_releases: Vec::new() })
    }

    /// For a folder of wheels that go together, such as a bundle's.
    fn follow(mut self) -> Result<Lock> {
        let newest = |want: &Want| {
            let archive = self
                .archives
                .get(want.name())?
                .iter()
                .filter(|one| allows(&want.requirement, &one.version.to_string()));
            Some(format!("{}=={}", want.name(), archive.map(|one| &one.version).max()?))
        };
        let pins: Vec<_> = self.spec.wants.iter().filter_map(newest).collect();
        self.take_sources(&parsed(&pins).collect::<Vec<_>>())?;
        let settled =
            self.left_out().into_iter().chain(self.sources.iter().map(|one| one.name.clone()));
        let settled = settled.chain(self.fixed.iter().map(|(wheel, _)| wheel.project.clone()));
        // A version that cannot be read meets any requirement.
        let taken =
            settled.map(|name| Package { name, version: "-".into(), metadata: PathBuf::new() });
        let (here, mut requirements) = (self.chooser.markers()?, self.requirements());
        let of_fixed = self.fixed.iter().flat_map(|(_, requires)| parsed(requires));
        requirements.extend(
            of_fixed.filter(|one| one.evaluate_markers(&here, &[])).map(|one| for_pip(&one)),
        );
        let bounds: Vec<_> = self.spec.constraints.iter().map(for_pip).collect();
        let order = PackageOrder { requirements, ..PackageOrder::default() };
        let present: Vec<_> = self.installed.iter().cloned().chain(taken).collect();
        let mut wheels = self.chooser.follow_within(&order, &present, &bounds)?;
        wheels.extend(self.fixed.into_iter().map(|(wheel, _)| wheel));
        Ok(Lock { wheels, sources: self.sources, other_releases: Vec::new() })
    }
}
