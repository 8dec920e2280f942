/* Hilsa's declarations of the interface of libvkd3d-shader 1.17. docs/c-api.md says where the two differ.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */

#ifndef HILSA_VKD3D_SHADER_H
#define HILSA_VKD3D_SHADER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* vkd3d's other headers may have declared these. */
#ifndef __VKD3D_TYPES_H
#define __VKD3D_TYPES_H
#define VKD3D_FORCE_32_BIT_ENUM(name) name##_FORCE_32BIT = 0x7fffffff
#define VKD3D_IMPORT
#define VKD3D_EXPORT

enum vkd3d_result {
    VKD3D_ERROR_MORE_DATA = -8,
    VKD3D_ERROR_NOT_FOUND,
    VKD3D_ERROR_KEY_ALREADY_EXISTS,
    VKD3D_ERROR_NOT_IMPLEMENTED,
    VKD3D_ERROR_INVALID_SHADER,
    VKD3D_ERROR_INVALID_ARGUMENT,
    VKD3D_ERROR_OUT_OF_MEMORY,
    VKD3D_ERROR,
    VKD3D_OK,
    VKD3D_FALSE,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_RESULT),
};

typedef void (*PFN_vkd3d_log)(const char *format, va_list args);
#endif

/* ---- Requests ---- */

struct vkd3d_shader_code {
    const void *code;
    size_t size;
};

enum vkd3d_shader_source_type {
    VKD3D_SHADER_SOURCE_NONE,
    VKD3D_SHADER_SOURCE_DXBC_TPF,
    VKD3D_SHADER_SOURCE_HLSL,
    VKD3D_SHADER_SOURCE_D3D_BYTECODE,
    VKD3D_SHADER_SOURCE_DXBC_DXIL,
    VKD3D_SHADER_SOURCE_FX,
    VKD3D_SHADER_SOURCE_TX,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_SOURCE_TYPE),
};

enum vkd3d_shader_target_type {
    VKD3D_SHADER_TARGET_NONE,
    VKD3D_SHADER_TARGET_SPIRV_BINARY,
    VKD3D_SHADER_TARGET_SPIRV_TEXT,
    VKD3D_SHADER_TARGET_D3D_ASM,
    VKD3D_SHADER_TARGET_D3D_BYTECODE,
    VKD3D_SHADER_TARGET_DXBC_TPF,
    VKD3D_SHADER_TARGET_GLSL,
    VKD3D_SHADER_TARGET_FX,
    VKD3D_SHADER_TARGET_MSL,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_TARGET_TYPE),
};

enum vkd3d_shader_log_level {
    VKD3D_SHADER_LOG_NONE,
    VKD3D_SHADER_LOG_ERROR,
    VKD3D_SHADER_LOG_WARNING,
    VKD3D_SHADER_LOG_INFO,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_LOG_LEVEL),
};

enum vkd3d_shader_api_version {
    VKD3D_SHADER_API_VERSION_1_0,
    VKD3D_SHADER_API_VERSION_1_1,
    VKD3D_SHADER_API_VERSION_1_2,
    VKD3D_SHADER_API_VERSION_1_3,
    VKD3D_SHADER_API_VERSION_1_4,
    VKD3D_SHADER_API_VERSION_1_5,
    VKD3D_SHADER_API_VERSION_1_6,
    VKD3D_SHADER_API_VERSION_1_7,
    VKD3D_SHADER_API_VERSION_1_8,
    VKD3D_SHADER_API_VERSION_1_9,
    VKD3D_SHADER_API_VERSION_1_10,
    VKD3D_SHADER_API_VERSION_1_11,
    VKD3D_SHADER_API_VERSION_1_12,
    VKD3D_SHADER_API_VERSION_1_13,
    VKD3D_SHADER_API_VERSION_1_14,
    VKD3D_SHADER_API_VERSION_1_15,
    VKD3D_SHADER_API_VERSION_1_16,
    VKD3D_SHADER_API_VERSION_1_17,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_API_VERSION),
};

/* Every structure in the chain of a request starts with one of these, and then a pointer to the next. */
enum vkd3d_shader_structure_type {
    VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DESCRIPTOR_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_DOMAIN_SHADER_TARGET_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_TRANSFORM_FEEDBACK_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_PREPROCESS_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_DESCRIPTOR_OFFSET_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SCAN_SIGNATURE_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_VARYING_MAP_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SCAN_COMBINED_RESOURCE_SAMPLER_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_PARAMETER_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SCAN_HULL_SHADER_TESSELLATION_INFO,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_STRUCTURE_TYPE),
};

enum vkd3d_shader_compile_option_name {
    VKD3D_SHADER_COMPILE_OPTION_STRIP_DEBUG = 1,
    VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING,
    VKD3D_SHADER_COMPILE_OPTION_API_VERSION,
    VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV,
    VKD3D_SHADER_COMPILE_OPTION_WRITE_TESS_GEOM_POINT_SIZE,
    VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_ORDER,
    VKD3D_SHADER_COMPILE_OPTION_BACKWARD_COMPATIBILITY,
    VKD3D_SHADER_COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN,
    VKD3D_SHADER_COMPILE_OPTION_FEATURE,
    VKD3D_SHADER_COMPILE_OPTION_CHILD_EFFECT,
    VKD3D_SHADER_COMPILE_OPTION_WARN_IMPLICIT_TRUNCATION,
    VKD3D_SHADER_COMPILE_OPTION_INCLUDE_EMPTY_BUFFERS_IN_EFFECTS,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_NAME),
};

