//! Random shaders for `ps_1_1` to `ps_1_4`. FXC no longer compiles those, but it still validates their assembly.

use super::{Context, Results, Verdict};
use crate::{Result, corpus, process};
use fastrand::Rng;
use std::path::Path;

/// `ps_2_0` is the reference, and must clamp what the older profiles do.
const HEAD: &str = "
float4 k0 : register(c0), k1 : register(c1);
sampler s0 : register(s0), s1 : register(s1), s3 : register(s3);
#ifndef REFERENCE
#define clamp(x, low, high) (x)
#endif
float4 main(float4 v0 : COLOR0, float4 v1 : COLOR1, float2 t0 : TEXCOORD0, float2 t1 : TEXCOORD1, float3 t2 : TEXCOORD2,
    float3 t3 : TEXCOORD3) : COLOR
{
    float4 a = tex2D(s0, t0), b = tex2D(s1, t1), c = clamp(k0, -1, 1), d = clamp(k1, -1, 1);
    v0 = clamp(v0, 0, 1), v1 = clamp(v1, 0, 1);
";

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn expression(random: &mut Rng, lanes: usize, depth: u32) -> String {
    if depth == 0 || random.u32(..6) == 0 {
        let swizzle = match lanes {
            1 => pick(random, &["a", "a", "a", "b", "r"]),
            3 => pick(random, &["rgb", "rgb", "rgb", "rgb", "aaa", "gbr"]),
            _ => pick(random, &["rgba", "rgba", "rgba", "aaaa"]),
        };
        let literal =
            pick(random, &["float4(0.25, 0.5, 1, 0)", "(0.75).xxxx", "float4(1, 0.3, 0, -0.6)", "(2.0).xxxx"]);
        return format!("{}.{swizzle}", pick(random, &["a", "a", "b", "c", "d", "e", "e", "v0", "v1", literal]));
    }
    #[rustfmt::skip]
    let form = pick(random, &[
        "(# * #)", "(# * #)", "(# + #)", "(# - #)", "(1 - #)", "(-#)", "(# * 2 - 1)", "(# - 0.5)", "(# * 0.5)", "(# * 3)",
        "saturate(#)", "lerp(#, #, #)", "(# * # + #)", "(# * dot(3, 3))", "(1 > 0.5 ? # : #)", "(# >= 0 ? # : #)",
        "max(#, #)", "abs(#)", if lanes == 4 { "float4(3, 1)" } else { "(# * dot(4, 4))" },
    ]);
    // `#` stands for a value of as many lanes. In the forms that have others, a digit gives their number.
    let has_widths = ["dot", "float4(", "> 0.5"].iter().any(|mark| form.contains(mark));
    let (mut text, mut previous) = (String::new(), ' ');
    for letter in form.chars() {
        match letter.to_digit(10).filter(|width| has_widths && *width > 0 && matches!(previous, '(' | ' ')) {
            Some(width) => text += &expression(random, width as usize, depth - 1),
            None if letter == '#' => text += &expression(random, lanes, depth - 1),
            None => text.push(letter),
        }
        previous = letter;
    }
    text
}

fn generate(seed: u64) -> (String, String) {
    let (random, minor) = (&mut Rng::with_seed(seed), seed % 4 + 1);
    let third = if minor == 4 {
        let reads = ["tex2D(s3, t2.xy + a.xy * c.x)", "tex2D(s3, b.ar)", "float4(t2, 1)", "(clip(a.a - c.x), a)"];
        pick(random, &reads)
    } else {
        let matrix = "tex2D(s3, float2(dot(t2, a.rgb * 2 - 1), dot(t3, a.rgb * 2 - 1)))";
        pick(random, &["tex2D(s3, a.ar)", "tex2D(s3, b.gb)", matrix, "float4(clamp(t2, 0, 1), 1)", "(clip(t2), a)"])
    };
    let depth = random.u32(1..4);
    (
        format!("ps_1_{minor}"),
        format!("{HEAD}    float4 e = {third};\n    return clamp({}, 0, 1);\n}}\n", expression(random, 4, depth)),
    )
}

/// Leaves an effect with the shader's assembly in `folder`, if it compiles.
fn judge(context: &Context, seed: u64, folder: &Path) -> Result<Verdict> {
    let ((profile, text), source) = (generate(seed), folder.join(format!("{seed}.hlsl")));
    let [old, new] = ["old", "new"].map(|extension| source.with_extension(extension));
    std::fs::write(&source, &text)?;
    let compile = |options: &[&str], output: &Path| {
        process::run(context.hilsa("compile").arg(&source).args(options).args(["--target", "d3dbc", "-o"]).arg(output))
    };
    compile(&["--profile", "ps_2_0", "-DREFERENCE"], &new)?.into_result()?;
    match compile(&["--profile", &profile], &old)?.into_result() {
        Err(message) if message.contains("the shader needs") || message.contains("cannot") => {
            return Ok(Verdict::Skipped);
        }
        Err(message) => return Ok(Verdict::Failed(message)),
        Ok(_) => {}
    }
    let listing = process::run(context.hilsa("disasm").arg(&old))?.into_result()?;
    std::fs::write(
        source.with_extension("fx"),
        format!("technique T {{ pass {{ PixelShader = asm {{\n{listing}}}; }} }}"),
    )?;
    Ok(match context.diff(&new, &old, &["--trials", "8"])? {
        Verdict::Failed(message) => {
            Verdict::Failed(format!("{message}, for {profile}: {}", text[HEAD.len()..].replace('\n', "")))
        }
        verdict => verdict,
    })
}

pub fn run(context: &Context) -> Result<Results> {
    let folder = tempfile::tempdir()?;
    let (folder, seeds) = (folder.path(), (0..4 * context.programs).filter(|seed| context.includes(&seed.to_string())));
    let mut verdicts =
        process::on_all_cores(&seeds.collect::<Vec<_>>(), |&seed| Ok((seed, judge(context, seed, folder)?)))?;
    let passed = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Passed));
    let rows: String = passed.map(|(seed, _)| format!("{seed}\t{seed}.fx\tfx_2_0\tmain\t\n")).collect();
    std::fs::write(folder.join("jobs.tsv"), format!("id\tsource\tprofile\tentry\toptions\n{rows}"))?;
    let mut fxc = corpus::reference(&context.shared);
    process::run(fxc.arg("corpus").arg(folder.join("jobs.tsv")).arg("-o").arg(folder))?;
    let accepted = std::fs::read_to_string(folder.join("times.tsv"))?;
    for (seed, verdict) in verdicts.iter_mut().filter(|(_, verdict)| matches!(verdict, Verdict::Passed)) {
        if !accepted.lines().any(|line| line.starts_with(&format!("{seed}\t"))) {
            let log = std::fs::read_to_string(folder.join(format!("{seed}.bin.log")))?;
            *verdict = Verdict::Failed(log.lines().filter(|line| !line.contains("deprecated")).collect());
        }
    }
    Ok(verdicts.into_iter().map(|(seed, verdict)| (seed.to_string(), verdict)).collect())
}
