//! Windows machines, judged on any system.

mod properties;

use std::path::Path;
use std::sync::LazyLock;

use super::*;
use crate::base::os::Os;
use crate::base::version::v;
use crate::catalog::{Catalog, SourceKind};
use crate::cuda::library::{LibraryFile, LibraryGroup, Origin};
use crate::finding::cause::Cause;
use crate::gpu::binary::Identity;
use crate::gpu::driver::StandIn;
use crate::matching::grid::{Cell, Grid};
use crate::matching::release_ranges;
use crate::project::planner::named_need;

pub static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::built_in().unwrap());

/// A genuine Windows library.
pub fn file(folder: &str, name: &str, version: &str) -> LibraryFile {
    let identity = Identity {
        x64: true,
        own_name: Some(name.into()),
        version: version.parse().ok(),
        ..Identity::default()
    };
    LibraryFile {
        name: name.into(),
        path: Os::Windows.join(Path::new(folder), name),
        folder: folder.into(),
        bytes: 1,
        component: Component::of_file(name),
        identity: Some(identity),
        xla_root: None,
        cuda_root: None,
        has_plain_name: false,
    }
}

pub fn group(origin: Origin, root: &str, files: Vec<LibraryFile>) -> LibraryGroup {
    LibraryGroup { origin, root: root.into(), cuda: None, files, noexec: false }
}

/// A whole toolkit, as NVIDIA's installer leaves it.
fn toolkit(release: &str) -> LibraryGroup {
    let root = format!(r"C:\CUDA\v{release}");
    let libraries = CATALOG.cuda.libraries(Os::Windows, &v(release)).into_iter();
    let mut files: Vec<_> =
        libraries.map(|library| file(&format!(r"{root}\bin"), &library.file, release)).collect();
    let libdevice = file(&format!(r"{root}\nvvm\libdevice"), "libdevice.10.bc", "");
    files.push(LibraryFile { xla_root: Some(root.clone().into()), identity: None, ..libdevice });
    LibraryGroup { cuda: Some(v(release)), ..group(Origin::Toolkit, &root, files) }
}

pub fn toolkit_with_cudnn(release: &str, version: &str) -> LibraryGroup {
    let mut group = toolkit(release);
    group.files.extend(cudnn(&CATALOG, &format!(r"C:\CUDA\v{release}\bin"), version));
    group
}

pub fn cudnn(catalog: &Catalog, folder: &str, version: &str) -> Vec<LibraryFile> {
    let libraries = catalog.cuda.cudnn_libraries(Os::Windows, &v(version));
    libraries.iter().map(|library| file(folder, &library.file, version)).collect()
}

/// Every listed release of every framework.
fn requirements(os: Os) -> Vec<String> {
    let of_one = |rules| {
        let releases = release_ranges::releases(rules, os).into_iter();
        releases.map(move |release| release_ranges::requirement(rules, release))
    };
    CATALOG.frameworks.iter().flat_map(of_one).collect()
}

fn need(os: Os, requirement: &str) -> Need {
    named_need(&CATALOG, os, &Driver::default(), requirement).unwrap().unwrap()
}

fn stand_in(driver: &str, gpu: &str) -> Driver {
    StandIn::parse(Some(driver), Some(gpu)).unwrap().describe()
}

fn matching(requirement: &str, driver: &Driver, groups: &[LibraryGroup]) -> Matching {
    let need = need(Os::Windows, requirement);
    Planner::new(&CATALOG, &need, driver, &Supply::default(), groups).matching()
}

/// On an ordinary card and driver, beside one group.
fn best(requirement: &str, group: LibraryGroup) -> Combination {
    matching(requirement, &stand_in("536.23", "7.5"), &[group]).combinations.remove(0)
}

#[test]
fn every_listed_release_gets_every_library_from_some_source() {
    // A fresh machine has no pip to say where wheels come from.
    let indexes = CATALOG.sources.iter().filter(|source| source.kind == SourceKind::PythonIndex);
    let supply = Supply {
        closed_sources: indexes.map(|source| source.name.clone()).collect(),
        ..Supply::default()
    };
    for os in [Os::Windows, Os::Linux] {
        for release in requirements(os) {
            let (need, driver) = (need(os, &release), StandIn::default().describe());
            let matching = Planner::new(&CATALOG, &need, &driver, &supply, []).matching();
            // Nobody publishes CUDA 9.0 or 11.1 for Linux as an archive with a recorded hash.
            if os == Os::Linux && !need.brings_own && [v("9.0"), v("11.1")].contains(&need.cuda) {
                assert_eq!(matching.obstacles[0].cause(), Cause::NoSource);
                continue;
            }
            assert!(!matching.combinations.is_empty(), "{os:?} {release}");
            assert_eq!(need.libraries.is_empty(), need.brings_own, "{release}");
            for combination in &matching.combinations {
                let names = CATALOG.cuda.all_names(os, &combination.cuda);
                for library in need.all_libraries(&CATALOG) {
                    let take = combination.take_of(library.component).unwrap();
                    assert!(
                        take.archive.os == os && take.archive.provides.contains(&library.component)
                    );
                    assert!(
                        names.contains(&library) || need.accepts_cudnn(&take.archive.version),
                        "{}",
                        library.file
                    );
                }
            }
        }
    }
}

