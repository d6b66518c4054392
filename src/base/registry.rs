//! What the Windows registry says about variables and Python installations.

use std::path::PathBuf;

use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE, Type};

use super::variables::{Scope, Stored};

pub const UNINSTALL: &str = r"SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall";

pub fn variables_key(scope: Scope) -> (&'static Key, &'static str) {
    match scope {
        Scope::System => {
            (LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment")
        }
        Scope::User => (CURRENT_USER, "Environment"),
    }
}

/// Unexpanded. `None` also for a value that is not text, or would not survive being written back.
pub fn variable(scope: Scope, name: &str) -> Option<Stored> {
    let (hive, path) = variables_key(scope);
    let value = hive.open(path).ok()?.get_value(name).ok()?;
    let expands = value.ty() == Type::ExpandString;
    if !expands && value.ty() != Type::String {
        return None;
    }
    let text = String::from_utf16(value.as_wide()).ok()?;
    Some(Stored { text: text.trim_end_matches('\0').to_owned(), expands })
}

pub fn variable_names(scope: Scope) -> Vec<String> {
    let (hive, path) = variables_key(scope);
    hive.open(path).iter().flat_map(|key| key.values()).flatten().map(|(name, _)| name).collect()
}

/// The folders of the Pythons that registered themselves as PEP 514 describes.
pub fn python_installations() -> Vec<PathBuf> {
    const ROOT: &str = r"Software\Python";
    let roots = [
        CURRENT_USER.open(ROOT),
        LOCAL_MACHINE.options().read().wow64_64().open(ROOT),
        LOCAL_MACHINE.options().read().wow64_32().open(ROOT),
    ];
    let companies =
        roots.iter().flatten().flat_map(subkeys).filter(|(name, _)| name != "PyLauncher");
    let tags = companies.flat_map(|(_, company)| subkeys(&company));
    tags.filter_map(|(_, tag)| tag.open("InstallPath").ok()?.get_string("").ok())
        .map(PathBuf::from)
        .collect()
}

pub fn subkeys(key: &Key) -> Vec<(String, Key)> {
    let names = key.keys().into_iter().flatten();
    names.filter_map(|name| key.open(&name).ok().map(|child| (name, child))).collect()
}

/// The proxy of Windows' own settings, if it is switched on, and the hosts that go past it.
pub fn proxy() -> Option<(String, String)> {
    let key =
        CURRENT_USER.open(r"Software\Microsoft\Windows\CurrentVersion\Internet Settings").ok()?;
    key.get_u32("ProxyEnable").ok().filter(|on| *on != 0)?;
    Some((key.get_string("ProxyServer").ok()?, key.get_string("ProxyOverride").unwrap_or_default()))
}
