import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, type Page } from "@playwright/test";
import { edit, runTest } from "./editing";
import { ask, test as base, box, button, node, orders } from "./fixtures";

/** A server outside Bide, on loopback, with the paths that it was asked for. */
const test = base.extend<{ outside: { url: string; paths: string[] } }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  outside: async ({}, use) => {
    const paths: string[] = [];
    const server = createServer((request, reply) => {
      paths.push(request.url ?? "");
      reply.setHeader("Content-Type", "application/json").end('{"from": "the real server"}');
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    await use({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, paths });
    server.close();
  },
});

async function saveScenario(page: Page, folder: string) {
  await button(page, "Save as a scenario").click();
  await box(page, "What it shows").fill("it works");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  await download.saveAs(`${folder}/${download.suggestedFilename()}`);
}

const bideTest = (folder: string) =>
  execFileSync(process.env.BIDE_BINARY ?? "", ["test", folder], { encoding: "utf8" });

test("a test reaches no outside server, live queue, state or waiting run", async ({ page, bide, visit, outside }) => {
  await bide.save(orders);
  const waiting = await bide.startRun("orders", { id: 1 });
  await bide.call("PUT", "/queues/jobs", {});
  await bide.call("POST", "/queues/jobs/elements", { elements: ["live"] });
  await bide.call("PUT", "/state/count", { value: 41 });
  await bide.save(`name: child\nnodes: [{name: Tell, type: http, with: {url: "${outside.url}/child"}}]\n`);
  await bide.save(`name: busy
nodes:
  - {name: Get, type: http, with: {url: "${outside.url}/get"}, next: Make}
  - {name: Make, type: queue.create, with: {queueId: jobs}, next: Clear}
  - {name: Clear, type: queue.clear, with: {queueId: jobs}, next: Put}
  - {name: Put, type: queue.enqueue, with: {queueId: jobs}, next: Wake}
  - {name: Wake, type: signal, with: {eventKey: "paid:1"}, next: Child}
  - {name: Child, type: call, with: {workflow: child}, next: Count}
  - {name: Count, type: state.add, with: {key: count}}
`);
  const live = () =>
    Promise.all(
      ["/runs", "/queues/jobs/elements", "/state/count", "/signals", "/stats"].map((path) => bide.call("GET", path)),
    );
  const before = await live();
  await visit("/workflows/busy");
  const panel = await runTest(page);
  await button(panel.getByRole("article", { name: "Call at Get" }), "Reply").click();
  await button(panel.getByRole("article", { name: "Call at child/Tell" }), "Reply").click();
  await expect(panel.locator(".test-status")).toContainText("Succeeded");
  await expect(panel.locator(".json").last()).toHaveText(/"value": 1\b/);

  await bide.advance(0);
  expect(outside.paths).toEqual([]);
  expect(await live()).toEqual(before);
  expect(await bide.run(waiting)).toMatchObject({ status: "waiting" });
});

test("a real call is made only when asked for, once, and can be pinned", async ({ page, bide, visit, outside }) => {
  await bide.save(`name: fetching
nodes:
  - {name: First, type: http, with: {url: "${outside.url}/first"}, next: Later}
  - {name: Later, type: wait, with: {duration: 30 days}, next: Second}
  - {name: Second, type: http, with: {url: "${outside.url}/second"}}
`);
  await visit("/workflows/fetching");
  const panel = await runTest(page);
  await panel.getByRole("checkbox", { name: /Pin it/ }).check();
  await button(panel, "Call for real").click();
  await button(page, "Make the call").click();
  await button(panel, "Skip").click();
  await expect(panel.locator(".test-status")).toContainText("30 d later");
  await button(panel.getByRole("article", { name: "Call at Second" }), "Fail").click();
  await expect(panel.getByRole("alert")).toContainText("connection refused");

  await button(panel, "Run").click();
  await panel.getByRole("button", { name: /^First done/ }).click();
  await expect(panel).toContainText("the real server");
  await button(panel, "Unpin the reply of First").click();
  await expect(panel.getByRole("article", { name: "Call at First" })).toBeVisible();
  expect(outside.paths).toEqual(["/first"]);
});

