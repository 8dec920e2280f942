//! Where HLSL must be accepted, refused, warned of and reflected as FXC does it. Values are tested by the scripts in
//! the repository's `tests` folder.

mod accepted;
mod code;
mod declarations;
mod reflection;
mod unset;
mod warnings;

use hilsa::{Diagnostic, Error, ListingOptions, NoIncludes, Options, Origin, Output, Target};

fn options(profile: &str) -> Options {
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (Target::of_profile(profile), Some(profile.into()));
    options
}

fn compile(profile: &str, source: &str) -> Result<Output, Error> {
    hilsa::compile(source.as_bytes(), &options(profile), &mut NoIncludes)
}

/// A pixel shader with inputs `a` and `b`, and a few uniforms. `body` starts on line 1.
fn pixel(body: &str) -> String {
    format!(
        "int n; uint m; float u; Texture2D t; SamplerState s; \
         float4 main(float4 a : TEXCOORD0, float4 b : TEXCOORD1) : SV_Target {{ {body} }}"
    )
}

fn diagnostics(outcome: Result<Output, Error>) -> Vec<Diagnostic> {
    outcome.map_or_else(|error| error.diagnostics, |output| output.warnings)
}

/// Each message as `W3571` or `E4000`, with `@line` if that is not 1.
fn summary(outcome: Result<Output, Error>) -> String {
    let summarize = |message: Diagnostic| {
        let line = match &message.origin {
            Origin::Source(at) if at.line > 1 => format!("@{}", at.line),
            _ => String::new(),
        };
        format!("{}{}{line}", if message.is_error() { 'E' } else { 'W' }, message.code.0)
    };
    diagnostics(outcome).into_iter().map(summarize).collect::<Vec<_>>().join(" ")
}

/// Checks the [`summary`] of each source.
#[track_caller]
fn expect(profile: &str, wrap: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let found: Vec<_> = cases.iter().map(|&(source, _)| (source, summary(compile(profile, &wrap(source))))).collect();
    let wrong: Vec<_> = found.iter().zip(cases).filter(|(found, wanted)| found.1 != wanted.1).collect();
    assert!(wrong.is_empty(), "found, then wanted: {wrong:#?}");
}

fn listing(profile: &str, source: &str) -> String {
    hilsa::disassemble(&compile(profile, source).unwrap().code, &ListingOptions::default()).unwrap()
}

/// The instructions of a listing whose names start with `name`.
fn count(listing: &str, name: &str) -> usize {
    listing.lines().filter(|line| line.trim_start().starts_with(name)).count()
}
