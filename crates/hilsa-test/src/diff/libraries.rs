//! Compares two libraries, member by member.

use super::{Report, Settings, Subject, Summary, Verdict, compare};
use hilsa::Format;
use hilsa::internal::{LibraryMember, library_members};
use std::collections::BTreeSet;

/// Pairs the shaders of DXIL libraries or SPIR-V modules by name, and exported functions by symbol. `None` unless both
/// inputs are such. SPIR-V with one entry point is no library.
pub fn compare_libraries(inputs: [&[u8]; 2], settings: &Settings) -> Option<Summary> {
    let [a, b] = inputs.map(|input| library_members(input).ok().flatten());
    let mut lists = [a?, b?];
    if inputs.iter().any(|input| Format::of(input) == Format::Spirv) {
        lists.iter_mut().for_each(|members| members.retain(|member| member.symbol.is_none()));
        if lists.iter().any(|members| members.len() == 1) {
            return None;
        }
    }
    let report = |member: &LibraryMember| {
        let is_present = lists.each_ref().map(|members| members.contains(member));
        if is_present != [true; 2] {
            let what = member.symbol.as_ref().map_or("the shader".into(), |it| it.replace('\x01', ""));
            return Report::unlike(&what, is_present.map(|it| if it { "present" } else { "absent" }));
        }
        match inputs.map(|input| Subject::load_member(input, member)) {
            [Ok(a), Ok(b)] => compare(&a, &b, settings),
            [Err(error), _] | [_, Err(error)] => Report::without_trials(Verdict::Inconclusive(error.to_string())),
        }
    };
    let members: BTreeSet<_> = lists.iter().flatten().collect();
    Some(Summary(members.into_iter().map(|member| (member.name.clone(), report(member))).collect()))
}
