//! Changes to Windows' stored variables. Entries that stay keep their spelling and their order.

use std::path::Path;

use super::kind::{Repair, RepairKind};
use crate::base::error::shown;
use crate::base::os::Os;
use crate::base::variables::{OWN_VARIABLE, PathEntry, Scope, Stored, VALUE_LIMIT, Variable};
use crate::diagnose::LibraryRow;
use crate::journal::step::Step;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;

fn set(machine: &Machine, scope: Scope, name: &str, after: Option<Stored>) -> Option<Step> {
    let before = machine.stored.get(scope, name);
    let name = before.map_or(name, |variable| &variable.name).to_owned();
    let before = before.map(|variable| variable.value.clone());
    (before != after).then_some(Step::Variable { scope, name, before, after })
}

pub fn remove(machine: &Machine, unwanted: impl Fn(&Variable) -> bool) -> Vec<Step> {
    let all = machine.stored.all.iter().filter(|variable| unwanted(variable));
    all.filter_map(|variable| set(machine, variable.scope, &variable.name, None)).collect()
}

/// Both PATHs without some entries. The system's are asked about first.
pub fn without_entries(
    machine: &Machine,
    mut unwanted: impl FnMut(&PathEntry) -> bool,
) -> Vec<Step> {
    let mut trimmed = |scope| {
        let kept =
            machine.stored.path.iter().filter(|entry| entry.scope == scope && !unwanted(entry));
        let text = kept.map(|entry| entry.text.as_str()).collect::<Vec<_>>().join(";");
        set(
            machine,
            scope,
            "Path",
            Some(Stored { text, expands: machine.stored.get(scope, "Path")?.value.expands }),
        )
    };
    Scope::ALL.into_iter().filter_map(&mut trimmed).collect()
}

pub fn tidy_path(machine: &Machine) -> Option<Repair> {
    let mut seen = std::collections::BTreeSet::new();
    // A variable can mean one thing in the system's PATH and another in the user's.
    let identity = |entry: &PathEntry| {
        if entry.text.contains('%') {
            format!("{:?} {}", entry.scope, entry.text.to_lowercase())
        } else {
            Os::Windows.path_key(&entry.folder)
        }
    };
    let is_waste =
        |entry: &PathEntry| !entry.text.is_empty() && (entry.dead || !seen.insert(identity(entry)));
    Repair::of(RepairKind::TidyPath, without_entries(machine, is_waste))
}

pub fn show_gpu(machine: &Machine) -> Option<Repair> {
    Repair::of(
        RepairKind::ShowGpu,
        remove(machine, |variable| variable.name.eq_ignore_ascii_case("CUDA_VISIBLE_DEVICES")),
    )
}

/// Puts an environment's folders on the user's PATH.
pub fn for_all_programs(
    machine: &Machine,
    environment: &Environment,
    table: &[LibraryRow],
) -> Option<Repair> {
    if machine.os != Os::Windows {
        return None;
    }
    let folders = &environment.active_wiring()?.folders;
    let joined = folders.iter().map(|folder| shown(folder)).collect::<Vec<_>>().join(";");
    if folders.iter().all(|folder| Os::Windows.is_among(folder, &machine.search.path))
        || machine.stored.path_length() + joined.len() >= VALUE_LIMIT
    {
        return None;
    }
    let path = machine
        .stored
        .get(Scope::User, "Path")
        .map_or(Stored { text: String::new(), expands: true }, |v| v.value.clone());
    // A PATH that is plain text would not fill a variable in, and its type is not ours to change.
    let entry = if path.expands { format!("%{OWN_VARIABLE}%") } else { joined.clone() };
    let folders = Some(Stored { text: joined, expands: false });
    let own = if path.expands { set(machine, Scope::User, OWN_VARIABLE, folders) } else { None };
    let text = match path.text.as_str() {
        "" => entry,
        present if present.split(';').any(|part| part.eq_ignore_ascii_case(&entry)) => {
            present.to_owned()
        }
        present => format!("{entry};{present}"),
    };
    let steps = own
        .into_iter()
        .chain(set(machine, Scope::User, "Path", Some(Stored { text, ..path })))
        .collect();

    let on_systems = |folder: &Path| {
        machine
            .stored
            .path
            .iter()
            .any(|e| e.scope == Scope::System && Os::Windows.same_path(&e.folder, folder))
    };
    let mut hidden = table
        .iter()
        .filter(|row| row.component.is_some())
        .flat_map(|row| row.copies.iter().skip(1));
    let kind = match hidden.find(|copy| on_systems(&copy.folder)) {
        Some(copy) => RepairKind::AllProgramsOutranked { path: shown(&copy.folder) },
        None => RepairKind::AllPrograms,
    };
    Repair::of(kind, steps)
}
