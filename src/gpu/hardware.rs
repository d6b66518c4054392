//! The computer itself: its system, and the hardware list that tells "no card" from "no driver".

use serde::{Deserialize, Serialize};

pub fn is_wsl() -> bool {
    cfg!(unix) && std::path::Path::new("/dev/dxg").exists()
}

/// Such as `Ubuntu 24.04.1 LTS`.
#[cfg(unix)]
pub fn system_release() -> Option<String> {
    let release = std::fs::read_to_string("/etc/os-release").ok()?;
    let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="))?;
    Some(name.trim_matches(['"', '\'']).to_owned())
}

/// Such as `Windows 11 Pro 23H2, build 22631.4317`.
#[cfg(windows)]
pub fn system_release() -> Option<String> {
    let key = r"SOFTWARE\Microsoft\Windows NT\CurrentVersion";
    let key = windows_registry::LOCAL_MACHINE.open(key).ok()?;
    let update = key.get_string("DisplayVersion").or_else(|_| key.get_string("ReleaseId"));
    Some(windows_release(
        &key.get_string("ProductName").ok()?,
        update.ok(),
        key.get_string("CurrentBuildNumber").ok()?.parse().ok()?,
        key.get_u32("UBR").ok(),
    ))
}

/// Windows 11 still calls itself Windows 10 in the registry.
#[cfg(any(windows, test))]
fn windows_release(
    product: &str,
    update: Option<String>,
    build: u32,
    patch: Option<u32>,
) -> String {
    const FIRST_OF_11: u32 = 22000;
    let product =
        if build < FIRST_OF_11 { product } else { &product.replace("Windows 10", "Windows 11") };
    let update = update.map(|update| format!(" {update}")).unwrap_or_default();
    let patch = patch.map(|patch| format!(".{patch}")).unwrap_or_default();
    format!("{product}{update}, build {build}{patch}")
}

pub fn has_avx() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("avx");
    #[cfg(not(target_arch = "x86_64"))]
    return false;
}

#[cfg(unix)]
pub fn adapters() -> Option<Vec<Adapter>> {
    adapters_in(std::path::Path::new("/sys/bus/pci/devices"))
}

#[cfg(unix)]
fn adapters_in(bus: &std::path::Path) -> Option<Vec<Adapter>> {
    let devices = crate::base::files::children(bus);
    let adapter = |device: &std::path::PathBuf| {
        let read = |name: &str| {
            let text = std::fs::read_to_string(device.join(name)).ok()?;
            Some(text.trim().trim_start_matches("0x").to_owned())
        };
        read("class").filter(|class| class.starts_with("03"))?;
        let vendor = read("vendor")?;
        let maker = match vendor.as_str() {
            "10de" => "NVIDIA",
            "1002" => "AMD",
            "8086" => "Intel",
            _ => "PCI",
        };
        let name = format!("{maker} [{vendor}:{}]", read("device")?);
        Some(Adapter { name, nvidia: maker == "NVIDIA", disabled: false })
    };
    // Containers and WSL hide the bus, which says nothing about the card.
    (!devices.is_empty()).then(|| devices.iter().filter_map(adapter).collect())
}

#[cfg(windows)]
pub fn adapters() -> Option<Vec<Adapter>> {
    const DISABLED: u32 = 1;
    let devices =
        crate::base::system::present_pci_devices().filter(|devices| !devices.is_empty())?;
    let adapter = |instance: &String| {
        let path = format!(r"SYSTEM\CurrentControlSet\Enum\{instance}");
        let key = windows_registry::LOCAL_MACHINE.open(path).ok()?;
        let ids = ["HardwareID", "CompatibleIDs"].map(|name| key.get_multi_string(name));
        // Class 03 is "display", with or without a driver.
        ids.iter().flatten().flatten().find(|id| id.contains("CC_03"))?;
        let description = key.get_string("DeviceDesc").unwrap_or_else(|_| instance.clone());
        Some(Adapter {
            name: description.rsplit(';').next()?.to_owned(),
            nvidia: instance.to_ascii_uppercase().contains("VEN_10DE"),
            disabled: key.get_u32("ConfigFlags").is_ok_and(|flags| flags & DISABLED != 0),
        })
    };
    Some(devices.iter().filter_map(adapter).collect())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub nvidia: bool,
    pub disabled: bool,
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn windows_11_is_told_by_its_build() {
        assert_eq!(
            windows_release("Windows 10 Pro", Some("23H2".into()), 22631, Some(4317)),
            "Windows 11 Pro 23H2, build 22631.4317"
        );
        assert_eq!(
            windows_release("Windows 10 Home", None, 19045, None),
            "Windows 10 Home, build 19045"
        );
    }

    #[test]
    fn lists_display_devices_only_and_admits_to_a_hidden_bus() {
        let bus = tempfile::tempdir().unwrap();
        assert_eq!(adapters_in(bus.path()), None);
        for (slot, class, vendor) in
            [("a", "0x030000", "0x8086"), ("b", "0x030200", "0x10de"), ("c", "0x040300", "0x10de")]
        {
            let device = bus.path().join(slot);
            std::fs::create_dir(&device).unwrap();
            for (name, value) in [("class", class), ("vendor", vendor), ("device", "0x2520")] {
                std::fs::write(device.join(name), format!("{value}\n")).unwrap();
            }
        }
        let found = adapters_in(bus.path()).unwrap();
        let summary: Vec<_> = found.iter().map(|a| (a.name.as_str(), a.nvidia)).collect();
        assert_eq!(summary, [("Intel [8086:2520]", false), ("NVIDIA [10de:2520]", true)]);
    }
}
