// The page of sources or of spectra, which shows the list or the object that its address names.
"use strict";

const STEP_KEYS = new Map([["ArrowLeft", "previous"], ["k", "previous"], ["ArrowRight", "next"], ["j", "next"], ["Escape", "list"]]);

function showProblem(error) {
  Object.assign(byId("problem"), { hidden: false, textContent: error.message });
  throw error;
}

async function show(listing) {
  const shown = location.hash;
  const isCurrent = () => location.hash === shown;
  const isObject = address().has("id");
  byId("filter-problem").hidden = true;
  byId("filter").value = address().get("filter") ?? "";
  await listing.need([listing.id, listing.group]);
  const places = await selection(listing).catch((error) => {
    if (!(error instanceof FilterError)) throw error;
    Object.assign(byId("filter-problem"), { hidden: false, textContent: error.message });
    return [];
  });
  if (!isCurrent()) return;
  listing.places = places;
  if (isObject && byId("object").hidden) scrollTo(0, 0);
  [byId("list").hidden, byId("object").hidden] = [isObject, !isObject];
  await (isObject ? showObject(listing, places, isCurrent) : showList(listing, places));
}

function step(listing, event) {
  const isTyping = event.target.matches("input, select, textarea");
  if (isTyping || event.altKey || event.ctrlKey || event.metaKey || !STEP_KEYS.has(event.key) || !listing.places) return;
  if (address().has("id")) {
    const target = neighbours(listing, listing.places)[STEP_KEYS.get(event.key)];
    if (target) location.hash = target;
  } else if (event.key === "j" && listing.places.length) {
    byId("table").querySelector("tbody a").click();
  }
}

async function start() {
  // The browser compiles the library of plots while the data load.
  if (address().has("id") || address().has("x")) load(PLOTLY);
  const listing = await Listing.open(byId("listing").dataset);
  listing.title = document.title;
  prepareList(listing);
  prepareScatter(listing);
  // One drawing at a time. Addresses that were passed in the meantime are skipped.
  let queue = Promise.resolve();
  const refresh = () => {
    const wanted = location.hash;
    delete byId("listing").dataset.shown;
    queue = queue.then(async () => {
      if (location.hash !== wanted) return;
      await show(listing).catch(showProblem);
      if (location.hash === wanted) byId("listing").dataset.shown = wanted;
    }).catch(reportError);
  };
  addEventListener("hashchange", refresh);
  addEventListener("keydown", (event) => step(listing, event));
  refresh();
}

start().catch(showProblem);