test("waits are answered, timed out and taken back, and the test follows the draft", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  const panel = await runTest(page, { id: 7 });
  await expect(panel.getByRole("article")).toContainText("paid:7");
  await expect(node(page, "Payment")).toContainText("in 2 d");
  await box(panel, "Payload (JSON)").fill('{"amount": 49}');
  await button(panel, "Send the signal").click();
  await expect(node(page, "Thanks").getByLabel("succeeded")).toBeVisible();
  await button(panel, "Take back the last answer").click();
  await button(panel, "Time out").dblclick();
  await expect(node(page, "Nudge").getByLabel("succeeded")).toBeVisible();

  await box(await edit(page, "Payment"), "Timeout").fill("5 days");
  await box(page, "Name").fill("Paid");
  await button(page, "Done").click();
  await expect(panel.locator(".test-status")).toContainText("5 d later");
  expect(await bide.workflow("orders")).toMatchObject({ revision: 1, runs: { waiting: 0, succeeded: 0 } });
});

test("each approver answers in turn", async ({ page, bide, visit }) => {
  await bide.save(
    ask
      .replace("timeout: 5h", "approvers: [ada, bob], quorum: 2")
      .replace("reject: Note", "reject: Note, notify: Note"),
  );
  await visit("/workflows/ask");
  const panel = await runTest(page);
  await panel.getByLabel("Answer as").selectOption("bob");
  await button(panel, "Approve").click();
  await expect(panel.getByLabel("Answer as").getByRole("option")).toHaveText(["ada"]);
  await button(panel, "Approve").click();
  await expect(panel.locator(".test-status")).toContainText("Succeeded");
});

test("several runs share a sandbox, in which time can pass", async ({ page, bide, visit }) => {
  await bide.save("name: digest\nnodes: [{name: Gather, type: buffer, with: {quiet: 1h}}]\n");
  await visit("/workflows/digest");
  const panel = await runTest(page, "first");
  await button(panel, "Let time pass").click();
  await box(page, "How long").fill("0,5 h");
  await button(page, "Move the clock").click();
  await button(panel, "Another run").click();
  await box(page.getByRole("dialog"), "Input (JSON)").fill('"second"');
  await button(page, "Start").click();
  await panel.getByRole("combobox", { name: "Run" }).selectOption({ index: 1 });
  await button(panel, "Skip").click();
  await expect(panel.locator(".test-status")).toContainText("1 h 30 min later");
  await expect(panel.locator(".json").last()).toContainText(/"first",\s+"second"/);
});

test("a test is one run of what is on screen, from its trigger", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  await button(page, "Add schedule").click();
  await box(await edit(page, "Schedule"), "Every").fill("1 minute");
  await button(page, "Done").click();
  await bide.save(orders.replaceAll("Order", "Elsewhere"));
  await button(page, "Test").dblclick();
  await box(page, "Input (JSON)").fill('{"id": 7}');
  await button(page, "Run").dblclick();
  await button(page, "Time out").click();
  await expect(page.locator(".timeline li strong")).toHaveText(["Schedule", "Order", "Payment", "Nudge"]);
  await expect(page.getByRole("combobox", { name: "Run" })).toBeHidden();
});

test("input is taken from a past run, or from a captured request", async ({ page, bide, visit }) => {
  await bide.save(`name: shop\nnodes: [{name: Hook, type: webhook, with: {path: "shop/{id}", auth: none}}]\n`);
  await fetch(`${bide.url}/hooks/shop/1`, { method: "POST", body: "from the past" });
  await visit("/workflows/shop");
  await button(page, "Test").click();
  await button(page, "Past run").click();
  await page.getByRole("dialog").getByRole("listitem").click();
  await expect(box(page, "Input (JSON)")).toHaveValue(/from the past/);

  await button(page, "Capture a request").click();
  const url = await page.locator(".copy-line code").innerText();
  await fetch(url.replace("{id}", "2"), { method: "POST", body: "captured" });
  await expect(box(page, "Input (JSON)")).toHaveValue(/"captured".*"id": "2"/s);
  expect((await bide.workflow("shop")).runs.succeeded).toBe(1);
});