enum vkd3d_shader_compile_option_buffer_uav {
    VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV_STORAGE_TEXEL_BUFFER,
    VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV_STORAGE_BUFFER,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV),
};

enum vkd3d_shader_compile_option_typed_uav {
    VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV_READ_FORMAT_R32,
    VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV_READ_FORMAT_UNKNOWN,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV),
};

/* These have no effect: a listing always has Microsoft's form. */
enum vkd3d_shader_compile_option_formatting_flags {
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_NONE = 0,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_COLOUR = 1,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_INDENT = 2,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_OFFSETS = 4,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_HEADER = 8,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_RAW_IDS = 16,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_IO_SIGNATURES = 32,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_FORMATTING_FLAGS),
};

enum vkd3d_shader_compile_option_pack_matrix_order {
    VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_ROW_MAJOR = 1,
    VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_COLUMN_MAJOR,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_ORDER),
};

enum vkd3d_shader_compile_option_backward_compatibility {
    VKD3D_SHADER_COMPILE_OPTION_BACKCOMPAT_MAP_SEMANTIC_NAMES = 1,
    VKD3D_SHADER_COMPILE_OPTION_DOUBLE_AS_FLOAT_ALIAS = 2,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_BACKWARD_COMPATIBILITY),
};

enum vkd3d_shader_compile_option_fragment_coordinate_origin {
    VKD3D_SHADER_COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN_UPPER_LEFT,
    VKD3D_SHADER_COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN_LOWER_LEFT,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN),
};

/* What the device has. A shader that needs more is refused. */
enum vkd3d_shader_compile_option_feature_flags {
    VKD3D_SHADER_COMPILE_OPTION_FEATURE_INT64 = 1,
    VKD3D_SHADER_COMPILE_OPTION_FEATURE_FLOAT64 = 2,
    VKD3D_SHADER_COMPILE_OPTION_FEATURE_WAVE_OPS = 4,
    VKD3D_SHADER_COMPILE_OPTION_FEATURE_ZERO_INITIALIZE_WORKGROUP_MEMORY = 8,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPILE_OPTION_FEATURE_FLAGS),
};

struct vkd3d_shader_compile_option {
    enum vkd3d_shader_compile_option_name name;
    unsigned int value;
};

/* The head of every chain. */
struct vkd3d_shader_compile_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_code source;
    enum vkd3d_shader_source_type source_type;
    enum vkd3d_shader_target_type target_type;
    const struct vkd3d_shader_compile_option *options;
    unsigned int option_count;
    enum vkd3d_shader_log_level log_level;
    const char *source_name;
};

/* ---- HLSL ---- */

struct vkd3d_shader_hlsl_source_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const char *entry_point;
    struct vkd3d_shader_code secondary_code;
    const char *profile;
};

struct vkd3d_shader_macro {
    const char *name;
    const char *value;
};

/* parent_data is the text of the including file, or null for the source itself. A negative result is a failure. */
typedef int (*PFN_vkd3d_shader_open_include)(const char *filename, bool local, const char *parent_data, void *context,
        struct vkd3d_shader_code *out);
typedef void (*PFN_vkd3d_shader_close_include)(const struct vkd3d_shader_code *code, void *context);

/* Without callbacks, includes are read from disk. */
struct vkd3d_shader_preprocess_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_macro *macros;
    unsigned int macro_count;
    PFN_vkd3d_shader_open_include pfn_open_include;
    PFN_vkd3d_shader_close_include pfn_close_include;
    void *include_context;
};

/* ---- Bindings ---- */

enum vkd3d_shader_visibility {
    VKD3D_SHADER_VISIBILITY_ALL,
    VKD3D_SHADER_VISIBILITY_VERTEX,
    VKD3D_SHADER_VISIBILITY_HULL,
    VKD3D_SHADER_VISIBILITY_DOMAIN,
    VKD3D_SHADER_VISIBILITY_GEOMETRY,
    VKD3D_SHADER_VISIBILITY_PIXEL,
    VKD3D_SHADER_VISIBILITY_COMPUTE = 1000000000,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_VISIBILITY),
};

enum vkd3d_shader_descriptor_type {
    VKD3D_SHADER_DESCRIPTOR_TYPE_SRV,
    VKD3D_SHADER_DESCRIPTOR_TYPE_UAV,
    VKD3D_SHADER_DESCRIPTOR_TYPE_CBV,
    VKD3D_SHADER_DESCRIPTOR_TYPE_SAMPLER,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_DESCRIPTOR_TYPE),
};

enum vkd3d_shader_binding_flag {
    VKD3D_SHADER_BINDING_FLAG_BUFFER = 1,
    VKD3D_SHADER_BINDING_FLAG_IMAGE = 2,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_BINDING_FLAG),
};

/* The constant buffers that hold Direct3D 9's constants. */
enum vkd3d_shader_d3dbc_constant_register {
    VKD3D_SHADER_D3DBC_FLOAT_CONSTANT_REGISTER,
    VKD3D_SHADER_D3DBC_INT_CONSTANT_REGISTER,
    VKD3D_SHADER_D3DBC_BOOL_CONSTANT_REGISTER,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_D3DBC_CONSTANT_REGISTER),
};

