//! What is reached through pointers: arrays, group-shared and static variables, payloads, arguments and records.

use super::function::{Lanes, Translator, one, unknown_resource};
use super::types::{VectorForm, integer_type, scalar_type};
use crate::Result;
use hilsa_formats::dxil::assembly::{Assembly, Global, Instruction, Linkage, Ty, TypeKind, Val};
use hilsa_formats::dxil::{Binary, Modification, Opcode, Operation as Dx};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{
    Atomic, Inst, MemoryType, MemoryTypeId, Module, Op, Operand, Resource, ResourceClass, ResourceFlags, ResourceKind,
    Scalar, Stage, lanes_of,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) const GROUP_SHARED_SPACE: u32 = 3;

/// Memory with any of these flags is one struct, because code that is not ours sees it too.
const WHOLE: ResourceFlags = ResourceFlags::MESH_PAYLOAD
    .union(ResourceFlags::RAY_PAYLOAD)
    .union(ResourceFlags::CALLABLE_DATA)
    .union(ResourceFlags::HIT_ATTRIBUTES)
    .union(ResourceFlags::ARGUMENT)
    .union(ResourceFlags::NODE_RECORD);

/// The pointers that a function has made so far.
#[derive(Default)]
pub(super) struct Memories {
    /// An array of the IR is one of DXIL for each lane.
    arrays: FxHashMap<(u32, usize), Val>,
    resources: FxHashMap<u32, Val>,
    /// A variable with a type is an array for each of its vectors, which the offset in the first element names.
    columns: FxHashMap<(u32, u32), Val>,
}

/// A constant, and indices that each count so many units.
#[derive(Clone, Default)]
struct Sum {
    fixed: u32,
    terms: SmallVec<[(Val, u32); 2]>,
}

impl Sum {
    fn scale(&mut self, factor: u32) {
        self.fixed = self.fixed.wrapping_mul(factor);
        self.terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_mul(factor));
    }
}

/// The type of each number of memory that has no type of its own: the one that all accesses share, or else an integer
/// as narrow as the narrowest.
pub(super) fn unit_type(module: &Module, resource: u32) -> Ty {
    let types = module.functions.iter().flat_map(|function| {
        let accesses =
            function.insts().iter().filter(|it| matches!(it.op, Op::BufferLoad | Op::BufferStore | Op::Atomic));
        let own =
            accesses.filter(move |it| function.def(function.resource_handle(function.args(it)[0])).imm == resource);
        own.map(|it| if it.op == Op::BufferStore { function.type_of(function.args(it)[3]) } else { it.ty }.scalar())
    });
    let shared = |a: Ty, b: Ty| if a == b { a } else { integer_type(a.bits().min(b.bits())) };
    types.map(scalar_type).reduce(shared).unwrap_or(Ty::I32)
}

impl<'a> Translator<'a> {
    pub fn array_access(&mut self, inst: &Inst, args: &[Operand]) -> Lanes {
        let (array, index) = (&self.shader.module.arrays[inst.imm as usize], self.scalar(args[0]));
        let ty = scalar_type(array.element.scalar());
        let is_outside = self.code.bits(index).is_some_and(|it| it >= array.length.into());
        if inst.op == Op::ArrayStore {
            for (lane, value) in lanes_of(inst.mask).zip(self.lanes(args[1])).filter(|_| !is_outside) {
                let pointer = self.array_element(inst.imm, lane, index);
                let value = self.code.adapt(value, self.code.pointee(pointer), false);
                self.code.store(pointer, value);
            }
            return Lanes::new();
        }
        let load = |lane| {
            if is_outside {
                return self.code.number(ty, 0);
            }
            let pointer = self.array_element(inst.imm, lane, index);
            let value =
                if array.contents.is_some() { self.code.load_constant(pointer) } else { self.code.load(pointer) };
            self.code.adapt(value, ty, false)
        };
        (0..array.element.lanes()).map(load).collect()
    }

