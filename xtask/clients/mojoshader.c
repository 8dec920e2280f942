/* Prints what MojoShader, which FNA uses, finds in an fx_2_0 effect. */
#define MOJOSHADER_EFFECT_SUPPORT 1
#include <mojoshader/mojoshader.h>
#include <stdio.h>

static int faults;

static const char *text(const char *string) { return string ? string : ""; }

static void *compile_shader(const char *entry, const unsigned char *code, unsigned size,
                            const MOJOSHADER_swizzle *swizzles, unsigned swizzle_count,
                            const MOJOSHADER_samplerMap *samplers, unsigned sampler_count)
{
    const MOJOSHADER_parseData *shader = MOJOSHADER_parse(MOJOSHADER_PROFILE_GLSL120, entry, code, size, swizzles,
                                                          swizzle_count, samplers, sampler_count, NULL, NULL, NULL);
    for (int i = 0; i < shader->error_count; i++, faults++)
        fprintf(stderr, "%s\n", shader->errors[i].error);
    return (void *)shader;
}

static MOJOSHADER_parseData *parse_data(void *shader) { return shader; }

static void print_type(const MOJOSHADER_symbolTypeInfo *type)
{
    printf(" class %d type %d %ux%u [%u] {", type->parameter_class, type->parameter_type, type->rows, type->columns,
           type->elements);
    for (unsigned i = 0; i < type->member_count; i++) {
        printf(" %s", text(type->members[i].name));
        print_type(&type->members[i].info);
    }
    printf(" }");
}

/* Objects are numbered in no fixed order, so what they hold stands for them. */
static void print_object(const MOJOSHADER_effectObject *object)
{
    if (object->type == MOJOSHADER_SYMTYPE_STRING) {
        printf(" \"%s\"", text(object->string.string));
    } else if (object->type < MOJOSHADER_SYMTYPE_PIXELSHADER) {
        printf(" <%s>", text(object->mapping.name));
    } else if (object->shader.is_preshader) {
        printf(" chosen by %u parameters", object->shader.preshader_param_count);
    } else if (object->shader.shader) {
        const MOJOSHADER_parseData *shader = object->shader.shader;
        printf(" shader %d.%d with %u samplers", shader->major_ver, shader->minor_ver, object->shader.sampler_count);
    }
}

static void print_value(const MOJOSHADER_effect *effect, const char *title, int state, const MOJOSHADER_effectValue *value)
{
    MOJOSHADER_symbolType type = value->type.parameter_type;
    int is_sampler = type >= MOJOSHADER_SYMTYPE_SAMPLER && type <= MOJOSHADER_SYMTYPE_SAMPLERCUBE;
    printf("\n%s %d %s : %s", title, state, text(value->name), text(value->semantic));
    print_type(&value->type);
    for (unsigned i = 0; i < value->value_count; i++) {
        if (is_sampler)
            print_value(effect, "sampler state", value->valuesSS[i].type, &value->valuesSS[i].value);
        else if (value->type.parameter_class == MOJOSHADER_SYMCLASS_OBJECT)
            print_object(&effect->objects[value->valuesI[i]]);
        else
            printf(" %x", (unsigned)value->valuesI[i]);
    }
}

static void print_annotations(const MOJOSHADER_effect *effect, const MOJOSHADER_effectAnnotation *list, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        print_value(effect, "annotation", 0, &list[i]);
}

static void print_technique(const MOJOSHADER_effect *effect, const MOJOSHADER_effectTechnique *technique)
{
    printf("\ntechnique %s", text(technique->name));
    print_annotations(effect, technique->annotations, technique->annotation_count);
    for (const MOJOSHADER_effectPass *pass = technique->passes; pass < technique->passes + technique->pass_count; pass++) {
        printf("\npass %s", text(pass->name));
        print_annotations(effect, pass->annotations, pass->annotation_count);
        for (unsigned i = 0; i < pass->state_count; i++)
            print_value(effect, "state", pass->states[i].type, &pass->states[i].value);
    }
}

int main(int count, char **arguments)
{
    static unsigned char bytes[1 << 22];
    const MOJOSHADER_effectShaderContext context = {.compileShader = compile_shader, .getParseData = parse_data};
    if (count != 2 || !freopen(arguments[1], "rb", stdin))
        return 2;
    unsigned size = fread(bytes, 1, sizeof(bytes), stdin);
    const MOJOSHADER_effect *effect = MOJOSHADER_compileEffect(bytes, size, NULL, 0, NULL, 0, &context);
    for (int i = 0; i < effect->error_count; i++, faults++)
        fprintf(stderr, "%s\n", effect->errors[i].error);
    for (int i = 0; i < effect->param_count; i++) {
        print_value(effect, "parameter", 0, &effect->params[i].value);
        print_annotations(effect, effect->params[i].annotations, effect->params[i].annotation_count);
    }
    for (int i = 0; i < effect->technique_count; i++)
        print_technique(effect, &effect->techniques[i]);
    return faults != 0;
}
