//! Every command builds the same kind of request, so each rule holds for all of them.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::kit::index::wheel_with;
use crate::kit::torch::Layout;
use crate::kit::{SET, World, tree, write};

fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap_or("").into()).collect()
}

/// Such as `torch 2.3.1+cu121`, sorted.
fn coming(plan: &Value) -> Vec<String> {
    let both = each(&plan["packages"], "name").into_iter().zip(each(&plan["packages"], "to"));
    let mut all: Vec<_> = both.map(|(name, to)| format!("{name} {to}")).collect();
    all.sort();
    all
}

fn dry_run(world: &World, line: &str) -> Value {
    let words: Vec<_> = line.split(' ').chain(["--dry-run", "--yes"]).collect();
    let planned = world.run(&words);
    assert_eq!(planned.status, 0, "{line}: {planned:?}");
    planned.json
}

#[test]
fn one_situation_gives_every_command_the_same_libraries() {
    let world = World::with_numpy_2();
    world.offer_wheel("tensorflow-2.10.0", &["tensorflow/__init__.py"], true);
    write(&world.path("project/requirements.txt"), "tensorflow==2.10.0\n");
    world.run(&["report", "--python", "env", "-o", "log.txt"]);
    let facts = |plan: &Value| json!([plan["cuda"], plan["cudnn"], plan["downloads"]]);
    let expected = facts(&world.run(&["plan", "--framework", "tensorflow==2.10.0"]).json);
    assert_eq!((&expected[0], expected[2][0].is_object()), (&json!("11.8"), true));
    for line in [
        "fix --python env",
        "fix --python env --project project",
        "create new --framework tensorflow==2.10.0",
        "create new --project project",
        "bundle -o out --framework tensorflow==2.10.0",
        "bundle -o out --from log.txt",
        "bundle -o out --python env",
        "bundle -o out --project project",
    ] {
        assert_eq!(facts(&dry_run(&world, line)), expected, "{line}");
    }
    assert_eq!(world.run(&["plan", "--project", "project"]).json["cuda"], expected[0]);
}

#[test]
fn one_situation_gives_every_command_the_same_build_with_its_companions_and_its_constraint() {
    let world = World::with_cpu_torch(Layout::Simple);
    write(&world.path("project/requirements.txt"), "torch==2.3.1\ntorchvision\n");
    world.run(&["report", "--python", "env", "-o", "log.txt"]);
    for line in [
        "fix --python env",
        "fix --python env --project project",
        "create new --framework torch==2.3.1",
        "create new --project project",
        "bundle -o out --from log.txt",
        "bundle -o out --project project",
    ] {
        let plan = dry_run(&world, line);
        assert_eq!(coming(&plan), ["torch 2.3.1+cu121", "torchvision 0.18.1+cu121"], "{line}");
        let has_constraint = each(&plan["repairs"], "kind").contains(&"constraint".into());
        assert_eq!(has_constraint, !line.starts_with("bundle"), "{line}");
    }
}

#[test]
fn a_companion_that_the_project_does_not_list_moves_with_its_framework() {
    let world = World::with_cpu_torch(Layout::Simple);
    world.offer_build(Layout::Simple, "torch-2.4.0+cu121", None);
    write(&world.path("project/requirements.txt"), "torch==2.4.0+cu121\n");
    let before = tree(&world.path("env"));
    let fixed = world.fix(&["--project", "project"]);
    let builds = ["torch", "torchvision"].map(|module| world.build_of(module));
    assert_eq!(builds, ["torch-2.4.0+cu121", "torchvision-0.19.0+cu121"], "{fixed:?}");
    let kept = std::fs::read_to_string(world.path("env/cudafit-constraints.txt")).unwrap();
    assert!(kept.contains("torch==2.4.0"), "{kept}");
    assert_eq!(world.run(&["undo", "--yes"]).json["undone"], 1);
    assert_eq!(tree(&world.path("env")), before);
}

#[test]
fn a_build_without_its_companion_gives_way_to_one_that_has_it() {
    let world = World::with_cpu_torch(Layout::Simple);
    world.offer_build(Layout::Simple, "torch-1.10.0+cu111", None);
    world.offer_build(Layout::Simple, "torch-1.10.0+cu113", None);
    world.offer_build(Layout::Simple, "torchvision-0.11.1+cu113", Some("1.10.0"));
    world.offer_plain_build("torchvision-0.11.1+cpu", "1.10.0");
    let plan = dry_run(&world, "create new --framework torch==1.10.0+cu111");
    assert_eq!(coming(&plan), ["torch 1.10.0+cu113", "torchvision 0.11.1+cu113"]);
    assert_eq!(plan["repairs"][0]["build"]["why"]["kind"], "for-companions");
    assert_eq!([&plan["cuda"], &plan["frameworks"][0]["version"]], ["11.3", "1.10.0+cu113"]);
}

