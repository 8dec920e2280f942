//! One call of the compiler, from its words to its outputs.

use super::{Outputs, meaning_of, read_option};
use crate::root_signature::{self, Version};
use crate::{Code, Diagnostic, Error, Includes, Options, Severity};

/// The options that work on a container, which SPIR-V is not in.
const FOR_DXIL: [&str; 8] =
    ["link", "Fre", "Frs", "Fsh", "extractrootsignature", "setrootsignature", "getprivate", "setprivate"];

/// The arguments of one call of `dxc`, or of `IDxcCompiler3::Compile`.
///
/// ```
/// let call = hilsa::dxc::Invocation::parse("-spirv -T cs_6_0 -Fo empty.spv".split(' '))?;
/// let outputs = call.compile(b"[numthreads(1, 1, 1)] void main() {}", &mut hilsa::NoIncludes)?;
/// assert_eq!(call.value("Fo"), Some("empty.spv"));
/// assert_eq!(hilsa::Format::of(&outputs.object), hilsa::Format::Spirv);
/// # Ok::<(), hilsa::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Invocation {
    named: Vec<(&'static str, String)>,
    pub(super) options: Options,
}

fn wrong_call(message: String) -> Error {
    Diagnostic::error(Code::BAD_OPTION, message).into()
}

impl Invocation {
    /// Reads the options. The last word that is none of them names the source, in messages and for its includes.
    pub fn parse(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        let mut words: Vec<String> = words.into_iter().map(Into::into).collect();
        words.reverse();
        let (mut named, mut input) = (Vec::new(), String::from("hlsl.hlsl"));
        while let Some(word) = words.pop() {
            match read_option(&word, &mut words).map_err(wrong_call)? {
                Some(option) => named.push(option),
                None if word.is_empty() => {}
                None => input = word,
            }
        }
        Self::new(named, input).map_err(wrong_call)
    }

    /// From options that [`read_option`] has read.
    #[doc(hidden)]
    pub fn new(named: Vec<(&'static str, String)>, input: String) -> Result<Self, String> {
        let mut call = Self { named, options: Options::default() };
        let mut meant = call.named.clone();
        if call.has("spirv") {
            if let Some(name) = FOR_DXIL.into_iter().find(|name| call.has(name)) {
                return Err(format!("-{name} is for DXIL, and cannot go with -spirv"));
            }
        } else if call.has("Qembed_debug") && !call.has("Zi") {
            return Err("-Qembed_debug needs -Zi".into());
        } else if call.has("Zs") {
            meant.push(("Zi", String::new()));
        }
        call.options = Options { name: input, ..meaning_of(&meant)? };
        call.options.dxil.arguments = call.debug_arguments();
        call.options.dxil.debug_name = call.value("Fd").filter(|it| !it.ends_with(['/', '\\'])).map(str::to_owned);
        Ok(call)
    }

    /// The options as words again, for a debugger to compile an edited source with.
    fn debug_arguments(&self) -> Vec<String> {
        let words = |(name, value): &(&str, String)| match (*name, value.as_str()) {
            _ if name.ends_with('=') || *name == "W" || value.is_empty() => vec![format!("-{name}{value}")],
            _ => vec![format!("-{name}"), value.clone()],
        };
        self.named.iter().filter(|_| self.options.dxil.debug_information).flat_map(words).collect()
    }

    /// What the source is called.
    pub fn input(&self) -> &str {
        &self.options.name
    }

    /// Each value that an option was given, such as the folders of `"I"`. An option without a value has an empty one.
    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.named.iter().filter(move |option| option.0 == name).map(|option| option.1.as_str())
    }

    /// The last of [`values`](Self::values).
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next_back()
    }

    /// Whether the option was given. Its name is without a dash.
    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// Compiles a shader, a library or a root signature. Nothing is written to the files that the options name, and
    /// those that they read, such as `-setprivate`'s, come from `includes`.
    pub fn compile(&self, source: &[u8], includes: &mut dyn Includes) -> Result<Outputs, Error> {
        let options = Options { skip_reflection: true, ..self.options.clone() };
        if let Some(version) = self.value("T").and_then(Version::of_profile) {
            return root_signature::compile_macro(source, &options, includes, version).map(Outputs::of);
        }
        let output = crate::compile(source, &options, includes)?;
        let warnings = self.shown(output.warnings)?;
        let outputs = if self.has("spirv") { Outputs::of(output.code) } else { self.edit(&output.code, includes)? };
        Ok(Outputs { warnings, ..outputs })
    }

    /// [Links](crate::link) libraries, as `-link` asks. `includes` is as for [`compile`](Self::compile).
    pub fn link(&self, libraries: &[(&str, &[u8])], includes: &mut dyn Includes) -> Result<Outputs, Error> {
        self.edit(&crate::link(libraries, &self.options)?.code, includes)
    }

    /// Only preprocesses, as `-P` asks. [`Outputs::object`] is the text.
    pub fn preprocess(&self, source: &[u8], includes: &mut dyn Includes) -> Result<Outputs, Error> {
        let mut options = self.options.clone();
        options.hlsl.profile.get_or_insert_with(|| "lib_6_8".into());
        let preprocessed = crate::preprocess(source, &options, includes)?;
        Ok(Outputs { warnings: self.shown(preprocessed.warnings)?, ..Outputs::of(preprocessed.text.into_bytes()) })
    }

    /// The warnings that are not turned off, or an error if they count as such.
    fn shown(&self, mut warnings: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Error> {
        warnings.retain_mut(|warning| {
            let names = |group| hilsa_hlsl::is_in_warning_group(warning.code.0, group);
            let (mut is_shown, mut all_are_errors, mut is_error) = (true, self.has("WX"), None);
            for word in self.values("W") {
                let (is_on, word) = word.strip_prefix("no-").map_or((true, word), |rest| (false, rest));
                match word.strip_prefix("error=") {
                    None if word == "error" => all_are_errors = is_on,
                    None if names(word) => is_shown = is_on,
                    Some(group) if names(group) => (is_shown, is_error) = (is_shown || is_on, Some(is_on)),
                    _ => {}
                }
            }
            if is_error.unwrap_or(all_are_errors) {
                warning.severity = Severity::Error;
            }
            is_shown && !self.has("no-warnings")
        });
        if warnings.iter().any(Diagnostic::is_error) {
            return Err(warnings.into());
        }
        Ok(warnings)
    }
}
