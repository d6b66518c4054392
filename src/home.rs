//! cudafit's own folder: the cache, the journal, the logs, the settings and, by default, the store.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result, shown};
use crate::settings::Settings;
use crate::{files, system};

const SETTINGS_FORMAT: u32 = 1;
const KEPT_RECORD: &str = "cudafit-kept.json";

#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    /// A home that the person named holds the store whatever its name looks like.
    named: bool,
    /// Takes the place of the usual store for this run.
    pub store: Option<PathBuf>,
}

/// Held while anything is being changed. The system lets go of it when the process dies.
pub struct Lock {
    _file: File,
}

impl Home {
    pub fn locate() -> Result<Self> {
        let home = match std::env::var_os("CUDAFIT_HOME").filter(|value| !value.is_empty()) {
            Some(root) => Self::at(Path::new(&root)),
            None => {
                let usual = dirs::data_local_dir().map(|folder| folder.join("cudafit"));
                // A kept copy belongs to the home that it lies in.
                let beside =
                    std::env::current_exe().ok().and_then(|exe| Some(exe.parent()?.to_owned()));
                let kept = beside.filter(|folder| folder.join(KEPT_RECORD).is_file());
                let named = kept.is_some() && kept != usual;
                Self { root: kept.or(usual).ok_or(Error::NoHome)?, named, store: None }
            }
        };
        match home.root.to_str() {
            Some(_) => Ok(home),
            None => Err(Error::UnusableFolderName { path: shown(&home.root) }),
        }
    }

    pub fn at(root: &Path) -> Self {
        Self { root: files::absolute(root), named: true, store: None }
    }

    /// The home that an administrator keeps for every account, unless one is named.
    pub fn for_all_users(self) -> Self {
        if self.named { self } else { Self::at(&system::shared_home()) }
    }

