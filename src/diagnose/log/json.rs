//! Logs inside JSON: a notebook's outputs, and the lines that Docker and log collectors write.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<NotebookCell>,
}

#[derive(Deserialize)]
struct NotebookCell {
    #[serde(default)]
    outputs: Vec<Output>,
}

/// Each text is one string, or a list of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    text: Value,
    data: Data,
    traceback: Vec<String>,
    ename: String,
    evalue: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    #[serde(rename = "text/plain")]
    plain: Value,
}

pub(super) fn may_be_notebook(head: &[u8]) -> bool {
    let has = |key: &[u8]| memchr::memmem::find(head, key).is_some();
    head.trim_ascii_start().starts_with(b"{") && (has(b"\"cells\"") || has(b"\"nbformat\""))
}

/// What the cells printed. Their code is left out, since it may quote errors that never happened.
pub(super) fn outputs(notebook: &[u8]) -> Option<String> {
    let notebook: Notebook = serde_json::from_slice(notebook).ok()?;
    let mut printed = String::new();
    for output in notebook.cells.iter().flat_map(|cell| &cell.outputs) {
        for text in [&output.text, &output.data.plain] {
            let parts = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
            printed.extend(parts.iter().filter_map(Value::as_str));
        }
        printed += &output.traceback.join("\n");
        if output.traceback.is_empty() && !output.ename.is_empty() {
            printed += &format!("{}: {}", output.ename, output.evalue);
        }
        printed.push('\n');
    }
    Some(printed)
}

/// The sentences in a line that is a JSON object. `None` for any other line.
pub(super) fn message(line: &[u8]) -> Option<String> {
    let line = Some(line.trim_ascii()).filter(|line| line.starts_with(b"{\""))?;
    let fields: Map<String, Value> = serde_json::from_slice(line).ok()?;
    let texts = fields.iter().filter_map(|(key, value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        // Times, levels and names would come between the lines of one message.
        (key == "log" || text.contains(' ') && !key.contains("time")).then_some(text)
    });
    Some(texts.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}
