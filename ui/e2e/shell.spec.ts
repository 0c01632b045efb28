import { expect } from "@playwright/test";
import { button, node, orders, test } from "./fixtures";
import { fillOperatingPages } from "./operating";
import { readToken, token } from "./server";

test("the token in a link signs in on any address, and leaves the address bar", async ({ page, bide, visit }) => {
  await visit("/runs?status=failed");
  await expect(page.getByText("No runs match")).toBeVisible();
  await expect(page).toHaveURL(`${bide.url}/runs?status=failed`);
});

test("without a token the app asks for one, and signing out forgets it", async ({ page, bide }) => {
  const reply = await page.goto(`${bide.url}/queues`);
  expect(reply?.headers()["content-security-policy"]).toMatch(/^default-src 'self'(?!.*unsafe)/);
  await page.getByLabel("Token").fill("wrong");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText("does not know this token");
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
  await expect(page.getByText("No queues yet")).toBeVisible();
  await button(page, "Sign out").click();
  await expect(page.getByLabel("Token")).toBeVisible();
});

test("a link with a wrong token says so, and signs nobody out", async ({ page, visit }) => {
  await visit("/runs", "wrong");
  await expect(page.getByRole("alert")).toContainText("The link did not sign you in");
  await visit("/queues");
  await expect(page.getByText("No queues yet")).toBeVisible();
  await visit("/runs", "wrong");
  await expect(page.getByText("still signed in")).toBeVisible();
  await page.reload();
  await expect(page.getByText("owner · admin")).toBeVisible();
});

test("the read-only token is offered nothing that writes", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit(`/runs/${await bide.startRun("orders", { id: 1 })}`, readToken);
  await expect(page.getByRole("article")).toContainText("paid:1");
  await expect(page.getByRole("button", { name: /Resume|Cancel|Move/ })).toHaveCount(0);
  await page.getByRole("link", { name: "orders" }).click();
  await expect(button(page, "YAML")).toBeVisible();
  await node(page, "Nudge").click();
  await page.keyboard.press("Delete");
  await expect(node(page, "Nudge")).toBeVisible();
  await expect(button(page, "Publish")).toBeHidden();
});

test("a notice shows while the server is unavailable, and a draft outlasts it", async ({ page, bide, visit }) => {
  await bide.save(orders);
  await visit("/workflows/orders");
  await button(page, "Arrange the nodes").click();
  await bide.stop();
  await expect(page.getByText("The server is unavailable")).toBeVisible();
  await bide.start();
  await expect(page.getByText("The server is unavailable")).toBeHidden();
  await button(page, "Publish").click();
  await expect(page.getByText("Published orders as revision 2")).toBeVisible();
});

test("the chosen theme is kept", async ({ page, visit }) => {
  await visit("/");
  await expect(page.locator("body")).not.toHaveCSS("background-color", "rgb(16, 18, 23)");
  await button(page, "Switch between light and dark").click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(16, 18, 23)");
});

test("on a phone, the last section and signing out are in reach", async ({ page, visit }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await visit("/runs");
  await expect(button(page, "Sign out")).toBeInViewport({ ratio: 1 });
  await page.getByRole("link", { name: "Audit log" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Audit log");
});

test("on a phone, no table hides its columns or buttons off the side", async ({ page, bide, visit }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  for (const [name, path] of Object.entries(await fillOperatingPages(bide))) {
    if (name.startsWith("run-")) continue;
    await visit(path);
    await page.locator("tbody tr").first().waitFor();
    const hidden = await page
      .locator(".table")
      .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth));
    expect(Math.max(...hidden), path).toBe(0);
  }
});
