//! Turns the manual's code into files: its shaders into a folder, and its Rust into one module for each block.
//!
//! - A block after a paragraph that starts with a path in backticks is that file, or continues it.
//! - A Rust block with a `main` is a program, which a test runs unless the block says `no_run`.
//! - Any other is statements. It runs too, unless a comment `<!-- given: PARAMETERS -->` names what it assumes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use tercet_shader_compiler::Build;

#[derive(Default)]
struct Block {
    line: usize,
    language: String,
    file: Option<String>,
    given: Option<String>,
    code: String,
}

fn blocks(markdown: &str) -> Vec<Block> {
    let (mut blocks, mut next) = (Vec::<Block>::new(), Block::default());
    let (mut lines, mut starts_paragraph) = (markdown.lines().zip(1..), true);
    while let Some((text, line)) = lines.next() {
        if let Some(language) = text.strip_prefix("```") {
            let code = lines.by_ref().take_while(|(text, _)| *text != "```").flat_map(|(text, _)| [text, "\n"]);
            let block = Block { line, language: language.into(), code: code.collect(), ..std::mem::take(&mut next) };
            match blocks.iter_mut().find(|earlier| earlier.file.is_some() && earlier.file == block.file) {
                Some(earlier) => earlier.code += &block.code,
                None => blocks.push(block),
            }
        } else if let Some(given) = text.strip_prefix("<!-- given:").and_then(|text| text.strip_suffix("-->")) {
            next.given = Some(given.into());
        } else if starts_paragraph && !text.is_empty() {
            let quoted = text.strip_prefix('`').and_then(|text| text.split('`').next());
            next.file = quoted.filter(|path| path.ends_with(".rs") || path.ends_with(".wgsl")).map(Into::into);
        }
        starts_paragraph = text.is_empty();
    }
    blocks
}

fn rust(Block { language, given, code, .. }: &Block) -> String {
    let runs = language == "rust" && given.is_none();
    if code.contains("fn main(") {
        let test = "#[test] fn runs() { assert_eq!(std::process::Termination::report(main()), 0.into()) }";
        return code.clone() + if runs { test } else { "" };
    }
    let (test, given) = (if runs { "#[test]" } else { "" }, given.as_deref().unwrap_or_default());
    format!(
        "use {{super::wgsl::*, tercet::*}};\n{test} fn runs({given}) -> Result<(), Box<dyn std::error::Error>> {{\n{code}Ok(())\n}}"
    )
}

fn main() -> std::io::Result<()> {
    let (docs, out) = (Path::new("../../docs"), PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default()));
    let mut pages = BTreeMap::from([("readme".to_owned(), docs.join("../README.md"))]);
    for entry in fs::read_dir(docs)? {
        let path = entry?.path();
        if let Some(stem) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) {
            pages.insert(stem.replace('-', "_"), path);
        }
    }
    println!("cargo::rerun-if-changed={}\ncargo::rerun-if-changed={}", docs.display(), pages["readme"].display());

    let (mut modules, shaders) = (String::new(), out.join("wgsl"));
    if shaders.exists() {
        fs::remove_dir_all(&shaders)?;
    }
    fs::create_dir(&shaders)?;
    for (page, path) in pages {
        for block in blocks(&fs::read_to_string(path)?) {
            if block.language.starts_with("rust") {
                modules += &format!("mod {page}_line_{} {{\n{}\n}}\n", block.line, rust(&block));
            } else if let Some(file) = block.file.as_ref().and_then(|file| file.strip_prefix("shaders/")) {
                fs::write(shaders.join(file), &block.code)?;
            }
        }
    }
    for diagnostic in Build::new(shaders).write_to(&out).diagnostics {
        diagnostic.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
    fs::write(out.join("blocks.rs"), modules)
}
