//! Hands any bytes to the code that reads what comes from outside. The first byte picks the reader,
//! and the second the kind of file. `tests/fuzz/run` drives it, and `cargo test` keeps it working.

#![allow(
    clippy::unwrap_used,
    reason = "a test, though the fuzzer builds it as part of the library"
)]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::base::control::Control;
use crate::base::encoding::decode;
use crate::base::env::Env;
use crate::base::os::Os;
use crate::base::progress::Progress;
use crate::base::transcript::Transcript;
use crate::catalog::Catalog;
use crate::catalog::archive::{Archive, Format, Layout};
use crate::diagnose::diagnose;
use crate::diagnose::explain::explain;
use crate::diagnose::log;
use crate::engine::examine::Examination;
use crate::engine::support::SupportLog;
use crate::gpu::binary::Identity;
use crate::gpu::binary::fat::FatBinaries;
use crate::gpu::binary::{linkage, symbols};
use crate::gpu::driver::{Driver, StandIn};
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;
use crate::matching::combination::{Supply, Take};
use crate::matching::need::Omissions;
use crate::matching::planner::Planner;
use crate::net::access::Access;
use crate::net::page::linked;
use crate::packages::remote_metadata::{RemoteMetadata, Zip, metadata_in};
use crate::packages::source_archive;
use crate::project;
use crate::project::launch::Launch;
use crate::project::planner::named_need;
use crate::python::editors;
use crate::python::wheel::{Wheel, WheelFile};
use crate::store::assemble;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::built_in().unwrap());

struct Input<'a> {
    kind: usize,
    bytes: &'a [u8],
    folder: &'a Path,
}

/// Each says whether it made sense of the bytes.
const READERS: [fn(&Input) -> bool; 13] = [
    binary,
    error_log,
    archive,
    wheel,
    index_page,
    project_file,
    package,
    settings,
    support_log,
    own_catalogue,
    source_code,
    editor_settings,
    output,
];

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    read(input);
});

fn read(input: &[u8]) -> bool {
    let [reader, kind, bytes @ ..] = input else { return false };
    let folder = tempfile::tempdir().unwrap();
    let input = Input { kind: usize::from(*kind), bytes, folder: folder.path() };
    READERS[usize::from(*reader) % READERS.len()](&input)
}

