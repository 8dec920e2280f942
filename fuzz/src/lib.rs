//! Takes any bytes through the parser that they belong to, and on to every output. Only a panic or a hang is a fault.
#![forbid(unsafe_code)]

use hilsa::container::Container;
use hilsa::root_signature::{self, Version};
use hilsa::{Format, ListingOptions, NoIncludes, Options, Target};

/// Text starts with a line that says what it is: `listing`, `rootsig`, `script`, `offload`, dxc's options, or a profile
/// and an entry point.
pub fn exercise(input: &[u8]) {
    match Format::of(input) {
        Format::Hlsl => {
            let text = String::from_utf8_lossy(input);
            let (header, body) = text.split_once('\n').unwrap_or_default();
            exercise_text(header, body);
        }
        Format::Container => match Container::parse(input) {
            Ok(container) => exercise_binary(&container.to_bytes()),
            Err(_) => exercise_binary(input),
        },
        _ => exercise_binary(input),
    }
}

fn exercise_text(header: &str, body: &str) {
    let made = match header {
        "listing" => hilsa::assemble(body, "listing", None),
        "rootsig" => root_signature::compile(body, "rootsig", Version::V1_1),
        "script" => return drop(hilsa_test::Script::parse(body)),
        "offload" => return drop(hilsa_test::OffloadTest::parse(body)),
        _ if header.starts_with('-') => {
            let words = header.split(' ').chain(body.len().is_multiple_of(2).then_some("-spirv"));
            let call = hilsa::dxc::Invocation::parse(words);
            return drop(call.and_then(|call| call.compile(body.as_bytes(), &mut NoIncludes)));
        }
        _ => {
            let (profile, entry) = header.split_once(' ').unwrap_or((header, "main"));
            let mut options = Options::default();
            (options.hlsl.profile, options.hlsl.entry) = (Some(profile.into()), Some(entry.into()));
            options.hlsl.backwards_compatible = body.len().is_multiple_of(2);
            options.target = [Target::of_profile(profile), Target::Spirv, Target::Glsl][body.len() % 4 % 3];
            return drop(hilsa::compile(body.as_bytes(), &options, &mut NoIncludes));
        }
    };
    made.iter().for_each(|code| exercise_binary(code));
}

fn exercise_binary(input: &[u8]) {
    let _ = hilsa::disassemble(input, &ListingOptions::default());
    let _ = hilsa::effect::Effect::read(input);
    let _ = root_signature::convert(input, Version::V1_0);
    let mut options = Options::default();
    for target in [Target::Spirv, Target::Glsl, Target::Dxbc] {
        options.target = target;
        let _ = hilsa::compile(input, &options, &mut NoIncludes);
    }
}