#define VKD3D_SHADER_DUMMY_SAMPLER_INDEX ~0u

struct vkd3d_shader_descriptor_binding {
    unsigned int set;
    unsigned int binding;
    unsigned int count;
};

struct vkd3d_shader_resource_binding {
    enum vkd3d_shader_descriptor_type type;
    unsigned int register_space;
    unsigned int register_index;
    enum vkd3d_shader_visibility shader_visibility;
    unsigned int flags;
    struct vkd3d_shader_descriptor_binding binding;
};

struct vkd3d_shader_combined_resource_sampler {
    unsigned int resource_space;
    unsigned int resource_index;
    unsigned int sampler_space;
    unsigned int sampler_index;
    enum vkd3d_shader_visibility shader_visibility;
    unsigned int flags;
    struct vkd3d_shader_descriptor_binding binding;
};

struct vkd3d_shader_uav_counter_binding {
    unsigned int register_space;
    unsigned int register_index;
    enum vkd3d_shader_visibility shader_visibility;
    struct vkd3d_shader_descriptor_binding binding;
    unsigned int offset;
};

struct vkd3d_shader_push_constant_buffer {
    unsigned int register_space;
    unsigned int register_index;
    enum vkd3d_shader_visibility shader_visibility;
    unsigned int offset;
    unsigned int size;
};

/* Without this, bindings are numbered from 0 in set 0. */
struct vkd3d_shader_interface_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_resource_binding *bindings;
    unsigned int binding_count;
    const struct vkd3d_shader_push_constant_buffer *push_constant_buffers;
    unsigned int push_constant_buffer_count;
    const struct vkd3d_shader_combined_resource_sampler *combined_samplers;
    unsigned int combined_sampler_count;
    const struct vkd3d_shader_uav_counter_binding *uav_counters;
    unsigned int uav_counter_count;
};

struct vkd3d_shader_descriptor_offset {
    unsigned int static_offset;
    unsigned int dynamic_offset_index;
};

/* Where each binding starts in its array of descriptors. The lists run beside the interface's; the table is in push
 * constants. */
struct vkd3d_shader_descriptor_offset_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    unsigned int descriptor_table_offset;
    unsigned int descriptor_table_count;
    const struct vkd3d_shader_descriptor_offset *binding_offsets;
    const struct vkd3d_shader_descriptor_offset *uav_counter_offsets;
};

/* ---- Pipeline state ---- */

enum vkd3d_shader_parameter_name {
    VKD3D_SHADER_PARAMETER_NAME_UNKNOWN,
    VKD3D_SHADER_PARAMETER_NAME_RASTERIZER_SAMPLE_COUNT,
    VKD3D_SHADER_PARAMETER_NAME_ALPHA_TEST_FUNC,
    VKD3D_SHADER_PARAMETER_NAME_ALPHA_TEST_REF,
    VKD3D_SHADER_PARAMETER_NAME_FLAT_INTERPOLATION,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_MASK,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_0,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_1,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_2,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_3,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_4,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_5,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_6,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_7,
    VKD3D_SHADER_PARAMETER_NAME_POINT_SIZE,
    VKD3D_SHADER_PARAMETER_NAME_POINT_SIZE_MIN,
    VKD3D_SHADER_PARAMETER_NAME_POINT_SIZE_MAX,
    VKD3D_SHADER_PARAMETER_NAME_POINT_SPRITE,
    VKD3D_SHADER_PARAMETER_NAME_FOG_FRAGMENT_MODE,
    VKD3D_SHADER_PARAMETER_NAME_FOG_COLOUR,
    VKD3D_SHADER_PARAMETER_NAME_FOG_END,
    VKD3D_SHADER_PARAMETER_NAME_FOG_SCALE,
    VKD3D_SHADER_PARAMETER_NAME_FOG_SOURCE,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_PARAMETER_NAME),
};

enum vkd3d_shader_parameter_type {
    VKD3D_SHADER_PARAMETER_TYPE_UNKNOWN,
    VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT,
    VKD3D_SHADER_PARAMETER_TYPE_SPECIALIZATION_CONSTANT,
    VKD3D_SHADER_PARAMETER_TYPE_BUFFER,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_PARAMETER_TYPE),
};

enum vkd3d_shader_parameter_data_type {
    VKD3D_SHADER_PARAMETER_DATA_TYPE_UNKNOWN,
    VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32,
    VKD3D_SHADER_PARAMETER_DATA_TYPE_FLOAT32,
    VKD3D_SHADER_PARAMETER_DATA_TYPE_FLOAT32_VEC4,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_PARAMETER_DATA_TYPE),
};

enum vkd3d_shader_comparison_func {
    VKD3D_SHADER_COMPARISON_FUNC_NEVER = 1,
    VKD3D_SHADER_COMPARISON_FUNC_LESS,
    VKD3D_SHADER_COMPARISON_FUNC_EQUAL,
    VKD3D_SHADER_COMPARISON_FUNC_LESS_EQUAL,
    VKD3D_SHADER_COMPARISON_FUNC_GREATER,
    VKD3D_SHADER_COMPARISON_FUNC_NOT_EQUAL,
    VKD3D_SHADER_COMPARISON_FUNC_GREATER_EQUAL,
    VKD3D_SHADER_COMPARISON_FUNC_ALWAYS,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPARISON_FUNC),
};

