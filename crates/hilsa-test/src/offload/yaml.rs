//! YAML as a tree whose scalars are still text, since only a buffer's format says what its numbers mean.

use yaml_rust2::parser::{Event, Parser};

/// No pipeline nests nearly this deep.
const MOST_DEPTH: usize = 32;

pub(super) type Result<T> = std::result::Result<T, String>;

pub(super) enum Node {
    Scalar(String),
    List(Vec<Node>),
    /// Keys and values, in turn.
    Map(Vec<Node>),
}

/// LLVM's reader lets a list in brackets have tabs, doubled commas and any indentation. Here each becomes one line.
fn strict(text: &str) -> String {
    let (mut joined, mut depth) = (String::new(), 0usize);
    for line in text.lines() {
        let line = line.split('#').next().unwrap_or_default();
        depth = (depth + line.matches('[').count()).saturating_sub(line.matches(']').count());
        joined.extend([&*line.replace('\t', " ").replace(",,", ","), if depth == 0 { "\n" } else { " " }]);
    }
    joined
}

/// The first document.
pub(super) fn parse(text: &str) -> Result<Node> {
    let text = strict(text);
    let (mut parser, mut open) = (Parser::new_from_str(&text), Vec::<Vec<Node>>::new());
    loop {
        let node = match parser.next_token().map_err(|error| format!("in the pipeline: {error}"))?.0 {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() < MOST_DEPTH => {
                open.push(Vec::new());
                continue;
            }
            Event::StreamStart | Event::DocumentStart => continue,
            Event::Scalar(text, ..) => Node::Scalar(text),
            Event::SequenceEnd => Node::List(open.pop().unwrap_or_default()),
            Event::MappingEnd => Node::Map(open.pop().unwrap_or_default()),
            _ => return Err("the pipeline is empty, has an alias or nests too deep".into()),
        };
        match open.last_mut() {
            Some(parent) => parent.push(node),
            None => return Ok(node),
        }
    }
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Node::Map(parts) = self else { return None };
        parts.as_chunks().0.iter().find(|[name, _]| name.text() == key).map(|[_, value]| value)
    }

    /// Empty unless it is a scalar.
    pub fn text(&self) -> &str {
        if let Node::Scalar(text) = self { text } else { "" }
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Node] {
        if let Node::List(items) = self { items } else { &[] }
    }

    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The lists under a key, which holds either one list or a list of them.
    pub fn lists(&self, key: &str) -> Vec<&[Node]> {
        match self.list(key) {
            outer @ [Node::List(_), ..] => outer.iter().map(Node::items).collect(),
            only => vec![only],
        }
    }

    pub fn name(&self, key: &str) -> Result<&str> {
        self.get(key).map(Node::text).ok_or_else(|| format!("`{key}` is missing"))
    }

    pub fn as_count(&self) -> Result<u32> {
        let count = super::numbers::integer(self.text()).and_then(|number| number.try_into().ok());
        count.ok_or_else(|| format!("`{}` is not a count", self.text()))
    }

    pub fn as_float(&self) -> Result<f64> {
        super::numbers::float(self.text()).ok_or_else(|| format!("`{}` is not a number", self.text()))
    }

    pub fn count_or(&self, key: &str, default: u32) -> Result<u32> {
        self.get(key).map_or(Ok(default), Node::as_count)
    }

    pub fn float_or(&self, key: &str, default: f64) -> Result<f64> {
        self.get(key).map_or(Ok(default), Node::as_float)
    }

    /// What the name under a key stands for. The first choice is the default.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<T> {
        let name = self.get(key).map_or(choices[0].0, Node::text);
        let chosen = choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1);
        chosen.ok_or_else(|| format!("Hilsa has no `{key}: {name}`"))
    }
}
