//! A wheel with nothing but a package's name, version and requirements, by which uv learns of it.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::base::error::{At, Result};
use crate::base::files;
use crate::python::package::Package;
use crate::python::requirement::{field, parse};

pub struct StubWheel {
    name: String,
    version: String,
    extras: Vec<String>,
    requires: Vec<String>,
}

impl StubWheel {
    pub fn new(name: &str, version: &impl ToString, requires: Vec<String>) -> Self {
        Self { name: name.to_owned(), version: version.to_string(), extras: Vec::new(), requires }
    }

    pub fn of(package: &Package) -> Self {
        let own = files::read_text(&package.metadata.join("METADATA")).unwrap_or_default();
        let requires = field(&own, "Requires-Dist");
        Self {
            extras: field(&own, "Provides-Extra"),
            ..Self::new(&package.name, &package.version, requires)
        }
    }

    /// One whose name or version cannot be read is passed over.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let Self { name, version, extras, requires } = self;
        if parse(&format!("{name}=={version}")).is_none() {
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
            std::io::Result::Ok(wheel.finish()?)
        };
        write().at(&path).map(drop)
    }
}
