//! The binary, orders for it, and the invoices that they must become.

use batch_tests::Program;

pub(crate) const ORDER_COLUMNS: &str = "id,customer,email,country,amount_cents,created_at,note";

/// The command that turns `orders.csv` into `invoices.csv`.
pub(crate) const TO_CSV: &str = "run orders-to-csv input=orders.csv output=invoices.csv";

/// The binary, in an empty folder.
pub(crate) fn orders() -> Program {
    Program::new(env!("CARGO_BIN_EXE_orders"))
}

/// The binary, in a folder that has this data as `orders.csv`.
pub(crate) fn orders_with(data: &Data) -> Program {
    let program = orders();
    program.write("orders.csv", data.orders());
    program
}

/// Each order from this id on, and its invoice, worked out apart from the code under test.
pub(crate) fn numbered(first: u64, seed: u64) -> impl Iterator<Item = (String, Option<String>)> {
    const CUSTOMERS: [(&str, &str); 4] = [
        ("Ada Abe", "ADA ABE"),
        ("José Müller", "JOSÉ MÜLLER"),
        ("Hana 佐藤", "HANA 佐藤"),
        ("\"Ito, Ken\"", "\"ITO, KEN\""),
    ];
    const NOTES: [&str; 6] = [
        "",
        "standard delivery",
        "\"leave at door, ring twice\"",
        "\"marked \"\"fragile\"\"\"",
        "午前中に配達",
        "\"call first\nthen deliver\"",
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    (first..).map(move |id| {
        let (customer, upper) = random.choice(CUSTOMERS).unwrap();
        let (amount, note) = (random.u32(100..500_000), random.choice(NOTES).unwrap());
        let (user, day) = (random.u32(..1_000_000), random.u8(10..29));
        let rest = format!("user{user}@example.com,JP,{amount},2026-03-{day}T08:00:00Z,{note}");
        let invoice = format!("{id},{upper},{rest},{}\n", amount * 8 / 100);
        (format!("{id},{customer},{rest}\n"), (amount % 20 != 0).then_some(invoice))
    })
}

/// Orders and their invoices.
pub(crate) struct Data {
    /// Each order as a CSV record, with its line end. A test may spoil one.
    pub(crate) rows: Vec<String>,
    /// The invoice of each, unless it is filtered.
    pub(crate) invoices: Vec<Option<String>>,
}

impl FromIterator<(String, Option<String>)> for Data {
    fn from_iter<I: IntoIterator<Item = (String, Option<String>)>>(pairs: I) -> Self {
        let (rows, invoices) = pairs.into_iter().unzip();
        Self { rows, invoices }
    }
}

impl Data {
    /// Orders with the ids 1, 2, 3 and so on.
    pub(crate) fn new(count: usize, seed: u64) -> Self {
        numbered(1, seed).take(count).collect()
    }

    /// The input file.
    pub(crate) fn orders(&self) -> String {
        format!("{ORDER_COLUMNS}\n{}", self.rows.concat())
    }

    /// The output file.
    pub(crate) fn invoices(&self) -> String {
        let invoices: String = self.invoices.iter().flatten().map(String::as_str).collect();
        format!("{ORDER_COLUMNS},tax_cents\n{invoices}")
    }

    /// How many invoices there are.
    pub(crate) fn written(&self) -> i64 {
        self.invoices.iter().flatten().count() as i64
    }

    /// Gives the order with this id an amount that is no number, and returns its line number.
    pub(crate) fn spoil(&mut self, id: usize) -> usize {
        self.rows[id - 1] = format!("{id},Ada Abe,ada@example.com,JP,twelve,2026-03-10,\n");
        self.invoices[id - 1] = None;
        self.rows[..id - 1].concat().lines().count() + 2
    }
}

/// Compares a file with what it should hold, without printing megabytes if it differs.
#[track_caller]
pub(crate) fn assert_holds(program: &Program, file: &str, expected: &str) {
    let found = program.read(file);
    let difference =
        found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
    assert_eq!(difference, None, "in {file}");
    assert!(found == expected, "{file} has {} bytes, not {}", found.len(), expected.len());
}