    /// Makes it one that every account can read, and only an administrator can write.
    pub fn share(&self) -> Result<()> {
        let path = shown(&self.root);
        match system::share_folder(&self.root) {
            Ok(true) => Ok(()),
            Ok(false) => Err(Error::NotShareable { path }),
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(Error::NeedsAdministrator { path })
            }
            Err(error) => Err(Error::io(&self.root, &error)),
        }
    }

    /// Any account could have made a folder of that name, so its owner is looked at first.
    pub fn shared_store(&self) -> Option<PathBuf> {
        let shared = Self::at(&system::shared_home());
        (!self.named && system::is_administrators(&shared.root)).then(|| shared.own_store())
    }

    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    pub fn journal(&self) -> PathBuf {
        self.root.join("journal")
    }

    pub fn logs(&self) -> PathBuf {
        self.root.join("logs")
    }

    pub fn kept_record(&self) -> PathBuf {
        self.root.join(KEPT_RECORD)
    }

    pub fn kept_program(&self) -> PathBuf {
        self.root.join(format!("cudafit{}", std::env::consts::EXE_SUFFIX))
    }

    /// A name, not yet in use, for a folder of files that are moved aside.
    pub fn new_aside(&self) -> PathBuf {
        self.root.join("aside").join(jiff::Timestamp::now().as_millisecond().to_string())
    }

    pub fn own_store(&self) -> PathBuf {
        self.root.join("sets")
    }

    /// Where new sets go unless the person picks a folder.
    pub fn default_store(&self) -> PathBuf {
        self.store.clone().unwrap_or_else(|| self.usual_store())
    }

    pub fn usual_store(&self) -> PathBuf {
        let remembered = self.settings().store.filter(|store| store.is_dir());
        remembered.or_else(|| self.private_store()).unwrap_or_else(|| self.own_store())
    }

    /// A folder still to be made, for Windows profiles whose path trips up NVRTC and XLA.
    pub fn private_store(&self) -> Option<PathBuf> {
        if self.named || !cfg!(windows) {
            return None;
        }
        plain_alternative(&self.root, Path::new(&std::env::var_os("ProgramData")?))
    }

    /// Settings are conveniences, so a damaged file counts as none.
    pub fn settings(&self) -> Settings {
        files::read_versioned(&self.settings_file(), SETTINGS_FORMAT).unwrap_or_default()
    }

    /// Why the settings count as none, if there is a file of them.
    pub fn settings_fault(&self) -> Option<Error> {
        let path = Some(self.settings_file()).filter(|path| path.exists())?;
        files::read_versioned::<Settings>(&path, SETTINGS_FORMAT).err()
    }

    pub fn update_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        let path = self.settings_file();
        let mut settings: Settings = match files::read_versioned(&path, SETTINGS_FORMAT) {
            Err(newer @ Error::NewerFormat { .. }) => return Err(newer),
            Err(Error::BadFile { .. }) => {
                // The person may have edited it, and may want their words back.
                files::rename(&path, &path.with_extension("damaged"))?;
                Settings::default()
            }
            read => read.unwrap_or_default(),
        };
        change(&mut settings);
        settings.format = SETTINGS_FORMAT;
        fs::create_dir_all(&self.root).at(&self.root)?;
        files::write_atomically(&path, files::to_json(&settings)?.as_bytes())
    }

    pub fn lock(&self) -> Result<Lock> {
        fs::create_dir_all(&self.root).at(&self.root)?;
        let path = self.root.join("lock");
        let file =
            File::options().create(true).truncate(false).write(true).open(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Lock { _file: file }),
            Err(TryLockError::WouldBlock) => Err(Error::Busy),
            Err(TryLockError::Error(error)) => Err(Error::io(&path, &error)),
        }
    }

    /// Deletes the records, lets go of the lock, and returns the files that are left.
    /// The home may be a folder that the person named and also uses, so each goes by its name.
    pub fn erase(&self, lock: impl Sized) -> Result<Vec<PathBuf>> {
        let is_ours = |path: &PathBuf| {
            let name = files::file_name(path);
            let is_entry =
                name.split_once(".json").is_some_and(|(number, _)| number.parse::<u32>().is_ok());
            is_entry
                || ["activity", "cudafit-", "renderer-"].iter().any(|start| name.starts_with(start))
        };
        let records =
            [self.journal(), self.logs()].into_iter().flat_map(|folder| files::children(&folder));
        records
            .filter(is_ours)
            .chain([self.settings_file()])
            .try_for_each(|file| files::remove_file(&file))?;
        drop(lock);
        files::remove_file(&self.root.join("lock"))?;
        for folder in files::children(&self.root.join("aside")) {
            let _ = fs::remove_dir(folder);
        }
        for folder in [
            self.journal(),
            self.logs(),
            self.root.join("aside"),
            self.own_store(),
            self.root.clone(),
        ] {
            let _ = fs::remove_dir(folder);
        }
        Ok(files::children(&self.root))
    }

    fn settings_file(&self) -> PathBuf {
        self.root.join("settings.json")
    }
}

/// An existing folder is never taken: another account could have made it, and could write there.
fn plain_alternative(root: &Path, shared: &Path) -> Option<PathBuf> {
    if root.to_string_lossy().chars().all(|c| c.is_ascii_graphic()) {
        return None;
    }
    (1..100).map(|number| shared.join(format!("cudafit-{number}"))).find(|path| !path.exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_with_spaces_or_chinese_gets_a_new_plain_folder() {
        let shared = tempfile::tempdir().unwrap();
        fs::create_dir(shared.path().join("cudafit-1")).unwrap();
        let pick = |root: &str| plain_alternative(Path::new(root), shared.path());
        assert_eq!(pick(r"C:\Users\li\AppData"), None);
        assert_eq!(pick(r"C:\Users\小明\AppData"), Some(shared.path().join("cudafit-2")));
        assert_eq!(pick(r"C:\Users\A B\AppData"), Some(shared.path().join("cudafit-2")));
    }

    #[test]
    fn a_second_lock_is_refused_until_the_first_is_gone() {
        let root = tempfile::tempdir().unwrap();
        let home = Home::at(root.path());
        let first = home.lock().unwrap();
        assert!(matches!(home.lock(), Err(Error::Busy)));
        drop(first);
    }
}