#[test]
fn a_companion_that_only_another_package_asks_for_is_of_the_same_build() {
    let world = World::with_cpu_torch(Layout::Simple);
    world.offer_plain_build("torchvision-0.18.1+cpu", "2.3.1");
    world.offer_bytes("timm-1.0", wheel_with("timm-1.0", &["torchvision"]), true);
    write(&world.path("project/requirements.txt"), "torch==2.3.1+cu121\ntimm\n");
    let plan = dry_run(&world, "create new --project project");
    assert_eq!(coming(&plan), ["timm 1.0", "torch 2.3.1+cu121", "torchvision 0.18.1+cu121"]);
}

#[test]
fn fix_towards_a_project_honours_its_options_and_makes_the_other_repairs() {
    let world = World::with_numpy_2();
    write(&world.path("project/requirements.txt"), "tensorflow==2.10.0\n");
    let fixed = world.fix(&["--project", "project", "--to", "mine"]);
    assert_eq!(fixed.json["set"], json!(world.path("mine")), "{fixed:?}");
    assert!(world.site("numpy-1.26.4.dist-info").exists(), "{fixed:?}");

    let world = World::with_cpu_torch(Layout::Simple);
    write(&world.path("project/requirements.txt"), "torch==2.3.1\n");
    let plan = dry_run(&world, "fix --python env --project project --no-constraint");
    assert_eq!(each(&plan["repairs"], "kind"), ["project"]);
}

#[test]
fn an_option_that_cannot_be_honoured_is_refused() {
    let world = World::with_cpu_torch(Layout::Simple);
    write(&world.path("project/requirements.txt"), "torch==2.3.1\n");
    world.run(&["report", "--python", "env", "-o", "log.txt"]);
    let before = world.state();
    let mut lines = vec![
        "fix --python env --project project --keep-packages",
        "fix --python env --keep-packages --without torchvision",
        "fix --all --dry-run --result result.json",
        "bundle -o out --from log.txt --framework torch",
        "bundle -o out --from log.txt --os linux",
    ];
    if cfg!(unix) {
        lines.extend(["fix --python env --all-programs", "fix --python env --profiling"]);
    }
    for line in lines {
        let refused = world.run(&line.split(' ').chain(["--yes"]).collect::<Vec<_>>());
        assert_eq!(refused.status, 2, "{line}: {refused:?}");
    }
    assert_eq!(world.state(), before);
}

#[test]
fn a_wheel_that_is_larger_than_the_free_space_stops_the_work_before_it_begins() {
    const LENGTH: u64 = 0x1234;
    let mut zip = zip::ZipWriter::new_append(Cursor::new(wheel_with("numpy-1.26.4", &[]))).unwrap();
    zip.start_file("numpy/huge", zip::write::SimpleFileOptions::default().large_file(true))
        .unwrap();
    zip.write_all(&[0; LENGTH as usize]).unwrap();
    let mut bytes = zip.finish().unwrap().into_inner();
    // Its directory now says that this file unpacks to a petabyte.
    let at = memchr::memmem::rfind(&bytes, &LENGTH.to_le_bytes()).unwrap();
    bytes[at..at + 8].copy_from_slice(&(1u64 << 50).to_le_bytes());

    let world = World::with_numpy_2();
    write(&world.path("own/numpy-1.26.9-py3-none-any.whl"), bytes);
    world.server.state.lock().unwrap().files.remove("simple/uv/");
    write(&world.path("project/requirements.txt"), "tensorflow==2.10.0\nnumpy<2\n");
    let before = world.state();
    for more in [&["--from", "own"][..], &["--from", "own", "--project", "project"]] {
        let refused = world.fix(more);
        assert_eq!((refused.status, refused.error()), (1, "not-enough-space"), "{refused:?}");
        assert!(refused.json["error"]["needed_bytes"].as_u64() > Some(1 << 50));
    }
    assert_eq!(world.state(), before);
}

#[test]
fn plan_takes_every_name_that_create_takes() {
    let world = World::new();
    for (text, package) in [
        ("PyTorch", "torch"),
        ("torch>=2", "torch"),
        ("cupy", "cupy-cuda12x"),
        ("paddle", "paddlepaddle-gpu"),
        ("onnxruntime", "onnxruntime-gpu"),
        ("faster_whisper==1.0.3", "ctranslate2"),
        ("tensorflow==2.10", "tensorflow 2.10.1"),
    ] {
        let planned = world.run(&["plan", "--framework", text]);
        assert_eq!(planned.status, 0, "{text}: {planned:?}");
        let framework = planned.json["framework"].as_str().unwrap();
        assert!(framework.starts_with(package), "{text}: {framework}");
        let created = world.run(&["--offline", "create", "new", "--framework", text, "--dry-run"]);
        assert!(created.stderr.contains(framework), "{text}: {created:?}");
    }
}

