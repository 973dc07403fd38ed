// Drives the Plan view as a person would, with the mouse and the inspector.
import { expect, type Locator, type Page } from '@playwright/test';

export const planGraph = (page: Page) => page.getByRole('region', { name: 'Plan graph' });
export const inspector = (page: Page) => page.getByRole('complementary', { name: 'Inspector' });
export const taskNode = (page: Page, id: string) => planGraph(page).getByLabel(`Task ${id}`, { exact: true });
export const taskEdge = (page: Page, from: string, to: string) =>
  planGraph(page).getByLabel(`${to} depends on ${from}`, { exact: true });

/** Drags an agent or `Command` from the palette. `at` is a share of the canvas's width and height. */
export async function dragInTask(
  page: Page,
  from: string,
  at: [x: number, y: number],
  fields: Record<string, string> = {},
) {
  const item = page.getByRole('button', { name: `Add ${from}`, exact: true });
  await item.waitFor();
  const before = await planGraph(page).locator('.react-flow__node').count();
  const { width, height } = (await planGraph(page).boundingBox())!;
  await item.dragTo(planGraph(page), { targetPosition: { x: width * at[0], y: height * at[1] } });
  await expect(planGraph(page).locator('.react-flow__node')).toHaveCount(before + 1);
  await fillInspector(page, fields);
}

/** Fills the inspector's text fields by label, such as `{ Id: 'api', Prompt: 'Build it.' }`. */
export async function fillInspector(page: Page, fields: Record<string, string>) {
  for (const [label, value] of Object.entries(fields)) {
    const field = inspector(page).getByRole('textbox', { name: new RegExp(`^${label}$`, 'i') });
    await field.fill(value);
    await field.blur();
  }
}

export async function dragBetween(page: Page, from: Locator, to: Locator | { x: number; y: number }) {
  await from.hover();
  await page.mouse.down();
  const box = 'x' in to ? { ...to, width: 0, height: 0 } : (await to.boundingBox())!;
  await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 4 });
  await page.mouse.up();
}

export async function dragPorts(page: Page, from: string, to: string) {
  await dragBetween(page, taskNode(page, from).locator('.source'), taskNode(page, to).locator('.target'));
}

/** Makes `to` depend on `from`. */
export async function connectTasks(page: Page, from: string, to: string) {
  await dragPorts(page, from, to);
  await expect(taskEdge(page, from, to)).toBeAttached();
}

export async function savePlan(page: Page) {
  const save = page.getByRole('button', { name: 'Save', exact: true });
  await save.click();
  await expect(save).toBeDisabled();
}

/** Presses Run, allows the commands if it shows any, and waits for the Plan view to give way. */
export async function runPlan(page: Page) {
  await page.getByRole('button', { name: 'Run the plan' }).click();
  const allow = page.getByRole('button', { name: 'Allow and run' });
  await expect
    .poll(async () => (await allow.isVisible()) || (await page.locator('[aria-label="Plan graph"]').count()) === 0)
    .toBe(true);
  if (await allow.isVisible()) await allow.click();
  await expect(page.locator('[aria-label="Plan graph"]')).toHaveCount(0);
}

export const yamlText = (page: Page) => page.getByRole('textbox', { name: 'Plan YAML' });

/** `at` is a share of the canvas's width and height. */
export async function canvasPoint(page: Page, at: [x: number, y: number]) {
  const { x, y, width, height } = (await planGraph(page).boundingBox())!;
  return { x: x + width * at[0], y: y + height * at[1] };
}

/** Every card with its text and its place, and every edge. */
export function drawing(page: Page) {
  return planGraph(page)
    .locator('.react-flow__node, .react-flow__edge')
    .evaluateAll((all) => all.map((each) => [each.ariaLabel, each.textContent, each.style.transform]));
}

export async function tabTo(page: Page, target: Locator, key: 'Tab' | 'Shift+Tab' = 'Tab') {
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, 'presses of Tab').toBeLessThan(40);
    await page.keyboard.press(key);
  }
}
