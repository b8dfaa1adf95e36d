//! Times and durations as Go spells them. A layout shows how `Mon Jan 2 15:04:05 -0700 2006` would
//! be written.

use chrono::{DateTime, FixedOffset, NaiveDate};

pub type Time = DateTime<FixedOffset>;

pub const RFC_3339: &str = "2006-01-02T15:04:05Z07:00";

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

/// What a layout can hold besides literal text and fractions. Where one starts with another, the
/// longer comes first.
const ELEMENTS: [&str; 33] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "2006",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "__2",
    "_2",
    "2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-07:00:00",
    "-070000",
    "-07:00",
    "-0700",
    "-07",
    "Z07:00:00",
    "Z070000",
    "Z07:00",
    "Z0700",
    "Z07",
];

/// A time with no offset is in UTC.
pub fn parse(mut layout: &str, text: &str) -> Option<Time> {
    let mut reader = Reader {
        rest: text,
        month: 1,
        day: 1,
        ..Reader::default()
    };
    while let Some(first) = layout.chars().next() {
        let length = if let Some(element) = element_at(layout) {
            reader.element(element)?;
            // Go takes a fraction after the seconds even where the layout shows none.
            if matches!(element, "05" | "5") && fraction_at(&layout[element.len()..]).is_none() {
                reader.fraction();
            }
            element.len()
        } else if let Some(fraction) = fraction_at(layout) {
            let length = reader.fraction();
            if fraction.ends_with('0') && length != fraction.len() {
                return None;
            }
            fraction.len()
        } else if first == ' ' {
            reader.rest = reader.rest.strip_prefix(' ')?.trim_start_matches(' ');
            layout.bytes().take_while(|byte| *byte == b' ').count()
        } else {
            reader.rest = reader.rest.strip_prefix(first)?;
            first.len_utf8()
        };
        layout = &layout[length..];
    }
    reader.finish()
}

fn element_at(layout: &str) -> Option<&'static str> {
    let element = ELEMENTS
        .into_iter()
        .find(|element| layout.starts_with(element))?;
    let after = &layout[element.len()..];
    let starts_a_word = matches!(element, "Jan" | "Mon") && after.starts_with(char::is_lowercase);
    let starts_the_year = element == "_2" && after.starts_with("006");
    (!starts_a_word && !starts_the_year).then_some(element)
}

/// `.000` for exactly so many digits, or `.999` for any number.
fn fraction_at(layout: &str) -> Option<&str> {
    let digits = leading_digits(layout.strip_prefix(['.', ','])?);
    let uniform = ['0', '9']
        .into_iter()
        .any(|digit| digits.chars().all(|other| other == digit));
    (uniform && !digits.is_empty()).then(|| &layout[..=digits.len()])
}

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: u32,
    month: u32,
    day: u32,
    day_of_year: Option<u32>,
    hour: u32,
    afternoon: Option<bool>,
    minute: u32,
    second: u32,
    nanos: u32,
    offset: i32,
}

