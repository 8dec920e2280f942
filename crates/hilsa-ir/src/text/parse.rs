//! Reading the text form.

use crate::constant::float_bits;
use crate::diagnostic::{Code, Diagnostic};
use crate::{Array, ComponentType, Constant, Element, Flags, Function, Inst, InstId, Module, Op, Operand, Scalar};
use crate::{MemoryType, MemoryTypeId, StoredVector, StructMember};
use crate::{Resource, ResourceClass, ResourceFlags, ResourceKind, Stage, Type, validate};
use rustc_hash::FxHashMap;

/// Reads a pixel shader exactly as it is written, without folding, and validates it.
pub fn parse(text: &str) -> Result<Module, Diagnostic> {
    let mut parser = Parser { module: Module::new(Stage::Pixel), names: FxHashMap::default(), open: Vec::new() };
    for (number, line) in text.lines().enumerate() {
        let words = words(line.split(';').next().unwrap_or(""));
        parser.line(&words).ok_or_else(|| {
            Diagnostic::error(Code::INTERNAL, format!("line {} of the IR is not understood: {line}", number + 1))
        })?;
    }
    validate(&parser.module)?;
    Ok(parser.module)
}

/// Splits at spaces that are not inside brackets.
fn words(line: &str) -> Vec<&str> {
    let mut is_inside = false;
    let is_gap = move |c: char| {
        is_inside = c == '(' || is_inside && c != ')';
        c.is_whitespace() && !is_inside
    };
    line.split(is_gap).filter(|word| !word.is_empty()).collect()
}

fn parse_type(word: &str) -> Option<Type> {
    let (name, lanes) = word.split_once('x').unwrap_or((word, "1"));
    let lanes = lanes.parse().ok().filter(|lanes| (1..=4).contains(lanes))?;
    Scalar::ALL.into_iter().find(|scalar| scalar.name() == name).map(|scalar| scalar.vector(lanes))
}

fn parse_constant(word: &str) -> Option<Constant> {
    let (name, lanes) = word.strip_suffix(')')?.split_once('(')?;
    let scalar = parse_type(name)?.scalar();
    let lane = |text: &str| match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None if scalar.is_float() => text.parse().ok().map(|value| float_bits(scalar, value)),
        None => text.parse::<i128>().ok().map(|value| value as u64),
    };
    let lanes: Vec<_> = lanes.split_whitespace().map(lane).collect::<Option<_>>()?;
    (1..=4).contains(&lanes.len()).then(|| Constant::from_fn(scalar.vector(lanes.len()), |index| lanes[index]))
}

fn parse_element(semantic: &str, index: &str, ty: &str) -> Option<Element> {
    use ComponentType::*;
    let ty = parse_type(ty)?;
    let component = [Float, Uint, Float16, Uint16, Float64, Uint64].into_iter().find(|c| c.scalar() == ty.scalar())?;
    Some(Element::new(semantic, index.parse().ok()?, component, ty.lanes() as u8))
}

/// Passes care only about who may write a resource, so every kind is read as a raw buffer.
fn parse_resource(class: &str) -> Option<Resource> {
    let raw = |class| Resource::new("", class, ResourceKind::Raw);
    Some(match class {
        "read_only" => raw(ResourceClass::Srv),
        "table" => Resource { count: Resource::UNBOUNDED, ..raw(ResourceClass::Srv) },
        "writable" => raw(ResourceClass::Uav),
        "coherent" => Resource { flags: ResourceFlags::GLOBALLY_COHERENT, ..raw(ResourceClass::Uav) },
        "shared" => Resource { shared_size: 1024, ..raw(ResourceClass::GroupShared) },
        _ => return None,
    })
}

/// It may refer to the `known` types before it.
fn parse_memory_type(words: &[&str], known: usize) -> Option<MemoryType> {
    let id = |word: &str| word.parse().ok().filter(|&id| (id as usize) < known).map(MemoryTypeId);
    let vector =
        |word| parse_element("", "0", word).map(|it| StoredVector { component: it.component_type, lanes: it.lanes });
    let member = |word: &&str| {
        let (ty, offset) = word.split_once('@')?;
        Some(StructMember { name: String::new(), offset: offset.parse().ok()?, ty: id(ty)? })
    };
    Some(match *words {
        ["matrix", ty, count, stride] => MemoryType::Matrix {
            vector: vector(ty)?,
            count: count.parse().ok()?,
            stride: stride.parse().ok()?,
            is_by_columns: true,
        },
        ["array", element, length, stride] => {
            MemoryType::Array { element: id(element)?, length: length.parse().ok(), stride: stride.parse().ok()? }
        }
        ["struct", ref members @ ..] => {
            MemoryType::Struct { name: String::new(), members: members.iter().map(member).collect::<Option<_>>()? }
        }
        [ty] => MemoryType::Vector(vector(ty)?),
        _ => return None,
    })
}