enum vkd3d_shader_fog_fragment_mode {
    VKD3D_SHADER_FOG_FRAGMENT_NONE,
    VKD3D_SHADER_FOG_FRAGMENT_EXP,
    VKD3D_SHADER_FOG_FRAGMENT_EXP2,
    VKD3D_SHADER_FOG_FRAGMENT_LINEAR,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_FOG_FRAGMENT_MODE),
};

enum vkd3d_shader_fog_source {
    VKD3D_SHADER_FOG_SOURCE_FOG,
    VKD3D_SHADER_FOG_SOURCE_FOG_OR_SPECULAR_W,
    VKD3D_SHADER_FOG_SOURCE_Z,
    VKD3D_SHADER_FOG_SOURCE_W,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_FOG_SOURCE),
};

struct vkd3d_shader_parameter_immediate_constant {
    union {
        uint32_t u32;
        float f32;
    } u;
};

struct vkd3d_shader_parameter_immediate_constant1 {
    union {
        uint32_t u32;
        float f32;
        float f32_vec4[4];
        void *_pointer_pad;
    } u;
};

struct vkd3d_shader_parameter_specialization_constant {
    uint32_t id;
};

struct vkd3d_shader_parameter_buffer {
    unsigned int set;
    unsigned int binding;
    uint32_t offset;
};

struct vkd3d_shader_parameter {
    enum vkd3d_shader_parameter_name name;
    enum vkd3d_shader_parameter_type type;
    enum vkd3d_shader_parameter_data_type data_type;
    union {
        struct vkd3d_shader_parameter_immediate_constant immediate_constant;
        struct vkd3d_shader_parameter_specialization_constant specialization_constant;
    } u;
};

struct vkd3d_shader_parameter1 {
    enum vkd3d_shader_parameter_name name;
    enum vkd3d_shader_parameter_type type;
    enum vkd3d_shader_parameter_data_type data_type;
    union {
        struct vkd3d_shader_parameter_immediate_constant1 immediate_constant;
        struct vkd3d_shader_parameter_specialization_constant specialization_constant;
        struct vkd3d_shader_parameter_buffer buffer;
    } u;
};

struct vkd3d_shader_parameter_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_parameter1 *parameters;
    unsigned int parameter_count;
};

/* One without a name is a gap. */
struct vkd3d_shader_transform_feedback_element {
    unsigned int stream_index;
    const char *semantic_name;
    unsigned int semantic_index;
    uint8_t component_index;
    uint8_t component_count;
    uint8_t output_slot;
};

struct vkd3d_shader_transform_feedback_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_transform_feedback_element *elements;
    unsigned int element_count;
    const unsigned int *buffer_strides;
    unsigned int buffer_stride_count;
};

/* An index past the output signature's end means that nothing writes the input. */
struct vkd3d_shader_varying_map {
    unsigned int output_signature_index;
    unsigned int input_register_index;
    unsigned int input_mask;
};

struct vkd3d_shader_varying_map_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_varying_map *varying_map;
    unsigned int varying_count;
};

/* ---- SPIR-V ---- */

/* OpenGL is refused: ask for GLSL. */
enum vkd3d_shader_spirv_environment {
    VKD3D_SHADER_SPIRV_ENVIRONMENT_NONE,
    VKD3D_SHADER_SPIRV_ENVIRONMENT_OPENGL_4_5,
    VKD3D_SHADER_SPIRV_ENVIRONMENT_VULKAN_1_0,
    VKD3D_SHADER_SPIRV_ENVIRONMENT_VULKAN_1_1,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_SPIRV_ENVIRONMENT),
};

enum vkd3d_shader_spirv_extension {
    VKD3D_SHADER_SPIRV_EXTENSION_NONE,
    VKD3D_SHADER_SPIRV_EXTENSION_EXT_DEMOTE_TO_HELPER_INVOCATION,
    VKD3D_SHADER_SPIRV_EXTENSION_EXT_DESCRIPTOR_INDEXING,
    VKD3D_SHADER_SPIRV_EXTENSION_EXT_STENCIL_EXPORT,
    VKD3D_SHADER_SPIRV_EXTENSION_EXT_VIEWPORT_INDEX_LAYER,
    VKD3D_SHADER_SPIRV_EXTENSION_EXT_FRAGMENT_SHADER_INTERLOCK,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_SPIRV_EXTENSION),
};

enum vkd3d_shader_swizzle_component {
    VKD3D_SHADER_SWIZZLE_X,
    VKD3D_SHADER_SWIZZLE_Y,
    VKD3D_SHADER_SWIZZLE_Z,
    VKD3D_SHADER_SWIZZLE_W,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_SWIZZLE_COMPONENT),
};

#define VKD3D_SHADER_SWIZZLE_MASK 0xffu
#define VKD3D_SHADER_SWIZZLE_SHIFT(lane) ((lane) * 8u)
#define VKD3D_SHADER_SWIZZLE(x, y, z, w) (VKD3D_SHADER_SWIZZLE_##x | VKD3D_SHADER_SWIZZLE_##y << 8 \
        | VKD3D_SHADER_SWIZZLE_##z << 16 | VKD3D_SHADER_SWIZZLE_##w << 24)
