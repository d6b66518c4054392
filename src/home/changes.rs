//! Changes to cudafit's own folder: its lock, its settings, and its removal.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::folder::{Home, HomeError};
use super::settings::{SETTINGS_FORMAT, Settings};
use crate::base::erase::{Proof, erase, erase_if_empty};
use crate::base::error::{At, Error, Result, shown};
use crate::base::{files, private, system};
use crate::journal::history;

/// Held while anything is being changed. The system lets go of it when the process dies.
pub struct Lock {
    _file: File,
}

impl Home {
    /// Makes it one that every account can read, and only an administrator can write.
    pub fn share(&self) -> Result<()> {
        let path = shown(&self.root);
        match system::share_folder(&self.root) {
            Ok(true) => Ok(()),
            Ok(false) => Err(HomeError::NotShareable { path }.into()),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(HomeError::NeedsAdministrator { path }.into())
            }
            Err(error) => Err(Error::io(&self.root, &error)),
        }
    }

    pub fn update_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        let path = self.settings_file();
        let mut settings: Settings = match files::read_versioned(&path, SETTINGS_FORMAT) {
            Err(newer) if newer.is_newer_format() => return Err(newer),
            _ if is_foreign(&path) => {
                return Err(HomeError::ForeignSettings { path: shown(&path) }.into());
            }
            Err(error) if error.is_bad_file() => {
                // The person may have edited it, and may want their words back.
                files::rename(&path, &files::free_name(&path.with_extension("damaged")))?;
                Settings::default()
            }
            read => read.unwrap_or_default(),
        };
        change(&mut settings);
        settings.format = SETTINGS_FORMAT;
        fs::create_dir_all(&self.root).at(&self.root)?;
        private::write(&path, files::to_json(&settings)?.as_bytes())
    }

    pub fn lock(&self) -> Result<Lock> {
        fs::create_dir_all(&self.root).at(&self.root)?;
        let path = self.root.join("lock");
        let file =
            File::options().create(true).truncate(false).write(true).open(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Lock { _file: file }),
            Err(TryLockError::WouldBlock) => Err(HomeError::Busy.into()),
            Err(TryLockError::Error(error)) => Err(Error::io(&path, &error)),
        }
    }

    /// Deletes the records, lets go of the lock, and returns the files that are left.
    /// The home may be a folder that the person named and also uses, so a file goes only if both its
    /// name and its content are ours.
    pub fn erase(&self, lock: impl Sized) -> Result<Vec<PathBuf>> {
        let entries = history::entry_files(self).into_iter().map(|(_, path)| path);
        let settings = Some(self.settings_file())
            .filter(|path| self.settings_fault().is_none() && !is_foreign(path));
        let mut records = entries.filter(|path| history::read(path).is_ok()).chain(settings);
        records.try_for_each(|file| erase(&file, Proof::Record))?;
        for log in files::children(&self.logs()) {
            erase(&log, Proof::Content(&|bytes| is_our_log(files::file_name(&log), bytes)))?;
        }
        drop(lock);
        erase(&self.root.join("lock"), Proof::Content(&<[u8]>::is_empty))?;
        let aside = self.root.join("aside");
        let folders =
            [self.journal(), self.logs(), aside.clone(), self.own_store(), self.root.clone()];
        files::children(&aside).iter().chain(&folders).for_each(|folder| erase_if_empty(folder));
        Ok(files::children(&self.root))
    }
}

fn is_our_log(name: &str, bytes: &[u8]) -> bool {
    match name {
        "activity.jsonl" | "activity-older.jsonl" => {
            bytes.is_empty() || bytes.starts_with(b"{\"format\":")
        }
        "cudafit-crash.txt" | "renderer-attempt" => true,
        _ => name.starts_with("cudafit-result-") && name.ends_with(".json"),
    }
}

/// Another program's settings, in a folder that the person has named as the home.
fn is_foreign(settings: &Path) -> bool {
    let found = files::read_text(settings)
        .ok()
        .and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    let mut ours = serde_json::json!(Settings::default());
    // It is written only while there is such work.
    ours["creating"] = serde_json::Value::Null;
    found.is_some_and(|found| {
        found.as_object().is_none_or(|keys| keys.keys().any(|key| ours.get(key).is_none()))
    })
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_lock_is_refused_until_the_first_is_gone() {
        let root = tempfile::tempdir().unwrap();
        let home = Home::at(root.path());
        let first = home.lock().unwrap();
        assert_eq!(home.lock().err(), Some(Error::from(HomeError::Busy)));
        drop(first);
    }
}
