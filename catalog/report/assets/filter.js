// Filters, such as `z > 1.5 and not reliable`, and sorting. As in SQL, a test of a missing value is neither true nor false.
"use strict";

class FilterError extends Error {}

const TOKEN = /\s*(?:'((?:[^']|'')*)'|"((?:[^"]|"")*)"|(<=|>=|<>|!=|==|[<>=()])|([^\s<>=!()'"]+)|(\S))/gy;
const COMPARISONS = new Map([
  ["<", (a, b) => a < b],
  ["<=", (a, b) => a <= b],
  [">", (a, b) => a > b],
  [">=", (a, b) => a >= b],
  ["=", (a, b) => a === b],
  ["==", (a, b) => a === b],
  ["!=", (a, b) => a !== b],
  ["<>", (a, b) => a !== b],
]);

function tokens(text) {
  return Array.from(text.matchAll(TOKEN), ([, single, double, sign, word, stray]) => {
    if (stray) throw new FilterError(stray === "!" ? "Write 'not' or '!='." : `A ${stray} is not closed.`);
    const quoted = single?.replaceAll("''", "'") ?? double?.replaceAll('""', '"');
    return { text: quoted ?? sign ?? word, key: (sign ?? word)?.toLowerCase(), isSign: Boolean(sign) };
  });
}

/** Parses a filter into `test`, a function of a row, and `needed`, the columns that it reads. */
class Filter {
  constructor(listing, text) {
    Object.assign(this, { listing, rest: tokens(text), needed: [] });
    this.test = this.rest.length ? this.any() : () => true;
    if (this.rest.length) throw new FilterError("A ) has no ( before it.");
  }

  skip(key) {
    return this.rest[0]?.key === key && this.rest.shift();
  }

  word(what) {
    if (!this.rest.length || this.rest[0].isSign) throw new FilterError(`The filter lacks ${what}.`);
    return this.rest.shift();
  }

  any() {
    const tests = [this.all()];
    while (this.skip("or")) tests.push(this.all());
    return Filter.decidedBy(true, tests);
  }

  all() {
    const tests = [this.one()];
    while (this.rest.length && !["or", ")"].includes(this.rest[0].key)) {
      this.skip("and");
      tests.push(this.one());
    }
    return Filter.decidedBy(false, tests);
  }

  static decidedBy(decisive, tests) {
    return (row) => {
      const results = tests.map((test) => test(row));
      return results.includes(decisive) ? decisive : results.includes(null) ? null : !decisive;
    };
  }

  one() {
    if (this.skip("not")) {
      const test = this.one();
      return (row) => [true, false][[false, true].indexOf(test(row))] ?? null;
    }
    if (this.skip("(")) {
      const test = this.any();
      if (!this.skip(")")) throw new FilterError("A ( is not closed.");
      return test;
    }
    const word = this.word("a column or a word");
    if (COMPARISONS.has(this.rest[0]?.key)) return this.comparison(this.column(word), this.rest.shift().key);
    if (this.skip("is")) return this.presence(this.column(word));
    if (this.listing.byName.get(word.key)?.kind !== "boolean") return this.search(word.text.toLowerCase());
    const { name } = this.column(word);
    return (row) => row(name);
  }

  /** `log_mass` stands for `log_mass_p50`. */
  column({ text }) {
    const name = text.toLowerCase();
    const column = this.listing.byName.get(name) ?? this.listing.byName.get(`${name}_p50`);
    if (!column) {
      const similar = this.listing.columns.filter((each) => each.name.includes(name) && !each.partOf);
      const names = similar.slice(0, 6).map((each) => each.name);
      throw new FilterError(`There is no column ${text}. ${names.length ? `Try ${names.join(", ")}.` : "'Choose columns' lists them."}`);
    }
    this.needed.push(column.name);
    return column;
  }

  comparison({ name, kind }, sign) {
    const { text } = this.word(`a value after ${name} ${sign}`);
    const compare = COMPARISONS.get(sign);
    if (kind === "list") {
      if (compare(0, 1) !== compare(1, 0)) throw new FilterError(`${name} is a list. Use = or != with one of its words.`);
      return (row) => compare((row(name) ?? []).includes(text), true);
    }
    let value = text;
    if (isNumeric({ kind })) value = Number(text.replace("−", "-") || NaN);
    if (kind === "boolean") value = [true, true, false, false][["true", "yes", "false", "no"].indexOf(text.toLowerCase())];
    if (value === undefined || Number.isNaN(value)) {
      throw new FilterError(`${name} is ${kind === "boolean" ? "true or false" : "a number"}, so it cannot be compared with ${text}.`);
    }
    return (row) => (row(name) === null ? null : compare(row(name), value));
  }

  presence({ name }) {
    const isWanted = Boolean(this.skip("not"));
    if (!this.skip("null")) throw new FilterError(`Write '${name} is null' or '${name} is not null'.`);
    return (row) => (row(name) !== null) === isWanted;
  }

  search(text) {
    const names = this.listing.columns.filter((each) => ["text", "list"].includes(each.kind)).map((each) => each.name);
    this.needed.push(...names);
    return (row) => names.some((name) => String(row(name) ?? "").toLowerCase().includes(text));
  }
}

/** The places of the rows that the address selects, in its order. Missing values come last either way. */
async function selection(listing) {
  const key = JSON.stringify([address().get("filter"), address().get("sort")]);
  if (listing.selected?.key === key) return listing.selected.places;
  const filter = new Filter(listing, address().get("filter") ?? "");
  const order = namedColumns(listing, "sort").map((name) => [name.replace(/^-/, ""), name[0] === "-" ? -1 : 1]);
  await listing.need([...filter.needed, ...order.map(([name]) => name)]);
  const naturally = new Intl.Collator("en", { numeric: true }).compare;
  const columns = order.map(([name, sign]) => [listing.values.get(name), sign]);
  columns.push([listing.values.get(listing.group).map((name) => listing.groups.indexOf(name)), 1], [listing.values.get(listing.id), 1]);
  const places = Array.from({ length: listing.count }, (_, place) => place).filter((place) => filter.test(listing.row(place)));
  places.sort((first, second) => {
    for (const [values, sign] of columns) {
      const [a, b] = [values[first], values[second]];
      if (a === b) continue;
      if (a === null || b === null) return a === null ? 1 : -1;
      const difference = typeof a === "string" || Array.isArray(a) ? naturally(String(a), String(b)) : a - b;
      if (difference) return sign * difference;
    }
    return 0;
  });
  listing.selected = { key, places };
  return places;
}