#[test]
fn create_without_a_subject_is_create_for_tensorflow_2_10() {
    let world = World::with_numpy_2();
    world.offer_wheel("tensorflow-2.10.1", &["tensorflow/__init__.py"], true);
    let plan = dry_run(&world, "create new");
    assert_eq!(plan, dry_run(&world, "create new --framework tensorflow==2.10.1"));
    assert_eq!(
        (coming(&plan), &plan["python"]),
        (vec!["tensorflow 2.10.1".into()], &json!("3.10"))
    );
}

#[test]
fn a_plan_with_wheels_counts_them_among_its_downloads() {
    let world = World::with_cpu_torch(Layout::Simple);
    let planned = world.run(&["fix", "--python", "env", "--dry-run"]);
    assert!(!planned.stderr.contains("Nothing to download"), "{planned:?}");
    let bytes = planned.json["packages"].as_array().unwrap().iter();
    let bytes: u64 = bytes.map(|package| package["fetch_bytes"].as_u64().unwrap()).sum();
    assert_eq!((bytes > 0, &planned.json["download_bytes"]), (true, &json!(bytes)));
}

#[test]
fn another_package_and_its_libraries_are_one_plan_and_one_entry() {
    let world = World::with_cpu_onnxruntime();
    let before = tree(&world.path("env"));
    let plan = dry_run(&world, "fix --python env --replace-framework");
    assert_eq!(plan["framework"], "onnxruntime-gpu 1.18.1");
    assert!(plan["downloads"][0].is_object(), "{plan}");
    let fixed = world.fix(&["--replace-framework"]);
    assert_eq!(fixed.json["set"], json!(world.path(&format!("home/sets/{SET}"))), "{fixed:?}");
    assert!(world.site("onnxruntime_gpu-1.18.1.dist-info").exists());
    assert_eq!(world.run(&["history"]).json["entries"].as_array().unwrap().len(), 1);
    world.run(&["undo", "--yes"]);
    assert_eq!(tree(&world.path("env")), before);
}

/// An OpenCV that needs NumPy 2, beside the TensorFlow that NumPy 2 breaks.
fn with_opencv() -> World {
    let world = World::with_numpy_2();
    world.install_with("opencv_python-4.12.0", &["numpy>=2"]);
    world.offer_bytes("opencv_python-4.11.0", wheel_with("opencv_python-4.11.0", &["numpy"]), true);
    world
}

#[test]
fn a_package_that_a_repair_would_break_moves_to_a_release_that_fits() {
    let world = with_opencv();
    let installed = wheel_with("opencv_python-4.12.0", &["numpy>=2"]);
    world.offer_bytes("opencv_python-4.12.0", installed, true);
    let fixed = world.fix(&[]);
    assert_eq!(coming(&fixed.json), ["numpy 1.26.4", "opencv-python 4.11.0"], "{fixed:?}");
    assert_eq!(fixed.json["repairs"][0]["broken"], json!([]));
    assert!(world.site("opencv_python-4.11.0.dist-info").exists());
}

#[test]
fn a_package_that_the_index_may_not_have_made_stays_and_is_named() {
    let planned = with_opencv().run(&["fix", "--python", "env", "--dry-run"]);
    assert_eq!(coming(&planned.json), ["numpy 1.26.4"], "{planned:?}");
    let broken = json!([{"package": "opencv-python", "requirement": "numpy>=2"}]);
    assert_eq!(planned.json["repairs"][0]["broken"], broken);
    assert!(planned.stderr.contains("opencv-python needs numpy>=2"), "{planned:?}");
}

#[test]
fn without_uv_nothing_is_searched_for_and_exact_wheels_in_a_folder_still_serve() {
    let world = World::with_numpy_2();
    let wheels = [("numpy-1.26.5", &["helper>=1"][..]), ("helper-1.0", &[])];
    for (release, requires) in wheels {
        world.offer_bytes(release, wheel_with(release, requires), true);
        write(
            &world.path(&format!("own/{release}-py3-none-any.whl")),
            wheel_with(release, requires),
        );
    }
    world.server.state.lock().unwrap().files.remove("simple/uv/");
    let refused = world.fix(&[]);
    assert_eq!(each(&refused.json["failed_repairs"], "kind"), ["no-uv"], "{refused:?}");
    let fixed = world.fix(&["--offline", "--from", "own"]);
    assert_eq!(coming(&fixed.json), ["helper 1.0", "numpy 1.26.5"], "{fixed:?}");
    assert!(world.site("helper-1.0.dist-info").exists());
}
