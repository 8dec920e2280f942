/* Uses each object of a libdxcompiler, and prints what a program could rely on. Usage: LIBRARY
 * dxc_client.txt is what Microsoft's library prints. */
#include "dxc.h"

static void *compiler, *utils;
static bool is_linking;

static const char shader[] =
    "#include \"tint.h\"\n"
    "#define RS \"CBV(b0), DescriptorTable(SRV(t0))\"\n"
    "Texture2D picture;\n"
    "[RootSignature(RS)] float4 main(float4 at : SV_Position) : SV_Target { return picture[at.xy] * tint * SCALE; }\n";

static void report(const char *title, int status) { printf("%s: %x\n", title, status); }

static bool has(void *object, const GUID *id)
{
    void *other = NULL;
    CALL(object, QUERY, id, &other);
    release(other);
    return other;
}

static void *copy(const void *data, size_t size, u32 encoding)
{
    void *blob = NULL;
    CALL(utils, UTILS_COPY, data, (u32)size, encoding, &blob);
    return blob;
}

static void print_wide(const wchar_t *text)
{
    for (; *text; text++) putchar(*text == '\\' ? '/' : *text < 128 ? (char)*text : '?');
}

/* Its encoding, and the parts of a container. Sizes are left out, since code and messages may differ. */
static void print_blob(void *blob)
{
    if (!blob) { puts(" none"); return; }
    Buffer it = contents(blob);
    BOOL is_known = 0;
    u32 page = 0;
    if (has(blob, &encoding_id)) CALL(blob, BLOB_ENCODING, &is_known, &page);
    if (is_known) printf(page == CP_WIDE ? " wide" : " page %d", page);
    printf("%s%s%s", has(blob, &utf8_id) ? " utf8" : "", has(blob, &wide_id) ? " string" : "", it.size ? "" : " empty");
    if (it.size >= 32 && !memcmp(it.data, "DXBC", 4)) {
        const u32 *words = it.data;
        printf(words[1] | words[2] ? " signed" : " unsigned");
        for (u32 i = 0; i < words[7]; i++) {
            const char *part = (const char *)it.data + words[8 + i];
            /* VERS only names the build of DXC that made a library, and its linker always names a PDB. */
            if (memcmp(part, "VERS", 4) && (!is_linking || memcmp(part, "ILDN", 4))) printf(" %.4s", part);
        }
    } else if (it.size >= 4 && !memcmp(it.data, "\x03\x02\x23\x07", 4)) {
        printf(" SPIR-V");
    } else if (it.size >= 4 && !is_known && strspn(it.data, "ABCDEFGHIJKLMNOPQRSTUVWXYZicr") >= 4) {
        printf(" starts %.4s", (const char *)it.data);
    }
    puts("");
    release(blob);
}

/* Prints and releases a result, and gives its main output. */
static void *print_result(const char *title, int call, void *result)
{
    int status = 0;
    void *object = NULL, *errors = NULL;
    if (call < 0) { report(title, call); return NULL; }
    CALL(result, RESULT_STATUS, &status);
    printf("%s: status %x, primary %d\n", title, status, CALL(result, RESULT_PRIMARY));
    for (u32 kind = 1; kind <= 9; kind++) {
        void *blob = NULL, *name = NULL;
        if (!CALL_AS(BOOL, result, RESULT_HAS, kind)) continue;
        printf("  output %d: %x", kind, CALL(result, RESULT_GET, kind, &blob_id, &blob, &name));
        const wchar_t *text = name ? CALL_AS(wchar_t *, name, BLOB_STRING) : L"";
        if (*text) printf(" named "), print_wide(wcslen(text) == 36 ? text + 32 : text);
        release(name);
        print_blob(blob);
    }
    CALL(result, RESULT_OBJECT, &object);
    CALL(result, RESULT_ERRORS, &errors);
    printf("  %s object, %s messages\n", !object ? "no" : contents(object).size ? "an" : "an empty",
           !errors ? "no" : contents(errors).size > 4 ? "some" : "empty");
    release(errors);
    release(result);
    return object;
}

