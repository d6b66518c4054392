//! The address of an archive: on the person's mirror, or at its source.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use rattler_conda_types::ChannelConfig;
use url::Url;

use super::http::{Http, server};
use crate::catalog::{Archive, Catalog, SourceKind};
use crate::child;
use crate::error::{Error, Result};
use crate::machine::python::condarc::Condarc;
use crate::progress::Control;

const INDEX_PAGE_LIMIT: usize = 8 << 20;

/// A server that takes the place of every source.
#[derive(Clone, Debug)]
pub struct Mirror(Url);

impl FromStr for Mirror {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let shown = || text.rsplit('@').next().unwrap_or_default().chars().take(200).collect();
        web_address(text).map(Self).ok_or_else(|| Error::BadMirror { text: shown() })
    }
}

fn web_address(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Keeps the base's last folder and its query, both of which `Url::join` would drop.
fn below(base: &Url, path: &str) -> Url {
    let mut address = base.clone();
    address.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    address
}

pub struct Locator<'a> {
    catalog: &'a Catalog,
    mirror: Option<&'a Mirror>,
    python: Option<PathBuf>,
    index: OnceLock<Option<Url>>,
    found: Mutex<BTreeMap<String, Url>>,
}

impl<'a> Locator<'a> {
    pub fn new(catalog: &'a Catalog, mirror: Option<&'a Mirror>, python: Option<PathBuf>) -> Self {
        Self { catalog, mirror, python, index: OnceLock::new(), found: Mutex::default() }
    }

    /// An address that does not deny having the archive. Some servers refuse `HEAD`, so only
    /// "not found" counts as a denial.
    pub fn locate(&self, http: &Http, archive: &Archive, control: &Control) -> Result<Url> {
        let known = || self.found.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(address) = known().get(&archive.sha256) {
            return Ok(address.clone());
        }
        let candidates = self.candidates(http, archive, control)?;
        for address in &candidates {
            if !matches!(http.head(address, control)?.status, 404 | 410) {
                known().insert(archive.sha256.clone(), address.clone());
                return Ok(address.clone());
            }
        }
        let server = candidates.first().map(server).unwrap_or_default();
        Err(Error::NotOnServer { file: archive.file_name().to_owned(), server })
    }

    fn candidates(&self, http: &Http, archive: &Archive, control: &Control) -> Result<Vec<Url>> {
        if let Some(Mirror(base)) = self.mirror {
            let mut addresses = vec![below(base, &archive.path), below(base, archive.file_name())];
            addresses.dedup();
            return Ok(addresses);
        }
        let no_index = || Error::NoIndex { file: archive.file_name().to_owned() };
        let source = self.catalog.source(archive).ok_or_else(no_index)?;
        Ok(vec![match &source.kind {
            SourceKind::Address { url } => below(&url.parse::<Mirror>()?.0, &archive.path),
            SourceKind::CondaChannel => below(&conda_channel(&source.name), &archive.path),
            SourceKind::PythonIndex => {
                let index = self.index.get_or_init(|| self.python_index(control));
                wheel_address(http, index.as_ref().ok_or_else(no_index)?, archive, control)?
            }
        }])
    }

    fn python_index(&self, control: &Control) -> Option<Url> {
        let named = ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"].map(std::env::var);
        named.iter().flatten().find_map(|text| web_address(text)).or_else(|| {
            let mut command = Command::new(self.python.as_ref()?);
            let script = include_str!("../../assets/python/pip_index.py");
            command.args(["-B", "-"]).current_dir(self.python.as_ref()?.parent()?);
            let finished =
                child::run(&mut command, script, Duration::from_secs(30), control, || {});
            web_address(&finished.ok()?.replies::<String>().pop()?)
        })
    }
}

fn conda_channel(name: &str) -> Url {
    let configured =
        Condarc::read_all().into_iter().filter_map(|file| file.server_of(name).map(str::to_owned));
    let mut servers = std::env::var("CONDA_CHANNEL_ALIAS").into_iter().chain(configured);
    let default = || ChannelConfig::default_with_root_dir(PathBuf::new()).channel_alias;
    below(&servers.find_map(|text| web_address(&text)).unwrap_or_else(default), name)
}

/// Looks the file up on its project's page (PEP 503).
fn wheel_address(http: &Http, index: &Url, archive: &Archive, control: &Control) -> Result<Url> {
    let (file, server) = (archive.file_name().to_owned(), server(index));
    let project = file.split('-').next().unwrap_or_default().replace('_', "-").to_lowercase();
    let (head, body) = http.get(&below(index, &format!("{project}/")), 0, control)?;
    if !matches!(head.status, 200 | 404 | 410) {
        return Err(Error::ServerRefused { file, server, status: head.status });
    }
    let mut page = Vec::new();
    while let chunk = body.next(control)?
        && !chunk.is_empty()
        && page.len() < INDEX_PAGE_LIMIT
    {
        page.extend(chunk);
    }
    let page = String::from_utf8_lossy(&page);
    let links = page
        .split(['"', '\''])
        .filter_map(|link| head.address.join(&link.replace("&amp;", "&")).ok());
    let mut address = links.into_iter().find(|link| link.path().ends_with(&format!("/{file}")));
    if let Some(address) = address.as_mut().filter(|address| address.origin() == index.origin()) {
        let _ = (address.set_username(index.username()), address.set_password(index.password()));
    }
    address.ok_or(Error::NotOnServer { file, server })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_keeps_its_folder_and_its_token() {
        for base in ["http://host/cuda?token=1", "http://host/cuda/?token=1"] {
            let Mirror(base) = base.parse().unwrap();
            assert_eq!(below(&base, "a/b.zip").as_str(), "http://host/cuda/a/b.zip?token=1");
        }
    }

    #[test]
    fn a_bad_mirror_is_refused_without_showing_its_password() {
        let error = "ftp://me:secret@host/".parse::<Mirror>().unwrap_err();
        assert_eq!(error, Error::BadMirror { text: "host/".into() });
        assert!("127.0.0.1:8000".parse::<Mirror>().is_err());
    }
}
