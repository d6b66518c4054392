//! The other way round: which releases of each framework a driver and a GPU can run.

use serde::Serialize;

use super::variant::Variant;
use crate::base::os::Os;
use crate::base::version::Version;
use crate::catalog::{Catalog, Release, Rules, recorded_kernels};
use crate::finding::Finding;
use crate::gpu::driver::Driver;

/// Neighbouring releases of one package that fare alike.
#[derive(Clone, Debug, Serialize)]
pub struct ReleaseRange {
    pub framework: String,
    pub package: String,
    /// `None` where the version does not matter.
    pub first: Option<Version>,
    pub last: Option<Version>,
    /// The release of CUDA that it would get, or the one that it cannot have.
    pub cuda: Version,
    pub possible: bool,
    /// Why it is not possible, or what to expect.
    pub reason: Option<Finding>,
}

/// What `plan` takes for a release.
pub fn requirement(rules: &Rules, release: &Release) -> String {
    let version = release.last().map(|version| format!("=={version}")).unwrap_or_default();
    format!("{}{version}", rules.package_of(release))
}

/// One for each release that has a GPU build for a system, oldest first.
pub fn releases(rules: &Rules, os: Os) -> Vec<&Release> {
    let runs = |release: &&Release| rules.runs_on(os, release.last().unwrap_or(&Version::none()));
    let mut releases: Vec<_> = rules
        .releases
        .iter()
        .filter(|release| runs(release) && release.exists_on(os))
        .filter(|release| rules.brings_own || release.tag.is_none())
        .collect();
    releases.dedup_by(|one, two| (&one.series, &one.package) == (&two.series, &two.package));
    releases
}

pub fn spans(catalog: &Catalog, os: Os, driver: &Driver) -> Vec<ReleaseRange> {
    let mut spans: Vec<ReleaseRange> = Vec::new();
    for rules in &catalog.frameworks {
        let all = releases(rules, os).into_iter().flat_map(|release| by_series(rules, os, release));
        for span in all.filter_map(|release| span(catalog, os, driver, rules, &release)) {
            match spans.last_mut() {
                Some(last) if last.fares_like(&span) => last.last = span.last,
                _ => spans.push(span),
            }
        }
    }
    spans
}

/// The releases of one row may differ in the GPUs that they have code for.
fn by_series(rules: &Rules, os: Os, release: &Release) -> Vec<Release> {
    let package = rules.package_of(release);
    let recorded = recorded_kernels(package, os).map(|(version, _)| version);
    let is_inside = |series: &Version| release.series.as_ref().is_some_and(|first| first < series);
    let mut starts: Vec<_> = recorded
        .filter(|one| release.covers(package, one))
        .map(Version::series)
        .filter(is_inside)
        .collect();
    starts.dedup();
    let mut parts = vec![release.clone()];
    for series in starts {
        parts.last_mut().into_iter().for_each(|before| before.until = None);
        parts.push(Release { series: Some(series), ..release.clone() });
    }
    parts
}

fn span(
    catalog: &Catalog,
    os: Os,
    driver: &Driver,
    rules: &Rules,
    release: &Release,
) -> Option<ReleaseRange> {
    let package = rules.package_of(release);
    let version = &release.series.clone().unwrap_or_default();
    let listed =
        Variant { catalog, os, rules, package, version, release: Some(release), build: None };
    let best = rules.brings_own.then(|| listed.best(driver, None));
    let variant = best.filter(|best| best.version == version).unwrap_or(listed);
    let (cuda, fit) = variant.outlook(driver)?;
    Some(ReleaseRange {
        framework: rules.title.clone(),
        package: package.to_owned(),
        first: release.series.clone(),
        last: release.last().cloned(),
        cuda,
        possible: fit.is_ok(),
        reason: fit.unwrap_or_else(Some),
    })
}

/// Such as `2.5–2.10`, and empty where the version does not matter.
pub fn versions(first: Option<&Version>, last: Option<&Version>) -> String {
    match first.zip(last) {
        Some((first, last)) if last.is_family() => format!("{}.x", first.major()),
        Some((first, last)) if first != last => format!("{first}–{last}"),
        same => same.map(|(first, _)| first.to_string()).unwrap_or_default(),
    }
}

impl ReleaseRange {
    pub fn title(&self) -> String {
        let versions = versions(self.first.as_ref(), self.last.as_ref());
        format!("{} {versions}", self.package).trim_end().to_owned()
    }

    fn fares_like(&self, other: &Self) -> bool {
        let outcome = |range: &Self| (range.possible, range.reason.as_ref().map(Finding::cause));
        self.package == other.package && self.cuda == other.cuda && outcome(self) == outcome(other)
    }
}
