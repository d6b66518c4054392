//! Finds Python environments when none is active, as after a double-click.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{STORE_MARK, poetry};
use crate::base::files::{children, file_name};
use crate::base::os::Os;
use crate::base::{files, parallel};
use crate::catalog::Catalog;
use crate::machine::environment::Environment;
use crate::machine::snapshot::SearchPaths;
use crate::net::condarc::Condarc;

const CONDA_NAMES: [&str; 7] =
    ["anaconda3", "miniconda3", "miniforge3", "mambaforge", "micromamba", "anaconda", "conda"];
/// Folders, below the home folder, in which each child is an environment or a Python.
const COLLECTIONS: [&str; 11] = [
    ".conda/envs",
    ".virtualenvs",
    "Envs",
    ".venvs",
    "venvs",
    ".pyenv/versions",
    ".pyenv/pyenv-win/versions",
    ".local/share/uv/python",
    ".local/share/virtualenvs",
    ".local/share/mamba/envs",
    ".cache/pypoetry/virtualenvs",
];
/// Folders, below the home folder, in which each child may be a project with an environment.
const PROJECTS: [&str; 7] =
    ["", "PycharmProjects", "Desktop", "Documents", "projects", "source/repos", "code"];
const VENV_NAMES: [&str; 3] = [".venv", "venv", "env"];

/// Those with a framework come first.
pub fn discover(catalog: &Catalog, search: &SearchPaths, own: Vec<PathBuf>) -> Vec<Environment> {
    let mut roots = candidates(dirs::home_dir().as_deref());
    roots.extend(system_candidates());
    let on_path = search.inherited_path.iter().chain(&search.path);
    let programs =
        on_path.flat_map(|f| ["python.exe", "python3", "python"].map(|name| f.join(name)));
    roots.extend(programs.filter(|program| program.is_file()));
    roots.extend(own);
    open_all(catalog, &roots)
}

/// conda, mamba, micromamba and uv: on PATH, where they install themselves, or in an environment.
pub fn tools(search: &SearchPaths, environments: &[Environment]) -> Vec<PathBuf> {
    let installed = environments.iter().flat_map(|found| found.root.ancestors().take(3));
    let mut folders: Vec<_> =
        installed.flat_map(|root| ["Scripts", "bin"].map(|name| root.join(name))).collect();
    folders.extend(search.inherited_path.iter().chain(&search.path).cloned());
    folders.extend(
        dirs::home_dir()
            .iter()
            .flat_map(|home| [".local/bin", ".cargo/bin"].map(|place| Os::HOST.join(home, place))),
    );
    let find = |name: &str| {
        folders
            .iter()
            .map(|folder| folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
            .find(|path| path.is_file())
    };
    ["conda", "mamba", "micromamba", "uv"].into_iter().filter_map(find).collect()
}

fn open_all(catalog: &Catalog, roots: &[PathBuf]) -> Vec<Environment> {
    let mut seen = BTreeSet::new();
    let roots: Vec<_> =
        roots.iter().filter(|r| r.exists() && seen.insert(Os::HOST.path_key(r))).collect();
    let opened = parallel::map(&roots, parallel::cores(), |root| {
        Environment::open_python(catalog, root).ok()
    });
    let mut seen = BTreeSet::new();
    let real = |found: &Environment| dunce::canonicalize(&found.root).unwrap_or(found.root.clone());
    let mut found: Vec<_> = opened.into_iter().flatten().filter(|e| seen.insert(real(e))).collect();
    found.sort_by_key(|environment| environment.framework.is_none());
    found
}

fn candidates(home: Option<&Path>) -> Vec<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).map(PathBuf::from);
    let mut roots: Vec<_> =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).collect();
    let mut collections: Vec<_> =
        ["WORKON_HOME", "UV_PYTHON_INSTALL_DIR"].into_iter().filter_map(variable).collect();
    collections.extend(variable("PYENV_ROOT").map(|root| root.join("versions")));
    collections.extend(variable("MAMBA_ROOT_PREFIX").map(|root| root.join("envs")));
    collections.extend(poetry::collections());
    let mut projects: Vec<_> = std::env::current_dir().into_iter().collect();
    // OneDrive moves these, and Linux names them in the person's language.
    let known = [dirs::desktop_dir(), dirs::document_dir(), dirs::download_dir()];
    projects.extend(known.iter().flatten().flat_map(|folder| children(folder)));
    if let Some(home) = home {
        let listed = files::read_text(&home.join(".conda/environments.txt")).unwrap_or_default();
        roots.extend(
            listed.lines().map(|line| PathBuf::from(line.trim())).filter(|p| p.is_absolute()),
        );
        roots.extend(conda_installations(home));
        collections.extend(COLLECTIONS.map(|place| Os::HOST.join(home, place)));
        for folder in Condarc::read_all(None, &mut Default::default())
            .into_iter()
            .flat_map(|condarc| condarc.envs_dirs)
        {
            let in_home = folder
                .strip_prefix('~')
                .map(|rest| home.join(rest.trim_start_matches(['/', '\\'])));
            collections.push(in_home.unwrap_or(folder.into()));
        }
        projects.push(home.to_owned());
        projects.extend(PROJECTS.iter().flat_map(|place| children(&Os::HOST.join(home, place))));
    }
    roots.extend(collections.iter().flat_map(|collection| children(collection)));
    let mut seen = BTreeSet::new();
    projects.retain(|project| seen.insert(project.clone()));
    let venvs = projects
        .iter()
        .flat_map(|p| VENV_NAMES.map(|name| p.join(name)).into_iter().chain([p.clone()]));
    roots.extend(venvs.filter(|folder| folder.join("pyvenv.cfg").is_file()));
    roots.extend(
        projects.iter().flat_map(|project| children(&Os::HOST.join(project, ".pixi/envs"))),
    );
    with_conda_environments(roots)
}