    fn array_element(&mut self, number: u32, lane: usize, index: Val) -> Val {
        let (array, code) = (&self.shader.module.arrays[number as usize], &mut self.code);
        let element =
            if array.element.scalar() == Scalar::Bool { Ty::I32 } else { scalar_type(array.element.scalar()) };
        let whole = *self.memories.arrays.entry((number, lane)).or_insert_with(|| {
            let ty = code.asm().array(element, array.length);
            let Some(contents) = &array.contents else { return code.allocate(ty) };
            let symbols = &mut *code.symbols;
            *symbols.named.entry(format!("table.{}.{number}.{lane}", self.shader.number)).or_insert_with_key(|name| {
                let initializer = Some(symbols.asm.data(element, contents.iter().map(|it| it.bits[lane]).collect()));
                let (name, linkage, alignment) = (name.clone(), Linkage::Internal, element.bits() / 8);
                symbols.asm.add_global(Global {
                    name,
                    ty,
                    space: 0,
                    is_constant: true,
                    initializer,
                    linkage,
                    alignment,
                })
            })
        });
        code.element_pointer(whole, &[index])
    }

    fn resource_of(&self, buffer: Operand) -> Option<(u32, &'a Resource)> {
        let handle = self.function.def(self.function.resource_handle(buffer));
        let resources = &self.shader.module.interface.resources;
        matches!(handle.op, Op::Handle | Op::NodeRecord).then(|| (handle.imm, &resources[handle.imm as usize]))
    }

    pub fn is_memory(&self, buffer: Operand) -> bool {
        self.resource_of(buffer).is_some_and(|it| it.1.class == ResourceClass::GroupShared)
    }

    /// A pointer to the payload that a handle names, or without one to the shader's only one of this role.
    pub fn payload(&mut self, handle: Option<Operand>, role: ResourceFlags) -> Result<Val> {
        let resources = &self.shader.module.interface.resources;
        Ok(match handle {
            Some(handle) => self.resource_of(handle).map(|it| self.whole(it.0)).ok_or_else(unknown_resource)?,
            None if let Some(number) = resources.iter().position(|it| it.flags.contains(role)) => {
                self.whole(number as u32)
            }
            None => {
                let ty = self.types.named_struct(self.code.asm(), "struct.Payload", vec![Ty::I32]);
                self.code.allocate(ty)
            }
        })
    }

    /// A pointer to all of a resource.
    fn whole(&mut self, number: u32) -> Val {
        if let Some(&known) = self.memories.resources.get(&number) {
            return known;
        }
        let (module, flags) = (self.shader.module, self.shader.module.interface.resources[number as usize].flags);
        let (resource, stage) = (&module.interface.resources[number as usize], module.interface.stage);
        let ty = self.types.of_memory(self.code.asm(), module, number);
        let pointer = if flags.contains(ResourceFlags::INCOMING) {
            self.code.body.argument(if flags.contains(ResourceFlags::ARGUMENT) {
                resource.register as usize
            } else {
                0
            })
        } else if flags.contains(ResourceFlags::HIT_ATTRIBUTES) && matches!(stage, Stage::AnyHit | Stage::ClosestHit) {
            self.code.body.argument(1)
        } else if flags.contains(ResourceFlags::MESH_PAYLOAD) && stage == Stage::Mesh {
            let pointer = self.code.asm().pointer(ty, 0);
            self.code.is_in_prologue = true;
            let payload = self.code.compute(Dx::GetMeshPayload, ty, pointer, &[]);
            self.code.is_in_prologue = false;
            payload
        } else if flags.intersects(WHOLE - ResourceFlags::MESH_PAYLOAD) {
            self.code.allocate(ty)
        } else if flags.contains(ResourceFlags::MESH_PAYLOAD) {
            self.global(number, None, ty)
        } else {
            let units = self.code.asm().part(ty, 0);
            self.global(number, None, units)
        };
        *self.memories.resources.entry(number).or_insert(pointer)
    }

