// Works out the steps that language.py describes. A missing value is NaN.

const isMissing = Number.isNaN;
const tidy = (text) =>
  text
    .replace(/[\x00-\x08\x0e-\x1b\u200b\ufeff]/g, "")
    .normalize("NFC")
    .replace(/\s+/g, " ")
    .trim();

function fold(text) {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(\p{L})\.$/u, "$1")
    .replace(/^(-?\d+)[.,]0+$/, "$1")
    .replaceAll(", ", ",");
}

function textOf(cell) {
  if (cell === null || cell === undefined || isMissing(cell)) return "";
  return tidy(String(cell));
}

const GROUPED = /^[-+−–]?[1-9]\d{0,2}[.,]\d{3}$/; // a decimal, or a thousand and more

function decimalOf(text) {
  const plain = text.replace(/^[−–]/, "-").replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?$/i.test(plain) ? Number(plain) : NaN;
}

function plainNumber(cell) {
  if (typeof cell === "number") return cell;
  const text = textOf(cell);
  return GROUPED.test(text) && text.includes(",") ? NaN : decimalOf(text);
}

const SIDES = { "<": -2, "<=": -1, "≤": -1, ">=": 1, "≥": 1, ">": 2 };
const sideOf = (text) => SIDES[text.match(/^(?:[<>]=?|[≤≥])/)?.[0]] ?? 0;

// A date as a number such as 20240131.
function digitsOf(days) {
  const date = new Date(Math.floor(days) * 864e5);
  return 10000 * date.getUTCFullYear() + 100 * (date.getUTCMonth() + 1) + date.getUTCDate();
}

// Leaves out the sign of a detection limit, and the column's own unit.
function bare(text, unit) {
  const [, digits, rest] = text.match(/^(?:[<>≤≥]=? ?)?([-+−–]?[\d.,]+(?:e[-+]?\d+)?) ?(.*)$/i) ?? [];
  return digits && (!rest || fold(rest) === fold(unit)) ? digits : "";
}

// What a cell may mean, with training's decimal mark first.
function readingsOf(cell, mark, unit) {
  if (typeof cell === "number") return [cell];
  const text = bare(textOf(cell), unit);
  if (!GROUPED.test(text)) return [decimalOf(text)];
  const readings = [decimalOf(text), decimalOf(text.replace(/[.,]/, ""))];
  return text.includes(mark) ? readings : readings.reverse();
}

function measure(cell, [mark, unit, low = -Infinity, high = Infinity]) {
  const readings = readingsOf(cell, mark, unit);
  return readings.find((value) => low <= value && value <= high) ?? readings[0];
}

// Where both readings are plausible, only a way of writing that training had is trusted.
function ambiguous(cell, [thousandths, grouped, mark, unit, low, high]) {
  const [taken, other] = readingsOf(cell, mark, unit);
  const both = low <= taken && taken <= high && low <= other && other <= (high >= 1000 ? 10 * high : high);
  return +(both && !(Math.abs(taken) < Math.abs(other) ? thousandths : grouped));
}

function daysOf(year, month, day) {
  const date = new Date(Date.UTC(year, month - 1, day));
  const exists = date.getUTCFullYear() === +year && date.getUTCMonth() === month - 1;
  return exists ? date / 864e5 : NaN;
}

function dateOf(cell, first) {
  const form = /^(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?:[ T]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?)?$/;
  const [, a, , b, c, hours = 0, minutes = 0, seconds = 0] = textOf(cell).match(form) ?? [];
  const time = (3600 * hours + 60 * minutes + +seconds) / 86400;
  if (a?.length === 4) return daysOf(a, b, c) + time;
  if (c?.length !== 4) return NaN;
  const readings = { day: daysOf(c, b, a), month: daysOf(c, a, b) };
  const possible = new Set(Object.values(readings).filter(Number.isFinite));
  return time + (readings[first] ?? (possible.size === 1 ? [...possible][0] : NaN));
}

