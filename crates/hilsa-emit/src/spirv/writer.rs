//! The sections of a SPIR-V module, and its shared types and constants.

use ::spirv::{AddressingModel, MemoryModel, SourceLanguage};
use ::spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Op as Spv, StorageClass};
use hilsa_ir::{Constant, Scalar, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) type Id = u32;
pub(super) type Words = SmallVec<[u32; 12]>;

/// The most words that one instruction can have.
pub(super) const MAX_INSTRUCTION_WORDS: usize = 0xffff;

/// The longest string that fits an instruction beside its other operands.
pub(super) const MAX_STRING_BYTES: usize = 4 * (MAX_INSTRUCTION_WORDS - 8);

const HLSL_VERSION: u32 = 500;

/// Names are cut to this many bytes.
const MAX_NAME_BYTES: usize = 1024;

/// Words as they are stored.
type Section = Vec<[u8; 4]>;

#[inline(always)]
fn push<const N: usize>(section: &mut Section, op: Spv, head: &[u32; N], rest: &[u32]) {
    // A call to `memcpy` costs more than these few words.
    let mut put = |word: u32| section.push(word.to_le_bytes());
    put(((1 + N + rest.len()) as u32) << 16 | op as u32);
    head.iter().for_each(|&word| put(word));
    rest.iter().for_each(|&word| put(word));
}

fn instructions_of(mut words: &[u32]) -> impl Iterator<Item = &[u32]> {
    std::iter::from_fn(move || words.split_off(..(*words.first()? >> 16).max(1) as usize))
}

/// A name as a string literal.
fn literal(text: &str) -> Words {
    string_literal(start_of(text, MAX_NAME_BYTES))
}

/// As many whole characters as fit in `bytes`.
fn start_of(text: &str, bytes: usize) -> &str {
    &text[..(0..=bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0)]
}

