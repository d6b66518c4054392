//! For every file that a framework opens: the copy that wins, and the others.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::list::unique;
use crate::base::os::Os;
use crate::catalog::Catalog;
use crate::catalog::component::{Component, Library};
use crate::cuda::library::LibraryFile;
use crate::gpu::binary::ZLIB;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::matching::need::Need;

#[derive(Clone, Debug, Serialize)]
pub struct LibraryRow {
    pub name: String,
    /// `None` for Microsoft's runtime.
    pub component: Option<Component>,
    /// Whether a GPU can compute without it.
    pub optional: bool,
    /// In the order of the search: the first wins and hides the rest.
    pub copies: Vec<LibraryFile>,
    /// Copies in folders that are not searched.
    pub unsearched: Vec<LibraryFile>,
    /// What the winner needs in turn, and will not find.
    pub missing_imports: Vec<String>,
    pub missing_symbols: Vec<String>,
}

impl LibraryRow {
    pub fn winner(&self) -> Option<&LibraryFile> {
        self.copies.first()
    }

    /// Whether the copy that wins is genuine, and has all that it needs.
    pub fn is_sound(&self) -> bool {
        self.winner().is_some_and(LibraryFile::is_genuine)
            && self.missing_imports.is_empty()
            && self.missing_symbols.is_empty()
    }
}

pub(super) fn rows(
    catalog: &Catalog,
    machine: &Machine,
    environment: &Environment,
    need: &Need,
) -> Vec<LibraryRow> {
    let here = Some(environment);
    let row = |name: &str, optional, copies: Vec<&LibraryFile>| {
        let all = machine.copies(here, name).into_iter();
        let winner = copies.first().copied();
        let imports = winner.into_iter().flat_map(|winner| {
            let tracked = winner.imports().iter().filter(|name| is_tracked(name));
            tracked.filter(|name| machine.provider(here, winner, name).is_none())
        });
        let symbols = winner.into_iter().flat_map(|winner| environment.symbols_missed_by(winner));
        LibraryRow {
            name: name.to_owned(),
            component: Component::of_file(name),
            optional,
            unsearched: all.filter(|file| !copies.contains(file)).cloned().collect(),
            missing_imports: imports.cloned().collect(),
            missing_symbols: symbols.map(|missing| missing.symbol.clone()).collect(),
            copies: copies.into_iter().cloned().collect(),
        }
    };
    let searched = |name: &str, optional| row(name, optional, machine.reachable(here, name));

    let mut rows: Vec<LibraryRow> = Vec::new();
    let cudnn = need.libraries.iter().find(|library| library.component == Component::Cudnn);
    let found = cudnn.and_then(|library| machine.reachable(here, &library.file).first()?.version());
    for library in need.with_cudnn(found).all_libraries(catalog) {
        let user = rows
            .iter()
            .find(|row| row.component == Some(library.component))
            .and_then(LibraryRow::winner);
        let mut copies = machine.reachable(here, &library.file);
        if copies.is_empty() && !need.libraries.contains(&library) {
            copies.extend(user.and_then(|user| machine.provider(here, user, &library.file)));
        }
        rows.push(row(&library.file, false, copies));
    }
    if rows.iter().filter_map(LibraryRow::winner).any(LibraryFile::imports_zlib) {
        rows.push(searched(ZLIB, false));
    }
    let version = environment.framework.as_ref().map(|framework| &framework.version);
    let rules = environment.framework.as_ref().and_then(|found| catalog.framework(&found.module));
    let runtime = rules
        .iter()
        .flat_map(|rules| &rules.microsoft_runtime)
        .filter(|(_, since)| machine.os == Os::Windows && version >= Some(since));
    rows.extend(runtime.map(|(name, _)| searched(name, false)));
    rows.extend(
        need.cupti.iter().filter(|name| !need.opens(name)).map(|name| searched(name, true)),
    );

    if need.compiles_with_nvvm() {
        // Each part is looked for by itself: in the environment, in the named toolkit, and beside
        // a runtime that the system finds.
        let runtime = rows.iter().filter(|row| row.component == Some(Component::Cudart));
        let runtimes: Vec<_> = runtime.flat_map(|row| &row.copies).collect();
        let own = environment.groups.iter();
        let named = ["CUDA_HOME", "CUDA_PATH"].iter().find_map(|name| machine.variables.get(*name));
        let others = machine.groups_for(here).filter(|group| {
            named.is_some_and(|root| machine.os.same_path(root.as_ref(), &group.root))
                || runtimes.iter().any(|file| group.files.contains(file))
        });
        let copies = unique(own.chain(others).flat_map(|group| group.of(Component::Libdevice)));
        rows.push(row("libdevice.10.bc", false, copies));
    }
    let Some(libdevice_since) = rules.and_then(|rules| rules.libdevice_since.as_ref()) else {
        return rows;
    };
    let roots = xla_roots(machine, environment, need);
    let below_roots = |name: &str, folders: Vec<PathBuf>| {
        let all = machine.copies(here, name);
        let mut copies: Vec<&LibraryFile> = Vec::new();
        for folder in folders {
            copies.extend(all.iter().find(|file| {
                machine.os.same_path(&file.folder, &folder) && !copies.contains(file)
            }));
        }
        copies
    };
    let libdevice = below_roots(
        "libdevice.10.bc",
        roots.iter().map(|root| machine.os.join(root, "nvvm/libdevice")).collect(),
    );
    rows.push(row("libdevice.10.bc", version < Some(libdevice_since), libdevice));
    if need.extras.contains(&Component::Ptxas) {
        let name = if machine.os == Os::Windows { "ptxas.exe" } else { "ptxas" };
        let wired = environment.active_wiring().and_then(|wiring| wiring.tools.clone());
        let folders = roots
            .iter()
            .map(|root| machine.os.join(root, "bin"))
            .chain(wired)
            .chain(machine.search.path.clone());
        rows.push(row(name, true, below_roots(name, folders.collect())));
    }
    rows
}

/// The imports whose absence a snapshot can show.
fn is_tracked(name: &str) -> bool {
    Component::of_file(name).is_some() || Library::is_microsoft_runtime(name)
}

/// Where XLA looks for `nvvm/libdevice` and `bin/ptxas`.
fn xla_roots(machine: &Machine, environment: &Environment, need: &Need) -> Vec<PathBuf> {
    let named = machine
        .variables
        .get("XLA_FLAGS")
        .and_then(|flags| flags.split_once("xla_gpu_cuda_data_dir="))
        .and_then(|(_, rest)| match rest.chars().next()? {
            quote @ ('"' | '\'') => rest.split(quote).nth(1),
            _ => rest.split(' ').next(),
        });
    let wired = environment.active_wiring().and_then(|wiring| wiring.xla_root.clone());
    let built_in = match machine.os {
        Os::Windows => vec![
            format!(r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v{}", need.cuda).into(),
        ],
        Os::Linux => {
            let from_pip = environment.framework.iter().flat_map(|found| {
                ["cuda_nvcc".to_owned(), format!("cu{}", need.cuda.major())]
                    .map(|name| Os::Linux.join(&found.site_packages, &format!("nvidia/{name}")))
            });
            [format!("/usr/local/cuda-{}", need.cuda).into(), "/usr/local/cuda".into()]
                .into_iter()
                .chain(from_pip)
                .collect()
        }
    };
    named.map(Path::new).map(Path::to_owned).or(wired).into_iter().chain(built_in).collect()
}
