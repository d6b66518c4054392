//! What the Windows registry says about variables and Python installations.

use std::path::PathBuf;

use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE};

pub const SYSTEM_VARIABLES: &str = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment";
pub const USER_VARIABLES: &str = "Environment";

/// The system's and the user's stored value, unexpanded.
pub fn stored_variable(name: &str) -> [Option<String>; 2] {
    [(LOCAL_MACHINE, SYSTEM_VARIABLES), (CURRENT_USER, USER_VARIABLES)]
        .map(|(hive, path)| hive.open(path).and_then(|key| key.get_string(name)).ok())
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

/// The proxy of Windows' own settings, if it is switched on.
pub fn proxy() -> Option<String> {
    let key =
        CURRENT_USER.open(r"Software\Microsoft\Windows\CurrentVersion\Internet Settings").ok()?;
    key.get_string("ProxyServer")
        .ok()
        .filter(|_| key.get_u32("ProxyEnable").is_ok_and(|on| on != 0))
}
