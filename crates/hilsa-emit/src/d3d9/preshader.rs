//! Moving a shader's work on uniforms into a preshader, which an effect's runtime evaluates when they change.
//!
//! The module is split before the back end sees it. Each result of the preshader is a new uniform of the shader, and so
//! gets its register as any other does. Those uniforms are then taken out of the constant table again.

use hilsa_formats::CompileFlags;
use hilsa_formats::d3d9::ctab::{self, ConstantTable, RegisterSet};
use hilsa_formats::d3d9::{Instruction, Program, find_comment};
use hilsa_formats::effect::{Lane, PRESHADER, Table};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{
    BaseType, Builder, ComponentType, Effect, Element, Function, Inst, InstId, Interface, Module, Op, Operand,
    Resource, ResourceClass, ResourceId, ResourceKind, Scalar, Stage, Variable, VariableClass, VariableType, lanes_of,
};

use super::expression::preshader_expression;
use super::{Profile, arrays, effort, emit, flow};
use crate::Result;

/// No name in HLSL starts like this.
const RESULT_PREFIX: &str = "$preshader";

/// As [`emit`], for a shader of an effect. One that fits its profile only without a preshader gets none.
pub fn emit_with_preshader(module: &mut Module, profile: &Profile, flags: CompileFlags) -> Result<Vec<u8>> {
    if flags.contains(CompileFlags::NO_PRESHADER) {
        return emit(module, profile, flags);
    }
    match with_preshader(module.clone(), profile, flags) {
        Ok(Some(code)) => Ok(code),
        Ok(None) => emit(module, profile, flags),
        Err(error) => emit(module, profile, flags).map_err(|_| error),
    }
}

/// `None` if there is no work to move.
fn with_preshader(mut shader: Module, profile: &Profile, flags: CompileFlags) -> Result<Option<Vec<u8>>> {
    // Unrolling and flattening uncover work on uniforms.
    flow::legalize(&mut shader, profile, effort(flags))?;
    arrays::remove_indexing(&mut shader, profile)?;
    passes::remove_dead_code(&mut shader)?;
    let Some((mut preshader, results)) = split(&mut shader)? else { return Ok(None) };
    let code = emit(&mut shader, profile, flags)?;
    let malformed = |error: hilsa_formats::Error| Diagnostic::unsupported(error.to_string());
    let Some(chunk) = find_comment(&code, ctab::NAME) else { return Ok(None) };
    let mut table = ConstantTable::read(chunk).map_err(malformed)?;
    let mut destinations = vec![Vec::new(); preshader.interface.outputs.len()];
    for constant in table.constants.extract_if(.., |constant| constant.name.starts_with(RESULT_PREFIX)) {
        let register = u32::from(constant.register);
        for (output, result) in results.iter().enumerate().filter(|it| result_name(it.1.row) == constant.name) {
            destinations[output].extend(match constant.set {
                RegisterSet::Boolean => (result.lane < constant.count.into())
                    .then(|| Lane::new(Table::BooleanOutput, 4 * (register + result.lane))),
                RegisterSet::Integer => Some(Lane::new(Table::IntegerOutput, 4 * register + result.lane)),
                _ => Some(Lane::new(Table::Output, 4 * register + result.lane)),
            });
        }
    }
    table.flags &= !CompileFlags::NO_PRESHADER.bits();
    let expression = preshader_expression(&mut preshader, &destinations)?;
    let mut program = Program::read(&code, 0).map_err(malformed)?;
    let comments = [(ctab::NAME, table.write()), (PRESHADER, expression)];
    program.instructions.splice(..1, comments.map(|(name, data)| Instruction::comment(name, &data)));
    Ok(Some(program.write()))
}

/// Who can compute a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Literal,
    /// A uniform as it is, or with a change that costs the shader nothing.
    Uniform,
    Preshader,
    Shader,
}

