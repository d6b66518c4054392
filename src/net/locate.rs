//! The places that may have an archive: the person's mirrors first, its own source last.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use rattler_conda_types::ChannelConfig;
use serde::Serialize;
use url::Url;

use super::error::SourceError;
use super::http::Http;
use super::network::{Mirror, Network, below, server, web_address};
use crate::base::control::Control;
use crate::base::error::{Error, Result};
use crate::base::{child, secrets};
use crate::catalog::archive::{Archive, HashSource};
use crate::catalog::{Catalog, Source, SourceKind};
use crate::packages::page;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    File(Url),
    /// A project's page, which links to its files (PEP 503).
    Page(Url),
}

/// What a person needs in order to get an archive by other means.
#[derive(Clone, Debug, Serialize)]
pub struct Wanted {
    pub name: String,
    pub size: Option<u64>,
    pub sha256: String,
    /// For a wheel, its project's page; `None` where no package index is configured.
    pub address: Option<String>,
}

impl Wanted {
    /// The address or, for a wheel without one, the command that fetches it.
    pub fn way(&self) -> String {
        let parts: Vec<_> = self.name.trim_end_matches(".whl").split('-').collect();
        match (&self.address, &parts[..]) {
            (None, [project, version, .., platforms]) => {
                let platform = platforms.split('.').next().unwrap_or_default();
                format!("pip download --no-deps --platform {platform} {project}=={version}")
            }
            (address, _) => address.clone().unwrap_or_default(),
        }
    }
}

pub struct Locator<'a> {
    catalog: &'a Catalog,
    pub network: &'a Network,
    python: Option<PathBuf>,
    pips_own: OnceLock<Option<Url>>,
}

impl<'a> Locator<'a> {
    /// `python` is an interpreter whose pip may know where wheels come from.
    pub fn new(catalog: &'a Catalog, network: &'a Network, python: Option<PathBuf>) -> Self {
        Self { catalog, network, python, pips_own: OnceLock::new() }
    }

    pub fn places(&self, archive: &Archive, control: &Control) -> Vec<Place> {
        let mut places =
            match self.network.mirror.as_ref().filter(|_| archive.voucher != HashSource::Index) {
                Some(Mirror(base)) => [&archive.path, archive.file_name()]
                    .map(|path| Place::File(below(base, path)))
                    .into(),
                None => self.places_of_source(archive, control),
            };
        let mut seen = BTreeSet::new();
        places.retain(|place| seen.insert(place.clone()));
        places
    }

    /// The sources for which the person has a mirror, which is likely to be the faster way.
    pub fn near_sources(&self) -> BTreeSet<String> {
        let sources = self.catalog.sources.iter().filter(|_| self.network.mirror.is_none());
        sources
            .filter(|source| !self.mirrors(source).is_empty())
            .map(|source| source.name.clone())
            .collect()
    }

    /// At its own source, since a mirror has just failed.
    pub fn wanted(&self, archive: &Archive) -> Wanted {
        let place = self.places_of_source(archive, &Control::default()).pop();
        let address = place.map(|place| secrets::hide(place.address().as_str()));
        Wanted {
            name: archive.file_name().to_owned(),
            size: archive.size,
            sha256: archive.sha256.clone(),
            address,
        }
    }

    fn mirrors(&self, source: &Source) -> Vec<Url> {
        let own = self.network.mirrors.get(&source.name).map(|Mirror(base)| base.clone());
        let access = &self.network.access;
        let configured = match source.kind {
            SourceKind::Address { .. } => Vec::new(),
            SourceKind::CondaChannel => access.channels(&source.name),
            SourceKind::PythonIndex => {
                let all =
                    access.index.iter().chain(&access.earlier_indexes).chain(&access.extra_indexes);
                all.cloned().collect()
            }
        };
        own.into_iter().chain(configured).filter(|base| base.scheme().starts_with("http")).collect()
    }

    fn places_of_source(&self, archive: &Archive, control: &Control) -> Vec<Place> {
        let Some(source) = self.catalog.source(archive) else { return Vec::new() };
        let own = match &source.kind {
            SourceKind::Address { url } => web_address(url),
            SourceKind::CondaChannel => Some(below(
                &ChannelConfig::default_with_root_dir(PathBuf::new()).channel_alias,
                &source.name,
            )),
            SourceKind::PythonIndex => {
                self.pips_own.get_or_init(|| ask_pip(self.python.as_ref()?, control)).clone()
            }
        };
        let project = archive.project().unwrap_or_default();
        let place = |base: Url| match source.kind {
            SourceKind::PythonIndex => Place::Page(below(&base, &format!("{project}/"))),
            _ => Place::File(below(&base, &archive.path)),
        };
        self.mirrors(source).into_iter().chain(own).map(place).collect()
    }
}

impl Place {
    pub fn address(&self) -> &Url {
        let (Self::File(address) | Self::Page(address)) = self;
        address
    }

    /// An address that does not deny having the archive. Some servers refuse `HEAD`, so only
    /// "not found" counts as a denial.
    pub fn ask(&self, http: &Http, archive: &Archive, control: &Control) -> Result<Url> {
        let address = match self {
            Self::File(address) => address.clone(),
            Self::Page(page) => linked_from(page, http, archive, control)?,
        };
        match http.head(&address, control)?.status {
            404 | 410 => Err(SourceError::NotOnServer {
                file: archive.file_name().to_owned(),
                server: server(&address),
            }
            .into()),
            _ => Ok(address),
        }
    }
}

fn linked_from(page: &Url, http: &Http, archive: &Archive, control: &Control) -> Result<Url> {
    let (file, server) = (archive.file_name().to_owned(), server(page));
    let mut addresses =
        page::links_on(page, &file, http, control)?.into_iter().map(|link| link.address);
    let address = addresses.find(|address| address.path().ends_with(&format!("/{file}")));
    address.ok_or(Error::from(SourceError::NotOnServer { file, server }))
}

/// The index that an interpreter's pip would use.
pub fn ask_pip(python: &Path, control: &Control) -> Option<Url> {
    let mut command = Command::new(python);
    let script = include_str!("../../assets/python/pip_index.py");
    command.args(["-B", "-"]).current_dir(python.parent()?);
    let finished = child::run(&mut command, script, Duration::from_secs(30), control, || {});
    web_address(&finished.ok()?.replies::<String>().pop()?)
}
