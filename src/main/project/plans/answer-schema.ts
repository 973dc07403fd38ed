import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { Json, JsonObject } from '../../../shared/json.ts';
import { jsonCandidates } from '../../../shared/plan/recover-json.ts';
import { messageOf } from '../../../shared/problem.ts';

const MAX_ERRORS = 20;

function compile({ $schema: draft, ...schema }: JsonObject): ValidateFunction {
  const named = typeof draft === 'string' ? draft : '';
  const isOld = /draft-0[4-7]/.test(named) || (named === '' && JSON.stringify(schema).includes('"items":['));
  const Validator = isOld ? Ajv : named.includes('2019-09') ? Ajv2019 : Ajv2020;
  // An instance each, since a reused `$id` throws. Lenient, since unknown keywords are legal in a schema.
  const validator = new Validator({ allErrors: true, strict: false, validateFormats: false });
  return validator.compile({ ...schema, $async: false });
}

/** Why this is no usable JSON Schema, if it is not. */
export function schemaProblem(schema: JsonObject): string | undefined {
  try {
    compile(schema);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The first JSON in an answer that fits the schema, or what is wrong with the likeliest. */
export function readAnswer(text: string, schema: JsonObject): { value: Json } | { error: string } {
  const validate = compile(schema);
  let error: string | undefined;
  for (const value of jsonCandidates(text)) {
    if (validate(value)) return { value };
    error ??= describeErrors(validate);
  }
  return { error: error ?? 'the answer holds no JSON' };
}

function describeErrors({ errors }: ValidateFunction): string {
  return (errors ?? [])
    .slice(0, MAX_ERRORS)
    .map(({ instancePath, message, params }) => {
      const detail: unknown = params.allowedValues ?? params.additionalProperty ?? params.allowedValue;
      return `answer${instancePath} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
    })
    .join('; ');
}
