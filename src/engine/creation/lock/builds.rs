//! The wheels of a framework's build and of its companions, where the Python index lacks them.

use pep508_rs::Requirement;

use super::Locker;
use crate::base::error::{Error, Result};
use crate::catalog::Rules;
use crate::journal::error::ChangeError;
use crate::packages::tagged_index::TaggedIndex;
use crate::project::spec::Chosen;
use crate::python::requirement::{allows, is_within, parse};
use crate::python::wheel::Wheel;

/// Each costs a few requests.
const METADATA_LIMIT: usize = 6;

impl<'a> Locker<'a> {
    /// The framework that has an index of builds, unless the Python index's own wheel is that build.
    fn with_builds(&self) -> Option<(&'a Rules, Chosen)> {
        let chosen = self.spec.frameworks.iter().find(|chosen| !chosen.is_plain)?;
        Some((self.chooser.engine.catalog.framework(&chosen.module)?, chosen.clone()))
    }

    pub(super) fn take_builds(&mut self) -> Result<()> {
        // A mirror or a bundle may have the tagged wheel, and not the plain one.
        let lacks_plain = |chosen: &Chosen| {
            let pin = parse(&format!("{}=={}", chosen.package, chosen.version));
            let picked =
                pin.filter(|pin| !self.is_installed(pin)).map(|pin| self.chooser.pick(&pin));
            picked.is_some_and(|picked| !picked.is_ok_and(|wheel| wheel.label().is_none()))
        };
        let tagged = self
            .spec
            .frameworks
            .iter()
            .position(|chosen| chosen.is_plain && chosen.tag.is_some() && lacks_plain(chosen));
        tagged.inspect(|index| self.spec.frameworks[*index].is_plain = false);
        let Some((rules, chosen)) = self.with_builds() else { return Ok(()) };
        let exact = parse(&format!("{}=={}", chosen.package, chosen.version))
            .ok_or_else(|| Error::internal("a pin"))?;
        if self.is_installed(&exact) {
            return Ok(());
        }
        let (framework, python) = (chosen.title(), self.spec.python.to_string());
        let absent = match self.index_of(rules) {
            Some(index) => ChangeError::NoBuild { framework, python, server: index.server() },
            None => ChangeError::PackagesOffline { requirements: vec![framework] },
        };
        self.fix(self.build_of(rules, &chosen, &exact, &[])?.ok_or(absent)?)?;
        let named: Vec<_> = self.spec.wants.iter().map(|want| want.requirement.clone()).collect();
        self.take_companions(named.iter()).map(drop)
    }

    /// True if one of them has a build of its own, which uv must be told of.
    pub(super) fn take_companions<'r>(
        &mut self,
        wanted: impl Iterator<Item = &'r Requirement>,
    ) -> Result<bool> {
        let (Some((rules, chosen)), known) = (self.with_builds(), self.fixed.len()) else {
            return Ok(false);
        };
        for wanted in wanted {
            let name = wanted.name.as_ref();
            let rule = rules
                .companion(name)
                .filter(|rule| rule.with_cuda.is_some() && rule.library_for_each_cuda.is_none());
            let is_settled = self.fixed.iter().any(|(wheel, _)| wheel.project == name)
                || self.fixed.iter().all(|(wheel, _)| wheel.project != chosen.package)
                    && self.is_installed(wanted);
            let Some(rule) = rule.filter(|_| !is_settled) else { continue };
            let ranges: Vec<_> = rule.ranges_for(&chosen.version).collect();
            self.build_of(rules, &chosen, wanted, &ranges)?
                .map_or(Ok(()), |wheel| self.fix(wheel))?;
        }
        Ok(self.fixed.len() > known)
    }

    fn index_of(&self, rules: &Rules) -> Option<TaggedIndex> {
        let engine = self.chooser.engine;
        TaggedIndex::new(
            engine.catalog.index_of(rules).filter(|_| !engine.sources.offline)?,
            self.network,
        )
    }

    /// The newest in one of `ranges` that goes with the chosen release. The person's folders come first.
    fn build_of(
        &self,
        rules: &Rules,
        chosen: &Chosen,
        wanted: &Requirement,
        ranges: &[&str],
    ) -> Result<Option<Wheel>> {
        let (client, name, tag) =
            (self.chooser.client, wanted.name.as_ref(), chosen.tag.as_deref().unwrap_or_default());
        let best = |wheels: Vec<Wheel>| -> Result<Option<Wheel>> {
            let is_meant = |wheel: &&Wheel| {
                wheel.label().is_none_or(|label| label == tag)
                    && (ranges.is_empty()
                        || ranges.iter().any(|range| is_within(range, &wheel.version.to_string())))
            };
            for wheel in self
                .chooser
                .platform
                .ranked(&wheels, wanted)
                .into_iter()
                .filter(is_meant)
                .take(METADATA_LIMIT)
            {
                let mut wheel = wheel.clone();
                let requires =
                    client.metadata(&mut wheel, &self.chooser.engine.cache())?.requires();
                let mut pins = requires
                    .iter()
                    .filter_map(|line| parse(line))
                    .filter(|pin| pin.name.as_ref() == chosen.package);
                if pins.all(|pin| allows(&pin, &chosen.full_version())) {
                    return Ok(Some(wheel));
                }
            }
            Ok(None)
        };
        let mut at_hand = client.wheels_at_hand(name);
        at_hand.retain(|wheel| wheel.label().is_some());
        let (near, index) = (best(at_hand)?, self.index_of(rules));
        let Some(index) = index.filter(|_| near.is_none()) else { return Ok(near) };
        let mirrors = self
            .chooser
            .engine
            .catalog
            .index_of(rules)
            .into_iter()
            .flat_map(|source| source.mirrors.keys().cloned());
        best(index.wheels_of(client, tag, name).map_err(|error| {
            match error.is_unreachable() || error.is_trickle() {
                true => ChangeError::IndexUnreachable {
                    server: index.server(),
                    mirrors: mirrors.collect(),
                }
                .into(),
                false => error,
            }
        })?)
    }
}
