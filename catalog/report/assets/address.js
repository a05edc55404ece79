// What the page shows lives in its address, after the #.
"use strict";

function address() {
  return new URLSearchParams(location.hash.slice(1));
}

/** The address with some entries changed. An empty value removes its entry. */
function addressWith(changes) {
  const entries = address();
  for (const [key, value] of Object.entries(changes)) {
    if (value || value === 0) entries.set(key, value);
    else entries.delete(key);
  }
  return `#${entries}`;
}

function go(changes) {
  location.hash = addressWith(changes);
}

/** The columns that an entry names, such as `sort=-z,ra`. Those that this report lacks are ignored. */
function namedColumns(listing, key) {
  const names = (address().get(key) ?? "").split(",");
  return names.filter((name) => listing.byName.has(name.replace(/^-/, "")));
}

/** The entries that open one row. */
function entriesOf(listing, place) {
  const row = listing.row(place);
  return { id: row(listing.id), [listing.group]: row(listing.group) };
}
