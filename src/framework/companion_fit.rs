//! Whether a companion goes with a build of its framework.

use super::builds::Built;
use super::companion::{Companion, Lack};
use super::installed::Framework;
use crate::base::error::shown;
use crate::base::version::Version;
use crate::catalog::{CompanionRule, Rules};
use crate::diagnose::finding::{CompanionFinding, Finding, Note};
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::python::requirement::{allows_release, allows_series, is_within, parsed, range_of};

use super::variant::python_line;

#[derive(Debug, PartialEq)]
enum Misfit {
    /// With the framework's releases that it is for.
    Release(String),
    /// With the versions of it that the framework asks for.
    NotAsPinned(String),
    Cuda(Vec<Version>),
    Cpu,
}

/// What a build's metadata asks of the package that a companion must follow.
pub fn followed_pin(rule: &CompanionRule, built: &Built) -> Option<String> {
    let name = rule.follows.as_ref()?;
    range_of(&parsed(&built.requires).find(|line| line.name.as_ref() == name)?)
}

impl Companion {
    /// Of a wheel. pip must agree too, so an exact pin counts to its last number.
    pub fn suits(&self, rules: &Rules, built: &Built) -> bool {
        self.misfit(rules, built).is_none()
            && self.pin.as_ref().is_none_or(|pin| allows_release(pin, &built.version))
    }

    /// Of an installed one, beside the `present` build.
    pub fn works_with(&self, rules: &Rules, present: &Built) -> bool {
        self.misfit(rules, present).is_none() && self.missing_symbol.is_none()
    }

    /// Of an installed one, once the `present` build has made way for another.
    pub fn survives(&self, rules: &Rules, present: &Built, built: &Built) -> bool {
        let takes_any = !self.is_bound || self.pin.as_ref().is_some_and(|pin| !pin.contains("=="));
        let is_stated = self.pin.is_some() || !self.built_for.is_empty();
        let keeps_its_symbols = match present.version.series() == built.version.series() {
            true => {
                self.missing_symbol.is_none()
                    || present.cuda.is_none()
                        && self.cuda.as_ref().is_some_and(|cuda| !cuda.is_empty())
            }
            false => takes_any || is_stated,
        };
        // conda's compilers lay out C++ in another way than the wheels' do.
        self.suits(rules, built) && keeps_its_symbols && !(self.from_conda && self.is_bound)
    }

    pub fn is_of_another_release(&self, rules: &Rules, built: &Built) -> bool {
        self.of_release(rules.companion(&self.package), built).is_some()
    }

    fn misfit(&self, rules: &Rules, built: &Built) -> Option<Misfit> {
        let rule = rules.companion(&self.package);
        self.of_release(rule, built).or_else(|| self.of_cuda(rule, built))
    }

    /// Its own files come first, and the catalogue speaks only where they are silent.
    fn of_release(&self, rule: Option<&CompanionRule>, built: &Built) -> Option<Misfit> {
        if let Some(rule) = rule.filter(|rule| rule.follows.is_some()) {
            // Only a GPU build uses it.
            built.cuda.as_ref()?;
            if let Some((pin, own)) = followed_pin(rule, built).zip(Version::leading(&self.version))
            {
                return (!allows_series(&pin, &own)).then_some(Misfit::NotAsPinned(pin));
            }
        }
        let listed = rule.filter(|_| !self.from_conda && !built.is_prerelease);
        let pin: Vec<_> = self.pin.iter().cloned().collect();
        let is_silent = pin.is_empty() && self.built_for.is_empty();
        let by_catalogue =
            listed.filter(|_| is_silent).map(|rule| rule.frameworks_for(&self.version));
        let refusing = [pin, self.built_for.clone(), by_catalogue.unwrap_or_default()]
            .into_iter()
            .find(|ranges| {
                !ranges.is_empty()
                    && !ranges.iter().any(|range| allows_series(range, &built.version))
            })?;
        Some(Misfit::Release(refusing.join(" / ").replace("==", "").replace(".*", "")))
    }

    fn of_cuda(&self, rule: Option<&CompanionRule>, built: &Built) -> Option<Misfit> {
        let holds =
            |range: Option<&String>| range.is_some_and(|range| is_within(range, &self.version));
        let own = self.cuda.as_ref()?;
        let Some(cuda) = &built.cuda else {
            let does_without = rule.is_some_and(|rule| rule.library_for_each_cuda.is_some());
            return (!own.is_empty() && !does_without).then(|| Misfit::Cuda(own.clone()));
        };
        if own.is_empty() {
            let has_a_twin =
                rule.map_or(!self.built_for.is_empty(), |rule| holds(rule.with_cuda.as_ref()));
            return has_a_twin.then_some(Misfit::Cpu);
        }
        let is_strict = holds(rule.and_then(|rule| rule.same_minor.as_ref()));
        let agrees = |one: &Version| {
            if is_strict {
                cuda.belongs_to(one) || cuda.is_family() && one.belongs_to(cuda)
            } else {
                one.major() == cuda.major()
            }
        };
        (!own.iter().any(agrees)).then(|| Misfit::Cuda(own.clone()))
    }

