// A log's episode page.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { at, read, explain, open, text, rows, slide, stepOf, assertLegible, isInView, definitions } = require("./common.cjs");

async function log(page) {
  const awkward = ["<script>alert(1)</script>", '<img src=x onerror="alert(1)">', "it's two words", "東京"];
  const quoted = (name) => `"${name.replaceAll('"', '""')}"`;
  const lines = awkward.map((name) => `${[name, name, name].map(quoted)},0`);
  for (let i = 0; i < 6000; i++) lines.push(`thing${i % 900},near,thing${(i * 7) % 1100},${1 + Math.floor(i / 300)}`);
  fs.writeFileSync(at("log.csv"), lines.join("\n"));
  explain("log", "--log", at("log.csv"), "--transfer", "always", "--capacity", "5000");
  await open(page, "log/episode.html");
  assert.deepEqual((await rows(page, "entries")).map(([head]) => head).reverse(), awkward);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.locator("#world").isVisible(), false);
  await page.fill("#search", awkward[1]);
  assert.deepEqual((await rows(page, "history")).map(([fact]) => fact), [Array(3).fill(awkward[1]).join(" ")]);
  assert.equal(await page.locator("img").count(), 0);
  await assertLegible(page);
  await page.fill("#search", "");
  await slide(page, 20);
  assert.equal(await text(page, "#entries-title"), "Long-term memory: 5000 of 5000 entries");
  assert.equal((await rows(page, "entries")).length, 200);
  await page.click("#entries button");
  assert.equal((await rows(page, "entries")).length, 400);
  await assertLegible(page);
}

const DIARY = `head,relation,tail,time,kind
Raúl,likes,tea,2024-03-01,fact
ann,in,hall,2024-03-01,fact
ann,born,Oslo,2024-03-01,fact
Raúl,likes,tea,2024-03-02,question
Raúl,likes,,2024-03-02,question
ann,in,den,2024-03-02,fact
ann,in,den,2024-03-03,retract
ann,in,den,2024-03-03,question
ann,in,hall,2024-03-03,question
bob,likes,jam,2024-03-04,fact
cy,likes,jam,2024-03-04,fact
Raúl,likes,tea,2024-03-05,question
bob,likes,jam,2024-03-05,question
bob,born,Rome,2024-03-06,fact
cy,born,Bern,2024-03-06,fact
di,born,Riga,2024-03-06,fact
`;

async function openDiary(page, out, ...words) {
  fs.writeFileSync(at("diary.csv"), DIARY);
  const declared = ["--single", "in", "--pinned", "born", "--capacity", "3"];
  explain(out, "--log", at("diary.csv"), ...declared, ...words);
  await open(page, `${out}/episode.html`);
}

const RULE = ["--transfer", "always", "--evict", "oldest"];

async function guarantees(page) {
  await openDiary(page, "diary", ...RULE);
  await slide(page, 1);
  assert.deepEqual((await rows(page, "questions")).map((cells) => cells.slice(1, 4)), [["tea", "tea", "✓ right"], ["tea", "", "not scored"]]);
  assert.equal((await rows(page, "questions"))[0][4], "Answered by Raúl likes tea, stored at 2024-03-01. ");
  assert.deepEqual(await rows(page, "evictions"), [["ann in hall", "replaced", "2024-03-01", "0", "2024-03-01"]]);
  assert.deepEqual(await rows(page, "entries"), [
    ["ann", "in", "den", "new: 2024-03-02", "2024-03-02", "0", ""],
    ["ann", "born", "Oslo", "2024-03-01", "2024-03-01", "0", "pinned"],
    ["Raúl", "likes", "tea", "2024-03-01", "2024-03-02", "2", ""],
  ]);
  await assertLegible(page);
  await slide(page, 2);
  assert.deepEqual((await rows(page, "questions")).map((cells) => [cells[0], cells[3]]), [
    ["ann in ? (in a list)", "✗ kept but retracted"],
    ["ann in ? (in a list)", "✗ kept but replaced"],
  ]);
  assert.deepEqual((await rows(page, "questions")).map((cells) => cells[4].replace(/.*The right/, "The right")), [
    "The right fact, ann in den, was retracted at 2024-03-03.",
    "The right fact, ann in hall, was replaced at 2024-03-02 by ann in den.",
  ]);
  assert.equal((await rows(page, "evictions"))[0][1], "retracted");
  await slide(page, 5);
  assert.deepEqual((await rows(page, "facts")).map((cells) => cells[1]), ["keep", "keep", "refused"]);
  assert.equal((await rows(page, "facts"))[2].at(-1), "pins fill the memory");
  assert.match(read("diary/memory.ttl"), /kg:step 5 ; kg:time "2024-03-06"/);
}

