//! A set for one shell or one command: `env` and `run`.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde_json::{Map, json};

use super::{ALL_WELL, PROBLEM, Terminal};
use crate::error::{Error, Result, shown};
use crate::install::store::{self, InstalledSet, LIBDEVICE};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    #[value(alias = "bash", alias = "zsh")]
    Sh,
    #[value(alias = "pwsh")]
    Powershell,
    Cmd,
}

struct Variable {
    name: &'static str,
    value: String,
    /// What stands between our value and the present one, if that one is kept.
    separator: Option<char>,
}

fn variables(set: &Path) -> Vec<Variable> {
    let before = |name, folder| Variable {
        name,
        value: shown(&set.join(folder)),
        separator: Some(if cfg!(windows) { ';' } else { ':' }),
    };
    let mut variables = vec![before("PATH", "bin")];
    variables.extend(cfg!(unix).then(|| before("LD_LIBRARY_PATH", "lib")));
    variables.extend(["CUDA_PATH", "CUDA_HOME"].map(|name| Variable {
        name,
        value: shown(set),
        separator: None,
    }));
    if set.join(LIBDEVICE).exists() {
        // XLA splits its flags on spaces and eats backslashes.
        let value = format!(
            "--xla_gpu_cuda_data_dir=\"{}\"",
            shown(set).replace('\\', "/").replace('"', "\\\"")
        );
        variables.push(Variable { name: "XLA_FLAGS", value, separator: Some(' ') });
    }
    variables
}

impl Variable {
    fn whole_value(&self) -> OsString {
        let mut value = OsString::from(&self.value);
        if let Some((separator, present)) =
            self.separator.zip(std::env::var_os(self.name).filter(|v| !v.is_empty()))
        {
            value.extend([separator.to_string().into(), present]);
        }
        value
    }

    /// The value stays text, whatever it holds.
    fn assignment(&self, shell: Shell) -> String {
        let Self { name, value, separator } = self;
        let kept = |words: &dyn Fn(char) -> String| separator.map(words).unwrap_or_default();
        match shell {
            Shell::Sh => {
                let rest = kept(&|separator| format!("\"${{{name}:+{separator}${name}}}\""));
                format!("export {name}='{}'{rest}", value.replace('\'', r"'\''"))
            }
            Shell::Powershell => {
                // PowerShell reads a program's output in the console's code page, so it is all ASCII.
                let spelled = value.encode_utf16().map(|unit| match u8::try_from(unit) {
                    Ok(b'\'') => "''".to_owned(),
                    Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
                    _ => format!("' + [char]0x{unit:x} + '"),
                });
                let value: String = spelled.collect();
                format!(
                    "$env:{name} = '{value}'{}",
                    kept(&|separator| format!(" + '{separator}' + $env:{name}"))
                )
            }
            // For a batch file. Each quote in the value ends or resumes the protection of the first.
            Shell::Cmd => {
                let (mut text, mut is_quoted) = (String::new(), true);
                for character in value.replace('%', "%%").chars() {
                    is_quoted ^= character == '"';
                    text.extend((!is_quoted && "&|<>^()".contains(character)).then_some('^'));
                    text.push(character);
                }
                format!(
                    "set \"{name}={text}{}\"",
                    kept(&|separator| format!("{separator}%{name}%"))
                )
            }
        }
    }
}

impl Terminal {
    /// Both systems' loaders split their search path at a semicolon, quoted or not.
    fn searchable(&self, name: &str) -> Result<InstalledSet> {
        let set = store::find(&self.job.home, name)?;
        if shown(&set.path).contains(';') {
            self.console.note(
                self.text().error(&Error::UnusableFolderName { path: shown(&set.path) }).text,
            );
        }
        Ok(set)
    }

    pub(super) fn env(&self, set: &str, shell: Option<Shell>) -> Result<u8> {
        let set = self.searchable(set)?;
        // cmd sets PROMPT for its children; PowerShell does not.
        let usual = match (cfg!(windows), std::env::var_os("PROMPT")) {
            (false, _) => Shell::Sh,
            (true, Some(_)) => Shell::Cmd,
            (true, None) => Shell::Powershell,
        };
        let (shell, mut values) = (shell.unwrap_or(usual), Map::new());
        if matches!(shell, Shell::Cmd) && !shown(&set.path).is_ascii() {
            // The lines are UTF-8, and cmd would read them in the system's code page.
            self.console.line("chcp 65001 >nul");
        }
        for variable in variables(&set.path) {
            self.console.line(variable.assignment(shell));
            values
                .insert(variable.name.to_owned(), variable.whole_value().to_string_lossy().into());
        }
        self.console.document(json!({"set": set.path, "variables": values}));
        Ok(ALL_WELL)
    }

    /// Ends with the command's own status.
    pub(super) fn run(&self, set: &str, words: &[OsString]) -> Result<u8> {
        let set = self.searchable(set)?;
        let Some((program, arguments)) = words.split_first() else { return Ok(ALL_WELL) };
        let mut command = Command::new(program);
        command.args(arguments).envs(
            variables(&set.path).iter().map(|variable| (variable.name, variable.whole_value())),
        );
        let cannot_start = |error: std::io::Error| Error::CannotStart {
            program: program.to_string_lossy().into_owned(),
            detail: error.to_string(),
        };
        std::process::exit(command.status().map_err(cannot_start)?.code().unwrap_or(PROBLEM.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text_in_every_shell() {
        let variable =
            Variable { name: "PATH", value: "it's 100% & $x’".into(), separator: Some(';') };
        assert_eq!(
            variable.assignment(Shell::Sh),
            r#"export PATH='it'\''s 100% & $x’'"${PATH:+;$PATH}""#
        );
        assert_eq!(
            variable.assignment(Shell::Powershell),
            "$env:PATH = 'it''s 100% & $x' + [char]0x2019 + '' + ';' + $env:PATH"
        );
        assert_eq!(variable.assignment(Shell::Cmd), r#"set "PATH=it's 100%% & $x’;%PATH%""#);
    }
}
