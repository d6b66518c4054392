//! The kept copy, and removing all that cudafit ever did.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::kit::{World, outcome, tree, write};

#[test]
fn the_kept_copy_finds_its_home_and_removes_everything_itself_too() {
    let world = World::new();
    world.environment("second", "2.8.4");
    let before = tree(&world.path(""));
    world.fix(&["--store", "drive/libraries"]);
    world.run(&["fix", "--python", "second", "--yes"]);
    world.run(&["install", "--cuda", "11.8", "--yes"]);
    let kept = world.run(&["keep"]).json;
    let [program, entry] =
        ["program", "menu_entry"].map(|key| Path::new(kept[key].as_str().unwrap()));
    let shortcut: Vec<_> = fs::read(entry).unwrap().into_iter().filter(|byte| *byte != 0).collect();
    assert!(String::from_utf8_lossy(&shortcut).contains(&*program.to_string_lossy()));

    let from_the_menu = |words: &[&str]| {
        outcome(world.command_of(program, words).env_remove("CUDAFIT_HOME").arg("--json"))
    };
    assert_eq!(from_the_menu(&["keep"]).status, 0);
    assert_eq!(from_the_menu(&["uninstall"]).error(), "needs-consent");
    let removed = from_the_menu(&["uninstall", "--yes"]);
    assert_eq!((removed.status, &removed.json["left"]), (0, &json!([])), "{removed:?}");
    assert!(!entry.exists());
    fs::remove_dir_all(world.path("data")).unwrap();
    crate::kit::eventually(|| tree(&world.path("")).keys().eq(before.keys()));
    assert_eq!(tree(&world.path("")), before);
}

#[test]
fn uninstall_asks_before_it_overwrites_and_leaves_what_is_not_ours() {
    let world = World::new();
    world.fix(&[]);
    write(&world.path("home/logs/my notes.txt"), "mine");
    let data = world.path("env/Lib/site-packages/_cudafit/tensorflow.json");
    fs::write(&data, fs::read_to_string(&data).unwrap().replace("2.10.0", "2.9.0")).unwrap();
    assert_eq!(world.run(&["uninstall", "--yes"]).error(), "changed-since");
    assert_eq!(
        world.run(&["uninstall", "--yes", "--force"]).json["left"],
        json!([world.path("home/logs"), data.with_extension("json.edited")])
    );
    assert_eq!(tree(&world.path("home")).into_values().flatten().collect::<Vec<_>>(), [b"mine"]);
}
