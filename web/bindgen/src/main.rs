//! Does what `wasm-bindgen --target web` does with the flags that `docs/web.md` gives.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let [module, folder, name] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        bail!("usage: tercet-bindgen MODULE FOLDER NAME");
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name(&name.to_string_lossy());
    bindgen.remove_producers_section(true);
    bindgen.web(true)?.omit_default_module_path(false).demangle(false).remove_name_section(true).generate(folder)
}
