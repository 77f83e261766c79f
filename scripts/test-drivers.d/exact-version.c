// A libEGL.so.1 in front of ANGLE's, which gives ES 3.1 for a request of ES 2.0 unless it is told not to.
#define _GNU_SOURCE
#include <EGL/egl.h>
#include <dlfcn.h>

#define EGL_CONTEXT_OPENGL_BACKWARDS_COMPATIBLE_ANGLE 0x3483

EGLContext eglCreateContext(EGLDisplay display, EGLConfig config, EGLContext share, const EGLint *attributes) {
    EGLint all[64] = {EGL_CONTEXT_OPENGL_BACKWARDS_COMPATIBLE_ANGLE, EGL_FALSE};
    int count = 2;
    for (; attributes && *attributes != EGL_NONE; attributes += 2) {
        if (count + 3 > 64) return EGL_NO_CONTEXT;
        all[count++] = attributes[0];
        all[count++] = attributes[1];
    }
    all[count] = EGL_NONE;
    PFNEGLCREATECONTEXTPROC create = dlsym(RTLD_NEXT, "eglCreateContext");
    return create(display, config, share, all);
}
