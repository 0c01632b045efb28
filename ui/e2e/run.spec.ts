// The page of one run.

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { runTest } from "./editing";
import { button, node, orders, test } from "./fixtures";
import { batch, billing, board, mended, printer } from "./operating";
import { withService } from "./outside";
import { readToken } from "./server";

test("a failed run shows its log and input, and is retried on the latest revision", async ({ page, bide, visit }) => {
  await bide.save(billing);
  const id = await bide.startRun("billing", { id: 7 });
  await bide.save(mended);
  await visit(`/runs/${id}`);
  await expect(page.getByRole("alert").first()).toContainText("charging 7");
  await expect(page.getByRole("region", { name: "Input" })).toContainText('"id": 7');
  await expect(page.getByText("Revision 1 (the latest is 2)")).toBeVisible();
  await button(page, "Retry").click();
  await button(page.getByRole("dialog"), "Retry").click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Succeeded");
  await expect(page.getByRole("region", { name: "Failed tries and actions" })).toContainText(
    /Charge failed.*owner retried/s,
  );
  await page.getByRole("button", { name: /^Charge/ }).click();
  await expect(page.locator(".step-items .log")).toContainText("charging 7");
});

test("a scope and a call show as running, and a failure names its node, round and child", async ({
  page,
  bide,
  visit,
}) => {
  await bide.save(printer);
  await bide.save(batch);
  await visit(`/runs/${await bide.startRun("batch")}`);
  await expect(node(page, "Each")).toContainText("Running");
  await expect(node(page, "Print")).toContainText("Running");
  await bide.advance("1h");
  const error = page.getByRole("alert").first();
  await expect(error).toContainText(/in Jam, round 2.*paper jam.*of printer, called by Print/);
  await expect(node(page, "Print")).toContainText("Failed");
  await expect(node(page, "Each")).toContainText("Stopped");
  await expect(page.getByRole("region", { name: "Child runs" }).locator("tbody tr")).toHaveText([
    /Failed/,
    /Succeeded/,
  ]);
  await error.getByRole("link").click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("printer");
  await expect(page.getByText("Called by")).toBeVisible();
});

test("an open scope also shows as running in the editor's test", async ({ page, bide, visit }) => {
  await bide.save(printer);
  await bide.save(batch);
  await visit("/workflows/batch");
  await runTest(page, {});
  await expect(node(page, "Each")).toContainText("Running");
});

test("a run's cache is shown", async ({ page, bide, visit }) => {
  await bide.save("name: keep\nnodes:\n  - {name: Keep, type: set, with: {into: cache, values: {tries: 2}}}\n");
  await visit(`/runs/${await bide.startRun("keep")}`);
  await expect(page.getByRole("region", { name: "Cache" })).toContainText('"tries": 2');
});

test("a request in flight shows as running", async ({ page, bide, visit }) => {
  await withService(
    () => {},
    async (url) => {
      await bide.save(`name: slow\nnodes:\n  - {name: Get, type: http, with: {url: "${url}"}}\n`);
      await visit(`/runs/${(await bide.call<{ id: string }>("POST", "/workflows/slow/runs", {})).id}`);
      await expect(node(page, "Get")).toContainText("Running");
    },
  );
});

test("a retry that would be refused is not offered", async ({ page, bide, visit }) => {
  await bide.save(billing);
  await bide.save(
    "name: shop\nnodes:\n  - {name: Bill, type: call, with: {workflow: billing}, onError: continueErrorOutput, next: {error: Note}}\n  - {name: Note, type: log}\n",
  );
  await bide.startRun("shop");
  await visit("/runs?workflow=billing");
  await expect(page.locator("tbody tr")).toContainText("card declined");
  await expect(button(page, "Retry")).toBeHidden();
});

test("the counts of a run with more steps than are kept are marked as partial", async ({ page, bide, visit }) => {
  await bide.save(
    "name: long\nnodes:\n  - {name: Many, type: loop, with: {count: 12000}, next: {body: Note}}\n  - {name: Note, type: set, with: {values: {a: 1}}}\n",
  );
  await visit(`/runs/${await bide.startRun("long")}`);
  await expect(page.getByText(/has taken 12,001 steps, of which 1\d,\d+ are shown/)).toBeVisible();
  await expect(node(page, "Note")).toContainText(/\d\+/);
});

test("a deadline in the past or in another year is asked about", async ({ page, bide, visit }) => {
  await bide.save(orders);
  const id = await bide.startRun("orders", { id: 1 });
  await visit(`/runs/${id}`);
  await button(page, "Move").click();
  const dialog = page.getByRole("dialog");
  await page.getByLabel("New deadline").fill("2026-01-05T10:00");
  await button(dialog, "Move").dblclick();
  await expect(dialog).toContainText("364 d ago");
  await page.getByLabel("New deadline").fill("2028-01-05T10:00");
  await button(dialog, "Move").click();
  await expect(dialog).toContainText("366 d from now");
  expect((await bide.run(id)).dueAt).toMatch(/^2027-01-06/);
  await button(dialog, "Move anyway").click();
  await expect.poll(async () => (await bide.run(id)).dueAt).toMatch(/^2028/);
});

test("a viewer sees that a wait is for a callback", async ({ page, bide, visit }) => {
  await bide.save("name: hook\nnodes:\n  - {name: Back, type: wait, with: {mode: event, timeout: 1d}}\n");
  await visit(`/runs/${await bide.startRun("hook")}`, readToken);
  await expect(page.getByRole("article")).toContainText("A request to its link");
});

test("votes are shown, and an operator decides in their own name", async ({ page, bide, visit }) => {
  await bide.save(board);
  const id = await bide.startRun("board");
  await page.goto((await bide.waits(id))[0]?.approvers?.[0]?.resumeUrl ?? "");
  await button(page, "Approve").click();
  await expect.poll(async () => (await bide.waits(id))[0]?.approvers?.[0]?.vote).toBeTruthy();
  await visit(`/runs/${id}`);
  await expect(page.locator(".votes li")).toHaveText([/ada.*approve/, /bob.*has not answered/, /needs 2 votes/]);
  await button(page, "Decide").click();
  await page.getByLabel("Choice").selectOption("reject");
  await button(page.getByRole("dialog"), "Decide").click();
  await expect(page.getByRole("region", { name: "Output" })).toContainText(/"reject".*"owner"/s);
});

test("files are downloaded, but not from an address that an item has made up", async ({ page, bide, visit }) => {
  await bide.save(orders);
  const texts = { "small.txt": "hi", "large.txt": "x".repeat(100_000) };
  const files = Object.entries(texts).map(([filename, text]) => ({
    filename,
    contentType: "text/plain",
    size: text.length,
    base64: btoa(text),
  }));
  await visit(
    `/runs/${await bide.startRun("orders", { id: 1, files, other: { filename: "other", url: "/api/v1/tokens" } })}`,
  );
  const buttons = page.getByRole("region", { name: "Input" }).locator(".files button");
  await expect(buttons).toHaveCount(2);
  for (const [filename, text] of Object.entries(texts)) {
    const saved = page.waitForEvent("download");
    await buttons.filter({ hasText: filename }).click();
    expect(readFileSync(await (await saved).path(), "utf8")).toBe(text);
  }
});
