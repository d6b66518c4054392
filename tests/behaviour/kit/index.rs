//! Small wheels: on offer at the mirror, which is also the package index, or installed.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::{World, write};

/// A package's files, with its metadata. Each file holds the release's name.
fn files_of(release: &str, files: &[&str]) -> Vec<(String, String)> {
    let (name, version) = release.split_once('-').unwrap();
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n");
    let own = files.iter().map(|file| ((*file).to_owned(), format!("# {release}\n")));
    own.chain([(format!("{release}.dist-info/METADATA"), metadata)]).collect()
}

/// The files of a package with one module, and these requirements.
fn files_with(release: &str, requires: &[&str]) -> Vec<(String, String)> {
    let mut files =
        files_of(release, &[&format!("{}/__init__.py", release.split('-').next().unwrap())]);
    files[1].1.extend(requires.iter().map(|line| format!("Requires-Dist: {line}\n")));
    files
}

pub fn wheel_of(release: &str, files: &[&str]) -> Vec<u8> {
    zipped(release, files_of(release, files))
}

pub fn wheel_with(release: &str, requires: &[&str]) -> Vec<u8> {
    zipped(release, files_with(release, requires))
}

pub(super) fn zipped(release: &str, files: Vec<(String, String)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let record = format!("{release}.dist-info/RECORD");
    zip.start_file(record, zip::write::SimpleFileOptions::default()).unwrap();
    zip.finish().unwrap().into_inner()
}

impl World {
    /// NumPy 2 beside the TensorFlow that it breaks, and a NumPy that fits on offer.
    pub fn with_numpy_2() -> Self {
        let world = Self::new();
        // It never runs. Packages change only where there is an interpreter for their scripts.
        write(&world.path("env/Scripts/python.exe"), "");
        world.install(
            "numpy-2.0.2",
            &["numpy/__init__.py", "numpy/_core/new.py", "../../Scripts/f2py"],
        );
        world.offer_wheel("numpy-1.26.4", &["numpy/__init__.py", "numpy/core/old.py"], true);
        world.offer_uv();
        world
    }

    /// In place of TensorFlow. The index has its GPU package.
    pub fn with_cpu_onnxruntime() -> Self {
        let world = Self::with_numpy_2();
        std::fs::remove_dir_all(world.site("tensorflow-2.10.0.dist-info")).unwrap();
        world.install("onnxruntime-1.18.1", &["onnxruntime/__init__.py"]);
        world.offer_wheel("onnxruntime_gpu-1.18.1", &["onnxruntime/__init__.py"], true);
        world
    }

    pub fn site(&self, relative: &str) -> PathBuf {
        self.path(&format!("env/Lib/site-packages/{relative}"))
    }

    /// As pip leaves it.
    pub fn install(&self, release: &str, files: &[&str]) {
        self.install_files(release, &files_of(release, files));
    }

    pub fn install_with(&self, release: &str, requires: &[&str]) {
        self.install_files(release, &files_with(release, requires));
    }

    pub(super) fn install_files(&self, release: &str, files: &[(String, String)]) {
        let record = format!("{release}.dist-info/RECORD");
        files.iter().for_each(|(name, text)| write(&self.site(name), text));
        let names = files.iter().map(|(name, _)| name).chain([&record]);
        write(&self.site(&record), names.map(|name| format!("{name},,\r\n")).collect::<String>());
    }

    /// Returns the wheel's name.
    pub fn offer_wheel(&self, release: &str, files: &[&str], with_hash: bool) -> String {
        self.offer_bytes(release, wheel_of(release, files), with_hash)
    }

    pub fn offer_bytes(&self, release: &str, bytes: Vec<u8>, with_hash: bool) -> String {
        let file = format!("{release}-py3-none-any.whl");
        let hash = format!("#sha256={}", hex::encode(Sha256::digest(&bytes)));
        let link = format!("<a href='/{file}{}'>{file}</a>\n", if with_hash { &hash } else { "" });
        let served = &mut self.server.state.lock().unwrap().files;
        let page = served
            .entry(format!("simple/{}/", release.split('-').next().unwrap().replace('_', "-")))
            .or_default();
        page.splice(0..0, link.bytes());
        served.insert(file.clone(), bytes);
        file
    }
}
