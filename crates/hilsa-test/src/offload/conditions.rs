//! The `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines. Each lists expressions of features, with `!`, `&&`, `||` and
//! parentheses.

use std::iter::Peekable;

/// Parentheses and negations nest at most this deep.
const MOST_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Conditions {
    required: Vec<String>,
    unsupported: Vec<String>,
    failing: Vec<String>,
}

impl Conditions {
    /// Ignores a line whose `key` is none of the three.
    pub fn add(&mut self, key: &str, expressions: &str) -> Result<(), String> {
        let list = match key {
            "REQUIRES" => &mut self.required,
            "UNSUPPORTED" => &mut self.unsupported,
            "XFAIL" => &mut self.failing,
            _ => return Ok(()),
        };
        for expression in expressions.split(',').map(str::trim).filter(|it| !it.is_empty()) {
            evaluate(expression, &[]).ok_or_else(|| format!("`{expression}` is not a condition"))?;
            list.push(expression.into());
        }
        Ok(())
    }

    pub fn reason_to_skip(&self, features: &[String]) -> Option<String> {
        let unmet = self.required.iter().find(|it| evaluate(it, features) != Some(true));
        let excluded = self.unsupported.iter().find(|it| evaluate(it, features) == Some(true));
        unmet.map(|it| format!("it requires {it}")).or(excluded.map(|it| format!("it is unsupported on {it}")))
    }

    pub fn expected_failure(&self, features: &[String]) -> Option<&String> {
        self.failing.iter().find(|it| evaluate(it, features) == Some(true))
    }
}

/// `None` if it is malformed.
fn evaluate(expression: &str, features: &[String]) -> Option<bool> {
    let spaced =
        ["(", ")", "!", "&&", "||"].iter().fold(expression.to_owned(), |text, it| text.replace(it, &format!(" {it} ")));
    let mut reader = Reader { words: spaced.split_whitespace().peekable(), features };
    reader.any(0).filter(|_| reader.words.next().is_none())
}

struct Reader<'a> {
    words: Peekable<std::str::SplitWhitespace<'a>>,
    features: &'a [String],
}

impl Reader<'_> {
    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut holds = self.all(depth)?;
        while self.words.next_if_eq(&"||").is_some() {
            holds |= self.all(depth)?;
        }
        Some(holds)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut holds = self.one(depth)?;
        while self.words.next_if_eq(&"&&").is_some() {
            holds &= self.one(depth)?;
        }
        Some(holds)
    }

    fn one(&mut self, depth: usize) -> Option<bool> {
        match self.words.next().filter(|_| depth < MOST_DEPTH)? {
            "!" => self.one(depth + 1).map(|holds| !holds),
            "(" => self.any(depth + 1).filter(|_| self.words.next() == Some(")")),
            ")" | "&&" | "||" => None,
            name => Some(name == "*" || self.features.iter().any(|feature| feature == name)),
        }
    }
}

#[test]
fn and_binds_more_tightly_than_or() {
    let verdicts = ["A || B && C", "(A || B) && C", "!B&&!(C)", "A B", "(A"].map(|it| evaluate(it, &["A".into()]));
    assert_eq!(verdicts, [Some(true), Some(false), Some(true), None, None]);
}