static int no_interface(void *self, const GUID *id, void **out) { (void)self, (void)id, *out = NULL; return 0x80004002; }
static ULONG one(void *self) { (void)self; return 1; }

static int load_source(void *self, const wchar_t *name, void **out)
{
    static const char tint[] = "#pragma once\nfloat4 tint;\n", nested[] = "#include \"tint.h\"\n";
    const char *text = wcsstr(name, L"nested") ? nested : wcsstr(name, L"deep") || wcsstr(name, L"absent") ? NULL : tint;
    (void)self;
    printf("  include "), print_wide(name), puts("");
    *out = text ? copy(text, strlen(text), CP_UTF8) : NULL;
    return text ? 0 : 0x80070002;
}

static void *include_methods[] = {no_interface, one, one, load_source}, *includes = include_methods;

static void *compile(const char *source, const wchar_t *line)
{
    wchar_t text[256];
    const wchar_t *words[32] = {wcscpy(text, line)};
    char title[256];
    u32 count = 1;
    for (size_t i = 0; (title[i] = (char)line[i]); i++)
        if (text[i] == ' ') text[i] = 0, words[count++] = text + i + 1;
    Buffer buffer = {source, strlen(source), CP_UTF8};
    void *result = NULL;
    int status = CALL(compiler, 3, &buffer, words, count, &includes, &result_id, &result);
    return print_result(title, status, result);
}

static void compiling(void)
{
    static const wchar_t *lines[] = {
        L"-T ps_6_0 -DSCALE=2",
        L"dir/a.hlsl -T ps_6_0 -D SCALE -Fo a.bin -Fre a.re -Frs a.rs -Fsh a.sh -Fe a.log",
        L"-T ps_6_0 -DSCALE -Qstrip_reflect -Qstrip_rootsignature",
        L"-T ps_6_0 -DSCALE -Zi",
        L"-T ps_6_0 -DSCALE -Zi -Qembed_debug",
        L"-T ps_6_0 -DSCALE -Zi -Qstrip_debug -Fd a.pdb",
        L"-T ps_6_0 -DSCALE -Zs",
        L"-T ps_6_0 -DSCALE -Fd a.pdb",
        L"-T ps_6_0 -DSCALE -Qembed_debug",
        L"-T ps_6_0 -DSCALE -Fc a.asm",
        L"-T ps_6_0 -DSCALE -spirv",
        L"-T lib_6_3 -DSCALE -no-warnings",
        L"-T rootsig_1_1 -E RS",
        L"-P -Fi a.i",
        L"-T ps_6_0",
        L"-T ps_6_0 -DSCALE -E other",
        L"-T ps_6_0 -DSCALE -unheard-of",
    };
    for (u32 i = 0; i < COUNT(lines); i++) release(compile(shader, lines[i]));
    release(compile("#include \"deep/nested.h\"\n", L"dir/a.hlsl -P -Fi a.i"));
    release(compile("#include <tint.h>\n", L"dir/a.hlsl -P -Fi a.i -I deep -I second/"));
    release(compile("#include \"absent.h\"\n", L"../a.hlsl -T ps_6_0 -I first -I second/"));
    release(compile("float2 main() : SV_Target { return float3(1, 2, 3); }", L"-T ps_6_0"));
    release(compile("float2 main() : SV_Target { return float3(1, 2, 3); }", L"-T ps_6_0 -WX"));
}

