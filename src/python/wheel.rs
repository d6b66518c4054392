//! One file of a Python package, wherever it is on offer.

use std::path::PathBuf;

use pep508_rs::pep440_rs::Version;
use serde::Serialize;
use url::Url;

use super::requirement::normal_name;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Wheel {
    pub file: String,
    pub project: String,
    pub version: Version,
    pub sha256: Option<String>,
    /// It may hold a password.
    #[serde(skip)]
    pub address: Url,
    #[serde(skip)]
    pub requires_python: Option<String>,
    #[serde(skip)]
    pub is_yanked: bool,
    /// Further addresses that may have it. Only a wheel with its publisher's hash gets any.
    #[serde(skip)]
    pub mirrors: Vec<Url>,
    /// Where it lies if planning had to fetch it whole.
    #[serde(skip)]
    pub fetched: Option<PathBuf>,
}

/// The hash that an index writes after the `#` of a file's address.
pub(crate) fn stated_sha256(address: &Url) -> Option<String> {
    let text = address.fragment()?.strip_prefix("sha256=")?;
    (text.len() == 64 && text.chars().all(|c| c.is_ascii_hexdigit())).then(|| text.to_lowercase())
}

impl Wheel {
    /// `None` for an address that ends in no wheel's name.
    pub fn at(mut address: Url) -> Option<Self> {
        let name = percent_encoding::percent_decode_str(address.path_segments()?.next_back()?);
        let file = name.decode_utf8().ok()?.into_owned();
        let is_plain = file.chars().all(|c| c.is_ascii_alphanumeric() || "._-+!".contains(c));
        let parts: Vec<_> = file.strip_suffix(".whl").filter(|_| is_plain)?.split('-').collect();
        let ([project, version, _, _, _] | [project, version, _, _, _, _]) = parts[..] else {
            return None;
        };
        let (project, version, sha256) =
            (normal_name(project), version.parse().ok()?, stated_sha256(&address));
        address.set_fragment(None);
        Some(Self {
            file,
            project,
            version,
            sha256,
            address,
            requires_python: None,
            is_yanked: false,
            mirrors: Vec::new(),
            fetched: None,
        })
    }

    pub fn local_file(&self) -> Option<PathBuf> {
        self.address.to_file_path().ok().filter(|_| self.address.scheme() == "file")
    }

    /// What follows the `+` of its version, such as `cu126`.
    pub fn label(&self) -> Option<String> {
        Some(self.version.to_string().split_once('+')?.1.to_owned())
    }

    /// The Pythons, the interfaces and the platforms that it is for, each joined by dots.
    pub fn tags(&self) -> [&str; 3] {
        let mut parts = self.file.trim_end_matches(".whl").rsplit('-');
        let [platforms, interfaces, pythons] = [(); 3].map(|()| parts.next().unwrap_or_default());
        [pythons, interfaces, platforms]
    }
}
