//! Every warning: FXC's number, a name, and the words. Numbers from 9000 on are Hilsa's own.

use super::Warning;

table! { Warning:
    1503 warning_directive(text) "#warning {text}";
    1515 UNTERMINATED_MACRO_CALL "this macro call has no closing parenthesis";
    1516 macro_argument_count(name, count) "macro '{name}' takes {count} arguments";
    1519 macro_redefined(name) "macro '{name}' is redefined";
    3017 MISMATCHED_DEFAULT "these values are of other types; as in FXC, there is no initial value";
    3078 loop_variable_hides(name) "the loop's '{name}' hides the earlier one, after the loop too";
    3081 USELESS_COMMA "what stands before this comma has no effect; is a constructor meant?";
    3090 direct3d9_sampler_state(name) "'{name}' is a state of Direct3D 9's samplers, and is ignored";
    3092 NEGATED_UNSIGNED "the negation of an unsigned number is still unsigned";
    3203 MIXED_SIGNS "this compares a signed number with an unsigned one";
    3205 NARROWING "this conversion to a smaller type may lose data";
    3206 TRUNCATION "implicit truncation of vector type";
    3207 INITIALIZED_CONST_UNIFORM "this is a uniform, which the program must set; a constant is 'static const'";
    3504 REACHED_INDEX_OUT_OF_BOUNDS "this index is out of bounds";
    3530 CAPITAL_PACK_OFFSET "as in FXC, a packoffset with a capital C has no effect";
    3553 GRADIENT_FORCES_UNROLL_IN_DIRECT3D9
        "this gradient is in a loop whose turns vary by pixel, so the loop is unrolled if it can be";
    3554 attribute_of_other_stage(name) "[{name}] has no effect on this kind of shader";
    3554 INTEGER_MAX_TESS_FACTOR "[maxtessfactor] takes a float; as in FXC, this one has no effect";
    3554 MISPLACED_ATTRIBUTE "this attribute has no effect here";
    3556 SIGNED_DIVISION "signed division is much slower than unsigned";
    3557 SINGLE_ITERATION_LOOP "this loop turns at most once";
    3568 unknown_pragma(word) "the unknown pragma '{word}' has no effect";
    3570 GRADIENT_FORCES_UNROLL
        "this gradient is in a loop whose turns vary by pixel, so the loop is unrolled if it can be";
    3571 POW_OF_NEGATIVE "pow has no value for a negative base; take its abs, or clamp it";
    3576 SEMANTIC_OVERRIDES_FIELDS "this semantic takes the place of those of the struct's fields";
    3578 output_partly_unset(name, semantic) "'{name}' leaves part of {semantic} unset";
    3581 ABS_OF_UNSIGNED "the abs of an unsigned number is that number";
    3582 OFFSET_FORCES_UNROLL "a texel offset must be a constant, so the loop is unrolled";
    3595 GRADIENT_IN_ROLLED_LOOP "this gradient is in a loop whose turns vary by pixel, so it may be undefined";
    4000 unset_on_some_path(name) "'{name}' is not set on every path";
    4008 DIVISION_BY_ZERO "division by zero";
    9001 DEBUG_INTRINSIC_IGNORED "this target has no printf, errorf or abort, so it is left out";
    9100 promoted_type(ty) "'{ty}' has at least 16 bits from shader model 6.0 on";
    9001 print_left_out(fault) "printf is left out: {fault}";
    9005 COMMENT_TAKES_NEXT_LINE
        "this comment ends in a backslash, or in a character whose last byte is one, so it takes in the next line";
    9105 VALUE_FOR_PADDING "this value goes to a bit field without a name; DXC's DXIL gives it to the next field instead";
    9123 not_exported(name) "'{name}' takes or gives an object, so it is not exported";
    9102 unknown_vulkan_attribute(name) "there is no attribute [[{name}]], so it is ignored";
}

/// Whether DXC has the warnings of this number too: those of directives, truncation and division by zero.
pub(super) fn is_given_by_dxc(number: u16) -> bool {
    matches!(number, 1503 | 1519 | 3206 | 4008 | 9001..)
}

/// Whether `-Wgroup` of DXC names the warning of this number.
pub fn is_in_warning_group(number: u16, group: &str) -> bool {
    match group {
        "everything" => true,
        "conversion" => matches!(number, 3205 | 3206),
        "division-by-zero" => number == 4008,
        "macro-redefined" => number == 1519,
        _ => false,
    }
}
