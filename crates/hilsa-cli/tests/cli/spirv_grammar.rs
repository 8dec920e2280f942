//! The grammar by which Hilsa lists SPIR-V is Khronos's, as the crate `rspirv` has it. Blessing writes it again.

use rspirv::dr::Operand;
use rspirv::grammar::{
    GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier,
};
use rspirv::spirv;

fn kinds(operands: &[LogicalOperand]) -> String {
    let kind = |operand: &LogicalOperand| {
        let name = match &operand.kind {
            OperandKind::IdResultType => "T".into(),
            OperandKind::IdResult => "R".into(),
            OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => "I".into(),
            OperandKind::LiteralInteger => "N".into(),
            OperandKind::LiteralString => "S".into(),
            OperandKind::LiteralContextDependentNumber => "C".into(),
            OperandKind::LiteralExtInstInteger => "X".into(),
            OperandKind::LiteralSpecConstantOpInteger => "O".into(),
            OperandKind::PairLiteralIntegerIdRef => "C I".into(),
            OperandKind::PairIdRefLiteralInteger => "I N".into(),
            OperandKind::PairIdRefIdRef => "I I".into(),
            other => format!("{other:?}"),
        };
        format!("{} {name}", if operand.quantifier == OperandQuantifier::ZeroOrMore { " *" } else { "" })
    };
    operands.iter().map(kind).collect()
}

/// `NON_PRIVATE_TEXEL` is `NonPrivateTexel`.
fn bit_name(constant: &str) -> String {
    let word = |word: &str| match word {
        "NAN" => "NaN".into(),
        "NSZ" | "INTEL" | "KHR" | "EXT" | "ALTERA" => word.into(),
        _ => word[..1].to_owned() + &word[1..].to_lowercase(),
    };
    constant.split('_').map(word).collect()
}

macro_rules! enumerations {
    ($($kind:ident)*) => {
        [$({
            let line = |number| {
                let value = spirv::$kind::from_u32(number)?;
                let name = format!("{value:?}");
                let name = if stringify!($kind) == "Dim" { name.trim_start_matches("Dim") } else { &name };
                Some(format!("{number} {name}{}\n", kinds(&Operand::$kind(value).additional_operands())))
            };
            format!("{}:\n{}", stringify!($kind), (0..8192).filter_map(line).collect::<String>())
        }),*].concat()
    };
}

macro_rules! masks {
    ($($kind:ident)*) => {
        [$({
            let line = |(name, bit): (&str, spirv::$kind)| {
                format!("{} {}{}\n", bit.bits(), bit_name(name), kinds(&Operand::$kind(bit).additional_operands()))
            };
            format!("{}|\n0 None\n{}", stringify!($kind), spirv::$kind::all().iter_names().map(line).collect::<String>())
        }),*].concat()
    };
}

#[test]
fn the_grammar_of_listings_is_up_to_date() {
    let core = INSTRUCTION_TABLE.iter().map(|it| format!("{} {}{}\n", it.opcode as u32, it.opname, kinds(it.operands)));
    let extended = GLSL_STD_450_INSTRUCTION_TABLE.iter().map(|it| format!("{} {}\n", u32::from(it.opcode), it.opname));
    let sections = [
        format!("Op:\n{}GLSL.std.450:\n{}", core.collect::<String>(), extended.collect::<String>()),
        enumerations!(
            SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim ImageFormat
            FPRoundingMode LinkageType Decoration BuiltIn GroupOperation Capability PackedVectorFormat
        ),
        masks!(ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemoryAccess),
    ];
    hilsa_expect::check_file("../hilsa-formats/src/spirv_listing/grammar.txt", &sections.concat());
}
