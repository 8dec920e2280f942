//! Seeded HLSL programs whose results are well defined: every index is in range, every loop ends, no expression has
//! a side effect, and floats stay small.

mod expressions;
mod statements;

use fastrand::Rng;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
enum Base {
    Float,
    Int,
    Uint,
    Bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Type {
    base: Base,
    lanes: usize,
}

impl Base {
    fn vector(self, lanes: usize) -> Type {
        Type { base: self, lanes }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["float", "int", "uint", "bool"][self.base as usize])?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

/// Something that can be read by name. An `@` in the name stands for an index from 0 to 3.
#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_writable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    result: Type,
    /// Each parameter's type, and whether it is `inout`.
    parameters: Vec<(Type, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Vertex,
    Geometry,
    Pixel,
    Compute,
}

const PROFILES: [(&str, Stage); 6] = [
    ("ps_5_0", Stage::Pixel),
    ("ps_4_0", Stage::Pixel),
    ("vs_5_0", Stage::Vertex),
    ("gs_5_0", Stage::Geometry),
    ("cs_5_0", Stage::Compute),
    ("cs_5_1", Stage::Compute),
];

const DECLARATIONS: &str = "\
cbuffer Uniforms : register(b0) { float4 cf; int4 ci; uint4 cu; float3 cfs[4]; uint2 cus[4]; float4x4 cm; };
static const int2 table[4] = { 3, -1, 0, 7, -5, 2, 1, 1 };
struct Values { float4 f : A; nointerpolation int4 i : B; nointerpolation uint4 u : C; };
struct Targets { float4 f : SV_Target0; int4 i : SV_Target1; uint4 u : SV_Target2; };
struct Record { float2 f; int i; uint3 u; };
static Record kept = (Record)1;
";

const MEMORY: &str = "\
RWStructuredBuffer<Values> results : register(u0);
RWStructuredBuffer<Record> records : register(u1);
groupshared Record scratch[4];
";

pub struct Program {
    pub profile: &'static str,
    pub source: String,
}

struct Writer {
    random: Rng,
    stage: Stage,
    has_bit_instructions: bool,
    text: String,
    depth: usize,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    names: u32,
    /// `None` in the entry point.
    result: Option<Type>,
}

pub fn generate(seed: u64) -> Program {
    let (profile, stage) = PROFILES[seed as usize % PROFILES.len()];
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        stage,
        has_bit_instructions: profile.contains("_5_"),
        text: format!("// {profile}\n{DECLARATIONS}"),
        depth: 0,
        variables: Vec::new(),
        functions: Vec::new(),
        names: 0,
        result: None,
    };
    writer.globals();
    (0..writer.random.u8(..3)).for_each(|_| writer.function());
    writer.entry_point();
    Program { profile, source: writer.text }
}

impl Writer {
    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.text += &format!("{:1$}{line}\n", "", 4 * self.depth);
        self.depth += usize::from(line.ends_with('{'));
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn any_type(&mut self) -> Type {
        use Base::*;
        self.pick(&[Float, Float, Float, Int, Int, Uint, Uint, Bool]).vector(self.pick(&[1, 1, 2, 3, 4]))
    }

    fn new_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn declare(&mut self, name: &str, ty: Type, is_writable: bool) {
        self.variables.push(Variable { name: name.into(), ty, is_writable });
    }

    /// The fields `f`, `i` and `u` of a struct.
    fn declare_fields(&mut self, prefix: &str, lanes: [usize; 3], is_writable: bool) {
        for ((field, base), lanes) in [("f", Base::Float), ("i", Base::Int), ("u", Base::Uint)].into_iter().zip(lanes) {
            self.declare(&format!("{prefix}{field}"), base.vector(lanes), is_writable);
        }
    }

    fn globals(&mut self) {
        self.declare_fields("c", [4; 3], false);
        self.declare("cfs[@]", Base::Float.vector(3), false);
        self.declare("cus[@]", Base::Uint.vector(2), false);
        self.declare("cm[@]", Base::Float.vector(4), false);
        self.declare("table[@]", Base::Int.vector(2), false);
        self.declare_fields("kept.", [2, 1, 3], true);
        if self.stage == Stage::Compute {
            self.text += MEMORY;
            self.declare_fields("records[@].", [2, 1, 3], true);
            self.declare_fields("scratch[@].", [2, 1, 3], true);
        }
    }

    fn function(&mut self) {
        let (name, result, outer) = (self.new_name("helper"), self.any_type(), self.variables.len());
        let parameters: Vec<_> =
            (0..self.random.u8(1..4)).map(|_| (self.any_type(), self.random.u8(..3) == 0)).collect();
        let declare = |&(ty, is_inout): &(Type, bool)| {
            let name = self.new_name("p");
            self.declare(&name, ty, true);
            format!("{}{ty} {name}", if is_inout { "inout " } else { "" })
        };
        let list = parameters.iter().map(declare).collect::<Vec<_>>().join(", ");
        self.line(&format!("{result} {name}({list}) {{"));
        self.result = Some(result);
        self.body(4);
        self.leave();
        self.line("}");
        self.variables.truncate(outer);
        self.functions.push(Function { name, result, parameters });
    }

    fn entry_point(&mut self) {
        self.result = None;
        let head: &[&str] = match self.stage {
            Stage::Vertex => &["Values main(Values v) {", "Values o = v;"],
            Stage::Pixel => &["Targets main(Values v) {", "Targets o = (Targets)v;"],
            Stage::Geometry => &[
                "[maxvertexcount(16)] void main(point Values vs[1], inout PointStream<Values> stream) {",
                "Values v = vs[0], o = v;",
                "uint emitted = 0;",
            ],
            Stage::Compute => &[
                "[numthreads(1, 1, 1)] void main() {",
                "Values v = results[1], o = v;",
                "scratch[0] = records[4]; scratch[1] = records[5]; scratch[2] = records[6]; scratch[3] = kept;",
            ],
        };
        head.iter().for_each(|line| self.line(line));
        self.declare_fields("v.", [4; 3], false);
        self.declare_fields("o.", [4; 3], true);
        self.body(9);
        // Whatever is still in scope has a say in the result.
        for variable in self.variables.clone().into_iter().filter(|it| it.is_writable && !it.name.starts_with("o.")) {
            let (field, lanes) = (["f", "i", "u", "u"][variable.ty.base as usize], self.mask(4, variable.ty.lanes));
            let value = self.place(&variable, 1);
            self.line(&format!("o.{field}.{lanes} += {value};"));
        }
        self.leave();
        self.line("}");
    }

    /// Returns from the function in hand.
    fn leave(&mut self) {
        let line = match (self.result, self.stage) {
            (Some(ty), _) => format!("return {};", self.expression(ty, 2)),
            (_, Stage::Geometry) => "stream.Append(o); return;".into(),
            (_, Stage::Compute) => "results[0] = o; return;".into(),
            _ => "return o;".into(),
        };
        self.line(&line);
    }
}
