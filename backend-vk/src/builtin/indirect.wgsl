// Empties the records of indirect work whose numbers are out of range.

@group(0) @binding(0) var<storage, read_write> words: array<u32>;

struct Records {
    first_word: u32,
    count: u32,
    // 3 for a dispatch, 4 for a draw and 5 for an indexed draw.
    words_each: u32,
    // The most vertices, indices or workgroups along an axis.
    elements: u32,
    instances: u32,
}

var<immediate> records: Records;

fn fits(first: u32, count: u32, end: u32) -> bool {
    return first <= end && count <= end - first;
}

@compute @workgroup_size(64)
fn check(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= records.count {
        return;
    }
    let start = records.first_word + id.x * records.words_each;
    let end = start + records.words_each;
    var is_valid: bool;
    if records.words_each == 3u {
        is_valid = max(words[start], max(words[start + 1u], words[start + 2u])) <= records.elements;
    } else {
        is_valid = fits(words[start + 2u], words[start], records.elements)
            && fits(words[end - 1u], words[start + 1u], records.instances);
    }
    if !is_valid {
        for (var at = start; at < end; at++) {
            words[at] = 0u;
        }
    }
}