#[test]
fn the_driver_and_the_gpu_decide_and_not_the_newest_release() {
    for (tensorflow, driver, gpu, expected) in [
        ("2.10", "581.15", "8.9", Ok("11.8")),
        ("2.10", "461.09", "7.5", Ok("11.2")),
        ("2.4", "581.15", "7.5", Ok("11.0")),
        ("2.2", "581.15", "6.1", Ok("10.1")),
        ("2.0", "581.15", "7.5", Ok("10.0")),
        ("1.12", "581.15", "6.1", Ok("9.0")),
        ("2.10", "441.22", "7.5", Err(Cause::DriverTooOld)),
        ("1.15", "581.15", "8.6", Err(Cause::GpuUnsupported)),
        ("2.10", "474.30", "3.0", Err(Cause::GpuUnsupported)),
    ] {
        let requirement = format!("tensorflow-gpu=={tensorflow}");
        let matching = matching(&requirement, &stand_in(driver, gpu), &[]);
        let best = matching.combinations.first().map(|best| best.cuda.clone());
        let found = best.ok_or_else(|| matching.obstacles[0].cause());
        assert_eq!(found, expected.map(v), "{tensorflow} {driver} {gpu}");
    }
}

#[test]
fn one_file_short_fetches_that_and_what_must_match_it() {
    let taken = |tensorflow, cuda, cudnn| {
        best(&format!("tensorflow-gpu=={tensorflow}"), toolkit_with_cudnn(cuda, cudnn)).taken()
    };
    assert_eq!(taken("2.5", "11.0", "8.1.0"), [Component::Cublas, Component::Cusolver]);
    assert_eq!(taken("2.4", "11.1", "8.0.5"), [Component::Cusolver]);
    assert_eq!(taken("2.10", "11.2", "8.1.0"), []);
    assert_eq!(taken("2.10", "11.2", "8.0.5"), [Component::Cudnn]);
}

#[test]
fn a_renamed_file_and_another_releases_toolkit_are_not_built_on() {
    let mut group = toolkit("11.0");
    let mut renamed = file(r"C:\CUDA\v11.0\bin", "cusolver64_11.dll", "10.6.0");
    renamed.identity.as_mut().unwrap().own_name = Some("cusolver64_10.dll".into());
    group.files.push(renamed);
    assert!(best("tensorflow-gpu==2.5", group).take_of(Component::Cusolver).is_some());
    assert_eq!(best("tensorflow-gpu==2.0", toolkit("10.1")).reused, []);
}

#[test]
fn pytorchs_cudnn_is_shared_where_it_fits_and_reported_where_not() {
    let [fitting, old] = ["8.2.0", "8.0.4"].map(|version| {
        let torch = group(Origin::Bundled, "torch", cudnn(&CATALOG, "torch", version));
        best("tensorflow-gpu==2.10", torch)
    });
    assert!(fitting.take_of(Component::Cudnn).is_none() && fitting.cautions.is_empty());
    assert!(matches!(
        old.cautions[..],
        [Finding::Files { fault: FileFault::NeighbourConflict { .. }, .. }]
    ));
}

#[test]
fn copies_that_pytorch_runs_on_are_shared_though_the_driver_is_behind_them() {
    let downloads_cublas = |origin| {
        let mut group = LibraryGroup { origin, ..toolkit("12.4") };
        group.files.extend(cudnn(&CATALOG, "torch", "9.1.0"));
        best("ctranslate2==4.5.0", group).take_of(Component::Cublas).is_some()
    };
    assert_eq!([Origin::Bundled, Origin::Toolkit].map(downloads_cublas), [false, true]);
}

#[test]
fn the_grid_blocks_cuda_10_on_an_rtx_30() {
    let grid = Grid::new(&CATALOG, &stand_in("536.23", "8.6"), &need(Os::Windows, "tensorflow"));
    let cell = |tensorflow, cuda| {
        let row = grid.rows.iter().find(|row| row.covers(&v(tensorflow))).unwrap();
        row.cells[grid.columns.iter().position(|column| *column == v(cuda)).unwrap()]
    };
    assert_eq!(
        [cell("2.10.1", "11.2"), cell("2.5", "11.8"), cell("2.4", "11.1"), cell("2.2", "10.1")],
        [Cell::Built, Cell::Works, Cell::Apart, Cell::Blocked]
    );
    assert_eq!((grid.rows.len(), grid.columns.last()), (5, Some(&v("11.8"))));
}

