use std::fs;

use serde_json::Value;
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
    let revert = |step: &Value, tampered: bool| {
        let request = serde_json::json!({"step": step, "revert": true}).to_string();
        write(&world.path("request"), format!("{request}{}", if tampered { " " } else { "" }));
        let mut helper = std::process::Command::new(program());
        outcome(
            helper
                .arg("elevated-step")
                .arg(world.path("request"))
                .arg(hex::encode(Sha256::digest(request))),
        )
        .status
    };
    let (set, wiring, before) = (steps[2], steps[3], tree(&world.path("home")));
    assert_eq!((revert(set, false), revert(wiring, true)), (1, 1));
    assert!(
        tree(&world.path("home")) == before
            && world.path("env/Lib/site-packages/cudafit.pth").exists()
    );
    assert_eq!(revert(wiring, false), 0);
    assert!(!world.path("env/Lib/site-packages/cudafit.pth").exists());
}
