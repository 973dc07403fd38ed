# yaml-language-server: $schema=../resources/plan.schema.json
# Reviewers report findings, a second reader confirms them, and each confirmed one gets a reviewed fix.
name: Audit and fix
args:
  angles: [injection, access control, secrets, error handling, races, resource leaks, data loss, input limits]
budget: { max_tokens: 60M }
setup: npm ci
context_limit: 20000

tasks:
  - id: read
    agent: reviewer
    for_each: "{{args.angles}}"
    prompt: Audit the code for faults of {{item}}. Give each finding's file, and how it can happen.
    required: false
    schema:
      type: object
      additionalProperties: false
      required: [findings]
      properties:
        findings:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [file, problem]
            properties:
              file: { type: string }
              problem: { type: string }

  - id: confirm
    agent: reviewer
    depends_on: [read]
    when: "{{read.value.findings}}"
    prompt: Check each finding below against the code. Merge duplicates, and say of each whether it holds.
    schema:
      type: object
      additionalProperties: false
      required: [findings]
      properties:
        findings:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [file, problem, confirmed]
            properties:
              file: { type: string }
              problem: { type: string }
              confirmed: { type: boolean }

  - id: fix
    depends_on: [confirm]
    for_each: "{{confirm.value.findings}}"
    when: "{{item.confirmed}}"
    prompt: "Fix this in {{item.file}}, with a test, and leave the other findings alone: {{item.problem}}"
    verify: npm test
    retries: 1
    review: true

  # An agent, because two fixes may touch the same lines.
  - id: together
    depends_on: [fix]
    when: "{{fix.patch}}"
    prompt: These fixes were made separately. Make them work together, and change nothing else.
    verify: npm test
    retries: 1
