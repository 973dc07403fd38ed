# yaml-language-server: $schema=../resources/plan.schema.json
# A scout lists the packages. Each is migrated in its own clone and has to pass its own tests.
name: Migrate the packages
args:
  migration: Replace CommonJS with ES modules
budget: { max_tokens: 200M }
setup: npm ci
context_limit: 20000

tasks:
  - id: scout
    agent: reviewer
    prompt: |
      List the folder of each package that needs this migration: {{args.migration}}
      Write one recipe that every package can follow.
    schema:
      type: object
      additionalProperties: false
      required: [recipe, packages]
      properties:
        recipe: { type: string }
        packages: { type: array, items: { type: string } }

  - id: go-ahead
    depends_on: [scout]
    approval: "Migrate {{scout.value.packages}} by this recipe?\n\n{{scout.value.recipe}}"

  - id: migrate
    depends_on: [scout, go-ahead]
    for_each: "{{scout.value.packages}}"
    prompt: Follow the recipe below in {{item}}, and change nothing outside that folder.
    verify: npm test --workspace {{item}}
    retries: 2

  - id: check
    depends_on: [migrate]
    run: npm test