#define VKD3D_SHADER_NO_SWIZZLE 0x03020100u

static inline uint32_t vkd3d_shader_create_swizzle(unsigned int x, unsigned int y, unsigned int z, unsigned int w)
{
    return x | y << 8 | z << 16 | w << 24;
}

struct vkd3d_shader_spirv_target_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const char *entry_point;
    enum vkd3d_shader_spirv_environment environment;
    const enum vkd3d_shader_spirv_extension *extensions;
    unsigned int extension_count;
    const struct vkd3d_shader_parameter *parameters;
    unsigned int parameter_count;
    bool dual_source_blending;
    const unsigned int *output_swizzles;
    unsigned int output_swizzle_count;
};

enum vkd3d_shader_tessellator_output_primitive {
    VKD3D_SHADER_TESSELLATOR_OUTPUT_POINT = 1,
    VKD3D_SHADER_TESSELLATOR_OUTPUT_LINE,
    VKD3D_SHADER_TESSELLATOR_OUTPUT_TRIANGLE_CW,
    VKD3D_SHADER_TESSELLATOR_OUTPUT_TRIANGLE_CCW,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_TESSELLATOR_OUTPUT_PRIMITIVE),
};

enum vkd3d_shader_tessellator_partitioning {
    VKD3D_SHADER_TESSELLATOR_PARTITIONING_INTEGER = 1,
    VKD3D_SHADER_TESSELLATOR_PARTITIONING_POW2,
    VKD3D_SHADER_TESSELLATOR_PARTITIONING_FRACTIONAL_ODD,
    VKD3D_SHADER_TESSELLATOR_PARTITIONING_FRACTIONAL_EVEN,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_TESSELLATOR_PARTITIONING),
};

/* GLSL domain shaders take this too. */
struct vkd3d_shader_spirv_domain_shader_target_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    enum vkd3d_shader_tessellator_output_primitive output_primitive;
    enum vkd3d_shader_tessellator_partitioning partitioning;
};

/* ---- What a scan finds ---- */

enum vkd3d_shader_resource_type {
    VKD3D_SHADER_RESOURCE_NONE,
    VKD3D_SHADER_RESOURCE_BUFFER,
    VKD3D_SHADER_RESOURCE_TEXTURE_1D,
    VKD3D_SHADER_RESOURCE_TEXTURE_2D,
    VKD3D_SHADER_RESOURCE_TEXTURE_2DMS,
    VKD3D_SHADER_RESOURCE_TEXTURE_3D,
    VKD3D_SHADER_RESOURCE_TEXTURE_CUBE,
    VKD3D_SHADER_RESOURCE_TEXTURE_1DARRAY,
    VKD3D_SHADER_RESOURCE_TEXTURE_2DARRAY,
    VKD3D_SHADER_RESOURCE_TEXTURE_2DMSARRAY,
    VKD3D_SHADER_RESOURCE_TEXTURE_CUBEARRAY,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_RESOURCE_TYPE),
};

enum vkd3d_shader_resource_data_type {
    VKD3D_SHADER_RESOURCE_DATA_NONE,
    VKD3D_SHADER_RESOURCE_DATA_UNORM,
    VKD3D_SHADER_RESOURCE_DATA_SNORM,
    VKD3D_SHADER_RESOURCE_DATA_INT,
    VKD3D_SHADER_RESOURCE_DATA_UINT,
    VKD3D_SHADER_RESOURCE_DATA_FLOAT,
    VKD3D_SHADER_RESOURCE_DATA_MIXED,
    VKD3D_SHADER_RESOURCE_DATA_DOUBLE,
    VKD3D_SHADER_RESOURCE_DATA_CONTINUED,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_RESOURCE_DATA_TYPE),
};

enum vkd3d_shader_descriptor_info_flag {
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_UAV_COUNTER = 1,
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_UAV_READ = 2,
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_SAMPLER_COMPARISON_MODE = 4,
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_UAV_ATOMICS = 8,
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_RAW_BUFFER = 16,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_DESCRIPTOR_INFO_FLAG),
};

struct vkd3d_shader_descriptor_info {
    enum vkd3d_shader_descriptor_type type;
    unsigned int register_space;
    unsigned int register_index;
    enum vkd3d_shader_resource_type resource_type;
    enum vkd3d_shader_resource_data_type resource_data_type;
    unsigned int flags;
    unsigned int count;
};

struct vkd3d_shader_scan_descriptor_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_descriptor_info *descriptors;
    unsigned int descriptor_count;
};

struct vkd3d_shader_combined_resource_sampler_info {
    unsigned int resource_space;
    unsigned int resource_index;
    unsigned int sampler_space;
    unsigned int sampler_index;
};

struct vkd3d_shader_scan_combined_resource_sampler_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_combined_resource_sampler_info *combined_samplers;
    unsigned int combined_sampler_count;
};

struct vkd3d_shader_scan_hull_shader_tessellation_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    enum vkd3d_shader_tessellator_output_primitive output_primitive;
    enum vkd3d_shader_tessellator_partitioning partitioning;
};