impl Input<'_> {
    fn one_of<T: Copy>(&self, all: &[T]) -> T {
        all[self.kind % all.len()]
    }

    fn put(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = Os::HOST.join(self.folder, name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    fn file(&self, name: &str) -> PathBuf {
        self.put(name, self.bytes)
    }
}

fn binary(input: &Input) -> bool {
    let path = input.file(input.one_of(&["libcublas.so.12", "cudnn_graph64_9.dll"]));
    let imports = Identity::read(&path).map(|identity| identity.imports).unwrap_or_default();
    Identity::cublas_named_in(&path);
    symbols(&path, imports.first().map(String::as_str));
    symbols(&path, None);
    linkage::wanted_by(&path, |_| true);
    linkage::strike_offered(&path, &mut BTreeSet::new());
    FatBinaries::cuda_family(&path);
    let _ = FatBinaries::read(&path).map(|all| String::from(all.kernels()));
    Identity::read(&path).is_some()
}

fn error_log(input: &Input) -> bool {
    let explained = log::read(input.bytes).map(|text| explain(&CATALOG, &text));
    explained.is_ok_and(|found| found.is_ok_and(|found| !found.causes.is_empty()))
}

fn archive(input: &Input) -> bool {
    use Format::{Conda, Installer, TarBz2, TarGz, TarXz, Zip};
    let format = input.one_of(&[Zip, TarXz, TarGz, TarBz2, Conda, Installer]);
    let layout = if format == Conda { Layout::Conda } else { Layout::Component };
    let archive = Archive { format, layout, ..CATALOG.archives[0].clone() };
    let (components, at_hand) = (archive.provides.clone(), true);
    let take = Take {
        begun_bytes: 0,
        components,
        archive,
        at_hand,
        omissions: Omissions { linking: true, training: false },
        may_trim: false,
    };
    let target = input.folder.join("set");
    assemble::unpack(
        &input.file("archive"),
        &take,
        &target,
        &Progress::new(Control::default(), drop),
    )
    .is_ok()
}

fn wheel(input: &Input) -> bool {
    let path = input.file("a-1-py3-none-any.whl");
    let wheel = Wheel::at(url::Url::from_file_path(&path).unwrap()).unwrap();
    let metadata = Zip::new(&mut std::io::Cursor::new(input.bytes))
        .and_then(|mut zip| metadata_in(&mut zip).and(RemoteMetadata::of(&mut zip)))
        .map(|metadata| metadata.requires());
    WheelFile::open(&wheel, &path).map(|opened| opened.text("METADATA")).is_ok() && metadata.is_ok()
}

fn index_page(input: &Input) -> bool {
    let links = linked(&decode(input.bytes), &"http://index.example/a/".parse().unwrap());
    let wheels = links.into_iter().flatten().filter_map(Wheel::linked);
    wheels.filter_map(|wheel| Archive::of_name(&wheel.file)).count() > 0
}

fn project_file(input: &Input) -> bool {
    let names = [
        "requirements.txt",
        "environment.yml",
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "Pipfile",
        "README.md",
        "train.py",
        "train.ipynb",
        "Dockerfile",
        "install.sh",
        "install.bat",
        "poetry.lock",
        "uv.lock",
    ];
    input.file(input.one_of(&names));
    Launch::of(&CATALOG, &Env::default(), input.folder).as_ref().map(Launch::line);
    project::read(&CATALOG, &Env::default(), Os::Windows, &[], input.folder).is_ok()
}

/// One file of an installed package.
fn package(input: &Input) -> bool {
    const CONFIG: &str = "tensorflow/include/external/local_config_cuda/cuda/cuda/cuda_config.h";
    let (package, file) = input.one_of(&[
        ("acme_cuda", "acme_cuda-1.dist-info/METADATA"),
        ("acme_cuda", "acme_cuda-1.dist-info/RECORD"),
        ("acme_cuda", "acme_cuda/core.so"),
        ("torch", "torch-1.dist-info/METADATA"),
        ("torch", "torch/version.py"),
        ("tensorflow", CONFIG),
        ("tensorflow", "_cudafit/tensorflow.json"),
        ("tensorflow", "tensorflow/python/platform/build_info.py"),
    ]);
    let site = if cfg!(windows) { "Lib/site-packages" } else { "lib/python3.10/site-packages" };
    input.put("pyvenv.cfg", b"version = 3.10.0");
    for name in [format!("{package}/__init__.py"), format!("{package}-1.dist-info/METADATA")] {
        input.put(&format!("{site}/{name}"), b"");
    }
    input.file(&format!("{site}/{file}"));
    if file.ends_with("build_info.py") {
        input.file(&format!("{site}/{CONFIG}"));
        input.file("pyvenv.cfg");
    }
    let Ok(found) = Environment::open(&CATALOG, &Env::default(), input.folder) else {
        return false;
    };
    let machine = Machine::elsewhere(Os::HOST, Driver::default());
    diagnose(&CATALOG, &machine, Some(&found)).need.is_some()
}

fn settings(input: &Input) -> bool {
    let pip = if cfg!(windows) { "venv/pip.ini" } else { "venv/pip.conf" };
    input.file(input.one_of(&[pip, "venv/.condarc", "uv.toml", "pyproject.toml"]));
    let access = Access::read(&Env::default(), Some(&input.folder.join("venv")));
    access.extra_indexes.iter().any(|index| index.host_str() == Some("index.example"))
}

fn support_log(input: &Input) -> bool {
    let log = SupportLog::parse(&decode(input.bytes), input.folder);
    let Ok(Some(log)) = log else { return false };
    #[cfg(test)]
    crate::ui::text::Text::new(crate::ui::text::Language::English).support_summary(&CATALOG, &log);
    Examination::of_log(&CATALOG, &log).is_some()
}

fn own_catalogue(input: &Input) -> bool {
    let (mut catalog, driver) = (CATALOG.clone(), StandIn::default().describe());
    let need = named_need(&catalog, Os::Linux, &driver, "tensorflow==2.10").unwrap().unwrap();
    catalog.extend_from(&input.file("own.json")).is_ok()
        && Planner::new(&catalog, &need, &driver, &Supply::default(), [])
            .matching()
            .obstacles
            .is_empty()
}

fn source_code(input: &Input) -> bool {
    !source_archive::requires(&input.file("a-1.tar.gz")).is_empty()
}

fn editor_settings(input: &Input) -> bool {
    input.file(input.one_of(&[".vscode/settings.json", ".idea/misc.xml", "a.ipynb"]));
    !editors::other_pythons(&Env::default(), input.folder, &input.folder.join("env")).is_empty()
}

/// Of a running program, in pieces of any size.
fn output(input: &Input) -> bool {
    let mut transcript = Transcript::default();
    input.bytes.chunks(1 + 8 * input.kind).for_each(|piece| transcript.write(piece));
    !transcript.addresses.is_empty()
}

#[test]
fn the_readers_of_text_are_reached() {
    for (start, text) in [
        ([1, 0], "Could not load dynamic library 'cudart64_110.dll'; dlerror: not found"),
        ([4, 0], "<a href='nvidia_cublas-13.1.0.3-py3-none-win_amd64.whl'>"),
        ([5, 0], "torch==2.6.0"),
        ([6, 0], "Requires-Dist: nvidia-cublas-cu12>=12.1"),
        ([7, 0], "[global]\nextra-index-url = http://index.example/simple"),
        ([8, 0], include_str!("../stored/1/support.txt")),
        ([9, 0], r#"{"format": 1}"#),
        ([11, 0], r#"{"python.defaultInterpreterPath": "other/bin/python"}"#),
        ([12, 0], "Running on http://127.0.0.1:7860\n"),
    ] {
        assert!(read(&[&start, text.as_bytes()].concat()), "{start:?}");
        assert!(!read(&[&start[..], b"\0\xff?"].concat()), "{start:?}");
    }
}

/// Some bytes changed, cut out, or put in: among them, numbers at the edge of their range.
#[cfg(test)]
fn mutated(random: &mut fastrand::Rng, original: &[u8]) -> Vec<u8> {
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

#[test]
fn no_seeded_damage_makes_a_reader_panic() {
    let log = "\x1b[31mCould not load dynamic library 'libcudart.so.11.0'; dlerror\r\n由于找不到 cudnn64_8.dll，无法继续\n\
        Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0\n  File \"C:\\a\\site-packages\\b.py\"";
    let build = "#define TF_CUDA_VERSION \"64_112\"\n#define TF_CUDNN_VERSION \"64_8\"\n\
        #define TF_CUDA_COMPUTE_CAPABILITIES 35, 80\nis_cuda_build = True\nversion = 3.10";
    let is_for_cuda_11 = |one: &&Archive| one.path.contains("cu11") && one.os == Os::Linux;
    let archives: Vec<_> = CATALOG.archives.iter().filter(is_for_cuda_11).collect();
    let catalogue = serde_json::json!({"format": 1, "archives": archives}).to_string();
    let mut random = fastrand::Rng::with_seed(2);
    for (start, sound, rounds) in [
        ([0, 1], &crate::ui::gui::tests::kit::LIBRARY[..], 1500),
        ([1, 0], log.as_bytes(), 25),
        ([6, 7], build.as_bytes(), 300),
        ([8, 0], include_bytes!("../stored/1/support.txt"), 400),
        ([9, 0], catalogue.as_bytes(), 300),
    ] {
        let damaged = (0..rounds).map(|_| [&start[..], &mutated(&mut random, sound)].concat());
        // Some must get far enough to be understood, or nothing was tested.
        assert!(damaged.filter(|input| read(input)).count() > 0, "{start:?}");
    }
}
