//! The options of Microsoft's `dxc`, for programs that already have them as words.
//!
//! An [`Invocation`] does all that `dxc` does with them. [`options`] only translates them:
//!
//! ```
//! let options = hilsa::dxc::options("-spirv -T ps_6_0 -E shade -fvk-t-shift 10 0".split(' '))?;
//! let source = b"Texture2D picture : register(t1); float4 shade() : SV_Target { return picture[int2(0, 0)]; }";
//! let output = hilsa::compile(source, &options, &mut hilsa::NoIncludes)?;
//! assert_eq!(output.reflection.bindings()[0].binding, 11);
//! # Ok::<(), hilsa::Error>(())
//! ```

mod check;
mod invocation;
mod meaning;
mod outputs;
mod table;
mod texts;

pub use check::check_and_sign;
pub use invocation::Invocation;
pub use outputs::Outputs;
pub use texts::{listing, message};

use crate::{Error, Options};
use check::check_root_signature;
use meaning::meaning_of;
use table::{ALIASES, OPTIONS, UNSUPPORTED, WITHOUT_EFFECT};

/// The options that these words stand for. Inputs, and the options that name files and folders, are passed over.
pub fn options(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Options, Error> {
    Invocation::parse(words).map(|call| Options { name: String::new(), ..call.options })
}

/// Every spelling, with the option's own name and the names of its values.
fn spellings() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let all = OPTIONS.iter().map(|option| (option.0, option.1)).chain(WITHOUT_EFFECT.iter().copied());
    let own = all.map(|(name, values)| (name, name, values));
    let named = own.clone();
    let aliased =
        ALIASES.iter().filter_map(move |&(alias, name)| Some((alias, name, named.clone().find(|it| it.0 == name)?.2)));
    own.chain(aliased)
}

/// An option's name, and its values with spaces between; `None` for an input. `rest` holds the words that follow, last
/// first.
#[doc(hidden)]
pub fn read_option(word: &str, rest: &mut Vec<String>) -> Result<Option<(&'static str, String)>, String> {
    let Some(text) = word.strip_prefix(['-', '/']).filter(|text| !text.is_empty()) else { return Ok(None) };
    let text = text.trim_start_matches('-');
    let with_dashes = text.replace('_', "-");
    if let Some((_, name, values)) = spellings().find(|it| [text, &with_dashes].contains(&it.0) && !text.ends_with('='))
    {
        let values: Option<Vec<String>> = values.split_whitespace().map(|_| rest.pop()).collect();
        return values.map(|values| Some((name, values.join(" ")))).ok_or_else(|| format!("{word} lacks a value"));
    }
    let is_path = word.starts_with('/');
    if is_path && std::path::Path::new(word).extension().is_some() && text.contains('/') && !is_path_option(text) {
        return Ok(None);
    }
    if let Some(name) = UNSUPPORTED.iter().find(|name| text.starts_with(**name)) {
        return Err(format!("-{name} is not supported"));
    }
    let joined = spellings()
        .filter(|it| text.starts_with(it.0) && it.2.split_whitespace().count() == 1)
        .map(|it| (it.1, &text[it.0.len()..]));
    match joined.max_by_key(|option| option.0.len()) {
        Some((name, value)) => Ok(Some((name, value.strip_prefix(['=', ' ']).unwrap_or(value).to_owned()))),
        None if is_path && text.contains('.') => Ok(None),
        None => Err(format!("unknown argument '{word}'; -help lists the options")),
    }
}

/// Whether `/Fo/tmp/a.spv` or the like is an option, though it looks like a path.
fn is_path_option(text: &str) -> bool {
    ["Fo", "Fc", "Fh", "Fe", "Fi", "Fd", "Fre", "Frs", "Fsh", "MF"].iter().any(|name| text.starts_with(name))
        || text.strip_prefix('I').is_some_and(|rest| rest.starts_with(['/', '.']))
}

/// A line for each option, and a list of those that have no effect.
#[doc(hidden)]
pub fn help() -> String {
    let line = |&(name, values, meaning): &(&str, &str, &str)| {
        let gap = if name.ends_with('=') || name == "W" { "" } else { " " };
        format!("  {:<47}{meaning}\n", format!("-{name}{gap}{values}"))
    };
    let idle: Vec<&str> = WITHOUT_EFFECT.iter().map(|option| option.0).collect();
    format!("{}\nThese have no effect: -{}\n", OPTIONS.iter().map(line).collect::<String>(), idle.join(" -"))
}
