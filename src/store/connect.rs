//! Points an environment at a set, and takes a set away from its environments.

use std::path::{Path, PathBuf};

use crate::base::change_error::ChangeError;
use crate::base::error::{Result, shown};
use crate::base::files;
use crate::base::files::file_name;
use crate::base::list::add_new;
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::catalog::Catalog;
use crate::catalog::component::Component;
use crate::cuda::library::{LibraryGroup, Origin};
use crate::cuda::set;
use crate::cuda::set::{InstalledSet, LIBDEVICE};
use crate::cuda::wiring::{WIRING_FORMAT, Wiring, data_file, write};
use crate::framework::installed::Framework;
use crate::journal::entry::Action;
use crate::journal::step::Step;
use crate::journal::{Journal, Transaction};
use crate::machine::environment::Environment;
use crate::matching::need::FrameworkNeed;
use crate::matching::set_plan::SetPlan;

/// Points an environment at a plan's libraries, which must be in place by now.
/// `temp` is the folder that it is to use for temporary files, if any.
pub fn wire(
    transaction: &mut Transaction,
    catalog: &Catalog,
    plan: &SetPlan,
    environment: &Environment,
    temp: Option<PathBuf>,
) -> Result<()> {
    ensure_launcher_is_free(environment)?;
    temp.iter().try_for_each(|folder| transaction.make_folders(folder))?;
    for member in &plan.need.members {
        if let Some(framework) = environment.frameworks().find(|one| one.module == member.module) {
            let wiring = wiring_for(catalog, plan, environment, (member, framework))
                .map(|wiring| Wiring { temp: temp.clone(), ..wiring });
            rewire(transaction, &environment.site_packages, framework.wiring_name(), wiring)?;
        }
    }
    Ok(())
}

fn rewire(
    transaction: &mut Transaction,
    site: &Path,
    module: &str,
    after: Option<Wiring>,
) -> Result<()> {
    let before = match Wiring::read(site, module) {
        // Damaged wiring is ours to replace; that of a later cudafit is not.
        Err(error) if error.is_bad_file() => None,
        read => read?,
    };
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
    set::ensure_unused(&set.path)?;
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
        Err(error) if error.is_disk_full() => {
            wirings.iter().try_for_each(|(site, old)| write::replace(site, Some(old), None))?
        }
        outcome => _ = outcome?,
    }
    journal.delete_set(set)?;
    Ok(sites)
}

/// The plan's set must exist by now. `None` where there is nothing to point at.
fn wiring_for(
    catalog: &Catalog,
    plan: &SetPlan,
    environment: &Environment,
    (member, framework): (&FrameworkNeed, &Framework),
) -> Option<Wiring> {
    if plan.need.brings_own {
        return None;
    }
    let (combination, os) = (&plan.combination, Os::HOST);
    let in_set =
        |relative: &str| plan.set.as_ref().map(|set| os.join(set, relative)).filter(|p| p.exists());
    let reused = |component| combination.reused.iter().find(|reuse| reuse.component == component);
    let needed = plan.need.with_cudnn(combination.cudnn.as_ref()).with_optional(catalog);
    let unpacked = plan.set.as_ref().and_then(|set| LibraryGroup::read_toolkit(Origin::Set, set));
    let files_of = |component: Component| -> Vec<PathBuf> {
        if let Some(reuse) = reused(component) {
            return reuse.files.iter().map(|file| file.path.clone()).collect();
        }
        let files = unpacked.iter().filter_map(|set| set.whole(os, component, &needed)).flatten();
        files.map(|file| file.path.clone()).collect()
    };

    let reusing = combination.reused.iter().map(|reuse| reuse.component);
    let mut components: Vec<_> = combination.taken().into_iter().chain(reusing).collect();
    components.retain(|component| member.components.contains(component));
    components.sort();
    let mut wiring = Wiring {
        format: WIRING_FORMAT,
        site: environment.site_packages.clone(),
        module: framework.wiring_name().to_owned(),
        dist_info: framework.dist_info.clone(),
        plain_names: member.plain_names,
        apart_from: member.apart_from.clone(),
        by_launcher: environment.program.is_some(),
        whole_name: environment
            .wiring
            .as_ref()
            .map_or_else(|| has_a_dot_of_its_own(environment), |earlier| earlier.whole_name),
        folders: in_set(os.library_folder()).into_iter().collect(),
        ..Wiring::default()
    };
    for component in components.into_iter().filter(|component| !component.is_compiler_tool()) {
        let mut files = files_of(component);
        add_new(&mut wiring.folders, files.iter().filter_map(|file| Some(file.parent()?.into())));
        if component == Component::Cupti {
            files.retain(|file| {
                plan.need.cupti.as_ref().is_some_and(|name| os.same_name(name, file_name(file)))
            });
        }
        if component == Component::Nvrtc {
            // It loads these by name when it first compiles.
            let beside = files.first().and_then(|file| file.parent()).map(files::children);
            let is_builtins = |file: &PathBuf| file_name(file).contains("nvrtc-builtins");
            add_new(&mut files, beside.into_iter().flatten().filter(is_builtins));
            files.retain(|file| !file_name(file).contains(".alt"));
        }
        if !files.is_empty() {
            wiring.libraries.push(files);
        }
    }
    if os == Os::Windows {
        let rules = framework.rules(catalog);
        wiring.ahead = rules.map(|rules| rules.searches_first.clone()).unwrap_or_default();
    }
    if !member.components.contains(&Component::Cudnn) {
        let neighbours = environment.cudnn_to_load_first(framework);
        wiring.libraries.extend(neighbours.map(|file| vec![file.path.clone()]));
    }
    let first_reused = |component| reused(component).and_then(|reuse| reuse.files.first());
    let own_headers = in_set("include/cuda_runtime.h").and(plan.set.clone());
    if member.headers {
        let reused = first_reused(Component::Cudart).and_then(|file| file.cuda_root.clone());
        wiring.cuda_path = reused.or(own_headers);
    }
    let uses_xla = member.components.iter().any(|component| component.is_compiler_tool())
        && !member.components.contains(&Component::Cccl);
    if !uses_xla {
        return Some(wiring);
    }
    let own_tools = || combination.take_of(Component::Ptxas).and(in_set("bin"));
    wiring.tools =
        first_reused(Component::Ptxas).map(|file| file.folder.clone()).or_else(own_tools);
    let own_root = in_set(LIBDEVICE).and(plan.set.clone());
    wiring.xla_root = own_root.or_else(|| first_reused(Component::Libdevice)?.xla_root.clone());
    Some(wiring)
}

/// `app.v1` and `app.v2` are two programs, and each needs a script.
fn has_a_dot_of_its_own(environment: &Environment) -> bool {
    environment
        .program
        .as_deref()
        .and_then(Path::extension)
        .is_some_and(|ending| !ending.eq_ignore_ascii_case("exe"))
}

/// Refuses a program whose script would take the place of a file that is not ours.
pub fn ensure_launcher_is_free(environment: &Environment) -> Result<()> {
    let (Some(program), None) = (&environment.program, &environment.wiring) else {
        return Ok(());
    };
    let wiring = Wiring {
        dist_info: shown(program),
        by_launcher: true,
        whole_name: has_a_dot_of_its_own(environment),
        ..Wiring::default()
    };
    let (site, launcher) =
        (&environment.site_packages, wiring.starter(&environment.site_packages).0);
    if files::is_there(&launcher) && !data_file(site, file_name(program)).exists() {
        return Err(ChangeError::LauncherInTheWay { path: shown(&launcher) }.into());
    }
    Ok(())
}