    /// A group-shared or static variable, or one column of it. The modules of a library share those with symbols.
    fn global(&mut self, number: u32, column: Option<u32>, ty: Ty) -> Val {
        let (resource, symbols) = (&self.shader.module.interface.resources[number as usize], &mut *self.code.symbols);
        let mut name = resource
            .dxil
            .as_ref()
            .map_or_else(|| format!("shared.{}.{number}", self.shader.number), |it| it.symbol.clone());
        name.extend(column.filter(|&it| it > 0).map(|offset| format!(".{offset}")));
        *symbols.named.entry(name).or_insert_with_key(|name| {
            let (space, linkage) = match resource.flags.contains(ResourceFlags::STATIC) {
                true => (0, Linkage::Internal),
                false => (GROUP_SHARED_SPACE, Linkage::External),
            };
            let (initializer, alignment) =
                (Some(symbols.asm.undefined(ty)), symbols.asm.size_and_alignment(ty).1 as u32);
            symbols.asm.add_global(Global {
                name: name.clone(),
                ty,
                space,
                is_constant: false,
                initializer,
                linkage,
                alignment,
            })
        })
    }

    fn add_term(&mut self, sum: &mut Sum, index: Val, weight: u32) {
        match self.code.bits(index) {
            Some(index) => sum.fixed = sum.fixed.wrapping_add((index as u32).wrapping_mul(weight)),
            None => sum.terms.push((index, weight)),
        }
    }

    /// A pointer to some memory, and the byte offset in it that the operands of an access lead to.
    fn locate(&mut self, args: &[Operand], unit: u32) -> Result<(Val, Sum)> {
        let (number, resource) = self.resource_of(args[0]).ok_or_else(unknown_resource)?;
        let (member, mut sum) = (self.function.def(args[0]), Sum::default());
        let handle = self.function.resource_handle(args[0]);
        let pointer = if member.op == Op::Member && !resource.flags.intersects(WHOLE) {
            self.column(number, member, &mut sum)
        } else {
            if member.op == Op::Member {
                self.follow_path(member, &mut sum);
            }
            if self.function.def(handle).op == Op::NodeRecord { self.scalar(handle) } else { self.whole(number) }
        };
        if let (Some(element), ResourceKind::Structured { stride }) = (args[1].get(), resource.kind) {
            let element = self.scalar(element);
            self.add_term(&mut sum, element, stride);
        }
        let offset = self.scalar(args[2]);
        let unit = if member.op == Op::Member { unit } else { unit_type(self.shader.module, number).bits() / 8 };
        let units = self.code.divide_exactly(offset, unit);
        self.add_term(&mut sum, units, unit);
        Ok((pointer, sum))
    }

    fn follow_path(&mut self, member: &Inst, sum: &mut Sum) {
        let (function, types) = (self.function, &self.shader.module.types);
        let (path, mut steps) = (&function.args(member)[1..], SmallVec::<[_; 4]>::new());
        types.walk(MemoryTypeId(member.imm), path.iter().map(|&it| function.constant_u32(it)), |step| steps.push(step));
        for (step, &index) in steps.into_iter().zip(path) {
            match step {
                hilsa_ir::PathStep::Member(offset) => sum.fixed = sum.fixed.wrapping_add(offset),
                hilsa_ir::PathStep::Stride(stride) | hilsa_ir::PathStep::Element(stride) => {
                    let index = self.scalar(index);
                    self.add_term(sum, index, stride);
                }
            }
        }
    }

    /// The array that holds every vector that a path can lead to, and in `sum` the byte offset of this one.
    fn column(&mut self, number: u32, member: &Inst, sum: &mut Sum) -> Val {
        let (types, mut ty) = (&self.shader.module.types, MemoryTypeId(member.imm));
        let (mut path, mut offset, mut count) = (self.function.args(member)[1..].iter(), 0u32, 1u32);
        let vector = loop {
            let (length, index) = match (&types[ty], path.next()) {
                (MemoryType::Struct { members, .. }, Some(&index)) => {
                    let member = &members[self.function.constant_u32(index).unwrap_or(0) as usize];
                    (ty, offset) = (member.ty, offset + member.offset);
                    continue;
                }
                (&MemoryType::Array { element, length, .. }, Some(&index)) => {
                    ty = element;
                    (length.unwrap_or(1), index)
                }
                (&MemoryType::Matrix { count, .. }, Some(&index)) => (count.into(), index),
                (&MemoryType::Vector(vector) | &MemoryType::Matrix { vector, .. }, _) => break vector,
                _ => break hilsa_ir::StoredVector { component: hilsa_ir::ComponentType::Uint, lanes: 1 },
            };
            let index = self.scalar(index);
            sum.scale(length);
            self.add_term(sum, index, 1);
            count = count.saturating_mul(length);
        };
        sum.scale(u32::from(vector.lanes) * vector.lane_size());
        if let Some(&known) = self.memories.columns.get(&(number, offset)) {
            return known;
        }
        let number_type = scalar_type(vector.component.scalar());
        // Libraries share a variable only if it has one type, and DXC keeps a lone number as it is.
        let is_lone = vector.lanes == 1 && matches!(types[MemoryTypeId(member.imm)], MemoryType::Vector(_));
        let length = count.saturating_mul(vector.lanes.into());
        let ty = if is_lone { number_type } else { self.code.asm().array(number_type, length) };
        let global = self.global(number, Some(offset), ty);
        *self.memories.columns.entry((number, offset)).or_insert(global)
    }

