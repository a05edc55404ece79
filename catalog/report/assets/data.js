// Loading the report's data, which packing.py and listings.py write, and its two libraries.
"use strict";

const scripts = new Map();
const SCRIPTS_OF_OBJECTS_KEPT = 8;

/** Called by each script of data. */
function receive(data) {
  document.currentScript.data = data;
}

function runScript(path) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: path });
    script.onload = () => resolve(script.data);
    script.onerror = () => reject(new Error(`${path} is missing. If the report has been written again, reload this page.`));
    document.head.append(script);
    script.addEventListener("load", () => script.remove());
  });
}

function load(path) {
  if (!scripts.has(path)) scripts.set(path, runScript(path));
  return scripts.get(path);
}

/** The inverse of `packed` in packing.py. */
async function unpack({ dropped, deflated }) {
  const bytes = Uint8Array.from(atob(deflated), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const words = new Uint32Array(planes.length / 4);
  let rounded = 0;
  for (let i = 0; i < words.length; i++) {
    let step = 0;
    for (let plane = 0; plane < 4; plane++) step |= planes[plane * words.length + i] << (8 * plane);
    rounded += (step >>> 1) ^ -(step & 1);
    words[i] = rounded << dropped;
  }
  return Array.from(new Float32Array(words.buffer));
}

/** A copy of some data, with every curve in it unpacked. */
async function unpackAll(data) {
  if (data === null || typeof data !== "object") return data;
  if ("deflated" in data) return unpack(data);
  const values = await Promise.all(Object.values(data).map(unpackAll));
  return Array.isArray(data) ? values : Object.fromEntries(Object.keys(data).map((key, i) => [key, values[i]]));
}

/** The rows of one page. A row is known by its place. */
class Listing {
  static async open({ name, folder }) {
    const about = await load(`${folder}/about.js`);
    const byName = new Map(about.columns.map((column) => [column.name, column]));
    const meanings = new Map(Object.entries(about.meanings));
    return Object.assign(new Listing(), about, { name, folder, byName, meanings, values: new Map(), recent: [] });
  }

  /** Load these columns into `values`, with their errors and limits. */
  async need(names) {
    const wanted = names.flatMap((name) => [name, ...partsOf(this.byName.get(name))]);
    await Promise.all(
      wanted.map(async (name) => {
        const number = this.columns.indexOf(this.byName.get(name));
        this.values.set(name, await load(`${this.folder}/column-${number}.js`));
      }),
    );
  }

  /** A function from a loaded column's name to its value in one row. */
  row(place) {
    return (name) => this.values.get(name)?.[place] ?? null;
  }

  async object(place) {
    const path = `${this.folder}/objects-${Math.floor(place / this.rowsPerScript)}.js`;
    this.recent = [path, ...this.recent.filter((each) => each !== path)];
    for (const old of this.recent.splice(SCRIPTS_OF_OBJECTS_KEPT)) scripts.delete(old);
    const objects = await load(path);
    const index = place % this.rowsPerScript;
    // Only the first row of a spectrum carries its pixels.
    const pixels = objects.findLast((each, i) => i <= index && each.pixels)?.pixels;
    return unpackAll({ ...objects[index], pixels });
  }
}
