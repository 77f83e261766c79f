fn main() {
    tercet_shader_compiler::Build::new("shaders").run();
}
