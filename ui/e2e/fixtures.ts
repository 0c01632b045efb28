import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Server, token } from "./server";

interface Fixtures {
  bide: Server;
  /** Goes to one of the app's addresses, signed in. */
  visit: (path: string, as?: string) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  // Every test also checks that nothing threw, broke the security policy or went to another host.
  bide: async ({ page }, use) => {
    const server = new Server();
    await server.start();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
    page.on(
      "request",
      (request) => /^http/.test(request.url()) && !request.url().startsWith(server.url) && faults.push(request.url()),
    );
    await use(server);
    await server.remove();
    expect(faults).toEqual([]);
  },
  visit: async ({ page, bide }, use) => {
    await use(async (path, as = token) => void (await page.goto(`${bide.url}${path}#token=${as}`)));
  },
});

export const node = (page: Page, name: string) => page.locator(`.react-flow__node[aria-label="${name}"]`);
export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const box = (within: Page | Locator, name: string) => within.getByRole("textbox", { name, exact: true });

export async function centre(locator: Locator): Promise<[x: number, y: number]> {
  await locator.hover({ trial: true });
  const { x = 0, y = 0, width = 0, height = 0 } = (await locator.boundingBox()) ?? {};
  return [x + width / 2, y + height / 2];
}

export async function drag(page: Page, from: [number, number], to: [number, number]) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 8 });
  await page.mouse.up();
}

export const orders = `# Chases payments.
name: orders
nodes:
  - name: Order
    type: set
    with: {values: {seen: true}}
    next: Payment

  # The long one.
  - type: wait
    name: Payment
    with:
      mode: event
      eventKey: "paid:{{ $('Order').id }}"
      timeout: 2 days # generous
    next: {done: Thanks, timed_out: Nudge}
  - {name: Thanks, type: log}
  - {name: Nudge, type: log}
`;

export const ask = `name: ask
nodes:
  - {name: Ask, type: approval, with: {message: Ship it?, timeout: 5h}, next: {approve: Note, reject: Note}}
  - {name: Note, type: log}
`;
