//! Reads the words in an identifier.

use heck::ToSnakeCase;

/// The words of a name, in lower case and without digits, whether it was `u_ViewProj2` or `view_proj`.
pub(in crate::shaders) struct Name {
    words: Vec<String>,
    /// The words of the variable and structs that it lies in.
    owners: Vec<String>,
    /// The digit that it ends with.
    pub digit: Option<usize>,
}

fn words(text: &str) -> Vec<String> {
    let snake = text.to_snake_case();
    snake.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn any_of(words: &[String], list: &str) -> bool {
    list.split(' ').any(|wanted| words.iter().any(|word| word == wanted))
}

impl Name {
    pub fn new(path: &str) -> Self {
        let (owners, own) = path.rsplit_once('.').unwrap_or(("", path));
        let digit = own.chars().next_back().and_then(|last| last.to_digit(10)).map(|digit| digit as usize);
        Self { words: words(own), owners: words(owners), digit }
    }

    /// Whether it has any word of the space-separated `list`.
    pub fn has(&self, list: &str) -> bool {
        any_of(&self.words, list)
    }

    pub fn ends_with(&self, word: &str) -> bool {
        self.words.last().is_some_and(|last| last == word)
    }

    /// The same as [`has`](Self::has), counting the variable and structs that it lies in.
    pub fn within(&self, list: &str) -> bool {
        self.has(list) || any_of(&self.owners, list)
    }

    /// Whether it has no word but these, and letters such as the `u` of `u_size`.
    pub fn is(&self, list: &str) -> bool {
        self.has(list) && self.words.iter().all(|word| word.len() == 1 || list.split(' ').any(|known| known == word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_in_any_style() {
        for path in ["u_ViewProj2", "camera.view_proj", "frames[1].VIEW_PROJ"] {
            assert!(Name::new(path).is("view proj") && !Name::new(path).has("camera frames pro"), "{path}");
        }
        assert!(Name::new("camera.position").within("camera"));
        assert_eq!(Name::new("model_3").digit, Some(3));
    }
}
