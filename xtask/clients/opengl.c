/* Compiles a vertex and a fragment shader with the system's OpenGL, and links them. It needs no display. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stdio.h>
#include <stdlib.h>

static char message[1 << 14];

static void require(int holds, const char *step)
{
    if (holds)
        return;
    fprintf(stderr, "%s failed. %s\n", step, message);
    exit(1);
}

static void make_context(void)
{
    const EGLint core[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5,
            EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    EGLContext context;

    require(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API), "starting EGL");
    context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, core);
    require(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context), "making a context");
}

static GLuint compile(GLenum stage, const char *path)
{
    static char text[1 << 22];
    const char *start = text;
    FILE *file = fopen(path, "rb");
    GLuint shader = glCreateShader(stage);
    GLint length, is_compiled = 0;

    require(file != NULL, path);
    length = (GLint)fread(text, 1, sizeof(text), file);
    fclose(file);
    glShaderSource(shader, 1, &start, &length);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &is_compiled);
    glGetShaderInfoLog(shader, sizeof(message), NULL, message);
    require(is_compiled, path);
    return shader;
}

int main(int count, char **arguments)
{
    GLint is_linked = 0;
    GLuint program;

    require(count == 3, "reading the arguments VERTEX FRAGMENT");
    make_context();
    program = glCreateProgram();
    glAttachShader(program, compile(GL_VERTEX_SHADER, arguments[1]));
    glAttachShader(program, compile(GL_FRAGMENT_SHADER, arguments[2]));
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    glGetProgramInfoLog(program, sizeof(message), NULL, message);
    require(is_linked, "linking");
    return 0;
}
