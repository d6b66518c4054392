//! A program with no Python to wire, such as a PyInstaller folder. Its binaries say what it needs.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::build::imported;
use super::ctranslate2;
use crate::base::env::Env;
use crate::base::files::{children, file_name};
use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::catalog::{Catalog, PROGRAM, Rules};
use crate::framework::installed::{Build, Framework, Tags};
use crate::python::package::is_binary;

/// Where packers put what they bundle. The exe may lie in Downloads, so no other folder counts.
const INNER_FOLDERS: [&str; 4] = ["_internal", "runtimes", "lib", "bin"];
const FILE_LIMIT: usize = 50_000;

/// The program at `path`, or in that folder: the one named like it, or else the largest.
pub fn locate(path: &Path) -> Option<PathBuf> {
    let candidates = if path.is_dir() { children(path) } else { vec![path.to_owned()] };
    let likeness = |file: &PathBuf| {
        (file.file_stem() == path.file_name(), file.metadata().map_or(0, |found| found.len()))
    };
    candidates.into_iter().filter(|file| is_program(file)).max_by_key(likeness)
}

fn is_program(file: &Path) -> bool {
    let mut start = [0; 4];
    !is_library(file)
        && file.is_file()
        && std::fs::File::open(file).and_then(|mut open| open.read_exact(&mut start)).is_ok()
        && (start.starts_with(b"MZ") || start == *b"\x7fELF")
}

fn is_library(file: &Path) -> bool {
    is_binary(&file_name(file).to_ascii_lowercase())
}

/// The frameworks that a packer has put into the program, with their libraries.
pub fn packed(catalog: &Catalog, env: &Env, root: &Path) -> Vec<Framework> {
    let read = |rules: &Rules| {
        let mut sites = INNER_FOLDERS.iter().map(|name| root.join(name)).chain([root.to_owned()]);
        let site = sites.find(|site| site.join(&rules.module).join("lib").is_dir())?;
        let mut found = Framework::new(&rules.module, &rules.module, Version::none(), &site);
        super::inspect(env, &mut found);
        Some(found).filter(|found| found.gpu_build == Some(false) || found.build.is_some())
    };
    catalog.frameworks.iter().filter(|rules| rules.index.is_some()).filter_map(read).collect()
}

/// `None` if nothing in it asks for CUDA.
pub fn read(catalog: &Catalog, program: &Path) -> Option<Framework> {
    let root = program.parent()?;
    let modules = catalog.frameworks.iter().map(|rules| &rules.module);
    let modules = modules.flat_map(|module| [module.clone(), format!("{module}.libs")]);
    let inner = INNER_FOLDERS.map(String::from).into_iter().chain(modules);
    let below =
        inner.flat_map(|name| walkdir::WalkDir::new(root.join(name)).max_depth(5)).flatten();
    let files =
        children(root).into_iter().chain(below.map(walkdir::DirEntry::into_path)).take(FILE_LIMIT);
    let (carried, own): (Vec<_>, Vec<_>) = files
        .filter(|file| is_library(file) && file.is_file())
        .partition(|file| Component::of_file(file_name(file)).is_some());
    let mut tags = Tags::new();
    for binary in own.iter().map(PathBuf::as_path).chain([program]) {
        tags.extend(imported(binary));
        tags.extend(ctranslate2::opened_by(binary));
    }
    // Programs use it through plug-ins that they can do without.
    tags.retain(|stem, _| Component::of_file(stem) != Some(Component::Tensorrt));
    let folders: BTreeSet<_> = carried.iter().filter_map(|file| file.parent()).collect();
    Some(Framework {
        dist_info: file_name(program).to_owned(),
        build: Some(Build::opening(tags)?),
        runpath: folders.into_iter().map(Path::to_owned).collect(),
        ..Framework::new(PROGRAM, file_name(program), Version::none(), root)
    })
}