// Takes a number for the one of 6 digits that it stands for, if only binary storage parts them.
function denoised(value) {
  const digits = 5 - Math.floor(Math.log10(Math.abs(value)));
  if (!(digits >= 0 && digits < 16)) return value;
  const rounded = (number, places) => Math.round(number * 10 ** places) / 10 ** places;
  const short = rounded(value, digits);
  const stored = Math.fround(short);
  const same =
    Math.min(Math.abs(value - short), Math.abs(value - stored)) <= 1e-12 * Math.abs(value) ||
    [2, 3, 4, 5, 6].some((more) => rounded(stored, digits + more) === value);
  return same ? short : value;
}

function curve(value, knots, scores, whenMissing) {
  if (isMissing(value)) return whenMissing;
  const next = knots.findIndex((knot) => knot > value);
  if (next <= 0) return scores[next ? scores.length - 1 : 0];
  const part = (value - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return scores[next - 1] + part * (scores[next] - scores[next - 1]);
}

function piece(text, mark, place) {
  const pieces = text.split(mark);
  return pieces.length >= Math.max(place, 2) ? pieces[place - 1].trim() : NaN;
}

// These say themselves what a missing value gives.
const WITH_MISSING = {
  slot: (value) => value,
  missing: (value) => +isMissing(value),
  otherwise: (value, standIn) => (isMissing(value) ? standIn : value),
  if: (condition, then, otherwise) => (isMissing(condition) ? NaN : condition ? then : otherwise),
  match: (number, numbers) => numbers.indexOf(number) + 1,
  text: textOf,
  curve,
};
const OF_KNOWN = {
  sum: (...parts) => parts.reduce((a, b) => a + b),
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "^": Math.pow,
  "<": (a, b) => +(a < b),
  "<=": (a, b) => +(a <= b),
  "=": (a, b) => +(a === b),
  ln: Math.log,
  log10: Math.log10,
  exp: Math.exp,
  sqrt: Math.sqrt,
  abs: Math.abs,
  floor: Math.floor,
  min: Math.min,
  max: Math.max,
  pick: (values, place) => values[place] ?? NaN,
  find: (text, texts) => texts.indexOf(text) + 1,
  same: (a, b) => +(a === b),
  join: (...parts) => parts.join(""),
  left: (text, length) => text.slice(0, length),
  trim: (text) => text.replace(/ +/g, " ").trim(),
  number: plainNumber,
  date: dateOf,
  digits: digitsOf,
  side: sideOf,
  measure,
  ambiguous,
  denoised,
  fold,
  piece,
};

function outcome(operation, parts) {
  if (operation in WITH_MISSING) return WITH_MISSING[operation](...parts);
  const result = parts.some(isMissing) ? NaN : OF_KNOWN[operation](...parts);
  return Math.abs(result) === Infinity && typeof result === "number" ? NaN : result;
}

// Gives every step's value. `cells` has the columns by name, and `given` sets slots by hand.
function run(steps, cells, given = new Map()) {
  const values = [];
  steps.forEach((step, at) => {
    if (given.has(at)) values.push(given.get(at));
    else if (!Array.isArray(step)) values.push(step.is ?? NaN);
    else if (step[0] === "cell") values.push(cells.get(values[step[1]]));
    else values.push(outcome(step[0], step.slice(1).map((part) => values[part])));
  });
  return values;
}

// Lists the steps up to `last` that a slot can change, so that a variation repeats no others.
function after(steps, slot, last) {
  const changed = new Set([slot]);
  for (let at = slot + 1; at <= last; at++) {
    if (Array.isArray(steps[at]) && steps[at].slice(1).some((part) => changed.has(part))) changed.add(at);
  }
  return [...changed].slice(1);
}

function repeat(steps, values, which) {
  for (const at of which) values[at] = outcome(steps[at][0], steps[at].slice(1).map((part) => values[part]));
}
