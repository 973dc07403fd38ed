#!/bin/sh
# A scripted agent: notes its launch and its prompt, then runs the prompt's first line that begins with "SH ".
# It serves as a generic agent and, with `answer`, as a stand-in for Codex that reports any usage.
prompt=$(cat)
echo "$FANFOLD_TASK" >>"$LAB/launches"
printf '%s' "$prompt" >"$LAB/prompts/$FANFOLD_TASK"

# mark NAME: tells the test, or another task, that this point was reached. await NAME: waits for that.
mark() { : >"$LAB/marks/$1"; }
await() { until [ -e "$LAB/marks/$1" ]; do sleep 0.03; done; }
# thread: opens a Codex session. answer TEXT TOKENS: ends its turn, with the session's running total.
thread() { echo '{"type":"thread.started","thread_id":"00000000-0000-7000-8000-'"$(printf %012d "${1:-$$}")"'"}'; }
answer() {
  echo '{"type":"item.completed","item":{"id":"i","type":"agent_message","text":"'"$1"'"}}'
  echo '{"type":"turn.completed","usage":{"input_tokens":'"$2"',"cached_input_tokens":'"${3:-0}"',"output_tokens":0}}'
}

eval "$(printf '%s\n' "$prompt" | sed -n 's/^SH //p' | head -n 1)"
