//! Linked programs, kept on disk between runs, one file each.
//!
//! Drivers have crashed on damaged binaries and on another version's. So a file holds a checksum, the driver's
//! version and the whole source. One that does not match is ignored, and replaced.

use super::context::Driver;
use glow::ProgramBinary;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, io};

/// The last byte is the version of the file's format.
const MAGIC: &[u8] = b"TERCETGL\x01";

pub(crate) struct ProgramCache {
    folder: PathBuf,
    renderer: String,
    version: String,
}

impl ProgramCache {
    pub fn new(folder: &Path, driver: &Driver) -> Self {
        Self { folder: folder.join("gl"), renderer: driver.renderer.clone(), version: driver.version.clone() }
    }

    /// The driver's version is left out, so that an update replaces the old files.
    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.program", rustc_hash::FxBuildHasher.hash_one((&self.renderer, key))))
    }

    fn header(&self, key: &str) -> Vec<u8> {
        let identity = format!("{}\0{}\0{}\0{}\0{key}", self.renderer, self.version, usize::BITS, key.len());
        [MAGIC, identity.as_bytes()].concat()
    }

    pub fn load(&self, key: &str) -> Option<ProgramBinary> {
        let file = fs::read(self.path(key)).ok()?;
        let (checksum, data) = file.strip_prefix(&self.header(key)[..])?.split_first_chunk()?;
        let (format, buffer) = data.split_first_chunk()?;
        let whole = *checksum == crc32fast::hash(data).to_le_bytes();
        whole.then(|| ProgramBinary { format: u32::from_le_bytes(*format), buffer: buffer.to_vec() })
    }

    pub fn store(&self, key: &str, binary: &ProgramBinary) {
        let data = [&binary.format.to_le_bytes()[..], &binary.buffer].concat();
        let file = [&self.header(key), &crc32fast::hash(&data).to_le_bytes()[..], &data].concat();
        if let Err(error) = self.replace(&self.path(key), &file) {
            log::warn!("a program was not written to the cache {}: {error}", self.folder.display());
        }
    }

    /// Other devices, in this process or another, may be writing the same file.
    fn replace(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        static WRITES: AtomicU32 = AtomicU32::new(0);
        fs::create_dir_all(&self.folder)?;
        let unfinished =
            path.with_extension(format!("{}-{}.tmp", std::process::id(), WRITES.fetch_add(1, Ordering::Relaxed)));
        let written = fs::write(&unfinished, contents).and_then(|()| fs::rename(&unfinished, path));
        written.inspect_err(|_| drop(fs::remove_file(&unfinished)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_file_of_the_same_driver_and_source_is_used() {
        let folder = tempfile::tempdir().unwrap();
        let cache = |version: &str| ProgramCache {
            folder: folder.path().into(),
            renderer: "GPU".into(),
            version: version.into(),
        };
        let load = |version| cache(version).load("source").map(|binary| (binary.format, binary.buffer));
        cache("1").store("source", &ProgramBinary { format: 7, buffer: b"linked".into() });
        assert_eq!(load("1"), Some((7, b"linked".into())));
        assert_eq!(load("2"), None);

        let path = cache("1").path("source");
        let file = fs::read(&path).unwrap();
        fs::copy(&path, cache("1").path("other")).unwrap();
        assert!(cache("1").load("other").is_none());
        for at in 0..file.len() {
            let mut damaged = file.clone();
            damaged[at] ^= 0x10;
            for contents in [&damaged[..], &file[..at]] {
                fs::write(&path, contents).unwrap();
                assert_eq!(load("1"), None, "byte {at}");
            }
        }
    }
}
