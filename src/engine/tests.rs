//! Seeded property tests of the readers: no bytes make one panic.

use std::fs;
use std::path::Path;

use fastrand::Rng;

use super::Engine;
use super::support::SupportLog;
use crate::base::env::Env;
use crate::base::os::Os;
use crate::catalog::Catalog;
use crate::diagnose::explain::explain;
use crate::diagnose::log;
use crate::gpu::binary::Identity;
use crate::gpu::driver::StandIn;
use crate::home::folder::Home;
use crate::machine::environment::Environment;
use crate::matching::combination::Supply;
use crate::matching::need::Need;
use crate::matching::planner::Planner;
use crate::ui::text::{Language, Text};

/// Some bytes changed, cut out, or put in: among them, numbers at the edge of their range.
fn mutated(random: &mut Rng, original: &[u8]) -> Vec<u8> {
    const ODD: [&[u8]; 8] = [
        b"\xff\xff\xff\xff",
        b"\0\0\0\0",
        b"\xff\xff\xff\x7f",
        b"4294967295",
        b"0",
        b"null",
        "深".as_bytes(),
        b"\"",
    ];
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        // Headers are where the offsets are.
        let reach = if random.bool() { bytes.len() } else { bytes.len().min(1200) };
        let (at, odd) = (random.usize(..=reach), random.choice(ODD).unwrap());
        let end = bytes.len().min(at + odd.len());
        match random.u8(..8) {
            0 => bytes.truncate(at),
            1 => _ = bytes.splice(at..at, odd.iter().copied()),
            2..5 => _ = bytes.splice(at..end, odd.iter().copied()),
            _ => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte = random.u8(..)),
        }
    }
    bytes
}

/// `read` says whether it understood. Some mutations must get that far, or nothing was tested.
fn survives(original: &[u8], rounds: usize, read: impl Fn(&Path) -> bool) {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Rng::with_seed(2));
    let path = folder.path().join("cudnn_ops_infer64_8.dll");
    let understood = (0..rounds).filter(|_| {
        fs::write(&path, mutated(&mut random, original)).unwrap();
        read(&path)
    });
    assert!(understood.count() > 0);
}

#[test]
fn no_bytes_make_the_reader_of_libraries_panic() {
    let library = &crate::ui::gui::tests::kit::LIBRARY;
    survives(library, 1500, |path| {
        crate::gpu::binary::symbols(path, None);
        crate::gpu::binary::symbols(path, Some("kernel32.dll"));
        Identity::read(path).is_some()
    });
}

#[test]
fn no_bytes_make_the_reader_of_logs_panic() {
    let log = "\x1b[31mCould not load dynamic library 'libcudart.so.11.0'; dlerror\r\n由于找不到 cudnn64_8.dll，无法继续\n\
        Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0\n  File \"C:\\a\\site-packages\\b.py\"";
    let catalog = Catalog::built_in().unwrap();
    survives(log.as_bytes(), 25, |path| {
        !explain(&catalog, &log::read(fs::File::open(path).unwrap()).unwrap())
            .unwrap()
            .causes
            .is_empty()
    });
}

#[test]
fn no_bytes_make_the_reader_of_build_files_panic() {
    let (root, catalog) = (tempfile::tempdir().unwrap(), Catalog::built_in().unwrap());
    let site = root.path().join("Lib/site-packages");
    let header = site.join("tensorflow/include/external/local_config_cuda/cuda/cuda/cuda_config.h");
    let info = site.join("tensorflow/python/platform/build_info.py");
    for folder in [
        header.parent().unwrap(),
        info.parent().unwrap(),
        &site.join("tensorflow-2.10.0.dist-info"),
    ] {
        fs::create_dir_all(folder).unwrap();
    }
    let text = "#define TF_CUDA_VERSION \"64_112\"\n#define TF_CUDNN_VERSION \"64_8\"\n#define TF_CUDA_COMPUTE_CAPABILITIES 35, 80\nis_cuda_build = True\nversion = 3.10";
    survives(text.as_bytes(), 300, |path| {
        for file in [&header, &info, &root.path().join("pyvenv.cfg")] {
            fs::copy(path, file).unwrap();
        }
        let (machine, environment) = (
            crate::machine::snapshot::Machine::elsewhere(Os::Windows, Default::default()),
            Environment::open(&catalog, &Env::default(), root.path()).unwrap(),
        );
        Need::of_environment(&catalog, &machine, &environment)[0]
            .as_ref()
            .is_ok_and(|need| !need.all_libraries(&catalog).is_empty())
    });
}

#[test]
fn no_bytes_make_the_reader_of_catalogues_panic() {
    let built_in = Catalog::built_in().unwrap();
    let archives: Vec<_> = built_in
        .archives
        .iter()
        .filter(|archive| archive.path.contains("cu11") && archive.os == Os::Linux)
        .collect();
    let need = Need::of_requirement(&built_in, Os::Linux, "tensorflow==2.10").unwrap().unwrap();
    survives(
        serde_json::json!({"format": 1, "archives": archives}).to_string().as_bytes(),
        300,
        |path| {
            let mut catalog = built_in.clone();
            catalog.extend_from(path).is_ok()
                && Planner::new(
                    &catalog,
                    &need,
                    &StandIn::default().describe(),
                    &Supply::default(),
                    [],
                )
                .matching()
                .obstacles
                .is_empty()
        },
    );
}

#[test]
fn no_bytes_make_the_reader_of_support_logs_panic() {
    let (catalog, text, home) =
        (Catalog::built_in().unwrap(), Text::new(Language::English), tempfile::tempdir().unwrap());
    let machine = crate::diagnose::tests::healthy("2.10.1", "11.2", "8.1.0");
    let log = SupportLog::collect(
        &Engine::new(Env::of_process(), Home::at(home.path())).unwrap(),
        Some(&machine),
        Some(0),
        None,
    )
    .unwrap();
    survives(text.support_page(&catalog, &log).unwrap().as_bytes(), 400, |path| {
        let log = SupportLog::parse(&crate::base::files::read_text(path).unwrap(), path);
        log.ok().flatten().is_some_and(|log| !text.support_summary(&catalog, &log).is_empty())
    });
}
