//! A person goes on with their life after cudafit has worked, and loses nothing by it.

mod desk;
mod earlier;
mod person;

use std::fs;
use std::path::Path;

use desk::{CREATE, Desk, FIX, append, copy_folder, holding, overwrite_unseen, pip_install};
use serde_json::{Value, json};

use crate::kit::index::wheel_of;
use crate::kit::torch::{Layout, build};
use crate::kit::{SET, World, tree, write};
use crate::stored::record::{LARGE, sha256};

/// The files below `root`, by their paths from there.
fn files_in(root: &Path) -> Vec<(String, Vec<u8>)> {
    let named = |(path, bytes): (std::path::PathBuf, Option<Vec<u8>>)| {
        Some((path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/"), bytes?))
    };
    tree(root).into_iter().filter_map(named).collect()
}

fn assert_told(told: &Value, root: &Path, text: &str) {
    let places = told.as_array().unwrap().iter().map(|place| Path::new(place.as_str().unwrap()));
    let kept: Vec<_> = places.flat_map(|place| holding(place, text)).collect();
    let all = holding(root, text);
    assert!(
        !all.is_empty() && all.iter().all(|file| kept.contains(file)),
        "{text}: {all:?} {told}"
    );
}

fn with_a_library(wheel: Vec<u8>, name: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new_append(std::io::Cursor::new(wheel)).unwrap();
    zip.start_file(name, zip::write::SimpleFileOptions::default().compression_level(Some(1)))
        .unwrap();
    std::io::Write::write_all(&mut zip, &LARGE).unwrap();
    zip.finish().unwrap().into_inner()
}

#[cfg(unix)]
#[test]
fn recovery_spares_a_venv_that_stands_where_a_killed_creation_was() {
    let desk = Desk::new();
    assert!(desk.kill(CREATE, "KILL_AT_PLACE", "rename */site-packages/tensorflow"));
    fs::remove_dir_all(desk.path("new")).unwrap();
    desk.make_venv("new", "mine");
    let mine = tree(&desk.path("new"));
    assert_eq!(desk.does("history")["entries"], json!([]));
    assert_eq!(desk.run(CREATE).error(), "folder-not-empty");
    assert!(tree(&desk.path("new")) == mine);
}

#[test]
fn the_undo_of_a_deleted_environment_spares_a_later_one_at_its_path() {
    let desk = Desk::new();
    desk.does(CREATE);
    fs::remove_dir_all(desk.path("new")).unwrap();
    desk.does(CREATE);
    let later = tree(&desk.path("new"));
    assert_eq!(desk.run("undo 1").error(), "set-in-use");
    assert_eq!(desk.does("undo 1 --force")["undone"], 1);
    assert!(tree(&desk.path("new")) == later);

    fs::remove_dir_all(desk.path("new")).unwrap();
    desk.make_venv("new", "mine");
    let mine = tree(&desk.path("new"));
    desk.does("uninstall --force");
    assert!(tree(&desk.path("new")) == mine && !desk.path("home").exists());
}

#[test]
fn the_undo_of_a_deleted_set_spares_a_later_one_at_its_path() {
    let desk = Desk::new();
    desk.does("install --cuda 11.8 --cudnn 8");
    fs::remove_dir_all(desk.path("home/sets").join(SET)).unwrap();
    desk.does("install --cuda 11.8 --cudnn 8");
    let later = tree(&desk.path("home/sets"));
    desk.run("undo 1 --force");
    assert!(tree(&desk.path("home/sets")) == later);
}

#[test]
fn what_was_added_or_changed_in_a_created_environment_stays_and_is_named() {
    let desk = Desk::new();
    desk.does(CREATE);
    let (root, site) = (desk.path("new"), desk.site("new"));
    let conda = json!({"name": "ffmpeg", "files": ["bin/ffmpeg"], "note": "mine"});
    write(&root.join("conda-meta/ffmpeg-7-0.json"), conda.to_string());
    write(&root.join("bin/ffmpeg"), "mine");
    append(&holding(&root, "# none")[0], "mine");
    overwrite_unseen(&site.join("pip/__init__.py"), "mine");
    append(&desk.path("home/sets").join(SET).join("include/cuda.h"), "mine");
    write(&site.parent().unwrap().join("__pycache__/os.cpython-310.pyc"), "bytecode");
    let home = if cfg!(windows) { root.clone() } else { root.join("bin") };
    desk.make_venv("work/venv", "of that Python");
    append(&desk.path("work/venv/pyvenv.cfg"), &format!("home = {}\n", home.display()));

    let refusal = desk.run("undo").json["error"].take();
    assert_eq!(
        json!([refusal["kind"], refusal["names"]]),
        json!(["still-needed", [desk.path("work/venv")]])
    );
    let kept = desk.does("undo --force")["kept"].take();
    assert_eq!(kept, json!([desk.path("home/sets").join(SET), root]));
    let left = [files_in(&root), files_in(&desk.path("home/sets"))].concat();
    assert_eq!(left.len(), 5, "{:?}", Vec::from_iter(left.iter().map(|(name, _)| name)));
    assert!(left.iter().all(|(_, bytes)| String::from_utf8_lossy(bytes).contains("mine")));
}

#[test]
fn removing_a_set_keeps_an_edited_header() {
    let desk = Desk::new();
    desk.does("install --cuda 11.8 --cudnn 8");
    let set = desk.path("home/sets").join(SET);
    overwrite_unseen(&set.join("include/cuda.h"), "mine");
    assert_eq!(desk.does(&format!("remove {SET}"))["kept"], json!([set]));
    assert_eq!(
        Vec::from_iter(files_in(&set).into_iter().map(|(name, _)| name)),
        ["include/cuda.h"]
    );
}

#[test]
fn edited_wiring_and_an_edited_constraint_are_kept() {
    let world = World::with_cpu_torch(Layout::Simple);
    world.fix(&[]);
    append(&world.path("env/cudafit-constraints.txt"), "mine<2\n");
    assert_told(
        &world.run(&["undo", "--yes", "--force"]).json["kept"],
        &world.path("env"),
        "mine<2",
    );

    let desk = Desk::new();
    desk.does(FIX);
    append(&desk.site("env").join("_cudafit/wire.py"), "# mine\n");
    assert_told(&desk.does("undo --force")["kept"], &desk.path("env"), "# mine");
}

#[test]
fn the_undo_of_a_repair_of_the_wiring_brings_the_persons_version_back() {
    let desk = Desk::new();
    desk.does(FIX);
    append(&desk.site("env").join("_cudafit/wire.py"), "# mine\n");
    fs::remove_file(desk.site("env").join("_cudafit/__init__.py")).unwrap();
    let before = files_in(&desk.path("env"));
    assert_eq!(desk.does(FIX)["changed"], true);
    assert_eq!(desk.does("undo")["kept"], json!([]));
    assert_eq!(files_in(&desk.path("env")), before);
}

#[test]
fn a_library_that_is_copied_over_changes_one_environment_and_can_be_restored() {
    let (desk, name) = (Desk::new(), "numpy/libcudnn.so");
    let wheel = with_a_library(wheel_of("numpy-1.26.5", &["numpy/__init__.py"]), name);
    let file = desk.world.offer_bytes("numpy-1.26.5", wheel.clone(), true);
    copy_folder(&desk.path("env"), &desk.path("twin"));
    desk.does(FIX);
    let asked = desk.world.server.offsets(&file);
    desk.does("fix --python twin");
    assert_eq!(desk.world.server.offsets(&file), asked);

    let [one, two] = ["env", "twin"].map(|at| desk.site(at).join(name));
    let mine = [b"mine", &LARGE[4..]].concat();
    fs::write(&one, &mine).unwrap();
    assert!(fs::read(&two).unwrap() == *LARGE);
    assert_eq!(desk.does("doctor --python twin")["findings"], json!([]));

    // So an earlier release left the two.
    fs::remove_file(&two).unwrap();
    fs::hard_link(&one, &two).unwrap();
    fs::write(&one, &mine).unwrap();
    let finding = desk.does("doctor --python twin")["findings"][0].take();
    assert_eq!(json!([finding["kind"], finding["package"]]), json!(["library-altered", "numpy"]));
    let strangers = wheel_of("numpy-1.26.5", &["numpy/__init__.py", "numpy/more.py"]);
    let offer = |wheel| {
        desk.world.server.state.lock().unwrap().files.remove("simple/numpy/");
        desk.world.offer_bytes("numpy-1.26.5", wheel, true)
    };
    offer(with_a_library(strangers, name));
    assert_eq!(desk.does("fix --python twin")["failed_repairs"][0]["kind"], "another-wheel");
    offer(wheel);
    desk.does("fix --python twin");
    assert!(fs::read(&two).unwrap() == *LARGE && fs::read(&one).unwrap() == mine);
    assert_eq!(desk.does("doctor --python twin")["findings"], json!([]));
    assert_told(&desk.does("clean aside-3")["kept"], &desk.site("twin"), "mine");
}

#[test]
fn pytorchs_overwritten_cudnn_comes_again_from_its_own_index() {
    let (world, name) = (World::with_cpu_torch(Layout::Simple), "torch/lib/cudnn_cnn64_9.dll");
    let (file, wheel) = build("torch-2.3.1+cu121", None);
    let (wheel, path) =
        (with_a_library(wheel, name), format!("cu121/{}", file.replace('+', "%2B")));
    let link = format!("<a href='/{path}#sha256={}'>{file}</a>", sha256(&wheel));
    world
        .server
        .state
        .lock()
        .unwrap()
        .files
        .extend([("cu121/torch/".into(), link.into()), (path, wheel)]);
    world.fix(&[]);
    write(&world.site(name), "mine");
    assert_eq!(world.fix(&[]).json["failed_repairs"], json!([]));
    assert!(fs::read(world.site(name)).unwrap() == *LARGE);
    assert_eq!(holding(&world.path("env"), "mine").len(), 1);
}

#[test]
fn a_module_without_a_record_is_named_when_it_is_displaced_and_never_cleaned_away() {
    let desk = Desk::new();
    desk.world.offer_wheel("numpy-1.26.5", &["numpy/__init__.py", "numpy/old.py", "six.py"], true);
    write(&desk.site("env").join("six.py"), "# mine, by hand\n");
    append(&desk.site("env").join("numpy/__init__.py"), "# mine, a patch\n");
    desk.does(FIX);
    let changes = desk.does("history")["entries"][0]["changes"].to_string();
    assert!(changes.contains("six.py") && changes.contains("__init__.py"), "{changes}");
    let kept = desk.does("clean aside-1")["kept"].take();
    ["by hand", "a patch"].iter().for_each(|text| assert_told(&kept, &desk.path("env"), text));
    assert_eq!(holding(&desk.path("env"), "Version: 2.0.2"), [] as [std::path::PathBuf; 0]);
}

#[test]
fn undo_follows_a_project_that_was_moved() {
    let desk = Desk::new();
    copy_folder(&desk.path("env"), &desk.path("Downloads/project/.venv"));
    let before = files_in(&desk.path("Downloads/project"));
    desk.does("fix --python Downloads/project/.venv");
    desk.does(CREATE);
    desk.rename("Downloads/project", "Documents/term 2/project");
    desk.rename("new", "Documents/environments/thesis");
    assert_eq!([(); 2].map(|()| desk.does("undo")["undone"].take()), [2, 1]);
    assert_eq!(files_in(&desk.path("Documents/term 2/project")), before);
    assert!(!desk.path("Documents/environments/thesis").exists());
}

#[test]
fn undo_changes_nothing_while_its_target_is_out_of_reach() {
    let desk = Desk::new();
    let before = tree(&desk.path("env"));
    desk.does(FIX);
    let drive = tempfile::tempdir().unwrap();
    let unplugged = drive.path().join("node_modules");
    fs::rename(desk.path("env"), &unplugged).unwrap();
    let home = tree(&desk.path("home/sets"));
    assert_eq!(desk.run("undo").error(), "target-not-found");
    assert_eq!(desk.does("uninstall")["not_found"], json!([desk.path("env/Lib/site-packages")]));
    assert!(tree(&desk.path("home/sets")) == home);
    fs::rename(&unplugged, desk.path("env")).unwrap();
    assert_eq!(desk.does("undo")["undone"], 1);
    assert!(tree(&desk.path("env")) == before);
}

#[test]
fn uninstall_names_a_copy_of_a_mended_environment() {
    let desk = Desk::new();
    desk.does(FIX);
    copy_folder(&desk.path("env"), &desk.path("backups/env"));
    assert_eq!(desk.does("uninstall")["copies"], json!([desk.path("backups/env")]));
}

#[cfg(unix)]
#[test]
fn a_swap_that_was_killed_and_built_on_stays_unfinished_until_it_is_undone() {
    let desk = Desk::new();
    let before = files_in(&desk.path("env"));
    assert!(desk.kill(FIX, "KILL_AT_PLACE", "rename */site-packages/numpy"));
    pip_install(&desk.site("env"), "numpy-1.24.0", "", &[("numpy/__init__.py", "# mine\n")]);
    let listed = desk.run("history");
    assert!(
        listed.json["entries"][0]["state"] == "open" && listed.stderr.contains("undo 1"),
        "{listed:?}"
    );
    assert_eq!(desk.does("doctor --python env")["findings"][0]["kind"], "work-unfinished");
    assert_eq!(desk.run("undo").error(), "changed-since");
    let kept = desk.does("undo --force")["kept"].take();
    assert_told(&kept, &desk.path("env"), "# mine");
    fs::remove_dir_all(kept[0].as_str().unwrap()).unwrap();
    assert_eq!(files_in(&desk.path("env")), before);
}

#[test]
fn undo_names_the_later_work_that_builds_on_an_entry() {
    let desk = Desk::new();
    desk.does(FIX);
    pip_install(&desk.site("env"), "numpy-2.0.2", "", &[("numpy/__init__.py", "# again\n")]);
    desk.does(FIX);
    let refused = desk.run("undo 1");
    assert!(
        refused.status != 0 && format!("{refused:?}").contains("in the history: 2"),
        "{refused:?}"
    );
    assert_eq!(desk.does("undo 2")["undone"], 2);

    let desk = Desk::new();
    desk.does(FIX);
    pip_install(&desk.site("env"), "numba-0.58", "Requires-Dist: numpy<1.27\n", &[]);
    pip_install(&desk.site("env"), "pandas-2.2", "Requires-Dist: numpy>=1.22\n", &[]);
    assert_eq!(desk.run("undo").json["error"]["names"], json!(["numba"]));
}
