//! Environments with other frameworks, and with several. The real ones are the lab's business.

use std::fs;

use serde_json::json;

use crate::kit::{CUBLAS_12, CUDNN, TOOLKIT, World, outcome, tree, write};

fn cpu_torch(world: &World, environment: &str) {
    world.package(environment, "torch", "torch-2.6.0");
    write(&world.path(environment).join("Lib/site-packages/torch/version.py"), "cuda = None");
}

#[test]
fn two_sets_are_one_fix_and_one_undo() {
    let world = World::with_two_cudas();
    let (before, fixed) = (tree(&world.path("env")), world.fix(&[]));
    assert_eq!(
        (fixed.status, &fixed.json["cuda"], &fixed.json["other_sets"][0]["cuda"]),
        (0, &json!("11.8"), &json!("12.4")),
        "{fixed:?}"
    );
    assert_eq!(world.run(&["doctor", "--python", "env"]).json["findings"], json!([]));
    assert_eq!(world.fix(&[]).json["changed"], false);
    world.run(&["undo", "--yes"]);
    assert_eq!((tree(&world.path("env")), world.path("home/sets").exists()), (before, false));
}

#[test]
fn a_bundle_holds_both_sets() {
    let world = World::with_two_cudas();
    world.run(&["report", "--python", "env", "-o", "log.txt"]);
    let made = world.run(&["bundle", "-o", "usb", "--from", "log.txt", "--yes"]);
    assert_eq!(
        made.json["archives"].as_object().unwrap().keys().collect::<Vec<_>>(),
        [CUBLAS_12, CUDNN, TOOLKIT]
    );
    assert_eq!(world.fix(&["--offline", "--from", "usb"]).status, 0);
}

#[test]
fn a_cpu_build_elsewhere_troubles_nobody_who_did_not_name_it() {
    let world = World::new();
    world.fix(&[]);
    write(&world.path("venv/pyvenv.cfg"), "version = 3.10.5");
    cpu_torch(&world, "venv");
    let mut unnamed = world.command(&["doctor", "--json"]);
    assert_eq!(
        outcome(unnamed.env_remove("PYENV_ROOT").env("PATH", "")).json["findings"],
        json!([])
    );
    assert_eq!(
        world.run(&["doctor", "--python", "venv"]).json["causes"],
        json!(["cpu-only-build"])
    );
}

#[test]
fn a_cpu_pytorch_counts_where_its_companions_show_that_it_is_in_use() {
    let world = World::new();
    world.package("comfy", "onnxruntime", "onnxruntime_gpu-1.7.0");
    cpu_torch(&world, "comfy");
    let causes = || world.run(&["doctor", "--python", "comfy"]).json["causes"].take();
    assert_eq!(causes(), json!(["missing-library"]));
    world.package("comfy", "torchvision", "torchvision-0.21.0");
    assert_eq!(causes(), json!(["cpu-only-build", "missing-library"]));
    let fixed = world.run(&["fix", "--python", "comfy", "--yes"]);
    let quote = if cfg!(windows) { '"' } else { '\'' };
    assert!(
        fixed.json["findings"][0]["remedy"].as_str().unwrap().ends_with(&format!(
            "--reinstall-package torchvision {quote}torchvision==0.21.*{quote}"
        ))
    );
    assert_eq!(causes(), json!(["cpu-only-build"]));
}

#[test]
fn wiring_goes_when_a_cpu_build_has_taken_the_frameworks_place() {
    let world = World::new();
    let metadata = world.package("ocr", "onnxruntime", "onnxruntime_gpu-1.7.0");
    let fix = || world.run(&["fix", "--python", "ocr", "--yes"]).status;
    assert_eq!(fix(), 0);
    fs::rename(&metadata, metadata.with_file_name("onnxruntime-1.7.0.dist-info")).unwrap();
    assert_eq!((fix(), metadata.with_file_name("cudafit.pth").exists()), (1, false));
}

#[cfg(unix)]
#[test]
fn a_conda_package_finds_its_environments_libraries_by_itself() {
    use crate::kit::{cudnn_files, toolkit_files, write_libraries};
    let world = World::new();
    for file in
        ["conda-meta/python-3.10.5-0.json", "lib/python3.10/site-packages/onnxruntime/__init__.py"]
    {
        write(&world.path("conda").join(file), "");
    }
    write_libraries(&world.path("conda"), &[toolkit_files(), cudnn_files()].concat());
    for (installer, status) in [("pip", 1), ("conda", 0)] {
        write(
            &world.path(
                "conda/lib/python3.10/site-packages/onnxruntime_gpu-1.7.0.dist-info/INSTALLER",
            ),
            installer,
        );
        assert_eq!(world.run(&["doctor", "--python", "conda"]).status, status);
    }
}

