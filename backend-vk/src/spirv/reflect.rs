//! Reads what a module declares, in the terms of a material's reflection.
//!
//! A module has one entry point, and declares only the variables that it uses.

use super::binary::{Instruction, declarations, split_string};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, Op, StorageClass, Word};
use tercet_shader_types::{BindingKind, Dimension, SampleType, Scalar, StorageAccess, TexelFormat};

#[derive(Clone, Copy, Default)]
pub struct Type {
    /// Up to the last byte that the code can reach, with one element of a run-time array.
    pub size: u32,
    /// With `components`, what a scalar, a vector or an image's texel holds.
    pub scalar: Scalar,
    pub components: u32,
    /// For an image or a sampler. The variable, not the type, has a storage image's access.
    handle: Option<BindingKind>,
}

pub struct Variable {
    pub id: Word,
    pub class: StorageClass,
    pub ty: Type,
}

#[derive(Default)]
pub struct Module {
    pub entry_point: Option<(ExecutionModel, Vec<u8>)>,
    pub workgroup_size: [u32; 3],
    pub variables: Vec<Variable>,
    /// A decoration's first operand, or 0 if it has none.
    decorations: FxHashMap<(Word, Word), Word>,
    /// By struct and member.
    offsets: FxHashMap<(Word, Word), u32>,
    constants: FxHashMap<Word, Word>,
    /// A pointer type stands for what it points to.
    types: FxHashMap<Word, Type>,
}

impl Module {
    /// `None` if a variable has a type that the compiler never writes.
    pub fn read(code: &[Word]) -> Option<Self> {
        let mut module = Self::default();
        // One walk will do: decorations come before types, and each type before its uses.
        for Instruction { op, operands, .. } in declarations(code) {
            match (op, operands) {
                (Op::EntryPoint, &[model, _, ref rest @ ..]) => {
                    let bytes = split_string(rest).0.iter().flat_map(|word| word.to_le_bytes());
                    let name = bytes.take_while(|&byte| byte != 0).collect();
                    module.entry_point = Some((ExecutionModel::from_u32(model)?, name));
                }
                (Op::ExecutionMode, &[_, mode, x, y, z]) if mode == ExecutionMode::LocalSize as Word => {
                    module.workgroup_size = [x, y, z];
                }
                (Op::Decorate, &[id, decoration, ref values @ ..]) => {
                    module.decorations.insert((id, decoration), values.first().copied().unwrap_or(0));
                }
                (Op::MemberDecorate, &[id, member, decoration, offset]) if decoration == Decoration::Offset as Word => {
                    module.offsets.insert((id, member), offset);
                }
                (Op::Constant, &[_, id, value]) => _ = module.constants.insert(id, value),
                (Op::Variable, &[ty, id, class, ..]) => {
                    let class = StorageClass::from_u32(class)?;
                    module.variables.push(Variable { id, class, ty: *module.types.get(&ty)? });
                }
                (_, &[id, ref rest @ ..]) => module.types.extend(module.declared_type(op, id, rest).map(|ty| (id, ty))),
                _ => {}
            }
        }
        Some(module)
    }

    pub fn decoration(&self, id: Word, decoration: Decoration) -> Option<Word> {
        self.decorations.get(&(id, decoration as Word)).copied()
    }

    pub fn variables_in(&self, class: StorageClass) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(move |variable| variable.class == class)
    }

    /// What must be bound to `variable`, if anything, as far as its declaration says: a float texture is
    /// `UnfilteredFloat`, and all samplers are alike.
    pub fn binding_kind(&self, &Variable { id, class, ty }: &Variable) -> Option<BindingKind> {
        let writable = self.decoration(id, Decoration::NonWritable).is_none();
        match (class, ty.handle) {
            (StorageClass::Uniform, _) => Some(BindingKind::Uniform { size: ty.size }),
            (StorageClass::StorageBuffer, _) => Some(BindingKind::Storage { size: ty.size, writable }),
            (_, Some(BindingKind::StorageTexture { dimension, format, .. })) => {
                let access = match self.decoration(id, Decoration::NonReadable) {
                    Some(_) => StorageAccess::Write,
                    None if writable => StorageAccess::ReadWrite,
                    None => StorageAccess::Read,
                };
                Some(BindingKind::StorageTexture { dimension, access, format })
            }
            (_, handle) => handle,
        }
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
