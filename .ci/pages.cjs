// Drives the pages in headless Chromium, and checks the text shown against the command's other output.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "kg-memory-pages-"));
const at = (name) => path.join(folder, name);
const cargo = (...words) => execFileSync("cargo", ["run", "--quiet", ...words], { encoding: "utf8" });
const explain = (out, ...words) => JSON.parse(cargo("--", "explain", "--json", "--out", at(out), ...words));

const text = (page, selector) => page.locator(selector).innerText();
const rows = (page, id) =>
  page.$$eval(`#${id} tbody tr`, (all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
const slide = (page, step) => page.locator("#slider").fill(String(step));

async function world(page) {
  const { score } = explain("world", "--world", "large-02-q", "--policy", at("results/gradient-joint/seed-0.policy"));
  await page.goto(pathToFileURL(at("world/episode.html")).href);
  const decisions = fs.readFileSync(at("world/decisions.csv"), "utf8").split("\n").map((line) => line.split(","));
  const nodes = () => page.$$eval("#graph circle", (all) => all.map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value]));
  const layout = await nodes();
  for (const step of [0, 50, 99]) {
    await slide(page, step);
    assert.equal(await text(page, "#when"), `Step ${step} of 99`);
    const expected = decisions.filter((cells) => cells[0] === String(step));
    const shown = (cells) => [cells.slice(2, 5).join(" "), cells[5], ...cells.slice(6).map((value) => Number(value).toFixed(3))];
    assert.deepEqual(await rows(page, "facts"), expected.map(shown));
    assert.deepEqual(await nodes(), layout);
  }
  assert.equal(await page.locator("#moves-panel").isVisible(), false);
  assert.equal(await text(page, "#score"), `${score} of 100 right`);
  const turtle = fs.readFileSync(at("world/memory.ttl"), "utf8").split("\n").filter((line) => line.includes("{|"));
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

async function moves(page) {
  cargo("--", "train", "--world", "small-01", "--method", "gradient-guess", "--steps", "100", "--out", at("guess.policy"));
  explain("moves", "--world", "large-02", "--policy", at("guess.policy"));
  await page.goto(pathToFileURL(at("moves/episode.html")).href);
  const seen = fs.readFileSync(at("moves/decisions.csv"), "utf8").split("\n").map((line) => line.split(","));
  const tail = (step, isIt) => seen.find((cells) => cells[0] === String(step) && isIt(cells))[4];
  const room = (step) => tail(step, (cells) => cells[2] === "agent");
  let guesses = 0;
  for (let step = 0; step < 20; step++) {
    await slide(page, step);
    const open = await rows(page, "moves");
    const [way, decision] = open[0];
    assert.equal(decision, "made");
    assert.equal(room(step + 1), way === "stay" ? room(step) : tail(step, (cells) => cells[3] === way));
    assert.ok(open.every(([, , value], i) => Number(value) <= Number(open[Math.max(i - 1, 0)][2])));
    guesses += Number(await page.locator("#guess-title").isVisible());
  }
  assert.ok(guesses > 0);
}

async function log(page) {
  const awkward = ["<script>alert(1)</script>", '<img src=x onerror="alert(1)">', "it's two words", "東京"];
  const quoted = (name) => `"${name.replaceAll('"', '""')}"`;
  const lines = awkward.map((name) => `${[name, name, name].map(quoted)},0`);
  for (let i = 0; i < 6000; i++) lines.push(`thing${i % 900},near,thing${(i * 7) % 1100},${1 + Math.floor(i / 300)}`);
  fs.writeFileSync(at("log.csv"), lines.join("\n"));
  explain("log", "--log", at("log.csv"), "--transfer", "always", "--capacity", "5000");
  await page.goto(pathToFileURL(at("log/episode.html")).href);
  assert.deepEqual((await rows(page, "entries")).map(([head]) => head).reverse(), awkward);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.locator("#world").isVisible(), false);
  await slide(page, 20);
  assert.equal(await text(page, "#entries-title"), "Long-term memory: 5000 of 5000 entries");
  assert.equal((await rows(page, "entries")).length, 200);
  await page.click("#entries button");
  assert.equal((await rows(page, "entries")).length, 400);
}

async function report(page) {
  await page.goto(pathToFileURL(at("results/report.html")).href);
  const shown = await text(page, "main");
  for (const words of ["31.960", "gradient-joint (ours)", "224 of 560", "stored but outranked"]) assert.ok(shown.includes(words), words);
  const charts = fs.readdirSync(at("results")).filter((name) => name.endsWith(".svg"));
  assert.deepEqual([charts.length, await page.locator("figure svg").count()], [7, 7]);
}

(async () => {
  const run = ["--rows", "novel,gcn-local-stm,gradient-joint", "--steps", "400", "--seeds", "0,5", "--out", at("results")];
  cargo("--example", "reproduce", "--", ...run);
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  try {
    for (const check of [world, moves, log, report]) {
      const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
      const faults = [];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("dialog", (dialog) => faults.push("a script in a name ran") && dialog.dismiss());
      page.on("request", (request) => request.url().startsWith("file:") || faults.push(`fetched ${request.url()}`));
      await check(page);
      assert.deepEqual(faults, []);
      console.log(`The ${check.name} page works.`);
    }
  } finally {
    await browser.close();
    fs.rmSync(folder, { recursive: true });
  }
})();