    /// The index that `sum` comes to among parts of `size` bytes. What is within one part stays in `sum`.
    fn take_index(&mut self, sum: &mut Sum, size: u32, length: u32) -> Option<Val> {
        let (fixed, mut index) = (sum.fixed.div_euclid(size), self.code.i32(0));
        for (value, weight) in sum.terms.clone().into_iter().filter(|term| term.1 % size == 0) {
            let term = self.code.binary_int(Binary::Mul, value, (weight / size).into());
            index = self.code.binary(Binary::Add, index, term);
        }
        // Beside an index that varies, the constant may be negative.
        let fixed = if index.is_constant() {
            Some(fixed).filter(|&it| it < length)?
        } else {
            (sum.fixed as i32).div_euclid(size as i32) as u32
        };
        sum.terms.retain(|term| term.1 % size != 0);
        sum.fixed = sum.fixed.wrapping_sub(fixed.wrapping_mul(size));
        Some(self.code.binary_int(Binary::Add, index, fixed.into()))
    }

    /// A pointer to the number at a byte offset. `None` if that is sure to be outside.
    fn number_at(&mut self, pointer: Val, mut sum: Sum) -> Option<Val> {
        let (mut ty, mut indices) = (self.code.pointee(pointer), SmallVec::<[Val; 4]>::new());
        while ty.bits() == 0 {
            let asm = &self.code.symbols.asm;
            let size_of = |ty| asm.size_and_alignment(ty).0 as u32;
            match *asm.kind(ty) {
                // Its rows are only a shape: the numbers lie in the order of the matrix's declaration.
                TypeKind::Struct { ref members, .. } if self.types.is_matrix(ty) => {
                    let (rows, row) = (members[0], asm.part(members[0], 0));
                    let (size, number) = (size_of(asm.part(row, 0)), asm.part(row, 0));
                    let columns = u64::from(size_of(row) / size);
                    let flat = self.take_index(&mut sum, size, size_of(rows) / size)?;
                    indices.push(self.code.i32(0));
                    indices.extend([Binary::UDiv, Binary::URem].map(|op| self.code.binary_int(op, flat, columns)));
                    ty = number;
                }
                TypeKind::Struct { ref members, .. } => {
                    let (index, offset) = member_at(asm, members, sum.fixed)?;
                    (ty, sum.fixed) = (members[index], sum.fixed.wrapping_sub(offset));
                    indices.push(self.code.i32(index as u32));
                }
                TypeKind::Array { element, length } | TypeKind::Vector { element, length } => {
                    indices.push(self.take_index(&mut sum, size_of(element).max(1), length)?);
                    ty = element;
                }
                _ => return None,
            }
        }
        Some(if indices.is_empty() { pointer } else { self.code.element_pointer(pointer, &indices) })
    }

