//! Any sequence of changes, undone, gives the first state.

use crate::kit::{World, tree};

#[test]
fn seeded_sequences_of_fix_install_remove_and_undo() {
    for seed in 0..if cfg!(windows) { 2 } else { 8 } {
        let (world, mut random, mut done) =
            (World::new(), fastrand::Rng::with_seed(seed), Vec::new());
        world.environment("second", "2.8.4");
        let state = || {
            let mut state = tree(&world.path(""));
            // A store's empty folder may outlive the set that was removed from it.
            state.retain(|path, content| {
                content.is_some() && !path.starts_with(world.path("home"))
                    || path.parent() == Some(&world.path("home/sets"))
            });
            state
        };
        let first = state();
        for _ in 0..8 {
            let sets = world.run(&["list"]).json["sets"].take();
            let set = random
                .choice(sets.as_array().unwrap())
                .map_or("none", |set| set["path"].as_str().unwrap());
            let (environment, number) =
                (random.choice(["env", "second"]).unwrap(), random.u8(1..5).to_string());
            let words = match random.u8(..8) {
                0 | 1 => vec!["fix", "--python", environment],
                2 => vec!["fix", "--python", environment, "--store", "drive"],
                3 => vec!["install", "--cuda", "11.8", "--cudnn", "8"],
                4 => vec!["install", "--cuda", "11.8"],
                5 => vec!["remove", set],
                6 => vec!["undo", &number],
                _ => vec!["undo"],
            };
            let outcome = world.run(&[&words[..], &["--yes"]].concat());
            done.push(words.join(" "));
            let refusals = ["none", "unknown-set", "unknown-entry", "set-in-use", "changed-since"];
            assert!(refusals.contains(&outcome.error()), "{done:?} {outcome:?}");
        }
        loop {
            let undo = world.run(&["undo", "--yes"]);
            assert_eq!(undo.status, 0, "{done:?} {undo:?}");
            if undo.json["undone"].is_null() {
                break;
            }
        }
        assert!(state() == first, "seed {seed}: {done:?}");
    }
}
