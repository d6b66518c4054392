//! What earlier installations have left of a framework, and what conda has put under it.

use std::path::{Path, PathBuf};

use super::Company;
use super::binaries::libraries_of;
use crate::base::files::{children, file_name};
use crate::base::version::Version;
use crate::catalog::Rules;
use crate::framework::installed::Framework;
use crate::gpu::binary::linkage::wanted_by;
use crate::python::owned::Scheme;
use crate::python::package::Package;

/// MKL from this release on no longer has the function.
const DROPPED_BY_MKL: (&str, [u32; 2]) = ("iJIT_NotifyEvent", [2024, 1]);

pub fn of(rules: &Rules, found: &Framework, installed: &[Package]) -> Company {
    let (site, own) = (&found.site_packages, found.site_packages.join(&found.dist_info));
    let copies = installed.iter().filter(|p| p.name == found.package && p.metadata != own);
    let other_copies: Vec<_> = copies.map(|package| package.metadata.clone()).collect();
    let records = children(&Scheme::of(site).prefix.join("conda-meta"));
    let record = rules.known_as.iter().find_map(|name| record_of(&records, name));
    let is_stale = !found.from_conda && other_copies.iter().all(|copy| copy.parent() != Some(site));
    let (symbol, since) = DROPPED_BY_MKL;
    let wants_it =
        |library: &PathBuf| wanted_by(library, |_| false).is_some_and(|w| w.contains(symbol));
    let mkl = record_of(&records, "mkl").map(|(_, version)| version).filter(|version| {
        found.from_conda
            && *version >= Version::new(&since)
            && libraries_of(rules, found).iter().any(wants_it)
    });
    Company {
        other_copies,
        leftovers: children(site).into_iter().filter(|p| is_leftover(p, &found.module)).collect(),
        stale_record: if is_stale { record.map(|(path, _)| path) } else { None },
        late_mkl: mkl,
        ..found.company.clone()
    }
}

fn record_of(records: &[PathBuf], name: &str) -> Option<(PathBuf, Version)> {
    records.iter().find_map(|path| {
        let rest = file_name(path).strip_prefix(name)?.strip_prefix('-')?;
        Some((path.clone(), Version::leading(rest)?))
    })
}

/// pip renames what it is about to delete, by writing `~` and other signs over its first letters.
fn is_leftover(path: &Path, module: &str) -> bool {
    let name = file_name(path);
    let (start, rest) = name.split_at_checked(module.len()).unwrap_or_default();
    let kept = start.trim_start_matches(|sign: char| !sign.is_ascii_alphabetic());
    name.starts_with('~')
        && kept.len() > 2
        && module.ends_with(kept)
        && (rest.is_empty() || rest.starts_with('-'))
}
