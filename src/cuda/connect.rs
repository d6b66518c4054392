//! Points an environment at a set, and takes a set away from its environments.

use std::path::{Path, PathBuf};

use super::set::InstalledSet;
use super::wiring::Wiring;
use super::{store, wiring_plan};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::catalog::Catalog;
use crate::cuda::set_plan::SetPlan;
use crate::journal::entry::Action;
use crate::journal::inventory::Inventory;
use crate::journal::step::Step;
use crate::journal::{Journal, Transaction};
use crate::machine::environment::Environment;

/// Points an environment at a plan's libraries, which must be in place by now.
/// `temp` is the folder that it is to use for temporary files, if any.
pub fn wire(
    transaction: &mut Transaction,
    catalog: &Catalog,
    plan: &SetPlan,
    environment: &Environment,
    temp: Option<PathBuf>,
) -> Result<()> {
    wiring_plan::ensure_launcher_is_free(environment)?;
    temp.iter().try_for_each(|folder| transaction.make_folders(folder))?;
    plan.need.members.iter().try_for_each(|member| {
        let Some(framework) = environment.frameworks().find(|found| found.module == member.module)
        else {
            return Ok(());
        };
        let wiring = Wiring::for_plan(catalog, plan, environment, (member, framework))
            .map(|wiring| Wiring { temp: temp.clone(), ..wiring });
        rewire(transaction, &environment.site_packages, framework.wiring_name(), wiring)
    })
}

fn rewire(
    transaction: &mut Transaction,
    site: &Path,
    module: &str,
    after: Option<Wiring>,
) -> Result<()> {
    let before = Wiring::read_or_none(site, module)?;
    // The person may have added lines to a launcher.
    let is_whole =
        |wiring: &Wiring| wiring.is_whole(site) || wiring.by_launcher && wiring.damaged.is_empty();
    if before == after && before.as_ref().is_none_or(is_whole) {
        return Ok(());
    }
    let (before, after) = (before.map(Box::new), after.map(Box::new));
    transaction.make(Step::Wiring {
        site: site.to_owned(),
        before,
        after,
        edited: Default::default(),
    })
}

/// Unwires the environments that use a set, and deletes it. Returns their `site-packages`.
pub fn remove(journal: &Journal, set: &InstalledSet, progress: &Progress) -> Result<Vec<PathBuf>> {
    store::ensure_unused(&set.path)?;
    let sites = journal.sites_using(&set.path);
    let wirings = sites
        .iter()
        .flat_map(|site| Wiring::read_all(site).into_iter().map(move |wiring| (site, wiring)));
    let wirings: Vec<_> = wirings.filter(|(_, wiring)| wiring.uses(&set.path)).collect();
    let recorded = journal.transact(Action::Remove { set: set.name() }, progress, |transaction| {
        wirings
            .iter()
            .try_for_each(|(site, wiring)| rewire(transaction, site, &wiring.module, None))
    });
    match recorded {
        // Nothing can undo a removal, so it can do without its record.
        Err(error) if error.is_disk_full() => wirings
            .iter()
            .try_for_each(|(site, old)| wiring_plan::replace(site, Some(old), None))?,
        outcome => _ = outcome?,
    }
    let (path, mark) = (set.path.clone(), Inventory::mark_on(&set.path));
    Step::Set { staging: PathBuf::new(), path, replaces_empty_folder: false, mark }
        .revert(&journal.cache())?;
    Ok(sites)
}
