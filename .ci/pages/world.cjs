// A world's episode page.

const assert = require("node:assert/strict");
const { at, read, cargo, explain, open, text, rows, slide, stepOf, assertLegible, definitions } = require("./common.cjs");

const JOINT = ["--world", "large-02-q", "--policy", at("results/gradient-joint/seed-0.policy")];

async function world(page) {
  const { score } = explain("world", ...JOINT);
  await open(page, "world/episode.html");
  const decisions = read("world/decisions.csv").split("\n").map((line) => line.split(","));
  const nodes = () => page.$$eval("#graph circle", (all) => all.map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value]));
  const layout = await nodes();
  for (const step of [0, 50, 99]) {
    await slide(page, step);
    assert.equal(await text(page, "#when"), `Step ${step} of 99`);
    const expected = decisions.filter((cells) => cells[0] === String(step));
    const shown = (cells) => [cells.slice(2, 5).join(" "), cells[5], ...cells.slice(6).map((value) => Number(value).toFixed(3))];
    assert.deepEqual(await rows(page, "facts"), expected.map(shown));
    assert.deepEqual(await nodes(), layout);
    await assertLegible(page);
  }
  assert.equal(await text(page, "#score"), `${score} of 100 right`);
  const turtle = read("world/memory.ttl").split("\n").filter((line) => line.includes("{|"));
  const entries = turtle.map((line) => line.match(/^:(\w+) :(\w+) :(\w+) \D+(\d+)\D+(\d+)\D+(\d+)/).slice(1));
  const table = (await rows(page, "entries")).map((cells) => cells.map((cell) => cell.replace("new: ", "")));
  assert.deepEqual(table.reverse(), entries);

  await page.keyboard.press("ArrowLeft");
  assert.equal(await text(page, "#when"), "Step 98 of 99");
  await page.click("#play");
  await page.waitForFunction(() => document.getElementById("play").textContent === "Play");
  assert.equal(await text(page, "#when"), "Step 99 of 99");
  await page.fill("#search", "AGENT");
  assert.equal((await rows(page, "entries")).length, entries.filter(([head]) => head === "agent").length);
}

// The room in whose cell the asked object is drawn.
function believedRoom() {
  const label = document.querySelector("#belief .asked");
  if (!label) return "(none)";
  const [x, y] = [label.x, label.y].map((list) => list.baseVal[0].value);
  const holds = (box) => x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height;
  return [...document.querySelectorAll("#belief .cell")].find((cell) => holds(cell.getBBox())).textContent.split("\n")[0];
}

async function beliefs(page) {
  explain("world", ...JOINT);
  explain("mfu", "--world", "large-02-q", "--transfer", "always", "--answer", "mfu");
  for (const name of ["world", "mfu"]) {
    await open(page, `${name}/episode.html`);
    for (let step = 0; step < 100; step++) {
      const [room, answer] = await page.evaluate(`go(${step}); [(${believedRoom})(), byId("questions").querySelector("td + td").textContent]`);
      assert.equal(room, answer, `${name}, step ${step}`);
    }
  }
}

async function misses(page) {
  const { score, causes } = explain("novel", "--world", "large-02-q", "--transfer", "novel");
  await open(page, "novel/episode.html", "#59");
  assert.equal((await rows(page, "questions"))[0][3], "✗ kept but evicted");
  const meanings = await definitions(page);
  assert.equal(await text(page, "#meanings"), `kept but evicted: ${meanings["kept but evicted"]}`);
  for (const cause of Object.keys(causes)) assert.ok(meanings[cause], cause);

  await slide(page, 0);
  const verdict = async () => (await rows(page, "questions"))[0][3];
  let wrong = Number((await verdict()).startsWith("✗"));
  let before;
  for (; await page.isEnabled("#next-miss"); wrong++) {
    before = await stepOf(page);
    await (wrong < 3 ? page.click("#next-miss") : page.keyboard.press("Shift+ArrowRight"));
    assert.match(await verdict(), /^✗/);
  }
  assert.equal(wrong, 100 - score);
  await page.click("#previous-miss");
  assert.equal(await stepOf(page), before);
}

async function address(page) {
  explain("world", ...JOINT);
  await open(page, "world/episode.html");
  // More changes than a browser allows an address in so short a time.
  await page.evaluate(() => { for (let i = 0; i < 220; i++) go(i % 3); });
  await slide(page, 41);
  await page.click("#next");
  await page.waitForURL(/#42$/);
  await page.fill("#search", "a&b #c");
  await page.waitForURL(/search=/);
  await page.reload();
  assert.deepEqual([await text(page, "#when"), await page.inputValue("#search")], ["Step 42 of 99", "a&b #c"]);
  assert.match((await definitions(page))["Keep, Drop"], /log-odds/);
}

async function moves(page) {
  const train = ["train", "--world", "small-01", "--method", "gradient-guess", "--steps", "100", "--force"];
  cargo("--", ...train, "--out", at("guess.policy"));
  explain("moves", "--world", "large-02", "--policy", at("guess.policy"));
  await open(page, "moves/episode.html");
  const seen = read("moves/decisions.csv").split("\n").map((line) => line.split(","));
  const tail = (step, isIt) => seen.find((cells) => cells[0] === String(step) && isIt(cells))[4];
  const room = (step) => tail(step, (cells) => cells[2] === "agent");
  let guesses = 0;
  for (let step = 0; step < 20; step++) {
    await slide(page, step);
    const ways = await rows(page, "moves");
    const [way, decision] = ways[0];
    assert.equal(decision, "made");
    assert.equal(room(step + 1), way === "stay" ? room(step) : tail(step, (cells) => cells[3] === way));
    assert.ok(ways.every(([, , value], i) => Number(value) <= Number(ways[Math.max(i - 1, 0)][2])));
    guesses += Number(await page.locator("#guess-title").isVisible());
  }
  assert.ok(guesses > 0);
  await assertLegible(page);
}

module.exports = [world, beliefs, misses, address, moves];
