//! Reads from a module what it expects of its pipeline, in the terms of a material's reflection.
//!
//! A module has one entry point, and declares only the variables that it uses.

use super::binary::{Instruction, declarations, split_string};
use super::sampling;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, Op, StorageClass, Word};
use tercet_shader_types::{BindingKind, Dimension, SampleType, Scalar, StorageAccess, TexelFormat};

/// Each size counts up to the last byte that the code can reach, with one element of a run-time array.
#[derive(Default)]
pub struct Interface {
    pub entry_point: Option<(ExecutionModel, Vec<u8>)>,
    pub descriptors: Vec<Descriptor>,
    pub push_constant_bytes: u32,
    pub inputs: Ports,
    pub outputs: Ports,
    pub workgroup_size: [u32; 3],
    pub workgroup_bytes: u32,
}

/// The location, scalar type and number of components of each input or output, by rising location.
pub type Ports = Vec<(u32, Scalar, u32)>;

pub struct Descriptor {
    pub group: u32,
    pub binding: u32,
    /// As far as its type says: a float texture is `UnfilteredFloat`, and all samplers are alike.
    pub kind: BindingKind,
    /// If the code samples with it, whether that compares depths.
    pub sampling: Option<bool>,
}

#[derive(Clone, Copy, Default)]
struct Type {
    size: u32,
    /// With `components`, what a scalar, a vector or an image's texel holds.
    scalar: Scalar,
    components: u32,
    /// For an image or a sampler. The variable, not the type, has a storage image's access.
    handle: Option<BindingKind>,
}

#[derive(Default)]
struct Reader {
    interface: Interface,
    sampling: FxHashMap<Word, bool>,
    /// A decoration's first operand, or 0 if it has none.
    decorations: FxHashMap<(Word, Word), Word>,
    /// By struct and member.
    offsets: FxHashMap<(Word, Word), u32>,
    constants: FxHashMap<Word, Word>,
    /// A pointer type stands for what it points to.
    types: FxHashMap<Word, Type>,
}

impl Interface {
    /// `None` if the module declares something that the compiler never writes.
    pub fn read(code: &[Word]) -> Option<Self> {
        // One walk will do: decorations come before types, and each type before its uses.
        let mut reader = Reader { sampling: sampling::uses(code), ..Reader::default() };
        for instruction in declarations(code) {
            reader.read(instruction)?;
        }
        let mut interface = reader.interface;
        interface.inputs.sort_by_key(|&(location, ..)| location);
        interface.outputs.sort_by_key(|&(location, ..)| location);
        Some(interface)
    }
}

