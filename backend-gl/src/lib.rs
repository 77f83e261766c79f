//! Tercet's OpenGL ES 2, ES 3 and GL 3.3 backends.
