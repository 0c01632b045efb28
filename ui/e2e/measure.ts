// Prints how fast the pages are with 100,000 stored runs, how smoothly a workflow of 200 nodes drags,
// and how soon a preview follows typing.

import { cpus, loadavg } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { expect } from "@playwright/test";
import { edit, runTest } from "./editing";
import { ask, box, centre, node, orders, test } from "./fixtures";
import { batch, billing, printer } from "./operating";
import { token } from "./server";

const runs = Number(process.env.BIDE_RUNS ?? 100_000);
const tries = Number(process.env.BIDE_TRIES ?? 5);

function summary(times: number[]) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => Math.round(sorted[Math.floor(share * (sorted.length - 1))] ?? 0);
  return { median: at(0.5), p95: at(0.95), worst: at(1) };
}

/** Ten rows of twenty nodes, wired into one chain. */
function large() {
  const nodes = Array.from({ length: 200 }, (_, i) => {
    const fields = i % 2 ? "type: wait, with: {duration: 1h}" : "type: log, with: {message: hello}";
    const next = i < 199 ? `, next: N${i + 1}` : "";
    return `  - {name: N${i}, ${fields}, position: [${(i % 20) * 272}, ${Math.floor(i / 20) * 240}]${next}}\n`;
  });
  return `name: large\nnodes:\n${nodes.join("")}`;
}

/** Runs in the page: the longest that the server took to answer one of its calls. */
function slowestCall() {
  const loads = performance.getEntriesByType("resource") as PerformanceResourceTiming[];
  return Math.max(
    ...loads.filter(({ name }) => name.includes("/api/")).map((call) => call.responseStart - call.requestStart),
  );
}

/** Lets other work on the machine end first, the last page's included. It says so if that takes too long. */
async function whenIdle() {
  const idle = () => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;
  for (let i = 0; i < 40; i++) {
    const before = idle();
    await pause(250);
    if (idle() - before > 175) return;
  }
  console.log("The machine is busy, so the next figure is too high.");
}

test.afterEach(() => console.log("Load average:", loadavg()[0]));

test(`pages with ${runs} runs`, async ({ browser, bide }) => {
  await bide.save(orders);
  await bide.save(large());
  await bide.save("name: quick\nnodes:\n  - {name: Note, type: set, with: {values: {a: 1}}}\n");
  await bide.save("name: paced\nnodes:\n  - {name: Pace, type: pace, with: {interval: 1h, limiter: api}}\n");
  await bide.save(ask);
  await bide.call("PUT", "/queues/jobs", {});
  await bide.call("POST", "/queues/jobs/elements", { elements: [...Array(1000).keys()] });
  await bide.save(billing);
  await bide.call("PUT", "/secrets/SHOP", { value: "hush-hush" });
  await bide.call("POST", "/tokens", { name: "shop", role: "client" });
  for (let i = 0; i < 1000; i++) await bide.call("PUT", `/state/key${i}`, { value: i });
  await bide.call("POST", "/operations", { action: "retry", filter: { workflow: "billing" }, dryRun: true });
  // The oldest runs are the slowest to find.
  for (const source of [printer, batch]) await bide.save(source);
  const parent = await bide.startRun("batch", { customer: "Okafor" });
  const mix = ["orders", "orders", "orders", "orders", "orders", "quick", "quick", "paced", "ask", "billing"];
  let started = 3;
  const starter = async () => {
    while (started < runs) {
      const id = started++;
      await bide.call("POST", `/workflows/${mix[id % mix.length]}/runs`, { input: { id } });
    }
  };
  await Promise.all(Array.from({ length: 64 }, starter));
  const last = await bide.startRun("orders", { id: 0 });

  // Each address, with what has to be on the screen for it to be usable.
  const pages = {
    "/": ["tbody tr"],
    "/runs": ["tbody tr"],
    "/runs?workflow=quick&status=succeeded": ["tbody tr"],
    [`/runs?q=paid:${runs / 2}`]: ["tbody tr"],
    "/runs?q=okafor": ["tbody tr"],
    [`/runs/${last}`]: [".wait", ".react-flow__node"],
    [`/runs/${parent}`]: [".wait", ".react-flow__node"],
    [`/runs?parent=${parent}`]: ["tbody tr"],
    "/waiting": [".chart-bar", "a.button", ".key"],
    "/runs?status=failed": [".failures tbody tr", ".action-bar"],
    "/runs?label=order:9": ["tbody tr"],
    "/operations": ["tbody tr"],
    "/state": ["tbody tr"],
    "/secrets": ["tbody tr"],
    "/tokens": ["tbody tr"],
    "/audit": ["tbody tr"],
    "/queues": ["tbody tr"],
    "/limiters": ["tbody tr"],
    "/new": [".palette button"],
    "/workflows/orders": [".react-flow__node"],
    "/workflows/large": [".react-flow__node"],
  };
  const results: Record<string, unknown> = {};
  for (const [path, selectors] of Object.entries(pages)) {
    const times: number[] = [];
    const calls: number[] = [];
    for (let i = 0; i < tries; i++) {
      // A new context has an empty cache.
      const context = await browser.newContext();
      const page = await context.newPage();
      await whenIdle();
      await page.goto(`${bide.url}${path}#token=${token}`, { waitUntil: "commit" });
      const ready = await page.waitForFunction(
        (all) => all.every((one) => document.querySelector(one)) && performance.now(),
        selectors,
      );
      times.push(Number(await ready.jsonValue()));
      calls.push(await page.evaluate(slowestCall));
      await context.close();
    }
    const { median, worst } = summary(times);
    results[path] = { median, worst, "slowest API call": summary(calls).median };
  }
  console.table(results);
});