enum vkd3d_shader_component_type {
    VKD3D_SHADER_COMPONENT_VOID,
    VKD3D_SHADER_COMPONENT_UINT,
    VKD3D_SHADER_COMPONENT_INT,
    VKD3D_SHADER_COMPONENT_FLOAT,
    VKD3D_SHADER_COMPONENT_BOOL,
    VKD3D_SHADER_COMPONENT_DOUBLE,
    VKD3D_SHADER_COMPONENT_UINT64,
    VKD3D_SHADER_COMPONENT_INT64,
    VKD3D_SHADER_COMPONENT_FLOAT16,
    VKD3D_SHADER_COMPONENT_UINT16,
    VKD3D_SHADER_COMPONENT_INT16,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_COMPONENT_TYPE),
};

enum vkd3d_shader_sysval_semantic {
    VKD3D_SHADER_SV_NONE,
    VKD3D_SHADER_SV_POSITION,
    VKD3D_SHADER_SV_CLIP_DISTANCE,
    VKD3D_SHADER_SV_CULL_DISTANCE,
    VKD3D_SHADER_SV_RENDER_TARGET_ARRAY_INDEX,
    VKD3D_SHADER_SV_VIEWPORT_ARRAY_INDEX,
    VKD3D_SHADER_SV_VERTEX_ID,
    VKD3D_SHADER_SV_PRIMITIVE_ID,
    VKD3D_SHADER_SV_INSTANCE_ID,
    VKD3D_SHADER_SV_IS_FRONT_FACE,
    VKD3D_SHADER_SV_SAMPLE_INDEX,
    VKD3D_SHADER_SV_TESS_FACTOR_QUADEDGE,
    VKD3D_SHADER_SV_TESS_FACTOR_QUADINT,
    VKD3D_SHADER_SV_TESS_FACTOR_TRIEDGE,
    VKD3D_SHADER_SV_TESS_FACTOR_TRIINT,
    VKD3D_SHADER_SV_TESS_FACTOR_LINEDET,
    VKD3D_SHADER_SV_TESS_FACTOR_LINEDEN,
    VKD3D_SHADER_SV_TARGET = 64,
    VKD3D_SHADER_SV_DEPTH,
    VKD3D_SHADER_SV_COVERAGE,
    VKD3D_SHADER_SV_DEPTH_GREATER_EQUAL,
    VKD3D_SHADER_SV_DEPTH_LESS_EQUAL,
    VKD3D_SHADER_SV_STENCIL_REF,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_SYSVAL_SEMANTIC),
};

enum vkd3d_shader_minimum_precision {
    VKD3D_SHADER_MINIMUM_PRECISION_NONE,
    VKD3D_SHADER_MINIMUM_PRECISION_FLOAT_16,
    VKD3D_SHADER_MINIMUM_PRECISION_FIXED_8_2,
    VKD3D_SHADER_MINIMUM_PRECISION_INT_16 = 4,
    VKD3D_SHADER_MINIMUM_PRECISION_UINT_16,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_MINIMUM_PRECISION),
};

struct vkd3d_shader_signature_element {
    const char *semantic_name;
    unsigned int semantic_index;
    unsigned int stream_index;
    enum vkd3d_shader_sysval_semantic sysval_semantic;
    enum vkd3d_shader_component_type component_type;
    unsigned int register_index;
    unsigned int mask;
    unsigned int used_mask;
    enum vkd3d_shader_minimum_precision min_precision;
};

struct vkd3d_shader_signature {
    struct vkd3d_shader_signature_element *elements;
    unsigned int element_count;
};

struct vkd3d_shader_scan_signature_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_signature input;
    struct vkd3d_shader_signature output;
    struct vkd3d_shader_signature patch_constant;
};

/* ---- Containers ---- */

enum vkd3d_shader_parse_dxbc_flags {
    VKD3D_SHADER_PARSE_DXBC_IGNORE_CHECKSUM = 1,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_PARSE_DXBC_FLAGS),
};

struct vkd3d_shader_dxbc_section_desc {
    uint32_t tag;
    struct vkd3d_shader_code data;
};

/* The sections point into the container that was parsed. */
struct vkd3d_shader_dxbc_desc {
    uint32_t tag;
    uint32_t checksum[4];
    unsigned int version;
    size_t size;
    size_t section_count;
    struct vkd3d_shader_dxbc_section_desc *sections;
};

/* ---- Root signatures, with Direct3D 12's layouts and numbers ---- */

#define HILSA_FILTERS(prefix, base) \
    prefix##_MIN_MAG_MIP_POINT = (base) + 0x0, \
    prefix##_MIN_MAG_POINT_MIP_LINEAR = (base) + 0x1, \
    prefix##_MIN_POINT_MAG_LINEAR_MIP_POINT = (base) + 0x4, \
    prefix##_MIN_POINT_MAG_MIP_LINEAR = (base) + 0x5, \
    prefix##_MIN_LINEAR_MAG_MIP_POINT = (base) + 0x10, \
    prefix##_MIN_LINEAR_MAG_POINT_MIP_LINEAR = (base) + 0x11, \
    prefix##_MIN_MAG_LINEAR_MIP_POINT = (base) + 0x14, \
    prefix##_MIN_MAG_MIP_LINEAR = (base) + 0x15, \
    prefix##_ANISOTROPIC = (base) + 0x55

