/* A Windows program as any other: it has MinGW's headers, and links with d3dcompiler_47.dll by name.
 * Its arguments are further exports that the library must have. */
#define COBJMACROS
#define INITGUID
#include <d3dcompiler.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) do { if (!(condition)) { printf("line %d: %s\n", __LINE__, #condition); return 1; } } while (0)

int main(int count, char **words)
{
    static const char source[] = "float4 tint; float4 main(float4 color : COLOR) : SV_Target { return color * tint; }";
    ID3DBlob *code, *listing, *messages, *read;
    ID3D11ShaderReflection *reflection;
    D3D11_SHADER_DESC shader;

    for (int i = 1; i < count; i++)
        if (!GetProcAddress(GetModuleHandleA("d3dcompiler_47.dll"), words[i])) return printf("%s is missing\n", words[i]);
    CHECK(D3DCompile(source, strlen(source), "a.hlsl", NULL, NULL, "main", "ps_5_0", 0, 0, &code, &messages) == S_OK);
    void *bytes = ID3D10Blob_GetBufferPointer(code);
    SIZE_T size = ID3D10Blob_GetBufferSize(code);
    CHECK(D3DReflect(bytes, size, &IID_ID3D11ShaderReflection, (void **)&reflection) == S_OK);
    CHECK(reflection->lpVtbl->GetDesc(reflection, &shader) == S_OK && shader.ConstantBuffers == 1);
    /* Wine has a library of this name too. */
    CHECK(strstr(shader.Creator, "Hilsa"));
    CHECK(D3DDisassemble(bytes, size, 0, NULL, &listing) == S_OK && strstr(ID3D10Blob_GetBufferPointer(listing), "mul o0"));
    CHECK(D3DWriteBlobToFile(code, L".\\caf\xe9.dxbc", TRUE) == S_OK && D3DReadFileToBlob(L"caf\xe9.dxbc", &read) == S_OK);
    CHECK(ID3D10Blob_GetBufferSize(read) == size && !memcmp(ID3D10Blob_GetBufferPointer(read), bytes, size));
    CHECK(D3DCompile(source + 13, strlen(source + 13), "a.hlsl", NULL, NULL, "main", "ps_5_0", 0, 0, &code, &messages) == E_FAIL);
    CHECK(strstr(ID3D10Blob_GetBufferPointer(messages), "error X3004"));
    return 0;
}
