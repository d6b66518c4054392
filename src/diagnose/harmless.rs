//! The warnings that a framework still prints when all is well.

use crate::base::os::Os;
use crate::catalog::Catalog;
use crate::finding::{Finding, Note};
use crate::machine::environment::Environment;

/// In the framework's own words. `notes` are those of the environment's diagnosis.
pub fn warnings(
    catalog: &Catalog,
    os: Os,
    environment: &Environment,
    notes: &[Finding],
) -> Vec<String> {
    let usual = environment.frameworks().flat_map(|found| {
        let all = found.rules(catalog).into_iter().flat_map(|rules| &rules.harmless);
        all.filter(|one| one.only_on.is_none_or(|only| only == os)).map(|one| one.text.clone())
    });
    let of_note = |note: &Finding| match note {
        Finding::Note(Note::NoProfiler { library }) => {
            Some(format!("Could not load dynamic library '{library}'"))
        }
        _ => None,
    };
    usual.chain(notes.iter().filter_map(of_note)).collect()
}
