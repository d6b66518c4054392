//! Gives the Windows exe its icon, manifest and version information.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=assets/icon.ico");
    println!("cargo::rerun-if-changed=assets/windows.manifest");
    // This runs on the host, so `cfg!(windows)` would lose them in a cross-build.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "windows") {
        let mut resource = winresource::WindowsResource::new();
        resource
            .set_icon("assets/icon.ico")
            .set_manifest(include_str!("../assets/windows.manifest"));
        resource
            .set("OriginalFilename", "cudafit.exe")
            .set("LegalCopyright", "MIT licence")
            .compile()?;
    }
    Ok(())
}
