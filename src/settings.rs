//! What the person has chosen, kept between runs. Every key is optional.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::error::{Error, Result, shown};
use crate::fetch::{Mirror, Network, Proxy};
use crate::files;
use crate::version::Version;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub format: u32,
    pub store: Option<PathBuf>,
    pub language: Option<String>,
    pub appearance: Appearance,
    pub proxy: Option<String>,
    /// By the name of the source.
    pub mirrors: BTreeMap<String, String>,
    pub unfinished: Option<Unfinished>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Appearance {
    #[default]
    System,
    Light,
    Dark,
}

/// Work that the window began and did not end, which its next start offers to go on with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unfinished {
    pub purpose: Purpose,
    pub cuda: Version,
    pub store: PathBuf,
    pub archives: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Environment(PathBuf),
    /// A requirement, as pip takes it.
    Framework(String),
    Cuda(Version),
}

const MIRROR: &str = "mirror.";

impl Settings {
    /// A value that was edited into nonsense counts as none.
    pub fn network(&self) -> Network {
        let mirrors = self
            .mirrors
            .iter()
            .filter_map(|(source, text)| Some((source.clone(), text.parse().ok()?)));
        let proxy = self.proxy.as_ref().and_then(|text| text.parse().ok());
        Network { mirror: None, mirrors: mirrors.collect(), proxy: proxy.unwrap_or_default() }
    }

    /// Those that are typed, by name. An empty value is the default.
    pub fn typed(&self, catalog: &Catalog) -> Vec<(String, String)> {
        let mirrors = catalog.sources.iter().map(|source| {
            (format!("{MIRROR}{}", source.name), self.mirrors.get(&source.name).cloned())
        });
        let own = [
            ("store".into(), self.store.as_deref().map(shown)),
            ("proxy".into(), self.proxy.clone()),
        ];
        own.into_iter()
            .chain(mirrors)
            .map(|(name, value)| (name, value.unwrap_or_default()))
            .collect()
    }

    pub fn set(&mut self, catalog: &Catalog, name: &str, value: &str) -> Result<()> {
        let known: Vec<_> = self.typed(catalog).into_iter().map(|(name, _)| name).collect();
        if !known.iter().any(|known| known == name) {
            return Err(Error::UnknownSetting { name: name.chars().take(60).collect(), known });
        }
        let value = Some(value.trim()).filter(|value| !value.is_empty());
        match (name.strip_prefix(MIRROR), value) {
            (Some(source), None) => _ = self.mirrors.remove(source),
            (Some(source), Some(value)) => {
                _ = self
                    .mirrors
                    .insert(source.into(), value.parse::<Mirror>().map(|_| value.into())?)
            }
            (None, _) if name == "proxy" => {
                self.proxy =
                    value.map(|value| value.parse::<Proxy>().map(|_| value.into())).transpose()?
            }
            (None, _) => {
                let folder = value.map(|value| files::typed(value.as_ref()));
                if let Some(absent) = folder.as_ref().filter(|folder| !folder.is_dir()) {
                    return Err(Error::NotAFolder { path: shown(absent) });
                }
                self.store = folder;
            }
        }
        Ok(())
    }
}
