//! Whether an environment's pip can safely be given a constraint, and what that takes.

use std::path::Path;

use url::Url;

use super::constraint::{CONSTRAINTS_FILE, Constraint, GUARD_FILE, NoConstraint};
use crate::base::error::shown;
use crate::base::files;
use crate::machine::environment::Environment;
use crate::net::pip_settings::{PipSettings, value_of};

const KEY: &str = "constraint";
const SECTION: &str = "[install]";

impl Constraint {
    /// `site` is where the framework will lie.
    pub fn plan(environment: &Environment, site: &Path, pin: String) -> Result<Self, NoConstraint> {
        let root = &environment.root;
        let settings = root.join(if cfg!(windows) { "pip.ini" } else { "pip.conf" });
        let file = root.join(CONSTRAINTS_FILE);
        let odd = |path: &Path| NoConstraint::OddFile { path: shown(path) };
        if !environment.packages.contains_key("pip") {
            return Err(NoConstraint::NoPip);
        }
        // Several versions of Python share the settings of /usr.
        if !site.starts_with(root) || root.starts_with("/usr") {
            return Err(NoConstraint::Shared { path: shown(root) });
        }
        // Such a Python would not run the guard.
        environment.isolated_by.as_ref().map_or(Ok(()), |file| Err(odd(file)))?;
        let theirs = PipSettings::read(Some(root), &mut Default::default()).all(KEY);
        if let Some(value) = theirs.into_iter().find(|word| !word.ends_with(CONSTRAINTS_FILE)) {
            return Err(NoConstraint::HasOwn { value });
        }
        let earlier = files::read_text(&file).ok();
        if earlier.is_some() && !site.join(GUARD_FILE).exists() {
            return Err(odd(&file));
        }
        let makes_settings = !files::is_there(&settings);
        let bytes = match files::read_small(&settings) {
            _ if makes_settings => Vec::new(),
            Ok(bytes) if !settings.is_symlink() => bytes,
            _ => return Err(odd(&settings)),
        };
        // pip splits the value on spaces, and reads it in the system's code page. An address has
        // neither spaces nor other than ASCII.
        let address = Url::from_file_path(&file).map_err(|()| odd(&file))?;
        let lines = match String::from_utf8_lossy(&bytes).contains(CONSTRAINTS_FILE) {
            true => None,
            false => Some(lines_for(&bytes, address.as_str()).ok_or_else(|| odd(&settings))?),
        };
        Ok(Self { settings, site: site.to_owned(), pin, earlier, lines, makes_settings })
    }
}

/// The end of the section for `pip install`, or else of the file.
pub fn place_in(settings: &[u8]) -> usize {
    let mut lines = settings.split_inclusive(|byte| *byte == b'\n');
    lines.find(|line| line.starts_with(SECTION.as_bytes()));
    let later = lines.skip_while(|line| !line.starts_with(b"["));
    settings.len() - later.map(<[u8]>::len).sum::<usize>()
}

/// `None` unless the file, with them, reads as meant.
fn lines_for(settings: &[u8], address: &str) -> Option<String> {
    let (before, after) = settings.split_at(place_in(settings));
    let [before, after] = [before, after].map(String::from_utf8_lossy);
    let is_indented_header =
        |line: &str| line.trim_start().starts_with('[') && !line.starts_with('[');
    // pip itself cannot read a file in UTF-16, or with a byte order mark.
    if settings.contains(&0)
        || before.starts_with('\u{feff}')
        || before.lines().chain(after.lines()).any(is_indented_header)
    {
        return None;
    }
    let has_section = before.lines().any(|line| line.starts_with(SECTION));
    let lines = [
        (!before.is_empty() && !before.ends_with('\n')).then(String::new),
        (!has_section).then(|| SECTION.to_owned()),
        Some("# Added by cudafit, so that pip keeps the PyTorch that fits this GPU.".into()),
        Some("# To lift it, delete the next line, or undo the repair in cudafit.".into()),
        Some(format!("{KEY} = {address}")),
    ];
    let end =
        if before.contains("\r\n") || before.is_empty() && cfg!(windows) { "\r\n" } else { "\n" };
    let lines: String = lines.into_iter().flatten().map(|line| line + end).collect();
    (value_of(KEY, &format!("{before}{lines}{after}"))?.trim() == address).then_some(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_end_the_section_for_installing_however_the_file_was_saved() {
        for (settings, head, tail) in [
            ("", "[install]", ""),
            ("[global]\r\ntimeout = 6", "[global]\r\ntimeout = 6\r\n[install]\r\n", ""),
            (
                "[install]\n  pre = true\n[list]\nformat = json",
                "[install]\n  pre = true\n#",
                "[list]\nformat = json",
            ),
        ] {
            let (before, after) = settings.split_at(place_in(settings.as_bytes()));
            let lines = lines_for(settings.as_bytes(), "file:///a").unwrap();
            assert!(format!("{before}{lines}").starts_with(head) && after == tail, "{lines}");
        }
        for odd in ["\u{feff}[global]\n", "[\0g\0]\0", "[install]\n  [list]\n"] {
            assert_eq!(lines_for(odd.as_bytes(), "file:///a"), None, "{odd}");
        }
    }
}