async function search(page) {
  await openDiary(page, "diary", ...RULE);
  await page.fill("#search", "raul");
  const firstCells = async (id) => (await rows(page, id)).map(([first]) => first);
  assert.deepEqual([await firstCells("facts"), await firstCells("entries")], [["Raúl likes tea"], ["Raúl"]]);
  const events = ["kept 2024-03-01", "used 2024-03-02", "evicted 2024-03-04", "missed 2024-03-05"];
  assert.deepEqual(await page.locator("#history a").allInnerTexts(), events);
  await assertLegible(page);
  await page.click("#next-miss");
  assert.deepEqual([await stepOf(page), await firstCells("questions")], [4, ["Raúl likes ?"]]);
  await page.waitForURL(/#4&/);
  await page.getByText("evicted 2024-03-04").click();
  await page.waitForFunction(() => byId("slider").value === "3");
  assert.deepEqual([await firstCells("evictions"), await firstCells("facts")], [["Raúl likes tea"], []]);
  await page.goBack();
  await page.waitForFunction(() => byId("slider").value === "4");
  await page.fill("#search", "bob");
  await slide(page, 3);
  assert.deepEqual(await firstCells("evictions"), []);
}

async function values(page) {
  await openDiary(page, "adaptive");
  const meanings = await definitions(page);
  assert.match(meanings["Keep, Drop"], /number of requests.*kept with the lower/);
  for (const term of ["Value of a removed entry", "Added", "Last accessed", "Recalled", "pinned", "refused"]) assert.ok(meanings[term], term);
  assert.match((await rows(page, "facts"))[0][2], /^\d+\.\d{3}$/);
  assert.equal((await rows(page, "facts"))[2].at(-1), "pinned");
  assert.match(meanings.Questions, /rows of the kind question/);
  assert.deepEqual([meanings["Single relations"], meanings["Pinned relations"]], ["in", "born"]);
  assert.match(meanings.Memory, /capacity=3/);
  assert.doesNotMatch(await text(page, "main"), /room\b.*wall|route|agent|object|explore/);
  await assertLegible(page);
}

async function openPeople(page, hash) {
  const lines = Array.from({ length: 600 }, (_, i) => `p${i % 20},likes,thing${i},${Math.floor(i / 50)}`);
  fs.writeFileSync(at("people.csv"), lines.join("\n"));
  explain("people", "--log", at("people.csv"), "--capacity", "200", "--window", "10");
  await open(page, "people/episode.html", hash);
}

async function names(page) {
  await openPeople(page, "#2");
  const heads = async () => [...new Set((await rows(page, "entries")).map(([head]) => head))];
  for (const [words, count] of [["p1", 11], ['"p1"', 1], ["“P1”", 1], ["p1 likes ?", 1]]) {
    await page.fill("#search", words);
    assert.equal((await heads()).length, count, words);
  }
  assert.ok((await rows(page, "questions")).length > 0);
  await page.fill("#search", "");
  await page.locator("#graph g", { has: page.locator("title", { hasText: /^p1$/ }) }).locator("circle").click();
  assert.deepEqual(await heads(), ["p1"]);
  assert.match((await definitions(page)).Questions, /next step/);
}

async function states(page) {
  await openPeople(page, "#1");
  const states = (await rows(page, "entries")).map((cells) => cells.at(-1));
  assert.deepEqual(states, [...Array(10).fill("in the window"), ...Array(10).fill(""), ...Array(80).fill("earlier tail")]);
  assert.equal((await rows(page, "facts")).at(-1).at(-1), "in the window");
  await assertLegible(page);

  const scrollDown = () => page.$eval("#entries", (list) => (list.scrollTop = 300));
  for (const change of [() => page.click("#next"), () => page.fill("#search", "p")]) {
    await scrollDown();
    await change();
    assert.equal(await page.$eval("#entries", (list) => list.scrollTop), 0);
  }
  await page.click("#play");
  await page.click("#next-miss");
  assert.deepEqual([await text(page, "#play"), await isInView(page, "#questions tbody tr")], ["Play", true]);
}

const TRIPS = `head,relation,tail,time,kind,until
ann,in,Rome,2024-03-01,fact,
ann,in,Oslo,2024-03-02,fact,2024-03-04
ann,in,Oslo,2024-03-03,question,
ann,in,Oslo,2024-03-04,question,
ann,in,Rome,2024-03-05,question,
bob,in,Bern,2024-03-06,fact,
`;

async function expiry(page) {
  fs.writeFileSync(at("trips.csv"), TRIPS);
  explain("trips", "--log", at("trips.csv"), "--capacity", "2");
  await open(page, "trips/episode.html", "#3");
  const verdict = async () => (await rows(page, "questions"))[0].slice(3);
  assert.deepEqual(await verdict(), ["✗ kept but expired", "The right fact, ann in Oslo, expired at 2024-03-04."]);
  assert.deepEqual((await rows(page, "entries")).map((cells) => cells.at(-1)), ["expired", "earlier tail"]);
  assert.match((await definitions(page)).expired, /answers nothing/);
  await assertLegible(page);
  await slide(page, 4);
  assert.equal((await verdict())[1], "The right fact, ann in Rome, had been followed by a tail that expired at 2024-03-04.");
  await slide(page, 5);
  assert.deepEqual((await rows(page, "evictions")).map((cells) => [cells[0], cells.at(-1)]), [["ann in Oslo", "it had expired"]]);
  await page.fill("#search", "oslo");
  const events = ["kept 2024-03-02", "used 2024-03-03", "expired 2024-03-04", "missed 2024-03-04", "evicted 2024-03-06"];
  assert.deepEqual(await page.locator("#history a").allInnerTexts(), events);
}

module.exports = [log, guarantees, search, values, names, states, expiry];
