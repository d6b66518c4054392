//! The real uv, in the release that the product is pinned to, on offer at the mirror.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::{World, program};

/// Its name, its hash and its bytes. pip fetches it once, unless `CUDAFIT_TEST_WHEELS` names a folder with it.
static WHEEL: LazyLock<(String, String, Vec<u8>)> = LazyLock::new(|| {
    let tools: Value = serde_json::from_str(include_str!("../../../manifests/tools.json")).unwrap();
    let text = |key: &str| tools["uv"][std::env::consts::OS][key].as_str().unwrap().to_owned();
    let (file, usual) = (text("file"), || program().with_file_name("test-wheels"));
    let folder = std::env::var_os("CUDAFIT_TEST_WHEELS").map_or_else(usual, PathBuf::from);
    if !folder.join(&file).exists() {
        let pin = format!("uv=={}", file.split('-').nth(1).unwrap());
        let mut pip = Command::new(if cfg!(windows) { "python" } else { "python3" });
        pip.args(["-m", "pip", "download", "--quiet", "--no-deps", &pin, "--dest"]).arg(&folder);
        assert!(pip.status().is_ok_and(|status| status.success()), "pip could not fetch {pin}");
    }
    let bytes = std::fs::read(folder.join(&file)).unwrap();
    (file, text("sha256"), bytes)
});

impl World {
    pub fn offer_uv(&self) {
        let ((file, sha256, bytes), served) =
            (&*WHEEL, &mut self.server.state.lock().unwrap().files);
        let link = format!("<a href='/{file}#sha256={sha256}'>{file}</a>\n");
        served.insert("simple/uv/".into(), link.into_bytes());
        served.insert(file.clone(), bytes.clone());
    }
}
