//! The cells of one record.

/// Where a record's cells are: in the record itself or, if they had to be rewritten, here.
#[derive(Clone, Default)]
pub(crate) struct Spans {
    /// Offsets past the record's length are in `rewritten`.
    spans: Vec<(usize, usize)>,
    rewritten: String,
}

impl Spans {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.spans.clear();
        self.rewritten.clear();
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, start: usize, end: usize) {
        self.spans.push((start, end));
    }

    pub(super) fn make_empty(&mut self, cell: usize) {
        self.spans[cell] = (0, 0);
    }

    /// Adds the cell that `write` appends to its argument.
    pub(crate) fn push_rewritten(&mut self, record: &str, write: impl FnOnce(&mut String)) {
        let start = self.rewritten.len();
        write(&mut self.rewritten);
        self.push(record.len() + start, record.len() + self.rewritten.len());
    }

    #[inline(always)]
    pub(crate) fn get<'a>(&'a self, record: &'a str, cell: usize) -> &'a str {
        let (start, end) = self.spans[cell];
        record
            .get(start..end)
            .unwrap_or_else(|| &self.rewritten[start - record.len()..end - record.len()])
    }
}
