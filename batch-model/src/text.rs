//! Matching exit statuses, and guessing what a misspelt name meant.

/// Whether `pattern` matches the whole of the exit status `status`.
///
/// `*` is any run of characters and `?` is exactly one. Everything else is literal, and case matters.
///
/// ```
/// assert!(batch_model::status_matches("RC?*", "RC4: low stock"));
/// assert!(!batch_model::status_matches("RC?", "RC"));
/// ```
pub fn status_matches(pattern: &str, status: &str) -> bool {
    let (mut pattern, mut status) = (pattern.chars(), status.chars());
    // Only the latest `*` ever needs to take more, so there is no exponential search.
    let mut after_star = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            after_star = Some((pattern.clone(), status.clone()));
            continue;
        }
        match (wanted, status.next()) {
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => {}
            _ => {
                let Some((rest, taken)) = &mut after_star else { return false };
                if taken.next().is_none() {
                    return false;
                }
                (pattern, status) = (rest.clone(), taken.clone());
            }
        }
    }
}

/// The one of `known` that `word` most likely misspells, if any is close.
///
/// ```
/// assert_eq!(batch_model::suggest("delimeter", ["path", "delimiter"]), Some("delimiter"));
/// assert_eq!(batch_model::suggest("quote", ["path", "delimiter"]), None);
/// ```
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing two words takes time in the product of their lengths.
    const MAX_BYTES: usize = 400;
    if word.len() > MAX_BYTES {
        return None;
    }
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(word.len()) <= 4 * allowed)
        .map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// The end of a message about the unknown `word`: ``; did you mean `x`?``, or nothing.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    suggest(word, known).map_or_default(|name| format!("; did you mean `{name}`?"))
}

/// Whether a parameter's name says that it is a secret, as `db.password` and `clientSecret` do.
pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["password", "passwd", "passphrase", "secret"].iter().any(|word| name.ends_with(word))
}