#[test]
fn each_framework_gets_its_own_files_and_no_others() {
    for (requirement, expected) in [
        ("onnxruntime-gpu==1.18.1", "cudart64_110 cublasLt64_11 cublas64_11 cufft64_10 cudnn64_8"),
        (
            "onnxruntime_gpu[cuda]==1.20.2",
            "cudart64_12 cublasLt64_12 cublas64_12 cufft64_11 cudnn64_9",
        ),
        (
            "ctranslate2==3.24.0",
            "cublasLt64_11 cublas64_11 cudnn64_8 cudnn_ops_infer64_8 cudnn_cnn_infer64_8",
        ),
        (
            "ctranslate2==4.6.2",
            "cublasLt64_12 cublas64_12 cudnn64_9 cudnn_graph64_9 cudnn_ops64_9 cudnn_cnn64_9",
        ),
        ("ctranslate2==4.6.3", "cublasLt64_12 cublas64_12"),
        (
            "cupy-cuda11x",
            "cudart64_110 nvrtc64_112_0 cublas64_11 cufft64_10 curand64_10 cusparse64_11 cusolver64_11",
        ),
        (
            "paddlepaddle-gpu==2.6.2",
            "cublasLt64_11 cublas64_11 cufft64_10 cusparse64_11 cusolver64_11 cudnn64_8",
        ),
        (
            "paddlepaddle-gpu==2.5.2.post120",
            "cublasLt64_12 cublas64_12 cufft64_11 cusparse64_12 cusolver64_11 cudnn64_8",
        ),
        ("torch==2.6.0", ""),
        ("torch==2.6.0+cpu", "CpuOnlyBuild"),
        ("onnxruntime==1.18.1", "cudart64_110 cublasLt64_11 cublas64_11 cufft64_10 cudnn64_8"),
        ("jax", "CpuOnlyBuild"),
    ] {
        let names = |need: Need| {
            need.libraries.iter().map(|l| l.file.replace(".dll", "")).collect::<Vec<_>>().join(" ")
        };
        let need = named_need(&CATALOG, Os::Windows, &Driver::default(), requirement).unwrap();
        assert_eq!(
            need.map_or_else(|finding| format!("{:?}", finding.cause()), names),
            expected,
            "{requirement}"
        );
    }
}

#[test]
fn pytorch_gets_the_build_that_the_card_and_the_driver_run() {
    let (unsupported, too_old) = (Some(Cause::GpuUnsupported), Some(Cause::DriverTooOld));
    for (requirement, driver, gpu, cause, tag, release) in [
        ("torch==2.6.0", "581.15", "8.9", None, "cu126", "2.6.0"),
        ("torch==2.6.0", "512.15", "8.6", None, "cu118", "2.6.0"),
        ("torch==2.6.0+cu124", "581.15", "12.0", unsupported, "cu128", "2.7.*"),
        ("torch==2.7.1+cu128", "581.15", "6.1", None, "cu128", "2.7.1"),
        ("torch==2.8.0+cu128", "581.15", "6.1", unsupported, "cu126", "2.8.0"),
        ("torch==2.8.0", "472.12", "7.5", too_old, "cu118", "2.7.*"),
        ("torch", "581.15", "12.0", None, "cu130", "2.16.0"),
    ] {
        let ending = format!("{tag} --reinstall-package torch \"torch=={release}\"");
        let driver = stand_in(driver, gpu);
        let need = named_need(&CATALOG, Os::Windows, &driver, requirement).unwrap();
        let command = need.as_ref().map_or_else(Finding::command, |need| need.command.as_deref());
        assert!(
            command.is_some_and(|command| command.ends_with(&ending)),
            "{requirement} {command:?}"
        );
        assert_eq!(need.err().map(|finding| finding.cause()), cause, "{requirement}");
    }
}

#[test]
fn an_extra_names_a_build_of_jax() {
    let need = need(Os::Linux, "jax[cuda12]==0.7.0");
    assert_eq!(need.command.unwrap(), "python -m pip install 'jax[cuda12]==0.7.0'");
}

#[test]
fn the_table_of_choices_follows_the_card_and_the_driver() {
    let spans = release_ranges::spans(&CATALOG, Os::Windows, &stand_in("522.06", "8.6"));
    let possible =
        |title| spans.iter().find(|span| span.title() == title).map(|span| span.possible);
    let titles = [
        "tensorflow 2.5–2.10",
        "tensorflow-gpu 1.13–2.0",
        "cupy-cuda11x",
        "cupy-cuda12x",
        "torch 2.0–2.7",
        "jax",
    ];
    assert_eq!(
        titles.map(possible),
        [Some(true), Some(false), Some(true), Some(false), Some(true), None]
    );
}

#[test]
fn a_wheel_is_trimmed_only_for_a_set_that_leaves_out_all_that_it_lacks() {
    let [infers, trains] =
        ["ctranslate2==4.4.0", "tensorflow==2.10.0"].map(|wanted| need(Os::Windows, wanted));
    let toolkit = Need { framework: None, ..trains.clone() };
    let trimmed: Vec<_> = CATALOG.archives.iter().filter(|one| one.trimmed.is_some()).collect();
    assert!(trimmed.len() >= 20);
    for archive in trimmed {
        let may =
            [&infers, &trains, &toolkit].map(|need| Supply::default().may_trim(archive, need));
        let is_solver = archive.provides.contains(&Component::Cusolver);
        assert_eq!(may, [true, is_solver, false], "{}", archive.path);
    }
}
