//! Tries the candidates for a framework's build against what is on offer, companions first.

use pep508_rs::Requirement;

use super::chooser::Chooser;
use crate::base::error::{Error, Result};
use crate::base::version::Version;
use crate::catalog::{CompanionRule, Rules};
use crate::framework::builds::{BuildOrder, Built, Candidate, Unfit, Why};
use crate::framework::companion::Companion;
use crate::framework::companion_fit::followed_pin;
use crate::framework::companions::Contents;
use crate::journal::error::ChangeError;
use crate::packages::remote_metadata::RemoteMetadata;
use crate::packages::tagged_index::TaggedIndex;
use crate::python::package::assigned;
use crate::python::requirement::{is_within, parse};
use crate::python::wheel::Wheel;

/// For one companion in one place. Each costs a few requests.
const METADATA_LIMIT: usize = 8;

pub(super) struct Search<'a> {
    pub rules: &'a Rules,
    pub order: &'a BuildOrder,
    /// For the person's folders, the cache and, with a network, the Python index.
    pub chooser: &'a Chooser<'a>,
    /// Why the Python index is not among those.
    pub index_failure: Option<Error>,
    pub tagged: Option<&'a TaggedIndex>,
    pub mirror_names: Vec<String>,
}

/// One build, with the companions that must change for it.
pub(super) struct Choice {
    pub build: Candidate,
    pub wheels: Vec<Wheel>,
    /// What the framework asks for, and what the new companions do.
    pub own_requires: Vec<String>,
    pub other_requires: Vec<String>,
    pub unfit: Vec<Unfit>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    AtHand,
    Tagged,
    PythonIndex,
}