static void older_compiler(void *code)
{
    enum { COMPILE = 3, PREPROCESS, DISASSEMBLE, WITH_DEBUG };
    void *older = NULL, *source = copy(shader, sizeof shader, 0), *result = NULL, *blob = NULL;
    const wchar_t *debug[] = {L"-Zi", L"-Qstrip_debug"};
    Define defines[] = {{L"SCALE", L"2"}, {L"BARE", NULL}};
    wchar_t *name = NULL;
    CALL(compiler, QUERY, &compiler2_id, &older);
    int status = CALL(older, COMPILE, source, L"a.hlsl", L"main", L"ps_6_0", NULL, 0, defines, 2, &includes, &result);
    release(print_result("Compile", status, result));
    status = CALL(older, COMPILE, source, NULL, L"main", L"ps_6_0", debug, 1, defines, 2, &includes, &result);
    CALL(result, RESULT_OBJECT, &blob);
    printf("Compile -Zi: %x", status), print_blob(blob), release(result);
    status = CALL(older, COMPILE, source, NULL, L"main", L"ps_6_0", NULL, 0, defines, 2, NULL, &result);
    release(print_result("Compile without includes", status, result));
    status = CALL(older, PREPROCESS, source, L"a.hlsl", NULL, 0, defines, 2, &includes, &result);
    release(print_result("Preprocess", status, result));
    status = CALL(older, WITH_DEBUG, source, NULL, L"main", L"ps_6_0", debug, 2, defines, 1, &includes, &result, &name, &blob);
    release(print_result("CompileWithDebug", status, result));
    printf("  a name of %d letters for", name ? (int)wcslen(name) : 0);
    task_free(name);
    void *hash = NULL, *container = NULL;
    status = CALL(utils, UTILS_PDB, blob, &hash, &container);
    print_blob(blob);
    printf("GetPDBContents: %x, a hash of %d bytes, a container: %d\n", status, hash ? (int)contents(hash).size : 0, !!container);
    release(hash), release(container);
    report("Disassemble", CALL(older, DISASSEMBLE, code, &blob));
    printf("  has tables: %d,", !!strstr(contents(blob).data, "; Resource Bindings:"));
    print_blob(blob);
    Buffer buffer = contents(code);
    status = CALL(compiler, 4, &buffer, &result_id, &result);
    release(print_result("Disassemble", status, result));
    buffer = contents(source);
    status = CALL(compiler, 4, &buffer, &result_id, &result);
    release(print_result("Disassemble of text", status, result));
    release(source), release(older);
}

static void convert(const char *title, void *blob)
{
    void *text = NULL;
    int size = (int)(contents(blob).size / (has(blob, &wide_id) ? sizeof(wchar_t) : 1));
    printf("%s: size %d, as UTF-8 %x", title, size, CALL(utils, UTILS_UTF8, blob, &text));
    if (text) printf(" %d of %d '%s'", (int)CALL_AS(size_t, text, BLOB_LENGTH), (int)contents(text).size, CALL_AS(char *, text, BLOB_STRING));
    release(text), text = NULL;
    printf(", wide %x", CALL(utils, UTILS_WIDE, blob, &text));
    if (text) printf(" %d of %d;", (int)CALL_AS(size_t, text, BLOB_LENGTH), (int)(contents(text).size / sizeof(wchar_t)));
    release(text);
    print_blob(blob);
}

