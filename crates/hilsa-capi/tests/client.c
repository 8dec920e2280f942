/* A client of both C interfaces. `cargo xtask check c-api` builds it against Hilsa's vkd3d_shader.h and against the
 * system's, and runs it under valgrind. */

#include <hilsa_d3dcompiler.h>
#include <vkd3d_shader.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "client.c:%d: %s\n", line, condition);
        exit(1);
    }
}

static const char source[] = "#include \"tint.hlsli\"\n"
        "Texture2D image : register(t3);\n"
        "SamplerState smooth : register(s1);\n"
        "float4 main(float2 uv : TEXCOORD2) : SV_Target { return image.Sample(smooth, uv) * tint * GAIN; }\n";
static const char header[] = "cbuffer Look : register(b2) { float pad; float3 unused; float4 tint; };";
static const D3D_SHADER_MACRO macros[] = {{"GAIN", "3"}, {NULL, NULL}};

static int32_t HILSA_WINAPI open_include(ID3DInclude *include, uint32_t is_system, const char *name, const void *parent,
        const void **data, uint32_t *size)
{
    CHECK(include && !is_system && !parent && !strcmp(name, "tint.hlsli"));
    *data = strdup(header);
    *size = strlen(header);
    return 0;
}

static int32_t HILSA_WINAPI close_include(ID3DInclude *include, const void *data)
{
    CHECK(include != NULL);
    free((void *)data);
    return 0;
}

static const struct ID3DIncludeVtbl include_table = {open_include, close_include};
static ID3DInclude include = {&include_table};

static struct vkd3d_shader_code contents(ID3DBlob *blob)
{
    return (struct vkd3d_shader_code){blob->lpVtbl->GetBufferPointer(blob), blob->lpVtbl->GetBufferSize(blob)};
}

/* Releases a blob of text, which must hold this part. */
static void check_text(ID3DBlob *blob, const char *part)
{
    CHECK(strstr(contents(blob).code, part) != NULL);
    CHECK(blob->lpVtbl->Release(blob) == 0);
}

static ID3DBlob *compile(void)
{
    ID3DBlob *code, *text;

    CHECK(D3DCompile(source, strlen(source), "a.hlsl", NULL, &include, "main", "ps_5_0", 0, 0, &code, &text) < 0);
    check_text(text, "a.hlsl(4,");
    CHECK(!D3DPreprocess(source, strlen(source), NULL, macros, &include, &text, NULL));
    check_text(text, "Look");
    CHECK(!D3DCompile(source, strlen(source), NULL, macros, &include, "main", "ps_5_0", 0, 0, &code, &text) && !text);
    CHECK(!D3DDisassemble(contents(code).code, contents(code).size, 0, NULL, &text));
    check_text(text, "dcl_sampler s1");
    return code;
}

/* The reflection interfaces, as tables of methods that take at most two arguments. */
typedef uintptr_t (HILSA_WINAPI *method)(void *object, uintptr_t first, uintptr_t second);
#define CALL(object, slot, first, second) (*(method **)(object))[slot](object, (uintptr_t)(first), (uintptr_t)(second))

static void reflect(struct vkd3d_shader_code dxbc)
{
    static const uint32_t d3d11[] = {0x8d536ca1, 0x49560cca, 0x697837a8, 0x84557563};
    struct { const char *name; uint32_t numbers[8]; } described = {0};
    struct { const char *name; uint32_t offset, size, flags; void *initial; uint32_t slots[4]; } tint = {0};
    void *shader, *variable;

    CHECK(!D3DReflect(dxbc.code, dxbc.size, d3d11, &shader));
    CHECK(!(uint32_t)CALL(shader, 11, "image", &described) && described.numbers[1] == 3 && !described.numbers[7]);
    CHECK(!(uint32_t)CALL(shader, 7, 0, &described) && !strcmp(described.name, "TEXCOORD") && described.numbers[0] == 2);
    variable = (void *)CALL(shader, 10, "tint", 0);
    CHECK(!(uint32_t)CALL(variable, 0, &tint, 0) && tint.offset == 16 && tint.size == 16 && tint.flags == 2);
    variable = (void *)CALL(shader, 10, "absent", 0);
    CHECK((int32_t)CALL(variable, 0, &tint, 0) < 0);
    CHECK(!(uint32_t)CALL(shader, 2, 0, 0));
}

