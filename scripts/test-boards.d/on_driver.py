"""Runs under qemu, on a shimmed driver: compiles, links and draws each program of a job, and tells what was said.

The job is JSON on the standard input. The answer is a line of JSON about the device, and then one for each program.
"""

import ctypes as c
import json
import os
import resource
import signal
import sys
import tempfile
from typing import Any

CPU_SECONDS = 30
LIMITS = {
    "attributes": 0x8869, "vertex rows": 0x8DFB, "fragment rows": 0x8DFD, "varyings": 0x8DFC,
    "vertex units": 0x8B4C, "fragment units": 0x8872, "targets": 0x8824,
}  # fmt: skip
EGL_PLATFORM_SURFACELESS, EGL_CLIENT_VERSION, EGL_NONE = 0x31DD, 0x3098, 0x3038
RENDERER, VERSION, EXTENSIONS = 0x1F01, 0x1F02, 0x1F03
DONT_CARE, DEBUG_OUTPUT, DEBUG_SYNCHRONOUS, SHADER_COMPILER, OTHER = 0x1100, 0x92E0, 0x8242, 0x8248, 0x8251
VERTEX, FRAGMENT, COMPILE_STATUS, LINK_STATUS, ACTIVE_UNIFORMS = 0x8B31, 0x8B30, 0x8B81, 0x8B82, 0x8B86
TEXTURE_2D, CUBE, FACES, TEXTURE_0, MIN_FILTER, LINEAR = 0x0DE1, 0x8513, range(0x8515, 0x851B), 0x84C0, 0x2801, 0x2601
FRAMEBUFFER, COLOR_0, ARRAY_BUFFER, STATIC_DRAW = 0x8D40, 0x8CE0, 0x8892, 0x88E4
RGBA, BYTE, FLOAT, TRIANGLES = 0x1908, 0x1401, 0x1406, 4
# By the sampler's type: 2D, cube and 3D. GL lets no two types share a unit.
UNITS = {0x8B5E: 0, 0x8B60: 1, 0x8B5F: 2}
# It has qemu translate most of the compiler once, before the processes part.
WARM_UP = {
    "vertex": "attribute vec4 p; void main() { gl_Position = p; }",
    "fragment": "uniform sampler2D t; void main() { gl_FragColor = sin(texture2D(t, gl_FragCoord.xy) * 0.123); }",
}


