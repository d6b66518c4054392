//! Which files belong to which package, by pip's records and by conda's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::package;
use super::package::Package;
use super::record::CondaRecord;
use crate::base::change_error::ChangeError;
use crate::base::erase::compiled_forms;
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::base::files::file_name;
use crate::base::os::Os;
use crate::base::requirement::normal_name;

/// Where the parts of a wheel go, for one `site-packages`.
pub struct Scheme {
    /// All of them lie below it.
    pub prefix: PathBuf,
    pub site: PathBuf,
    pub scripts: PathBuf,
}

impl Scheme {
    pub fn of(site: &Path) -> Self {
        let above = |count| site.ancestors().nth(count).unwrap_or(site).to_owned();
        let (prefix, scripts) = if file_name(&above(1)).eq_ignore_ascii_case("lib") {
            (above(2), above(2).join("Scripts"))
        } else if ["lib", "lib64"].contains(&file_name(&above(2))) {
            (above(3), above(3).join("bin"))
        } else {
            // The user site of Windows.
            (above(2), above(1).join("Scripts"))
        };
        Self { prefix, site: site.to_owned(), scripts }
    }
}

/// What a set of packages in one `site-packages` has on disk.
#[derive(Default)]
pub struct Owned {
    pub files: Vec<PathBuf>,
    pub from_conda: bool,
}

pub struct SitePackages {
    scheme: Scheme,
    installed: Vec<Package>,
    conda: Vec<CondaRecord>,
}

impl SitePackages {
    pub fn read(site: &Path) -> Self {
        let scheme = Scheme::of(site);
        Self { installed: package::list(site), conda: CondaRecord::all_in(&scheme.prefix), scheme }
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Package> {
        self.installed.iter().filter(move |package| package.name == name)
    }

    /// The files of every copy of that name.
    pub fn owned(&self, name: &str) -> Result<Owned> {
        let mut all = Owned::default();
        for package in self.named(name) {
            let Some(Owned { files, from_conda }) = self.owned_by(package) else {
                let path = shown(&package.metadata);
                return Err(ChangeError::UnlistedFiles { package: name.to_owned(), path }.into());
            };
            all.files.extend(files);
            all.from_conda |= from_conda;
        }
        Ok(all)
    }

    /// `None` where no record says which files are the package's.
    pub fn owned_by(&self, package: &Package) -> Option<Owned> {
        let prefix = &self.scheme.prefix;
        let metadata = key(package.metadata.strip_prefix(prefix).ok()?) + "/";
        let lists_it = |record: &&CondaRecord| {
            record.files.iter().any(|name| (key(name.as_ref()) + "/").starts_with(&metadata))
        };
        // Anaconda's `numpy` is an empty package that stands for `numpy-base`.
        let is_its_front = |record: &&CondaRecord| {
            record.files.is_empty() && normal_name(&record.name) == package.name
        };
        let owners: Vec<_> = self.conda.iter().filter(lists_it).collect();
        let from_conda = !owners.is_empty();
        let fronts = self.conda.iter().filter(|record| from_conda && is_its_front(record));
        let mut files = package.recorded_files().or_else(|| from_conda.then(Vec::new))?;
        files.extend(compiled_forms(&files));
        let of_conda: Vec<_> =
            owners.into_iter().chain(fronts).flat_map(|record| record.files(prefix)).collect();
        files.extend(compiled_forms(&of_conda).into_iter().chain(of_conda));
        files.extend(files::all_below(&package.metadata));
        files.retain(|file| {
            file.starts_with(prefix) && file.symlink_metadata().is_ok_and(|found| !found.is_dir())
        });
        files.sort();
        files.dedup();
        Some(Owned { files, from_conda })
    }

    /// The files that other packages than these list as theirs.
    pub fn needed_beside(&self, names: &[&str]) -> BTreeSet<String> {
        let staying =
            self.installed.iter().filter(|package| !names.contains(&package.name.as_str()));
        staying.filter_map(Package::recorded_files).flatten().map(|file| key(&file)).collect()
    }
}

/// The same for all spellings of one path.
pub fn key(path: &Path) -> String {
    Os::HOST.path_key(path)
}