fn origins(function: &Function, interface: &Interface) -> Vec<Origin> {
    let least_power = (-super::arithmetic::MAX_POWER).to_bits().into();
    let mut origins: Vec<Origin> = Vec::with_capacity(function.insts().len());
    for inst in function.insts() {
        let args = function.args(inst);
        let of_args = args.iter().filter(|arg| arg.is_some()).map(|arg| origins[arg.inst().index()]).max();
        let of_args = of_args.unwrap_or(Origin::Literal);
        let is_truth_test = || {
            let is_loaded = |value| function.def(function.uncast(value).unwrap_or(value)).op == Op::ConstantLoad;
            is_loaded(args[0]) && function.constant_splat(args[1]) == Some(0)
        };
        origins.push(match inst.op {
            Op::Const => Origin::Literal,
            Op::Handle if is_set_by_name(interface, ResourceId(inst.imm)) => Origin::Uniform,
            Op::ConstantLoad if function.constant(args[1]).is_some() => of_args,
            // `lit` limits its power at no cost, but only where the shader is seen to want that.
            Op::FMax if interface.stage == Stage::Vertex && function.constant_splat(args[1]) == Some(least_power) => {
                Origin::Shader
            }
            Op::Bitcast | Op::FNeg | Op::INeg | Op::SToF | Op::UToF => of_args,
            // A boolean uniform may need a boolean register.
            Op::INe | Op::FNe if is_truth_test() => of_args,
            Op::Not if of_args == Origin::Uniform => of_args,
            // Gathering uniforms would only give them second registers.
            Op::Compose => of_args,
            Op::ConstantLoad | Op::Dot | Op::Any | Op::All => of_args.max(Origin::Preshader),
            op if op.is_lanewise() && op.effect() == Effect::Pure => of_args.max(Origin::Preshader),
            _ => Origin::Shader,
        });
    }
    origins
}

/// An application may write a register that the source names without telling the effect, so FXC leaves it to the shader.
fn is_set_by_name(interface: &Interface, resource: ResourceId) -> bool {
    let [variable] = &interface.resource(resource).variables[..] else { return false };
    let mut declared = interface.legacy_uniforms.iter().filter(|uniform| uniform.name == variable.name);
    declared.all(|uniform| uniform.registers[RegisterSet::Float as usize].is_none())
}

/// Where the shader reads one number that the preshader computes.
#[derive(Clone, Copy)]
struct ResultPlace {
    /// Which of the new uniforms.
    row: usize,
    lane: u32,
}

/// Gives vectors a register each, and packs scalars of one type together.
#[derive(Default)]
struct Packer {
    /// Each new uniform's type, and its lanes that are taken.
    rows: Vec<(BaseType, u8)>,
}

impl Packer {
    /// The row, and the lane there of each lane of the value.
    fn place(&mut self, base: BaseType, lanes: u8) -> (usize, [u8; 4]) {
        let has_room = |row: &(BaseType, u8)| row.0 == base && row.1 != 15;
        if let Some(row) = self.rows.iter().position(has_room).filter(|_| lanes.count_ones() == 1) {
            let free = self.rows[row].1.trailing_ones() as u8;
            self.rows[row].1 |= 1 << free;
            return (row, [free; 4]);
        }
        self.rows.push((base, lanes));
        let in_place = |lane: usize| if lanes >> lane & 1 == 0 { lanes.trailing_zeros() as u8 } else { lane as u8 };
        (self.rows.len() - 1, std::array::from_fn(in_place))
    }
}

fn result_name(row: usize) -> String {
    format!("{RESULT_PREFIX}{row}")
}

fn result_uniform(row: usize, base: BaseType) -> Resource {
    let ty = VariableType::new("", VariableClass::Vector, base, 1, 4);
    let name = result_name(row);
    let resource = Resource::new(&name, ResourceClass::ConstantBuffer, ResourceKind::ConstantBuffer { size: 16 });
    let variable = Variable::new(name, 0, 16, ty);
    resource.with_variables(vec![variable])
}