fn system_candidates() -> Vec<PathBuf> {
    let mut roots = Vec::new();
    #[cfg(windows)]
    roots.extend(crate::base::registry::python_installations());
    if let Some(local) = dirs::data_local_dir().filter(|_| cfg!(windows)) {
        let aliases = children(&local.join(r"Microsoft\WindowsApps")).into_iter();
        let aliases: Vec<_> =
            aliases.filter(|folder| file_name(folder).starts_with(STORE_MARK)).collect();
        // The registry names the package's own folder, from which nothing may be started.
        roots.retain(|root: &PathBuf| !root.to_string_lossy().contains(STORE_MARK));
        roots.extend(aliases);
        roots.extend(children(&local.join(r"Programs\Python")));
        roots.extend(conda_installations(&local));
        roots.extend(dirs::data_dir().iter().flat_map(|data| children(&data.join(r"uv\python"))));
    }
    let shared =
        if cfg!(windows) { &[r"C:\ProgramData", r"C:\", r"D:\", r"E:\"][..] } else { &["/opt"] };
    roots.extend(shared.iter().flat_map(|place| conda_installations(Path::new(place))));
    with_conda_environments(roots)
}

fn conda_installations(place: &Path) -> Vec<PathBuf> {
    let is_conda = |path: &PathBuf| CONDA_NAMES.contains(&file_name(path).to_lowercase().as_str());
    children(place).into_iter().filter(is_conda).collect()
}

fn with_conda_environments(roots: Vec<PathBuf>) -> Vec<PathBuf> {
    let with_children = |root: PathBuf| {
        let environments = children(&root.join("envs"));
        std::iter::once(root).chain(environments)
    };
    roots.into_iter().flat_map(with_children).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn finds_environments_that_are_not_active() {
        let home = tempfile::tempdir().unwrap();
        let elsewhere = tempfile::tempdir().unwrap();
        let places = [
            (home.path().join("Anaconda3"), "conda-meta"),
            (home.path().join("Anaconda3/envs/深度 学习"), "conda-meta"),
            (elsewhere.path().join("listed"), "conda-meta"),
            (home.path().join("PycharmProjects/demo/venv"), "pyvenv.cfg"),
            (home.path().join(".pyenv/pyenv-win/versions/3.10.5"), "python.exe"),
            (home.path().join(".local/share/uv/python/cpython-3.10"), "python.exe"),
        ];
        for (root, mark) in &places {
            fs::create_dir_all(root.join("Lib/site-packages")).unwrap();
            match *mark {
                "conda-meta" => fs::create_dir(root.join(mark)).unwrap(),
                _ => fs::write(root.join(mark), "").unwrap(),
            }
        }
        fs::create_dir(home.path().join(".conda")).unwrap();
        let list = format!("{0}\r\n{0}\r\n{0}-deleted\r\n", places[2].0.display());
        fs::write(home.path().join(".conda/environments.txt"), list).unwrap();

        let found = open_all(&Catalog::built_in().unwrap(), &candidates(Some(home.path())));
        for (root, _) in &places {
            let times = found.iter().filter(|e| Os::HOST.same_path(&e.root, root)).count();
            assert_eq!(times, 1, "{}", root.display());
        }
    }
}