    pub fn memory_access(&mut self, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let value_type = if inst.op == Op::BufferLoad { inst.ty } else { self.function.type_of(args[3]) };
        let (ty, (number, resource)) =
            (scalar_type(value_type.scalar()), self.resource_of(args[0]).ok_or_else(unknown_resource)?);
        let has_type = self.function.def(args[0]).op == Op::Member || !resource.variables.is_empty();
        let unit = if has_type { ty } else { unit_type(self.shader.module, number) };
        let (whole, sum) = self.locate(args, unit.bits() / 8)?;
        let count = value_type.bits() / unit.bits();
        let at = |index: u32| Sum { fixed: sum.fixed.wrapping_add(index * unit.bits() / 8), ..sum.clone() };
        let pointers: SmallVec<[_; 4]> = (0..count).map(|index| self.number_at(whole, at(index))).collect();
        if inst.op == Op::BufferLoad {
            let is_signed = self.is_signed_member(args[0]);
            let load = |pointer: Option<Val>| {
                let value = pointer.map(|it| self.code.load(it)).unwrap_or_else(|| self.code.number(unit, 0));
                self.code.adapt(value, unit, is_signed)
            };
            let units: Lanes = pointers.into_iter().map(load).collect();
            return Ok(self.reinterpret(&units, ty));
        }
        let values = self.lanes(args[3]);
        if inst.op == Op::Atomic {
            return match pointers[..] {
                [None] => Ok(one(self.code.number(ty, 0))),
                [Some(pointer)] => Ok(one(self.atomic(inst, pointer, values[0], args[4]))),
                _ => Err(Diagnostic::unsupported("in DXIL an atomic cannot share memory with narrower accesses")),
            };
        }
        for (pointer, value) in pointers.into_iter().zip(self.reinterpret(&values, unit)) {
            let Some(pointer) = pointer else { continue };
            let value = self.code.adapt(value, self.code.pointee(pointer), false);
            self.code.store(pointer, value);
        }
        Ok(Lanes::new())
    }

    /// A minimum-precision integer has 16 bits in a struct, and 32 in the IR.
    fn is_signed_member(&self, buffer: Operand) -> bool {
        let member = Some(self.function.def(buffer)).filter(|it| it.op == Op::Member);
        let vector = member.and_then(|member| {
            let path = self.function.args(member)[1..].iter().map(|&it| self.function.constant_u32(it));
            self.shader.module.types.walk(MemoryTypeId(member.imm), path, |_| {})
        });
        vector.is_some_and(|it| it.component.is_signed_int())
    }

    fn atomic(&mut self, inst: &Inst, mut pointer: Val, value: Val, comparand: Operand) -> Val {
        let ty = self.code.ty(value);
        // Floats are exchanged by their bits.
        let (_, space) = self.code.symbols.asm.pointee(self.code.ty(pointer));
        let of_integer = self.code.asm().pointer(ty, space);
        pointer = self.code.cast(hilsa_formats::dxil::Cast::Bitcast, pointer, of_integer);
        let modification = match Atomic::from_imm(inst.imm) {
            Atomic::Add => Modification::Add,
            Atomic::And => Modification::And,
            Atomic::Or => Modification::Or,
            Atomic::Xor => Modification::Xor,
            Atomic::SMin => Modification::Min,
            Atomic::SMax => Modification::Max,
            Atomic::UMin => Modification::UMin,
            Atomic::UMax => Modification::UMax,
            Atomic::Exchange => Modification::Exchange,
            Atomic::CompareExchange => {
                let (pair, comparand) = (self.code.asm().structure("", &[ty, Ty::I1]), self.scalar(comparand));
                let outcome = self
                    .code
                    .push(Instruction::new(Opcode::CompareExchange, pair).with_effect(), &[pointer, comparand, value]);
                return self.code.extract(outcome, 0);
            }
        };
        self.code.push(Instruction::new(Opcode::Modify(modification), ty).with_effect(), &[pointer, value])
    }
}

/// The member that holds a byte, and where it starts.
fn member_at(asm: &Assembly, members: &[Ty], byte: u32) -> Option<(usize, u32)> {
    let mut end = 0u64;
    let mut spans = members.iter().enumerate().map(|(index, &member)| {
        let (size, alignment) = asm.size_and_alignment(member);
        let start = end.next_multiple_of(alignment);
        end = start + size;
        (index, start..end)
    });
    spans
        .find(|(_, span)| members.len() == 1 || span.contains(&byte.into()))
        .map(|(index, span)| (index, span.start as u32))
}

/// How the vectors of some memory are declared. Only ray tracing and functions may have real ones.
pub(super) fn vector_form(resource: &Resource) -> VectorForm {
    match resource.flags.intersects(ResourceFlags::MESH_PAYLOAD | ResourceFlags::NODE_RECORD) {
        true => VectorForm::Arrays,
        false => VectorForm::Values,
    }
}