impl Reader<'_> {
    fn element(&mut self, element: &str) -> Option<()> {
        let width = element.len();
        if element.starts_with('_') {
            self.rest = self.rest.trim_start_matches(' ');
        }
        match element {
            "January" | "Jan" => self.month = self.name(&MONTHS, width == 3)? + 1,
            "Monday" | "Mon" => {
                // The weekday must be there, but does not decide the date.
                self.name(&WEEKDAYS, width == 3)?;
            }
            "2006" => self.year = self.number(4, 4)?,
            "06" => {
                let year = self.number(2, 2)?;
                self.year = year + if year < 69 { 2000 } else { 1900 };
            }
            "01" | "1" => self.month = self.number(width, 2)?,
            "02" => self.day = self.number(2, 2)?,
            "2" | "_2" => self.day = self.number(1, 2)?,
            "002" => self.day_of_year = Some(self.number(3, 3)?),
            "__2" => self.day_of_year = Some(self.number(1, 3)?),
            "15" => self.hour = self.number(1, 2)?,
            "03" | "3" => self.hour = self.number(width, 2).filter(|hour| *hour <= 12)?,
            "04" | "4" => self.minute = self.number(width, 2)?,
            "05" | "5" => self.second = self.number(width, 2)?,
            "PM" | "pm" => self.afternoon = Some(self.name(&["AM", "PM"], false)? == 1),
            "MST" => self.zone_name()?,
            _ => self.zone_offset(element)?,
        }
        Some(())
    }

    fn number(&mut self, least: usize, most: usize) -> Option<u32> {
        let (digits, rest) = self
            .rest
            .split_at(leading_digits(self.rest).len().min(most));
        self.rest = rest;
        if digits.len() < least {
            return None;
        }
        digits.parse().ok()
    }

    /// Reads one of these names, or its first three letters if `short`, and gives its index.
    fn name(&mut self, names: &[&str], short: bool) -> Option<u32> {
        for (name, index) in names.iter().zip(0..) {
            let name = if short { &name[..3] } else { name };
            if let Some((word, rest)) = self.rest.split_at_checked(name.len())
                && word.eq_ignore_ascii_case(name)
            {
                self.rest = rest;
                return Some(index);
            }
        }
        None
    }

    /// Reads a fraction of a second if there is one, and gives its length with the point.
    fn fraction(&mut self) -> usize {
        let digits = self
            .rest
            .strip_prefix(['.', ','])
            .map_or("", leading_digits);
        if digits.is_empty() {
            return 0;
        }
        self.nanos = format!("{digits:0<9.9}").parse().unwrap_or_default();
        self.rest = &self.rest[digits.len() + 1..];
        digits.len() + 1
    }

    /// An abbreviation does not tell the offset, so it counts as UTC.
    fn zone_name(&mut self) -> Option<()> {
        let letters = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
        self.rest = &self.rest[letters..];
        (3..=5).contains(&letters).then_some(())
    }

    fn zone_offset(&mut self, element: &str) -> Option<()> {
        let (sign, rest) = self.rest.split_at_checked(1)?;
        self.rest = rest;
        let sign = match sign {
            "Z" if element.starts_with('Z') => return Some(()),
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let parts = element.bytes().filter(u8::is_ascii_digit).count() / 2;
        for unit in [3600, 60, 1].into_iter().take(parts) {
            if unit < 3600 && element.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            self.offset += sign * unit * self.number(2, 2).filter(|number| *number <= 60)? as i32;
        }
        Some(())
    }

    fn finish(self) -> Option<Time> {
        if !self.rest.is_empty() {
            return None;
        }
        let date = match self.day_of_year {
            Some(day) => NaiveDate::from_yo_opt(self.year as i32, day),
            None => NaiveDate::from_ymd_opt(self.year as i32, self.month, self.day),
        };
        let hour = match (self.afternoon, self.hour) {
            (Some(true), hour @ ..12) => hour + 12,
            (Some(false), 12) => 0,
            (_, hour) => hour,
        };
        let local = date?.and_hms_nano_opt(hour, self.minute, self.second, self.nanos)?;
        local
            .and_local_timezone(FixedOffset::east_opt(self.offset)?)
            .single()
    }
}

/// Such as `1h0m0s`, `-1.5s` or `750ms`.
pub fn format_duration(nanos: i64) -> String {
    let sign = if nanos < 0 { "-" } else { "" };
    let nanos = nanos.unsigned_abs();
    let decimal = |amount: u64, places: u32| {
        let unit = 10_u64.pow(places);
        let width = places as usize;
        format!("{}.{:0width$}", amount / unit, amount % unit)
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned()
    };
    let minutes = nanos / 60_000_000_000;
    let seconds = decimal(nanos % 60_000_000_000, 9);
    match nanos {
        1..1_000 => format!("{sign}{nanos}ns"),
        1_000..1_000_000 => format!("{sign}{}µs", decimal(nanos, 3)),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", decimal(nanos, 6)),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}
