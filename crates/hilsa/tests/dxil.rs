//! DXIL that DXC would not write: forward references, and faults.

use hilsa::{NoIncludes, Options, Origin, Target};

/// Writes LLVM's bitstream without abbreviations.
#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn fixed(&mut self, value: u64, width: usize) {
        self.0.extend((0..width).map(|bit| value >> bit & 1 != 0));
    }

    fn variable(&mut self, mut value: u64, width: usize) {
        while value >> (width - 1) != 0 {
            self.fixed(value | 1 << (width - 1), width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn record(&mut self, code: u64, fields: &[u64]) {
        self.fixed(3, 2);
        [code, fields.len() as u64].iter().chain(fields).for_each(|&number| self.variable(number, 6));
    }

    fn text(&mut self, code: u64, before: &[u64], text: &str) {
        self.record(code, &before.iter().copied().chain(text.bytes().map(u64::from)).collect::<Vec<_>>());
    }

    fn block(&mut self, id: u64, write: impl FnOnce(&mut Bits)) {
        let mut inner = Bits::default();
        write(&mut inner);
        inner.0.resize((inner.0.len() + 2).next_multiple_of(32), false);
        self.fixed(1, 2);
        self.variable(id, 8);
        self.variable(2, 4);
        self.0.resize(self.0.len().next_multiple_of(32), false);
        self.fixed(inner.0.len() as u64 / 32, 32);
        self.0.extend(inner.0);
    }
}

// Types.
const I32: u64 = 1;
const FLOAT: u64 = 2;
// Values. The body's results follow.
const STORE_OUTPUT: u64 = 1;
const ZERO: u64 = 2;
const ONE: u64 = 3;
const FIVE: u64 = 4;
const FIRST_RESULT: u64 = 6;
// Instructions.
const BINARY: u64 = 2;
const RETURN: u64 = 10;
const BRANCH: u64 = 11;
const CALL: u64 = 34;

/// A vertex shader with one `uint` output.
fn shader(blocks: u64, body: &[(u64, Vec<u64>)]) -> Vec<u8> {
    let mut bits = Bits::default();
    bits.fixed(0xdec04342, 32);
    bits.block(8, |module| {
        module.record(1, &[1]);
        module.block(17, |types| {
            let records: [(_, &[_]); 5] =
                [(2, &[]), (7, &[32]), (3, &[]), (21, &[0, 0]), (21, &[0, 0, I32, I32, I32, I32, I32])];
            records.into_iter().for_each(|(code, fields)| types.record(code, fields));
        });
        module.record(8, &[3, 0, 0, 0, 0]);
        module.record(8, &[4, 0, 1, 0, 0]);
        module.block(11, |constants| [0, 1, 5, 6].into_iter().for_each(|number| constants.record(4, &[number << 1])));
        module.block(15, |metadata| {
            // A tuple counts from 1: the function, 0, 1, 5, 6, "vs", and then the tuples.
            [0, 2, 3, 4, 5].into_iter().for_each(|value| metadata.record(2, &[I32, value]));
            metadata.text(1, &[], "vs");
            let tuples: [&[_]; 5] =
                [&[6, 5, 2], &[2, 6, 4, 2, 0, 2, 3, 3, 2, 2, 0], &[8], &[0, 9, 0], &[1, 6, 10, 0, 0]];
            tuples.into_iter().for_each(|items| metadata.record(3, items));
            for (name, node) in [("dx.shaderModel", 6), ("dx.entryPoints", 10)] {
                metadata.text(4, &[], name);
                metadata.record(10, &[node]);
            }
        });
        module.block(14, |symbols| symbols.text(1, &[STORE_OUTPUT], "dx.op.storeOutput.i32"));
        module.block(12, |function| {
            function.record(1, &[blocks]);
            body.iter().for_each(|(code, fields)| function.record(*code, fields));
        });
    });
    let bitcode: Vec<u8> =
        bits.0.chunks(8).map(|byte| byte.iter().rfold(0, |value, &bit| value << 1 | u8::from(bit))).collect();
    let (size, [container, dxil]) = (bitcode.len() as u32, [*b"DXBC", *b"DXIL"].map(u32::from_le_bytes));
    let head =
        [container, 0, 0, 0, 0, 1, 68 + size, 1, 36, dxil, 24 + size, 0x10060, 6 + size / 4, dxil, 0x100, 16, size];
    head.into_iter().flat_map(u32::to_le_bytes).chain(bitcode).collect()
}

/// Operands are distances back from the next value's number.
fn relative(next: u64, value: u64) -> u64 {
    (next as u32).wrapping_sub(value as u32).into()
}

/// Block 1 stores `x * x`, where `x` is the `1 + 5` of block 2, which runs first.
fn forward_reference(stated_type: u64, later: u64) -> Vec<u8> {
    let (product, x) = (FIRST_RESULT, FIRST_RESULT + 1);
    let store = [STORE_OUTPUT, FIVE, ZERO, ZERO, ZERO, product].map(|value| relative(x, value));
    let body = [
        (BRANCH, vec![2]),
        (BINARY, vec![relative(product, later), stated_type, relative(product, later), 2]),
        (CALL, [&[0, 0][..], &store[..if stated_type == I32 { 6 } else { 5 }], &[relative(x, ZERO)]].concat()),
        (RETURN, vec![]),
        (BINARY, vec![relative(x, ONE), relative(x, FIVE), 0]),
        (BRANCH, vec![1]),
    ];
    shader(3, &body)
}

fn lift(shader: &[u8]) -> Result<String, hilsa::Error> {
    let mut options = Options::default();
    options.target = Target::Ir;
    hilsa::compile(shader, &options, &mut NoIncludes).map(|output| String::from_utf8(output.code).unwrap())
}

#[test]
fn any_instruction_may_use_a_later_value() {
    let shader = forward_reference(I32, FIRST_RESULT + 1);
    let ir = lift(&shader).unwrap();
    assert!(ir.contains("36") && ir.contains("store_output"), "{ir}");
    let listing = hilsa::disassemble(&shader, &Default::default()).unwrap();
    assert!(listing.contains("%2 = mul i32 %4, %4"), "{listing}");
}

#[test]
fn a_wrong_forward_reference_is_located() {
    for (shader, cause) in [
        (forward_reference(FLOAT, FIRST_RESULT + 1), "later defined as another"),
        (forward_reference(I32, FIRST_RESULT + 9), "never defined"),
        (forward_reference(I32, FIRST_RESULT), "before it is defined"),
    ] {
        let error = lift(&shader).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(matches!(error.diagnostics[0].origin, Origin::Offset(offset) if offset > 68 && offset < shader.len()));
    }
}

#[test]
fn a_count_of_blocks_allocates_nothing() {
    let error = lift(&shader(1 << 40, &[(RETURN, vec![])])).unwrap_err();
    assert!(error.to_string().contains("claims 1099511627776 blocks"), "{error}");
}

#[test]
fn no_changed_bit_causes_a_panic() {
    let shader = forward_reference(I32, FIRST_RESULT + 1);
    let mut refusals = 0;
    for bit in 8 * 36..8 * shader.len() {
        let mut changed = shader.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        let _ = hilsa::disassemble(&changed, &Default::default());
        refusals += usize::from(hilsa::compile(&changed, &Options::default(), &mut NoIncludes).is_err());
    }
    assert!(refusals > shader.len());
}