static void blobs(void)
{
    static const char pinned[] = "pinned";
    void *blob = NULL, *part = NULL, *stream = NULL, *library = NULL;
    convert("unknown", copy("abc", 3, 0));
    convert("UTF-8", copy("a\xc3\xa9", 3, CP_UTF8));
    convert("ended", copy("abc", 4, CP_UTF8));
    convert("marked", copy("\xef\xbb\xbf" "abc", 6, 0));
    convert("marked UTF-16", copy("\xff\xfe" "a\0b\0", 6, 0));
    convert("wide", copy(L"a\xe9", 2 * sizeof(wchar_t), CP_WIDE));
    convert("wide, ended", copy(L"ab", 3 * sizeof(wchar_t), CP_WIDE));
    convert("empty", copy("", 0, CP_UTF8));
    CALL(utils, UTILS_PIN, pinned, 6, 0, &blob);
    printf("pinned: %d\n", contents(blob).data == pinned);
    report("slice", CALL(utils, UTILS_SLICE, blob, 2, 3, &part));
    printf("  %d at %d\n", (int)contents(part).size, (int)((const char *)contents(part).data - pinned));
    release(part);
    report("slice past the end", CALL(utils, UTILS_SLICE, blob, 2, 5, &part));
    report("stream", CALL(utils, UTILS_STREAM, blob, &stream));
    char read[8] = "";
    ULONG count = 0;
    uint64_t position = 0;
    report("  seek", CALL(stream, 5, (int64_t)2, 0, &position));
    report("  read", CALL(stream, 3, read, (ULONG)7, &count));
    printf("  %d bytes from %d: %s\n", (int)count, (int)position, read);
    report("  write", CALL(stream, 4, read, (ULONG)1, &count));
    release(stream), release(blob);
    report("missing file", CALL(utils, UTILS_LOAD, L"no-such-file.hlsl", NULL, &blob));
    report("IDxcLibrary", CALL(utils, QUERY, &library_id, &library));
    report("  copy", CALL(library, 7, "abc", 3, CP_UTF8, &blob));
    report("  as UTF-8", CALL(library, 11, blob, &part));
    printf("  %d bytes,", (int)contents(part).size), print_blob(part);
    release(blob), release(library);
}

static void arguments(void)
{
    const wchar_t *given[] = {L"-Od", L"-E", L"other", L"-Tvs_6_0"};
    const char *narrow[] = {"-WX"};
    Define defines[] = {{L"A", L"2"}, {L"B", NULL}};
    void *list = NULL;
    report("BuildArguments", CALL(utils, UTILS_ARGUMENTS, L"a.hlsl", L"main", L"ps_6_0", given, 4, defines, 2, &list));
    CALL(list, 5, given, 1), CALL(list, 6, narrow, 1), CALL(list, 7, defines, 1);
    for (u32 i = 0; i < (u32)CALL(list, 4); i++) putchar(' '), print_wide(CALL_AS(wchar_t **, list, 3)[i]);
    puts("");
    release(list);
    release(create(&arguments_class, &arguments_id));
}

static void containers(void *code)
{
    enum { LOAD = 3, ADD, REMOVE, WRITE };
    void *parts = create(&parts_class, &parts_id), *builder = create(&builder_class, &builder_id), *it = NULL;
    void *note = copy("note", 4, 0);
    u32 index = 0, kind = 0, size = 0;
    report("count before loading", CALL(parts, PARTS_COUNT, &index));
    report("load text", CALL(parts, PARTS_LOAD, note));
    report("load", CALL(parts, PARTS_LOAD, code));
    report("find a missing part", CALL(parts, PARTS_FIND, FOURCC("PRIV"), &index));
    report("kind past the end", CALL(parts, PARTS_KIND, 99, &kind));
    report("reflect features", CALL(parts, PARTS_REFLECT, 0, &shader_id, &it));
    report("find", CALL(parts, PARTS_FIND, FOURCC("DXIL"), &index));
    report("reflect as a library", CALL(parts, PARTS_REFLECT, index, &functions_id, &it));
    report("reflect", CALL(parts, PARTS_REFLECT, index, &shader_id, &it));
    struct { const char *name; u32 numbers[9]; } binding;
    report("  binding by name", CALL(it, 11, "picture", &binding));
    report("  missing binding", CALL(it, 11, "other", &binding));
    release(it);
    Buffer buffer = contents(code);
    report("part", CALL(utils, UTILS_PART, &buffer, FOURCC("SFI0"), &it, &size));
    report("missing part", CALL(utils, UTILS_PART, &buffer, FOURCC("PRIV"), &it, &size));
    report("builder: load", CALL(builder, LOAD, code));
    report("  load again", CALL(builder, LOAD, code));
    report("  add", CALL(builder, ADD, FOURCC("PRIV"), note));
    report("  add again", CALL(builder, ADD, FOURCC("PRIV"), note));
    report("  add a name", CALL(builder, ADD, FOURCC("ILDN"), note));
    report("  add another kind", CALL(builder, ADD, FOURCC("ABCD"), note));
    report("  remove", CALL(builder, REMOVE, FOURCC("STAT")));
    report("  remove again", CALL(builder, REMOVE, FOURCC("STAT")));
    report("  remove code", CALL(builder, REMOVE, FOURCC("DXIL")));
    int status = CALL(builder, WRITE, &it);
    release(print_result("  write", status, it));
    release(note), release(builder), release(parts);
}

