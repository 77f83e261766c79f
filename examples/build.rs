use tercet_shader_compiler::Build;

fn main() {
    Build::new("shaders").run();
    // A crate that depends on `tercet-shaders` can import from it without naming the folder.
    Build::new("shared_block").name("shared_block").dependency("tercet_shaders", "../shaders/src").run();
}
