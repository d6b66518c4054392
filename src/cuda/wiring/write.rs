//! Writes a wiring's files and takes them away, keeping those that the person has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{WIRING_FOLDER, Wiring, data_file, modules_in};
use crate::base::erase::{Proof, erase, erase_bytecode, prune};
use crate::base::error::{At, Result};
use crate::base::files::file_name;
use crate::base::{aside, files};

/// Puts one wiring in the place of another. The `.pth` file comes last and goes first, so Python
/// starts whenever this is cut short.
pub fn replace(site: &Path, old: Option<&Wiring>, new: Option<&Wiring>) -> Result<()> {
    let package = site.join(WIRING_FOLDER);
    let both: Vec<_> = old.into_iter().chain(new).collect();
    let is_ours = written_by(site, &both);
    let proof = Proof::Content(&is_ours);
    if let Some(old) =
        old.filter(|old| new.is_none_or(|new| new.starter(site).0 != old.starter(site).0))
    {
        let (starter, data) = (old.starter(site).0, data_file(site, &old.module));
        let is_another = |module: &String| {
            *module != old.module
                && !Wiring::read(site, module).is_err_and(|error| error.is_bad_file())
        };
        let is_last = !modules_in(site).iter().any(is_another);
        let mut written = if is_last || old.by_launcher { vec![starter, data] } else { vec![data] };
        if is_last {
            written.extend(Wiring::modules(site));
        }
        erase_bytecode(&written)?;
        for file in &written {
            files::erase_scratch_twin(file)?;
            aside::make_way(file, &[proof])?;
        }
        prune(site, &written);
    }
    let Some(new) = new else { return Ok(()) };
    fs::create_dir_all(&package).at(&package)?;
    write(&data_file(site, &new.module), &new.stored()?, proof)?;
    new.code(site).iter().try_for_each(|(path, text)| write(path, text, proof))?;
    if new.by_launcher {
        files::make_executable(&new.starter(site).0)?;
    }
    Ok(())
}

fn written_by(site: &Path, wirings: &[&Wiring]) -> impl Fn(&[u8]) -> bool {
    move |bytes| wirings.iter().any(|one| one.is_written_as(site, bytes))
}

pub fn files_of(site: &Path, wirings: &[&Wiring]) -> Vec<PathBuf> {
    let of_one = |wiring: &&Wiring| {
        let code = wiring.code(site).into_iter().map(|(path, _)| path);
        code.chain([data_file(site, &wiring.module)])
    };
    Vec::from_iter(wirings.iter().flat_map(of_one).collect::<BTreeSet<_>>())
}

type Edited = BTreeMap<String, Option<String>>;

/// The files that are not as cudafit wrote them, with the names that [`replace`] will give them.
pub fn edited(site: &Path, wirings: &[&Wiring], present: Option<&Wiring>) -> Edited {
    let is_ours = written_by(site, wirings);
    let expected = files_of(site, present.as_slice());
    let of_file = |file: PathBuf| {
        let name = file_name(&file).to_owned();
        if !files::is_there(&file) {
            return expected.contains(&file).then_some((name, None));
        }
        let kept = file_name(&aside::name_for_edited(&file)).to_owned();
        (!Proof::Content(&is_ours).holds_for(&file)).then_some((name, Some(kept)))
    };
    files_of(site, wirings).into_iter().filter_map(of_file).collect()
}

/// Leaves those files as the person had them.
pub fn restore_edited(site: &Path, wirings: &[&Wiring], edited: &Edited) -> Result<()> {
    let is_ours = written_by(site, wirings);
    for file in files_of(site, wirings) {
        let Some(name) = edited.get(file_name(&file)) else { continue };
        let kept =
            aside::edited(&file).into_iter().find(|one| Some(file_name(one)) == name.as_deref());
        if kept.is_some() || name.is_none() {
            aside::make_way(&file, &[Proof::Content(&is_ours)])?;
        }
        kept.iter().try_for_each(|kept| files::rename(kept, &file))?;
    }
    Ok(())
}

/// On a full disk, an undo makes room by deleting the file that it is to replace.
fn write(path: &Path, text: &str, proof: Proof) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    } else if !proof.holds_for(path) {
        aside::make_way(path, &[])?;
    }
    match files::write_atomically(path, text.as_bytes()) {
        Err(error) if error.is_disk_full() && path.exists() => {
            erase(path, proof)?;
            files::write_atomically(path, text.as_bytes())
        }
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::wiring::WIRING_FORMAT;

    #[test]
    fn every_file_is_ascii_and_a_chinese_path_comes_back_whole() {
        let site = tempfile::tempdir().unwrap();
        let wiring = Wiring {
            format: WIRING_FORMAT,
            module: "one".into(),
            folders: vec![r"D:\深度 学习\𠮷\bin".into()],
            ..Wiring::default()
        };
        replace(site.path(), None, Some(&wiring)).unwrap();
        let written: Vec<_> = files::all_below(site.path()).iter().flat_map(fs::read).collect();
        assert_eq!(written.len(), 5);
        assert!(written.iter().all(|bytes| bytes.is_ascii()));
        assert_eq!(Wiring::read(site.path(), "one").unwrap().unwrap().folders, wiring.folders);

        let second = Wiring { module: "two".into(), ..wiring.clone() };
        replace(site.path(), None, Some(&second)).unwrap();
        replace(site.path(), Some(&wiring), None).unwrap();
        assert!(second.is_whole(site.path()) && Wiring::read_all(site.path()) == [second.clone()]);
        replace(site.path(), Some(&second), None).unwrap();
        assert_eq!(files::children(site.path()), [] as [PathBuf; 0]);
    }
}
