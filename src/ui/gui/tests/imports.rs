//! The window's modules import each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{MAIN_SEPARATOR, Path};

use regex::Regex;

type Modules = BTreeMap<String, String>;

/// Each module's text, by its path below the window, such as `screens::check`.
fn modules() -> Modules {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ui/gui");
    let files = walkdir::WalkDir::new(&folder).into_iter().flatten().filter_map(|file| {
        let inside = file.path().strip_prefix(&folder).unwrap().with_extension("");
        let name = inside.to_str().unwrap().replace(MAIN_SEPARATOR, "::");
        Some((
            name.trim_end_matches("::mod").to_owned(),
            std::fs::read_to_string(file.path()).ok()?,
        ))
    });
    files.filter(|(name, _)| !name.starts_with("tests")).collect()
}

/// The other modules of the window that this one names.
fn imports<'a>(sources: &'a Modules, module: &str) -> BTreeSet<&'a str> {
    let paths =
        Regex::new(r"(?m)(crate::ui::gui::|(?:super::)+|^(?:pub )?use )([\w:]*)(\{[^;]*\})?")
            .unwrap();
    let mut found = BTreeSet::new();
    let text =
        sources[module].replace("use crate::", " crate::").replace("use super::", " super::");
    for named in paths.captures_iter(&text) {
        let mut base: Vec<_> = module.split("::").collect();
        let ups = if named[1].starts_with("crate") {
            base.len()
        } else {
            named[1].matches("super").count()
        };
        base.truncate(base.len().saturating_sub(ups));
        let base: String = base.iter().map(|part| format!("{part}::")).collect();
        for item in named.get(3).map_or("", |list| list.as_str()).split(',') {
            let path = format!("{base}{}{}::", &named[2], item.trim_matches(['{', '}', ' ', '\n']));
            let owner = sources.keys().rfind(|name| path.starts_with(&format!("{name}::")));
            found.extend(owner.map(String::as_str).filter(|owner| *owner != module));
        }
    }
    found
}

#[test]
fn no_screen_imports_another_and_no_imports_form_a_circle() {
    let sources = modules();
    let mut left: BTreeMap<_, _> =
        sources.keys().map(|module| (module.as_str(), imports(&sources, module))).collect();
    assert!(left["screens::check"].is_superset(&["screens", "session", "panels::footer"].into()));

    let screen =
        |module: &str| Some(module.strip_prefix("screens::")?.split("::").next()?.to_owned());
    for (module, imported) in &left {
        for other in imported.iter().filter(|other| screen(other).is_some()) {
            assert!(
                *module == "wizard" || screen(module) == screen(other),
                "{module} imports {other}"
            );
        }
    }
    while let Some(lowest) = left
        .keys()
        .copied()
        .find(|module| left[module].iter().all(|other| !left.contains_key(other)))
    {
        left.remove(lowest);
    }
    assert!(left.is_empty(), "a circle runs through some of {left:#?}");
}
