//! SPIR-V from HLSL keeps the structs, matrices and names of its buffers.

use crate::spirv_module::Module;
use crate::*;
use hilsa::interface::{Variable, VariableClass};
use spirv::{Decoration, Op};

const LIGHTS: &str = "
    struct Light { float3 direction; int level; float3 color; };
    cbuffer Frame { float3x4 world; Light lights[4]; uint count; };
    struct Particle { float3 position, speed; };
    StructuredBuffer<Particle> particles;
    float3 main(float4 p : P, uint i : I) : SV_Target {
        return mul(world, p) + lights[i].color * count + particles[i].speed;
    }";

fn members(module: &Module) -> Vec<Variable> {
    let reflection = try_compile(module.bytes(), |_| {}).unwrap().reflection;
    reflection.resources().iter().flat_map(|resource| resource.variables.clone()).collect()
}

#[test]
fn members_keep_their_names_types_and_offsets() {
    let module = Module::of(&hlsl(LIGHTS, "ps_5_0", "main"));
    let [world, lights, count, data] = &members(&module)[..] else { panic!("{:?}", members(&module)) };
    assert_eq!((&*world.ty.name, world.ty.class), ("float3x4", VariableClass::ColumnMajorMatrix));
    assert_eq!((lights.offset, lights.ty.elements, lights.ty.array_stride), (64, 4, Some(32)));
    let fields = |it: &Variable| {
        it.ty.members.iter().map(|it| format!("{} {}@{}", it.ty.name, it.name, it.offset)).collect::<Vec<_>>()
    };
    assert_eq!(fields(lights), ["float3 direction@0", "int level@12", "float3 color@16"]);
    assert_eq!((&*count.name, count.offset), ("count", 188));
    // Vulkan cannot put a vector at byte 12 of 24, so these are arrays.
    assert_eq!(fields(data), ["float position@0", "float speed@12"]);
}

#[test]
fn a_member_in_padding_needs_a_second_block_unless_the_layout_may_be_scalar() {
    let bindings = |output: &Output| Module::of(output).decorated(Decoration::Binding).len();
    assert_eq!(bindings(&hlsl(LIGHTS, "ps_5_0", "main")), 3);
    let scalar = try_hlsl(LIGHTS, "ps_5_0", "main", |options| options.spirv.scalar_block_layout = true).unwrap();
    assert_eq!(bindings(&scalar), 2);
    assert!(scalar.reflection.requirements().features.contains(&"scalarBlockLayout"));
    assert_eq!(members(&Module::of(&scalar))[3].ty.members[1].ty.name, "float3");
}

#[test]
fn reflection_is_the_same_with_and_without_members() {
    let flat = try_hlsl(LIGHTS, "ps_5_0", "main", |options| options.spirv.flat_buffers = true).unwrap();
    assert_eq!(Module::of(&flat).all(Op::MemberName).count(), 0);
    assert_eq!(flat.reflection.resources(), hlsl(LIGHTS, "ps_5_0", "main").reflection.resources());
}

#[test]
fn a_buffer_that_vulkan_cannot_lay_out_is_plain_rows() {
    let source = "struct Odd { float a[2]; float b; }; Odd odd; float main() : SV_Target { return odd.b; }";
    let module = Module::of(&hlsl(source, "ps_5_0", "main"));
    assert_eq!((module.all(Op::MemberName).count(), module.decorated(Decoration::Binding).len()), (0, 1));
}

#[test]
fn a_copy_of_a_read_only_struct_is_no_private_array() {
    let source = "struct Row { float4 cells[8]; }; StructuredBuffer<Row> rows;
        float4 main(uint2 i : I) : SV_Target { Row row = rows[i.x]; return row.cells[i.y]; }";
    let module = Module::of(&hlsl(source, "ps_5_0", "main"));
    assert!(module.all(Op::Variable).all(|it| it[2] != spirv::StorageClass::Private as u32));
}

#[test]
fn printf_is_kept_with_its_values() {
    let source = r#"[numthreads(1, 1, 1)] void main(uint2 id : SV_GroupID) { printf("at %v2u: %.1f\n", id, 1); }"#;
    let module = Module::of(&hlsl(source, "cs_5_0", "main"));
    assert_eq!(module.texts(Op::String, 1), ["at %u, %u: %.1f\n"]);
    assert_eq!(module.all(Op::ExtInst).map(<[u32]>::len).collect::<Vec<_>>(), [8]);
    let again = try_compile(module.bytes(), |_| {}).unwrap();
    assert_eq!(Module::of(&again).texts(Op::String, 1), module.texts(Op::String, 1));
    let dxbc = try_compile(module.bytes(), |options| options.target = hilsa::Target::Dxbc).unwrap();
    assert!(dxbc.warnings[0].message.contains("no printf"));
}
