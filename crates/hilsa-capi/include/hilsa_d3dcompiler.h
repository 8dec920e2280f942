/* The D3DCompile family for C programs that have no Windows headers. Programs that do, or that have vkd3d's, use
 * those: the functions and interfaces are the same. D3DReflect's interfaces are in d3d11shader.h and d3d12shader.h.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */

#ifndef HILSA_D3DCOMPILER_H
#define HILSA_D3DCOMPILER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32)
#define HILSA_WINAPI __stdcall
#elif defined(__x86_64__)
#define HILSA_WINAPI __attribute__((ms_abi))
#else
#define HILSA_WINAPI
#endif

typedef struct ID3DBlob {
    const struct ID3DBlobVtbl *lpVtbl;
} ID3DBlob;

struct ID3DBlobVtbl {
    int32_t (HILSA_WINAPI *QueryInterface)(ID3DBlob *blob, const void *iid, void **out);
    uint32_t (HILSA_WINAPI *AddRef)(ID3DBlob *blob);
    uint32_t (HILSA_WINAPI *Release)(ID3DBlob *blob);
    void *(HILSA_WINAPI *GetBufferPointer)(ID3DBlob *blob);
    size_t (HILSA_WINAPI *GetBufferSize)(ID3DBlob *blob);
};

typedef struct ID3DInclude {
    const struct ID3DIncludeVtbl *lpVtbl;
} ID3DInclude;

struct ID3DIncludeVtbl {
    int32_t (HILSA_WINAPI *Open)(ID3DInclude *include, uint32_t is_system, const char *name, const void *parent,
            const void **data, uint32_t *size);
    int32_t (HILSA_WINAPI *Close)(ID3DInclude *include, const void *data);
};

#define D3D_COMPILE_STANDARD_FILE_INCLUDE ((ID3DInclude *)1)

/* A list of these ends with a null name. */
typedef struct D3D_SHADER_MACRO {
    const char *Name;
    const char *Definition;
} D3D_SHADER_MACRO;

/* Each result is an HRESULT: negative for a failure. Flags and parts have Microsoft's numbers. */
int32_t HILSA_WINAPI D3DCompile(const void *source, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
        ID3DInclude *include, const char *entry, const char *profile, uint32_t flags, uint32_t effect_flags,
        ID3DBlob **code, ID3DBlob **messages);
int32_t HILSA_WINAPI D3DCompile2(const void *source, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
        ID3DInclude *include, const char *entry, const char *profile, uint32_t flags, uint32_t effect_flags,
        uint32_t secondary_flags, const void *secondary, size_t secondary_size, ID3DBlob **code, ID3DBlob **messages);
/* A path has Windows' sixteen-bit characters, as in u"shader.hlsl". */
int32_t HILSA_WINAPI D3DCompileFromFile(const uint16_t *path, const D3D_SHADER_MACRO *macros, ID3DInclude *include,
        const char *entry, const char *profile, uint32_t flags, uint32_t effect_flags, ID3DBlob **code,
        ID3DBlob **messages);
int32_t HILSA_WINAPI D3DReadFileToBlob(const uint16_t *path, ID3DBlob **contents);
int32_t HILSA_WINAPI D3DWriteBlobToFile(ID3DBlob *blob, const uint16_t *path, int32_t overwrite);
int32_t HILSA_WINAPI D3DAssemble(const void *source, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
        ID3DInclude *include, uint32_t flags, ID3DBlob **code, ID3DBlob **messages);
int32_t HILSA_WINAPI D3DSetBlobPart(const void *code, size_t size, uint32_t part, uint32_t flags, const void *data,
        size_t data_size, ID3DBlob **blob);
int32_t HILSA_WINAPI D3DPreprocess(const void *source, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
        ID3DInclude *include, ID3DBlob **text, ID3DBlob **messages);
int32_t HILSA_WINAPI D3DDisassemble(const void *code, size_t size, uint32_t flags, const char *comment, ID3DBlob **text);
int32_t HILSA_WINAPI D3DReflect(const void *code, size_t size, const void *iid, void **reflection);
int32_t HILSA_WINAPI D3DStripShader(const void *code, size_t size, uint32_t flags, ID3DBlob **stripped);
int32_t HILSA_WINAPI D3DGetBlobPart(const void *code, size_t size, uint32_t part, uint32_t flags, ID3DBlob **blob);
int32_t HILSA_WINAPI D3DGetDebugInfo(const void *code, size_t size, ID3DBlob **blob);
int32_t HILSA_WINAPI D3DGetInputSignatureBlob(const void *code, size_t size, ID3DBlob **blob);
int32_t HILSA_WINAPI D3DGetOutputSignatureBlob(const void *code, size_t size, ID3DBlob **blob);
int32_t HILSA_WINAPI D3DGetInputAndOutputSignatureBlob(const void *code, size_t size, ID3DBlob **blob);
int32_t HILSA_WINAPI D3DCreateBlob(size_t size, ID3DBlob **blob);

#ifdef __cplusplus
}
#endif

#endif