class Context:
    """An ES 2 context with a target, textures and vertices bound."""

    def __init__(self) -> None:
        egl, gl = c.CDLL("libEGL.so.1"), c.CDLL("libGLESv2.so.2")
        self.gl = gl
        egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = c.c_void_p
        gl.glGetString.restype = c.c_char_p
        display = c.c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, None, None))
        egl.eglInitialize(display, None, None)
        attributes = (c.c_int * 3)(EGL_CLIENT_VERSION, 2, EGL_NONE)
        context = c.c_void_p(egl.eglCreateContext(display, None, None, attributes))
        if not egl.eglMakeCurrent(display, None, None, context) or "pipe" in self.text(RENDERER):
            sys.exit("the driver did not start")

        self.callback = c.CFUNCTYPE(None, *[c.c_uint] * 5, c.c_char_p, c.c_void_p)(self.on_message)
        gl.glDebugMessageCallback(self.callback, None)
        gl.glDebugMessageControl(DONT_CARE, DONT_CARE, DONT_CARE, 0, None, True)
        gl.glEnable(DEBUG_OUTPUT)
        gl.glEnable(DEBUG_SYNCHRONOUS)

        gl.glBindFramebuffer(FRAMEBUFFER, 1)
        self.make_texture(1, TEXTURE_2D)
        gl.glFramebufferTexture2D(FRAMEBUFFER, COLOR_0, TEXTURE_2D, 1, 0)
        gl.glViewport(0, 0, 16, 16)
        self.make_texture(2, TEXTURE_2D)
        gl.glActiveTexture(TEXTURE_0 + 1)
        self.make_texture(3, CUBE)

        corners = (c.c_float * 12)(-1, -1, 0, 1, 3, -1, 0, 1, -1, 3, 0, 1)
        gl.glBindBuffer(ARRAY_BUFFER, 1)
        gl.glBufferData(ARRAY_BUFFER, c.c_long(c.sizeof(corners)), corners, STATIC_DRAW)
        for index in range(self.number(LIMITS["attributes"])):
            gl.glVertexAttribPointer(index, 4, FLOAT, False, 0, None)
            gl.glEnableVertexAttribArray(index)

    @staticmethod
    def on_message(source: int, kind: int, _id: int, _severity: int, _length: int, text: bytes, _user: int) -> None:
        if (source, kind) == (SHADER_COMPILER, OTHER):
            os.write(1, b"stats: " + text.strip() + b"\n")

    def text(self, name: int) -> str:
        return bytes(self.gl.glGetString(name) or b"").decode()

    def number(self, name: int) -> int:
        value = c.c_int()
        self.gl.glGetIntegerv(name, c.byref(value))
        return value.value

    def make_texture(self, name: int, target: int) -> None:
        self.gl.glBindTexture(target, name)
        self.gl.glTexParameteri(target, MIN_FILTER, LINEAR)
        for face in FACES if target == CUBE else [target]:
            self.gl.glTexImage2D(face, 0, RGBA, 16, 16, 0, RGBA, BYTE, bytes(1024))

    def describe(self) -> dict[str, Any]:
        return {
            "name": f"{self.text(RENDERER)}, {self.text(VERSION)}",
            "limits": {name: self.number(query) for name, query in LIMITS.items()},
            "extensions": self.text(EXTENSIONS).split(),
        }

    def draw(self, vertex: str, fragment: str) -> str:
        """Gives what GL tells a program, which is nothing on success."""
        gl, status, log = self.gl, c.c_int(), c.create_string_buffer(2000)
        if "GL_OES_standard_derivatives" in self.text(EXTENSIONS):
            fragment = fragment.replace("#version 100\n", "#version 100\n#define TC_DERIVATIVES\n", 1)
        gl.glGetError()
        program = gl.glCreateProgram()
        for stage, source in ((VERTEX, vertex), (FRAGMENT, fragment)):
            shader = gl.glCreateShader(stage)
            gl.glShaderSource(shader, 1, c.byref(c.c_char_p(source.encode())), None)
            gl.glCompileShader(shader)
            gl.glGetShaderiv(shader, COMPILE_STATUS, c.byref(status))
            if not status.value:
                gl.glGetShaderInfoLog(shader, len(log), None, log)
                return f"compile: {log.value.decode()}"
            gl.glAttachShader(program, shader)
        gl.glLinkProgram(program)
        gl.glGetProgramiv(program, LINK_STATUS, c.byref(status))
        if not status.value:
            gl.glGetProgramInfoLog(program, len(log), None, log)
            return f"link: {log.value.decode()}"
        gl.glUseProgram(program)
        self.set_units(program)
        # Only a draw runs the driver's own compiler.
        gl.glDrawArrays(TRIANGLES, 0, 3)
        gl.glFlush()
        error = gl.glGetError()
        return f"draw: GL error {error:#x}" if error else ""

    def set_units(self, program: int) -> None:
        gl, count, size, kind, name = self.gl, c.c_int(), c.c_int(), c.c_uint(), c.create_string_buffer(256)
        gl.glGetProgramiv(program, ACTIVE_UNIFORMS, c.byref(count))
        for index in range(count.value):
            gl.glGetActiveUniform(program, index, len(name), None, c.byref(size), c.byref(kind), name)
            if kind.value in UNITS:
                gl.glUniform1i(gl.glGetUniformLocation(program, name), UNITS[kind.value])


def draw_in_child(context: Context, program: dict[str, str]) -> dict[str, Any]:
    """A process for each program, since drivers crash, and some warn only once."""
    with tempfile.TemporaryFile() as capture:
        child = os.fork()
        if not child:
            os.dup2(capture.fileno(), 1)
            os.dup2(capture.fileno(), 2)
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 5))
            signal.alarm(20 * CPU_SECONDS)
            refusal = context.draw(program["vertex"], program["fragment"])
            os.write(1, f"\ntold: {' '.join(refusal.split())}\n".encode())
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        capture.seek(0)
        return {"status": status, "output": capture.read().decode(errors="replace")}


def main() -> None:
    programs = json.load(sys.stdin)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Drivers print to the standard output too, and must not buffer what a crash would lose.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    libc = c.CDLL(None)
    libc.setbuf(c.c_void_p.in_dll(libc, "stdout"), None)

    context = Context()
    print(json.dumps(context.describe()), file=answers)
    if refusal := context.draw(WARM_UP["vertex"], "precision mediump float;" + WARM_UP["fragment"]):
        sys.exit(refusal)
    for program in programs:
        print(json.dumps(draw_in_child(context, program)), file=answers)


if __name__ == "__main__":
    main()