    fn finding(&self, rules: &Rules, found: &Framework) -> Option<CompanionFinding> {
        let (package, version, built) = (self.package.clone(), self.version.clone(), found.built());
        let framework = built.title(&found.package);
        Some(match (self.misfit(rules, &built), self.missing_symbol.clone(), self.lacks.clone()) {
            (Some(Misfit::Release(range)), ..) => {
                let wanted = format!("{} {range}", found.package);
                CompanionFinding::CompanionForOtherRelease { package, version, framework, wanted }
            }
            (Some(Misfit::NotAsPinned(pin)), ..) => CompanionFinding::CompanionNotAsPinned {
                package,
                version,
                framework,
                wanted: pin.replace("==", ""),
            },
            (Some(Misfit::Cuda(built)), ..) => {
                CompanionFinding::CompanionForOtherCuda { package, version, framework, built }
            }
            (Some(Misfit::Cpu), ..) => {
                CompanionFinding::CompanionForCpu { package, version, framework }
            }
            (None, Some(symbol), _) => {
                CompanionFinding::CompanionSymbolMissing { package, version, framework, symbol }
            }
            (None, None, lack) => match lack? {
                Lack::Ffmpeg { libraries } => {
                    CompanionFinding::CompanionWithoutFfmpeg { package, wanted: libraries }
                }
                Lack::Headers { folders } => CompanionFinding::CompanionWithoutHeaders {
                    package,
                    paths: folders.iter().map(|folder| shown(folder)).collect(),
                },
            },
        })
    }
}

pub fn findings(
    rules: &Rules,
    machine: &Machine,
    environment: &Environment,
    found: &Framework,
) -> Vec<Finding> {
    let (company, package) = (&found.company, found.package.clone());
    let paths: Vec<_> = company.other_copies.iter().map(|copy| shown(copy)).collect();
    let is_beside = |copy: &std::path::PathBuf| copy.parent() == Some(&found.site_packages);
    let copies = if company.other_copies.iter().any(is_beside) {
        Some(CompanionFinding::TwoCopies { package: package.clone(), paths })
    } else {
        company.is_in_user_site.then(|| CompanionFinding::CopyInUserSite {
            command: python_line(
                machine.os,
                Some(environment),
                ["-m", "pip", "uninstall", &package],
            ),
            package: package.clone(),
            path: shown(&found.site_packages),
            paths,
        })
    };
    let mkl = company.late_mkl.clone().map(|version| CompanionFinding::MklTooNew {
        package: "mkl".into(),
        version,
        framework: found.title(),
    });
    // Without its `version.py`, nothing tells which build it is.
    let judged = company.companions.iter().filter(|_| found.gpu_build.is_some());
    let misfits = judged.filter_map(|companion| companion.finding(rules, found));
    // Where the framework has no code for the card either, its next build brings other companions.
    let own = found.build.as_ref().map(|build| build.kernels.as_ref());
    let card = machine.driver.capability();
    let card = card.filter(|card| own.is_some_and(|own| own.is_none_or(|own| own.run_on(card))));
    let without_kernels = company.companions.iter().filter_map(|companion| {
        let card = card?;
        let built = companion.kernels.clone().filter(|own| !own.run_on(card))?;
        companion.finding(rules, found).is_none().then_some(
            CompanionFinding::CompanionWithoutKernels {
                package: companion.package.clone(),
                version: companion.version.clone(),
                capability: card.clone(),
                built,
            },
        )
    });
    let all = copies.into_iter().chain(mkl).chain(misfits).chain(without_kernels);
    all.map(Finding::from).collect()
}

pub fn notes(machine: &Machine, found: &Framework) -> Vec<Finding> {
    let (company, package) = (&found.company, || found.package.clone());
    let paths: Vec<_> = company.leftovers.iter().map(|path| shown(path)).collect();
    let notes = [
        machine
            .replaced_build(found)
            .map(|mended| Note::BuildReplaced { package: package(), build: mended.title() }),
        (!paths.is_empty()).then(|| Note::PipLeftovers { package: package(), paths }),
        company
            .stale_record
            .as_ref()
            .map(|path| Note::CondaRecordStale { package: package(), path: shown(path) }),
    ];
    notes.into_iter().flatten().map(Finding::from).collect()
}
