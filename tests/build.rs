use tercet_shader_compiler::Build;

fn main() {
    Build::new("shaders").run();
    Build::new("materials").name("materials").set("GAIN", 3).run();
}
