//! What one release of a framework needs, by the catalogue alone, as in `onnxruntime-gpu==1.18.1`.

use super::need::Need;
use super::variant::Variant;
use crate::base::error::Result;
use crate::base::os::Os;
use crate::base::requirement::{parse, specifiers};
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::catalog::{Catalog, Release};
use crate::finding::Finding;
use crate::gpu::driver::Driver;

impl Need {
    /// For a machine of which only the system is known.
    pub fn of_requirement(catalog: &Catalog, os: Os, text: &str) -> Result<Result<Self, Finding>> {
        Self::of_requirement_on(catalog, os, &Driver::default(), text)
    }

    /// Without a version, the newest that can use a GPU on that system. Where a release has
    /// several builds and none is named, the driver and the GPU decide.
    pub fn of_requirement_on(
        catalog: &Catalog,
        os: Os,
        driver: &Driver,
        text: &str,
    ) -> Result<Result<Self, Finding>> {
        let shown = || text.chars().take(60).collect();
        let bad_version = || UsageError::BadVersion { text: shown() };
        let wanted = parse(text).ok_or_else(bad_version)?;
        let package = wanted.name.to_string();
        let given =
            specifiers(&wanted).first().map(|pin| pin.version().to_string()).unwrap_or_default();
        let rules = catalog.framework_of(&package).filter(|rules| !rules.releases.is_empty());
        let rules = rules.ok_or_else(|| UsageError::UnknownFramework { text: shown() })?;
        let newest = rules.releases.iter().filter_map(Release::last).max();
        let version = match (given.as_str(), os, &rules.last_on_windows) {
            ("", Os::Windows, Some(last)) => last.clone(),
            ("", ..) => newest.cloned().unwrap_or_default(),
            _ => Version::leading(&given).ok_or_else(bad_version)?,
        };
        let unknown = || {
            let oldest = rules.releases.iter().filter_map(|release| release.series.as_ref()).min();
            match oldest.zip(newest) {
                Some((oldest, newest)) => UsageError::UnknownRelease {
                    text: shown(),
                    oldest: oldest.to_string(),
                    newest: newest.to_string(),
                },
                None => UsageError::UnknownFramework { text: shown() },
            }
        };
        let (package, version) = (package.as_str(), &version);
        let tag = given
            .rsplit(['+', '.'])
            .next()
            .filter(|word| ["cu", "post", "cpu"].iter().any(|start| word.starts_with(start)));
        let mut builds = rules.builds(os, package, version);
        builds.retain(|release| !release.and_later || Some(&version.series()) <= newest);
        let mut extras = wanted.extras.iter().map(AsRef::as_ref);
        let extra = extras.find(|extra| builds.iter().any(|one| one.tag.as_deref() == Some(extra)));
        let tag = tag.or(extra);
        let release = builds.iter().find(|release| release.tag.as_deref() == tag).copied();
        let mut variant = Variant { catalog, os, rules, package, version, release, build: None };
        if builds.is_empty() && rules.runs_on(os, version) {
            return Err(unknown().into());
        }
        if !rules.runs_on(os, version)
            || !rules.has_gpu_code(package, version)
            || tag == Some("cpu")
        {
            return Ok(Err(variant.without_gpu(driver, None)));
        }
        if rules.brings_own && tag.is_none() {
            let best = variant.best(driver, None);
            if given.is_empty() || best.version == version {
                variant = best;
            } else {
                variant.release = builds.last().copied();
            }
        }
        let need = variant.need().ok_or_else(unknown)?;
        let command = need.brings_own.then(|| variant.command(variant.version, None));
        Ok(match variant.refusal(&need, driver, None) {
            Some(finding) => Err(finding),
            None => Ok(Self { command, ..need }),
        })
    }
}
