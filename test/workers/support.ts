import { expect } from 'vitest';
import { openFarm } from '../support/farm.ts';
import { type Lab, openLab, taskOf } from '../support/lab.ts';

export const ON = ['--on', 'farm'];

/** A lab whose config has the pool `farm`. */
export async function openPool(options: Parameters<typeof openLab>[0] & { timeout_s?: number } = {}) {
  const lab = await openLab(options);
  const farm = await openFarm(lab, { timeout_s: options.timeout_s });
  lab.configure({ pools: { farm: farm.pool } });
  return {
    lab,
    farm,
    async [Symbol.asyncDispose]() {
      await farm[Symbol.asyncDispose]();
      await lab[Symbol.asyncDispose]();
    },
  };
}

export const workerOf = (report: any, id: string) => taskOf(report, id).receipt.worker;

export const awaitWait = (lab: Lab, id: string, why: RegExp) =>
  expect
    .poll(async () => (await lab.status()).tasks?.find((task: any) => task.id === id).waiting?.message)
    .toMatch(why);

export const servedTokens = (lab: Lab) => lab.served().length * 1050;
export const spentTokens = (report: any) => report.spend.input_tokens + report.spend.output_tokens;