impl Reader {
    fn read(&mut self, Instruction { op, operands, .. }: Instruction<'_>) -> Option<()> {
        match (op, operands) {
            (Op::EntryPoint, &[model, _, ref rest @ ..]) => {
                let bytes = split_string(rest).0.iter().flat_map(|word| word.to_le_bytes());
                let name = bytes.take_while(|&byte| byte != 0).collect();
                self.interface.entry_point = Some((ExecutionModel::from_u32(model)?, name));
            }
            (Op::ExecutionMode, &[_, mode, x, y, z]) if mode == ExecutionMode::LocalSize as Word => {
                self.interface.workgroup_size = [x, y, z];
            }
            (Op::Decorate, &[id, decoration, ref values @ ..]) => {
                self.decorations.insert((id, decoration), values.first().copied().unwrap_or(0));
            }
            (Op::MemberDecorate, &[id, member, decoration, offset]) if decoration == Decoration::Offset as Word => {
                self.offsets.insert((id, member), offset);
            }
            (Op::Constant, &[_, id, value]) => {
                self.constants.insert(id, value);
            }
            (Op::Variable, &[ty, id, class, ..]) => self.variable(id, ty, StorageClass::from_u32(class)?)?,
            (_, &[id, ref rest @ ..]) => {
                if let Some(ty) = self.declared_type(op, id, rest) {
                    self.types.insert(id, ty);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn decoration(&self, id: Word, decoration: Decoration) -> Option<Word> {
        self.decorations.get(&(id, decoration as Word)).copied()
    }

    /// `None` unless the instruction declares a type that a variable can have.
    fn declared_type(&self, op: Op, id: Word, operands: &[Word]) -> Option<Type> {
        let of = |id| self.types.get(&id).copied();
        let sized = |size| Type { size, ..Type::default() };
        let number = |scalar| Type { size: 4, scalar, components: 1, handle: None };
        let handle = |kind| Type { handle: Some(kind), ..Type::default() };
        Some(match (op, operands) {
            (Op::TypeBool, _) => sized(1),
            (Op::TypeFloat, _) => number(Scalar::F32),
            (Op::TypeInt, &[_, signed]) => number(if signed == 1 { Scalar::I32 } else { Scalar::U32 }),
            (Op::TypeVector, &[scalar, components]) => {
                let scalar = of(scalar)?;
                Type { size: scalar.size.saturating_mul(components), components, ..scalar }
            }
            (Op::TypeMatrix, &[column, columns]) => {
                sized(of(column)?.size.checked_next_power_of_two()?.saturating_mul(columns))
            }
            (Op::TypeArray, &[element, length]) => {
                let element = of(element)?.size;
                let stride = self.decoration(id, Decoration::ArrayStride).unwrap_or(element);
                let last = self.constants.get(&length)?.checked_sub(1)?;
                sized(stride.saturating_mul(last).saturating_add(element))
            }
            (Op::TypeRuntimeArray, &[element]) => sized(of(element)?.size),
            (Op::TypeStruct, members) => {
                let mut end = 0;
                for (index, &member) in (0..).zip(members) {
                    // Workgroup memory has no offsets.
                    let offset = self.offsets.get(&(id, index)).copied().unwrap_or(end);
                    end = end.max(offset.saturating_add(of(member)?.size));
                }
                sized(end)
            }
            (Op::TypeImage, &[texel, ref rest @ ..]) => handle(image(of(texel)?.scalar, rest)?),
            (Op::TypeSampler, _) => handle(BindingKind::Sampler { comparison: false, filtering: true }),
            (Op::TypePointer, &[_, pointee]) => of(pointee)?,
            _ => return None,
        })
    }

    fn variable(&mut self, id: Word, ty: Word, class: StorageClass) -> Option<()> {
        let Type { size, scalar, components, handle } = *self.types.get(&ty)?;
        // A built-in value has no location.
        let port = self.decoration(id, Decoration::Location).map(|location| (location, scalar, components));
        let readable = self.decoration(id, Decoration::NonReadable).is_none();
        let writable = self.decoration(id, Decoration::NonWritable).is_none();
        match class {
            StorageClass::Private => {}
            StorageClass::Input => self.interface.inputs.extend(port),
            StorageClass::Output => self.interface.outputs.extend(port),
            StorageClass::PushConstant => self.interface.push_constant_bytes = size,
            StorageClass::Workgroup => {
                self.interface.workgroup_bytes = self.interface.workgroup_bytes.saturating_add(size);
            }
            StorageClass::Uniform => self.descriptor(id, BindingKind::Uniform { size })?,
            StorageClass::StorageBuffer => self.descriptor(id, BindingKind::Storage { size, writable })?,
            StorageClass::UniformConstant => {
                let mut kind = handle?;
                if let BindingKind::StorageTexture { access, .. } = &mut kind {
                    *access = match (readable, writable) {
                        (true, true) => StorageAccess::ReadWrite,
                        (true, false) => StorageAccess::Read,
                        (false, _) => StorageAccess::Write,
                    };
                }
                self.descriptor(id, kind)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn descriptor(&mut self, id: Word, kind: BindingKind) -> Option<()> {
        let group = self.decoration(id, Decoration::DescriptorSet)?;
        let binding = self.decoration(id, Decoration::Binding)?;
        let sampling = self.sampling.get(&id).copied();
        self.interface.descriptors.push(Descriptor { group, binding, kind, sampling });
        Some(())
    }
}

/// `operands` are those of `OpTypeImage`, after the texel's type.
fn image(texel: Scalar, operands: &[Word]) -> Option<BindingKind> {
    let &[dim, depth, arrayed, multisampled, sampled, format] = operands else { return None };
    let dimension = match (Dim::from_u32(dim)?, arrayed == 1) {
        (Dim::Dim1D, false) => Dimension::D1,
        (Dim::Dim2D, false) => Dimension::D2,
        (Dim::Dim2D, true) => Dimension::D2Array,
        (Dim::Dim3D, false) => Dimension::D3,
        (Dim::DimCube, false) => Dimension::Cube,
        (Dim::DimCube, true) => Dimension::CubeArray,
        _ => return None,
    };
    // 1 is for a sampled image, and 2 for a storage image.
    if sampled != 1 {
        let format = texel_format(ImageFormat::from_u32(format)?);
        return Some(BindingKind::StorageTexture { dimension, access: StorageAccess::ReadWrite, format });
    }
    let sample_type = match texel {
        _ if depth == 1 => SampleType::Depth,
        Scalar::I32 => SampleType::Sint,
        Scalar::U32 => SampleType::Uint,
        _ => SampleType::UnfilteredFloat,
    };
    Some(BindingKind::Texture { dimension, sample_type, multisampled: multisampled == 1 })
}

fn texel_format(format: ImageFormat) -> TexelFormat {
    match format {
        ImageFormat::Rgba8 => TexelFormat::Rgba8Unorm,
        ImageFormat::Rgba8ui => TexelFormat::Rgba8Uint,
        ImageFormat::Rgba8i => TexelFormat::Rgba8Sint,
        ImageFormat::Rgba16ui => TexelFormat::Rgba16Uint,
        ImageFormat::Rgba16f => TexelFormat::Rgba16Float,
        ImageFormat::R32ui => TexelFormat::R32Uint,
        ImageFormat::R32i => TexelFormat::R32Sint,
        ImageFormat::R32f => TexelFormat::R32Float,
        ImageFormat::Rg32ui => TexelFormat::Rg32Uint,
        ImageFormat::Rg32f => TexelFormat::Rg32Float,
        ImageFormat::Rgba32ui => TexelFormat::Rgba32Uint,
        ImageFormat::Rgba32i => TexelFormat::Rgba32Sint,
        ImageFormat::Rgba32f => TexelFormat::Rgba32Float,
        _ => TexelFormat::Other,
    }
}
