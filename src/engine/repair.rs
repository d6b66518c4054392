//! The steps of a repair beside the libraries: which there are, and making one.

use std::path::Path;

use super::Engine;
use crate::base::error::{Result, shown};
use crate::base::files::file_name;
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::catalog::component::Component;
use crate::cuda::library::Origin;
use crate::cuda::set;
use crate::diagnose::{Diagnosis, diagnose};
use crate::journal::Transaction;
use crate::journal::step::Step;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::repair::kind::{Repair, RepairKind};
use crate::repair::planner::RepairPlanner;

/// What can be done for one environment.
#[derive(Default)]
pub struct Remedies {
    pub diagnosis: Diagnosis,
    pub repairs: Vec<Repair>,
    /// False until every bad file has a genuine one in its place.
    pub may_move_aside: bool,
    /// No library can help, and another release of the framework could.
    pub wants_another_framework: bool,
}

impl Engine {
    pub(super) fn remedies(&self, machine: &Machine, environment: &Environment) -> Remedies {
        let (diagnosis, aside) =
            (diagnose(&self.catalog, machine, Some(environment)), self.home.new_aside());
        let planner = RepairPlanner {
            catalog: &self.catalog,
            machine,
            environment,
            diagnosis: &diagnosis,
            aside: &aside,
        };
        let mut repairs = planner.repairs();
        repairs.extend(merge(machine, environment, &diagnosis, &aside));
        let (may_move_aside, wants_another_framework) =
            (planner.may_move_aside(), planner.wants_another_framework());
        Remedies { diagnosis, repairs, may_move_aside, wants_another_framework }
    }

    /// A failure takes back this step alone, and leaves the transaction usable.
    pub(super) fn repair_within(
        &self,
        transaction: &mut Transaction,
        repair: &Repair,
        progress: &Progress,
    ) -> Result<()> {
        // Nothing is touched until all is here.
        let fetched =
            repair.packages.as_ref().map(|work| self.fetch_packages(work, progress)).transpose()?;
        transaction.attempt(|transaction| {
            for step in &repair.steps {
                step.ensure_current()?;
                if let Step::NewFile { path, .. } = step {
                    transaction.make_folders(path.parent().unwrap_or(path))?;
                }
                transaction.make(step.clone())?;
            }
            fetched.iter().try_for_each(|fetched| fetched.swap(transaction, progress))?;
            transaction.note_packages()
        })
    }
}

/// Copies the cuDNN of one of our sets into the toolkit that the environment uses.
fn merge(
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
        let place = name
            .strip_prefix("lib/")
            .filter(|_| toolkit.join("lib64").is_dir())
            .map(|rest| format!("lib64/{rest}"));
        let (from, path) = (
            Os::HOST.join(&set.path, name),
            Os::HOST.join(toolkit, place.as_ref().unwrap_or(name)),
        );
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
    Repair::of(RepairKind::Merge { path: shown(toolkit) }, steps.clone())
        .filter(|_| !steps.iter().all(is_there))
}
