version: 1
name: Add rate limiting (scripted demo)
args: { limit: 100 }
budget: { max_tokens: 10k }
tasks:
  - id: design
    agent: scripted
    prompt: Design a limiter of {{args.limit}} requests a minute. List the routes it covers.
  - id: api
    agent: scripted
    depends_on: [design]
    prompt: Implement the limiter, and answer 429 with a Retry-After header.
  - id: docs
    agent: scripted
    depends_on: [design]
    prompt: Document the limit in the README.
    required: false
  - id: tests
    agent: scripted
    depends_on: [api]
    prompt: Cover bursts and resets with tests.
  - id: check
    depends_on: [tests, docs]
    run: git grep -c createLimiter
