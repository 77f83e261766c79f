//! `--write-lock`: changes the lines of a lock file that must change, and leaves its comments and layout.

use crate::folder_lock::FolderLock;
use anyhow::{Context, Result};
use std::fs;
use std::io::ErrorKind;
use tercet_parity::shaders::write_file;
use tercet_shader_compiler::LockUpdate;
use toml_edit::{Decor, DocumentMut, Item, Key, Table, TableLike, Value};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn write(update: &LockUpdate) -> Result<()> {
    let path = &update.path;
    let cannot_write = || format!("cannot write `{}`", path.display());
    // Writers that come by different links must wait for each other too.
    let real = path.canonicalize().unwrap_or_else(|_| path.clone());
    let _turn = FolderLock::acquire(real.parent().unwrap_or(&real)).with_context(cannot_write)?;
    let wanted = update.read_and_apply().map_err(|error| anyhow::anyhow!("{error}")).with_context(cannot_write)?;
    let wanted = wanted.to_string();
    let old = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(write_file(path, wanted.as_bytes())?),
        other => other.with_context(cannot_write)?,
    };
    let new = edited(&old, &wanted).with_context(cannot_write)?;
    if new != old {
        write_file(path, new.as_bytes())?;
    }
    Ok(())
}

/// `old`, with the data of `wanted`.
fn edited(old: &str, wanted: &str) -> Result<String> {
    let mut document: DocumentMut = old.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n").parse()?;
    let wanted: DocumentMut = wanted.parse()?;
    let mut loose_comments = String::new();
    merge(document.as_table_mut(), wanted.as_table(), &mut loose_comments);
    if let Some(materials) = document.get_mut("materials").and_then(Item::as_table_mut) {
        sort(materials);
    }
    let trailing = document.trailing().as_str().unwrap_or_default().to_owned();
    document.set_trailing(loose_comments + &trailing);
    let text = document.to_string();
    let text = if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
    Ok(if old.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.to_owned() + &text } else { text })
}

/// The comments of what is removed go to `loose_comments`.
fn merge(table: &mut dyn TableLike, wanted: &dyn TableLike, loose_comments: &mut String) {
    let gone: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).filter(|key| !wanted.contains_key(key)).collect();
    for key in gone {
        if let Some((key, item)) = table.get_key_value(&key) {
            gather_comments(key, item, loose_comments);
        }
        table.remove(&key);
    }
    for (key, new) in wanted.iter().filter_map(|(key, _)| wanted.get_key_value(key)) {
        let Some(old) = table.get_mut(key) else {
            table.entry_format(key).or_insert(new.clone());
            continue;
        };
        if let (Some(old), Some(new)) = (old.as_table_like_mut(), new.as_table_like()) {
            merge(old, new, loose_comments);
        } else if let (Some(old), Some(new)) = (old.as_value_mut(), new.as_value())
            && !is_same(old, new)
        {
            let decor = old.decor().clone();
            *old = new.clone();
            *old.decor_mut() = decor;
        }
    }
}

/// A lock holds strings, integers and arrays of those.
fn is_same(old: &Value, new: &Value) -> bool {
    match (old.as_array(), new.as_array()) {
        (Some(old), Some(new)) => old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new)),
        _ => (old.as_str(), old.as_integer()) == (new.as_str(), new.as_integer()),
    }
}

fn gather_comments(key: &Key, item: &Item, comments: &mut String) {
    let own = item.as_table().map(Table::decor).or(item.as_value().map(Value::decor));
    let sides = |decor: &'_ Decor| [decor.prefix().cloned(), decor.suffix().cloned()];
    for side in [key.leaf_decor()].into_iter().chain(own).flat_map(sides).flatten() {
        let lines = side.as_str().unwrap_or_default().lines().map(str::trim);
        comments.extend(lines.filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]));
    }
    for (key, item) in item.as_table_like().iter().flat_map(|of| of.iter().filter_map(|(key, _)| of.get_key_value(key)))
    {
        gather_comments(key, item, comments);
    }
}

/// By name, so that the text does not depend on who wrote first. A comment moves with the line below it.
fn sort(materials: &mut Table) {
    materials.sort_values();
    materials.set_position(Some(1));
    for ((_, material), position) in materials.iter_mut().zip(2..) {
        if let Some(material) = material.as_table_mut() {
            material.sort_values();
            material.set_position(Some(position));
            // A parameter may have been written out as a table of its own.
            let parameters = material.iter_mut().filter_map(|(_, parameter)| parameter.as_table_mut());
            parameters.for_each(|parameter| parameter.set_position(Some(position)));
        }
    }
}