struct Parser<'a> {
    module: Module,
    names: FxHashMap<&'a str, InstId>,
    open: Vec<InstId>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, words: &[&'a str]) -> Option<()> {
        let interface = &mut self.module.interface;
        match *words {
            [] => {}
            ["input", semantic, index, ty] => interface.inputs.push(parse_element(semantic, index, ty)?),
            ["output", semantic, index, ty] => interface.outputs.push(parse_element(semantic, index, ty)?),
            ["patch", semantic, index, ty] => interface.patch_constants.push(parse_element(semantic, index, ty)?),
            ["resource", class] => _ = interface.add_resource(parse_resource(class)?),
            ["type", ref words @ ..] => {
                _ = self.module.types.add(parse_memory_type(words, self.module.types.all().len())?)
            }
            ["local", ty] => self.module.locals.push(parse_type(ty)?),
            ["array", ty, length, ref values @ ..] => {
                let values: Vec<_> = values.iter().map(|word| parse_constant(word)).collect::<Option<_>>()?;
                let contents = Some(values).filter(|values| !values.is_empty());
                self.module.add_array(Array { element: parse_type(ty)?, length: length.parse().ok()?, contents });
            }
            ["function"] => {
                self.module.add_function(Function::default());
                self.names.clear();
                self.open.clear();
            }
            [name, "=", op, ref rest @ ..] => {
                let id = self.instruction(op, rest)?;
                self.names.insert(name.strip_prefix('%')?, id);
            }
            [op, ref rest @ ..] => _ = self.instruction(op, rest)?,
        }
        Some(())
    }

    fn instruction(&mut self, name: &str, words: &[&str]) -> Option<InstId> {
        let op = *Op::ALL.iter().find(|op| op.name() == name && **op != Op::Const)?;
        let mut inst = Inst::new(op, Type::VOID);
        let mut args = Vec::new();
        for word in words {
            match word.split_at_checked(1)? {
                ("#", number) => inst.imm = number.parse().ok()?,
                ("/", number) => inst.mask = number.parse().ok()?,
                ("@", region) => inst.imm = self.names.get(region)?.0,
                ("!", flag) => inst.flags |= Flags::from_name(&flag.to_uppercase())?,
                _ => match parse_type(word) {
                    Some(ty) => inst.ty = ty,
                    None => args.push(self.operand(word)?),
                },
            }
        }
        let function = self.module.functions.last_mut()?;
        match op {
            Op::Else | Op::Case | Op::End => inst.imm = self.open.last()?.0,
            Op::Param | Op::Result => inst.imm = function.insts.iter().rev().take_while(|i| i.op == op).count() as u32,
            _ => {}
        }
        let id = function.push(inst, &args);
        if op.opens_region() {
            self.open.push(id);
        } else if op == Op::End {
            function.insts[self.open.pop()?.index()].imm = id.0;
        }
        Some(id)
    }

    fn operand(&mut self, word: &str) -> Option<Operand> {
        let function = self.module.functions.last_mut()?;
        if word == "_" {
            return Some(Operand::NONE);
        }
        let Some(value) = word.strip_prefix('%') else {
            let value = parse_constant(word)?;
            let inst = Inst::new(Op::Const, value.ty).with_imm(function.constants.len() as u32);
            function.constants.push(value);
            return Some(Operand::whole(function.push(inst, &[]), value.ty.lanes()));
        };
        let (name, swizzle) = value.split_once('.').unwrap_or((value, ""));
        let id = *self.names.get(name)?;
        let swizzle = if swizzle.is_empty() { &"xyzw"[..function[id].ty.lanes()] } else { swizzle };
        let lanes: Vec<_> = swizzle.chars().map(|letter| "xyzw".find(letter)).collect::<Option<_>>()?;
        (1..=4).contains(&lanes.len()).then(|| Operand::from_lanes(id, lanes))
    }
}