enum vkd3d_shader_filter {
    HILSA_FILTERS(VKD3D_SHADER_FILTER, 0x0),
    HILSA_FILTERS(VKD3D_SHADER_FILTER_COMPARISON, 0x80),
    HILSA_FILTERS(VKD3D_SHADER_FILTER_MINIMUM, 0x100),
    HILSA_FILTERS(VKD3D_SHADER_FILTER_MAXIMUM, 0x180),
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_FILTER),
};

enum vkd3d_shader_texture_address_mode {
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_WRAP = 1,
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_MIRROR,
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_CLAMP,
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_BORDER,
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_MIRROR_ONCE,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_TEXTURE_ADDRESS_MODE),
};

enum vkd3d_shader_static_border_colour {
    VKD3D_SHADER_STATIC_BORDER_COLOUR_TRANSPARENT_BLACK,
    VKD3D_SHADER_STATIC_BORDER_COLOUR_OPAQUE_BLACK,
    VKD3D_SHADER_STATIC_BORDER_COLOUR_OPAQUE_WHITE,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_STATIC_BORDER_COLOUR),
};

enum vkd3d_shader_root_parameter_type {
    VKD3D_SHADER_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE,
    VKD3D_SHADER_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS,
    VKD3D_SHADER_ROOT_PARAMETER_TYPE_CBV,
    VKD3D_SHADER_ROOT_PARAMETER_TYPE_SRV,
    VKD3D_SHADER_ROOT_PARAMETER_TYPE_UAV,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_ROOT_PARAMETER_TYPE),
};

enum vkd3d_shader_root_signature_flags {
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_NONE = 0,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT = 1,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_VERTEX_SHADER_ROOT_ACCESS = 2,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_HULL_SHADER_ROOT_ACCESS = 4,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_DOMAIN_SHADER_ROOT_ACCESS = 8,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_GEOMETRY_SHADER_ROOT_ACCESS = 16,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_PIXEL_SHADER_ROOT_ACCESS = 32,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_ALLOW_STREAM_OUTPUT = 64,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_ROOT_SIGNATURE_FLAGS),
};

enum vkd3d_shader_root_descriptor_flags {
    VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_NONE = 0,
    VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_DATA_VOLATILE = 2,
    VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_DATA_STATIC_WHILE_SET_AT_EXECUTE = 4,
    VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_DATA_STATIC = 8,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_ROOT_DESCRIPTOR_FLAGS),
};

enum vkd3d_shader_descriptor_range_flags {
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_NONE = 0,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DESCRIPTORS_VOLATILE = 1,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DATA_VOLATILE = 2,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DATA_STATIC_WHILE_SET_AT_EXECUTE = 4,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DATA_STATIC = 8,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS = 0x10000,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_DESCRIPTOR_RANGE_FLAGS),
};

enum vkd3d_shader_root_signature_version {
    VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_0 = 1,
    VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_1,
    VKD3D_FORCE_32_BIT_ENUM(VKD3D_SHADER_ROOT_SIGNATURE_VERSION),
};

struct vkd3d_shader_static_sampler_desc {
    enum vkd3d_shader_filter filter;
    enum vkd3d_shader_texture_address_mode address_u, address_v, address_w;
    float mip_lod_bias;
    unsigned int max_anisotropy;
    enum vkd3d_shader_comparison_func comparison_func;
    enum vkd3d_shader_static_border_colour border_colour;
    float min_lod, max_lod;
    unsigned int shader_register, register_space;
    enum vkd3d_shader_visibility shader_visibility;
};

struct vkd3d_shader_root_constants {
    unsigned int shader_register, register_space, value_count;
};

struct vkd3d_shader_descriptor_range {
    enum vkd3d_shader_descriptor_type range_type;
    unsigned int descriptor_count, base_shader_register, register_space;
    unsigned int descriptor_table_offset;
};

struct vkd3d_shader_root_descriptor_table {
    unsigned int descriptor_range_count;
    const struct vkd3d_shader_descriptor_range *descriptor_ranges;
};

struct vkd3d_shader_root_descriptor {
    unsigned int shader_register, register_space;
};

struct vkd3d_shader_root_parameter {
    enum vkd3d_shader_root_parameter_type parameter_type;
    union {
        struct vkd3d_shader_root_descriptor_table descriptor_table;
        struct vkd3d_shader_root_constants constants;
        struct vkd3d_shader_root_descriptor descriptor;
    } u;
    enum vkd3d_shader_visibility shader_visibility;
};

struct vkd3d_shader_root_signature_desc {
    unsigned int parameter_count;
    const struct vkd3d_shader_root_parameter *parameters;
    unsigned int static_sampler_count;
    const struct vkd3d_shader_static_sampler_desc *static_samplers;
    enum vkd3d_shader_root_signature_flags flags;
};

struct vkd3d_shader_descriptor_range1 {
    enum vkd3d_shader_descriptor_type range_type;
    unsigned int descriptor_count, base_shader_register, register_space;
    enum vkd3d_shader_descriptor_range_flags flags;
    unsigned int descriptor_table_offset;
};

struct vkd3d_shader_root_descriptor_table1 {
    unsigned int descriptor_range_count;
    const struct vkd3d_shader_descriptor_range1 *descriptor_ranges;
};

