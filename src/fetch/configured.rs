//! The mirrors that the person has given pip, uv and conda.

use std::path::PathBuf;

use regex::Regex;
use url::Url;

use super::network::{below, web_address};
use crate::files;
use crate::machine::python::condarc::Condarc;
use crate::os::Os;

/// The one that wins first.
pub fn python_indexes() -> Vec<Url> {
    let variables = ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"].map(std::env::var);
    let named = std::env::var_os("PIP_CONFIG_FILE").map(PathBuf::from);
    let name = if cfg!(windows) { "pip.ini" } else { "pip.conf" };
    let shared = std::env::var_os("ProgramData")
        .map_or("/etc".into(), |data| PathBuf::from(data).join("pip"));
    let own = dirs::config_dir().map(|folder| folder.join("pip")).into_iter();
    let older = dirs::home_dir()
        .map(|home| Os::HOST.join(&home, if cfg!(windows) { "pip" } else { ".pip" }));
    let files =
        named.into_iter().chain(own.chain(older).chain([shared]).map(|folder| folder.join(name)));
    let texts: Vec<_> = files.flat_map(|file| files::read_text(&file)).collect();
    let in_files = |key| texts.iter().flat_map(move |text| values_of(key, text));
    let main = variables.into_iter().flatten().chain(in_files("index")).take(1);
    let extra = std::env::var("PIP_EXTRA_INDEX_URL").into_iter().chain(in_files("extra[-_]index"));
    main.chain(extra)
        .flat_map(|value| value.split_whitespace().filter_map(web_address).collect::<Vec<_>>())
        .collect()
}

/// A value goes on over indented lines.
fn values_of(key: &str, settings: &str) -> Vec<String> {
    let line = Regex::new(&format!(r"(?mi)^[ \t]*{key}[-_]url[ \t]*[=:](.*(?:\n[ \t]+http.*)*)"));
    line.iter()
        .flat_map(|line| line.captures_iter(settings))
        .map(|found| found[1].to_owned())
        .collect()
}

pub fn conda_channels(name: &str) -> Vec<Url> {
    let alias = std::env::var("CONDA_CHANNEL_ALIAS").ok().and_then(|text| web_address(&text));
    let mut channels: Vec<_> = alias.iter().map(|server| below(server, name)).collect();
    for file in Condarc::read_all() {
        channels.extend(file.addresses_of(name).filter_map(web_address));
        channels
            .extend(file.server_of(name).and_then(web_address).map(|server| below(&server, name)));
    }
    channels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pips_settings_are_read_as_people_write_them() {
        let text = "[global]\r\n#index-url = http://off\r\nindex_url=http://a\r\nextra-index-url =\r\n  http://b\r\n  http://c\r\ntimeout = 6";
        let words =
            |key| values_of(key, text).concat().split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!([words("index"), words("extra[-_]index")], ["http://a", "http://b http://c"]);
    }
}