/// Leaves the shader reading new uniforms, and gives the module that computes them, with a scalar output for each place.
fn split(shader: &mut Module) -> Result<Option<(Module, Vec<ResultPlace>)>> {
    let function = &shader.functions[0];
    let origins = origins(function, &shader.interface);
    // The lanes of each of the preshader's values that the shader reads, and whether it branches on them.
    let mut reads = vec![(0u8, false); origins.len()];
    for (_, user) in function.iter().filter(|(id, _)| origins[id.index()] == Origin::Shader) {
        for arg in function.args(user).iter().filter(|arg| origins[arg.inst().index()] == Origin::Preshader) {
            let read = &mut reads[arg.inst().index()];
            *read = (read.0 | arg.source_mask(), read.1 || user.op == Op::If);
        }
    }
    if reads.iter().all(|read| read.0 == 0) {
        return Ok(None);
    }

    let mut preshader = Module::new(Stage::Vertex);
    preshader.interface.shader_model = (3, 0);
    preshader.interface.resources.clone_from(&shader.interface.resources);
    let (mut early, mut late) = (Rewriter::new(function), Rewriter::new(function));
    let (mut packer, mut results) = (Packer::default(), Vec::new());
    let first_new = shader.interface.resources.len();
    for (id, inst) in function.iter() {
        if origins[id.index()] != Origin::Shader {
            early.copy(id);
        }
        let (lanes, is_condition) = reads[id.index()];
        if lanes == 0 {
            late.copy(id);
            continue;
        }
        let base = match inst.ty.scalar() {
            // Not every runtime lets a preshader fill boolean registers, so a branch tests a float.
            Scalar::Bool if !is_condition => BaseType::Bool,
            scalar if scalar.is_int() => BaseType::Int,
            _ => BaseType::Float,
        };
        let (row, places) = packer.place(base, lanes);
        if first_new + row == shader.interface.resources.len() {
            shader.interface.add_resource(result_uniform(row, base));
        }
        let value = as_floats(&mut early, id);
        for lane in lanes_of(lanes) {
            let number = results.len() as u32;
            preshader.interface.outputs.push(Element::new("NUMBER", number, ComponentType::Float, 1));
            early.builder.store(Op::StoreOutput, number, 1, &[value.lane(lane)]);
            results.push(ResultPlace { row, lane: places[lane].into() });
        }
        let buffer = late.builder.handle(&shader.interface, ResourceId((first_new + row) as u32), Operand::NONE, false);
        let loaded = load_result(&mut late.builder, buffer, places, inst, base);
        late.define(id, loaded);
    }
    early.builder.ret();
    preshader.add_function(early.finish()?);
    shader.functions[0] = late.finish()?;
    passes::remove_dead_code(&mut preshader)?;
    passes::remove_dead_code(shader)?;
    Ok(Some((preshader, results)))
}

fn as_floats(rewriter: &mut Rewriter, id: InstId) -> Operand {
    let ty = rewriter.old[id].ty;
    let (value, b) = (rewriter.value(Operand::whole(id, ty.lanes())), &mut rewriter.builder);
    if ty.scalar() != Scalar::Bool {
        return b.convert(Op::SToF, value, Scalar::F32);
    }
    let (one, zero) = (b.f32(1.0), b.f32(0.0));
    b.select(value, one, zero)
}

/// Reads a uniform of type `base` as the front end would, to stand for the value of `inst`.
fn load_result(b: &mut Builder, buffer: Operand, places: [u8; 4], inst: &Inst, base: BaseType) -> Operand {
    let first = b.u32(0);
    let row = b.constant_load(buffer, first);
    let floats = Operand::from_lanes(row.inst(), places.into_iter().take(inst.ty.lanes()).map(usize::from));
    match (base, inst.ty.scalar()) {
        (BaseType::Float, Scalar::Bool) => b.binary_float(Op::FNe, floats, 0.0),
        (BaseType::Float, _) => floats,
        (_, scalar) => {
            let integers = b.bitcast(floats, Scalar::U32);
            if scalar == Scalar::Bool { b.binary_int(Op::INe, integers, 0) } else { integers }
        }
    }
}
