import { expect, type Page } from "@playwright/test";
import { draftStatus, edit, publish } from "./editing";
import { box, button, node, orders, test } from "./fixtures";

async function setTimeoutTo(page: Page, text: string) {
  await box(await edit(page, "Payment"), "Timeout").fill(text);
  await button(page, "Done").click();
}

/** Lets the next write to an address reach the server, and loses its reply. */
const loseReply = (page: Page, address: RegExp) =>
  new Promise<void>((lost) => {
    let armed = true;
    void page.route(address, async (route) => {
      if (!armed || route.request().method() !== "PUT") return route.fallback();
      armed = false;
      await route.fetch();
      await route.abort();
      lost();
    });
  });

test("a draft is kept on the server with its problems, and changes nothing live", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  await setTimeoutTo(page, "soon");
  await expect(draftStatus(page)).toHaveText("Draft saved");
  await page.reload();
  await expect(page.getByRole("region", { name: "Problems" })).toContainText("soon");
  await button(page, "Publish").click();
  await expect(page.getByText("Not published.")).toBeVisible();
  expect(await bide.workflow("orders")).toMatchObject({ revision: 1, source: orders });

  await button(page, "Discard").click();
  await button(page, "Discard draft").click();
  await expect(draftStatus(page)).toHaveText("Revision 1");
  await expect.poll(() => bide.call("GET", "/drafts")).toMatchObject({ items: [] });
});

test("the draft of a new workflow is found again, also after leaving at once", async ({ page, bide, visit }) => {
  await visit("/new?example=hello");
  await box(page, "Workflow name").fill("greeting");
  await page.getByRole("link", { name: "Workflows" }).click();
  await page.getByRole("region", { name: "Drafts" }).getByRole("link", { name: "greeting" }).click();
  await publish(page);
  await expect(page).toHaveURL(/workflows\/greeting$/);
  expect(await bide.call("GET", "/drafts")).toMatchObject({ items: [] });
});

test("a draft that the server has not got says so, and leaving asks first", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  await expect(node(page, "Payment")).toBeVisible();
  await bide.stop();
  await setTimeoutTo(page, "3 days");
  await expect(draftStatus(page)).toHaveText("Draft not saved");
  const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await page.getByRole("link", { name: "Queues" }).click();
  await asked;
  await bide.start();
  await expect(draftStatus(page)).toHaveText("Draft saved");
});

test("a lost reply makes no conflict with oneself", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  const lost = loseReply(page, /\/drafts\//);
  await setTimeoutTo(page, "3 days");
  await lost;
  await setTimeoutTo(page, "4 days");
  await expect(draftStatus(page)).toHaveText("Draft saved");

  void loseReply(page, /\/api\/v1\/workflows\//);
  await publish(page);
  await setTimeoutTo(page, "5 days");
  await publish(page);
  await expect(page.locator(".editor > .notice")).toHaveCount(0);
  expect(await bide.workflow("orders")).toMatchObject({ revision: 3, source: orders.replace("2 days", "5 days") });
});

test("someone else's draft is not overwritten unasked", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  await expect(node(page, "Payment")).toBeVisible();
  const source = orders.replace("2 days", "9 days");
  await bide.call("PUT", "/drafts/orders", { source });
  await setTimeoutTo(page, "3 days");
  await button(page, "Compare drafts").click();
  expect(await bide.call("GET", "/drafts/orders")).toMatchObject({ source });
  await button(page, "Keep mine").click();
  await expect(draftStatus(page)).toHaveText("Draft saved");
  expect(await bide.call("GET", "/drafts/orders")).toMatchObject({ source: orders.replace("2 days", "3 days") });
});

test("a draft is not published over a revision that came after it began", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  await setTimeoutTo(page, "3 days");
  await expect(draftStatus(page)).toHaveText("Draft saved");
  const theirs = orders.replace("2 days", "9 days");
  await bide.save(theirs);
  await page.reload();
  await button(page, "Publish").click();
  await expect(page.getByRole("dialog")).toContainText("Someone else has published");
  expect((await bide.workflow("orders")).source).toBe(theirs);
  await button(page, "Load theirs").click();
  await expect(draftStatus(page)).toHaveText("Revision 2");
});

test("publishing offers to move waiting and failed runs, also through a renamed node", async ({
  page,
  bide,
  visit,
}) => {
  await bide.save(orders.replace("{{ $('Order').id }}", "{{ order.id }}"));
  const [waiting, failed] = [await bide.startRun("orders", { order: { id: 1 } }), await bide.startRun("orders", {})];
  await visit("/workflows/orders");
  await box(await edit(page, "Payment"), "Name").fill("Paid");
  await button(page, "Done").click();
  await button(page, "Publish").click();
  const offer = page.getByRole("dialog", { name: "Published revision 2" });
  await expect(offer.getByRole("combobox")).toHaveValue("Paid");
  await expect(offer.getByRole("status")).toHaveText(["1 can be moved", "1 can be moved"]);
  expect(await bide.run(waiting)).toMatchObject({ revision: 1 });
  await button(offer, "Move waiting runs").click();
  await button(offer, "Move failed runs").click();
  await expect(offer.getByRole("status")).toHaveText(["1 moved", "1 moved"]);
  expect(await bide.waits(waiting)).toMatchObject([{ node: "Paid" }]);
  expect(await bide.run(failed)).toMatchObject({ revision: 2, status: "failed" });
});

test("deleting a workflow names its callers and its waiting runs", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await bide.save("name: shop\nnodes: [{name: Sell, type: call, with: {workflow: orders}}]\n");
  await bide.startRun("orders", { id: 1 });
  await visit("/workflows/orders");
  await button(page, "Workflow settings").click();
  await button(page, "Delete this workflow").click();
  const question = page.getByRole("dialog", { name: "Delete orders?" });
  await expect(question).toContainText("It is called by shop");
  await expect(question).toContainText("1 waiting run");
});

test("a draft whose workflow has been deleted can be opened and published", async ({ page, bide, visit }) => {
  await bide.call("PUT", "/drafts/orders", { source: orders, base: "the tag of a deleted revision" });
  await visit("/");
  await page.getByRole("link", { name: "orders", exact: true }).click();
  await publish(page);
  await expect(page).toHaveURL(`${bide.url}/workflows/orders`);
  expect(await bide.workflow("orders")).toMatchObject({ source: orders });
  expect(await bide.call("GET", "/drafts")).toMatchObject({ items: [] });
});

test("a new workflow does not take the name of another", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/new?example=hello");
  await box(page, "Workflow name").fill("orders");
  await button(page, "Publish").click();
  await expect(page.getByText("There is already a workflow named orders")).toBeVisible();
  expect((await bide.workflow("orders")).source).toBe(orders);
});

test("a workflow from a file says so, and is taken over only when asked", async ({ page, bide, visit }) => {
  bide.writeFile("orders.yaml", orders);
  await expect(() => bide.workflow("orders")).toPass();
  await visit("/workflows/orders");
  await expect(page.getByText("This workflow comes from")).toContainText("orders.yaml");
  await button(page, "Arrange the nodes").click();
  await button(page, "Publish").click();
  await expect(page.getByRole("dialog")).toContainText("Take over from the file?");
  expect((await bide.workflow("orders")).source).toBe(orders);
  await button(page, "Take over and publish").click();
  await expect(page.getByText("This workflow comes from")).toBeHidden();
  expect((await bide.workflow("orders")).source).toContain("position");
});