static void validating(void *code)
{
    enum { VALIDATE = 3, IN_PLACE = 1 };
    void *validator = create(&validator_class, &validator_id), *result = NULL, *version = NULL;
    Buffer buffer = contents(code);
    void *unsigned_code = copy(buffer.data, buffer.size, 0), *cut = copy(buffer.data, buffer.size / 2, 0);
    memset((char *)contents(unsigned_code).data + 4, 0, 16);
    int status = CALL(validator, VALIDATE, unsigned_code, 0, &result);
    release(print_result("Validate", status, result));
    printf("  signed in place: %d\n", !memcmp(contents(unsigned_code).data, buffer.data, buffer.size));
    status = CALL(validator, VALIDATE, unsigned_code, IN_PLACE, &result);
    release(print_result("Validate in place", status, result));
    printf("  signed in place: %d\n", !memcmp(contents(unsigned_code).data, buffer.data, buffer.size));
    status = CALL(validator, VALIDATE, cut, 0, &result);
    CALL(result, RESULT_STATUS, &status);
    report("Validate half", status), release(result);
    report("Validate with unknown flags", CALL(validator, VALIDATE, code, 64, &result));
    u32 major = 0, minor = 0, commits = 0;
    char *hash = NULL;
    CALL(compiler, QUERY, &version2_id, &version);
    CALL(version, 3, &major, &minor);
    printf("version %d.%d, commit %x\n", major, minor, CALL(version, 5, &commits, &hash));
    task_free(hash);
    release(version), release(cut), release(unsigned_code), release(validator);
}

static void linking(void)
{
    enum { REGISTER = 3, LINK };
    const wchar_t *names[] = {L"user", L"helper"};
    void *linker = create(&linker_class, &linker_id), *result = NULL;
    void *user = compile("float4 f(); [shader(\"pixel\")] float4 main() : SV_Target { return f(); }", L"-T lib_6_3");
    void *helper = compile("export float4 f() { return 1; }", L"-T lib_6_3");
    report("register", CALL(linker, REGISTER, names[0], user));
    report("register again", CALL(linker, REGISTER, names[0], user));
    int status = CALL(linker, LINK, L"main", L"ps_6_3", names, 2, NULL, 0, &result);
    CALL(result, RESULT_STATUS, &status);
    report("Link with an unknown library", status);
    release(result);
    status = CALL(linker, LINK, L"main", L"ps_6_3", names, 1, NULL, 0, &result);
    release(print_result("Link without the helper", status, result));
    CALL(linker, REGISTER, names[1], helper);
    status = CALL(linker, LINK, L"main", L"ps_6_3", names, 2, NULL, 0, &result);
    is_linking = true;
    release(print_result("Link", status, result));
    is_linking = false;
    release(user), release(helper), release(linker);
}

int main(int count, char **words)
{
    void *object = NULL;
    if (count != 2) return 2;
    load_library(words[1]);
    setvbuf(stdout, NULL, _IONBF, 0);
    report("an unknown class", create_instance(&blob_id, &unknown_id, &object));
    report("an unknown interface", create_instance(&compiler_class, &blob_id, &object));
    compiler = create(&compiler_class, &compiler3_id), utils = create(&utils_class, &utils_id);
    blobs();
    arguments();
    compiling();
    void *code = compile(shader, L"-T ps_6_0 -DSCALE");
    older_compiler(code);
    containers(code);
    validating(code);
    linking();
    release(code), release(utils), release(compiler);
}
