/* Prints all that a libdxcompiler's reflection says of containers. Usage: LIBRARY FILE... or LIBRARY @LIST */
#include "dxc.h"

typedef struct { const char *name; u32 numbers[9]; } Named;

static void numbers(const char *title, const u32 *values, int count)
{
    printf("%s", title);
    for (int i = 0; i < count; i++) printf(" %d", values[i]);
    puts("");
}

static const char *text(const char *string) { return string ? string : "(null)"; }

static void print_type(void *type, int depth)
{
    enum { DESCRIBE, MEMBER, MEMBER_BY_NAME, MEMBER_NAME, MEMBERS = 5 };
    struct { u32 numbers[7]; const char *name; } it = {0};
    int status = CALL(type, DESCRIBE, &it);
    printf("%x %s", status, text(it.name));
    numbers(":", it.numbers, 7);
    for (u32 i = 0; i < it.numbers[MEMBERS]; i++) {
        printf("%*smember %s ", 2 * depth, "", text(CALL_AS(const char *, type, MEMBER_NAME, i)));
        print_type(CALL_AS(void *, type, MEMBER, i), depth + 1);
    }
}

static void print_buffer(void *buffer)
{
    enum { DESCRIBE, VARIABLE, TYPE = 1, VARIABLES = 1 };
    Named it = {0};
    CALL(buffer, DESCRIBE, &it);
    printf("buffer %s", text(it.name));
    numbers(":", it.numbers, 4);
    for (u32 i = 0; i < it.numbers[VARIABLES]; i++) {
        struct { const char *name; u32 place[3]; void *value; u32 slots[4]; } own = {0};
        void *variable = CALL_AS(void *, buffer, VARIABLE, i);
        CALL(variable, DESCRIBE, &own);
        printf("  variable %s: %d %d %d%s", text(own.name), own.place[0], own.place[1], own.place[2], own.value ? " =" : "");
        numbers(",", own.slots, 4);
        printf("    type ");
        print_type(CALL_AS(void *, variable, TYPE), 3);
    }
}

static void print_resources(void *owner, int buffer_slot, u32 buffers, int binding_slot, u32 bindings)
{
    for (u32 i = 0; i < buffers; i++) print_buffer(CALL_AS(void *, owner, buffer_slot, i));
    for (u32 i = 0; i < bindings; i++) {
        Named it = {0};
        CALL(owner, binding_slot, i, &it);
        printf("binding %s", text(it.name));
        numbers(":", it.numbers, 9);
    }
}

static void print_shader(void *shader)
{
    enum { DESCRIBE = 3, BUFFER, BINDING = 6, INPUT, MOVES = 12, INPUT_PRIMITIVE = 16, PER_SAMPLE, SLOTS, LEVEL, GROUP, NEEDS };
    struct { u32 version; const char *creator; u32 n[36]; } it = {0};
    u32 level = 0, group[3] = {0};
    CALL(shader, DESCRIBE, &it);
    printf("shader %x %s", it.version, text(it.creator));
    numbers(":", it.n, 5);
    numbers("counts", it.n + 5, 19);
    numbers("state", it.n + 24, 9);
    numbers("counts", it.n + 33, 3);
    printf("counts");
    for (int i = 0; i < 4; i++) printf(" %d", CALL(shader, MOVES + i));
    CALL(shader, LEVEL, &level);
    u32 threads = CALL(shader, GROUP, group, group + 1, group + 2);
    printf("\nprimitive %d, per sample %d, slots %d, level %x, needs %llx, threads %d", CALL(shader, INPUT_PRIMITIVE),
           CALL_AS(BOOL, shader, PER_SAMPLE), CALL(shader, SLOTS), level, CALL_AS(unsigned long long, shader, NEEDS), threads);
    numbers(":", group, 3);
    print_resources(shader, BUFFER, it.n[1], BINDING, it.n[2]);
    u32 counts[] = {it.n[3], it.n[4], it.n[27]};
    for (int kind = 0; kind < 3; kind++)
        for (u32 i = 0; i < counts[kind]; i++) {
            Named element = {0};
            CALL(shader, INPUT + kind, i, &element);
            printf("element %d %s masks %x %x", kind, text(element.name), element.numbers[4] & 255, element.numbers[4] >> 8 & 255);
            element.numbers[4] = 0;
            numbers(":", element.numbers, 7);
        }
}

static void print_library(void *library)
{
    enum { DESCRIBE = 3, FUNCTION, DESCRIBE_FUNCTION = 0, BUFFER, BINDING = 3 };
    struct { const char *creator; u32 flags, count; } it = {0};
    CALL(library, DESCRIBE, &it);
    printf("library %s: %d %d\n", text(it.creator), it.flags, it.count);
    for (u32 i = 0; i < it.count; i++) {
        struct { u32 version; const char *creator; u32 n[25]; unsigned long long needs; const char *name; int parameters; BOOL is[3]; } own = {0};
        void *function = CALL_AS(void *, library, FUNCTION, i);
        CALL(function, DESCRIBE_FUNCTION, &own);
        printf("function %s %x %s needs %llx, %d %d", text(own.name), own.version, text(own.creator), own.needs, own.parameters, own.is[0]);
        numbers(":", own.n, 25);
        print_resources(function, BUFFER, own.n[1], BINDING, own.n[2]);
    }
}

static void print_file(void *utils, const char *path)
{
    static char bytes[1 << 24];
    FILE *file = fopen(path, "rb");
    if (!file) { perror(path); exit(2); }
    Buffer buffer = {bytes, fread(bytes, 1, sizeof bytes, file), 0};
    void *reflection = NULL;
    fclose(file);
    printf("== %s\n", path);
    if (CALL(utils, UTILS_REFLECT, &buffer, &functions_id, &reflection) >= 0) print_library(reflection);
    else if (CALL(utils, UTILS_REFLECT, &buffer, &shader_id, &reflection) >= 0) print_shader(reflection);
    else puts("no reflection");
    release(reflection);
    fflush(stdout);
}

int main(int count, char **words)
{
    load_library(words[1]);
    void *utils = create(&utils_class, &utils_id);
    for (int i = 2; i < count; i++) {
        FILE *list = words[i][0] == '@' ? fopen(words[i] + 1, "r") : NULL;
        if (!list) { print_file(utils, words[i]); continue; }
        for (char line[4096]; fgets(line, sizeof line, list);) print_file(utils, strtok(line, "\r\n"));
        fclose(list);
    }
    release(utils);
}
