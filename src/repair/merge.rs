//! The step that gives a toolkit the cuDNN of a set.

use crate::base::error::shown;
use crate::base::files::file_name;
use crate::base::os::Os;
use crate::catalog::component::Component;
use crate::cuda::library::Origin;
use crate::cuda::set;
use crate::diagnose::Diagnosis;
use crate::journal::step::Step;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::repair::kind::{Repair, RepairKind};
use std::path::Path;

/// Copies the cuDNN of one of our sets into the toolkit that the environment uses.
pub fn merge(
    machine: &Machine,
    environment: &Environment,
    diagnosis: &Diagnosis,
    aside: &Path,
) -> Option<Repair> {
    let home_of = |component, origin| {
        let winner =
            diagnosis.table.iter().find(|row| row.component == Some(component))?.winner()?;
        let mut groups = machine.groups_for(Some(environment));
        groups
            .find(|group| group.origin == origin && group.files.contains(winner))
            .map(|group| &group.root)
    };
    let (toolkit, set) = (
        home_of(Component::Cudart, Origin::Toolkit)?,
        set::open(home_of(Component::Cudnn, Origin::Set)?)?,
    );
    // The toolkit's own parts for training would stay, beside others of another version.
    let has = |ending: &str| set.manifest.files.keys().any(|name| name.contains(ending));
    if has("cudnn_ops_infer") && !has("cudnn_ops_train") {
        return None;
    }
    let is_cudnns = |name: &str| {
        matches!(
            Component::of_file(file_name(name.as_ref())),
            Some(Component::Cudnn | Component::Zlib)
        )
    };
    let copy = |(name, bytes): (&String, &u64)| {
        let place = match name.strip_prefix("lib/") {
            Some(rest) if toolkit.join("lib64").is_dir() => &format!("lib64/{rest}"),
            _ => name,
        };
        let (from, path) = (Os::HOST.join(&set.path, name), Os::HOST.join(toolkit, place));
        let aside = path.symlink_metadata().is_ok().then(|| aside.join(file_name(&path)));
        Step::Copy { from, path, bytes: *bytes, aside, sha256: None }
    };
    let steps: Vec<_> = set
        .manifest
        .files
        .iter()
        .filter(|(name, _)| is_cudnns(name) && !name.starts_with("licenses/"))
        .map(copy)
        .collect();
    let size = |path: &Path| path.metadata().map(|found| found.len()).ok();
    let is_there =
        |step: &Step| matches!(step, Step::Copy { from, path, .. } if size(from) == size(path));
    if steps.iter().all(is_there) {
        return None;
    }
    Repair::of(RepairKind::Merge { path: shown(toolkit) }, steps)
}