static void take_parts(struct vkd3d_shader_code dxbc)
{
    struct vkd3d_shader_signature signature;
    struct vkd3d_shader_signature_element *uv;
    struct vkd3d_shader_code part;
    ID3DBlob *blob;

    CHECK(!D3DStripShader(dxbc.code, dxbc.size, 1, &blob) && contents(blob).size < dxbc.size);
    blob->lpVtbl->Release(blob);
    CHECK(!D3DGetInputSignatureBlob(dxbc.code, dxbc.size, &blob));
    part = contents(blob);
    CHECK(!vkd3d_shader_parse_input_signature(&part, &signature, NULL));
    uv = vkd3d_shader_find_signature_element(&signature, "texcoord", 2, 0);
    CHECK(uv && uv->mask == 3 && uv->component_type == VKD3D_SHADER_COMPONENT_FLOAT);
    vkd3d_shader_free_shader_signature(&signature);
    blob->lpVtbl->Release(blob);
}

static void translate(struct vkd3d_shader_code dxbc)
{
    struct vkd3d_shader_scan_descriptor_info found = {.type = VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DESCRIPTOR_INFO};
    struct vkd3d_shader_interface_info interface = {.type = VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO};
    struct vkd3d_shader_compile_info info = {.next = &found, .source = dxbc, .log_level = VKD3D_SHADER_LOG_INFO,
            .source_type = VKD3D_SHADER_SOURCE_DXBC_TPF, .target_type = VKD3D_SHADER_TARGET_SPIRV_BINARY};
    struct vkd3d_shader_resource_binding bindings[3];
    struct vkd3d_shader_code spirv;
    char *messages;

    CHECK(!vkd3d_shader_scan(&info, NULL) && found.descriptor_count == 3);
    for (unsigned int i = 0; i < 3; ++i) {
        bindings[i] = (struct vkd3d_shader_resource_binding){.type = found.descriptors[i].type,
                .register_index = found.descriptors[i].register_index, .binding = {1, 40 + i, 1}};
    }
    vkd3d_shader_free_scan_descriptor_info(&found);

    info.next = &interface;
    interface.bindings = bindings;
    interface.binding_count = 2;
    CHECK(vkd3d_shader_compile(&info, &spirv, &messages) < 0 && strstr(messages, "no binding"));
    vkd3d_shader_free_messages(messages);
    interface.binding_count = 3;
    CHECK(!vkd3d_shader_compile(&info, &spirv, NULL) && *(const uint32_t *)spirv.code == 0x07230203);
    vkd3d_shader_free_shader_code(&spirv);
    info.source.size /= 2;
    CHECK(vkd3d_shader_compile(&info, &spirv, NULL) < 0);
}

static void convert_root_signature(void)
{
    const struct vkd3d_shader_descriptor_range range = {VKD3D_SHADER_DESCRIPTOR_TYPE_SRV, 4, 3, 0, 7};
    const struct vkd3d_shader_root_parameter table = {.u.descriptor_table = {1, &range}};
    struct vkd3d_shader_versioned_root_signature_desc old = {VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_0,
            {.v_1_0 = {.parameter_count = 1, .parameters = &table}}}, parsed, converted;
    const struct vkd3d_shader_descriptor_range1 *newer;
    struct vkd3d_shader_code bytes;

    CHECK(!vkd3d_shader_serialize_root_signature(&old, &bytes, NULL));
    CHECK(!vkd3d_shader_parse_root_signature(&bytes, &parsed, NULL));
    CHECK(!vkd3d_shader_convert_root_signature(&converted, VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_1, &parsed));
    newer = converted.u.v_1_1.parameters[0].u.descriptor_table.descriptor_ranges;
    CHECK(newer->descriptor_count == 4 && newer->flags == 3 && newer->descriptor_table_offset == 7);
    vkd3d_shader_free_root_signature(&converted);
    vkd3d_shader_free_root_signature(&parsed);
    vkd3d_shader_free_shader_code(&bytes);
}

static void *run(void *nothing)
{
    ID3DBlob *code = compile();

    reflect(contents(code));
    take_parts(contents(code));
    translate(contents(code));
    convert_root_signature();
    code->lpVtbl->Release(code);
    return nothing;
}

int main(void)
{
    pthread_t threads[3];

    for (int i = 0; i < 3; ++i)
        CHECK(!pthread_create(&threads[i], NULL, run, NULL));
    for (int i = 0; i < 3; ++i)
        CHECK(!pthread_join(threads[i], NULL));
    CHECK(strstr(vkd3d_shader_get_version(NULL, NULL), "Hilsa") != NULL);
    return 0;
}