/// What follows a zero byte is left out.
fn string_literal(text: &str) -> Words {
    let end = text.find('\0').unwrap_or(text.len());
    let (whole, last) = text.as_bytes()[..end].as_chunks();
    let mut words = Words::new();
    whole.iter().for_each(|&bytes| words.push(u32::from_le_bytes(bytes)));
    words.push(last.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
    words
}

pub(super) struct Writer {
    /// The minor version: 3 for SPIR-V 1.3.
    pub version: u32,
    pub code: Section,
    /// Whether some instruction was too long to write.
    pub has_overflowed: bool,
    next_id: Id,
    pub capabilities: SmallVec<[Capability; 16]>,
    pub extensions: SmallVec<[&'static str; 4]>,
    /// Those that the source names.
    pub stated_extensions: Vec<String>,
    /// The file, line and column that the code in this block now has.
    pub line: Option<[u32; 3]>,
    glsl: Option<Id>,
    debug_printf: Option<Id>,
    /// Strings, and the text of source files.
    strings: Section,
    modes: Vec<(ExecutionMode, Words)>,
    /// The entry points that are complete, and their modes.
    entry_points: Section,
    entry_modes: Section,
    has_source: bool,
    names: Section,
    decorations: Section,
    globals: Section,
    interface: Words,
    value_types: [Id; Type::COUNT],
    small_numbers: [Id; 32],
    zeros: [Id; Type::COUNT],
    /// Types and constants with up to four operands, which nearly all have.
    short: FxHashMap<(u64, u128), Id>,
    long: FxHashMap<SmallVec<[u32; 10]>, Id>,
    /// Structs and variables that are known by a description, so that entry points share them.
    described: FxHashMap<String, Id>,
    /// The payloads that have locations, in the order of those.
    payloads: Vec<(StorageClass, Id)>,
}

impl Writer {
    pub fn new(version: u32, insts: usize) -> Self {
        Self {
            version,
            code: Vec::with_capacity(8 * insts + 32),
            has_overflowed: false,
            next_id: 1,
            capabilities: smallvec::smallvec![Capability::Shader],
            extensions: SmallVec::new(),
            stated_extensions: Vec::new(),
            line: None,
            glsl: None,
            debug_printf: None,
            strings: Vec::new(),
            modes: Vec::new(),
            entry_points: Vec::new(),
            entry_modes: Vec::new(),
            has_source: false,
            names: Vec::new(),
            decorations: Vec::with_capacity(128),
            globals: Vec::with_capacity(256),
            interface: Words::new(),
            value_types: [0; Type::COUNT],
            small_numbers: [0; 32],
            zeros: [0; Type::COUNT],
            short: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            long: FxHashMap::default(),
            described: FxHashMap::default(),
            payloads: Vec::new(),
        }
    }

    pub fn id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    pub fn all_extensions(&self) -> impl Iterator<Item = &str> {
        let stated = self.stated_extensions.iter().enumerate().filter(|&(index, name)| {
            !self.extensions.contains(&name.as_str()) && !self.stated_extensions[..index].contains(name)
        });
        self.extensions.iter().copied().chain(stated.map(|(_, name)| name.as_str()))
    }

    pub fn require_extension(&mut self, capability: Capability, extension: &'static str) {
        self.require(capability);
        self.extension(extension);
    }

    /// Requires a capability whose extension became part of SPIR-V in minor version `since`.
    pub fn require_promoted(&mut self, capability: Capability, extension: &'static str, since: u32) {
        self.require(capability);
        if self.version < since {
            self.extension(extension);
        }
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        if !self.modes.iter().any(|(old, words)| *old == mode && words[..] == *operands) {
            self.modes.push((mode, operands.into()));
        }
    }

    pub fn name(&mut self, id: Id, name: &str) {
        push(&mut self.names, Spv::Name, &[id], &literal(name));
    }

    pub fn member_name(&mut self, structure: Id, member: u32, name: &str) {
        push(&mut self.names, Spv::MemberName, &[structure, member], &literal(name));
    }

    pub fn string(&mut self, text: &str) -> Id {
        let id = self.id();
        push(&mut self.strings, Spv::String, &[id], &string_literal(start_of(text, MAX_STRING_BYTES)));
        id
    }

    /// Says that the source is HLSL, by which readers know that a matrix's columns are the source's rows.
    pub fn source_language(&mut self, version: Option<u32>) {
        if !std::mem::replace(&mut self.has_source, true) {
            push(&mut self.strings, Spv::Source, &[SourceLanguage::HLSL as u32, version.unwrap_or(HLSL_VERSION)], &[]);
        }
    }

    /// The text of the HLSL file that the string `name` names.
    pub fn source(&mut self, name: Id, text: &str) {
        let first = start_of(text, MAX_STRING_BYTES);
        push(
            &mut self.strings,
            Spv::Source,
            &[SourceLanguage::HLSL as u32, HLSL_VERSION, name],
            &string_literal(first),
        );
        let mut rest = &text[first.len()..];
        while !rest.is_empty() {
            let next = start_of(rest, MAX_STRING_BYTES);
            push(&mut self.strings, Spv::SourceContinued, &[], &string_literal(next));
            rest = &rest[next.len()..];
        }
    }

    pub fn set_line(&mut self, line: [u32; 3]) {
        if self.line.replace(line) != Some(line) {
            self.statement(Spv::Line, &line);
        }
    }

    /// `operands` are the string of the format, and then the values.
    pub fn debug_printf(&mut self, operands: &[Id]) {
        const DEBUG_PRINTF: u32 = 1;
        if self.version < 6 {
            self.extension("SPV_KHR_non_semantic_info");
        }
        let set = self.debug_printf.unwrap_or_else(|| self.id());
        self.debug_printf = Some(set);
        self.op(Spv::ExtInst, Type::VOID, &[&[set, DEBUG_PRINTF], operands].concat());
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        push(&mut self.decorations, Spv::Decorate, &[id, decoration as u32], operands);
    }

    pub fn decorate_string(&mut self, id: Id, decoration: Decoration, text: &str) {
        push(&mut self.decorations, Spv::DecorateString, &[id, decoration as u32], &literal(text));
    }

    pub fn decorate_id(&mut self, id: Id, decoration: Decoration, other: Id) {
        push(&mut self.decorations, Spv::DecorateId, &[id, decoration as u32, other], &[]);
    }

    /// What semantics and counters need, as decorations.
    pub fn require_hlsl_functionality(&mut self) {
        if self.version < 4 {
            self.extension("SPV_GOOGLE_hlsl_functionality1");
        }
    }

    pub fn decorate_member(&mut self, id: Id, member: u32, decoration: Decoration, operands: &[u32]) {
        push(&mut self.decorations, Spv::MemberDecorate, &[id, member, decoration as u32], operands);
    }

    /// The id that stands for `key`, and whether it is new and must be declared.
    fn intern(&mut self, op: Spv, variant: u32, operands: &[u32]) -> (Id, bool) {
        let id = if operands.len() <= 4 {
            let head = op as u64 | (operands.len() as u64) << 16 | u64::from(variant) << 32;
            let rest = operands.iter().fold(0, |rest, &word| rest << 32 | u128::from(word));
            *self.short.entry((head, rest)).or_insert(self.next_id)
        } else {
            self.has_overflowed |= operands.len() + 3 > MAX_INSTRUCTION_WORDS;
            let mut key = SmallVec::from_slice(&[op as u32, variant]);
            key.extend_from_slice(operands);
            *self.long.entry(key).or_insert(self.next_id)
        };
        let is_new = id == self.next_id;
        self.next_id += u32::from(is_new);
        (id, is_new)
    }

    /// A type that is declared once for each `variant`, which stands for its decorations, and whether this is its first
    /// use.
    pub fn variant_type(&mut self, op: Spv, variant: u32, operands: &[u32]) -> (Id, bool) {
        let (id, is_new) = self.intern(op, variant, operands);
        if is_new {
            push(&mut self.globals, op, &[id], operands);
        }
        (id, is_new)
    }

    /// A struct that has names and decorations of its own.
    pub fn unique_struct(&mut self, members: &[Id]) -> Id {
        let id = self.id();
        push(&mut self.globals, Spv::TypeStruct, &[id], members);
        id
    }

    /// The id that `description` stands for, which `declare` makes on first use, and whether this is that use.
    pub fn described(&mut self, description: String, declare: impl FnOnce(&mut Self) -> Id) -> (Id, bool) {
        if let Some(&id) = self.described.get(&description) {
            return (id, false);
        }
        let id = declare(self);
        self.described.insert(description, id);
        (id, true)
    }

    /// Numbers the payloads of each class through the whole module.
    pub fn payload_location(&mut self, class: StorageClass, variable: Id) -> u32 {
        if !self.payloads.contains(&(class, variable)) {
            self.payloads.push((class, variable));
        }
        self.payloads.iter().filter(|it| it.0 == class).take_while(|it| it.1 != variable).count() as u32
    }

    /// Lists a variable that an earlier entry point, or an earlier use, has declared.
    pub fn use_variable(&mut self, id: Id) {
        if self.version >= 4 && !self.interface.contains(&id) {
            self.interface.push(id);
        }
    }

    pub fn plain_type(&mut self, op: Spv, operands: &[u32]) -> Id {
        self.variant_type(op, 0, operands).0
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        match self.value_types[ty.index()] {
            0 => self.declare_value_type(ty),
            id => id,
        }
    }

    /// Whether the module has values of this type so far.
    pub fn has_scalar(&self, scalar: Scalar) -> bool {
        self.value_types[scalar.vector(1).index()] != 0
    }

    #[cold]
    fn declare_value_type(&mut self, ty: Type) -> Id {
        let scalar = ty.scalar();
        let (op, operands): (_, &[u32]) = match ty.lanes() {
            0 => (Spv::TypeVoid, &[]),
            1 if scalar == Scalar::Bool => (Spv::TypeBool, &[]),
            1 if scalar.is_float() => (Spv::TypeFloat, &[scalar.bits()]),
            1 => (Spv::TypeInt, &[scalar.bits(), 0]),
            lanes => (Spv::TypeVector, &[self.ty(ty.with_lanes(1)), lanes as u32]),
        };
        match scalar {
            Scalar::U16 => self.require(Capability::Int16),
            Scalar::U64 => self.require(Capability::Int64),
            Scalar::F16 => self.require(Capability::Float16),
            Scalar::F64 => self.require(Capability::Float64),
            _ => {}
        }
        let id = self.id();
        push(&mut self.globals, op, &[id], operands);
        self.value_types[ty.index()] = id;
        id
    }

    /// `ty`, with a sign if asked. Only what the pipeline reads or writes needs one.
    pub fn signed_type(&mut self, ty: Type, is_signed: bool) -> Id {
        if !is_signed {
            return self.ty(ty);
        }
        let scalar = self.plain_type(Spv::TypeInt, &[ty.scalar().bits(), 1]);
        if ty.lanes() == 1 { scalar } else { self.plain_type(Spv::TypeVector, &[scalar, ty.lanes() as u32]) }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.plain_type(Spv::TypePointer, &[class as u32, pointee])
    }

    /// An array, which is a run-time one if it has no length. A `stride` of 0 leaves its layout open.
    pub fn array(&mut self, element: Id, length: Option<u32>, stride: u32) -> Id {
        let (id, is_new) = match length.map(|length| self.u32(length.max(1))) {
            Some(length) => self.variant_type(Spv::TypeArray, stride, &[element, length]),
            None => self.variant_type(Spv::TypeRuntimeArray, stride, &[element]),
        };
        if is_new && stride != 0 {
            self.decorate(id, Decoration::ArrayStride, &[stride]);
        }
        id
    }

    /// A `Block` or `BufferBlock` with one member, `offset` bytes in.
    pub fn block(&mut self, member: Id, offset: u32, kind: Decoration) -> Id {
        let variant = offset.wrapping_mul(4) | kind as u32;
        let (id, is_new) = self.variant_type(Spv::TypeStruct, variant, &[member]);
        if is_new {
            self.decorate(id, kind, &[]);
            self.decorate_member(id, 0, Decoration::Offset, &[offset]);
        }
        id
    }

    pub fn shared_constant(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let (id, is_new) = self.intern(op, ty, operands);
        if is_new {
            push(&mut self.globals, op, &[ty, id], operands);
        }
        id
    }

    pub fn u32(&mut self, value: u32) -> Id {
        if let Some(&id @ 1..) = self.small_numbers.get(value as usize) {
            return id;
        }
        let ty = self.ty(Type::U32);
        let id = self.shared_constant(Spv::Constant, ty, &[value]);
        if let Some(slot) = self.small_numbers.get_mut(value as usize) {
            *slot = id;
        }
        id
    }

    pub fn constant(&mut self, value: &Constant) -> Id {
        let (ty, bits) = (self.ty(value.ty), value.bits[0]);
        if value.ty.lanes() > 1 {
            let lane = value.ty.with_lanes(1);
            let mut lanes = [self.scalar(lane, bits); 4];
            for (id, &other) in lanes.iter_mut().zip(value.lanes()).filter(|(_, other)| **other != bits) {
                *id = self.scalar(lane, other);
            }
            return self.shared_constant(Spv::ConstantComposite, ty, &lanes[..value.ty.lanes()]);
        }
        self.scalar(value.ty, bits)
    }

    fn scalar(&mut self, ty: Type, bits: u64) -> Id {
        let (scalar, ty) = (ty.scalar(), self.ty(ty));
        match scalar {
            Scalar::U32 => self.u32(bits as u32),
            Scalar::Bool => {
                self.shared_constant(if bits != 0 { Spv::ConstantTrue } else { Spv::ConstantFalse }, ty, &[])
            }
            Scalar::U64 | Scalar::F64 => self.shared_constant(Spv::Constant, ty, &[bits as u32, (bits >> 32) as u32]),
            _ => self.shared_constant(Spv::Constant, ty, &[bits as u32]),
        }
    }

    pub fn splat(&mut self, ty: Type, bits: u64) -> Id {
        if bits != 0 {
            return self.constant(&Constant::splat(ty, bits));
        }
        if self.zeros[ty.index()] == 0 {
            self.zeros[ty.index()] = self.constant(&Constant::zero(ty));
        }
        self.zeros[ty.index()]
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Id {
        self.constant(&Constant::float(ty, value))
    }

    pub fn specialization_constant(&mut self, ty: Type, number: u32, default: u64) -> Id {
        let words = [default as u32, (default >> 32) as u32];
        let (op, words) = match ty.scalar() {
            Scalar::Bool => (if default != 0 { Spv::SpecConstantTrue } else { Spv::SpecConstantFalse }, &words[..0]),
            scalar => (Spv::SpecConstant, &words[..scalar.bits().div_ceil(32) as usize]),
        };
        let ty = self.ty(ty);
        let (id, is_new) = self.intern(Spv::SpecConstant, ty, &[number]);
        if is_new {
            push(&mut self.globals, op, &[ty, id], words);
            self.decorate(id, Decoration::SpecId, &[number]);
        }
        id
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Id, initial: Option<Id>) -> Id {
        let (pointer, id) = (self.pointer(class, pointee), self.id());
        push(&mut self.globals, Spv::Variable, &[pointer, id, class as u32], initial.as_slice());
        if self.version >= 4 || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    /// Adds an instruction that has no result to the code.
    pub fn statement(&mut self, op: Spv, operands: &[u32]) {
        self.has_overflowed |= operands.len() >= MAX_INSTRUCTION_WORDS;
        push(&mut self.code, op, &[], operands);
    }

    /// Adds an instruction to the code, and gives its result.
    pub fn typed(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.has_overflowed |= operands.len() + 3 > MAX_INSTRUCTION_WORDS;
        push(&mut self.code, op, &[ty, id], operands);
        id
    }

    #[inline]
    pub fn op(&mut self, op: Spv, ty: Type, operands: &[u32]) -> Id {
        let ty = self.ty(ty);
        self.typed(op, ty, operands)
    }

    pub fn glsl(&mut self, function: GlslStd450Op, ty: Type, operands: &[u32]) -> Id {
        let set = self.glsl.unwrap_or_else(|| self.id());
        self.glsl = Some(set);
        let (ty, id) = (self.ty(ty), self.id());
        push(&mut self.code, Spv::ExtInst, &[ty, id, set, function as u32], operands);
        id
    }

    /// `op` on an integer and a constant of its type.
    pub fn op_int(&mut self, op: Spv, ty: Type, value: Id, bits: u64) -> Id {
        let constant = self.splat(ty, bits);
        self.op(op, ty, &[value, constant])
    }

    /// A pointer to a part of what `base` points to.
    pub fn chain(&mut self, class: StorageClass, pointee: Id, base: Id, indices: &[Id]) -> Id {
        if indices.is_empty() {
            return base;
        }
        let (pointer, id) = (self.pointer(class, pointee), self.id());
        push(&mut self.code, Spv::AccessChain, &[pointer, id, base], indices);
        id
    }

    pub fn load(&mut self, class: StorageClass, ty: Type, base: Id, indices: &[Id]) -> Id {
        let ty = self.ty(ty);
        let pointer = self.chain(class, ty, base, indices);
        self.typed(Spv::Load, ty, &[pointer])
    }

    pub fn store(&mut self, class: StorageClass, ty: Type, base: Id, indices: &[Id], value: Id) {
        let ty = self.ty(ty);
        let pointer = self.chain(class, ty, base, indices);
        self.statement(Spv::Store, &[pointer, value]);
    }

    /// Lane `lane` of a value of type `ty`.
    pub fn lane(&mut self, value: Id, ty: Type, lane: usize) -> Id {
        if ty.lanes() == 1 { value } else { self.op(Spv::CompositeExtract, ty.with_lanes(1), &[value, lane as u32]) }
    }

    pub fn compose(&mut self, ty: Type, parts: &[Id]) -> Id {
        if let [whole] = parts { *whole } else { self.op(Spv::CompositeConstruct, ty, parts) }
    }

    /// The same bits as another type, which may be the same one.
    pub fn cast(&mut self, value: Id, from: Type, to: Type) -> Id {
        if from == to { value } else { self.op(Spv::Bitcast, to, &[value]) }
    }

    /// Takes out the arithmetic whose results nothing uses. A literal may pass for a use, which only keeps more.
    pub fn remove_unused_values(&mut self) {
        use Spv::*;
        const REMOVABLE: [Spv; 12] = [
            VectorShuffle,
            CompositeConstruct,
            CompositeExtract,
            Transpose,
            FAdd,
            FMul,
            FNegate,
            Dot,
            VectorTimesScalar,
            VectorTimesMatrix,
            MatrixTimesVector,
            ExtInst,
        ];
        let words = |section: &Section| section.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<u32>>();
        let (code, decorations) = (words(&self.code), words(&self.decorations));
        let (mut instructions, mut uses) =
            (instructions_of(&code).collect::<Vec<_>>(), vec![0u32; self.next_id as usize]);
        let operands =
            instructions.iter().flat_map(|it| &it[1..]).chain(instructions_of(&decorations).map(|it| &it[1]));
        operands.for_each(|&word| uses.get_mut(word as usize).into_iter().for_each(|count| *count += 1));
        for instruction in instructions.iter_mut().rev() {
            let op = REMOVABLE.into_iter().find(|&op| op as u32 == instruction[0] & 0xffff);
            // The one mention of an unused result is its definition.
            if op.is_some_and(|op| {
                (op != ExtInst || Some(instruction[3]) == self.glsl) && uses[instruction[2] as usize] == 1
            }) {
                for &word in &std::mem::take(instruction)[1..] {
                    uses.get_mut(word as usize).into_iter().for_each(|count| *count -= 1);
                }
            }
        }
        self.code = instructions.into_iter().flatten().map(|word| word.to_le_bytes()).collect();
    }

    /// Makes an entry point of a function, with the variables and modes since the last one.
    pub fn end_entry_point(&mut self, model: ExecutionModel, entry: Id, name: &str) {
        self.has_overflowed |= self.interface.len() + 300 >= MAX_INSTRUCTION_WORDS;
        let mut named = literal(name);
        self.interface.drain(..).for_each(|id| named.push(id));
        push(&mut self.entry_points, Spv::EntryPoint, &[model as u32, entry], &named);
        for (mode, operands) in self.modes.drain(..) {
            push(&mut self.entry_modes, Spv::ExecutionMode, &[entry, mode as u32], &operands);
        }
    }

    pub fn finish(&self) -> Vec<u8> {
        let has_addresses = self.capabilities.contains(&Capability::PhysicalStorageBufferAddresses);
        let addressing =
            if has_addresses { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        let sections = [
            &self.entry_points,
            &self.entry_modes,
            &self.strings,
            &self.names,
            &self.decorations,
            &self.globals,
            &self.code,
        ];
        let mut head = Section::with_capacity(96 + sections.iter().map(|section| section.len()).sum::<usize>());
        head.extend([::spirv::MAGIC_NUMBER, 1 << 16 | self.version << 8, 0, self.next_id, 0].map(u32::to_le_bytes));
        self.capabilities.iter().for_each(|&capability| push(&mut head, Spv::Capability, &[capability as u32], &[]));
        self.all_extensions().for_each(|name| push(&mut head, Spv::Extension, &[], &literal(name)));
        if let Some(id) = self.glsl {
            push(&mut head, Spv::ExtInstImport, &[id], &literal("GLSL.std.450"));
        }
        if let Some(id) = self.debug_printf {
            push(&mut head, Spv::ExtInstImport, &[id], &literal("NonSemantic.DebugPrintf"));
        }
        push(&mut head, Spv::MemoryModel, &[addressing as u32, MemoryModel::GLSL450 as u32], &[]);
        sections.iter().for_each(|section| head.extend_from_slice(section));
        head.into_flattened()
    }

    /// Whether ids, variables and instructions are all within SPIR-V's universal limits.
    pub fn fits(&self) -> bool {
        !self.has_overflowed && self.next_id <= 0x3f_ffff
    }
}
