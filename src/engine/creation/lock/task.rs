//! What uv is asked, as things stand.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;

use super::{ANY_TIME, Frameworks, Locker};
use crate::packages::uv::{StubWheel, Task};
use crate::project::declared::Want;
use crate::project::spec::Spec;
use crate::python::requirement::for_pip;
use crate::python::wheel::Wheel;

impl Locker<'_> {
    pub(super) fn task(&self) -> Task {
        let of_wheel = |(wheel, requires): &(Wheel, Vec<String>)| {
            StubWheel::new(&wheel.project, &wheel.version, requires.clone())
        };
        let of_archives = self.archives.iter().flat_map(|(name, all)| {
            all.iter().map(|one| StubWheel::new(name, &one.version, Vec::new()))
        });
        let present =
            self.installed.iter().map(|package| format!("{}=={}", package.name, package.version));
        Task {
            requirements: self.requirements(),
            constraints: self.spec.constraints.iter().map(ToString::to_string).collect(),
            left_out: self.left_out(),
            stubs: self
                .fixed
                .iter()
                .map(of_wheel)
                .chain(of_archives)
                .chain(self.installed.iter().map(StubWheel::of))
                .collect(),
            preferred: self.spec.locked.iter().cloned().chain(present).collect(),
            day: self.spec.day,
            later: self.days(),
        }
    }

    /// Of the packages whose day is not the recipe's.
    fn days(&self) -> Vec<(String, Option<Date>)> {
        let (Spec { own_day, day, wants, .. }, catalog) =
            (&*self.spec, &self.chooser.engine.catalog);
        let goes_with_a_framework =
            |name: &str| catalog.frameworks.iter().any(|rules| rules.companion(name).is_some());
        let own: Vec<_> = wants
            .iter()
            .map(Want::name)
            .filter(|name| own_day != day && !goes_with_a_framework(name))
            .collect();
        let mut years: BTreeMap<_, _> = own.iter().map(|name| (*name, 0)).collect();
        years.extend(self.later.iter().map(|(name, years)| (name.as_str(), *years)));
        let with_day = |(name, years): (&str, i16)| {
            let start = if own.contains(&name) { own_day } else { day };
            (
                name.to_owned(),
                start.filter(|_| years < ANY_TIME).map(|start| start.saturating_add(years.years())),
            )
        };
        years.into_iter().map(with_day).collect()
    }

    pub(super) fn requirements(&self) -> Vec<String> {
        let is_fixed = |name: &str| self.fixed.iter().any(|(wheel, _)| wheel.project == name);
        let moves = self.frameworks == Frameworks::Move;
        let of_frameworks =
            self.spec.frameworks.iter().filter(|chosen| !is_fixed(&chosen.package)).map(|chosen| {
                let extra =
                    chosen.extra.as_ref().map(|extra| format!("[{extra}]")).unwrap_or_default();
                let range = chosen
                    .range
                    .clone()
                    .filter(|_| moves)
                    .unwrap_or_else(|| format!("=={}", chosen.version));
                format!("{}{extra}{range}", chosen.package)
            });
        let wants =
            self.spec.wants.iter().filter(|want| want.is_of_an_index() && !is_fixed(want.name()));
        let pins =
            self.fixed.iter().map(|(wheel, _)| format!("{}=={}", wheel.project, wheel.version));
        of_frameworks
            .chain(wants.map(|want| &want.requirement).chain(&self.of_sources).map(for_pip))
            .chain(pins)
            .collect()
    }

    /// Packages that are built from an address or a folder, and those that share a framework's folder.
    pub(super) fn left_out(&self) -> Vec<String> {
        let catalog = &self.chooser.engine.catalog;
        let rivals =
            self.spec.frameworks.iter().filter(|chosen| chosen.cuda.is_some()).flat_map(|chosen| {
                let listed =
                    catalog.framework(&chosen.module).into_iter().flat_map(|rules| &rules.packages);
                listed.map(|listed| listed.name.clone()).filter(|name| *name != chosen.package)
            });
        self.sources
            .iter()
            .filter(|one| one.version.is_none())
            .map(|one| one.name.clone())
            .chain(rivals)
            .collect()
    }
}
