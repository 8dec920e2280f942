//! Looking into a SPIR-V module, and changing it into one that only another compiler would write.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

pub struct Module {
    header: Vec<u32>,
    pub instructions: Vec<(Op, Vec<u32>)>,
}

impl Module {
    pub fn of(output: &hilsa::Output) -> Self {
        let words: Vec<u32> = output.code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let (mut instructions, mut rest) = (Vec::new(), &words[5..]);
        while let Some(&first) = rest.first() {
            let whole = rest.split_off(..first as usize >> 16).unwrap();
            instructions.push((Op::from_u32(first & 0xffff).unwrap(), whole[1..].to_vec()));
        }
        Self { header: words[..5].to_vec(), instructions }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let words = |(op, operands): &(Op, Vec<u32>)| {
            [&[(operands.len() as u32 + 1) << 16 | *op as u32], &operands[..]].concat()
        };
        self.header.iter().copied().chain(self.instructions.iter().flat_map(words)).flat_map(u32::to_le_bytes).collect()
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        self.instructions.iter().filter(move |it| it.0 == op).map(|it| &it.1[..])
    }

    pub fn all_mut(&mut self, op: Op) -> impl Iterator<Item = &mut Vec<u32>> {
        self.instructions.iter_mut().filter(move |it| it.0 == op).map(|it| &mut it.1)
    }

    /// Each id that has a decoration, with its operand or 0.
    pub fn decorated(&self, decoration: Decoration) -> Vec<(u32, u32)> {
        let matching = self.all(Op::Decorate).filter(|it| it[1] == decoration as u32);
        matching.map(|it| (it[0], it.get(2).copied().unwrap_or(0))).collect()
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration) {
        let first = self.instructions.iter().position(|it| it.0 == Op::Decorate).unwrap();
        self.instructions.insert(first, (Op::Decorate, vec![id, decoration as u32]));
    }

    /// The text in each instruction of this kind, which starts at an operand.
    pub fn texts(&self, op: Op, first: usize) -> Vec<String> {
        let text = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&it| it != 0).collect();
        self.all(op).map(|it| String::from_utf8(text(&it[first..])).unwrap()).collect()
    }

    pub fn has_builtin(&self, builtin: BuiltIn) -> bool {
        self.decorated(Decoration::BuiltIn).iter().any(|it| it.1 == builtin as u32)
    }

    /// The operands of each execution mode of this kind.
    pub fn modes(&self, mode: ExecutionMode) -> Vec<Vec<u32>> {
        self.all(Op::ExecutionMode).filter(|it| it[1] == mode as u32).map(|it| it[2..].to_vec()).collect()
    }

    /// The location and the type of each input or output that has one, in order.
    pub fn varyings(&self, class: StorageClass) -> Vec<(u32, String)> {
        let varying = |(id, location)| {
            let variable = self.all(Op::Variable).find(|it| it[1] == id && it[2] == class as u32)?;
            Some((location, self.type_name(variable[0])))
        };
        let mut varyings: Vec<_> = self.decorated(Decoration::Location).into_iter().filter_map(varying).collect();
        varyings.sort();
        varyings
    }

    fn type_name(&self, id: u32) -> String {
        match self.instructions.iter().find(|it| it.0.is_type() && it.1[0] == id).unwrap() {
            (Op::TypePointer, operands) => self.type_name(operands[2]),
            (Op::TypeArray, operands) => self.type_name(operands[1]) + "[]",
            (Op::TypeVector, operands) => format!("{}{}", self.type_name(operands[1]), operands[2]),
            (op, _) => format!("{op:?}").replace("Type", ""),
        }
    }
}
