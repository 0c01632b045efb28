// Pictures of every page in both themes, in test-results/screenshots, and those of the manual.

import type { Page } from "@playwright/test";
import { box, button, node, test } from "./fixtures";
import { dialogs, fillOperatingPages } from "./operating";
import type { Server } from "./server";

const order = `name: order
description: Take an order, wait for its payment, and have large ones approved.
nodes:
  - name: Order
    type: set
    with: {values: {id: "{{ item.id ?? 1042 }}"}}
    position: [0, 0]
    next: Payment

  # A payment that comes early still counts.
  - name: Payment
    type: wait
    with:
      mode: event
      eventKey: "paid:{{ id }}"
      timeout: 2 days
    position: [264, 0]
    next: {done: Review, timed_out: Remind}

  - name: Review
    type: approval
    with:
      message: "Ship order {{ $('Order').id }}?"
      fields: [{name: note, label: Note for the warehouse, type: textarea}, {name: express, label: Send by express, type: boolean}]
      timeout: 1 day
    position: [528, -96]
    next: {approve: Ship, reject: Refund}

  - name: Remind
    type: log
    with: {message: Still unpaid}
    position: [528, 160]

  - name: Ship
    type: queue.enqueue
    with: {queueId: shipments}
    position: [792, -112]

  - name: Refund
    type: fail
    with: {message: The order was turned down}
    position: [792, 48]
`;

const hooked = `name: new-customer
nodes:
  - {name: Signed up, type: webhook, with: {path: customers, auth: {hmac: SHOP, header: X-Signature}}, next: Add to CRM}
  - {name: Add to CRM, type: http, with: {method: POST, url: "https://crm.example/contacts", body: "{{ body }}"}}
`;

const others = [
  `name: sync-contacts
description: Keep to the address book's limit of one call an hour.
nodes:
  - {name: Pace, type: pace, with: {interval: 1h, limiter: address-book, key: "{{ account }}", maxSize: 6, overflow: bypass}}
`,
  `name: follow-up
description: Ask for a review some days after delivery.
nodes:
  - {name: Later, type: wait, with: {duration: "{{ hours }}h"}}
`,
  `name: invoices
description: Book queued invoices.
nodes:
  - {name: Invoice, type: queue.consume, with: {queueId: invoices, maxAttempts: 1}, next: Book}
  - {name: Book, type: fail, with: {message: The ledger is closed for the year}}
`,
];

async function fill(bide: Server) {
  for (const source of [order.replace("2 days", "3 days"), order, ...others]) await bide.save(source);
  await bide.call("PUT", "/queues/shipments", { capacity: 500 });
  await bide.call("POST", "/queues/shipments/elements", { elements: [{ order: 1001 }, { order: 1002 }] });
  await bide.call("POST", "/queues/invoices/elements", { elements: [{ invoice: 88, amount: 420 }] });
  for (let i = 0; i < 60; i++) await bide.startRun("follow-up", { hours: 20 + ((i * i * 7) % 150) });
  const pay = async (id: number) => {
    await bide.call("POST", "/signals", { eventKey: `paid:${id}`, payload: { amount: 420, method: "card" } });
    await bide.advance(0);
  };
  const failed = await bide.startRun("order", { id: 1040 });
  const waiting = await bide.startRun("order", { id: 1042 });
  await pay(1040);
  await bide.advance("9h");
  await pay(1042);
  await pay(999);
  await bide.call("POST", `/waits/${(await bide.waits(failed))[0]?.id}/cancel`);
  await bide.advance("5h 20m");
  for (let i = 0; i < 10; i++) await bide.startRun("sync-contacts", { account: i < 8 ? "acme" : "globex" });
  await bide.startRun("order", { id: 1043 });
  const { items } = await bide.call<{ items: { id: string }[] }>("GET", "/runs?status=failed");
  return { waiting, failed: items[0]?.id, link: (await bide.waits(waiting))[0]?.resumeUrl ?? "" };
}

const phone = { width: 390, height: 800 };

async function settle(page: Page) {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  await page.mouse.move(0, 0);
  await page.waitForTimeout(700);
}

async function shootBoth(page: Page, name: string) {
  await settle(page);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `test-results/screenshots/${name}-${colorScheme}.png`, animations: "disabled" });
  }
}

test("the operating pages", async ({ page, bide, visit }) => {
  const pages = Object.entries(await fillOperatingPages(bide));
  for (const [name, path] of pages) {
    await visit(path);
    await shootBoth(page, `operating-${name}`);
  }
  for (const [name, [path, opener]] of Object.entries(dialogs)) {
    await visit(path);
    await button(page, opener).first().click();
    await shootBoth(page, `operating-${name}`);
  }
  await page.setViewportSize(phone);
  for (const [name, path] of pages) {
    await visit(path);
    await shootBoth(page, `phone-${name}`);
  }
});