impl Search<'_> {
    /// The first candidate that leaves no companion behind, or else the one that leaves the fewest.
    pub fn best(&self) -> Result<Choice> {
        let (mut tried, mut failure) = (Vec::<Choice>::new(), None);
        for candidate in &self.order.candidates {
            match self.attempt(candidate) {
                Ok(Some(mut choice)) if choice.unfit.is_empty() => {
                    if !tried.is_empty() {
                        choice.build.why = Why::ForCompanions;
                    }
                    return Ok(choice);
                }
                Ok(choice) => tried.extend(choice),
                Err(error) if error.is_cancelled() => return Err(error),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let harm = |choice: &Choice| {
            (choice.unfit.iter().filter(|unfit| unfit.works_now).count(), choice.unfit.len())
        };
        let choice = tried
            .into_iter()
            .min_by_key(harm)
            .ok_or_else(|| failure.unwrap_or_else(|| self.no_build()))?;
        let stays =
            choice.unfit.iter().filter(|unfit| !self.order.without.contains(&unfit.package));
        let is_idle = choice.wheels.is_empty()
            && self.order.lacks.is_empty()
            && stays.clone().count() == choice.unfit.len();
        let in_the_way: Vec<_> = stays.filter(|unfit| unfit.works_now || is_idle).collect();
        if in_the_way.is_empty() {
            return Ok(choice);
        }
        let framework = choice.build.title(&self.order.package);
        let packages = in_the_way.iter().map(|unfit| unfit.package.clone()).collect();
        Err(Error::from(
            match in_the_way.iter().flat_map(|unfit| unfit.refused.clone()).collect::<Vec<_>>() {
                files if files.is_empty() => {
                    ChangeError::NoFittingCompanion { framework, packages }
                }
                files => ChangeError::UnfitWheels { framework, packages, files },
            },
        ))
    }

    fn no_build(&self) -> Error {
        let wanted = self.order.candidates.first().map(|first| first.title(&self.order.package));
        let (framework, python) =
            (wanted.unwrap_or_default(), self.chooser.platform.python.series().to_string());
        Error::from(match self.tagged {
            Some(index) => ChangeError::NoBuild { framework, python, server: index.server() },
            None => ChangeError::PackagesOffline { requirements: vec![framework] },
        })
    }

    /// `None` if the framework has no such wheel.
    fn attempt(&self, candidate: &Candidate) -> Result<Option<Choice>> {
        let (mut build, mut built, mut wheels) =
            (candidate.clone(), self.order.present.clone(), Vec::new());
        if !candidate.is_present() {
            let Some((wheel, metadata)) = self.framework(candidate)? else { return Ok(None) };
            build.version = Version::leading(&wheel.version.to_string()).unwrap_or(build.version);
            built = Built { requires: metadata.requires(), ..build.built() };
            wheels.push(wheel);
        }
        let (mut other_requires, mut unfit, present) =
            (Vec::new(), Vec::new(), &self.order.present);
        for companion in &self.order.companions {
            let works_now = companion.works_with(self.rules, present);
            if if candidate.is_present() {
                works_now
            } else {
                companion.survives(self.rules, present, &built)
            } {
                continue;
            }
            let mut refused = Vec::new();
            match self.companion(companion, &build, &built, &mut refused)? {
                Some((wheel, metadata)) => {
                    other_requires.extend(metadata.requires());
                    wheels.push(wheel);
                }
                None => {
                    unfit.push(Unfit { package: companion.package.clone(), works_now, refused })
                }
            }
        }
        Ok(Some(Choice { build, wheels, own_requires: built.requires, other_requires, unfit }))
    }

    fn framework(&self, candidate: &Candidate) -> Result<Option<(Wheel, RemoteMetadata)>> {
        let order = |wheels: &[Wheel], place| {
            let is_meant = |wheel: &&Wheel| {
                wheel
                    .label()
                    .map_or(candidate.may_be_plain || place != Place::PythonIndex, |label| {
                        label == candidate.tag
                    })
                    && Version::leading(&wheel.version.to_string())
                        .is_some_and(|version| candidate.is_release(&version))
            };
            self.usable(wheels, &self.order.package)
                .into_iter()
                .filter(is_meant)
                .take(1)
                .cloned()
                .collect()
        };
        // A name without a tag does not say which build it is.
        let accept = |wheel: &Wheel, metadata: &RemoteMetadata| {
            let source = metadata.text(&format!("{}/version.py", self.order.module));
            let cuda =
                assigned(&source, "cuda").and_then(Version::leading).map(|cuda| cuda.series());
            wheel.label().is_some() || cuda == candidate.cuda
        };
        self.find(&self.order.package, candidate, true, order, accept)
    }

    /// `refused` gets the person's own wheels of it that will not do.
    fn companion(
        &self,
        installed: &Companion,
        build: &Candidate,
        built: &Built,
        refused: &mut Vec<String>,
    ) -> Result<Option<(Wheel, RemoteMetadata)>> {
        let (name, rule) = (&installed.package, self.rules.companion(&installed.package));
        let ranges = rule.map(|rule| ranges(rule, built)).unwrap_or_default();
        let release_of = |version: &str| version.split('+').next().map(String::from);
        let order = |wheels: &[Wheel], place| {
            let is_as_before = |wheel: &Wheel| {
                release_of(&wheel.version.to_string()) == release_of(&installed.version)
            };
            let is_listed = |wheel: &Wheel| {
                ranges.is_empty()
                    || ranges.iter().any(|range| is_within(range, &wheel.version.to_string()))
            };
            let keeps_its_release = !installed.is_of_another_release(self.rules, built)
                && installed.missing_symbol.is_none();
            let mut all = self.usable(wheels, name);
            all.retain(|wheel| {
                place == Place::AtHand
                    || is_listed(wheel)
                    || keeps_its_release && is_as_before(wheel)
            });
            all.dedup_by_key(|wheel| wheel.version.clone());
            all.sort_by_key(|wheel| !(keeps_its_release && is_as_before(wheel)));
            all.into_iter().take(METADATA_LIMIT).cloned().collect()
        };
        let accept = |wheel: &Wheel, metadata: &RemoteMetadata| {
            let version = wheel.version.to_string();
            Companion::read(self.rules, self.chooser.platform.os, (name, &version), metadata)
                .suits(self.rules, built)
        };
        let found =
            self.find(name, build, rule.is_some_and(|rule| rule.is_published), order, accept)?;
        if found.is_none() {
            refused.extend(
                self.listed(name, build, Place::AtHand)?.into_iter().map(|wheel| wheel.file),
            );
        }
        Ok(found)
    }

    /// A server's failure counts only if no other place has a wheel.
    fn find(
        &self,
        project: &str,
        build: &Candidate,
        is_published: bool,
        order: impl Fn(&[Wheel], Place) -> Vec<Wheel>,
        accept: impl Fn(&Wheel, &RemoteMetadata) -> bool,
    ) -> Result<Option<(Wheel, RemoteMetadata)>> {
        let is_of_the_python_index = self
            .rules
            .companion(project)
            .is_some_and(|rule| rule.follows.is_some() || rule.library_for_each_cuda.is_some());
        let places: &[_] = match () {
            () if !is_published || self.tagged.is_none() => &[Place::AtHand],
            () if build.may_be_plain || is_of_the_python_index => {
                &[Place::AtHand, Place::PythonIndex, Place::Tagged]
            }
            () if project == self.order.package => &[Place::AtHand, Place::Tagged],
            () => &[Place::AtHand, Place::Tagged, Place::PythonIndex],
        };
        let (cache, mut failure) = (self.chooser.engine.cache(), None);
        for &place in places {
            let wheels = self.listed(project, build, place).unwrap_or_else(|error| {
                failure.get_or_insert(error);
                Vec::new()
            });
            for mut wheel in order(&wheels, place) {
                let metadata = self.chooser.client.metadata(&mut wheel, &cache)?;
                if accept(&wheel, &metadata) {
                    return Ok(Some((wheel, metadata)));
                }
            }
        }
        failure.map_or(Ok(None), Err)
    }

    fn listed(&self, project: &str, build: &Candidate, place: Place) -> Result<Vec<Wheel>> {
        let client = self.chooser.client;
        match (place, self.tagged) {
            (Place::AtHand, _) => Ok(client.wheels_at_hand(project)),
            (Place::Tagged, Some(index)) => {
                index.wheels_of(client, &build.tag, project).map_err(|error| {
                    let is_blocked = (error.is_unreachable() || error.is_trickle())
                        && !self.mirror_names.is_empty();
                    let offer = || {
                        ChangeError::IndexUnreachable {
                            server: index.server(),
                            mirrors: self.mirror_names.clone(),
                        }
                        .into()
                    };
                    if is_blocked { offer() } else { error }
                })
            }
            _ => match client.wheels_of(project) {
                (wheels, failure) if wheels.is_empty() => {
                    failure.or(self.index_failure.clone()).map_or(Ok(wheels), Err)
                }
                (wheels, _) => Ok(wheels),
            },
        }
    }

    /// For this Python and system, the newest first.
    fn usable<'w>(&self, wheels: &'w [Wheel], project: &str) -> Vec<&'w Wheel> {
        parse(project)
            .map(|any: Requirement| self.chooser.platform.ranked(wheels, &any))
            .unwrap_or_default()
    }
}

/// Where to look among a companion's many releases. Empty where nothing is known.
fn ranges(rule: &CompanionRule, built: &Built) -> Vec<String> {
    match followed_pin(rule, built) {
        Some(pin) if rule.follows.as_ref() == Some(&rule.package) => vec![pin],
        Some(pin) => Version::leading(pin.trim_start_matches(['=', '~', '>']))
            .map(|version| format!("=={}.*", version.series()))
            .into_iter()
            .collect(),
        None => rule.ranges_for(&built.version).map(String::from).collect(),
    }
}