test("200 nodes", async ({ page, bide, visit }) => {
  await bide.save(large());
  await visit("/workflows/large");
  const [x, y] = await centre(node(page, "N110"));
  const seen = await page.evaluateHandle(() => {
    const lists = { frames: [] as number[] };
    let last = performance.now();
    requestAnimationFrame(function frame(now) {
      lists.frames.push(now - last);
      last = now;
      requestAnimationFrame(frame);
    });
    return lists;
  });
  const takeFrames = async () => summary(await seen.evaluate(({ frames }) => frames.splice(0)));

  await whenIdle();
  await page.mouse.move(x, y);
  await page.mouse.down();
  await takeFrames();
  for (let i = 1; i <= 300; i++) await page.mouse.move(x + 150 * Math.sin(i / 20), y + i / 2);
  const drag = await takeFrames();
  await page.mouse.up();
  await expect(page.getByText("Draft saved")).toBeVisible();
  const drop = await takeFrames();

  await node(page, "N0").dblclick();
  await box(page, "Message").click();
  await takeFrames();
  await page.keyboard.type(" and a few more words", { delay: 100 });
  console.log("Milliseconds between frames");
  console.table({ drag, drop, typing: await takeFrames() });
});

test("a preview", async ({ page, bide, visit }) => {
  const results: Record<string, unknown> = {};
  for (const [source, name] of [
    [orders, "Nudge"],
    [large(), "N0"],
  ] as const) {
    const workflow = await bide.save(source);
    await visit(`/workflows/${workflow.name}`);
    await runTest(page, { id: 7 });
    await page.getByRole("button", { name: /^(Time out|Skip)$/ }).click();
    const field = box(await edit(page, name), "Message");
    await field.fill("{{ [id, 1].join() }} ");
    await expect(page.locator(".preview")).toContainText("7,1");
    const times: number[] = [];
    for (let i = 1; i <= 20; i++) {
      await whenIdle();
      // From the key to the frame after the preview has changed.
      const timer = await page.evaluateHandle(() => ({
        took: new Promise<number>((done) => {
          let pressed = 0;
          addEventListener("keydown", ({ timeStamp }) => (pressed = timeStamp), { once: true, capture: true });
          const watch = new MutationObserver(() => requestAnimationFrame(() => done(performance.now() - pressed)));
          watch.observe(document.querySelector(".preview") as Element, {
            characterData: true,
            childList: true,
            subtree: true,
          });
        }),
      }));
      await page.keyboard.press("x");
      times.push(await timer.evaluate(({ took }) => took));
    }
    results[workflow.name] = summary(times);
  }
  console.log("Milliseconds from a key to its preview");
  console.table(results);
});
