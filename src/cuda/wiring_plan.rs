//! Works out the wiring for a plan, and writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::library::{LibraryGroup, Origin};
use super::need::Member;
use super::set::LIBDEVICE;
use super::wiring::{WIRING_FORMAT, Wiring};
use super::wiring_files::{WIRING_FOLDER, data_file, modules_in};
use crate::base::erase::{Proof, erase, erase_bytecode, prune};
use crate::base::error::{At, Result, shown};
use crate::base::files;
use crate::base::files::file_name;
use crate::base::os::Os;
use crate::catalog::Catalog;
use crate::catalog::component::Component;
use crate::cuda::set_plan::SetPlan;
use crate::framework::installed::Framework;
use crate::journal::aside;
use crate::journal::error::ChangeError;
use crate::machine::environment::Environment;

impl Wiring {
    /// The plan's set must exist by now. `None` where there is nothing to point at.
    pub fn for_plan(
        catalog: &Catalog,
        plan: &SetPlan,
        environment: &Environment,
        (member, framework): (&Member, &Framework),
    ) -> Option<Self> {
        if plan.need.brings_own {
            return None;
        }
        let (combination, os) = (&plan.combination, Os::HOST);
        let in_set = |relative: &str| {
            plan.set.as_ref().map(|set| os.join(set, relative)).filter(|p| p.exists())
        };
        let reused =
            |component| combination.reused.iter().find(|reuse| reuse.component == component);
        let needed = plan.need.with_cudnn(combination.cudnn.as_ref()).with_optional(catalog);
        let unpacked =
            plan.set.as_ref().and_then(|set| LibraryGroup::read_toolkit(Origin::Set, set));
        let files_of = |component: Component| -> Vec<PathBuf> {
            if let Some(reuse) = reused(component) {
                return reuse.files.iter().map(|file| file.path.clone()).collect();
            }
            let files =
                unpacked.iter().filter_map(|set| set.whole(os, component, &needed)).flatten();
            files.map(|file| file.path.clone()).collect()
        };

        let reusing = combination.reused.iter().map(|reuse| reuse.component);
        let mut components: Vec<_> = combination.taken().into_iter().chain(reusing).collect();
        components.retain(|component| member.components.contains(component));
        components.sort();
        let mut wiring = Self {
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
            ..Self::default()
        };
        for component in components.into_iter().filter(|component| !component.is_compiler_tool()) {
            let mut files = files_of(component);
            for folder in files.iter().filter_map(|file| file.parent()) {
                if !wiring.folders.iter().any(|known| known == folder) {
                    wiring.folders.push(folder.to_owned());
                }
            }
            if component == Component::Cupti {
                files.retain(|file| {
                    plan.need.cupti.as_ref().is_some_and(|name| os.same_name(name, file_name(file)))
                });
            }
            if component == Component::Nvrtc {
                // It loads these by name when it first compiles.
                let beside = files
                    .first()
                    .and_then(|file| file.parent())
                    .map(files::children)
                    .unwrap_or_default();
                let is_builtins = |file: &PathBuf| {
                    file_name(file).contains("nvrtc-builtins") && !files.contains(file)
                };
                let builtins: Vec<_> = beside.into_iter().filter(is_builtins).collect();
                files.extend(builtins);
                files.retain(|file| !file_name(file).contains(".alt"));
            }
            wiring.libraries.extend((!files.is_empty()).then_some(files));
        }
        if os == Os::Windows {
            let rules = catalog.rules_of(framework);
            wiring.ahead = rules.map(|rules| rules.searches_first.clone()).unwrap_or_default();
        }
        if !member.components.contains(&Component::Cudnn) {
            let neighbours = environment.cudnn_to_load_first(framework);
            wiring.libraries.extend(neighbours.map(|file| vec![file.path.clone()]));
        }
        let first_reused = |component| reused(component).and_then(|reuse| reuse.files.first());
        let own_headers = in_set("include/cuda_runtime.h").and(plan.set.clone());
        wiring.cuda_path = first_reused(Component::Cudart)
            .and_then(|file| file.cuda_root.clone())
            .or(own_headers)
            .filter(|_| member.headers);
        let uses_xla = member.components.iter().any(|component| component.is_compiler_tool())
            && !member.components.contains(&Component::Cccl);
        if !uses_xla {
            return Some(wiring);
        }
        let own_tools =
            || in_set("bin").filter(|_| combination.take_of(Component::Ptxas).is_some());
        wiring.tools =
            first_reused(Component::Ptxas).map(|file| file.folder.clone()).or_else(own_tools);
        let own_root = in_set(LIBDEVICE).and(plan.set.clone());
        wiring.xla_root = own_root.or_else(|| first_reused(Component::Libdevice)?.xla_root.clone());
        Some(wiring)
    }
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
    let Some(program) = environment.program.as_ref().filter(|_| environment.wiring.is_none())
    else {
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

/// Puts one wiring in the place of another. The `.pth` file comes last and goes first, so Python
/// starts whenever this is cut short.
pub fn replace(site: &Path, old: Option<&Wiring>, new: Option<&Wiring>) -> Result<()> {
    let package = site.join(WIRING_FOLDER);
    let is_ours = |bytes: &[u8]| old.iter().chain(&new).any(|one| one.is_written_as(site, bytes));
    let proof = Proof::Content(&is_ours);
    if let Some(old) =
        old.filter(|old| new.is_none_or(|new| new.starter(site).0 != old.starter(site).0))
    {
        let (starter, data) = (old.starter(site).0, data_file(site, &old.module));
        let is_another = |module: &String| {
            *module != old.module
                && !Wiring::read(site, module).is_err_and(|error| error.is_bad_file())
        };
        let is_last = !modules_in(site).iter().any(is_another);
        let starter = (is_last || old.by_launcher).then_some(starter);
        let written: Vec<_> = starter
            .into_iter()
            .chain([data])
            .chain(Wiring::modules(site).filter(|_| is_last))
            .collect();
        erase_bytecode(&written)?;
        for file in &written {
            erase(&files::scratch_twin(file), Proof::Scratch)?;
            aside::make_way(file, &[proof])?;
        }
        prune(site, &written);
    }
    let Some(new) = new else { return Ok(()) };
    fs::create_dir_all(&package).at(&package)?;
    write(&data_file(site, &new.module), &new.stored()?, proof)?;
    new.code(site).iter().try_for_each(|(path, text)| write(path, text, proof))?;
    #[cfg(unix)]
    if new.by_launcher {
        let launcher = new.starter(site).0;
        fs::set_permissions(&launcher, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .at(&launcher)?;
    }
    Ok(())
}

pub fn files_of(site: &Path, wirings: &[&Wiring]) -> Vec<PathBuf> {
    let of_one = |wiring: &&Wiring| {
        let code = wiring.code(site).into_iter().map(|(path, _)| path);
        code.chain([data_file(site, &wiring.module)])
    };
    Vec::from_iter(wirings.iter().flat_map(of_one).collect::<BTreeSet<_>>())
}

type Edited = BTreeMap<String, Option<String>>;

/// The files that are not as cudafit wrote them, with the names that [`replace`] will give them.
pub fn edited(site: &Path, wirings: &[&Wiring], present: Option<&Wiring>) -> Edited {
    let is_ours = |bytes: &[u8]| wirings.iter().any(|one| one.is_written_as(site, bytes));
    let expected = files_of(site, present.as_slice());
    let of_file = |file: PathBuf| {
        let kept = match files::is_there(&file) {
            true if Proof::Content(&is_ours).holds_for(&file) => return None,
            true => Some(file_name(&aside::name_for_edited(&file)).to_owned()),
            false => expected.contains(&file).then_some(None)?,
        };
        Some((file_name(&file).to_owned(), kept))
    };
    files_of(site, wirings).into_iter().filter_map(of_file).collect()
}

/// Leaves those files as the person had them.
pub fn restore_edited(site: &Path, wirings: &[&Wiring], edited: &Edited) -> Result<()> {
    let is_ours = |bytes: &[u8]| wirings.iter().any(|one| one.is_written_as(site, bytes));
    for file in files_of(site, wirings) {
        let Some(name) = edited.get(file_name(&file)) else { continue };
        let kept =
            aside::edited(&file).into_iter().find(|one| Some(file_name(one)) == name.as_deref());
        if kept.is_some() || name.is_none() {
            aside::make_way(&file, &[Proof::Content(&is_ours)])?;
        }
        kept.iter().try_for_each(|kept| files::rename(kept, &file))?;
    }
    Ok(())
}

/// On a full disk, an undo makes room by deleting the file that it is to replace.
fn write(path: &Path, text: &str, proof: Proof) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    } else if !proof.holds_for(path) {
        aside::make_way(path, &[])?;
    }
    match files::write_atomically(path, text.as_bytes()) {
        Err(error) if error.is_disk_full() && path.exists() => {
            erase(path, proof)?;
            files::write_atomically(path, text.as_bytes())
        }
        outcome => outcome,
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_ascii_and_a_chinese_path_comes_back_whole() {
        let site = tempfile::tempdir().unwrap();
        let wiring = Wiring {
            format: WIRING_FORMAT,
            module: "one".into(),
            folders: vec![r"D:\深度 学习\𠮷\bin".into()],
            ..Wiring::default()
        };
        replace(site.path(), None, Some(&wiring)).unwrap();
        let written: Vec<_> = walkdir::WalkDir::new(site.path())
            .into_iter()
            .flatten()
            .flat_map(|e| fs::read(e.path()))
            .collect();
        assert_eq!(written.len(), 5);
        assert!(written.iter().all(|bytes| bytes.is_ascii()));
        assert_eq!(Wiring::read(site.path(), "one").unwrap().unwrap().folders, wiring.folders);

        let second = Wiring { module: "two".into(), ..wiring.clone() };
        replace(site.path(), None, Some(&second)).unwrap();
        replace(site.path(), Some(&wiring), None).unwrap();
        assert!(second.is_whole(site.path()) && Wiring::read_all(site.path()) == [second.clone()]);
        replace(site.path(), Some(&second), None).unwrap();
        assert_eq!(files::children(site.path()), [] as [PathBuf; 0]);
    }
}
