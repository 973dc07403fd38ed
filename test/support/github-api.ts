// GitHub's own description of its API, as `github-extract.mjs` cuts it down, and what conforms to it.
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';

const { operations, schemas } = JSON.parse(
  readFileSync(new URL('../fixtures/github-api.json', import.meta.url), 'utf8'),
);
const ajv = new Ajv({ strict: false, code: { optimize: false } });
ajv.addSchema({ operations, schemas }, 'github');

export function findOperation(method: string, pathname: string) {
  for (const [id, operation] of Object.entries<any>(operations)) {
    const match = new RegExp(`^${operation.path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(pathname);
    if (match && operation.method === method) return { id, ...operation, params: match.groups };
  }
  throw new Error(`GitHub's description has no ${method} ${pathname}`);
}

export function checkAgainst(id: string, part: 'body' | 'reply', value: unknown): void {
  const validate = ajv.getSchema(`github#/operations/${id.replace('/', '~1')}/${part}`)!;
  if (!validate(value)) throw new Error(`The ${part} of ${id} does not conform: ${ajv.errorsText(validate.errors)}`);
}

/** `given`, with the least that the schema requires besides. A field that the schema does not have is an error. */
export function filled(schema: any, given?: any): any {
  if (schema.$ref) return filled(schemas[schema.$ref.split('/').at(-1)], given);
  if (given === null) return null;
  if (schema.anyOf)
    return filled(
      schema.anyOf.find(({ type }: any) => given === undefined || type !== 'null'),
      given,
    );
  if (schema.allOf) return filled(schema.allOf[0], given);
  if (schema.type === 'array') return (given ?? []).map((item: any) => filled(schema.items, item));
  if (schema.type !== 'object') {
    const least: any = { null: null, string: '', integer: 0, number: 0, boolean: false };
    return given ?? schema.enum?.[0] ?? least[schema.type];
  }
  const keys = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
  return Object.fromEntries(
    [...keys].map((key) => {
      if (!schema.properties?.[key]) throw new Error(`GitHub's description has no field ${key}`);
      return [key, filled(schema.properties[key], given?.[key])];
    }),
  );
}
