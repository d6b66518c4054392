//! What the person has told uv, in variables and in its files.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;

use super::settings_file::Skipped;
use crate::base::env::Env;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct UvTable {
    index: Vec<Index>,
    index_url: Option<String>,
    extra_index_url: Vec<String>,
    find_links: Vec<String>,
    allow_insecure_host: Vec<String>,
    pip: Option<Box<UvTable>>,
    /// These two lead to the table in a `pyproject.toml`.
    tool: Option<Box<UvTable>>,
    uv: Option<Box<UvTable>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Index {
    name: String,
    url: String,
    default: bool,
    /// Only for the packages that name it.
    explicit: bool,
}

#[derive(Default)]
pub struct UvSettings {
    /// The main index by a variable, and by a file.
    pub named_index: Option<String>,
    pub filed_index: Option<String>,
    /// Searched before the main one. The first that has a project is the only one for it.
    pub earlier_indexes: Vec<String>,
    pub links: Vec<String>,
    pub trusted_hosts: Vec<String>,
}

impl UvSettings {
    /// `root` is an environment, whose project may have settings of its own.
    pub fn read(env: &Env, root: Option<&Path>, skipped: &mut Skipped) -> Self {
        let words = |name| -> Vec<_> {
            env.text(name).unwrap_or_default().split_whitespace().map(String::from).collect()
        };
        let indexes = |names: [&'static str; 2]| {
            names.into_iter().flat_map(words).map(|word| address_in(env, &word))
        };
        let links = env.text("UV_FIND_LINKS");
        let mut settings = Self {
            named_index: indexes(["UV_DEFAULT_INDEX", "UV_INDEX_URL"]).next(),
            earlier_indexes: indexes(["UV_INDEX", "UV_EXTRA_INDEX_URL"]).collect(),
            links: links.iter().flat_map(|all| all.split(',')).map(String::from).collect(),
            trusted_hosts: words("UV_INSECURE_HOST"),
            filed_index: None,
        };
        tables(env, root, skipped).into_iter().for_each(|table| settings.take(env, table));
        settings
    }

    fn take(&mut self, env: &Env, table: UvTable) {
        table.pip.into_iter().for_each(|inner| self.take(env, *inner));
        let (main, earlier): (Vec<_>, Vec<_>) =
            table.index.iter().filter(|index| !index.explicit).partition(|index| index.default);
        let main = main.first().map(|index| index.address(env)).or(table.index_url);
        self.filed_index = self.filed_index.take().or(main);
        self.earlier_indexes.extend(earlier.iter().map(|index| index.address(env)));
        self.earlier_indexes.extend(table.extra_index_url);
        self.links.extend(table.find_links);
        self.trusted_hosts.extend(table.allow_insecure_host);
    }
}

/// A word is `ADDRESS` or `NAME=ADDRESS`.
fn address_in(env: &Env, word: &str) -> String {
    let (name, url) =
        word.split_once('=').filter(|(name, _)| !name.contains(':')).unwrap_or(("", word));
    Index { name: name.into(), url: url.into(), ..Index::default() }.address(env)
}

impl Index {
    /// With the credentials that variables give for its name.
    fn address(&self, env: &Env) -> String {
        let name = self.name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let given = |part| Some(env.text(&format!("UV_INDEX_{name}_{part}"))?.replace('%', "%25"));
        let Ok(mut address) = Url::parse(&self.url) else { return self.url.clone() };
        let _ = given("USERNAME").map(|user| address.set_username(&user));
        let _ = given("PASSWORD").map(|password| address.set_password(Some(&password)));
        address.into()
    }
}

/// The one that wins first.
fn tables(env: &Env, root: Option<&Path>, skipped: &mut Skipped) -> Vec<UvTable> {
    let mut read = |path: PathBuf| skipped.read(&path, |text| toml::from_str::<UvTable>(text).ok());
    if let Some(named) = env.path("UV_CONFIG_FILE") {
        return read(named).into_iter().collect();
    }
    let of_project = root.iter().flat_map(|root| root.ancestors()).find_map(|folder| {
        read(folder.join("uv.toml"))
            .or_else(|| Some(*read(folder.join("pyproject.toml"))?.tool?.uv?))
    });
    let shared = match env.path("ProgramData") {
        Some(data) => vec![data],
        None => vec!["/etc/xdg".into(), "/etc".into()],
    };
    let folders = dirs::config_dir().into_iter().chain(shared);
    of_project
        .into_iter()
        .chain(folders.filter_map(|folder| read(folder.join("uv").join("uv.toml"))))
        .collect()
}
