//! Constant, raw and structured buffers, group-shared memory, private arrays and atomics.

use super::UniformKind;
use super::writer::{Feature, Writer, identifier, swizzled};
use hilsa_ir::{Atomic, Constant, Inst, InstId, Op, Operand, Parameter, ResourceClass, ResourceKind, Scalar, Type};

/// The words of a buffer, and where an access starts: at a number that may be known, plus one that is.
struct Address {
    words: String,
    variable: String,
    constant: u32,
}

impl Address {
    fn word(&self, step: usize) -> String {
        match (self.variable.as_str(), self.constant.wrapping_add(step as u32)) {
            ("", index) => format!("{}[{index}u]", self.words),
            (variable, 0) => format!("{}[{variable}]", self.words),
            (variable, index) => format!("{}[{variable} + {index}u]", self.words),
        }
    }
}

impl Writer<'_> {
    pub fn memory(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> String {
        match inst.op {
            Op::ArrayLoad | Op::ArrayStore => self.array_access(inst, args),
            Op::ConstantLoad => {
                let rows = match self.resource(args[0]).map(|(_, resource)| resource.kind) {
                    Some(ResourceKind::ConstantBuffer { size }) => size / 16,
                    _ => return self.refuse("a row of something that is no constant buffer"),
                };
                if self.function.constant_u32(args[1]).is_some_and(|row| row >= rows) {
                    return self.refuse("a read past the declared size of a constant buffer");
                }
                format!("{}.rows[{}]", self.uniform(args[0], UniformKind::UniformBlock, None), self.signed(args[1]))
            }
            Op::BufferLoad => {
                let (address, size) = (self.address(id, args), inst.ty.scalar().bits().div_ceil(32) as usize);
                let group = if size == 1 { inst.ty.lanes() } else { 1 };
                let load = |first: usize| {
                    let words: Vec<_> = (first * size..(first + group) * size).map(|step| address.word(step)).collect();
                    let words = self.joined(Scalar::U32, words);
                    self.words_as(words, inst.ty.with_lanes(group))
                };
                let parts = (0..inst.ty.lanes()).step_by(group).map(load).collect();
                self.joined(inst.ty.scalar(), parts)
            }
            Op::BufferStore => {
                let (address, lane_type) = (self.address(id, args), self.function.type_of(args[3]).with_lanes(1));
                let size = lane_type.bits().div_ceil(32) as usize;
                for step in 0..args[3].lanes() * size {
                    let word = swizzled(self.bits(args[3].lane(step / size)), size, [step % size].into_iter());
                    self.line(format!("{} = {word};", address.word(step)));
                }
                String::new()
            }
            Op::Atomic => self.atomic(id, inst, args),
            Op::CounterIncrement => {
                format!("atomicAdd({}.count, 1u)", self.uniform(args[0], UniformKind::Counter, None))
            }
            _ => format!("atomicAdd({}.count, 0xffffffffu) - 1u", self.uniform(args[0], UniformKind::Counter, None)),
        }
    }

    /// GLSL has no specialisation constants, and OpenGL no descriptor sets.
    pub fn parameter(&mut self, inst: &Inst) -> String {
        let parameters = &self.module.interface.parameters;
        let (binding, offset) = match parameters[inst.imm as usize] {
            Parameter::Buffer { binding, offset, .. } => (binding, offset),
            _ => return self.refuse("a specialisation constant"),
        };
        let name = format!("parameters{binding}");
        self.declare(&name, |this| {
            this.need(Feature::BINDINGS);
            let row = |it: &Parameter<_>| {
                if let Parameter::Buffer { binding: own, offset, .. } = *it
                    && own == binding
                {
                    offset / 16
                } else {
                    0
                }
            };
            let rows = parameters.iter().map(row).max().unwrap_or(0) + 1;
            format!("layout(std140, binding = {binding}) uniform {name}_block {{ vec4 rows[{rows}]; }} {name};")
        });
        let first = offset as usize / 4 % 4;
        swizzled(format!("{name}.rows[{}]", offset / 16), 4, (first..first + inst.ty.lanes()).map(|lane| lane % 4))
    }

    /// A vector of scalars, or the only part.
    pub fn joined(&mut self, scalar: Scalar, mut parts: Vec<String>) -> String {
        if parts.len() == 1 {
            parts.remove(0)
        } else {
            format!("{}({})", self.ty(scalar.vector(parts.len())), parts.join(", "))
        }
    }

    pub fn words(&mut self, handle: Operand) -> String {
        match self.resource(handle) {
            Some((number, resource)) if resource.class == ResourceClass::GroupShared => {
                let name = format!("{}_shared{number}", identifier(&resource.name)).trim_start_matches('_').to_owned();
                self.declare(&name, |_| format!("shared uint {name}[{}];", resource.shared_size.div_ceil(4).max(1)));
                name
            }
            _ => self.uniform(handle, UniformKind::StorageBlock, None) + ".words",
        }
    }

    fn address(&mut self, id: InstId, args: &[Operand]) -> Address {
        let resource = self.resource(args[0]).map(|(_, resource)| resource);
        let stride =
            if let Some(ResourceKind::Structured { stride }) = resource.map(|it| it.kind) { stride / 4 } else { 0 };
        let (mut constant, mut terms) = (0u32, Vec::new());
        // Drivers compute addresses in 32 bits, where an element far out of bounds would wrap around to the start.
        let last = (u32::MAX / 4 / stride.max(1)).max(1) - 1;
        match args[1].get().map(|element| (element, self.function.constant_u32(element))) {
            Some((_, Some(element))) => constant = element.min(last) * stride,
            Some((element, None)) if resource.is_some_and(|it| it.shared_size == 0) => {
                terms.push(format!("min({}, {last}u) * {stride}u", self.term(element)));
            }
            Some((element, None)) if stride == 1 => terms.push(self.term(element)),
            Some((element, None)) => terms.push(format!("{} * {stride}u", self.term(element))),
            None => {}
        }
        match self.function.constant_u32(args[2]) {
            Some(offset) => constant = constant.wrapping_add(offset / 4),
            None => terms.push(format!("{} / 4u", self.term(args[2]))),
        }
        // A compiler refuses a constant index that it can see is too large.
        let most = resource.map(|it| it.shared_size / 4).filter(|&words| words != 0).unwrap_or(1 << 28);
        let is_hidden = terms.is_empty() && constant >= most;
        let mut variable = if is_hidden { format!("{}u", std::mem::take(&mut constant)) } else { terms.join(" + ") };
        if is_hidden || variable.contains(' ') {
            self.line(format!("uint at{} = {variable};", id.0));
            variable = format!("at{}", id.0);
        }
        Address { words: self.words(args[0]), variable, constant }
    }

    fn atomic(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> String {
        let atomic = Atomic::from_imm(inst.imm);
        let name = ["Add", "And", "Or", "Xor", "Min", "Max", "Min", "Max", "Exchange", "CompSwap"][atomic as usize];
        let component = match self.resource(args[0]).map(|(_, resource)| resource.kind) {
            Some(ResourceKind::Typed { component_type, .. }) => Some(component_type),
            _ => None,
        };
        let (prefix, place) = if component.is_some() {
            self.need(Feature::IMAGE_ATOMICS);
            ("imageAtomic", format!("{}, {}", self.uniform(args[0], UniformKind::Image, None), self.signed(args[1])))
        } else {
            ("atomic", self.address(id, args).word(0))
        };
        let is_signed = component.is_some_and(|component| component.is_signed_int());
        let is_float = component.is_some_and(|component| component.scalar().is_float());
        if is_float && atomic != Atomic::Exchange {
            return self.refuse("an atomic on a texture of floats, other than an exchange");
        }
        let own = if is_float { Type::F32 } else { Type::U32 };
        let converted = |arg| {
            let text = self.value(arg);
            if is_signed { format!("int({text})") } else { self.recast(text, inst.ty, own) }
        };
        let values: Vec<_> = [args[4], args[3]].into_iter().filter_map(Operand::get).map(converted).collect();
        let call = match atomic {
            Atomic::SMin | Atomic::SMax if !is_signed => {
                self.exchange_loop(id, prefix, &place, ["uint", "int"], name, &values[0])
            }
            Atomic::UMin | Atomic::UMax if is_signed => {
                self.exchange_loop(id, prefix, &place, ["int", "uint"], name, &values[0])
            }
            _ => format!("{prefix}{name}({place}, {})", values.join(", ")),
        };
        if is_signed { format!("uint({call})") } else { self.recast(call, own, inst.ty) }
    }

    /// A minimum or maximum that reads the memory's type as the other one. Gives the old value.
    fn exchange_loop(
        &mut self,
        id: InstId,
        prefix: &str,
        place: &str,
        [own, other]: [&str; 2],
        name: &str,
        value: &str,
    ) -> String {
        let (old, expected, function) = (format!("old{}", id.0), format!("expected{}", id.0), name.to_lowercase());
        self.line(format!("{own} {old} = {own}(0), {expected};"));
        self.open("do {");
        self.line(format!("{expected} = {old};"));
        self.line(format!(
            "{old} = {prefix}CompSwap({place}, {expected}, {own}({function}({other}({expected}), {other}({value}))));"
        ));
        self.close(&format!("}} while ({old} != {expected});"));
        old
    }

    /// Each array has one more element, which takes the accesses past its end.
    fn array_access(&mut self, inst: &Inst, args: &[Operand]) -> String {
        let (array, name) = (&self.module.arrays[inst.imm as usize], format!("array{}", inst.imm));
        self.declare(&name, |this| {
            let (ty, length) = (this.ty(array.element), u64::from(array.length) + 1);
            let Some(contents) = &array.contents else { return format!("{ty} {name}[{length}];") };
            let elements: Vec<_> =
                contents.iter().chain([&Constant::zero(array.element)]).map(|value| this.literal(value)).collect();
            format!("const {ty} {name}[] = {ty}[](\n    {});", elements.join(",\n    "))
        });
        let element = match self.function.constant_u32(args[0]) {
            Some(index) => format!("{name}[{}]", index.min(array.length)),
            None => format!("{name}[min({}, {}u)]", self.value(args[0]), array.length),
        };
        if inst.op == Op::ArrayLoad {
            return element;
        }
        let place = swizzled(element, array.element.lanes(), (0..4).filter(|lane| inst.mask >> lane & 1 != 0));
        format!("{place} = {}", self.value(args[1]))
    }
}
