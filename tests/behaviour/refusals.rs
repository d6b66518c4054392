//! Each of these ends in a message that names the cause, with the machine as it was.

use serde_json::json;

use crate::kit::server::Fault;
use crate::kit::{CUDNN, TOOLKIT, World, cudnn_files, toolkit_files, write, zip_of};

#[track_caller]
pub fn assert_refused(world: &World, options: &[&str], kind: &str, words: &str) {
    let before = world.state();
    let refused = world.fix(options);
    assert_eq!((refused.status, refused.error()), (1, kind), "{refused:?}");
    assert!(refused.stderr.contains(words) && refused.stderr.contains('→'), "{}", refused.stderr);
    assert_eq!(refused.json["stages"][0]["status"], "not-run");
    assert_eq!(world.state(), before);
}

#[test]
fn a_changed_byte() {
    let world = World::new();
    world.server.state.lock().unwrap().files.get_mut(CUDNN).unwrap()[500] ^= 1;
    assert_refused(&world, &[], "wrong-checksum", "cudnn.zip does not match its SHA-256");
    write(&world.path("own/cudnn.zip"), world.served(CUDNN));
    assert_refused(&world, &["--offline", "--from", "own"], "wrong-checksum", "SHA-256");
}

#[test]
fn a_changed_byte_is_not_passed_off_as_a_smaller_set() {
    let world = World::new();
    world.server.state.lock().unwrap().files.get_mut(CUDNN).unwrap()[500] ^= 1;
    assert_eq!(
        world.run(&["install", "--cuda", "11.8", "--cudnn", "8", "--yes"]).error(),
        "wrong-checksum"
    );
}

#[test]
fn an_entry_that_points_outside() {
    for entry in ["../../../escaped", r"bin\..\..\..\escaped", "/escaped", "bin/NUL"] {
        let mut world = World::new();
        world.offer_toolkit(zip_of(&[toolkit_files(), vec![entry.to_owned()]].concat()));
        assert_refused(&world, &[], "unsafe-entry", "outside the target");
    }
}

#[test]
fn names_that_differ_only_in_case() {
    let mut world = World::new();
    world.offer_toolkit(zip_of(&[toolkit_files(), vec!["include/CUDA.h".into()]].concat()));
    assert_refused(&world, &[], "unsafe-entry", "unsafe name");
}

#[test]
fn far_more_data_than_is_declared_or_than_could_be_honest() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("top/include/cuda.h", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut zip, &vec![0; 65 << 20]).unwrap();
    let (mut world, mut bytes) = (World::new(), zip.finish().unwrap().into_inner());
    world.offer_toolkit(bytes.clone());
    assert_refused(&world, &[], "overgrown", "far more data");
    while let Some(at) = memchr::memmem::find(&bytes, &(65_u32 << 20).to_le_bytes()) {
        bytes[at..at + 4].copy_from_slice(&100_u32.to_le_bytes());
    }
    world.offer_toolkit(bytes);
    assert_refused(&world, &[], "overgrown", "far more data");
}

#[test]
fn a_link_that_points_outside() {
    let mut world = World::new();
    let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_entry_type(tar::EntryType::Symlink);
    header.set_size(0);
    tar.append_link(&mut header, "top/lib/libcudnn.so.8", "../../../secret").unwrap();
    let mut packed = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    std::io::Write::write_all(&mut packed, &tar.into_inner().unwrap()).unwrap();
    world.offer(
        CUDNN,
        packed.finish().unwrap(),
        json!({"provides": ["cudnn"], "version": "8.2.1", "cuda": "11", "format": "tar-bz2"}),
    );
    assert_refused(&world, &[], "unsafe-entry", "libcudnn.so.8");
}

#[test]
fn too_little_disk_space() {
    let mut world = World::new();
    world.offer(
        CUDNN,
        zip_of(&cudnn_files()),
        json!({"provides": ["cudnn"], "version": "8.2.1", "cuda": "11", "unpacked": 1u64 << 60}),
    );
    assert_refused(&world, &[], "not-enough-space", "not enough disk space");
    assert_eq!(world.server.offsets(TOOLKIT), [0; 0]);
}

#[test]
fn an_unreachable_server() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    assert_refused(
        &World::new(),
        &["--mirror", &format!("http://{closed}")],
        "unreachable",
        &closed.to_string(),
    );
}

#[test]
fn a_login_page_or_more_than_the_catalogue_says() {
    let world = World::new();
    world.server.fail(TOOLKIT, &[Fault::LoginPage]);
    assert_refused(&world, &[], "web-page", "login page");
    world.server.state.lock().unwrap().files.get_mut(TOOLKIT).unwrap().push(0);
    assert_refused(&world, &[], "wrong-size", TOOLKIT);
}

#[test]
fn an_archive_that_lacks_a_library_or_is_none() {
    let mut world = World::new();
    world.offer_toolkit(zip_of(&toolkit_files()[1..]));
    assert_refused(&world, &[], "incomplete-set", "cudart");
    world.offer_toolkit(b"not a zip".to_vec());
    assert_refused(&world, &[], "damaged-archive", TOOLKIT);
}

#[test]
fn a_folder_that_holds_something() {
    assert_refused(&World::new(), &["--to", "env"], "folder-not-empty", "already holds");
}

#[test]
fn wrong_use_has_status_2_in_every_language() {
    let world = World::new();
    for (words, kind) in [
        (&["fix", "--python", "nowhere"][..], "not-python"),
        (&["install", "--cuda", "eleven"], "bad-version"),
        (&["install", "--cuda", "7.5"], "unknown-release"),
        (&["plan", "--framework", "left-pad"], "unknown-framework"),
        (&["plan", "--framework", "tensorflow==two"], "bad-version"),
        (&["remove", "../env"], "unknown-set"),
        (&["list", "--mirror", "ftp://x"], "bad-mirror"),
    ] {
        let refused = world.run(words);
        assert_eq!((refused.status, refused.error()), (2, kind));
    }
    assert_eq!(world.run(&["frobnicate"]).status, 2);
    assert!(world.run(&["remove", "x", "--lang", "zh-Hant"]).stderr.contains("資料夾"));
    assert!(world.run(&["remove", "x", "--lang", "zh-Hans"]).stderr.contains("文件夹"));
}