test("a test is saved as a scenario that bide test passes", async ({ page, bide, visit }, { outputDir }) => {
  const source = `name: refund
nodes:
  - {name: Daily, type: schedule, with: {every: 1h}, next: Fetch}
  - {name: Fetch, type: http, with: {url: "{{ secrets.SHOP }}/orders/{{ id }}"}, next: Ask}
  - name: Ask
    type: approval
    with: {message: Refund?, choices: [approve], fields: [{name: amount, type: number}]}
    next: {approve: Later}
  - {name: Later, type: wait, with: {duration: 3 days}, next: Tell}
  - {name: Tell, type: email, with: {server: "{{ secrets.SMTP }}", from: a@shop.test, to: b@shop.test, subject: Done, text: Done}}
`;
  await bide.save(source);
  await visit("/workflows/refund");
  const panel = await runTest(page, { id: "007" });
  await box(panel, "Body (JSON or text)").fill('{"total": 12345678901234567890}');
  await button(panel, "Reply").click();
  await panel.getByLabel("Amount").fill("12.5");
  for (const name of ["Approve", "Skip", "Accept"]) await button(panel, name).click();
  await expect(panel.locator(".test-status")).toContainText("Succeeded");

  await saveScenario(page, outputDir);
  writeFileSync(`${outputDir}/refund.yaml`, source);
  expect(bideTest(outputDir)).toContain("1 passed");
  writeFileSync(`${outputDir}/refund.yaml`, source.replace("{approve: Later}", "{approve: [Later, Tell]}"));
  expect(() => bideTest(outputDir)).toThrow();
});

test("a test begins with given state and elements, and with the queues that it names", async ({ page, bide, visit }, {
  outputDir,
}) => {
  const source = `name: stock
nodes:
  - {name: Take, type: queue.wait, with: {queueId: jobs}, next: Pause}
  - {name: Pause, type: wait, with: {duration: 1h}, next: Ship}
  - {name: Ship, type: queue.enqueue, with: {queueId: shipments}, next: Count}
  - {name: Count, type: state.add, with: {key: count}}
`;
  await bide.save(source);
  await bide.call("PUT", "/queues/shipments", { capacity: 5 });
  await visit("/workflows/stock");
  await button(page, "Test").click();
  await page.getByText("State and queues to begin with").click();
  await box(page, "State by key (JSON)").fill('{"count": 41}');
  await box(page, "Elements by queue (JSON)").fill('{"jobs": 1}');
  await button(page, "Run").click();
  await expect(page.getByText("Write the elements as lists by queue")).toBeVisible();
  await box(page, "Elements by queue (JSON)").fill('{"jobs": [1]}');
  await button(page, "Run").click();
  await button(page, "Skip").click();
  await expect(page.locator(".test .json").last()).toHaveText(/"value": 42\b/);
  expect(await bide.call("GET", "/queues")).toMatchObject({ items: [{ id: "shipments", length: 0 }] });

  await saveScenario(page, outputDir);
  writeFileSync(`${outputDir}/stock.yaml`, source);
  expect(bideTest(outputDir)).toContain("1 passed");
});

test("a long error stays inside its box, and signing out forgets the test", async ({ page, bide, visit }) => {
  await bide.save(`name: long\nnodes: [{name: Stop, type: fail, with: {message: ${"x".repeat(200)}}}]\n`);
  await visit("/workflows/long");
  const error = (await runTest(page, { card: "4".repeat(300) })).locator(".notice");
  const overflow = () => error.evaluate((notice) => notice.scrollWidth - notice.clientWidth);
  expect(await overflow()).toBe(0);
  await error.locator("summary").click();
  await expect(error.locator(".json")).toBeVisible();
  expect(await overflow()).toBe(0);

  await Promise.all([page.waitForEvent("load"), button(page, "Sign out").click()]);
  await expect(page.getByLabel("Token")).toBeVisible();
  await visit("/workflows/long");
  await button(page, "Test").click();
  await expect(box(page, "Input (JSON)")).toHaveValue("");
});

test("a schedule's test begins with a tick, and a refused reply can be taken back", async ({ page, bide, visit }) => {
  await bide.save(`name: triage
nodes:
  - {name: Daily, type: schedule, with: {every: 1h}, next: Sort}
  - name: Sort
    type: ai.classify
    with: {model: m, baseUrl: "https://ai.test", input: "{{ scheduledAt }}", classes: [early, late]}
`);
  await visit("/workflows/triage");
  const panel = await runTest(page);
  await button(panel, "Reply").click();
  await button(panel.locator(".notice"), "Take back the last answer").click();
  await box(panel, "Class").fill("early");
  await button(panel, "Reply").click();
  await expect(panel.locator(".test-status")).toContainText("Succeeded");
});
