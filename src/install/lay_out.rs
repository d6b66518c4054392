//! Unpacks wheels as an installer does, into a folder that stands for the environment's.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::record::NewFile;
use super::scripts::Scripts;
use crate::archive::wheel::{Member, Opened};
use crate::base::erase::{Proof, erase};
use crate::base::error::{At, Error, Result};
use crate::base::files;
use crate::base::parallel::lock;
use crate::base::progress::Progress;
use crate::base::stamp::{Hashing, Stamp};
use crate::python::Python;
use crate::python::owned::Scheme;
use crate::python::wheel::Wheel;

pub struct Layout<'a> {
    scheme: Scheme,
    python: &'a Python,
    tree: &'a Path,
    /// By their paths below the environment's folder.
    files: BTreeMap<PathBuf, NewFile>,
}

/// The files of one wheel so far, by the places that they will have.
type Written = Mutex<BTreeMap<PathBuf, Stamp>>;

impl<'a> Layout<'a> {
    pub fn new(scheme: Scheme, python: &'a Python, tree: &'a Path) -> Self {
        Self { scheme, python, tree, files: BTreeMap::new() }
    }

    pub fn into_files(self) -> BTreeMap<PathBuf, NewFile> {
        self.files
    }

    /// Of two wheels with the same file the later wins, as it does with pip.
    pub fn add_all(&mut self, wheels: &[(&Wheel, &Path)], progress: &Progress) -> Result<()> {
        let scripts = Scripts::new(self.python, &self.scheme);
        for (wheel, file) in wheels {
            let written = self.add(&Opened::open(wheel, file)?, &scripts, progress)?;
            let relative = |(place, stamp): (PathBuf, _)| {
                Some((
                    place.strip_prefix(&self.scheme.prefix).ok()?.to_owned(),
                    NewFile { package: wheel.project.clone(), stamp },
                ))
            };
            self.files.extend(written.into_iter().filter_map(relative));
        }
        Ok(())
    }

    fn add(
        &self,
        opened: &Opened,
        scripts: &Scripts,
        progress: &Progress,
    ) -> Result<BTreeMap<PathBuf, Stamp>> {
        let (written, project) = (Written::default(), &opened.wheel.project);
        let write = |place: PathBuf, content: &mut dyn Read, runs: bool| {
            let stamp = self.write(&place, content, runs)?;
            lock(&written).insert(place, stamp);
            Ok(())
        };
        let metadata = self.scheme.site.join(&opened.metadata_folder);
        let listed = opened.text("RECORD");
        opened.visit(progress, &|parts, member, runs| {
            let place =
                self.place_of(parts, project).ok_or_else(|| opened.damaged(parts.join("/")))?;
            let content = match member {
                Member::Packed(content) => content,
                Member::Unpacked(file) => {
                    let stamp = self.copy(&place, file, (&listed, &parts.join("/")))?;
                    lock(&written).insert(place, stamp);
                    return Ok(());
                }
            };
            match parts {
                _ if place == metadata.join("RECORD") => Ok(()),
                [data, "scripts", ..] if data.ends_with(".data") => write(
                    place,
                    &mut scripts.pointed(content).map_err(|error| opened.damaged(error))?,
                    true,
                ),
                _ => write(place, content, runs),
            }
        })?;
        for (name, content) in scripts
            .for_entry_points(&opened.text("entry_points.txt"))
            .map_err(|error| opened.damaged(error))?
        {
            write(self.scheme.scripts.join(name), &mut content.as_slice(), true)?;
        }
        write(metadata.join("INSTALLER"), &mut b"cudafit\n".as_slice(), false)?;
        let record =
            self.record(&lock(&written), &metadata.join("RECORD")).map_err(Error::internal)?;
        write(metadata.join("RECORD"), &mut record.as_slice(), false)?;
        Ok(std::mem::take(&mut lock(&written)))
    }

    /// `None` for a kind of data that the wheel format does not have.
    fn place_of(&self, parts: &[&str], project: &str) -> Option<PathBuf> {
        let Scheme { prefix, site, scripts } = &self.scheme;
        let (base, rest) = match parts {
            [data, kind, rest @ ..] if data.ends_with(".data") && !rest.is_empty() => (
                match *kind {
                    "purelib" | "platlib" => site.clone(),
                    "scripts" => scripts.clone(),
                    "data" => prefix.clone(),
                    "headers" => {
                        let python = format!("python{}", self.python.version.as_ref()?.series());
                        prefix.join("include").join("site").join(python).join(project)
                    }
                    _ => return None,
                },
                rest,
            ),
            _ => (site.clone(), parts),
        };
        Some(rest.iter().fold(base, |path, part| path.join(part)))
    }

    fn write(&self, place: &Path, content: &mut dyn Read, runs: bool) -> Result<Stamp> {
        let (path, file) = self.make(place, |path| files::create_new(path, runs))?;
        let mut output = Hashing::new(file);
        io::copy(&mut io::BufReader::with_capacity(64 << 10, content), &mut output).at(place)?;
        Stamp::of_written(&path, output.finish())
    }

    /// The wheel's own RECORD has the hash, which saves reading gigabytes once more.
    fn copy(&self, place: &Path, file: &Path, (record, name): (&str, &str)) -> Result<Stamp> {
        let (path, bytes) = self.make(place, |path| files::clone_or_copy(file, path))?;
        let (start, end) = (format!("{name},sha256="), format!(",{bytes}"));
        let listed = record.lines().find_map(|row| row.strip_prefix(&start)?.strip_suffix(&end));
        match listed.and_then(|hash| URL_SAFE_NO_PAD.decode(hash).ok()) {
            Some(hash) if hash.len() == Sha256::output_size() => {
                Stamp::of_written(&path, hex::encode(hash))
            }
            _ => Stamp::read(&path),
        }
    }

    /// An earlier wheel's file of the same name goes first.
    fn make<T>(&self, place: &Path, new: impl Fn(&Path) -> io::Result<T>) -> Result<(PathBuf, T)> {
        let path =
            self.tree.join(place.strip_prefix(&self.scheme.prefix).map_err(Error::internal)?);
        let made = new(&path).or_else(|_| {
            let _ = path.is_file().then(|| erase(&path, Proof::Scratch));
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| new(&path))
        });
        Ok((path, made.at(place)?))
    }

    /// The list by which pip uninstalls the package.
    fn record(
        &self,
        written: &BTreeMap<PathBuf, Stamp>,
        own: &Path,
    ) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut rows = csv::Writer::from_writer(Vec::new());
        let name = |place| files::relative(place, &self.scheme.site).join("/");
        for (place, stamp) in written {
            let hash = format!("sha256={}", URL_SAFE_NO_PAD.encode(hex::decode(&stamp.sha256)?));
            rows.write_record([name(place), hash, stamp.bytes.to_string()])?;
        }
        rows.write_record([name(own), String::new(), String::new()])?;
        Ok(rows.into_inner()?)
    }
}
