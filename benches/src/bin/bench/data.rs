//! Makes the inputs, the same each time, and knows what each must become.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use batch_benches::plain::{files, tables};
use batch_benches::records::{Invoice, Order, invoice};
use fastrand::Rng;

const ROWS_PER_FILE: usize = 200;
const GIVEN: [&str; 10] =
    ["Ada", "Bruno", "Chiara", "Dmitri", "Elif", "Farid", "Grace", "Hana", "Ivan", "José"];
const FAMILY: [&str; 10] =
    ["Abe", "Brown", "Costa", "Dubois", "Evans", "Fischer", "Garcia", "Ito", "Müller", "佐藤"];
const COUNTRIES: [&str; 8] = ["JP", "US", "DE", "FR", "BR", "IN", "GB", "KR"];
const JAPANESE_NAMES: [&str; 4] = ["佐藤 花子", "鈴木 一郎", "高橋 さくら", "ヤマダ タロウ"];
const JAPANESE_NOTES: [&str; 3] =
    ["午前中に配達してください。", "不在の場合は宅配ボックスへ、", "割れ物につき取り扱い注意。"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// 88 bytes a row; some notes need quotes, and one in a hundred has a line end.
    Usual,
    /// No note has a line end.
    Flat,
    /// Each note is about 1 kB, with commas, quotes and line ends.
    Long,
    Japanese,
    /// One amount in a hundred is not a number.
    Bad,
    /// 193 more columns.
    Wide,
    /// A folder of files of 200 rows.
    Split,
}

#[derive(Clone, Copy)]
pub struct Data {
    pub shape: Shape,
    pub extension: &'static str,
    pub rows: usize,
}

impl Data {
    fn orders(self) -> impl Iterator<Item = Order> {
        let mut random = Rng::with_seed(1);
        (1..=self.rows as i64).map(move |id| order(id, self.shape, &mut random))
    }

    fn is_bad(self, order: &Order) -> bool {
        self.shape == Shape::Bad && order.id % 100 == 37
    }

    /// Its path in `folder`, where it is made if it is missing.
    pub fn make(self, folder: &Path) -> Result<String> {
        let name = format!("{:?}-{}.{}", self.shape, self.rows, self.extension).to_lowercase();
        let (path, draft) = (folder.join(&name), folder.join(format!("draft-{name}")));
        if !path.exists() {
            self.write(&draft.display().to_string())?;
            fs::rename(draft, &path)?;
        }
        Ok(path.display().to_string())
    }

    fn write(self, path: &str) -> Result<()> {
        let mut orders = self.orders().peekable();
        match self.shape {
            Shape::Split => {
                fs::create_dir_all(path)?;
                while let Some(first) = orders.peek() {
                    let mut csv = csv::Writer::from_path(format!("{path}/{:09}.csv", first.id))?;
                    orders.by_ref().take(ROWS_PER_FILE).try_for_each(|it| csv.serialize(it))?;
                    csv.flush()?;
                }
            }
            Shape::Bad | Shape::Wide => files::write_csv(path, |put| {
                let more = if self.shape == Shape::Wide { 0..193 } else { 0..0 };
                let names = "id customer email country amount_cents created_at note".split(' ');
                let extra = more.clone().map(|column| format!("extra_{column}"));
                put(&names.map(String::from).chain(extra).collect::<Vec<_>>())?;
                orders.try_for_each(|order| {
                    let (id, is_bad) = (order.id, self.is_bad(&order));
                    let Order { customer, email, country, created_at, note, .. } = order;
                    let amount = if is_bad { "n/a".into() } else { order.amount_cents.to_string() };
                    let own = [id.to_string(), customer, email, country, amount, created_at, note];
                    let extra = more.clone().map(|column| (id * column % 99_991).to_string());
                    put(&own.into_iter().chain(extra).collect())
                })
            })?,
            _ => files::write(path, |put| orders.try_for_each(|order| put(&order)))?,
        }
        if self.extension.starts_with("sjis") {
            fs::write(path, encoding_rs::SHIFT_JIS.encode(&fs::read_to_string(path)?).0)?;
        }
        Ok(())
    }

    /// The checksum of the invoices that it must become.
    pub fn expected(self) -> Result<u32> {
        let mut invoices = self.orders().filter(|order| !self.is_bad(order)).filter_map(invoice);
        checksum_as_csv(|put| invoices.try_for_each(|invoice| put(&invoice)))
    }
}

fn order(id: i64, shape: Shape, random: &mut Rng) -> Order {
    let mut pick = |words: &[&'static str]| words[random.usize(..words.len())];
    let mut customer = format!("{} {}", pick(&GIVEN), pick(&FAMILY));
    let country = pick(&COUNTRIES).to_owned();
    let note = match shape {
        Shape::Japanese => {
            customer = pick(&JAPANESE_NAMES).into();
            (0..4).map(|_| pick(&JAPANESE_NOTES)).collect()
        }
        Shape::Long => (0..64).flat_map(|_| [note(random), ". "]).collect(),
        Shape::Flat => note(random).replace('\n', " "),
        _ => note(random).into(),
    };
    let [month, day, hour, minute, second] =
        [1..13, 1..29, 0..24, 0..60, 0..60].map(|range| random.u8(range));
    Order {
        id,
        customer,
        email: format!("user{}@example.com", random.u32(..1_000_000)),
        country,
        amount_cents: random.i64(100..500_100),
        created_at: format!("2026-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z"),
        note,
    }
}

fn note(random: &mut Rng) -> &'static str {
    match random.u8(..100) {
        0..30 => "",
        30..60 => "standard delivery",
        60..80 => "gift wrap requested",
        80..92 => "leave at door, ring twice",
        92..97 => "marked \"fragile\"",
        97..99 => "午前中に配達",
        _ => "call first\nthen deliver",
    }
}

/// The checksum that the invoices in a file, a folder or a database have as one CSV file.
pub fn checksum_of_invoices(place: &str) -> Result<u32> {
    if tables::is_database(place) {
        checksum_as_csv(|put| tables::read(place, put))
    } else if files::format_of(place) == "csv" {
        checksum_of_text(place)
    } else {
        let files = files::list(place)?;
        checksum_as_csv(|put| files.iter().try_for_each(|file| files::read(file, |it| put(&it))))
    }
}

pub fn checksum_of_text(path: &str) -> Result<u32> {
    let mut checksum = Checksum::default();
    io::copy(&mut files::open(path)?, &mut checksum)?;
    Ok(checksum.0.finalize())
}

fn checksum_as_csv(source: impl FnOnce(files::Put<Invoice>) -> Result<()>) -> Result<u32> {
    let mut csv = csv::Writer::from_writer(Checksum::default());
    source(&mut |invoice| Ok(csv.serialize(invoice)?))?;
    Ok(csv.into_inner()?.0.finalize())
}

#[derive(Default)]
struct Checksum(crc32fast::Hasher);

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
