//! What resolving needs to know of a package that no index is to be asked about.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use pep508_rs::Requirement;

use crate::base::error::{At, Result};
use crate::base::files;
use crate::base::requirement::{allows, field, parse};
use crate::catalog::archive::Archive;
use crate::install::PlannedPackage;
use crate::python::Python;
use crate::python::layout::SEEDS;
use crate::python::package::Package;
use crate::python::wheel::Wheel;

#[derive(Clone, Debug, Default)]
pub struct Distribution {
    pub name: String,
    pub version: String,
    pub extras: Vec<String>,
    /// Its `Requires-Dist` lines.
    pub requires: Vec<String>,
    /// Installed from an address or a folder, so an index's package of its name may be a stranger's.
    pub is_direct: bool,
}

impl Distribution {
    pub fn new(name: &str, version: &impl ToString, requires: Vec<String>) -> Self {
        Self { name: name.to_owned(), version: version.to_string(), requires, ..Self::default() }
    }

    pub(super) fn of_wheel((wheel, requires): &(Wheel, Vec<String>)) -> Self {
        Self::new(&wheel.project, &wheel.version, requires.clone())
    }

    /// What a Python will have once the `earlier` changes are made.
    pub(super) fn all_in(python: Option<&Python>, earlier: &[PlannedPackage]) -> Vec<Self> {
        let Some(python) = python else { return Vec::new() };
        let mut all: Vec<_> = python.installed().iter().map(Self::of).collect();
        // Of two copies, Python finds the first.
        all.sort_by(|one, two| one.name.cmp(&two.name));
        all.dedup_by(|one, two| one.name == two.name);
        for change in earlier.iter().map(|package| &package.change) {
            all.retain(|one| one.name != change.name);
            all.extend(change.to.iter().map(|to| Self::new(&change.name, to, Vec::new())));
        }
        all
    }

    fn of(package: &Package) -> Self {
        let own = files::read_text(&package.metadata.join("METADATA")).unwrap_or_default();
        Self {
            extras: field(&own, "Provides-Extra"),
            is_direct: package.metadata.join("direct_url.json").exists(),
            ..Self::new(&package.name, &package.version, field(&own, "Requires-Dist"))
        }
    }

    /// The Python package, if that is what this part of a new Python is, by its file's name.
    pub(super) fn of_seed(archive: &Archive) -> Option<Self> {
        let mut parts = archive.file_name().split('-');
        let (name, version) = (parts.next().filter(|name| SEEDS.contains(name))?, parts.next()?);
        Some(Self::new(name, &version, Vec::new()))
    }

    pub fn meets(&self, requirement: &Requirement) -> bool {
        self.name == requirement.name.as_ref() && allows(requirement, &self.version)
    }

    pub(super) fn pin(&self) -> String {
        format!("{}=={}", self.name, self.version)
    }

    /// Writes a wheel with nothing but this metadata, by which uv learns of it. One whose name or
    /// version cannot be read is passed over.
    pub(super) fn write_stub(&self, folder: &Path) -> Result<()> {
        let Self { name, version, extras, requires, .. } = self;
        if parse(&self.pin()).is_none() {
            return Ok(());
        }
        let stem = format!("{}-{version}", name.replace('-', "_"));
        let mut text = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n");
        text.extend(extras.iter().map(|extra| format!("Provides-Extra: {extra}\n")));
        let requires = requires.iter().filter(|line| parse(line).is_some() && !line.contains('@'));
        text.extend(requires.map(|line| format!("Requires-Dist: {line}\n")));
        let path = folder.join(format!("{stem}-py3-none-any.whl"));
        let write = || {
            let mut wheel = zip::ZipWriter::new(File::create(&path)?);
            let stored = zip::write::SimpleFileOptions::default()
                .compression_method(zip::CompressionMethod::Stored);
            wheel.start_file(format!("{stem}.dist-info/METADATA"), stored)?;
            wheel.write_all(text.as_bytes())?;
            wheel.start_file(format!("{stem}.dist-info/RECORD"), stored)?;
            std::io::Result::Ok(wheel.finish()?)
        };
        write().at(&path).map(drop)
    }
}
