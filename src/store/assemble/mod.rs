//! Puts a set together in a staging folder, from which it appears by one rename.

mod layout;
mod unpack;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};

pub use unpack::unpack;

use super::place::ensure_usable;
use super::verify;
use crate::base::control::TICK;
use crate::base::error::{At, Error, Result};
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::base::version::Version;
use crate::base::{files, parallel};
use crate::catalog::Catalog;
use crate::catalog::component::Component;
use crate::cuda::set::{LIBDEVICE, MANIFEST, Manifest, SET_FORMAT};
use crate::journal::Transaction;
use crate::journal::own_folder;
use crate::journal::step::Step;
use crate::matching::combination::Combination;
use crate::matching::set_plan::SetPlan;
use crate::net::Cache;

pub struct Arrivals {
    /// Verified files as they come, each with its archive's SHA-256.
    pub files: Receiver<(String, PathBuf)>,
    /// Where the drive is short of room: the cache that each download leaves once it is unpacked.
    pub drop_from: Option<Cache>,
}

/// Fails as cancelled if the arrivals end before the last archive has come.
pub fn create(
    transaction: &mut Transaction,
    catalog: &Catalog,
    (plan, card): (&SetPlan, Option<&Version>),
    set: &Path,
    arrivals: Arrivals,
    progress: &Progress,
) -> Result<()> {
    ensure_usable(set)?;
    let (combination, store) = (&plan.combination, set.parent().unwrap_or(set));
    transaction.make_folders(store)?;
    let staging = store.join(format!(".cudafit-{}-{}", std::process::id(), transaction.id()));
    transaction.make(Step::Staging { path: staging.clone() })?;

    let mut files = unpack_arrivals(combination, arrivals, &staging, progress)?;
    if let Some(loose) = combination.loose_libdevice() {
        let copy = Os::HOST.join(&staging, LIBDEVICE);
        files::create_parent(&copy)?;
        files.insert(LIBDEVICE.to_owned(), fs::copy(&loose.path, &copy).at(&loose.path)?);
    }
    verify::ensure(catalog, plan, &staging, card)?;
    #[cfg(unix)]
    if plan.need.framework.is_none() {
        files.extend(link_for_builds(&staging, combination.take_of(Component::Nvcc).is_some())?);
    }

    let manifest = files::to_json(&describe(combination, files))?;
    files::write_atomically(&staging.join(MANIFEST), manifest.as_bytes())?;
    let mark = own_folder::new_mark();
    own_folder::mark(&staging, mark, &staging)?;
    progress.control.checkpoint()?;
    transaction.make(Step::Set {
        mark: Some(mark),
        staging,
        path: set.to_owned(),
        replaces_empty_folder: set.exists(),
    })
}

fn unpack_arrivals(
    combination: &Combination,
    arrivals: Arrivals,
    staging: &Path,
    progress: &Progress,
) -> Result<BTreeMap<String, u64>> {
    let Arrivals { files, drop_from } = arrivals;
    let (arrivals, left, progress) = (Mutex::new(files), combination.takes.len(), progress.part());
    let threads = if drop_from.is_some() { 1 } else { parallel::cores().min(left) };
    let mut unpacked = parallel::on_threads(threads, || {
        let (hash, file) = loop {
            progress.control.checkpoint().ok()?;
            match parallel::lock(&arrivals).recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => {}
                arrival => break arrival.ok()?,
            }
        };
        let take = combination.takes.iter().find(|take| take.archive.sha256 == hash)?;
        let written = unpack(&file, take, staging, &progress);
        match (&written, &drop_from) {
            (Err(_), _) => progress.control.cancel(),
            // If it stays and the drive fills up, the next write says so.
            (Ok(_), Some(cache)) if !take.at_hand => _ = cache.remove(&file),
            (Ok(_), _) => {}
        }
        Some(written)
    });
    // One failure cancels the others, and is the one to tell.
    unpacked.sort_by_key(|result| *result == Err(Error::cancelled()));
    let unpacked = unpacked.into_iter().collect::<Result<Vec<_>>>()?;
    if unpacked.len() < left {
        Err(Error::cancelled())
    } else {
        Ok(unpacked.into_iter().flatten().collect())
    }
}

/// A linker asks for `libcublas.so`, which wheels leave out, and nvcc looks into `lib64`.
#[cfg(unix)]
fn link_for_builds(staging: &Path, has_nvcc: bool) -> Result<Vec<(String, u64)>> {
    use crate::base::files::{children, file_name};

    let plain = |path: &PathBuf| {
        Some((
            format!("lib/{}.so", file_name(path).split_once(".so.")?.0),
            file_name(path).to_owned(),
        ))
    };
    let libraries = children(&staging.join("lib"));
    let mut made = Vec::new();
    let mut links: Vec<_> = libraries.iter().filter_map(plain).collect();
    if has_nvcc {
        links.push(("lib64".into(), "lib".into()));
    }
    for (name, target) in links {
        let link = staging.join(&name);
        if !files::is_there(&link) {
            std::os::unix::fs::symlink(target, &link).at(&link)?;
            made.push((name, 0));
        }
    }
    Ok(made)
}

fn describe(combination: &Combination, files: BTreeMap<String, u64>) -> Manifest {
    let components = combination.taken();
    let archive_of =
        |component: &Component| combination.take_of(*component).map(|take| &take.archive);
    let toolkit =
        components.iter().find(|component| component.is_in_toolkit()).and_then(archive_of);
    let cudnn = archive_of(&Component::Cudnn);
    let archives = combination.takes.iter().map(|take| &take.archive);
    Manifest {
        format: SET_FORMAT,
        cuda: toolkit.and_then(|archive| Some(archive.cuda.as_ref()?.series())),
        cudnn: cudnn.map(|archive| archive.version.clone()),
        cudnn_for_cuda: cudnn.and_then(|archive| archive.cuda.clone()),
        components,
        archives: archives
            .map(|archive| (archive.file_name().to_owned(), archive.sha256.clone()))
            .collect(),
        files,
    }
}
