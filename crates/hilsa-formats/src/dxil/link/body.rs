//! Copying the instructions of a function.

use super::{Linker, Result, refuse, unmangled};
use crate::dxil::assembly::{Attachment, Body, Instruction, Md, Ty, TypeKind, Val};
use crate::dxil::{self, Cast, NONE, Opcode, ValueId, ValueKind};
use rustc_hash::FxHashMap;

/// An instruction that has been added, but still lacks its operands.
struct Unfinished<'a> {
    source: &'a dxil::Instruction,
    value: Val,
    /// The arguments that point to another type than the callee's, and the cast that each needs.
    casts: Vec<(usize, Val)>,
}

impl<'a> Linker<'a> {
    /// An operand may come later than its use, so all instructions are made before any gets its operands.
    pub(super) fn copy_body(&mut self, number: usize) -> Result<Body> {
        let (place, value) = (self.functions[number].source, self.functions[number].value);
        let (input, code) = (place.input, &self.inputs[place.input].code);
        let function = &code.functions[place.index];
        let mut body = Body::new(self.parameters(value).into());
        let labels: Vec<Val> = function.blocks.clone().map(|_| body.new_label()).collect();
        let (mut results, mut unfinished) = (FxHashMap::<ValueId, Val>::default(), Vec::new());
        for (&label, block) in labels.iter().zip(0..) {
            body.place(label);
            for at in code.block(function, block) {
                let source = &code.instructions[at as usize];
                let mut casts = Vec::new();
                if source.opcode == Opcode::Call {
                    let Some(callee) = self.callee(number, source)? else { continue };
                    casts = self.cast_arguments(input, source, callee, &mut body)?;
                }
                let value = body.push(self.instruction(input, at)?, &[]);
                results.insert(source.result, value);
                unfinished.push(Unfinished { source, value, casts });
            }
        }
        for Unfinished { source, value, casts } in unfinished {
            let operand = |&id: &ValueId| match code.value(id).kind {
                ValueKind::Argument(index) => Ok(body.argument(index as usize)),
                ValueKind::Instruction(_) if results.contains_key(&id) => Ok(results[&id]),
                _ => self.constant(input, id, 0),
            };
            let mut operands = code[source.operands].iter().map(operand).collect::<Result<Vec<_>>>()?;
            for (index, cast) in casts {
                body.set_operands(cast, &[std::mem::replace(&mut operands[index], cast)]);
            }
            let targets = code[source.literals].iter().filter_map(|&block| labels.get(block as usize).copied());
            match source.opcode {
                Opcode::Branch => operands.extend(targets),
                Opcode::Phi | Opcode::Switch => {
                    operands = operands.into_iter().zip(targets).flat_map(<[_; 2]>::from).collect()
                }
                _ => {}
            }
            body.set_operands(value, &operands);
        }
        self.functions[number].callees.sort_unstable();
        self.functions[number].callees.dedup();
        Ok(body)
    }

    fn parameters(&self, function: Val) -> &[Ty] {
        match self.asm.function(function).map(|it| self.asm.kind(it.ty)) {
            Some(TypeKind::Function { parameters, .. }) => parameters,
            _ => &[],
        }
    }

    /// `None` for a call that only carries debug information.
    fn callee(&mut self, caller: usize, call: &dxil::Instruction) -> Result<Option<Val>> {
        let input = self.functions[caller].source.input;
        let code = &self.inputs[input].code;
        let callee = code[call.operands][0];
        let ValueKind::Function(index) = code.value(callee).kind else { return self.unsupported(input, "a call") };
        let name = &code[code.functions[index as usize].name];
        if name.starts_with(b"llvm.dbg.") {
            return Ok(None);
        }
        let callee = self.constant(input, callee, 0)?;
        let is_builtin = name.starts_with(b"dx.") || name.starts_with(b"llvm.");
        self.functions[caller].callees.extend((!is_builtin).then_some(callee));
        Ok(Some(callee))
    }

    /// Compilers name one struct differently, so a pointer may lead to any type of the right size.
    fn cast_arguments(
        &mut self,
        input: usize,
        call: &dxil::Instruction,
        callee: Val,
        body: &mut Body,
    ) -> Result<Vec<(usize, Val)>> {
        let code = &self.inputs[input].code;
        let declared = self.asm.pointee(self.ty(input, code.value(code[call.operands][0]).ty)?).0;
        let defined = self.asm.pointee(self.asm.type_of(callee)).0;
        let size = |pointer: Ty| match *self.asm.kind(pointer) {
            TypeKind::Pointer { to, space } => Some((self.asm.size_and_alignment(to), space)),
            _ => None,
        };
        let fits = |(&given, &taken): (&Ty, &Ty)| given == taken || size(given).is_some() && size(given) == size(taken);
        match (self.asm.kind(declared), self.asm.kind(defined)) {
            (
                TypeKind::Function { result, parameters: given },
                TypeKind::Function { result: own, parameters: taken },
            ) if result == own && given.len() == taken.len() && given.iter().zip(taken).all(fits) => {
                let others = given.iter().zip(taken).zip(1..).filter(|((given, taken), _)| given != taken);
                let cast = |ty| Instruction::new(Opcode::Cast(Cast::Bitcast), ty);
                Ok(others.map(|((_, &taken), index)| (index, body.push(cast(taken), &[]))).collect())
            }
            _ => {
                let (name, library) = (unmangled(self.name_of(callee)), self.inputs[input].name);
                refuse(format!("{library} declares `{name}` with other types than it has elsewhere"))
            }
        }
    }

    fn instruction(&mut self, input: usize, at: u32) -> Result<Instruction> {
        let code = &self.inputs[input].code;
        let source = code.instructions[at as usize];
        let ty = if source.result == NONE { Ty::VOID } else { self.ty(input, code.value(source.result).ty)? };
        let detail = match (source.opcode, &code[source.literals]) {
            (Opcode::Binary(_) | Opcode::Compare(_) | Opcode::ElementPointer, _) => source.flags,
            (Opcode::ExtractValue | Opcode::InsertValue, &[index @ 0..256]) => index as u8,
            (Opcode::ExtractValue | Opcode::InsertValue, _) => return self.unsupported(input, "an aggregate"),
            _ => 0,
        };
        let mut instruction = Instruction::new(source.opcode, ty).with_detail(detail).with_effect();
        for attachment in code.attachments_of(at) {
            if let Some((kind, _)) =
                Attachment::ALL.iter().find(|it| code.attachment_kind(it.1) == Some(attachment.kind))
            {
                let node = self.metadata(self.code_of(input), attachment.node, 0)?;
                instruction.attachment = instruction.attachment.or((node != Md::NULL).then_some((*kind, node)));
            }
        }
        Ok(instruction)
    }
}
