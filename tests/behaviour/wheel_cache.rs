//! What is fetched of a wheel, and what the caches hold of it.

use std::fs;
use std::io::{Cursor, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::kit::index::wheel_of;
use crate::kit::server::Fault;
use crate::kit::{CUDNN, LIBRARY, Outcome, TOOLKIT, World, cudnn_files, library_path, tree, write};

static LARGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut noise = vec![0; 5 << 19];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    [&LIBRARY[..], &noise].concat()
});

/// Adds libraries to a zip. cuDNN's `cnn` parts and cuSOLVER's `Mg` are large.
fn with_libraries(zip: Vec<u8>, names: &[String]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new_append(Cursor::new(zip)).unwrap();
    for name in names {
        let quick = zip::write::SimpleFileOptions::default().compression_level(Some(1));
        zip.start_file(name, quick).unwrap();
        let is_large = name.contains("_cnn") || name.contains("Mg");
        zip.write_all(if is_large { &LARGE } else { &LIBRARY }).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Offers a wheel of these files, and gives the range that its trimmed form lacks.
fn offer_trimmed(
    world: &mut World,
    name: &str,
    files: &[String],
    gap: usize,
    mut fields: Value,
) -> Range<usize> {
    let names: Vec<_> = files.iter().map(|file| format!("nvidia/part/{file}")).collect();
    let bytes = with_libraries(wheel_of("nvidia_part-8", &[]), &names);
    let mut zip = zip::ZipArchive::new(Cursor::new(&bytes)).unwrap();
    let entry = zip.by_name(&names[gap]).unwrap();
    let start = entry.data_start().unwrap() as usize;
    let end = start + entry.compressed_size() as usize;
    drop(entry);
    let mut blanked = bytes.clone();
    blanked[start..end].fill(0);
    let (sha256, file) = (hex::encode(Sha256::digest(blanked)), files[gap].rsplit('/').next());
    fields["trimmed"] =
        json!({"sha256": sha256, "files": [file], "gaps": [{"start": start, "end": end}]});
    fields["layout"] = "wheel".into();
    world.offer(name, bytes, fields);
    start..end
}

/// `env` has TensorFlow, and `whisper` a CTranslate2. Also gives the range that only training needs.
fn with_a_wheel_of_cudnn() -> (World, Range<usize>) {
    let mut world = World::new();
    let fields = json!({"provides": ["cudnn"], "version": "8.9.7", "cuda": "11"});
    let training = offer_trimmed(&mut world, CUDNN, &cudnn_files(), 4, fields);
    world.keep_to_its_catalogue();
    write(&world.path("whisper/pyvenv.cfg"), "version = 3.10.5\n");
    world.package("whisper", "ctranslate2", "ctranslate2-3.24.0");
    (world, training)
}

impl World {
    fn keep_to_its_catalogue(&self) {
        let alone = json!({"format": 1, "replaces": true, "archives": self.entries});
        write(&self.path("catalog.json"), alone.to_string());
    }

    fn fix_whisper(&self) -> Outcome {
        self.run(&["fix", "--python", "whisper", "--yes"])
    }

    /// Each set's copy of a part of cuDNN.
    fn copies(&self, part: &str) -> Vec<PathBuf> {
        let name = library_path(&format!("cudnn_{part}"), "8");
        tree(&self.path("home/sets")).into_keys().filter(|path| path.ends_with(&name)).collect()
    }

    fn has_whole(&self, part: &str) -> bool {
        let copies = self.copies(part);
        !copies.is_empty() && copies.iter().all(|path| fs::read(path).unwrap() == *LARGE)
    }

    /// Apart from the whole toolkit, which is a large file too on Windows.
    fn in_cache(&self, holds: impl Fn(&[u8]) -> bool) -> Vec<PathBuf> {
        let (all, toolkit) = (tree(&self.path("home/cache")).into_iter(), self.served(TOOLKIT));
        all.filter(|(_, bytes)| bytes.as_ref().is_some_and(|one| *one != toolkit && holds(one)))
            .map(|(path, _)| path)
            .collect()
    }

    fn cudnn_asked_since(&self, count: usize) -> Vec<usize> {
        self.server.offsets(CUDNN).split_off(count)
    }
}

#[test]
fn a_wheel_with_another_hash_leaves_nothing_though_its_libraries_were_sound() {
    for environment in ["env", "whisper"] {
        let (world, _) = with_a_wheel_of_cudnn();
        // The time of the first entry, which no checksum of the zip's own covers.
        world.server.state.lock().unwrap().files.get_mut(CUDNN).unwrap()[10] ^= 1;
        let outcome = world.run(&["fix", "--python", environment, "--yes"]);
        assert_eq!(outcome.error(), "wrong-checksum", "{environment}");
        assert_eq!(world.in_cache(|bytes| bytes.len() > 1 << 20), [] as [PathBuf; 0]);
        assert_eq!(world.copies("cnn_infer"), [] as [PathBuf; 0]);
    }
}

#[test]
fn the_beginning_of_another_wheel_is_thrown_away() {
    let (world, _) = with_a_wheel_of_cudnn();
    // An earlier run has left most of another wheel, with sound libraries under other names.
    let names = ["a_cnn.so", "b_cnn.so"].map(|name| format!("nvidia/cudnn/lib/libcudnn_{name}"));
    let other = with_libraries(wheel_of("other-1", &[]), &names);
    let hash = world.entries.last().unwrap()["sha256"].as_str().unwrap();
    write(&world.path(&format!("home/cache/{hash}.partial")), &other[..other.len() * 3 / 4]);
    assert_eq!(world.fix(&[]).status, 0);
    assert!(world.server.offsets(CUDNN).ends_with(&[0]) && world.has_whole("cnn_infer"));
}

#[test]
fn what_only_training_needs_is_fetched_when_a_framework_that_trains_comes() {
    let (world, training) = with_a_wheel_of_cudnn();
    assert_eq!(world.fix_whisper().status, 0);
    let asked = world.server.offsets(CUDNN);
    assert!(asked.contains(&training.end) && !asked.iter().any(|at| training.contains(at)));
    assert!(world.has_whole("cnn_infer") && world.copies("cnn_train").is_empty());
    let doctor = world.run(&["doctor", "--python", "whisper"]);
    assert_eq!(doctor.json["findings"], json!([]));

    assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    assert_eq!(world.fix_whisper().status, 0);
    assert_eq!(world.server.offsets(CUDNN), asked);
    assert_eq!(world.fix(&[]).status, 0);
    let later = world.cudnn_asked_since(asked.len());
    assert!(later.iter().any(|at| training.contains(at)));
    assert!(world.has_whole("cnn_infer") && world.has_whole("cnn_train"));
}

#[test]
fn what_no_framework_opens_is_fetched_only_for_a_bundle_or_a_whole_toolkit() {
    const SOLVER: &str = "solver.whl";
    let bundle = ["bundle", "--output", "stick", "--framework", "tensorflow==2.10.0", "--yes"];
    let (fix, toolkit) =
        (["fix", "--python", "env", "--yes"], ["install", "--cuda", "11.8", "--yes"]);
    for (command, is_whole) in [(&fix[..], false), (&bundle, true), (&toolkit, true)] {
        let (mut world, _) = with_a_wheel_of_cudnn();
        world.entries[0]["provides"].as_array_mut().unwrap().retain(|part| part != "cusolver");
        let files = ["cusolverMg", "cusolver"].map(|stem| library_path(stem, "11"));
        let fields = json!({"provides": ["cusolver"], "version": "11.4.1", "cuda": "11.8.0"});
        let gap = offer_trimmed(&mut world, SOLVER, &files, 0, fields);
        world.keep_to_its_catalogue();
        let outcome = world.run(command);
        assert_eq!(outcome.status, 0, "{outcome:?}");
        let served = world.served(SOLVER);
        let all = [tree(&world.path("home")), tree(&world.path("stick"))];
        let has_it =
            all.iter().flat_map(|files| files.values().flatten()).any(|one| *one == served);
        assert_eq!(has_it, is_whole, "{command:?}");
        assert!(is_whole || world.server.offsets(SOLVER).contains(&gap.end));
    }
}

#[test]
fn a_trimmed_wheel_serves_offline_until_it_is_damaged_but_not_for_training() {
    let (world, _) = with_a_wheel_of_cudnn();
    assert_eq!(world.fix_whisper().status, 0);
    assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    assert_eq!(world.fix(&["--offline"]).error(), "offline");
    assert_eq!(world.run(&["--offline", "fix", "--python", "whisper", "--yes"]).status, 0);

    assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    let (asked, length) = (world.server.offsets(CUDNN).len(), world.served(CUDNN).len());
    write(&world.in_cache(|bytes| bytes.len() == length)[0], "rotten");
    assert_eq!(world.fix_whisper().status, 0);
    assert!(world.cudnn_asked_since(asked).contains(&0) && world.has_whole("cnn_infer"));
}

#[test]
fn a_server_without_ranges_sends_the_whole_wheel_and_a_cut_one_goes_on() {
    for fault in [Fault::IgnoreRange, Fault::OpenEnded, Fault::Status(416), Fault::Cut] {
        let (world, _) = with_a_wheel_of_cudnn();
        world.server.fail(CUDNN, &[fault]);
        assert_eq!(world.fix_whisper().status, 0, "{fault:?}");
        assert!(world.has_whole("cnn_infer"), "{fault:?}");
        let from_the_start = world.server.offsets(CUDNN).iter().filter(|at| **at == 0).count();
        assert_eq!(from_the_start, if fault == Fault::Status(416) { 2 } else { 1 }, "{fault:?}");
    }
}

#[test]
fn a_cached_wheel_serves_offline_until_it_is_damaged_and_a_bundle_gets_the_whole_wheel() {
    let (world, _) = with_a_wheel_of_cudnn();
    for more in [&[][..], &["--offline"]] {
        assert_eq!(world.fix(more).status, 0);
        assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    }
    let asked = world.server.offsets(CUDNN).len();
    let mut changed = world.served(CUDNN);
    changed[1 << 20] ^= 1;
    write(&world.in_cache(|bytes| bytes.len() == changed.len())[0], changed);
    assert_eq!(world.fix(&[]).status, 0);
    assert!(world.cudnn_asked_since(asked).contains(&0) && world.has_whole("cnn_infer"));

    let bundle = ["bundle", "--output", "stick", "--framework", "tensorflow==2.10.0", "--yes"];
    let made = world.run(&bundle);
    assert_eq!(made.status, 0, "{made:?}");
    assert!(
        tree(&world.path("stick")).into_values().flatten().any(|one| one == world.served(CUDNN))
    );
}

#[test]
fn a_wheel_that_pip_has_kept_is_used_if_its_hash_is_right() {
    for (is_right, environment) in itertools::iproduct!([true, false], ["env", "whisper"]) {
        let (world, _) = with_a_wheel_of_cudnn();
        let (mut kept, path) = (world.served(CUDNN), world.path("pip-cache/http-v2/a/b/ab.body"));
        kept[10] ^= u8::from(!is_right);
        write(&path, &kept);
        assert_eq!(world.run(&["fix", "--python", environment, "--yes"]).status, 0);
        assert_eq!(world.server.offsets(CUDNN).is_empty(), is_right);
        assert!(world.has_whole("cnn_infer") && fs::read(path).unwrap() == kept);
    }
}

#[test]
fn two_environments_get_one_download_and_each_is_changed_and_undone_alone() {
    let (world, name) = (World::with_numpy_2(), "numpy/lib_cnn.so");
    let wheel = with_libraries(wheel_of("numpy-1.26.5", &["numpy/__init__.py"]), &[name.into()]);
    let file = world.offer_bytes("numpy-1.26.5", wheel, true);
    for (path, content) in tree(&world.path("env")) {
        let twin = world.path("twin").join(path.strip_prefix(world.path("env")).unwrap());
        if let Some(content) = content {
            write(&twin, content);
        }
    }
    let before = tree(&world.path("twin"));
    assert_eq!(world.fix(&[]).status, 0);
    let asked = world.server.offsets(&file);
    assert_eq!(world.run(&["fix", "--python", "twin", "--yes"]).status, 0);
    assert_eq!(world.server.offsets(&file), asked);
    let (one, two) = (world.site(name), world.path("twin/Lib/site-packages").join(name));
    assert!(!same_file::is_same_file(&one, &two).unwrap());
    assert_eq!(world.in_cache(|bytes| bytes == *LARGE), [] as [PathBuf; 0]);

    assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    assert_eq!(tree(&world.path("twin")), before);
    fs::remove_dir_all(world.path("home/cache")).unwrap();
    assert!(fs::read(one).unwrap() == *LARGE);
}

#[test]
fn a_download_that_the_cache_has_is_not_counted_as_space_to_find() {
    let (world, _) = with_a_wheel_of_cudnn();
    let needed = || {
        let said = world.command(&["fix", "--python", "env", "--dry-run"]).output().unwrap();
        let text = String::from_utf8([said.stdout, said.stderr].concat()).unwrap();
        let (number, unit) = text.split("(needs ").nth(1).unwrap().split_once(' ').unwrap();
        number.parse::<f64>().unwrap() * if unit.starts_with("MB") { 1.0 } else { 1e-3 }
    };
    let (before, download) = (needed(), world.served(CUDNN).len() as f64 / f64::from(1 << 20));
    assert_eq!(world.fix(&[]).status, 0);
    assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    assert!(needed() < before - 0.9 * download, "{before} {}", needed());
}

#[test]
fn a_split_folder_of_an_earlier_release_is_passed_over_and_freed() {
    for command in [&["clean", "downloads", "--yes"][..], &["uninstall", "--yes"]] {
        let (world, _) = with_a_wheel_of_cudnn();
        let hash = world.entries.last().unwrap()["sha256"].as_str().unwrap();
        let split = world.path(&format!("home/cache/{hash}.split"));
        write(&split.join("pieces.json"), r#"{"format": 1, "length": 0, "pieces": []}"#);
        write(&split.join("0"), &*LARGE);
        assert_eq!(world.fix(&[]).status, 0);
        assert!(world.has_whole("cnn_infer") && split.exists());
        let freed = world.run(command);
        assert!(freed.status == 0 && !split.exists(), "{freed:?}");
    }
}

#[test]
fn libraries_for_other_programs_come_with_the_parts_for_training() {
    let (world, _) = with_a_wheel_of_cudnn();
    let plan = |more: &[&str]| {
        let words = [&["fix", "--python", "whisper", "--dry-run"], more].concat();
        world.run(&words).json["download_bytes"].as_u64().unwrap()
    };
    assert!(plan(&["--merge"]) > plan(&[]) + (2 << 20));
}
