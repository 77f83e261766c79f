//! [`Workaround::OpaqueUniformOffsets`]: reads each uniform block at an offset that is known only at run time.
//!
//! lavapipe lists the uniforms that branches depend on, to compile their values in. For a pipeline's fourth block and
//! those after it, it writes past the end of that list. It passes over a read whose offset is no constant, so each block
//! becomes an array of one, and its index is bit 1 of the square of a uniform word. No square has that bit set.

use super::Layout;
use super::binary::{HEADER_WORDS, Instruction, declarations, instructions, push};
use super::reflect::Module;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass, Word};
use tercet_renderer_core::Workaround;
use tercet_renderer_core::backend::Workarounds;
use tercet_shader_types::BindingKind;

/// lavapipe's list has room for the blocks of a pipeline that has no more.
const SAFE_BLOCKS: usize = 3;
/// The word of the header that is one more than the highest id.
const BOUND: usize = 3;
const UNIFORM: Word = StorageClass::Uniform as Word;

/// The code of a stage, changed if the driver and the pipeline call for it.
pub fn apply(code: Vec<Word>, layout: &Layout<'_>, workarounds: Workarounds) -> Vec<Word> {
    let entries = layout.groups.into_iter().flatten();
    let blocks = entries.filter(|entry| matches!(entry.kind, BindingKind::Uniform { .. })).count();
    if !workarounds.has(Workaround::OpaqueUniformOffsets) || blocks <= SAFE_BLOCKS {
        return code;
    }
    Editor::new(&code).map(|editor| editor.edited(&code)).unwrap_or(code)
}

/// A uniform variable. naga gives each a struct of its own, and reaches it only through `OpAccessChain`.
struct Block {
    variable: Word,
    wrapper: Word,
}

struct Editor {
    blocks: Vec<Block>,
    bound: Word,
    /// What is added to those two sections.
    annotations: Vec<Word>,
    declarations: Vec<Word>,
    uint: Word,
    /// The constants 0, 1 and 2.
    numbers: [Word; 3],
    /// A second variable on one block's binding, which holds its first word.
    first_word: Word,
    word_pointer: Word,
}

impl Editor {
    /// `None` if the stage reads no uniforms.
    fn new(code: &[Word]) -> Option<Self> {
        let module = Module::read(code)?;
        let (mut pointees, mut blocks, mut uint) = (FxHashMap::default(), Vec::new(), None);
        for Instruction { op, operands, .. } in declarations(code) {
            match (op, operands) {
                (Op::TypeInt, &[id, 32, 0]) => uint = Some(id),
                (Op::TypePointer, &[id, UNIFORM, pointee]) => _ = pointees.insert(id, pointee),
                (Op::Variable, &[ty, variable, UNIFORM]) => {
                    blocks.push(Block { variable, wrapper: *pointees.get(&ty)? });
                }
                _ => {}
            }
        }
        let aliased = blocks.first()?.variable;
        let (annotations, declarations, numbers, first_word, word_pointer) = Default::default();
        let bound = code[BOUND];
        // naga indexes each wrapper with an unsigned constant, so the type is there.
        let mut editor =
            Self { blocks, bound, annotations, declarations, uint: uint?, numbers, first_word, word_pointer };

        editor.numbers = [0, 1, 2].map(|number| editor.declare_constant(number));
        editor.word_pointer = editor.declare_type(Op::TypePointer, &[UNIFORM, editor.uint]);
        editor.first_word = editor.new_id();
        editor.declare_block(editor.first_word, editor.uint);
        for decoration in [Decoration::DescriptorSet, Decoration::Binding] {
            editor.decorate(editor.first_word, decoration, &[module.decoration(aliased, decoration)?]);
        }
        for (index, variable) in module.variables_in(StorageClass::Uniform).enumerate() {
            let array = editor.declare_type(Op::TypeArray, &[editor.blocks[index].wrapper, editor.numbers[1]]);
            editor.decorate(array, Decoration::ArrayStride, &[variable.ty.size.next_multiple_of(16)]);
            editor.declare_block(variable.id, array);
        }
        Some(editor)
    }

    fn new_id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    fn decorate(&mut self, id: Word, decoration: Decoration, values: &[Word]) {
        push(&mut self.annotations, Op::Decorate, &[&[id, decoration as Word], values].concat());
    }

    fn declare_type(&mut self, op: Op, operands: &[Word]) -> Word {
        let id = self.new_id();
        push(&mut self.declarations, op, &[&[id], operands].concat());
        id
    }

    fn declare_constant(&mut self, number: Word) -> Word {
        let id = self.new_id();
        push(&mut self.declarations, Op::Constant, &[self.uint, id, number]);
        id
    }

    /// Declares `variable` as a block with one member.
    fn declare_block(&mut self, variable: Word, member: Word) {
        let block = self.declare_type(Op::TypeStruct, &[member]);
        self.decorate(block, Decoration::Block, &[]);
        push(&mut self.annotations, Op::MemberDecorate, &[block, 0, Decoration::Offset as Word, 0]);
        let pointer = self.declare_type(Op::TypePointer, &[UNIFORM, block]);
        push(&mut self.declarations, Op::Variable, &[pointer, variable, UNIFORM]);
    }

    /// Writes the instructions that compute the index, and gives its id.
    fn opaque_zero(&mut self, code: &mut Vec<Word>) -> Word {
        let [pointer, word, square, bit] = [(); 4].map(|()| self.new_id());
        push(code, Op::AccessChain, &[self.word_pointer, pointer, self.first_word, self.numbers[0]]);
        push(code, Op::Load, &[self.uint, word, pointer]);
        push(code, Op::IMul, &[self.uint, square, word, word]);
        push(code, Op::BitwiseAnd, &[self.uint, bit, square, self.numbers[2]]);
        bit
    }

    fn edited(mut self, code: &[Word]) -> Vec<Word> {
        const BLOCK: Word = Decoration::Block as Word;
        let mut edited = code[..HEADER_WORDS].to_vec();
        for instruction @ Instruction { op, operands, .. } in instructions(code) {
            let unchanged = &code[instruction.start..instruction.end()];
            match (op, operands) {
                // Blocks cannot nest. The first such line is also a place for the new annotations.
                (Op::Decorate, &[id, BLOCK]) if self.blocks.iter().any(|block| block.wrapper == id) => {
                    edited.append(&mut self.annotations);
                }
                (Op::Variable, &[_, _, UNIFORM]) => {}
                (Op::Function, _) => {
                    edited.append(&mut self.declarations);
                    edited.extend(unchanged);
                }
                (Op::AccessChain, &[ty, id, base, ref indices @ ..])
                    if self.blocks.iter().any(|block| block.variable == base) =>
                {
                    let element = self.opaque_zero(&mut edited);
                    push(&mut edited, op, &[&[ty, id, base, self.numbers[0], element], indices].concat());
                }
                _ => edited.extend(unchanged),
            }
        }
        edited[BOUND] = self.bound;
        edited
    }
}
