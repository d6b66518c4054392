//! Picks the wheels for an order. uv works out the versions wherever it can be had.

use std::collections::VecDeque;
use std::path::PathBuf;

use pep508_rs::{MarkerEnvironment, Requirement};

use super::Engine;
use crate::archive::wheel::Opened;
use crate::base::error::{Error, Result, RunError};
use crate::base::os::Os;
use crate::base::parallel;
use crate::base::progress::Progress;
use crate::install::change::PackageOrder;
use crate::install::footprint::Footprint;
use crate::journal::error::ChangeError;
use crate::net::Network;
use crate::packages::index::IndexClient;
use crate::packages::uv::Uv;
use crate::python::package::Package;
use crate::python::platform::Platform;
use crate::python::requirement::{allows, field, for_pip, markers, parsed, specifiers};
use crate::python::wheel::Wheel;

/// Chooses the wheels of one order from one set of places.
pub(super) struct Chooser<'a> {
    pub engine: &'a Engine,
    pub client: &'a IndexClient<'a>,
    pub platform: &'a Platform,
}

impl Chooser<'_> {
    /// The best wheel for one requirement, whatever it depends on.
    pub fn pick(&self, requirement: &Requirement) -> Result<Wheel> {
        let (mut wheels, failure) = self.client.wheels_of(requirement.name.as_ref());
        for wheel in &mut wheels {
            // A folder does not say, as an index does, which Pythons a wheel is for.
            let stated = wheel.local_file().and_then(|file| {
                field(&Opened::open(wheel, &file).ok()?.text("METADATA"), "Requires-Python").pop()
            });
            wheel.requires_python = wheel.requires_python.take().or(stated);
        }
        let none = || {
            ChangeError::NoWheel {
                requirement: for_pip(requirement),
                python: self.platform.python.series().to_string(),
            }
            .into()
        };
        self.platform
            .best(&wheels, requirement)
            .cloned()
            .ok_or_else(|| failure.unwrap_or_else(none))
    }

    pub fn choose(
        &self,
        order: &PackageOrder,
        installed: &[Package],
        network: &Network,
        pythons: &[PathBuf],
        progress: &Progress,
    ) -> Result<Vec<Wheel>> {
        let named: Vec<_> = parsed(&order.requirements).collect();
        // Our own errors say more than uv's, and this shows which places answer.
        let wheels =
            named.iter().map(|requirement| self.pick(requirement)).collect::<Result<Vec<_>>>()?;
        if order.alone {
            return Ok(wheels);
        }
        let Some((uv_wheel, interpreter)) = self.uv_wheel()?.zip(pythons.first()) else {
            return self.follow(order, installed);
        };
        let (bench, places) = (self.engine.cache().workbench()?, &self.client.answering());
        let uv =
            Uv { bench: bench.path(), network, places, interpreter, python: &self.platform.python };
        let pins = match uv.resolve(
            &uv.unpack(&uv_wheel)?,
            &order.requirements,
            installed,
            &progress.control,
        ) {
            Err(error) if matches!(error.get(), Some(RunError::CannotStart { .. })) => {
                tracing::debug!(%error, "going on without uv");
                return self.follow(order, installed);
            }
            pins => pins?,
        };
        let changing: Vec<_> = parsed(&pins).filter(|pin| !is_installed(pin, installed)).collect();
        parallel::map(&changing, 8, |pin| self.pick(pin)).into_iter().collect()
    }

    /// `None` where these places don't have the very file that the catalogue names.
    pub fn uv_wheel(&self) -> Result<Option<PathBuf>> {
        let pinned = self.engine.catalog.tools.uv.on(Os::HOST);
        let offered =
            self.client.wheels_of("uv").0.into_iter().find(|wheel| wheel.file == pinned.file);
        let wheel = offered.map(|wheel| Wheel { sha256: Some(pinned.sha256.clone()), ..wheel });
        wheel.map(|wheel| self.client.fetch(&wheel, &self.engine.cache())).transpose()
    }

    /// Without uv: the best wheel for each requirement that is not met, and then for those of that
    /// wheel. It never goes back on a choice, so it suits a folder of wheels that go together.
    pub fn follow(&self, order: &PackageOrder, installed: &[Package]) -> Result<Vec<Wheel>> {
        self.follow_within(order, installed, &[])
    }

    /// `bounds` narrow the choice of a package that must change, and ask for none themselves.
    pub fn follow_within(
        &self,
        order: &PackageOrder,
        installed: &[Package],
        bounds: &[String],
    ) -> Result<Vec<Wheel>> {
        let here = self.markers()?;
        let (mut open, mut chosen) =
            (parsed(&order.requirements).collect::<VecDeque<_>>(), Vec::<Wheel>::new());
        let mut seen: Vec<_> = parsed(bounds).collect();
        while let Some(requirement) = open.pop_front() {
            match chosen.iter().find(|wheel| wheel.project == requirement.name.as_ref()) {
                Some(wheel) if !allows(&requirement, &wheel.version.to_string()) => {
                    let detail = format!("{} ≠ {}", wheel.file, for_pip(&requirement));
                    return Err(ChangeError::NoFittingPackages {
                        requirements: order.requirements.clone(),
                        detail,
                    }
                    .into());
                }
                Some(_) => {}
                None if !order.alone && is_installed(&requirement, installed) => {
                    if !seen.contains(&requirement) {
                        open.extend(behind_extras(&requirement, installed, &here));
                    }
                }
                None => {
                    let mut wheel =
                        self.pick(&with_all_bounds(&requirement, seen.iter().chain(&open)))?;
                    if !order.alone {
                        let own =
                            self.client.metadata(&mut wheel, &self.engine.cache())?.requires();
                        open.extend(
                            parsed(&own)
                                .filter(|inner| inner.evaluate_markers(&here, &requirement.extras)),
                        );
                    }
                    chosen.push(wheel);
                }
            }
            seen.push(requirement);
        }
        Ok(chosen)
    }

    pub fn markers(&self) -> Result<MarkerEnvironment> {
        markers(self.platform.os, Some(&self.platform.python))
            .ok_or_else(|| Error::internal("markers"))
    }

    pub fn footprints(&self, wheels: &[Wheel]) -> Vec<Footprint> {
        parallel::map(wheels, 8, |wheel| self.client.footprint(wheel, &self.engine.cache()))
    }
}

/// With the bounds that other requirements put on the same package.
fn with_all_bounds<'a>(
    requirement: &'a Requirement,
    others: impl Iterator<Item = &'a Requirement>,
) -> Requirement {
    let same = others.filter(|other| other.name == requirement.name).chain([requirement]);
    let bounds = same.flat_map(specifiers).cloned().collect();
    Requirement {
        version_or_url: Some(pep508_rs::VersionOrUrl::VersionSpecifier(bounds)),
        ..requirement.clone()
    }
}

pub(super) fn is_installed(requirement: &Requirement, installed: &[Package]) -> bool {
    installed.iter().any(|package| {
        package.name == requirement.name.as_ref() && allows(requirement, &package.version)
    })
}

/// What an installed package asks for only with the extras that a requirement names.
fn behind_extras(
    requirement: &Requirement,
    installed: &[Package],
    here: &MarkerEnvironment,
) -> Vec<Requirement> {
    let package = installed.iter().find(|package| {
        !requirement.extras.is_empty() && package.name == requirement.name.as_ref()
    });
    let own = package.map(Package::requires).unwrap_or_default();
    parsed(&own)
        .filter(|inner| {
            inner.evaluate_markers(here, &requirement.extras) && !inner.evaluate_markers(here, &[])
        })
        .collect()
}
