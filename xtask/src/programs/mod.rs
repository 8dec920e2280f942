//! Seeded HLSL programs whose results are well defined: every index is in range, every loop ends, no expression has
//! a side effect, and floats stay small.

mod control;
mod dxc;
mod expressions;
mod forms;
mod stages;
mod statements;

pub use stages::{UNIFORMS, VIEWS};

use fastrand::Rng;
use stages::{PROFILES, Stage};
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

pub struct Program {
    pub profile: &'static str,
    /// It needs `-enable-16bit-types`.
    pub has_16bit_types: bool,
    pub source: String,
}

struct Writer {
    random: Rng,
    stage: Stage,
    is_model_5: bool,
    /// Leaves out what rounds, so that every device gives the same numbers.
    is_exact: bool,
    /// The language is HLSL 2021.
    is_dxc: bool,
    has_16bit_types: bool,
    text: String,
    depth: usize,
    variables: Vec<Variable>,
    /// How many of the variables are not local.
    global_count: usize,
    functions: Vec<Function>,
    names: u32,
    /// `None` in the entry point.
    result: Option<Type>,
}

pub fn generate(seed: u64) -> Program {
    write(seed, PROFILES[seed as usize % PROFILES.len()], false)
}

/// A program in HLSL 2021, with templates, enums, bit fields, short circuits, and numbers of 16 and 64 bits.
pub fn generate_for_dxc(seed: u64) -> Program {
    write(seed, dxc::PROFILES[seed as usize % dxc::PROFILES.len()], false)
}

/// A compute shader that does not round, given small multiples of a quarter.
pub fn generate_exact(seed: u64) -> Program {
    write(seed, ("cs_5_0", Stage::Compute), true)
}

fn write(seed: u64, (profile, stage): (&'static str, Stage), is_exact: bool) -> Program {
    let has_16bit_types = profile.ends_with("_6_2");
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        stage,
        is_model_5: !profile.contains("_4_"),
        is_exact,
        is_dxc: profile.contains("_6_"),
        has_16bit_types,
        text: format!("// {profile}{}\n", if has_16bit_types { " -enable-16bit-types" } else { "" }),
        depth: 0,
        variables: Vec::new(),
        global_count: 0,
        functions: Vec::new(),
        names: 0,
        result: None,
    };
    writer.globals();
    if writer.is_dxc {
        writer.text += dxc::DECLARATIONS;
    }
    (0..writer.random.u8(..3)).for_each(|_| writer.function());
    writer.entry_point();
    Program { profile, has_16bit_types, source: writer.text }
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

    fn declare_record(&mut self, name: &str) {
        self.declare_fields(&format!("{name}."), [2, 1, 3], true);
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
        self.open_entry_point();
        self.body(9);
        // Whatever is still in scope has a say in the result.
        for variable in self.variables.clone().into_iter().filter(|it| it.is_writable && !it.name.starts_with("o.")) {
            let (field, lanes) = (["f", "i", "u", "u"][variable.ty.base as usize], self.mask(4, variable.ty.lanes));
            let value = self.place(&variable, 1);
            self.line(&format!("o.{field}.{lanes} += {value};"));
        }
        self.leave();
        self.close_entry_point();
    }

    /// Returns from the function in hand.
    fn leave(&mut self) {
        let line = match self.result {
            Some(ty) => format!("return {};", self.expression(ty, 2)),
            None => self.stage.exit().into(),
        };
        self.line(&line);
    }
}
