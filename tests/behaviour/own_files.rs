//! Only cudafit's own files go, and all of them do.

use std::fs;

use serde_json::json;

use crate::kit::{World, tree, write};

#[test]
fn a_home_that_holds_other_files_keeps_them() {
    let world = World::new();
    let theirs = [
        "settings.json",
        "logs/1.json",
        "logs/activity-2024.csv",
        "logs/cudafit-notes.txt",
        "journal/7.json",
        "lock",
    ];
    let theirs = theirs.map(|name| world.path(&format!("home/{name}")));
    theirs.iter().for_each(|file| write(file, r#"{"theme": "dark"}"#));
    assert_eq!(world.fix(&["--store", "drive"]).status, 0);
    assert_eq!(world.run(&["settings", "proxy", "none"]).error(), "foreign-settings");
    assert_eq!(world.run(&["uninstall", "--yes"]).status, 0);
    let mut left = tree(&world.path("home"));
    left.retain(|_, content| content.is_some());
    assert_eq!(left, theirs.map(|file| (file, Some(br#"{"theme": "dark"}"#.to_vec()))).into());
}

#[test]
fn a_store_that_was_deleted_and_made_again_is_not_another_environments() {
    let world = World::new();
    world.fix(&[]);
    fs::remove_dir_all(world.path("home/sets")).unwrap();
    assert_eq!(world.fix(&[]).json["changed"], true);
    let undone = world.run(&["undo", "--yes"]);
    assert_eq!(undone.json["undone"], 2, "{undone:?}");
}

#[test]
fn uninstall_follows_a_renamed_project_and_names_one_that_it_cannot_find() {
    let world = World::with_numpy_2();
    let before = tree(&world.path("env"));
    world.fix(&[]);
    world.environment("second", "2.10.0");
    world.run(&["fix", "--python", "second", "--yes"]);
    fs::rename(world.path("env"), world.path("renamed")).unwrap();
    fs::create_dir_all(world.path("node_modules")).unwrap();
    fs::rename(world.path("second"), world.path("node_modules/second")).unwrap();
    let gone = world.run(&["uninstall", "--yes"]);
    assert_eq!(gone.json["not_found"], json!([world.path("second/Lib/site-packages")]), "{gone:?}");
    assert_eq!(gone.json["waits_for_them"], true);
    assert_eq!(world.run(&["uninstall", "--yes", "--force"]).json["left"], json!([]));
    fs::rename(world.path("renamed"), world.path("env")).unwrap();
    assert_eq!(tree(&world.path("env")), before);
}

#[cfg(unix)]
#[test]
fn an_environment_that_is_reached_by_a_link_is_the_same_one() {
    let world = World::new();
    world.fix(&[]);
    std::os::unix::fs::symlink(world.path("env"), world.path("link")).unwrap();
    assert_eq!(world.run(&["doctor", "--python", "link"]).json["findings"], json!([]));
}

#[test]
fn no_other_code_deletes_a_file() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut deleting = tree(&source);
    deleting.retain(|path, content| {
        let code = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
        let code = code.split("mod tests {").next().unwrap();
        !path.to_string_lossy().contains("tests")
            && ["remove_file", "remove_dir"].iter().any(|call| code.contains(call))
    });
    assert_eq!(deleting.into_keys().collect::<Vec<_>>(), [source.join("base").join("erase.rs")]);
}

#[test]
fn seeded_sequences_of_commands_change_no_foreign_file() {
    for seed in 0..if cfg!(windows) { 1 } else { 8 } {
        let (world, mut random) = (World::with_numpy_2(), fastrand::Rng::with_seed(seed));
        let (mut dropped, mut done) = (Vec::<(std::path::PathBuf, Vec<u8>)>::new(), Vec::new());
        for turn in 0..9 {
            let words: &[&str] = match if turn == 0 {
                0
            } else if turn == 8 {
                9
            } else {
                random.u8(..10)
            } {
                0 | 1 => &["fix", "--python", "env"],
                2 => &["fix", "--python", "env", "--store", "drive"],
                3 => &["install", "--cuda", "11.8"],
                4 => &["remove", crate::kit::SET],
                5 => &["clean", "downloads"],
                6 => &["clean", "aside-1"],
                7 | 8 => &["undo", "--force"],
                _ => &["uninstall", "--force"],
            };
            let outcome = world.run(&[words, &["--yes"]].concat());
            done.push(words.join(" "));
            let refusals = ["none", "unknown-set", "unknown-offer"];
            assert!(refusals.contains(&outcome.error()), "{done:?} {outcome:?}");

            let now = tree(&world.path(""));
            for (path, text) in &dropped {
                // What lies in a package's folder travels with that folder, into the swap's and back.
                let may_travel = |path: &std::path::Path| {
                    path.starts_with(world.site(""))
                        && path
                            .components()
                            .any(|part| part.as_os_str().to_string_lossy().starts_with(".cudafit-"))
                };
                let is_somewhere = || now.values().any(|content| content.as_ref() == Some(text));
                assert!(
                    now.get(path) == Some(&Some(text.clone()))
                        || may_travel(path) && is_somewhere(),
                    "seed {seed}: {path:?} after {done:?}"
                );
            }
            for (folder, _) in now.iter().filter(|(_, content)| content.is_none()) {
                let name = random
                    .choice(["1.json", "activity.txt", "notes.py", "cudnn.h", "cudafit-mine"])
                    .unwrap();
                let (path, text) =
                    (folder.join(name), format!("foreign {}", dropped.len()).into_bytes());
                if !path.exists() {
                    write(&path, &text);
                    dropped.push((path, text));
                }
            }
        }
        assert!(dropped.len() > 50);
    }
}
