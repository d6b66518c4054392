//! Finds the NVIDIA libraries that are already on the machine, and groups those that belong together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::headers;
use super::library::{ASIDE_SUFFIX, LibraryFile, LibraryGroup, Origin};
use super::set::InstalledSet;
use crate::base::env::Env;
use crate::base::files::{children, file_name};
use crate::base::os::Os;
use crate::base::search_paths::SearchPaths;
use crate::base::system;
use crate::base::variables::variable;
use crate::catalog::component::{Component, Library};
use crate::gpu::binary::{Identity, symbols};

/// Where a toolkit keeps libraries and tools. `bin/bin` is what a careless unzip leaves.
const TOOLKIT_FOLDERS: [&str; 9] = [
    "bin",
    "bin/x64",
    "bin/bin",
    "lib64",
    "lib",
    "extras/CUPTI/lib64",
    "extras/CUPTI/libx64",
    "nvvm/libdevice",
    "cuda/bin",
];

impl LibraryFile {
    fn read(path: PathBuf, folder: &Path) -> Option<Self> {
        let name = file_name(&path).to_owned();
        let lower = name.to_ascii_lowercase();
        let component = Component::of_file(&name);
        let is_tool = matches!(lower.as_str(), "ptxas" | "ptxas.exe" | "libdevice.10.bc");
        let is_library = lower.ends_with(".dll") || lower.contains(".so.");
        let is_runtime = Library::is_microsoft_runtime(&name);
        let wanted = is_runtime || component.is_some_and(|c| !c.is_compiler_tool());
        if !(is_tool || is_library && wanted) || !path.is_file() {
            return None;
        }
        let identity = if is_tool { None } else { Identity::read(&path) };
        let own_name = identity.as_ref().and_then(|identity| identity.own_name.as_ref());
        if own_name.is_some_and(|own| name.starts_with(&format!("{own}."))) {
            return None; // The real file behind a link that is listed too.
        }
        let xla_root =
            if folder.ends_with("nvvm/libdevice") { folder.ancestors().nth(2) } else { None };
        let xla_root = xla_root.map(Path::to_owned);
        let has_headers = |root: &&Path| {
            component == Some(Component::Cudart) && root.join("include/cuda_runtime.h").is_file()
        };
        Some(Self {
            cuda_root: folder.ancestors().skip(1).take(2).find(has_headers).map(Path::to_owned),
            has_plain_name: name
                .split_once(".so.")
                .is_some_and(|(stem, _)| folder.join(format!("{stem}.so")).exists()),
            bytes: path.metadata().ok()?.len(),
            name,
            path,
            folder: folder.to_owned(),
            component,
            identity,
            xla_root,
        })
    }
}

impl LibraryGroup {
    /// `None` if the folders hold nothing of interest.
    pub fn read(origin: Origin, root: &Path, folders: &[PathBuf]) -> Option<Self> {
        let in_folder = |folder: &PathBuf| -> Vec<_> {
            children(folder)
                .into_iter()
                .filter_map(|path| LibraryFile::read(path, folder))
                .collect()
        };
        let mut files: Vec<_> = folders.iter().flat_map(in_folder).collect();
        // A set's files came out of verified archives, whatever they call themselves.
        if origin == Origin::Set {
            files.iter_mut().flat_map(|file| &mut file.identity).for_each(|id| id.own_name = None);
        }
        let runtimes =
            files.iter().filter(|f| f.component == Some(Component::Cudart) && f.is_genuine());
        let mut releases: Vec<_> = runtimes.filter_map(|f| Some(f.version()?.series())).collect();
        releases.dedup();
        let cuda = if releases.len() == 1 { releases.pop() } else { None };
        // Only now: wheels of two CUDAs share one header, which must not speak for the group.
        for file in &mut files {
            if let Some(identity) = file.identity.as_mut().filter(|id| id.version.is_none()) {
                identity.version = headers::version(file.component, &file.folder, &file.name);
            }
        }
        (!files.is_empty()).then(|| Self {
            origin,
            root: root.to_owned(),
            cuda,
            files,
            noexec: system::forbids_code(root),
        })
    }

    pub fn of_folder(folder: &Path) -> Option<Self> {
        Self::read(Origin::Folder, folder, &[folder.to_owned()])
    }

    pub fn read_toolkit(origin: Origin, root: &Path) -> Option<Self> {
        let mut folders = TOOLKIT_FOLDERS.map(|folder| Os::HOST.join(root, folder)).to_vec();
        // In a set with nvcc, lib64 is another name for lib.
        folders.retain(|folder| origin != Origin::Set || !folder.is_symlink());
        Self::read(origin, root, &folders)
    }

    fn read_set(set: &InstalledSet) -> Option<Self> {
        let mut group = Self::read_toolkit(Origin::Set, &set.path)?;
        group.cuda = set.manifest.cuda.clone();
        group.discount(&set.altered_files());
        let cudnn = group.files.iter_mut().filter(|file| file.component == Some(Component::Cudnn));
        for identity in cudnn.filter_map(|file| file.identity.as_mut()) {
            identity.version = identity.version.take().or(set.manifest.cudnn.clone());
            identity.for_cuda = set.manifest.cudnn_for_cuda.clone();
        }
        Some(group)
    }