struct vkd3d_shader_root_descriptor1 {
    unsigned int shader_register, register_space;
    enum vkd3d_shader_root_descriptor_flags flags;
};

struct vkd3d_shader_root_parameter1 {
    enum vkd3d_shader_root_parameter_type parameter_type;
    union {
        struct vkd3d_shader_root_descriptor_table1 descriptor_table;
        struct vkd3d_shader_root_constants constants;
        struct vkd3d_shader_root_descriptor1 descriptor;
    } u;
    enum vkd3d_shader_visibility shader_visibility;
};

struct vkd3d_shader_root_signature_desc1 {
    unsigned int parameter_count;
    const struct vkd3d_shader_root_parameter1 *parameters;
    unsigned int static_sampler_count;
    const struct vkd3d_shader_static_sampler_desc *static_samplers;
    enum vkd3d_shader_root_signature_flags flags;
};

struct vkd3d_shader_versioned_root_signature_desc {
    enum vkd3d_shader_root_signature_version version;
    union {
        struct vkd3d_shader_root_signature_desc v_1_0;
        struct vkd3d_shader_root_signature_desc1 v_1_1;
    } u;
};

/* ---- Functions ---- */

/* Any thread may call these. An int result is an enum vkd3d_result. Where messages is not null it receives text, or
 * null, whatever the result. Each thing that a function gives has its own function to free it. */
#ifdef VKD3D_SHADER_NO_PROTOTYPES
#define HILSA_FUNCTION(result, name, parameters) typedef result (*PFN_vkd3d_shader_##name) parameters
#else
#define HILSA_FUNCTION(result, name, parameters) \
    result vkd3d_shader_##name parameters; \
    typedef result (*PFN_vkd3d_shader_##name) parameters
#endif

HILSA_FUNCTION(const char *, get_version, (unsigned int *major, unsigned int *minor));
HILSA_FUNCTION(const enum vkd3d_shader_source_type *, get_supported_source_types, (unsigned int *count));
HILSA_FUNCTION(const enum vkd3d_shader_target_type *, get_supported_target_types,
        (enum vkd3d_shader_source_type source_type, unsigned int *count));
HILSA_FUNCTION(void, set_log_callback, (PFN_vkd3d_log callback));
HILSA_FUNCTION(void, free_messages, (char *messages));

HILSA_FUNCTION(int, compile, (const struct vkd3d_shader_compile_info *info, struct vkd3d_shader_code *out,
        char **messages));
HILSA_FUNCTION(int, preprocess, (const struct vkd3d_shader_compile_info *info, struct vkd3d_shader_code *out,
        char **messages));
HILSA_FUNCTION(void, free_shader_code, (struct vkd3d_shader_code *code));

HILSA_FUNCTION(int, scan, (const struct vkd3d_shader_compile_info *info, char **messages));
HILSA_FUNCTION(void, free_scan_descriptor_info, (struct vkd3d_shader_scan_descriptor_info *info));
HILSA_FUNCTION(void, free_scan_signature_info, (struct vkd3d_shader_scan_signature_info *info));
HILSA_FUNCTION(void, free_scan_combined_resource_sampler_info,
        (struct vkd3d_shader_scan_combined_resource_sampler_info *info));

HILSA_FUNCTION(int, parse_input_signature, (const struct vkd3d_shader_code *dxbc, struct vkd3d_shader_signature *out,
        char **messages));
HILSA_FUNCTION(struct vkd3d_shader_signature_element *, find_signature_element,
        (const struct vkd3d_shader_signature *signature, const char *semantic, unsigned int index,
        unsigned int stream));
HILSA_FUNCTION(void, build_varying_map, (const struct vkd3d_shader_signature *outputs,
        const struct vkd3d_shader_signature *inputs, unsigned int *count, struct vkd3d_shader_varying_map *out));
HILSA_FUNCTION(void, free_shader_signature, (struct vkd3d_shader_signature *signature));

HILSA_FUNCTION(int, parse_dxbc, (const struct vkd3d_shader_code *dxbc, uint32_t flags,
        struct vkd3d_shader_dxbc_desc *out, char **messages));
HILSA_FUNCTION(int, serialize_dxbc, (size_t count, const struct vkd3d_shader_dxbc_section_desc *sections,
        struct vkd3d_shader_code *out, char **messages));
HILSA_FUNCTION(void, free_dxbc, (struct vkd3d_shader_dxbc_desc *dxbc));

HILSA_FUNCTION(int, parse_root_signature, (const struct vkd3d_shader_code *dxbc,
        struct vkd3d_shader_versioned_root_signature_desc *out, char **messages));
HILSA_FUNCTION(int, serialize_root_signature, (const struct vkd3d_shader_versioned_root_signature_desc *signature,
        struct vkd3d_shader_code *out, char **messages));
HILSA_FUNCTION(int, convert_root_signature, (struct vkd3d_shader_versioned_root_signature_desc *out,
        enum vkd3d_shader_root_signature_version version,
        const struct vkd3d_shader_versioned_root_signature_desc *signature));
HILSA_FUNCTION(void, free_root_signature, (struct vkd3d_shader_versioned_root_signature_desc *signature));

#ifdef __cplusplus
}
#endif

#endif
