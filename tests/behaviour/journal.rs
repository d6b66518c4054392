use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::kit::{World, outcome, program, tree, write};

#[test]
fn a_failure_in_the_wiring_takes_the_set_back_too() {
    let world = World::new();
    write(&world.path("env/Lib/site-packages/_cudafit"), "a file in the folder's way");
    let before = world.state();
    assert_eq!(world.fix(&[]).error(), "io");
    assert_eq!(world.state(), before);
}

#[test]
fn work_that_a_crash_left_open_is_taken_back_at_the_next_start() {
    let world = World::new();
    let before = world.state();
    world.fix(&[]);
    let entry = world.path("home/journal/000001.json");
    fs::write(&entry, fs::read_to_string(&entry).unwrap().replace("\"done\"", "\"open\"")).unwrap();
    assert!(world.run(&["undo", "--yes"]).stderr.contains("cut short"));
    assert_eq!(world.state(), before);
}

#[test]
fn undo_does_not_overwrite_a_later_change() {
    let world = World::new();
    world.fix(&[]);
    let data = world.path("env/Lib/site-packages/_cudafit/tensorflow.json");
    fs::write(&data, fs::read_to_string(&data).unwrap().replace("2.10.0", "2.9.0")).unwrap();
    assert_eq!(world.run(&["undo", "--yes"]).error(), "changed-since");
    assert_eq!(world.run(&["undo", "--yes", "--force"]).json["undone"], 1);
    assert!(!data.exists());
}

#[test]
fn a_journal_of_a_later_version_is_left_alone() {
    let world = World::new();
    write(&world.path("home/journal/000001.json"), r#"{"format": 99}"#);
    assert_eq!(world.fix(&[]).error(), "newer-format");
}

#[test]
fn the_elevated_helper_checks_its_request_again() {
    let world = World::new();
    world.fix(&[]);
    let entry: Value =
        serde_json::from_slice(&fs::read(world.path("home/journal/000001.json")).unwrap()).unwrap();
    let steps: Vec<_> =
        entry["steps"].as_array().unwrap().iter().map(|record| &record["step"]).collect();
    let revert =
        |step, tampered| ask_helper(&world, &json!({"step": step, "revert": true}), tampered);
    let (set, wiring, before) = (steps[2], steps[3], tree(&world.path("home")));
    assert_eq!((revert(set, false), revert(wiring, true)), (10, 14));
    assert!(
        tree(&world.path("home")) == before
            && world.path("env/Lib/site-packages/cudafit.pth").exists()
    );
    assert_eq!(revert(wiring, false), 0);
    assert!(!world.path("env/Lib/site-packages/cudafit.pth").exists());
}

fn write_entry(world: &World, state: &str, step: Value) {
    let begun = jiff::Timestamp::now() - std::time::Duration::from_secs(600);
    let entry = json!({"format": 1, "id": 1, "time": begun, "action": {"kind": "clean"}, "state": state,
        "steps": [{"step": step, "elevated": false}]});
    write(&world.path("home/journal/000001.json"), entry.to_string());
}

#[test]
fn an_unmarked_environment_that_was_cut_short_proves_nothing_and_stays() {
    let world = World::new();
    let before = tree(&world.path("env"));
    write_entry(
        &world,
        "open",
        json!({"kind": "environment", "path": world.path("env"), "after": null, "made": []}),
    );
    assert_eq!(world.run(&["undo", "--yes", "--force"]).json, json!({"undone": null}));
    assert_eq!(tree(&world.path("env")), before);
}

/// As the first release noted an environment that venv had made, once that was finished.
fn with_an_environment_of_format_1() -> World {
    let world = World::new();
    let (made, after) = (
        ["env/Lib", "env/pyvenv.cfg"].map(|part| world.path(part)),
        json!({"tensorflow": "2.10.0"}),
    );
    world.install("tensorflow-2.10.0", &["tensorflow/__init__.py"]);
    write_entry(
        &world,
        "done",
        json!({"kind": "environment", "path": world.path("env"), "after": after, "made": made}),
    );
    world
}

#[test]
fn a_venv_that_was_made_after_such_an_entry_is_not_that_entrys() {
    let world = with_an_environment_of_format_1();
    let entry = fs::File::options().write(true).open(world.path("home/journal/000001.json"));
    let ended = std::time::SystemTime::now() - std::time::Duration::from_secs(300);
    entry.unwrap().set_modified(ended).unwrap();
    let before = tree(&world.path("env"));
    assert_eq!(world.run(&["undo", "--yes"]).error(), "target-not-found");
    assert_eq!(world.run(&["undo", "--yes", "--force"]).json["undone"], 1);
    assert_eq!(tree(&world.path("env")), before);
}

#[test]
fn the_persons_own_files_outlive_an_undone_environment_and_an_emptied_cache() {
    let world = with_an_environment_of_format_1();
    for file in
        ["env/thesis", "home/cache/thesis", &format!("home/cache/{}.partial", "a".repeat(64))]
    {
        write(&world.path(file), "x");
    }
    assert_eq!(
        (world.run(&["undo", "--yes"]).status, world.run(&["clean", "downloads", "--yes"]).status),
        (0, 0)
    );
    for folder in ["env", "home/cache"].map(|name| world.path(name)) {
        assert_eq!(
            tree(&folder).into_keys().collect::<Vec<_>>(),
            [folder.clone(), folder.join("thesis")]
        );
    }
}

#[test]
fn the_elevated_helper_takes_half_a_step_back() {
    let world = World::new();
    let (path, aside) = (world.path("cuda/cudnn.h"), world.path("aside/cudnn.h"));
    write(&path, "theirs");
    let step = json!({"kind": "copy", "from": world.path("gone/cudnn.h"), "path": path, "bytes": 1, "aside": aside});
    let seals = json!({world.path("gone/cudnn.h").to_str().unwrap(): ""});
    assert_eq!(
        ask_helper(&world, &json!({"step": step, "revert": false, "seals": seals}), false),
        15
    );
    assert_eq!(fs::read(path).unwrap(), b"theirs");
}

#[test]
fn the_elevated_helper_copies_only_the_bytes_that_were_there_when_it_was_asked_for() {
    let world = World::new();
    let (from, path) = (world.path("set/cudnn.h"), world.path("cuda/cudnn.h"));
    let step = json!({"kind": "copy", "from": from, "path": path, "bytes": 4, "aside": null});
    let seals = json!({from.to_str().unwrap(): hex::encode(Sha256::digest("good"))});
    let ask = |seals: &Value| {
        ask_helper(&world, &json!({"step": step, "revert": false, "seals": seals}), false)
    };
    write(&from, "evil");
    assert_eq!((ask(&seals), ask(&json!({})), path.exists()), (14, 14, false));

    write(&from, "good");
    write(&world.path("cuda/bystander"), "whole");
    #[cfg(unix)]
    std::os::unix::fs::symlink("bystander", world.path("cuda/cudnn.h.cudafit-new")).unwrap();
    assert_eq!(ask(&seals), 0);
    assert_eq!(
        [path, world.path("cuda/bystander")].map(|file| fs::read_to_string(file).unwrap()),
        ["good", "whole"]
    );
}

fn ask_helper(world: &World, request: &Value, tampered: bool) -> i32 {
    write(&world.path("request"), format!("{request}{}", if tampered { " " } else { "" }));
    let hash = hex::encode(Sha256::digest(request.to_string()));
    outcome(
        std::process::Command::new(program())
            .arg("elevated-step")
            .arg(world.path("request"))
            .arg(hash),
    )
    .status
}