test("every page", async ({ page, bide, visit }) => {
  const shoot = (name: string) => shootBoth(page, name);
  async function shootAt(path: string, name: string) {
    await visit(path);
    await shoot(name);
  }
  await page.goto(bide.url);
  await shoot("sign-in");
  await shootAt("/waiting", "empty-waiting");
  await shootAt("/", "empty-workflows");
  await shootAt("/new", "empty-editor");

  const { waiting, failed, link } = await fill(bide);
  for (const name of ["workflows", "runs", "limiters", "queues"]) await shootAt(`/${name}`, name);
  await shootAt("/queues?open=invoices.dead", "elements");
  await shootAt("/waiting", "waiting");
  await button(page, "Send a signal").click();
  await shoot("signal");
  await shootAt(`/runs/${failed}`, "failed-run");
  await shootAt(`/runs/${waiting}`, "run");
  await page.screenshot({ path: "../docs/images/run.png" });

  await shootAt("/new?example=expense-approval", "example");
  await node(page, "Manager").locator("header").dblclick();
  await shoot("form-rows");
  await shootAt("/new?example=idle-worker", "example-cycle");
  await page.setViewportSize({ width: 1600, height: 900 });
  await shootAt("/workflows/order", "editor");
  await button(page, "Test").click();
  await box(page, "Input (JSON)").fill('{"id": 1044}');
  await button(page, "Run").click();
  await box(page, "Payload (JSON)").fill('{"amount": 420, "card": {"brand": "visa", "last4": "4242"}}');
  await button(page, "Send the signal").click();
  await button(page, "Approve").waitFor();
  await shoot("test-run");
  await page.screenshot({ path: "../docs/images/editor.png" });
  await page.setViewportSize({ width: 1440, height: 900 });
  await node(page, "Review").locator("header").dblclick();
  await box(page, "Message").fill("Ship order {{ $('Order').id }}, paid by {{ card.brand }}?");
  await button(page, "Show the parts of $('Order')").click();
  await shoot("form-data");
  await page.screenshot({ path: "../docs/images/form.png" });
  await button(page, "Close").click();
  await button(page, "Past run").click();
  await shoot("past-runs");
  await button(page, "Close").click();
  await button(page, "Publish").click();
  await page.getByText("can be moved").first().waitFor();
  await shoot("publish");
  await button(page, "Leave them").click();
  await button(page, "Revisions").click();
  await shoot("revisions");
  await button(page, "Close").click();
  await button(page, "Workflow settings").click();
  await shoot("settings");
  await button(page, "Close").click();
  await button(page, "YAML").click();
  await node(page, "Payment").locator("header").dblclick();
  await box(page, "Timeout").fill("1,5 h");
  await box(page, "Lookback").fill("2m30");
  await box(page, "Event key").fill("paid:{{ ");
  await page.keyboard.type("$(");
  await shoot("form");
  await button(page, "Close").click();
  await shoot("yaml");

  await bide.save(hooked);
  await visit("/workflows/new-customer");
  await button(page, "Test").click();
  await button(page, "Capture a request").click();
  await shoot("capture");
  await button(page, "Close").click();
  await button(page, "Run").click();
  await button(page, "Reply").waitFor();
  await shoot("test-call");
  await page.getByText("State and queues to begin with").click();
  await button(page, "Fail").click();
  await page.locator(".test .notice summary").click();
  await shoot("test-failed");
  await node(page, "Signed up").locator("header").dblclick();
  await shoot("form-webhook");
  await shootAt("/", "drafts");

  page.on("dialog", (dialog) => dialog.accept());
  await page.goto(link);
  await shoot("approval");
  await page.setViewportSize(phone);
  await shoot("phone-approval");
  await shootAt(`/runs/${waiting}`, "phone-run");
  await shootAt("/workflows/new-customer", "phone-editor");
  await node(page, "Add to CRM").locator("header").dblclick();
  await shoot("phone-form");
  await button(page, "Close").click();
  await button(page, "Test").click();
  await shoot("phone-test");
  await page.goto(link);
  await button(page, "Approve").click();
  await shoot("phone-decided");
  await page.setViewportSize({ width: 1440, height: 900 });
  await visit("/runs");
  await settle(page);
  await bide.stop();
  await page.getByRole("link", { name: "Queues" }).click();
  await page.getByText("The server is unavailable").waitFor();
  await shoot("unavailable");
});
