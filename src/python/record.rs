//! The files that pip, uv, conda or cudafit listed for a package, and whether they are still so.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use serde_json::Value;

use crate::base::files;
use crate::base::files::file_name;
use crate::base::stamp::Stamp;

/// One line of an installer's list.
pub struct RecordEntry {
    pub path: PathBuf,
    pub bytes: Option<u64>,
    pub sha256: Option<String>,
    /// An installer writes its list after the files.
    list_written: Option<SystemTime>,
}

impl RecordEntry {
    pub fn is_a_list(path: &Path) -> bool {
        let folder = path.parent().map_or("", file_name);
        match file_name(path) {
            "RECORD" => folder.ends_with(".dist-info"),
            "installed-files.txt" => folder.ends_with(".egg-info"),
            name => folder == "conda-meta" && name.ends_with(".json"),
        }
    }

    /// Reads the list that belongs at `place` and lies at `file`. The list itself comes last.
    pub fn read(file: &Path, place: &Path) -> Option<Vec<Self>> {
        let (text, folder) = (files::read_text(file).ok()?, place.parent()?);
        let list_written = file.metadata().and_then(|found| found.modified()).ok();
        let one = |path: PathBuf, bytes, sha256| Self {
            path: files::absolute(&path),
            bytes,
            sha256,
            list_written,
        };
        let mut is_as_written = true;
        let mut all: Vec<_> = match file_name(place) {
            "RECORD" => {
                let of_row = |row: csv::StringRecord| {
                    is_as_written &= row.len() == 3;
                    let hash = row.get(1).and_then(|hash| hash.strip_prefix("sha256="));
                    let hash = hash.and_then(|hash| URL_SAFE_NO_PAD.decode(hash).ok());
                    let bytes = row.get(2).and_then(|size| size.parse().ok());
                    Some(one(folder.parent()?.join(row.get(0)?), bytes, hash.map(hex::encode)))
                };
                rows(&text).filter_map(of_row).collect()
            }
            "installed-files.txt" => {
                text.lines().map(|line| one(folder.join(line.trim()), None, None)).collect()
            }
            _ => {
                let record: CondaRecord = serde_json::from_str(&text).ok()?;
                let details = record.paths_data["paths"].as_array().into_iter().flatten();
                let details: HashMap<_, _> =
                    details.map(|one| (one["_path"].as_str(), one)).collect();
                let of_name = |name: &String| {
                    let about =
                        details.get(&Some(name)).filter(|about| about["path_type"] != "softlink");
                    let hash = about.and_then(|about| {
                        about["sha256_in_prefix"].as_str().or(about["sha256"].as_str())
                    });
                    Some(one(folder.parent()?.join(name), None, hash.map(String::from)))
                };
                record.files.iter().filter_map(of_name).collect()
            }
        };
        all.retain(|listed| listed.path != place);
        // No list has its own hash. One that holds more than rows has been written in.
        all.extend(is_as_written.then(|| one(place.to_owned(), None, None)));
        Some(all)
    }

    /// Reads the file only if it is newer than the list, so that a look at an environment is quick.
    pub fn seems_changed(&self, file: &Path) -> bool {
        file.symlink_metadata().is_ok_and(|found| {
            let has_the_hash = || {
                self.sha256.is_some() && Stamp::read(file).ok().map(|now| now.sha256) == self.sha256
            };
            found.is_file() && self.bytes.is_some_and(|bytes| bytes != found.len())
                || found.modified().ok() > self.list_written && !has_the_hash()
        })
    }

    /// What `file` must fit, to be as it was installed. Without a hash, its time has to show that.
    pub fn stamp(&self, file: &Path) -> Option<Stamp> {
        match &self.sha256 {
            Some(sha256) => Stamp::of_written(file, sha256.clone()).ok().map(Stamp::timeless),
            None if self.seems_changed(file) => None,
            None => Stamp::read(file).ok(),
        }
    }

    /// The same, for a file that lies where it was installed.
    pub fn stamped(self) -> Option<(PathBuf, Stamp)> {
        self.stamp(&self.path).map(|stamp| (self.path, stamp))
    }
}

/// One file of `conda-meta`.
#[derive(Deserialize)]
pub struct CondaRecord {
    #[serde(skip)]
    path: PathBuf,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    paths_data: Value,
}

impl CondaRecord {
    pub fn all_in(prefix: &Path) -> Vec<Self> {
        let read = |path: PathBuf| {
            Some(Self {
                path: path.clone(),
                // The hashes of a whole Anaconda would take much memory.
                paths_data: Value::Null,
                ..serde_json::from_slice(&std::fs::read(path).ok()?).ok()?
            })
        };
        files::children(&prefix.join("conda-meta")).into_iter().filter_map(read).collect()
    }

    /// With the record itself, last.
    pub fn files(&self, prefix: &Path) -> impl Iterator<Item = PathBuf> {
        let listed = self.files.iter().map(move |name| files::absolute(&prefix.join(name)));
        listed.chain([self.path.clone()])
    }
}

/// The rows of a `RECORD`: a path below `site-packages`, a hash and a size.
pub fn rows(text: &str) -> impl Iterator<Item = csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records().flatten()
}
