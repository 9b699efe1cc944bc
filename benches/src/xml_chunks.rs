/// The `item-count` of the XML jobs.
const XML_ITEMS: u32 = 5000;
/// The same for groups of five, so that a chunk has as many rows.
const XML_GROUPS: u32 = XML_ITEMS / 5;
