// What tokens cost. An agent's own `price` comes first, then the CLI's own figure, then the bundled catalogue.
import type { Agent } from '../../shared/agents/agent.ts';
import { isPriced } from '../../shared/agents/describe.ts';
import { HARNESSES } from '../../shared/agents/harnesses.ts';
import { type ModelCost, priced, type Spend, sumSpend, tokensOf } from '../../shared/spend.ts';
import type { Pricer, Use } from './common/adapter.ts';
import type { Call } from './common/call.ts';

type Catalogue = typeof import('@pydantic/genai-prices');

const GENERATION = /^(?:claude-[a-z]+|gpt)-(\d+)\b/;
/** A context size below every model's threshold for long-context rates. */
const SHORT_CONTEXT = 50_000;

/** The models of the newest generation that the catalogue has. */
function currentModels({ findProvider }: Catalogue, providerId: string): string[] {
  const ids = findProvider({ providerId })?.models.map(({ id }) => id) ?? [];
  const generationOf = (id: string): number => Number(GENERATION.exec(id)?.[1] ?? 0);
  const newest = Math.max(...ids.map(generationOf));
  return ids.filter((id) => generationOf(id) === newest);
}

/** Zero for a model that the catalogue does not know. */
function listPrice({ calcPrice }: Catalogue, tokens: Spend, { model = '', cacheWrites = 0, isTotal }: Use): number {
  const calls = isTotal ? Math.ceil(tokens.input_tokens / SHORT_CONTEXT) || 1 : 1;
  // The catalogue refuses counts that do not add up, and these come from outside.
  const cached = Math.min(tokens.cached_input_tokens, tokens.input_tokens);
  const usage = {
    input_tokens: Math.ceil(tokens.input_tokens / calls),
    cache_read_tokens: Math.floor(cached / calls),
    cache_write_tokens: Math.floor(Math.min(cacheWrites, tokens.input_tokens - cached) / calls),
    output_tokens: tokens.output_tokens / calls,
  };
  // OpenCode and routers put the provider first, and Bedrock has names of its own.
  const found = calcPrice(usage, model.replace(/.*\//, '')) ?? calcPrice(usage, model, { providerId: 'aws' });
  return (found?.total_price ?? 0) * calls;
}

/** `earlier` is what the CLIs said that this project's calls cost, for a model that the catalogue lacks. */
export async function pricerFor(
  { harness, price, model: configured }: Pick<Agent, 'harness' | 'price' | 'model'>,
  earlier: readonly ModelCost[] = [],
): Promise<Pricer> {
  if (price || !isPriced({ harness })) return (tokens) => priced(tokens, price);
  // Loaded on demand, because it is a megabyte.
  const catalogue = await import('@pydantic/genai-prices');
  const current = HARNESSES[harness].providers.flatMap((provider) => currentModels(catalogue, provider));
  const highest = (tokens: Spend, use: Use): number =>
    Math.max(...current.map((model) => listPrice(catalogue, tokens, { ...use, model })));

  // An unknown model's past cost, as a fraction of the highest list price. Each kind of token then keeps its own rate.
  const shares = new Map<string | undefined, number>();
  for (const [model, costs] of Map.groupBy(earlier, (cost) => cost.model)) {
    const paid = sumSpend(costs.map(({ spend }) => spend));
    const cacheWrites = costs.reduce((sum, cost) => sum + cost.cacheWrites, 0);
    shares.set(model, paid.usd / highest(paid, { cacheWrites, isTotal: true }));
  }

  return ({ unpriced: _, usd_estimated: _guess, ...tokens }, use = {}) => {
    const model = use.model || configured;
    const known = use.usd || (tokensOf(tokens) > 0 && model ? listPrice(catalogue, tokens, { ...use, model }) : 0);
    if (known > 0 || tokensOf(tokens) === 0) return sumSpend([{ ...tokens, usd: known }]);
    return sumSpend([{ ...tokens, usd: highest(tokens, use) * (shares.get(model) ?? 1), usd_estimated: true }]);
  };
}

export function pricerOfCall(call: Call): Promise<Pricer> {
  return call.kind === 'agent' ? pricerFor(call.agent, call.earlierCosts) : Promise.resolve((tokens) => tokens);
}