#[test]
fn plan_without_a_framework_lists_what_runs() {
    let listed = World::new().run(&["plan"]);
    let possible = |package: &str| {
        listed.json["frameworks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|span| span["package"] == package)
            .unwrap()["possible"]
            .clone()
    };
    assert_eq!([possible("cupy-cuda12x"), possible("cupy-cuda13x")], [true, false]);
}

/// The pins are those of torch 2.16.0 and cuda-toolkit 13.2.2, cut short.
#[cfg(unix)]
#[test]
fn pytorchs_pins_are_followed_behind_extras_and_their_versions_compared() {
    let world = World::new();
    let install = |name: &str, requires: &[&str]| {
        let lines: Vec<_> =
            requires.iter().map(|line| format!("Requires-Dist: {line}\n")).collect();
        let folder = world.package("new", name.split('-').next().unwrap(), name);
        write(&folder.join("METADATA"), lines.concat());
        folder
    };
    let doctor = || {
        let mut command = std::process::Command::new(crate::kit::program());
        command.args(["doctor", "--json", "--driver", "595.1", "--gpu", "8.9", "--python"]);
        outcome(command.arg(world.path("new")).env("CUDAFIT_HOME", world.path("home"))).json
    };
    install(
        "torch-2.16.0",
        &[
            r#"cuda-toolkit[cudart,cufft]==13.2.2; platform_system == "Linux""#,
            r#"nvidia-cudnn-cu13==9.28.1.4; platform_system == "Linux""#,
        ],
    );
    write(&world.path("new/Lib/site-packages/torch/version.py"), "cuda: Optional[str] = '13.2'");
    let mut cudnn = install("nvidia_cudnn_cu13-9.28.1.4", &[]);
    install("nvidia_cufft_cu12-11.4.1.4", &[]);
    assert_eq!(doctor()["findings"][0]["missing"], json!(["cuda-toolkit[cudart,cufft]==13.2.2"]));

    install(
        "cuda_toolkit-13.2.2",
        &[
            "nvidia-cuda-runtime==13.2.86.*; sys_platform == 'linux' and extra == 'cudart'",
            "nvidia-cublas==13.4.1.3.*; sys_platform == 'linux' and extra == 'cublas'",
        ],
    );
    assert_eq!(doctor()["findings"][0]["missing"], json!(["nvidia-cuda-runtime==13.2.86.*"]));
    install("nvidia_cuda_runtime-13.2.86", &[]);
    assert_eq!([&doctor()["findings"], &doctor()["notes"]], [&json!([]); 2]);

    for (version, list) in
        [("9.14.0.64", "findings"), ("10.0.0", "findings"), ("9.29.0.40", "notes")]
    {
        fs::remove_dir_all(&cudnn).unwrap();
        cudnn = install(&format!("nvidia_cudnn_cu13-{version}"), &[]);
        let found = &doctor()[list][0];
        assert_eq!([&found["kind"], &found["package"]], ["packages-off-pin", "nvidia-cudnn-cu13"]);
    }
}

#[test]
fn a_driver_that_is_too_old_gets_the_lowest_version_the_last_branch_and_a_link() {
    let remedy = |gpu| {
        let mut command = std::process::Command::new(crate::kit::program());
        command.args([
            "plan",
            "--json",
            "--lang=en",
            "--os=windows",
            "--driver=441.22",
            "--gpu",
            gpu,
        ]);
        outcome(command.args(["--framework", "tensorflow==2.10.1"])).json["findings"][0]["remedy"]
            .to_string()
    };
    for words in ["452.39 or later", "last branch for this card is 580", "https://"] {
        assert!(remedy("6.1").contains(words), "{}", remedy("6.1"));
    }
    assert!(remedy("7.5").contains("452.39 or later") && !remedy("7.5").contains("580"));
}

#[test]
fn a_cpu_package_makes_way_for_its_gpu_package_only_when_asked_and_then_gets_its_libraries() {
    let world = World::with_cpu_onnxruntime();
    let before = tree(&world.path("env"));
    assert_eq!(world.fix(&[]).json["causes"], json!(["cpu-only-build"]));
    assert_eq!(tree(&world.path("env")), before);
    let mended = world.fix(&["--replace-framework"]);
    assert_eq!((mended.status, &mended.json["cuda"]), (0, &json!("11.8")), "{}", mended.json);
    assert!(!world.site("onnxruntime-1.18.1.dist-info").exists());
    assert!(world.site("_cudafit/onnxruntime.json").exists());
}
