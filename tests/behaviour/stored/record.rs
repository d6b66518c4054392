//! What a release changed in a [`World`], kept as text that can be laid out in another one.
//!
//! A record gives each path its text, or one of the words with `@` that [`lay_out`] knows. What
//! differs between two worlds has a placeholder, as has the hash of a file that holds such a thing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use regex::bytes::{NoExpand, Regex};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::kit::{CUDNN, LIBRARY, TOOLKIT, World, tree, write};

pub type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;
pub type Record = BTreeMap<String, String>;

/// So large that cudafit unpacks it in the cache. All its copies are hard links to one file.
pub static LARGE: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..70_000u32).flat_map(|n| Sha256::digest(n.to_le_bytes())).collect());

pub fn path_of(release: &str, name: &str) -> PathBuf {
    let name = format!("tests/stored/{release}/{name}-{}.json", std::env::consts::OS);
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub fn read<T: serde::de::DeserializeOwned>(release: &str, name: &str) -> T {
    serde_json::from_slice(&fs::read(path_of(release, name)).unwrap()).unwrap()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A file's hash and size, as a wheel's `RECORD` has them.
pub fn row(bytes: &[u8]) -> String {
    format!("sha256={},{}", URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
}

/// Each real text, with what stands for it in a record.
type Placeholders = Vec<(String, String)>;

fn of_world(world: &World) -> Placeholders {
    let root = world.path("").to_str().unwrap().trim_end_matches(['/', '\\']).to_owned();
    let all = [
        (json!(root).to_string().trim_matches('"').to_owned(), "@root"),
        (root.replace('\\', r"\\\\"), "@nested-root"),
        (root.replace('\\', "/"), "@slashed-root"),
        (root, "@plain-root"),
        (world.server.address.clone(), "@server"),
        (format!(": {}", LIBRARY.len()), ": @size"),
        (sha256(&world.served(TOOLKIT)), "@toolkit-sha256"),
        (sha256(&world.served(CUDNN)), "@cudnn-sha256"),
    ];
    all.map(|(real, mark)| (real, mark.to_owned())).into()
}

fn of_file(name: &str, bytes: &[u8]) -> [(String, String); 2] {
    let stamp = format!(r#""bytes":{},"sha256":"{}""#, bytes.len(), sha256(bytes));
    [(row(bytes), format!("@hash-row({name})")), (stamp, format!("@hash-stamp({name})"))]
}

fn replace(bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    match holds(&bytes, old) {
        true => {
            let old = Regex::new(&regex::escape(old)).unwrap();
            old.replace_all(&bytes, NoExpand(new.as_bytes())).into_owned()
        }
        false => bytes,
    }
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

fn hide(bytes: &[u8], all: &Placeholders) -> Vec<u8> {
    all.iter().fold(bytes.to_owned(), |bytes, (real, mark)| replace(bytes, real, mark))
}

fn fill(bytes: &[u8], all: &Placeholders) -> Vec<u8> {
    all.iter().fold(bytes.to_owned(), |bytes, (real, mark)| replace(bytes, mark, real))
}

/// All that differs from `before`.
pub fn record(world: &World, before: &Tree) -> Record {
    let (after, mut all) = (tree(&world.path("")), of_world(world));
    let name_of = |path: &Path| {
        path.strip_prefix(world.path("")).unwrap().to_str().unwrap().replace('\\', "/")
    };
    let files = after.iter().filter_map(|(path, bytes)| Some((name_of(path), bytes.as_ref()?)));
    let mut plain: Vec<_> = files.collect();
    while let Some(at) = plain.iter().position(|(_, bytes)| hide(bytes, &all) != **bytes) {
        let (name, bytes) = plain.remove(at);
        all.extend(of_file(&name, bytes));
    }
    let content_of = |path: &PathBuf| match after.get(path) {
        None => "@gone".to_owned(),
        _ if let Ok(target) = fs::read_link(path) => format!("@link {}", target.display()),
        Some(None) => "@folder".to_owned(),
        Some(Some(bytes)) if *bytes == *LIBRARY => "@library".to_owned(),
        Some(Some(bytes)) if *bytes == *LARGE => "@large".to_owned(),
        Some(Some(bytes)) if *bytes == world.served(TOOLKIT) => format!("@served {TOOLKIT}"),
        Some(Some(bytes)) if *bytes == world.served(CUDNN) => format!("@served {CUDNN}"),
        Some(Some(bytes)) => {
            let hidden = hide(bytes, &all);
            let random = world.path("").file_name().unwrap().to_str().unwrap().to_owned();
            assert!(!holds(&hidden, &random), "{path:?} names the world in a new way");
            let text = String::from_utf8(hidden)
                .unwrap_or_else(|error| format!("@base64 {}", STANDARD.encode(error.as_bytes())));
            // conda's binaries keep their length, whatever folder is written into them.
            let text = match text.ends_with('\0') {
                true => format!("@padded {} {}", bytes.len(), text.trim_end_matches('\0')),
                false => text,
            };
            if runs(path) { format!("@runs {text}") } else { text }
        }
    };
    let changed =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path));
    let hidden_name = |path| String::from_utf8(hide(name_of(path).as_bytes(), &all)).unwrap();
    changed.map(|path| (hidden_name(path), content_of(path))).collect()
}

/// `world` must be as the recorded one was before.
pub fn lay_out(world: &World, record: Record) {
    let (mut all, mut large) = (of_world(world), None);
    let mut waiting: Vec<_> = record.into_iter().collect();
    // A file that states another's hash comes after that one.
    let is_ready = |content: &str, all: &Placeholders| {
        !content.contains("@hash-") || !holds(&fill(content.as_bytes(), all), "@hash-")
    };
    while let Some(at) = waiting.iter().position(|(_, content)| is_ready(content, &all)) {
        let (name, content) = waiting.remove(at);
        let path = world.path(str::from_utf8(&fill(name.as_bytes(), &all)).unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content.split_once(' ').unwrap_or((&content, "")) {
            ("@gone", _) if path.is_dir() => {
                fs::remove_dir_all(&path).unwrap();
                waiting.retain(|(inner, _)| !Path::new(inner).starts_with(&name));
            }
            ("@gone", _) => fs::remove_file(&path).unwrap(),
            ("@folder", _) => fs::create_dir_all(&path).unwrap(),
            ("@library", _) => write(&path, &*LIBRARY),
            ("@served", archive) => write(&path, world.served(archive)),
            ("@large", _) => match &large {
                Some(first) => fs::hard_link(first, &path).unwrap(),
                None => write(large.insert(path), &*LARGE),
            },
            #[cfg(unix)]
            ("@link", target) => std::os::unix::fs::symlink(target, &path).unwrap(),
            (word, _) => {
                let bytes = bytes_of(&content, &all);
                write(&path, &bytes);
                all.extend(of_file(&name, &bytes));
                if word == "@runs" {
                    let_run(&path);
                }
            }
        }
    }
    assert_eq!(waiting, []);
}

fn bytes_of(content: &str, all: &Placeholders) -> Vec<u8> {
    match content.split_once(' ') {
        Some(("@runs", rest)) => bytes_of(rest, all),
        Some(("@base64", rest)) => fill(&STANDARD.decode(rest).unwrap(), all),
        Some(("@padded", rest)) => {
            let (length, rest) = rest.split_once(' ').unwrap();
            let mut bytes = bytes_of(rest, all);
            bytes.resize(length.parse().unwrap(), 0);
            bytes
        }
        _ => fill(content.as_bytes(), all),
    }
}

#[cfg(unix)]
fn runs(path: &Path) -> bool {
    std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o100 != 0
}

#[cfg(unix)]
fn let_run(path: &Path) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

#[cfg(windows)]
fn runs(_: &Path) -> bool {
    false
}

#[cfg(windows)]
fn let_run(_: &Path) {}
