//! What a framework needs that is only named, as in `onnxruntime-gpu==1.18.1`.

use super::variant::Variant;
use crate::base::error::{Error, Result};
use crate::base::os::Os;
use crate::base::usage::UsageError;
use crate::base::version::Version;
use crate::catalog::{Catalog, Release, Rules};
use crate::cuda::need::Need;
use crate::diagnose::finding::Finding;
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
        let (name, given) = text.split_once(['=', '@']).unwrap_or((text, ""));
        let package =
            name.split('[').next().unwrap_or_default().trim().to_lowercase().replace('_', "-");
        let (given, shown) =
            (given.trim_start_matches('=').trim(), || text.chars().take(60).collect());
        if text.contains(['<', '>', '~', '!']) {
            return Err(UsageError::VersionRange { text: shown() }.into());
        }
        let names_no_build = |rules: &Rules| {
            Error::from(UsageError::NamesNoBuild { text: shown(), packages: rules.gpu_packages() })
        };
        let mut all = catalog.frameworks.iter().filter(|rules| !rules.releases.is_empty());
        let rules =
            all.clone().find(|rules| rules.packages.iter().any(|listed| listed.name == package));
        let rules = rules.ok_or_else(|| {
            all.find(|rules| rules.module == package || rules.known_as.contains(&package))
                .map_or_else(
                    || Error::from(UsageError::UnknownFramework { text: shown() }),
                    names_no_build,
                )
        })?;
        let newest = rules.releases.iter().filter_map(Release::last).max();
        let version = match given {
            "" => rules
                .last_on_windows
                .as_ref()
                .filter(|_| os == Os::Windows)
                .or(newest)
                .cloned()
                .unwrap_or_else(Version::none),
            _ => Version::leading(given)
                .ok_or_else(|| Error::from(UsageError::BadVersion { text: shown() }))?,
        };
        let unknown = || {
            let oldest = rules.releases.iter().filter_map(|release| release.series.as_ref()).min();
            match oldest.zip(newest) {
                Some((oldest, newest)) => UsageError::UnknownRelease {
                    text: shown(),
                    oldest: oldest.to_string(),
                    newest: newest.to_string(),
                }
                .into(),
                None => names_no_build(rules),
            }
        };
        let tag = given
            .rsplit(['+', '.'])
            .next()
            .filter(|word| ["cu", "post", "cpu"].iter().any(|start| word.starts_with(start)));
        let mut builds = rules.builds(os, &package, &version);
        builds.retain(|release| !release.and_later || Some(&version.series()) <= newest);
        let extra = name
            .split(['[', ']'])
            .nth(1)
            .filter(|extra| builds.iter().any(|release| release.tag.as_deref() == Some(extra)));
        let tag = tag.or(extra);
        let release = builds.iter().find(|release| release.tag.as_deref() == tag).copied();
        let mut variant = Variant {
            catalog,
            os,
            rules,
            package: &package,
            version: &version,
            release,
            build: None,
        };
        if builds.is_empty() && rules.runs_on(os, &version) {
            return Err(unknown());
        }
        if !rules.runs_on(os, &version)
            || !rules.has_gpu_code(&package, &version)
            || tag == Some("cpu")
        {
            return Ok(Err(variant.without_gpu(driver, None)));
        }
        if rules.brings_own && tag.is_none() {
            let best = variant.best(driver, None);
            let is_as_asked = given.is_empty() || *best.version == version;
            variant = if is_as_asked {
                best
            } else {
                Variant { release: builds.last().copied(), ..variant }
            };
        }
        let need = variant.need().ok_or_else(unknown)?;
        let command = need.brings_own.then(|| variant.command(variant.version, None));
        Ok(variant.refusal(&need, driver, None).map_or(Ok(Self { command, ..need }), Err))
    }
}
