//! A project's archives of source code, for a package that has no wheel.

use std::path::Path;

use pep508_rs::pep440_rs::Version;
use url::Url;

use crate::archive::first_file;
use crate::base::encoding::decode;
use crate::base::requirement::{field, normal_name};
use crate::catalog::archive::Format;
use crate::net::page::PageLink;
use crate::python::wheel::stated_sha256;

const TEXT_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct SourceArchive {
    pub file: String,
    pub version: Version,
    pub address: Url,
    pub sha256: Option<String>,
    pub requires_python: Option<String>,
}

impl SourceArchive {
    /// `None` for an address that ends in no such file of that project.
    pub fn at(mut address: Url, project: &str) -> Option<Self> {
        let file = address.path_segments()?.next_back()?.to_owned();
        if !file.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) {
            return None;
        }
        let stem = file.strip_suffix(".tar.gz").or(file.strip_suffix(".zip"))?;
        let (_, version) =
            stem.rsplit_once('-').filter(|(name, _)| normal_name(name) == project)?;
        let (version, sha256) = (version.parse().ok()?, stated_sha256(&address));
        address.set_fragment(None);
        Some(Self { file, version, address, sha256, requires_python: None })
    }

    pub fn linked(link: PageLink, project: &str) -> Option<Self> {
        Some(Self { requires_python: link.requires_python, ..Self::at(link.address, project)? })
    }

    /// What its metadata says that it needs. Its script is not run, so that may be too little.
    pub fn requires(&self, path: &Path) -> Vec<String> {
        let stated = field(&self.text(path, "PKG-INFO"), "Requires-Dist");
        if !stated.is_empty() {
            return stated;
        }
        // setuptools heads each list with `[extra:marker]`.
        let mut heading = "";
        let with_marker = |line| match str::trim(line) {
            "" => None,
            line if line.starts_with('[') => {
                heading = line.trim_matches(['[', ']']);
                None
            }
            line if heading.is_empty() => Some(line.to_owned()),
            line => Some(format!("{line}; {}", heading.strip_prefix(':')?)),
        };
        self.text(path, "requires.txt").lines().filter_map(with_marker).collect()
    }

    /// Empty if there is none.
    fn text(&self, path: &Path, name: &str) -> String {
        let is_meant = |inner: &Path| {
            let folder = inner.parent().unwrap_or(inner);
            inner.ends_with(name)
                && (folder.iter().count() == 1 && name == "PKG-INFO"
                    || folder.extension().is_some_and(|end| end == "egg-info"))
        };
        let format = if self.file.ends_with(".zip") { Format::Zip } else { Format::TarGz };
        let bytes = first_file(path, format, TEXT_LIMIT, |inner| is_meant(inner.as_ref()));
        decode(&bytes.unwrap_or_default())
    }
}
