//! Picks the archives that supply a list of components.

use std::cmp::Reverse;

use super::Planner;
use crate::base::os::Os;
use crate::base::version::Version;
use crate::catalog::archive::{Archive, Layout};
use crate::catalog::component::Component;
use crate::catalog::{SourceKind, Zlib};
use crate::finding::Finding;
use crate::matching::combination::Take;

impl Planner<'_> {
    pub(super) fn offered(&self, component: Component) -> impl Iterator<Item = &Archive> {
        // Windows links against import libraries, which wheels leave out.
        let links = self.need.os == Os::Windows && self.need.extras.contains(&Component::Nvcc);
        self.catalog.archives.iter().filter(move |archive| {
            archive.os == self.need.os
                && archive.provides.contains(&component)
                && self.supply.offers(archive)
                && !(links && archive.layout == Layout::Wheel)
        })
    }

    /// What is at hand first. Then the person's mirror, and then the maker's own address, which
    /// needs no other program.
    fn cost(&self, archive: &Archive) -> (bool, u8, u64) {
        let distance = match self.catalog.source(archive).map(|source| &source.kind) {
            _ if self.supply.near_sources.contains(&archive.source) => 0,
            Some(SourceKind::Address { .. }) => 1,
            Some(SourceKind::CondaChannel) => 2,
            _ => 3,
        };
        (!self.supply.has_at_hand(archive), distance, archive.size_limit())
    }

    pub(super) fn add_take(&self, takes: &mut Vec<Take>, archive: &Archive, component: Component) {
        match takes.iter_mut().find(|take| take.archive.sha256 == archive.sha256) {
            Some(take) => take.components.push(component),
            None => takes.push(Take {
                archive: archive.clone(),
                components: vec![component],
                at_hand: self.supply.has_at_hand(archive),
                begun_bytes: self.supply.begun.get(&archive.sha256).copied().unwrap_or(0),
                omissions: self.need.omissions(),
                may_trim: self.supply.may_trim(archive, self.need),
            }),
        }
    }

    /// The cheapest archives of one release for `wanted`, and the components that none supplies.
    pub(super) fn cover(
        &self,
        release: &Version,
        wanted: &[Component],
    ) -> (Vec<Take>, Vec<Component>) {
        let of_release =
            |archive: &&Archive| archive.cuda.as_ref().is_some_and(|c| c.series() == *release);
        let starting_with = |toolkit: Option<&Archive>| {
            let (mut takes, mut missing) = (Vec::new(), Vec::new());
            for &component in wanted {
                let single =
                    self.offered(component).filter(of_release).filter(|a| !is_whole_toolkit(a));
                let from_toolkit = toolkit.filter(|toolkit| toolkit.provides.contains(&component));
                match from_toolkit.or_else(|| single.min_by_key(|archive| self.cost(archive))) {
                    Some(archive) => self.add_take(&mut takes, archive, component),
                    None => missing.push(component),
                }
            }
            (takes, missing)
        };
        let toolkits =
            self.offered(Component::Cudart).filter(of_release).filter(|a| is_whole_toolkit(a));
        let ways = [None].into_iter().chain(toolkits.map(Some)).map(starting_with);
        ways.min_by_key(|(takes, missing)| (missing.len(), size_limit(takes))).unwrap_or_default()
    }

    /// Adds an optional component if that costs no whole toolkit. Says whether it could.
    pub(super) fn add_extra(
        &self,
        takes: &mut Vec<Take>,
        release: &Version,
        component: Component,
    ) -> bool {
        let taken =
            takes.iter().map(|take| &take.archive).find(|a| a.provides.contains(&component));
        // The compiler tools stand alone, and a later ptxas of the family knows more GPUs.
        let rules = &self.catalog.cuda;
        let serves = |archive: &&Archive| {
            archive.cuda.as_ref().map(Version::series).is_some_and(|cuda| {
                cuda == *release
                    || component.is_compiler_tool()
                        && self.need.framework.is_some()
                        && rules.runs_on_older_drivers(release)
                        && cuda.major() == release.major()
                        && cuda > *release
                        && self.target.driver(rules, &cuda) == Ok(None)
            })
        };
        let candidates = self.offered(component).filter(serves).filter(|a| !is_whole_toolkit(a));
        let best = candidates.min_by_key(|archive| {
            let cuda = archive.cuda.as_ref().map(Version::series);
            let (fetched, distance, size) = self.cost(archive);
            (fetched, cuda.as_ref() != Some(release), Reverse(cuda), distance, size)
        });
        let Some(archive) = taken.or(best).cloned() else { return false };
        self.add_take(takes, &archive, component);
        true
    }

    /// With the very CUDA that the framework was built with, the cuDNN that it was tested with;
    /// with a later CUDA, the newest cuDNN, which knows that CUDA's GPUs too.
    pub(super) fn best_cudnn(&self, release: &Version) -> Option<(&Archive, Option<Finding>)> {
        let has_zlib = self.best_zlib().is_some() || self.own_zlib().is_some();
        let lacks = |archive: &Archive, level| {
            !has_zlib && self.catalog.cuda.zlib(self.need.os, &archive.version) == level
        };
        let suits = |archive: &&Archive| {
            self.need.accepts_cudnn(&archive.version)
                && archive.cuda.as_ref().is_some_and(|cuda| release.belongs_to(cuda))
                && !lacks(archive, Zlib::Required)
        };
        let fitting = self.offered(Component::Cudnn).filter(suits).filter_map(|archive| {
            let (rules, built_with) = (&self.catalog.cuda, archive.built_with.as_ref());
            Some((archive, self.target.cudnn(rules, &archive.version, built_with).ok()?))
        });
        let as_tested = self.need.framework.is_some() && *release == self.need.cuda;
        fitting.min_by_key(|(archive, caution)| {
            let (fetched, distance, size) = self.cost(archive);
            let closeness = as_tested.then(|| archive.version.series());
            (
                (caution.is_some(), lacks(archive, Zlib::Advised)),
                (fetched, distance > 0),
                closeness,
                Reverse(archive.version.clone()),
                distance,
                size,
            )
        })
    }

    pub(super) fn best_zlib(&self) -> Option<&Archive> {
        self.offered(Component::Zlib).min_by_key(|archive| self.cost(archive))
    }
}

/// The most that has to be downloaded.
pub(super) fn size_limit(takes: &[Take]) -> u64 {
    let downloads = takes.iter().filter(|take| !take.at_hand);
    downloads.map(|take| take.archive.size_limit()).fold(0, u64::saturating_add)
}

fn is_whole_toolkit(archive: &Archive) -> bool {
    archive.provides.contains(&Component::Cudart) && archive.provides.contains(&Component::Cublas)
}
