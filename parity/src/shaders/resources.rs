//! Binds the textures, samplers and buffers that a shader declares, and reads back those that it writes.

use super::cache::{Cache, Owned};
use super::job::{Contents, SCALARS, rounding_factors};
use super::painter::Plane;
use super::textures::{Recipe, shaped};
use super::{Job, Program};
use crate::{Drawn, TexelKind, Texels};
use fastrand::Rng;
use std::collections::BTreeMap;
use tercet::reflect::{BindingKind, SampleType, Scalar, StorageAccess};
use tercet::{
    Buffer, BufferDesc, Compare, Device, Filter, Format, Group, GroupDesc, SamplerDesc, Texture, TextureDesc, Wrap,
};
use tercet_shader_compiler::for_parity::TRACE_BUFFER;

pub(super) type TextureCache = Cache<Recipe, Texture>;

/// The width of a storage texture, and of the picture that a buffer is shown as.
const STORAGE_WIDTH: u32 = 64;

/// What one draw has bound. Uniforms are not here: their bytes are set while recording.
#[derive(Default)]
pub(super) struct Bound {
    pub groups: Vec<(u32, Group)>,
    /// Those that the shader can write, by name. A buffer comes with what it held.
    buffers: BTreeMap<String, (Buffer, Vec<u32>)>,
    textures: BTreeMap<String, Texture>,
}

impl Bound {
    pub fn new(
        device: &mut Device,
        owned: &mut Owned,
        cache: &mut TextureCache,
        program: &Program,
        job: &Job,
    ) -> Drawn<Self> {
        let (mut bound, mut groups) = (Self::default(), BTreeMap::new());
        for (_, binding) in program.bindings() {
            let group = groups.remove(&binding.group).unwrap_or_else(|| {
                let group = GroupDesc::new(&program.shader, binding.group);
                program.entry_points().fold(group, |group, entry| group.for_entry_point(entry.name.clone()))
            });
            let label = binding.name.clone();
            let group = match (binding.kind, job.textures.get(&label)) {
                (BindingKind::Sampler { comparison, .. }, _) => {
                    let filter = if job.nearest.contains(&label) { Filter::Nearest } else { Filter::Linear };
                    let desc = SamplerDesc::new(label, filter);
                    // Mirroring has no seam, at which a rounding error would become a large one.
                    let desc = if comparison { desc.compare(Compare::LessEqual) } else { desc.wrap(Wrap::Mirror) };
                    group.sampler(binding.binding, owned.keep(device.create_sampler(desc)?))
                }
                (BindingKind::Storage { size, writable }, _) => {
                    let mut words = job.buffers.get(&label).map_or_else(Vec::new, |of| storage_words(of, job.nudge));
                    words.resize(words.len().max(size as usize / 4), 0);
                    let desc = BufferDesc::new(label.clone(), 4 * words.len() as u64).storage();
                    let buffer = owned.keep(device.create_buffer_with(desc, &words)?);
                    bound.buffers.extend(writable.then_some((label, (buffer, words))));
                    group.buffer(binding.binding, buffer)
                }
                (BindingKind::StorageTexture { dimension, format, access }, _) => {
                    let format = Format::of_texel(format).ok_or("no Tercet texture has its storage format")?;
                    let desc = TextureDesc::new(label.clone(), format, STORAGE_WIDTH, STORAGE_WIDTH);
                    let texture = owned.keep(device.create_texture(shaped(desc, dimension).storage())?);
                    bound.textures.extend((access != StorageAccess::Read).then_some((label, texture)));
                    group.texture(binding.binding, texture)
                }
                (BindingKind::Texture { dimension, sample_type, multisampled }, Some(image)) => {
                    // Only a filter rounds.
                    let nudge = if sample_type == SampleType::Float { job.nudge } else { 0 };
                    let recipe = Recipe { label, dimension, sample_type, multisampled, image: image.clone(), nudge };
                    let texture =
                        cache.get(device, recipe.clone(), |device, owned| recipe.create(device, owned, program))?;
                    group.texture(binding.binding, texture)
                }
                _ => group,
            };
            groups.insert(binding.group, group);
        }
        for (index, group) in groups {
            bound.groups.push((index, owned.keep(device.create_group(group)?)));
        }
        Ok(bound)
    }

    pub fn read_trace(&self, device: &mut Device) -> Drawn<Vec<Plane>> {
        let &(buffer, _) = self.buffers.get(TRACE_BUFFER).ok_or("the program is not traced")?;
        let bytes = device.read_buffer(buffer)?;
        let texels =
            Texels::from_bytes(Format::R32Uint, [bytes.len() as u32 / 4, 1], &bytes).ok_or("the trace is empty")?;
        Ok(vec![Plane::new(TRACE_BUFFER, texels)])
    }

    /// A buffer of several types gives a plane for each, with zeros for the words of the others.
    pub fn read_written(&self, device: &mut Device, job: &Job) -> Drawn<Vec<Plane>> {
        let mut planes = Vec::new();
        for (name, (buffer, before)) in &self.buffers {
            let after: Vec<u32> = bytemuck::pod_collect_to_vec(&device.read_buffer(*buffer)?);
            let scalars = job.buffers.get(name).ok_or("a buffer has no layout")?.scalars();
            let kinds = SCALARS.into_iter().zip([TexelKind::F32, TexelKind::I32, TexelKind::U32]);
            let kinds: Vec<_> = kinds.filter(|(wanted, _)| scalars.clone().any(|scalar| scalar == *wanted)).collect();
            for &(wanted, kind) in &kinds {
                let only = |words: &[u32]| -> Vec<u32> {
                    words
                        .iter()
                        .zip(scalars.clone())
                        .map(|(&word, scalar)| if scalar == wanted { word } else { 0 })
                        .collect()
                };
                let mut words = only(&after);
                let is_unchanged = words == only(before);
                words.resize(words.len().next_multiple_of(STORAGE_WIDTH as usize), 0);
                let size = [STORAGE_WIDTH, words.len() as u32 / STORAGE_WIDTH];
                let name = if kinds.len() == 1 {
                    name.clone()
                } else {
                    format!("{name} ({})", format!("{kind:?}").to_lowercase())
                };
                planes.push(Plane {
                    name,
                    texels: Texels::new(size, 1, kind, words).ok_or("a buffer is empty")?,
                    is_unchanged,
                });
            }
        }
        for (name, &texture) in &self.textures {
            let &TextureDesc { format, size: [width, height, layers], .. } = device.texture_desc(texture)?;
            let texels = Texels::from_bytes(format, [width, height * layers], &device.read_texture(texture)?);
            planes.push(Plane::new(name, texels.ok_or("a storage texture cannot be read")?));
        }
        Ok(planes)
    }
}

/// The floats read passably as vectors, and as matrices. The integers are small enough to count and index with.
fn storage_words(contents: &Contents, nudge: i8) -> Vec<u32> {
    let mut rng = Rng::with_seed(contents.seed);
    let spread = if rng.bool() { 0.15 } else { 0.9 };
    let mut factors = rounding_factors(nudge);
    let word = |(at, scalar): (usize, Scalar)| match scalar {
        Scalar::F32 if at % 16 % 5 == 0 => (factors() as f32 * (1.0 - spread * rng.f32())).to_bits(),
        Scalar::F32 => (factors() as f32 * spread * rng.f32()).to_bits(),
        _ => rng.u32(0..12),
    };
    contents.scalars().enumerate().map(word).collect()
}