    /// A library that was cut short still tells its name and its version.
    fn discount(&mut self, altered: &[PathBuf]) {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let has_lost_headers =
            altered.iter().any(|path| path.starts_with(self.root.join("include")));
        let altered: Vec<_> = altered.iter().map(|path| real(path)).collect();
        self.files.retain_mut(|file| {
            if has_lost_headers {
                file.cuda_root = None;
            }
            let is_altered = !altered.is_empty() && altered.contains(&real(&file.path));
            if is_altered {
                file.identity = None;
            }
            !(is_altered && file.component.is_some_and(Component::is_compiler_tool))
        });
    }
}

/// Our sets, the toolkits, and whatever else lies in a searched folder.
pub fn machine_groups(env: &Env, search: &SearchPaths, sets: &[InstalledSet]) -> Vec<LibraryGroup> {
    let mut groups: Vec<_> = sets.iter().filter_map(LibraryGroup::read_set).collect();
    let mut seen: BTreeSet<_> = sets.iter().map(|set| Os::HOST.path_key(&set.path)).collect();
    let searched = match Os::HOST {
        Os::Windows => [&search.system, &search.path, &search.inherited_path],
        Os::Linux => [&search.library_path, &search.system, &search.path],
    };
    let searched: Vec<_> = searched.into_iter().flatten().collect();
    let beside_a_searched_folder = searched.iter().filter_map(|folder| folder.parent());
    let unlisted = beside_a_searched_folder
        .filter(|root| root.join("nvvm").is_dir() || root.join("extras/CUPTI").is_dir());
    for root in toolkit_roots(env).into_iter().chain(unlisted.map(Path::to_owned)) {
        if seen.insert(Os::HOST.path_key(&root)) {
            groups.extend(LibraryGroup::read_toolkit(Origin::Toolkit, &root));
        }
    }
    let folders = groups.iter().flat_map(|group| &group.files).map(|file| &file.folder);
    let mut seen: BTreeSet<_> = folders.map(|folder| Os::HOST.path_key(folder)).collect();
    for folder in searched.into_iter().chain(&cudnn_folders(env)).chain(&tensorrt_folders(env)) {
        if seen.insert(Os::HOST.path_key(folder)) {
            let in_windows = cfg!(windows) && search.system.contains(folder);
            let origin = if in_windows { Origin::Windows } else { Origin::Folder };
            groups.extend(LibraryGroup::read(origin, folder, std::slice::from_ref(folder)));
        }
    }
    groups
}

fn program_files(env: &Env, below: &str) -> Vec<PathBuf> {
    let root = if cfg!(windows) { variable(env, "ProgramFiles") } else { None };
    root.map(|root| children(&Os::HOST.join(Path::new(&root), below))).unwrap_or_default()
}

fn in_unix_places(start: &str) -> impl Iterator<Item = PathBuf> {
    let places: &[&str] = if cfg!(unix) { &["/usr/local", "/opt"] } else { &[] };
    places
        .iter()
        .flat_map(|place| children(place.as_ref()))
        .filter(move |path| file_name(path).starts_with(start))
}

pub fn toolkit_roots(env: &Env) -> Vec<PathBuf> {
    let mut roots = program_files(env, "NVIDIA GPU Computing Toolkit/CUDA");
    roots.extend(in_unix_places("cuda"));
    let names = env.names_from("CUDA_PATH_V").chain(["CUDA_PATH", "CUDA_HOME"]);
    roots.extend(names.filter_map(|name| variable(env, name)).map(PathBuf::from));
    roots.retain(|root| root.is_absolute() && !file_name(root).ends_with(ASIDE_SUFFIX));
    roots
}

/// TensorRT has no installer. These are the places where its archive is usually unpacked.
fn tensorrt_folders(env: &Env) -> Vec<PathBuf> {
    let mut roots = ["", "NVIDIA", "NVIDIA GPU Computing Toolkit"]
        .map(|below| program_files(env, below))
        .concat();
    roots.extend(in_unix_places(""));
    roots.retain(|root| file_name(root).starts_with("TensorRT"));
    roots.iter().flat_map(|root| [root.join("lib"), root.join("bin")]).collect()
}

/// cuDNN's installer keeps a folder for each CUDA below `bin`, and later an `x64` below that.
fn cudnn_folders(env: &Env) -> Vec<PathBuf> {
    let releases = program_files(env, "NVIDIA/CUDNN").into_iter();
    let below =
        releases.flat_map(|release| walkdir::WalkDir::new(release.join("bin")).max_depth(2));
    below
        .flatten()
        .filter(|entry| entry.file_type().is_dir())
        .map(|entry| entry.into_path())
        .collect()
}

pub fn first_missing(user: &Path, provider: &LibraryFile) -> Option<String> {
    let offered: BTreeSet<_> = symbols(&provider.path, None)?.into_iter().collect();
    symbols(user, Some(&provider.name))?.into_iter().find(|symbol| !offered.contains(symbol))
}
